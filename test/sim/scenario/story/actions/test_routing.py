"""Trajectories of each shape, and routes."""

from math import atan2, pi, sqrt

import numpy as np
import pytest
from scipy.special import fresnel

from support import xosc
from support.approx import approx
from support.stories import (
    CROSSING,
    RING,
    TICK,
    car,
    does,
    end_of,
    on_bend,
    play,
    pose,
    posed,
    start,
)
from support.traffic import at
from support.xosc import clothoid, follow, lane, nurbs, polyline, segment, spline, world
from vdsim_ros.errors import InputError

CORNER = (0, 0), (30, 0), (30, 40)
QUARTER = {"order": 3, "knots": (0, 0, 0, 1, 1, 1), "weights": (1, sqrt(0.5), 1)}
"""With three corners of a square as its points, this NURBS is a quarter of a circle."""


def following(seconds, action, *others, speed=10, position=None):
    """Return the log of a car that begins an action at t = 1 s, and when that action ends."""
    own = car("a", position or world(-speed, 0), speed)
    logs = play(seconds, own, does("a", action, when=1), end_of("do"), *others, road=None)
    return logs["a"], next(iter(logs["fired"].get("end", ())), None)


def assert_passes(log, poses, within=2e-3):
    for time, expected in poses.items():
        assert pose(log, time) == approx(posed(*expected), abs=within), time


def test_a_polyline_is_followed_at_the_entitys_speed_which_then_goes_straight_on():
    log, end = following(9, follow(polyline(*CORNER)))
    assert_passes(log, {3: (20, 0, 0), 5: (30, 10, pi / 2), 9: (30, 50, pi / 2)})
    assert end == approx(8, abs=TICK + 1e-9)


def test_without_timing_the_times_are_ignored_and_speed_actions_act():
    faster = does("a", xosc.speed(20, time=2), when=2, name="faster")
    log, end = following(6, follow(polyline(*CORNER, times=(0, 100, 200))), faster)
    assert_passes(log, {4: (30, 10, pi / 2)})
    assert end == approx(5.5, abs=TICK + 1e-9)


@pytest.mark.parametrize(
    ("timing", "times"),
    [
        ({"timing": "relative"}, (1, 3, 4)),
        ({"timing": "relative", "scale": 2}, (1, 5, 7)),
        ({"timing": "relative", "offset": 1.5}, (2.5, 4.5, 5.5)),
        ({"timing": "relative", "scale": 0.5, "offset": 1}, (2, 3, 3.5)),
        ({"timing": "absolute"}, (0, 2, 3)),
        ({"timing": "absolute", "offset": 2}, (2, 4, 5)),
        ({"timing": "relative", "skip": 15}, (0, 2, 3)),
    ],
)
def test_a_timed_polyline_reaches_each_vertex_at_its_time(timing, times):
    log, end = following(times[-1] + 1, follow(polyline(*CORNER, times=(0, 2, 3)), **timing))
    t, last_speed = log["t"][log["t"] > 1], 40 / (times[2] - times[1])
    assert log["x"][-len(t) :] == approx(np.interp(t, times, [0, 30, 30]), abs=1e-3)
    ys = np.interp(t, [*times, t[-1]], [0, 0, 40, 40 + last_speed])
    assert log["y"][-len(t) :] == approx(ys, abs=1e-3)
    assert (at(log, "speed", times[1] + 0.2), end) == approx((last_speed, times[2]), abs=1e-3)


def test_an_entity_waits_at_a_vertex_that_has_two_times():
    line = polyline((0, 0), (0, 10), (0, 10), (10, 10), times=(0, 1, 3, 4))
    log, _ = following(5, follow(line, "relative"))
    assert_passes(log, {3: (0, 10, pi / 2), 4.5: (5, 10, 0)})
    assert at(log, "speed", 3) == approx(0, abs=1e-4)


def test_a_timed_trajectory_that_ends_at_rest_leaves_the_entity_there():
    log, _ = following(5, follow(polyline((0, 0), (0, 10), (0, 10), times=(0, 1, 2)), "relative"))
    assert_passes(log, {5: (0, 10, pi / 2)})


