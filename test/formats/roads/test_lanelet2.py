"""The Lanelet2 reader: links, tags, marks, frames, bad files and other people's maps."""

import csv
import math
import re

import numpy as np
import pytest

from support.approx import approx
from support.driving import reference
from support.lanelet_map import LaneletMap
from vdsim_ros.errors import InputError
from vdsim_ros.formats.roads.lanelet2.reader import read_lanelet2
from vdsim_ros.formats.roads.projector import MapProjector
from vdsim_ros.formats.roads.road_map import NO_LANE

KARLSRUHE = MapProjector("LocalCartesianUTM", 49, 8.4)


@pytest.fixture
def read(tmp_path):
    def read(osm, projector=None, edit=str):
        path = osm.write(tmp_path / "map.osm")
        path.write_text(edit(path.read_text()))
        return read_lanelet2(path, projector)

    return read


def one_lanelet(**keys):
    osm = LaneletMap()
    osm.straight(1, 0, 20, **keys)
    return osm


def in_degrees(lat, lon):
    osm = LaneletMap(degrees=True)
    osm.lanelet(1, *([(lon, lat + side), (lon + 1e-3, lat + side)] for side in (2e-5, -2e-5)))
    return osm


def along_x(y):
    return [(0, y), (20, y)]


@pytest.mark.parametrize(
    ("name", "projector"),
    [
        ("autoware_kashiwanoha.osm", None),
        ("autoware_kashiwanoha.osm", MapProjector("MGRS", mgrs_grid="54SVE")),
        ("karlsruhe.osm", KARLSRUHE),
    ],
)
def test_real_maps_are_read_as_by_the_lanelet2_library(name, projector):
    lanes = read_lanelet2(reference(f"roads/lanelet2/{name}"), projector).lanes
    by_id = {lane.road: lane for lane in lanes if not lane.is_reverse}
    with reference("roads/lanelet2/lanelets.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["file"] == name]
    assert len(rows) >= 40
    for row in rows:
        lane = by_id[row["lanelet"]]
        for end, centre in (("start", lane.centre[0]), ("end", lane.centre[-1])):
            assert math.dist(centre, [float(row[f"{end}_{axis}"]) for axis in "xyz"]) < 0.02
        assert lane.s[-1] == approx(float(row["length"]), rel=0.05)
        assert {lanes[index].road for index in lane.successors} == set(row["following"].split())


def test_neighbours_share_a_way_that_is_no_barrier(read):
    osm = LaneletMap()
    middle, between = osm.way(along_x(0)), osm.way(along_x(-4)[::-1], type="line_thin")
    kerb = osm.way(along_x(-8), type="curbstone")
    osm.lanelet(0, middle, along_x(4))
    osm.lanelet(1, middle, between)
    osm.lanelet(2, between, kerb)
    osm.lanelet(3, kerb, along_x(-12))
    sides = [(e.left, e.left_opposes, e.right, e.right_opposes) for e in read(osm).lanes]
    assert sides == [
        (1, True, NO_LANE, False),
        (0, True, 2, False),
        (1, False, NO_LANE, False),
        (NO_LANE, False, NO_LANE, False),
    ]


def test_a_two_way_lanelet_is_two_lanes(read):
    osm = one_lanelet(one_way="no")
    osm.straight(2, 20, 30)
    osm.straight(3, 0, -10)
    road = read(osm)
    forward, _, _, reverse = road.lanes
    assert (forward.successors, reverse.successors) == ((1,), (2,))
    assert (reverse.road, reverse.is_reverse, forward.is_reverse) == ("1", True, False)
    assert reverse.s == approx(reverse.centre[:, 0])
    assert reverse.s[[0, -1]] == approx([20, 0])
    assert (reverse.tangent[:, 0], reverse.across[:, 1]) == (approx(-1), approx(-1))
    assert (forward.left, reverse.right, road.warning) == (NO_LANE, NO_LANE, None)


def test_cars_do_not_go_on_into_a_walkway(read):
    osm = one_lanelet()
    osm.straight(2, 20, 30, subtype="walkway")
    assert [lane.successors for lane in read(osm).lanes] == [(), (), ()]


def test_traffic_passes_over_a_lanelet_without_length(read):
    osm = one_lanelet()
    osm.straight(2, 20, 20.0001)
    osm.straight(3, 20.0001, 30)
    road = read(osm)
    assert [(lane.road, lane.successors) for lane in road.lanes] == [("1", (1,)), ("3", ())]
    assert "without length" in road.warning


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2), (0, 2, 1)])
def test_a_border_of_several_ways_is_joined(read, order):
    osm = LaneletMap()
    pieces = [osm.way([(5, 2), (0, 2)]), osm.way([(5, 2), (9, 2)]), osm.way([(20, 2), (9, 2)])]
    first, *others = (pieces[index] for index in order)
    osm.lanelet(1, first, along_x(-2), [("way", "left", other) for other in others])
    (lane,) = read(osm).lanes
    assert (lane.s[-1], lane.width, lane.tangent[:, 0]) == (approx(20), approx(4), approx(1))


