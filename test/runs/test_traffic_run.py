"""A run in traffic: its logs, its figures, its verdict and its stored scene."""

import csv
import json
from pathlib import Path

import jsonschema
import pytest

from support.commands import write
from support.traffic import CAR_REAR, actor, ego, on, outline_of, scene, simulate
from vdsim_ros import Simulation
from vdsim_ros.spec.core.yaml_text import dump_yaml
from vdsim_ros.spec.schema import json_schema

FIRST_GAP = 40 - CAR_REAR - 3.65


def closing(**keys):
    """Return a scene in which the gap falls by 5 m in each second."""
    lead = actor("lead", on(-1, 60, 15))
    return scene(lead, actor("oncoming", on(1, 900, 10)), vehicle=ego(on(-1, 20, 20)), **keys)


def run(vdsim, keys, *flags):
    outcome = vdsim("run", write("scene.yaml", dump_yaml(keys)), "-o", "out", "--overwrite", *flags)
    return outcome, json.loads(Path("out/summary.json").read_text())


def test_the_summary_has_the_least_values_and_the_log_a_row_for_each_actor_and_tick(vdsim):
    outcome, summary = run(vdsim, closing(duration=4, rate=50))
    assert outline_of(simulate())[0] == pytest.approx(3.65)
    gap = FIRST_GAP - 20
    expected = {"min_gap": gap, "min_ttc": gap / 5, "min_clearance": gap, "impact_speed": 0}
    assert outcome.status == 0
    assert {name: summary["vehicles"]["ego"][name] for name in expected} == pytest.approx(expected)
    assert "lap_times" not in summary["vehicles"]["ego"]
    rows = list(csv.reader(Path("out/actors.csv").read_text().splitlines()))
    assert rows[0] == ["t", "entity", "x", "y", "z", "yaw", "speed"]
    assert [row[1] for row in rows[1:]] == ["lead", "oncoming"] * 201
    assert [float(each) for each in rows[-2] if each != "lead"] == pytest.approx(
        [4, 120, -1.75, 0, 0, 15]
    )


@pytest.mark.parametrize(
    "expectation",
    [
        {"always": {"collision": 0}},
        {"always": {"ttc": {"min": 0.5}}},
        {"finally": {"min_clearance": {"min": 0.1}}},
        {"finally": {"impact_speed": {"max": 4.9}}},
    ],
)
@pytest.mark.parametrize("rate", [200, 1])
def test_a_collision_fails_the_run_with_its_impact_speed_named(vdsim, expectation, rate):
    outcome, summary = run(vdsim, closing(duration=10, rate=rate, expect=[expectation]))
    assert outcome.status == 1
    assert "it hit lead at t = 7.09" in outcome.out
    assert "with an impact speed of 5.00 m/s" in outcome.out
    assert summary["vehicles"]["ego"]["impact_speed"] == pytest.approx(5)


@pytest.mark.parametrize(
    ("end", "expectation", "status"),
    [
        (True, {"always": {"gap": {"min": 19}}}, 0),
        ("failed", {"always": {"gap": {"min": 19}}}, 1),
        (True, {"eventually": {"gap": {"max": 10}}}, 1),
        (True, {"always": {"gap": {"min": 19}}, "until": 5}, 1),
        (True, {"always": {"gap": {"min": 0}}, "from": 5}, 1),
    ],
)
def test_an_event_ends_the_run_and_passes_nothing_that_was_not_seen(
    vdsim, end, expectation, status
):
    events = [
        {"name": "over", "when": {"t": 3}, "do": {"end": end}},
        {"when": {"t": 9}, "do": {"mu": 1}},
    ]
    outcome, summary = run(vdsim, closing(duration=10, events=events, expect=[expectation]))
    assert (outcome.status, summary["duration"]) == (status, 3)
    assert summary["events"] == [{"name": "over", "times": [3]}, {"name": "event 2", "times": []}]
    assert "event 2 never fired" in outcome.out


def test_a_runs_own_scene_and_its_actors_log_give_the_same_run_again(vdsim):
    events = [{"name": "slow", "when": {"gap": {"max": 25}}, "do": {"who": "lead", "speed": 10}}]
    keys = closing(duration=4, events=events, terrain={"mu": 0.8})
    _, summary = run(vdsim, keys, "--set", "lead.start.s=55", "--set", "slow.do.rate=1")
    stored = Simulation("out/scene.yaml")
    stored.advance(4)
    assert stored.state("ego") == summary["vehicles"]["ego"]["final"]
    played = [{"name": name, "recorded": "out/actors.csv"} for name in ("lead", "oncoming")]
    again = Simulation(keys | {"actors": played, "events": []})
    again.advance(4)
    assert again.state("ego")["min_gap"] == pytest.approx(stored.state("ego")["min_gap"])


def test_the_schema_takes_a_scene_in_traffic_and_refuses_a_misspelt_action():
    event = {
        "when": {"any": [{"gap": {"max": 3}}, {"t": 2}]},
        "do": [{"who": "lead", "follow": True}],
    }
    keys = closing(events=[event], terrain={"verge_mu": 0.3})
    keys["fleet"][0]["route"] = [0, {"road": "0", "lane": -2}]
    validator = jsonschema.Draft7Validator(json_schema())
    validator.validate(keys)
    event["do"] = {"who": "lead", "sped": 3}
    assert not validator.is_valid(keys)