def test_the_orientations_of_the_vertices_are_interpolated_the_shorter_way_round():
    line = polyline((0, 0, 3), (-20, 0, -3), times=(0, 2))
    assert_passes(following(3, follow(line, "relative"))[0], {2: (-10, 0, pi)})


def test_an_initial_offset_cuts_off_the_start():
    log, end = following(5, follow(polyline(*CORNER), skip=35))
    assert_passes(log, {2: (30, 15, pi / 2)})
    assert end == approx(4.5, abs=TICK + 1e-9)


def test_relative_vertices_count_from_where_the_entity_is_as_the_action_begins():
    points = (xosc.relative("Object", "a", dx=x, dy=y) for x, y in ((0, 0), (12, 9)))
    log, _ = following(2, follow(polyline(*points)), position=world(5, 0, pi / 2))
    assert_passes(log, {2: (5 - 6, 10 + 8, pi / 2 + atan2(9, 12))})


@pytest.mark.parametrize(("curvature", "rate"), [(0, 0), (0.05, 0), (0, 0.004), (0, -0.004)])
@pytest.mark.parametrize("timed", [False, True])
def test_a_clothoid_has_the_points_of_fresnels_integrals(curvature, rate, timed):
    line = clothoid(world(0, 0, 0), 40, curvature, rate, times=(0, 4))
    log, end = following(5.5, follow(line, "relative" if timed else None), speed=3 if timed else 10)
    for s in (7, 23, 39):
        expected = on_bend(s, 0, 1 / curvature) if curvature else (s, 0, 0)
        if rate:
            scale = sqrt(pi / abs(rate))
            sine, cosine = fresnel(s / scale)
            expected = scale * cosine, np.sign(rate) * scale * sine, rate * s**2 / 2
        assert_passes(log, {1 + s / 10: expected})
    assert end == approx(5, abs=TICK + 1e-9)


def test_a_clothoid_spline_begins_at_the_entity_and_each_segment_at_the_end_of_the_last():
    line = spline(segment(10), segment(10 * pi, 0.05), segment(20, hOffset=-pi / 2))
    log, _ = following(7, follow(line), position=world(5, -10, pi / 2))
    on_arc = -15 + 20 * np.cos(0.5), 10 + 20 * np.sin(0.5), pi / 2 + 0.5
    assert_passes(log, {1.5: (5, 5, pi / 2), 3: on_arc, 6: (-15, 70 - 10 * pi, pi / 2)})


def test_a_timed_clothoid_spline_has_the_speed_of_each_segment():
    first = segment(10, start=world(0, 0, 0), timeStart=0)
    line = spline(first, segment(30, 0.05, timeStart=2), end=4)
    log, end = following(5.5, follow(line, "relative"))
    x, y, yaw = on_bend(15, 0, 20)
    assert_passes(log, {2: (5, 0, 0), 4: (10 + x, y, yaw)})
    assert (at(log, "speed", 2), at(log, "speed", 4), end) == approx((5, 15, 5), abs=2e-3)


def test_a_rational_nurbs_is_an_exact_circle():
    log, end = following(5, follow(nurbs((0, 0), (20, 0), (20, 20), **QUARTER)))
    assert_passes(log, {1 + s / 10: on_bend(s, 0, 20) for s in (3, 15, 30)})
    assert end == approx(1 + pi, abs=TICK)


def test_a_timed_nurbs_interpolates_its_times_as_it_does_its_points():
    """With times that are evenly spaced, this Bézier curve is x = 10 t and y = 5 t²."""
    line = nurbs((0, 0), (10, 0), (20, 20), order=3, knots=QUARTER["knots"], times=(0, 1, 2))
    log, _ = following(3, follow(line, "relative"))
    assert_passes(log, {1 + t: (10 * t, 5 * t**2, atan2(t, 1)) for t in (0.3, 1, 1.8)})


