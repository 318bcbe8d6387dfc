"""The directions, neighbours, limits, friction and marks of OpenDRIVE's lanes."""

import math

import numpy as np
import pytest

from support.opendrive import assert_well_formed, find_lane, lane, read_map, road, section, tag


def neighbours(found, sampled):
    sides = (sampled.left, sampled.left_opposes), (sampled.right, sampled.right_opposes)
    return [
        (found.lanes[index].number, opposes) if index >= 0 else None for index, opposes in sides
    ]


@pytest.mark.parametrize(("rule", "sign"), [("RHT", 1), ("LHT", -1)])
def test_the_rule_sets_directions_and_neighbours(tmp_path, rule, sign):
    found = read_map(tmp_path, road(lanes=section(*map(lane, (2, 1, -1, -2))), rule=rule))
    assert_well_formed(found)
    assert [each.tangent[0, 0] for each in found.lanes] == [sign, sign, -sign, -sign]
    assert neighbours(found, find_lane(found, -1))[::sign] == [(1, True), (-2, False)]
    assert neighbours(found, find_lane(found, 2))[::sign] == [(1, False), None]


@pytest.mark.parametrize("both", [{"type": "bidirectional"}, {"direction": "both"}])
def test_a_lane_may_be_reversed_or_driven_both_ways(tmp_path, both):
    lanes = section(lane(1), lane(-1, **both), lane(-2, direction="reversed"))
    found = read_map(tmp_path, road(lanes=lanes))
    assert_well_formed(found)
    seen = [(each.number, each.s[0], each.is_reverse) for each in found.lanes]
    assert seen == [(-2, 100, False), (-1, 0, False), (-1, 100, True), (1, 100, False)]
    assert neighbours(found, found.lanes[2]) == [(-2, False), (1, False)]
    assert found.lanes[3].left == 2


def test_types_say_where_traffic_and_wheels_belong(tmp_path):
    types = "onRamp", "shoulder", "sidewalk", "lava"
    lanes = section(*(lane(number, type=kind) for number, kind in enumerate(types, 1)))
    found = read_map(tmp_path, road(lanes=lanes))
    uses = [(each.type, each.drivable + each.carriageway) for each in found.lanes]
    assert uses == list(zip(types, (2, 1, 0, 0), strict=True))
    assert "unknown type" in found.warning


def value_at(sampled, values, s):
    """Return the value of the span that has `s`, in the direction of the traffic."""
    return values[np.flatnonzero((sampled.s[:-1] - s) * (sampled.s[1:] - s) < 0)[0]]


@pytest.mark.parametrize("number", [-1, 1])
def test_speed_limits_and_friction_change_where_their_records_start(tmp_path, number):
    types = (
        tag("type", tag("speed", max=72, unit="km/h"), s=5, type="town"),
        tag("type", tag("speed", max="no limit"), s=21.3, type="motorway"),
        tag("type", tag("speed", max=12), s=30, type="town"),
        tag("type", s=41, type="rural"),
    )
    own = tag("speed", sOffset=10.7, max=50, unit="mph"), tag("material", sOffset=3.3, friction=0.4)
    lanes = section(lane(number)) + section(lane(number, *own), s=50)
    found = read_map(tmp_path, road(*types, lanes=lanes))
    limits = {4.99: math.inf, 5.01: 20, 21.29: 20, 21.31: math.inf, 40.99: 12, 41.01: math.inf}
    for s, limit in (limits | {60.69: math.inf, 60.71: 22.352}).items():
        sampled = find_lane(found, number, s=s)
        assert value_at(sampled, sampled.speed_limit, s) == pytest.approx(limit)
    assert [value_at(sampled, sampled.friction, s) for s in (53.29, 53.31)] == [1, 0.4]


def test_zeros_that_exporters_write_for_unknown_are_not_taken_at_their_word(tmp_path):
    zeros = tag("speed", sOffset=0, max=0), tag("material", sOffset=0, friction=0)
    found = read_map(tmp_path, road(lanes=section(lane(-1, *zeros))))
    assert (found.lanes[0].friction[0], found.lanes[0].speed_limit[0]) == (1, math.inf)
    assert "friction of 0" in found.warning
    assert "limit of 0" in found.warning


def marks(folder, number, *records):
    lanes = {each: lane(each) for each in (1, 0, -1)} | {number: lane(number, *records)}
    return [
        (*mark.points[[0, -1], 0], round(mark.points[0, 1], 6), mark.width, mark.colour, mark.dash)
        for mark in read_map(folder, road(lanes=section(*lanes.values()))).marks
    ]


@pytest.mark.parametrize(
    ("number", "solid", "broken"), [(0, 0.2, -0.2), (1, 3.3, 3.7), (-1, -3.3, -3.7)]
)
def test_a_double_line_is_named_from_the_inside_or_the_left(tmp_path, number, solid, broken):
    mark = tag("roadMark", sOffset=0, type="solid broken", color="yellow", width=0.2)
    expected = [(0, 100, solid, 0.2, "yellow", 0), (0, 100, broken, 0.2, "yellow", 3)]
    assert marks(tmp_path, number, mark) == expected


def test_marks_follow_each_other_and_may_give_their_own_lines(tmp_path):
    dashes = tag("line", length=2, space=4, tOffset=0.3, sOffset=1, width=0.1, color="blue")
    stroke = tag("line", length=5, tOffset=0, sOffset=2)
    assert marks(
        tmp_path,
        -1,
        tag("roadMark", sOffset=0, type="solid", weight="bold", color="standard"),
        tag("roadMark", sOffset=11, type="curb"),
        tag("roadMark", tag("type", dashes), sOffset=30.5, type="custom"),
        tag("roadMark", tag("explicit", stroke), sOffset=70, type="custom"),
    ) == [
        (0, 11, -3.5, 0.25, "white", 0),
        (31.5, 70, -3.2, 0.1, "blue", 2),
        (72, 77, -3.5, 0.12, "white", 0),
    ]


@pytest.mark.parametrize(
    ("change", "is_named"),
    [
        ({}, True),
        ({"t": -4}, False),
        ({"zOffset": 5}, False),
        ({"type": "crosswalk"}, False),
        ({"height": ""}, False),
        ({"s": "far"}, False),
    ],
)
def test_only_a_solid_object_on_a_lane_is_mentioned(tmp_path, change, is_named):
    thing = tag("object", **{"s": 20, "t": -2, "height": 1, "type": "barrier"} | change)
    found = read_map(tmp_path, road(tag("objects", thing), tag("userData", tag("vendor"))))
    assert (found.warning is not None) == is_named


def test_heights_that_are_not_read_are_mentioned(tmp_path):
    unread = tag("lateralProfile", tag("crossSectionSurface")), tag("surface", tag("CRG"))
    warning = read_map(tmp_path, road(*unread)).warning
    assert "<crossSectionSurface> are left out" in warning
    assert "<CRG> are left out" in warning
