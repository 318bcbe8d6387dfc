"""The conditions of which a trigger is made. Each kind is one class.

A condition is judged on many ticks at once. One that remembers earlier ticks keeps that in the
storyboard's `Progress`, under its own `slot`, so that a snapshot or an undone move has it too.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.sensing.objects import HALF_LENGTH, HALF_WIDTH, MIDDLE, X, Y
from vdsim_ros.sim.scenario.history import TickHistory
from vdsim_ros.sim.scenario.progress import Progress
from vdsim_ros.sim.traffic.overlaps import separations

Flags = NDArray[np.bool_]
"""These tell for each tick of a history whether something holds."""


class Condition(ABC):
    """Something that holds, or does not, at each tick."""

    @abstractmethod
    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        """Judge the next ticks. Each tick of a run is judged once, and in order."""


@dataclass(frozen=True)
class Range:
    """Inclusive bounds, either of which may be infinite."""

    low: float
    high: float

    def has(self, values: Doubles) -> Flags:
        """Tell which values lie within the bounds. NaN does not."""
        return np.asarray((values >= self.low) & (values <= self.high))


@dataclass(frozen=True)
class TimeWithin(Condition):
    """The simulated time is within bounds."""

    bounds: Range

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        return self.bounds.has(history.times)


@dataclass(frozen=True)
class SignalWithin(Condition):
    """A signal of a vehicle or an actor is within bounds."""

    who: str
    signal: str
    bounds: Range

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        return self.bounds.has(history.signal(self.who, self.signal))


@dataclass(frozen=True)
class DistanceWithin(Condition):
    """The distance from a vehicle or an actor to another, or to a point, is within bounds."""

    who: str
    to: str | tuple[float, float]
    between_outlines: bool
    """If this is false, the distance is between origins, in plan view."""
    bounds: Range

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        own = history.table_rows(self.who)
        other = history.table_rows(self.to) if isinstance(self.to, str) else own
        if own is None or other is None:
            return np.zeros(len(history), bool)
        if not isinstance(self.to, str):
            other = own.copy()
            other[:, [MIDDLE, HALF_LENGTH, HALF_WIDTH, X, Y]] = 0.0, 0.0, 0.0, *self.to
        if self.between_outlines:
            return self.bounds.has(separations(own, other))
        return self.bounds.has(np.hypot(own[:, X] - other[:, X], own[:, Y] - other[:, Y]))


@dataclass(frozen=True, eq=False)
class InRegion(Condition):
    """The origin of a vehicle or an actor is inside a polygon, by the even-odd rule."""

    who: str
    corners: Doubles

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        x, y = (history.signal(self.who, name)[:, None] for name in "xy")
        (x0, y0), (x1, y1) = self.corners.T, np.roll(self.corners, -1, axis=0).T
        spans = (y < y0) != (y < y1)
        is_left = ((x - x0) * (y1 - y0) < (y - y0) * (x1 - x0)) == (y1 > y0)
        return np.asarray(np.count_nonzero(spans & is_left, axis=1) % 2 == 1)


@dataclass(frozen=True)
class EventComplete(Condition):
    """An event has fired, and the changes that it began are over."""

    event: str
    changes: tuple[tuple[str, int], ...]
    """Each has a name, and the kernel's bit for the kind of change."""
    slot: int

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        count = len(progress.fired.get(self.event, ()))
        complete = np.full(len(history), count > 0)
        if count and progress.memory.get(self.slot) != count:
            for who, change in self.changes:
                complete &= ~history.is_changing(who, change)
            complete = np.logical_or.accumulate(complete)
            progress.memory[self.slot] = count if complete[-1] else None
        return complete


@dataclass(frozen=True)
class AllOf(Condition):
    """All of some conditions hold at the same tick."""

    conditions: tuple[Condition, ...]

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        flags = [each.holds(history, progress) for each in self.conditions]
        return np.asarray(np.logical_and.reduce(flags))


@dataclass(frozen=True)
class AnyOf(Condition):
    """At least one of some conditions holds."""

    conditions: tuple[Condition, ...]

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        flags = [each.holds(history, progress) for each in self.conditions]
        return np.asarray(np.logical_or.reduce(flags))


@dataclass(frozen=True)
class Rising(Condition):
    """A condition holds, and did not at the tick before. Before the first tick it did not."""

    condition: Condition
    slot: int

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        now = self.condition.holds(history, progress)
        before = np.r_[progress.memory.get(self.slot, False), now[:-1]]
        progress.memory[self.slot] = bool(now[-1])
        return np.asarray(now & ~before)


@dataclass(frozen=True)
class Edge(Condition):
    """A condition has begun or ceased to hold at this tick, which is not the first judged."""

    condition: Condition
    rising: bool
    falling: bool
    slot: int

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        now = self.condition.holds(history, progress)
        before = np.concatenate([[progress.memory.get(self.slot, now[0])], now[:-1]])
        progress.memory[self.slot] = bool(now[-1])
        return np.asarray((now != before) & np.where(now, self.rising, self.falling))


@dataclass(frozen=True)
class Lasting(Condition):
    """A condition holds, and has done so since a number of ticks ago."""

    condition: Condition
    ticks: int
    slot: int

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        now, indices = self.condition.holds(history, progress), np.arange(len(history))
        last_false = np.where(now, -1 - progress.memory.get(self.slot, 0), indices)
        held = indices - np.maximum.accumulate(last_false)
        progress.memory[self.slot] = int(held[-1])
        return np.asarray(held > self.ticks)


@dataclass(frozen=True)
class Always(Condition):
    """This holds at every tick, or with a false `value` at none."""

    value: bool = True

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        return np.full(len(history), self.value)


@dataclass(frozen=True)
class Delayed(Condition):
    """A condition held a number of ticks ago."""

    condition: Condition
    ticks: int
    slot: int

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        # The memory is the value that comes out now, the one that went in last, and the ticks from
        # now at which the output changes.
        output, latest, flips = progress.memory.get(self.slot, (False, False, np.zeros(0, int)))
        now, count = self.condition.holds(history, progress), len(history)
        flips = np.r_[flips, np.flatnonzero(now != np.r_[latest, now[:-1]]) + self.ticks]
        flags = output != (np.searchsorted(flips, np.arange(count), side="right") % 2 == 1)
        progress.memory[self.slot] = bool(flags[-1]), bool(now[-1]), flips[flips >= count] - count
        return np.asarray(flags)
