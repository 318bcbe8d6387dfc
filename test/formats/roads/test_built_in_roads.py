"""The built-in roads are what their script writes, and what the manual says."""

import importlib
import math

import numpy as np
import pytest

import support.scripts  # noqa: F401  (it puts scripts/ on the path)
from support.driving import ROOT
from support.opendrive import assert_well_formed, find_lane
from vdsim_ros.formats.roads.opendrive.reader import read_opendrive

make_roads = importlib.import_module("make_roads")
FOLDER = ROOT / "config" / "roads"


def read(path):
    found = read_opendrive(path)
    assert found.warning is None
    assert found.marks
    assert_well_formed(found)
    for each in found.lanes:
        for other in (found.lanes[index] for index in each.successors):
            assert math.dist(each.centre[-1], other.centre[0]) < 1e-4
            assert math.dist(each.tangent[-1], other.tangent[0]) < 1e-4
    return found


def starting_y(found):
    return {each.number: each.centre[each.s.argmin(), 1] for each in found.lanes if each.drivable}


def test_the_files_are_what_the_script_writes(tmp_path):
    make_roads.write_built_in_roads(tmp_path)
    written, shipped = (
        {path.name: path.read_text() for path in folder.glob("*.xodr")}
        for folder in (tmp_path, FOLDER)
    )
    assert written == shipped


def test_the_straight():
    found = read(FOLDER / "straight.xodr")
    assert starting_y(found) == {-2: -5.25, -1: -1.75, 1: 1.75, 2: 5.25}
    assert find_lane(found, -1).centre[-1] == pytest.approx([2000, -1.75, 0])


def test_the_motorway_starts_level_and_is_banked_into_its_bends():
    found = read(FOLDER / "motorway.xodr")
    assert starting_y(found) == {-3: -8.75, -2: -5.25, -1: -1.75, 2: 5.75, 3: 9.25, 4: 12.75}
    sampled = find_lane(found, -1)
    assert np.allclose(sampled.centre[sampled.s <= 600, 1:], [-1.75, 0])
    assert sampled.s[-1] == 5000
    assert sampled.speed_limit == pytest.approx(130 / 3.6)
    heading = np.unwrap(np.arctan2(sampled.tangent[:, 1], sampled.tangent[:, 0]))
    curvature = np.gradient(heading, sampled.s)
    assert abs(curvature).max() == pytest.approx(1 / 500, rel=0.01)
    assert (curvature * sampled.across[:, 2])[abs(curvature) > 1e-4].max() < 0
    assert 0.01 < abs(sampled.tangent[:, 2]).max() < 0.03


def test_the_crossing_has_all_twelve_turns():
    found = read(FOLDER / "crossing.xodr")
    turns = {
        (arm, found.lanes[inside].road, found.lanes[out].road, found.lanes[out].number)
        for arm in "0123"
        for inside in find_lane(found, -1, arm).successors
        for out in found.lanes[inside].successors
    }
    assert turns == {(a, f"1{a}{b}", b, 1) for a in "0123" for b in "0123" if a != b}
    assert find_lane(found, -1).centre[0] == pytest.approx([0, -1.75, 0])


def test_a_long_map_is_linked_from_end_to_end(tmp_path):
    make_roads.write_long_map(tmp_path / "long.xodr", 6)
    lanes = read(tmp_path / "long.xodr").lanes
    assert sum(np.ptp(each.s) for each in lanes) == pytest.approx(6000)
    assert sum(not each.successors for each in lanes) == 4
    assert np.ptp([each.centre[0, 2] for each in lanes]) > 5
