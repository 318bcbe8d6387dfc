"""A lanelet's cross-sections and heights agree with closed forms."""

import math

import numpy as np
import pytest

from support.approx import approx
from support.lanelet_map import LaneletMap, arc
from vdsim_ros.formats.roads.lanelet2.reader import read_lanelet2
from vdsim_ros.formats.roads.road_map import LONGEST_SPAN


@pytest.fixture
def read(tmp_path):
    return lambda osm: read_lanelet2(osm.write(tmp_path / "map.osm"), None)


@pytest.fixture
def lane_between(read):
    def lane_between(left, right):
        osm = LaneletMap()
        osm.lanelet(1, left, right)
        return read(osm).lanes[0]

    return lane_between


def borders(lane):
    half = lane.across * lane.width[:, None] / 2
    return lane.centre + half, lane.centre - half


@pytest.mark.parametrize("left_order", [1, -1])
@pytest.mark.parametrize("right_order", [1, -1])
def test_a_ramp_runs_with_its_left_border_on_the_left(lane_between, left_order, right_order):
    left, right = [(0, 2, 10.2), (7, 2, 10.9), (30, 2, 13.2)], [(0, -2, 9.8), (30, -2, 12.8)]
    lane = lane_between(left[::left_order], right[::right_order])
    assert lane.s[[0, -1]] == approx([0, 30])
    assert np.diff(lane.s).max() <= LONGEST_SPAN
    assert lane.centre == approx(np.outer(lane.s, [1, 0, 0.1]) + np.array([0, 0, 10]), abs=1e-9)
    assert lane.tangent - np.array([1, 0, 0.1]) / math.hypot(1, 0.1) == approx(0, abs=1e-9)
    assert lane.across - np.array([0, 1, 0.1]) / math.hypot(1, 0.1) == approx(0, abs=1e-9)
    assert lane.width == approx(math.hypot(4, 0.4))


@pytest.mark.parametrize(("radius", "turn"), [(50, 1), (6, math.pi), (20, 2 * math.pi)])
def test_a_bend_has_the_radius_and_length_of_its_middle(lane_between, radius, turn):
    lane = lane_between(arc(radius - 2, 0, turn, 150), arc(radius + 2, 0, turn, 211)[::-1])
    assert np.hypot(*lane.centre[:, :2].T) == approx(radius, abs=0.005)
    assert lane.s[-1] == approx(radius * turn, rel=0.002)
    assert lane.width == approx(4, abs=0.005)
    outward = lane.centre / radius
    assert (lane.tangent * outward).sum(axis=1)[1:-1] == approx(0, abs=0.005)
    assert lane.across == approx(-outward, abs=0.005)


def test_a_long_straight_before_a_hairpin_has_square_cross_sections(lane_between):
    left, right = ([(r, -100, 0), *arc(r, 0, math.pi, 90)] for r in (4, 8))
    lane = lane_between(left, right)
    assert lane.width == approx(4, abs=0.02)
    assert lane.s[-1] == approx(100 + 6 * math.pi, abs=0.05)


def test_slanted_ends_are_kept_and_the_rest_is_square(lane_between):
    lane = lane_between([(3, 2), (40, 2)], [(0, -2), (45, -2)])
    left, right = borders(lane)
    assert left[[0, -1], 0] == approx([3, 40])
    assert right[[0, -1], 0] == approx([0, 45], abs=1e-9)
    assert (left[:, 1], right[:, 1]) == (approx(2), approx(-2))
    assert min(np.diff(left[:, 0]).min(), np.diff(right[:, 0]).min()) > 0
    assert lane.width[3:-3] == approx(4)


def test_the_corners_of_a_bay_are_followed(lane_between):
    xs, ys = [0, 10.3, 13.1, 20.7, 23.2, 40], [-2, -2, -3.5, -3.5, -2, -2]
    _, right = borders(lane_between([(0, 2), (40, 2)], list(zip(xs, ys, strict=True))))
    assert np.interp(xs, right[:, 0], right[:, 1]) == approx(ys, abs=0.1)


