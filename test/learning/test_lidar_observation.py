"""The lidar's observation against the readings of a batch and of a simulation."""

import numpy as np
import pytest

from vdsim_ros.learning.task import TrackTask
from vdsim_ros.sim.batch import Batch
from vdsim_ros.sim.simulation import Simulation


@pytest.mark.parametrize(
    "keys", [{"saturate": True}, {"beams": 1081}, {"beams": 7}, {"beams": 30, "true_heights": True}]
)
def test_it_is_the_reading_as_a_share_of_the_range_on_any_number_of_threads(keys):
    lidar = {"type": "lidar", "noise": 0.01, "range": 3, "range_min": 1.6, "pose": {"z": 0.15}}
    settings, seen = {"sensors": [lidar | keys]}, []
    for threads in (1, 2):
        task = TrackTask(41, observation="lidar", settings=settings, threads=threads)
        task.reset(task.everyone, [np.random.default_rng(row) for row in task.everyone])
        shares = (task.batch.sense("scan").astype(np.float32) / np.float32(3)).clip(0, 1)
        seen.append(task.observe(task.everyone))
        assert np.array_equal(seen[-1][:, 4:], shares)
        assert shares.max() == 1
        assert shares.min() == (np.float32(1.6) / np.float32(3) if "saturate" in keys else 0)
    assert np.array_equal(*seen)


def test_a_batch_scans_a_map_exactly_as_a_simulation_does():
    batch, sim = Batch("f1tenth_gym", 2), Simulation("f1tenth_gym", settings={"seed": 5})
    batch.reset(seed=[4, 5])
    assert np.array_equal(batch.sense("scan")[1], sim.sense("ego_racecar", "scan"))
