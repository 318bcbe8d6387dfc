""".tir tires on a car, the belt, and the extended effects against closed forms."""

import math

import numpy as np
import pytest
from scipy.linalg import expm

from support.approx import approx
from support.driving import (
    BACKENDS,
    CONTACTS,
    NO_ALIGNMENT,
    NO_LAG,
    NO_LOSSES,
    SEDAN,
    SYNTHETIC_TIR,
    TIRE_STACK,
    drive,
    experiment,
    recorded,
    reference,
    slipping_levels,
    wheels,
)
from vdsim_ros import Tire
from vdsim_ros.analysis.tire_curves import steady_forces
from vdsim_ros.physics.tire.steady_curve import tire_grip

both_bodies = pytest.mark.parametrize("level", ["L2", "L3"])
TIRE, LOAD = SEDAN.tire_front, SEDAN.chassis.axle_loads[0] / 2
IMMOVABLE = (
    {"chassis": {"mass": 1500, "cg_height": 0, "inertia_yaw": 1e9}} | NO_ALIGNMENT | NO_LOSSES
)


def filed(name):
    return {"parts.tire": {"body": {"tir_path": reference(f"tires/{name}.tir")}}}


@slipping_levels
@pytest.mark.parametrize("name", ["chrono_185_80R14", "chrono_sedan", "mfeval_mf52", "mfeval_mf61"])
def test_a_car_on_asymmetric_tires_runs_straight(level, name):
    run = drive(5, level, filed(name), start={"speed": 20}, speed=20)
    assert np.abs(run["y"]).max() < 1e-9
    assert abs(run["fy_fl"][-1]) > 5


@both_bodies
def test_braking_in_a_turn_follows_the_file_also_beyond_the_ellipse(level):
    generous = {"RBX1": 4, "RBY1": 4}
    settings = TIRE_STACK["magic_formula-legacy"] | {"tire.tir_overrides": generous}
    run = drive(1.5, level, settings, start={"speed": 30}, steer=0.1, brake=0.75)
    tire = Tire.preset("magic_formula").set({"tir_overrides": generous}).checked()
    side = np.array([1, -1, 1, -1])  # the file is of a left tire
    fz, kappa, alpha, camber = (wheels(run, name) for name in ("fz", "kappa", "alpha", "camber"))
    fx, fy, mz = steady_forces(tire, fz, kappa, alpha * side, camber * side)
    for name, exact in {"fx": fx, "fy": fy * side, "mz": mz * side}.items():
        assert wheels(run, name)[20:] == approx(exact[20:], abs=0.1)
    excess = np.maximum(fz, 1) / 4000 - 1
    usage = np.hypot(fx / (1.12 - 0.12 * excess), fy / (1.01 - 0.16 * excess)) / np.maximum(fz, 1)
    assert usage[20:].max() > 1.02  # of the ellipse through the file's two peaks


@pytest.mark.parametrize("speed", [5, 15, 30])
@pytest.mark.parametrize("direction", ["lat", "long"])
@pytest.mark.parametrize("contact", ["lugre-belt", "legacy-belt", "unified", "relaxation"])
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_slip_step_builds_up_over_the_relaxation_length(backend, contact, direction, speed):
    lengths = {"tire.belt": {"sigma_lat": 0.6, "sigma_long": 0.4}}
    if contact == "relaxation":
        lengths = {"tire": {"relaxation_length_lat": 0.6, "relaxation_length_long": 0.4}}
    tire = BACKENDS[backend] | CONTACTS.get(contact, CONTACTS["legacy"]) | lengths
    setup = experiment("L2", tire, IMMOVABLE, {"rate": 5000}, start={"speed": speed}, gear=0)
    forces = []
    for slip in (0, 0.002):  # on a test rig, where nothing yields to the force
        sim = setup.simulation()
        car = sim.cars["ego"]
        car.params.chassis.mass *= 1e6
        car.params.chassis.weight_share /= 1e6
        sim.advance(1)
        car.params.tire.spin_inertia *= 1e9
        if direction == "lat":
            car.state.now.vy -= slip * speed
        else:
            car.state.now.spin *= 1 + slip
        forces.append(recorded(sim, 8 / speed)["fy_fl" if direction == "lat" else "fx_fl"])
    rise, length = forces[1] - forces[0], {"lat": 0.6, "long": 0.4}[direction]
    if contact == "lugre-belt":
        grip = tire_grip(car.params.tire, np.full(4, LOAD), 1.0)
        slope = (grip.stiffness_y if direction == "lat" else grip.stiffness_x)[0]
        length += slope / (300e3 * LOAD / (1500 * 9.81 / 4))
    rolled = np.interp(1 - 1 / math.e, rise / rise[-1], np.arange(len(rise)) * speed / 5000)
    assert rolled == approx(length, rel=0.03)


