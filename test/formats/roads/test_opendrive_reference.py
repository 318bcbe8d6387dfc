"""Other people's OpenDRIVE maps load, and their lanes lie where esmini puts them."""

import csv
import math
from functools import cache

import numpy as np
import pytest

from support.driving import reference
from support.opendrive import assert_well_formed, find_lane, interpolate
from vdsim_ros.formats.roads.opendrive.reader import read_opendrive

MISLABELLED = {("two_plus_one.xodr", "1", "123.87"): 2}
"""This row gives y = 5.25 for lane 1, where the file has two lanes of 3.5 m and no offset.

That is the centre of lane 2. The table's other rows in that lane section have lane 1 at y = 1.75.
"""

read = cache(read_opendrive)


def test_every_lane_centre_is_within_two_centimetres_of_esminis():
    rows = list(csv.DictReader(reference("roads/lane_centres.csv").read_text().splitlines()))
    assert len(rows) == 320
    for row in rows:
        number = MISLABELLED.get((row["file"], row["lane"], row["s"]), int(row["lane"]))
        s = float(row["s"])
        sampled = find_lane(read(reference(f"roads/{row['file']}")), number, row["road"], s)
        centre, width = interpolate(sampled, np.array([s]))
        assert math.dist(centre[0], [float(row[axis]) for axis in "xyz"]) < 0.02, row
        assert width[0] == pytest.approx(float(row["width"]), abs=0.02), row


def test_every_map_loads_and_its_linked_lanes_meet():
    paths = [path for name in ("roads", "scenarios") for path in reference(name).rglob("*.xodr")]
    assert len(paths) >= 20
    for found in map(read, paths):
        assert_well_formed(found)
        for each in found.lanes:
            for index in each.successors if each.drivable else ():
                assert math.dist(each.centre[-1], found.lanes[index].centre[0]) < 0.002


def test_each_arm_of_fabriksgatan_leads_to_the_three_others():
    lanes = read(reference("roads/fabriksgatan.xodr")).lanes
    turns = {
        (arm.road, lanes[out].road)
        for arm in lanes
        if arm.drivable and not arm.junction
        for inside in arm.successors
        for out in lanes[inside].successors
    }
    assert turns == {(a, b) for a in "0123" for b in "0123" if a != b}
