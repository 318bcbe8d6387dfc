"""The recorder of other nodes' topics: the vehicles' commands, and those of `--record-topic`."""

import logging
import math
import re
import struct
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rosbags.typesys import get_types_from_msg

from vdsim_ros.ros.middleware import Input, interface
from vdsim_ros.ros.namespace import rooted, unrooted
from vdsim_ros.runs.recorder import Recorder
from vdsim_ros.sim.actions import Action, Spawn
from vdsim_ros.sim.world import World
from vdsim_ros.topics.encoding import typestore
from vdsim_ros.topics.graph import TF, WORLD, Topic
from vdsim_ros.topics.slots import Slots
from vdsim_ros.topics.transforms import moving_transforms, static_transforms
from vdsim_ros.topics.wiring import RosNames

_log = logging.getLogger(__name__)
_DEPTH = 100  # messages of one topic between two ticks
_SEARCH_PERIOD = 0.2  # wall seconds
_FROM_IDL = {"double": "float64", "float": "float32", "boolean": "bool", "octet": "byte"}


def _register(name: str) -> None:
    """Describe a type to the bag's readers, from its installed class."""
    if name in typestore().types:
        return
    lines = []
    for field, idl in interface(Topic("", name)).get_fields_and_field_types().items():
        kind = re.sub(r"string<(\d+)>", r"string<=\1", idl)
        kind = re.sub(r"sequence<(.+), (\d+)>", r"\1[<=\2]", kind)
        base, bracket, size = re.sub(r"sequence<(.+)>", r"\1[]", kind).partition("[")
        if "/" in base:
            _register(base.replace("/", "/msg/"))
        lines.append(f"{_FROM_IDL.get(base, base)}{bracket}{size} {field}")
    typestore().register(get_types_from_msg("\n".join(lines), name))


def _first_child(data: bytes) -> str:
    """Return the child frame of a serialised TFMessage's first transform, or "" if it has none.

    This reads the CDR directly, because decoding a whole fleet's would take longer than a tick.
    """
    # The layout is a 4-byte CDR header, the number of transforms, an 8-byte stamp and two strings.
    # A string is its length, its text with a final NUL, and padding to a multiple of 4 bytes.
    uint32 = struct.Struct("<I" if data[1] else ">I")
    (transforms,) = uint32.unpack_from(data, 4)
    if not transforms:
        return ""
    (parent_length,) = uint32.unpack_from(data, 16)
    child_offset = 20 + math.ceil(parent_length / 4) * 4
    (child_length,) = uint32.unpack_from(data, child_offset)
    return data[child_offset + 4 :][: child_length - 1].decode(errors="replace")


class TopicRecorder:
    """A node that subscribes to other nodes' topics, and adds their messages to the run's bag.

    It takes the vehicles' commands, and each topic that one of the regular expressions `patterns`
    matches. The simulation's own messages are in the bag already, and are left out here.
    """

    def __init__(self, world: World, recorder: Recorder, patterns: Sequence[str]) -> None:
        self._world, self._recorder = world, recorder
        self._patterns = [re.compile(each) for each in patterns]
        self._unmatched = set(self._patterns)
        self._node = Node("_recorder", namespace=rooted(WORLD), start_parameter_services=False)
        self._inputs: dict[str, Input | None] = {}
        # "" stands for the empty message that a process with no static frame sends.
        self._own_frames = {""}
        self._searched = -math.inf  # the wall time of the last search for topics
        self._acted = -1  # the latest tick at which an action made us take messages
        for car in world.cars.values():
            self._admit(RosNames(car.spec))
        world.listeners.append(self._note)

    def _admit(self, wiring: RosNames) -> None:
        """Note which TF frames are a vehicle's, and subscribe to its commands."""
        transforms = [*static_transforms(wiring), *moving_transforms(wiring, Slots())]
        self._own_frames |= {each["child_frame_id"] for each in transforms}
        for topic in wiring.commands():
            if topic.name not in self._inputs:
                self._subscribe(topic, self._world.scene.lockstep is not None)

    def _subscribe(self, topic: Topic, reliable: bool) -> None:
        if not self._recorder.keeps(topic.name):
            self._inputs[topic.name] = None
            return
        try:
            _register(topic.type)
            source = Input(self._node, replace(topic, depth=_DEPTH), reliable, queued=True)
        except (ImportError, AttributeError):
            _log.warning("%s is not recorded: %s is not installed here", topic.name, topic.type)
            source = None
        self._inputs[topic.name] = source

    def _note(self, action: Action) -> None:
        """Follow the world's actions, so that a command is recorded at the tick where it acts."""
        if isinstance(action, Spawn):
            self._admit(RosNames(self._world.cars[action.vehicle].spec))
        elif self._acted != self._world.total_ticks:
            self._acted = self._world.total_ticks
            self._take()

    def _search(self) -> None:
        """Subscribe to new topics that match a pattern, with the QoS that all publishers offer."""
        for full_name, types in self._node.get_topic_names_and_types():
            if (name := unrooted(full_name)) is None:
                continue
            matches = {each for each in self._patterns if each.search(name)}
            self._unmatched -= matches
            ours = name in self._recorder.own_topics and types != [TF.type]
            if not matches or ours or name in self._inputs or "/_" in name:
                continue
            if offers := self._node.get_publishers_info_by_topic(full_name):
                qos: list[Any] = [each.qos_profile for each in offers]
                latched = all(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in qos)
                reliable = all(each.reliability == ReliabilityPolicy.RELIABLE for each in qos)
                self._subscribe(Topic(name, offers[0].topic_type, latched=latched), reliable)

    def _take(self) -> None:
        """Add the waiting messages to the bag, except the simulation's own transforms."""
        for source in filter(None, self._inputs.values()):
            shared = source.topic.type == TF.type and source.topic.name in self._recorder.own_topics
            for _ in range(_DEPTH):
                if (data := source.take(raw=True)) is None:
                    break
                if not shared or _first_child(data) not in self._own_frames:
                    self._recorder.add(source.topic, data)

    def poll(self) -> None:
        """Look for new topics if that is due, and record the waiting messages."""
        if self._patterns and time.monotonic() - self._searched > _SEARCH_PERIOD:
            self._search()
            self._searched = time.monotonic()
        self._take()
        self._recorder.flush_if_due()

    def close(self) -> None:
        """Record the last messages, and warn of each pattern that has matched no topic."""
        self._world.listeners.remove(self._note)
        self._take()
        self._node.destroy_node()
        for pattern in self._unmatched:
            _log.warning("--record-topic %s matched no topic", pattern.pattern)