def test_a_relaxation_length_is_ignored_with_lugre_and_that_is_said(caplog):
    case = {"start": {"speed": 15}, "steer": 0.03}
    lagging = drive(1, "L2", {"tire.relaxation_length_lat": 1}, **case)
    assert (lagging["yaw_rate"] == drive(1, "L2", **case)["yaw_rate"]).all()
    assert "has no effect on the motion while lugre.enabled is true" in caplog.text


@both_bodies
def test_steering_at_rest_twists_the_patch_up_to_its_friction(level):
    keys = {"tire.turn_slip": {"enabled": True, "parking_arm": 0.07, "twist_angle": 0.05}}
    run = drive(4, level, keys, NO_ALIGNMENT, NO_LAG, brake=1, steer=[[0, 0], [3, 0.4]])
    most = 0.07 * TIRE.lateral.D * LOAD * (LOAD / TIRE.nominal_load) ** TIRE.load_sensitivity
    assert -run["mz_fl"] == approx(most * (1 - np.exp(-run["steer"] / 0.05)), abs=0.02 * most)
    assert run["twist_torque_fl"] == approx(run["mz_fl"], abs=0.1)


def test_turn_slip_pushes_outward_as_the_brush_model_says():
    keys = TIRE_STACK["linear-legacy"] | {
        "tire": {"cornering_stiffness": 6e4, "turn_slip": {"enabled": True, "contact_length": 0.18}}
    }
    run = drive(6, "L2", keys, NO_ALIGNMENT, start={"speed": 3}, speed=3, steer=0.4)
    curvature = run["turn_slip_rl"][-1]
    assert curvature == approx(run["yaw_rate"][-1] / (run["omega_rl"][-1] * TIRE.radius), rel=0.01)
    assert run["fy_rl"][-1] == approx(-6e4 * (run["alpha_rl"][-1] + 0.09 / 3 * curvature), rel=0.01)


def test_pressure_changes_stiffness_and_rolling_resistance():
    inflation = {"pressure": 160e3, "nominal_pressure": 200e3, "vertical": 0.8, "rolling": -0.5}
    sim = experiment(
        "L3",
        NO_LOSSES,
        {"tire": {"inflation": inflation, "rolling_resistance": 0.02}},
        start={"speed": 5},
        gear=0,
    ).simulation()
    run = recorded(sim, 2)
    assert run["pressure_rr"][-1] == 160e3
    assert -run["cg_ax"][-1] == approx(
        0.02 / 0.8**0.5 * 9.81 * 1500 / (1500 + 4 * 1.2 / 0.32**2), rel=0.01
    )
    assert 0.32 - sim.cars["ego"].params.chassis.hub_z[0] == approx(LOAD / (0.84 * 230e3), rel=0.01)


@both_bodies
def test_a_tire_cools_at_rest_as_two_capacities_do(level):
    keys = {"enabled": True, "initial": 90, "conduction_time": 10, "cooling_time": 20}
    run = drive(30, level, {"tire.temperature": keys}, brake=1)
    excess = expm(30 * np.array([[-0.15, 0.1], [0.1 / 3, -0.1 / 3]])) @ [70, 70]
    assert [run[f"{part}_temperature_fl"][-1] - 20 for part in ("tread", "carcass")] == approx(
        excess, rel=1e-3
    )


