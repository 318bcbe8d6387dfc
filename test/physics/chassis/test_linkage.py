"""L4: the tables that the step uses, and what geometry does to the drive."""

import math

import numpy as np
import pytest

from support.approx import approx
from support.driving import (
    NO_ALIGNMENT,
    NO_LOSSES,
    SEDAN,
    G,
    drive,
    every_blueprint,
    experiment,
    reference,
    wheels,
)
from support.linkages import PARALLEL, part
from vdsim_ros import Vehicle
from vdsim_ros.physics.chassis.wheel_path import wheel_path
from vdsim_ros.sim.linkage.corner import AXLES, corner_of

CORNERS = [
    "dw_explorer",
    "dw_fsae_adams",
    "dw_hmmwv",
    "macpherson_chrono",
    "macpherson_explorer",
    "macpherson_offset",
]
ARM = 9.0
PLAIN = {"suspension.roll_center_height": 0, "steering.max_angle": 0.3, "steering.ackermann": 0}
NO_TRAIL = {"tire.pneumatic_trail": 0, "tire.camber_stiffness": 0, "tire.load_sensitivity": 0}


def assert_tables_match_the_solver(sim, axles, record_property):
    car, worst = sim.cars["ego"], np.zeros(2)
    design = np.array(
        [car.params.chassis.wheel_x, car.params.chassis.wheel_y, car.params.chassis.hub_z]
    )
    for axle in axles:
        corner, left = corner_of(car.spec.parts, axle), 2 * AXLES.index(axle)
        travels, steers = np.linspace(*corner.travel_range, 8), np.linspace(-1, 1, 5) * corner.lock
        poses = corner.poses(travels[:, None], steers)
        for i, j in np.ndindex(8, 5):
            for lane, side in ((left, 1), (left + 1, -1)):
                car.state.now.travel, car.state.controls.value[0] = travels[i], side * steers[j]
                path = wheel_path(car.params, car.state)
                hub = (np.array(path.hub) - design)[:, lane] * [1, side, 1]
                spin_axis = np.array(path.axle)[:, lane] * [side, 1, side]
                errors = (
                    np.linalg.norm(spin_axis - poses.rotation[i, j] @ corner.axle),
                    np.abs(hub - poses.hub[i, j]).max(),
                )
                worst = np.maximum(worst, [math.degrees(errors[0]), 1e3 * errors[1]])
    record_property("degrees and mm", worst.tolist())
    assert (worst < [0.01, 0.05]).all()


@every_blueprint
def test_a_blueprints_tables_follow_the_solver(blueprint, record_property):
    assert_tables_match_the_solver(
        experiment("L4", blueprint=blueprint).simulation(), AXLES, record_property
    )


@pytest.mark.parametrize("name", CORNERS)
def test_a_reference_corners_tables_follow_the_solver(name, record_property):
    table = np.genfromtxt(reference(f"suspension/{name}_kinematics.csv"), delimiter=",", names=True)
    layout = "macpherson" if name.startswith("mac") else "double_wishbone"
    body = {"layout": layout, "hardpoints": str(reference(f"suspension/{name}_hardpoints.csv"))}
    travel = table[next(each for each in table.dtype.names if "travel" in each)] / 1e3
    stops = {
        "spring_travel_compression_max": travel.max(),
        "spring_travel_extension_max": -travel.min(),
    }
    keys = {
        "parts.kinematics_front": {"body": body},
        "suspension_front": stops,
        "steering.max_angle": 0.35,
    }
    assert_tables_match_the_solver(experiment("L4", keys).simulation(), ["front"], record_property)


def long_arms(length, tie_slope=0.0, arm_slope=0.0, **keys):
    """A wheel that goes straight up, unless its tie rod slopes, or its arms' pivots do."""
    points = {name: [x, -length if y == -0.5 else y, z] for name, (x, y, z) in PARALLEL.items()}
    points["tierod_inner"][2] += tie_slope * length
    for name in (name for name in points if "_inner_" in name):
        points[name][2] += arm_slope * points[name][0]
    return {"body": part(points, **keys)}


def on(level, front, rear, *settings, seconds=4, **driver):
    corners = {"parts.kinematics_front": front, "parts.kinematics_rear": rear}
    aligned = {key: value for key, value in NO_ALIGNMENT.items() if not key.startswith("parts")}
    return drive(seconds, level, aligned, PLAIN, corners, *settings, **driver)


