"""The world node: time, the terrain services and the scenery."""

import math
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_srvs.srv import Trigger

from vdsim_ros.ros.middleware import Output
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.nodes.vehicle_topics import REDRAW_PERIOD, RESET_DELAY
from vdsim_ros.ros.startup.ros_setup import is_available
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.topics import graph, terrain_map
from vdsim_ros.topics.fleet import ClockMessage
from vdsim_ros.topics.rviz.scenery import occupancy_grid, scenery

_MOST_BYTES_PER_SECOND = 1e6  # so the scenery of a large road map is repeated less often


class WorldNode(Node):
    """The node `/world`. It publishes /clock, the map and the scenery, and serves the terrain."""

    def __init__(self, environment: Environment, cars: Sequence[Car]) -> None:
        super().__init__("world", namespace=rooted("/"))
        self._environment, self._terrain = environment, environment.terrain
        self._cars = cars
        self._clock_output = None if environment.scene.wall_clock else Output(self, graph.CLOCK)
        self._clock_message = ClockMessage()
        self._grid = occupancy_grid(environment)
        self._occupancy = Output(self, graph.OCCUPANCY) if self._grid else None
        self._publish_occupancy()
        self._markers = Output(self, graph.MARKERS)
        self._stamp = 0
        self._drawn_at, self._reset_at = -math.inf, math.inf  # in monotonic wall time
        if is_available("grid_map_msgs"):
            from grid_map_msgs.srv import GetGridMap

            self.create_service(GetGridMap, rooted(graph.GET_MAP), self._get_map)
        self.create_service(Trigger, rooted(graph.DESCRIBE), self._describe)
        wall = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(0.25, self._draw, clock=wall)
        self.create_timer(2.0, self._warn_of_other_clocks, clock=wall)

    def publish_clock(self, stamp: int) -> None:
        """Publish a time in ns on /clock, unless the scene runs on the wall clock."""
        if stamp < self._stamp:
            self._reset_at = time.monotonic()
        self._stamp = stamp
        if self._clock_output:
            self._clock_output.publish(self._clock_message.at(stamp))

    @cached_property
    def _scenery(self) -> bytes:
        return scenery(self._environment, self._cars)

    def _publish_occupancy(self) -> None:
        if self._occupancy and self._grid:
            self._occupancy.publish(self._grid)

    def _only_rviz_reads_the_map(self) -> bool:
        readers = self.get_subscriptions_info_by_topic(rooted(graph.OCCUPANCY.name))
        return bool(readers) and all(each.node_name.startswith("rviz") for each in readers)

    def _draw(self) -> None:
        """Send the scenery to each new viewer, after a reset of time, and again now and then.

        The map is repeated in between only if rviz alone reads it, since each one restarts a
        localizer or a costmap.
        """
        now, has_new_viewer = time.monotonic(), self._markers.count_listeners()
        if was_reset := now - self._reset_at > RESET_DELAY:
            self._reset_at = math.inf
        if not self._markers.listeners:
            return
        period = max(REDRAW_PERIOD, len(self._scenery) / _MOST_BYTES_PER_SECOND)
        is_due = now - self._drawn_at > period
        if was_reset or (is_due and self._only_rviz_reads_the_map()):
            self._publish_occupancy()
        if has_new_viewer or was_reset or is_due:
            self._markers.publish(self._scenery)
            self._drawn_at = now

    def _warn_of_other_clocks(self) -> None:
        if self.count_publishers(clock := rooted(graph.CLOCK.name)) > 1:
            self.get_logger().warning(
                f"another node publishes {clock} too; is an earlier simulation still running?",
                throttle_duration_sec=30.0,
            )

    def _describe(self, request: Any, response: Any) -> Any:
        response.success, response.message = True, terrain_map.describe(self._terrain)
        return response

    def _get_map(self, request: Any, response: Any) -> Any:
        """Answer GetGridMap. That service can refuse a request only with an empty map."""
        from vdsim_ros.ros.nodes.grid_map import to_grid_map

        center = request.position_x, request.position_y
        size = request.length_x, request.length_y
        asked = list(request.layers) or [terrain_map.ELEVATION, terrain_map.FRICTION]
        names = [name for name in terrain_map.LAYERS if name in asked]
        problem = None
        if request.frame_id.lstrip("/") not in ("", graph.MAP):
            problem, names = f"the terrain is in frame 'map', not {request.frame_id!r}", []
        elif not all(abs(each) < 1e12 for each in (*center, *size)) or min(size) < 0:
            problem, names = "the window is not finite, or has a negative length", []
        elif unknown_layers := set(asked) - set(names):
            problem = (
                f"there is no layer {unknown_layers.pop()!r}; expected one of {terrain_map.LAYERS}"
            )
        if problem:
            self.get_logger().warning(f"{graph.GET_MAP}: {problem}", throttle_duration_sec=1.0)
        if names:
            window = terrain_map.window_for(self._terrain, center, size)
            layers = {
                name: terrain_map.layer(self._terrain, window, name)
                for name in asked
                if name in names
            }
            response.map = to_grid_map(window, layers)
        stamp = response.map.header.stamp
        stamp.sec, stamp.nanosec = divmod(self._stamp, 10**9)
        return response
