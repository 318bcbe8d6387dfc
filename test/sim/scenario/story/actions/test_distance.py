"""Taking up a distance from another entity, at once and within limits."""

import numpy as np
import pytest

from support import xosc
from support.approx import approx
from support.stories import (
    BEND,
    HALF_WIDTH,
    NOSE,
    RADIUS,
    TAIL,
    car,
    does,
    end_of,
    on_bend,
    play,
    start,
)
from support.traffic import at
from support.xosc import keep_distance, lane

LEADING = {"displacement": "leadingReferencedEntity"}
SLOW, SLOW_TICK = {"rate": 20}, 0.05  # for long approaches, which are planned anew at each tick
GENTLE = {"maxAcceleration": 2, "maxDeceleration": 3, "maxSpeed": 18}


@pytest.mark.parametrize(
    ("s", "keys", "x"),
    [
        (20, {"distance": 30}, 70),
        (150, {"distance": 30}, 70),
        (20, {"distance": 30, "freespace": True}, 70 - NOSE - TAIL),
        (20, {"distance": 30, **LEADING}, 130),
        (20, {"distance": 30, "freespace": True, **LEADING}, 130 + NOSE + TAIL),
        (20, {"distance": 30, "displacement": "any"}, 70),
        (150, {"distance": 30, "displacement": "any"}, 130),
        (20, {"timeGap": 2}, 80),
        (20, {"timeGap": 2, "freespace": True}, 80 - NOSE - TAIL),
    ],
)
def test_without_limits_a_longitudinal_distance_is_taken_at_once(s, keys, x):
    own = car("a", lane(-2, s), 10, keep_distance("Longitudinal", "b", **keys))
    log = play(1, own, car("b", lane(-1, 100), 10))["a"]
    assert (log["x"][0], log["x"][-1], log["y"][-1]) == approx((x, x + 10, -5.25), abs=1e-3)


def test_against_s_the_trailing_entity_has_the_greater_s():
    own = car("a", lane(1, 300), 10, keep_distance("Longitudinal", "b", distance=30))
    assert start(own, car("b", lane(1, 100), 10)).state("a")["x"] == approx(130, abs=1e-3)


@pytest.mark.parametrize(
    ("system", "behind"),
    [
        ("road", 40),
        ("lane", 40 * RADIUS / (RADIUS + 5.25)),
        ("entity", RADIUS * np.arcsin(40 / (RADIUS + 5.25))),
    ],
)
def test_on_a_bend_the_distance_counts_in_its_coordinate_system(system, behind):
    action = keep_distance("Longitudinal", "b", distance=40, coordinateSystem=system)
    state = start(car("a", lane(-2, 50), 0, action), car("b", lane(-2, 100)), road=BEND).state("a")
    assert (state["x"], state["y"], state["yaw"]) == approx(on_bend(100 - behind, -5.25), abs=2e-3)


def test_a_continuous_distance_without_limits_is_kept_rigidly():
    keep = keep_distance("Longitudinal", "b", distance=20, continuous=True)
    brake = does("b", xosc.speed(0, rate=5), when=1)
    logs = play(4, car("a", lane(-1, 0), 0, keep), car("b", lane(-1, 50), 10), brake)
    assert logs["b"]["x"] - logs["a"]["x"] == approx(20, abs=2e-3)


def approach(seconds, s, first, **keys):
    keep = does("a", keep_distance("Longitudinal", "b", GENTLE, distance=20, **keys))
    return play(
        seconds,
        car("a", lane(-1, s), first),
        car("b", lane(-2, 100), 10),
        keep,
        end_of("do"),
        scene=SLOW,
    )


