"""`vdsim replay` of scenes with roads, actors and events."""

import json
import shutil
from pathlib import Path

from pytest import approx

from support.bags import read_bag, record, scene_file
from support.busy_roads import (
    LOWER,
    actor_log,
    assert_same_logs,
    at,
    event,
    flyover,
    in_lane,
    scripted,
    widening_road,
)
from support.commands import read_log, write
from support.late_bags import metres_apart, once, record_late, stream

LEAD = {"name": "lead", "start": in_lane(60, 10), "follow": True}
BRAKES = event("brakes", {"who": "ego", "x": {"min": 15}}, {"who": "lead", "speed": 0, "rate": 5})


def test_a_bag_holds_its_map_its_projector_and_its_recordings(vdsim):
    write("town/walk.csv", "t,x,y\n0,440,703\n2,440,697\n")
    ego = {"start": {"lanelet": 1, "s": 5, "speed": 10}, "driver": {"speed": 10, "steer": "auto"}}
    actors = [{"name": "walker", "kind": "pedestrian", "recorded": "town/walk.csv"}]
    events = [event("stop", {"gap": {"max": 30}}, {"who": "ego", "speed": 0})]
    keys = {"duration": 2, "road": flyover(), "actors": actors, "events": events}
    scene = scene_file(ego | {"sensors": [{"type": "gnss"}]}, **keys)
    assert vdsim("run", scene, "-o", "plain").status == 0
    assert vdsim("run", scene, "-o", "out", "--bag").status == 0
    assert_same_logs("plain", "out")
    shutil.move("out/bag", "moved")
    shutil.rmtree("town")
    outcome = vdsim("replay", "moved", "-o", "again", "--bag")
    assert "101 recorded states are equal, bit for bit" in outcome.out
    assert_same_logs("out", "again")
    assert read_log("again/ego.csv")["speed"][-1] < 8

    recorded, replayed = read_bag("moved"), read_bag("again/bag")
    assert [json.loads(each[1].data)["kind"] for each in recorded["/vdsim/actions"]] == ["end"]
    assert [each[2] for each in recorded["/ego/gnss"]] == [
        each[2] for each in replayed["/ego/gnss"]
    ]
    assert replayed["/ego/gnss"][0][1].altitude == approx(LOWER, abs=0.01)


def test_spawned_vehicles_and_actors_replay_also_with_changed_options(vdsim):
    script = {
        10: lambda sim: sim.spawn(scripted("guest", 100, 10, lane=-2)),
        20: lambda sim: sim.spawn_actor(
            {"name": "tail", "start": in_lane(80, 12, -2), "follow": True}
        ),
        30: lambda sim: sim.do("guest", speed=5),
        40: lambda sim: sim.teleport("tail", 70, -5.25, speed=3),
        50: lambda sim: sim.delete("tail"),
    }
    keys = {"road": widening_road(), "actors": [LEAD], "events": [BRAKES]}
    record(scene_file(scripted("ego", 10, 10), **keys), 100, script)
    assert "191 recorded states are equal, bit for bit" in vdsim("replay", "out", "-o", "same").out
    assert_same_logs("out", "same")

    changes = "lead.start.s=70", "brakes.delay=0.2", "events.0.do.0.rate=2", "guest.level=K"
    outcome = vdsim("replay", "out", "-o", "other", *(f"--set={each}" for each in changes))
    assert outcome.status == 1 and "first difference at t = 0 s: ego's " in outcome.out
    assert metres_apart(outcome) == 0 < metres_apart(outcome, "guest")
    lead = actor_log("other", "lead")
    assert (lead["x"][0], lead["speed"][-1]) == approx((70, 10 - 2 * 1.3), abs=0.05)


def test_a_bag_of_a_scene_that_only_events_drive_replays(vdsim):
    events = [event("moved", at(0.5), {"who": "ego", "teleport": {"x": 9, "y": 0, "speed": 4}})]
    assert vdsim("run", scene_file({}, duration=1, events=events), "-o", "out", "--bag").status == 0
    outcome = vdsim("replay", "out", "-o", "again")
    assert outcome.status == 0 and "bit for bit" in outcome.out
    assert read_log("again/ego.csv")["x"][-1] == approx(11, abs=0.1)


def test_a_foreign_bag_meets_the_same_actors_and_events(vdsim):
    """The recorder began late, but before any command, so the start is as the scene says."""
    wet = event("wet", at(1), {"mu": 0.3})
    keys = {"road": widening_road(), "actors": [LEAD], "events": [BRAKES, wet]}
    scene = scene_file({"start": in_lane(10, 10)}, **keys)
    record_late(scene, 3, once(1.5, "brake", 1.0), states_from=0.4)
    outcome = vdsim("replay", "theirs", "--scene", scene, "-o", "again")
    assert outcome.status == 0 and "bit for bit" in outcome.out, outcome.out
    assert_same_logs("out", "again")


def test_a_foreign_bag_needs_no_estimate_for_what_events_did_before_its_commands(vdsim):
    moved = event("moved", at(0.5), {"who": "ego", "teleport": in_lane(30, 5)}, {"mu": 0.3})
    scene = scene_file({"start": in_lane(10, 10)}, road="straight", actors=[LEAD], events=[moved])
    record_late(scene, 3, stream(1.5, 3, "throttle", lambda t: [1.0]), states_from=1)
    outcome = vdsim("replay", "theirs", "--scene", scene, "-o", "again")
    assert outcome.status == 0 and "bit for bit" in outcome.out, outcome.out
    assert_same_logs("out", "again")


def test_a_foreign_bag_that_began_under_way_is_placed_on_its_storey(vdsim):
    actors = [{"name": "above", "start": {"lanelet": 2, "s": 5, "speed": 3}}]
    scene = scene_file(
        {"start": {"lanelet": 1, "s": 88, "speed": 10}}, road=flyover(), actors=actors
    )
    record_late(scene, 3, stream(0, 3, "throttle", lambda t: [0.3]), states_from=1.1)
    outcome = vdsim("replay", "theirs", "--scene", scene, "-o", "again")
    assert "starts from its recorded state" in outcome.out and metres_apart(outcome) < 0.2
    assert "may differ from the recorded run" in outcome.out
    assert read_log("again/ego.csv")["z"] == approx(LOWER, abs=0.02)
    assert Path("again/actors.csv").read_bytes() == Path("out/actors.csv").read_bytes()
