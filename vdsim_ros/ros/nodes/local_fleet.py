"""The vehicles of one process: each tick it reads their commands, steps them and publishes."""

import math
import time
from collections.abc import Callable
from functools import cache, partial

from rclpy.node import Node

from vdsim_ros.ros.lockstep.command_subscriptions import Wait
from vdsim_ros.ros.mailbox import Mailbox
from vdsim_ros.ros.middleware import wait_for
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.nodes.vehicle_topics import SharedTopics, VehicleTopics
from vdsim_ros.sim.actions import Action
from vdsim_ros.sim.sensors.model import Traffic
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.world import World
from vdsim_ros.topics.graph import CLOCK

_RECOUNT_PERIOD = 0.05  # wall seconds between counts of publishers and subscribers
_PATIENCE, _FAREWELL = 0.002, 0.5  # s


class LocalFleet:
    """Other threads reach it through `mailbox`."""

    world: World

    def __init__(self, host: Node, lockstep: bool = False) -> None:
        self.mailbox, self.lockstep, self._host = Mailbox(), lockstep, host
        self._shared = SharedTopics(host)
        self._active: list[VehicleTopics] = []
        self.cars: list[Car] = []
        self._counted = -math.inf

    def install(self, car: Car) -> None:
        """Put it on the stage, not yet active."""
        if self.world.cars.get(car.name) is not car:
            self.world.install(car)
            self.world.apply(Action("deactivate", car.name))

    def join(self, topics: VehicleTopics) -> None:
        self.world.apply(Action("activate", topics.car.name))
        topics.open()
        self._set_active([*self._active, topics])

    def leave(self, name: str) -> None:
        if any(car.name == name for car in self.cars):
            self.world.apply(Action("deactivate", name))
            self._set_active([each for each in self._active if each.car.name != name])

    def _set_active(self, active: list[VehicleTopics]) -> None:
        self._active, self.cars = active, [each.car for each in active]
        self._counted = -math.inf

    def apply(self, action: Action) -> None:
        """No command that was sent before a reset or a teleport acts after it."""
        if action.kind == "delete":
            self.leave(action.vehicle)
        self.world.apply(action)
        for topics in self._active if action.kind in ("reset", "teleport") else ():
            if action.vehicle in ("", topics.car.name):
                topics.subscriptions.forget()

    def step(self, leg: int = 0, legs_per_tick: int = 1) -> None:
        """Drive one leg of a tick. Commands are read before the first."""
        for topics in self._active:
            if leg == 0:
                topics.subscriptions.apply_commands(self.world.apply)
            topics.car.drive(1, legs_per_tick)

    def _recount(self) -> None:
        if time.monotonic() - self._counted > _RECOUNT_PERIOD:
            for output in self._shared.outputs:
                output.count_listeners()
            for topics in self._active:
                topics.recount()
            self._counted = time.monotonic()

    def publish(self, stamp: int, traffic: Callable[[], Traffic], publish: bool = True) -> None:
        """Sensors measure at any tick, also when nothing goes out."""
        self._recount()
        traffic = cache(traffic)
        for topics in self._active:
            topics.messages.measure(self.world.ticks, stamp, traffic, topics.wanted)
        if publish:
            for topics in self._active:
                topics.subscriptions.ask()
            self._shared.publish(self.cars, stamp)
            for topics in self._active:
                topics.publish(stamp)

    def republish(self, stamp: int) -> None:
        """Keep a paused fleet in rviz."""
        self._recount()
        self._shared.repeat(self.cars, stamp)

    def waiting(self, explain: bool) -> list[Wait]:
        """Whom lockstep waits for, after giving them a moment."""
        self._recount()
        if waits := self._waits(explain):
            names = {wait.vehicle for wait in waits if not wait.starting}
            silent = [topics for topics in self._active if topics.car.name in names]
            if inputs := [each for topics in silent for each in topics.subscriptions.inputs]:
                wait_for(inputs, _PATIENCE)
                return self._waits(explain)
        return waits

    def _waits(self, explain: bool) -> list[Wait]:
        waits = []
        for topics in self._active:
            if wait := topics.subscriptions.waiting(partial(self._listeners, topics), explain):
                hint = topics.missing_reading() if explain and not wait.starting else ""
                waits.append(wait._replace(reason=wait.reason + hint))
        return waits

    def _listeners(self, topics: VehicleTopics) -> int:
        own = sum(output.listeners for output in topics.outputs.values())
        return own + int(self._host.count_subscribers(rooted(CLOCK.name)))

    def close(self) -> None:
        """Give the last messages a moment to arrive."""
        self.mailbox.closed, deadline = True, time.monotonic() + _FAREWELL
        own = [output for topics in self._active for output in topics.outputs.values()]
        for output in (*self._shared.outputs, *own):
            output.deliver(deadline)
