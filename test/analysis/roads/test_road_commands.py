"""`vdsim road`, and what `vdsim check` says of roads and traffic."""

import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support.commands import write
from support.driving import ROOT, reference
from support.lanelet_map import LaneletMap
from support.pages import Parsed
from support.plans import STOPPED_AHEAD, Plan, scene


def evaluated(vdsim, *arguments):
    outcome = vdsim("road", "eval", *arguments)
    assert outcome.status == 0, outcome.err
    return list(csv.DictReader(io.StringIO(outcome.out)))


def numbers(rows, names):
    return np.array([[float(row[name]) for name in names.split()] for row in rows])


def cells(text):
    return [re.split(r"  +", line) for line in text.splitlines()]


@pytest.fixture
def lanelets():
    made = LaneletMap()
    made.straight(7, 0, 50, subtype="road", speed_limit=36)
    made.straight(8, 50, 80, subtype="road")
    made.straight(9187600893603114095, 80, 0, y=4, subtype="road")
    return made.write(Path("two.osm"))


@pytest.mark.parametrize("name", ["curves_elevation.xodr", "e6mini-lht.xodr", "velodrome.xodr"])
def test_eval_agrees_with_esmini_both_ways(vdsim, name):
    header, *lines = reference("roads/lane_centres.csv").read_text().splitlines()
    lines = [header, *(line for line in lines if line.startswith(name))]
    wanted, road = list(csv.DictReader(lines)), reference(f"roads/{name}")
    found = evaluated(vdsim, road, write("lanes.csv", "\n".join(lines)))
    assert list(found[0]) == ["x", "y", "z", "width"]
    assert numbers(found, "x y z width") == approx(numbers(wanted, "x y z width"), abs=0.02)
    places = "\n".join(",".join(line.split(",")[4:7]) for line in lines)
    back = evaluated(vdsim, road, write("places.csv", places))
    assert numbers(back, "road lane s") == approx(numbers(wanted, "road lane s"), abs=0.02)
    assert numbers(back, "offset") == approx(0, abs=0.02)


def test_the_offset_is_to_the_left_of_the_traffic_and_yaw_picks_a_junctions_lane(vdsim):
    found = evaluated(vdsim, "straight", write("p.csv", "x,y\n30,-1.25\n40,1.25"))
    assert numbers(found, "road lane s offset").tolist() == [[0, -1, 30, 0.5], [0, 1, 40, 0.5]]
    (centre,) = evaluated(vdsim, "crossing", write("p.csv", "road,lane,s\n102,-1,13.75"))
    rows = [f"{centre['x']},{centre['y']},{yaw}" for yaw in (0, 90)]
    along, across = evaluated(vdsim, "crossing", write("p.csv", "\n".join(["x,y,yaw_deg", *rows])))
    assert along["road"] == "102" and across["road"] in ("113", "131")


def test_eval_reads_lanelets_with_ids_too_long_for_a_float(vdsim, lanelets):
    points = write("p.csv", "lanelet,s\n8,10\n9187600893603114095,10")
    assert numbers(evaluated(vdsim, lanelets, points), "x y width") == approx(
        np.array([[60, 0, 4], [70, 4, 4]])
    )
    (found,) = evaluated(vdsim, lanelets, write("p.csv", "x,y\n70,3"))
    assert found == {"lanelet": "9187600893603114095", "s": "10.0", "offset": "1.0"}


