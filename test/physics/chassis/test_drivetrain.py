"""Engine, gearbox, differentials, motors and aerodynamics."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.approx import approx
from support.driving import (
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
    wheels,
)
from vdsim_ros import InputError, Vehicle
from vdsim_ros.physics.chassis.wheel_spin import solve_axles

MASS, RADIUS = SEDAN.chassis.mass, SEDAN.tire_front.radius
WHEEL_MASS = 4 * SEDAN.tire_front.spin_inertia / RADIUS**2
RPM = math.tau / 60
ONE_GEAR = {
    "drivetrain.layout": "rwd",
    "drivetrain.torque_curve": [[800, 120], [7000, 120]],
    "drivetrain.gear_ratios": [2.5],
    "drivetrain.reverse_ratio": 2.5,
    "drivetrain.final_drive_ratio": 4,
    "drivetrain.efficiency": 0.9,
}
SPLIT = {"patches": [{"polygon": [[-9, 0], [999, 0], [999, 99], [-9, 99]], "mu": 0.1}]}


@every_level
@every_tire
@pytest.mark.parametrize("inertia", [0, 0.25])
@pytest.mark.parametrize(("layout", "gear"), [("rwd", 1), ("fwd", -1), ("awd", 1)])
def test_full_throttle_in_one_gear_gives_the_closed_form(level, tire, inertia, layout, gear):
    drivetrain = {"drivetrain.engine_rotational_inertia": inertia, "drivetrain.layout": layout}
    run = drive(4, level, tire, NO_LOSSES, ONE_GEAR, drivetrain, throttle=1, gear=gear)
    expected = 120 * 10 * 0.9 / RADIUS / (MASS + WHEEL_MASS + inertia * 10**2 / RADIUS**2)
    assert (at(run, "vx", 4) - at(run, "vx", 2)) / 2 == approx(gear * expected, rel=0.01)
    assert run["vx"][-1] == approx(gear * 4 * expected, rel=0.01)


@every_level
def test_torque_is_interpolated_along_the_curve_and_capped_by_power(level):
    keys = {"torque_curve": [[0, 40], [3000, 160], [9000, 100]], "engine_rotational_inertia": 0}
    run = drive(
        14, level, NO_LOSSES, ONE_GEAR, {"drivetrain": keys | {"max_power": 6e4}}, throttle=1
    )
    late = run["t"] > 1
    speed = run["engine_speed"][late]
    torque = np.minimum(np.interp(speed / RPM, [0, 3000, 9000], [40, 160, 100]), 6e4 / speed)
    assert speed.max() > 5000 * RPM
    assert run["cg_ax"][late] == approx(torque * 9 / RADIUS / (MASS + WHEEL_MASS), rel=0.01)


@every_level
def test_engine_braking_and_drag_give_the_closed_form(level):
    settings = {"drivetrain.engine_braking_torque": 30, "chassis.drag_area": 0.8}
    run = drive(2, level, NO_LOSSES, ONE_GEAR, settings, start={"speed": 20}, throttle=0)
    force = 30 * 10 / RADIUS + 0.5 * 1.2 * 0.8 * run["vx"][-1] ** 2
    mass = MASS + WHEEL_MASS + 0.25 * 10**2 / RADIUS**2
    assert run["cg_ax"][-1] == approx(-force / mass, rel=0.005)


@every_level
def test_downforce_loads_each_axle(level):
    areas = {"chassis.downforce_area_front": 1, "chassis.downforce_area_rear": 2}
    loads = wheels(drive(1, level, NO_LOSSES, areas, start={"speed": 30}, gear=0), "fz")[-1]
    expected = np.array(SEDAN.chassis.axle_loads) + 0.5 * 1.2 * 30**2 * np.array([1, 2])
    assert loads.reshape(2, 2).sum(axis=1) == approx(expected, rel=1e-3)


@every_level
@every_blueprint
@pytest.mark.parametrize("mu", [1, 0.1])
def test_the_engine_never_passes_its_rev_limit(level, blueprint, mu):
    limit = Vehicle.preset(blueprint).checked().drivetrain.torque_curve[-1][0] * RPM
    run = drive(90, level, blueprint=blueprint, terrain={"mu": mu}, throttle=1, gear=-1)
    assert run["engine_speed"].max() < 1.01 * limit
    if mu == 1 or level != "K":  # on ice, only wheels that can spin are sure to reach it
        assert run["engine_speed"].max() > 0.9 * limit


@pytest.mark.parametrize("blueprint", ["sedan", "sports", "suv", "van"])
@pytest.mark.parametrize("grade", [0, 0.05, 0.12, 0.25])
@pytest.mark.parametrize(
    "driver",
    [
        *({"throttle": pedal} for pedal in (0.15, 0.3, 0.6, 0.9, 1)),
        *({"speed": v} for v in (6, 13, 22)),
    ],
    ids=str,
)
def test_the_gearbox_does_not_hunt(blueprint, grade, driver):
    terrain = {"type": "inclined", "grade": grade}
    shifts = np.diff(drive(120, blueprint=blueprint, terrain=terrain, **driver)["gear"])
    directions = np.sign(shifts[shifts != 0])
    assert np.count_nonzero(np.diff(directions)) <= 2


@every_level
def test_it_shifts_up_under_power_and_down_to_rest_without_torque_in_between(level):
    pedals = {"throttle": [[30, 1], [30, 0]], "brake": [[30, 0], [30, 0.3]]}
    run = drive(50, level, **pedals)
    assert list(dict.fromkeys(run["gear"][run["t"] < 30])) == [1, 2, 3, 4]
    assert run["gear"][-1] == 1
    shift = run["t"][np.argmax(run["gear"] == 2)]
    assert at(run, "cg_ax", shift + 0.2) < 0.1 < 2 < at(run, "cg_ax", shift + 0.5)


@every_tire
def test_on_split_friction_more_locking_accelerates_harder(tire):
    runs = {
        kind: drive(2, "L2", tire, {"drivetrain.differential": kind}, terrain=SPLIT, throttle=0.6)
        for kind in ("open", "lsd", "locked")
    }
    open_, lsd, locked = (run["vx"][-1] for run in runs.values())
    assert 0 < open_ < lsd < locked
    assert np.array_equal(runs["locked"]["omega_fl"], runs["locked"]["omega_fr"])


def shaft_torques(run):
    """What the left and right rear half shafts carry, from each wheel's own balance."""
    spin_up = np.gradient(wheels(run, "omega"), run["t"], axis=0)
    return (wheels(run, "fx") * RADIUS + SEDAN.tire_rear.spin_inertia * spin_up)[100:-1, 2:].T


