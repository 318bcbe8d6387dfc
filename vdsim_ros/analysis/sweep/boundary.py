"""The search for the value of one key at which the verdict changes, at each point of a sweep.

The key first takes `PROBES` evenly spaced values. Each interval whose ends differ in their verdicts
is then halved `HALVINGS` times. So two changes that lie within one first interval are missed.

A value that a scenario's constraints rule out is not run. The last allowed value before it is run
instead, so that a change close to a constraint is found too.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from vdsim_ros.analysis.sweep.case import ERROR
from vdsim_ros.analysis.sweep.plan import HALVINGS, PROBES, Plan, check_count, parse_range
from vdsim_ros.analysis.sweep.running import CaseOrigin, Sweep
from vdsim_ros.analysis.sweep.table import CaseColumns
from vdsim_ros.errors import InputError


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

    origin: CaseOrigin
    point: dict[str, Any]
    changes: list[VerdictChange]
    verdicts: dict[float, str]
    """The verdict at each value of the key, which is empty for a case that was not run."""
    ruled_out: list[float]
    """The values that would have been tried, but break a constraint."""

    @property
    def words(self) -> str:
        """The finding as a phrase."""
        found = [f"{each.below} below and {each.above} above" for each in self.changes[:1]]
        if len(self.changes) > 1:
            found = [f"{len(self.changes)} changes"]
        verdicts = list(self.verdicts.values())
        doubts = [f"{count} {text}" for each, text in _DOUBTS if (count := verdicts.count(each))]
        unchanged = "no change was found" if doubts else f"no change: all {verdicts[0]}"
        if self.ruled_out:
            doubts.append("constraints rule out part of the range")
        return "; ".join([*(found or [unchanged]), *doubts])


FINDING_COLUMNS = *VerdictChange._fields, "finding"
_DOUBTS = (ERROR, "ended in an error"), ("", "not run")


@dataclass(frozen=True)
class Boundary:
    """A key, and the range in which to search it."""

    key: str
    low: float
    high: float

    @cached_property
    def probes(self) -> list[float]:
        """The values that the key takes first."""
        step = (self.high - self.low) / (PROBES - 1)
        return [_rounded(self.low + index * step) for index in range(PROBES)]

    def added_to(self, plan: Plan) -> Plan:
        """Return a plan in which the key also takes its first values, at each point."""
        if self.key.removesuffix("_deg") in (key.removesuffix("_deg") for key in plan.keys):
            raise InputError(f"--boundary: {self.key}: this key is varied twice")
        plan = replace(plan, grid={**plan.grid, self.key: self.probes}, boundary=self.key)
        check_count(plan.searched_count)
        return plan

    def findings(self, sweep: Sweep) -> list[PointFinding]:
        """Return what the sweep's cases so far show at each point of each scene with the key."""
        points: dict[tuple[CaseOrigin, str], tuple[dict[str, Any], dict[float, str]]] = {}
        for index, case in enumerate(sweep.cases):
            if (origin := sweep.origin(index)).scene.plan.boundary:
                point = {key: value for key, value in case.items() if key != self.key}
                _, verdicts = points.setdefault((origin, repr(point)), (point, {}))
                result = sweep.results.get(index)
                verdicts[case[self.key]] = result.verdict if result else ""
        found = []
        for (origin, _), (point, verdicts) in points.items():
            finding = PointFinding(origin, point, list(_changes(verdicts)), verdicts, [])
            middles = (_rounded(each.value) for each in finding.changes)
            finding.ruled_out.extend(each for each in self.probes if each not in verdicts)
            finding.ruled_out.extend(each for each in middles if not self._allows(finding, each))
            found.append(finding)
        return found

    def extend(self, sweep: Sweep) -> bool:
        """Add the cases that narrow the search further, and tell whether there were any."""
        before = len(sweep.cases)
        for finding in self.findings(sweep):
            if ERROR not in finding.verdicts.values():
                for value in self._next_values(finding):
                    sweep.add_case(finding.origin, {**finding.point, self.key: value})
        return len(sweep.cases) > before

    def _allows(self, finding: PointFinding, value: float) -> bool:
        """Tell whether the scenario's constraints allow a value at a point."""
        scene, number = finding.origin
        return not scene.violations(number, {**finding.point, self.key: value})

    def _middle(self, first: float, second: float) -> float | None:
        """Return the middle of an interval, or None if that is narrow enough."""
        narrowest = 1.5 * (self.high - self.low) / (PROBES - 1) / 2**HALVINGS
        middle = _rounded((first + second) / 2)
        return middle if abs(second - first) > narrowest and middle not in (first, second) else None

    def _next_values(self, finding: PointFinding) -> Iterator[float]:
        """Yield the middle of each change, and the last allowed value before a ruled-out one."""
        verdicts = finding.verdicts
        for low, high in pairwise(sorted({*verdicts, *finding.ruled_out})):
            if low in verdicts and high in verdicts:
                if (
                    verdicts[low] != verdicts[high]
                    and (middle := self._middle(low, high)) is not None
                ):
                    yield middle
            elif low in verdicts or high in verdicts:
                tried, outside = (low, high) if low in verdicts else (high, low)
                inside = tried
                while (middle := self._middle(inside, outside)) is not None:
                    is_allowed = self._allows(finding, middle)
                    inside, outside = (middle, outside) if is_allowed else (inside, middle)
                if self._middle(tried, inside) is not None:
                    yield inside


def _rounded(value: float) -> float:
    return float(f"{value:.13g}")


def _changes(verdicts: dict[float, str]) -> Iterator[VerdictChange]:
    judged = sorted((value, each) for value, each in verdicts.items() if each not in ("", ERROR))
    for (low, below), (high, above) in pairwise(judged):
        if below != above:
            yield VerdictChange(low, high, below, above)


def parse_boundary(text: str) -> Boundary:
    """Parse the `KEY=LOW:HIGH` of `--boundary`."""
    return Boundary(*parse_range("--boundary", text))


def finding_cells(finding: PointFinding) -> list[list[Any]]:
    """Return the value and `FINDING_COLUMNS` of each change, or one row for a point without any."""
    found = [[each.value, *each] for each in finding.changes] or [[None] * 5]
    return [[*each, finding.words] for each in found]


def boundary_table(boundary: Boundary, sweep: Sweep) -> tuple[list[str], list[list[Any]]]:
    """Return a header, and a row for each change and for each point that has none."""
    columns = CaseColumns(sweep, FINDING_COLUMNS, but=boundary.key)
    rows = [
        [*columns.cells(finding.origin, finding.point), *cells]
        for finding in boundary.findings(sweep)
        for cells in finding_cells(finding)
    ]
    return [*columns.header, boundary.key, *FINDING_COLUMNS], rows
