"""OpenDRIVE's geometries and profiles give the lanes that their closed forms give."""

import math

import numpy as np
import pytest
from scipy.integrate import quad

from support.opendrive import (
    assert_well_formed,
    cubic,
    find_lane,
    geometry,
    interpolate,
    lane,
    read_map,
    road,
    section,
    tag,
)

S = np.linspace(0, 100, 1237)
MILLIMETRE = 1.2e-3


def assert_centres(sampled, s, plan, z=0.0):
    centre, _ = interpolate(sampled, s)
    errors = np.hypot(abs(centre[:, 0] + 1j * centre[:, 1] - plan), centre[:, 2] - z)
    assert errors.max() < MILLIMETRE


def assert_follows(folder, shape, length, s, points, headings):
    """Check both lanes of a road whose one geometry is moved and turned."""
    plan = geometry(shape, length, x=500_000, y=5_400_000, hdg=2)
    found = read_map(folder, road(length=length, plan=plan))
    assert found.warning is None
    assert_well_formed(found)
    for number in (1, -1):
        local = points + 1.75j * number * np.exp(1j * headings)
        assert_centres(find_lane(found, number), s, 500_000 + 5_400_000j + np.exp(2j) * local)


def test_a_line(tmp_path):
    assert_follows(tmp_path, "<line/>", 100, S, S, 0 * S)


@pytest.mark.parametrize("radius", [4, -30, 1e5])
def test_an_arc(tmp_path, radius):
    points = 1j * radius * (1 - np.exp(1j * S / radius))
    assert_follows(tmp_path, tag("arc", curvature=1 / radius), 100, S, points, S / radius)


@pytest.mark.parametrize(
    ("first", "last"),
    [(0, 0.1), (0.05, -0.08), (-0.02, 0), (0.02, 0.02), (0.02, 0.02 + 2e-9), (0.02, 0.02 + 1e-14)],
)
def test_a_spiral(tmp_path, first, last):
    def heading(s):
        return first * s + (last - first) * s**2 / 200

    s = S[::12]
    x, y = ([quad(lambda u, f=f: f(heading(u)), 0, end)[0] for end in s] for f in (np.cos, np.sin))
    shape = tag("spiral", curvStart=first, curvEnd=last)
    assert_follows(tmp_path, shape, 100, s, x + 1j * np.array(y), heading(s))


@pytest.mark.parametrize("form", ["poly3", "normalized", "arcLength", "default"])
def test_s_is_the_arc_length_of_a_parabola(tmp_path, form):
    u, c = np.linspace(0, 40, 333), 0.03
    s = (u * np.hypot(1, 2 * c * u) + np.arcsinh(2 * c * u) / (2 * c)) / 2
    scale = 40 / s[-1] if form == "arcLength" else 40
    terms = dict.fromkeys(("aU", "cU", "dU", "aV", "bV", "dV"), 0)
    terms |= {"bU": scale, "cV": c * scale**2} | ({} if form == "default" else {"pRange": form})
    shape = tag("poly3", a=0, b=0, c=c, d=0) if form == "poly3" else tag("paramPoly3", **terms)
    assert_follows(tmp_path, shape, s[-1], s, u + 1j * c * u**2, np.arctan(2 * c * u))


def test_a_parametric_line_that_starts_and_ends_at_rest(tmp_path):
    shape = tag("paramPoly3", aU=0, bU=0, cU=300, dU=-200, aV=0, bV=0, cV=0, dV=0)
    assert_follows(tmp_path, shape, 100, S, S, 0 * S)


def test_elevation_and_the_tangents_of_both_directions(tmp_path):
    profile = cubic("elevation", 5, 0.1, -2e-3, 1e-5), cubic("elevation", 6.25, -0.025, s=50)
    found = read_map(tmp_path, road(tag("elevationProfile", *profile)))
    z = np.where(S < 50, 5 + 0.1 * S - 2e-3 * S**2 + 1e-5 * S**3, 6.25 - 0.025 * (S - 50))
    along, against = find_lane(found, -1), find_lane(found, 1)
    assert_centres(along, S, S - 1.75j, z)
    uphill = np.array([1, 0, 0.1]) / math.hypot(1, 0.1)
    assert along.tangent[0] == pytest.approx(uphill)
    assert against.tangent[-1] == pytest.approx(-uphill)
    assert (against.s[0], *against.across[0]) == pytest.approx((100, 0, -1, 0))


def test_widths_lie_along_a_superelevated_bend_and_a_level_lane_does_not(tmp_path):
    lanes = section(lane(-1), lane(-2, width=2, level="true"), lane(1))
    bank = tag("lateralProfile", cubic("superelevation", -0.1, -0.008))
    plan = geometry(tag("arc", curvature=0.02))
    found = read_map(tmp_path, road(bank, plan=plan, lanes=lanes))
    roll, outward = 0.1 + 0.008 * S, -1j * np.exp(0.02j * S)
    for number, banked, level in ((1, -1.75, 0), (-1, 1.75, 0), (-2, 3.5, 1)):
        radius = 50 + banked * np.cos(roll) + level
        assert_centres(find_lane(found, number), S, 50j + radius * outward, banked * np.sin(roll))
    assert find_lane(found, -1).width == pytest.approx(3.5)
    assert find_lane(found, -1).across[0] == pytest.approx([0, math.cos(0.1), -math.sin(0.1)])
    assert find_lane(found, -2).across[0] == pytest.approx([0, 1, 0])


