"""Collisions are found along the motion, so that `rate` changes no verdict and no count."""

import math

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from support.commands import read_log, write
from support.driving import DATA, SEDAN, lone, recorded
from vdsim_ros import Batch, Simulation, Vehicle
from vdsim_ros.runs.run import Run

BODY = Vehicle.preset("f1tenth").checked().chassis
NOSE = (BODY.wheelbase + BODY.length) / 2
SEDAN_NOSE = (SEDAN.chassis.wheelbase + SEDAN.chassis.length) / 2
CLIFF = {"type": "ramp", "start": 25, "length": 0.01, "height": 1, "lip": 20}
FAST = {"blueprint": "f1tenth", "start": {"speed": 8}, "driver": {"speed": 8}}
every_rate = pytest.mark.parametrize("rate", [0.5, 5, 7, 50, 60, 200, 1000])


def thin_wall(kind):
    """The keys of a scene and of a fleet entry, with a wall whose face is at x = 8.575."""
    if kind == "box":
        return {"obstacles": [{"box": {"x": 8.6, "y": 0, "length": 0.05, "width": 4}}]}, {}
    if kind == "map":
        Image.fromarray(np.tile(np.uint8([0, 254]), (80, 1))).save("map.pgm")
        keys = "image: map.pgm\nresolution: 0.05\norigin: [8.575, -2, 0]\n"
        return {"map": write("map.yaml", keys)}, {}
    road = write("road.csv", "x,y,width\n0,-50,17.15\n0,50,17.15")
    return {}, {"track": road, "start": {"x": 0, "y": 0, "yaw": 0, "speed": 8}}


def judged(scene, **entry):
    sim = lone(scene, **entry)
    with Run(sim) as run:
        for piece in sim.record(sim.scene.batch_duration):
            run.add("ego", piece["ego"])
    return run


def test_a_small_car_hits_a_thin_wall_between_two_ticks(vdsim):
    outcome = vdsim("run", DATA / "through_wall.yaml", "-o", "out")
    assert outcome.status == 1
    assert "hit a box at t = 1.02 s" in outcome.out
    assert read_log("out/ego.csv")["collision"].tolist() == [0] * 11 + [1]


@every_rate
@pytest.mark.parametrize("kind", ["box", "map", "track"])
def test_a_thin_wall_is_hit_once_and_shows_in_that_tick(rate, kind):
    scene, entry = thin_wall(kind)
    sim = lone(scene | {"rate": rate}, **FAST | entry)
    run, when = recorded(sim, 4), (8.575 - NOSE) / 8
    assert [hit.t for hit in sim.hits] == [approx(when + 0.01, abs=0.011)]
    assert when - 1e-3 <= run["t"][np.argmax(run["collision"])] <= when + 1 / rate + 1e-3
    assert run["t"][run["collision"] > 0].max() <= when + (BODY.length + 0.05) / 8 + 1 / rate + 0.01


@every_rate
def test_advancing_without_a_log_finds_the_same_hit(rate):
    scene = thin_wall("box")[0] | {"rate": rate}
    logged, unlogged = lone(scene, **FAST), lone(scene, **FAST)
    recorded(logged, 4)
    unlogged.advance(4)
    assert unlogged.hits == logged.hits != []


@every_rate
@pytest.mark.parametrize("reaction", ["stop", "end"])
def test_it_stops_at_the_wall_and_touches_no_cone_behind_it(rate, reaction):
    cones = write("cones.csv", "tag,x,y\norange,8.8,0\norange,9.2,0")
    scene = thin_wall("box")[0] | {"rate": rate, "cones": cones}
    sim = lone(scene, on_collision=reaction, **FAST)
    sim.advance(4)
    end = sim.state("ego")
    assert (end["x"] + NOSE, end["cones_hit"], end["collision"]) == (approx(8.6, abs=0.026), 0, 1)
    assert bool(sim.ended) == (reaction == "end")


