"""Hearing other nodes for the bag: the vehicles' commands, and what `--record-topic` names."""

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
from vdsim_ros.sim.actions import Action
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
    """Of a TFMessage. To decode all of a fleet's at each tick would take longer than the tick."""
    length = struct.Struct("<I" if data[1] else ">I")
    if not length.unpack_from(data, 4)[0]:
        return ""
    child = 20 + math.ceil(length.unpack_from(data, 16)[0] / 4) * 4
    return data[child + 4 :][: length.unpack_from(data, child)[0] - 1].decode(errors="replace")


class TopicRecorder:
    """The simulation's own messages are in the bag already, and are left out here."""

    def __init__(self, world: World, recorder: Recorder, patterns: Sequence[str]) -> None:
        self._world, self._recorder = world, recorder
        self._patterns = [re.compile(each) for each in patterns]
        self._unmatched = set(self._patterns)
        self._node = Node("_recorder", namespace=rooted(WORLD), start_parameter_services=False)
        self._inputs: dict[str, Input | None] = {}
        self._own_frames = {""}  # of the empty message that a process with no static frame sends
        self._searched, self._acted = -math.inf, -1
        for car in world.cars.values():
            self._admit(RosNames(car.spec))
        world.listeners.append(self._note)

    def _admit(self, wiring: RosNames) -> None:
        transforms = [*static_transforms(wiring), *moving_transforms(wiring, Slots())]
        self._own_frames |= {each["child_frame_id"] for each in transforms}
        for topic in wiring.commands():
            if topic.name not in self._inputs:
                self._listen(topic, self._world.scene.lockstep is not None)

    def _listen(self, topic: Topic, reliable: bool) -> None:
        try:
            _register(topic.type)
            source = Input(self._node, replace(topic, depth=_DEPTH), reliable, queued=True)
        except (ImportError, AttributeError):
            _log.warning("%s is not recorded: %s is not installed here", topic.name, topic.type)
            source = None
        self._inputs[topic.name] = source

    def _note(self, action: Action) -> None:
        """A command's message goes into the bag at the tick where it acts."""
        if action.kind == "spawn":
            self._admit(RosNames(self._world.cars[action.vehicle].spec))
        elif self._acted != self._world.total_ticks:
            self._acted = self._world.total_ticks
            self._take()

    def _search(self) -> None:
        for full_name, types in self._node.get_topic_names_and_types():
            if (name := unrooted(full_name)) is None:
                continue
            matches = {each for each in self._patterns if each.search(name)}
            self._unmatched -= matches
            ours = name in self._recorder.own and types != [TF.type]
            if not matches or ours or name in self._inputs or "/_" in name:
                continue
            if offers := self._node.get_publishers_info_by_topic(full_name):
                qos: list[Any] = [each.qos_profile for each in offers]
                latched = all(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in qos)
                reliable = all(each.reliability == ReliabilityPolicy.RELIABLE for each in qos)
                self._listen(Topic(name, offers[0].topic_type, latched=latched), reliable)

    def _take(self) -> None:
        for source in filter(None, self._inputs.values()):
            shared = source.topic.type == TF.type and source.topic.name in self._recorder.own
            for _ in range(_DEPTH):
                if (data := source.take(raw=True)) is None:
                    break
                if not shared or _first_child(data) not in self._own_frames:
                    self._recorder.add(source.topic, data)

    def poll(self) -> None:
        if self._patterns and time.monotonic() - self._searched > _SEARCH_PERIOD:
            self._search()
            self._searched = time.monotonic()
        self._take()
        self._recorder.keep_up()

    def close(self) -> None:
        self._world.listeners.remove(self._note)
        self._take()
        self._node.destroy_node()
        for pattern in self._unmatched:
            _log.warning("--record-topic %s matched no topic", pattern.pattern)
