"""The charts that the reports of `vdsim lap sim` and `vdsim lap fit` have in common."""

import numpy as np

from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs.charts.axes import round_steps
from vdsim_ros.runs.charts.chart import INK, Chart

TRACK_WIDTH = 5.0
"""The width of the line on a track's map, in pixels."""
_MOST_DOTS = 700
_MOST_DISTANCE_MARKS = 14


def map_chart(title: str) -> Chart:
    """Return an empty chart for a track as seen from above."""
    chart = Chart(title, "x (m)", equal=True, up="y (m)")
    chart.x_padding = 0.1  # room for the distances
    return chart


def mark_distances(chart: Chart, x: Doubles, y: Doubles, stations: Doubles) -> None:
    """Mark the start and round distances (m) along a line, with their labels outside the loop."""
    points = x + 1j * y
    headings = np.gradient(points)
    anticlockwise = ((points - points.mean()).conj() * headings).imag.sum() > 0
    outward = headings * (-1j if anticlockwise else 1j)
    step = next(round_steps(stations[-1] / _MOST_DISTANCE_MARKS))
    for distance in np.arange(0, 0.97 * stations[-1], step):  # a later one would cover the start
        index = np.searchsorted(stations, distance)
        label = f"{distance:g}" if distance else "start"
        chart.dots(x[index], y[index], INK, 4 if distance else 9)
        chart.note(x[index], y[index], label, side=outward[index])


def gg_chart() -> Chart:
    """Return an empty g-g diagram."""
    return Chart("g-g", "to the left (g)", equal=True, up="forward (g)")


def add_accelerations(
    chart: Chart, forward: Doubles, left: Doubles, color: str, opacity: float = 1.0
) -> None:
    """Draw accelerations (m/s²) in a g-g diagram, thinned evenly if there are many."""
    every = len(left) // _MOST_DOTS + 1
    chart.dots(left[::every] / GRAVITY, forward[::every] / GRAVITY, color, 3.5, opacity=opacity)
