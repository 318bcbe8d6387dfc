"""The kernel's own rotations agree with transforms3d, whose quaternions start with w."""

import math
from itertools import product

import numpy as np
from numpy.testing import assert_allclose
from transforms3d.euler import euler2mat, euler2quat
from transforms3d.quaternions import qinverse, quat2mat, rotate_vector

from vdsim_ros.physics.numerics.vectors import apply, quaternion, rotation_matrix, transposed

RANDOM = np.random.default_rng(17)
RIGHT_ANGLES = [0.0, math.pi / 2, -math.pi / 2, math.pi, -math.pi]  # with gimbal lock
ANGLES = np.vstack([RANDOM.uniform(-10, 10, (300, 3)), list(product(RIGHT_ANGLES, repeat=3))])
"""Each row is a roll, a pitch and a yaw. A wheel's spin and a vehicle's yaw go beyond one turn."""
VECTORS = RANDOM.uniform(-1, 1, ANGLES.shape)
TOLERANCE = {"rtol": 0, "atol": 3e-9}  # the kernel's sine is a polynomial, good to about 1e-10


def test_euler_angles_give_the_same_quaternion_with_the_same_sign():
    for angles in ANGLES.tolist():
        w, x, y, z = euler2quat(*angles, axes="sxyz")
        assert_allclose(quaternion(*angles), (x, y, z, w), **TOLERANCE)


def test_four_wheels_at_once_get_the_quaternions_of_each():
    for four in ANGLES[:300].reshape(-1, 4, 3):
        expected = [np.roll(euler2quat(*angles), -1) for angles in four]
        assert_allclose(np.transpose(quaternion(*four.T)), expected, **TOLERANCE)


def test_a_quaternion_gives_the_same_matrix():
    for angles in ANGLES.tolist():
        w, x, y, z = euler2quat(*angles)
        assert_allclose(rotation_matrix(x, y, z, w), quat2mat((w, x, y, z)), **TOLERANCE)
        assert_allclose(rotation_matrix(*quaternion(*angles)), euler2mat(*angles), **TOLERANCE)


def test_a_matrix_rotates_a_vector_and_its_transpose_rotates_it_back():
    for angles, vector in zip(ANGLES.tolist(), VECTORS.tolist(), strict=True):
        matrix, theirs = rotation_matrix(*quaternion(*angles)), euler2quat(*angles)
        assert_allclose(apply(matrix, vector), rotate_vector(vector, theirs), **TOLERANCE)
        rotated_back = rotate_vector(vector, qinverse(theirs))
        assert_allclose(apply(transposed(matrix), vector), rotated_back, **TOLERANCE)
