"""The shortest vector that lies in each of some half-spaces.

The method is incremental, like Seidel's for linear programs: where a half-space is not met, the
answer lies on its plane, and the earlier ones are gone through again within that plane.
"""

from typing import NamedTuple

from vdsim_ros.physics.jit.lanes import inline
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.numerics.vectors import Vector, cross, dot, minus, plus, scaled

_SLACK = 1e-10  # a half-space that is missed by less than this counts as met
_PARALLEL = 1e-14  # the squared sine of the angle below which two planes have no intersection


class ShortestVector(NamedTuple):
    """The shortest vector, which is the sum of up to three normals, each times its weight."""

    vector: Vector
    supports: tuple[int, int, int]  # the indices of the half-spaces with those normals
    weights: tuple[float, float, float]  # 0 for an entry that is not used


@inline
def _normal(spaces: Doubles, stride: int, index: int) -> Vector:
    return spaces[index], spaces[stride + index], spaces[2 * stride + index]


@inline
def _shortfall(spaces: Doubles, stride: int, index: int, vector: Vector) -> float:
    """Return d - n·v for one half-space, which is positive if the vector lies outside it."""
    shortfall: float = spaces[3 * stride + index] - dot(_normal(spaces, stride, index), vector)
    return shortfall


@inline
def shortest_within(spaces: Doubles, stride: int, count: int) -> ShortestVector:
    """Return the shortest v with n·v ≥ d for each of `count` half-spaces.

    `spaces` has the rows n.x, n.y, n.z and d, which start `stride` numbers apart. The search is
    quickest if the half-space that is farthest from the origin comes first.
    """
    vector, supports, weights = (0.0, 0.0, 0.0), (0, 0, 0), (0.0, 0.0, 0.0)
    for i in range(count):
        if _shortfall(spaces, stride, i, vector) <= _SLACK:
            continue
        first = _normal(spaces, stride, i)
        per_first = 1.0 / dot(first, first)
        weight = spaces[3 * stride + i] * per_first
        on_plane = vector = scaled(first, weight)
        supports, weights = (i, 0, 0), (weight, 0.0, 0.0)
        for j in range(i):
            if _shortfall(spaces, stride, j, vector) <= _SLACK:
                continue
            second = _normal(spaces, stride, j)
            projection = dot(first, second) * per_first
            across = minus(second, scaled(first, projection))
            if dot(across, across) * per_first < _PARALLEL:
                continue
            shift = _shortfall(spaces, stride, j, on_plane) / dot(across, across)
            vector = plus(on_plane, scaled(across, shift))
            supports, weights = (i, j, 0), (weight - shift * projection, shift, 0.0)
            line = cross(first, second)
            for k in range(j):
                shortfall = _shortfall(spaces, stride, k, vector)
                third = _normal(spaces, stride, k)
                volume = dot(line, third)
                if shortfall > _SLACK and volume * volume * per_first > _PARALLEL * dot(line, line):
                    vector = plus(vector, scaled(line, shortfall / volume))
                    supports, per_volume = (i, j, k), 1.0 / volume
                    weights = (
                        dot(vector, cross(second, third)) * per_volume,
                        dot(vector, cross(third, first)) * per_volume,
                        dot(vector, line) * per_volume,
                    )
    return ShortestVector(vector, supports, weights)
