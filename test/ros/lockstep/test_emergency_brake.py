"""The example `emergency_brake.py` in the shipped scenes with traffic."""

import json
import re
import sys
from pathlib import Path

import pytest

from support.driving import ROOT
from support.ros import LOCKSTEP_TIMEOUT

EXAMPLE = sys.executable, ROOT / "examples" / "emergency_brake.py"
SPEEDS = {"lead_brakes": 20, "cut_in": 30, "pedestrian_crossing": 11}


def run_example(graph, scene, *flags):
    lockstep = "--lockstep", "--set", f"lockstep.timeout={LOCKSTEP_TIMEOUT}"
    return graph.up(scene, *lockstep, *flags, "-o", "out", "--", *EXAMPLE)


def impact_speed():
    return json.loads(Path("out/summary.json").read_text())["vehicles"]["ego"]["impact_speed"]


def assert_replays(vdsim):
    replay = vdsim("replay", "out", "--tolerance", 0)
    assert replay.status == 0 and "equal, bit for bit" in replay.out


def test_it_stops_behind_a_braking_lead_and_that_replays(graph, vdsim):
    run = run_example(graph, "lead_brakes", "--bag")
    assert run.ended() == 0, run.output
    assert_replays(vdsim)


def test_on_snow_it_hits_the_lead_and_that_replays(graph, vdsim):
    run = run_example(graph, "lead_brakes", "--set", "terrain.mu=0.3", "--duration", 7.5, "--bag")
    assert run.ended() == 1, run.output
    verdict = " ".join(run.output.split()).partition("FAILED")[2]
    named = float(re.search(r"hit lead .*? impact speed of ([\d.]+) m/s", verdict)[1])
    # From 20 m/s, braking at 0.3 g from the lead's first braking leaves 5 m/s at the lead's rear.
    assert 5 < named < 19 and named == pytest.approx(impact_speed(), abs=0.01)
    assert_replays(vdsim)


@pytest.mark.parametrize(
    ("scene", "flags"), [("cut_in", ()), ("pedestrian_crossing", ("--set", "process=apart"))]
)
def test_it_passes_the_other_scenes_also_from_a_worker_process(graph, scene, flags):
    run = run_example(graph, scene, *flags)
    assert run.ended() == 0, run.output


@pytest.mark.parametrize("scene", SPEEDS)
def test_a_car_that_never_brakes_crashes(vdsim, scene):
    driver = f"driver={{steer: auto, speed: {SPEEDS[scene]}}}"
    assert vdsim("run", scene, "--set", driver, "-o", "out").status == 1
    assert impact_speed() > 5
