"""Keeping a replayed run still until its controllers are there to take over."""

import logging
import time
from collections.abc import Callable

from rclpy.node import Node

from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.nodes.local_fleet import LocalFleet
from vdsim_ros.topics.wiring import RosNames

_log = logging.getLogger(__name__)
_SETTLING = 0.5  # s for their subscriptions to be matched too


def await_controllers(node: Node, fleet: LocalFleet, go_on: Callable[[], bool]) -> None:
    """Lockstep does this by itself."""
    cars = [car for car in fleet.cars if car.name in fleet.world.commanded]
    wanted = [[rooted(topic.name) for topic in RosNames(car.spec).commands()] for car in cars]
    if not any(wanted):
        return
    names = "; ".join(" or ".join(each) for each in wanted)
    _log.info("t = %g s stands still until there is a publisher on %s", fleet.world.time, names)
    lacking = time.monotonic()
    while time.monotonic() - lacking < _SETTLING and go_on():
        fleet.mailbox.serve(0.05)
        if not all(any(map(node.count_publishers, each)) for each in wanted):
            lacking = time.monotonic()
