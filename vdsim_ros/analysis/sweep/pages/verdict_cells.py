"""What some cases of a sweep come to, as a cell of a table: their worst verdict and figure."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from vdsim_ros.analysis.sweep.case import ERROR, FAILED, PASSED, CaseResult
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.physics.traffic.lead import MOST_GAP
from vdsim_ros.physics.traffic.safety import MOST_CLEARANCE
from vdsim_ros.runs.report.page import Cell, Tone

TONES: dict[str, Tone] = {PASSED: "good", FAILED: "bad", ERROR: "warning"}
SHADING = "Red is darker for a faster impact, and green for a wider least gap or clearance."
_PALEST = 0.25  # the shade of the slowest impact or the narrowest gap


class SafetyMargin(NamedTuple):
    """How a case came out: its impact speed, and the least room that it left."""

    impact: float = 0.0
    room: float = math.inf
    room_name: str = ""
    """This is `gap`, or `clearance` if nothing was ever in the path ahead."""

    @classmethod
    def of(cls, result: CaseResult) -> "SafetyMargin":
        """Return the worst figures among a case's vehicles."""
        impact = max(_figures(result, "impact_speed"), default=0.0)
        for name, most in (("gap", MOST_GAP), ("clearance", MOST_CLEARANCE)):
            if (room := min(_figures(result, f"min_{name}"), default=most)) < most:
                return cls(impact, room, name)
        return cls(impact)

    @property
    def words(self) -> str:
        """The figure that matters as a phrase, which is empty if there is none."""
        if self.impact:
            return f"hit at {self.impact:.1f} m/s"
        return self.room_name and f"{self.room_name} {self.room:.1f} m"


def _figures(result: CaseResult, name: str) -> list[float]:
    """Return one figure of each vehicle of a case."""
    if name in result.figures:
        return [result.figures[name]]
    return [value for label, value in result.figures.items() if label.rpartition(".")[2] == name]


class CaseGroup:
    """The cases with some indices, such as those at one point of a grid."""

    def __init__(self, sweep: Sweep, indices: Sequence[int]) -> None:
        ended = {index: sweep.results[index] for index in indices if index in sweep.results}
        margins = {index: SafetyMargin.of(result) for index, result in ended.items()}
        self.count, self.not_run = len(indices), len(indices) - len(ended)
        self.verdicts = Counter(result.verdict for result in ended.values())
        self.margin = min(margins.values(), key=_severity, default=SafetyMargin())
        """The figures of the fastest impact, or else of the narrowest miss."""
        self.worst = min(
            (index for index, result in ended.items() if result.verdict != PASSED),
            key=lambda index: (ended[index].verdict != FAILED, _severity(margins[index])),
            default=None,
        )
        """The index of the worst case that did not pass, if there is one."""
        self.link = ""
        """The first file that this case has kept, or else its entry on the page."""
        if self.worst is not None:
            self.link = next(iter(ended[self.worst].files.values()), f"#{anchor_of(self.worst)}")

    def cell(self, fastest: float, widest: float) -> Cell:
        """Return the group's cell. `fastest` and `widest` are the figures of the darkest shades."""
        verdicts, (impact, room, _) = self.verdicts, self.margin
        if not self.count:
            return Cell("ruled out", "muted")
        if verdicts[ERROR] and not verdicts[FAILED]:
            words = ERROR if self.count == 1 else f"{ERROR} in {verdicts[ERROR]} of {self.count}"
            return Cell(words, TONES[ERROR], 1.0, self.link)
        if self.not_run and not verdicts[FAILED]:
            return Cell("not run", "muted")
        verdict = FAILED if verdicts[FAILED] else PASSED
        words = verdict if self.count == 1 else f"{verdicts[PASSED]} of {self.count} passed"
        if verdict == FAILED:
            share = impact / fastest if fastest else 1.0
        else:
            share = 0.0 if impact else min(room / widest, 1.0) if widest else 1.0
        shade = _PALEST + (1 - _PALEST) * share
        return Cell(words, TONES[verdict], shade, self.link, self.margin.words)


def _severity(margin: SafetyMargin) -> tuple[float, float]:
    """Return what sorts the worst of some figures first."""
    return -margin.impact, margin.room


def shaded_cells(groups: Sequence[CaseGroup]) -> list[Cell]:
    """Return the cells of some groups, which are shaded on one scale."""
    fastest = max(each.margin.impact for each in groups)
    widest = max((each.margin.room for each in groups if each.margin.room_name), default=0.0)
    return [each.cell(fastest, widest) for each in groups]


def anchor_of(index: int) -> str:
    """Return the anchor of a case's entry in the list of those that did not pass."""
    return f"case-{index + 1}"
