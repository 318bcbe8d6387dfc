"""Geometry of four triangles at once, each given by its corners as seen from the origin."""

from typing import Any

from vdsim_ros.physics.jit.lanes import Lanes, clip, inline, maximum, minimum, where
from vdsim_ros.physics.numerics.vectors import Vector, chosen, cross, dot, minus, plus, scaled

_TINY_SQUARE = 1e-300  # a squared length that keeps a triangle without area from dividing by zero


@inline
def _nearest_on_edge(start: Vector, edge: Vector) -> Vector:
    along = clip(-dot(start, edge) / maximum(dot(edge, edge), _TINY_SQUARE), 0.0, 1.0)
    return plus(start, scaled(edge, along))


@inline
def _nearer(a: Vector, b: Vector) -> Vector:
    return chosen(dot(a, a) < dot(b, b), a, b)


@inline
def may_be_within(a: Vector, b: Vector, c: Vector, reach: float) -> Any:
    """Tell for each triangle whether it may come within `reach` of the origin.

    The test is along the direction to the triangle's centroid, so it never misses one that does.
    """
    to_centroid = plus(plus(a, b), c)
    along_a, along_b, along_c = dot(to_centroid, a), dot(to_centroid, b), dot(to_centroid, c)
    least = maximum(minimum(minimum(along_a, along_b), along_c), 0.0)
    return least * least < reach * reach * dot(to_centroid, to_centroid)


@inline
def nearest_points(a: Vector, b: Vector, c: Vector) -> Vector:
    """Return the point of each triangle that is nearest to the origin."""
    ab, bc, ca = minus(b, a), minus(c, b), minus(a, c)
    on_edges = _nearer(_nearest_on_edge(a, ab), _nearest_on_edge(b, bc))
    on_edges = _nearer(on_edges, _nearest_on_edge(c, ca))
    normal = cross(ab, bc)
    on_plane = scaled(normal, dot(a, normal) / maximum(dot(normal, normal), _TINY_SQUARE))
    inside = (dot(normal, cross(a, ab)) > 0.0) & (dot(normal, cross(b, bc)) > 0.0)
    return chosen(inside & (dot(normal, cross(c, ca)) > 0.0), on_plane, on_edges)


@inline
def _overlap_along(axis: Vector, corners: tuple[Vector, Vector, Vector], half: Vector) -> Any:
    """Tell whether each triangle's projection on an axis overlaps that of the box."""
    a, b, c = dot(axis, corners[0]), dot(axis, corners[1]), dot(axis, corners[2])
    reach: Lanes = abs(axis[0]) * half[0] + abs(axis[1]) * half[1] + abs(axis[2]) * half[2]
    return (minimum(minimum(a, b), c) <= reach) & (maximum(maximum(a, b), c) >= -reach)


@inline
def overlap_box(a: Vector, b: Vector, c: Vector, half: Vector) -> Any:
    """Tell for each triangle whether it meets a box around the origin, by separating axes.

    `half` is half of the box's size along x, y and z.
    """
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
    along_first, along_second = -dot(corner, edge), -dot(corner, other)
    u, v = second * along_first - both * along_second, first * along_second - both * along_first
    inside = (u > 0.0) & (v > 0.0)
    determinant = first * second - both * both
    divisor = where(inside, maximum(determinant, u + v), maximum(first, along_first))
    u = where(inside, u, maximum(along_first, 0.0)) / divisor
    v = where(inside, v, 0.0) / divisor
    return plus(corner, plus(scaled(edge, u), scaled(other, v))), u > 0.0
