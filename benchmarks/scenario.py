"""Time the ALKS cut-in with an L3 ego, and esmini beside it if $VDSIM_ESMINI names that program."""

import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from vdsim_ros import Simulation
from vdsim_ros.sim.driving_logs import without_driving_warnings
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.spec.scene.resolve import load_scene

REFERENCE = Path(
    os.environ.get("VDSIM_REFERENCE_DATA", Path(__file__).parents[2] / "shared/reference")
)
CUT_IN = (
    REFERENCE
    / "scenarios/alks/concrete_scenarios/alks_scenario_4_4_1_cut_in_no_collision_template.xosc"
)
REPEATS = 15


def ours(terrain: Terrain) -> tuple[float, float, float]:
    """Return the simulated seconds, and the CPU seconds of loading the case and of running it."""
    began = time.process_time()
    sim = Simulation(load_scene(CUT_IN, Options(level="L3")), terrain=terrain)
    loaded = time.process_time()
    with without_driving_warnings():
        sim.advance(sim.scene.batch_duration or 0.0)
    return sim.time, loaded - began, time.process_time() - loaded


def esmini(program: str, step: float, *flags: str) -> float:
    """Return the CPU seconds of one esmini process that plays the scenario and logs nothing."""
    quiet = (
        "--headless",
        "--disable_controllers",
        "--collision",
        "--disable_log",
        "--disable_stdout",
    )
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        command = program, "--osc", str(CUT_IN), "--fixed_timestep", str(step), *quiet, *flags
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def report() -> dict[str, Any]:
    if not CUT_IN.exists():
        return {"skipped": f"there is no {CUT_IN}; set VDSIM_REFERENCE_DATA"}
    scene, began = load_scene(CUT_IN), time.process_time()
    terrain, program = Terrain(scene.terrain), os.environ.get("VDSIM_ESMINI")
    figures: dict[str, Any] = {
        "seconds to read the road once": round(time.process_time() - began, 2)
    }
    runs, peers = [], []
    for _ in range(REPEATS):
        runs.append(ours(terrain))
        if program:  # with steps of 1 s, nearly all of its time goes to starting and loading
            peers.append((esmini(program, 1 / scene.clock.rate), esmini(program, 1.0)))
    seconds, loading, running = map(min, zip(*runs, strict=True))
    figures["times real time"] = round(seconds / running)
    figures["times real time, with loading the case"] = round(seconds / (loading + running))
    if peers:
        whole, starting = map(min, zip(*peers, strict=True))
        figures["esmini, times real time"] = round(seconds / (whole - starting))
        figures["esmini, times real time, with its start"] = round(seconds / whole)
        figures["our time over esmini's"] = round(running / (whole - starting), 2)
    return figures
