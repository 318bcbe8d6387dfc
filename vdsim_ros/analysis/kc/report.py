"""K&C sweeps as a folder of CSV files and a page of charts."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vdsim_ros.analysis.kc.comparison import HEADER, INPUTS, TableComparison
from vdsim_ros.analysis.kc.drawing import outline
from vdsim_ros.analysis.kc.subject import Study
from vdsim_ros.analysis.kc.sweeps import LABELS, MM, Sweep
from vdsim_ros.errors import InputError
from vdsim_ros.folders import file_errors, write_atomically
from vdsim_ros.runs.page import MUTED, Cell, Page, color

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PAGE = "kc.html"
_CAPTIONS = {
    "bump": "Bump: both wheels rise together.",
    "roll": "Roll: the left wheel, with the right at the opposite travel. Positive roll lifts the "
    "body's left side, as in a left turn.",
    "steer": "Steer: the left wheel at design height. Positive is to the left.",
    "rack": "Rack: its movement along y, at design height.",
}
_VIEWS = {"From behind": (1, 2), "From the left": (0, 2), "From above": (1, 0)}
_COLUMNS = 4
_LEAST_RANGE = 0.01  # so that rounding noise is drawn flat


def _axis_label(column: str) -> str:
    return "{} ({})".format(*LABELS[column])


def design_rows(studies: Sequence[Study]) -> list[tuple[str, ...]]:
    """Each quantity at design height, with a column for each corner, under a header."""
    values: list[dict[str, float]] = []
    for study in studies:
        bump = study.sweeps["bump"]
        row = int(abs(bump["travel_mm"]).argmin())
        near = slice(row - 1, row + 2)
        found = {
            _axis_label(name): column[row]
            for name, column in bump.items()
            if not name.startswith(("travel", "wc_")) and "_change" not in name
        }
        for label, name in (
            ("Camber gain (°/m)", "camber_deg"),
            ("Bump steer (°/m)", "toe_in_deg"),
        ):
            found[label] = np.gradient(bump[name][near], bump["travel_mm"][near])[1] * MM
        if steer := study.sweeps.get("steer"):
            half = steer["steer_deg"][-1] / 2
            share = np.interp(half, steer["steer_deg"], steer["ackermann_percent"])
            found["Ackermann at half lock (%)"] = float(share)
        values.append(found)
    found_labels = dict.fromkeys(label for found in values for label in found)
    labels = sorted(found_labels, key=lambda label: label.startswith("Anti"))
    return [("At design height", *(study.name for study in studies))] + [
        (label, *(f"{round(each[label], 2) + 0:.2f}" if label in each else "" for each in values))
        for label in labels
    ]


def _finish(axes: "Axes", along: str, column: str) -> None:
    axes.set(title=_axis_label(column), xlabel=_axis_label(along))
    low, high = axes.get_ylim()
    if high - low < _LEAST_RANGE:
        axes.set_ylim((low + high - _LEAST_RANGE) / 2, (low + high + _LEAST_RANGE) / 2)


def _charts(page: Page, caption: str, charts: list[tuple[str, str, list[Sweep]]]) -> None:
    """Each chart is a column along another: our line, and then any other program's points."""
    columns = 3 if len(charts) % 3 == 0 and len(charts) % _COLUMNS else _COLUMNS
    with page.figure(caption, math.ceil(len(charts) / columns), columns, 1.6) as grid:
        for axes, (along, column, sweeps) in zip(grid, charts, strict=False):
            for sweep, style in zip(sweeps, ("-", "."), strict=False):
                axes.plot(sweep[along], sweep[column], style)
            _finish(axes, along, column)
        for axes in grid[len(charts) :]:
            axes.remove()