@every_rate
def test_cones_on_a_tight_circle_are_counted_by_the_arc_and_not_the_chord(rate):
    keys = {"start": {"speed": 3}, "driver": {"speed": 3, "steer": 0.2}, "level": "K"}
    radius = BODY.wheelbase / math.tan(0.2)
    inside = radius - BODY.width / 2 - 0.114
    rows = [
        f"orange,{each * math.sin(angle)},{radius - each * math.cos(angle)}"
        for angle in np.linspace(1, 5.5, 7)
        for each in (inside + 0.004, inside - 0.004)
    ]
    cones = write("cones.csv", "\n".join(["tag,x,y", *rows]))
    sim = lone({"rate": rate, "cones": cones}, "f1tenth", **keys)
    assert recorded(sim, 4)["cones_hit"][-1] == sim.state("ego")["cones_hit"] == 7


@every_rate
@pytest.mark.parametrize(("late", "meet"), [(0.0, True), (0.8, True), (0.9, False)])
def test_crossing_cars_meet_only_if_they_are_there_at_once(rate, late, meet):
    """The first one's tail has left the other's way once that is its length and width behind."""
    crossing = {"x": 8.3, "y": -8.3 - late, "yaw": math.pi / 2, "speed": 8}
    fleet = [FAST | {"name": "ego"}, FAST | {"name": "other", "start": crossing}]
    sim = Simulation({"rate": rate, "fleet": fleet}, level="K")
    sim.advance(2)
    assert (late < BODY.length + BODY.width) == meet
    assert [(hit.vehicle, hit.what) for hit in sim.hits] == [
        ("ego", "other"),
        ("other", "ego"),
    ] * meet


@every_rate
def test_a_teleport_across_a_wall_hits_nothing(rate):
    sim = lone(thin_wall("box")[0] | {"rate": rate}, "f1tenth", driver={"speed": 0})
    sim.advance(2)
    sim.teleport("ego", 20, 0)
    sim.advance(2)
    assert sim.hits == []


@pytest.mark.parametrize("rate", [5, 200])
def test_a_batch_stops_each_vehicle_at_the_wall(rate):
    entry = {"name": "ego", "blueprint": "f1tenth", "on_collision": "end", "start": {"speed": 8}}
    scene = thin_wall("box")[0] | {"rate": rate, "fleet": [entry]}
    batch = Batch(scene, 3, commands=["speed"], signals=["x", "collision"], period=1)
    batch.reset(x=[0, 3, 9])
    seen = batch.rollout(np.full((2, 1), 8.0))[-1]
    assert seen[:2, 0] + NOSE == approx(8.6, abs=0.026)
    assert seen[:, 1].tolist() == [1, 1, 0]


@every_rate
@pytest.mark.parametrize(("y", "reached"), [(0.09, True), (0.11, False)])
def test_a_goal_is_reached_between_two_ticks(rate, y, reached):
    expect = [{"reach": {"x": 8.7, "y": y, "radius": 0.1}}]
    assert judged({"rate": rate, "duration": 2, "expect": expect}, **FAST).passed == reached


@every_rate
@pytest.mark.parametrize(
    ("expect", "passes"),
    [
        ({"always": {"collision": 0}, "until": 0.98}, True),
        ({"always": {"collision": 0}, "until": 1.06}, False),
        ({"always": {"collision": 0}, "from": 1.06}, False),
        ({"always": {"collision": 0}, "from": 1.15}, True),
        ({"always": {"collision": 0}, "from": 1.2}, True),
        ({"eventually": {"cones_hit": 1}, "until": 1.48}, False),
        ({"eventually": {"cones_hit": 1}, "until": 1.55}, True),
        ({"reach": {"x": 8.9, "y": 0, "radius": 0.1, "by": 1.07}}, False),
        ({"reach": {"x": 8.9, "y": 0, "radius": 0.1, "by": 1.15}}, True),
        ({"eventually": {"x": {"min": 8.2, "max": 8.5}}}, True),
        ({"finally": {"x": {"min": 8.5, "max": 8.85}}, "until": 1.1}, True),
        ({"rms": {"x": {"min": 4.55, "max": 4.7}}, "until": 1}, True),
    ],
    ids=str,
)
def test_a_window_means_the_same_wherever_the_ticks_fall(rate, expect, passes):
    """At 8 m/s it is in the wall from 1.02 s to 1.09 s, and at the cone after 1.51 s."""
    cones = write("cones.csv", f"tag,x,y\norange,{8 * 1.51 + NOSE + 0.114},0")
    scene = thin_wall("box")[0] | {"rate": rate, "duration": 2, "expect": [expect]}
    scene |= {"cones": cones} if "cones_hit" in str(expect) else {}
    assert judged(scene, **FAST).passed == passes


