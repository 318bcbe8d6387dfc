"""Finding the lane at a place in the map."""

import math
from typing import NamedTuple

from numba import types

from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.lanes import clip, inline, routine
from vdsim_ros.physics.jit.records import Doubles, rows
from vdsim_ros.physics.numerics.elementary import atan2, cos_sin, hypot
from vdsim_ros.physics.numerics.tiles import NO_TILE, tile_at
from vdsim_ros.physics.roads.lines import (
    NO_LINE,
    LineCourse,
    LinePlace,
    Lines,
    Section,
    line_of,
    point_at,
    projected,
    route_in,
    section_of,
    spans_near,
    step_in_route,
)

REACH = 5.0
"""A place is related to a lane up to so many metres outside its borders."""
STOREY = 2.0
"""Whatever is so many metres above or below a lane's surface is on another storey."""
_JOINT_GAP = 0.3  # m by which a lane counts beyond its ends, since real maps have small gaps
ALONG_LANE = math.cos(math.pi / 4)
"""The cosine of the angle to a lane beyond which a vehicle is crossing it."""
# A place is in the lane of the least cost. The first two outweigh all that follow them.
_COST_OF_CROSSING, _COST_OF_OUTSIDE, _COST_OF_OPPOSING = 200.0, 100.0, 3.0
_COST_OFF_ROUTE, _COST_OF_TURNING_OFF, _COST_PER_METRE, _COST_PER_SINE = 1.5, 0.1, 0.5, 2.0


class InSpan(NamedTuple):
    """Where a point lies in plan view, relative to a span of a lane."""

    share: float  # of the way from the span's first section to its last; NaN if it is not beside it
    outside: float  # m beyond the lane's borders or ends; 0 within them
    aside: float  # m to the left of the centre
    z: float  # the height of the lane's surface there, by linear interpolation


@inline
def past_section(section: Section, x: float, y: float) -> float:
    """Return how far a point lies ahead of the straight line through a cross-section."""
    return section.across_y * (x - section.x) - section.across_x * (y - section.y)


@inline
def share_of_span(lines: Lines, index: int, x: float, y: float, reach: float) -> float:
    """Return a point's share of the span that begins at a section, or NaN if it is not beside it.

    A lane's first and last spans go on for `reach` metres, with shares below 0 and above 1.
    """
    a, b = section_of(lines, index), section_of(lines, index + 1)
    past_a, past_b = past_section(a, x, y), past_section(b, x, y)
    if past_a >= 0.0 and past_b < 0.0:
        return past_a / (past_a - past_b)
    if a.distance == 0.0 and -reach <= past_a < 0.0:
        return past_a / b.distance
    if 0.0 <= past_b <= reach and line_of(lines, int(a.line)).last == index + 1:
        return 1.0 + past_b / (b.distance - a.distance)
    return math.nan


@inline
def across_span(a: Section, b: Section, share: float) -> tuple[float, float, float]:
    """Return the unit vector across a lane at a share of a span, and the half width there."""
    u = clip(share, 0.0, 1.0)
    x, y = a.across_x + u * (b.across_x - a.across_x), a.across_y + u * (b.across_y - a.across_y)
    per_length = 1.0 / max(hypot(x, y), 1e-9)
    return x * per_length, y * per_length, a.half_width + u * (b.half_width - a.half_width)


@inline
def _in_span(lines: Lines, index: int, x: float, y: float, reach: float) -> InSpan:
    share = share_of_span(lines, index, x, y, reach)
    if math.isnan(share):
        return InSpan(share, 0.0, 0.0, 0.0)
    a, b = section_of(lines, index), section_of(lines, index + 1)
    u = clip(share, 0.0, 1.0)
    across_x, across_y, half_width = across_span(a, b, u)
    aside = across_x * (x - a.x - u * (b.x - a.x)) + across_y * (y - a.y - u * (b.y - a.y))
    beyond_end = max(abs(share - u) * (b.distance - a.distance) - _JOINT_GAP, 0.0)
    outside = max(abs(aside) - half_width, 0.0) + beyond_end
    z = a.z + u * (b.z - a.z) + clip(aside, -half_width, half_width) * a.cross_slope
    return InSpan(share, outside, aside, z)


@inline
def _spans_at(lines: Lines, x: float, y: float) -> tuple[int, int]:
    grid = lines.tiles
    if lines.lines.count == 0:
        return 0, 0
    column, row = (x - grid.first_x) / grid.side, (y - grid.first_y) / grid.side
    tile = tile_at(grid, rows(lines.directory), column, row)
    return (0, 0) if tile == NO_TILE else spans_near(lines, tile)


