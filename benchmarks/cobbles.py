"""Time a physics step on cobbles with 1 cm cells and on smooth ground, as heightmap and mesh."""

import logging
import math
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from kernel import SPEED, rolling_ground
from peer_speed import GRID_POINTS, STEP_S
from terrain import grid_mesh, rolling_mesh

from vdsim_ros import Experiment

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))
from sharp_ground import cobbles

RADIUS, ROUNDS = 17.0, 15  # the radius (m) of a circle that fits the heightmap; timings per case


def stretch(level: str, terrain: dict[str, Any], circling: bool) -> Callable[[], float]:
    """Return a function that drives the same stretch each time, and gives its µs per step."""
    steer, start = (math.atan(2.7 / RADIUS), {"y": -RADIUS}) if circling else (0.0, {"x": -9})
    setup = Experiment().level(level).maneuver({"speed": SPEED, "steer": steer})
    sim = setup.start(speed=SPEED, **start).terrain(**terrain).simulation()
    snapshot, seconds = sim.snapshot(), (0.5 * math.pi * RADIUS if circling else 15) / SPEED

    def timed() -> float:
        sim.restore(snapshot)
        began = time.process_time()
        sim.advance(seconds)
        spent = time.process_time() - began
        if sim.halts or abs(sim.state("ego")["vx"] - SPEED) > 0.5:
            raise RuntimeError("the sedan has not kept its speed")
        return 1e6 * spent * STEP_S / seconds

    return timed


def report() -> dict[str, Any]:
    logging.getLogger("vdsim_ros").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "cobbles.npy"), cobbles(44, 44))
        strip = cobbles(22, 3)
        axes = [(np.arange(count) - count / 2) * 0.01 for count in strip.shape[::-1]]
        pairs = {
            "heightmap": (
                rolling_ground(folder),
                {"type": "heightmap", "file": path, "resolution": 0.01},
            ),
            "mesh": (
                rolling_mesh(folder, GRID_POINTS, ".ply"),
                grid_mesh(Path(folder, "cobbles.ply"), *axes, strip),
            ),
        }
        cases = {
            f"{level} on a {kind}": [stretch(level, each, kind == "heightmap") for each in pair]
            for kind, pair in pairs.items()
            for level in ("L2", "L3", "L4")
        }
    figures = {}
    for name, pair in cases.items():
        smooth, sharp = np.min([[each() for each in pair] for _ in range(ROUNDS)], axis=0)
        costs = {
            "smooth us_per_step": smooth,
            "cobbles us_per_step": sharp,
            "ratio": sharp / smooth,
        }
        figures[name] = {key: round(float(value), 2) for key, value in costs.items()}
    return figures
