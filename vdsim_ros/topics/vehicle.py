"""The messages of one vehicle, as bytes for a publisher or for a bag."""

from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from functools import lru_cache
from xml.etree import ElementTree

import numpy as np

from vdsim_ros.message_fields import xyz
from vdsim_ros.physics.constants import WHEELS
from vdsim_ros.sim.objects import ObjectTable, Traffic
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.signals import PER_WHEEL, offset_of
from vdsim_ros.topics import graph
from vdsim_ros.topics.autoware import autoware_streams
from vdsim_ros.topics.encoding import (
    Encoder,
    Message,
    Template,
    encode,
    header,
    heading,
    odometry,
    slot,
)
from vdsim_ros.topics.graph import MAP, Topic
from vdsim_ros.topics.sensors import SensorMessages
from vdsim_ros.topics.slots import Slots, VehicleValues
from vdsim_ros.topics.transforms import moving_transforms, static_transforms
from vdsim_ros.topics.urdf import urdf
from vdsim_ros.topics.wiring import RosNames

_MOST_PATH_POSES = 5000
_COLLISION = offset_of("body.collision")


def _wrench(wiring: RosNames, wheel_index: int) -> Message:
    slots = Slots()
    wrench = {
        "force": slots.vector("wheels", "fx fy fz", wheel_index),
        "torque": {"z": slots("wheels.mz", wheel_index)},
    }
    return {"header": header(wiring.frame(f"contact_{WHEELS[wheel_index]}")), "wrench": wrench}


def _contact_state(car: Car, wiring: RosNames) -> Message:
    names = [*PER_WHEEL, *car.effects, "brake_torque"]
    values = [
        {
            "interface_names": names,
            "values": [slot(car.signals.index(f"{name}_{wheel}")) for name in names],
        }
        for wheel in WHEELS
    ]
    return {"header": header(wiring.base), "joint_names": WHEELS, "interface_values": values}


def _joint_states(wiring: RosNames) -> Message:
    slots = Slots()
    joints = {}
    for lane, wheel in enumerate(WHEELS):
        joints[f"steer_{wheel}"] = slots("wheels.steer", lane), 0.0
        joints[f"spin_{wheel}"] = slots("frames.spin_angle", lane), slots("wheels.omega", lane)
        joints[f"travel_{wheel}"] = slots("wheels.travel", lane), slots("frames.travel_rate", lane)
    positions, velocities = zip(*(joints[name] for name in wiring.joints), strict=True)
    names = [wiring.joint(name) for name in wiring.joints]
    return {"header": header(""), "name": names, "position": positions, "velocity": velocities}


def _streams(car: Car, wiring: RosNames) -> dict[Topic, Encoder]:
    """Return the encoder of each topic that is sent at every tick.

    Odometry is last, so that a controller that answers it has all the rest already.
    """
    slots = Slots()
    flags = [encode(graph.COLLISION.type, {"data": flag}) for flag in (False, True)]
    messages = {
        topic: _wrench(wiring, wheel_index) for wheel_index, topic in enumerate(graph.WRENCHES)
    }
    if not wiring.shares_tf:
        messages[replace(graph.TF, name="tf")] = {"transforms": moving_transforms(wiring, slots)}
    messages |= {
        graph.CONTACT_STATE: _contact_state(car, wiring),
        graph.JOINT_STATES: _joint_states(wiring),
        graph.GROUND_TRUTH: odometry(MAP, wiring.base, *slots.motion()),
    }
    drifts = wiring.drifts
    odom = odometry(wiring.odom, wiring.base, *slots.motion(drifts), **slots.covariances(drifts))
    messages |= dict.fromkeys([*wiring.named(graph.ODOM_COPY), graph.ODOM], odom)
    streams: dict[Topic, Encoder] = {
        graph.COLLISION: lambda values, _: flags[int(values[_COLLISION])]
    }
    streams |= autoware_streams(car, wiring) if wiring.autoware else {}
    return streams | {topic: Template(topic.type, each).fill for topic, each in messages.items()}


def _reference_path(car: Car) -> bytes | None:
    """Return the message with poses along the vehicle's track, if it has one."""
    if not (track := car.track):
        return None
    picked = track.thinned(_MOST_PATH_POSES)
    x, y, yaws = track.x[picked], track.y[picked], track.heading[picked]
    storey = track.storey() if car.terrain.road else None
    z = np.nan_to_num(car.terrain.sample(x, y, None if storey is None else storey[picked])[0])
    return _encoded_path(np.column_stack([x, y, z, yaws]).tobytes())


