"""The blueprint f1tenth_gym, against the F1TENTH gym itself and against its closed forms."""

import json

import numpy as np
import pytest
from pytest import approx

from support.driving import G, lone, recorded
from vdsim_ros import InputError
from vdsim_ros.sim.actions import Action

T = np.arange(500) * 0.01
REAR, WHEELBASE = 0.17145, 0.3302
# Steering angle and speed at each of the gym's steps. Then the CG at each whole second, as
# `RaceCar.update_pose` of f1tenth/f1tenth_gym (4fdb9c7) gave it, with its defaults, from rest.
DRIVES = {
    "slalom at 2.7 g": (
        0.3 * np.sin(2 * np.pi * T / 1.5),
        np.full(500, 6.0),
        [2.9987, 2.2747, 7.9754, 0.5944, 12.8133, 2.5733, 17.3518, 2.729, 22.3186, 1.1455],
    ),
    "against both locks": (
        np.select([T < 1, T < 2.5, T < 4], [0, 0.4189, -0.6], 0.1),
        np.select([T < 2, T < 3.5], [5, 3], 7),
        [3.4754, 0.0, 3.3877, 1.4969, 3.8492, 2.8716, 5.4944, 0.6921, 1.0865, -4.2071],
    ),
    "a sprint, a spin and a restart": (
        np.select([T < 1.5, T < 2.5, T < 4.2], [0.0, 0.05, 0], -0.25),
        np.select([T < 2.5, T < 3.5, T < 4.1], [14, 4, 0], 5),
        [4.7342, 0.0, 16.8796, 0.3976, 25.5962, 5.4679, 25.5229, 5.2497, 23.9302, 7.554],
    ),
}


def gym_car(scene=None, **entry):
    return lone(scene, "f1tenth_gym", **entry)


@pytest.mark.parametrize("rate", [100, 200, 1000])
@pytest.mark.parametrize(("angles", "speeds", "expected"), DRIVES.values(), ids=DRIVES)
def test_it_stays_with_the_real_gym_to_a_millimetre(rate, angles, speeds, expected):
    sim, path = gym_car({"rate": rate}, start={"x": -REAR}), []
    for angle, speed in zip(angles, speeds, strict=True):
        sim.apply(Action("ackermann", "ego", [angle, 0.1, speed, 0.1, 0.1]))  # it ignores limits
        sim.advance(0.01)
        path.append([sim.state("ego")[name] for name in ("cg_x", "cg_y")])
    assert np.ravel(path[99::100]) == approx(expected, abs=1e-3)


@pytest.mark.parametrize("rate", [7, 60, 200])
@pytest.mark.parametrize("mu", [1, 0.5])
def test_it_corners_as_a_linear_single_track_model_far_beyond_real_grip(rate, mu):
    speed, angle = 7.0, 0.32  # a whole number of the servo's steps, so that it stands still
    sim = gym_car({"rate": rate, "terrain": {"mu": mu}}, start={"speed": speed})
    sim.command("ego", steer=angle, speed=speed)
    sim.advance(4)
    now, understeer = sim.state("ego"), (1 / 4.718 - 1 / 5.4562) / (1.0489 * mu * G)
    yaw_rate = speed * angle / (WHEELBASE + understeer * speed**2)
    assert now["yaw_rate"] == approx(yaw_rate, rel=1e-4) and speed * yaw_rate > 2.5 * G
    assert np.hypot(now["cg_ax"], now["cg_ay"]) == approx(speed * yaw_rate, rel=1e-4)
    sideways = sum(now[f"fy_{wheel}"] for wheel in ("fl", "fr", "rl", "rr"))
    assert sideways == approx(3.74 * speed * yaw_rate, rel=1e-4)


def test_it_reverses_without_slip_where_the_gym_diverges():
    sim = gym_car()
    sim.command("ego", steer=0.32, speed=-9)
    now = {name: values[-1] for name, values in recorded(sim, 4).items()}
    assert now["vx"] == approx(-5, abs=0.1)
    assert now["yaw_rate"] == approx(now["vx"] * np.tan(0.32) / WHEELBASE)


