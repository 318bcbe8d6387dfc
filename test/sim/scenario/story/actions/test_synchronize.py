"""Arriving at a target together with a master entity."""

from math import pi

import numpy as np
import pytest

from support import xosc
from support.approx import approx
from support.stories import BEND, RADIUS, car, does, end_of, line_of, play, walker
from support.traffic import at
from support.xosc import lane, synchronize, tag, world
from vdsim_ros.errors import InputError

SCENE, TICK = {"rate": 20}, 0.05  # the speed is planned anew at each tick, which takes long
MASTER = car("master", lane(-1, 50), 10)
"""It reaches its target after 5 s."""


def final(value, *steady, kind=None):
    if kind:
        return tag("RelativeSpeedToMaster", *steady, value=value, speedTargetValueType=kind)
    return tag("AbsoluteSpeed", *steady, value=value)


def meeting(seconds, metres, first, last="", *others, **keys):
    """Return the logs of a car that has some metres to go to x = 100, as the master has 50."""
    action = synchronize("master", lane(-1, 100), lane(-2, 100), last, **keys)
    own = car("a", lane(-2, 100 - metres), first)
    return play(seconds, MASTER, own, does("a", action), end_of("do"), *others, scene=SCENE)


@pytest.mark.parametrize(("metres", "first"), [(50, 10), (75, 10), (30, 10), (25, 0)])
def test_without_a_final_speed_it_arrives_at_a_constant_acceleration(metres, first):
    logs = meeting(5.5, metres, first)
    rate, log = 2 * (metres - 5 * first) / 5**2, logs["a"]
    assert log["speed"] == approx(first + rate * np.minimum(log["t"], 5), abs=0.03)
    assert (at(log, "x", 5), *logs["fired"]["end"]) == approx((100, 5), abs=TICK + 1e-9)


@pytest.mark.parametrize(
    ("metres", "first", "last", "speed"),
    [
        (50, 5, final(15), 15),
        (80, 10, final(10), 10),
        (30, 10, final(10), 10),
        (10, 10, final(10), 10),
        (5, 0, final(8), 8),
        (40, 10, final(0), 0),
        (50, 10, final(-4, kind="delta"), 6),
        (50, 10, final(1.5, kind="factor"), 15),
    ],
    ids=lambda each: "" if isinstance(each, str) else None,
)
def test_it_arrives_with_the_master_at_its_final_speed(metres, first, last, speed):
    log = meeting(6, metres, first, last)["a"]
    assert (at(log, "x", 5), log["speed"][-1]) == approx((100, speed), abs=0.02)
    assert at(log, "speed", 4.9) == approx(speed, abs=1.1)
    assert log["speed"].min() >= 0


@pytest.mark.parametrize(
    "steady", [tag("TargetDistanceSteadyState", distance=12), tag("TargetTimeSteadyState", time=2)]
)
@pytest.mark.parametrize(("metres", "first"), [(40, 10), (15, 0)])
def test_it_holds_its_final_speed_over_the_steady_state(steady, metres, first):
    log = meeting(5.5, metres, first, final(6, steady))["a"]
    assert (at(log, "x", 3), at(log, "x", 5)) == approx((88, 100), abs=0.02)
    assert log["speed"][log["t"] > 3 + 1.5 * TICK] == approx(6)


def test_the_tolerances_bring_the_targets_nearer():
    logs = meeting(5, 50, 10, targetToleranceMaster=10, targetTolerance=2)
    assert at(logs["a"], "x", 4) == approx(98, abs=0.02)
    assert logs["fired"]["end"] == approx((4,), abs=TICK + 1e-9)


@pytest.mark.parametrize("last", ["", final(8)], ids=["free", "final"])
def test_it_arrives_with_a_master_that_brakes(last):
    """The master covers 10 m, then 7.5 m as it brakes, and 32.5 m at 5 m/s."""
    log = meeting(9, 60, 10, last, does("master", xosc.speed(5, time=1), when=1, name="b"))["a"]
    assert at(log, "x", 8.5) == approx(100, abs=0.02)
    assert log["x"][log["t"] < 8.45].max() <= 100


@pytest.mark.parametrize("last", ["", final(8)], ids=["free", "final"])
def test_it_waits_for_a_master_that_stops_and_goes_on(last):
    """The master stands at x = 75 from t = 3 s to t = 12 s."""
    stop = does("master", xosc.speed(0, time=1), when=2, name="stop")
    logs = meeting(15, 40, 10, last, stop, does("master", xosc.speed(10), when=12, name="go"))
    log = logs["a"]
    assert (at(log, "speed", 11.9), at(log, "x", 14.5)) == approx((0, 100), abs=0.02)
    assert log["x"][log["t"] < 14.4].max() <= 100 + 1e-3


def test_the_distances_count_along_the_lanes_of_a_bend():
    action = synchronize("master", lane(-2, 150), lane(2, 150), final(10))
    cars = car("master", lane(-2, 110), 10.525), car("a", lane(2, 200), 10, action)
    log = play(4, *cars, road=BEND, scene=SCENE)["a"]
    assert np.arctan2(log["x"][-1], RADIUS - log["y"][-1]) * RADIUS == approx(150, abs=0.02)


@pytest.mark.parametrize("way", [[], [xosc.follow(xosc.polyline((100, -8), (100, 8)))]])
def test_a_pedestrian_crosses_the_masters_way_as_that_arrives(way):
    steady = final(1.5, tag("TargetDistanceSteadyState", distance=3))
    action = synchronize("master", lane(-1, 100), world(100, -4), steady)
    log = play(
        6, MASTER, walker("a", world(100, -8, pi / 2), 0, *way), does("a", action), scene=SCENE
    )["a"]
    # It accelerates over the first metre, which takes 4/3 s.
    assert [at(log, "y", t) for t in (1.6, 3, 5, 6)] == approx([-8, -7, -4, -2.5], abs=0.01)


def test_a_target_far_beside_the_entitys_way_is_named():
    action = does("a", synchronize("master", lane(-1, 100), world(100, 60)))
    with pytest.raises(InputError, match="beside its way") as refusal:
        play(1, MASTER, car("a", lane(-2, 0)), action)
    assert line_of("test.xosc", "<SynchronizeAction") in str(refusal.value)
