"""Riding, jumping, looping and rolling over."""

import math

import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.spatial.transform import Rotation

from support.approx import approx
from support.driving import (
    NO_ALIGNMENT,
    NO_LOSSES,
    SEDAN,
    G,
    drive,
    every_blueprint,
    experiment,
    spatial_levels,
    wheels,
)
from support.energy import energy, per_wheel
from support.maps import loop_mesh, saved
from vdsim_ros import Simulation

CHASSIS = SEDAN.chassis
RAMP = {"type": "ramp", "start": 20, "length": 8, "height": 0.6, "lip": 0.4}
LOOP = {"type": "loop", "start": 40, "radius": 10, "width": 6, "offset": 7}


def waves(x, y):
    return 1.5 * np.sin(x / 15) + 0.04 * np.sin(2 * x + y) * (x > -40)


@spatial_levels
@pytest.mark.parametrize("lugre", [True, False])
@pytest.mark.parametrize("ground", ["waves", "jump", "linear jump", "rough", "kerb", "loop"])
def test_coasting_never_gains_energy(level, lugre, ground):
    terrain, start = {
        "waves": lambda: (saved(waves, resolution=0.25), {"x": -50, "speed": 15}),
        "jump": lambda: (RAMP, {"speed": 15}),
        "linear jump": lambda: (RAMP | {"profile": "linear"}, {"speed": 15, "yaw": 0.2}),
        "rough": lambda: ({"roughness": "D"}, {"speed": 15}),
        "kerb": lambda: (RAMP | {"height": 0.12}, {"x": 40, "yaw": 3, "speed": 8}),
        "loop": lambda: (LOOP, along_helix(1.15)) if level == "L5" else (RAMP, {"speed": 25}),
    }[ground]()
    settings = {"tire.vertical_damping": 0, "tire.lugre.enabled": lugre}
    sim = experiment(level, NO_LOSSES, settings, terrain=terrain, start=start, gear=0).simulation()
    found = []
    for _ in range(250):
        found.append(energy(sim))
        sim.advance(0.02)
    assert not sim.cars["ego"].state.halted
    rise = np.max(found - np.minimum.accumulate(found))
    assert rise < 1e-3 * CHASSIS.mass * start["speed"] ** 2 / 2


UNDAMPED = {
    "suspension": {"damping_compression": 0, "damping_rebound": 0, "roll_center_height": 0},
    "tire.vertical_damping": 0,
    "rate": 1000,
}


def half_car_modes():
    """Frequencies and shapes over heave, pitch, and the front and rear wheels' heights."""
    unsprung = 2 * per_wheel(SEDAN, "suspension", "unsprung_mass")[::2]
    springs = 2 * per_wheel(SEDAN, "suspension", "spring_rate")[::2]
    tires = 2 * per_wheel(SEDAN, "tire", "vertical_stiffness")[::2]
    x, mass = (
        np.array([CHASSIS.cg_to_front_axle, -CHASSIS.cg_to_rear_axle]),
        CHASSIS.mass - unsprung.sum(),
    )
    shift = -unsprung @ x / mass
    inertia = CHASSIS.inertia_pitch - unsprung @ x**2 - mass * shift**2
    travel = np.column_stack([-np.ones(2), x - shift, np.eye(2)])
    stiffness = travel.T @ np.diag(springs) @ travel + np.diag([0, 0, *tires])
    squares, shapes = eigh(stiffness, np.diag([mass, inertia, *unsprung]))
    return np.sqrt(squares) / math.tau, shapes.T, travel, CHASSIS.cg_to_rear_axle + shift


@spatial_levels
@pytest.mark.parametrize("mode", range(4), ids=["bounce", "pitch", "hop 1", "hop 2"])
def test_ride_frequencies_are_those_of_the_half_car(level, mode, record_property):
    frequencies, shapes, travel, center = half_car_modes()
    speeds = shapes[mode] * 0.05 / np.abs(shapes[mode]).max()
    sim = experiment(
        level, NO_LOSSES, NO_ALIGNMENT, UNDAMPED, terrain={"mu": 0}, gear=0
    ).simulation()
    now = sim.cars["ego"].state.now
    now.vz, now.pitch_rate = speeds[0] + center * speeds[1], speeds[1]
    now.vx, now.travel_rate = -CHASSIS.cg_height * speeds[1], np.repeat(travel @ speeds, 2)
    rows = np.concatenate([piece["ego"] for piece in sim.record(10)])
    strongest = ("travel_fl", "travel_rl")[np.argmax(np.abs(travel @ speeds))]
    swing = rows[:, sim.cars["ego"].signals.index(strongest)]
    spectrum = np.abs(np.fft.rfft((swing - swing.mean()) * np.hanning(len(swing)), 2**20))
    found = np.fft.rfftfreq(2**20, 0.001)[np.argmax(spectrum)]
    record_property("error", float(found / frequencies[mode] - 1))
    assert found == approx(frequencies[mode], rel=0.03)