@pytest.mark.parametrize(
    ("tags", "drivable", "carriageway", "directions"),
    [
        ({}, True, True, 1),
        ({"subtype": "highway", "one_way": "false"}, True, True, 2),
        ({"subtype": "road_shoulder"}, False, True, 1),
        ({"subtype": "bus_lane"}, False, True, 1),
        ({"subtype": "bicycle_lane"}, False, False, 1),
        ({"subtype": "crosswalk"}, False, False, 2),
        ({"subtype": "walkway", "participant:vehicle": "yes"}, True, True, 1),
        ({"subtype": "road", "participant:bicycle": "yes"}, False, True, 1),
        ({"participant:vehicle:car": "yes", "one_way:bicycle": "no"}, True, True, 1),
    ],
)
def test_tags_say_who_uses_a_lanelet(read, tags, drivable, carriageway, directions):
    lanes = read(one_lanelet(**tags)).lanes
    assert [(each.drivable, each.carriageway) for each in lanes] == directions * [
        (drivable, carriageway)
    ]


@pytest.mark.parametrize(
    ("written", "speed"),
    [("36", 10), ("72.0 km/h", 20), ("25mph", 11.176), ("7 m/s", 7), ("", math.inf)],
)
def test_speed_limits_have_units(read, written, speed):
    road = read(one_lanelet(speed_limit=written))
    assert (list(road.lanes[0].speed_limit[[0, -1]]), road.warning) == (approx([speed] * 2), None)


@pytest.mark.parametrize(("sign", "speed"), [("de274-90", 25), ("15mph", 6.7056), (None, 5)])
def test_a_speed_limit_sign_overrules_the_tag(read, sign, speed):
    osm = LaneletMap()
    signs = [("way", "refers", osm.way([(0, 5), (0, 6)], subtype=sign))] if sign else []
    rule = osm.relation(signs, type="regulatory_element", subtype="speed_limit", sign_type="18kmh")
    osm.straight(1, 0, 20, members=[("relation", "regulatory_element", rule)], speed_limit=50)
    assert read(osm).lanes[0].speed_limit == approx(speed)


def test_oddities_make_one_warning(read):
    osm = one_lanelet(speed_limit="fast", members=[("relation", "regulatory_element", 5)])
    osm.straight(2, 20, 30, subtype="main_road")
    road = read(osm)
    assert np.isinf(road.lanes[0].speed_limit).all()
    assert not road.lanes[1].drivable
    for words in (
        "'fast'",
        "regulatory element",
        f"'main_road' is closed to cars (line {road.lanes[1].line})",
    ):
        assert words in road.warning


def test_marks_follow_their_ways(read):
    osm = LaneletMap()
    left = osm.way(along_x(2)[::-1], type="line_thin", subtype="dashed_solid", color="yellow")
    osm.lanelet(1, left, osm.way(along_x(-2), type="line_thick", subtype="solid", width=0.3))
    osm.way([(19, -2), (19, 2)], type="stop_line")
    osm.way(along_x(3), type="virtual")
    zebra = (osm.way([(x, -3), (x, 3)], type="zebra_marking") for x in (22, 25))
    osm.lanelet(2, *zebra, subtype="crosswalk")
    dashed, solid, edge, stop, stripes = read(osm).marks
    assert dashed.dash > 0 == solid.dash == edge.dash == stop.dash
    assert dashed.points[0, 1] < 2 < solid.points[0, 1]  # this way runs toward -x
    assert (dashed.colour, edge.colour, edge.width) == ("yellow", "white", 0.3)
    assert stop.points == approx(np.array([[19.0, -2, 0], [19, 2, 0]]))
    assert (stripes.width, stripes.points[:, 0]) == (approx(3), approx(23.5))


