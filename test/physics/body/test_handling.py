"""Steering, load transfer, actuators and the integrator."""

import math

import numpy as np
import pytest

from support.approx import approx
from support.driving import (
    LEVELS,
    NO_ALIGNMENT,
    NO_LAG,
    NO_LOSSES,
    SEDAN,
    G,
    at,
    drive,
    every_blueprint,
    every_level,
    every_tire,
    experiment,
    slipping_levels,
    wheels,
    whole_tire_stack,
)
from vdsim_ros import Vehicle

CHASSIS = SEDAN.chassis
SMOOTH = [[t, 0.03 * math.sin(math.pi * t / 1.5) ** 3] for t in np.arange(0, 3.001, 0.005)]


def convergence_errors(level, tire):
    """The largest error over each signal's peak, at the vehicle's step (1 ms or less) and half."""
    own = experiment(level, tire).simulation().cars["ego"].params.timing.step
    *coarse, fine = (
        drive(3, level, tire, {"step": step}, start={"speed": 22}, gear=0, steer=SMOOTH)
        for step in (own, own / 2, 1e-3 / 16)
    )

    def error(run, name):
        change = fine[name] - (fine[name][0] if name.startswith("fz") else 0)
        return np.abs(run[name] - fine[name]).max() / np.abs(change).max()

    names = ["yaw_rate", "cg_ay", *(["fz_fl", "fz_rr"] if level != "L1" else [])]
    return [{name: error(run, name) for name in names} for run in coarse]


@whole_tire_stack()
def test_the_scheme_converges_at_second_order(level, tire):
    whole, half = convergence_errors(level, tire)
    assert whole["yaw_rate"] < 0.0005
    assert half["yaw_rate"] <= whole["yaw_rate"] / 3
    assert max(whole.values()) < 0.003


@whole_tire_stack()
@pytest.mark.parametrize("blueprint", ["sedan", "sports", "formula_student"])
def test_mirrored_steering_gives_mirrored_motion(level, tire, blueprint):
    left, right = (
        drive(
            6,
            level,
            tire,
            blueprint=blueprint,
            start={"speed": 12},
            steer=[[0, 0], [1, side * 0.15], [3, side * -0.3]],
            throttle=[[3, 0.7], [3.1, 0]],
            brake=[[3, 0], [4, 0.5]],
        )
        for side in (1, -1)
    )
    for name in ("x", "vx", "cg_ax"):
        assert left[name] == approx(right[name], abs=1e-9, rel=0)
    for name in ("y", "yaw", "vy", "yaw_rate", "cg_ay"):
        assert left[name] == approx(-right[name], abs=1e-9, rel=0)
    assert left["fz_fl"] == approx(right["fz_fr"], abs=1e-9, rel=0)


@every_tire
@every_blueprint
def test_all_levels_agree_in_gentle_cornering(tire, blueprint):
    parts = Vehicle.preset(blueprint).checked()
    wheelbase = parts.chassis.wheelbase
    plain = NO_ALIGNMENT | {"drivetrain.differential": "open", "tire.camber_stiffness": 0}

    def steady(level, speed, steer):
        keys = {"start": {"speed": speed}, "speed": speed, "steer": steer}
        run = drive(8, level, tire, plain, blueprint=blueprint, **keys)
        return run["vx"][-1], run["yaw_rate"][-1]

    for level in LEVELS:
        speed, yaw_rate = steady(level, 1, 0.1)
        assert speed / yaw_rate == approx(wheelbase / math.tan(0.1), rel=0.02)
    speed = {"robot": 3.5, "f1tenth": 5}.get(blueprint, 15)  # within their top speeds
    steer = 0.2 * G * wheelbase / speed**2
    single_track = steady("L1", speed, steer)[1]
    for level in LEVELS[2:]:
        assert steady(level, speed, steer)[1] == approx(single_track, rel=0.03)


@slipping_levels
@pytest.mark.parametrize("speed", [8, 20, 35])
def test_the_steady_yaw_rate_follows_the_understeer_gradient(level, speed):
    tires = {"tire_front.cornering_stiffness": 5e4, "tire_rear.cornering_stiffness": 6e4}
    keys = {"start": {"speed": speed}, "speed": speed, "steer": 0.01}
    run = drive(6, level, NO_ALIGNMENT, NO_LOSSES, {"tire.backend": "linear"} | tires, **keys)
    front, rear = CHASSIS.axle_loads
    gradient = (front / 1e5 - rear / 1.2e5) / G
    expected = speed * 0.01 / (CHASSIS.wheelbase + gradient * speed**2)
    assert run["yaw_rate"][-1] == approx(expected, rel=0.003)


