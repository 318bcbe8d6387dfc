"""Points and stations on a line in plan view, against circles and straight lines."""

import numpy as np
import pytest

from support.approx import approx
from vdsim_ros.sim.environment.plan_curve import PlanCurve


def on_circle(stations, left=0.0, radius=12.0):
    return 1j * radius + (radius - left) * np.exp(1j * (stations / radius - np.pi / 2))


def arc(angle, is_loop=False):
    stations = np.linspace(0, 12 * angle, round(24 * angle))
    return PlanCurve(stations, on_circle(stations), np.angle(np.exp(1j * stations / 12)), is_loop)


def test_between_its_knots_a_line_is_an_arc():
    stations = np.linspace(0, 60, 101)
    points, headings = arc(5).at(stations)
    assert abs(points - on_circle(stations)).max() < 1e-4
    assert headings == approx(stations / 12, abs=1e-9)


def test_beyond_its_ends_a_line_runs_straight_on():
    line, stations = arc(np.pi / 2), np.array([-7, 6 * np.pi + 9])
    assert abs(line.at(stations)[0] - [-7, 12 + 21j]).max() < 1e-9
    assert abs(line.locate([-7 + 2j, 15 + 21j]) - (stations + np.array([2j, -3j]))).max() < 1e-9


def test_a_straight_line_has_stations_on_both_sides_of_its_start():
    found = PlanCurve.straight(3 + 4j, np.pi / 2).locate([1 + 504j, 4 - 96j])
    assert abs(found - [500 + 2j, -100 - 1j]).max() < 1e-9


@pytest.mark.parametrize("left", [0, 1.75, -1.75, 6, -6, -12, -30])
def test_a_point_beside_a_bend_is_located_at_its_foot(left):
    stations = np.linspace(2, 30, 57)
    assert abs(arc(np.pi).locate(on_circle(stations, left)) - (stations + 1j * left)).max() < 0.01


def test_a_point_outside_a_corner_is_located_at_the_corner():
    stations, points = np.array([0, 30 - 1e-5, 30, 70]), np.array([0, 30 - 1e-5, 30, 30 + 40j])
    line = PlanCurve(stations, points, np.array([0, 0, np.pi / 2, np.pi / 2]))
    assert line.locate([33 - 4j, 35 - 1j]).real == approx(30, abs=0.01)


def test_a_point_that_is_not_a_number_has_no_station():
    assert np.isnan(arc(1).locate([np.nan, 1])).tolist() == [True, False]


def test_round_a_loop_the_shorter_way_counts():
    lap = 24 * np.pi
    assert arc(2 * np.pi, True).between(np.array([lap - 2, 3]), np.array([3, lap - 2])) == approx(
        [5, -5]
    )
    assert arc(2 * np.pi).between(3, lap - 2) == approx(lap - 5)
