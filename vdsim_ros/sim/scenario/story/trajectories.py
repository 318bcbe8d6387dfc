"""A scenario's trajectories as lines in the map, and as the rows of poses that an actor follows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.positions import LONGEST_TRAJECTORY, TrajectoryPlan
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.environment.plan_curve import PlanCurve, PlanPoints

KnotPoses = Sequence[tuple[complex, float] | None]
"""These are the point and the heading of each knot's position, if it has one."""
_SAG = 5e-4  # m, the most by which a curve strays from the chord between two samples
_MOST_SAMPLES = 1_000_000
_NURBS_SAMPLES = 100  # for each control point
_CORNER = 1e-6  # the share of a segment over which its heading turns into the next one's
_SAME_POINT = 1e-6  # m
_PAST_THE_END = 1e-3  # m
_WIDEST_CLOSING = 0.01  # m
_RUN_OUT = 1e3  # m or s, of the rows that lie beyond the ends


class Samples(NamedTuple):
    """Points of a trajectory in order. A time or a given yaw is NaN where there is none."""

    stations: Doubles
    points: PlanPoints
    headings: Doubles
    times: Doubles
    given_yaws: Doubles


class Trajectory:
    """A line in the map, with any times and orientations that were given for it."""

    def __init__(self, samples: Samples, is_loop: bool, z: float | None) -> None:
        if not (length := samples.stations[-1]) <= LONGEST_TRAJECTORY:
            raise InputError(f"it is longer than the limit of {LONGEST_TRAJECTORY / 1000:g} km")
        self.samples, self.z, self.length = samples, z, float(length)
        self.curve = (
            PlanCurve(*samples[:3], is_loop)
            if length > _SAME_POINT
            else PlanCurve.straight(
                complex(samples.points[0]), float(np.nan_to_num(samples.given_yaws[0]))
            )
        )

    def check_station(self, station: float) -> None:
        """Refuse a distance that lies beyond the ends."""
        if not -_PAST_THE_END <= station <= self.length + _PAST_THE_END:
            raise InputError(f"{station:g} m is not on a trajectory that is {self.length:g} m long")

    def at(self, station: float) -> tuple[complex, float]:
        """Return the point and the heading at a distance along it."""
        self.check_station(station)
        point, heading = self.curve.at(station)
        return complex(point), float(heading)

    @property
    def faces_backward(self) -> bool:
        """Whether its first orientation is given, and points against it."""
        return bool(math.cos(self.samples.given_yaws[0] - self.samples.headings[0]) < -1e-3)

    def _rows(self, first_column: Doubles, direction: int) -> Doubles:
        """Return rows of poses as the kernel reads them, with one more beyond the end."""
        _, points, headings, _, given = self.samples
        yaws = np.unwrap(np.where(np.isnan(given), headings + math.pi * (direction < 0), given))
        rows = np.column_stack([first_column, points.real, points.imag, np.nan * yaws, yaws])
        rows = rows[np.r_[np.diff(first_column) > 0, True]]
        return np.vstack([rows, _run_out(rows[-2], rows[-1])])

    def rows_by_distance(self, direction: int) -> Doubles:
        """Return its poses for an actor that faces along it (1) or against it (-1)."""
        if self.length <= _SAME_POINT:
            raise InputError("its trajectory has no length, and is followed without its times")
        rows = self._rows(self.samples.stations, direction)
        if self.curve.is_loop:  # beyond its end it goes on as it began
            rows[-1] = _run_out(rows[1], rows[0], -1.0) + rows[-2] - rows[0]
            rows[-1, -1] = rows[-2, -1] + math.remainder(rows[0, -1] - rows[-2, -1], math.tau)
        return np.vstack([_run_out(rows[1], rows[0]), rows])

    def rows_by_time(self, times: Doubles) -> Doubles:
        """Return its poses at these times, which stand for those of its samples."""
        return self._rows(times, 1)


def _run_out(inner: Doubles, end: Doubles, sign: float = 1.0) -> Doubles:
    """Return a row that goes straight on from two others, or back, with the yaw of the last."""
    row: Doubles = end + (end - inner) * sign * _RUN_OUT / abs(end[0] - inner[0])
    row[-1] = end[-1]
    return row


def _times(plan: TrajectoryPlan) -> Doubles:
    """Return the time at each knot and at a last clothoid's end, or NaN unless all have one."""
    times = [knot.time for knot in plan.knots] + [plan.end_time] * (plan.shape == "ClothoidSpline")
    return np.array(times if plan.is_timed else [math.nan] * len(times), float)


