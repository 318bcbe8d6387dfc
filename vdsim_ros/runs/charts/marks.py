"""What a `Chart` draws at its data's positions: lines, markers, rectangles and notes."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.runs.charts.axes import ChartAxis, PlotArea
from vdsim_ros.runs.charts.svg import (
    FONT_SIZE,
    STEPS_PER_PIXEL,
    Pixels,
    image_element,
    text_element,
    text_width,
)

Dash = Literal["solid", "dashed", "dotted", "dash-dot"]
DASH_PATTERNS: dict[Dash, tuple[float, ...]] = {
    "solid": (),
    "dashed": (6, 5),
    "dotted": (0.2, 4),
    "dash-dot": (8, 4, 0.2, 4),
}
"""The lengths in pixels of each pattern's strokes and gaps, in turn."""

COLOR_SCALE_HEIGHT = 36
"""The pixels that a colour scale takes below the x axis."""
_BLUE_TO_RED = np.array(
    [(59, 76, 192), (141, 176, 254), (221, 221, 221), (244, 154, 123), (180, 4, 38)]
)
_NOTE_GAP = 6  # pixels from a note's point to its text
_LONGEST_EVENT_NAME, _EVENT_ROWS = 32, 5  # letters; lines of text
_WHITE_OUTLINE = "stroke='#fff' stroke-width='3' stroke-linejoin='round' paint-order='stroke'"


def stroke_style(color: str, width: float, dash: Dash = "solid", opacity: float = 1.0) -> str:
    """Return the SVG attributes of a stroke that is `width` pixels wide."""
    style = f"stroke='{color}' stroke-width='{width * STEPS_PER_PIXEL:g}'"
    if pattern := " ".join(f"{length * STEPS_PER_PIXEL:g}" for length in DASH_PATTERNS[dash]):
        style += f" stroke-dasharray='{pattern}'"
    return style if opacity == 1 else f"{style} opacity='{opacity:g}'"


class ChartMark(NamedTuple):
    """One SVG path, which is written once the axes are known."""

    points: NDArray[np.complex128]
    """The data, as x + iy."""
    path_of: Callable[[Pixels], str]
    """The function that makes the path data from the points' pixels."""
    style: str

    def svg(self, area: PlotArea) -> str:
        return f"<path {self.style} d='{self.path_of(area.pixels(self.points))}'/>"


class ChartNote(NamedTuple):
    """A short text beside a data point (x + iy)."""

    point: complex
    words: str
    color: str
    side: complex
    """The direction from the point to the text on the screen: 1 is right, and 1j is up."""


def notes_svg(notes: Iterable[ChartNote], area: PlotArea) -> Iterator[str]:
    """Yield the notes' texts, in pixels from the plot area's top left corner.

    A note that would cover an earlier one moves up or down by up to three lines. If that is not
    enough, it is left out.
    """
    placed: list[tuple[complex, float]] = []  # the middle and the width of each text
    for note in notes:
        width = text_width(note.words)
        way = np.exp(-1j * np.angle(note.side))
        offset = complex(way.real * (_NOTE_GAP + width / 2), way.imag * (_NOTE_GAP + FONT_SIZE / 2))
        wanted = area.pixels(np.array([note.point]))[0] + offset
        for lines in (0, -0.5, 0.5, -1, 1, -1.5, 1.5, -2, 2, -3, 3):
            middle = wanted + 1j * lines * FONT_SIZE
            if all(
                abs((middle - other).real) >= (width + other_width) / 2
                or abs((middle - other).imag) >= 0.95 * FONT_SIZE
                for other, other_width in placed
            ):
                placed.append((middle, width))
                style = f"fill='{note.color}' {_WHITE_OUTLINE}"
                yield text_element(middle.real - width / 2, middle.imag + 4, note.words, style)
                break


def event_names_svg(
    events: Iterable[tuple[float, str]], area: PlotArea, color: str
) -> Iterator[str]:
    """Yield each name beside its x at the top of the plot area, or lower down if that is taken.

    A long name is cut short, and one for which there is no room is left out.
    """
    row_ends = [0.0] * _EVENT_ROWS
    for x, name in sorted(events):
        if not name or not area.x.low <= x <= area.x.high:
            continue
        name = name if len(name) <= _LONGEST_EVENT_NAME else name[: _LONGEST_EVENT_NAME - 1] + "…"
        line, width = float(area.x.pixels(x)), text_width(name) + _NOTE_GAP
        fits_right = line + width <= area.x.length
        left = line if fits_right else line - width
        row = next((row for row, end in enumerate(row_ends) if end <= left), None)
        if row is not None:
            row_ends[row] = left + width
            anchor, gap = ("start", _NOTE_GAP / 2) if fits_right else ("end", -_NOTE_GAP / 2)
            style = f"text-anchor='{anchor}' fill='{color}' {_WHITE_OUTLINE}"
            yield text_element(line + gap, (row + 1) * (FONT_SIZE + 1), name, style)


def scale_colors(shares: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Return rows of RGB values for shares from -1 (blue) through 0 (grey) to 1 (red)."""
    anchors = np.linspace(-1, 1, len(_BLUE_TO_RED))
    channels = [np.interp(shares, anchors, channel) for channel in _BLUE_TO_RED.T]
    return np.column_stack(channels).round().astype(np.uint8)


def color_scale_svg(largest: float, left: float, top: float, length: int) -> str:
    """Return a bar of those colours with its ticks, for values from -`largest` to `largest`."""
    axis = ChartAxis(-largest, largest, length)
    labels = (
        text_element(
            left + float(axis.pixels(tick.value)), top + 23, tick.label, "text-anchor='middle'"
        )
        for tick in axis.ticks(40, side_by_side=True)
    )
    bar = image_element(scale_colors(np.linspace(-1, 1, 65))[None], left, top, length, 9)
    return bar + "".join(labels)
