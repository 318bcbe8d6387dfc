"""Changes of speed and speed profiles, against their closed forms."""

from math import pi

import numpy as np
import pytest

from support import xosc
from support.approx import approx
from support.stories import TICK, car, does, end_of, line_of, play, start
from support.traffic import at
from support.xosc import SHAPES, lane, speed, speed_profile
from vdsim_ros.errors import InputError


def changing(seconds, action, first=10, *others, **limits):
    """Return the log of a car that begins an action at t = 1 s, and when that action ends."""
    own = car("a", lane(-1, 100), first, **limits)
    logs = play(seconds, own, does("a", action, when=1), end_of("do"), *others)
    return logs["a"], next(iter(logs["fired"].get("end", ())), None)


def speeds(log, *times):
    return [at(log, "speed", time) for time in times]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dimension", ["time", "distance", "rate"])
@pytest.mark.parametrize("last", [16, 0])
def test_a_change_of_speed_has_its_shape_and_its_span(shape, dimension, last):
    share, peak_rate, _ = SHAPES[shape]
    value = {"time": 3, "distance": 3 * (10 + last) / 2, "rate": peak_rate * abs(last - 10) / 3}
    log, end = changing(5, speed(last, shape, **{dimension: value[dimension]}))
    assert log["speed"] == approx(10 + (last - 10) * share((log["t"] - 1) / 3), abs=1e-6)
    assert log["x"][-1] == approx(110 + 3 * (10 + last) / 2 + last, abs=1e-3)
    assert end == approx(4, abs=TICK)


@pytest.mark.parametrize("dynamics", [{"time": 0}, {"distance": 0}, {"rate": 0}, {"time": 3}])
def test_a_step_takes_no_time(dynamics):
    log, end = changing(2, speed(25, "step", **dynamics))
    assert (at(log, "x", 2), end) == approx((135, 1))


def test_a_negative_speed_reverses_along_the_lane():
    log, _ = changing(6, speed(-5, rate=5))
    assert (log["x"].max(), log["x"][-1]) == approx((120, 107.5), abs=1e-3)
    assert log["yaw"] == approx(0, abs=1e-9)


def test_a_change_through_standstill_covers_its_distance_in_both_directions():
    log, end = changing(5, speed(-5, distance=12.5))
    assert (end, at(log, "traveled", 4)) == approx((4, 22.5), abs=TICK)


def test_a_change_to_the_present_speed_at_a_rate_is_over_at_once():
    assert changing(2, speed(10, rate=2))[1] == approx(1)


def test_an_initial_change_of_speed_goes_on_into_the_run():
    log = play(3, car("a", lane(-1, 0), None, speed(8, time=2)))["a"]
    assert (*speeds(log, 0, 1, 3), log["x"][-1]) == approx((0, 4, 8, 16))


@pytest.mark.parametrize(
    ("last", "shape", "limits", "reached", "seconds"),
    [
        (16, "linear", {"maxAcceleration": 2}, 16, 3),
        (16, "linear", {"maxDeceleration": 2}, 16, 1),
        (4, "linear", {"maxDeceleration": 3}, 4, 2),
        (16, "cubic", {"maxAcceleration": 3}, 16, 3),
        (16, "sinusoidal", {"maxAcceleration": pi}, 16, 3),
        (16, "linear", {"maxSpeed": 12}, 12, 1),
    ],
)
def test_a_change_keeps_within_the_vehicles_performance(last, shape, limits, reached, seconds):
    log, end = changing(5, speed(last, shape, mode="follow", time=1), **limits)
    assert (log["speed"][-1], end) == approx((reached, 1 + seconds), abs=TICK)


def test_a_change_into_reverse_keeps_within_the_limit_on_acceleration_too():
    log, _ = changing(7, speed(-4, mode="follow", time=1), 4, maxAcceleration=2, maxDeceleration=8)
    assert log["speed"][-1] == -4
    assert np.diff(log["speed"][log["speed"] < 0]).min() >= -2 * TICK - 1e-9


