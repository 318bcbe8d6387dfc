"""Finding the lead: the nearest object in the path ahead of a vehicle or an actor.

The path is a strip of a given width that keeps its offset from a lane, a path or a heading. It is
searched in long stretches, and a stretch that may hold an object is searched again in short ones.
"""

import math
from typing import NamedTuple

from vdsim_ros.physics.jit.lanes import inline, routine, sqrt
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.numerics.elementary import atan2, cos_sin, hypot
from vdsim_ros.physics.roads.lines import (
    LineCourse,
    LinePlace,
    LinePoint,
    beside,
    is_on_line,
    moved,
    point_at,
    projected,
)
from vdsim_ros.physics.roads.locating import STOREY
from vdsim_ros.physics.sensing.objects import VX, VY, YAW, X, Y, Z
from vdsim_ros.physics.sensing.overlap import overlap
from vdsim_ros.physics.sensing.shapes import Shape, along_and_across, shape_at, within
from vdsim_ros.physics.traffic.nearby import NearbyObjects, corner_of, find_near

MOST_GAP = 250.0
"""The gap in metres if nothing is in the path within that distance."""
MOST_TIME = 100.0
"""The time to collision and the headway in seconds, if they are longer or have no value."""
_STRETCH = 25.0  # m
_PIECES, _PIECES_IN_TIGHT_BEND, _TIGHT_BEND = 10, 50, 0.4  # the last is in rad for a stretch
_STEEPEST = 0.3  # the grade that is allowed for where the path's own height is not known


class PathAhead(NamedTuple):
    """The path ahead of one row of the object table."""

    course: LineCourse
    place: LinePlace  # abeam of the row's origin
    offset: float  # m to the left of the course
    half_width: float  # m
    own: int  # the row
    ignored: int  # the rows before this one do not count


class Lead(NamedTuple):
    """The nearest object in a path."""

    gap: float  # m; it is the distance that was searched if there is none
    closing_speed: float  # m/s, at which the gap falls; 0 if there is none
    own_speed: float  # m/s along the path
    row: int  # or -1


@inline
def _turn(a: LinePoint, b: LinePoint) -> float:
    """Return the change of heading from one point to another."""
    along, aside = along_and_across(a.cos, a.sin, b.cos, b.sin)
    turn: float = atan2(aside, along)
    return turn


@routine
def _strip(path: PathAhead, a: LinePoint, b: LinePoint, length: float, covering: bool) -> Shape:
    """Return the rectangle along the chord of the path between two points `length` apart.

    With `covering`, it is widened to hold the path however that bends between them.
    """
    start, end = beside(a, path.offset), beside(b, path.offset)
    dx, dy, turn = end[0] - start[0], end[1] - start[1], _turn(a, b)
    chord = max(hypot(dx, dy), 1e-9)
    half_length = 0.5 * chord + path.half_width * min(0.5 * abs(turn), 1.0)
    half_width = path.half_width
    if covering:  # a curve lies within the ellipse that has its ends as foci
        arc = length - path.offset * turn
        sag = 0.5 * sqrt(max(arc * arc - chord * chord - (end[2] - start[2]) ** 2, 0.0))
        half_length, half_width = half_length + sag, half_width + sag
    x, y, reach = start[0] + 0.5 * dx, start[1] + 0.5 * dy, hypot(half_length, half_width)
    return Shape(x, y, dx / chord, dy / chord, half_length, half_width, reach)


@routine
def _entry(strip: Shape, other: Shape) -> tuple[float, float]:
    """Return the first point of an outline within a strip that it overlaps, in the map."""
    half = strip.half_width
    if other.half_length == 0.0:
        first, y = along_and_across(strip.cos, strip.sin, other.x - strip.x, other.y - strip.y)
        aside = min(max(y, -half), half)
        first -= sqrt(max(other.reach**2 - (y - aside) ** 2, 0.0))
    else:
        first, aside = math.inf, 0.0
        for number in range(4):
            start, end = corner_of(other, number), corner_of(other, number + 1)
            x0, y0 = along_and_across(strip.cos, strip.sin, start[0] - strip.x, start[1] - strip.y)
            x1, y1 = along_and_across(strip.cos, strip.sin, end[0] - strip.x, end[1] - strip.y)
            if abs(y0) <= half and x0 < first:
                first, aside = x0, y0
            for border in (-half, half):
                if (y0 < border) != (y1 < border):
                    crossing = x0 + (border - y0) * (x1 - x0) / (y1 - y0)
                    if crossing < first:
                        first, aside = crossing, border
    first = min(max(first, -strip.half_length), strip.half_length)
    x = strip.x + strip.cos * first - strip.sin * aside
    return x, strip.y + strip.sin * first + strip.cos * aside


