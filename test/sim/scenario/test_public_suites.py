"""The public Euro NCAP and ALKS scenarios, against the motion that esmini gives them."""

import csv
import json

import numpy as np
import pytest
from pytest import approx

from support.driving import reference
from vdsim_ros import Simulation
from vdsim_ros.analysis.sweep.case import shared_terrain
from vdsim_ros.sim.scenario.story_player import FIRST_COLLISION
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.spec.scene.resolve import load_scene

PARKED = "ObstructionLarge", "ObstructionSmall"
HIDDEN_CYCLISTS = "CBFA_50_50kph", "CBNA_50_50kph", "CBNAO_50_50kph"
"""In these, the expected motion has the parked cars where they do not hide the cyclist."""


def table(name):
    with (reference("scenarios") / "expected" / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def play(row, **options):
    """Return a finished simulation, and each actor's rows of t, x, y and yaw."""
    scene = load_scene(reference("scenarios") / row["file"], Options(**options))
    sim, pieces = Simulation(scene, terrain=shared_terrain(scene.terrain)), {}

    def note(times, names, signals):
        for index, name in enumerate(names):
            pieces.setdefault(name, []).append(np.c_[times, signals[:, index, [0, 1, 3]]])

    note(np.zeros(1), sim.actors.names, sim.actors.signals[None].copy())
    sim.scenario.watchers.append(note)
    sim.advance(scene.clock.duration)
    return sim, {name: np.vstack(rows) for name, rows in pieces.items()}


def of_suite(suite):
    return [row for row in table("index") if row["file"].startswith(suite)]


def check_motion(row, logs, until):
    expected = [each for each in table(row["name"]) if float(each["t"]) <= until]
    for name in {each["entity"] for each in expected}:
        if row["name"] not in HIDDEN_CYCLISTS or name not in PARKED:
            own = [[each[key] for key in "txy"] for each in expected if each["entity"] == name]
            t, x, y = np.array(own, float).T
            ours = np.interp(t, logs[name][:, 0], logs[name][:, 1] + 1j * logs[name][:, 2])
            allowed = 0.15 + 2 * float(row["step_spread_m"])
            assert abs(ours - (x + 1j * y)).max() < allowed, (row["name"], name)


@pytest.mark.parametrize(("suite", "count"), [("ncap", 18), ("alks", 15)])
def test_actors_move_collide_and_end_as_in_esmini(suite, count):
    rows = of_suite(suite)
    assert len(rows) == count
    for row in rows:
        sim, logs = play(row, settings={"scenario.ego": "none"})
        collisions = [float(row["first_collision_s"])] if row["first_collision_s"] else []
        assert sim.time == approx(float(row["end_s"]), abs=0.1), row["name"]
        assert list(sim.fired.get(FIRST_COLLISION, ())) == approx(collisions, abs=0.05), row["name"]
        check_motion(row, logs, min(collisions, default=sim.time))


def test_an_ego_without_a_controller_collides_when_the_actor_does():
    for row in of_suite("ncap"):
        sim, _ = play(row, level="L3")
        assert sim.hits[0].t == approx(float(row["first_collision_s"]), abs=0.15), row["name"]


@pytest.mark.parametrize("name", HIDDEN_CYCLISTS)
def test_parked_cars_stand_in_a_row_between_the_ego_and_the_cyclist(name):
    [row] = [each for each in of_suite("ncap") if each["name"] == name]
    starts = {key: log[0] for key, log in play(row, settings={"scenario.ego": "none"})[1].items()}
    ego, cyclist, large, small = (starts[key] for key in ("Ego", "VRU", *PARKED))
    # The ego drives along x, and the cyclist along y.
    assert ego[1] < large[1] < cyclist[1]
    assert small[1] == approx(large[1], abs=0.02)
    aside = [np.sign(cyclist[2] - ego[2]) * (each[2] - ego[2]) for each in (large, small)]
    assert 3 < aside[0] < aside[1]


def test_a_run_without_an_ego_lists_the_first_collision(tmp_path, vdsim):
    [row] = [each for each in of_suite("ncap") if each["name"] == "CCRs_50kph"]
    file = reference("scenarios") / row["file"]
    assert vdsim("run", file, "--ego", "none", "-o", tmp_path / "out").status == 0
    events = json.loads((tmp_path / "out" / "summary.json").read_text())["events"]
    [times] = [each["times"] for each in events if each["name"] == FIRST_COLLISION]
    assert times == approx([float(row["first_collision_s"])], abs=0.05)
