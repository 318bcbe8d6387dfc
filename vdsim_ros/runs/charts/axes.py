"""The axes of a `Chart`: the values that they cover, their ticks, and the margins around them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.runs.charts.svg import FONT_SIZE, Pixels, text_width

_FINEST_SHARE = 1e-9  # of its values; an axis covers at least this, so that its ticks differ
_LABEL_GAP = 8  # pixels between neighbouring labels
_PLAIN_NUMBERS = 1e-4, 1e9  # an axis whose largest value is outside these is written as 1.5e-06


class AxisTick(NamedTuple):
    """A value on an axis that has a grid line and a label."""

    value: float
    label: str


class ChartMargins(NamedTuple):
    """The pixels between a chart's box and its plot area, which hold the title and the labels."""

    left: int = 56
    right: int = 16
    top: int = 28
    bottom: int = 44


def covered_size(low: float, high: float, least: float) -> float:
    """Return the range that an axis needs for these values: at least `least`, and never 0."""
    magnitude = abs(low + high) / 2
    size = max(high - low, least)
    if size < 1e-100:  # a single value
        return 0.1 * magnitude if magnitude > 1e-100 else 1.0
    return max(size, _FINEST_SHARE * magnitude)


def round_steps(least: float) -> Iterator[float]:
    """Yield 1, 2 and 5 times the powers of ten, rising from `least`."""
    decade = 10.0 ** math.floor(math.log10(least))
    while True:
        yield from (decade * factor for factor in (1, 2, 5) if decade * factor >= least)
        decade *= 10


@dataclass(frozen=True)
class ChartAxis:
    """A linear axis that spreads the values from `low` to `high` over `length` pixels."""

    low: float
    high: float
    length: int
    backward: bool = False
    """Whether the values fall as the pixels rise, as they do on a y axis."""

    def pixels(self, values: NDArray[np.float64] | float) -> NDArray[np.float64]:
        """Return how far values lie from the left or the top of the plot area."""
        share = (np.asarray(values) - self.low) / (self.high - self.low)
        return np.asarray(self.length * (1 - share if self.backward else share))

    def ticks(self, spacing: float, side_by_side: bool = False) -> list[AxisTick]:
        """Return at least two ticks at round values, about `spacing` pixels apart or more.

        On a short axis they are closer. Labels that stand `side_by_side` get room for their width.
        """
        per_pixel = (self.high - self.low) / self.length
        least_step = per_pixel * min(spacing, self.length / 4)
        finer: list[AxisTick] = []
        for step in round_steps(least_step / 2.5):  # 2.5 is the largest ratio of two steps
            ticks = self._multiples_of(step)
            if len(ticks) < 2:
                break
            widest = max(text_width(tick.label) for tick in ticks) if side_by_side else 0
            if step >= max(least_step, per_pixel * (widest + _LABEL_GAP)):
                return ticks
            finer = ticks
        return [finer[0], finer[-1]]

    def _multiples_of(self, step: float) -> list[AxisTick]:
        largest = max(abs(self.low), abs(self.high))
        last_digit = math.floor(math.log10(step) + 1e-9)
        if _PLAIN_NUMBERS[0] <= largest < _PLAIN_NUMBERS[1]:
            spelling = f".{max(-last_digit, 0)}f"
        else:
            spelling = f".{max(math.floor(math.log10(largest)) - last_digit, 0) + 1}g"
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [AxisTick(count * step, format(count * step, spelling)) for count in counts]


class PlotArea(NamedTuple):
    """The rectangle that a chart's data is drawn in, as its two axes."""

    x: ChartAxis
    y: ChartAxis

    def pixels(self, points: NDArray[np.complex128]) -> Pixels:
        """Return where data points (x + iy) lie, from the area's top left corner."""
        pixels = np.empty(points.shape, complex)
        pixels.real, pixels.imag = self.x.pixels(points.real), self.y.pixels(points.imag)
        return pixels


class CategoryLabels:
    """The names along an x axis that is `length` pixels long, laid out so that none overlap."""

    def __init__(self, names: Sequence[str], length: float) -> None:
        slot = length / len(names)
        widths = np.array([text_width(name) for name in names])
        needed = max([widths[0], widths[-1], *((widths[1:] + widths[:-1]) / 2 + _LABEL_GAP)])
        self.slanted = bool(needed > slot)
        """Whether the names are too wide to stand side by side, and are turned by 45°."""
        self.depth = math.ceil(widths.max() * math.sqrt(0.5)) if self.slanted else 0
        """How many pixels a slanted name may reach down and to the left."""
        every = math.ceil(1.5 * FONT_SIZE / slot) if self.slanted else 1
        self.ticks = [AxisTick(index, name) for index, name in enumerate(names)][::every]
        """The names that are shown: all of them, unless they would overlap even when slanted."""