@lru_cache(maxsize=4)
def _encoded_path(rows: bytes) -> bytes:
    """Encode rows of x, y, z and yaw. That is slow, and a node and a bag need the same message."""
    header = {"frame_id": MAP}
    poses = [
        {"header": header, "pose": {"position": xyz(*point), "orientation": heading(yaw)}}
        for *point, yaw in np.frombuffer(rows).reshape(-1, 4)
    ]
    return encode(graph.REFERENCE_PATH.type, {"header": header, "poses": poses})


def _with_prefix(description: str, wiring: RosNames) -> str:
    """Give each link of a URDF the full name of its frame."""
    robot = ElementTree.fromstring(description)
    for tag, attribute in (("link", "name"), ("parent", "link"), ("child", "link")):
        for element in robot.iter(tag):
            element.set(attribute, wiring.frame(element.attrib[attribute]))
    return ElementTree.tostring(robot, encoding="unicode")


def _latched(car: Car, wiring: RosNames) -> dict[Topic, bytes]:
    """Return the messages that are sent once."""
    messages: dict[Topic, Message | bytes] = {}
    if wiring.described:
        messages[graph.DESCRIPTION] = {"data": urdf(car, wiring)}
        for topic in wiring.named(graph.PREFIXED_DESCRIPTION):
            messages[topic] = {"data": _with_prefix(urdf(car, wiring), wiring)}
    if path := _reference_path(car):
        messages[graph.REFERENCE_PATH] = path
    if not wiring.shares_tf:
        messages[replace(graph.TF_STATIC, name="tf_static")] = {
            "transforms": static_transforms(wiring)
        }
    return {
        topic: each if isinstance(each, bytes) else Template(topic.type, each).fill(np.zeros(0), 0)
        for topic, each in messages.items()
    }


class VehicleMessages:
    """The encoders of one vehicle's topics, under their full names.

    Only the topics whose names are in `wanted` are measured and encoded.
    """

    def __init__(self, car: Car) -> None:
        self.car = car
        self.wiring = wiring = RosNames(car.spec)
        self.values = VehicleValues(car)
        self.latched = {wiring.topic(topic): data for topic, data in _latched(car, wiring).items()}
        """The messages that are sent once, by their topics."""
        streams = {wiring.topic(topic): each for topic, each in _streams(car, wiring).items()}
        self.encoders = [(topic.name, encoder) for topic, encoder in streams.items()]
        """The states' topics in the order of sending, with the encoders that take `values`."""
        self.streamed = [*streams, *wiring.sensor_topics()]
        """The topics on which `due` yields messages."""
        self._sensors = [SensorMessages(car, wiring, keys) for keys in car.spec.sensors]
        self._tick, self._track = -1, car.track

    def new_path(self) -> tuple[Topic, bytes] | None:
        """Return `reference_path` if a scenario has given the vehicle another line meanwhile."""
        if self.car.track is self._track:
            return None
        self._track, topic = self.car.track, self.wiring.topic(graph.REFERENCE_PATH)
        self.latched[topic] = _latched(self.car, self.wiring)[graph.REFERENCE_PATH]
        return topic, self.latched[topic]

    def measure(
        self,
        tick: int,
        stamp: int,
        objects: Callable[[], ObjectTable | Traffic],
        wanted: Container[str],
    ) -> None:
        """Take the readings that are due, and hold each back for its sensor's latency.

        Call this at every tick, also at one that is not published.
        """
        for sensor in self._sensors:
            if tick != self._tick + 1:  # time was reset, or the vehicle was away
                sensor.forget()
            sensor.measure(tick, stamp, objects, wanted)
        self._tick = tick

    def due(self, stamp: int, wanted: Container[str]) -> Iterator[tuple[str, bytes]]:
        """Yield the name and the bytes of each message to send now: readings first, then states."""
        yield from self.readings_due()
        values = self.values()
        for name, encoder in self.encoders:
            if name in wanted:
                yield name, encoder(values, stamp)

    def readings_due(self) -> list[tuple[str, bytes]]:
        """Return the name and the bytes of each reading to send now."""
        return [each for sensor in self._sensors for each in sensor.due(self._tick)]
