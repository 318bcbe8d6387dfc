"""The SVG elements that a `Chart` is made of. Positions are in pixels, as x + iy with y down."""

import base64
import io
import unicodedata
from html import escape

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.complex128]

FONT_SIZE = 11.5
"""The size of all text but titles, in pixels."""
STEPS_PER_PIXEL = 5
"""Paths are written in whole steps of this grid, which keeps the file small."""

_FARTHEST_STEP = 1e7  # points far outside the chart are drawn no farther out than this
_MOST_EXACT_MARKERS = 2000  # more are moved to whole pixels, where many of them coincide


def text_width(words: str, size: float = FONT_SIZE) -> float:
    """Estimate a text's width in pixels in DejaVu Sans, the widest of the usual system fonts."""

    def ems(letter: str) -> float:
        if letter in "mwMW…" or unicodedata.east_asian_width(letter) in "WF":
            return 1.0
        return 0.36 if letter in "fijlrt.,:-/() " else 0.7 if letter.isupper() else 0.63

    return size * sum(map(ems, words))


def text_element(x: float, y: float, words: str, attributes: str = "") -> str:
    """Return a text with its baseline at `y`. Any markup in `words` is escaped."""
    return f"<text x='{x:.1f}' y='{y:.1f}' {attributes}>{escape(words)}</text>"


def image_element(colors: NDArray[np.uint8], x: float, y: float, wide: float, tall: float) -> str:
    """Return rows of RGB values as an embedded PNG image that is stretched over a rectangle."""
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(colors).save(file, "png")
    address = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
    return (
        f"<image x='{x:g}' y='{y:g}' width='{wide:g}' height='{tall:g}' "
        f"preserveAspectRatio='none' href='{address}'/>"
    )


def _on_grid(pixels: Pixels) -> NDArray[np.int64]:
    """Return finite points as rows of x and y, in whole steps."""
    steps = STEPS_PER_PIXEL * pixels.view(float).reshape(-1, 2)
    rounded: NDArray[np.int64] = np.rint(steps.clip(-_FARTHEST_STEP, _FARTHEST_STEP)).astype(int)
    return rounded


def line_path(pixels: Pixels) -> str:
    """Return the path data of a line through the points, with a gap at each that is not finite."""
    finite = np.isfinite(pixels)
    after_gap = np.r_[True, ~finite[:-1]][finite] if len(pixels) else finite
    moves = np.diff(_on_grid(pixels[finite]), axis=0, prepend=0)
    visible = after_gap | moves.any(axis=1)
    return "".join(
        f"m{x} {y}l0 0" if starts else f" {x} {y}"
        for (x, y), starts in zip(moves[visible].tolist(), after_gap[visible], strict=True)
    )


def _marker_path(pixels: Pixels, shape: str) -> str:
    """Return path data that repeats `shape` at each point. The shape must end where it began."""
    pixels = pixels[np.isfinite(pixels)]
    if len(pixels) > _MOST_EXACT_MARKERS:
        pixels = pixels.round()
    moves = np.diff(np.unique(_on_grid(pixels), axis=0), axis=0, prepend=0)
    return "".join(f"m{x} {y}{shape}" for x, y in moves.tolist())


def dots_path(pixels: Pixels) -> str:
    """Return the path data of dots: lines of no length, whose round caps are what shows."""
    return _marker_path(pixels, "l0 0")


def crosses_path(pixels: Pixels, size: float) -> str:
    """Return the path data of diagonal crosses that are `size` pixels wide."""
    side = round(size * STEPS_PER_PIXEL)
    shape = f"l{side} {side}m0 -{side}l-{side} {side}m0 -{side}"
    return _marker_path(pixels - complex(size, size) / 2, shape)


def rectangle_path(corner: complex, opposite: complex) -> str:
    """Return the path data of the rectangle between two corners."""
    (left, top), (right, bottom) = _on_grid(np.array([corner, opposite])).tolist()
    return f"M{left} {top}H{right}V{bottom}H{left}z"
