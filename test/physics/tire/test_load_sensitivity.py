import numpy as np
import pytest

from vdsim_ros.physics.state import LoadSensitivityState
from vdsim_ros.physics.tire.load_sensitivity import keep_scale, scale_at
from vdsim_ros.physics.tire_params import TireParams


@pytest.mark.parametrize("index", [-0.5, -0.1, 0.0, 0.3])
def test_the_series_gives_the_power_law_however_the_load_moves(index):
    tire, known, random = TireParams(), LoadSensitivityState(), np.random.default_rng(0)
    tire.inverse_nominal_load, tire.load_sensitivity = np.full(4, 1 / 4000), np.full(4, index)
    load, kept = np.full(4, 4000.0), set()
    for step in range(2000):
        load = np.clip(load * random.normal(1, 0.004, 4), 1, 3e4)
        if step % 400 == 399:  # a wheel lifts or lands
            load = random.choice([1.0, 500, 12_000], 4)
        scale = scale_at(tire, known, load)
        assert scale == pytest.approx(np.maximum(load / 4000, 0.01) ** index, rel=1e-9)
        keep_scale(tire, known, load, scale)
        kept.add(tuple(known.per_ratio))
    assert 10 < len(kept) < 500  # both ways were taken
