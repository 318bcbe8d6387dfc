"""The publisher of the actors' markers, which only the world's process has."""

import math
import time

from rclpy.node import Node

from vdsim_ros.ros.middleware import Output
from vdsim_ros.ros.nodes.vehicle_topics import REDRAW_PERIOD
from vdsim_ros.sim.world import World
from vdsim_ros.topics.graph import ACTOR_MARKERS
from vdsim_ros.topics.rviz.actors import ActorMarkers

_SHORTEST_PERIOD = 0.025  # s of wall time between two messages
_MOST_BYTES_PER_SECOND = 5e6  # so a message of 1,000 actors goes out five times a second
_RECOUNT_PERIOD = 0.1  # s of wall time


class ActorTopic:
    """/actor_markers. It exists from the first actor on, and is encoded only for a subscriber."""

    def __init__(self, node: Node, world: World) -> None:
        self._node, self._world = node, world
        self._markers = ActorMarkers(world)
        self._output = Output(node, ACTOR_MARKERS) if world.scene.actors else None
        self._sent = b""
        self._sent_at = self._due_at = -math.inf  # in monotonic wall time

    def publish(self) -> None:
        """Send the actors if that is due. Call this after each tick, and while time stands still.

        A message that has not changed is sent only to a new viewer, and again now and then.
        """
        if self._output is None:
            if not self._world.actors.present:
                return
            self._output = Output(self._node, ACTOR_MARKERS)
        if (now := time.monotonic()) < self._due_at:
            return
        has_new_viewer = self._output.count_listeners()
        if not self._output.listeners:
            self._due_at = now + _RECOUNT_PERIOD
            return
        data = self._markers.message(self._world.objects())
        self._due_at = now + max(_SHORTEST_PERIOD, len(data) / _MOST_BYTES_PER_SECOND)
        if has_new_viewer or data != self._sent or now - self._sent_at > REDRAW_PERIOD:
            self._output.publish(data)
            self._sent, self._sent_at = data, now
