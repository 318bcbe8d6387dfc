"""An ego with real dynamics, whose built-in driver carries out its actions."""

from math import pi

import numpy as np
import pytest

from support import xosc
from support.approx import approx
from support.stories import (
    BEND,
    CROSSING,
    JOINT,
    NOSE,
    RADIUS,
    RING,
    TAIL,
    TICK,
    act,
    car,
    does,
    end_of,
    first_time,
    mark,
    on_bend,
    play,
    pose,
    posed,
    start,
)
from support.traffic import at
from support.xosc import follow, lane, lane_change, of, polyline, speed, tag, world
from vdsim_ros.errors import InputError
from vdsim_ros.physics.constants import GRAVITY

each_level = pytest.mark.parametrize("level", ["K", "L1", "L2", "L3", "L4", "L5"])
each_body = pytest.mark.parametrize("level", ["K", "L2", "L3"])
EGO = car("Ego", lane(-2, 20), 15)
ON_LINE = 0.15
"""The metres by which the driver may miss its line in gentle driving."""


@each_level
def test_the_ego_starts_in_its_lane_at_its_speed_and_keeps_both_on_a_bend(level):
    log = play(4, car("Ego", lane(-2, 20, 0.5), 15), road=BEND, level=level)["Ego"]
    assert np.hypot(log["x"], log["y"] - RADIUS) == approx(RADIUS + 4.75, abs=ON_LINE)
    assert np.arctan2(log["x"][0], RADIUS - log["y"][0]) * RADIUS == approx(20, abs=0.01)
    assert log["vx"] == approx(15, abs=0.15)


@each_level
def test_the_ego_hits_with_its_entitys_nose(level):
    touches = mark("hit", of("Ego", "Collision", tag("EntityRef", entityRef="b")))
    logs = play(2, EGO, car("b", lane(-2, 47.55)), touches, level=level)
    time, log = (27.55 - NOSE - TAIL) / 15, logs["Ego"]
    assert logs["fired"]["hit"] == approx((time + TICK / 2,), abs=TICK)
    assert log["t"][log["collision"] > 0][0] == approx(time + TICK / 2, abs=TICK)


@each_level
def test_the_ego_changes_lane_and_speed_as_its_actions_say(level):
    actions = lane_change(-1, "sinusoidal", time=3), speed(11, rate=2)
    logs = play(6, EGO, does("Ego", *actions, when=1), end_of("do"), level=level)
    log, share = logs["Ego"], xosc.SHAPES["sinusoidal"][0]
    assert log["y"] == approx(-5.25 + 3.5 * share((log["t"] - 1) / 3), abs=ON_LINE)
    assert log["vx"] == approx(np.interp(log["t"], [1, 3], [15, 11]), abs=0.25)
    assert logs["fired"]["end"] == approx((4,))


@pytest.mark.parametrize(
    ("position", "action", "road", "expected"),
    [
        (lane(-2, 20), lane_change(1, "cubic", of="Ego", distance=40), None, (95, -1.75, 0)),
        (lane(-2, 20), xosc.lane_offset(1, "cubic", 1), None, (95, -4.25, 0)),
        (lane(1, 200), lane_change(2, "cubic", offset=0.5, time=3), None, (125, 5.75, pi)),
        (lane(-1, 200, h=pi), lane_change(-2, "cubic", time=3), None, (125, -5.25, pi)),
        (lane(-1, 20), lane_change(1, "cubic", time=3), None, (95, 1.75, 0)),
        (lane(-1, 70), lane_change(-2, "cubic", time=3), JOINT, (145, -5.25, 0)),
        (lane(-1, 360), speed(15), None, (435, -1.75, 0)),
        (world(0, 50, pi / 2), speed(15), None, (0, 125, pi / 2)),
    ],
    ids=["distance", "offset", "against s", "wrong way", "oncoming", "joint", "end", "no lane"],
)
def test_the_ego_ends_where_an_actor_would(position, action, road, expected):
    keys = {"road": road} if road else {}
    log = play(5, car("Ego", position, 15), does("Ego", action, when=0.5), level="K", **keys)["Ego"]
    assert pose(log, 5)[0] == approx(expected[0], abs=0.3)  # a lane change costs it 0.2 m
    assert pose(log, 5)[1:] == approx(posed(*expected)[1:], abs=0.05)


def test_without_a_road_the_ego_goes_straight_on_for_as_long_as_the_run_lasts():
    sim = start(car("Ego", world(0, 0, pi / 2), 40), road=None, level="K")
    sim.advance(60)
    assert pose(sim.state("Ego")) == approx(posed(0, 2400, pi / 2), abs=1)


def test_a_stopped_lane_change_leaves_the_ego_at_the_offset_that_it_had_reached():
    own = act(does("Ego", lane_change(-1, "sinusoidal", time=6)), until=2)
    assert play(6, EGO, own, level="K")["Ego"]["y"][-1] == approx(-5.25 + 3.5 / 4, abs=ON_LINE)