@pytest.mark.parametrize(
    ("s", "first", "continuous"), [(40, 10, False), (95, 10, True), (78, 17, False)]
)
def test_with_limits_a_distance_is_approached_within_them(s, first, continuous):
    logs = approach(14, s, first, continuous=continuous)
    own, rates = logs["a"], np.diff(logs["a"]["speed"]) / SLOW_TICK
    assert (logs["b"]["x"][-1] - own["x"][-1], own["speed"][-1]) == approx((20, 10), abs=0.06)
    assert ("end" in logs["fired"]) != continuous
    assert own["speed"].max() <= 18
    # The last step to the other's speed may be as large as 0.1 m/s.
    assert -3 - 0.1 / SLOW_TICK <= rates.min() <= rates.max() <= 2 + 0.1 / SLOW_TICK
    assert -3 - 1e-6 <= np.sort(rates)[1] <= np.sort(rates)[-2] <= 2 + 1e-6


def test_passing_through_the_distance_at_speed_does_not_break_the_limits():
    speeds = approach(1, 80, 15)["a"]["speed"]
    assert np.diff(speeds).min() >= -3 * SLOW_TICK - 1e-9


def test_a_limit_on_jerk_holds():
    limits = GENTLE | {"maxAccelerationRate": 1, "maxDecelerationRate": 4}
    keep = keep_distance("Longitudinal", "b", limits, distance=20, continuous=True)
    log = play(2, car("a", lane(-1, 0), 10, keep), car("b", lane(-1, 100), 10))["a"]
    # Each acceleration is chosen for 20 ms, and so is ahead of a steady rise by up to that.
    assert 10 + 2**2 / 2 <= at(log, "speed", 2) <= 10 + 2.02**2 / 2


@pytest.mark.parametrize(
    ("keys", "y"),
    [
        ({"distance": 2.5}, -2.75),
        ({"distance": 1, "freespace": True}, -4.25 + 2 * HALF_WIDTH),
        ({"distance": 2.5, "displacement": "rightToReferencedEntity"}, -7.75),
        ({"distance": 2.5, "displacement": "leftToReferencedEntity"}, -2.75),
        ({}, -5.25),
    ],
)
@pytest.mark.parametrize("system", ["entity", "road", "lane"])
def test_without_limits_a_lateral_distance_is_taken_at_once(keys, y, system):
    action = keep_distance("Lateral", "b", coordinateSystem=system, **keys)
    log = play(1, car("a", lane(-1, 20), 10, action), car("b", lane(-2, 50), 10))["a"]
    assert (log["y"][0], log["y"][-1], log["x"][-1]) == approx((y, y, 30), abs=1e-3)


def test_a_continuous_lateral_distance_follows_a_lane_change():
    keep = keep_distance("Lateral", "b", distance=3, continuous=True, coordinateSystem="road")
    change = does("b", xosc.lane_change(-3, time=2), when=0.5)
    logs = play(3, car("a", lane(-1, 20), 10, keep), car("b", lane(-2, 50), 10), change)
    assert logs["a"]["y"] - logs["b"]["y"] == approx(3, abs=1.75 * 0.02 + 1e-3)
    assert logs["a"]["y"][-1] == approx(-5.75, abs=1e-3)


@pytest.mark.parametrize(("system", "ahead"), [("road", 40), ("entity", 40), ("entity", -40)])
def test_with_limits_a_lateral_distance_is_approached_within_them(system, ahead):
    limits = {"maxAcceleration": 0.5, "maxDeceleration": 0.5, "maxSpeed": 0.4}
    keep = keep_distance(
        "Lateral", "b", limits, distance=2, continuous=True, coordinateSystem=system
    )
    log = play(
        12, car("a", lane(-1, 50), 10, keep), car("b", lane(-2, 50 + ahead), 10), scene=SLOW
    )["a"]
    assert log["y"][-1] == approx(-3.25, abs=0.05)
    assert abs(np.diff(log["y"])).max() <= 0.4 * SLOW_TICK + 1e-9
    assert abs(np.diff(log["y"], 2)).max() <= 0.5 * SLOW_TICK**2 + 1e-9
