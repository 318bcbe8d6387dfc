"""Where each kind of position lies, and the order in which the initial actions take effect."""

from itertools import pairwise, permutations
from math import pi

import pytest

from support import xosc
from support.stories import (
    BEND,
    CROSSING,
    JOINT,
    RING,
    car,
    does,
    line_of,
    on_bend,
    play,
    pose,
    posed,
    start,
    walker,
)
from support.traffic import at, bridge
from support.xosc import lane, on_route, on_trajectory, relative, road, route, world
from vdsim_ros.errors import InputError

LEFT_TURN = route(lane(-1, 180), lane(1, 150, road=3))
CORNER = xosc.polyline((10, 50), (40, 50), (40, 90))


def placed(position, *others, **keys):
    return pose(start(car("a", position), *others, **keys).state("a"))


def near(x, y, yaw):
    return pytest.approx(posed(x, y, yaw), abs=2e-3)


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        (world(30, 40), (30, 40, 0)),
        (world(30, -2, 2.5), (30, -2, 2.5)),
        (world(30, -2, 0.2), (30, -2, 0.2)),
        (road(50, -3), on_bend(50, -3)),
        (road(50, 3), on_bend(50, 3)),
        (road(50, -20), on_bend(50, -20)),
        (road(50, 3, h=1), (*on_bend(50, 3)[:2], 1.5)),
        (road(50, 3, h=1, type="absolute"), (*on_bend(50, 3)[:2], 1)),
        (lane(-1, 0), on_bend(0, -1.75)),
        (lane(-2, 250), on_bend(250, -5.25)),
        (lane(-2, 120, 0.5), on_bend(120, -4.75)),
        (lane(-1, 120, h=pi), (*on_bend(120, -1.75)[:2], 1.2 + pi)),
        (lane(-1, 120, h=-0.3, type="absolute"), (*on_bend(120, -1.75)[:2], -0.3)),
        # A lane's offset counts along `t`, and its heading is that of its traffic.
        (lane(1, 120, 0.5), (*on_bend(120, 2.25)[:2], 1.2 + pi)),
        (on_trajectory(CORNER, 20), (30, 50, 0)),
        (on_trajectory(CORNER, 45, 2), (38, 65, pi / 2)),
        (on_trajectory(CORNER, 70, -1, h=0.5), (41, 90, pi / 2 + 0.5)),
        (on_trajectory(CORNER, 45, h=0.5, type="absolute"), (40, 65, 0.5)),
        (on_trajectory(xosc.clothoid(world(0, 0), 60, 1 / 30), 40, 3), on_bend(40, 3, 30)),
    ],
    ids=lambda each: each[1:5] if isinstance(each, str) else "",
)
def test_a_position_on_a_bend_lies_where_geometry_has_it(position, expected):
    assert placed(position, road=BEND) == near(*expected)


@pytest.mark.parametrize(("minor", "yaw"), [(0, 1.0), (2, 1.0), (3, 1.5)])
def test_an_orientation_without_a_type_is_relative_from_version_1_3(minor, yaw):
    assert placed(road(50, 0, h=1, type=None), road=BEND, minor=minor) == near(
        *on_bend(50, 0)[:2], yaw
    )


@pytest.mark.parametrize(
    ("kind", "keys", "expected"),
    [
        ("World", {"dx": 3, "dy": 4}, (13, 24, pi / 2)),
        ("World", {"dx": 3, "dy": 4, "h": 1}, (13, 24, pi / 2 + 1)),
        ("World", {"dx": 3, "dy": 4, "h": 1, "type": "absolute"}, (13, 24, 1)),
        ("Object", {"dx": 3, "dy": 4}, (6, 23, pi / 2)),
        ("Object", {"dx": -3, "dy": 0, "h": -1}, (10, 17, pi / 2 - 1)),
        ("Object", {"dx": 3, "dy": 4, "h": 1, "type": "absolute"}, (6, 23, 1)),
    ],
)
def test_a_shift_from_an_entity_is_in_the_maps_axes_or_in_its_own(kind, keys, expected):
    other = car("b", world(10, 20, pi / 2))
    assert placed(relative(kind, "b", **keys), other, road=None) == near(*expected)


