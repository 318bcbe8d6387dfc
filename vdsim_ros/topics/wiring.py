"""A vehicle's names in the ROS graph, as its `ros:` block makes them. This loads no numba."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.physics.constants import WHEELS
from vdsim_ros.sim.sensors.ranging.lidar3d import POINT, Lidar3d
from vdsim_ros.spec.scene.keys import VehicleSpec
from vdsim_ros.spec.scene.sensors import Mount, Sensor, SensorOutput
from vdsim_ros.spec.scene.vehicle_checks import why_not_command
from vdsim_ros.topics import graph
from vdsim_ros.topics.graph import MAP, Topic
from vdsim_ros.topics.profiles.pedals import STEERING
from vdsim_ros.topics.profiles.profile import Reader
from vdsim_ros.topics.profiles.registry import PROFILES

_BASE_ALIASES = ("base_link", "base_footprint")
_STATE_BYTES = 4000  # about those of a vehicle's odometry, contact state and frames


class RosNames:
    """The names of one vehicle's namespace, topics, frames and joints."""

    def __init__(self, spec: VehicleSpec) -> None:
        self.spec = spec
        self.keys = keys = spec.rig.ros
        self.namespace = f"/{spec.name if keys.namespace is None else keys.namespace}"
        self._remap = {name.lstrip("/"): new for name, new in keys.remap.items()}
        self._prefix = f"{spec.name}/" if keys.tf == "prefixed" else ""
        self.odom, self.base = self.frame(keys.frames.odom), self.frame(keys.frames.base)
        self.described = keys.description == "own"
        """Whether the simulator publishes the URDF, and the frames below the base frame."""
        self.drifts = keys.localization == "external"
        """Whether `odom` is dead reckoning, and someone else publishes map → odom."""
        self.shares_tf = keys.tf != "namespaced"
        """Whether the frames go to the common /tf, and not to the vehicle's own `tf`."""
        self.autoware = "autoware" in spec.rig.commands
        steering = spec.parts.steering
        self.steered = () if steering.skids else WHEELS if steering.steers_rear else graph.STEERED
        """The wheels that have a steering joint and a knuckle."""

    @property
    def joints(self) -> list[str]:
        """The moving joints before any renaming. Those of rear steer come last."""
        steering = [f"steer_{wheel}" for wheel in self.steered]
        others = [name for name in graph.JOINTS if not name.startswith("steer_")]
        return [*steering[:2], *others, *steering[2:]]

    def topic(self, topic: Topic) -> Topic:
        """Return the topic under its full name, after any remapping."""
        name = self._remap.get(topic.name.lstrip("/"), topic.name)
        full = name if name.startswith("/") else f"{self.namespace.rstrip('/')}/{name}"
        return replace(topic, name=full)

    def named(self, *topics: Topic) -> list[Topic]:
        """Return those of the topics that `ros.remap` gives a name."""
        return [topic for topic in topics if topic.name in self._remap]

    def frame(self, link: str) -> str:
        """Return the TF frame of one of the vehicle's links."""
        return link if link == MAP else self._prefix + link.lstrip("/")

    def joint(self, name: str) -> str:
        return self.keys.joints.get(name, name)

    def sensor_topic(self, sensor: Sensor) -> Topic:
        return self.topic(Topic(sensor.topic, sensor.MESSAGE_TYPE))

    def sensor_outputs(self, sensor: Sensor) -> dict[Topic, SensorOutput]:
        """Return all of a sensor's topics under their full names, in the order of sending."""
        outputs = sensor.outputs(self.spec.rig.commands)
        return {self.topic(Topic(each.topic, each.type)): each for each in outputs}

    def sensor_topics(self) -> list[Topic]:
        """Return the topics of all the vehicle's sensors under their full names."""
        return [topic for sensor in self.spec.sensors for topic in self.sensor_outputs(sensor)]

    def sensor_frame(self, sensor: Sensor) -> str:
        """Return a sensor's TF frame."""
        return self.named_frame(sensor.frame)

    def named_frame(self, link: str) -> str:
        """Return a link's TF frame. `base_link` stands for the base frame, whatever its name."""
        return self.base if link == "base_link" else self.frame(link)

    def fixed_links(self) -> dict[str, Mount]:
        """Return the pose of each link that is fixed to the base frame, by its unprefixed name."""
        links = dict.fromkeys((self.keys.frames.base, *_BASE_ALIASES), Mount())
        for sensor in self.spec.sensors:
            if links.setdefault(sensor.frame, sensor.pose).model_dump() != sensor.pose.model_dump():
                self._fail(f"the frame {sensor.frame!r} has two poses; give the sensor another")
        del links[self.keys.frames.base]
        return links

    def commands(self) -> dict[Topic, Reader]:
        """Return the command topics under their full names, with their readers."""
        profiles = [] if self.spec.driver else self.spec.rig.commands
        readers = {self.topic(topic): read for name in profiles for topic, read in PROFILES[name]}
        refused = self.refused_commands()
        return {topic: read for topic, read in readers.items() if topic not in refused}

    def refused_commands(self) -> dict[Topic, str]:
        """Return the topics that the vehicle listens to only to say why it cannot obey them."""
        if self.spec.driver or not (problem := why_not_command(self.spec, "steer")):
            return {}
        return {self.topic(topic): f"{self.spec.name} {problem}" for topic in STEERING}

    def _own_topics(self) -> list[Topic]:
        latched = graph.DESCRIPTION, graph.REFERENCE_PATH, graph.INITIAL_POSE
        return [
            *graph.STATES,
            *latched,
            *self.named(*graph.ON_REQUEST),
            *graph.AUTOWARE * self.autoware,
        ]

    def _fail(self, problem: str) -> None:
        raise InputError(f"{self.spec.where}: {self.spec.name}: {problem}")

    def claims(self) -> Iterator[str]:
        """Yield each name that no other vehicle may use, in words for an error message.

        Raise an `InputError` if the `ros:` block renames something that the vehicle does not have.
        """
        subscribed = [topic for name in self.spec.rig.commands for topic, _ in PROFILES[name]]
        known = [each.name for each in (*self._own_topics(), *graph.ON_REQUEST, *subscribed)]
        for sensor in self.spec.sensors:
            known += [each.topic.lstrip("/") for each in sensor.outputs(self.spec.rig.commands)]
        for name in self._remap.keys() - set(known):
            self._fail(f"ros.remap: {unknown('topic', name, known)}")
        for name in self.keys.joints.keys() - set(self.joints):
            self._fail(f"ros.joints: {unknown('joint', name, self.joints)}")
        if self.drifts and self.odom == MAP:
            self._fail("with `localization: external`, ros.frames.odom cannot be `map`")
        yield f"the namespace {self.namespace}"
        topics = [*map(self.topic, self._own_topics()), *self.sensor_topics()]
        yield from (f"the topic {topic.name}" for topic in topics)
        links = [link for link in self.fixed_links() if self.described]
        frames = [self.odom, self.base, *map(self.frame, links)]
        place = "/tf" if self.shares_tf else self.namespace
        yield from (f"the frame {frame!r} on {place}" for frame in frames if frame != MAP)


