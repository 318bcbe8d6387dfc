"""Keeping a replayed run still until its controllers are there to take over."""

import logging
import time
from collections.abc import Callable

from rclpy.node import Node

from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.nodes.local_fleet import Crew
from vdsim_ros.topics.wiring import Wiring

_log = logging.getLogger(__name__)
_SETTLING = 0.5  # s for their subscriptions to be matched too


def await_controllers(node: Node, crew: Crew, go_on: Callable[[], bool]) -> None:
    """Lockstep does this by itself."""
    cars = [car for car in crew.cars if car.name in crew.world.commanded]
    wanted = [[rooted(topic.name) for topic in Wiring(car.spec).commands()] for car in cars]
    if not any(wanted):
        return
    names = "; ".join(" or ".join(each) for each in wanted)
    _log.info("t = %g s stands still until there is a publisher on %s", crew.world.time, names)
    lacking = time.monotonic()
    while time.monotonic() - lacking < _SETTLING and go_on():
        crew.mailbox.serve(0.05)
        if not all(any(map(node.count_publishers, each)) for each in wanted):
            lacking = time.monotonic()