@each_body
def test_the_ego_takes_its_route_through_a_junction(level):
    way = xosc.assign_route(lane(-1, 180), lane(1, 100, road=3))
    log = play(10, car("Ego", lane(-1, 180), 6, way), road=CROSSING, level=level)["Ego"]
    assert pose(log, 10) == approx(posed(213.75, 52 - 13.75 * pi / 2, pi / 2), abs=0.3)


@each_body
def test_the_ego_steers_along_a_trajectory_to_its_end(level):
    line = xosc.spline(xosc.segment(10), xosc.segment(15 * pi, 1 / 30), xosc.segment(10))
    own = car("Ego", world(0, 0), 8)
    logs = play(9, own, does("Ego", follow(line)), end_of("do"), road=None, level=level)
    log = logs["Ego"]
    on_arc = (log["x"] > 10) & (log["y"] < 30)
    assert np.hypot(log["x"] - 10, log["y"] - 30)[on_arc] == approx(30, abs=0.25)
    assert logs["fired"]["end"] == approx(((20 + 15 * pi) / 8,), abs=0.1)


@each_body
def test_the_ego_keeps_to_the_times_of_a_trajectory(level):
    line = follow(polyline((0, 0), (20, 0), (74, 0), times=(0, 2, 8)), "relative")
    own = car("Ego", world(0, 0), 10, line)
    log = play(8, own, road=None, level=level, scene={"rate": 20})["Ego"]
    assert [at(log, "x", t) for t in (2, 8)] == approx([20, 74], abs=0.2)


@pytest.mark.parametrize("timing", [None, "relative"])
@pytest.mark.parametrize("laps", [1, 1.25])
def test_the_ego_drives_all_of_a_trajectory_that_passes_its_own_start(timing, laps):
    seconds = laps * 20 * pi / 8
    line = follow(xosc.clothoid(world(0, 0, 0), 8 * seconds, 0.1, times=(0, seconds)), timing)
    own, keys = car("Ego", world(0, 0), 8), {"road": None, "level": "K", "scene": {"rate": 20}}
    logs = play(seconds + 0.5, own, does("Ego", line), end_of("do"), **keys)
    assert logs["fired"].get("end") == approx((seconds,), abs=0.25)
    assert logs["Ego"]["vx"] == approx(8, abs=0.3)


@each_body
def test_the_ego_stops_and_reverses_along_its_lane(level):
    own = car("Ego", lane(-1, 100), 3)
    log = play(8, own, does("Ego", speed(-3, rate=1.5)), road=BEND, level=level)["Ego"]
    assert np.hypot(log["x"], log["y"] - RADIUS) == approx(RADIUS + 1.75, abs=ON_LINE)
    assert log["vx"][-1] == approx(-3, abs=0.05)
    assert np.arctan2(log["x"][-1], RADIUS - log["y"][-1]) * RADIUS == approx(88.2, abs=1)


@each_body
def test_the_ego_backs_along_a_trajectory(level):
    line = follow(xosc.clothoid(world(0, 0, pi), 20, 0.05))
    log = play(7, car("Ego", world(0, 0), -2), does("Ego", line), road=None, level=level)["Ego"]
    assert np.hypot(log["x"], log["y"] + 20) == approx(20, abs=0.25)
    assert (log["yaw"][-1], log["vx"][-1]) == approx((0.7, -2), abs=0.05)


@each_level
def test_a_teleported_ego_keeps_its_speed_and_takes_the_lane_there(level):
    log = play(3, EGO, does("Ego", xosc.teleport(lane(1, 300, 0.5)), when=1), level=level)["Ego"]
    assert pose(log, 1 + TICK) == approx(posed(300 - 15 * TICK, 2.25, pi), abs=0.01)
    assert pose(log, 3) == approx(posed(270, 2.25, pi), abs=0.1)


def test_a_change_of_speed_goes_on_through_a_teleport():
    jump = does("Ego", xosc.teleport(lane(-1, 200)), when=1, name="jump")
    log = play(4, EGO, does("Ego", speed(9, time=3)), jump, level="K")["Ego"]
    assert log["vx"] == approx(np.interp(log["t"], [0, 3], [15, 9]), abs=0.25)


def test_the_ego_has_to_drive_to_the_speed_of_a_step_which_ends_only_then():
    logs = play(4, EGO, does("Ego", speed(5), when=1), end_of("do"), level="L2")
    (end,) = logs["fired"]["end"]
    assert end > 1 + 10 / (1.2 * GRAVITY)
    assert at(logs["Ego"], "vx", end) == approx(5, abs=0.1)


def test_the_ego_follows_a_speed_profile():
    log = play(5, EGO, does("Ego", xosc.speed_profile((17, 2), (13, 2))), level="L2")["Ego"]
    assert log["vx"] == approx(np.interp(log["t"], [0, 2, 4], [15, 17, 13]), abs=0.3)


