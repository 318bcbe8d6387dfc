"""Lane coordinates and routes, against other programs' readings of public maps."""

import csv
import math
import re

import numpy as np
import pytest

from support import opendrive as xodr
from support.driving import reference
from support.lanelet_map import LaneletMap
from support.traffic import FAR_AWAY, actor, bend, bridge, drive, ego, on, scene, simulate
from vdsim_ros import Simulation
from vdsim_ros.errors import InputError
from vdsim_ros.sim.environment.roads.network import road_network
from vdsim_ros.sim.environment.roads.routes import find_route
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.core.yaml_text import dump_yaml
from vdsim_ros.spec.scene.road import Waypoint, load_road


def network(road):
    return road_network(load_road(Source(str(road), "road")))


def test_every_reference_point_is_within_2_cm_and_leads_back_to_its_lane_and_s():
    with reference("roads/lane_centres.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 320
    for row in rows:
        roads, lane, s = (
            network(reference(f"roads/{row['file']}")),
            int(row["lane"]),
            float(row["s"]),
        )
        if (row["file"], lane, s) == ("two_plus_one.xodr", 1, 123.87):
            lane = 2  # esmini gives the centre of this lane, which continues lane 1 after s = 125
        pose = roads.pose(roads.position(row["road"], lane, s))
        theirs = [float(row[name]) for name in "xyz"]
        assert math.dist(pose[:3], theirs) < 0.02, row
        assert pose.width == pytest.approx(float(row["width"]), abs=0.02)
        back = roads.coordinates(roads.locate(*theirs, yaw=pose.yaw))
        assert (back.road, back.lane) == (row["road"], lane), row
        assert (back.s, back.offset) == pytest.approx((s, 0), abs=0.02)


@pytest.mark.parametrize(("lane", "side"), [(-2, -1), (1, 1)])
def test_a_place_on_a_bend_is_where_geometry_puts_it_and_leads_back(tmp_path, lane, side):
    roads, radius = network(bend(tmp_path, 80)), 80 - (-5.25 if lane == -2 else 1.75)
    for s, offset in np.random.default_rng(0).uniform((0, -1.7), (400, 1.7), (30, 2)):
        pose, from_centre = roads.pose(roads.position("0", lane, s, offset)), radius + side * offset
        expected = from_centre * math.sin(s / 80), 80 - from_centre * math.cos(s / 80)
        assert pose[:2] == pytest.approx(expected, abs=1e-3)
        assert math.cos(pose.yaw - s / 80) == pytest.approx(-side)
        back = roads.coordinates(roads.locate(*expected))
        assert back == ("0", lane, pytest.approx(s, abs=1e-3), pytest.approx(offset, abs=1e-3))
    assert roads.locate(0, 40) is None


def test_the_height_picks_the_lane_at_a_bridge(tmp_path):
    roads = network(bridge(tmp_path))
    assert [roads.coordinates(roads.locate(101, -1, z)).road for z in (0, 6)] == ["0", "1"]
    assert roads.locate(101, -1, 3) is None


@pytest.mark.parametrize(("to", "through"), [("1", "101"), ("2", "102"), ("3", "103")])
def test_a_route_takes_the_junctions_own_road(to, through):
    roads = network("crossing")
    route = find_route(roads, roads.position("0", -1).lane, [Waypoint(road=to)])
    assert [roads.lanes[each].road for each in route] == ["0", through, to]


def test_a_route_changes_lanes_to_reach_its_waypoint():
    start, route = on(-1, 20, 20), [{"road": 0, "lane": -2}]
    sim = simulate(actor("a", on(-1, 100, 20), route=route), vehicle=ego(start, "L2", route=route))
    for log in drive(sim, 8).values():
        assert (log["y"][0], log["y"][-1]) == pytest.approx((-1.75, -5.25), abs=0.03)
        assert np.abs(np.diff(log["y"])).max() * 200 < 2


def closing_lane(folder):
    """Write a road whose lane -2 narrows to nothing between s = 100 and s = 160."""
    taper = xodr.cubic("width", 3.5, 0, -3 * 3.5 / 60**2, 2 * 3.5 / 60**3, sOffset=100)
    outer = xodr.lane(-2, xodr.cubic("width", 3.5), taper, width=None)
    lanes = xodr.section(xodr.lane(-1, after=-1), outer) + xodr.section(
        xodr.lane(-1, before=-1), s=160
    )
    return xodr.write_map(folder / "taper.xodr", xodr.road(length=500, lanes=lanes))


def test_a_lane_that_closes_leads_into_its_neighbour(tmp_path):
    start = on(-2, 10, 15)
    logs = drive(
        simulate(actor("a", on(-2, 50, 15)), road=closing_lane(tmp_path), vehicle=ego(start, "L2")),
        16,
    )
    assert not logs["ego"]["off_road"].any()
    for log in logs.values():
        assert log["y"][-1] == pytest.approx(-1.75, abs=0.02)
        assert np.hypot(np.diff(log["x"]), np.diff(log["y"])).max() < 1.01 * 15 / 200


def test_a_vehicle_without_a_place_starts_in_the_first_lane():
    state = Simulation({"road": "straight", "fleet": [{"name": "a", "blueprint": "sedan"}]}).state(
        "a"
    )
    assert (state["y"], state["yaw"], state["off_road"]) == (-1.75, 0, 0)


LANE = on(-1, 10)


@pytest.mark.parametrize(
    ("keys", "culprit", "words"),
    [
        (
            {"vehicle": ego(on(-1, 10, road=7))},
            "start",
            "unknown road '7' in crossing.xodr; it has 0, 1",
        ),
        (
            {"vehicle": ego(on(-5, 10))},
            "start",
            "unknown lane -5 of road 0 in crossing.xodr; it has -2",
        ),
        ({"vehicle": ego(on(-1, 999))}, "start", "s = 999 is beyond the end of road 0, lane -1"),
        ({"vehicle": ego({"lanelet": 0})}, "start", "has roads and lanes, and no lanelets"),
        ({"vehicle": ego({"road": 0})}, "road", "expected a `lane` with it"),
        ({"vehicle": ego(LANE | {"x": 3})}, "x", "give a lane or `x`, not both"),
        ({"vehicle": ego(LANE, route=[2, 1])}, "route", "there is no way from road 2 to road 1"),
        ({"vehicle": ego(LANE, route=[9])}, "route", "unknown road '9'"),
        ({"vehicle": ego(LANE), "road": None}, "start", "expected a `road` in the scene"),
        ({"vehicle": FAR_AWAY | {"driver": {"steer": "auto"}}}, "start", "but starts on none"),
        ({"vehicle": ego({"x": 50, "y": 2}, driver={"steer": "auto"})}, "start", "faces against"),
        ({"vehicle": ego(LANE | {"yaw": 3})}, "start", "faces against"),
        ({"actors": [actor("a", on(-1, -3))]}, "start", "s = -3 is beyond the end"),
        (
            {"actors": [actor("a", on(1, 9), route=[2])]},
            "route",
            "no way from road 0, lane 1 to road 2",
        ),
        ({"actors": [actor("a", {"x": 0, "y": 50}, route=[2])]}, "route", "a is not on a lane"),
        ({"road": "motorwya"}, "road", "did you mean 'motorway'"),
        ({"road": "missing.xodr"}, "road", "no such file"),
    ],
)
def test_a_bad_place_or_route_is_named_with_its_file_and_line(tmp_path, keys, culprit, words):
    keys = {"road": "crossing"} | keys
    path = tmp_path / "scene.yaml"
    path.write_text(dump_yaml(scene(*keys.pop("actors", []), **keys)))
    with pytest.raises(InputError, match=re.escape(words)) as caught:
        Simulation(path)
    line = int(re.match(rf"{re.escape(str(path))}:(\d+): ", str(caught.value))[1])
    assert f"{culprit}:" in path.read_text().splitlines()[line - 1]


def test_the_yaw_picks_the_direction_in_a_two_way_lanelet(tmp_path):
    lanelets = LaneletMap()
    lanelets.straight(1, 0, 100, one_way="no")
    start = {"lanelet": 1, "s": 80, "offset": 0.5, "yaw": math.pi, "speed": 5}
    log = drive(simulate(road=lanelets.write(tmp_path / "a.osm"), vehicle=ego(start)), 10)["ego"]
    assert (log["x"][0], log["y"][0]) == pytest.approx((80, 0.5))
    assert (log["x"][-1], log["y"][-1]) == pytest.approx((30, 0), abs=0.05)
