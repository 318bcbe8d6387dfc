"""A line in plan view, and the conversion between the map and the distances along and beside it.

A point is a complex number, x + iy. A station is a distance along the line.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vdsim_ros.physics.jit.records import Doubles

PlanPoints = NDArray[np.complex128]
_SAMPLE_SPACING = 1.0  # m, of the points from which a search begins
_REACH = 2 * _SAMPLE_SPACING
_PROJECTION_ROUNDS = 3
_LEAST_STRETCH = 0.2
_LEAST_SPAN = 1e-9  # m


class PlanCurve:
    """Arcs between knots that each have a station, a point and a heading.

    It runs straight on beyond its ends. If it `is_loop`, its last knot is its first again.
    """

    def __init__(
        self, stations: Doubles, points: PlanPoints, headings: Doubles, is_loop: bool = False
    ) -> None:
        distinct = np.r_[np.diff(stations) > _LEAST_SPAN, True]
        self.stations, self.points = stations[distinct], points[distinct]
        self.headings, self.is_loop = np.unwrap(headings[distinct]), is_loop
        self.length = float(self.stations[-1])
        self._spans, self._chords = np.diff(self.stations), np.diff(self.points)
        self._turns = np.diff(self.headings)

    @classmethod
    def straight(cls, start: complex, heading: float) -> "PlanCurve":
        """Return the straight line whose station 0 is at a point."""
        ends = np.array([0.0, 1.0])
        return cls(ends, start + ends * np.exp(1j * heading), np.full(2, heading))

    def _within(self, stations: Doubles) -> tuple[Doubles, NDArray[np.int64]]:
        """Return the nearest stations between the ends, and the knot that each one follows."""
        knots = self.stations
        within = np.minimum(np.maximum(stations, knots[0]), knots[-1])
        return within, np.minimum(knots.searchsorted(within, "right"), len(knots) - 1) - 1

    def at(self, stations: ArrayLike) -> tuple[PlanPoints, Doubles]:
        """Return the points and the headings at some stations."""
        wanted = np.asarray(stations, float)
        within, first = self._within(wanted)
        share = (within - self.stations[first]) / self._spans[first]
        chord, turn = self._chords[first], self._turns[first]
        headings = self.headings[first] + share * turn
        on_arc = self.points[first] + chord * share * (1 - 0.5j * turn * (1 - share))
        return on_arc + (wanted - within) * np.exp(1j * headings), headings

    @cached_property
    def _samples(self) -> tuple[Doubles, Any]:
        from scipy.spatial import KDTree

        count = math.ceil((self.length - self.stations[0]) / _SAMPLE_SPACING) + 1
        stations = np.union1d(np.linspace(self.stations[0], self.length, count), self.stations)
        return stations, KDTree(_as_rows(self.at(stations)[0]))

    def locate(self, points: ArrayLike, near: float | None = None) -> PlanPoints:
        """Return the station of each point, plus i times its distance to the left of the line.

        It is that of the nearest place, or else of the one that is found from the station `near`.
        """
        wanted = np.asarray(points, complex)
        if near is None:
            samples, tree = self._samples
            stations = samples[tree.query(_as_rows(np.where(np.isnan(wanted), 0.0, wanted)))[1]]
        else:
            stations = np.full(wanted.shape, near)
        # Newton's method stays near its start, unless that is at an end.
        low = np.where(stations > self.stations[0], stations - _REACH, -np.inf)
        high = np.where(stations < self.length, stations + _REACH, np.inf)
        start, misses = stations, []
        for _ in range(_PROJECTION_ROUNDS):
            on_line, headings = self.at(stations)
            apart = (wanted - on_line) * np.exp(-1j * headings)
            misses.append(apart)
            step = apart.real / self.stretch(stations, apart.imag)
            stations = np.minimum(np.maximum(stations + step, low), high)
        is_outside_corner = abs(apart) > abs(misses[0]) + _LEAST_SPAN  # where no place is abeam
        at_start, found = start + 1j * misses[0].imag, stations + 1j * apart.imag
        return np.asarray(np.where(is_outside_corner, at_start, found))

    def stretch(self, stations: Doubles, offsets: Doubles) -> Doubles:
        """Return the metres that a parallel line at some offsets has for each metre of this."""
        within, first = self._within(stations)
        curvature = self._turns[first] / self._spans[first] * (within == stations)
        return np.asarray(np.maximum(1 - curvature * offsets, _LEAST_STRETCH))

    def between(self, start: Any, end: Any) -> Any:
        """Return how far some stations are ahead of others. Round a loop, it is the shorter way."""
        if not self.is_loop:
            return end - start
        return (end - start + self.length / 2) % self.length - self.length / 2


def _as_rows(points: PlanPoints) -> Doubles:
    return np.stack([points.real, points.imag], axis=-1)