def _draw(page: Page, study: Study) -> None:
    linkage, radius = study.linkage, study.mounting.radius if study.mounting else None
    design = outline(linkage, radius=radius)
    raised = outline(linkage, study.sweeps["bump"]["travel_mm"][-1] / MM)
    kinds = ("arms and links", "tie rod", "spring or strut", "upright")
    colors = {kind: color(index) for index, kind in enumerate(kinds)} | {"wheel": MUTED}
    page.legend({kind: colors[kind] for kind in design})
    caption = "As a left corner, in mm from the wheel centre; faint lines are at full bump."
    with page.figure(caption, 1, len(_VIEWS), 3.0) as grid:
        for axes, (view, (across, up)) in zip(grid, _VIEWS.items(), strict=True):
            for lines, alpha in ((raised, 0.2), (design, 1.0)):
                for kind, line in ((name, each) for name in lines for each in lines[name]):
                    style = "-" if kind == "wheel" else "o-"
                    x, y = line[:, across] * MM, line[:, up] * MM
                    axes.plot(x, y, style, color=colors[kind], alpha=alpha, markersize=3)
            axes.set(title=view, xlabel="xyz"[across], ylabel="xyz"[up])
            axes.set_aspect("equal", adjustable="datalim")
            axes.margins(0.06)
            axes.invert_xaxis()


def _show_study(page: Page, study: Study) -> None:
    page.heading(f"{study.name.capitalize()}: {study.linkage.part.layout.replace('_', ' ')}")
    _draw(page, study)
    forces = []
    for name, sweep in study.sweeps.items():
        along, *columns = sweep
        hidden = ("travel", "wc_") if study.mounting else "wc_z"
        charts = [(along, each, [sweep]) for each in columns if not each.startswith(hidden)]
        if name in _CAPTIONS:
            _charts(page, _CAPTIONS[name], charts)
        else:
            forces += charts
    if any(np.ptp(sweep[column]) for _, column, (sweep,) in forces):
        _charts(page, "Compliance: the left wheel at design height.", forces)
    elif forces:
        page.paragraph("It has no compliance, so forces change neither its toe nor its camber.")


def _show_comparison(page: Page, comparison: TableComparison) -> None:
    name, passed = comparison.path.name, comparison.passed
    page.heading(f"Compared with {name}")
    page.notice("Within tolerance" if passed else "Beyond tolerance", "good" if passed else "bad")
    page.table(
        [*HEADER, ""],
        [
            [*each.cells(), Cell("ok", "good") if each.passed else Cell("beyond", "bad")]
            for each in comparison.differences
        ],
    )
    page.legend({"vdsim": color(0), name: color(1)})
    for along, held in (INPUTS, INPUTS[::-1]):
        swept, other = comparison.theirs[along], comparison.theirs[held]
        rows = np.flatnonzero(other == other[abs(other).argmin()])
        rows = rows[swept[rows].argsort()]
        if np.ptp(swept[rows]):
            both = [
                {column: values[rows] for column, values in sweep.items()}
                for sweep in (comparison.ours, comparison.theirs)
            ]
            charts = [(along, each.column, both) for each in comparison.differences]
            _charts(page, f"The rows with {held} at {other[rows[0]]:g}.", charts)


def kc_page(
    title: str, studies: Sequence[Study], comparison: TableComparison | None = None
) -> Page:
    page = Page("Kinematics and compliance", title)
    header, *rows = design_rows(studies)
    page.table(header, rows)
    if comparison:
        _show_comparison(page, comparison)
    for study in studies:
        _show_study(page, study)
    return page


def _csv(sweep: Sweep) -> bytes:
    rows = np.column_stack(list(sweep.values())).round(7) + 0.0
    cells = [[f"{value:.10g}" if np.isfinite(value) else "" for value in row] for row in rows]
    return "".join(",".join(row) + "\n" for row in [list(sweep), *cells]).encode()


def write_folder(
    folder: Path,
    title: str,
    studies: Sequence[Study],
    comparison: TableComparison | None,
    overwrite: bool,
) -> None:
    files = {
        folder / f"{study.name}_{name}.csv": _csv(sweep)
        for study in studies
        for name, sweep in study.sweeps.items()
    }
    with file_errors(folder):
        for path in [folder / PAGE, *files]:
            if comparison and path.exists() and path.samefile(comparison.path):
                raise InputError(f"{path}: is the table to compare with; choose another folder")
            if path.exists() and not overwrite:
                raise InputError(f"{path}: exists; choose another folder, or pass --overwrite")
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            write_atomically(path, content)
    kc_page(title, studies, comparison).write(folder / PAGE)
