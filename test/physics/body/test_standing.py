"""Spawning, parking and stopping."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support.approx import approx
from support.driving import (
    LEVELS,
    NO_LOSSES,
    SEDAN,
    G,
    at,
    drive,
    every_blueprint,
    every_level,
    every_tire,
    experiment,
    ground_hugging_levels,
    slipping_levels,
    spatial_levels,
    travelled,
    wheels,
    whole_tire_stack,
)
from vdsim_ros import Vehicle

GRADE = {"type": "inclined", "grade": 0.2}
SLOPE = math.atan(0.2)
every_heading = pytest.mark.parametrize("yaw", [0, math.pi / 2, -2.2])
every_slope = pytest.mark.parametrize(
    ("grade", "bank", "yaw"), [(0, 0, 0), (0.2, 0, 0), (0.15, -0.1, 2.2)]
)


@ground_hugging_levels
@every_blueprint
@every_slope
def test_a_braked_vehicle_spawns_on_the_ground_in_balance(level, blueprint, grade, bank, yaw):
    chassis = Vehicle.preset(blueprint).checked().chassis
    run = drive(
        1,
        level,
        blueprint=blueprint,
        terrain={"type": "inclined", "grade": grade, "bank": bank},
        start={"x": 3, "y": -2, "yaw": yaw},
        brake=1,
    )
    normal = np.array([-grade, -bank, 1]) / math.hypot(1, grade, bank)
    attitude = Rotation.from_euler("ZYX", [run[name][0] for name in ("yaw", "pitch", "roll")])
    assert run["z"] == approx(3 * grade - 2 * bank, abs=1e-9)
    assert attitude.apply([0, 0, 1]) == approx(normal, abs=1e-9)
    assert np.abs([run["cg_ax"], run["cg_ay"], run["cg_az"]]).max() < 0.1

    loads = wheels(run, "fz")
    assert loads.sum(axis=1) == approx(chassis.mass * G * normal[2], rel=0.005)
    # The loads' centre is where a plumb line from the CG meets the ground.
    down = attitude.inv().apply([0, 0, -1])
    plumb = np.array([chassis.cg_to_rear_axle, 0]) - chassis.cg_height * down[:2] / down[2]
    x = chassis.wheelbase * np.array([1, 1, 0, 0])
    y = np.repeat([chassis.track_front, chassis.track_rear], 2) * [0.5, -0.5, 0.5, -0.5]
    assert loads @ x / loads.sum(axis=1) == approx(plumb[0], rel=0.005)
    if level != "L1":  # a single track has no left and right
        assert loads @ y / loads.sum(axis=1) == approx(plumb[1], rel=0.005, abs=1e-9)


@spatial_levels
@every_blueprint
@every_slope
def test_a_sprung_vehicle_spawns_in_equilibrium(level, blueprint, grade, bank, yaw):
    terrain = {"type": "inclined", "grade": grade, "bank": bank}
    start = {"x": 3, "y": -2, "yaw": yaw}
    sim = experiment(level, blueprint=blueprint, terrain=terrain, start=start, brake=1).simulation()
    mass, first = sim.scene.fleet[0].parts.chassis.mass, sim.state("ego")
    normal = np.array([-grade, -bank, 1]) / math.hypot(1, grade, bank)
    attitude = Rotation.from_euler("ZYX", [first[name] for name in ("yaw", "pitch", "roll")])
    contact = sim.cars["ego"].state.outputs.frames.point
    points = attitude.apply(np.column_stack([contact.x, contact.y, contact.z]))
    points += [first[axis] for axis in "xyz"]
    assert points @ normal == approx(0, abs=1e-6)
    assert attitude.apply([0, 0, 1]) == approx(normal, abs=0.25 * math.hypot(grade, bank) + 1e-4)

    loads, (x, y) = wheels(first, "fz"), (first["cg_x"], first["cg_y"])
    assert loads.sum() == approx(mass * G * normal[2], rel=0.005)
    plumb = [x, y, grade * x + bank * y]
    assert loads @ points / loads.sum() == approx(plumb, abs=0.005 * np.ptp(points[:, 1]))
    for _ in range(200):
        assert max(abs(sim.state("ego")[f"cg_a{axis}"]) for axis in "xyz") < 0.1
        sim.advance(0.005)


@whole_tire_stack()
@every_heading
def test_a_braked_vehicle_stays_on_a_20_percent_grade(level, tire, yaw):
    run = drive(60, level, tire, terrain=GRADE, start={"yaw": yaw}, brake=1)
    assert travelled(run).max() < 1e-3


@whole_tire_stack(LEVELS[1:])
@every_heading
def test_a_vehicle_that_has_braked_to_rest_on_a_grade_does_not_creep(level, tire, yaw):
    run = drive(65, level, tire, terrain=GRADE, start={"yaw": yaw, "speed": 3}, brake=0.5)
    parked = {axis: run[axis][run["t"] >= 5] for axis in "xyz"}
    assert travelled(parked).max() < 1e-3


@whole_tire_stack(LEVELS[1:])
@every_heading
def test_a_braked_vehicle_slides_down_an_icy_grade(level, tire, yaw):
    run = drive(4, level, tire, terrain=GRADE | {"mu": 0.1}, start={"yaw": yaw}, brake=1)
    least, most = (G * (math.sin(SLOPE) - mu * math.cos(SLOPE)) * 4 for mu in (0.115, 0.05))
    assert least < run["speed"][-1] < most
    assert run["cg_x"][-1] - run["cg_x"][0] < -4


@whole_tire_stack()
@pytest.mark.parametrize("yaw", [0, math.pi])
def test_in_neutral_it_rolls_down_a_grade_at_the_closed_form_rate(level, tire, yaw):
    run = drive(4, level, tire, NO_LOSSES, terrain=GRADE, start={"yaw": yaw}, gear=0)
    mass, wheel = SEDAN.chassis.mass, SEDAN.tire_front
    rate = G * math.sin(SLOPE) * mass / (mass + 4 * wheel.spin_inertia / wheel.radius**2)
    assert run["speed"][-1] == approx(4 * rate, rel=0.01)
    assert np.abs(run["cg_ax"][run["t"] > 0.5]) == approx(rate, rel=0.01)


@whole_tire_stack()
@pytest.mark.parametrize("onset", [-1, 0.2], ids=["spawned braking", "pedal step"])
def test_braking_to_rest_is_smooth_and_independent_of_the_step(level, tire, onset):
    pedal = 0.2 * G * SEDAN.chassis.mass * SEDAN.tire_front.radius / SEDAN.brakes.max_torque
    brake, distances = [[onset, 0], [onset, pedal]], []
    for step in (0.001, 0.0005):
        clock = {"step": step, "rate": 1000}
        run = drive(8, level, tire, clock, NO_LOSSES, start={"speed": 6}, gear=0, brake=brake)
        steady = -at(run, "cg_ax", 1.0)
        assert steady == approx(0.2 * G, rel=0.05)
        assert -run["cg_ax"].min() < 1.1 * steady
        assert run["x"].max() - run["x"][-1] < 0.010
        assert run["speed"][-1] < 1e-5
        distances.append(run["x"][-1])
    assert distances[0] == approx(distances[1], rel=0.01)


@slipping_levels
@every_tire
@pytest.mark.parametrize("differential", ["open", "lsd", "locked"])
def test_stopped_wheels_do_not_chatter_against_the_engine(level, tire, differential):
    ice = {"patches": [{"polygon": [[-9, 0], [99, 0], [99, 9], [-9, 9]], "mu": 0.3}]}
    settings = {"drivetrain.differential": differential, "rate": 1000}
    run = drive(4, level, tire, settings, terrain=ice, start={"speed": 3}, brake=0.3)
    assert not wheels(run, "omega")[run["t"] > 3].any()


@every_level
def test_rolling_resistance_stops_a_vehicle_and_never_pushes_it_back(level):
    settings = NO_LOSSES | {"tire.rolling_resistance": 0.02}
    run = drive(15, level, settings, start={"speed": 2}, gear=0)
    mass, wheel = SEDAN.chassis.mass, SEDAN.tire_front
    rate = 0.02 * G * mass / (mass + 4 * wheel.spin_inertia / wheel.radius**2)
    assert run["x"][-1] == approx(2**2 / (2 * rate), rel=0.01)
    assert run["speed"][-1] < 1e-6