@pytest.mark.parametrize(
    ("origin", "kind", "keys", "s", "t", "turn"),
    [
        (lane(-1, 100, 0.5), "Road", {"ds": 30, "dt": -2}, 130, -3.25, 0),
        (lane(-1, 100), "Road", {"ds": -30, "dt": 4, "h": 0.5}, 70, 2.25, 0.5),
        (lane(1, 100), "Road", {"ds": 30, "dt": 1}, 130, 2.75, 0),
        (world(*on_bend(100, -4)), "Road", {"ds": 30, "dt": 1}, 130, -3, 0),
        (lane(-1, 100, 0.5), "Lane", {"ds": 30, "dLane": 0}, 130, -1.75, 0),
        (lane(-1, 100), "Lane", {"ds": -30, "dLane": -1, "offset": 0.5}, 70, -4.75, 0),
        (lane(-1, 100), "Lane", {"ds": 30, "dLane": 1, "h": 0.5}, 130, 1.75, 0.5),
        (lane(1, 100), "Lane", {"ds": 30, "dLane": 1, "offset": 0.5}, 130, 5.75, pi),
        (lane(2, 100), "Lane", {"ds": 0, "dLane": -2, "h": 0}, 100, -1.75, 0),
        # The centre of a lane at `t` is longer than the reference line by 1 - t / radius.
        (lane(-2, 100), "Lane", {"dsLane": 42.1, "dLane": 0}, 140, -5.25, 0),
        (lane(-2, 100), "Lane", {"dsLane": -42.1, "dLane": 1}, 60, -1.75, 0),
        (lane(2, 100), "Lane", {"dsLane": 37.9, "dLane": 0}, 60, 5.25, pi),
        (lane(-2, 100, h=pi), "Lane", {"dsLane": 42.1, "dLane": 0, "h": 0}, 60, -5.25, 0),
    ],
    ids=lambda each: "" if isinstance(each, str) else None,
)
def test_a_shift_along_a_bend_counts_along_s_or_along_the_lane(origin, kind, keys, s, t, turn):
    x, y, heading = on_bend(s, t)
    found = placed(relative(kind, "b", **keys), car("b", origin), road=BEND)
    assert found == near(x, y, heading + turn)


@pytest.mark.parametrize(
    ("origin", "kind", "keys", "expected"),
    [
        (lane(-1, 80), "Road", {"ds": 50, "dt": -1}, (130, -2.75, 0)),
        (lane(-1, 80), "Lane", {"ds": 50, "dLane": -1, "offset": 0.5}, (130, -4.75, 0)),
        (lane(-1, 80), "Lane", {"dsLane": 50, "dLane": -1}, (130, -5.25, 0)),
        (lane(1, 80), "Lane", {"ds": 50, "dLane": 1}, (130, 5.25, pi)),
        (lane(1, 80), "Lane", {"dsLane": -50, "dLane": 0}, (130, 1.75, pi)),
        (lane(1, 80, road=1), "Lane", {"ds": 50, "dLane": 1}, (70, -5.25, 0)),
        (lane(-1, 80, road=1), "Road", {"ds": 50, "dt": -1}, (70, 2.75, pi)),
    ],
    ids=lambda each: "" if isinstance(each, str) else None,
)
def test_a_shift_goes_on_seamlessly_into_a_road_that_runs_the_other_way(
    origin, kind, keys, expected
):
    assert placed(relative(kind, "b", **keys), car("b", origin), road=JOINT) == near(*expected)


def test_a_shift_goes_round_a_ring_past_its_start():
    other = car("b", lane(-1, 20 * pi - 5, road=1))
    found = placed(relative("Lane", "b", ds=15, dLane=0), other, road=RING)
    assert found == near(*on_bend(10, -1.75, 20))


@pytest.mark.parametrize(
    ("to", "keys", "expected"),
    [  # 20 m lead to the junction, whose turns have the radius 12 m.
        (None, {"ds": 60}, (240, -1.75, 0)),
        (3, {"ds": 20 + 3 * pi}, (200 + 13.75 * 0.5**0.5, 12 - 13.75 * 0.5**0.5, pi / 4)),
        (3, {"ds": 30 + 6 * pi}, (213.75, 22, pi / 2)),
        (3, {"dsLane": 30 + 13.75 * pi / 2}, (213.75, 22, pi / 2)),
        (1, {"dsLane": 30 + 10.25 * pi / 2}, (210.25, -22, -pi / 2)),
    ],
)
def test_a_shift_through_a_junction_follows_the_entitys_route(to, keys, expected):
    way = [xosc.assign_route(lane(-1, 180), lane(1, 150, road=to))] if to else []
    other = car("b", lane(-1, 180), 0, *way)
    assert placed(relative("Lane", "b", dLane=0, **keys), other, road=CROSSING) == near(*expected)


@pytest.mark.parametrize(
    ("kind", "keys", "expected"),
    [
        ("RoadCoordinates", {"pathS": 5, "t": -1}, (185, -1, 0)),
        ("RoadCoordinates", {"pathS": 30 + 6 * pi, "t": -1}, (213, 22, pi / 2)),
        ("RoadCoordinates", {"pathS": 30 + 6 * pi, "t": 1, "h": 1}, (211, 22, pi / 2 + 1)),
        ("LaneCoordinates", {"pathS": 5, "laneId": -1, "laneOffset": 0.5}, (185, -1.25, 0)),
        ("LaneCoordinates", {"pathS": 30 + 6 * pi, "laneId": -1}, (213.75, 22, pi / 2)),
        ("CurrentEntity", {"entityRef": "b"}, (213, 40, pi / 2)),
    ],
)
def test_a_position_on_a_route_counts_from_its_first_waypoint(kind, keys, expected):
    other = walker("b", world(213, 40, pi / 2))
    assert placed(on_route(LEFT_TURN, kind, **keys), other, road=CROSSING) == near(*expected)


