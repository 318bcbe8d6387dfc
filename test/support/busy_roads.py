"""These helpers write roads and scenes with traffic, for the tests of ROS, bags and sweeps."""

import json
from pathlib import Path

from support.commands import write
from support.lanelet_map import LaneletMap
from support.opendrive import cubic, lane, road, section, tag, write_map

GRADE = 0.02
LOWER, UPPER = 20.0, 26.0
"""These are the heights of the two storeys of `flyover`."""


def widening_road():
    """Write a road along x that climbs at `GRADE`, and gains a second lane at s = 60."""
    lanes = section(lane(-1, after=-1)) + section(lane(-1, before=-1), lane(-2), s=60)
    climb = tag("elevationProfile", cubic("elevation", 0, GRADE))
    return str(write_map(Path("widening.xodr"), road(climb, length=600, lanes=lanes)))


def flyover(lower=LOWER, upper=UPPER):
    """Write a Lanelet2 map in which lanelet 2 runs north above lanelet 1, which runs east.

    They cross at (500, 700) of the grid square that the projector's file beside it names.
    """
    lanelets = LaneletMap()
    lanelets.lanelet(1, *([(x, y, lower) for x in (400, 600)] for y in (702, 698)))
    lanelets.lanelet(2, *([(x, y, upper) for y in (600, 800)] for x in (498, 502)))
    write("town/map_projector_info.yaml", "{projector_type: MGRS, mgrs_grid: 54SVE}")
    return str(lanelets.write(Path("town/lanelet2_map.osm")))


def in_lane(s, speed=0, lane=-1):
    return {"road": 0, "lane": lane, "s": s, "speed": speed}


def scripted(name, s, speed, lane=-1, **keys):
    """Return the fleet entry of a sedan that keeps its lane and its speed."""
    driver = {"steer": "auto", "speed": speed}
    start = in_lane(s, speed, lane)
    return {"name": name, "blueprint": "sedan", "start": start, "driver": driver} | keys


def event(name, when, *actions):
    return {"name": name, "when": when, "do": list(actions)}


def at(seconds):
    return {"t": {"min": seconds}}


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def assert_same_logs(one, other):
    """Check that two runs' folders have the same CSV files to the byte, with one of actors."""
    logs = [
        {path.name: path.read_bytes() for path in Path(folder).glob("*.csv")}
        for folder in (one, other)
    ]
    assert "actors.csv" in logs[0] and logs[0].keys() == logs[1].keys()
    assert [name for name in logs[0] if logs[0][name] != logs[1][name]] == []


def actor_log(folder, name):
    """Return the columns of one actor's rows in a run's actors.csv."""
    header, *rows = (line.split(",") for line in Path(folder, "actors.csv").read_text().split())
    own = [row for row in rows if row[1] == name]
    return {
        column: [float(row[index]) for row in own]
        for index, column in enumerate(header)
        if column != "entity"
    }
