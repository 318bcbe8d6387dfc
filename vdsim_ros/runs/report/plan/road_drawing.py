"""A road map's lanes and marks as the SVG elements of a plan."""

from collections.abc import Callable, Iterator, Sequence
from html import escape

import numpy as np

from vdsim_ros.formats.roads.road_map import Array, MapLane, RoadMap, RoadMark
from vdsim_ros.runs.charts.chart import Plane
from vdsim_ros.runs.charts.simplify import simplified
from vdsim_ros.runs.report.plan.sheet import UNITS_PER_METRE, PlanSheet

_TOLERANCE = 0.02  # m
_MOST_POINTS = 100_000  # of the lanes' borders, and as many of the marks
_PAINTS = {
    "white": "#fff",
    "yellow": "#ffd84d",
    "blue": "#5b9bf0",
    "green": "#4cc38a",
    "red": "#f0635b",
    "orange": "#ffa040",
}


def in_plane(rows: Array) -> Plane:
    """Return rows of x, y and z as x + iy."""
    return np.asarray(rows[:, 0] + 1j * rows[:, 1])


def lane_outline(lane: MapLane) -> Plane:
    """Return the points along a lane's left border, and back along its right border."""
    centre, half = in_plane(lane.centre), in_plane(lane.across) * lane.width / 2
    return np.concatenate([centre + half, (centre - half)[::-1]])


def _lane_elements(sheet: PlanSheet, lanes: Sequence[MapLane]) -> Iterator[str]:
    """Yield the lanes, with those for motor traffic on top. Each names itself under the pointer."""
    lanes = sorted(lanes, key=lambda lane: (lane.drivable, lane.carriageway))
    outlines = simplified([lane_outline(lane) for lane in lanes], _TOLERANCE, _MOST_POINTS)
    for lane, outline in zip(lanes, outlines, strict=True):
        use = "driving" if lane.drivable else "shoulder" if lane.carriageway else "roadside"
        title = f"{lane.name}: {lane.type}, s = {lane.s.min():.1f} to {lane.s.max():.1f}"
        yield (
            f"<path class='lane {use}' data-road='{escape(lane.road)}' d='{sheet.path(outline)}z'>"
            f"<title>{escape(title)}</title></path>"
        )


def _mark_elements(sheet: PlanSheet, marks: Sequence[RoadMark]) -> Iterator[str]:
    """Yield one element for all the marks of each colour, width and pattern."""
    lines = simplified([in_plane(mark.points) for mark in marks], _TOLERANCE, _MOST_POINTS)
    paths: dict[str, list[str]] = {}
    for mark, line in zip(marks, lines, strict=True):
        width, dash, space = UNITS_PER_METRE * np.array([mark.width, mark.dash, mark.space])
        style = f"stroke='{_PAINTS[mark.colour]}' style='--width:{width:.3g}'"
        style += f" stroke-dasharray='{dash:.4g} {space:.4g}'" if dash else ""
        paths.setdefault(style, []).append(sheet.path(line))
    for style, parts in paths.items():
        yield f"<path class='mark' {style} d='{''.join(parts)}'/>"


def road_svg(
    sheet: PlanSheet, road_map: RoadMap, is_wanted: Callable[[Array], bool] = lambda points: True
) -> str:
    """Return the lanes and the marks whose rows of x, y and z pass the test `is_wanted`."""
    lanes = [lane for lane in road_map.lanes if not lane.is_reverse and is_wanted(lane.centre)]
    marks = [mark for mark in road_map.marks if len(mark.points) and is_wanted(mark.points)]
    return "".join([*_lane_elements(sheet, lanes), *_mark_elements(sheet, marks)])
