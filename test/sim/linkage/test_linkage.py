"""The linkage solver against other programs and closed forms, and what it refuses."""

import math
import re

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from support.driving import every_blueprint, reference
from support.linkages import ARM, PARALLEL, WHEEL, linkage, sedan_with
from vdsim_ros import Vehicle
from vdsim_ros.analysis.kc.study import part_of_table
from vdsim_ros.analysis.kc.sweeps import curves
from vdsim_ros.errors import InputError
from vdsim_ros.sim.linkage.corner import AXLES, Linkage, corner_of
from vdsim_ros.spec.vehicle.layouts import BodyPoint

SETS = (
    "dw_fsae_adams",
    "dw_hmmwv",
    "dw_explorer",
    "macpherson_chrono",
    "macpherson_offset",
    "macpherson_explorer",
)
TRAVEL = np.linspace(-0.1, 0.1, 9)


def reference_corner(name):
    table = np.genfromtxt(reference(f"suspension/{name}_kinematics.csv"), delimiter=",", names=True)
    return part_of_table(reference(f"suspension/{name}_hardpoints.csv")).checked(), table


def assert_reproduces(solver, table):
    ours = curves(solver, table["travel_mm"] / 1e3, table["rack_mm"] / 1e3)
    for column in table.dtype.names:
        assert ours[column] == approx(table[column], abs=0.001), column


@pytest.mark.parametrize("name", SETS)
def test_a_reference_corner_is_matched_to_a_thousandth_of_a_degree_and_millimetre(name):
    part, table = reference_corner(name)
    assert_reproduces(Linkage(part, name), table)


def test_five_links_that_meet_in_pairs_are_the_reference_double_wishbone():
    part, table = reference_corner("dw_hmmwv")
    points = dict(part.hardpoints)
    for level in ("lower", "upper"):
        outer = points.pop(f"{level}_outer")
        for end in ("front", "rear"):
            points[f"{level}_{end}_inner"] = points.pop(f"{level}_inner_{end}")
            points[f"{level}_{end}_outer"] = outer
    assert_reproduces(linkage(points, "five_link"), table)


def test_five_separate_links_that_all_start_on_one_line_turn_the_wheel_about_it():
    pivot, axis = np.array([0.1, -0.9, -0.1]), np.array([0.96, 0.0, 0.28])
    outers = {
        "lower_front": [0.1, -0.1, -0.15],
        "lower_rear": [-0.08, -0.12, -0.13],
        "upper_front": [0.05, -0.15, 0.15],
        "upper_rear": [-0.06, -0.1, 0.12],
        "tierod": [-0.2, -0.05, 0.0],
    }
    points = dict(WHEEL)
    for (name, outer), along in zip(outers.items(), (0.4, -0.3, 0.1, -0.5, -0.1), strict=True):
        points |= {f"{name}_outer": outer, f"{name}_inner": pivot + along * axis}
    turns = Rotation.from_rotvec(np.linspace(-0.1, 0.1, 7)[:, None] * axis)
    hubs = pivot - turns.apply(pivot)
    found = linkage(points, "five_link").solve(hubs[:, 2])
    assert found.hub == approx(hubs, abs=1e-10)
    assert found.rotation == approx(turns.as_matrix(), abs=1e-10)


@pytest.mark.parametrize("sweep", [0, 20])
def test_a_trailing_arm_swings_on_its_circle(sweep):
    cos, sin = math.cos(math.radians(sweep)), math.sin(math.radians(sweep))
    foot, axis = ARM * np.array([cos, -sin, 0]), np.array([sin, cos, 0])
    points = WHEEL | {"pivot_outer": foot - 0.05 * axis, "pivot_inner": foot - 0.4 * axis}
    found = curves(linkage(points, "trailing_arm"), TRAVEL, 0)
    angle = np.arcsin(TRAVEL / ARM)
    fall = 1 - np.cos(angle)
    assert found["wc_x_mm"] == approx(1e3 * ARM * cos * fall)
    assert found["wc_y_mm"] == approx(-1e3 * ARM * sin * fall)
    across = 1 - sin**2 * fall
    assert np.tan(np.radians(found["camber_deg"])) == approx(-sin * np.sin(angle) / across)
    assert np.tan(np.radians(found["toe_in_deg"])) == approx(sin * cos * fall / across)


def test_a_spring_on_the_arm_follows_the_law_of_cosines():
    points = PARALLEL | {"spring_outer": [0, -0.2, -0.15], "spring_inner": [0, -0.5, 0.25]}
    compression, ratio = linkage(points).solve(TRAVEL).spring()
    length = np.sqrt(0.3**2 + 0.4**2 - 2 * 0.3 * 0.4 * TRAVEL / ARM)
    assert compression == approx(0.5 - length)
    assert ratio == approx(0.3 * 0.4 / ARM / length)


@pytest.mark.parametrize(
    ("rod", "start", "end"), [("pushrod", -0.15, 0.4), ("pullrod", 0.15, -0.3)]
)
def test_a_rocker_in_a_parallelogram_with_the_arm_turns_as_the_arm_does(rod, start, end):
    points = PARALLEL | {
        f"{rod}_outer": [0, -0.3, start],
        f"{rod}_inner": [0, -0.3, end],
        "rocker_pivot": [0, -0.5, end],
        "rocker_axis": [0.1, -0.5, end],
        "spring_outer": [0, -0.5, end + 0.08],
        "spring_inner": [0, -0.8, end + 0.08],
    }
    compression, ratio = linkage(points).solve(TRAVEL).spring()
    sin = TRAVEL / ARM
    length = np.hypot(0.3 - 0.08 * sin, 0.08 * (1 - np.sqrt(1 - sin**2)))
    assert compression == approx(0.3 - length)
    assert ratio[4] == approx(0.08 / ARM)