def _polyline(plan: TrajectoryPlan, poses: KnotPoses) -> Samples:
    """Return two samples for each segment, so that a corner stays sharp."""
    points, yaws = np.array([each for each in poses if each]).T
    is_given = [bool(knot.position and knot.position.orientation) for knot in plan.knots]
    columns = np.array([points, _times(plan), np.where(is_given, yaws.real, np.nan)])
    points, times, yaws = np.c_[columns, columns[:, :1]] if plan.closed else columns
    sides = np.diff(points)
    moves = np.flatnonzero(abs(sides) > _SAME_POINT)
    headings = np.full(len(sides), poses[0][1] if poses[0] else 0.0)
    if len(moves):  # while it waits at a vertex, it keeps the heading that it had
        latest = np.maximum(moves.searchsorted(np.arange(len(sides)), "right") - 1, 0)
        headings = np.angle(sides[moves[latest]])
    at = np.repeat(np.arange(len(points), dtype=float), 2)[1:-1]
    vertices = np.arange(len(points))
    given = yaws.real[at.astype(int)]
    at[1:-1:2] -= _CORNER
    stations = np.interp(at, vertices, np.r_[0.0, np.cumsum(abs(sides))])
    along, times = np.interp(at, vertices, points), np.interp(at, vertices, times.real)
    return Samples(stations, along.astype(complex), np.repeat(headings, 2), times, given)


def _clothoids(plan: TrajectoryPlan, poses: KnotPoses) -> Samples:
    pieces, station, point, heading = [], 0.0, 0j, 0.0
    times, room = _times(plan), _MOST_SAMPLES
    for index, (knot, pose) in enumerate(zip(plan.knots, poses, strict=True)):
        if pose:
            has_heading = index == 0 or (knot.position and knot.position.orientation)
            point, heading = pose[0], pose[1] if has_heading else heading
        heading += knot.turn
        if not knot.length:
            continue
        first, last = knot.curvatures
        count = math.ceil(knot.length * math.sqrt(max(abs(first), abs(last)) / (8 * _SAG))) + 1
        if (room := room - count) < 0:
            raise InputError(f"it bends so much that it needs more than {_MOST_SAMPLES:,} points")
        distances, step = np.linspace(0.0, knot.length, count + 1), knot.length / count
        rate = (last - first) / knot.length
        headings = heading + distances * (first + rate * distances / 2)
        turns = np.diff(headings)
        mean_headings = headings[:-1] + turns / 2 - rate * step**2 / 12
        chords = step * np.sinc(turns / (2 * math.pi)) * np.exp(1j * mean_headings)
        points = point + np.r_[0.0, np.cumsum(chords)]
        point, heading = complex(points[-1]), float(headings[-1])
        points[-1] -= _CORNER * chords[-1]
        distances[-1] -= _CORNER * step
        own_times = times[index] + (times[index + 1] - times[index]) * distances / knot.length
        pieces.append((station + distances, points, headings, own_times))
        station += knot.length
    stations, points, headings, times = (np.concatenate(each) for each in zip(*pieces, strict=True))
    return Samples(stations, points, headings, times, np.nan * stations)


def _nurbs(plan: TrajectoryPlan, poses: KnotPoses) -> Samples:
    from scipy.interpolate import BSpline

    weights = np.array([knot.weight for knot in plan.knots])
    points = np.array([each[0] for each in poses if each])
    columns = np.column_stack(
        [points.real, points.imag, np.nan_to_num(_times(plan)), 0 * weights + 1]
    )
    order = len(plan.knot_vector) - len(weights)
    count = min(_NURBS_SAMPLES * len(weights), _MOST_SAMPLES)
    parameters = np.linspace(plan.knot_vector[order - 1], plan.knot_vector[-order], count)
    x, y, times, weight = BSpline(plan.knot_vector, columns * weights[:, None], order - 1)(
        parameters
    ).T
    points = (x + 1j * y) / weight
    stations = np.r_[0.0, np.cumsum(abs(np.diff(points)))]
    times = times / weight if plan.is_timed else np.nan * times
    return Samples(stations, points, np.angle(np.gradient(points)), times, np.nan * stations)


_SHAPES = {"Polyline": _polyline, "ClothoidSpline": _clothoids, "Nurbs": _nurbs}


def build_trajectory(plan: TrajectoryPlan, poses: KnotPoses, z: float | None) -> Trajectory:
    """Return a trajectory whose knots have these poses, on the storey of `z`."""
    samples = _SHAPES[plan.shape](plan, poses)
    return Trajectory(_closed(samples) if plan.closed else samples, plan.closed, z)


def _closed(samples: Samples) -> Samples:
    """Return samples that go on in a straight line to their start, unless they end there."""
    stations, points, headings, _, given = samples
    if abs(chord := points[0] - points[-1]) <= _WIDEST_CLOSING:
        return samples
    shares = np.array([_CORNER, 1.0])
    stations = np.r_[stations, stations[-1] + shares * abs(chord)]
    points, headings = (
        np.r_[points, points[-1] + shares * chord],
        np.r_[headings, [np.angle(chord)] * 2],
    )
    return Samples(stations, points, headings, np.nan * stations, np.r_[given, np.nan * shares])
