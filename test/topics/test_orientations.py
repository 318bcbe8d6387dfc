"""Orientations in messages have ROS's order of components and of rotations."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from vdsim_ros.topics.encoding import heading, orientation_of


def test_euler_angles_turn_about_the_fixed_axes():
    for angles in np.random.default_rng(3).uniform(-3, 3, (20, 3)):
        expected = dict(zip("xyzw", Rotation.from_euler("xyz", angles).as_quat(), strict=True))
        assert orientation_of(*angles) == pytest.approx(expected)


def test_a_heading_turns_about_z():
    assert heading(np.pi / 3) == pytest.approx({"x": 0, "y": 0, "z": 0.5, "w": 0.75**0.5})
