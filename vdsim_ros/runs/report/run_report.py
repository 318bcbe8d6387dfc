"""The page `report.html`: the verdict, figures and charts of one run, or of several overlaid."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.physics.constants import GRAVITY, WHEELS
from vdsim_ros.runs.charts.chart import FAINT, INK, Chart
from vdsim_ros.runs.report.chassis import (
    AssistBands,
    add_chassis_lines,
    assist_charts,
    energy_charts,
)
from vdsim_ros.runs.report.faults import add_faults_table
from vdsim_ros.runs.report.laps import add_laps_table
from vdsim_ros.runs.report.page import COLORS, Cell, Page, color
from vdsim_ros.runs.report.plan_view import plan_view
from vdsim_ros.runs.report.record import PlanVehicle
from vdsim_ros.runs.report.record import RunRecord as RunRecord
from vdsim_ros.runs.report.scenario import add_parameters_table, add_uncontrolled_notice
from vdsim_ros.runs.report.trace import CAPS, STANDING, ChartTrace
from vdsim_ros.runs.report.traffic import add_events_table, add_plan, add_safety_charts, mark_events
from vdsim_ros.runs.result_files import NO_VERDICT
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.vehicle.lane_start import lane_track
from vdsim_ros.spec.scene.keys import Scene

MOST_CHARTED = len(COLORS)
"""The number of vehicles that the charts can tell apart by colour."""
_MOST_ROWS = 1000
_DEGREES = math.degrees(1)
_WHEEL_NAMES = ("Front left", "Front right", "Rear left", "Rear right")
# A signal, its title, the factor to the unit shown, and the least span of its axis.
_MOTION = (
    ("speed", "Speed (m/s)", 1, 0.5),
    ("steer", "Steering (°)", _DEGREES, 0.5),
    ("yaw_rate", "Yaw rate (°/s)", _DEGREES, 1),
    ("cg_ay", "Lateral acceleration (g)", 1 / GRAVITY, 0.05),
    ("sideslip", "Sideslip (°)", _DEGREES, 0.5),
    ("z", "Height (m)", 1, 0.1),
)
# The same for a signal that each wheel has, and then a caption.
_PER_WHEEL = (
    ("fz", "load (N)", 1, 1, "Wheel loads."),
    ("kappa", "slip ratio", 1, 0.01, "Slip ratios: positive when driving, -1 when locked."),
    ("alpha", "slip angle (°)", _DEGREES, 0.5, "Slip angles: negative in a left turn."),
)
_BRAKE_TORQUE = ("brake_torque", "brake torque (N·m)", 1, 1, "The torque that each brake applies.")
# A key of a vehicle's figures in summary.json, its heading, the factor and the decimals.
FIGURES = (
    ("min_gap", "Least gap (m)", 1, 2),
    ("min_ttc", "Least TTC (s)", 1, 2),
    ("min_clearance", "Least clearance (m)", 1, 2),
    ("impact_speed", "Impact speed (m/s)", 1, 2),
    ("distance", "Distance (m)", 1, 1),
    ("max_speed", "Top speed (m/s)", 1, 1),
    ("max_cg_ay", "Peak lateral (g)", 1 / GRAVITY, 2),
    ("time_in_air", "In the air (s)", 1, 2),
    ("longest_flight", "Longest flight (s)", 1, 2),
    ("best_lap", "Best lap (s)", 1, 2),
    ("max_path_error", "Path error (m)", 1, 2),
    ("time_off_track", "Off track (s)", 1, 2),
    ("first_collision", "First collision (s)", 1, 2),
)


class _Series(NamedTuple):
    """One vehicle of one run, as the charts show it."""

    label: str
    color: str
    trace: ChartTrace


def worth_charting(names: Iterable[str], scene: Scene | None, most: int) -> list[str]:
    """Choose up to `most` vehicles, preferring those with expectations, and keep their order."""
    names = list(names)
    judged = {expectation.vehicle for expectation in scene.expect} if scene else set()
    chosen = set(sorted(names, key=lambda name: name not in judged)[:most])
    return [name for name in names if name in chosen]


def report(runs: Sequence[RunRecord]) -> Page:
    """Return the page for one run, or for several that are drawn in the same charts."""

    def label(run: RunRecord, vehicle: str) -> str:
        return f"{run.name}: {vehicle}" if len(runs) > 1 else vehicle

    environment = next((run.environment for run in runs if run.environment), None)
    about = environment.scene.description if environment and len(runs) == 1 else ""
    page = Page(" · ".join(run.name for run in runs), about)
    for run in runs:
        _verdict(page, run.summary, label(run, ""))
        add_uncontrolled_notice(page, run, label(run, ""))
    vehicles = {
        label(run, name): each for run in runs for name, each in _meaningful_figures(run).items()
    }
    if not all(run.has_only_actors for run in runs):
        _figures(page, vehicles)
        add_chassis_lines(page, vehicles)

    traces = {label(run, name): each for run in runs for name, each in run.traces.items()}
    series = [
        _Series(name, color(index), each) for index, (name, each) in enumerate(traces.items())
    ]
    for each in series:
        each.trace.finish()
    if len(series) < len(vehicles):
        page.notice(f"The charts show {len(series)} of {len(vehicles)} vehicles.", "muted")
    if any(each.trace.resets for each in series):
        page.notice("Time was reset on the way. In the charts it goes on counting.", "muted")
    if len(runs) > 1 and environment:
        first = next(run.name for run in runs if run.environment)
        page.notice(f"The ground under the paths is that of {first}.", "muted")
    add_laps_table(page, vehicles)
    add_faults_table(page, runs)
    cursor = None
    if any(run.has_only_actors or (series and run.has_traffic) for run in runs):
        styles = (PlanVehicle(each.label, each.color) for each in series)
        charted = [{name: next(styles) for name in run.traces} for run in runs]
        _section(page, "Traffic", series)
        cursor = add_plan(page, runs, charted)
        add_safety_charts(page, runs, charted, cursor)
    add_events_table(page, runs)
    if series:
        _paths(page, series, environment)
        bands = AssistBands(traces)
        _motion(page, series, runs, cursor, bands)
        _chassis(page, series, runs, cursor)
        _wheels(page, series, runs, cursor, bands)
    add_parameters_table(page, runs)
    return page


def _meaningful_figures(run: RunRecord) -> dict[str, dict[str, Any]]:
    """Return each vehicle's figures, less those that stand for nothing."""
    vehicles = {name: dict(each) for name, each in run.summary["vehicles"].items()}
    for figures in vehicles.values() if run.has_traffic else ():
        for signal, cap in CAPS.items():
            if (figures.get(f"min_{signal}") or 0.0) >= cap:
                del figures[f"min_{signal}"]
        if not figures.get("impact_speed") and "first_collision" not in figures:
            figures.pop("impact_speed", None)
        if figures.get("time_in_air") == 0:  # the table is wide enough
            figures |= {"time_in_air": None, "longest_flight": None}
    for spec in run.environment.scene.fleet if run.environment else ():
        if run.environment and spec.follows_lanes and (own := vehicles.get(spec.name)):
            own.pop("time_off_track", None)  # a line along lanes has no edges
            if "lap_times" in own and not lane_track(spec, run.environment).closed:
                del own["lap_times"]
    return vehicles