def test_the_ego_drives_up_to_a_distance_and_to_a_meeting():
    other, keys = car("b", lane(-1, 50), 15), {"level": "L2", "scene": {"rate": 20}}
    keep = does("Ego", xosc.keep_distance("Longitudinal", "b", distance=25, continuous=True))
    logs = play(10, EGO, other, keep, **keys)
    assert (logs["b"]["x"] - logs["Ego"]["x"])[[1, -1]] == approx([30, 25], abs=0.2)
    meet = does("Ego", xosc.synchronize("b", lane(-1, 125), lane(-2, 85)))
    assert play(5, EGO, other, meet, **keys)["Ego"]["x"][-1] == approx(85, abs=0.2)


@pytest.mark.parametrize(
    ("action", "x"),
    [
        (speed(0, of="b", continuous=True, rate=2), 5**2 / 4 + 2.5 * 5),
        (xosc.synchronize("b", lane(-2, 55), lane(-1, 20)), 20),
        (follow(polyline((0, -1.75), (8, -1.75), times=(1, 5)), "relative"), 8),
    ],
    ids=["speed", "synchronize", "trajectory"],
)
@each_body
def test_the_ego_moves_off_from_rest_under_an_action_that_plans_anew(action, x, level):
    cars = car("Ego", lane(-1, 0)), car("b", lane(-2, 30), 5)
    log = play(5, *cars, does("Ego", action), level=level, scene={"rate": 50})["Ego"]
    assert log["x"][-1] == approx(x, abs=1)


def test_a_lane_change_over_a_distance_ends_there_while_the_ego_gathers_speed():
    own = car("Ego", lane(-1, 20), 0, speed(10, time=4), lane_change(-2, "cubic", distance=30))
    log = play(8, own, level="K")["Ego"]
    assert np.interp([35, 55], log["x"], log["y"]) == approx([-3.5, -5.25], abs=0.3)


def test_the_ego_keeps_to_a_ring_against_its_traffic():
    log = play(25, car("Ego", lane(-1, 30, h=pi), 8), road=RING, level="K")["Ego"]
    assert pose(log, 25)[:2] == approx(on_bend(30 - 200 * 20 / 21.75, -1.75, 20)[:2], abs=1)


@pytest.mark.parametrize(
    "action",
    [
        follow(polyline((0, 0), (74.24, 0), closed=True)),
        follow(polyline((0, 0, 0), (8, 0, 0), (0, 0, 0), times=(0, 4, 8)), "relative"),
    ],
    ids=["there and back", "parking"],
)
def test_a_trajectory_that_the_ego_cannot_drive_is_refused(action):
    with pytest.raises(InputError, match=r"test.xosc:\d+: "):
        start(car("Ego", world(0, 0), 2), does("Ego", action, when=99), road=None, level="K")


def test_conditions_read_the_egos_real_motion():
    parts = car("Ego", lane(-1, 20), 15), does("Ego", speed(5, rate=2), when=1)
    for when, time in (
        (of("Ego", "Speed", rule="lessThan", value=10), 3.5),
        (of("Ego", "TraveledDistance", value=41), 3),
        (of("Ego", "Acceleration", rule="lessThan", value=-1, direction="longitudinal"), 1.05),
    ):
        assert first_time(when, *parts, road=BEND, level="L3") == approx(time, abs=0.1)


def braking_distance(*parts, **keys):
    sim = start(car("Ego", world(0, 0), 20), *parts, road=None, level="L2", **keys)
    sim.advance(1)
    sim.command("Ego", brake=1)
    sim.advance(12)
    assert sim.state("Ego")["vx"] == approx(0, abs=0.01)
    return sim.state("Ego")["x"] - 20


def test_the_roads_friction_acts_from_init_and_from_an_event_as_the_scenes_own_does():
    expected = braking_distance(scene={"terrain": {"type": "flat", "mu": 0.3}})
    # Locked tires keep between 60 % and 120 % of the grip that the friction stands for.
    assert 0.6 < 20**2 / (2 * 0.3 * GRAVITY) / expected < 1.2
    assert braking_distance(xosc.friction(0.3)) == approx(expected, rel=1e-3)
    later = does("", xosc.friction(0.3), when=0.5)
    assert braking_distance(xosc.friction(0.8), later) == approx(expected, rel=1e-3)
    wet = {"terrain": {"type": "flat", "mu": 0.6}}
    assert braking_distance(xosc.friction(0.5), scene=wet) == approx(expected, rel=1e-3)


@pytest.mark.parametrize("level", ["L2", "L3"])
def test_without_any_friction_the_ego_slides_on(level):
    own = car("Ego", world(0, 0), 5), does("Ego", speed(0))
    log = play(1, xosc.friction(0), *own, road=None, level=level)["Ego"]
    assert log["vx"] == approx(5, abs=0.2)