@inline
def _is_other_storey(
    objects: NearbyObjects, path: PathAhead, row: int, place: LinePlace, point: LinePoint
) -> bool:
    """Tell whether a row passes above or below the path at a point."""
    rows, lines = objects.rows, path.course.lines
    if row >= objects.moving:
        return False
    if lines.is_ground and is_on_line(lines, place):
        along = point.cos * (rows[row, X] - point.x) + point.sin * (rows[row, Y] - point.y)
        height, doubt = beside(point, path.offset)[2] + along * point.grade, 0.0
    else:
        distance = hypot(rows[row, X] - rows[path.own, X], rows[row, Y] - rows[path.own, Y])
        height, doubt = rows[path.own, Z], _STEEPEST * distance
    apart: bool = abs(rows[row, Z] - height) > STOREY + doubt
    return apart


@routine
def _distance_in_stretch(
    objects: NearbyObjects, path: PathAhead, row: int, place: LinePlace, length: float, pieces: int
) -> float:
    """Return the distance along the course from a place to a row in the path, or infinity."""
    course, other, step = path.course, shape_at(objects.shapes, row), length / pieces
    start = point_at(course, place)
    for piece in range(pieces):
        following = moved(course, place, step)
        end = point_at(course, following)
        if within(other.x - end.x, other.y - end.y, other.reach + _margin(path, step)):
            strip = _strip(path, start, end, step, False)
            if overlap(strip, other) and not _is_other_storey(objects, path, row, place, start):
                x, y = _entry(strip, other)
                return piece * step + projected(course, place, x, y)[1]
        place, start = following, end
    return math.inf


@inline
def _margin(path: PathAhead, step: float) -> float:
    """Return a bound on how far a piece of the path reaches from the point at its end."""
    return 2.0 * (step + abs(path.offset) + path.half_width)


@inline
def _speed_along(rows: Doubles, row: int, point: LinePoint) -> float:
    c, s = cos_sin(rows[row, YAW])
    forward, leftward = along_and_across(c, s, point.cos, point.sin)
    speed: float = rows[row, VX] * forward + rows[row, VY] * leftward
    return speed


@routine
def find_lead(objects: NearbyObjects, path: PathAhead, body: Shape, reach: float) -> Lead:
    """Return the nearest object in the path, within `reach` of the front of the outline `body`."""
    course = path.course
    own_speed = _speed_along(objects.rows, path.own, point_at(course, path.place))
    front_x, front_y = body.x + body.cos * body.half_length, body.y + body.sin * body.half_length
    place = projected(course, path.place, front_x, front_y)[0]
    start, searched = point_at(course, place), 0.0
    for _ in range(int(2.0 * reach / _STRETCH) + 1):
        following = moved(course, place, _STRETCH)
        end = point_at(course, following)
        strip, turn = _strip(path, start, end, _STRETCH, True), _turn(start, end)
        half_x = abs(strip.cos) * strip.half_length + abs(strip.sin) * strip.half_width
        half_y = abs(strip.sin) * strip.half_length + abs(strip.cos) * strip.half_width
        sag = strip.half_width - path.half_width
        is_tight = abs(turn) > _TIGHT_BEND or sag > 0.15 * _TIGHT_BEND * _STRETCH
        nearest, lead = math.inf, -1
        for entry in range(find_near(objects, strip.x, strip.y, half_x, half_y)):
            row = objects.found[entry]
            counts = row != path.own and row >= path.ignored
            if counts and overlap(strip, shape_at(objects.shapes, row)):
                pieces = _PIECES_IN_TIGHT_BEND if is_tight else _PIECES
                distance = _distance_in_stretch(objects, path, row, place, _STRETCH, pieces)
                if distance < nearest:
                    nearest, lead = distance, row
        if lead >= 0:
            point = point_at(course, moved(course, place, nearest))
            gap = max(searched + nearest - path.offset * _turn(start, point), 0.0)
            if gap < reach:
                return Lead(
                    gap, own_speed - _speed_along(objects.rows, lead, point), own_speed, lead
                )
        searched += _STRETCH - path.offset * turn
        if searched >= reach:
            break
        place, start = following, end
    return Lead(reach, 0.0, own_speed, -1)


@inline
def times_to(lead: Lead) -> tuple[float, float]:
    """Return the time to collision and the headway, each at most `MOST_TIME`."""
    ttc = headway = MOST_TIME
    if lead.row >= 0 and lead.gap < MOST_TIME * lead.closing_speed:
        ttc = lead.gap / lead.closing_speed
    if lead.row >= 0 and lead.gap < MOST_TIME * lead.own_speed:
        headway = lead.gap / lead.own_speed
    return ttc, headway