@every_tire
def test_an_open_differential_gives_equal_torques(tire):
    run = drive(1.5, "L2", tire, NO_LOSSES, ONE_GEAR, terrain=SPLIT, throttle=0.6)
    left, right = shaft_torques(run)
    assert run["omega_rl"][-1] > 5 * run["omega_rr"][-1]
    assert left == approx(right, rel=0.01)


def test_an_lsd_gives_the_slower_wheel_its_preload_and_locking_share_more():
    keys = {"differential": "lsd", "lsd_preload": 50, "lsd_locking": 0.2}
    run = drive(1.5, "L2", NO_LOSSES, ONE_GEAR, {"drivetrain": keys}, terrain=SPLIT, throttle=0.8)
    left, right = shaft_torques(run)
    assert right - left == approx(50 + 0.2 * 0.8 * 120 * 9, rel=0.01)


def lanes(low, high):
    return st.lists(st.floats(low, high), min_size=4, max_size=4).map(np.array)


@given(lanes(-9, 9), lanes(0.1, 3), lanes(0, 6), st.floats(0, 30), lanes(-4, 4), st.floats(0, 5))
def test_the_axle_solution_satisfies_every_friction_law(push, inertia, brake, shared, before, lock):
    """The spins must minimise the convex potential whose gradient those laws are."""

    def potential(spin):
        engine = shared * (spin - before).reshape(2, 2).sum(axis=1) ** 2 / 4
        sliding = brake @ np.abs(spin) + lock * np.abs(np.diff(spin.reshape(2, 2))).sum()
        return inertia @ spin**2 / 2 - push @ spin + engine.sum() + sliding

    spin = solve_axles(push, inertia, brake, np.full(4, shared), before, np.full(4, lock))
    for nudge in (*np.eye(4), [1, 1, 0, 0], [0, 0, 1, 1], [1, -1, 0, 0], [0, 0, 1, -1]):
        for size in (1e-4, -1e-4):
            assert potential(spin + size * np.array(nudge)) > potential(spin) - 1e-10


@every_level
def test_a_torque_per_wheel_accelerates_by_its_sum(level):
    motors = {"drivetrain": {"differential": "independent", "layout": "awd"}}
    sim = experiment(level, NO_LOSSES, NO_LAG, ONE_GEAR, motors).simulation()
    sim.command("ego", wheel_torques=[100, 100, 200, 200])
    sim.advance(3)
    mass = MASS + WHEEL_MASS + 0.25 * 10**2 / RADIUS**2
    assert sim.state("ego")["vx"] == approx(3 * 600 / RADIUS / mass, rel=0.01)
    sim.command("ego", wheel_torques=[-1e6] * 4)  # each motor has a quarter of the curve
    sim.advance(1)
    assert sim.state("ego")["cg_ax"] == approx(-120 * 9 / RADIUS / mass, rel=0.01)


def test_more_torque_on_the_right_turns_left():
    sim = experiment(blueprint="formula_student", start={"speed": 10}).simulation()
    sim.command("ego", wheel_torques=[-30, 30, -60, 60])
    sim.advance(1)
    assert sim.state("ego")["yaw_rate"] > 0.05


def test_wheel_torques_need_a_motor_per_wheel():
    with pytest.raises(InputError, match="differential: independent"):
        experiment().simulation().command("ego", wheel_torques=[1, 1, 1, 1])


@pytest.mark.parametrize(("pedals", "axles"), [({"brake": 1}, "both"), ({"throttle": 1}, "rear")])
def test_friction_limits_the_kinematic_level(pedals, axles):
    plain = {"tire.load_sensitivity": 0, "tire.spin_inertia": 1e-3, "drivetrain.layout": "rwd"}
    run = drive(0.5, "K", NO_LOSSES, plain, terrain={"mu": 0.2}, start={"speed": 5}, **pedals)
    mu, chassis = 0.2 * SEDAN.tire_rear.longitudinal.D, SEDAN.chassis
    driving = mu * G * chassis.cg_to_front_axle / (chassis.wheelbase - mu * chassis.cg_height)
    assert run["cg_ax"][-1] == approx(-mu * G if axles == "both" else driving, rel=0.005)