@pytest.mark.parametrize("level", ["K", "L2"])
@pytest.mark.parametrize(("ackermann", "left", "right"), [(1, 0.451, 0.359), (0, 0.4, 0.4)])
def test_ackermann_turns_the_inner_wheel_further(level, ackermann, left, right):
    car = {"chassis.wheelbase": 2.5, "chassis.track_front": 1.5, "steering.ackermann": ackermann}
    run = drive(0.1, level, NO_ALIGNMENT, car, steer=0.4)
    assert wheels(run, "steer")[-1] == approx([left, right, 0, 0], abs=5e-4)


def test_lateral_load_transfer_is_shared_by_roll_stiffness():
    springs = {
        "suspension.roll_center_height": 0,
        "tire.vertical_stiffness": 1e10,
        "suspension_front": {"spring_rate": 3e4, "anti_roll_rate": 1.5e4},
        "suspension_rear": {"spring_rate": 2e4, "anti_roll_rate": 0},
    }
    run = drive(5, "L2", NO_LOSSES, springs, start={"speed": 15}, speed=15, steer=0.05)
    fl, fr, rl, rr = wheels(run, "fz")[-1]
    moment = CHASSIS.mass * run["cg_ay"][-1] * CHASSIS.cg_height
    assert (fr - fl) / 2 * CHASSIS.track_front == approx(0.75 * moment, rel=1e-3)
    assert (rr - rl) / 2 * CHASSIS.track_rear == approx(0.25 * moment, rel=1e-3)


def test_a_lifted_wheel_makes_no_force_and_the_others_still_balance():
    stiff = {
        "suspension_front.anti_roll_rate": 1e6,
        "chassis.cg_height": 0.8,
        "drivetrain.layout": "rwd",
    }
    run = drive(6, "L2", NO_LOSSES, stiff, start={"speed": 15}, speed=15, steer=[[0, 0], [3, 0.12]])
    fl, fr, rl, rr = wheels(run, "fz")[-1]
    assert [run[f"{name}_fl"][-1] for name in ("fx", "fy", "fz", "contact")] == [0, 0, 0, 0]
    assert fr + rl + rr == approx(CHASSIS.mass * G)
    moment = (fr - fl + rr - rl) * CHASSIS.track_front / 2
    assert moment == approx(CHASSIS.mass * run["cg_ay"][-1] * 0.8, rel=0.002)


@every_tire
def test_load_transfer_does_not_ring_in_a_tall_short_vehicle(tire):
    tall = {"chassis.cg_height": 1.3, "brakes.front_share": 0, "rate": 1000}
    run = drive(1.5, "L2", tire, tall, start={"speed": 20}, gear=0, brake=1)
    assert np.abs(np.diff(run["fz_rl"][run["t"] > 1])).max() < 0.5


@every_level
@pytest.mark.parametrize(
    ("part", "signal"), [("steering", "steer"), ("brakes", "brake"), ("drivetrain", "throttle")]
)
def test_an_actuator_waits_for_its_delay_and_then_lags(level, part, signal):
    keys = {f"{part}.delay": 0.1237, f"{part}.time_constant": 0.2}
    run = drive(2, level, NO_LAG, keys, **{signal: [[0, 0], [2, 0.4]]})
    since = np.maximum(run["t"] - 0.1237, 0)
    assert run[signal] == approx(0.2 * (since - 0.2 * (1 - np.exp(-since / 0.2))), abs=1e-7)


@every_level
def test_steering_keeps_to_its_rate_and_its_lock(level):
    sim = experiment(level, NO_LAG, {"steering.max_rate": 0.5}).simulation()
    sim.command("ego", steer=3)
    sim.advance(0.5)
    assert sim.state("ego")["steer"] == approx(0.25)
    sim.advance(2)
    assert sim.state("ego")["steer"] == approx(SEDAN.steering.max_angle)


