"""Geometry of four triangles at once, each given by its corners as seen from the origin."""

from typing import Any

from vdsim_ros.physics.jit.lanes import Lanes, clip, inline, maximum, minimum, where
from vdsim_ros.physics.numerics.vectors import Vector, chosen, cross, dot, minus, plus, scaled

_NOTHING = 1e-300  # a squared length that keeps a triangle without area from dividing by zero


@inline
def _nearest_on_edge(start: Vector, edge: Vector) -> Vector:
    along = clip(-dot(start, edge) / maximum(dot(edge, edge), _NOTHING), 0.0, 1.0)
    return plus(start, scaled(edge, along))


@inline
def _nearer(a: Vector, b: Vector) -> Vector:
    return chosen(dot(a, a) < dot(b, b), a, b)


@inline
def may_be_within(a: Vector, b: Vector, c: Vector, reach: float) -> Any:
    """Tell for each triangle whether it may be that near, judged along the way to its middle."""
    way = plus(plus(a, b), c)
    least = maximum(minimum(minimum(dot(way, a), dot(way, b)), dot(way, c)), 0.0)
    return least * least < reach * reach * dot(way, way)


@inline
def nearest_points(a: Vector, b: Vector, c: Vector) -> Vector:
    """Return the point of each triangle that is nearest to the origin."""
    ab, bc, ca = minus(b, a), minus(c, b), minus(a, c)
    on_edges = _nearer(_nearest_on_edge(a, ab), _nearest_on_edge(b, bc))
    on_edges = _nearer(on_edges, _nearest_on_edge(c, ca))
    normal = cross(ab, bc)
    on_plane = scaled(normal, dot(a, normal) / maximum(dot(normal, normal), _NOTHING))
    inside = (dot(normal, cross(a, ab)) > 0.0) & (dot(normal, cross(b, bc)) > 0.0)
    return chosen(inside & (dot(normal, cross(c, ca)) > 0.0), on_plane, on_edges)


@inline
def _overlap_along(axis: Vector, corners: tuple[Vector, Vector, Vector], half: Vector) -> Any:
    a, b, c = dot(axis, corners[0]), dot(axis, corners[1]), dot(axis, corners[2])
    reach: Lanes = abs(axis[0]) * half[0] + abs(axis[1]) * half[1] + abs(axis[2]) * half[2]
    return (minimum(minimum(a, b), c) <= reach) & (maximum(maximum(a, b), c) >= -reach)


@inline
def overlap_box(a: Vector, b: Vector, c: Vector, half: Vector) -> Any:
    """Tell for each triangle whether it meets a box around the origin, by separating axes."""
    corners, edges = (a, b, c), (minus(b, a), minus(c, b), minus(a, c))
    overlap = _overlap_along(cross(edges[0], edges[1]), corners, half)
    for axis in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)):
        overlap = overlap & _overlap_along(axis, corners, half)
        for edge in edges:
            overlap = overlap & _overlap_along(cross(axis, edge), corners, half)
    return overlap


@inline
def nearest_from_corner(corner: Vector, edge: Vector, other: Vector) -> tuple[Vector, Any]:
    """Return the nearest point of each triangle that lies inside it or on its first edge.

    The triangles share a corner, from which both edges lead. The second result tells where that
    point is not the corner itself.
    """
    first, both, second = dot(edge, edge), dot(edge, other), dot(other, other)
    down_first, down_second = -dot(corner, edge), -dot(corner, other)
    u, v = second * down_first - both * down_second, first * down_second - both * down_first
    inside = (u > 0.0) & (v > 0.0)
    whole = where(inside, maximum(first * second - both * both, u + v), maximum(first, down_first))
    u, v = where(inside, u, maximum(down_first, 0.0)) / whole, where(inside, v, 0.0) / whole
    return plus(corner, plus(scaled(edge, u), scaled(other, v))), u > 0.0
