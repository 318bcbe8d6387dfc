"""Speeds, accelerations and timeouts, as the command profiles give them."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from support.driving import LEVELS, every_blueprint, every_level, lone, recorded
from vdsim_ros import InputError
from vdsim_ros.sim.actions import Action
from vdsim_ros.topics.profiles.registry import PROFILES


def send(sim, kind, *values):
    return sim.apply(Action(kind, "ego", values))


@every_blueprint
@pytest.mark.parametrize("level", LEVELS[:4])
@pytest.mark.parametrize(("before", "after"), [(0, 1), (2, 3), (3, 2), (0, -1)])
def test_a_step_in_speed_settles_in_two_seconds_without_oscillating(
    blueprint, level, before, after
):
    sim = lone(blueprint=blueprint, level=level, start={"speed": before})
    sim.command("ego", speed=before)
    sim.advance(2)
    sim.command("ego", speed=after)
    run = recorded(sim, 5)
    progress = (run["vx"] - before) / (after - before)
    assert progress[run["t"] >= 4] == approx(1, abs=0.02)
    assert (np.maximum.accumulate(progress) - progress).max() < 0.02
    assert progress.max() < 1.02


@every_blueprint
def test_ackermann_limits_are_obeyed(blueprint):
    sim = lone(blueprint=blueprint)
    send(sim, "ackermann", 0.1, 0.05, 3.0, 0.8, 0)
    rising = recorded(sim, 6)
    send(sim, "ackermann", 0, -0.05, 0, -0.8, 0)  # limits have no sign
    for run, way in ((rising, 1), (recorded(sim, 6), -1)):
        assert np.max(way * np.diff(run["steer"]) * 200) == approx(0.05, rel=0.02)
        assert np.max(way * (run["vx"][50:] - run["vx"][:-50]) * 4) == approx(0.8, rel=0.05)
    assert (rising["steer"][-1], rising["vx"][-1]) == approx((0.1, 3), rel=0.01)
    assert sim.state("ego")["speed"] < 1e-3


def test_a_jerk_limit_is_obeyed_without_overshoot():
    sim = lone(level="K", start={"speed": 10})
    send(sim, "ackermann", 0, 0, 12, 0, 0.5)
    run = recorded(sim, 10)
    assert run["vx"][300] - 10 == approx(0.5 * 0.5 * 1.5**2, abs=0.15)
    assert (run["vx"].max(), run["vx"][-1]) == approx((12, 12), abs=0.02)


@every_level
@pytest.mark.parametrize("grade", [0.1, -0.1])
def test_it_pulls_away_on_a_grade(level, grade):
    sim = lone({"terrain": {"type": "inclined", "grade": grade}}, level=level)
    sim.command("ego", speed=0)
    sim.advance(1)
    sim.command("ego", speed=2)
    run = recorded(sim, 4)
    assert run["vx"][-1] == approx(2, rel=0.02)
    assert run["x"].min() > -0.02


@pytest.mark.parametrize(
    ("entry", "seconds"),
    [({}, 0.5), ({"command_timeout": 1.5}, 1.5), ({"command_timeout": "off"}, math.inf)],
)
def test_it_brakes_when_commands_stop_and_drives_again_after(entry, seconds):
    sim = lone(commands="twist", start={"speed": 8}, **entry)
    send(sim, "twist", 8, 0.1)
    run = recorded(sim, 5)
    assert min(run["t"][run["brake"] > 0.01], default=math.inf) == approx(seconds, abs=0.02)
    assert run["speed"][-1] == approx(8 if seconds == math.inf else 0, abs=0.02)
    send(sim, "twist", 8, 0)
    assert recorded(sim, 0.4)["vx"][-1] > 0.5


def test_pedals_time_out_only_if_asked():
    for entry, moving in (({}, True), ({"command_timeout": 1}, False)):
        sim = lone(**entry)
        sim.command("ego", throttle=0.4)
        sim.advance(4)
        assert (sim.state("ego")["speed"] > 0.01) == moving


def test_the_latest_profile_wins_and_leaves_no_pedal_behind():
    sim = lone(commands=["pedals", "twist"], command_timeout=0)
    sim.command("ego", brake=1)
    send(sim, "twist", -2, 0)
    sim.advance(3)
    assert sim.state("ego")["vx"] == approx(-2, rel=0.02)
    sim.command("ego", throttle=0.5)
    sim.advance(4)
    assert sim.state("ego")["vx"] > 2


def test_autoware_gets_its_acceleration_and_parks():
    sim = lone(commands="autoware", command_timeout=0)
    send(sim, "autoware", 0, 1.0)
    assert np.diff(recorded(sim, 3)["vx"][[200, 600]]) == approx(2, rel=0.03)
    send(sim, "gear", 0, 1)
    sim.advance(2)
    assert sim.state("ego")["speed"] < 1e-3


@every_level
@pytest.mark.parametrize("grade", [0.08, 0, -0.03])
@pytest.mark.parametrize("speed", [10, -3])
def test_autowares_share_of_the_slope_is_not_added_twice(level, grade, speed):
    terrain = {"type": "inclined", "grade": grade}
    sim = lone({"terrain": terrain}, level=level, start={"speed": speed}, command_timeout=0)
    send(sim, "autoware", 0, math.copysign(9.81, speed) * math.sin(math.atan(grade)))
    assert recorded(sim, 20)["vx"] == approx(speed, abs=0.3)


@every_level
def test_gravity_acts_on_top_of_autowares_acceleration_but_does_not_roll_it_back(level):
    downhill, uphill = (
        lone({"terrain": {"type": "inclined", "grade": grade}}, level=level, command_timeout=0)
        for grade in (-0.08, 0.08)
    )
    send(downhill, "autoware", 0, 0)
    send(uphill, "autoware", 0, 0.5)
    pull = 9.81 * math.sin(math.atan(0.08))
    assert np.diff(recorded(downhill, 5)["vx"][[400, 800]]) == approx(2 * pull, rel=0.05)
    assert np.abs(recorded(uphill, 5)["x"]).max() < 0.01


def test_a_gear_that_autoware_does_not_have_is_not_taken_for_drive():
    (read,) = (read for topic, read in PROFILES["autoware"] if topic.name.endswith("gear_cmd"))
    assert read(SimpleNamespace(command=24), None) == ("gear", [1])
    with pytest.raises(InputError, match="gear_cmd was dropped"):
        read(SimpleNamespace(command=25), None)


def test_a_disengaged_vehicle_stops_and_lights_drive_nothing():
    sim = lone({"terrain": {"type": "inclined", "grade": -0.1}}, commands="autoware")
    for kind in ("turn_indicators", "hazard_lights", "engage"):
        send(sim, kind, 1)
    assert recorded(sim, 1)["speed"].max() < 1e-3 and not sim.commanded
    for engaged, moving in ((1, True), (0, False), (1, True)):
        send(sim, "engage", engaged)
        for _ in range(30):
            send(sim, "autoware", 0, 0.5)
            sim.advance(0.1)
        assert (sim.state("ego")["speed"] > 1e-3) == moving


@pytest.mark.parametrize("kind", ["twist", "autoware"])
def test_values_that_are_not_finite_do_no_harm(kind):
    sim = lone()
    assert "NaN" in send(sim, kind, math.nan, 1)
    assert "clamped" in send(sim, kind, math.inf, -math.inf)
    assert np.isfinite(list(recorded(sim, 2).values())).all()


def test_torques_need_a_motor_per_wheel():
    with pytest.raises(InputError, match="commands: wheel_torques needs"):
        lone(commands=["wheel_torques"])