@every_level
def test_the_twist_is_in_body_axes_and_signed(level):
    north = drive(3, level, start={"yaw_deg": 90, "speed": 5}, speed=5)
    assert [north[name][-1] for name in ("vx", "vy", "vz", "x", "y")] == approx(
        [5, 0, 0, 0, 15], abs=0.01
    )
    back = drive(5, level, speed=-2, steer=0.2)
    assert back["vx"][-1] == approx(-2, abs=0.01)
    assert back["speed"][-1] == approx(2, abs=0.01)
    assert back["gear"][-1] == -1
    assert at(back, "yaw_rate", 5) == approx(-2 * math.tan(0.2) / CHASSIS.wheelbase, rel=0.02)
    assert (wheels(back, "omega")[-1] < 0).all()


@every_level
def test_the_rate_changes_what_is_reported_and_not_the_motion(level):
    keys = {"start": {"speed": 5}, "speed": 12, "steer": [[0.123, 0], [0.777, 0.1]]}
    slow, fast = (drive(4, level, {"rate": rate}, **keys) for rate in (2, 200))
    assert np.array_equal(slow["y"], fast["y"][::100])


@pytest.mark.parametrize("level", ["K", "L2", "L4"])
@pytest.mark.parametrize("blueprint", ["sedan", "formula_student", "robot"])
def test_an_extrapolated_midpoint_gives_the_motion_of_an_evaluated_one(level, blueprint):
    """From rest through a swerve, and to a stop: the two ways take turns."""
    controls = {"throttle": [[0, 0.5], [3, 0.5], [3.1, 0]], "brake": [[4, 0], [4.2, 0.4]]}
    swerve = [[2, 0], [2.5, 0.04], [3.5, -0.04], [4, 0]]
    ends = []
    for allowed in (1, 0):
        setup = experiment(level, blueprint=blueprint, steer=swerve, **controls)
        sim = setup.simulation()
        car = sim.cars["ego"]
        assert car.params.timing.may_extrapolate
        car.params.timing.may_extrapolate = allowed
        sim.advance(3)
        assert car.state.extrapolating == allowed
        sim.advance(9)
        assert not car.state.extrapolating and abs(sim.state("ego")["vx"]) < 1e-3
        ends.append(complex(sim.state("ego")["x"], sim.state("ego")["y"]))
    assert abs(ends[0] - ends[1]) < 5e-4 * abs(ends[1])


@pytest.mark.parametrize("level", ["L2", "L3"])
@pytest.mark.parametrize("lugre", [True, False])
def test_just_above_its_rolling_speed_an_extrapolated_midpoint_is_as_accurate(level, lugre):
    """The tires are stiffest there. The reference takes two evaluations in a tenth of the step."""
    changes = {"tire.lugre.enabled": lugre}
    timing = experiment(level, changes).simulation().cars["ego"].params.timing
    speed, runs = 1.25 * timing.rolling_speed, []
    script = {"speed": speed, "steer": [[0.5, 0], [0.8, 0.2], [1.5, 0.2], [1.8, -0.1]]}
    for step in (1e-3, 1e-4):
        setup = experiment(level, changes, start={"speed": speed}, **script)
        sim = setup.set({"step": step}).simulation()
        car = sim.cars["ego"]
        car.params.timing.may_extrapolate = step == 1e-3
        rows = np.concatenate([piece["ego"] for piece in sim.record(3)])
        runs.append(dict(zip(car.signals, rows.T, strict=True)))
        assert car.state.extrapolating == (step == 1e-3)
    for signal, bound in (("yaw_rate", 5e-4), ("fz_fl", 3e-3), ("cg_ay", 3e-3)):
        assert abs(runs[0][signal] - runs[1][signal]).max() < bound * abs(runs[1][signal]).max()


def test_dampers_that_are_stable_only_with_two_evaluations_get_two():
    """They decay by about 1.2 a step, where an extrapolated midpoint is stable to 1."""
    dampers = {f"suspension.damping_{way}": 45_000 for way in ("compression", "rebound")}
    run = drive(3, "L3", dampers, start={"speed": 15}, speed=15, steer=[[0.5, 0], [0.6, 0.02]])
    assert np.ptp(run["fz_fl"][-20:]) < 0.002 * run["fz_fl"][-1]
    assert not experiment("L3", dampers).simulation().cars["ego"].params.timing.may_extrapolate