@every_rate
@pytest.mark.parametrize(("duration", "passes"), [(1.0, True), (1.01, True), (1.05, False)])
@pytest.mark.parametrize("by", ["always", "until", "on_collision"])
def test_a_duration_is_judged_to_its_end_and_no_further(rate, duration, passes, by):
    window = {"until": duration} if by == "until" else {}
    expect = [] if by == "on_collision" else [{"always": {"collision": 0}} | window]
    scene = thin_wall("box")[0] | {"rate": rate, "duration": duration, "expect": expect}
    assert judged(scene, on_collision="report" if expect else "end", **FAST).passed == passes


@every_rate
@pytest.mark.parametrize(("spare", "passes"), [(-0.03, True), (0.03, False)])
def test_a_halt_counts_if_it_is_within_the_duration(rate, spare, passes):
    scene = {"rate": rate, "terrain": CLIFF, "duration": (25 - SEDAN_NOSE) / 10 + spare}
    assert judged(scene, start={"speed": 10}, driver={"speed": 10}).passed == passes


@every_rate
@pytest.mark.parametrize(("spare", "passes"), [(-0.04, False), (0.04, True)])
def test_a_lap_is_timed_between_the_ticks(rate, spare, passes):
    angles = np.linspace(0, 2 * math.pi, 100, endpoint=False)
    points = [f"{5 * math.sin(each)},{5 - 5 * math.cos(each)}" for each in angles]
    entry = {"track": write("ring.csv", "\n".join(["x,y", *points])), "level": "K"}
    entry |= {"start": {"speed": 3}, "driver": {"speed": 3, "steer": math.atan(BODY.wheelbase / 5)}}
    expect = [{"laps": {"count": 2, "max_time": 2 * math.pi * 5 / 3 + spare}}]
    scene = {"rate": rate, "duration": 22, "expect": expect}
    assert judged(scene, blueprint="f1tenth", **entry).passed == passes


@pytest.mark.parametrize("reaction", ["report", "stop"])
def test_judging_between_the_ticks_changes_no_row(reaction):
    scene = thin_wall("box")[0] | {"rate": 5}
    plain = recorded(lone(scene, on_collision=reaction, **FAST), 2)
    sim = lone(scene | {"expect": [{"always": {"y": 0}}]}, on_collision=reaction, **FAST)
    with Run(sim):
        watched = recorded(sim, 2)
    assert all(np.array_equal(watched[name], plain[name]) for name in sim.car("ego").signals)


@every_rate
def test_it_stops_at_a_box_although_a_cliff_behind_that_would_halt_it(rate, caplog):
    box = {"box": {"x": 10.5, "y": 0, "length": 1, "width": 4}}
    scene = {"rate": rate, "terrain": CLIFF, "obstacles": [box]}
    sim = lone(scene, on_collision="stop", start={"speed": 15}, driver={"speed": 15})
    sim.advance(4)
    assert sim.state("ego")["x"] + SEDAN_NOSE == approx(10.04, abs=0.04)
    assert (sim.halts, "step" in caplog.text) == ([], False)


@pytest.mark.parametrize(("until", "passes"), [(1.5, False), (3, True)])
def test_an_expected_collision_excuses_no_halt_after_its_window(until, passes):
    box = {"box": {"x": 10, "y": 0, "length": 1, "width": 4}}
    expect = [{"eventually": {"collision": 1}, "until": until}]
    scene = {"duration": 4, "terrain": CLIFF, "obstacles": [box], "expect": expect}
    assert judged(scene, start={"speed": 10}, driver={"speed": 10}).passed == passes


@pytest.mark.parametrize("rate", [5, 200])
def test_a_batch_shows_a_hit_anywhere_in_its_step(rate):
    entry = {"name": "ego", "blueprint": "f1tenth", "start": {"speed": 8}}
    scene = thin_wall("box")[0] | {"rate": rate, "fleet": [entry]}
    batch = Batch(scene, 2, commands=["speed"], signals=["collision"], period=0.8)
    batch.reset(y=[0, 5])
    assert batch.rollout(np.full((3, 1), 8.0))[..., 0].tolist() == [[0, 0], [1, 0], [0, 0]]