def _verdict(page: Page, summary: Mapping[str, Any], prefix: str) -> None:
    """Add a run's outcome in one line, and a table of its checks with the failed ones first."""
    status, checks = summary["status"], summary.get("verdict", {}).get("checks", [])
    failures = sum(not check["passed"] for check in checks)
    duration = f"{summary.get('duration', 0):g} s"
    tally = f"{len(checks) - failures} of {len(checks)} checks passed" if checks else "no checks"
    if status == "running":
        page.notice(f"{prefix}No verdict: {NO_VERDICT}.", "warning")
    elif status == "failed":
        page.notice(f"{prefix}Failed after {duration}: {summary.get('error')}", "bad")
    elif status == "interrupted" and not summary.get("verdict", {}).get("passed"):
        page.notice(f"{prefix}Interrupted after {duration}, so it has failed.", "bad")
    elif failures:
        page.notice(f"{prefix}Failed: {tally} in {duration}.", "bad")
    elif status == "interrupted":
        page.notice(f"{prefix}Interrupted after {duration}, with {tally}.", "warning")
    elif checks:
        page.notice(f"{prefix}Passed: {tally} in {duration}.", "good")
    else:
        page.notice(f"{prefix}Finished after {duration}, with {tally}.", "good")
    words = {True: Cell("passed", "good"), False: Cell("FAILED", "bad")}
    rows = [
        [words[each["passed"]], each["vehicle"], each["name"], each["message"]]
        for each in sorted(checks, key=lambda each: each["passed"])[:_MOST_ROWS]
    ]
    if rows:
        page.table(["Result", "Vehicle", "Check", "Found"], rows, left=4)


