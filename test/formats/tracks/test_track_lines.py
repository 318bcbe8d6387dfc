"""A line gives the same speeds however it was written, and one that makes no sense is refused."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.signal import lfilter

from support.commands import read_log
from support.driving import DATA, G, experiment, lone, recorded, reference
from vdsim_ros import InputError, Vehicle
from vdsim_ros.analysis.laps.line import DrivenLine
from vdsim_ros.analysis.laps.simulate import LapSettings, SimulatedLap
from vdsim_ros.formats.tracks.track_file import read_track
from vdsim_ros.sim.environment.track import Track
from vdsim_ros.spec.catalog.index import built_in

HEADING = 0.013  # at the start of each line, so that no straight follows an axis


class Arcs:
    """An exact line, of pieces that each have a length and a curvature."""

    def __init__(self, pieces, closed, blueprint="sedan"):
        lengths, bends = np.array(pieces).T
        self.closed, self.blueprint, self.length = closed, blueprint, lengths.sum()
        self.stations = np.linspace(0, self.length, 100_001)
        self.curvature = bends[np.searchsorted(np.cumsum(lengths)[:-1], self.stations)]
        middles = (self.stations[1:] + self.stations[:-1]) / 2
        turned = np.interp(middles, np.cumsum([0, *lengths]), np.cumsum([0, *(lengths * bends)]))
        self.points = np.cumsum(np.r_[0, np.exp(1j * (turned + HEADING)) * self.stations[1]])

    def at(self, stations):
        return np.interp(
            stations, self.stations, self.points, period=self.closed * self.length or None
        )

    def every(self, step):
        count = round(self.length / step)
        return self.at(np.linspace(0, self.length, count + 1)[: count + (not self.closed)])

    def lap_time(self, points=None):
        """On the line read from a file of these points, or else on the exact curvature."""
        x, y = self.points.real, self.points.imag
        line = DrivenLine(self.stations, x, y, 0 * x, self.curvature, self.closed)
        if points is not None:
            line = DrivenLine.of_track(Track(saved(points)))
            assert line.closed == self.closed
        return SimulatedLap(Vehicle.preset(self.blueprint).checked(), line, LapSettings()).times[-1]


def stadium(radius, straight, blueprint="sedan"):
    bend = (math.pi * radius, 1 / radius)
    return Arcs([(straight / 2, 0), bend, (straight, 0), bend, (straight / 2, 0)], True, blueprint)


STADIUM, SMALL = stadium(30, 200), stadium(0.7, 6, "f1tenth")
CIRCLE = Arcs([(200 * math.pi, 0.01)], True)
ROAD = Arcs([(150, 0), (40, 1 / 25), (30, -1 / 15), (100, 0), (120, 1 / 80), (60, 0)], False)
both_lines = pytest.mark.parametrize("line", [STADIUM, ROAD], ids=["closed", "open"])


def saved(points, **columns):
    rows = np.column_stack([points.real, points.imag, *columns.values()])
    np.savetxt("line.csv", rows, "%.8f", ",", header=",".join(["x", "y", *columns]), comments="")
    return Path("line.csv")


def measured(points, rounding=0.0, white=0.0, wander=0.0):
    """Wandering noise forgets itself in 100 points."""
    first, second = np.random.default_rng(1).normal(size=(2, len(points), 2)) @ [1, 1j]
    points = points + white * first + wander * lfilter([math.sqrt(1 - 0.99**2)], [1, -0.99], second)
    return np.round(points / rounding) * rounding if rounding else points


@pytest.mark.parametrize("name", ["circle_0.2m_mm.csv", "circle_2m_mm.csv"])
def test_a_circle_in_millimetres_has_the_lap_time_of_its_radius(vdsim, name):
    assert vdsim("lap", "sim", DATA / name, "--vehicle", "sedan", "-o", "lap").status == 0
    exact = CIRCLE.lap_time()
    assert json.loads(Path("lap/summary.json").read_text())["lap_time"] == approx(exact, rel=1e-3)


def test_the_driver_takes_a_dense_circle_at_its_full_speed(vdsim):
    assert vdsim("run", DATA / "dense_track.yaml", "-o", "run").status == 0
    exact = saved(100 * np.exp(1j * math.tau * np.arange(100) / 100))
    expected = experiment(steer="auto", speed="auto").track(exact).duration(30).run()["speed"][-1]
    assert read_log("run/ego.csv")["speed"][-1] == approx(expected, rel=0.002)
    assert expected > 26.8


@both_lines
@pytest.mark.parametrize(
    ("step", "faults"),
    [
        (20, {"rounding": 0.001}),
        (0.02, {"rounding": 0.001}),
        (0.5, {"rounding": 0.01}),
        (0.05, {"rounding": 0.1}),
        (5, {"rounding": 0.1}),
        (0.5, {"white": 0.02}),
        (0.2, {"white": 0.3}),
        (5, {"white": 0.2}),
        (1, {"wander": 0.3}),
        (0.5, {"wander": 0.2, "white": 0.03, "rounding": 0.01}),
    ],
    ids=str,
)
def test_spacing_rounding_and_noise_leave_the_lap_time(line, step, faults):
    assert line.lap_time(measured(line.every(step), **faults)) == approx(line.lap_time(), rel=0.02)


@pytest.mark.parametrize("line", [CIRCLE, STADIUM, ROAD], ids=["circle", "stadium", "road"])
@pytest.mark.parametrize("share", [0.35, 0.8])
@pytest.mark.parametrize(
    ("first", "second", "faults"),
    [
        (0.1, 5, {}),
        (0.1, 10, {"rounding": 0.01}),
        (5, 0.1, {"rounding": 0.01}),
        (0.05, 2, {"rounding": 0.001}),
        (0.2, 5, {"rounding": 0.1}),
        (0.2, 4, {"white": 0.02}),
    ],
    ids=str,
)
def test_a_change_of_spacing_is_no_corner(line, share, first, second, faults):
    cut, rest = share * line.length, (1 - share) * line.length
    before = np.linspace(0, cut, round(cut / first), endpoint=False)
    after = cut + np.linspace(0, rest, round(rest / second), endpoint=not line.closed)
    points = measured(line.at(np.r_[before, after]), **faults)
    assert line.lap_time(points) == approx(line.lap_time(), rel=0.02)


@pytest.mark.parametrize("line", [CIRCLE, STADIUM], ids=["circle", "stadium"])
@pytest.mark.parametrize(("step", "rounding"), [(3, 0.1), (5, 0.1), (5, 0.5), (2, 1), (5, 1)])
def test_coarse_rounding_is_found_though_the_straights_show_none(line, step, rounding):
    along_x = line.every(step) * np.exp(-1j * HEADING) + 0.3 + 0.3j
    assert line.lap_time(measured(along_x, rounding)) == approx(line.lap_time(), rel=0.02)


@pytest.mark.parametrize(
    ("step", "faults"),
    [(0.01, {"rounding": 0.001}), (0.01, {"rounding": 0.01}), (0.05, {"white": 0.01})],
    ids=str,
)
def test_a_small_track_keeps_its_corners(step, faults):
    points = measured(SMALL.every(step), **faults)
    track = Track(saved(points))
    apex = np.interp(3 + 0.35 * math.pi, track.stations, track.curvature)
    assert apex == approx(1 / 0.7, rel=0.08)
    assert SMALL.lap_time(points) == approx(SMALL.lap_time(), rel=0.02)


def logged(line, beyond=0.0):
    """Twenty seconds at rest, and then up to 15 m/s, at 10 Hz."""
    t = np.maximum(np.arange(-20, 60, 0.1), 0)
    stations = np.where(t < 5, 1.5 * t**2, 15 * t - 37.5)
    return measured(line.at(stations[stations < line.length + beyond]), white=0.02, wander=0.1)


def only_bends(line):
    stations = np.linspace(0, line.length, round(line.length))
    bent = np.convolve(np.interp(stations, line.stations, line.curvature) != 0, [1, 1, 1], "same")
    bent[[0, -1]] = True
    return measured(line.at(stations[bent > 0]), rounding=0.001)


def filled_in_straight(line):
    corners = np.linspace(0, line.length, round(line.length / 5))
    return measured(np.interp(np.arange(0, line.length, 0.2), corners, line.at(corners)), 0.001)


def changed(points, where, by):
    points = points.copy()
    points[where] += by
    return points


WRITINGS = {
    "a standing start": logged,
    "repeated points": lambda line: measured(line.every(2), 0.01).repeat(4),
    "straights as two points": only_bends,
    "a polygon filled with points": filled_in_straight,
    "a gap in a bend": lambda line: np.delete(measured(line.every(1), 0.01), np.s_[160:180]),
    "a glitch": lambda line: changed(measured(line.every(1), white=0.02), 60, 0.7j),
    "a new fix": lambda line: changed(measured(line.every(1), white=0.01), np.s_[60:], 0.6j),
    "a noisy patch": lambda line: changed(
        line.every(0.5), np.s_[:300], measured(np.zeros(300), white=0.05)
    ),
    "far from the origin": lambda line: measured(line.every(0.5) + 5e5 + 5.4e6j, 0.01),
}


@both_lines
@pytest.mark.parametrize("writing", WRITINGS.values(), ids=WRITINGS)
def test_the_ways_of_real_files_leave_the_lap_time(line, writing):
    assert line.lap_time(writing(line)) == approx(line.lap_time(), rel=0.02)


def test_a_logged_lap_closes_though_it_ends_past_or_beside_its_start():
    aside = STADIUM.every(0.5)
    for points in (logged(STADIUM, beyond=30), aside + np.linspace(0, 1j, len(aside))):
        assert STADIUM.lap_time(points) == approx(STADIUM.lap_time(), rel=0.02)


def test_two_long_straights_and_a_hairpin_stay_open():
    hairpin = Arcs([(200, 0), (30 * math.pi, 1 / 30), (200, 0)], False)
    track = Track(saved(only_bends(hairpin)))
    assert (track.closed, track.length) == (False, approx(hairpin.length, abs=0.05))


@pytest.mark.parametrize(("step", "white"), [(9, 0), (6, 0), (0.5, 0), (0.5, 0.02)])
@pytest.mark.parametrize("amplitude", [1, 0.2])
def test_a_slalom_is_not_taken_for_noise(step, white, amplitude):
    x = np.arange(0, 400, step)
    track = Track(saved(measured(x + 1j * amplitude * np.cos(math.tau * x / 36), 0.001, white)))
    assert track.y == approx(
        amplitude * np.cos(math.tau * track.x / 36), abs=0.05 + 0.15 * amplitude
    )
    assert np.std(track.y) == approx(amplitude / math.sqrt(2), rel=0.05)


@pytest.mark.parametrize(("step", "rounding"), [(0.2, 0.01), (0.2, 0.1), (1, 0.1), (5, 1)])
def test_rounded_heights_make_no_crests(step, rounding):
    points = STADIUM.every(step)
    z = 3 * np.sin(2 * math.tau * np.arange(len(points)) / len(points))
    road = DrivenLine.of_track(Track(saved(points, z=np.round(z / rounding) * rounding))).road
    assert np.abs(road.dip).max() == approx(3 * (2 * math.tau / STADIUM.length) ** 2, rel=0.15)


def test_the_driver_is_not_slowed_where_a_dense_arc_meets_a_straight():
    plain = {"tire.load_sensitivity": 0, "tire.lateral.D": 1.0}
    setup = experiment("K", plain, steer="auto", speed="auto").track(saved(STADIUM.every(0.05)))
    run = setup.duration(30).run()
    assert run["speed"][run["t"] > 8].min() == approx(math.sqrt(0.8 * G * 30), rel=0.1)


@pytest.mark.parametrize(
    "name", ["circuit", "oval", "skidpad", "hall_line", "Spielberg", "Norisring", "BrandsHatch"]
)
def test_a_clean_file_keeps_its_points(name):
    path = built_in("track").get(name) or reference(f"tracks/{name}.csv")
    assert (read_track(path).points == np.loadtxt(path, delimiter=",")[:, :2]).all()


@pytest.mark.parametrize("step", [0.1, 4])
def test_at_a_crossing_a_vehicle_belongs_to_the_branch_that_it_faces(step):
    turn = np.linspace(0, math.tau, round(490 / step), endpoint=False) + 1
    points = measured(80 * np.sin(turn) + 40j * np.sin(2 * turn), 0.01)
    # The vehicle stands on the branch that runs at 45°, and faces along the one at 135°.
    start = {"x": 0.7, "y": 0.7, "yaw": 0.75 * math.pi, "speed": 8}
    sim = lone(
        track=saved(points, width=np.full(len(points), 8)),
        start=start,
        driver={"steer": "auto", "speed": 8},
    )
    run = recorded(sim, 64)
    assert run["path_error"][0] == approx(-0.99, abs=0.05)
    assert run["progress"] == approx(8 * run["t"], abs=3)
    assert (run["lap"][0], run["lap"][-1], run["collision"].max()) == (0, 1, 0)


LAP = measured(STADIUM.every(2), 0.001)
NONSENSE = {
    "shuffled": (np.random.default_rng(0).permutation(LAP), r":\d+: at .* in driving order"),
    "sorted by x": (np.sort(LAP), r"turns back, as it does at \d+ of its \d+ points"),
    "backing up": (
        np.r_[LAP[:30], LAP[28:10:-1], LAP[12:]],
        r":31: at \(58.0, 0.8\) .* turns back",
    ),
    "there and back": (np.array([0, 50, 0j]), r":3: at \(50.0, 0.0\) .* turns back on itself"),
    "one point astray": (changed(LAP, 20, 4j), r":22: .* one point lies 4.0 m off the line"),
    "one point far astray": (changed(LAP, 20, 1e6), r":22: .* one point lies"),
    "a first row of zeros": (np.r_[0, LAP + 5e5 + 5e6j], r":2: at \(0.0, 0.0\) the line jumps"),
    "parts out of order": (np.r_[LAP[:60], LAP[120:200], LAP[60:120]], r":\d+: .* the line jumps"),
    "degrees": (LAP / 1e5 + 8 + 50j, "expected metres, not degrees"),
    "a long route in degrees": (LAP / 300 + 8 + 50j, "expected metres, not degrees"),
}


@pytest.mark.parametrize(("points", "message"), NONSENSE.values(), ids=NONSENSE)
def test_a_line_that_makes_no_sense_is_refused(points, message):
    with pytest.raises(InputError, match=rf"^line\.csv.*{message}"):
        read_track(saved(points))
