"""The charts of a sweep's figures over its varied keys."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from vdsim_ros.analysis.sweep.case import FAILED, PASSED
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.analysis.sweep.table import figure_names
from vdsim_ros.analysis.sweep.texts import as_text
from vdsim_ros.runs.charts.chart import Chart
from vdsim_ros.runs.report.page import COLORS, Page, color

USUAL_COLUMNS = 3
"""How many charts stand side by side."""
VERDICT_COLORS = {PASSED: "#12966b", FAILED: "#c8322b"}
_MOST_CHARTED = 6  # figures; twice as many if they were asked for
_CAPTION = "A dot is a case that passed, and a cross one that failed."


def is_numeric(values: Iterable[Any]) -> bool:
    """Tell whether all these values of a key are numbers."""
    return all(type(value) in (int, float) for value in values)


def place_along_x(chart: Chart, values: Sequence[Any]) -> Callable[[Any], float]:
    """Prepare a chart's x axis for some values of a key, and return the function that gives x."""
    chart.x_padding = 0.04
    if is_numeric(values):
        return float
    places = {label: place for place, label in enumerate(dict.fromkeys(map(as_text, values)))}
    chart.categories = [label if len(label) < 18 else f"…{label[-16:]}" for label in places]
    return lambda value: places[as_text(value)]


def _charted(sweep: Sweep) -> list[str]:
    """Return the figures to chart: those of `--metric`, or else the first few that vary."""
    names, asked = figure_names(sweep), {metric.name for metric in sweep.metrics}
    if asked:
        return [name for name in names if name.rpartition(".")[2] in asked][: 2 * _MOST_CHARTED]
    figures = [result.figures for result in sweep.results.values() if result.figures]
    varying = [name for name in names if len({each.get(name) for each in figures}) > 1]
    return (varying or names)[:_MOST_CHARTED]


def add_figure_charts(page: Page, sweep: Sweep) -> None:
    """Add a chart of each chosen figure over each varied key."""
    plan, names = sweep.plan, _charted(sweep)
    # One key with few values gets the colours. With two keys in all, it needs no axis of its own.
    few = [key for key, values in plan.grid.items() if 1 < len(values) <= len(COLORS)]
    few.sort(key=lambda key: (is_numeric(plan.grid[key]), len(plan.grid[key])))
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
    row_per_figure = 1 < len(axis_keys) <= USUAL_COLUMNS + 1
    columns = min(len(charts), len(axis_keys) if row_per_figure else USUAL_COLUMNS)
    height = 270 if columns > 1 else 390
    height += 50 * any(chart.categories for chart in charts)  # their names may be slanted
    page.charts(_CAPTION, charts, columns, height)


def _chart(sweep: Sweep, name: str, key: str, groups: list[list[int]], joined: bool) -> Chart:
    """Chart the figure `name` over a key, with a colour for each group of cases.

    If `joined`, a line connects each group's cases along a numeric key.
    """
    results, chart = sweep.results, Chart(name, key, span=0)
    place = place_along_x(chart, [sweep.cases[index][key] for each in groups for index in each])
    size = 5.5 if len(results) < 200 else 3

    def points(indices: list[int], verdict: str | None = None) -> tuple[list[float], list[float]]:
        indices = [index for index in indices if verdict in (None, results[index].verdict)]
        x = [place(sweep.cases[index][key]) for index in indices]
        pairs = sorted(zip(x, (results[index].figures[name] for index in indices), strict=True))
        return [x for x, _ in pairs], [y for _, y in pairs]

    for number, indices in enumerate(groups):
        shown = [index for index in indices if name in results[index].figures]
        if joined and not chart.categories:
            chart.line(*points(shown), color(number), 1.8)
        chart.dots(*points(shown, PASSED), color(number), size)
        chart.crosses(*points(shown, FAILED), color(number), 1.4 * size)
    return chart


def add_metric_charts(page: Page, sweep: Sweep, indices: list[int], keys: Sequence[str]) -> None:
    """Add a chart of each figure of `--metric` over each key, for some cases of a suite."""
    ended, asked = [i for i in indices if i in sweep.results], {each.name for each in sweep.metrics}
    names = dict.fromkeys(name for index in ended for name in sweep.results[index].figures)
    pairs = [(name, key) for name in names if name.rpartition(".")[2] in asked for key in keys]
    if charts := [_chart(sweep, *each, [ended], False) for each in pairs[: 2 * _MOST_CHARTED]]:
        page.charts(_CAPTION, charts, min(len(charts), USUAL_COLUMNS), 300)