@pytest.mark.parametrize(("z", "height"), [(0, 0), (6, 6)])
def test_the_height_of_a_position_picks_the_storey(tmp_path, z, height):
    sim = start(walker("a", world(101, -1, z=z)), road=bridge(tmp_path), scene={"terrain": None})
    assert sim.state("a")["z"] == pytest.approx(height, abs=0.01)


def test_a_relative_position_counts_from_where_the_entity_is_when_it_is_used():
    jump = does("a", xosc.teleport(relative("Lane", "b", ds=20, dLane=-1)), when=2)
    log = play(3, car("a", lane(-1, 10), 5), car("b", lane(-1, 50), 10), jump)["a"]
    assert pose(log, 2) == near(20, -1.75, 0)
    assert pose(log, 3) == near(95, -5.25, 0)


def test_an_entity_is_present_from_its_adding_to_its_deletion():
    sim = start(
        car("a"),
        does("a", xosc.add("a", lane(-2, 30)), xosc.speed(10), when=1, name="add"),
        does("", xosc.delete("a"), when=3, name="delete"),
        does("", xosc.add("a", lane(1, 90)), when=4, name="again"),
    )
    sim.advance(0.9)
    assert sim.actors.names == []
    sim.advance(2)
    assert pose(sim.state("a")) == near(49, -5.25, 0)
    sim.advance(1)
    assert sim.actors.names == []
    sim.advance(1)
    assert pose(sim.state("a")) == near(90, 1.75, pi)


def test_an_action_on_an_absent_entity_is_left_out_with_a_warning(caplog):
    logs = play(2, car("a"), car("b", lane(-1, 9)), does("a b", xosc.speed(5), when=1))
    assert at(logs["b"], "x", 2) == pytest.approx(14)
    assert line_of("test.xosc", "<SpeedAction>") in caplog.text
    assert "a is not present" in caplog.text


def test_the_order_of_the_initial_actions_in_the_file_changes_nothing():
    chain = (
        car("a", None, None, xosc.speed(10), xosc.teleport(lane(-1, 20))),
        car("b", relative("Lane", "a", ds=30, dLane=-1), None, xosc.speed(2, of="c")),
        car("c", relative("Object", "b", dx=20, dy=0), None, xosc.speed(2, of="a", kind="factor")),
    )
    for order in permutations(chain):
        sim = start(*order)
        found = [sim.state(name)[key] for name in "abc" for key in ("x", "y", "speed")]
        assert found == pytest.approx([20, -1.75, 10, 50, -5.25, 22, 70, -5.25, 20])


@pytest.mark.parametrize("order", [1, -1])
def test_an_initial_speed_waits_for_the_timed_trajectory_of_its_reference(order):
    timed = xosc.follow(xosc.polyline((0, 20), (40, 20), times=(0, 5)), "relative")
    pair = car("a", lane(-1, 20), None, xosc.speed(1, of="b")), car("b", None, None, timed)
    assert start(*pair[::order]).state("a")["speed"] == pytest.approx(9)


@pytest.mark.parametrize("order", [1, -1])
def test_an_initial_position_waits_for_the_distance_action_of_its_reference(order):
    behind = xosc.keep_distance("Longitudinal", "c", distance=30)
    pair = car("a", relative("Lane", "b", ds=0, dLane=-1)), car("b", lane(-1, 10), 0, behind)
    assert start(car("c", lane(-1, 100)), *pair[::order]).state("a")["x"] == pytest.approx(70)


@pytest.mark.parametrize("chain", ["aa", "aba", "abca"])
def test_initial_positions_in_a_circle_are_refused_by_name(chain):
    cars = [car(name, relative("World", other, dx=10, dy=0)) for name, other in pairwise(chain)]
    with pytest.raises(InputError, match=rf"test.xosc:\d+: .*circular.*{' -> '.join(chain)}"):
        start(*cars)


def test_initial_speeds_in_a_circle_are_refused():
    a, b = (car(n, lane(-1, s), 0, xosc.speed(1, of=o)) for n, s, o in ("a9b", "b0a"))
    with pytest.raises(InputError, match=r"circular.*a -> b -> a"):
        start(a, b)


def test_one_entity_may_take_its_place_from_another_that_takes_its_speed_from_it():
    sim = start(
        car("a", lane(-1, 20), None, xosc.speed(1, of="b")),
        car("b", relative("World", "a", dx=30, dy=0), 5),
    )
    assert (sim.state("a")["speed"], sim.state("b")["x"]) == pytest.approx((6, 50))