def test_a_linkage_that_moves_the_wheel_straight_up_gives_l3():
    case = {"start": {"speed": 20}, "steer": [[0, 0], [0.5, 0.03]], "brake": [[2, 0], [2.2, 0.3]]}
    straight = long_arms(ARM)
    plain, linked = (
        on(level, straight, straight, terrain={"roughness": "A"}, **case) for level in ("L3", "L4")
    )
    for name in ("yaw_rate", "roll", "pitch", "fz_fl", "travel_rr", "x"):
        assert linked[name] == approx(plain[name], abs=0.01 * np.abs(plain[name]).max())


def understeer(run):
    speed, yaw_rate = run["vx"][-1], run["yaw_rate"][-1]
    return (run["steer"][-1] - 2.7 * yaw_rate / speed) / (speed * yaw_rate)


CIRCLING = {"start": {"speed": 20}, "speed": 20, "steer": 0.01, "seconds": 8}


def test_toe_in_on_bump_at_the_rear_adds_its_roll_steer_to_the_understeer():
    straight, steering = long_arms(ARM), long_arms(ARM, tie_slope=-0.02)
    plain, steered = (
        on("L4", straight, rear, NO_TRAIL, **CIRCLING) for rear in (straight, steering)
    )
    toe_per_travel = 0.02 / 0.15  # the tie rod pulls its arm, 0.15 m ahead, inward
    travel_per_ay = (steered["travel_rr"][-1] - steered["travel_rl"][-1]) / 2 / steered["cg_ay"][-1]
    assert steered["steer_rr"][-1] > 0  # the outer wheel, in bump
    assert understeer(steered) - understeer(plain) == approx(
        toe_per_travel * travel_per_ay, rel=0.03
    )


def test_compliance_steer_adds_the_understeer_of_its_side_force():
    straight, yielding = long_arms(ARM), long_arms(ARM, lateral_compliance_steer=-2e-6)
    plain, soft = (
        on("L4", front, straight, NO_TRAIL, **CIRCLING) for front in (straight, yielding)
    )
    assert understeer(soft) - understeer(plain) == approx(
        2e-6 * SEDAN.chassis.axle_loads[0] / G / 2, rel=0.03
    )


def test_anti_dive_cuts_the_dive_by_its_share():
    straight, slope, keys = long_arms(ARM), -0.1, {"brakes.front_share": 0.7}
    dives = [
        on(
            "L4",
            front,
            straight,
            NO_LOSSES,
            keys,
            start={"speed": 20},
            gear=0,
            brake=0.2,
            seconds=3,
        )
        for front in (straight, long_arms(ARM, arm_slope=slope))
    ]
    last = {name: values[-1] for name, values in dives[1].items()}
    chassis = SEDAN.chassis
    front_share = last["fx_fl"] / (last["fx_fl"] + last["fx_rl"])
    anti_dive = front_share * -slope * chassis.wheelbase / chassis.cg_height
    assert last["travel_fl"] / dives[0]["travel_fl"][-1] == approx(1 - anti_dive, rel=0.03)
    assert 0 < last["pitch"] < dives[0]["pitch"][-1]


@every_blueprint
def test_steer_keeps_its_meaning_and_the_wheels_keep_their_place(blueprint):
    lock = Vehicle.preset(blueprint).checked().steering.max_angle
    straight, turned = (
        drive(0.1, "L4", blueprint=blueprint, brake=1, steer=each) for each in (0, 0.7 * lock)
    )
    assert wheels(straight, "travel")[-1] == approx(0, abs=5e-5)  # as exact as the tables
    angles = (wheels(turned, "steer") - wheels(straight, "steer"))[-1, :2]
    assert math.atan(2 / np.sum(1 / np.tan(angles))) == approx(0.7 * lock, rel=0.003)


def test_an_axle_without_hardpoints_moves_as_at_l3():
    case = {"start": {"speed": 15}, "steer": 0.05}
    run, plain = drive(2, "L4", {"parts.kinematics_front": "none"}, **case), drive(2, "L3", **case)
    assert run["steer_fl"] == approx(plain["steer_fl"], abs=2e-4)
    assert run["yaw_rate"][-1] == approx(plain["yaw_rate"][-1], rel=0.05)
