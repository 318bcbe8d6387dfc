"""The 2D ray cast on a map against brute force, and the noise of ranges against theory."""

import numpy as np
import pytest
from scipy import stats
from scipy.ndimage import distance_transform_cdt

from vdsim_ros.physics.sensing.range_noise import RANGE_NOISE
from vdsim_ros.physics.sensing.ray_cast import SCAN
from vdsim_ros.physics.sensing.shapes import ObstacleParams, Shapes


@pytest.mark.parametrize(("beams", "increment"), [(4, 1.3), (580, -0.01), (1300, 0.0005)])
def test_beams_meet_the_nearest_of_scattered_cells(beams, increment):
    random = np.random.default_rng(beams)
    walls = random.random((150, 220)) < 0.002
    clearance = distance_transform_cdt(~walls, metric="chessboard").astype(np.uint8)
    params, ranges = ObstacleParams(), np.empty(beams)
    params.map_cos = params.resolution = 1.0
    cells = np.argwhere(walls)[:, ::-1]
    for x, y, first in random.uniform([-30, -30, -4], [250, 180, 4], (30, 3)):
        fan = np.array([x, y, first, increment, 170, 0])
        SCAN.load()(params.array, clearance, Shapes().array, np.zeros((0, 1)), fan, ranges)
        angles = first + increment * np.arange(beams)
        directions = np.column_stack([np.cos(angles), np.sin(angles)])[:, None]
        sides = np.array([(cells + side - [x, y]) / directions for side in (0, 1)])
        enter, leave = sides.min(axis=0).max(axis=2), sides.max(axis=0).min(axis=2)
        met = np.where((enter < leave) & (leave > 0) & (enter < 170), enter.clip(0), np.inf)
        assert ranges == pytest.approx(met.min(axis=1), abs=1e-4)


def test_the_noise_is_gaussian_and_independent_between_beams_ticks_and_sensors():
    errors = np.zeros((20, 25, 1081))
    for key, tick in np.ndindex(errors.shape[:2]):
        RANGE_NOISE.load()(errors[key, tick], 2.0, key, tick)
    errors /= 2
    bound = 4.5 / np.sqrt(errors.size)
    assert stats.kstest(errors.ravel(), "norm").pvalue > 1e-3
    assert abs(errors.var() - 1) < bound * np.sqrt(2)
    for axis, lag in [(0, 1), (1, 1), (2, 1), (2, 4), (2, 64), (2, 128)]:
        for values in (errors, (errors**2 - 1) / np.sqrt(2)):
            assert abs(np.mean(values * np.roll(values, lag, axis))) < bound