def test_an_inclined_pushrod_has_the_motion_ratio_of_its_levers():
    points = PARALLEL | {
        "pushrod_outer": [0, -0.1, -0.15],
        "pushrod_inner": [0, -0.4, 0.25],  # 3 across and 4 up
        "rocker_pivot": [0, -0.48, 0.19],  # 0.1 m from there, square to the rod
        "rocker_axis": [1, -0.48, 0.19],
        "spring_outer": [0, -0.48, 0.26],
        "spring_inner": [0, -0.8, 0.26],
    }
    assert linkage(points).motion_ratio == approx(0.8 * 0.07 / 0.1)


@every_blueprint
@pytest.mark.parametrize("axle", AXLES)
def test_a_shipped_corner_keeps_its_links_whole_and_steer_its_meaning(blueprint, axle):
    parts = Vehicle.preset(blueprint).checked()
    corner, suspension = corner_of(parts, axle), getattr(parts, f"suspension_{axle}")
    stops = [-suspension.spring_travel_extension_max, suspension.spring_travel_compression_max]
    assert corner.travel_range == approx(1.3 * np.array(stops))
    steer = parts.steering.max_angle * np.array([-1, -0.3, 0.3, 1])
    poses = corner.poses(np.array([*corner.travel_range, 0, 1e-6])[:, None], steer)
    assert poses.spring[2:] == approx(np.outer([0, 1e-6], np.ones(4)), abs=1e-10)

    points = corner.linkage.points
    for inner, outer in corner.linkage.layout.rods:
        if outer == BodyPoint("upright", outer.point) and inner.body != "rocker":
            start = points[inner.point] + np.outer(corner.rack(steer), [0, inner.body == "rack", 0])
            lengths = np.linalg.norm(
                poses.hub + poses.rotation @ points[outer.point] - start, axis=2
            )
            assert lengths == approx(math.dist(points[inner.point], points[outer.point]))

    x, y, _ = (poses.rotation[2] @ corner.axle).T
    left = np.arctan2(-x, y) + suspension.toe
    if axle == "front":
        assert (1 / np.tan(left) - 1 / np.tan(left[::-1])) / 2 == approx(1 / np.tan(steer))
    else:
        assert left == approx(0, abs=1e-7)


def refusal(parts, axle="front"):
    with pytest.raises(InputError) as error:
        corner_of(parts, axle)
    found = re.search(r"travel of ([-+.\d]+) mm", str(error.value))
    return str(error.value), found and float(found[1])


def test_an_arm_too_short_for_its_travel_locks_where_it_stands_upright():
    points = WHEEL | {"pivot_outer": [0.08, -0.1, 0], "pivot_inner": [0.08, -0.4, 0]}
    message, travel = refusal(sedan_with(points, "rear", "trailing_arm"), "rear")
    assert "the rear corner (kinematics_rear) locks" in message
    assert "short of the spring_travel_extension_max of 100 mm" in message
    assert travel == approx(-80, abs=1)


def test_the_range_beyond_the_stops_ends_short_of_a_lock():
    points = WHEEL | {"pivot_outer": [0.125, -0.1, 0], "pivot_inner": [0.125, -0.4, 0]}
    low, high = corner_of(sedan_with(points, "rear", "trailing_arm"), "rear").travel_range
    assert 0.1 < high == -low < 0.125


def test_a_parallelogram_that_folds_flat_flips_there():
    """The rocker and the arm lie in line with the rod between them at 30° of arm angle."""
    out, up = 0.5 * math.cos(math.pi / 6), 0.25
    points = PARALLEL | {
        "pushrod_outer": [0, -0.3, -0.15],
        "pushrod_inner": [0, out - 0.3, up - 0.15],
        "rocker_pivot": [0, out - 0.5, up - 0.15],
        "rocker_axis": [0.1, out - 0.5, up - 0.15],
        "spring_outer": [0, out - 0.5, up - 0.1],
        "spring_inner": [0, -0.8, up - 0.1],
    }
    far = {"suspension_rear.spring_travel_compression_max": 0.25}
    message, travel = refusal(sedan_with(points, "rear", overrides=far), "rear")
    assert "flips to another branch" in message
    assert travel == approx(1e3 * ARM / 2, abs=1)


def test_a_spring_that_goes_over_centre_is_refused():
    points = PARALLEL | {"spring_outer": [0, -0.3, -0.15], "spring_inner": [0, 0.1, -0.06]}
    message, travel = refusal(sedan_with(points, "rear"), "rear")
    assert "takes its spring over centre" in message
    assert travel == approx(1e3 * ARM * math.sin(math.atan(0.09 / 0.6)), abs=0.2)


@pytest.mark.parametrize(
    ("points", "layout", "problem"),
    [
        (PARALLEL | {"tierod_outer": [0, -0.1, 0]}, "double_wishbone", "locks at a travel of 0 mm"),
        (
            WHEEL | {"pivot_outer": [0.4, -0.1, 0], "pivot_inner": [0.4, -0.4, 0]},
            "trailing_arm",
            "is a trailing_arm, which cannot steer",
        ),
        (
            PARALLEL | {"tierod_outer": [-0.1, -0.25, 0], "tierod_inner": [-0.1, -0.65, 0]},
            "double_wishbone",
            "short of the steering.max_angle of 34.0°",
        ),
    ],
)
def test_a_front_corner_that_cannot_steer_is_refused(points, layout, problem):
    message, _ = refusal(sedan_with(points, layout=layout))
    assert "the front corner" in message
    assert problem in message
