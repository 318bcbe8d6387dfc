"""A vehicle's figures for `summary.json`, gathered from its rows in constant memory."""

import math
import os
import pickle
import tempfile
import weakref
from collections.abc import Container
from contextlib import suppress
from functools import cached_property
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.constants import GRAVITY, WHEELS
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs.lap_timer import LapTimer
from vdsim_ros.spec.scene.keys import VehicleSpec

_LEAST = ("min_gap", "min_ttc", "min_clearance")
ASSIST_NAMES = {"abs": "ABS", "traction": "traction control", "stability": "stability control"}
"""Each assist in words, by the stem of its signal and its figures."""
ENERGIES = ("energy_used", "energy_recovered")
_MOST_DELETED_IN_MEMORY = 16  # summaries


def _grounded(column: dict[str, Doubles]) -> NDArray[np.bool_]:
    """Tell in which rows the vehicle is on a wheel, or lies on its side or roof."""
    on_wheels = np.any([column[f"contact_{wheel}"] for wheel in WHEELS], axis=0)
    if on_wheels.all():
        return np.asarray(on_wheels)
    roll, pitch = column["roll"], column["pitch"]
    # This is the map's z axis in body axes. transforms3d would convert only one row at a time.
    up = np.array([-np.sin(pitch), np.sin(roll) * np.cos(pitch), np.cos(roll) * np.cos(pitch)])
    specific_force = np.array([column[f"cg_a{axis}"] for axis in "xyz"]) / GRAVITY + up  # in g
    overturned = up[2] < 0.5  # tilted by more than 60°
    supported = np.linalg.norm(specific_force, axis=0) > 0.3  # it is 0 in free fall
    return np.asarray(on_wheels | (overturned & supported))


