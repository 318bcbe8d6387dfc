"""Fetching a terrain: from our own world, or from anyone's GetGridMap server."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_srvs.srv import Trigger

from vdsim_ros.errors import InputError, SimulationError
from vdsim_ros.ros.namespace import rooted
from vdsim_ros.ros.startup.ros_setup import require
from vdsim_ros.ros.stop import Stop
from vdsim_ros.sim.environment.grid import Grid, Window
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.spec.scene.terrain import Service
from vdsim_ros.topics.graph import DESCRIBE, GET_MAP, MAP
from vdsim_ros.topics.terrain_map import (
    CELL_ELEVATION,
    CELL_FRICTION,
    ELEVATION,
    FRICTION,
    read_description,
)

_ANSWER_TIMEOUT, _RETRY_PERIOD = 60.0, 10.0  # s
_EVERYTHING = (1e5, 1e5)  # m; a server cuts a window down to its map


class _Caller:
    """A short-lived node that calls services. It has an executor of its own.

    A lifecycle callback cannot wait for an answer on its own node's executor.
    """

    def __init__(self, stop: Stop) -> None:
        self.node = Node(
            f"terrain_client_{os.getpid()}", namespace=rooted("/"), use_global_arguments=False
        )
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self._stop = stop

    def call(self, kind: Any, name: str, request: Any, timeout: float) -> Any:
        """Return the response, or None if no server appears within `timeout` seconds."""
        client = self.node.create_client(kind, name)
        for _ in self._until_timeout(timeout):
            if client.wait_for_service(0.1):
                break
        else:
            return None
        # A server may answer before it has discovered us, and then that answer is lost.
        answers = []
        for _ in self._until_timeout(_ANSWER_TIMEOUT):
            answers.append(client.call_async(request))
            for _ in self._until_timeout(_RETRY_PERIOD):
                self.executor.spin_once(0.1)
                for answer in answers:
                    if answer.done():
                        return answer.result()
        raise SimulationError(f"{name} did not answer within {_ANSWER_TIMEOUT:g} s")

    def _until_timeout(self, seconds: float) -> Iterator[None]:
        """Yield again and again for so many seconds, and raise if a signal comes."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if self._stop.asked:
                raise SimulationError("stopped while waiting for the terrain")
            yield

    def get_map(
        self,
        name: str,
        center: Sequence[float],
        size: Sequence[float],
        layers: list[str],
        timeout: float,
    ) -> Any:
        require("grid_map_msgs", f"fetching the terrain from {name}")
        from grid_map_msgs.srv import GetGridMap

        request = GetGridMap.Request(frame_id=MAP, layers=layers)
        request.position_x, request.position_y = map(float, center)
        request.length_x, request.length_y = map(float, size)
        if (answer := self.call(GetGridMap, name, request, timeout)) is None:
            raise SimulationError(f"no GetGridMap server named {name} appeared in {timeout:g} s")
        return answer.map


@contextmanager
def _caller(stop: Stop) -> Iterator[_Caller]:
    caller = _Caller(stop)
    try:
        yield caller
    finally:
        caller.executor.shutdown()
        caller.node.destroy_node()


def _grid(message: Any, names: tuple[str, str], source: str, window: Window | None = None) -> Grid:
    """Return the grid of a GridMap's layers of heights and friction, which `names` gives.

    A `window` that is known exactly takes the place of the message's own.
    """
    from vdsim_ros.ros.nodes.grid_map import from_grid_map

    heights, friction = names
    sent, layers = from_grid_map(message, source)
    window = window or sent
    if heights not in layers or min(window.rows, window.columns) < 2:
        raise InputError(
            f"{source}: expected an {heights!r} layer of at least 2 by 2 cells, got "
            f"{list(layers)} of {window.columns} by {window.rows}"
        )
    return Grid(window, layers[heights], layers.get(friction))


def fetch_terrain(spec: Service, stop: Stop) -> Terrain:
    """Return the terrain that a scene names as another node's GetGridMap service."""
    with _caller(stop) as caller:
        # Servers differ: to some a size of 0 means the whole map, to others one cell or none.
        for size in [spec.size] if spec.size else [(0.0, 0.0), _EVERYTHING]:
            answer = caller.get_map(spec.name, spec.center, size, [], spec.timeout)
            if min(answer.info.length_x, answer.info.length_y) > 2.5 * answer.info.resolution:
                break
    return Terrain(spec, _grid(answer, (ELEVATION, FRICTION), spec.name))


def world_terrain(timeout: float, stop: Stop) -> Terrain | None:
    """Return an exact copy of the terrain of `/world`, or None if that does not appear in time."""
    with _caller(stop) as caller:
        if (answer := caller.call(Trigger, rooted(DESCRIBE), Trigger.Request(), timeout)) is None:
            return None
        spec, window, layers = read_description(answer.message)
        if window is None:
            return Terrain(spec)
        cells = caller.get_map(rooted(GET_MAP), window.center, (0, 0), layers, _ANSWER_TIMEOUT)
    return Terrain(spec, _grid(cells, (CELL_ELEVATION, CELL_FRICTION), GET_MAP, window))
