#!/usr/bin/env python3
"""Draw the README's chart of the peers from one run of the `kernel` benchmark.

    benchmarks/run.py kernel > figures.json
    benchmarks/peer_chart.py figures.json docs/images/peers.svg

`Chart` has neither horizontal bars nor a logarithmic axis, so this uses the elements below it.
The figures are dots, because the length of a bar means nothing on such an axis.
"""

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path

from peer_speed import STEP_S

from vdsim_ros.runs.charts.axes import ChartAxis
from vdsim_ros.runs.charts.chart import FAINT, INK, MUTED
from vdsim_ros.runs.charts.svg import text_element

OURS = {
    "L2": ("vdsim_ros L2", "planar body, tire model, drivetrain"),
    "L3": ("vdsim_ros L3", "L2 with a free body on suspension"),
    "L4": ("vdsim_ros L4", "L3 with suspension linkages"),
}
OTHERS = {
    "mujoco_plane": ("MuJoCo", "suspension, rigid wheels"),
    "commonroad_st": ("CommonRoad single track", "linear tires, in Python"),
    "commonroad_mb": ("CommonRoad multi-body", "suspension, tire model, in Python"),
    "gazebo": ("Gazebo", "its Ackermann example, rigid wheels"),
}
"""The title and the description of each case that is drawn."""

OUR_COLOR = "#1f6fd0"
WIDTH, MARGIN, ROW_HEIGHT = 800, 20, 40  # pixels, as are the plot area's edges below
LEFT, RIGHT, TOP = 270, 750, 66


def times_real_time(figures: Path) -> dict[str, float]:
    """Return the simulated seconds per CPU second of each case that is drawn, fastest first."""
    try:
        kernel = json.loads(figures.read_text())["kernel"]
        costs = {name: kernel[name] for name in OURS | OTHERS}
        for name, cost in costs.items():
            if "left out" in cost:
                sys.exit(f"{figures}: {name} was left out of this run: {cost['left out']}")
        speeds = {name: 1e6 * STEP_S / cost["us_per_step"] for name, cost in costs.items()}
    except (OSError, ValueError, LookupError, TypeError, ZeroDivisionError) as error:
        sys.exit(f"{figures}: cannot read the output of `run.py kernel` from it: {error!r}")
    if not all(0 < speed < math.inf for speed in speeds.values()):
        sys.exit(f"{figures}: each us_per_step must be a positive number")
    return dict(sorted(speeds.items(), key=lambda item: -item[1]))


def elements(speeds: dict[str, float], bottom: int) -> Iterator[str]:
    """Yield the titles, the axis and a row for each case."""
    title = f"font-size='17' font-weight='bold' fill='{INK}'"
    yield text_element(MARGIN, 30, "How many times faster than real time", title)
    conditions = "One car cornering on flat ground, with 1 ms steps. The cars differ in detail."
    yield text_element(MARGIN, 50, conditions)

    low = math.floor(math.log10(min(speeds.values())))
    high = math.floor(math.log10(max(speeds.values()))) + 1
    axis = ChartAxis(low, high, RIGHT - LEFT)
    for power in range(low, high + 1):
        x = LEFT + float(axis.pixels(power))
        yield f"<path d='M{x:.1f} {TOP}V{bottom}' stroke='{FAINT}'/>"
        yield text_element(x, bottom + 16, f"{10**power:,}", "text-anchor='middle'")
    label = "Simulated seconds per second of CPU time (logarithmic axis)"
    yield text_element((LEFT + RIGHT) / 2, bottom + 36, label, "text-anchor='middle'")

    for row, (case, speed) in enumerate(speeds.items()):
        name, description = (OURS | OTHERS)[case]
        x, y = LEFT + float(axis.pixels(math.log10(speed))), TOP + (row + 0.5) * ROW_HEIGHT
        color = OUR_COLOR if case in OURS else INK
        bold = f"font-size='14' font-weight='bold' fill='{color}'"
        yield text_element(MARGIN, y - 2, name, bold)
        yield text_element(MARGIN, y + 13, description)
        yield f"<path d='M{LEFT} {y}H{x:.1f}' stroke='{MUTED}' stroke-dasharray='1 4'/>"
        yield f"<circle cx='{x:.1f}' cy='{y}' r='6.5' fill='{color}'/>"
        two_digits = float(f"{speed:.2g}")
        yield text_element(x + 12, y + 5, f"{two_digits:,g}\N{MULTIPLICATION SIGN}", bold)


def chart(speeds: dict[str, float]) -> str:
    """Return the SVG image. It has its own white background, so that it reads on a dark page."""
    bottom = TOP + len(speeds) * ROW_HEIGHT
    height = bottom + 52
    return "\n".join(
        [
            f"<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' "
            f"viewBox='0 0 {WIDTH} {height}' font-family='system-ui, sans-serif' "
            f"font-size='12' fill='{MUTED}'>",
            f"<rect width='{WIDTH}' height='{height}' rx='8' fill='#fff'/>",
            *elements(speeds, bottom),
            "</svg>\n",
        ]
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    Path(sys.argv[2]).write_text(chart(times_real_time(Path(sys.argv[1]))), encoding="utf-8")
