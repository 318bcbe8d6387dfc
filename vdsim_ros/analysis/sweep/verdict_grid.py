"""The grid of a sweep's verdicts over its varied keys, for the report."""

import math
from dataclasses import replace
from itertools import product

from vdsim_ros.analysis.sweep.case import ERROR, FAILED, PASSED, CaseResult
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.analysis.sweep.table import as_text, link_of
from vdsim_ros.physics.traffic.lead import MOST_GAP
from vdsim_ros.runs.report.page import Cell, Page

_MOST_COLUMNS, _MOST_ROWS = 30, 200
_PALEST = 0.25  # the shade of the slowest impact or the narrowest gap


def _figures(results: list[CaseResult], name: str) -> list[float]:
    """Return one figure of each vehicle of some cases."""
    pairs = (pair for result in results for pair in result.figures.items())
    return [value for label, value in pairs if label.rpartition(".")[2] == name]


def _impact(results: list[CaseResult]) -> float:
    return max(_figures(results, "impact_speed"), default=0.0)


def _gap(results: list[CaseResult]) -> float | None:
    return min((gap for gap in _figures(results, "min_gap") if gap < MOST_GAP), default=None)


def _cell(results: list[CaseResult], count: int, fastest: float, widest: float) -> Cell:
    """Return the cell of a point that has `count` cases, of which these have ended."""
    verdicts = [result.verdict for result in results]
    impact, gap = _impact(results), _gap(results)
    figure = f"hit at {impact:.1f} m/s" if impact else "" if gap is None else f"gap {gap:.1f} m"
    if FAILED not in verdicts and ERROR in verdicts:
        return Cell(ERROR, "warning", 1.0)
    if FAILED not in verdicts and len(results) < count:
        return Cell("not run", "muted")
    words = verdicts[0] if count == 1 else f"{verdicts.count(PASSED)} of {count} passed"
    text = ", ".join(filter(None, (words, figure)))
    if FAILED in verdicts:
        share = impact / fastest if impact else 0.0 if fastest else 1.0
    else:
        share = 0.0 if impact else 1.0 if gap is None or not widest else gap / widest
    return Cell(text, "bad" if FAILED in verdicts else "good", _PALEST + (1 - _PALEST) * share)


def add_verdict_grid(page: Page, sweep: Sweep) -> None:
    """Add a table with a column for each value of the grid's last key, and a row for the others'.

    A cell stands for all the random samples at its point.
    """
    grid = sweep.plan.grid
    if not grid:
        return
    *row_keys, column_key = grid
    columns, rows = len(grid[column_key]), math.prod(len(grid[key]) for key in row_keys)
    page.heading("Verdicts")
    if columns > _MOST_COLUMNS or rows > _MOST_ROWS:
        page.paragraph(f"The grid of {rows} by {columns} points is too large to show.")
        return
    count = sweep.plan.count // (rows * columns)
    points = [
        [sweep.results[index] for index in range(first, first + count) if index in sweep.results]
        for first in range(0, sweep.plan.count, count)
    ]
    fastest, widest = max(map(_impact, points)), max(_gap(each) or 0.0 for each in points)
    cells = [replace(_cell(each, count, fastest, widest), link=link_of(each)) for each in points]
    labels = product(*(map(as_text, grid[key]) for key in row_keys))
    page.table(
        [*row_keys, *(f"{column_key} = {as_text(value)}" for value in grid[column_key])],
        ([*label, *cells[row * columns :][:columns]] for row, label in enumerate(labels)),
        left=len(row_keys),
    )
    if fastest or widest:
        page.paragraph("Red is darker for a faster impact, and green for a wider least gap.")
