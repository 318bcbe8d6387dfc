"""The report of `vdsim lap fit`: where model and log differ."""

from typing import Any

import numpy as np

from vdsim_ros.analysis.laps.charts import draw_gg, draw_map
from vdsim_ros.analysis.laps.findings import findings, lap_rows
from vdsim_ros.analysis.laps.fit import HOLDOUT, TRAIN, LapFit
from vdsim_ros.analysis.laps.sim_report import Rows
from vdsim_ros.analysis.laps.traces import EVENTS
from vdsim_ros.runs.page import INK, MUTED, Page, color

_ROLES = {TRAIN: "training", HOLDOUT: "held out"}
_ROLE_COLORS = {TRAIN: color(0), HOLDOUT: color(1)}
_EVENT_COLORS = dict(zip(EVENTS, ("#eeb3c7", "#a5dcc3", "#cbbcf2"), strict=True))


def comparison_rows(summary: dict[str, Any]) -> Rows:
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
    rows: Rows = [("Parameter", "Unit", "Baseline", "Fitted", "Uncertainty", "Bounds")]
    for each in summary["parameters"]:
        doubt = "unknown" if each["uncertainty"] is None else f"± {_short(each['uncertainty'], 2)}"
        values = _short(each["baseline"]), _short(each["value"]), doubt
        bounds = f"{_short(each['low'])} to {_short(each['high'])}"
        rows.append((each["name"], each["unit"], *values, bounds))
    return rows


def _short(value: float, digits: int = 4) -> str:
    return f"{float(f'{value:.{digits}g}'):g}"


def _overlays(page: Page, fit: LapFit) -> None:
    distance, model = fit.line.road.stations, fit.model
    roles = {_ROLES[each.role]: _ROLE_COLORS[each.role] for each in fit.laps}
    page.legend({"model": INK, "before the fit": "#b9c0c9", **roles, **_EVENT_COLORS})
    caption = "Along the lap. Where the time delta rises, the model loses time to the log."
    with page.figure(caption, rows=3, height=2.3, sharex=True) as charts:
        speed, error, delta = charts
        speed.plot(distance, fit.before.speed, color="#b9c0c9", linewidth=1)
        for each in fit.laps:
            style: dict[str, Any] = {"color": _ROLE_COLORS[each.role], "linewidth": 0.9}
            behind = model.elapsed - each.trace.elapsed
            speed.plot(distance, each.trace.speed, **style)
            error.plot(distance, model.speed - each.trace.speed, **style)
            delta.plot(distance, behind, **style)
            delta.text(
                distance[-1], behind[-1], f" {each.lap.number}", c=style["color"], va="center"
            )
        speed.plot(distance, model.speed, color=INK, linewidth=1.5)
        for kind, window in fit.events:
            first, last = distance[window][[0, -1]]
            for chart in charts:
                chart.axvspan(first, last, color=_EVENT_COLORS[kind], alpha=0.4, lw=0, zorder=0)
        speed.set(title="Speed", ylabel="m/s")
        error.set(title="Speed error, model less log", ylabel="m/s")
        delta.set(title="Time delta, model less log", ylabel="s", xlabel="distance (m)")
    caption = "The mean speed error of all these laps on the map, and the accelerations."
    with page.figure(caption, columns=2, height=4.2) as (plan, gg):
        mean = model.speed - np.mean([each.trace.speed for each in fit.laps], axis=0)
        most = float(np.abs(mean).max())
        shades = {"array": mean[1:], "cmap": "coolwarm", "clim": (-most, most)}
        line = draw_map(plan, fit.line.x, fit.line.y, distance, **shades)
        plan.figure.colorbar(line, plan.inset_axes((0.04, 0.06, 0.4, 0.02)), location="bottom")
        plan.set_title("Where the model is faster (red) or slower (blue), in m/s")
        for each in fit.laps:
            draw_gg(gg, each.trace.forward, each.trace.left, c=_ROLE_COLORS[each.role], alpha=0.35)
        draw_gg(gg, model.forward, model.left, color=INK)


def _errors(page: Page, fit: LapFit, summary: dict[str, Any]) -> None:
    caption = "Held-out errors far above those of training would show overfitting."
    with page.figure(caption, columns=2, height=2.6) as (events, laps):
        kinds = summary["speed_rmse"]
        for shift, role in ((-0.2, TRAIN), (0.2, HOLDOUT)):
            errors = [each[role] or np.nan for each in kinds.values()]
            bars = events.bar(np.arange(len(kinds)) + shift, errors, 0.38, color=_ROLE_COLORS[role])
            events.bar_label(bars, fmt="%.2f", color=MUTED)
        events.set_xticks(range(len(kinds)), list(kinds))
        events.set(title="Speed RMSE by event", ylabel="m/s")
        bars = laps.bar(
            [str(each["lap"]) for each in summary["laps"]],
            [each["speed_rmse"] for each in summary["laps"]],
            color=[_ROLE_COLORS[each.role] for each in fit.laps],
        )
        laps.bar_label(bars, fmt="%.2f", color=MUTED)
        laps.set(title="Speed RMSE by lap", xlabel="lap", ylabel="m/s")
        for chart in (events, laps):
            chart.grid(False, axis="x")
            chart.margins(x=0.04, y=0.12)


def fit_page(fit: LapFit, summary: dict[str, Any], subtitle: str) -> Page:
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
    _overlays(page, fit)
    page.heading("Training against held-out laps")
    _errors(page, fit, summary)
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
