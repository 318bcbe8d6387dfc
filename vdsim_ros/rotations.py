"""Rotations outside the kernel. These call `transforms3d`, with quaternions in ROS's order.

A quaternion here is x, y, z, w, whereas `transforms3d` puts w first. Euler angles are ROS's roll,
pitch and yaw: rotations about the fixed x, y and z axes, in that order.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from transforms3d import euler, quaternions

_Array: TypeAlias = NDArray[np.float64]


def _w_first(quaternion: ArrayLike) -> list[float]:
    x, y, z, w = np.asarray(quaternion, float).tolist()
    return [w, x, y, z]


def _w_last(quaternion: _Array) -> _Array:
    return quaternion.take([1, 2, 3, 0])


def quaternion_from_euler(roll: float, pitch: float, yaw: float) -> _Array:
    """Return the unit quaternion for three angles in radians."""
    return _w_last(euler.euler2quat(roll, pitch, yaw))


def matrix_from_quaternion(quaternion: ArrayLike) -> _Array:
    """Return the matrix whose columns are the rotated x, y and z axes."""
    matrix: _Array = quaternions.quat2mat(_w_first(quaternion))
    return matrix


def euler_from_quaternion(quaternion: ArrayLike) -> tuple[float, float, float]:
    """Return the roll, the pitch and the yaw in radians."""
    roll, pitch, yaw = euler.quat2euler(_w_first(quaternion))
    return roll, pitch, yaw


def yaw_from_quaternion(quaternion: ArrayLike) -> float:
    """Return the direction of the rotated x axis in plan view, in radians."""
    return float(euler_from_quaternion(quaternion)[2])


def quaternion_product(outer: ArrayLike, inner: ArrayLike) -> _Array:
    """Return the rotation `outer`, followed by `inner` about the axes that result."""
    return _w_last(quaternions.qmult(_w_first(outer), _w_first(inner)))