def test_what_editors_and_autoware_add_is_ignored(read):
    osm = LaneletMap()
    osm.straight(-7, 0, 20, members=[("way", "centerline", osm.way(along_x(1)))])
    osm.relation([("way", "outer", osm.way(along_x(9), area="yes"))], type="multipolygon")
    osm.lines += [
        '<MetaInfo format_version="1"/><bounds minlat="1"/><node id="5" lat="" lon=""/>',
        '<way id="6"><nd ref="404"/><tag k="type" v="light_bulbs"/></way>',
        '<relation id="8" action="delete"><tag k="type" v="lanelet"/></relation>',
    ]
    road = read(osm)
    (lane,) = road.lanes
    assert (lane.name, lane.centre[:, 1], road.warning) == ("lanelet -7", approx(0), None)


def test_latitude_and_longitude_win_unless_the_projector_is_local(read):
    def with_local(text):
        tags = r'\g<0><tag k="local_x" v="\2"/><tag k="local_y" v="\1"/>'
        return re.sub(r'lat="(.*)" lon="(.*)">', tags, text)

    osm = in_degrees(49, 8.4)
    projected = read(osm, KARLSRUHE, with_local)
    assert projected.lanes[0].centre[0] == approx([0, 0, 0], abs=1e-6)
    assert "ignored local_x" in projected.warning
    for projector in (None, MapProjector("Local")):
        with_larger = read(osm, projector, lambda text: with_local(text).replace("8.401", "18.4"))
        assert with_larger.lanes[0].centre[0] == approx([8.4, 49, 0])


def test_a_map_without_degrees_keeps_its_local_places(read):
    road = read(one_lanelet(), KARLSRUHE)
    assert road.lanes[0].centre[-1] == approx([20, 0, 0])
    assert "no lat and lon" in road.warning


@pytest.mark.parametrize(
    ("projector", "message"),
    [
        (None, r"map.osm:3: .*`origin: {lat: 49.000020, lon: 8.400000}`.*map_projector_info.yaml"),
        (MapProjector("MGRS", mgrs_grid="54SUE"), "is in 32UMV, outside the mgrs_grid 54SUE"),
        (MapProjector("LocalCartesianUTM", 8.4, 49), "1000 km from the origin at lat 8.4, lon 49"),
        (MapProjector("LocalCartesian", -49, -171.6), "1000 km from the origin"),
    ],
)
def test_a_missing_or_wrong_projector_is_refused(read, projector, message):
    with pytest.raises(InputError, match=message):
        read(in_degrees(49, 8.4), projector)


@pytest.mark.parametrize(
    ("old", "new", "culprit", "message"),
    [
        ('<nd ref="1002"', '<nd ref="77"', '"77"', "there is no node 77, which way 1003 needs"),
        ('ref="1003"', 'ref="77"', '"77"', "there is no way 77"),
        ('<way id="1003"', '<way id="1003" action="delete"', '"left"', "there is no way 1003"),
        ('"right"', '"outer"', "<relation", "lanelet 1 has no member with the role right"),
        ('"right"', '"left"', "<relation", "the left ways of lanelet 1 do not join"),
        ('v="20.0"', 'v="20,0"', "20,0", "local_x: expected a number, got '20,0'"),
        ('v="20.0"', 'v="nan"', "nan", "local_x: expected a number"),
        ('v="20.0"', 'v=""', '<node id="1002"', "node 1002 has no local_x and local_y, though"),
        ('v="20.0"', 'v="1e308"', '<node id="1001"', "wider than the limit of 200 km"),
        ('v="yes"', 'v="maybe"', "maybe", "one_way: expected yes or no"),
        ("</osm>", '<node id="1001"/></osm>', '"1001"/></osm>', "line 3 has the id 1001 too"),
        ("osm>", "OpenDRIVE>", "OpenDRIVE", "expected a Lanelet2 map"),
    ],
)
def test_faults_are_named_with_their_line(read, tmp_path, old, new, culprit, message):
    with pytest.raises(InputError, match=message) as error:
        read(one_lanelet(one_way="yes"), edit=lambda text: text.replace(old, new))
    text = (tmp_path / "map.osm").read_text()
    line = text[: text.index(culprit)].count("\n") + 1
    assert f"map.osm:{line}:" in str(error.value)


def test_plain_openstreetmap_is_refused(read):
    osm = LaneletMap(degrees=True)
    osm.way([(8.4, 49), (8.5, 49)], highway="residential")
    with pytest.raises(InputError, match="not a Lanelet2 map"):
        read(osm)


def test_too_many_kilometres_are_refused(read):
    osm = LaneletMap()
    for id in range(1, 9):
        osm.straight(id, 0, 150_000, y=4 * id)
    with pytest.raises(InputError, match="with lanelet 7, the lanes pass the limit of 1000 km"):
        read(osm)
