"""The curves in the charts of a drivetrain."""

import math

import numpy as np
from pytest import approx

from support.driving import NO_LOSSES, SEDAN, drive
from vdsim_ros.analysis.engine_curves import full_load_curve, regeneration_limit
from vdsim_ros.spec.catalog.browse import open_entry
from vdsim_ros.spec.vehicle.parts import Drivetrain

RPM = math.tau / 60


def test_the_torque_is_within_the_power_limit_and_ends_at_the_rev_limit():
    curve = full_load_curve(open_entry("drivetrain.formula_student").values)
    wanted = [76, 80e3 / (15_000 * RPM), 80e3 / (19_400 * RPM), 0]
    assert np.interp([5000, 15_000, 19_400, 20_000], *curve) == approx(wanted)


def test_the_torque_is_what_accelerates_a_simulated_car():
    keys = {
        "torque_curve": [[0, 100], [2000, 160], [5000, 120]],
        "max_power": 45e3,
        "gear_ratios": [2.5],
        "final_drive_ratio": 4,
        "efficiency": 0.9,
        "engine_rotational_inertia": 0,
    }
    run = drive(9, "K", NO_LOSSES, {"drivetrain": keys}, throttle=1)
    tire, late = SEDAN.tire_front, run["t"] > 1
    mass = SEDAN.chassis.mass + 4 * tire.spin_inertia / tire.radius**2
    found = np.gradient(run["vx"], run["t"]) * mass * tire.radius / (10 * 0.9)
    rpm = run["vx"] / tire.radius * 10 / RPM
    assert rpm.max() > 4950
    shown = np.interp(rpm, *full_load_curve(SEDAN.drivetrain.model_copy(update=keys)))
    assert found[late] == approx(shown[late], abs=1.6)  # 1 % of the peak


def test_regeneration_is_limited_by_the_motor_and_then_by_the_battery():
    electric = {"enabled": True, "efficiency": 0.8, "regen_torque": 50, "regen_power": 30e3}
    keys = open_entry("drivetrain.formula_student").values.model_dump() | {"electric": electric}
    found = regeneration_limit(Drivetrain(**keys), np.array([3000.0, 15_000.0]))
    assert found == approx([50, 30e3 / (0.8 * 0.94) / (15_000 * RPM)])


def test_regeneration_is_what_charges_a_simulated_cars_battery():
    electric = {"enabled": True, "efficiency": 1, "regen_torque": 60, "regen_power": 20e3}
    keys = {"gear_ratios": [2.5], "final_drive_ratio": 4, "efficiency": 1, "electric": electric}
    run = drive(5, "K", NO_LOSSES, {"drivetrain": keys}, start={"speed": 16}, brake=0.2)
    speed = run["vx"] / SEDAN.tire_front.radius * 10
    shown = regeneration_limit(Drivetrain(**SEDAN.drivetrain.model_dump() | keys), speed / RPM)
    held = (run["t"] > 0.5) & (run["vx"] > 4)
    assert shown[held].min() < 50 and shown[held].max() == approx(60)
    found = np.gradient(run["energy_recovered"], run["t"]) / speed
    assert found[held] == approx(shown[held], rel=0.01)
