"""`vdsim sweep` over roads, actors and events."""

import csv
import json
from pathlib import Path

import numpy as np
from pytest import approx

from support.busy_roads import at, event, in_lane, scripted, widening_road
from support.commands import write
from support.driving import SEDAN

NOSE = (SEDAN.chassis.wheelbase + SEDAN.chassis.length) / 2
LEAD = {
    "name": "lead",
    "center": 2,
    "length": 4,
    "start": in_lane(50, 10),
}  # its tail is its origin
BRAKES = event("brakes", at(0), {"who": "lead", "speed": 0, "rate": 5})


def sweep(vdsim, *flags, output="out", **keys):
    """Sweep a scene in which ego keeps 10 m/s from s = 10, and return the status and the rows."""
    scene = {"duration": 3, "road": "straight", "fleet": [scripted("ego", 10, 10)]}
    write("scene.yaml", json.dumps(scene | {"actors": [LEAD], "events": [BRAKES]} | keys))
    outcome = vdsim("sweep", "scene.yaml", "-o", output, *flags)
    with Path(output, "results.csv").open() as file:
        return outcome, list(csv.DictReader(file))


def test_the_safety_figures_follow_from_the_actors_start_and_its_braking(vdsim):
    flags = "--grid", "lead.start.s=28,50", "--grid", "events.0.do.0.rate=4,10"
    outcome, rows = sweep(vdsim, *flags, "--metric", "min:gap", "--metric", "final:lane_offset")
    assert (outcome.status, len(rows)) == (0, 4)
    for row in rows:
        figures = {name: float(row[name]) for name in list(row)[:-2] if row[name]}
        stands_at = figures["lead.start.s"] + 10**2 / (2 * figures["events.0.do.0.rate"])
        gap = max(stands_at - (10 + 3 * 10 + NOSE), 0)
        for name in ("min_gap", "min:gap", "min_clearance"):
            assert figures[name] == approx(gap, abs=0.05)
        assert figures["min_ttc"] == approx(gap / 10, abs=0.01)
        assert figures["impact_speed"] == approx(0 if gap else 10, abs=0.05)
        assert figures["final:lane_offset"] == approx(0, abs=1e-3)


def test_roads_and_their_friction_give_the_same_on_any_number_of_threads(vdsim):
    """There are more roads than the caches hold, and the threads use them at the same time."""
    stop = event("stop", at(0), {"who": "ego", "speed": 0, "duration": 0})
    flags = "--grid", "terrain.mu=0.2,0.4", "--grid", f"road=straight,motorway,{widening_road()}"
    flags += "--grid", "lead.start.s=50,60"
    (_, rows), (_, alone) = (
        sweep(vdsim, *flags, "--threads", count, output=f"on_{count}", events=[stop], duration=7)
        for count in (6, 1)
    )
    assert rows == alone and {row["verdict"] for row in rows} == {"passed"}
    by_friction_and_road = np.reshape([float(row["distance"]) for row in rows], (2, 3, 2))
    straight, motorway, uphill = by_friction_and_road.transpose(1, 0, 2)
    assert straight == approx(motorway) and (uphill < straight).all()  # the motorway begins level
    assert (straight[0] > 1.5 * straight[1]).all()


def test_what_events_have_to_say_is_in_the_cases_row(vdsim):
    events = [
        event("gone", at(1), {"who": "lead", "delete": True}),
        event("late", at(2), {"who": "lead", "speed": 1}),
        event("near", {"gap": {"max": 20}}, {"end": "failed"}),
    ]
    outcome, (near, far) = sweep(vdsim, "--grid", "lead.start.s=20,50", events=events)
    assert (outcome.status, near["verdict"], far["verdict"]) == (1, "failed", "passed")
    assert near["message"].startswith("no event fails the run: near has ended the run")
    assert "lead is not present" in far["message"] and "not present" not in outcome.err


def test_a_safety_metric_needs_no_road_or_actor(vdsim):
    fleet = [
        {"name": name, "blueprint": "sedan", "start": {"x": x}}
        for name, x in (("ego", 0), ("other", 20))
    ]
    keys = {"road": None, "actors": [], "events": [], "fleet": fleet, "duration": 0.1}
    _, rows = sweep(vdsim, "--grid", "other.start.x=20,30", "--metric", "min:gap", **keys)
    gaps = [float(row["ego.min:gap"]) for row in rows]
    assert gaps == approx([x - SEDAN.chassis.length for x in (20, 30)], abs=0.01)


def test_the_standard_tests_refuse_a_road_and_traffic(vdsim):
    for setting in ("road=straight", "terrain={type: road, road: {file: straight}}", "actors=[]"):
        outcome = vdsim("validate", "sedan", "--set", setting)
        assert outcome.status == 2 and f"--set {setting.partition('=')[0]}: " in outcome.err


def test_a_case_says_which_events_never_fired(vdsim):
    _, rows = sweep(vdsim, "--grid", "brakes.delay=1,5")
    assert [row["message"] for row in rows] == ["", "brakes never fired"]
