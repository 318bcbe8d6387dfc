"""When each condition on entities begins to hold, by geometry and kinematics."""

from math import cos, hypot, pi, sin, sqrt

import pytest

from support import xosc
from support.stories import (
    BEND,
    CROSSING,
    HALF_WIDTH,
    JOINT,
    NOSE,
    RADIUS,
    RING,
    STRAIGHT,
    TAIL,
    TICK,
    car,
    does,
    first_time,
    mark,
    start,
    walker,
)
from support.traffic import bridge
from support.xosc import lane, of, tag, world

BUMPERS, SIDES = NOSE + TAIL, 2 * HALF_WIDTH
CLOSING = car("a", lane(-1, 20), 15), car("b", lane(-2, 80), 5)


def about(time):
    """Match the first tick from a time on. A threshold that is met on a tick may take one more."""
    return None if time is None else pytest.approx(time + TICK / 2, abs=TICK / 2 + 1e-9)


def short(value):
    return "" if isinstance(value, str) and "<" in value else None


def measure(kind, *children, system=None, axis=None, freespace=False, **keys):
    """Return a function that makes a condition on the entity `a` from a rule and a value."""
    keys |= {"coordinateSystem": system, "relativeDistanceType": axis, "freespace": freespace}
    return lambda rule, value: of("a", kind, *children, rule=rule, value=value, **keys)


def apart(axis, system=None, freespace=False):
    return measure("RelativeDistance", entityRef="b", axis=axis, system=system, freespace=freespace)


def to_position(position, **keys):
    return measure("Distance", tag("Position", position), **keys)


def headway(**keys):
    return measure("TimeHeadway", entityRef="b", **keys)


def collision_time(position=None, **keys):
    target = tag("Position", position) if position else tag("EntityRef", entityRef="b")
    return measure("TimeToCollision", tag("TimeToCollisionConditionTarget", target), **keys)


def assert_starts_at(condition, value, *parts, within=0.005, **keys):
    """Check the value of a quantity at the start. With None, it must have no value at all."""
    bounds = {"low": (value or 0) - within, "high": (value or 0) + within}
    sim = start(*parts, *(mark(n, condition("greaterThan", v)) for n, v in bounds.items()), **keys)
    assert [name for name in bounds if name in sim.fired] == ([] if value is None else ["low"])


@pytest.mark.parametrize(
    ("axis", "system", "freespace", "value"),
    [  # `a` is at (20, -1.75), and `b` faces +y at (50, -20).
        ("euclidianDistance", None, False, hypot(30, 18.25)),
        ("cartesianDistance", None, False, hypot(30, 18.25)),
        ("euclidianDistance", "road", True, hypot(30 - 5, 18.25 - 5)),
        *(
            (axis, system, freespace, value - freespace * (NOSE + HALF_WIDTH))
            for axis, value in (("longitudinal", 30), ("lateral", 18.25))
            for system in ("entity", "road", "lane", "world")
            for freespace in (False, True)
        ),
    ],
)
def test_a_distance_is_between_origins_or_between_boxes(axis, system, freespace, value):
    cars = car("a", lane(-1, 20)), car("b", world(50, -20, pi / 2))
    assert_starts_at(apart(axis, system, freespace), value, *cars)


@pytest.mark.parametrize(
    ("axis", "system", "value"),
    [  # The two are 0.6 rad apart, on circles of 101.75 m and 105.25 m.
        ("longitudinal", "road", 60),
        ("longitudinal", "lane", 0.6 * 101.75),
        ("longitudinal", "entity", 105.25 * sin(0.6)),
        ("longitudinal", "world", 105.25 * sin(1.1) - 101.75 * sin(0.5)),
        ("lateral", "road", 3.5),
        ("lateral", "lane", 3.5),
        ("lateral", "entity", 101.75 - 105.25 * cos(0.6)),
        ("lateral", "world", 101.75 * cos(0.5) - 105.25 * cos(1.1)),
    ],
)
def test_on_a_bend_each_coordinate_system_has_its_own_distance(axis, system, value):
    cars = car("a", lane(-1, 50)), car("b", lane(-2, 110))
    assert_starts_at(apart(axis, system), value, *cars, road=BEND)
    assert_starts_at(
        to_position(lane(-2, 110), axis=axis, system=system), value, cars[0], road=BEND
    )


