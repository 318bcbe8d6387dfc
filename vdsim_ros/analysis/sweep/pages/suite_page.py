"""The report of a suite: a row for each scenario, and then a section for each."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from vdsim_ros.analysis.sweep.boundary import Boundary
from vdsim_ros.analysis.sweep.case import ERROR, FAILED, PASSED
from vdsim_ros.analysis.sweep.pages.boundary_section import add_boundary
from vdsim_ros.analysis.sweep.pages.figure_charts import add_metric_charts, is_numeric
from vdsim_ros.analysis.sweep.pages.verdict_cells import SHADING, CaseGroup
from vdsim_ros.analysis.sweep.pages.verdict_grid import SUITE_LAYOUT, add_verdict_grid
from vdsim_ros.analysis.sweep.pages.verdict_scatter import add_verdict_scatter
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.analysis.sweep.suite.distribution_cases import GridAxis
from vdsim_ros.analysis.sweep.suite.scene_cases import SceneCases
from vdsim_ros.analysis.sweep.texts import some_of
from vdsim_ros.runs.report.page import Cell, Page, Tone

_MOST_WARNINGS = 20
_MOST_REMARKS = 3  # different messages of passed cases, for each scenario


def driver_notice(sweep: Sweep) -> str:
    """Return what to say of scenarios in which no controller of the user's drives, if anything."""
    if sweep.command or not sweep.egos:
        return ""
    if any(sweep.egos):
        return (
            "no COMMAND is given, so the built-in driver drives the ego as the scenario says, and "
            "avoids no collision; put your controller after `--` to test it"
        )
    return "there is no ego, so every entity is an actor, and no collision fails a case"


def scenario_table(sweep: Sweep) -> tuple[list[str], list[list[Any]]]:
    """Return a header, and a row for each scene that counts its cases and gives its worst figure.

    A count that is 0 in every row has no column, except those of passed and failed cases.
    """
    rows: list[dict[str, Any]] = []
    for scene, indices in sweep.indices_by_scene().items():
        group = CaseGroup(sweep, indices)
        verdicts = {each: group.verdicts[each] for each in (PASSED, FAILED, ERROR)}
        others = {"not run": group.not_run, "ruled out": scene.count - scene.kept}
        first = {"scenario": scene.name, "cases": group.count}
        rows.append(first | verdicts | others | {"worst": group.margin.words})
    header = [key for key in rows[0] if key in (PASSED, FAILED) or any(row[key] for row in rows)]
    return header, [[row[key] for key in header] for row in rows]


def add_suite(page: Page, sweep: Sweep, boundary: Boundary | None) -> list[int]:
    """Add the table of the scenarios and their sections. Return the cases that grids link to."""
    if notice := driver_notice(sweep):
        page.notice(f"{notice[0].upper()}{notice[1:]}.", "warning")
    header, rows = scenario_table(sweep)
    for place, row in enumerate(rows):
        counts = dict(zip(header, row, strict=True))
        all_passed = counts[PASSED] == counts["cases"]
        tone: Tone = "bad" if counts[FAILED] else "good" if all_passed else "warning"
        row[0] = Cell(row[0], tone, 0.5, f"#scenario-{place + 1}", counts.get("worst", ""))
    columns = len(header) - ("worst" in header)  # the worst figure stands below the name
    page.table(header[:columns], (row[:columns] for row in rows))
    page.paragraph(f"{SHADING} A cell that did not pass links to its worst case.")
    findings, linked = defaultdict(list), []
    for finding in boundary.findings(sweep) if boundary else []:
        findings[finding.origin.scene].append(finding)
    for place, (scene, indices) in enumerate(sweep.indices_by_scene().items()):
        page.heading(scene.name, f"scenario-{place + 1}")
        if scene.broken or (scene.chosen and scene.kept != scene.chosen.distribution.count):
            for line in scene.account():
                page.paragraph(f"{line[0].upper()}{line[1:]}.")
        linked += _add_verdicts(page, sweep, scene, [i for i in indices if i < sweep.planned])
        if boundary and findings[scene]:
            page.paragraph(f"Where the verdict changes with {boundary.key}:")
            add_boundary(page, boundary, findings[scene], scene.telling_keys())
        elif boundary:
            page.paragraph(f"It does not declare {boundary.key}, so no boundary was sought.")
        if sweep.metrics:
            add_metric_charts(page, sweep, indices, scene.telling_keys())
        _add_remarks(page, sweep, indices)
    if sweep.notes:
        page.heading("Warnings")
        for note in list(sweep.notes.values())[:_MOST_WARNINGS]:
            page.paragraph(note)
    return linked


def _add_verdicts(page: Page, sweep: Sweep, scene: SceneCases, indices: list[int]) -> list[int]:
    """Add a scene's grid, and a scatter over its random numbers. Random texts join the grid."""
    cases = [sweep.cases[index] for index in indices]
    numbers = [key for key in scene.random_keys if is_numeric(case[key] for case in cases)]
    texts = [GridAxis.through([key], cases) for key in scene.random_keys if key not in numbers]
    axes = [axis for axis in (*texts, *scene.axes()) if len(axis.positions) > 1]
    linked = add_verdict_grid(page, sweep, indices, axes, SUITE_LAYOUT)
    if varying := [key for key in numbers if len({case[key] for case in cases}) > 1]:
        add_verdict_scatter(page, sweep, indices, varying)
    return linked


def _add_remarks(page: Page, sweep: Sweep, indices: Sequence[int]) -> None:
    """Add the commonest messages of cases that passed, since a green cell does not show them."""
    results = ((index, sweep.results[index]) for index in indices if index in sweep.results)
    messages = {i: each.message for i, each in results if each.verdict == PASSED and each.message}
    counts = Counter(messages.values())
    for message, count in counts.most_common(_MOST_REMARKS):
        numbers = some_of([str(index + 1) for index in messages if messages[index] == message])
        page.notice(f"Case{'s' * (count > 1)} {numbers} passed, but: {message}", "muted")
    if len(counts) > _MOST_REMARKS:
        page.paragraph(f"In all, {len(messages)} cases passed with a message; see results.csv.")
