"""The other processes' vehicles as the world has them: its own `Car`s follow their replies."""

from typing import Any

from rclpy.node import Node

from vdsim_ros.errors import SimulationError
from vdsim_ros.ros.stop import Stop
from vdsim_ros.ros.workers.link import FIRST_SILENCE, SILENCE, WorkerProcesses, packed, unpacked
from vdsim_ros.sim.actions import Action
from vdsim_ros.sim.world import World
from vdsim_ros.topics.processes import ENDED


class RemoteFleet:
    """After each order comes `absorb`. Between the two, the world's own crew works in parallel."""

    def __init__(self, node: Node, world: World, stop: Stop) -> None:
        self._world, self._log = world, node.get_logger()
        self.homes = {spec.name: spec.rig.process for spec in world.scene.fleet if spec.rig.process}
        self.workers = WorkerProcesses(node, dict.fromkeys(self.homes.values()), stop, self._lose)
        self.problems: list[str] = []
        self.ends_run = False
        """A process is lost, and the run was to give a verdict or has no vehicle left."""

    def gather(self) -> None:
        self.workers.order("hello")
        self.absorb(FIRST_SILENCE)

    def apply(self, action: Action) -> None:
        if action.kind == "delete":
            self.homes.pop(action.vehicle, None)
        self.workers.order("apply", action=action)
        self.absorb()

    def order_show(self, stamp: int, publish: bool, crashed: list[str]) -> None:
        if self.workers.names:
            active, (names, bodies, poses) = self._world.active, self._world.traffic()
            self.workers.order(
                "show",
                stamp=stamp,
                publish=publish,
                crashed=crashed,
                colliding=[car.name for car in active if car.state.outputs.body.collision],
                traffic=[names, packed(bodies), packed(poses)],
            )

    def absorb(self, silence: float = SILENCE) -> list[dict[str, Any]]:
        """Wait for the replies to the last order, and take over their actions and outputs."""
        replies = list(self.workers.replies(silence)) if self.workers.names else []
        for reply in replies:
            if "error" in reply:
                raise SimulationError(reply["error"])
            for action in reply["done"]:
                if action[1] in self.homes:
                    self._world.apply(Action(*action))
            for name, outputs in reply.get("outputs", {}).items():
                if name in self.homes:
                    self._world.cars[name].outputs[:] = unpacked(outputs)
        return replies

    def _lose(self, process: str) -> None:
        lost, now = [name for name, home in self.homes.items() if home == process], self._world.time
        hang, when = self.workers.hangs[process], f"at t = {now:g} s, with {', '.join(lost)}"
        problem = f"has died {when}" if hang == ENDED else f"has died or hung {when}: {hang}"
        self.problems.append(f"process {process} {problem}")
        for name in lost:
            del self.homes[name]
            self._world.apply(Action("delete", name))
        scene = self._world.scene
        self.ends_run = bool(scene.clock.duration or scene.expect or not self._world.cars)
        if not self.ends_run:
            self._log.error(f"{self.problems[-1]}; the rest drive on")
