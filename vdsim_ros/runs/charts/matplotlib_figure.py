"""Drawing with matplotlib, for users' programs that call `Page.figure`.

No report of ours uses this module; they all draw with `Chart`. It is the only one that imports
matplotlib.
"""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs.charts.chart import FAINT, INK, MUTED

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_DOTS = 700  # in a g-g diagram
_WIDTH = 10.8  # inches, shown as the page's 1080 pixels
_LEFT, _RIGHT, _TOP, _BOTTOM, _ACROSS, _DOWN = 0.7, 0.15, 0.32, 0.5, 0.75, 0.75  # inches
_MOST_VECTOR_POINTS = 20_000  # in one figure; more are smaller as pixels
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "vdsim",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 8.5,
    "text.color": INK,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": "#b9c0c9",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.xmargin": 0.01,
    "grid.color": FAINT,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
}


@contextmanager
def styled_figure(
    rows: int, columns: int, height: float, colors: Sequence[str], **subplots: Any
) -> Iterator[tuple["Figure", list["Axes"]]]:
    """Yield a figure and its axes, row by row, each `height` inches tall.

    Inside the block, the reports' style replaces the user's matplotlib settings.
    """
    import matplotlib
    from matplotlib.figure import Figure

    gap = _TOP + 0.08 if subplots.get("sharex") else _DOWN
    tall = _TOP + _BOTTOM + rows * height + (rows - 1) * gap
    wide = (_WIDTH - _LEFT - _RIGHT - (columns - 1) * _ACROSS) / columns
    grid = {
        "left": _LEFT / _WIDTH,
        "right": 1 - _RIGHT / _WIDTH,
        "wspace": _ACROSS / wide,
        "bottom": _BOTTOM / tall,
        "top": 1 - _TOP / tall,
        "hspace": gap / height,
    }
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({**_STYLE, "axes.prop_cycle": f"cycler(color={list(colors)})"})
        figure = Figure((_WIDTH, tall))
        axes = figure.subplots(rows, columns, squeeze=False, gridspec_kw=grid, **subplots)
        yield figure, list(axes.flat)


def figure_svg(figure: "Figure") -> str:
    """Return a figure as compact SVG. Lines with very many points become a bitmap."""
    lines = [line for axes in figure.axes for line in axes.lines]
    if sum(np.size(line.get_xdata()) for line in lines) > _MOST_VECTOR_POINTS:
        for line in lines:
            line.set_rasterized(True)
    file = io.StringIO()
    figure.savefig(file, format="svg", dpi=130, metadata={"Date": None, "Creator": None})
    svg = file.getvalue()
    svg = re.sub(r"\s*\n\s*", " ", svg[svg.index("<svg") :])
    return re.sub(r' d="[^"]*"', lambda path: re.sub(r"(\.\d\d)\d+", r"\1", path[0]), svg)


def draw_map(axes: "Axes", x: Doubles, y: Doubles, stations: Doubles, **colors: Any) -> Any:
    """Draw a track from above with its distances (m), and return its `LineCollection`.

    `colors` are passed to that collection, which has a line for each step.
    """
    from matplotlib.collections import LineCollection
    from matplotlib.ticker import MaxNLocator

    points = np.column_stack([x, y])
    steps = list(np.stack([points[:-1], points[1:]], axis=1))
    line = LineCollection(steps, linewidths=4, capstyle="round", rasterized=True, **colors)
    axes.add_collection(line)
    for mark in MaxNLocator(9).tick_values(0, stations[-1]):
        if 0 <= mark < 0.97 * stations[-1]:
            point = points[np.searchsorted(stations, mark)]
            axes.plot(*point, "o", color=MUTED if mark else INK, markersize=3 if mark else 6)
            label = f"{mark:g}" if mark else "start"
            axes.annotate(label, tuple(point), (5, 5), textcoords="offset points", color=MUTED)
    axes.margins(0.08)
    axes.set_aspect("equal", "datalim")
    axes.set(xlabel="x (m)", ylabel="y (m)")
    return line


def draw_gg(axes: "Axes", forward: Doubles, left: Doubles, **style: Any) -> None:
    """Draw accelerations (m/s²) as the dots of a g-g diagram."""
    every = len(left) // _MOST_DOTS + 1
    dots = left[::every] / GRAVITY, forward[::every] / GRAVITY
    axes.plot(*dots, ".", markersize=3, rasterized=True, **style)
    axes.set_aspect("equal", "datalim")
    axes.margins(0.05)
    axes.set(title="g-g", xlabel="to the left (g)", ylabel="forward (g)")
