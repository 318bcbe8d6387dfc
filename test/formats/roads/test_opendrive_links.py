"""Traffic goes on through OpenDRIVE's links and junctions, however a file states them."""

import math

import pytest

from support.opendrive import cubic, geometry, lane, link, read_map, road, routes, section, tag
from vdsim_ros import InputError

BOTH_WAYS = {("0", -1, "1", -1), ("1", 1, "0", 1)}
ONWARD = section(lane(1, after=1), lane(-1, after=-1))
BACK = section(lane(1, before=1), lane(-1, before=-1))
TO_1, FROM_0 = link("successor", 1, "start"), link("predecessor", 0, "end")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"links": TO_1, "lanes": ONWARD}, {"links": FROM_0, "lanes": BACK}),
        ({"links": TO_1, "lanes": ONWARD}, {}),
        ({}, {"links": FROM_0, "lanes": BACK}),
        ({"links": TO_1}, {"lanes": BACK}),
        ({"links": link("successor", 1), "lanes": ONWARD}, {}),
    ],
)
def test_a_link_may_be_stated_on_either_side(tmp_path, first, second):
    found = read_map(tmp_path, road(**first), road(id=1, x=100, **second))
    assert (routes(found), found.warning) == (BOTH_WAYS, None)


@pytest.mark.parametrize(("rule", "side"), [("RHT", -1), ("LHT", 1)])
def test_roads_may_meet_end_to_end(tmp_path, rule, side):
    lanes = section(lane(1, after=-1), lane(-1, after=1))
    first = road(links=link("successor", 1, "end"), lanes=lanes, rule=rule)
    found = read_map(tmp_path, first, road(id=1, x=200, hdg=math.pi, rule=rule))
    assert routes(found) == {("0", side, "1", -side), ("1", side, "0", -side)}


@pytest.mark.parametrize("stated", [0, 0.1])
def test_links_carry_through_a_road_and_a_section_of_no_length(tmp_path, stated):
    through = lane(1, before=1, after=1), lane(-1, before=-1, after=-1)
    found = read_map(
        tmp_path,
        road(links=link("successor", 5, "start"), lanes=ONWARD + section(*through, s=100)),
        road(
            id=5,
            length=stated,
            plan=geometry(length=1e-8, x=100),
            links=TO_1,
            lanes=section(*through),
        ),
        road(id=1, x=100),
    )
    assert (routes(found), len(found.lanes), found.warning) == (BOTH_WAYS, 4, None)


def test_a_closing_lane_merges_into_its_neighbour(tmp_path):
    closing = lane(-2, cubic("width", 3.5, -0.07), width=None, after=-1)
    lanes = section(lane(-1, after=-1), closing) + section(lane(-1), s=50)
    found = read_map(tmp_path, road(lanes=lanes))
    assert ([each.successors for each in found.lanes], found.warning) == ([(2,), (2,), ()], None)


def test_lanes_that_line_up_are_joined_if_no_lane_has_a_link(tmp_path):
    found = read_map(tmp_path, road(links=TO_1), road(id=1, x=100))
    assert routes(found) == BOTH_WAYS
    assert "have no link are joined (2 places" in found.warning
    one_linked = road(links=TO_1, lanes=section(lane(1), lane(-1, after=-1)))
    assert routes(read_map(tmp_path, one_linked, road(id=1, x=100))) == {("0", -1, "1", -1)}


@pytest.mark.parametrize(
    ("gap", "expected", "said"),
    [(0.3, BOTH_WAYS, "meet with a gap"), (3, set(), "do not meet is not followed")],
)
def test_a_gap_is_named_and_a_wide_one_is_not_crossed(tmp_path, gap, expected, said):
    found = read_map(tmp_path, road(links=TO_1, lanes=ONWARD), road(id=1, x=100 + gap))
    assert routes(found) == expected
    assert f"{said} (2 places, up to {gap:.2f} m at line" in found.warning


def test_traffic_is_not_led_into_an_opposing_lane(tmp_path):
    found = read_map(tmp_path, road(links=TO_1, lanes=ONWARD), road(id=1, x=100, rule="LHT"))
    assert routes(found) == set()
    assert "opposing lanes" in found.warning