@pytest.mark.parametrize(
    "text",
    [
        "Points\n\nRoad;Lane;s (m);note\n0;-1;30,48;a b\n",
        "s_ft,road_s,lane,road\n100,5,-1.0,0.0\n",
        "road,lane,s\n-,-,mm\n0,-1,30480\n",
    ],
)
def test_eval_reads_a_table_as_people_save_it(vdsim, text):
    assert numbers(evaluated(vdsim, "straight", write("p.csv", text)), "x y").tolist() == [
        [30.48, -1.75]
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("road,lane,s\n0,-1,5\n\n7,-1,5", "p.csv:4: unknown road '7'"),
        ("road,lane,s\n0,-1,5\n0,-9,5", "p.csv:3: unknown lane -9"),
        ("road,lane,s\n0,-1,5\n0,-1.5,5", "p.csv:3: lane: expected a whole number"),
        ("road,lane,s\n0,-1,5\n0,-1,1e6", "p.csv:3: s = 1e+06 is beyond the end"),
        ("road,lane,s\n0,-1,5\n0,-1", "p.csv:3: s: expected a number"),
        ("road,lane,s (yd)\n0,-1,5", "s (yd): expected one of the units"),
        ("lanelet,s\n0,5", "expected the columns road, lane and s"),
        ("x,y\n5,1\n5,100", "p.csv:3: (5, 100) is on no lane"),
        ("x,y,z\n5,1,30", "p.csv:2: (5, 1) at a height of 30 m is on no lane"),
        ("x,y\n1e200,1", "p.csv:2: (1e+200, 1) is on no lane"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_printed(vdsim, text, words):
    outcome = vdsim("road", "eval", "straight", write("p.csv", text))
    assert (outcome.status, outcome.out) == (2, "") and words in outcome.err


def test_show_lists_each_lane_and_draws_its_id_and_direction(vdsim):
    outcome = vdsim("road", "show", "crossing")
    limit = "13.9 m/s (50 km/h)"
    row = ["0", "-1", "driving", "with s", "0.00", "200.00", limit, "-", "101:-1 102:-1 103:-1"]
    assert row in cells(outcome.out) and row in Parsed("crossing.html").rows
    plan = Plan("crossing.html")
    labels = {each.findtext("text"): each for each in plan.of_class("label")}
    assert set(labels) == {f"{row[0]}:{row[1]}" for row in cells(outcome.out)[1:-3]}
    for text, y, turn in (("0:-1", -1.75, 0), ("0:1", 1.75, 180)):
        assert plan.in_map(*re.findall(r"-?\d+", labels[text].get("transform"))).imag == approx(
            y, abs=0.01
        )
        assert abs(float(labels[text].find("path").get("style")[7:-3])) == turn


def test_show_replaces_only_its_own_page(vdsim, lanelets):
    for _ in range(2):
        outcome = vdsim("road", "show", lanelets)
        assert ["7", "road", "with s", "0.00", "50.00", "10 m/s (36 km/h)", "8"] in cells(
            outcome.out
        )
    assert "two.html: exists" in vdsim("road", "show", "straight", "-o", "two.html").err
    assert "name it .html" in vdsim("road", "show", "straight", "-o", lanelets, "--overwrite").err
    assert "did you mean 'straight'" in vdsim("road", "show", "straigt").err


def test_a_files_ids_stay_text(vdsim):
    text = (ROOT / "config/roads/straight.xodr").read_text()
    road = write("odd.xodr", re.sub(r'(<road [^>]*\bid=)"0"', r'\1"&lt;b&gt;&apos;a,"', text))
    assert vdsim("road", "show", road).status == 0
    assert "<b>'a,:-1" in Parsed("odd.html").texts and "b" not in Parsed("odd.html").tags
    assert evaluated(vdsim, road, write("p.csv", "x,y\n30,-1"))[0]["road"] == "<b>'a,"


def test_the_origin_places_a_map_of_latitudes_and_longitudes(vdsim):
    made = LaneletMap(degrees=True)
    made.lanelet(5, [(9, 2e-5), (9.001, 2e-5)], [(9, -2e-5), (9.001, -2e-5)], subtype="road")
    road, points = made.write(Path("map.osm")), write("p.csv", "lanelet,s\n5,0")
    # On the equator, a degree of longitude is 111,319 m, and UTM's scale here is 0.9996.
    found = evaluated(vdsim, road, points, "--origin", "0,8.999")
    assert numbers(found, "x y")[0] == approx([111.319 * 0.9996, 0], abs=0.01)
    assert "--origin LAT,LON" in vdsim("road", "show", road).err
    for bad in ("0", "a,b", "91,0", "nan,0"):
        outcome = vdsim("road", "show", road, "--origin", bad)
        assert outcome.status == 2 and "--origin" in outcome.err
    assert "no effect" in vdsim("road", "show", "straight", "--origin", "0,9").err


def test_check_describes_a_road_and_a_scenes_traffic(vdsim, lanelets):
    assert "ok (Lanelet2 map of 3 lanelets with 0.16 km" in vdsim("check", lanelets).out
    assert "ok (OpenDRIVE map of 16 roads" in vdsim("check", "crossing").out
    assert "bad.xodr:1" in vdsim("check", write("bad.xodr", "<OpenDRIVE")).err
    events = [{"name": "go", "when": {"t": {"min": 1}}, "do": {"who": "lead", "speed": 3}}]
    said = vdsim("check", write("s.yaml", json.dumps(scene(STOPPED_AHEAD, events=events)))).out
    assert "scene on straight.xodr" in said and "; 1 actor: car 1; 1 event: 'go')" in said
