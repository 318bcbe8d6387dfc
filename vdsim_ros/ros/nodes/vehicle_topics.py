"""The publishers and subscriptions of a configured vehicle, and those that a fleet shares."""

import time
from collections.abc import Sequence

from rclpy.node import Node

from vdsim_ros.ros.lockstep.command_subscriptions import CommandSubscriptions
from vdsim_ros.ros.middleware import Output
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.startup.ros_setup import is_available
from vdsim_ros.sim.faults.sensors import withholds_readings
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.spec.scene.sensors import Sensor
from vdsim_ros.topics import graph
from vdsim_ros.topics.encoding import Encoder
from vdsim_ros.topics.fleet import FleetMessages
from vdsim_ros.topics.vehicle import VehicleMessages

_ARROW_PERIOD = 0.1
"""The wall seconds between two messages of tire forces.

rviz takes one message a frame, so more of them would displace the other markers.
"""
REDRAW_PERIOD = 2.0
"""The wall seconds after which markers are sent again.

rviz drops them when it is reset or gets another fixed frame, and does not ask for them again.
"""
RESET_DELAY = 0.3
"""The wall seconds that rviz gets to notice a reset of time, before markers are sent again."""
_PATH_WAIT = 4.0
"""The most wall seconds that lockstep waits for its subscribers to have a new `reference_path`."""


class VehicleTopics:
    """The publishers and the command subscriptions of one configured vehicle.

    Publishers that exist already are taken out of `made`.
    """

    def __init__(
        self, node: Node, car: Car, lockstep: bool, made: dict[graph.Topic, Output] | None = None
    ) -> None:
        made = made or {}
        self.car, self.messages = car, VehicleMessages(car)
        self.outputs = {
            topic.name: made.pop(topic) if topic in made else Output(node, topic)
            for topic in self.messages.streamed
            if is_available(topic.package)
        }
        self._latched = {topic: Output(node, topic) for topic in self.messages.latched}
        self.subscriptions = CommandSubscriptions(node, self.messages.wiring, lockstep)
        self._lockstep = lockstep
        self.wanted: set[str] = set()
        """The names of the topics that have a subscriber."""
        self._wanted_states: list[tuple[Output, Encoder]] = []
        self._has_sensors = bool(car.spec.sensors)

    def open(self) -> None:
        """Publish the latched topics on activation, and drop commands that were sent before it."""
        self.subscriptions.forget()
        for topic, output in self._latched.items():
            output.publish(self.messages.latched[topic])

    def recount(self) -> None:
        """Count each topic's subscribers and publishers again."""
        for output in self.outputs.values():
            output.count_listeners()
        self.wanted = {name for name, output in self.outputs.items() if output.listeners}
        self._wanted_states = [
            (self.outputs[name], each)
            for name, each in self.messages.encoders
            if name in self.wanted
        ]
        self.subscriptions.recount()

    def publish(self, stamp: int) -> bool:
        """Publish the readings and the states, and tell whether any of them has gone out."""
        if path := self.messages.new_path():
            output = self._latched[path[0]]
            output.publish(path[1])
            if self._lockstep:  # a large message may be overtaken, if a part must be sent again
                output.count_listeners()
                output.deliver(time.monotonic() + _PATH_WAIT)
        readings = self.messages.readings_due() if self._has_sensors else ()
        for name, data in readings:
            self.outputs[name].publish(data)
        if self._wanted_states:
            values = self.messages.values()
            for output, encoder in self._wanted_states:
                output.publish(encoder(values, stamp))
        return bool(readings or self._wanted_states)

    def _heard(self, sensor: Sensor) -> list[str]:
        topics = self.messages.wiring.sensor_outputs(sensor)
        return [topic.name for topic in topics if topic.name in self.wanted]

    def withheld_topics(self) -> list[str]:
        """Return the subscribed topics that a fault may keep silent at present."""
        tick = self.car.state.epoch + self.car.state.ticks
        sensors = [
            each for each in self.car.spec.sensors if withholds_readings(self.car, each, tick)
        ]
        return [name for sensor in sensors for name in self._heard(sensor)]

    def missing_reading(self) -> str:
        """Return a hint if a subscribed sensor has a fault, or is too slow for each period."""
        if withheld := self.withheld_topics():
            return (
                f" (a fault withholds {rooted(withheld[-1])}; a controller that hears anything "
                "else must answer without it)"
            )
        scene = self.car.environment.scene
        period = scene.lockstep.ticks(scene.clock.rate) / scene.clock.rate if scene.lockstep else 0
        for sensor in self.car.spec.sensors:
            heard = self._heard(sensor)
            if heard and sensor.rate * period < 1 - 1e-9:
                return (
                    f" (if that answers {rooted(heard[-1])}, which is not sent in every period of "
                    f"{period:g} s, set lockstep.period to {1 / sensor.rate:g})"
                )
        return ""

    def close(self) -> None:
        for output in (*self.outputs.values(), *self._latched.values()):
            output.close()
        self.subscriptions.close()


class SharedTopics:
    """One `/tf`, `/tf_static` and `/markers` for all the active vehicles of a process."""

    def __init__(self, node: Node) -> None:
        self._tf, self._tf_static = Output(node, graph.TF), Output(node, graph.TF_STATIC)
        # These are two publishers, so that each latches its own last message.
        self._bodies, self._arrows = Output(node, graph.MARKERS), Output(node, graph.MARKERS)
        self.outputs = [self._tf, self._bodies]
        self._messages = FleetMessages([])
        self._drawn: Sequence[Car] = []
        self._viewers, self._stamp = 0, 0
        self._arrows_sent = self._bodies_sent = 0.0

    def publish(self, cars: Sequence[Car], stamp: int) -> None:
        """Publish the frames and markers. `cars` is the same object until the fleet changes."""
        if cars is not self._messages.cars:
            self._messages = FleetMessages(cars)
            self._tf_static.publish(self._messages.tf_static(stamp))
        if stamp < self._stamp:  # rviz resets itself when it sees the clock go back
            self._bodies_sent = time.monotonic() - REDRAW_PERIOD + RESET_DELAY
        self._stamp = stamp
        if self._messages.has_tf and self._tf.listeners:
            self._tf.publish(self._messages.tf(stamp))
        if viewers := self._bodies.listeners:
            self._draw(cars, viewers > self._viewers)
        self._viewers = viewers

    def repeat(self, cars: Sequence[Car], stamp: int) -> None:
        """Show a paused fleet again, to a viewer that has come or has been reset meanwhile."""
        viewers = self._bodies.listeners
        is_due = self._redraw_is_due() or stamp < self._stamp
        if viewers > self._viewers or (viewers and is_due):
            self.publish(cars, stamp)

    def _redraw_is_due(self) -> bool:
        return time.monotonic() - self._bodies_sent > REDRAW_PERIOD

    def _draw(self, cars: Sequence[Car], has_new_viewer: bool) -> None:
        if has_new_viewer or cars is not self._drawn or self._redraw_is_due():
            names = {car.name for car in cars}
            gone = [car for car in self._drawn if car.name not in names]
            self._bodies.publish(self._messages.bodies(gone))
            self._drawn, self._bodies_sent = cars, time.monotonic()
        if cars and time.monotonic() - self._arrows_sent > _ARROW_PERIOD:
            self._arrows.publish(self._messages.tire_forces())
            self._arrows_sent = time.monotonic()
