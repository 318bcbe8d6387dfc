"""The poses in a run's logs at chosen times, for a plan that plays."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from vdsim_ros.runs.actor_log import ACTOR_COLUMNS
from vdsim_ros.runs.report.plan.timed_log import (
    SAME_TIME,
    TimedLog,
    matching_stretches,
)
from vdsim_ros.runs.report.record import Window

POSE = ("x", "y", "yaw", "speed")
_OF_VEHICLES = (*POSE, "collision", "gap", "ttc", "clearance")
PLAYED_COLUMNS = (*ACTOR_COLUMNS, *_OF_VEHICLES)
"""A plan reads no other columns of a log."""
_PLACE_ROUNDING = 0.0071  # m, since a message gives x and y to a centimetre
_ACTOR_PLACE = [ACTOR_COLUMNS.index(name) for name in "xy"]

Pose = dict[str, float]
"""This has the signals of `POSE` by name. A vehicle's also has those that the plan reads out."""


class DamagedLog(Exception):
    """The log that is named by this exception's first argument is not as a run writes it."""


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn the block's failure to read the log of this name into a `DamagedLog`."""
    try:
        yield
    except (ValueError, OSError) as error:
        raise DamagedLog(name, getattr(error, "strerror", None) or str(error)) from None


def _name_in(row: bytes) -> str:
    """Return the name in a row of the actors' log."""
    return row.partition(b",")[2].partition(b",")[0].decode(errors="replace")


class PlanFrame(NamedTuple):
    """One tick of a run."""

    time: float
    """The time as the charts count it, which goes on through a reset."""
    stretch: int
    """The number of resets so far."""
    clock: float
    """The simulation's own time."""
    vehicles: dict[str, Pose]
    actors: dict[str, Pose]
    """The vehicles that are not charted are among these."""


class PlayedStretch(NamedTuple):
    """The part of a log's stretch that lies in the window, with the simulation's times."""

    number: int
    first: float
    last: float
    offset: float
    """The seconds to add to these times, to get those of the charts."""


