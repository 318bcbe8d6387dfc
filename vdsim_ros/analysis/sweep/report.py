"""The output of a sweep: its tables, and a page with its verdicts and its figures."""

import shlex
from pathlib import Path
from typing import Any

from vdsim_ros.analysis.sweep.boundary import Boundary, boundary_table
from vdsim_ros.analysis.sweep.case import ERROR, FAILED, PASSED
from vdsim_ros.analysis.sweep.case_commands import CaseCommand
from vdsim_ros.analysis.sweep.files import BOUNDARY_TABLE, CASE_COMMANDS, JUNIT_FILE
from vdsim_ros.analysis.sweep.journal import REPORT, TABLE
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.analysis.sweep.table import (
    as_csv,
    as_junit,
    as_text,
    csv_of,
    figure_names,
    table_of,
    tally,
)
from vdsim_ros.analysis.sweep.verdict_grid import add_verdict_grid
from vdsim_ros.errors import SimulationError
from vdsim_ros.folders import file_errors, write_together
from vdsim_ros.runs.charts.chart import Chart
from vdsim_ros.runs.report.page import COLORS, INK, Cell, Page, Tone, color

_MOST_CHARTED = 6  # figures; twice as many if they were asked for
_MOST_ROWS = 1000
_USUAL_COLUMNS = 3  # of charts
_VERDICT_COLORS = {PASSED: "#12966b", FAILED: "#c8322b"}
_TONES: dict[str, Tone] = {PASSED: "good", FAILED: "bad", ERROR: "warning"}


def write_results(
    sweep: Sweep, folder: Path, boundary: Boundary | None = None, alone: CaseCommand | None = None
) -> None:
    """Write the page, the table and junit.xml, and the table of a `boundary` that was sought.

    With `alone`, also write the commands that run each case alone.
    """
    facts = {"over": ", ".join(sweep.plan.keys), "with": shlex.join(sweep.command)}
    subtitle = ", ".join(f"{word} {text}" for word, text in facts.items() if text)
    page = Page(f"Sweep of {sweep.name}", subtitle)
    passed = sum(result.verdict == PASSED for result in sweep.results.values())
    page.notice(tally(sweep), "good" if passed == len(sweep.cases) else "bad")
    contents = {TABLE: as_csv(sweep), JUNIT_FILE: as_junit(sweep)}
    if alone:
        contents[CASE_COMMANDS] = alone.file_content(sweep.cases)
    if boundary:
        _boundary(page, sweep, boundary)
        contents[BOUNDARY_TABLE] = csv_of(*boundary_table(boundary, sweep))
    add_verdict_grid(page, sweep)
    _charts(page, sweep)
    _table(page, sweep)
    contents[REPORT] = page.content()
    with file_errors(folder, SimulationError):
        write_together({folder / name: content for name, content in contents.items()})


def _boundary(page: Page, sweep: Sweep, boundary: Boundary) -> None:
    """Add where the verdict changes as a table, and as a chart over each other numeric key."""
    page.heading(f"Where the verdict changes with {boundary.key}")
    header, rows = boundary_table(boundary, sweep)
    findings, charts = boundary.findings(sweep), []
    for key in (key for key in findings[0].point if _numeric(sweep, key)):
        chart = Chart(boundary.key, key, span=0)
        chart.x_padding = 0.04
        for verdict, draw in ((PASSED, chart.dots), (FAILED, chart.crosses)):
            cases = [
                sweep.cases[index]
                for index, result in sweep.results.items()
                if result.verdict == verdict and index < sweep.plan.count
            ]
            draw(
                [case[key] for case in cases],
                [case[boundary.key] for case in cases],
                _VERDICT_COLORS[verdict],
                5,
            )
        edge = sorted(
            (each.point[key], change.value) for each in findings for change in each.changes
        )
        x, y = [x for x, _ in edge], [y for _, y in edge]
        if len(findings[0].point) == 1 and all(len(each.changes) == 1 for each in findings):
            chart.line(x, y, INK, 1.8)
        chart.dots(x, y, INK, 7)
        charts.append(chart)
    if charts:
        caption = "A black dot is a change. The green dots passed, and the red crosses failed."
        page.charts(caption, charts, min(len(charts), _USUAL_COLUMNS), 330)
    page.table(header, ([*map(short, row)] for row in rows[:_MOST_ROWS]), left=0)


def _charted(sweep: Sweep) -> list[str]:
    """Return the figures to chart: those of `--metric`, or else the first few that vary."""
    names, asked = figure_names(sweep), {metric.name for metric in sweep.metrics}
    if asked:
        return [name for name in names if name.rpartition(".")[2] in asked][: 2 * _MOST_CHARTED]
    figures = [result.figures for result in sweep.results.values() if result.figures]
    varying = [name for name in names if len({each.get(name) for each in figures}) > 1]
    return (varying or names)[:_MOST_CHARTED]


