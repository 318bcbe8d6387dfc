"""Playing a bag's messages to ROS."""

import logging
import time
from dataclasses import replace

from rclpy.node import Node

from vdsim_ros.errors import InputError
from vdsim_ros.ros.middleware import Output
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.startup.plan import Playback
from vdsim_ros.ros.stop import Stop
from vdsim_ros.runs import journal
from vdsim_ros.topics.bag.reader import BagReader, topic_of

_log = logging.getLogger(__name__)
_DEPTH = 100
_DISCOVERY = 1.0  # s in which no new listener appears, before the first message
_LONGEST_DISCOVERY, _FAREWELL, _NAP = 5.0, 1.0, 0.05  # s


def _outputs(node: Node, bag: BagReader) -> dict[int, Output]:
    """By connection. A latched one keeps many messages, as it may stand for many publishers."""
    outputs = {}
    for each in bag.connections:
        if each.msgcount and not each.topic.startswith(journal.NAMESPACE):
            try:
                outputs[each.id] = Output(node, replace(topic_of(each), depth=_DEPTH))
            except (ImportError, AttributeError, ValueError):
                _log.warning("%s is not played: %s is not installed", each.topic, each.msgtype)
    if not outputs:
        raise InputError(f"{bag.path}: holds no message that can be played")
    return outputs


def _meet_listeners(outputs: dict[int, Output], stop: Stop) -> None:
    began = changed = now = time.monotonic()
    while now - changed < _DISCOVERY and now - began < _LONGEST_DISCOVERY and not stop.wait(_NAP):
        now = time.monotonic()
        changed = now if sum(each.count_listeners() for each in outputs.values()) else changed


def _play_once(bag: BagReader, outputs: dict[int, Output], playback: Playback, stop: Stop) -> None:
    began, factor = time.monotonic(), playback.realtime_factor
    for connection, when, data in bag.messages(c for c in bag.connections if c.id in outputs):
        seconds = (when - bag.start) / 1e9
        while factor and (left := began + seconds / factor - time.monotonic()) > 0:
            if stop.wait(min(left, _NAP)):
                break
        if stop.asked or (playback.until is not None and seconds > playback.until):
            return
        outputs[connection.id].publish(bytes(data))


def play_bag(bag: BagReader, playback: Playback, stop: Stop) -> None:
    node = Node("player", namespace=rooted("/"))
    try:
        outputs = _outputs(node, bag)
        _meet_listeners(outputs, stop)
        _log.info(
            "playing %s: %d topics, %g s", bag.path, len(outputs), (bag.end - bag.start) / 1e9
        )
        _play_once(bag, outputs, playback, stop)
        while playback.loop and not stop.wait(_NAP):
            _play_once(bag, outputs, playback, stop)
        deadline = time.monotonic() + _FAREWELL
        for output in outputs.values():
            output.count_listeners()
            output.deliver(deadline)
    finally:
        node.destroy_node()