class RunLogs:
    """The open logs of one run, on the time axis of the vehicle named `focus`.

    Without vehicles the time axis is that of the actors, and some of those are `followed`.
    """

    def __init__(
        self, vehicles: Mapping[str, TimedLog], actors: TimedLog | None, focus: str, window: Window
    ) -> None:
        self._vehicles, self._actors, self.focus = vehicles, actors, focus
        self._own = own = vehicles[focus] if vehicles or actors is None else actors
        self.followed: tuple[str, ...] = ()
        """These actors take the place of the vehicles in each frame."""
        logs = [*vehicles.values(), *([actors] if actors else [])]
        self._matches = {log: matching_stretches(own, log) for log in logs}
        self._uncharted: dict[str, TimedLog] = {}
        self.played: list[PlayedStretch] = []
        offset = 0.0
        for number, stretch in enumerate(own.stretches):
            first, last = max(stretch.first_time, window[0]), min(stretch.last_time, window[1])
            if first <= last:
                self.played.append(PlayedStretch(number, first, last, offset))
                offset += last
        self._ends = [each.last + each.offset for each in self.played]
        self.leaves_actors_out = False
        """Whether a frame so far has had more actors than it was allowed."""

    @property
    def has_resets(self) -> bool:
        """Whether the time goes back in the log of the focus."""
        return len(self._own.stretches) > 1

    def include(self, name: str, log: TimedLog) -> None:
        """Have a vehicle that is not charted among the actors of each frame from now on."""
        self._uncharted[name] = log
        self._matches[log] = matching_stretches(self._own, log)

    def distance(self, log: TimedLog, frame: PlanFrame) -> float:
        """Return how far the vehicle of a log is from the focus in a frame, if it is there."""
        match = matching_stretches(self._own, log)[frame.stretch]
        rows, own = log.rows_at(match, frame.clock) if match else [], frame.vehicles[self.focus]
        return math.dist(log.numbers(rows[0], "xy"), (own["x"], own["y"])) if rows else math.inf

    @property
    def span(self) -> tuple[float, float]:
        """The first and the last time, as the charts count it."""
        return self.played[0].first, self._ends[-1]

    @property
    def unmatched(self) -> list[str]:
        """The logs that have rows which cannot be placed among the resets."""
        named = {
            **self._vehicles,
            **self._uncharted,
            **({"the actors": self._actors} if self._actors else {}),
        }
        return [name for name, log in named.items() if set(log.stretches) - set(self._matches[log])]

    def _rows(self, log: TimedLog, stretch: int, clock: float) -> list[bytes]:
        match = self._matches[log][stretch]
        return log.rows_at(match, clock) if match else []

    def _poses(self, logs: Mapping[str, TimedLog], stretch: int, clock: float) -> dict[str, Pose]:
        poses = {}
        for name, log in logs.items():
            signals = [each for each in _OF_VEHICLES if each in POSE or each in log.columns]
            with reading(name):
                for row in self._rows(log, stretch, clock):
                    poses[name] = dict(zip(signals, log.numbers(row, signals), strict=True))
        return poses

    def _actors_at(
        self, stretch: int, clock: float, vehicles: Iterable[Pose], most: int
    ) -> dict[str, Pose]:
        """Return the `most` actors that are nearest to any of the vehicles, or else the first."""
        rows = self._actor_rows(stretch, clock) if most else []
        if len(rows) > most:
            self.leaves_actors_out = True
            if centers := [complex(each["x"], each["y"]) for each in vehicles]:
                with reading("actors"):
                    places = np.loadtxt(rows, delimiter=",", usecols=_ACTOR_PLACE).view(complex)
                rows = [rows[index] for index in np.argsort(np.abs(places - centers).min(axis=1))]
        return self._actor_poses(rows[:most])

    def _actor_rows(self, stretch: int, clock: float) -> list[bytes]:
        if (log := self._actors) is None:
            return []
        with reading("actors"):
            if tuple(log.columns) != ACTOR_COLUMNS:
                raise ValueError(f"its columns are not {','.join(ACTOR_COLUMNS)}")
            return self._rows(log, stretch, clock)

    def _actor_poses(self, rows: list[bytes]) -> dict[str, Pose]:
        if (log := self._actors) is None:
            return {}
        with reading("actors"):
            poses = [dict(zip(POSE, log.numbers(row, POSE), strict=True)) for row in rows]
            return {_name_in(row): pose for row, pose in zip(rows, poses, strict=True)}

    def frame(self, time: float, most_actors: int) -> PlanFrame:
        """Return the first tick at or after a time of the charts, or else the last tick."""
        played = self.played[min(bisect_left(self._ends, time - SAME_TIME), len(self._ends) - 1)]
        log, wanted = self._own, time - played.offset
        with reading(self.focus):
            within = min(max(wanted, played.first), played.last)
            clock, _ = log.tick_from(log.stretches[played.number], within)
        vehicles = self._poses(self._vehicles, played.number, clock)
        if self.followed:
            rows = self._actor_rows(played.number, clock)
            vehicles = self._actor_poses([row for row in rows if _name_in(row) in self.followed])
        actors = self._actors_at(played.number, clock, vehicles.values(), most_actors)
        actors = {name: pose for name, pose in actors.items() if name not in self.followed}
        actors |= self._poses(self._uncharted, played.number, clock)
        return PlanFrame(clock + played.offset, played.number, clock, vehicles, actors)

    def chart_time(self, clock: float, place: complex | None) -> float | None:
        """Return the charts' time of a tick that a message names, or None if that is not played.

        A message rounds the time to six digits, and resets may have repeated it. Of the ticks that
        fit, this takes the first at which the focus was nearest to `place` (x + iy).
        """
        rounding = 0.5 * 10.0 ** (math.floor(math.log10(max(clock, 1e-3))) - 5) + SAME_TIME / 2
        frames = [
            self.frame(clock + each.offset + error, 0)
            for each in self.played
            if each.first - rounding <= clock <= each.last + rounding
            for error in (-rounding, 0.0, rounding)
        ]

        def miss(frame: PlanFrame) -> float:
            pose = frame.vehicles[self.focus]
            distance = 0.0 if place is None else abs(complex(pose["x"], pose["y"]) - place)
            return max(distance, _PLACE_ROUNDING)

        return min(frames, key=miss).time if frames else None
