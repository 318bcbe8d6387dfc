"""The speed and track-following drivers, and a track's signals."""

import math

import numpy as np
import pytest
from pytest import approx

from support.commands import write
from support.driving import G, drive, every_blueprint, every_level, experiment, reference


@every_level
@pytest.mark.parametrize("lugre", [True, False])
def test_the_sedan_laps_spielberg_inside_its_width(level, lugre, record_property):
    setup = experiment(level, {"tire.lugre.enabled": lugre}, steer="auto", speed="auto")
    run = setup.track(reference("tracks/Spielberg.csv")).duration(170).run()
    lap = np.argmax(run["lap"] == 1)
    sustained = np.convolve(np.abs(run["cg_ay"]), np.ones(200) / 200, "valid").max() / G
    record_property("lap", str((run["t"][lap], np.abs(run["path_error"]).max(), sustained)))
    assert run["progress"][lap] == approx(4315.4, rel=0.002)
    assert not run["off_track"].any()
    assert sustained > 0.7  # over a whole second


@every_level
@every_blueprint
@pytest.mark.parametrize("mu", [1, 0.3])
def test_every_blueprint_laps_the_circuit(level, blueprint, mu):
    setup = experiment(level, blueprint=blueprint, terrain={"mu": mu}, steer="auto", speed="auto")
    run = setup.track("circuit").duration(120).run()
    assert run["lap"][-1] >= 1
    assert not run["off_track"].any()


@every_level
@pytest.mark.parametrize("grip", [0.4, 0.8])
def test_on_a_circle_auto_speed_uses_its_share_of_the_grip(level, grip):
    plain = {"tire.load_sensitivity": 0, "tire.lateral.D": 1.0}
    run = experiment(level, plain, steer="auto", speed="auto", grip=grip).track("skidpad")
    assert run.duration(25).run()["vx"][-1] == approx(math.sqrt(grip * G * 40), rel=0.01)


def test_track_signals_measure_against_the_line():
    """A straight run from the circle's first point, whose centre is at (0, 40)."""
    run = experiment("K", speed=2).track("skidpad").start(x=0, y=1, yaw=0).duration(12).run()
    angle = np.arctan2(run["x"], 39)
    assert run["path_error"] == approx(40 - np.hypot(run["x"], 39), abs=2e-3)
    assert run["heading_error"] == approx(-angle, abs=1e-3)
    assert run["progress"] == approx(40 * angle, abs=0.02)
    front_wheel = np.hypot(run["x"] + 2.7, 39) + 1.55 / 2
    clear = np.abs(front_wheel - 45) > 0.01
    assert np.array_equal(run["off_track"][clear], front_wheel[clear] > 45)


def test_laps_count_from_the_vehicles_own_start_in_its_own_lane():
    setup = experiment("K", steer="auto", speed=10, offset=2).track("skidpad").start(along=-15)
    run = setup.duration(50).run()
    assert run["path_error"][400:] == approx(2, abs=0.01)
    assert run["t"][np.argmax(run["lap"] == 2)] == approx(2 * math.tau * 38 / 10, abs=0.05)


@every_level
def test_auto_speed_stops_at_the_end_of_an_open_track(level):
    line = write("line.csv", "x,y\n0,0\n40,0\n80,10\n120,10")
    run = experiment(level, steer="auto", speed="auto").track(line).duration(25).run()
    assert (run["x"][-1], run["y"][-1]) == approx((120, 10), abs=0.5)
    assert (run["speed"][-1], run["lap"][-1]) == (approx(0, abs=1e-6), 1)


@every_level
def test_a_track_can_be_followed_backward_and_from_far_off(level):
    back = experiment(level, steer="auto", speed=-3).track("skidpad").duration(30).run()
    assert back["progress"][-1] < -80
    assert abs(back["path_error"][-1]) < 0.1
    far = experiment(level, steer="auto", speed=6).track("oval").start(x=0, y=-30, yaw=-2)
    assert abs(far.duration(40).run()["path_error"][-1]) < 0.1


@pytest.mark.parametrize("level", ["L1", "L2", "L3"])
@every_blueprint
def test_a_step_in_speed_settles_without_overshoot(level, blueprint):
    run = drive(6, level, blueprint=blueprint, start={"speed": 2}, speed=[[2, 2], [2, 3]])
    assert run["vx"][run["t"] >= 4] == approx(3, abs=0.02)
    assert run["vx"].max() < 3.02


@every_level
@pytest.mark.parametrize("yaw", [0, math.pi])
@pytest.mark.parametrize("target", [2, -2])
def test_it_stops_on_a_grade_holds_and_sets_off_again(level, yaw, target):
    table = [[2, 3], [4, 0], [10, 0], [10, target]]
    terrain = {"type": "inclined", "grade": 0.1}
    run = drive(15, level, terrain=terrain, start={"yaw": yaw, "speed": 3}, speed=table)
    assert np.ptp(run["x"][(run["t"] > 7) & (run["t"] < 10)]) < 1e-3
    assert run["vx"][-1] == approx(target, abs=0.02)


def test_speed_is_exact_at_the_kinematic_level():
    table = [[0, 1], [0.5, 30], [2, -5]]
    run = drive(3, "K", terrain={"mu": 0.1}, speed=table)
    assert run["vx"] == approx(np.interp(run["t"], *zip(*table, strict=True)), abs=1e-9)
    assert run["x"][-1] == approx(7.75 + 18.75 - 5, abs=1e-6)


def test_a_gear_table_switches_at_its_rows():
    run = drive(3, gear=[[0, 1], [1, 0], [2, -1]], brake=1)
    assert [run["gear"][round(200 * t)] for t in (0, 0.99, 1.01, 1.99, 2.01)] == [1, 1, 0, 0, -1]