def _figures(page: Page, vehicles: Mapping[str, Mapping[str, Any]]) -> None:
    """Add a table with a row for each vehicle, and a column for each figure that any has."""
    shown = {
        name: {**each, "best_lap": min(each.get("lap_times", []), default=None)}
        for name, each in list(vehicles.items())[:_MOST_ROWS]
    }
    columns = [
        column
        for column in FIGURES
        if any(each.get(column[0]) is not None for each in shown.values())
    ]
    rows = [
        [name, each.get("blueprint", ""), each.get("level", "")]
        + [
            "" if each.get(key) is None else f"{each[key] * factor:.{decimals}f}"
            for key, _, factor, decimals in columns
        ]
        for name, each in shown.items()
    ]
    page.table(["Vehicle", "Blueprint", "Level", *(each[1] for each in columns)], rows, left=3)
    if len(shown) < len(vehicles):
        page.paragraph(f"The other {len(vehicles) - len(shown)} are in summary.json.")


def _section(page: Page, title: str, series: Sequence[_Series]) -> None:
    page.heading(title)
    if series:
        page.legend({each.label: each.color for each in series})


def _paths(page: Page, series: Sequence[_Series], environment: Environment | None) -> None:
    """Add the paths as seen from above, and the g-g diagram."""
    paths = plan_view(environment)
    grip = Chart("g-g: forward (g)", "To the left (g)", equal=True, span=0.5)
    circle = np.exp(1j * np.linspace(0, math.tau, 73))
    for radius in (0.5, 1.0):
        grip.line(radius * circle.real, radius * circle.imag, FAINT, 2, fit=False)
    for each in series:
        x, y = each.trace.path().T
        paths.line(x, y, each.color, 1.8)
        paths.dots(x[-1:], y[-1:], each.color, 8)
        left, forward = each.trace.accelerations().T / GRAVITY
        grip.dots(left, forward, each.color, 2.5)
        grip.include(-left, -forward)  # keeps the origin in the middle
    for each in series:
        paths.dots(each.trace.hits[:, 0], each.trace.hits[:, 1], INK, 10)
        paths.dots(each.trace.hits[:, 0], each.trace.hits[:, 1], "#ff3b30", 7)
    _section(page, "Paths and grip", series)
    caption = (
        "Each path ends in a dot, and red dots are collisions. Higher ground is browner, and "
        "slippery ground blue. The circles are at 0.5 and 1 g."
    )
    page.charts(caption, [paths, grip], 2, 440)


def _over_time(
    series: Sequence[_Series], signal: str, title: str, factor: float, span: float
) -> Chart:
    chart = Chart(title, "Time (s)", span=span)
    for each in series:
        times, values = each.trace.curve(signal)
        chart.line(times, values * factor, each.color)
    return chart


def _motion(
    page: Page,
    series: Sequence[_Series],
    runs: Sequence[RunRecord],
    cursor: float | None,
    bands: AssistBands,
) -> None:
    _section(page, "Motion", series)
    charts = [_over_time(series, *keys) for keys in _MOTION]
    caption = f"A long run is thinned, and keeps its peaks. Slips are 0 below {STANDING:g} m/s."
    mark_events(charts, runs)
    bands.add_legend(page)
    bands.mark(charts)
    page.charts(caption, charts, 2, 210, cursor)


def _chassis(
    page: Page, series: Sequence[_Series], runs: Sequence[RunRecord], cursor: float | None
) -> None:
    """Add the charts of the assists that have acted, and those of any battery."""
    traces = [(each.color, each.trace) for each in series]
    for title, charts, caption, columns, height in (
        ("Assists", assist_charts(traces), "An assist acts where its curve is at 1.", 1, 120),
        ("Battery", energy_charts(traces), "Each counts from the start, or from a reset.", 2, 180),
    ):
        if charts:
            _section(page, title, series)
            mark_events(charts, runs, named=False)
            page.charts(caption, charts, columns, height, cursor)


def _wheels(
    page: Page,
    series: Sequence[_Series],
    runs: Sequence[RunRecord],
    cursor: float | None,
    bands: AssistBands,
) -> None:
    _section(page, "Wheels", series)
    bands.add_legend(page)
    down = _over_time(series, "wheels_down", "Wheels on the ground", 1, 4)
    down.include(series[0].trace.curve("wheels_down")[0][:1, None], [0, 4])
    mark_events([down], runs, named=False)
    page.charts("At 0 the vehicle is in the air, or has rolled over.", [down], 1, 180, cursor)
    brakes = any(
        (each.trace.curve(f"brake_torque_{wheel}")[1] > 0).any()
        for each in series
        for wheel in WHEELS
    )
    for signal, title, factor, span, caption in [*_PER_WHEEL, *[_BRAKE_TORQUE] * brakes]:
        charts = [
            _over_time(series, f"{signal}_{wheel}", f"{name}: {title}", factor, span)
            for wheel, name in zip(WHEELS, _WHEEL_NAMES, strict=True)
        ]
        Chart.share_axes(charts)
        bands.mark(charts)
        mark_events(charts, runs, named=False)
        page.charts(caption, charts, 2, 180, cursor)