def _charts(page: Page, sweep: Sweep) -> None:
    """Add a chart of each chosen figure over each varied key."""
    plan, names = sweep.plan, _charted(sweep)
    # One key with few values gets the colours. With two keys in all, it needs no axis of its own.
    few = [key for key, values in plan.grid.items() if 1 < len(values) <= len(COLORS)]
    few.sort(key=lambda key: (_numeric(sweep, key), len(plan.grid[key])))
    color_key = few[0] if few and len(plan.keys) > 1 else None
    axis_keys = [key for key in plan.keys if key != color_key or len(plan.keys) > 2]
    groups: dict[str, list[int]] = {}
    for index in sorted(sweep.results):
        label = f"{color_key} = {as_text(sweep.cases[index][color_key])}" if color_key else ""
        groups.setdefault(label, []).append(index)
    if color_key and names:
        page.legend({label: color(number) for number, label in enumerate(groups)})

    joined = len(axis_keys) == 1 and not plan.samples
    charts = [
        _chart(sweep, name, key, list(groups.values()), joined)
        for name in names
        for key in axis_keys
    ]
    if not charts:
        return
    row_per_figure = 1 < len(axis_keys) <= _USUAL_COLUMNS + 1
    columns = min(len(charts), len(axis_keys) if row_per_figure else _USUAL_COLUMNS)
    height = 270 if columns > 1 else 390
    height += 50 * any(chart.categories for chart in charts)  # their names may be slanted
    caption = "A dot is a case that passed, and a cross one that failed."
    page.charts(caption, charts, columns, height)


def _numeric(sweep: Sweep, key: str) -> bool:
    values = sweep.plan.grid.get(key) or sweep.plan.samples[key]
    return all(type(value) in (int, float) for value in values)


def _chart(sweep: Sweep, name: str, key: str, groups: list[list[int]], joined: bool) -> Chart:
    """Chart the figure `name` over a key, with a colour for each group of cases.

    If `joined`, a line connects each group's cases along a numeric key.
    """
    numeric, results = _numeric(sweep, key), sweep.results
    labels = [] if numeric else list(dict.fromkeys(as_text(case[key]) for case in sweep.cases))
    chart = Chart(name, key, span=0)
    chart.x_padding = 0.04
    chart.categories = [label if len(label) < 18 else f"…{label[-16:]}" for label in labels]
    size = 5.5 if len(results) < 200 else 3

    def points(indices: list[int], verdict: str | None = None) -> tuple[list[float], list[float]]:
        indices = [index for index in indices if verdict in (None, results[index].verdict)]
        values = [sweep.cases[index][key] for index in indices]
        x = values if numeric else [labels.index(as_text(value)) for value in values]
        pairs = sorted(zip(x, (results[index].figures[name] for index in indices), strict=True))
        return [x for x, _ in pairs], [y for _, y in pairs]

    for number, indices in enumerate(groups):
        shown = [index for index in indices if name in results[index].figures]
        if joined and numeric:
            chart.line(*points(shown), color(number), 1.8)
        chart.dots(*points(shown, PASSED), color(number), size)
        chart.crosses(*points(shown, FAILED), color(number), 1.4 * size)
    return chart


def _table(page: Page, sweep: Sweep) -> None:
    header, rows = table_of(sweep)
    page.heading("Cases")
    if len(rows) > _MOST_ROWS:
        page.paragraph(f"The first {_MOST_ROWS} of {len(rows)}; {TABLE} has them all.")
    shown = rows[:_MOST_ROWS]
    labels = list(dict.fromkeys(label for each in sweep.results.values() for label in each.files))

    def cells(row: list[Any]) -> list[Any]:
        number, verdict = row[0], row[-2]
        files = sweep.results[number - 1].files
        links = [Cell(each, "muted", link=files[each]) if each in files else "" for each in labels]
        return [number, Cell(verdict, _TONES[verdict]), *links, *map(short, row[1:-2])]

    page.table([header[0], "verdict", *labels, *header[1:-2]], map(cells, shown), 2 + len(labels))
    if messages := [[row[0], row[-1]] for row in rows if row[-1]]:
        page.heading("Messages")
        page.table(["case", "message"], messages[:_MOST_ROWS], left=2)


def short(value: Any) -> Any:
    """Return a value for a table's cell: a float to five digits, and None as an empty text."""
    return "" if value is None else f"{value:.5g}" if isinstance(value, float) else value
