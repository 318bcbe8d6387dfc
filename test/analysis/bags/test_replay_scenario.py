"""Replaying the bag of a scenario, with an ego and without."""

import pytest

from support.commands import write
from support.example_scenarios import SCENARIOS, standing_car

CUT_IN = SCENARIOS / "cut_in.xosc"


@pytest.mark.parametrize(("ego", "states"), [("Ego", 401), ("none", 2 * 401)])
def test_it_replays_bit_for_bit(vdsim, ego, states):
    assert vdsim("run", CUT_IN, "--ego", ego, "--duration", 2, "--bag", "-o", "out").status == 0
    replay = vdsim("replay", "out")
    assert replay.status == 0 and f"{states} recorded states are equal, bit for bit" in replay.out


def test_without_an_ego_an_actor_that_moves_otherwise_is_a_difference(vdsim):
    vdsim("run", CUT_IN, "--ego=none", "--duration", 2, "--bag", "-o", "out")
    changes = "--set=scenario.ego=none", "--set=LaneChange_s=3"
    replay = vdsim("replay", "out", "--scene", CUT_IN, *changes)
    assert replay.status == 1 and "first difference at t = 1.0" in replay.out
    assert "Cutter is up to" in replay.out and "Ego is up to" not in replay.out


def test_without_an_ego_an_actor_that_has_gone_is_a_difference(vdsim):
    file = standing_car({})
    vdsim("run", file, "--ego=none", "--duration", 1, "--bag", "-o", "out")
    event = "{when: {t: {min: 0.5}}, do: {who: Target, delete: true}}"
    scene = write("gone.yaml", f"{{scenario: {{file: {file}, ego: none}}, events: [{event}]}}")
    replay = vdsim("replay", "out", "--scene", scene)
    assert replay.status == 1 and "Target's presence is 0.0" in replay.out
