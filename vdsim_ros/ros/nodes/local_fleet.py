"""The vehicles of one process, as the ROS inputs and outputs of the world's tick."""

import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial

from rclpy.node import Node

from vdsim_ros.ros.lockstep.command_subscriptions import Wait
from vdsim_ros.ros.mailbox import Mailbox
from vdsim_ros.ros.middleware import topics_of_several_types, wait_for
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.nodes.vehicle_topics import SharedTopics, VehicleTopics
from vdsim_ros.sim.actions import Action, Delete, Reset, SetActive, Teleport, typed
from vdsim_ros.sim.objects import ObjectTable
from vdsim_ros.sim.tick import TickIO
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.warning_throttle import WarningThrottle
from vdsim_ros.sim.world import World
from vdsim_ros.topics.graph import CLOCK

# These are in seconds of wall time.
_RECOUNT_PERIOD = 0.05  # between two counts of the publishers and subscribers
_MISMATCH_PERIOD = 2.0  # between two searches for commands of the wrong type
_ANSWER_WAIT = 0.002  # the longest that one call of `waiting` sleeps for a command
_DELIVERY_WAIT = 0.5  # the longest that `close` waits for the last messages to arrive

_MOST_RECOUNTED = 20  # vehicles in each such period, while a fleet runs freely


class LocalFleet(TickIO):
    """The vehicles whose commands this process reads, and whose states it publishes.

    The methods are for the thread that runs the loop. Other threads call them through `mailbox`.
    """

    world: World

    def __init__(self, host: Node, lockstep: bool = False) -> None:
        self.mailbox = Mailbox()
        self.lockstep = lockstep
        self.cars: list[Car] = []
        """The active vehicles. The list is the same object until they change."""
        self.stamp = 0
        """The time in ns that the next readings and states carry. The loop sets it."""
        self._host = host
        self._shared = SharedTopics(host)
        self._active: list[VehicleTopics] = []
        self._counted_at = -math.inf
        self._uncounted: deque[VehicleTopics] = deque()  # those whose turn has yet to come
        self._mismatch_checks = WarningThrottle(_MISMATCH_PERIOD)
        self._has_waited = False  # whether lockstep has begun to wait for the controllers

    def install(self, car: Car) -> None:
        """Add a vehicle to the world, as an inactive one."""
        if self.world.cars.get(car.name) is not car:
            self.world.install(car)
            self.world.apply(SetActive(car.name, False))

    def join(self, topics: VehicleTopics) -> None:
        """Activate a vehicle, and start reading and publishing its topics."""
        self.world.apply(SetActive(topics.car.name, True))
        topics.open()
        self._set_active([*self._active, topics])

    def leave(self, name: str) -> None:
        """Deactivate a vehicle, if it is active."""
        if any(car.name == name for car in self.cars):
            self.world.apply(SetActive(name, False))
            self._set_active([topics for topics in self._active if topics.car.name != name])

    def _set_active(self, active: list[VehicleTopics]) -> None:
        self._active = active
        self.cars = [topics.car for topics in active]
        self._counted_at = -math.inf
        self._uncounted.clear()

    def apply(self, action: Action) -> None:
        """Apply an action. A command that was sent before a reset or a teleport is dropped."""
        action = typed(action)
        if isinstance(action, Delete):
            self.leave(action.vehicle)
        self.world.apply(action)
        if isinstance(action, Reset | Teleport):
            for topics in self._active:
                if action.vehicle in ("", topics.car.name):
                    topics.subscriptions.forget()

    def apply_commands(self) -> None:
        for topics in self._active:
            topics.subscriptions.apply_commands(self.world.apply)

    def measure_sensors(self, objects: Callable[[], ObjectTable]) -> None:
        """Take the readings that are due, and that have a subscriber.

        Who has subscribed before lockstep first waits is a matter of chance, so none is taken then.
        """
        self._recount(in_turns=not self.lockstep)
        for topics in self._active:
            wanted = topics.wanted if self._has_waited or not self.lockstep else ()
            topics.messages.measure(self.world.ticks, self.stamp, objects, wanted)

    def publish_outputs(self) -> None:
        for topics in self._active if self.lockstep else ():
            topics.subscriptions.ask()
        self._shared.publish(self.cars, self.stamp)
        for topics in self._active:
            if not topics.publish(self.stamp) and self.lockstep and self._hears_nothing(topics):
                topics.subscriptions.forget()  # so lockstep waits for no answer

    def _hears_nothing(self, topics: VehicleTopics) -> bool:
        """Tell whether a fault has silenced a vehicle whose controller has no /clock to go by."""
        return bool(topics.withheld_topics()) and not self._host.count_subscribers(
            rooted(CLOCK.name)
        )

    def republish(self, stamp: int) -> None:
        """Send a paused fleet's markers and frames again if a viewer needs them."""
        self._recount()
        self._shared.repeat(self.cars, stamp)

    def _recount(self, in_turns: bool = False) -> None:
        """Count the subscribers now and then, since only topics that have one are encoded.

        With `in_turns`, a large fleet is counted a part at a time.
        """
        if (since := time.monotonic() - self._counted_at) <= _RECOUNT_PERIOD:
            return
        for output in self._shared.outputs:
            output.count_listeners()
        most = _MOST_RECOUNTED * since / _RECOUNT_PERIOD if in_turns else math.inf
        if most >= len(self._active) or not self._uncounted:
            self._uncounted = deque(self._active)
        for _ in range(int(min(most, len(self._uncounted)))):
            self._uncounted.popleft().recount()
        if not self.lockstep and self._mismatch_checks.allows():
            self._warn_of_mismatches()
        self._counted_at = time.monotonic()

    def _warn_of_mismatches(self) -> None:
        """Warn of commands of the wrong type. One query of the graph serves all vehicles."""
        subscriptions = (topics.subscriptions for topics in self._active)
        if silent := [each for each in subscriptions if each.has_heard_nothing]:
            suspects = topics_of_several_types(self._host)
            for each in silent:
                each.warn_of_mismatches(suspects)

    def waiting(self, explain: bool) -> list[Wait]:
        """Return what lockstep still waits for, after sleeping briefly for missing commands.

        With `explain`, the reasons include likely causes, which are slow to find.
        """
        self._recount()
        self._has_waited = True
        if waits := self._waits(explain):
            unanswered = {wait.vehicle for wait in waits if not wait.starting}
            inputs = [
                source
                for topics in self._active
                if topics.car.name in unanswered
                for source in topics.subscriptions.inputs
            ]
            if inputs:
                wait_for(inputs, _ANSWER_WAIT)
                return self._waits(explain)
        return waits

    def _waits(self, explain: bool) -> list[Wait]:
        waits = []
        for topics in self._active:
            if wait := topics.subscriptions.waiting(partial(self._subscribers, topics), explain):
                hint = topics.missing_reading() if explain and not wait.starting else ""
                waits.append(wait._replace(reason=wait.reason + hint))
        return waits

    def _subscribers(self, topics: VehicleTopics) -> int:
        """Count the subscriptions to a vehicle's states and to /clock."""
        to_states = sum(output.listeners for output in topics.outputs.values())
        return to_states + int(self._host.count_subscribers(rooted(CLOCK.name)))

    def close(self) -> None:
        """Refuse further work from other threads, and let the last messages arrive."""
        self.mailbox.closed = True
        deadline = time.monotonic() + _DELIVERY_WAIT
        of_vehicles = [output for topics in self._active for output in topics.outputs.values()]
        for output in (*self._shared.outputs, *of_vehicles):
            output.deliver(deadline)