@spatial_levels
@pytest.mark.parametrize("roll_center", [0, 0.1])
def test_the_steady_roll_angle_is_that_of_linear_theory(level, roll_center, record_property):
    light = {"suspension.roll_center_height": roll_center, "tire.spin_inertia": 0.2}
    run = drive(
        8, level, NO_LOSSES, NO_ALIGNMENT, light, start={"speed": 15}, speed=15, steer=0.025
    )
    springs = per_wheel(SEDAN, "suspension", "spring_rate")[::2]
    springs = springs + 2 * per_wheel(SEDAN, "suspension", "anti_roll_rate")[::2]
    tire, track = SEDAN.tire_front.vertical_stiffness, CHASSIS.track_front
    stiffness = track**2 / 2 / (1 / springs + 1 / tire)
    # An axle's side force passes the springs by as much as its roll centre is high.
    bypass = np.array(CHASSIS.axle_loads) / G * roll_center * tire / (springs + tire)
    moment = CHASSIS.mass * CHASSIS.cg_height
    sideways = run["vx"][-1] * run["yaw_rate"][-1]
    expected = (moment - bypass.sum()) * sideways / (stiffness.sum() - moment * G)
    record_property("error", float(run["roll"][-1] / expected - 1))
    assert run["roll"][-1] == approx(expected, rel=0.03)


@spatial_levels
def test_the_sedan_jumps_a_ramp(level, record_property):
    run = drive(5, level, {"rate": 1000}, terrain=RAMP, start={"speed": 15}, speed=15)
    loads, time = wheels(run, "fz"), run["t"]
    static = np.repeat(CHASSIS.axle_loads, 2) / 2
    assert np.abs(loads[time < 1] / static - 1).max() < 0.02

    airborne = (loads == 0).all(axis=1)
    off = np.argmax(airborne)
    down = off + np.argmin(airborne[off:])
    assert loads[:off, 0].max() > 1.5 * static[0]
    assert run["pitch"][:off].min() < -0.1
    assert time[down] - time[off] > 0.25
    assert not wheels(run, "contact")[off:down].any()
    falling = -2 * np.polyfit(time[off:down], run["cg_z"][off:down], 2)[0]
    record_property("falling", float(falling))
    assert falling == approx(G, rel=0.02)
    assert list(loads[down] > 0) == [True, True, False, False]
    assert loads[-1] == approx(static, rel=0.05)


def along_helix(share):
    """Toward the entry of `LOOP`, at this share of the speed that a point needs to get round."""
    angle = math.atan(7 / (math.tau * 10))
    return {
        "x": 30,
        "y": -10 * math.tan(angle),
        "yaw": angle,
        "speed": share * math.sqrt(5 * G * 10),
    }


def in_loop(share, terrain=LOOP, seconds=6, blueprint="sedan", **driver):
    start = along_helix(share) | {"z": 1}
    return drive(seconds, "L5", blueprint=blueprint, terrain=terrain, start=start, gear=0, **driver)


@pytest.mark.parametrize("blueprint", ["sedan", "sports"])
@pytest.mark.parametrize("kind", ["loop", "mesh"])
def test_a_fast_car_goes_round_the_loop_on_its_tires(kind, blueprint, record_property):
    run = in_loop(1.15, LOOP if kind == "loop" else loop_mesh(LOOP), blueprint=blueprint)
    top = np.argmax(run["cg_z"])
    record_property("load at the top", float(wheels(run, "fz")[top].sum()))
    assert run["cg_z"][top] > 19
    assert wheels(run, "contact")[top].all()
    assert abs(run["roll"][top]) > 3
    assert run["x"][-1] > 60
    assert wheels(run, "contact")[-1].all()


@pytest.mark.parametrize("blueprint", ["sedan", "sports"])
def test_a_slow_car_does_not_get_round_and_comes_to_rest(blueprint):
    run = in_loop(0.7, seconds=30, blueprint=blueprint, brake=[[2, 0], [2.5, 1]])
    assert 8 < run["cg_z"].max() < 15
    assert run["cg_z"].min() > 0.15
    assert run["cg_z"][-1] < 5
    assert run["speed"][-1] < 0.01