class VehicleSummary:
    """The running totals and peaks of one vehicle, whose rows come at `rate` Hz.

    A summary outlives a deleted vehicle, so it keeps none of the vehicle's parts. A vehicle whose
    line is an open route of lanes has no `laps` to time.
    """

    def __init__(
        self, spec: VehicleSpec, signals: tuple[str, ...], rate: float, laps: bool = True
    ) -> None:
        self._label = {"blueprint": spec.blueprint, "level": spec.level}
        self._has_track = spec.has_line and laps
        self._signals = signals
        self._period = 1 / rate
        self._last: Doubles | None = None
        self._speeds = self._off_track = 0.0  # the sums of those signals over the rows
        self._peaks = {"speed": 0.0, "cg_ay": 0.0} | ({"path_error": 0.0} if spec.has_line else {})
        self._least = {name: math.inf for name in _LEAST if name in signals}
        self._impact_speed = 0.0
        self._collision: float | None = None
        self._timer = LapTimer()
        self._lap_times: list[float] = []
        self._in_air = self._flight = self._longest_flight = 0  # ticks
        logged = [name for name in ASSIST_NAMES if f"{name}_active" in signals]
        self._fitted = spec.assists
        self._assisted = dict.fromkeys(logged, 0)  # ticks
        self._first_assisted: dict[str, float] = {}
        self._energy_before_resets = {name: 0.0 for name in ENERGIES if name in signals}
        self.changes: list[dict[str, Any]] = []
        """This has the time, blueprint and level of each respawn with other parts or level."""

    def add(self, rows: Doubles) -> None:
        """Include the vehicle's next rows in the figures."""
        column = dict(zip(self._signals, rows.T, strict=True))
        # A sum in the rows' order does not depend on how many come at a time, as wall time decides.
        self._speeds = float(np.cumsum(np.r_[self._speeds, column["speed"][column["t"] > 0]])[-1])
        for name, peak in self._peaks.items():
            self._peaks[name] = max(peak, float(np.abs(column[name]).max()))
        for name, least in self._least.items():
            self._least[name] = min(least, float(column[name].min()))
        if self._least and not self._impact_speed:  # a reset sets the signal back to 0
            self._impact_speed = float(
                column["impact_speed"][np.argmax(column["impact_speed"] > 0)]
            )
        if self._has_track:
            self._off_track += float(column["off_track"].sum())
            lasted, ended = self._timer.add(column)
            self._lap_times += lasted[ended].round(6).tolist()
        if self._collision is None and column["collision"].any():
            self._collision = float(column["t"][np.argmax(column["collision"])])
        self._count_flights(_grounded(column))
        self._count_interventions(column)
        self._carry_energies(column)
        self._last = rows[-1].copy()

    def _count_interventions(self, column: dict[str, Doubles]) -> None:
        for name in self._assisted:
            if len(times := column["t"][column[f"{name}_active"] > 0]):
                self._assisted[name] += int(np.count_nonzero(times))
                self._first_assisted.setdefault(name, float(times[0]))

    def _carry_energies(self, column: dict[str, Doubles]) -> None:
        """Keep what the battery's counters had reached wherever a reset has set them back."""
        for name in self._energy_before_resets:
            last = 0.0 if self._last is None else self._last[self._signals.index(name)]
            counted = np.r_[last, column[name]]
            for reached in counted[:-1][np.diff(counted) < 0]:
                self._energy_before_resets[name] += float(reached)

    def _count_flights(self, grounded: NDArray[np.bool_]) -> None:
        if grounded.all():
            self._flight = 0
            return
        # These are the lengths of the gaps between grounded rows. The first continues `_flight`.
        flights = np.diff(np.r_[-1 - self._flight, np.flatnonzero(grounded), len(grounded)]) - 1
        self._in_air += int((~grounded).sum())
        self._flight = int(flights[-1])
        self._longest_flight = max(self._longest_flight, int(flights.max()))

    def figures(self) -> dict[str, Any]:
        """Return the figures so far, in SI units. `final` holds the signals of the last row."""
        figures: dict[str, Any] = {
            **self._label,
            "distance": self._speeds * self._period,
            **{f"max_{name}": peak for name, peak in self._peaks.items()},
            "time_in_air": self._in_air * self._period,
            "longest_flight": self._longest_flight * self._period,
        }
        if self._has_track:
            figures["lap_times"] = list(self._lap_times)
            figures["time_off_track"] = self._off_track * self._period
        if self._least and self._last is not None:
            figures |= self._least | {"impact_speed": self._impact_speed}
        if self._collision is not None:
            figures["first_collision"] = self._collision
        for name, ticks in self._assisted.items():
            if name in self._first_assisted:
                figures[f"{name}_first_active"] = self._first_assisted[name]
            if name in self._fitted or name in self._first_assisted:
                figures[f"{name}_time_active"] = ticks * self._period
        if self.changes:
            figures["reconfigured"] = self.changes
        if self._last is not None:
            figures["final"] = dict(zip(self._signals, self._last.tolist(), strict=True))
            for name, earlier in self._energy_before_resets.items():
                figures[name] = earlier + figures["final"][name]
        return figures


class FleetSummaries:
    """The summary of every vehicle that a run has had, by its name.

    Those of deleted vehicles move to a temporary file, so that a long run of spawns stays small.
    """

    def __init__(self) -> None:
        self._in_memory: dict[str, VehicleSummary] = {}
        self._places: dict[str, tuple[int, int] | None] = {}  # the size and offset in the file

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __setitem__(self, name: str, summary: VehicleSummary) -> None:
        self._in_memory[name], self._places[name] = summary, None

    def __getitem__(self, name: str) -> VehicleSummary:
        """Return a summary that may be changed until the next `store_deleted`."""
        if name not in self._in_memory:
            self[name] = self._read(name)
        return self._in_memory[name]

    def _read(self, name: str) -> VehicleSummary:
        if (place := self._places[name]) is None:
            return self._in_memory[name]
        summary: VehicleSummary = pickle.loads(os.pread(self._file.fileno(), *place))
        return summary

    def store_deleted(self, present: Container[str]) -> None:
        """Move the older summaries of vehicles that are not `present` to the file, if they fit."""
        deleted = [name for name in self._in_memory if name not in present]
        with suppress(OSError):
            for name in deleted[:-_MOST_DELETED_IN_MEMORY]:
                data, end = pickle.dumps(self._in_memory[name]), self._file.seek(0, os.SEEK_END)
                if self._file.write(data) == len(data):
                    self._places[name] = len(data), end
                    del self._in_memory[name]

    def figures(self) -> dict[str, dict[str, Any]]:
        """Return each vehicle's figures so far, in the order of their first spawns."""
        return {name: self._read(name).figures() for name in self._places}
