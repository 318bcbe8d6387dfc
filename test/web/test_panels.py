"""The numbers in the charts beside a part's form."""

import math

import numpy as np
from pytest import approx

from support.driving import NO_LOSSES, SEDAN, drive
from vdsim_ros.spec.catalog.browse import open_entry
from vdsim_ros.web.pages.panels import full_load_curve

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
