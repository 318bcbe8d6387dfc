"""The workbench's interactive charts, drawn by ECharts, and their colours."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from nicegui import ui
from numpy.typing import ArrayLike

from vdsim_ros.web.pages.frame import ACCENT

_TEXT, _MUTED, _RULE = "#e3e8ef", "#909bab", "#2a313c"
_COLORS = [ACCENT, "#ffc233", "#5fd69b", "#ff7b9c", "#b39dff"]
PALETTE = {"text": _TEXT, "muted": _MUTED, "rule": _RULE, "colors": _COLORS}
_SKETCH = np.array([260, 208])  # px
_AXIS: dict[str, Any] = {
    "type": "value",
    "axisLine": {"lineStyle": {"color": "#4a5464"}},
    "axisTick": {"show": False},
    "axisLabel": {"color": _MUTED, "fontSize": 11, "hideOverlap": True},
    "splitLine": {"lineStyle": {"color": _RULE}},
}
_STYLE: dict[str, Any] = {
    "animation": False,
    "color": _COLORS,
    "textStyle": {"fontFamily": "Roboto, sans-serif"},
    "title": {
        "left": 8,
        "top": 6,
        "textStyle": {"color": _TEXT, "fontSize": 13, "fontWeight": 500},
    },
    "legend": {
        "right": 10,
        "top": 6,
        "icon": "rect",
        "itemWidth": 12,
        "itemHeight": 3,
        "textStyle": {"color": _MUTED, "fontSize": 11},
    },
    "grid": {"left": 54, "right": 20, "top": 40, "bottom": 26},
    "tooltip": {"trigger": "axis", "renderMode": "richText"},
    "xAxis": _AXIS,
    "yAxis": _AXIS,
}
Lines = Mapping[str, tuple[ArrayLike, ArrayLike]]
"""The x and y of each line, by its name."""


def _point(x: float, y: float) -> list[float] | None:
    """Return a point, or None, which ECharts draws as a gap in the line."""
    return [x, y] if math.isfinite(x + y) else None


def _series(lines: Lines, **style: Any) -> list[dict[str, Any]]:
    return [
        {
            "type": "line",
            "name": name,
            "showSymbol": False,
            "color": _COLORS[index % len(_COLORS)],
            "data": [_point(*each) for each in np.column_stack(line).round(6).tolist()],
            **style,
        }
        for index, (name, line) in enumerate(lines.items())
    ]


class InteractiveChart:
    """A line chart on a page. `across` is the label of its x axis."""

    def __init__(self, title: str, across: str, from_zero: bool = True) -> None:
        label = {"name": across, "nameLocation": "middle", "nameGap": 24}
        options = {
            "title": _STYLE["title"] | {"text": title},
            "legend": _STYLE["legend"] | {"top": 28, "left": 8},
            "grid": _STYLE["grid"] | {"top": 60, "bottom": 44},
            "xAxis": _AXIS | label | {"nameTextStyle": {"color": _MUTED}},
            "yAxis": _AXIS | {"scale": not from_zero},
            "series": [],
        }
        self.element = ui.echart(_STYLE | options).classes("card chart")
        self.element.props["aria-label"] = title
        self._first: Lines | None = None

    def draw(self, lines: Lines) -> None:
        """Draw the lines. The first ones ever drawn stay behind them, dashed, to compare with."""
        self._first = self._first or lines
        before = {
            "lineStyle": {"type": "dashed", "width": 1, "opacity": 0.6},
            "tooltip": {"show": False},
        }
        self.element.options["series"] = _series(lines) + _series(self._first, **before)
        self.element.options["legend"] |= {"data": list(lines), "show": len(lines) > 1}
        self.element.update()

    def sketch(self, lines: Lines) -> None:
        """Draw a linkage's joints and links, with one scale on both axes."""
        points = np.hstack([np.asarray(line) for line in lines.values()])
        low, high = np.nanmin(points, axis=1), np.nanmax(points, axis=1)
        scale = 0.9 * min(_SKETCH / np.maximum(high - low, 1e-9))
        ends = zip(
            (low + high - _SKETCH / scale) / 2, (low + high + _SKETCH / scale) / 2, strict=True
        )
        options = self.element.options
        inner = {"showMinLabel": False, "showMaxLabel": False}
        for name, (least, most) in zip(("xAxis", "yAxis"), ends, strict=True):
            options[name] = _AXIS | {"min": float(least), "max": float(most), "splitNumber": 4}
            options[name] |= {"axisLabel": _AXIS["axisLabel"] | inner, "axisLine": {"show": False}}
        width, height = _SKETCH.tolist()
        options["grid"] = {"left": "center", "top": 62, "width": width, "height": height}
        options["tooltip"] = {"show": False}
        options["series"] = _series(lines, showSymbol=True, symbol="circle", symbolSize=6)
        self.element.update()
