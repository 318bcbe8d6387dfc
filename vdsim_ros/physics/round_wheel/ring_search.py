"""Collecting the points of the ground's triangles that a wheel's ring touches or nearly touches.

The ring is an ellipsoid. In space that is stretched along the axle it is a sphere, so a triangle's
point of contact is the one nearest to the ring's centre in that stretched space. This method is our
own.
"""

from typing import NamedTuple

from vdsim_ros.physics.jit.lanes import inline, lane_bits, lowest_bit, routine
from vdsim_ros.physics.jit.records import Doubles, Record, doubles, load
from vdsim_ros.physics.numerics.triangles import may_be_within, nearest_points
from vdsim_ros.physics.numerics.vectors import Vector, dot, in_lane, plus, scaled

MOST_POINTS = 32
"""The number of points that a search can hold. Once it is full, nearer ones replace farther."""
_POINTS, _WAITING = 2, 2 + 3 * MOST_POINTS  # where a `Search` has its points and its triangles


class Probe(NamedTuple):
    """A ring at one place in the map, and how far around it the ground is searched."""

    center: Vector
    axle: Vector
    radius: float
    stretch: float  # the radius over the half width
    reach: float  # in stretched space; farther points are of no interest


class Search(Record, spare=3 * MOST_POINTS + 9 * 4):
    """The points found so far, followed by up to four triangles that wait to be tested together."""

    count: int  # the number of points
    waiting: int  # the number of triangles


@inline
def along_axle(axle: Vector, factor: float, vector: Vector) -> Vector:
    """Return the vector with its part along the axle multiplied by the factor."""
    return plus(vector, scaled(axle, (factor - 1.0) * dot(axle, vector)))


@inline
def found_points(search: Search) -> Doubles:
    """Return rows of x, y and z, `MOST_POINTS` long, in stretched space from the ring's centre."""
    return doubles(search, _POINTS)


@inline
def point_found(search: Search, index: int) -> Vector:
    """Return one of the points found, in stretched space from the ring's centre."""
    points = found_points(search)
    return points[index], points[MOST_POINTS + index], points[2 * MOST_POINTS + index]


@inline
def set_point(search: Search, index: int, point: Vector) -> None:
    """Overwrite one of the points found."""
    points = found_points(search)
    points[index], points[MOST_POINTS + index], points[2 * MOST_POINTS + index] = point


@routine
def _replace_farthest(search: Search, point: Vector) -> None:
    """Put a point in the place of the farthest one found, if that is farther than the point."""
    farthest, place = dot(point, point), -1
    for index in range(3, MOST_POINTS):  # the first three may be what the ring rests on
        other = point_found(search, index)
        if dot(other, other) > farthest:
            farthest, place = dot(other, other), index
    if place >= 0:
        set_point(search, place, point)


@inline
def try_triangles(search: Search, probe: Probe, a: Vector, b: Vector, c: Vector, used: int) -> None:
    """Keep the nearest point of each triangle whose bit is in `used`, if it is within reach.

    The corners are relative to the ring's centre.
    """
    axle, stretch = probe.axle, probe.stretch
    a = along_axle(axle, stretch, a)
    b = along_axle(axle, stretch, b)
    c = along_axle(axle, stretch, c)
    near = used & lane_bits(may_be_within(a, b, c, probe.reach))
    if near:
        add_points(search, probe, nearest_points(a, b, c), near)


@inline
def add_points(search: Search, probe: Probe, points: Vector, used: int) -> None:
    """Keep each of four points in stretched space whose bit is in `used`, if it is within reach."""
    near = lane_bits(dot(points, points) < probe.reach * probe.reach) & used
    while near:
        point = in_lane(points, lowest_bit(near))
        near &= near - 1
        if search.count < MOST_POINTS:
            set_point(search, search.count, point)
            search.count += 1
        else:
            _replace_farthest(search, point)


@inline
def _waiting_corner(values: Doubles, first: int) -> Vector:
    return load(values, first), load(values, first + 4), load(values, first + 8)


@routine
def try_waiting(search: Search, probe: Probe) -> None:
    """Test the triangles that are waiting, and empty their queue."""
    values = doubles(search, _WAITING)
    a, b, c = _waiting_corner(values, 0), _waiting_corner(values, 12), _waiting_corner(values, 24)
    try_triangles(search, probe, a, b, c, (1 << search.waiting) - 1)
    search.waiting = 0


@inline
def _set_corners(values: Doubles, first: int, one: Vector, other: Vector) -> None:
    values[first], values[first + 4], values[first + 8] = one
    values[first + 1], values[first + 5], values[first + 9] = other


@inline
def add_quad(search: Search, probe: Probe, a: Vector, b: Vector, c: Vector, d: Vector) -> None:
    """Queue the triangles a b c and a c d, whose corners are relative to the ring's centre.

    They are tested when four triangles wait, or at the latest in `try_waiting`.
    """
    values = doubles(search, _WAITING)
    for lane in range(search.waiting, 4, 2):  # unused lanes must hold ordinary numbers too
        _set_corners(values, lane, a, a)
        _set_corners(values, 12 + lane, b, c)
        _set_corners(values, 24 + lane, c, d)
    search.waiting += 2
    if search.waiting == 4:
        try_waiting(search, probe)
