"""The results of `vdsim validate` as rows of text, and as a page."""

from vdsim_ros.analysis.standard.proving_ground import KMH
from vdsim_ros.analysis.standard.suite import TESTS, Validation
from vdsim_ros.runs.charts.chart import INK, Chart
from vdsim_ros.runs.report.page import Page, color


def rows_of(validation: Validation, test: str) -> list[list[str]]:
    """Return a row for each figure of a test: its label, its unit, and its value at each level."""
    rows = []
    for key, figure in TESTS[test].figures.items():
        values = [result.figures.get(key) for result in validation.results[test].values()]
        texts = [
            "-"
            if value is None
            else f"{round(value * figure.factor, figure.decimals) + 0.0:.{figure.decimals}f}"
            for value in values
        ]
        rows.append([figure.label, figure.unit, *texts])
    return rows


def conditions_of(validation: Validation) -> str:
    """Describe the test speed, the top speed and any scaling, in a sentence or two."""
    conditions = validation.conditions
    text = f"Tested at {conditions.speed / KMH:.3g} km/h; its top speed is "
    text += f"{conditions.top_speed / KMH:.3g} km/h."
    if conditions.scale != 1:
        text += (
            f" Lengths are scaled by {conditions.scale:.2f}, and times by {conditions.pace:.2f}."
        )
    return text


def _charts(validation: Validation, test: str) -> list[Chart]:
    """Return a test's charts, with a line for each level and any cones in the first chart."""
    charts: dict[str, Chart] = {}
    results = validation.results[test].values()
    for index, result in enumerate(results):
        for title, (x, y) in result.curves.items():
            chart = charts.setdefault(title, Chart(title, TESTS[test].across, span=0.05))
            chart.line(x, y, color(index), 1.7)
    for cones in [result.cones for result in results if result.cones is not None][:1]:
        next(iter(charts.values())).dots(cones[:, 0], cones[:, 1], INK)
    return list(charts.values())


def report(validation: Validation, changes: str = "") -> Page:
    """Return the page. `changes` is its subtitle, which names what was changed in the vehicle."""
    page = Page(f"Standard tests: {validation.blueprint}", changes)
    page.notice(
        f"{conditions_of(validation)} The tests are after the standards, and claim no conformity. "
        "A dash stands where a level or the vehicle has no such figure.",
        "muted",
    )
    for test in validation.results:
        page.heading(TESTS[test].title)
        page.table(["Figure", "Unit", *validation.levels], rows_of(validation, test), left=2)
        for note in validation.notes(test):
            page.notice(note, "warning")
        if charts := _charts(validation, test):
            page.legend({level: color(index) for index, level in enumerate(validation.levels)})
            method = TESTS[test].method(validation.conditions)
            page.charts(method, charts, 3 if len(charts) == 3 else 2, 250)
    return page