@inline
def _is_other_storey(lines: Lines, found: InSpan, z: float) -> bool:
    """Tell whether a lane passes above or below a height. A height that is NaN is on any storey."""
    return lines.is_ground != 0 and abs(z - found.z) > STOREY + found.outside


@routine
def on_carriageway(lines: Lines, x: float, y: float, z: float) -> bool:
    """Tell whether a point is on the road, to within the few centimetres that maps leave open."""
    first, end = _spans_at(lines, x, y)
    for entry in range(first, end):
        index = int(rows(lines.spans)[entry])
        found = _in_span(lines, index, x, y, _JOINT_GAP)
        is_within = not math.isnan(found.share) and found.outside <= 0.03
        line = line_of(lines, int(section_of(lines, index).line))
        if is_within and line.carriageway and not _is_other_storey(lines, found, z):
            return True
    return False


@routine
def find_lane(
    course: LineCourse, x: float, y: float, z: float, step: int, any_type: bool
) -> tuple[LinePlace, float]:
    """Return the place in the lane that best holds a pose, and how far outside it the pose is.

    The pose's heading is the course's. Where lanes overlap, as in a junction, the best runs that
    way, is on the route from `step` on, and does not turn off. Only drivable lanes count, unless
    `any_type` is set. With none within `REACH`, the place's line is `NO_LINE`.
    """
    lines = course.lines
    best, least, outside = LinePlace(NO_LINE, 0, 0.0, 1, step), math.inf, math.inf
    first, end = _spans_at(lines, x, y)
    for entry in range(first, end):
        index = int(rows(lines.spans)[entry])
        found = _in_span(lines, index, x, y, REACH)
        if math.isnan(found.share) or found.outside > REACH or _is_other_storey(lines, found, z):
            continue
        a, b = section_of(lines, index), section_of(lines, index + 1)
        line = int(a.line)
        if not (any_type or line_of(lines, line).drivable):
            continue
        along = a.tangent_x * course.cos + a.tangent_y * course.sin
        sine = a.tangent_x * course.sin - a.tangent_y * course.cos
        in_route, before = step_in_route(course, line, step), line_of(lines, line).previous
        cost = (
            _COST_OF_CROSSING * (abs(along) < ALONG_LANE and not any_type)
            + (_COST_OF_OUTSIDE + 10.0 * found.outside) * (found.outside > 0.0)
            + _COST_OF_OPPOSING * (along < 0.0)
            + _COST_OFF_ROUTE * (in_route < 0)
            + _COST_OF_TURNING_OFF * (before != NO_LINE and line_of(lines, before).next != line)
            + _COST_PER_METRE * (abs(found.aside) + abs(found.share - clip(found.share, 0.0, 1.0)))
            + _COST_PER_SINE * abs(sine)
        )
        if cost < least:
            distance = a.distance + found.share * (b.distance - a.distance)
            best = LinePlace(line, index, distance, -1 if along < 0.0 else 1, max(in_route, step))
            least, outside = cost, found.outside
    return best, outside


def _locate(network: Doubles, poses: Doubles, results: Doubles, any_type: bool) -> None:
    """Find the lanes of rows of x, y, z and yaw. A z or a yaw may be NaN if it is not known.

    Each row of `results` gets the lane or -1, the distance along it, the offset to the left of its
    traffic, the distance outside its borders, and its heading.
    """
    lines = Lines(network)
    for row in range(len(poses)):
        x, y, z, yaw = poses[row, 0], poses[row, 1], poses[row, 2], poses[row, 3]
        cos, sin = (0.0, 0.0) if math.isnan(yaw) else cos_sin(yaw)
        course = LineCourse(lines, route_in(lines.spans, 0), 0, x, y, cos, sin)
        place, outside = find_lane(course, x, y, z, 0, any_type)
        place, offset = LinePlace(place.line, place.section, place.distance, 1, 0), 0.0
        if place.line != NO_LINE:
            place, _, offset = projected(course, place, x, y)
        point = point_at(course, place)
        results[row, 0], results[row, 1], results[row, 2] = place.line, place.distance, offset
        results[row, 3], results[row, 4] = outside, atan2(point.sin, point.cos)


_TABLE = types.float64[:, ::1]
LOCATE = EntryPoint(
    _locate, (types.float64[::1], _TABLE, _TABLE, types.boolean), "the search for a lane"
)
