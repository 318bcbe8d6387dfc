"""The tracks that maps of cones mark: skidpads, crossings, lanes, and maps that mark none."""

import math

import numpy as np
import pytest
from pytest import approx

from support.commands import read_log, write
from support.driving import DATA, lone, recorded
from vdsim_ros import InputError
from vdsim_ros.formats.tracks.cones import middle_line, read_cones
from vdsim_ros.formats.tracks.polyline import distances_to
from vdsim_ros.sim.environment.track import Track

TURN = np.linspace(0, math.tau, 2001)
SHAPES = {
    "an eight": 40 * np.sin(TURN) + 20j * np.sin(2 * TURN),
    "an eight that crosses at 33°": 60 * np.sin(TURN) + 9j * np.sin(2 * TURN),
    "a trefoil": 14 * (np.exp(1j * TURN) + 2 * np.exp(-2j * TURN)),
    "two crossings": 60 * np.sin(TURN) + 14j * np.cos(3 * TURN),
    "an open loop": 10.4 * TURN + 24j * np.exp(1.3j * (TURN - math.pi)),
    "three quarters of a circle": 20 * np.exp(0.75j * TURN),
}
CIRCLE = 20 * np.exp(1j * TURN)


def saved(cones, start=None, noise=0.0):
    """Write pairs of a tag and a point in a random order; `start` is a point and a yaw."""
    random = np.random.default_rng(2)
    places = [at + noise * complex(*random.normal(size=2)) for _, at in cones]
    rows = [
        f"{tag},{at.real:.2f},{at.imag:.2f},0" for (tag, _), at in zip(cones, places, strict=True)
    ]
    rows += [f"car_start,{start[0].real},{start[0].imag},{start[1]}"] if start else []
    return write("cones.csv", "\n".join(["tag,x,y,direction", *random.permutation(rows)]))


def lining(line, gap, cleared=True):
    """Cones along a road 3.5 m wide, without those that would stand on it if `cleared`."""
    cones, left = [], 1.75j * np.exp(1j * np.angle(np.gradient(line)))
    for tag, edge in (("blue", line + left), ("yellow", line - left)):
        along = np.r_[0, np.cumsum(np.abs(np.diff(edge)))]
        stations = np.linspace(0, along[-1], round(along[-1] / gap), endpoint=not is_closed(line))
        points = np.interp(stations, along, edge)
        cones += [(tag, at) for at in points[distances_to(line, points) > 1.65 * cleared]]
    return cones


def is_closed(line):
    return abs(line[0] - line[-1]) < 1e-6


def skidpad(lanes=True):
    """Entered along x, with the rules' diameters of 15.25 m and 21.25 m, 18.25 m apart."""
    ring, cones = np.exp(1j * math.tau * np.arange(16) / 16), []
    for centre, inner, outer in ((9.125j, "blue", "yellow"), (-9.125j, "yellow", "blue")):
        cones += [(inner, centre + 7.625 * at) for at in ring]
        cones += [(outer, at) for at in centre + 10.625 * ring if at.imag / centre.imag > 0.15]
    lane = [x + y for x in (-15, -11, 11, 15, 21) for y in (1.5j, -1.5j)] + [21 + 0.5j, 21 - 0.5j]
    return cones + [("orange", at) for at in lane if lanes]


def test_the_skidpad_is_driven_twice_to_the_right_and_twice_to_the_left(vdsim):
    assert vdsim("run", DATA / "skidpad.yaml", "-o", "run").status == 0
    run = read_log("run/ego.csv")
    turned = (np.unwrap(run["yaw"]) - math.pi / 2) / math.tau
    change = np.argmin(turned)
    assert (turned[change], turned[-1]) == approx((-2, 0), abs=0.03)
    assert run["x"][:change].min() > -0.5
    assert run["x"][change:].max() < 0.5
    assert (run["x"][-1], run["y"][-1], run["speed"][-1]) == approx((0, 16, 0), abs=0.5)
    assert run["progress"][-1] == approx(15 + 4 * math.tau * 9.1 + 16, abs=1.5)
    assert not run["lap"][run["progress"] < 250].any()
    assert (run["lap"][-1], run["off_track"].max()) == (1, 0)


@pytest.mark.parametrize("yaw", [0, 1, 2.5, -2])
@pytest.mark.parametrize(("lanes", "has_start"), [(True, True), (True, False), (False, False)])
def test_a_skidpad_is_found_wherever_it_lies(yaw, lanes, has_start):
    heading, middle = np.exp(1j * yaw), 300 - 70j
    cones = [(tag, middle + heading * at) for tag, at in skidpad(lanes)]
    track = Track(saved(cones, has_start and (middle - 15 * heading, yaw), noise=0.05))
    line = (track.x + 1j * track.y - middle) / heading
    on_rings = (track.stations > 18) & (track.stations < 15 + 4 * math.tau * 9.125 - 3)
    centres = np.where(track.stations < 15 + 2 * math.tau * 9.125, -9.125j, 9.125j)
    assert np.abs(line - centres)[on_rings] == approx(9.125, abs=0.1)
    assert line[0] == approx(-15, abs=0.3)
    assert (track.closed, line[-1].imag) == (False, approx(0, abs=0.15))
    assert 15 < line[-1].real < (19 if lanes else 25)  # short of the cones that close the lane