def test_a_sliver_with_uneven_heights_is_not_tilted(lane_between):
    lane = lane_between([(0, 0, 5.0), (1, 0.01, 5.1), (20, 0.4, 5)], [(0, 0, 5.0), (20, 0, 5)])
    assert lane.width[0] == 0
    assert np.abs(lane.across[:, 2]).max() <= 0.1
    assert lane.across[:, 1].min() > 0.99


def test_a_steep_bank_is_kept(lane_between):
    lane = lane_between([(0, 2, 3), (20, 2, 3)], [(0, -2, 0), (20, -2, 0)])
    assert (lane.width, lane.across[:, 2]) == (approx(5), approx(0.6))


def test_crossed_borders_leave_no_width(read):
    osm = LaneletMap()
    osm.lanelet(1, [(0, 2), (10, 2), (20, -1)], [(0, 0), (10, 0), (20, 0)])
    road = read(osm)
    assert road.lanes[0].width[[0, -1]] == approx([2, 0])
    assert road.lanes[0].across[:, 1].min() > 0.9
    assert "borders cross" in road.warning


def test_lanelets_round_a_circle_meet_without_kinks(read):
    osm = LaneletMap()
    for quarter in range(4):
        angles = quarter * math.pi / 2, (quarter + 1) * math.pi / 2
        osm.lanelet(quarter, arc(18, *angles, 40), arc(22, *angles, 40), one_way="no")
    lanes = read(osm).lanes
    for lane in lanes:
        (following,) = lane.successors
        assert lane.tangent[-1] == approx(lanes[following].tangent[0])
        assert lane.tangent[-1] @ lane.centre[-1] == approx(0, abs=1e-6)


def test_a_branch_does_not_bend_the_through_lane(read):
    osm = LaneletMap()
    osm.straight(1, -20, 0)
    osm.lanelet(2, [(0, 2), (20, 12)], [(0, -2), (20, 8)])
    osm.straight(3, 0, 20)
    before, branch, through = read(osm).lanes
    assert before.successors == (1, 2)
    assert [before.tangent[-1, 0], through.tangent[0, 0], branch.tangent[0, 0]] == approx([1, 1, 1])


@pytest.mark.parametrize(
    "lacks_height",
    [
        lambda x, y: (x, y) == (15, 2),
        lambda x, y: x == 20,
        lambda x, y: 20 <= x <= 40,
        lambda x, y: y == 2,
        lambda x, y: 0 < x < 60,
    ],
    ids=["a node", "a joint", "a lanelet", "a side", "most"],
)
def test_missing_heights_continue_the_slope(read, lacks_height):
    def border(start, y):
        xs = range(start, start + 21, 5)
        return [(x, y) if lacks_height(x, y) else (x, y, 100 + 0.08 * x) for x in xs]

    osm = LaneletMap()
    for start in (0, 20, 40):
        osm.lanelet(start, border(start, 2), border(start, -2))
    road = read(osm)
    for lane in road.lanes:
        for side in borders(lane):
            assert side[:, 2] == approx(100 + 0.08 * side[:, 0], abs=0.001)
    assert "have no ele" in road.warning


def test_a_map_that_gives_heights_only_for_its_hump_lies_at_zero(lane_between):
    xs = range(0, 201, 10)
    left, right = ([(x, y, 1) if x == 20 else (x, y) for x in xs] for y in (2, -2))
    lane = lane_between(left, right)
    assert lane.centre[:, 2] == approx(np.interp(lane.s, [10, 20, 30], [0, 1, 0]), abs=1e-9)


def test_rough_borders_keep_the_contract(read):
    random, osm = np.random.default_rng(1), LaneletMap()
    for id in range(150):
        sizes = random.integers(1, 7, 2)
        scale = 10.0 ** random.integers(-2, 2)
        osm.lanelet(id, *(random.integers(0, 4, (size, 3)) * scale for size in sizes))
    for lane in read(osm).lanes:
        steps = np.diff(lane.s)
        assert steps.min() > 0
        assert steps.max() <= LONGEST_SPAN
        assert np.linalg.norm([lane.tangent, lane.across], axis=2) == approx(1)
        assert lane.width.min() >= 0