def test_crossfall_falls_away_from_the_reference_line(tmp_path):
    falls = cubic("crossfall", 0.02, side="left"), cubic("crossfall", 0.05, side="right")
    found = read_map(tmp_path, road(tag("lateralProfile", *falls)))
    for number, angle in ((1, 0.02), (-1, 0.05)):
        sampled = find_lane(found, number)
        assert_centres(sampled, S, S + 1.75j * number, -1.75 * math.tan(angle))
        assert sampled.across[:, 2] == pytest.approx(math.sin(angle))
        assert sampled.width == pytest.approx(3.5 / math.cos(angle))


def test_a_shape_is_linear_between_its_stations(tmp_path):
    crown = cubic("shape", 0, 0.04, s=80, t=-3.5), cubic("shape", 0.14, -0.02, s=80, t=0)
    found = read_map(tmp_path, road(tag("lateralProfile", cubic("shape", 0, t=-3.5), *crown)))
    growth = np.minimum(S / 80, 1)
    assert_centres(find_lane(found, -1), S, S - 1.75j, 0.07 * growth)
    assert_centres(find_lane(found, 1), S, S + 1.75j, 0.105 * growth)


def test_lane_offset_and_changing_widths(tmp_path):
    opening = cubic("width", 0, 0, 3 * 3 / 20**2, -2 * 3 / 20**3, sOffset=10)
    widening = lane(-1, opening, cubic("width", 3, sOffset=30), width=0)
    lanes = cubic("laneOffset", 0, 0, 1e-3, s=20) + section() + section(widening, lane(-2), s=30)
    found = read_map(tmp_path, road(lanes=lanes))
    s = S[S > 30]
    u = ((s - 40) / 20).clip(0, 1)
    offset, width = 1e-3 * (s - 20) ** 2, 3 * u**2 * (3 - 2 * u)
    assert_centres(find_lane(found, -1, s=50), s, s + 1j * (offset - width / 2))
    assert_centres(find_lane(found, -2), s, s + 1j * (offset - width - 1.75))
    assert abs(interpolate(find_lane(found, -1, s=50), s)[1] - width).max() < MILLIMETRE
    assert find_lane(found, -1).centre[0] == pytest.approx([0, -1.75, 0])
    assert {40, 60} <= set(find_lane(found, -2).s)


@pytest.mark.parametrize("sign", [-1, 1])
def test_borders_with_or_without_the_sign_of_the_right_side(tmp_path, sign):
    lanes = section(
        lane(1, cubic("border", 9), width=3),
        lane(2, cubic("border", 5), width=None),
        lane(-1, cubic("border", 0, sign * 0.03), width=None),
        lane(-2, cubic("border", sign * 7), width=None),
    )
    found = read_map(tmp_path, road(lanes=lanes))
    for number, y in ((1, 1.5), (2, 4), (-1, -0.015 * S), (-2, -3.5 - 0.015 * S)):
        assert_centres(find_lane(found, number), S, S + 1j * y)


def test_a_single_side_section_leaves_the_other_side_going_on(tmp_path):
    first = section(lane(1, cubic("width", 3, 0.01), width=None), lane(-1, after=-1))
    found = read_map(tmp_path, road(lanes=first + section(lane(-1), s=40, singleSide="true")))
    later = find_lane(found, 1, s=70)
    assert later.width == pytest.approx(3 + 0.01 * later.s)
    assert [found.lanes[index] for index in later.successors] == [find_lane(found, 1, s=10)]
    assert found.warning is None


def test_a_tight_bend_turns_by_at_most_a_tenth_of_a_radian_a_span(tmp_path):
    found = read_map(tmp_path, road(length=9, plan=geometry(tag("arc", curvature=0.25), 9)))
    tangent = find_lane(found, 1).tangent
    assert np.arccos((tangent[1:] * tangent[:-1]).sum(axis=1)).max() <= 0.1


def test_jumps_and_kinks_cost_a_few_cross_sections_and_stay_local(tmp_path):
    plan = geometry(length=50) + geometry(length=0, s=50) + geometry(s=50, x=50, y=0.2, hdg=0.3)
    lanes = section(lane(-1, cubic("width", 2, sOffset=20), cubic("width", 2.5, sOffset=20.01)))
    found = read_map(tmp_path, road(plan=plan, lanes=lanes))
    assert_well_formed(found)
    assert len(found.lanes[0].s) < 80
    s = S[(S > 20.1) & (S < 49.9)]
    assert_centres(found.lanes[0], s, s - 1.25j)
    assert "a gap in a reference line is bridged (0.20 m at line" in found.warning


@pytest.mark.parametrize("radius", [1.75, 1.0, 1.7501])
def test_a_lane_inside_a_bend_tighter_than_its_offset_has_distinct_centres(tmp_path, radius):
    found = read_map(tmp_path, road(length=3, plan=geometry(tag("arc", curvature=1 / radius), 3)))
    assert_well_formed(found)
    assert len(found.lanes[0].s) < 130
    assert ("doubles back" in (found.warning or "")) == (radius < 1.75)


def test_a_negative_width_is_zero_and_a_lane_without_width_is_left_out(tmp_path):
    closing = lane(-3, cubic("width", 1, -0.02), width=None)
    found = read_map(tmp_path, road(lanes=section(lane(-1), lane(-2, width=0), closing)))
    assert [(each.number, each.left, each.right) for each in found.lanes] == [
        (-3, 1, -1),
        (-1, -1, 0),
    ]
    assert found.lanes[0].width == pytest.approx(np.maximum(1 - 0.02 * found.lanes[0].s, 0))
    assert "negative width is read as 0 (1.00 m" in found.warning
