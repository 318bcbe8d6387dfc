"""Steps, kerbs, walls and overhangs in the terrain, and the verdict on a vehicle that they halt."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import trimesh
from pytest import approx

from support.commands import read_log, write
from support.driving import (
    BLUEPRINTS,
    DATA,
    SEDAN,
    drive,
    every_level,
    experiment,
    ground_hugging_levels,
    lone,
    recorded,
    spatial_levels,
    wheels,
)
from support.scripts import sharp_ground
from vdsim_ros import Batch, Vehicle
from vdsim_ros.runs.run import Run

CHASSIS, RADIUS = SEDAN.chassis, SEDAN.tire_front.radius
OVERHANG = (CHASSIS.length - CHASSIS.wheelbase) / 2


def ran(vdsim, scene, *flags):
    return vdsim("run", scene, "-o", "out", "--overwrite", *flags).status, read_log("out/ego.csv")


@every_level
@pytest.mark.parametrize(
    ("scene", "most"), [("step_runaway", 0.55), ("kerb_heightmap", 2.5), ("kerb_spike", 2.0)]
)
def test_a_car_in_neutral_gains_no_speed_from_a_step(vdsim, level, scene, most):
    status, log = ran(vdsim, DATA / f"{scene}.yaml", "--level", level)
    assert (status, log["collision"].max()) == (0, 0)
    assert log["speed"].max() <= most * 1.001
    assert log["speed"][-1] < 0.9 * log["speed"][0]


@every_level
def test_a_car_drives_off_a_paving_joint(vdsim, level):
    assert ran(vdsim, DATA / "groove_stuck.yaml", "--level", level)[0] == 0


@every_level
def test_a_wall_in_a_heightmap_is_hit_by_the_nose(vdsim, level):
    status, log = ran(vdsim, DATA / "wall_heightmap.yaml", "--level", level)
    assert (status, log["collision"][-1]) == (1, 1)
    assert log["x"][-1] == approx(4 - CHASSIS.wheelbase - OVERHANG, abs=0.06)


def test_the_border_of_a_mesh_continues(vdsim):
    status, log = ran(vdsim, DATA / "mesh_edge.yaml")
    assert (status, log["x"][-1]) == (0, approx(100, abs=0.5))
    assert log["z"] == approx(0, abs=0.005)


@every_level
def test_beyond_the_border_of_a_sloping_mesh_the_ground_is_level(level):
    slope = write("slope.obj", "v -9 -9 0.9\nv 9 -9 -0.9\nv 9 9 -0.9\nv -9 9 0.9\nf 1 2 3 4\n")
    terrain = {"type": "mesh", "file": slope}
    run = drive(3, level, terrain=terrain, start={"x": 20}, gear=0)
    assert run["speed"].max() < 1e-3
    assert run["z"] == approx(-0.9, abs=0.002)


@every_level
@pytest.mark.parametrize("kind", sharp_ground.KINDS)
@pytest.mark.parametrize(("speed", "yaw"), [(1, 0), (25, 0.5), (-3, math.pi), (-20, 2.7)])
def test_a_step_that_reaches_the_hub_is_a_collision(level, kind, speed, yaw):
    terrain = sharp_ground.across_the_road(kind, "step", 1.05 * RADIUS)
    start = {"x": -4, "yaw": yaw, "speed": speed}
    sim = experiment(level, terrain=terrain, start=start, speed=speed).simulation()
    sim.advance(5)
    end = sim.state("ego")
    assert [(halt.how, halt.collided) for halt in sim.halts] == [("grounded", True)]
    assert (end["collision"], end["speed"]) == (1, 0)
    assert max(end["x"], end["x"] + CHASSIS.wheelbase * math.cos(end["yaw"])) < -0.5 * RADIUS


@pytest.mark.parametrize("level", ["K", "L2", "L3", "L5"])
@pytest.mark.parametrize("blueprint", BLUEPRINTS)
@pytest.mark.parametrize(("share", "collides"), [(0.4, False), (1.1, True)])
def test_a_step_is_judged_by_each_vehicles_own_wheel(level, blueprint, share, collides):
    parts = Vehicle.preset(blueprint).checked()
    terrain = sharp_ground.across_the_road("mesh", "step", share * parts.tire_front.radius)
    speed = 6 * math.sqrt(parts.tire_front.radius)
    start = {"x": -parts.chassis.length - 0.1, "speed": speed}
    run = drive(4, level, blueprint=blueprint, terrain=terrain, start=start, speed=speed)
    assert (run["collision"].any(), run["x"][-1] < 0) == (collides, collides)


def with_box(size, center):
    """A mesh of a floor and of a box that is no part of it."""
    floor = trimesh.creation.box([60, 60, 1]).apply_translation([0, 0, -0.5])
    box = trimesh.creation.box(size).apply_translation(center)
    trimesh.util.concatenate([floor, box]).export("scene.stl")
    return {"type": "mesh", "file": "scene.stl"}


@every_level
@pytest.mark.parametrize("kind", ["heightmap", "mesh"])
@pytest.mark.parametrize(
    ("height", "y", "hit_by"),
    [(1.0, 0, OVERHANG), (0.5, 0.2, RADIUS), (0.2, 0, None), (1.0, 1.1, None)],
    ids=["post", "rock", "stone between the wheels", "post beside it"],
)
def test_what_stands_between_the_wheels_meets_the_body(level, kind, height, y, hit_by):
    x, north = np.meshgrid(*[sharp_ground.cell_middles(8, 0.02)] * 2)
    post = np.where((x > 5) & (x < 5.1) & (abs(-north - y) < 0.05), height, 0.0)
    terrain = sharp_ground.as_heightmap("post", post, 0.02)
    if kind == "mesh":
        terrain = with_box([0.1, 0.1, 2 * height], [5.05, y, 0])
    run = drive(2, level, terrain=terrain, start={"speed": 5}, speed=5)
    assert run["collision"].any() == (hit_by is not None)
    if hit_by:
        assert run["x"][np.argmax(run["collision"])] == approx(5 - 2.7 - hit_by, abs=0.1)


@every_level
@pytest.mark.parametrize(("underside", "collides"), [(1.3, True), (1.6, False)])
def test_a_bridge_must_be_higher_than_the_roof(level, underside, collides):
    terrain = with_box([2, 20, 0.3], [8, 0, underside + 0.15])
    run = drive(3, level, terrain=terrain, start={"speed": 5}, speed=5)
    assert (run["collision"].any(), run["x"][-1] < 5) == (collides, collides)


def post_beside_the_tail():
    return with_box([0.02, 0.02, 0.2], [0, -CHASSIS.width / 2 - 0.02, 1])


@every_level
@pytest.mark.parametrize(("steer", "scrapes"), [(0.0, 0), (0.5, 1)])
def test_a_tail_that_swings_into_a_post_is_a_collision_and_goes_on(level, steer, scrapes):
    sim = lone(
        {"terrain": post_beside_the_tail()}, level=level, driver={"speed": 1, "steer": steer}
    )
    collision = recorded(sim, 4)["collision"]
    assert (collision[0], collision.max(), collision[-1], sim.halts) == (0, scrapes, 0, [])


def test_a_batch_shows_that_a_body_has_scraped_within_its_step():
    entry = {"name": "ego", "blueprint": "sedan"}
    batch = Batch(
        {"terrain": post_beside_the_tail(), "fleet": [entry]},
        commands=["steer", "speed"],
        signals=["collision"],
        period=3,
    )
    assert batch.rollout([[0.5, 1]] * 2).ravel().tolist() == [1, 0]


@spatial_levels
@pytest.mark.parametrize(
    ("height", "edge"), [(0.05, 0.78), (0.05, 0.82), (0.15, 0.8), (0.15, 0.86)]
)
def test_a_car_that_starts_with_two_wheels_on_the_edge_of_a_kerb_is_at_rest(level, height, edge):
    kerb = {"type": "ramp", "start": edge, "length": 0.001, "height": height, "lip": 100}
    run = drive(2, level, terrain=kerb, start={"yaw_deg": -90}, brake=1)
    assert run["speed"].max() < 0.01
    assert 0 <= run["roll"][0] <= math.atan(height / 1.4)


@every_level
@pytest.mark.parametrize(("inside", "halts"), [(0.005, 1), (-0.005, 0)])
def test_a_wheel_that_starts_inside_a_wall_is_halted_and_not_thrown_out(level, inside, halts):
    parts = Vehicle.preset("f1tenth").checked()
    start = parts.chassis.wheelbase + parts.tire_front.radius - inside
    wall = {"type": "ramp", "start": start, "length": 0.001, "height": 0.08, "lip": 10}
    short = {"chassis.length": parts.chassis.wheelbase + 0.01}  # so that its nose is clear
    sim = lone({"terrain": wall}, blueprint="f1tenth", level=level, overrides=short)
    run = recorded(sim, 0.5)
    assert (len(sim.halts), run["collision"].max()) == (halts, halts)
    assert run["speed"].max() < 1e-3


@every_level
def test_a_dome_that_passes_through_the_floor_is_met_by_a_round_wheel(level):
    dome = trimesh.creation.icosphere(5, 1.0).apply_translation([5, 0.775, -0.9])
    floor = trimesh.creation.box([60, 60, 1]).apply_translation([0, 0, -0.5])
    trimesh.util.concatenate([floor, dome]).export("dome.stl")
    run = drive(3, level, terrain={"type": "mesh", "file": "dome.stl"}, start={"speed": 3}, gear=0)
    assert run["x"][-1] > 6
    assert run["speed"].max() < 3.001


@ground_hugging_levels
def test_a_body_that_cannot_jump_goes_over_a_drop_and_says_what_it_leaves_out(level, caplog):
    run = drive(4, level, terrain={"type": "ramp"}, start={"speed": 15}, speed=15)
    assert (run["collision"].any(), run["z"].max()) == (False, approx(0.6, abs=0.01))
    assert run["speed"].max() < 15.6
    assert caplog.text.count("ego is on sharp ground") == 1


@spatial_levels
def test_a_wheel_is_lifted_by_the_far_edge_of_a_hole_from_its_rim_on(level):
    x, y = np.meshgrid(*[sharp_ground.cell_middles(8, 0.02)] * 2)
    hole = np.where((abs(x - 4) < 0.1) & (y < 0), np.nan, 0.0)
    terrain = sharp_ground.as_heightmap("hole", hole, 0.02)
    run = drive(8, level, terrain=terrain, start={"speed": 0.7}, speed=0.7)
    assert run["x"][-1] > 5
    assert wheels(run, "contact").all()  # it spans a hole that is narrower than itself


CLIFF = {"type": "heightmap", "file": "cliff.npy", "resolution": 1}
HALTED = {
    "grounded": ({"type": "ramp", "start": 6, "length": 0.01, "height": 0.5}, {"speed": 5}),
    "tipped": ({"type": "inclined", "bank": 2.2, "mu": 5}, {}),
    "fallen": (CLIFF, {"speed": 60}),
}


def halting_scene(how, *expect):
    np.save("cliff.npy", np.where(np.arange(-20, 21) > 10, np.nan, np.zeros((9, 1))))
    terrain, start = HALTED[how]
    entry = {"name": "ego", "blueprint": "sedan", "level": "L3", "start": start}
    scene = {"duration": 6, "terrain": terrain, "fleet": [entry | {"driver": {"gear": 0}}]}
    return write("scene.yaml", json.dumps(scene | {"expect": list(expect)}))


@pytest.mark.parametrize("how", HALTED)
def test_a_halt_fails_the_run_unless_the_scene_expects_it(vdsim, how):
    other = next(each for each in HALTED if each != how)
    for expect, status in (
        ([], 1),
        ([{"always": {"speed": {"max": 999}}}], 1),
        ([{"halts": True}], 0),
        ([{"halts": how}], 0),
        ([{"halts": other}], 1),
        ([{"halts": how, "from": 5.9}], 1),
        ([{"eventually": {"collision": 1}}], int(how != "grounded")),
    ):
        outcome = vdsim("run", halting_scene(how, *expect), "-o", "out", "--overwrite")
        verdict = json.loads(Path("out/summary.json").read_text())["verdict"]
        assert (outcome.status, verdict["passed"]) == (status, not status), expect
        assert ("<failure" in Path("out/junit.xml").read_text()) == bool(status)
        assert "and was halted at t = " in outcome.out or status == 0


def test_a_scene_that_expects_a_halt_fails_without_one_and_is_stored_whole(vdsim):
    entry = {"name": "ego", "blueprint": "sedan", "driver": {"speed": 1}}
    scene = {"duration": 1, "fleet": [entry], "expect": [{"halts": "tipped"}]}
    assert vdsim("run", write("calm.yaml", json.dumps(scene)), "-o", "out").status == 1
    assert "it was not halted" in vdsim("run", "out/scene.yaml", "-o", "again").out


def test_a_halt_still_counts_after_the_vehicle_was_put_elsewhere_or_taken_away():
    terrain, start = HALTED["grounded"]
    sim = lone({"terrain": terrain}, start=start, driver={"speed": 5})
    with Run(sim) as run:
        for _ in range(2):
            sim.advance(1)
            sim.teleport("ego", 0, 0, speed=5)
        sim.advance(1)
        sim.delete("ego")
    assert [halt.t for halt in sim.halts] == approx([0.6, 1.6, 2.6], abs=0.01)
    assert not run.passed
    sim.reset()
    assert sim.halts == []


def test_a_body_that_touches_the_ground_at_l5_is_a_collision_and_goes_on(vdsim):
    status, log = ran(vdsim, "rollover")
    assert (status, log["collision"][-1]) == (0, 1)
    assert abs(log["roll"][np.argmax(log["collision"])]) > 0.8
    assert ran(vdsim, "rollover", "--set", "on_collision=end")[0] == 1
    assert ran(vdsim, "rollover", "--level", "L3")[0] == 1