def test_sliding_heats_the_tread_by_half_its_work_and_heat_changes_the_grip():
    def stop(**keys):
        keys |= {"enabled": True, "conduction_time": 1e9, "cooling_time": 1e9}
        brakes = {"brakes.max_torque": 1e5, "tire.temperature": keys}
        return drive(
            5,
            "L2",
            NO_LOSSES,
            NO_LAG,
            TIRE_STACK["linear-legacy"],
            brakes,
            start={"speed": 20},
            brake=1,
        )

    run = stop(tread_capacity=2000)
    heat = 2000 * (wheels(run, "tread_temperature")[-1] - 20).sum()
    assert heat == approx(0.5 * 0.5 * 1500 * 20**2, rel=0.02)
    for initial in (20, 70):
        grip = 1 - 0.2 * (1 - math.exp(-(((initial - 70) / 50) ** 2)))
        assert stop(tread_capacity=1e9, initial=initial)["cg_ax"][200] == approx(
            -9.81 * grip, rel=0.002
        )


@both_bodies
@pytest.mark.parametrize("speed", [5, 50])
def test_the_rolling_radius_shrinks_with_load_and_grows_with_speed(level, speed):
    keys = {"enabled": True, "B": 8, "D": 0.25, "F": 0.05, "growth": 3e-6}
    run = drive(1, level, NO_LOSSES, {"tire.rolling_radius": keys}, start={"speed": speed}, gear=0)
    share, spin = run["fz_rl"][-1] / 3700, run["omega_rl"][-1]
    radius = 0.32 * (1 + 3e-6 * (0.32 * spin) ** 2) - 3700 / 230e3 * (
        0.25 * math.atan(8 * share) + 0.05 * share
    )
    assert run["rolling_radius_rl"][-1] == approx(radius, rel=1e-6)
    assert run["vx"][-1] / spin == approx(radius, rel=1e-4)


@slipping_levels
def test_all_effects_together_keep_their_signals_apart_from_the_tracks(level):
    effects = {
        name: {"enabled": True} for name in ("belt", "turn_slip", "temperature", "rolling_radius")
    }
    tire = {
        "tire": effects
        | {"backend": "magic_formula", "tir_path": SYNTHETIC_TIR, "inflation": {"pressure": 2e5}}
    }
    run = (
        experiment(level, tire, steer="auto", speed="auto", grip=0.7)
        .track("oval")
        .duration(30)
        .run()
    )
    assert (run["lap"][-1], run["off_track"].max(), run["pressure_fl"][-1]) == (1, 0, 2e5)
    assert run["tread_temperature_fr"][-1] > run["tread_temperature_rl"][-1] > 20


@pytest.mark.parametrize("level", ["L2", "L3"])
@pytest.mark.parametrize("contact", ["legacy-belt", "unified"])
def test_a_released_wheel_gains_no_more_than_its_belt_has_stored(level, contact):
    """The belt stretches by at most 2·F·sigma/C, and pulls with at most the peak force F."""
    tire, sigma = SEDAN.tire_front, 0.3
    settings = CONTACTS[contact], NO_LOSSES, NO_LAG, {"tire.belt.sigma_long": sigma}
    brake = [[0, 1], [0.2, 1], [0.201, 0]]
    run = drive(1, level, *settings, start={"speed": 3}, gear=0, brake=brake)
    curve, peak = tire.longitudinal, tire.longitudinal.D * run["fz_fl"].max()
    stored = 2 * peak * sigma / (curve.B * curve.C)
    most = tire.radius * math.sqrt(2 * stored / tire.spin_inertia)
    assert run["omega_fl"].min() < 0.1
    assert (run["omega_fl"] * tire.radius - run["vx"]).max() < most