@pytest.mark.parametrize("kind", ["entity", "position"])
@pytest.mark.parametrize(
    ("road", "own", "other", "system", "value"),
    [
        (BEND, lane(-1, 110), lane(-2, 50), "road", 60),
        (BEND, lane(2, 110), lane(-2, 50), "lane", 0.6 * (RADIUS - 5.25)),
        (JOINT, lane(-1, 80), lane(-1, 70, road=1), "road", 50),
        (JOINT, lane(1, 80), lane(2, 70, road=1), "lane", 50),
        (RING, lane(-1, 20 * pi - 5, road=1), lane(-1, 10), "road", 15),
        (CROSSING, lane(-1, 180), lane(1, 170, road=2), "road", 74),
        (CROSSING, lane(-1, 180), lane(1, 170, road=3), "road", 50 + 6 * pi),
        (CROSSING, lane(-1, 180), lane(1, 170, road=1), "lane", 50 + 10.25 * pi / 2),
    ],
    ids=["behind", "against s", "joint", "joint behind", "ring", "across", "left", "right"],
)
def test_a_distance_along_roads_goes_on_into_those_that_follow(
    road, own, other, system, value, kind
):
    keys = {"axis": "longitudinal", "system": system}
    condition = apart(**keys) if kind == "entity" else to_position(other, **keys)
    assert_starts_at(condition, value, car("a", own), car("b", other), road=road)


def test_a_distance_along_roads_reaches_back_through_a_junction():
    cars = car("a", lane(1, 170, road=3)), car("b", lane(-1, 180))
    assert_starts_at(apart("longitudinal", "road"), 50 + 6 * pi, *cars, road=CROSSING)


@pytest.mark.parametrize(("axis", "value"), [("longitudinal", 50), ("lateral", 2)])
def test_a_distance_along_a_trajectory_goes_round_its_corners(axis, value):
    own = car("a", None, 0, xosc.follow(xosc.polyline((0, 0), (30, 0), (30, 40))))
    assert_starts_at(apart(axis, "trajectory"), value, own, car("b", world(32, 20)), road=None)


@pytest.mark.parametrize(("along_route", "value"), [(True, 60), (False, 2 * 101.75 * sin(0.3))])
def test_version_1_0_has_along_route_for_the_roads_coordinates(along_route, value):
    condition = to_position(lane(-1, 110), alongRoute=along_route)
    assert_starts_at(condition, value, car("a", lane(-1, 50)), road=BEND, minor=0)


@pytest.mark.parametrize(
    ("condition", "value"),
    [
        (to_position(lane(-1, 80), freespace=True), 60 - NOSE),
        (to_position(lane(-1, 10), freespace=True, axis="longitudinal"), 10 - TAIL),
        (to_position(lane(-2, 80), freespace=True, axis="lateral"), 3.5 - HALF_WIDTH),
        (to_position(xosc.relative("Lane", "b", ds=10, dLane=1)), 70),
        (headway(), hypot(60, 3.5) / 15),
        (headway(axis="longitudinal"), 4),
        (headway(axis="longitudinal", system="road", freespace=True), (60 - BUMPERS) / 15),
        (collision_time(), (60**2 + 3.5**2) / (10 * 60)),
        (collision_time(axis="longitudinal"), 6),
        (collision_time(axis="longitudinal", system="lane", freespace=True), (60 - BUMPERS) / 10),
        (collision_time(axis="lateral"), None),
        (collision_time(lane(-1, 50)), 2),
        (collision_time(lane(-1, 50), freespace=True), (30 - NOSE) / 15),
        (collision_time(lane(-1, 10)), None),
    ],
)
def test_a_faster_car_behind_has_these_distances_and_times(condition, value):
    assert_starts_at(condition, value, *CLOSING)


@pytest.mark.parametrize("system", ["entity", "road", "lane", "world"])
@pytest.mark.parametrize(
    ("own", "other", "headway_time", "meeting_time"),
    [
        ((lane(-1, 20), 10), (lane(-1, 80), 15), 6, None),
        ((lane(-1, 20), 10), (lane(1, 80), 20), 6, 2),
        ((lane(1, 80), 10), (lane(1, 20), 5), 6, 12),
        ((lane(-1, 80), 10), (lane(-1, 20), 20), None, 6),
        ((lane(-1, 20), 0), (lane(-1, 80), 0), None, None),
    ],
    ids=["receding", "oncoming", "against s", "from behind", "standing"],
)
def test_times_exist_only_toward_what_is_approached(own, other, headway_time, meeting_time, system):
    cars, keys = (car("a", *own), car("b", *other)), {"axis": "longitudinal", "system": system}
    assert_starts_at(collision_time(**keys), meeting_time, *cars)
    assert_starts_at(headway(**keys), headway_time, *cars)


