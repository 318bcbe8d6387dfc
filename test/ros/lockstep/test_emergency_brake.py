"""The example `emergency_brake.py` in the shipped scenes with traffic, and in scenarios."""

import json
import re
from pathlib import Path

import pytest
from vision_msgs.msg import Detection3DArray

from support.commands import read_log, write
from support.example_scenarios import EMERGENCY_BRAKE, MY_CAR, SCENARIOS, follow, standing_car
from support.ros import LOCKSTEP_TIMEOUT, stamp_of

SPEEDS = {"lead_brakes": 20, "cut_in": 30, "pedestrian_crossing": 11}


def run_example(graph, scene, *flags, output="out", arguments=()):
    lockstep = "--lockstep", "--set", f"lockstep.timeout={LOCKSTEP_TIMEOUT}"
    return graph.up(scene, *lockstep, *flags, "-o", output, "--", *EMERGENCY_BRAKE, *arguments)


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


def test_it_finds_a_bare_scenarios_ego_and_stops_before_the_standing_car(graph):
    run = run_example(graph, SCENARIOS / "standing_car.xosc", "--param=TimeToCollision_s=2.5")
    assert run.ended() == 0, run.output
    log = read_log("out/Ego.csv")
    assert log["speed"][-1] < 0.01 and log["gap"][-1] == pytest.approx(2, abs=0.5)  # its GAP


def test_in_my_car_it_hits_a_runner_whom_no_brake_can_avoid(graph):
    suite = SCENARIOS / "suite" / "crossing_pedestrian.xosc"
    run = run_example(graph, suite, "--case", 8, "--with", MY_CAR)
    assert run.ended() == 1, run.output
    # From the runner's first step, there are 1.2 s at 70 km/h. Braking at 1 g leaves 9.6 m/s.
    assert "hit Pedestrian" in " ".join(run.output.split()) and 9 < impact_speed() < 19.8


def test_a_subscriber_that_is_there_before_the_start_gets_no_earlier_reading(graph):
    readings = graph.listen(Detection3DArray, "/ego/objects")
    # The loop begins only once the worker is there, so the subscription is known by then.
    run = run_example(
        graph, "lead_brakes", "--set=process=apart", "--set=expect=[]", "--duration=0.2"
    )
    assert run.ended() == 0, run.output
    graph.until(lambda: readings)
    assert stamp_of(readings[0]) == 50_000_000  # the sensor's second, at 20 Hz


def test_it_follows_a_new_path_past_the_car_with_the_same_result_each_time(graph):
    # The path has the most poses that one can have, so DDS sends it in pieces.
    scenario = standing_car({0.5: follow((25, -1.75), (30, -1.75), (60, -5.25), (3000, -5.25))})
    for output in ("first", "second"):
        run = run_example(graph, scenario, "--duration", 5.5, output=output)
        assert run.ended() == 0, run.output
    log = read_log("first/Ego.csv")
    assert log["y"][-1] == pytest.approx(-5.25, abs=0.05) and log["speed"].min() > 13.5
    assert Path("first/Ego.csv").read_bytes() == Path("second/Ego.csv").read_bytes()


@pytest.mark.parametrize(
    ("names", "arguments", "chosen"),
    [
        (["first", "ego"], (), "ego"),
        (["only"], (), "only"),
        (["ego", "other"], ("--ros-args", "-r", "__ns:=/other"), "other"),
        (["first", "second"], (), None),
    ],
)
def test_which_vehicle_it_drives(graph, names, arguments, chosen):
    fleet = [
        {"name": name, "blueprint": "sedan", "commands": "ackermann"}
        | {"start": {"road": 0, "lane": -1 - index, "s": 20}}
        for index, name in enumerate(names)
    ]
    example = graph.start(*EMERGENCY_BRAKE, *arguments)
    graph.up(write("scene.yaml", json.dumps({"road": "straight", "rate": 50, "fleet": fleet})))
    if chosen is None:
        assert example.ended() == 1 and "choose one of /first, /second" in example.output
    else:
        driven = graph.until(
            lambda: [n for n in names if graph.node.count_publishers(f"/{n}/drive")]
        )
        assert driven == [chosen]
