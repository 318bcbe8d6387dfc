"""The object table against the scene that it was made of."""

import numpy as np
import pytest
from pytest import approx

from support.commands import write
from vdsim_ros import Simulation
from vdsim_ros.physics.sensing import objects as at
from vdsim_ros.sim.environment.obstacles import OBJECT_CLASSES
from vdsim_ros.sim.sensors.model import SensorModel


@pytest.fixture
def sim():
    cones = write("cones.csv", "tag,x,y\nblue,5,3\nbig_orange,6,-3\n")
    box = {"x": 0, "y": 9, "yaw": 0.5, "length": 4, "width": 2, "height": 1.5}
    fleet = [
        {"name": "ego", "blueprint": "sedan", "sensors": [{"type": "lidar", "beams": 181}]},
        {"name": "lead", "blueprint": "van", "start": {"x": 20, "yaw": 0.1, "speed": 7}},
    ]
    return Simulation({"fleet": fleet, "cones": str(cones), "obstacles": [{"box": box}]})


def test_cones_boxes_and_other_vehicles_are_rows_of_one_table(sim):
    rows, van = sim.objects().seen_by(sim.car("ego")), sim.car("lead").spec.parts.chassis
    classes = [OBJECT_CLASSES[int(index)] for index in rows[:, at.CLASS]]
    assert classes == ["blue_cone", "big_orange_cone", "box", "vehicle"]
    poses = np.array([[5, 3, 0], [6, -3, 0], [0, 9, 0.5], [20, 0, 0.1]])
    assert rows[:, [at.X, at.Y, at.YAW]] == approx(poses)
    assert rows[:, at.VX] == approx([0, 0, 0, 7], abs=1e-3)
    assert 2 * rows[:, at.HALF_LENGTH] == approx([0, 0, 4, van.length])
    assert 2 * rows[:, at.HALF_WIDTH] == approx([0.228, 0.285, 2, van.width])
    assert rows[2:, at.HEIGHT] == approx([1.5, van.height])


def test_a_sensor_reads_the_same_from_the_table_and_from_its_released_short_form(sim):
    lidar = SensorModel(sim.car("ego"), sim.car("ego").sensor("scan"))
    ranges = lidar.read(0, sim.objects())
    assert 18 < ranges[90] < 20  # the rear of the van, straight ahead
    assert np.array_equal(lidar.read(tick=0, traffic=sim.traffic()), ranges)