@pytest.mark.parametrize("system", ["road", "lane"])
def test_on_a_bend_the_time_to_collision_is_the_time_until_the_two_meet(system):
    cars = car("a", lane(-2, 50), 15), car("b", lane(-2, 110), 5)
    condition = collision_time(axis="longitudinal", system=system)
    assert_starts_at(condition, 0.6 * 105.25 / 10, *cars, road=BEND)


@pytest.mark.parametrize(("freespace", "value"), [(False, 4.125), (True, 3.5)])
def test_a_crossing_pedestrian_has_a_lateral_time_to_collision(freespace, value):
    pair = car("a", lane(-1, 20), 10), walker("b", world(60, -10, pi / 2), 2)
    assert_starts_at(collision_time(axis="lateral", freespace=freespace), value, *pair)


def compares(kind, rule, value, **keys):
    return of("a", kind, rule=rule, value=value, **keys)


@pytest.mark.parametrize(
    ("when", "time"),
    [  # `a` brakes from 10 m/s at 4 m/s² from t = 1 s, and stands at x = 42.5 from t = 3.5 s.
        (compares("Speed", "lessThan", 4.02), 2.495),
        (compares("Speed", "lessOrEqual", 6), 2),
        (compares("Speed", "equalTo", 0), 3.5),
        (compares("Speed", "notEqualTo", 10), 1.001),
        (compares("Speed", "greaterOrEqual", 10), 0),
        (compares("Speed", "greaterThan", 10), None),
        (compares("Speed", "greaterThan", 0.1, direction="lateral"), None),
        (compares("RelativeSpeed", "lessThan", -1.02, entityRef="b"), 2.505),
        (compares("Acceleration", "greaterThan", 3.99), 1.001),
        (compares("Acceleration", "greaterThan", 4.01), None),
        (compares("Acceleration", "lessThan", -3.99, direction="longitudinal"), 1.001),
        (compares("Acceleration", "greaterThan", 0.01, direction="longitudinal"), None),
        (of("a", "StandStill", duration=0), 3.499),
        (of("a", "StandStill", duration=1.5), 4.999),
        (of("a", "TraveledDistance", value=17.99), 1.999),
        (of("a", "TraveledDistance", value=22.51), None),
        (of("a", "ReachPosition", tag("Position", lane(-1, 40)), tolerance=2.01), 1.999),
        (of("a", "ReachPosition", tag("Position", lane(-2, 40)), tolerance=3.49), None),
        (of("a", "Offroad", duration=0), None),
        (of("a", "EndOfRoad", duration=0), None),
        (of("a b", "Speed", rule="lessThan", value=6.02), 0),
        (of("a b", "Speed", rule="lessThan", value=6.02, every=True), 1.995),
        (of("a b", "StandStill", duration=0, every=True), None),
        (of("absent", "Speed", rule="notEqualTo", value=1), None),
        (of("absent", "StandStill", duration=0), None),
        (compares("RelativeSpeed", "notEqualTo", 1, entityRef="absent"), None),
    ],
    ids=short,
)
def test_a_condition_on_motion_holds_from_the_time_that_kinematics_gives(when, time):
    cars = car("a", lane(-1, 20), 10), car("b", lane(-2, 80), 5), car("absent")
    assert first_time(when, *cars, does("a", xosc.speed(0, rate=4), when=1)) == about(time)


@pytest.mark.parametrize(
    ("kind", "keys", "value"),
    [
        ("Speed", {"direction": "longitudinal"}, 10),
        ("RelativeSpeed", {"entityRef": "b"}, 7),
        ("RelativeSpeed", {"entityRef": "b", "direction": "longitudinal"}, 10),
        ("RelativeSpeed", {"entityRef": "b", "direction": "lateral"}, 3),
    ],
)
def test_a_speed_in_a_direction_is_in_the_triggering_entitys_axes(kind, keys, value):
    cars = car("a", world(0, 0, pi / 2), 10), car("b", world(0, 50, 0), 3)
    assert_starts_at(lambda rule, v: compares(kind, rule, v, **keys), value, *cars, road=None)


@pytest.mark.parametrize("direction", [None, "lateral"])
def test_on_a_bend_the_acceleration_is_the_square_of_the_speed_over_the_radius(direction):
    own, value = car("a", lane(-1, 20), 20), 20**2 / 101.75
    for share, time in ((0.99, TICK), (1.01, None)):
        when = compares("Acceleration", "greaterThan", share * value, direction=direction)
        assert first_time(when, own, seconds=0.5, road=BEND) == about(time)


