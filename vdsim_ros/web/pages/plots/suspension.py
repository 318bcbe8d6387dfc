"""The suspension panel: a linkage drawn from its hardpoints, and K&C charts."""

from collections.abc import Callable

import numpy as np
from nicegui import ui

from vdsim_ros.analysis.kc.drawing import outline
from vdsim_ros.analysis.kc.sweeps import LABELS, MM, Sweep, axle_sweeps, lone_sweeps
from vdsim_ros.sim.linkage.corner import AXLES, Linkage
from vdsim_ros.spec.vehicle.kinematics import Kinematics
from vdsim_ros.spec.vehicle.parts import Parts
from vdsim_ros.web.pages.plots.charts import InteractiveChart

_VIEWS = {"From behind": (1, 2), "From the left": (0, 2)}
_CORNER_COLUMNS = {
    "bump": "camber_deg toe_in_deg caster_deg motion_ratio",
    "rack": "toe_in_deg camber_deg",
}
_VEHICLE_COLUMNS = {
    "bump": "camber_deg toe_in_deg roll_centre_height_mm wheel_rate_n_mm",
    "roll": "camber_to_ground_deg",
    "steer": "ackermann_percent",
}


def _sweep_charts(columns: dict[str, str]) -> Callable[[dict[str, dict[str, Sweep]]], None]:
    """Return a function that charts each corner's sweeps. A chart appears with its first line."""
    charts: dict[tuple[str, str], InteractiveChart] = {}
    wanted = [(kind, column) for kind in columns for column in columns[kind].split()]
    holder = ui.context.slot

    def draw(corners: dict[str, dict[str, Sweep]]) -> None:
        for kind, column in wanted:
            found = {
                name: each[kind] for name, each in corners.items() if column in each.get(kind, ())
            }
            swept = next((next(iter(each)) for each in found.values()), "")
            if found and (kind, column) not in charts:
                with holder:
                    title, across = ("{} ({})".format(*LABELS[name]) for name in (column, swept))
                    charts[kind, column] = InteractiveChart(title, across, from_zero=False)
            if chart := charts.get((kind, column)):
                chart.draw({name: (each[swept], each[column]) for name, each in found.items()})

    return draw


def corner_panel() -> Callable[[Kinematics], None]:
    """Add the drawings and charts of a kinematics part; return the function that draws them."""
    views = {axes: InteractiveChart(f"{title} (mm)", "") for title, axes in _VIEWS.items()}
    sweeps = _sweep_charts(_CORNER_COLUMNS)
    gap = np.full((1, 3), np.nan)  # breaks the line between two links

    def draw(part: Kinematics) -> None:
        linkage = Linkage(part, "the corner")
        lines = {
            kind: np.concatenate([each for line in found for each in (line, gap)]) * MM
            for kind, found in outline(linkage).items()
        }
        for (across, up), chart in views.items():
            chart.sketch({kind: (-rows[:, across], rows[:, up]) for kind, rows in lines.items()})
        sweeps({"corner": lone_sweeps(linkage)})

    return draw


def axle_panel() -> Callable[[Parts], None]:
    """Return a function that draws the K&C charts of a vehicle's axles that have hardpoints."""
    sweeps = _sweep_charts(_VEHICLE_COLUMNS)
    return lambda parts: sweeps(
        {axle: axle_sweeps(parts, axle) for axle in AXLES if getattr(parts, f"kinematics_{axle}")}
    )
