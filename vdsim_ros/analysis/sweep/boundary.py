"""The search for the value of one key at which the verdict changes, at each point of a sweep.

The key first takes `PROBES` evenly spaced values. Each interval whose ends differ in their verdicts
is then halved `HALVINGS` times. So two changes that lie within one first interval are missed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

from vdsim_ros.analysis.sweep.case import ERROR
from vdsim_ros.analysis.sweep.plan import MOST_CASES, Plan, parse_range
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.analysis.sweep.table import as_cell
from vdsim_ros.errors import InputError

PROBES, HALVINGS = 9, 7


class VerdictChange(NamedTuple):
    """Two neighbouring values of the key whose cases differ in their verdicts."""

    low: float
    high: float
    below: str
    """The verdict at `low`."""
    above: str

    @property
    def value(self) -> float:
        """The middle of the two."""
        return (self.low + self.high) / 2


class PointFinding(NamedTuple):
    """What the search has found at one point of the other keys."""

    point: dict[str, Any]
    changes: list[VerdictChange]
    verdicts: list[str]
    """The verdict of each of the point's cases, which is empty for one that was not run."""

    @property
    def words(self) -> str:
        """The finding as a phrase."""
        found = [f"{each.below} below and {each.above} above" for each in self.changes[:1]]
        if len(self.changes) > 1:
            found = [f"{len(self.changes)} changes"]
        doubts = [
            f"{count} {text}"
            for verdict, text in _DOUBTS
            if (count := self.verdicts.count(verdict))
        ]
        if not (found or doubts):
            return f"no change: all {self.verdicts[0]}"
        return "; ".join([*(found or ["no change was found"]), *doubts])


_DOUBTS = (ERROR, "ended in an error"), ("", "not run")


@dataclass(frozen=True)
class Boundary:
    """A key, and the range in which to search it."""

    key: str
    low: float
    high: float

    def added_to(self, plan: Plan) -> Plan:
        """Return a plan in which the key also takes its first values, at each point."""
        if self.key.removesuffix("_deg") in (key.removesuffix("_deg") for key in plan.keys):
            raise InputError(f"--boundary: {self.key}: this key is varied twice")
        if (count := plan.count * (PROBES + HALVINGS)) > MOST_CASES:
            raise InputError(f"that makes {count:,} cases; the most is {MOST_CASES:,}")
        step = (self.high - self.low) / (PROBES - 1)
        values = [float(f"{self.low + index * step:.13g}") for index in range(PROBES)]
        return replace(plan, grid={**plan.grid, self.key: values}, boundary=self.key)

    def findings(self, sweep: Sweep) -> list[PointFinding]:
        """Return what the sweep's cases so far show at each point."""
        points: dict[str, dict[str, Any]] = {}
        verdicts: dict[str, dict[float, str]] = {}
        for index, case in enumerate(sweep.cases):
            point = {key: value for key, value in case.items() if key != self.key}
            points.setdefault(repr(point), point)
            verdict = sweep.results[index].verdict if index in sweep.results else ""
            verdicts.setdefault(repr(point), {})[case[self.key]] = verdict
        return [
            PointFinding(point, list(_changes(verdicts[name])), list(verdicts[name].values()))
            for name, point in points.items()
        ]

    def extend(self, sweep: Sweep) -> bool:
        """Add a case midway within each change that is still too wide, and tell whether any was."""
        narrowest = 1.5 * (self.high - self.low) / (PROBES - 1) / 2**HALVINGS
        cases = [
            {key: {**finding.point, self.key: middle}[key] for key in sweep.plan.keys}
            for finding in self.findings(sweep)
            if ERROR not in finding.verdicts
            for change in finding.changes
            if change.high - change.low > narrowest
            and change.low < (middle := float(f"{change.value:.13g}")) < change.high
        ]
        sweep.cases += cases
        return bool(cases)


def _changes(verdicts: dict[float, str]) -> Iterator[VerdictChange]:
    judged = sorted((value, each) for value, each in verdicts.items() if each not in ("", ERROR))
    for (low, below), (high, above) in pairwise(judged):
        if below != above:
            yield VerdictChange(low, high, below, above)


def parse_boundary(text: str) -> Boundary:
    """Parse the `KEY=LOW:HIGH` of `--boundary`."""
    return Boundary(*parse_range("--boundary", text))


def boundary_table(boundary: Boundary, sweep: Sweep) -> tuple[list[str], list[list[Any]]]:
    """Return a header, and a row for each change and for each point that has none."""
    others = [key for key in sweep.plan.keys if key != boundary.key]
    rows = []
    for finding in boundary.findings(sweep):
        found = [[each.value, *each] for each in finding.changes] or [[None] * 5]
        rows += [[*map(as_cell, finding.point.values()), *each, finding.words] for each in found]
    return [*others, boundary.key, *VerdictChange._fields, "finding"], rows
