"""The grid of a scene's verdicts over its varied keys, for the report."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import PureWindowsPath
from typing import NamedTuple

from vdsim_ros.analysis.sweep.pages.influence import by_influence
from vdsim_ros.analysis.sweep.pages.verdict_cells import CaseGroup, shaded_cells
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.analysis.sweep.suite.distribution_cases import GridAxis
from vdsim_ros.runs.report.page import Page


class GridLayout(NamedTuple):
    """The largest grid that is drawn in full, and how it is worded."""

    most_columns: int
    most_rows: int
    is_narrow: bool
    """Whether the columns' key is named only once, and a cell's figure has a line of its own."""


SCENE_LAYOUT, SUITE_LAYOUT = GridLayout(30, 200, False), GridLayout(12, 60, True)
_PROJECTED = 12, 20  # the most columns and rows of a projection


class _GridSide(NamedTuple):
    """An axis as it is drawn: its title, its labels, and the place of each case among those."""

    title: str
    labels: list[str]
    places: list[int]

    def merged(self, most: int) -> "_GridSide":
        """Return the side with at most so many labels, each of which stands for some neighbours."""
        size = math.ceil(len(self.labels) / most)
        runs = (self.labels[first : first + size] for first in range(0, len(self.labels), size))
        labels = [f"{run[0]} to {run[-1]}" if len(run) > 1 else run[0] for run in runs]
        return _GridSide(self.title, labels, [place // size for place in self.places])


def _side(sweep: Sweep, indices: Sequence[int], axis: GridAxis) -> _GridSide:
    positions = [axis.position(sweep.cases[index]) for index in indices]
    places = {
        each: place for place, each in enumerate(dict.fromkeys([*axis.positions, *positions]))
    }
    labels = [", ".join(each) for each in places]
    shorter = [", ".join(map(_without_folders, each)) for each in places]
    labels = shorter if len(set(shorter)) == len(labels) else labels
    return _GridSide(", ".join(axis.keys), labels, [places[each] for each in positions])


def _without_folders(text: str) -> str:
    """Return the name of a road's file, and any other text as it is."""
    return PureWindowsPath(text).name if text.lower().endswith(".xodr") else text


def add_verdict_grid(
    page: Page, sweep: Sweep, indices: Sequence[int], axes: Sequence[GridAxis], layout: GridLayout
) -> list[int]:
    """Add the grid of some cases, and return those to whose entries on the page its cells link.

    The last axis that is short enough gives the columns, and the others give the rows. A grid that
    is too large is projected onto two axes. A cell stands for all the cases at its point.
    """
    rows = [_side(sweep, indices, axis) for axis in axes]
    fitting = [place for place, each in enumerate(rows) if len(each.labels) <= layout.most_columns]
    columns = rows.pop(fitting[-1]) if fitting else None
    sentences = []
    if math.prod(len(each.labels) for each in rows) > layout.most_rows:
        sides = [*rows, *([columns] if columns else [])]
        rows, columns = _projection(sweep, indices, sides)
        points = math.prod(len(each.labels) for each in sides)
        chosen = " over the two keys that matter most" if len(sides) > 2 else ""
        sentences.append(f"The grid has {points} points, so each cell sums up several{chosen}.")
    if columns is None:
        columns = _GridSide("", ["verdict"], [0] * len(indices))
    elif not layout.is_narrow:
        columns = columns._replace(labels=[f"{columns.title} = {each}" for each in columns.labels])
    else:
        sentences.append(f"The columns are values of {columns.title}.")
    if sentences:
        page.paragraph(" ".join(sentences))
    return _add_table(page, sweep, indices, [*rows, columns], layout)


def _projection(
    sweep: Sweep, indices: Sequence[int], sides: list[_GridSide]
) -> tuple[list[_GridSide], _GridSide | None]:
    """Return the rows and the columns of the two sides that matter most. The longer gives rows."""
    most_columns, most_rows = _PROJECTED
    order = by_influence(sweep, indices, [each.merged(most_columns).places for each in sides])
    longer, *shorter = sorted((sides[place] for place in order[:2]), key=lambda s: -len(s.labels))
    return [longer.merged(most_rows)], shorter[0].merged(most_columns) if shorter else None


def _add_table(
    page: Page, sweep: Sweep, indices: Sequence[int], sides: list[_GridSide], layout: GridLayout
) -> list[int]:
    """Add the table whose last side gives the columns, and return what `add_verdict_grid` does."""
    (*rows, columns), members = sides, defaultdict(list)
    for index, point in zip(indices, zip(*(s.places for s in sides), strict=True), strict=True):
        members[point].append(index)
    points = product(*(range(len(each.labels)) for each in sides))
    groups = [CaseGroup(sweep, members[point]) for point in points]
    cells, width = shaded_cells(groups), len(columns.labels)
    if not layout.is_narrow:
        cells = [replace(c, text=f"{c.text}, {c.note}", note="") if c.note else c for c in cells]
    labels = product(*(each.labels for each in rows))
    page.table(
        [*(each.title for each in rows), *columns.labels],
        ([*label, *cells[row * width : (row + 1) * width]] for row, label in enumerate(labels)),
        left=len(rows),
    )
    return [each.worst for each in groups if each.worst is not None and each.link[0] == "#"]
