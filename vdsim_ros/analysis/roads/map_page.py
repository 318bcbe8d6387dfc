"""The page of `vdsim road show`: a plan of a road map with its ids, and the table of its lanes."""

import cmath
import math
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from vdsim_ros.analysis.roads.listing import describe_map, lane_label, lane_table, plan_length
from vdsim_ros.formats.roads.road_map import MapLane, RoadMap
from vdsim_ros.runs.charts.svg import text_width
from vdsim_ros.runs.report.page import Page
from vdsim_ros.runs.report.plan.road_drawing import in_plane, lane_outline, road_svg
from vdsim_ros.runs.report.plan.sheet import PLAN_WIDTH, UNITS_PER_METRE, PlanSheet, ZoomablePlan

_HEIGHTS = 320, 760  # pixels, the least and the most
_ROOM = 90  # pixels beside the map, for the labels at its edges
_LEAST_SPACING, _MOST_REPEATS = 30.0, 4000  # m between a lane's labels; such labels in all
_STAGGER = 0.5, 0.38, 0.56, 0.32, 0.68, 0.44, 0.62  # shares of a lane's length, by its id
_CELL = 8  # pixels, of the grid on which labels are kept apart
_ARROW, _ARROW_SIZE = "M9 0L0 -5.5V-2H-9V2H0V5.5z", 10  # pixels
_TWO_WAY_ARROW = "M9 0L2 -5.5V-2H-2V-5.5L-9 0L-2 5.5V2H2V5.5z"
_LANE_PIXELS = 80  # when zoomed in until a lane is this wide, all labels show, even overlapping


class LaneLabel(NamedTuple):
    """A lane's id at a point of its centre, with the direction of its traffic there."""

    rank: tuple[bool, bool, bool, float]
    """Where there is no room for all, labels of lesser rank are shown."""
    apart: float
    """The metres from this label to those that repeat it, at the scale at which it appears."""
    point: complex
    heading: float
    text: str
    arrow: str


def _labels(lanes: Sequence[MapLane]) -> Iterator[LaneLabel]:
    """Yield a label near the middle of each lane, and more along a long one."""
    two_way = {(lane.road, lane.number, lane.s.min()) for lane in lanes if lane.is_reverse}
    lengths = {lane: plan_length(lane) for lane in lanes if not lane.is_reverse}
    spacing = max(_LEAST_SPACING, sum(lengths.values()) / _MOST_REPEATS)
    for lane, length in lengths.items():
        is_two_way = (lane.road, lane.number, lane.s.min()) in two_way
        arrow = _TWO_WAY_ARROW if is_two_way else _ARROW if lane.drivable else ""
        centre = in_plane(lane.centre)
        stations = np.r_[0.0, np.cumsum(np.abs(np.diff(centre)))]
        # Lanes side by side have their labels staggered, so that there is room for more of them.
        first = length * _STAGGER[(lane.number or 0) % len(_STAGGER)]
        for step in range(-int(first / spacing), int((length - first) / spacing) + 1):
            station = first + step * spacing
            # Every second label is twice as far from its like, every fourth four times, and so on.
            apart = spacing * math.gcd(step, 2**20) if step else math.inf
            point = complex(np.interp(station, stations, centre))
            heading = cmath.phase(np.interp(station, stations, in_plane(lane.tangent)))
            rank = not lane.drivable, step != 0, bool(lane.junction), -length
            yield LaneLabel(rank, apart, point, heading, lane_label(lane), arrow)


def _cells(label: LaneLabel, metres_per_pixel: float) -> set[tuple[int, int]]:
    """Return the cells of the grid that a label covers at some scale."""
    at = label.point / metres_per_pixel
    left, right = at.real - _ARROW_SIZE, at.real + _ARROW_SIZE + text_width(label.text, 12) + 4
    columns = range(int(left // _CELL), int(right // _CELL) + 1)
    rows = range(int((at.imag - 5) // _CELL), int((at.imag + 5) // _CELL) + 1)
    return {(column, row) for column in columns for row in rows}


def _labels_by_scale(
    lanes: Sequence[MapLane], metres_per_pixel: float
) -> Iterator[tuple[float, list[LaneLabel]]]:
    """Yield ever finer scales from this one on, each with the further labels that have room."""
    finest = max(float(np.median([lane.width.max() for lane in lanes])), 0.1) / _LANE_PIXELS
    waiting = sorted(_labels(lanes), key=lambda label: label.rank)
    shown: list[LaneLabel] = []
    scale = metres_per_pixel
    while waiting:
        taken = {cell for label in shown for cell in _cells(label, scale)}
        placed, crowded = list[LaneLabel](), list[LaneLabel]()
        for label in waiting:
            cells, is_too_close = _cells(label, scale), label.apart / scale < PLAN_WIDTH / 4
            if scale <= finest or (taken.isdisjoint(cells) and not is_too_close):
                placed.append(label)
                taken |= cells
            else:
                crowded.append(label)
        yield scale, placed
        shown, waiting, scale = shown + placed, crowded, scale / 2


def _label_element(sheet: PlanSheet, label: LaneLabel) -> str:
    place = complex(sheet.units(label.point))
    turn = f"--turn:{-math.degrees(label.heading):.0f}deg"
    arrow = f"<path style='{turn}' d='{label.arrow}'/>" if label.arrow else ""
    return (
        f"<g class='label' transform='translate({place.real:.0f} {place.imag:.0f})'>{arrow}"
        f"<text x='{_ARROW_SIZE + 1 if arrow else -_ARROW_SIZE}'>{escape(label.text)}</text></g>"
    )


def _plan(road_map: RoadMap) -> ZoomablePlan:
    """Return a plan of the whole map. `plan.js` shows each group of labels from its scale on."""
    points = np.concatenate([lane_outline(lane) for lane in road_map.lanes])
    wide, tall = float(np.ptp(points.real)), float(np.ptp(points.imag))
    sheet = PlanSheet(complex(points.real.min() + wide / 2, points.imag.min() + tall / 2))
    scale = max(wide / (PLAN_WIDTH - _ROOM), tall / (_HEIGHTS[1] - _ROOM))
    elements = [road_svg(sheet, road_map)]
    for index, (own_scale, labels) in enumerate(_labels_by_scale(road_map.lanes, scale)):
        coarsest = 1.01 * own_scale * UNITS_PER_METRE
        hidden = " class='absent'" if index else ""
        elements += [f"<g data-pixel='{coarsest:.4g}'{hidden}>"]
        elements += [*(_label_element(sheet, label) for label in labels), "</g>"]
    height = max(round(tall / scale) + _ROOM, _HEIGHTS[0])
    return ZoomablePlan(sheet, "".join(elements), sheet.origin, scale * PLAN_WIDTH, height)


def map_page(road_map: RoadMap) -> Page:
    """Return the page of a road map."""
    page = Page(road_map.path.name, describe_map(road_map))
    if road_map.warning:
        page.notice(road_map.warning, "warning")
    ids = "a lanelet's id" if road_map.lanes[0].number is None else "road:lane"
    caption = f"Each label is {ids}, and its arrow is the direction of the traffic. "
    page.plan(caption + "More labels appear as you zoom in.", _plan(road_map))
    header, *rows = lane_table(road_map)
    page.table(header, rows, left=len(header))
    return page
