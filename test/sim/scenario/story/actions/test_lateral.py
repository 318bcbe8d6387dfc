"""Lane changes and lane offsets, against their closed forms."""

from math import pi, sqrt

import numpy as np
import pytest

from support import xosc
from support.approx import approx
from support.stories import BEND, JOINT, RADIUS, TICK, car, does, end_of, line_of, play
from support.traffic import at
from support.xosc import SHAPES, lane, lane_change, lane_offset
from vdsim_ros.errors import InputError

MIDDLE = lane(-2, 100)


def moving(seconds, action, *others, position=MIDDLE, speed=20, **keys):
    """Return the log of a car that begins an action at t = 1 s, and when that action ends."""
    own = car("a", position, speed)
    logs = play(seconds, own, does("a", action, when=1), end_of("do"), *others, **keys)
    return logs["a"], next(iter(logs["fired"].get("end", ())), None)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dimension", ["time", "rate"])
def test_a_lane_change_has_its_shape_over_time(shape, dimension):
    share, peak_rate, _ = SHAPES[shape]
    value = {"time": 2, "rate": peak_rate * 3.5 / 2}[dimension]
    log, end = moving(4, lane_change(-1, shape, **{dimension: value}))
    assert log["y"] == approx(-5.25 + 3.5 * share((log["t"] - 1) / 2), abs=1e-6)
    assert end == approx(3, abs=TICK)
    # Its speed is along its own path, and it points that way.
    assert np.hypot(np.diff(log["x"]), np.diff(log["y"])) == approx(20 * TICK, rel=1e-6)
    assert (at(log, "yaw", 2), log["yaw"][-1]) == approx(
        (np.arcsin(peak_rate * 1.75 / 20), 0), abs=1e-6
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_a_lane_change_has_its_shape_over_distance_even_while_braking(shape):
    log, _ = moving(
        5, lane_change(-3, shape, distance=40), does("a", xosc.speed(10, time=3), name="b")
    )
    along = (log["x"] - at(log, "x", 1)) / 40
    assert log["y"] == approx(-5.25 - 3.5 * SHAPES[shape][0](along), abs=2e-3)
    assert along[-1] > 1


def test_a_step_changes_lanes_at_once():
    log, end = moving(2, lane_change(-1))
    assert (at(log, "y", 1 + TICK), log["x"][-1], end) == approx((-1.75, 140, 1))


def test_a_lane_change_on_a_bend_moves_along_the_radius():
    log, _ = moving(4, lane_change(-1, "cubic", time=2), road=BEND)
    t = RADIUS - np.hypot(log["x"], log["y"] - RADIUS)
    assert t == approx(-5.25 + 3.5 * SHAPES["cubic"][0]((log["t"] - 1) / 2), abs=1e-3)
    assert np.hypot(np.diff(log["x"]), np.diff(log["y"])) == approx(20 * TICK, rel=1e-3)


@pytest.mark.parametrize(
    ("position", "action", "y", "direction"),
    [
        (lane(-2, 100, 0.8), lane_change(-1, time=1), -1.75, 1),
        (lane(-2, 100, 0.8), lane_change(-2, time=1), -5.25, 1),
        (MIDDLE, lane_change(-1, offset=0.5, time=1), -1.25, 1),
        (MIDDLE, lane_change(1, time=1), 1.75, 1),
        (lane(1, 100), lane_change(2, offset=0.5, time=1), 5.75, -1),
        # A relative lane counts to the left of the reference, and leaves out lane 0.
        (MIDDLE, lane_change(1, of="a", time=1), -1.75, 1),
        (MIDDLE, lane_change(-1, of="a", time=1), -8.75, 1),
        (MIDDLE, lane_change(2, of="a", time=1), 1.75, 1),
        (lane(2, 100), lane_change(1, of="a", time=1), 1.75, -1),
        (lane(-2, 100, h=pi), lane_change(1, of="a", time=1), -8.75, -1),
        (MIDDLE, lane_change(0, of="with", time=1), -8.75, 1),
        (MIDDLE, lane_change(2, of="with", time=1), -1.75, 1),
        (MIDDLE, lane_change(2, of="oncoming", time=1), -1.75, 1),
    ],
    ids=lambda each: "" if isinstance(each, str) else None,
)
def test_a_lane_change_ends_in_its_target_lane_and_goes_on_the_same_way(
    position, action, y, direction
):
    others = car("with", lane(-3, 20)), car("oncoming", lane(2, 300))
    log, _ = moving(3, action, *others, position=position)
    assert (log["y"][-1], log["x"][-1] - at(log, "x", 2.5)) == approx((y, 10 * direction))


def test_a_lane_change_goes_on_into_a_road_that_runs_the_other_way():
    log, end = moving(4, lane_change(-2, time=2), position=lane(-1, 60), road=JOINT)
    assert log["y"] == approx(-1.75 - 3.5 * SHAPES["linear"][0]((log["t"] - 1) / 2), abs=1e-6)
    assert (log["x"][-1] > 130, end) == (True, approx(3))


def test_a_lane_relative_to_an_entity_on_a_road_that_runs_the_other_way_is_the_same_lane():
    ahead = car("b", lane(2, 20, road=1))
    log, _ = moving(3, lane_change(0, of="b", time=1), ahead, position=lane(-1, 0), road=JOINT)
    assert log["y"][-1] == approx(-5.25)


@pytest.mark.parametrize("speed", [20, 2])
def test_a_second_lane_change_takes_over_from_where_the_first_has_come(speed):
    back = does("a", lane_change(-2, time=2), when=2.2, name="back")
    log, _ = moving(5, lane_change(-1, time=2), back, speed=speed)
    expected = np.interp(log["t"], [1, 2.2, 4.2], [-5.25, -5.25 + 0.6 * 3.5, -5.25])
    assert log["y"] == approx(expected, abs=1e-6)


def test_a_lane_that_the_road_lacks_is_named_with_the_action_and_the_time():
    with pytest.raises(InputError, match=r"t = 1 s.*lane") as refusal:
        moving(2, lane_change(-4, time=1))
    assert line_of("test.xosc", "<LaneChangeAction>") in str(refusal.value)


@pytest.mark.parametrize("shape", ["sinusoidal", "cubic"])
def test_a_lane_offset_reaches_its_greatest_lateral_acceleration(shape):
    share, _, peak_bend = SHAPES[shape]
    log, end = moving(5, lane_offset(1.2, shape, most=0.8))
    seconds = sqrt(peak_bend * 1.2 / 0.8)
    assert log["y"] == approx(-5.25 + 1.2 * share((log["t"] - 1) / seconds), abs=1e-6)
    assert np.diff(log["y"], 2).max() / TICK**2 == approx(0.8, rel=0.01)
    assert end == approx(1 + seconds, abs=TICK + 1e-9)


def test_a_linear_lane_offset_moves_at_a_steady_rate():
    log, end = moving(5, lane_offset(-1.2, "linear", most=0.8))
    assert log["y"] == approx(np.interp(log["t"], [1, end], [-5.25, -6.45]), abs=0.005)


@pytest.mark.parametrize(
    ("position", "action", "y"),
    [
        (lane(-2, 100, 1), lane_offset(-0.5), -5.75),
        (MIDDLE, lane_offset(0.5, "cubic"), -4.75),
        (lane(1, 100), lane_offset(0.5), 2.25),
        (MIDDLE, lane_offset(0.5, of="b"), -4.5),
    ],
    ids=lambda each: "" if isinstance(each, str) else None,
)
def test_a_lane_offset_without_a_limit_is_taken_at_once(position, action, y):
    log, end = moving(2, action, car("b", lane(-2, 20, 0.25)), position=position)
    assert (at(log, "y", 1 + TICK), log["y"][-1], end) == approx((y, y, 1))


@pytest.mark.parametrize(("continuous", "y"), [(False, -4.75), (True, -5.75)])
def test_only_a_continuous_offset_follows_its_reference_and_never_ends(continuous, y):
    other = car("b", lane(-2, 20), 20), does("b", lane_offset(-1, "cubic", 6), when=2, name="b")
    log, end = moving(4, lane_offset(0.5, of="b", continuous=continuous), *other)
    assert (log["y"][-1], end) == (approx(y), None if continuous else approx(1))


def test_a_continuous_absolute_offset_is_kept_and_never_ends():
    log, end = moving(4, lane_offset(1, "cubic", 6, continuous=True))
    assert (log["y"][-1], end) == (approx(-4.25), None)