@pytest.mark.parametrize(("kind", "value", "last"), [("delta", -5, 15), ("factor", 1.1, 22)])
def test_a_relative_target_is_taken_as_the_action_begins(kind, value, last):
    other = car("b", lane(-2, 0), 20), does("b", speed(0, time=1), when=1.5, name="brake")
    log, end = changing(4, speed(value, of="b", kind=kind, time=2), 10, *other)
    assert (*speeds(log, 2, 4), end) == approx(((10 + last) / 2, last, 3))


def test_a_continuous_target_is_followed_and_never_ends():
    other = car("b", lane(-2, 0), 20), does("b", speed(10, time=2), when=2, name="brake")
    log, end = changing(5, speed(0.5, of="b", kind="factor", continuous=True), 3, *other)
    assert speeds(log, 1.5, 5) == approx([10, 5])
    assert at(log, "speed", 3) == approx(7.5, abs=2.5 * 0.04)  # it may lag by 40 ms
    assert end is None


def test_a_continuous_target_is_approached_at_its_rate():
    other = car("b", lane(-2, 0), 14), does("b", speed(8), when=4, name="drop")
    log, _ = changing(8, speed(0, of="b", continuous=True, rate=2), 10, *other)
    assert speeds(log, 2, 3.5, 5.5, 8) == approx([12, 14, 11, 8], abs=2 * 0.02 + 1e-9)


@pytest.mark.parametrize("dimension", ["time", "distance"])
def test_a_continuous_target_with_a_time_or_a_distance_is_refused(dimension):
    action = speed(0, of="b", continuous=True, **{dimension: 5})
    with pytest.raises(InputError, match=r"test.xosc:\d+: .*continuous"):
        start(car("a", lane(-1, 0), 0, action), car("b", lane(-2, 0)))


def test_an_action_stops_when_the_entity_that_it_refers_to_is_deleted():
    logs = play(
        4,
        car("a", lane(-1, 0), 10),
        car("b", lane(-2, 0), 20),
        does("a", speed(0, of="b", continuous=True, rate=2), when=1),
        does("", xosc.delete("b"), when=2, name="delete"),
        end_of("do", "stopTransition"),
    )
    assert logs["fired"]["end"] == approx((2,), abs=TICK + 1e-9)
    assert logs["a"]["speed"][-1] == approx(12, abs=0.03)


@pytest.mark.parametrize(
    ("entries", "limits", "times", "expected"),
    [
        ([(14, 2), (14, 1), (2, 1.5)], {}, [1, 3, 4, 5.5], [10, 14, 14, 2]),
        ([(11, 0.333), (12, 0.333), (6, 2.004)], {}, [1, 1.333, 1.666, 3.67], [10, 11, 12, 6]),
        ([(4, 0), (8, 2)], {}, [1, 1 + 1e-9, 3], [10, 4, 8]),
        ([(14, None), (2, None)], {"maxAcceleration": 2, "maxDeceleration": 6}, [1, 3, 5], None),
    ],
)
def test_a_speed_profile_is_linear_between_its_entries(entries, limits, times, expected):
    log, end = changing(6, speed_profile(*entries, **limits))
    wanted = np.interp(log["t"], times, expected or [10, 14, 2])
    between = abs(log["t"][:, None] - times).min(axis=1) > TICK
    assert log["speed"][between] == approx(wanted[between], abs=1e-6)
    assert end == approx(times[-1], abs=TICK)


def test_a_profile_without_times_or_constraints_takes_the_vehicles_performance():
    log, end = changing(4, speed_profile((16, None)), maxAcceleration=3)
    assert (at(log, "speed", 2), end) == approx((13, 3))


def test_a_relative_profile_adds_to_the_other_entitys_speed():
    log, _ = changing(4, speed_profile((2, 1), (-4, 2), of="b"), 10, car("b", lane(-2, 0), 20))
    assert speeds(log, 2, 3, 4) == approx([22, 19, 16])


def test_a_profile_that_is_to_be_smoothed_is_refused():
    action = speed_profile((14, 2), mode="follow", maxAccelerationRate=1)
    with pytest.raises(InputError, match="not supported") as refusal:
        changing(2, action)
    assert line_of("test.xosc", "<SpeedProfileAction") in str(refusal.value)
