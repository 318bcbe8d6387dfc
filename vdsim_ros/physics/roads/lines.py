"""Lines to move along, which are a road map's lanes or actors' paths.

A line is a series of cross-sections, and the stretch between two of them is a span. Within a span
the centre is a cubic Hermite curve. Distances are along the centre, in three dimensions, and
offsets are to the left of the direction of travel.
"""

from typing import NamedTuple

from vdsim_ros.physics.jit.lanes import clip, inline, maximum, routine, sqrt
from vdsim_ros.physics.jit.records import Doubles, Record, Table, doubles, rows
from vdsim_ros.physics.numerics.elementary import hypot
from vdsim_ros.physics.numerics.tiles import TileGrid

NO_LINE = -1
_MOST_JOINTS = 10_000  # in one move; this ends the walk round a loop that has almost no length


class Section(Record):
    """One cross-section of a line."""

    distance: float  # m from the line's start
    x: float  # m, the centre in the map
    y: float
    z: float
    tangent_x: float  # the unit vector along the centre
    tangent_y: float
    tangent_z: float
    across_x: float  # the unit vector in plan view toward the left border
    across_y: float
    cross_slope: float  # the rise per metre along that
    cross_slope_rate: float  # 1/m, its change with the distance
    half_width: float  # m in plan view
    friction: float  # the factor on the tires' friction, until the next section
    line: float  # the index of the line that it belongs to


class Line(Record):
    """One line. Each field that names another line has its index, or `NO_LINE`."""

    first: int  # the index of its first section
    last: int
    length: float  # m
    next: int  # the line on which to go on, unless a route says otherwise
    previous: int  # the same, for traffic that runs against the line
    left: int  # the neighbour whose traffic runs the same way
    right: int
    drivable: int  # flag: motor traffic runs along it
    carriageway: int  # flag: a wheel on it is on the road


class Lines(Record):
    """A set of lines. Only a road map's have tiles, by which a lane is found from a place."""

    lines: Table  # rows of `Line`
    sections: Table  # rows of `Section`
    is_ground: int  # flag: the lines' heights are those of the terrain
    tiles: TileGrid
    directory: Table  # of those tiles
    first_spans: Table  # where each tile's part of `spans` begins, and last their total
    spans: Table  # the first section of each span that is near each tile


_SECTION_SIZE, _LINE_SIZE = Section.SIZE, Line.SIZE


@inline
def section_of(lines: Lines, index: int) -> Section:
    """Return one of the sections."""
    return Section(doubles(lines.sections, lines.sections.offset + index * _SECTION_SIZE))


@inline
def line_of(lines: Lines, index: int) -> Line:
    """Return one of the lines."""
    return Line(doubles(lines.lines, lines.lines.offset + index * _LINE_SIZE))


class LinePoint(NamedTuple):
    """A point of a line's centre, with the line's shape there."""

    x: float
    y: float
    z: float
    cos: float  # of the heading
    sin: float
    grade: float  # the rise per metre in plan view
    curvature: float  # 1/m, positive to the left
    cross_slope: float  # the rise per metre to the left


@inline
def _hermite(
    first: float, last: float, first_rate: float, last_rate: float, u: float
) -> tuple[float, float]:
    """Return a cubic Hermite curve's value and rate at `u`, which runs from 0 to 1."""
    change = last - first
    square, cubic = (
        3.0 * change - 2.0 * first_rate - last_rate,
        first_rate + last_rate - 2.0 * change,
    )
    return (
        first + u * (first_rate + u * (square + u * cubic)),
        first_rate + u * (2.0 * square + 3.0 * u * cubic),
    )


@routine
def point_in_span(a: Section, b: Section, share: float) -> LinePoint:
    """Return the point at a share of the span from `a` to `b`. Outside it, the line is straight."""
    span, u = b.distance - a.distance, clip(share, 0.0, 1.0)
    x, dx = _hermite(a.x, b.x, span * a.tangent_x, span * b.tangent_x, u)
    y, dy = _hermite(a.y, b.y, span * a.tangent_y, span * b.tangent_y, u)
    z, dz = _hermite(a.z, b.z, span * a.tangent_z, span * b.tangent_z, u)
    rates = span * a.cross_slope_rate, span * b.cross_slope_rate
    cross_slope = _hermite(a.cross_slope, b.cross_slope, rates[0], rates[1], u)[0]
    beyond, per_plan = share - u, 1.0 / maximum(hypot(dx, dy), 1e-12)
    turn = a.tangent_x * b.tangent_y - a.tangent_y * b.tangent_x
    return LinePoint(
        x + beyond * dx,
        y + beyond * dy,
        z + beyond * dz,
        dx * per_plan,
        dy * per_plan,
        dz * per_plan,
        turn / span if beyond == 0.0 else 0.0,
        cross_slope,
    )


class LinePlace(NamedTuple):
    """A place along a line, and the way in which to go on from it."""

    line: int  # with `NO_LINE`, the distance is along the course's own heading
    section: int  # the first of the span
    distance: float  # m from the line's start; it may lie beyond an end that leads nowhere
    direction: int  # 1 along the line, or -1 against it
    route_step: int  # the index in the route at which to look for the line