def test_a_vehicle_placed_on_a_skidpad_is_on_its_first_lap():
    track = Track(saved(skidpad()))
    for angle in np.linspace(0.5, 5.5, 11):
        at = 9.125j * (np.exp(-1j * angle) - 1)
        assert track.nearest_station(at.real, at.imag, -angle) == approx(
            15 + 9.125 * angle, abs=0.5
        )


def test_two_touching_rings_of_another_size_are_a_closed_eight():
    track = Track(saved([(tag, 1.5 * at) for tag, at in skidpad(lanes=False)]))
    assert (track.closed, track.length) == (True, approx(2 * math.tau * 1.5 * 9.125, rel=0.005))


@pytest.mark.parametrize("line", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize(("gap", "cleared"), [(2, True), (4.5, True), (3, False)])
def test_a_road_is_followed_straight_over_its_crossings(line, gap, cleared):
    track = Track(saved(lining(line, gap, cleared), noise=0.05))
    length = np.abs(np.diff(line)).sum()
    assert (track.closed, track.length) == (is_closed(line), approx(length, rel=0.02))
    assert distances_to(line, track.x + 1j * track.y).max() < 0.5


def test_an_eight_of_cones_is_lapped_from_its_crossing_without_a_hit():
    path = saved(lining(SHAPES["an eight"], 3), (0j, math.pi / 4))
    driver = {"steer": "auto", "speed": 8}
    run = recorded(lone({"cones": path}, "formula_student", track=path, driver=driver), 34)
    assert (run["lap"][0], run["lap"][-1], run["cones_hit"][-1]) == (0, 1, 0)
    assert np.abs(run["path_error"]).max() < 0.3


@pytest.mark.parametrize("gap", [1, 3, 5])
def test_the_curvature_does_not_come_from_the_spacing_of_the_cones(gap):
    path = saved(lining(CIRCLE, gap))
    assert Track(path).curvature == approx(1 / 20, rel=0.06)
    assert middle_line(path, read_cones(path))[:, 2] == approx(1.75, abs=0.1)


def test_a_cone_of_the_wrong_colour_and_a_second_course_change_nothing():
    cones = lining(CIRCLE, 3) + lining(CIRCLE + 100, 3)
    cones[10] = ("yellow", cones[10][1])
    track = Track(saved(cones))
    assert (track.closed, np.hypot(track.x, track.y)) == (True, approx(20, abs=0.3))


def test_an_acceleration_run_goes_from_the_start_to_the_end_of_its_braking_lane():
    cones = [
        (tag, x + y) for tag, y in (("blue", 1.5j), ("yellow", -1.5j)) for x in range(5, 75, 5)
    ]
    cones += [("big_orange", x + y) for x in (0, 75) for y in (1.5j, -1.5j)]
    cones += [("orange", x + y) for x in range(80, 151, 5) for y in (1.5j, -1.5j)]
    path = saved([*cones, ("orange", 150 + 0j)], (-2 + 0j, 0))
    driver = {"steer": "auto", "speed": "auto"}
    run = recorded(lone({"cones": path}, "formula_student", track=path, driver=driver), 12)
    assert Track(path).x[0] == approx(-2)
    assert run["x"][np.argmax(run["speed"])] > 75
    assert (run["lap"][0], run["lap"][-1], run["cones_hit"][-1]) == (0, 1, 0)
    assert (run["x"][-1], run["speed"][-1]) == (approx(147, abs=1), approx(0, abs=1e-3))


FIELD = np.random.default_rng(0).uniform(0, 60, (120, 2)) @ [1, 1j]
NO_ROAD = {
    "a field": (list(zip(["blue", "yellow"] * 60, FIELD, strict=True)), None, r"at \(.*\)"),
    "one colour": ([("blue", at) for at in FIELD], None, "both blue and yellow"),
    "one row": ([(("blue", "yellow")[x % 2], 3 * x + 0j) for x in range(12)], None, "rows of both"),
    "two roads": (lining(CIRCLE[:700], 3) + lining(CIRCLE[:700] + 90, 3), None, "no single road"),
    "colours swapped": (lining(CIRCLE, 3), (20 + 0j, -1.57), "blue cones on its right"),
    "degrees": ([(tag, at / 1e3 + 8 + 50j) for tag, at in lining(CIRCLE, 3)], None, "not degrees"),
}


@pytest.mark.parametrize(("cones", "start", "message"), NO_ROAD.values(), ids=NO_ROAD)
def test_cones_that_mark_no_road_are_refused(cones, start, message):
    with pytest.raises(InputError, match=rf"^cones\.csv: .*{message}"):
        Track(saved(cones, start))
