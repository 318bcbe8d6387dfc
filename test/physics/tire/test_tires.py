"""The steady curve, and the contact states that follow it."""

import numpy as np
import pytest

from support.approx import approx
from support.driving import (
    LEVELS,
    NO_ALIGNMENT,
    SEDAN,
    at,
    drive,
    every_tire,
    slipping_levels,
    wheels,
    whole_tire_stack,
)
from vdsim_ros import Vehicle
from vdsim_ros.physics.tire.steady_curve import steady_force, tire_grip
from vdsim_ros.sim.vehicle.packing.parts import packed_parts

TIRE = SEDAN.tire_front


def curve(settings=None):
    tire = packed_parts(Vehicle.preset("sedan").set(settings or {}).checked(), "L2").tire

    def force(load, kappa=0.0, alpha=0.0, camber=0.0, mu=1.0, rolling=1.0):
        """Arrays broadcast against the four wheels."""
        return steady_force(tire, tire_grip(tire, load, mu), kappa, alpha, camber, rolling)

    return force


def magic_formula(c, slip, load):
    x = c.B * slip
    scale = (load / TIRE.nominal_load) ** TIRE.load_sensitivity
    return c.D * scale * load * np.sin(c.C * np.arctan(x - c.E * (x - np.arctan(x))))


SLIPS = np.linspace(-1.2, 1.2, 97)[:, None]
LOADS = np.array([500.0, 2000.0, 3700.0, 8000.0])


def test_pure_slip_follows_the_magic_formula():
    expected_x = magic_formula(TIRE.longitudinal, SLIPS, LOADS)
    expected_y = magic_formula(TIRE.lateral, -SLIPS, LOADS)
    assert curve()(LOADS, kappa=SLIPS).fx == approx(expected_x, abs=1e-4)
    assert curve()(LOADS, alpha=SLIPS).fy == approx(expected_y, abs=1e-4)


def test_a_linear_tire_is_a_line_that_saturates():
    keys = {"backend": "linear", "cornering_stiffness": 6e4, "slip_stiffness": 9e4, "friction": 0.8}
    force = curve({"tire": keys})
    assert force(LOADS, kappa=SLIPS).fx == approx(np.clip(9e4 * SLIPS, -0.8 * LOADS, 0.8 * LOADS))
    assert force(LOADS, alpha=SLIPS).fy == approx(np.clip(-6e4 * SLIPS, -0.8 * LOADS, 0.8 * LOADS))


@pytest.mark.parametrize("backend", ["mf96", "linear"])
def test_road_friction_moves_the_peak_and_keeps_the_stiffness(backend):
    force = curve({"tire.backend": backend})
    slippery = force(LOADS, 0.4 * SLIPS, SLIPS, mu=0.3)
    scaled = force(LOADS, 0.4 * SLIPS / 0.3, SLIPS / 0.3)
    assert slippery.fx == approx(0.3 * scaled.fx, abs=1e-4)
    assert slippery.fy == approx(0.3 * scaled.fy, abs=1e-4)


def test_combined_forces_stay_inside_the_friction_ellipse():
    force = curve()(LOADS, SLIPS[:, None], SLIPS, camber=0.05)
    peak = LOADS * (LOADS / TIRE.nominal_load) ** TIRE.load_sensitivity
    usage = np.hypot(force.fx / TIRE.longitudinal.D, force.fy / TIRE.lateral.D) / peak
    assert 0.999 < usage.max() < 1 + 1e-9


def test_a_leaning_wheel_pushes_the_way_it_leans():
    force = curve({"tire.load_sensitivity": 0})(LOADS, camber=0.01)  # the top leans to the right
    assert force.fy == approx(-TIRE.camber_stiffness * 0.01 * LOADS, rel=1e-3)


@slipping_levels
def test_the_aligning_moment_turns_a_wheel_toward_its_path(level):
    run = drive(3, level, NO_ALIGNMENT, start={"speed": 15}, speed=15, steer=0.005)
    assert run["alpha_fl"][-1] < 0 < run["fy_fl"][-1]
    assert run["mz_fl"][-1] == approx(-TIRE.pneumatic_trail * run["fy_fl"][-1], rel=0.01)


@whole_tire_stack(LEVELS[1:])
@pytest.mark.parametrize(
    "case",
    [
        {"start": {"speed": 2.5}, "speed": 2.5, "steer": 0.4},
        {"start": {"speed": -4}, "speed": -4, "steer": 0.2},
        {"start": {"speed": 15}, "speed": 15, "steer": 0.08, "terrain": {"mu": 0.8}},
        {"start": {"speed": 30}, "brake": 0.3, "gear": 0, "steer": 0.012},
        {"start": {"speed": 45}, "brake": 1, "steer": 0.05},
    ],
    ids=["slow", "reverse", "hard", "braking", "locked"],
)
def test_rolling_steadily_gives_the_steady_curve(level, tire, case):
    settings = tire | {"suspension.camber": -0.05}
    seconds = 8 if abs(case["start"]["speed"]) < 5 else 3  # a belt rings long at walking pace
    run = drive(seconds, level, settings, **case)
    last = run["t"] > seconds - 1
    names = ("fz", "kappa", "alpha", "camber", "mu")
    load, *slips = (wheels(run, name)[last] for name in names)
    steady = curve(settings)(load, *slips, np.sign(run["vx"][-1]))
    assert run["speed"][-1] > 2
    assert np.abs((wheels(run, "fx")[last] - steady.fx) / load).max() < 0.01
    assert np.abs((wheels(run, "fy")[last] - steady.fy) / load).max() < 0.01


@slipping_levels
@every_tire
def test_a_locked_wheel_hardly_steers(level, tire):
    keys = {"start": {"speed": 25}, "brake": 1, "steer": [[0.4, 0], [0.55, 0.1]]}
    run = drive(1, level, tire, {"brakes.max_torque": 2e4}, **keys)
    assert at(run, "omega_fl", 0.7) == 0
    assert at(run, "alpha_fl", 0.7) == approx(-0.1, abs=0.01)
    assert abs(at(run, "fy_fl", 0.7)) < 0.2 * -at(run, "fx_fl", 0.7)


@slipping_levels
def test_each_axle_may_have_its_own_backend_and_contact_mode(level):
    gentle = {"start": {"speed": 15}, "speed": 15, "steer": 0.01}
    mixed = {"tire_front.backend": "linear", "tire_rear.lugre.enabled": False}
    plain = NO_ALIGNMENT | {"tire.pneumatic_trail": 0, "tire.camber_stiffness": 0}
    expected = drive(4, level, plain, **gentle)["yaw_rate"][-1]
    assert drive(4, level, plain, mixed, **gentle)["yaw_rate"][-1] == approx(expected, rel=0.005)
