"""A data logger's file as laps: positions in metres, split at the start line and checked."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.analysis.laps.accelerometers import Accelerometer, match_accelerometers
from vdsim_ros.analysis.laps.line import smoothed
from vdsim_ros.analysis.laps.survey import closed_path, stations_on
from vdsim_ros.analysis.laps.timing import crossings, gate_at, gate_near, likely_gate
from vdsim_ros.errors import InputError
from vdsim_ros.formats.logs.sheet import OWN_RUN
from vdsim_ros.formats.logs.telemetry import Series, read_telemetry
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.environment.geodesy import to_local

# A lap is not clean if it is beyond one of these limits.
_LENGTH_TOLERANCE = 0.03  # as a share of the median lap's length
_SLOW = 0.9  # of the median speed at the same place,
_SLOW_SHARE = 0.03  # over a stretch of this share of the lap
_MOST_OFF_LINE = 15.0  # m from the median lap's line


@dataclass
class TimedLap:
    """One complete lap of a log: its number from 1, its start and time (s), and its length (m)."""

    number: int
    start: float
    time: float
    length: float
    faults: list[str] = field(default_factory=list)
    """The reasons why the lap is not clean, if there are any."""


def true_stretches(mask: NDArray[np.bool_]) -> list[slice]:
    """Return a slice for each unbroken stretch of true values."""
    edges = np.flatnonzero(np.diff(np.r_[False, mask, False]))
    return [slice(int(first), int(end)) for first, end in edges.reshape(-1, 2)]


class LapSession:
    """A log that is read from `path` and split into laps.

    `channels` say which column holds what, where the log does not. `gate` is a point of the start
    line, in the log's own coordinates.
    """

    def __init__(
        self, path: Path, channels: Iterable[str] = (), gate: tuple[float, float] | None = None
    ) -> None:
        self.log = log = read_telemetry(path, channels)
        if log.motion:
            log.motion.check()
        self.odometer = log.speed.integral()
        self.origin: tuple[float, float] | None = None
        """The latitude and longitude at which x and y are 0, if the log has such positions."""
        if log.fixes and "latitude" in log.columns:
            lat, lon = np.quantile(log.fixes.values, 0.5, axis=0, method="lower").tolist()
            self.origin = lat, lon
        self.fixes = log.fixes and _without_jumps(log.fixes.time, self._local(log.fixes.values))
        """The positions as x and y (m), without outliers, or None if the log has none."""
        self.altitude = log.altitude if log.altitude and log.columns["altitude"].unit else None
        self.axes: dict[str, Accelerometer] = (
            match_accelerometers(log, self.fixes) if self.fixes else {}
        )
        self.timed_by, moments = self._lap_ends(gate)
        lengths = np.diff(self.odometer.at(np.array(moments)))
        self.laps = [
            TimedLap(number, start, end - start, float(lengths[number - 1]))
            for number, (start, end) in enumerate(pairwise(moments), 1)
        ]
        if self.laps:
            self._mark_unclean()

    def _local(self, places: Doubles) -> Doubles:
        return to_local(*self.origin, places) if self.origin else places

    def _lap_ends(self, given: tuple[float, float] | None) -> tuple[str, list[float]]:
        """Return a description of the line that laps are timed at, and the times of crossing it."""
        log, fixes = self.log, self.fixes
        if fixes is None:
            return "the logger's markers", sorted(set(log.lap_marks))
        point = given or log.start_line
        gate = None
        if point:
            gate, source = gate_near(fixes, self._local(np.array([point]))[0]), "the start line"
            if given and not gate:
                raise InputError(f"{log.path}: the car never passes --gate {given[0]},{given[1]}")
        if not gate and log.dialect == OWN_RUN:
            gate, source = gate_at(fixes, fixes.time[:1]), "the vehicle's start"
        if not gate and log.lap_marks:
            gate, source = gate_at(fixes, np.array(log.lap_marks)), "the logger's start line"
        if not gate:
            gate, source = likely_gate(fixes, log.speed), "a line of our choice; --gate moves it"
        return source, crossings(fixes, gate)

    def moments(self, lap: TimedLap, count: int) -> Doubles:
        """Return the times that divide a lap into `count` equal distances."""
        first, last = self.odometer.at(np.array([lap.start, lap.start + lap.time]))
        driven = np.linspace(first, last, count + 1)
        times = np.interp(driven, self.odometer.values, self.odometer.time)
        return np.concatenate([[lap.start], times[1:-1], [lap.start + lap.time]])

    def places(self, times: Doubles) -> Doubles:
        """Return rows of x, y and z (m) at these times.

        x and y come from a spline, since some loggers have only one fix a second.
        """
        from scipy.interpolate import CubicSpline

        assert self.fixes
        first, last = np.searchsorted(self.fixes.time, times[[0, -1]])
        near = slice(max(first - 3, 0), last + 3)
        flat = CubicSpline(self.fixes.time[near], self.fixes.values[near])(times)
        return np.column_stack([flat, self.altitude.at(times) if self.altitude else 0 * times])

    def lateral(self, times: Doubles) -> Doubles | None:
        """Return the acceleration to the left (m/s²), if a lateral accelerometer was found."""
        if axis := self.axes.get("lateral"):
            return (self.log.accelerometers[axis.column].at(times) - axis.offset) / axis.gain
        return None

    def _mark_unclean(self) -> None:
        """Fill in each lap's faults, by comparing it with the lap of median length."""
        count = 500
        usual = sorted(self.laps, key=lambda lap: lap.length)[(len(self.laps) - 1) // 2]
        guide = self.fixes and closed_path(self.places(self.moments(usual, count)))
        speeds = {}
        for lap in self.laps:
            lap.faults += self._gaps(lap)
            if abs(lap.length - usual.length) > _LENGTH_TOLERANCE * usual.length:
                lap.faults.append(f"{lap.length:.0f} m long, not {usual.length:.0f} m")
                continue
            times = self.moments(lap, count)
            stations = np.arange(count + 1.0)
            if guide is not None:
                stations, offsets = stations_on(
                    smoothed(guide, 1), self.places(times), stations / count
                )
                if offsets.max() > _MOST_OFF_LINE:
                    lap.faults.append(f"{offsets.max():.0f} m off the usual line")
            speeds[lap.number] = np.interp(np.arange(count), stations, self.log.speed.at(times))
        typical = np.quantile(list(speeds.values()), 0.5, axis=0, method="higher")
        for number, speed in speeds.items():
            for run in true_stretches(speed < _SLOW * typical):
                first, end = (each * usual.length / count for each in (run.start, run.stop))
                if end - first > _SLOW_SHARE * usual.length:
                    self.laps[number - 1].faults.append(f"slow from {first:.0f} to {end:.0f} m")

    def _gaps(self, lap: TimedLap) -> Iterator[str]:
        """Yield a fault if the car stands still during the lap, or if fixes are missing."""
        time, speed = self.log.speed
        inside = speed[(time >= lap.start) & (time <= lap.start + lap.time)]
        if len(inside) and inside.min() < 0.02 * inside.max():
            yield "the car stands still"
        elif self.fixes:
            time, steps = self.fixes.time, np.diff(self.fixes.time)
            gap = steps[(time[1:] > lap.start) & (time[:-1] < lap.start + lap.time)].max()
            if gap > max(1.5, 3 * float(np.median(steps))):
                yield f"no position for {gap:.1f} s"


def _without_jumps(time: Doubles, places: Doubles) -> Series:
    """Return the fixes without the single ones that lie far from both neighbours."""
    steps = np.hypot(*np.diff(places, axis=0).T)
    across = np.hypot(*(places[2:] - places[:-2]).T)
    keep = np.r_[True, np.minimum(steps[1:], steps[:-1]) < 2 * across + 5, True]
    return Series(time[keep], places[keep])
