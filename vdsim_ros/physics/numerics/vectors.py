"""Vectors and matrices in three dimensions, as tuples.

A component is a float, or `Lanes` for four vectors at once.
"""

from typing import TypeAlias

from vdsim_ros.physics.jit.lanes import Real, inline, sqrt, total, where
from vdsim_ros.physics.numerics.elementary import cos_sin

Vector: TypeAlias = tuple[Real, Real, Real]
Matrix: TypeAlias = tuple[Vector, Vector, Vector]
"""A matrix is a tuple of its rows."""
Quaternion: TypeAlias = tuple[Real, Real, Real, Real]
"""The order of a quaternion is x, y, z, w."""


@inline
def plus(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scaled(a: Vector, factor: Real) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def dot(a: Vector, b: Vector) -> Real:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def unit(a: Vector) -> Vector:
    """Return the vector scaled to a length of 1. A zero vector stays zero."""
    return scaled(a, 1.0 / sqrt(dot(a, a) + 1e-200))


@inline
def summed(a: Vector) -> Vector:
    """Return the sum of the four vectors in the lanes."""
    return total(a[0]), total(a[1]), total(a[2])


@inline
def in_lane(a: Vector, lane: int) -> Vector:
    """Return one of four vectors."""
    return a[0][lane], a[1][lane], a[2][lane]


@inline
def chosen(mask: Real, a: Vector, b: Vector) -> Vector:
    """Return `a` in the lanes where the mask is true, and `b` in the others."""
    return where(mask, a[0], b[0]), where(mask, a[1], b[1]), where(mask, a[2], b[2])


@inline
def apply(matrix: Matrix, a: Vector) -> Vector:
    """Return the product of a matrix and a vector."""
    return dot(matrix[0], a), dot(matrix[1], a), dot(matrix[2], a)


@inline
def transposed(m: Matrix) -> Matrix:
    return (m[0][0], m[1][0], m[2][0]), (m[0][1], m[1][1], m[2][1]), (m[0][2], m[1][2], m[2][2])


@inline
def symmetric_inverse(m: Matrix) -> Matrix:
    """Return the inverse of a symmetric matrix, from its cofactors."""
    first = cross(m[1], m[2])
    factor = 1.0 / dot(m[0], first)
    return (
        scaled(first, factor),
        scaled(cross(m[2], m[0]), factor),
        scaled(cross(m[0], m[1]), factor),
    )


@inline
def rotation_matrix(x: float, y: float, z: float, w: float) -> Matrix:
    """Return the rotation matrix of a unit quaternion."""
    return (
        (1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y - z * w), 2.0 * (x * z + y * w)),
        (2.0 * (x * y + z * w), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z - x * w)),
        (2.0 * (x * z - y * w), 2.0 * (y * z + x * w), 1.0 - 2.0 * (x * x + y * y)),
    )


@inline
def quaternion(roll: Real, pitch: Real, yaw: Real) -> Quaternion:
    """Return the quaternion that turns by yaw, then pitch, then roll, each about the new axes."""
    cr, sr = cos_sin(0.5 * roll)
    cp, sp = cos_sin(0.5 * pitch)
    cy, sy = cos_sin(0.5 * yaw)
    return (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )
