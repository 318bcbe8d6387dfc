"""What the two lap reports draw alike."""

from typing import TYPE_CHECKING, Any

import numpy as np

from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs.page import INK, MUTED

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DOTS = 700


def draw_map(axes: "Axes", x: Doubles, y: Doubles, stations: Doubles, **colors: Any) -> Any:
    """`colors` go to a `LineCollection`, one for each step. Distances are marked along it."""
    from matplotlib.collections import LineCollection
    from matplotlib.ticker import MaxNLocator

    points = np.column_stack([x, y])
    steps = list(np.stack([points[:-1], points[1:]], axis=1))
    line = LineCollection(steps, linewidths=4, capstyle="round", rasterized=True, **colors)
    axes.add_collection(line)
    for mark in MaxNLocator(9).tick_values(0, stations[-1]):
        if 0 <= mark < 0.97 * stations[-1]:
            at = points[np.searchsorted(stations, mark)]
            axes.plot(*at, "o", color=MUTED if mark else INK, markersize=3 if mark else 6)
            label = f"{mark:g}" if mark else "start"
            axes.annotate(label, tuple(at), (5, 5), textcoords="offset points", color=MUTED)
    axes.margins(0.08)
    axes.set_aspect("equal", "datalim")
    axes.set(xlabel="x (m)", ylabel="y (m)")
    return line


def draw_gg(axes: "Axes", forward: Doubles, left: Doubles, **style: Any) -> None:
    every = len(left) // _MOST_DOTS + 1
    dots = left[::every] / GRAVITY, forward[::every] / GRAVITY
    axes.plot(*dots, ".", markersize=3, rasterized=True, **style)
    axes.set_aspect("equal", "datalim")
    axes.margins(0.05)
    axes.set(title="g-g", xlabel="to the left (g)", ylabel="forward (g)")
