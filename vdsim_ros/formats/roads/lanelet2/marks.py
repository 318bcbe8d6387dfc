"""The painted lines of a Lanelet2 map. The format gives few sizes, so these are usual ones."""

from typing import Any

import numpy as np

from vdsim_ros.formats.roads.lanelet2.osm_file import OsmElement
from vdsim_ros.formats.roads.road_map import Array, MapLane, RoadMark

_WIDTHS = {
    "line_thin": 0.12,
    "line_thick": 0.25,
    "stop_line": 0.5,
    "pedestrian_marking": 0.12,
    "bike_marking": 0.25,
}
_SOLID, _DASHED, _DOTTED, _ZEBRA = (0.0, 0.0), (3.0, 6.0), (0.5, 0.2), (0.5, 0.5)
"""The lengths of a dash and of a space."""
_LINE_PATTERNS = {
    "dashed": [_DASHED],
    "solid_solid": [_SOLID, _SOLID],
    "solid_dashed": [_SOLID, _DASHED],
    "dashed_solid": [_DASHED, _SOLID],
    "dashed_dashed": [_DASHED, _DASHED],
}
"""The lines of each subtype but `solid`, from left to right in the way's own direction."""
_COLOURS = ("white", "yellow", "blue", "green", "red", "orange")
_MOST_WIDTH = 1.0


def is_painted(way: OsmElement) -> bool:
    """Tell whether a way is a line that `way_marks` draws."""
    return way.tags.get("type") in _WIDTHS and way.tags.get("area") != "yes"


def _width(way: OsmElement) -> float:
    """Return the way's `width` if that is a likely one in metres, or else its type's usual one."""
    try:
        if 0 < (width := float(way.tags.get("width", 0))) <= _MOST_WIDTH:
            return width
    except ValueError:
        pass
    return _WIDTHS[way.tags["type"]]


def way_marks(way: OsmElement, points: Array) -> list[RoadMark]:
    """Return the one or two lines of a painted way that runs through `points`."""
    steps = np.diff(points[:, :2], axis=0)
    points = points[np.append(True, steps.any(axis=1))]
    if len(points) < 2:
        return []
    kind, width = way.tags["type"], _width(way)
    colour: Any = way.tags.get("color", "").lower()
    colour = colour if colour in _COLOURS else "white"
    patterns = _LINE_PATTERNS.get(way.tags.get("subtype", ""), [_SOLID])
    if not kind.startswith("line_"):
        patterns = [_SOLID if kind == "stop_line" else _DOTTED]
    if len(patterns) == 1:
        return [RoadMark(points, width, colour, *patterns[0])]
    heading = np.arctan2(np.gradient(points[:, 1]), np.gradient(points[:, 0]))
    to_left = width * np.column_stack([-np.sin(heading), np.cos(heading), np.zeros(len(points))])
    return [
        RoadMark(points + to_left, width, colour, *patterns[0]),
        RoadMark(points - to_left, width, colour, *patterns[1]),
    ]


def zebra_mark(crosswalk: MapLane) -> RoadMark:
    """Return a crosswalk's stripes, as a dashed line that is as wide as the crosswalk."""
    return RoadMark(crosswalk.centre, float(np.median(crosswalk.width)), "white", *_ZEBRA)
