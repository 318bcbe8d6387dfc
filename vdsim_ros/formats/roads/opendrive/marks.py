"""The painted lines of an OpenDRIVE lane section."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from vdsim_ros.formats.roads.opendrive.curves import SMALL_GAP
from vdsim_ros.formats.roads.opendrive.surface import CrossSections, SectionSurface
from vdsim_ros.formats.roads.road_map import Array, RoadMark
from vdsim_ros.formats.xml_file import XmlElement

_Colour = Literal["white", "yellow", "blue", "green", "red", "orange"]
_COLOURS: dict[str, _Colour] = {
    colour: colour for colour in ("white", "yellow", "blue", "green", "red", "orange")
}

# The standard leaves the sizes of its keywords open. These are our own, in metres.
_STANDARD_WIDTH, _BOLD_WIDTH = 0.12, 0.25
_SOLID, _BROKEN, _DOTS = (0.0, 0.0), (3.0, 6.0), (0.1, 0.9)
_PATTERNS = {
    "solid": [_SOLID],
    "broken": [_BROKEN],
    "botts dots": [_DOTS],
    "solid solid": [_SOLID, _SOLID],
    "solid broken": [_SOLID, _BROKEN],
    "broken solid": [_BROKEN, _SOLID],
    "broken broken": [_BROKEN, _BROKEN],
}
"""The dash and space of each line, from the inside out, or on the centre lane from the left."""
_UNPAINTED = ("none", "curb", "grass", "edge")


class _PaintedLine(NamedTuple):
    start: float
    end: float
    offset: float
    """The distance to the left of the lane's border."""
    width: float
    colour: _Colour
    dash: float
    space: float


def _positive(element: XmlElement, name: str, default: float) -> float:
    """Return an attribute, or the default if it is missing or if it is 0, as exporters write."""
    value = element.number(name, 0.0)
    return value if value > 0 else default


def _lines(mark: XmlElement, start: float, end: float, outward: int) -> Iterator[_PaintedLine]:
    """Yield the lines of a `<roadMark>`. A second line lies to the left if `outward` is 1."""
    kind = mark.text("type", "none").lower()
    if kind in _UNPAINTED:
        return
    is_bold = mark.text("weight", "") == "bold"
    width = _positive(mark, "width", _BOLD_WIDTH if is_bold else _STANDARD_WIDTH)
    colour = _COLOURS.get(mark.text("color", "").lower(), "white")
    repeated, single = list(mark.all("type", "line")), list(mark.all("explicit", "line"))
    for index, line in enumerate(repeated + single):
        first = start + line.number("sOffset", 0.0)
        length, space = _positive(line, "length", 0.0), _positive(line, "space", 0.0)
        yield _PaintedLine(
            first,
            end if index < len(repeated) else min(first + length, end),
            line.number("tOffset", 0.0),
            _positive(line, "width", width),
            _COLOURS.get(line.text("color", "").lower(), colour),
            *((length, space) if length and space else _SOLID),
        )
    if not repeated and not single:
        patterns = _PATTERNS.get(kind, [])
        for index, pattern in enumerate(patterns):
            offset = outward * width * (2 * index + 1 - len(patterns))
            yield _PaintedLine(start, end, offset, width, colour, *pattern)


def _between(s: Array, points: Array, start: float, end: float) -> Array:
    """Return the part of a polyline from `start` to `end`."""
    if start <= s[0] and end >= s[-1]:
        return points
    places = np.concatenate([[start], s[(s > start + 1e-6) & (s < end - 1e-6)], [end]])
    return np.column_stack([np.interp(places, s, axis) for axis in points.T])


def section_marks(surface: SectionSurface, sections: CrossSections) -> Iterator[RoadMark]:
    """Yield the painted lines on the centre lane and on the outer border of each other lane."""
    section = surface.section
    if not surface.lanes:
        return
    owners = [
        (lane.element, lane.start, index + (lane.number > 0), 1 if lane.number > 0 else -1)
        for index, lane in enumerate(surface.lanes)
    ]
    if centre_lane := section.element.first("center", "lane"):
        owners.append((centre_lane, section.start, surface.centre_border, -1))
    for element, origin, border, outward in owners:
        marks = sorted(element.all("roadMark"), key=lambda mark: mark.number("sOffset", 0.0))
        starts = [origin + mark.number("sOffset", 0.0) for mark in marks]
        across = sections.across[min(border, len(surface.lanes) - 1)]
        for mark, start, end in zip(marks, starts, [*starts[1:], section.end], strict=False):
            for line in _lines(mark, start, end, outward):
                first, last = max(line.start, section.start), min(line.end, section.end)
                if last - first >= SMALL_GAP:
                    points = sections.borders[border] + line.offset * across
                    points = _between(sections.s, points, first, last)
                    yield RoadMark(points, line.width, line.colour, line.dash, line.space)
