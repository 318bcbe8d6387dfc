"""The conversion of a table's points between lane coordinates and the map."""

import logging
import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vdsim_ros.errors import InputError, naming
from vdsim_ros.formats.table import RADIANS_PER, CsvTable, read_table
from vdsim_ros.formats.units import LENGTH_UNITS
from vdsim_ros.sim.environment.roads.network import RoadNetwork

_DECIMALS = 6
_WHOLE = re.compile(r"([-+]?\d+)([.,]0*)?")  # as a spreadsheet may write a whole number

_log = logging.getLogger(__name__)


def _text(number: float) -> str:
    return repr(round(number, _DECIMALS) + 0.0)


def _road_id(network: RoadNetwork, cell: str) -> str:
    whole = _WHOLE.fullmatch(cell)
    return whole[1] if whole and cell not in network.by_road else cell


def _lane_number(cell: str) -> int:
    if not (whole := _WHOLE.fullmatch(cell)) or len(whole[1]) > 9:
        raise InputError(f"lane: expected a whole number, got {cell!r:.60}")
    return int(whole[1])


def _to_map(network: RoadNetwork, table: CsvTable, stations: list[float]) -> Iterator[list[str]]:
    """Yield the centre and the width of the lane that each row names."""
    if table.has("offset"):
        _log.warning("%s: `offset` is not read; the points are on the lanes' centres", table.path)
    roads = table.texts("lanelet" if network.of_lanelets else "road")
    lanes = [""] * len(roads) if network.of_lanelets else table.texts("lane")
    yield ["x", "y", "z", "width"]
    for (line, _), road, lane, s in zip(table.rows, roads, lanes, stations, strict=True):
        with naming(f"{table.path}:{line}"):
            number = None if network.of_lanelets else _lane_number(lane)
            pose = network.pose(network.position(_road_id(network, road), number, s))
        yield [_text(each) for each in (pose.x, pose.y, pose.z, pose.width)]


def _to_lanes(network: RoadNetwork, table: CsvTable) -> Iterator[list[str]]:
    """Yield the lane that holds each row's point. One for motor traffic comes before others."""
    columns = [table.quantity([name], LENGTH_UNITS) for name in "xyz"]
    columns.append(table.quantity(["yaw", "heading"], RADIANS_PER))
    unknown = np.full(len(table.rows), math.nan)
    poses = np.column_stack([unknown if each is None else each for each in columns])
    yield ["lanelet", "s", "offset"] if network.of_lanelets else ["road", "lane", "s", "offset"]
    for (line, _), (x, y, z, yaw) in zip(table.rows, poses.tolist(), strict=True):
        position = None
        if max(abs(x), abs(y)) < 1e9:
            position = network.locate(x, y, z, yaw, drivable=True) or network.locate(x, y, z, yaw)
        if position is None:
            height = "" if math.isnan(z) else f" at a height of {z:g} m"
            raise InputError(
                f"{table.path}:{line}: ({x:.10g}, {y:.10g}){height} is on no lane of "
                f"{network.map.path.name}"
            )
        road, lane, s, offset = network.coordinates(position)
        yield [road, *([] if lane is None else [str(lane)]), _text(s), _text(offset)]


def convert_points(network: RoadNetwork, points: Path) -> list[list[str]]:
    """Return a header, and a row of text for each row of the table at `points`.

    A table of lane coordinates gives places in the map. One with only x and y gives lane
    coordinates.
    """
    table = read_table(points)
    ids = ["lanelet"] if network.of_lanelets else ["road", "lane"]
    stations = table.quantity(["s"], LENGTH_UNITS) if set(ids) <= set(table.names) else None
    if stations is not None:
        return list(_to_map(network, table, stations.tolist()))
    if table.has("x") and table.has("y"):
        return list(_to_lanes(network, table))
    found = ", ".join(table.names) or "no header"
    raise InputError(
        f"{points}: expected the columns {', '.join(ids)} and s for {network.map.path.name}, "
        f"or x and y; found {found:.200}"
    )