def test_the_distance_traveled_counts_reversing_and_no_teleport():
    jump = does("a", xosc.teleport(lane(-1, 300)), when=1)
    when = of("a", "TraveledDistance", value=9.99)
    assert first_time(when, car("a", lane(-1, 100), -5), jump) == about(1.998)


def test_standing_still_must_last_without_a_break():
    nudge = does("a", xosc.speed_profile((1, 0), (1, 0.5), (0, 0)), when=1.5)
    assert first_time(of("a", "StandStill", duration=2), car("a", lane(-1, 9)), nudge) == about(4)


@pytest.mark.parametrize(
    ("other", "target", "time"),
    [
        (car("b", lane(-1, 60), 5), tag("EntityRef", entityRef="b"), (40 - BUMPERS) / 10),
        (car("b", lane(-1, 60, SIDES - 0.01), 5), tag("ByType", type="vehicle"), 3.5),
        (car("b", lane(-1, 60, -SIDES - 0.01), 5), tag("ByType", type="vehicle"), None),
        (car("b", world(60, -1.75, pi / 4)), tag("ByType", type="vehicle"), (36 - sqrt(2)) / 15),
        (walker("b", lane(-1, 60)), tag("ByType", type="pedestrian"), (39.75 - NOSE) / 15),
        (walker("b", lane(-1, 60)), tag("ByType", type="vehicle"), None),
    ],
    ids=short,
)
def test_a_collision_is_the_first_overlap_of_two_boxes(other, target, time):
    assert first_time(of("a", "Collision", target), CLOSING[0], other) == about(time)


def test_there_is_no_collision_with_a_car_on_a_bridge_above(tmp_path):
    cars = car("a", lane(-1, 80), 10), car("b", lane(-1, 148, road=1))
    when = of("a", "Collision", tag("EntityRef", entityRef="b"))
    assert first_time(when, *cars, road=bridge(tmp_path), scene={"terrain": None}) is None


@pytest.mark.parametrize(
    ("kind", "road", "own", "time"),
    [
        ("Offroad", STRAIGHT, (world(50, 0.05, pi / 2), 5), 6.95 / 5),
        ("Offroad", STRAIGHT, (world(50, -0.05, -pi / 2), 5), 10.45 / 5),
        ("EndOfRoad", STRAIGHT, (lane(-1, 379.95), 10), 2.005),
        ("EndOfRoad", STRAIGHT, (lane(1, 20.05), 10), 2.005),
        ("EndOfRoad", STRAIGHT, (lane(-1, 20.05), -10), 2.005),
        ("EndOfRoad", JOINT, (lane(-1, 79.8), 40), 3.005),
        ("EndOfRoad", RING, (lane(-1, 0), 40), None),
    ],
    ids=short,
)
def test_leaving_the_road_counts_after_its_duration(kind, road, own, time):
    found = first_time(of("a", kind, duration=1), car("a", *own), road=road)
    assert found == about(time and time + 1)


@pytest.mark.parametrize(
    ("own", "keys", "time"),
    [  # At 20.35 m/s, a car in lane -1 turns by 0.2 rad/s.
        (lane(-1, 50), {"angle": 1.001}, 2.005),
        (lane(-1, 50), {"angle": 0, "coordinateSystem": "road"}, 0),
        (lane(-1, 50), {"angle": 0.5, "coordinateSystem": "lane"}, None),
        (lane(-1, 50), {"angle": 0, "coordinateSystem": "entity"}, 0),
        (lane(-1, 50, h=1), {"angle": 1, "coordinateSystem": "road"}, 0),
        (lane(-1, 50, h=2), {"angle": 2, "coordinateSystem": "road"}, 0),
        (lane(1, 200), {"angle": pi, "coordinateSystem": "road"}, 0),
        (lane(1, 200), {"angle": 2 - pi}, 0),
        (lane(-1, 50), {"angle": -0.499, "entityRef": "b"}, 2.005),
        (lane(-1, 50), {"angle": -0.499, "entityRef": "b", "coordinateSystem": "world"}, 2.005),
        (lane(-1, 50), {"angle": 0, "entityRef": "b", "coordinateSystem": "road"}, 0),
        (lane(1, 200), {"angle": pi, "entityRef": "b", "coordinateSystem": "road"}, 0),
    ],
    ids=short,
)
def test_a_heading_is_compared_in_its_coordinate_system(own, keys, time):
    kind = "RelativeAngle" if "entityRef" in keys else "Angle"
    when = of("a", kind, angleType="heading", angleTolerance=0.1, **keys)
    cars = car("a", own, 20.35), car("b", lane(-2, 150))
    assert first_time(when, *cars, seconds=3, road=BEND) == about(time)