class LineCourse(NamedTuple):
    """What a vehicle or an actor moves along: lines with a route, or else a straight heading."""

    lines: Lines
    route: Doubles  # lines' indices, each a successor or a neighbour of the one before
    route_length: int
    x: float  # the start and the direction of the straight heading
    y: float
    cos: float
    sin: float


@routine
def point_at(course: LineCourse, place: LinePlace) -> LinePoint:
    """Return the point at a place, as one who travels in the place's direction sees it."""
    if place.line == NO_LINE:
        x, y = course.x + place.distance * course.cos, course.y + place.distance * course.sin
        return LinePoint(x, y, 0.0, course.cos, course.sin, 0.0, 0.0, 0.0)
    a, b = section_of(course.lines, place.section), section_of(course.lines, place.section + 1)
    point = point_in_span(a, b, (place.distance - a.distance) / (b.distance - a.distance))
    if place.direction > 0:
        return point
    x, y, z, cos, sin, grade, curvature, cross_slope = point
    return LinePoint(x, y, z, -cos, -sin, -grade, -curvature, -cross_slope)


@inline
def beside(point: LinePoint, offset: float) -> tuple[float, float, float]:
    """Return the x, y and z that lie `offset` metres to the left of a point, along the surface."""
    in_plan = offset / sqrt(1.0 + point.cross_slope**2)
    x, y = point.x - in_plan * point.sin, point.y + in_plan * point.cos
    return x, y, point.z + in_plan * point.cross_slope


@inline
def step_in_route(course: LineCourse, line: int, step: int) -> int:
    """Return the index of a line in the route, from `step` on, or -1."""
    for index in range(step, course.route_length):
        if int(course.route[index]) == line:
            return index
    return -1


@routine
def next_line(course: LineCourse, line: int, step: int) -> tuple[int, int]:
    """Return the line that follows another's end, and the new step in the route."""
    present, found = line_of(course.lines, line), step_in_route(course, line, step)
    if found < 0:  # it may have reversed along its route
        found = step_in_route(course, line, 0)
    if 0 <= found < course.route_length - 1:
        following = int(course.route[found + 1])
        if following != present.left and following != present.right:
            return following, found + 1
    return present.next, step


@routine
def moved(course: LineCourse, place: LinePlace, ahead: float) -> LinePlace:
    """Return the place that lies `ahead` metres farther in the place's direction."""
    index, section, distance, direction, step = place
    distance += direction * ahead
    if index == NO_LINE:
        return LinePlace(index, section, distance, direction, step)
    lines, line = course.lines, line_of(course.lines, index)
    for _ in range(_MOST_JOINTS):
        if distance > line.length:
            following, step = next_line(course, index, step)
            if following == NO_LINE:
                break
            index, distance, line = following, distance - line.length, line_of(lines, following)
            section = line.first
        elif distance < 0.0 and line.previous != NO_LINE:
            index, line = line.previous, line_of(lines, line.previous)
            distance, section = distance + line.length, line.last - 1
        else:
            break
    while section < line.last - 1 and section_of(lines, section + 1).distance <= distance:
        section += 1
    while section > line.first and section_of(lines, section).distance > distance:
        section -= 1
    return LinePlace(index, section, distance, direction, step)


@routine
def abeam_of(point: LinePoint, x: float, y: float) -> tuple[float, float]:
    """Return how far along the line from a point (x, y) lies, and how far to its left."""
    dx, dy = x - point.x, y - point.y
    along, aside = point.cos * dx + point.sin * dy, point.cos * dy - point.sin * dx
    stretch = sqrt(1.0 + point.grade**2) / maximum(1.0 - point.curvature * aside, 0.3)
    return along * stretch, aside * sqrt(1.0 + point.cross_slope**2)


@routine
def projected(
    course: LineCourse, place: LinePlace, x: float, y: float
) -> tuple[LinePlace, float, float]:
    """Return the place abeam of (x, y), the distance to it from `place`, and the offset there.

    The search is Newton's method from `place`, so it finds the nearest such place along the course.
    """
    start, total, offset = place, 0.0, 0.0
    for _ in range(6):
        point = point_at(course, place)
        along, offset = abeam_of(point, x, y)
        total += along
        place = moved(course, start, total)
        if abs(along) < 0.01:
            break
    return place, total, offset


@inline
def is_on_line(lines: Lines, place: LinePlace) -> bool:
    """Tell whether a place lies between the ends of a line."""
    return place.line != NO_LINE and 0.0 <= place.distance <= line_of(lines, place.line).length


@inline
def route_in(table: Table, first: int) -> Doubles:
    """Return the route that begins at an index of a table of routes."""
    return doubles(table, table.offset + first)


@inline
def spans_near(lines: Lines, tile: int) -> tuple[int, int]:
    """Return the first index of a tile's part of `Lines.spans`, and the one after its last."""
    firsts = rows(lines.first_spans)
    return int(firsts[tile]), int(firsts[tile + 1])
