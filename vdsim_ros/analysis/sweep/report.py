"""The output of a sweep: its tables, and a page with its verdicts and its figures."""

import shlex
from pathlib import Path
from typing import Any

from vdsim_ros.analysis.sweep.boundary import Boundary, boundary_table
from vdsim_ros.analysis.sweep.case import PASSED
from vdsim_ros.analysis.sweep.case_commands import SweepCommands
from vdsim_ros.analysis.sweep.files import BOUNDARY_TABLE, CASE_COMMANDS, JUNIT_FILE, REPORT, TABLE
from vdsim_ros.analysis.sweep.pages.boundary_section import add_boundary
from vdsim_ros.analysis.sweep.pages.failures import add_failures
from vdsim_ros.analysis.sweep.pages.figure_charts import add_figure_charts
from vdsim_ros.analysis.sweep.pages.suite_page import add_suite
from vdsim_ros.analysis.sweep.pages.verdict_cells import SHADING, TONES
from vdsim_ros.analysis.sweep.pages.verdict_grid import SCENE_LAYOUT, add_verdict_grid
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.analysis.sweep.table import as_csv, as_junit, csv_of, table_of, tally
from vdsim_ros.analysis.sweep.texts import short as short
from vdsim_ros.errors import SimulationError
from vdsim_ros.folders import file_errors, write_together
from vdsim_ros.runs.report.page import Cell, Page

_MOST_ROWS = 1000


def write_results(
    sweep: Sweep, folder: Path, boundary: Boundary | None = None, alone: SweepCommands | None = None
) -> None:
    """Write the page, the table and junit.xml, and the table of a `boundary` that was sought.

    With `alone`, also write the commands that run each case alone.
    """
    facts = {"over": ", ".join(sweep.plan.keys), "with": shlex.join(sweep.command)}
    subtitle = ", ".join(f"{word} {text}" for word, text in facts.items() if text)
    page = Page(f"Sweep of {sweep.name}", subtitle)
    passed = sum(result.verdict == PASSED for result in sweep.results.values())
    page.notice(tally(sweep), "good" if passed == len(sweep.cases) else "bad")
    contents = {JUNIT_FILE: as_junit(sweep), TABLE: as_csv(sweep)}
    if alone:
        contents[CASE_COMMANDS] = alone.file_content()
    if boundary:
        contents[BOUNDARY_TABLE] = csv_of(*boundary_table(boundary, sweep))
    linked = (add_suite if sweep.is_suite else _add_scene)(page, sweep, boundary)
    if sweep.is_suite or linked or not sweep.command:  # or the table of cases has all the links
        add_failures(page, sweep, linked, alone)
    contents[REPORT] = page.content()
    with file_errors(folder, SimulationError):
        write_together({folder / name: content for name, content in contents.items()})


def _add_scene(page: Page, sweep: Sweep, boundary: Boundary | None) -> list[int]:
    """Add the sections of a sweep of one scene, and return the cases that its grid links to."""
    scene, linked = sweep.scenes[0], []
    if boundary:
        page.heading(f"Where the verdict changes with {boundary.key}")
        add_boundary(page, boundary, boundary.findings(sweep), scene.telling_keys())
    if axes := scene.axes():
        page.heading("Verdicts")
        indices = range(sweep.planned if boundary else len(sweep.cases))
        linked = add_verdict_grid(page, sweep, indices, axes, SCENE_LAYOUT)
        if any("impact_speed" in name for each in sweep.results.values() for name in each.figures):
            page.paragraph(SHADING)
    add_figure_charts(page, sweep)
    _table(page, sweep)
    return linked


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
        return [number, Cell(verdict, TONES[verdict]), *links, *map(short, row[1:-2])]

    page.table([header[0], "verdict", *labels, *header[1:-2]], map(cells, shown), 2 + len(labels))
    if messages := [[row[0], row[-1]] for row in rows if row[-1]]:
        page.heading("Messages")
        page.table(["case", "message"], messages[:_MOST_ROWS], left=2)