def test_pedals_drive_it_and_its_brakes_hold():
    sim = gym_car()
    sim.command("ego", throttle=0.5)
    sim.advance(1)
    assert sim.state("ego")["vx"] == approx(9.51 / 2)
    sim.command("ego", throttle=0, brake=1)
    run = recorded(sim, 2)
    assert run["vx"].min() > -1e-9 and run["vx"][-1] == approx(0, abs=1e-9)
    assert run["x"][-1] == approx(9.51 / 4 + 9.51 / 8, abs=0.01)


def test_a_scripted_driver_laps_with_it():
    run = recorded(gym_car(track="hall_line", driver={"steer": "auto", "speed": 3}), 25)
    assert run["lap"][-1] >= 1 and np.abs(run["path_error"]).max() < 0.2


def test_a_teleport_and_a_reset_leave_nothing_of_the_last_step():
    sim = gym_car()
    sim.command("ego", steer=0.3, speed=5)
    first = recorded(sim, 1.005)
    sim.teleport("ego", 40, 3, speed=2)
    sim.advance(1)
    assert [sim.state("ego")[name] for name in ("x", "y")] == approx([42, 3])
    sim.reset()
    sim.command("ego", steer=0.3, speed=5)
    assert (recorded(sim, 1.005)["y"] == first["y"]).all()


def test_stopped_at_a_wall_it_feels_no_force():
    wall = {"obstacles": [{"box": {"x": 3, "y": 0, "length": 1, "width": 20}}]}
    sim = gym_car(wall, on_collision="stop")
    sim.command("ego", steer=0.1, speed=5)
    sim.advance(2)
    now = sim.state("ego")
    assert [now[name] for name in ("collision", "speed", "fx_rl", "fy_fl")] == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("key", "value", "acts"),
    [
        ("chassis.drag_area", 1, False),
        ("chassis.inertia_yaw", 0.06, True),
        ("tire.rolling_resistance", 0.1, False),
        ("tire.longitudinal.D", 0.5, False),
        ("tire.lateral.D", 0.5, True),
        ("tire.lugre.enabled", False, False),
        ("steering.time_constant", 0.2, False),
        ("steering.delay", 0.05, True),
        ("drivetrain.efficiency", 0.5, True),
    ],
)
def test_an_override_either_acts_or_is_said_not_to(key, value, acts):
    sims = gym_car(), gym_car(overrides={key: value})
    for sim in sims:
        sim.command("ego", steer=0.2, speed=6)
        sim.advance(2)
    assert (sims[0].state("ego")["y"] != sims[1].state("ego")["y"]) == acts
    assert any("has no effect" in note for note in sims[1].scene.notes) != acts


@pytest.mark.parametrize(
    "overrides", [{"drivetrain.gear_ratios": [2, 1]}, {"drivetrain.differential": "independent"}]
)
def test_parts_that_its_equations_cannot_stand_for_are_refused(overrides):
    with pytest.raises(InputError, match="the F1TENTH gym's equations need a single"):
        gym_car(overrides=overrides)


def test_the_studies_say_where_they_do_not_stand_for_the_gym(vdsim):
    lap = vdsim("lap", "sim", "hall_line", "--vehicle", "f1tenth_gym", "-o", "lap")
    circle = vdsim("validate", "f1tenth_gym", "--level", "L1", "--test", "circle", "-o", "circle")
    assert "slower than in the F1TENTH gym" in " ".join(lap.err.split())
    assert "no figure here is a limit of grip" in " ".join(circle.out.split())


def test_the_catalog_shows_the_blueprint_although_a_scene_has_its_name(vdsim):
    assert "show blueprint.f1tenth_gym" in vdsim("catalog", "show", "f1tenth_gym").out
    assert "chassis.f1tenth_gym" in vdsim("catalog", "show", "blueprint.f1tenth_gym").out
    shown = json.loads(vdsim("catalog", "show", "f1tenth_gym", "--json").out)
    assert shown["values"]["chassis"]["mass"] == 3.74


def test_it_refuses_ground_that_the_gym_does_not_know_unless_it_is_on_our_tires():
    slope = {"terrain": {"type": "inclined", "grade": 0.1}}
    with pytest.raises(InputError, match="only level ground; use level L2"):
        gym_car(slope)
    run = recorded(gym_car(slope, level="L2", driver={"speed": 7, "steer": 0.3}), 3)
    assert np.hypot(run["cg_ax"], run["cg_ay"]).max() < 1.2 * G
