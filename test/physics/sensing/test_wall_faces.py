"""The ray cast at the faces of a map's walls, against brute force and against the march."""

import numpy as np
import pytest
from scipy.ndimage import distance_transform_cdt

from vdsim_ros.physics.jit.records import with_tables
from vdsim_ros.physics.sensing.ray_cast import SCAN
from vdsim_ros.physics.sensing.shapes import ObstacleParams, Shapes
from vdsim_ros.physics.sensing.wall_faces import FEWEST_FOR_FACES, TILE
from vdsim_ros.sim.environment.wall_faces import face_tables

BEAMS = FEWEST_FOR_FACES


def caster(walls, with_faces=True, yaw=0.0, resolution=1.0):
    clearance = distance_transform_cdt(~walls, metric="chessboard").clip(0, 255).astype(np.uint8)
    record = ObstacleParams()
    record.map_cos, record.map_sin, record.resolution = np.cos(yaw), np.sin(yaw), resolution
    params = with_tables(record, face_tables(record.walls, walls) if with_faces else [])
    assert (record.walls.nodes.count > 0) == with_faces

    def cast(x, y, first, increment, reach=1e4, beams=BEAMS):
        fan, ranges = np.array([x, y, first, increment, reach, 0]), np.empty(beams)
        SCAN.load()(params, clearance, Shapes().array, np.zeros((0, 1)), fan, ranges)
        return ranges

    return cast


@pytest.mark.parametrize("increment", [1e-6, -0.004, 2 * np.pi / BEAMS, 0.9, -3.0])
def test_beams_meet_the_nearest_of_scattered_cells(increment):
    random = np.random.default_rng(1)
    walls = random.random((150, 220)) < 0.004
    cast, cells = caster(walls), np.argwhere(walls)[:, ::-1]
    for x, y, first in random.uniform([-30, -30, -4], [250, 180, 4], (12, 3)):
        angles = first + increment * np.arange(BEAMS)
        directions = np.column_stack([np.cos(angles), np.sin(angles)])[:, None]
        sides = np.array([(cells + side - [x, y]) / directions for side in (0, 1)])
        enter, leave = sides.min(axis=0).max(axis=2), sides.max(axis=0).min(axis=2)
        met = np.where((enter < leave) & (leave > 0) & (enter < 170), enter.clip(0), np.inf)
        assert cast(x, y, first, increment, 170) == pytest.approx(met.min(axis=1), abs=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (8, 8), (17, 50), (130, 3)])
def test_it_agrees_with_the_march_within_walls_and_outside_a_turned_map(shape):
    random = np.random.default_rng(shape)
    walls = np.kron(random.random(shape) < 0.15, np.ones((8, 8), bool))
    walls[0, 0] = walls[-1, -1] = True
    at_faces, march = (caster(walls, each, 2.0, 0.05) for each in (True, False))
    for _ in range(100):
        place = complex(*random.uniform(-0.1, 1.1, 2) * walls.shape[::-1]) * 0.05 * np.exp(2j)
        beams, fov = random.choice([BEAMS, 1080, 2500]), random.choice([0.3, -4.7, 2 * np.pi])
        fan = place.real, place.imag, random.uniform(-9, 9), fov / beams, random.choice([1, 30.0])
        np.testing.assert_allclose(at_faces(*fan, beams), march(*fan, beams), rtol=0, atol=1e-5)


def test_no_beam_slips_between_cells_that_touch_at_a_corner():
    steps = np.abs(np.arange(2 * TILE + 1) - TILE)
    cast = caster(np.add.outer(steps, steps) == 41)
    ranges = cast(TILE + 0.5, TILE + 0.5, 0.0, 2 * np.pi / BEAMS)
    assert ranges.max() < np.hypot(40.5, 0.5)
    assert ranges[:: BEAMS // 4] == pytest.approx(40.5)
    assert ranges[BEAMS // 8 :: BEAMS // 4] == pytest.approx(20.5 * np.sqrt(2))


@pytest.mark.parametrize(("x", "away"), [(10.0, np.pi), (12.0, 0.0)])
def test_from_the_face_of_a_wall_only_the_beams_towards_it_are_blocked(x, away):
    walls = np.zeros((20, 30), bool)
    walls[:, 10:12] = True
    cast = caster(walls)
    assert np.isinf(cast(x, 7.0, away - 1.5, 3 / BEAMS)).all()
    assert cast(x, 7.0, away + np.pi - 1.5, 3 / BEAMS).max() < 1e-5


def test_a_densely_cluttered_map_is_left_to_the_march():
    walls = np.random.default_rng(0).random((200, 200)) < 0.2
    assert face_tables(ObstacleParams().walls, walls) == []