def junction(*lane_links, kind="default", **attributes):
    links = (tag("laneLink", from_=source, to=target) for source, target in lane_links)
    connection = tag("connection", *links, id=0, incomingRoad=0, contactPoint="start", **attributes)
    return tag("junction", connection, id=9, type=kind)


ARRIVING = road(links=link("successor", junction=9))
LEAVING = road(id=1, x=110, links=link("predecessor", junction=9))


def connecting(links=TO_1, lanes=ONWARD):
    return road(id=5, x=100, length=10, junction=9, links=links, lanes=lanes)


@pytest.mark.parametrize("by_connection", [True, False])
def test_a_junction_is_entered_by_its_connections_or_its_roads_links(tmp_path, by_connection):
    if by_connection:
        inside = connecting(), junction((-1, -1), (1, 1), connectingRoad=5)
    else:
        lanes = section(lane(1, before=1, after=1), lane(-1, before=-1, after=-1))
        inside = connecting(FROM_0 + TO_1, lanes), tag("junction", id=9)
    found = read_map(tmp_path, ARRIVING, LEAVING, *inside)
    east, west = {("0", -1, "5", -1), ("5", -1, "1", -1)}, {("1", 1, "5", 1), ("5", 1, "0", 1)}
    assert (routes(found), found.warning) == (east | west, None)
    assert {each.road: each.junction for each in found.lanes} == {"0": None, "1": None, "5": "9"}


def test_a_direct_junction_joins_roads_without_one_between(tmp_path):
    leaving = road(id=1, x=100, links=link("predecessor", junction=9))
    direct = junction((-1, -1), (1, 1), kind="direct", linkedRoad=1)
    found = read_map(tmp_path, ARRIVING, leaving, direct)
    assert (routes(found), found.warning) == (BOTH_WAYS, None)


def test_a_virtual_junction_loads_and_its_turn_is_said_to_be_left_out(tmp_path):
    from_middle = link("predecessor", 0, elementS=50, elementDir="+")
    driveway = road(id=5, x=50, hdg=-1, junction=9, links=from_middle, lanes=BACK)
    found = read_map(tmp_path, road(), driveway, junction(kind="virtual", connectingRoad=5))
    assert routes(found) == set()
    assert "virtual junction" in found.warning


WRONG_LANE = section(lane(1), lane(-1, after=-7))


@pytest.mark.parametrize(
    ("elements", "culprit", "problem"),
    [
        ([road(links=TO_1)], 'elementId="1"', "there is no road '1'"),
        ([ARRIVING, connecting(""), LEAVING], 'elementId="9"', "there is no junction '9'"),
        ([road(links=TO_1, lanes=WRONG_LANE), road(id=1, x=100)], "-7", "road 1 has no lane -7"),
        ([road(lanes=WRONG_LANE + section(s=50))], "-7", "no lane -7 in its section at s = 50"),
        ([ARRIVING, junction((-1, -1), connectingRoad=6)], "<connection", "there is no road '6'"),
        (
            [ARRIVING, connecting(""), junction((-1, -7), connectingRoad=5)],
            "-7",
            "road 5 has no lane -7",
        ),
    ],
)
def test_a_broken_link_that_would_misroute_traffic_is_named(tmp_path, elements, culprit, problem):
    with pytest.raises(InputError, match=problem) as raised:
        read_map(tmp_path, *elements)
    lines = (tmp_path / "map.xodr").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if culprit in text)
    assert f"map.xodr:{line}: " in str(raised.value)


@pytest.mark.parametrize(
    "elements",
    [
        [road(links=TO_1, lanes=section(lane(-1, type="sidewalk")))],
        [road(lanes=section(lane(-1, type="sidewalk", after=-7)) + section(s=50))],
        [road(links=TO_1, lanes=WRONG_LANE), road(id=1, x=100, lanes=BACK)],
        [ARRIVING],
    ],
)
def test_a_broken_link_that_misroutes_nothing_is_a_warning(tmp_path, elements):
    assert "something that does not exist is ignored" in read_map(tmp_path, *elements).warning