@pytest.mark.parametrize(
    ("line", "length"),
    [
        (polyline(*CORNER, closed=True), 120),
        (polyline(*CORNER, (0, 0), closed=True), 120),
        (clothoid(world(0, 0, 0), 20 * pi, 0.1, closed=True), 20 * pi),
        (clothoid(world(0, 0, 0), 10 * pi, 0.1, closed=True), 10 * pi + 20),
        (nurbs((0, 0), (20, 0), (20, 20), **QUARTER, closed=True), 10 * pi + sqrt(800)),
    ],
    ids=["polyline", "ending at its start", "circle", "half circle", "nurbs"],
)
def test_a_closed_trajectory_returns_by_a_straight_line_and_never_ends(line, length):
    lap = length / 40
    log, end = following(1.3 + 2 * lap, follow(line), speed=40)
    assert np.hypot(np.diff(log["x"]), np.diff(log["y"])).max() <= 2 * 40 * TICK + 1e-6
    assert pose(log, 1.2 + 2 * lap) == approx(pose(log, 1.2), abs=0.01)
    assert end is None


def test_at_a_negative_speed_an_entity_backs_along_its_trajectory():
    log, end = following(9, follow(polyline(*CORNER)), speed=-10, position=world(-10, 0, pi))
    assert_passes(log, {3: (20, 0, pi), 5: (30, 10, -pi / 2), 9: (30, 50, -pi / 2)})
    assert end == approx(8, abs=TICK + 1e-9)


def test_a_timed_trajectory_whose_orientations_point_back_is_driven_in_reverse():
    log, _ = following(4, follow(polyline((0, 0, 0), (-6, 0, 0), times=(0, 2)), "relative"))
    assert_passes(log, {2: (-3, 0, 0), 4: (-9, 0, 0)})
    assert at(log, "speed", 2) == approx(-3)


def test_after_its_trajectory_an_entity_keeps_to_the_lane_that_it_has_reached():
    line = polyline(lane(-1, 0), lane(-2, 30), lane(-2, 40))
    sim = start(car("a", None, 20, follow(line)), does("a", xosc.lane_change(1, of="a"), when=3))
    sim.advance(2.9)
    assert sim.state("a")["y"] == approx(-5.25)
    sim.advance(0.2)
    assert sim.state("a")["y"] == approx(-1.75)


TURNS = {  # Of 60 m, 20 lead to the junction, and a quarter circle through it.
    1: (210.25, -52 + pi / 2 * 10.25, -pi / 2),
    2: (240, -1.75, 0),
    3: (213.75, 52 - pi / 2 * 13.75, pi / 2),
}


@pytest.mark.parametrize("to", TURNS)
@pytest.mark.parametrize("kind", ["route", "destination", "earlier start", "map points"])
def test_an_entity_takes_its_route_through_a_junction(to, kind):
    target = lane(1, 100, road=to)
    action = {
        "route": xosc.assign_route(lane(-1, 180), target),
        "destination": xosc.acquire(target),
        "earlier start": xosc.assign_route(lane(-1, 0), lane(-1, 100), target),
        "map points": xosc.assign_route(world(180, -1.75), world(*TURNS[to][:2])),
    }[kind]
    log = play(3, car("a", lane(-1, 180), 20), does("a", action, when=0.5), road=CROSSING)["a"]
    assert_passes(log, {3: TURNS[to]})


def test_a_route_overrides_no_other_action_and_outlasts_a_teleport_along_it():
    own = car("a", lane(-1, 20), None, xosc.speed(20, time=1))
    left = does("a", xosc.assign_route(lane(-1, 20), lane(1, 100, road=3)), when=0.5)
    jump = does("a", xosc.teleport(lane(-1, 180)), when=1, name="jump")
    assert_passes(play(4, own, left, jump, road=CROSSING)["a"], {4: TURNS[3]})


def test_a_closed_route_is_driven_lap_after_lap():
    way = xosc.assign_route(lane(-1, 5), lane(-1, 5, road=1), closed=True)
    log = play(8, car("a", lane(-1, 0), 40, way), road=RING)["a"]
    assert_passes(log, {8: on_bend(320 * 20 / 21.75, -1.75, 20)}, within=0.02)


def test_a_route_that_no_lanes_lead_along_is_refused_before_the_run():
    way = xosc.assign_route(lane(-1, 20), lane(1, 100, road=3), lane(1, 100, road=1))
    with pytest.raises(InputError, match=r"test.xosc:\d+: <Route>.*no way"):
        start(car("a", lane(-1, 20)), does("a", way, when=100), road=CROSSING)
