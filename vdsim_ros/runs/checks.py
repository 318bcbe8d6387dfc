"""One expectation, judged on rows of signals as they pass, in constant memory."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import unknown
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs.junit import Outcome as Outcome
from vdsim_ros.runs.lap_timer import LapTimer
from vdsim_ros.sim.vehicle.halts import Halt
from vdsim_ros.sim.vehicle.signals import WITH_TRACK
from vdsim_ros.spec.scene.expect import OVER_SIGNALS, Bounds, Expectation

Columns = Mapping[str, Doubles]
SLACK = 1e-9  # s


def _column(columns: Columns, name: str) -> Doubles:
    return np.degrees(columns[name[:-4]]) if name.endswith("_deg") else columns[name]


def _holds(bounds: Bounds, values: Any) -> NDArray[np.bool_]:
    low = -math.inf if bounds.min is None else bounds.min
    high = math.inf if bounds.max is None else bounds.max
    return np.asarray((values >= low) & (values <= high))


def _wording(name: str, bounds: Bounds) -> str:
    if bounds.min is None or bounds.max is None:
        return f"{name} ≤ {bounds.max:g}" if bounds.min is None else f"{name} ≥ {bounds.min:g}"
    same = bounds.min == bounds.max
    return f"{name} = {bounds.min:g}" if same else f"{bounds.min:g} ≤ {name} ≤ {bounds.max:g}"


def _moment(columns: Columns, row: int) -> str:
    return f"at t = {columns['t'][row]:g} s, at ({columns['x'][row]:.2f}, {columns['y'][row]:.2f})"


class Check(ABC):
    """A subclass sees the rows within the window, and may decide early."""

    def __init__(self, expectation: Expectation, signals: tuple[str, ...]) -> None:
        self.expectation, self.demand, self.until = (
            expectation,
            expectation.demand,
            expectation.until,
        )
        self.outcome: Outcome | None = None
        self._seen = "no tick was in its window"
        needed = {"laps": ["lap"], "reach": [], "halts": []}.get(expectation.kind, self.demand)
        for name in needed:
            if name.removesuffix("_deg") not in signals:
                place = (
                    expectation.written if expectation.kind == "laps" else expectation.written[name]
                )
                if name in WITH_TRACK:
                    place.fail(f"{name} needs a `track` on {expectation.vehicle}")
                place.fail(unknown("signal", name, signals))

    @property
    def name(self) -> str:
        expectation, window = self.expectation, ""
        window += f" from {expectation.start:g} s" if expectation.start else ""
        window += "" if self.until is None else f" until {self.until:g} s"
        return f"{expectation.kind} {self._what()}{window}"

    @property
    def can_end_early(self) -> bool:
        return self.until is not None or self.expectation.kind not in ("always", "finally", "rms")

    def _what(self) -> str:
        return ", ".join(_wording(*each) for each in self.demand.items())

    def _values(self, columns: Columns, row: int) -> str:
        values = [f"{name} was {_column(columns, name)[row]:.6g}" for name in self.demand]
        return f"{' and '.join(values)} {_moment(columns, row)}"

    def _holding(self, columns: Columns) -> NDArray[np.bool_]:
        each = [_holds(bounds, _column(columns, name)) for name, bounds in self.demand.items()]
        holding: NDArray[np.bool_] = np.logical_and.reduce(each)
        return holding

    def _decide(self, passed: bool, message: str) -> None:
        self.outcome = Outcome(self.name, self.expectation.vehicle, bool(passed), message)

    def expects(self, halt: Halt) -> bool:
        """Tell whether this check demands the halt, which then does not fail the run."""
        bounds = self.demand.get("collision") if self.expectation.kind in OVER_SIGNALS else None
        in_time = halt.t <= (self.until or math.inf) + SLACK
        return bool(halt.collided and in_time and bounds and not _holds(bounds, 0.0))

    def see_halt(self, halt: Halt) -> None:  # noqa: B027
        """Take in a halt of its vehicle, before any rows of that time."""

    def add(self, columns: Columns) -> None:
        if self.outcome:
            return
        times, until = columns["t"], math.inf if self.until is None else self.until
        inside = (times >= self.expectation.start - SLACK) & (times <= until + SLACK)
        if inside.any():
            self._see(
                columns if inside.all() else {key: each[inside] for key, each in columns.items()}
            )
        self.see_time(times.max())

    def see_time(self, seconds: float) -> None:
        """Take in that all rows up to this time have been given."""
        if not self.outcome and seconds >= (self.until or math.inf) - SLACK:
            self._close()

    def end(self, seconds: float, cut_short: bool) -> Outcome:
        if not self.outcome and (self.until is not None or cut_short):
            self._decide(
                False, f"the run ended at t = {seconds:g} s before it was decided; {self._seen}"
            )
        elif not self.outcome:
            self._close()
        assert self.outcome
        return self.outcome

    @abstractmethod
    def _see(self, columns: Columns) -> None:
        """Take in rows that lie within the window."""

    def _close(self) -> None:
        """The window is over."""
        self._decide(self._passing, self._seen)

    _passing = False


class _Always(Check):
    def _see(self, columns: Columns) -> None:
        holding = self._holding(columns)
        self._passing, self._seen = True, f"it held up to t = {columns['t'][-1]:g} s"
        if not holding.all():
            self._decide(False, self._values(columns, int(np.argmin(holding))))


class _Eventually(Check):
    _least = math.inf

    def _see(self, columns: Columns) -> None:
        excess = np.zeros(len(columns["t"]))
        for name, bounds in self.demand.items():
            values = _column(columns, name)
            excess += np.abs(values - np.clip(values, bounds.min, bounds.max))
        row = int(np.argmin(excess))
        if excess[row] == 0:
            self._decide(True, self._values(columns, row))
        elif excess[row] < self._least:
            self._least, self._seen = excess[row], f"at the nearest, {self._values(columns, row)}"


class _Finally(Check):
    def _see(self, columns: Columns) -> None:
        self._passing, self._seen = self._holding(columns)[-1], self._values(columns, -1)


class _Rms(Check):
    _sums: Any = 0.0
    _count = 0

    def _see(self, columns: Columns) -> None:
        squares = [np.square(_column(columns, name)).sum() for name in self.demand]
        self._sums, self._count = self._sums + np.array(squares), self._count + len(columns["t"])
        found = dict(zip(self.demand, np.sqrt(self._sums / self._count), strict=True))
        self._passing = all(_holds(self.demand[name], value) for name, value in found.items())
        values = " and ".join(f"the rms of {name} was {value:.6g}" for name, value in found.items())
        self._seen = f"{values} up to t = {columns['t'][-1]:g} s"


class _Reach(Check):
    """Between two ticks the vehicle counts as moving straight, unless it was put elsewhere."""

    _least = math.inf
    _before: Doubles | None = None

    def __init__(self, expectation: Expectation, signals: tuple[str, ...]) -> None:
        super().__init__(expectation, signals)
        self.until = min(filter(None, (self.until, self.demand.by)), default=None)

    def _what(self) -> str:
        return f"({self.demand.x:g}, {self.demand.y:g}) within {self.demand.radius:g} m"

    def _see(self, columns: Columns) -> None:
        distance = self._distances(columns)
        row = int(np.argmin(np.maximum(distance, self.demand.radius)))
        found = f"the distance was {distance[row]:.3g} m {_moment(columns, row)}"
        if distance[row] <= self.demand.radius:
            self._decide(True, found)
        elif distance[row] < self._least:
            self._least, self._seen = distance[row], f"at the nearest, {found}"

    def _distances(self, columns: Columns) -> Doubles:
        """Return the least distance from the goal on the way to each row."""
        rows = np.column_stack([columns[name] for name in ("t", "x", "y", "speed")])
        before = np.vstack([rows[0] if self._before is None else self._before, rows[:-1]])
        self._before = rows[-1].copy()
        to_goal, back = [self.demand.x, self.demand.y] - rows[:, 1:3], (before - rows)[:, 1:3]
        length = np.hypot(*back.T)
        driven = length <= (rows[:, 0] - before[:, 0]) * (rows[:, 3] + before[:, 3])
        share = np.clip(np.sum(to_goal * back, axis=1) / np.maximum(length, 1e-9) ** 2, 0, driven)
        distances: Doubles = np.hypot(*(to_goal - share[:, None] * back).T)
        return distances


class _Halts(Check):
    def __init__(self, expectation: Expectation, signals: tuple[str, ...]) -> None:
        super().__init__(expectation, signals)
        self._seen = "it was not halted"

    def _what(self) -> str:
        return "in any way" if self.demand is True else self.demand

    def expects(self, halt: Halt) -> bool:
        in_window = self.expectation.start - SLACK <= halt.t <= (self.until or math.inf) + SLACK
        return in_window and self.demand in (True, halt.how)

    def see_halt(self, halt: Halt) -> None:
        self._seen = halt.text
        if self.expects(halt) and not self.outcome:
            self._decide(True, halt.text)

    def _see(self, columns: Columns) -> None:
        """No signal tells of a halt."""


class _Laps(Check):
    """Laps that end within the window count, each with its whole time."""

    def __init__(self, expectation: Expectation, signals: tuple[str, ...]) -> None:
        super().__init__(expectation, signals)
        self._timer, self._times = LapTimer(), list[float]()

    def _what(self) -> str:
        limit = self.demand.max_time
        return f"{self.demand.count}" + (f", each within {limit:g} s" if limit else "")

    def add(self, columns: Columns) -> None:
        lasted, ended = self._timer.add(columns)
        super().add({**columns, "lasted": lasted, "ended": ended.astype(float)})

    def _see(self, columns: Columns) -> None:
        limit, lasted = (self.demand.max_time or math.inf) + SLACK, columns["lasted"]
        for row in np.flatnonzero(columns["ended"]):
            self._times.append(lasted[row])
            if lasted[row] > limit:
                took = f"lap {columns['lap'][row]:g} took {lasted[row]:g} s"
                self._decide(False, f"{took}, ending at t = {columns['t'][row]:g} s")
                return
            if len(self._times) == self.demand.count:
                self._decide(True, f"in {', '.join(f'{each:g}' for each in self._times)} s")
                return
        progress = f"progress was {columns['progress'][-1]:.1f} m"
        self._seen = f"lap was {columns['lap'][-1]:g} and {progress} {_moment(columns, -1)}"
        if lasted.max() > limit:
            self._decide(False, f"a lap was not done within {limit:g} s: {self._seen}")


_KINDS: dict[str, type[Check]] = {
    **dict(zip(OVER_SIGNALS, (_Always, _Eventually, _Finally, _Rms), strict=True)),
    "reach": _Reach,
    "laps": _Laps,
    "halts": _Halts,
}


def check_for(expectation: Expectation, signals: tuple[str, ...]) -> Check:
    """Refuses one that names a signal which the vehicle does not have."""
    return _KINDS[expectation.kind](expectation, signals)
