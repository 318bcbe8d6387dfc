"""The section of a report that shows where the verdict changes in one scene."""

from collections.abc import Sequence

from vdsim_ros.analysis.sweep.boundary import (
    FINDING_COLUMNS,
    Boundary,
    PointFinding,
    finding_cells,
)
from vdsim_ros.analysis.sweep.case import FAILED, PASSED
from vdsim_ros.analysis.sweep.files import BOUNDARY_TABLE
from vdsim_ros.analysis.sweep.pages.figure_charts import (
    USUAL_COLUMNS,
    VERDICT_COLORS,
    place_along_x,
)
from vdsim_ros.analysis.sweep.table import as_cell
from vdsim_ros.analysis.sweep.texts import as_text, short
from vdsim_ros.runs.charts.chart import Chart
from vdsim_ros.runs.report.page import INK, Page

_MOST_POINTS = 1000  # in the table


def add_boundary(
    page: Page, boundary: Boundary, findings: Sequence[PointFinding], keys: Sequence[str]
) -> None:
    """Add a scene's findings as a table, and as a chart over each other key that varies."""
    keys = [key for key in keys if key != boundary.key]
    varying = [key for key in keys if len({as_text(each.point[key]) for each in findings}) > 1]
    charts = [_chart(boundary, findings, key, len(varying) == 1) for key in varying]
    if charts:
        caption = "A black dot is a change. The green dots passed, and the red crosses failed."
        height = 330 + 50 * any(chart.categories for chart in charts)
        page.charts(caption, charts, min(len(charts), USUAL_COLUMNS), height)
    if len(findings) > _MOST_POINTS:
        page.paragraph(f"The first {_MOST_POINTS} points; {BOUNDARY_TABLE} has them all.")
    rows = (
        [*map(short, (*(as_cell(finding.point[key]) for key in keys), *cells))]
        for finding in findings[:_MOST_POINTS]
        for cells in finding_cells(finding)
    )
    page.table([*keys, boundary.key, *FINDING_COLUMNS], rows, left=0)


def _chart(boundary: Boundary, findings: Sequence[PointFinding], key: str, joined: bool) -> Chart:
    """Chart the changes and the first values' verdicts over a key. A line may join the changes."""
    chart = Chart(boundary.key, key, span=0)
    place = place_along_x(chart, [each.point[key] for each in findings])
    for verdict, draw in ((PASSED, chart.dots), (FAILED, chart.crosses)):
        marks = sorted(
            {
                (place(each.point[key]), value)
                for each in findings
                for value in boundary.probes
                if each.verdicts.get(value) == verdict
            }
        )
        draw([x for x, _ in marks], [y for _, y in marks], VERDICT_COLORS[verdict], 5)
    edge = sorted(
        {(place(each.point[key]), one.value) for each in findings for one in each.changes}
    )
    x, y = [x for x, _ in edge], [y for _, y in edge]
    if joined and not chart.categories and all(len(each.changes) == 1 for each in findings):
        chart.line(x, y, INK, 1.8)
    chart.dots(x, y, INK, 7)
    return chart
