"""A worker: a process that steps and publishes some of a fleet's vehicles at the world's orders.

Each order gets one reply, which lists the actions applied here since the last. A tick is one order
`step` for each leg, and then the order `report`. Among actors or before an event, it begins with
the order `commands`. `remote_fleet.py` is the other side.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.node import Node

from vdsim_ros.errors import SimulationError
from vdsim_ros.physics.jit.cache import compiling
from vdsim_ros.physics.sensing.objects import COLUMNS
from vdsim_ros.ros.middleware import freeze_heap
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.nodes.local_fleet import LocalFleet
from vdsim_ros.ros.nodes.node_manager import NodeManager
from vdsim_ros.ros.nodes.terrain_client import world_terrain
from vdsim_ros.ros.startup.discovery import dds_profile
from vdsim_ros.ros.startup.plan import Request
from vdsim_ros.ros.stop import Stop
from vdsim_ros.ros.workers.link import (
    FIRST_SILENCE,
    ORDERS,
    REPLIES,
    JsonChannel,
    as_message,
    packed,
    reported_part,
    unpacked,
)
from vdsim_ros.sim.actions import Action, Delete, SetActive, typed
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.objects import ObjectTable
from vdsim_ros.sim.tick import Peers, TickIO
from vdsim_ros.sim.world import World
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.topics.graph import WORLD
from vdsim_ros.topics.wiring import burst_bytes

_Reply = dict[str, Any]


class _Dismissed(Exception):
    """The world or a signal has told this process to end."""


class _Worker(TickIO, Peers):
    """A world with only this process's vehicles. The true world supplies collisions and objects."""

    def __init__(self, node: Node, name: str, scene: Scene, stop: Stop) -> None:
        self._name, self._scene, self._stop = name, scene, stop
        self.channel = JsonChannel(node, REPLIES, ORDERS)
        self.fleet = LocalFleet(node, scene.lockstep is not None)
        self.node_manager = NodeManager(self.fleet)
        self._unreported: list[Action] = []
        self._order: dict[str, Any] = {"number": 0}  # the latest that was received
        self._has_commands = False  # whether the coming tick's commands are applied already

    @contextmanager
    def heartbeat_while_compiling(self) -> Iterator[None]:
        """Keep the world from taking this process for hung while it compiles."""
        done = threading.Event()
        heartbeat = as_message(process=self._name, number=0)

        def send_heartbeats() -> None:
            while not done.wait(0.25):
                if compiling():
                    self.channel.output.publish(heartbeat)

        sender = threading.Thread(target=send_heartbeats, daemon=True)
        sender.start()
        try:
            yield
        finally:
            done.set()
            sender.join()

    def build(self, request: Request) -> None:
        """Fetch the world's terrain, and start the nodes of this process's vehicles."""
        if (terrain := world_terrain(10 * FIRST_SILENCE, self._stop)) is None:
            raise SimulationError(f"process {self._name}: /world did not appear")
        own = tuple(spec for spec in self._scene.fleet if spec.rig.process == self._name)
        scene = replace(self._scene, fleet=own, actors=(), events=())
        world = self.fleet.world = World(Environment(scene, terrain))
        world.peers = self
        for name in world.cars:
            world.apply(SetActive(name, False))
        world.listeners.append(self._unreported.append)
        self.node_manager.open_scene(list(world.cars.values()), request, lambda: self._stop.asked)

    def serve(self) -> None:
        """Carry out orders until the world or a signal ends this process."""
        world = self.fleet.world
        handlers: dict[str, Callable[[], _Reply | None]] = {
            "hello": self._outputs,
            "commands": self._apply_commands_early,
            # A tick begins with its first order. `finish_leg` then receives its further ones.
            "step": partial(world.tick, self),
            "report": partial(world.report, self),
            "republish": lambda: self.fleet.republish(self._order["stamp"]),
            "waiting": lambda: {"waits": self.fleet.waiting(self._order["explain"])},
            "apply": self._apply,
        }
        with suppress(_Dismissed):
            while True:
                self._receive(between_ticks=not self._has_commands)
                try:
                    reply = handlers[self._order["kind"]]() or {}
                except SimulationError as error:
                    reply = {"error": str(error)}
                self._send(reply)

    def _receive(self, between_ticks: bool) -> None:
        """Wait for the next order. A vehicle joins, leaves or changes only between ticks."""
        while not self._stop.asked:
            if between_ticks:
                self.fleet.mailbox.serve(0)
            if (order := self.channel.receive(0.01)) is None:
                continue
            if order["kind"] == "end" or self._name not in order["to"]:
                break
            if order["number"] > self._order["number"]:
                self._order = order
                return
            self.channel.repeat()  # the world has missed the reply
        raise _Dismissed

    def _send(self, reply: _Reply) -> None:
        number = self._order["number"]
        self.channel.send(process=self._name, number=number, done=self._unreported, **reply)
        self._unreported.clear()

    def _outputs(self) -> _Reply:
        cars, scene = self.fleet.cars, self._scene
        return {"outputs": {car.name: packed(reported_part(car, scene)) for car in cars}}

    def _apply_commands_early(self) -> None:
        self.fleet.apply_commands()
        self._has_commands = True

    def apply_commands(self) -> None:
        if not self._has_commands:
            self.fleet.apply_commands()
        self._has_commands = False

    def legs_per_tick(self, own: int) -> int:
        return int(self._order["legs"])

    def finish_leg(self) -> bool:
        """Send the outputs. The next order names the vehicles that a collision has stopped."""
        self._send(self._outputs())
        self._receive(between_ticks=False)
        for name in self._order["crashed"]:
            if car := self.fleet.world.cars.get(name):
                car.crash()
        return False

    def all_objects(self, own: Callable[[], ObjectTable]) -> ObjectTable:
        """Return the objects that came with the order, which include every process's vehicles."""
        moving = unpacked(self._order["moving"]).reshape(-1, COLUMNS)
        return ObjectTable(self.fleet.world.environment.obstacles, self._order["names"], moving)

    def measure_sensors(self, objects: Callable[[], ObjectTable]) -> None:
        order = self._order
        for car in self.fleet.cars:
            car.state.outputs.body.collision = float(car.name in order["colliding"])
        table = self.all_objects(objects)
        self.fleet.stamp = order["stamp"]
        self.fleet.measure_sensors(lambda: table)

    def publish_outputs(self) -> None:
        if self._order["publish"]:
            self.fleet.publish_outputs()

    def _apply(self) -> _Reply:
        action, reported = typed(Action(*self._order["action"])), len(self._unreported)
        if action.vehicle in ("", *self.fleet.world.cars):
            self.fleet.apply(action)
            del self._unreported[reported:]  # the world has applied this one already
            if isinstance(action, Delete):  # on a thread, since the services may wait for this one
                remove = partial(self.node_manager.remove, action.vehicle)
                call = self.node_manager.services.call
                threading.Thread(target=call, args=[remove], daemon=True).start()
        return self._outputs()


def run_worker(name: str, scene: Scene, request: Request, stop: Stop) -> None:
    """Run the process for the scene's vehicles whose key `process` is `name`."""
    with dds_profile(burst=burst_bytes([each for each in scene.fleet if each.rig.process == name])):
        node = Node(f"_fleet_{os.getpid()}", namespace=rooted(WORLD))
    worker = _Worker(node, name, scene, stop)
    try:
        with worker.heartbeat_while_compiling():
            with stop.at_once():
                stop.catch_up()
                worker.build(request)
            if not stop.asked:
                freeze_heap()
                with worker.node_manager.services:
                    try:
                        worker.serve()
                    finally:
                        worker.fleet.close()
    finally:
        worker.node_manager.close()
        worker.channel.close()
        node.destroy_node()
