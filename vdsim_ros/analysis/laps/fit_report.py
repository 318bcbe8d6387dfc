"""The report of `vdsim lap fit`, which shows where the model and the log differ."""

from typing import Any

import numpy as np

from vdsim_ros.analysis.laps.charts import (
    TRACK_WIDTH,
    add_accelerations,
    gg_chart,
    map_chart,
    mark_distances,
)
from vdsim_ros.analysis.laps.findings import findings, lap_rows
from vdsim_ros.analysis.laps.fit import HOLDOUT, TRAIN, LapFit
from vdsim_ros.analysis.laps.sim_report import Rows
from vdsim_ros.analysis.laps.traces import EVENTS
from vdsim_ros.runs.charts.chart import INK, Chart
from vdsim_ros.runs.report.page import Page, color

_ROLES = {TRAIN: "training", HOLDOUT: "held out"}
_ROLE_COLORS = {TRAIN: color(0), HOLDOUT: color(1)}
_BASELINE_COLOR = "#b9c0c9"
_EVENT_COLORS = dict(zip(EVENTS, ("#eeb3c7", "#a5dcc3", "#cbbcf2"), strict=True))


def comparison_rows(summary: dict[str, Any]) -> Rows:
    """Return a table of each lap's time and speed error, from the result of `fit_summary`."""
    rows: Rows = [
        ("Lap", "Role", "Measured (s)", "Model (s)", "Error", "Speed RMSE (m/s)", "Before the fit")
    ]
    for lap in summary["laps"]:
        measured, model = lap["measured_time"], lap["model_time"]
        times = f"{measured:.2f}", f"{model:.2f}", f"{model / measured - 1:+.2%}"
        errors = f"{lap['speed_rmse']:.2f}", f"{lap['baseline_speed_rmse']:.2f}"
        rows.append((str(lap["lap"]), _ROLES[lap["role"]], *times, *errors))
    return rows


def parameter_rows(summary: dict[str, Any]) -> Rows:
    """Return a table of the fitted parameters, from the result of `fit_summary`."""
    rows: Rows = [("Parameter", "Unit", "Baseline", "Fitted", "Uncertainty", "Bounds")]
    for each in summary["parameters"]:
        uncertainty = (
            "unknown" if each["uncertainty"] is None else f"± {_short(each['uncertainty'], 2)}"
        )
        values = _short(each["baseline"]), _short(each["value"]), uncertainty
        bounds = f"{_short(each['low'])} to {_short(each['high'])}"
        rows.append((each["name"], each["unit"], *values, bounds))
    return rows


def _short(value: float, digits: int = 4) -> str:
    """Round to significant digits, without an exponent for numbers such as 12000."""
    return f"{float(f'{value:.{digits}g}'):g}"


def _along_the_lap(fit: LapFit) -> list[Chart]:
    """Return charts over distance of speed, speed error and time delta, with the events tinted."""
    distance, model, across = fit.line.road.stations, fit.model, "distance (m)"
    speed = Chart("Speed", across, up="m/s")
    error = Chart("Speed error, model less log", across, up="m/s")
    delta = Chart("Time delta, model less log", across, up="s")
    speed.line(distance, fit.before.speed, _BASELINE_COLOR)
    for compared in fit.laps:
        role_color, measured = _ROLE_COLORS[compared.role], compared.trace
        behind = model.elapsed - measured.elapsed
        speed.line(distance, measured.speed, role_color, 1.2)
        error.line(distance, model.speed - measured.speed, role_color, 1.2)
        delta.line(distance, behind, role_color, 1.2)
        delta.note(distance[-1], behind[-1], str(compared.lap.number), role_color)
    speed.line(distance, model.speed, INK, 2)
    charts = [speed, error, delta]
    for kind, window in fit.events:
        first, last = distance[window][[0, -1]]
        for chart in charts:
            chart.band(first, last, _EVENT_COLORS[kind])
    return charts


def _map_and_gg(fit: LapFit) -> list[Chart]:
    """Return the track's map, coloured by the mean speed error, and the g-g diagram."""
    line, model = fit.line, fit.model
    mean_error = model.speed - np.mean([each.trace.speed for each in fit.laps], axis=0)
    plan = map_chart("Where the model is faster (red) or slower (blue), in m/s")
    plan.graded_line(line.x, line.y, mean_error[1:], TRACK_WIDTH)
    mark_distances(plan, line.x, line.y, line.road.stations)
    gg = gg_chart()
    for each in fit.laps:
        add_accelerations(gg, each.trace.forward, each.trace.left, _ROLE_COLORS[each.role], 0.35)
    add_accelerations(gg, model.forward, model.left, INK)
    return [plan, gg]


def _error_bars(summary: dict[str, Any]) -> list[Chart]:
    """Return bar charts of the speed RMSE, by kind of event and by lap."""
    by_event = Chart("Speed RMSE by event", up="m/s")
    by_event.categories = list(summary["speed_rmse"])
    for index, errors in enumerate(summary["speed_rmse"].values()):
        for shift, role in ((-0.2, TRAIN), (0.2, HOLDOUT)):
            if errors[role]:
                by_event.bar(index + shift, errors[role], _ROLE_COLORS[role], 0.38)
    by_lap = Chart("Speed RMSE by lap", "lap", up="m/s")
    by_lap.categories = [str(lap["lap"]) for lap in summary["laps"]]
    for index, lap in enumerate(summary["laps"]):
        by_lap.bar(index, lap["speed_rmse"], _ROLE_COLORS[lap["role"]])
    return [by_event, by_lap]


def fit_page(fit: LapFit, summary: dict[str, Any], subtitle: str) -> Page:
    """Return the whole report. `summary` is the result of `fit_summary`."""
    page = Page("Lap fit", subtitle)
    header, *rows = comparison_rows(summary)
    page.table(header, rows, left=2)
    page.heading("Parameters")
    header, *rows = parameter_rows(summary)
    page.table(header, rows, left=2)
    for warning in summary["warnings"]:
        page.notice(warning, "warning")
    page.paragraph(
        "The values describe car and driver together, at the baseline's mass. "
        "The uncertainty is one standard deviation."
    )
    page.heading("Model and log")
    roles = {_ROLES[each.role]: _ROLE_COLORS[each.role] for each in fit.laps}
    page.legend({"model": INK, "before the fit": _BASELINE_COLOR, **roles, **_EVENT_COLORS})
    caption = "Along the lap. Where the time delta rises, the model loses time to the log."
    page.charts(caption, _along_the_lap(fit), 1, 290)
    caption = "The mean speed error of all these laps on the map, and the accelerations."
    page.charts(caption, _map_and_gg(fit), 2, 520)
    page.heading("Training against held-out laps")
    caption = "Held-out errors far above those of training would show overfitting."
    page.charts(caption, _error_bars(summary), 2, 330)
    page.heading("Smoothing")
    page.table(
        ["", "Path (m)", "Heights (m)", "Cost on the training laps", "Iterations"],
        [
            [
                "chosen" if each is fit.best else "",
                *(f"{metres:.1f}" for metres in each.smoothing),
                f"{each.minimum.cost:.4f}",
                each.minimum.iterations,
            ]
            for _, each in sorted(fit.trials.items())
        ],
    )
    page.heading("What was found in the log")
    page.table(["", "Found"], findings(fit.session), left=2)
    header, *rows = lap_rows(fit.session)
    page.table(header, rows, left=len(header))
    return page
