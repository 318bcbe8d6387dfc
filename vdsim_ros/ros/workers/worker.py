"""A process that steps some of a fleet's vehicles, at the world's orders."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String

from vdsim_ros.errors import SimulationError
from vdsim_ros.physics.jit.cache import compiling
from vdsim_ros.ros.middleware import freeze_heap
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.nodes.local_fleet import LocalFleet
from vdsim_ros.ros.nodes.node_manager import NodeManager
from vdsim_ros.ros.nodes.terrain_client import world_terrain
from vdsim_ros.ros.startup.plan import Request
from vdsim_ros.ros.stop import Stop
from vdsim_ros.ros.workers.link import FIRST_SILENCE, ORDERS, REPLIES, JsonChannel, packed, unpacked
from vdsim_ros.sim.actions import Action
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.sensors.model import Traffic
from vdsim_ros.sim.world import World
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.topics.graph import WORLD


class _Worker:
    def __init__(self, node: Node, name: str, scene: Scene) -> None:
        self._name, self._scene, self.line = name, scene, JsonChannel(node, REPLIES, ORDERS)
        self.fleet = LocalFleet(node, scene.lockstep is not None)
        self.node_manager = NodeManager(self.fleet)
        self._journal: list[Action] = []
        self._within_tick = False

    @contextmanager
    def calling_out(self) -> Iterator[None]:
        """Keep saying that it is there whenever it compiles, which may take a minute."""
        done = threading.Event()
        call = String(data=json.dumps({"process": self._name, "number": 0}))

        def call_out() -> None:
            while not done.wait(0.25):
                if compiling():
                    self.line.output.publish(call)

        caller = threading.Thread(target=call_out, daemon=True)
        caller.start()
        try:
            yield
        finally:
            done.set()
            caller.join()

    def build(self, request: Request, stop: Stop) -> None:
        if (terrain := world_terrain(10 * FIRST_SILENCE, stop)) is None:
            raise SimulationError(f"process {self._name}: /world did not appear")
        own = tuple(spec for spec in self._scene.fleet if spec.rig.process == self._name)
        world = self.fleet.world = World(Environment(replace(self._scene, fleet=own), terrain))
        world.listeners.append(self._journal.append)
        for car in list(world.cars.values()):
            car.active = False
            self.node_manager.open(car, request)

    def serve(self, stop: Stop) -> None:
        answered = 0
        while not stop.asked:
            if not self._within_tick:  # a vehicle joins, leaves or changes only between ticks
                self.fleet.mailbox.serve(0)
            if (order := self.line.receive(0.01)) is None:
                continue
            if order["kind"] == "end" or self._name not in order["to"]:
                return
            if order["number"] <= answered:
                self.line.repeat()
                continue
            answered = order["number"]
            try:
                reply = getattr(self, f"_{order['kind']}")(order) or {}
            except SimulationError as error:
                reply = {"error": str(error)}
            self.line.send(process=self._name, number=order["number"], done=self._journal, **reply)
            self._journal.clear()

    def _outputs(self) -> dict[str, Any]:
        return {"outputs": {car.name: packed(car.outputs) for car in self.fleet.cars}}

    def _hello(self, order: dict[str, Any]) -> dict[str, Any]:
        return self._outputs()

    def _step(self, order: dict[str, Any]) -> dict[str, Any]:
        self._crash(order["crashed"])
        self.fleet.step(order["leg"], order["legs"])
        self._within_tick = order["leg"] < order["legs"] - 1
        self.fleet.world.ticks += not self._within_tick
        return self._outputs()

    def _crash(self, names: list[str]) -> None:
        for name in names:
            if car := self.fleet.world.cars.get(name):
                car.crash()

    def _show(self, order: dict[str, Any]) -> None:
        self._crash(order["crashed"])
        for car in self.fleet.cars:
            car.state.outputs.body.collision = float(car.name in order["colliding"])
        names, bodies, poses = order["traffic"]
        traffic = Traffic(names, unpacked(bodies).reshape(-1, 4), unpacked(poses).reshape(-1, 3))
        self.fleet.publish(order["stamp"], lambda: traffic, order["publish"])

    def _rest(self, order: dict[str, Any]) -> None:
        self.fleet.republish(order["stamp"])

    def _waiting(self, order: dict[str, Any]) -> dict[str, Any]:
        return {"waits": self.fleet.waiting(order["explain"])}

    def _apply(self, order: dict[str, Any]) -> dict[str, Any]:
        action, known = Action(*order["action"]), len(self._journal)
        if action.vehicle in ("", *self.fleet.world.cars):
            self.fleet.apply(action)
            del self._journal[known:]  # the world has this one
            if action.kind == "delete":
                removal = [lambda: self.node_manager.remove(action.vehicle)]
                threading.Thread(
                    target=self.node_manager.services.call, args=removal, daemon=True
                ).start()
        return self._outputs()


def run_worker(name: str, scene: Scene, request: Request, stop: Stop) -> None:
    node = Node(f"_fleet_{os.getpid()}", namespace=rooted(WORLD))
    worker = _Worker(node, name, scene)
    try:
        with worker.calling_out():
            with stop.at_once():
                stop.catch_up()
                worker.build(request, stop)
            if not stop.asked:
                freeze_heap()
                with worker.node_manager.services:
                    try:
                        worker.serve(stop)
                    finally:
                        worker.fleet.close()
    finally:
        worker.node_manager.close()
        worker.line.close()
        node.destroy_node()
