"""The scenarios in `examples/scenarios/` do what they say, here with an ego that never brakes."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest

from support.example_scenarios import LANE_WIDTH, MY_CAR, SCENARIOS
from vdsim_ros import Simulation
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.spec.scene.resolve import load_scene

NAMES = "standing_car", "braking_lead", "cut_in", "crossing_pedestrian"
EGO_FRONT = 3.65  # m from its origin
TICKS = 0.011  # s; a trigger and a collision are each noticed at the next tick


def played(vdsim, name, **parameters):
    """Play a scenario without an ego, and return its events' times and each entity's columns."""
    flags = [f"--param={key}={value}" for key, value in parameters.items()]
    outcome = vdsim("run", SCENARIOS / f"{name}.xosc", "--ego=none", *flags, "-o", "out")
    assert outcome.status == 0 and "warning" not in outcome.err
    events = json.loads(Path("out/summary.json").read_text())["events"]
    columns = {}
    for row in csv.DictReader(Path("out/actors.csv").read_text().splitlines()):
        own = columns.setdefault(row.pop("entity"), {})
        for key, value in row.items():
            own.setdefault(key, []).append(float(value))
    return {each["name"]: each["times"][0] for each in events if each["times"]}, columns


def at(columns, signal, time):
    return np.interp(time, columns["t"], columns[signal])


def test_every_file_passes_check_without_a_warning_also_with_my_car(vdsim):
    playable = [*SCENARIOS.glob("*.xosc"), *SCENARIOS.glob("suite/*.xosc")]
    assert len(playable) == 2 * len(NAMES)
    for arguments in ((MY_CAR, *SCENARIOS.rglob("*.xosc")), (*playable, "--with", MY_CAR)):
        outcome = vdsim("check", *arguments)
        assert (outcome.status, outcome.err) == (0, "")


@pytest.mark.parametrize("name", NAMES)
def test_an_ego_that_never_brakes_collides_in_every_case_of_the_suite(name):
    for case in range(9):
        settings = {"scenario": {"file": str(SCENARIOS / "suite" / f"{name}.xosc"), "case": case}}
        scene = load_scene(MY_CAR, Options(settings=settings))
        assert scene.scenario.case == (case, 9)
        sim = Simulation(scene)
        collided = any(
            rows["ego"][:, sim.car("ego").signals.index("collision")].any()
            for rows in list(sim.record(20))
        )
        assert collided and sim.over, case


def test_the_standing_car_is_reached_after_the_time_to_collision(vdsim):
    events, columns = played(vdsim, "standing_car", Speed_kph=72, TimeToCollision_s=3)
    assert events["the first collision"] == pytest.approx(3, abs=TICKS)
    assert set(columns["Target"]["speed"]) == {0} and columns["Ego"]["speed"][0] == 20
    assert events["the stop trigger"] == pytest.approx(3.5, abs=TICKS)


def test_the_friction_parameter_scales_the_roads():
    sim = Simulation(SCENARIOS / "standing_car.xosc", settings={"Friction": 0.3})
    assert sim.friction_factor == 0.3


def test_the_lead_brakes_after_a_second_from_its_headway(vdsim):
    events, _ = played(vdsim, "braking_lead", Speed_kph=72, Headway_s=0.5, Deceleration_mps2=5)
    assert events["lead brakes"] == 1
    assert events["the first collision"] == pytest.approx(1 + math.sqrt(2 * 10 / 5), abs=TICKS)


def test_the_cutter_changes_lanes_at_the_gap(vdsim):
    events, columns = played(vdsim, "cut_in", Speed_kph=108, CutterSpeed_kph=72, Gap_m=30)
    assert events["cutter changes lanes"] == pytest.approx(1, abs=TICKS)
    beside = [at(columns["Cutter"], "y", t) - at(columns["Ego"], "y", t) for t in (1, 2, 3.02)]
    assert beside == pytest.approx([-LANE_WIDTH, -LANE_WIDTH / 2, 0], abs=0.03)
    # Its way across is 0.2 m longer than the way along, which takes 0.02 s off the 30 m.
    assert events["the first collision"] == pytest.approx(1 + 29.8 / 10, abs=TICKS)


def test_the_pedestrian_is_hidden_at_first_and_is_met_by_the_middle_of_the_front(vdsim):
    events, columns = played(vdsim, "crossing_pedestrian", Speed_kph=36, Walking_kph=7.2)
    time = events["the first collision"]
    assert time - events["pedestrian steps out"] == pytest.approx(4 / 2, abs=TICKS)
    ego, pedestrian = columns["Ego"], columns["Pedestrian"]
    assert at(pedestrian, "y", time) == pytest.approx(at(ego, "y", time), abs=0.03)
    assert at(pedestrian, "x", time) - at(ego, "x", time) == pytest.approx(
        EGO_FRONT + 0.25, abs=0.06
    )

    sim = Simulation(
        MY_CAR, settings={"scenario.file": str(SCENARIOS / "crossing_pedestrian.xosc")}
    )
    assert len(sim.sense("ego", "objects")) == 1  # the van
    sim.advance(4)
    assert len(sim.sense("ego", "objects")) == 2
