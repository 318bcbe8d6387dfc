"""Roads, actors and events under `vdsim up`, with vehicles in other processes."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from sensor_msgs.msg import LaserScan

from support.busy_roads import (
    GRADE,
    actor_log,
    assert_same_logs,
    at,
    event,
    in_lane,
    scripted,
    summary,
    widening_road,
)
from support.commands import read_log, write
from support.driving import ROOT
from support.ros import PLAYING

UNPACED = ("--realtime-factor", "0", "-o", "up")
CONTROLLER = "--", sys.executable, ROOT / "test/support/controller.py", "odometry", 0, "ego"


def run_alike(vdsim, *flags):
    """Run the scene without ROS, check that it gives what `up` has, and return its outcome."""
    outcome = vdsim("run", "scene_0.yaml", "-o", "run", *flags)
    assert_same_logs("up", "run")
    live, batch = summary("up"), summary("run")
    for name, figures in live["vehicles"].items():  # a sum's last bits depend on its pieces
        figures["distance"] = approx(batch["vehicles"][name]["distance"], rel=1e-12)
    assert live == batch
    return outcome


def test_vehicles_in_workers_meet_actors_and_events_as_in_one_process(graph, vdsim):
    """The lane that ego changes to is not there where it starts."""
    write("walk.csv", "t,x,y\n0,100,6\n3,103,6\n9,103,12\n")
    fleet = [
        scripted("ego", 45, 15, level="L3", process="second"),
        scripted("stopper", 300, 10, process="third", on_collision="stop"),
        scripted("ender", 400, 10, lane=-2, process="second", on_collision="end"),
        scripted("near", 200, 12),
    ]
    actors = [
        {"name": "tail", "start": in_lane(20, 15), "follow": True},
        {"name": "parked", "start": in_lane(320)},
        {"name": "crate", "kind": "object", "start": in_lane(474, lane=-2), "present": False},
        {"name": "walker", "kind": "pedestrian", "recorded": "walk.csv"},
    ]
    events = [
        event("at once", {"who": "ego", "speed": {"min": 14}}, {"who": "crate", "spawn": True}),
        event("never", {"who": "ego", "clearance": {"max": 0.2}}, {"end": "failed"}),
        event("slow", at(0.5), {"who": "ego", "speed": 9, "rate": 3}),
        event("aside", {"after": "slow"}, {"who": "ego", "lane_change": -1, "duration": 2}),
        event("wet", {"after": "aside"}, {"mu": 0.3}, {"who": "near", "speed": 0, "duration": 0}),
        event("jump", at(5.5), {"who": "ego", "teleport": in_lane(150, 9)}),
        event("hit", {"who": "stopper", "collision": {"min": 1}}, {"who": "parked", "speed": 3}),
        event("brake", at(6), {"who": "ego", "speed": 0, "duration": 0}),
    ]
    keys = {"duration": 9, "road": widening_road(), "actors": actors, "events": events}
    up = graph.scene(*fleet, **keys, flags=(*UNPACED, "--bag"))
    assert up.ended() == 1, up.output
    assert run_alike(vdsim).status == 1

    results, ego = summary("up"), read_log("up/ego.csv")
    fired = {each["name"]: each["times"] for each in results["events"]}
    assert (fired["at once"], fired["never"]) == ([0], [])
    assert fired["aside"] + fired["wet"] == approx([0.5 + 6 / 3, 0.5 + 6 / 3 + 2], abs=0.05)
    assert np.interp(5.4, ego["t"], ego["y"]) == approx(-5.25, abs=0.5)
    assert ego["z"] == approx(GRADE * ego["x"], abs=0.05)
    assert 0.15 < -ego["cg_ax"][ego["t"] > 6.2].mean() / 9.81 < 0.4
    assert min(actor_log("up", "tail")["speed"]) < 12
    stopper = results["vehicles"]["stopper"]
    assert (stopper["impact_speed"], stopper["final"]["speed"]) == approx((10, 0), abs=0.2)
    assert (stopper["min_gap"], stopper["min_clearance"]) == (0, 0)
    [failure] = results["verdict"]["checks"]
    assert failure["vehicle"] == "ender" and "hit crate" in failure["message"]

    shutil.move("up", "moved")
    for name in ("walk.csv", "widening.xodr"):
        Path(name).unlink()
    assert "bit for bit" in vdsim("replay", "moved", "-o", "again").out
    assert_same_logs("moved", "again")


def test_a_lidar_in_a_worker_sees_an_actor_until_an_event_ends_the_run(graph, vdsim):
    lidar = {"type": "lidar", "rate": 50, "beams": 3, "fov": 0.02, "range": 50}
    ego = {"process": "second", "start": in_lane(20), "sensors": [lidar]}
    actors = [{"name": "lead", "start": in_lane(30), "length": 4, "center": 2}]
    events = [event("gone", {"gap": {"min": 100}}, {"end": True})]
    scans = graph.listen(LaserScan, "/ego/scan")
    up = graph.scene(ego, road="straight", actors=actors, events=events, flags=("-o", "up"))
    graph.step_until(lambda: scans, scans)
    assert scans[-1].ranges[1] == approx(10, abs=0.01)

    graph.world("spawn_entity", name="box", resource_string="{kind: object, start: {x: 26, y: -2}}")
    graph.until(lambda: scans[-1].ranges[1] == approx(5.5, abs=0.01))  # while it is paused
    for name in ("box", "lead"):
        graph.world("delete_entity", entity=name)
    graph.set_state(PLAYING)
    assert up.ended() == 0, up.output
    assert summary("up")["status"] == "finished"


@pytest.mark.parametrize(("end", "status"), [(True, 0), ("failed", 1)])
def test_an_event_ends_a_lockstep_run_in_mid_period(graph, vdsim, end, status):
    """The vehicle is moved at a tick at which a command comes, which must act before that.

    The expectation is met early, but the run goes on until the event.
    """
    ego = {"blueprint": "f1tenth", "commands": "twist", "process": "second"}
    events = [
        event("back", at(0.4), {"who": "ego", "teleport": {"x": 0, "y": 0}}),
        event("over", at(0.94), {"end": end}),
    ]
    keys = {"actors": [{"name": "lead", "start": {"x": 20, "y": 0, "speed": 1}}], "events": events}
    keys["expect"] = [{"eventually": {"speed": {"min": 0.1}}}] if end is True else []
    flags = "-o", "up", "--bag", *CONTROLLER
    up = graph.scene(ego, lockstep={"period": 0.1}, **keys, flags=flags)
    assert up.ended() == status, up.output
    assert (summary("up")["duration"], summary("up")["verdict"]["passed"]) == (0.94, not status)
    assert ("over has ended the run as failed" in up.output) == bool(status)
    assert "48 recorded states are equal, bit for bit" in vdsim("replay", "up", "-o", "again").out
    assert_same_logs("up", "again")


def test_an_event_that_cannot_be_taken_ends_the_run_with_its_message(graph, vdsim):
    events = [event("aside", at(0.2), {"who": "ego", "lane_change": -1})]
    keys = {"road": widening_road(), "actors": [{"name": "lead", "start": in_lane(90)}]}
    ego = scripted("ego", 5, 10, process="second")
    up = graph.scene(ego, duration=2, events=events, **keys, flags=(*UNPACED, "--bag"))
    assert up.ended() == 2, up.output
    message = "events[0].do[0]: at t = 0.2 s: ego has no lane to its right"
    assert message in up.output and "Traceback" not in up.output
    graph.until(lambda: not up.group())
    assert summary("up")["error"].endswith(message)
    assert run_alike(vdsim).status == 2
    assert "11 recorded states are equal, bit for bit" in vdsim("replay", "up").out
