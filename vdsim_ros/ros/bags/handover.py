"""The wait at the end of a replay, until live controllers are there to take over the vehicles."""

import logging
import time
from collections.abc import Callable

from rclpy.node import Node

from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.nodes.local_fleet import LocalFleet
from vdsim_ros.topics.wiring import RosNames

_log = logging.getLogger(__name__)
_SETTLING = 0.5  # s for the controllers' subscriptions to be matched too


def await_controllers(node: Node, fleet: LocalFleet, go_on: Callable[[], bool]) -> None:
    """Wait until each commanded vehicle has a publisher on one of its command topics.

    The wait also ends when `go_on` returns False. Lockstep does not need this, as it waits anyway.
    """
    cars = [car for car in fleet.cars if car.name in fleet.world.commanded]
    topics_by_car = [
        [rooted(topic.name) for topic in RosNames(car.spec).commands()] for car in cars
    ]
    if not any(topics_by_car):
        return
    names = "; ".join(" or ".join(topics) for topics in topics_by_car)
    _log.info("t = %g s stands still until there is a publisher on %s", fleet.world.time, names)
    last_incomplete = time.monotonic()
    while time.monotonic() - last_incomplete < _SETTLING and go_on():
        fleet.mailbox.serve(0.05)
        if not all(any(map(node.count_publishers, topics)) for topics in topics_by_car):
            last_incomplete = time.monotonic()
