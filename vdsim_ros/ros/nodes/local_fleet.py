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
from vdsim_ros.ros.nodes.vehicle_topics import SharedPorts, VehiclePorts
from vdsim_ros.sim.actions import Action
from vdsim_ros.sim.sensors.model import Traffic
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.world import World
from vdsim_ros.topics.graph import CLOCK

_RECOUNT_PERIOD = 0.05  # wall seconds between counts of publishers and subscribers
_PATIENCE, _FAREWELL = 0.002, 0.5  # s


class Crew:
    """Other threads reach it through `mailbox`."""

    world: World

    def __init__(self, host: Node, lockstep: bool = False) -> None:
        self.mailbox, self.lockstep, self._host = Mailbox(), lockstep, host
        self._shared = SharedPorts(host)
        self._active: list[VehiclePorts] = []
        self.cars: list[Car] = []
        self._counted = -math.inf

    def install(self, car: Car) -> None:
        """Put it on the stage, not yet active."""
        if self.world.cars.get(car.name) is not car:
            self.world.install(car)
            self.world.apply(Action("deactivate", car.name))

    def join(self, ports: VehiclePorts) -> None:
        self.world.apply(Action("activate", ports.car.name))
        ports.open()
        self._set_active([*self._active, ports])

    def leave(self, name: str) -> None:
        if any(car.name == name for car in self.cars):
            self.world.apply(Action("deactivate", name))
            self._set_active([each for each in self._active if each.car.name != name])

    def _set_active(self, active: list[VehiclePorts]) -> None:
        self._active, self.cars = active, [each.car for each in active]
        self._counted = -math.inf

    def apply(self, action: Action) -> None:
        """No command that was sent before a reset or a teleport acts after it."""
        if action.kind == "delete":
            self.leave(action.vehicle)
        self.world.apply(action)
        for ports in self._active if action.kind in ("reset", "teleport") else ():
            if action.vehicle in ("", ports.car.name):
                ports.listening.forget()

    def step(self, leg: int = 0, legs_per_tick: int = 1) -> None:
        """Drive one leg of a tick. Commands are read before the first."""
        for ports in self._active:
            if leg == 0:
                ports.listening.obey(self.world.apply)
            ports.car.drive(1, legs_per_tick)

    def _recount(self) -> None:
        if time.monotonic() - self._counted > _RECOUNT_PERIOD:
            for output in self._shared.outputs:
                output.count_listeners()
            for ports in self._active:
                ports.recount()
            self._counted = time.monotonic()

    def show(self, stamp: int, traffic: Callable[[], Traffic], publish: bool = True) -> None:
        """Sensors measure at any tick, also when nothing goes out."""
        self._recount()
        traffic = cache(traffic)
        for ports in self._active:
            ports.messages.measure(self.world.ticks, stamp, traffic, ports.wanted)
        if publish:
            for ports in self._active:
                ports.listening.ask()
            self._shared.publish(self.cars, stamp)
            for ports in self._active:
                ports.publish(stamp)

    def show_again(self, stamp: int) -> None:
        """Keep a paused fleet in rviz."""
        self._recount()
        self._shared.repeat(self.cars, stamp)

    def waiting(self, explain: bool) -> list[Wait]:
        """Whom lockstep waits for, after giving them a moment."""
        self._recount()
        if waits := self._waits(explain):
            names = {wait.vehicle for wait in waits if not wait.starting}
            silent = [ports for ports in self._active if ports.car.name in names]
            if inputs := [each for ports in silent for each in ports.listening.inputs]:
                wait_for(inputs, _PATIENCE)
                return self._waits(explain)
        return waits

    def _waits(self, explain: bool) -> list[Wait]:
        waits = []
        for ports in self._active:
            if wait := ports.listening.waiting(partial(self._listeners, ports), explain):
                hint = ports.missing_reading() if explain and not wait.starting else ""
                waits.append(wait._replace(reason=wait.reason + hint))
        return waits

    def _listeners(self, ports: VehiclePorts) -> int:
        own = sum(output.listeners for output in ports.outputs.values())
        return own + int(self._host.count_subscribers(rooted(CLOCK.name)))

    def close(self) -> None:
        """Give the last messages a moment to arrive."""
        self.mailbox.closed, deadline = True, time.monotonic() + _FAREWELL
        own = [output for ports in self._active for output in ports.outputs.values()]
        for output in (*self._shared.outputs, *own):
            output.deliver(deadline)