def check_wiring(specs: Iterable[VehicleSpec]) -> None:
    """Raise an `InputError` if a namespace, a topic or a frame is used twice."""
    owners: dict[str, str] = {}
    for spec in specs:
        for claim in RosNames(spec).claims():
            if claim in owners:
                other = "twice" if owners[claim] == spec.name else f"as {owners[claim]} does"
                raise InputError(f"{spec.where}: {spec.name} uses {claim} {other}")
            owners[claim] = spec.name


def cloud_bytes(specs: Iterable[VehicleSpec]) -> int:
    """Return the most bytes that one cloud from each of these vehicles' 3D lidars can have."""
    lidars = [each for spec in specs for each in spec.sensors if isinstance(each, Lidar3d)]
    return sum(each.rays for each in lidars) * POINT.itemsize


def burst_bytes(specs: Sequence[VehicleSpec]) -> int:
    """Return about the most bytes that these vehicles publish in one tick."""
    return cloud_bytes(specs) + _STATE_BYTES * len(specs)


def packages_for(specs: Iterable[VehicleSpec]) -> set[str]:
    """Return the message packages that these vehicles need and that may have to be built."""
    types = [topic.type for spec in specs for topic in RosNames(spec).commands()]
    types += [each.type for spec in specs if RosNames(spec).autoware for each in graph.AUTOWARE]
    types += [topic.type for spec in specs for topic in RosNames(spec).sensor_topics()]
    needed = {"tf2_msgs", "control_msgs", "grid_map_msgs", *(each.split("/")[0] for each in types)}
    return {name for name in needed if (graph.INTERFACES / name).is_dir()}