def test_the_rail_guide_takes_round_a_car_that_would_fall():
    free, held = (in_loop(0.95, LOOP | {"rail_guide": rail}, seconds=8) for rail in (False, True))
    assert not wheels(free, "contact")[np.argmax(free["cg_z"])].any()
    assert held["cg_z"].max() > 19
    assert held["x"][-1] > 50
    assert abs(held["roll"][-1]) < 0.1


TALL = {
    "chassis": {"cg_height": 1.0, "height": 2.0, "inertia_roll": 800},
    "suspension": {"spring_rate": 4e5, "damping_compression": 8e3, "damping_rebound": 8e3},
    "suspension.roll_center_height": 0,
    "tire": {"vertical_stiffness": 1e6, "load_sensitivity": 0},
}


def test_a_tall_vehicle_tips_near_its_static_limit(record_property):
    limit = math.atan(CHASSIS.track_front / 2)

    def tips(share):
        terrain = {"type": "inclined", "bank": math.tan(share * limit), "mu": 1.5}
        return np.abs(drive(4, "L5", TALL, terrain=terrain, brake=1)["roll"]).max() > 1.2

    first = next(share for share in np.arange(0.7, 1.2, 0.01) if tips(share))
    record_property("share", float(first))
    assert 0.85 <= first <= 1.0


@every_blueprint
@pytest.mark.parametrize("roll", [math.pi / 2, 2.5, math.pi])
def test_dropped_on_its_side_or_roof_it_comes_to_rest(blueprint, roll):
    sim = experiment("L5", blueprint=blueprint, brake=1).simulation()
    now, chassis = sim.cars["ego"].state.now, sim.scene.fleet[0].parts.chassis
    now.z, now.vx, now.vy = chassis.height + chassis.width, 3.0, 1.0
    now.qx, now.qy, now.qz, now.qw = Rotation.from_euler("x", roll).as_quat()
    sim.advance(20)
    end = sim.state("ego")
    assert max(end["speed"], abs(end["roll_rate"])) < 1e-3
    assert 0.5 * min(chassis.cg_height, chassis.height - chassis.cg_height) < end["cg_z"]
    if roll == math.pi:
        assert end["z"] == approx(chassis.height, abs=0.01 * chassis.height)


@pytest.mark.parametrize(("level", "halts"), [("L3", True), ("L5", False)])
def test_a_rollover_stops_l3_and_lays_l5_on_its_side(level, halts, caplog):
    sim = Simulation("rollover", level=level)
    rows = np.concatenate([piece["ego"] for piece in sim.record(15)])
    run = dict(zip(sim.cars["ego"].signals, rows.T, strict=True))
    assert ("ego has tipped over" in caplog.text) == halts
    assert run["cg_z"].min() > 0.8
    assert abs(run["roll"][-1]) > 1
    assert run["speed"][-1] < 1e-3


@spatial_levels
def test_a_kerb_is_climbed_without_a_leap_and_a_wall_is_a_collision(level, caplog):
    from_behind = {"start": {"x": 40, "yaw": math.pi, "speed": 5}, "speed": 5}
    kerb = drive(5, level, terrain=RAMP | {"height": 0.15}, **from_behind)
    assert kerb["x"][-1] < 20
    assert kerb["cg_z"].max() < CHASSIS.cg_height + 0.15 + 0.15
    assert not kerb["collision"].any()

    wall = drive(5, level, terrain=RAMP, **from_behind)
    assert (wall["collision"][-1], wall["speed"][-1]) == (1, 0)
    assert wall["x"][-1] == approx(28.4 + SEDAN.tire_front.radius + CHASSIS.wheelbase, abs=0.05)
    assert "ego has run into a step" in caplog.text


@spatial_levels
def test_a_wheel_over_a_hole_droops_and_a_vehicle_off_a_cliff_falls(level, caplog):
    terrain = saved(lambda x, y: np.where((abs(x - 10) < 0.6) & (y > 0.1), np.nan, 0.0))
    run = drive(2, level, terrain=terrain, start={"speed": 15}, speed=15)
    hub = run["x"] + CHASSIS.wheelbase  # the hole is from 9.25 to 10.75
    over = (hub > 9.4) & (hub < 10.75 - SEDAN.tire_front.radius)  # its rim meets the far edge first
    assert not run["fz_fl"][over].any()
    assert run["travel_fl"][over].min() < -0.05

    terrain = saved(lambda x, y: np.where(x > 10, np.nan, 0.0))
    run = drive(10, level, terrain=terrain, start={"speed": 15}, speed=15)
    assert run["z"][-1] < -1
    assert "and stops there" in caplog.text


def test_impossible_sprung_values_are_named():
    with pytest.raises(ValueError, match="inertia_roll is less than its wheels alone have"):
        experiment("L3", {"chassis.inertia_roll": 50}).simulation()
