"""Collecting the points of the ground's triangles that a wheel's ring touches or nearly touches.

The ring is an ellipsoid. Stretched along its axle it is a sphere, so the nearest points are found
in stretched space.
"""

from typing import NamedTuple

from vdsim_ros.physics.jit.lanes import inline, lane_bits, lowest_bit, routine
from vdsim_ros.physics.jit.records import Doubles, Record, doubles, load
from vdsim_ros.physics.numerics.triangles import may_be_within, nearest_points
from vdsim_ros.physics.numerics.vectors import Vector, dot, in_lane, plus, scaled

MOST_POINTS = 32
_POINTS, _WAITING = 2, 2 + 3 * MOST_POINTS


class Probe(NamedTuple):
    """A ring at one place."""

    center: Vector
    axle: Vector
    radius: float
    stretch: float  # the radius over the half width
    reach: float  # in stretched space; farther points are of no interest


class Search(Record, spare=3 * MOST_POINTS + 9 * 4):
    """The points found so far, followed by up to four triangles that wait to be tried together."""

    count: int
    waiting: int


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
    points = found_points(search)
    return points[index], points[MOST_POINTS + index], points[2 * MOST_POINTS + index]


@inline
def set_point(search: Search, index: int, point: Vector) -> None:
    points = found_points(search)
    points[index], points[MOST_POINTS + index], points[2 * MOST_POINTS + index] = point


@routine
def _replace_farthest(search: Search, point: Vector) -> None:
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
    a, b, c = (
        along_axle(axle, stretch, a),
        along_axle(axle, stretch, b),
        along_axle(axle, stretch, c),
    )
    near = used & lane_bits(may_be_within(a, b, c, probe.reach))
    if near:
        add_points(search, probe, nearest_points(a, b, c), near)


@inline
def add_points(search: Search, probe: Probe, points: Vector, used: int) -> None:
    """Keep each of four points in stretched space whose bit is in `used`, if it is within reach."""
    near = lane_bits(dot(points, points) < probe.reach * probe.reach) & used
    while near:
        point, near = in_lane(points, lowest_bit(near)), near & (near - 1)
        if search.count < MOST_POINTS:
            set_point(search, search.count, point)
            search.count += 1
        else:
            _replace_farthest(search, point)


@inline
def _waiting_corner(values: Doubles, at: int) -> Vector:
    return load(values, at), load(values, at + 4), load(values, at + 8)


@routine
def try_waiting(search: Search, probe: Probe) -> None:
    values = doubles(search, _WAITING)
    a, b, c = _waiting_corner(values, 0), _waiting_corner(values, 12), _waiting_corner(values, 24)
    try_triangles(search, probe, a, b, c, (1 << search.waiting) - 1)
    search.waiting = 0


@inline
def _set_corners(values: Doubles, at: int, one: Vector, other: Vector) -> None:
    values[at], values[at + 4], values[at + 8] = one
    values[at + 1], values[at + 5], values[at + 9] = other


@inline
def add_quad(search: Search, probe: Probe, a: Vector, b: Vector, c: Vector, d: Vector) -> None:
    """Try the triangles a b c and a c d, at the latest in `try_waiting`."""
    values = doubles(search, _WAITING)
    for lane in range(search.waiting, 4, 2):  # unused lanes must hold ordinary numbers too
        _set_corners(values, lane, a, a)
        _set_corners(values, 12 + lane, b, c)
        _set_corners(values, 24 + lane, c, d)
    search.waiting += 2
    if search.waiting == 4:
        try_waiting(search, probe)
