"""The scatter of the verdicts of cases whose values were drawn at random."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from vdsim_ros.analysis.sweep.case import ERROR, FAILED, PASSED
from vdsim_ros.analysis.sweep.pages.influence import by_influence
from vdsim_ros.analysis.sweep.pages.verdict_cells import SafetyMargin
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.runs.charts.chart import Chart
from vdsim_ros.runs.report.page import Page

_SHADES = {
    PASSED: ("#8fd3b8", "#4fb68f", "#12966b", "#0a6547"),
    FAILED: ("#eda19c", "#dd6a63", "#c8322b", "#861a15"),
    ERROR: ("#e0a100",),
}
"""The colours of each verdict, from the slowest impact or the narrowest gap up."""
_BINS = 6  # of a key's values, by which its influence is judged
_MEANING = "A green dot passed, a red cross failed, and a yellow cross ended in an error."


def add_verdict_scatter(page: Page, sweep: Sweep, indices: Sequence[int], keys: list[str]) -> None:
    """Add a chart with a mark for each case, over the two of some numeric keys that matter most.

    With one key, the other axis has the room that a case left, or minus its impact speed.
    """
    if not (indices := [index for index in indices if index in sweep.results]):
        return
    values = np.array([[sweep.cases[index][key] for index in indices] for key in keys], float)
    ranks = values.argsort(kind="stable").argsort()
    first, *others = by_influence(sweep, indices, list(ranks * _BINS // len(indices)))
    margins = [SafetyMargin.of(sweep.results[index]) for index in indices]
    impacts = np.array([each.impact for each in margins])
    rooms = np.array([each.room if each.room_name else 0.0 for each in margins])
    if others:
        title, y = keys[others[0]], values[others[0]]
    elif impacts.any() or rooms.any():
        title = "Least gap or clearance (m), or minus the impact speed (m/s)"
        y = np.where(impacts > 0, -impacts, rooms)
    else:
        title, y = "Case", np.add(indices, 1)
    shares = {FAILED: impacts / (impacts.max() or 1), PASSED: rooms / (rooms.max() or 1)}
    marks = defaultdict(list)
    for place, index in enumerate(indices):
        shades = _SHADES[verdict := sweep.results[index].verdict]
        share = shares[verdict][place] if verdict in shares and shares[verdict].any() else 0.5
        marks[verdict, shades[min(int(share * len(shades)), len(shades) - 1)]].append(place)
    chart, size = Chart(title, keys[first], span=0), 8 if len(indices) < 500 else 4
    chart.x_padding = 0.04
    for (verdict, shade), places in sorted(marks.items(), reverse=True):  # failures lie on top
        draw = chart.dots if verdict == PASSED else chart.crosses
        draw(values[first][places], y[places], shade, size)
    chosen = f" These two of the {len(keys)} random keys matter most." if len(keys) > 2 else ""
    page.charts(_MEANING + chosen, [chart], 1, 390)
