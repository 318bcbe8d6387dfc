"""Time the lap solver beside trajectory-planning-helpers, and time a whole fit.

The peer pins a quadprog that no longer builds and that its speed solver does not use, so:
pip install --no-deps trajectory-planning-helpers==0.79
"""

import importlib.util
import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from vdsim_ros import Vehicle
from vdsim_ros.sim.vehicle.lap_solver import Lap, Road, solve_lap
from vdsim_ros.sim.vehicle.packing.parts import packed_parts

ROOT = Path(__file__).resolve().parents[1]
REFERENCE = Path(os.environ.get("VDSIM_REFERENCE_DATA", ROOT.parent / "shared" / "reference"))
PEER = "trajectory_planning_helpers"


def milliseconds(work: Callable[[], Any], repeat: int) -> float:
    return round(
        1e3 * min(timeit.repeat(work, timer=time.process_time, repeat=repeat, number=1)), 2
    )


def peer(road: Road) -> dict[str, Any]:
    """Return the peer's CPU time and lap time on a road, if it is installed."""
    if not (found := importlib.util.find_spec(PEER)):
        return {"peer": "not installed; see benchmarks/lap.py"}
    sys.modules[PEER] = importlib.util.module_from_spec(found)  # its __init__ needs quadprog
    solve = importlib.import_module(f"{PEER}.calc_vel_profile").calc_vel_profile
    speeds, grip = np.linspace(1, 80, 80), np.full(80, 1.2 * 9.81)
    engine, tires = np.c_[speeds, 200e3 / 1200 / speeds], np.c_[speeds, grip, grip]

    def lap() -> Any:
        bends, steps = road.curvature[:-1], np.diff(road.stations)
        return solve(engine, bends, steps, True, 0.48, 1200, ggv=tires, dyn_model_exp=2)

    speed = lap()
    times = Lap(road.stations, np.r_[speed, speed[0]], speed, speed).times
    return {"peer ms": milliseconds(lap, 3), "peer lap time": round(times[-1], 3)}


def solver() -> dict[str, Any]:
    """Return our solver's figures on the Spielberg race line, beside the peer's."""
    sys.path.append(str(ROOT / "test"))
    from support.laps import POINT_MASS

    path = REFERENCE / "tracks/Spielberg_raceline_pointmass.csv"
    stations, bends = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 3)).T
    road = Road(np.r_[stations, stations[-1] + stations[1]], np.r_[bends, bends[0]], closed=True)
    simple = packed_parts(Vehicle.preset("sedan").set(POINT_MASS).checked(), "L2")
    sports = packed_parts(Vehicle.preset("sports").checked(), "L2")

    def lap() -> Lap:
        return solve_lap(simple, road, all_wheels_drive=True, ideal_brakes=True)

    figures = {
        "lap time": round(lap().times[-1], 3),
        "ms": milliseconds(lap, 30),
        "ms for the sports car": milliseconds(lambda: solve_lap(sports, road), 30),
        **peer(road),
    }
    if "peer ms" in figures:
        figures["times as fast"] = round(figures["peer ms"] / figures["ms"])
    return figures


def fit(log: Path, *flags: str) -> dict[str, float]:
    """Time the whole `vdsim lap fit` command, from starting Python to the report."""
    began, before = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "vdsim_ros", "lap", "fit", str(log), "-o", folder, *flags]
        subprocess.run(command, check=True, capture_output=True)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return {"seconds": round(time.monotonic() - began, 1), "CPU seconds": round(used, 1)}


def report() -> dict[str, Any]:
    if not REFERENCE.is_dir():
        return {"skipped": f"no reference data at {REFERENCE}; set VDSIM_REFERENCE_DATA"}
    sonoma = REFERENCE / "telemetry/sonoma_racecapture.log"
    return {
        "4.3 km in steps of 1 m": solver(),
        "the Sonoma fit": fit(sonoma, "--train", "1,2", "--holdout", "4,7"),
    }
