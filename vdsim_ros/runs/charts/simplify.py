"""Dropping the points of lines that a drawing can do without, by Douglas and Peucker's method."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Line = NDArray[np.complex128]
"""The points of a line, each as x + iy."""


def _deviations(points: Line, kept: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Return each point's distance from the chord between the kept points before and after it."""
    corners, chords = points[kept], np.cumsum(kept) - 1
    begin, end = corners[chords], corners[np.minimum(chords + 1, len(corners) - 1)]
    along = ((points - begin) * np.conj(end - begin)).real
    share = np.clip(along / np.maximum(np.abs(end - begin) ** 2, 1e-30), 0.0, 1.0)
    return np.asarray(np.abs(points - begin - share * (end - begin)))


def simplified(lines: Sequence[Line], tolerance: float, most_points: int) -> list[Line]:
    """Return lines that stay within `tolerance` of these, none of which may be empty.

    They are coarser than that if they would have more than `most_points`. Their ends always stay.
    """
    if not lines:
        return []
    points, ends = np.concatenate(lines), np.cumsum([len(line) for line in lines])
    kept = np.zeros(len(points), bool)
    kept[0] = kept[ends - 1] = kept[ends[:-1]] = True
    while (room := most_points - int(kept.sum())) > 0:
        deviations, chords = _deviations(points, kept), np.cumsum(kept) - 1
        greatest = np.maximum.reduceat(deviations, np.flatnonzero(kept))[chords]
        farthest = np.flatnonzero((deviations == greatest) & (deviations > tolerance))
        if not len(farthest):
            break
        farthest = farthest[np.diff(chords[farthest], prepend=-1) > 0]  # one for each chord
        kept[farthest[np.argsort(-deviations[farthest], kind="stable")[:room]]] = True
    return np.split(points[kept], np.cumsum(kept)[ends[:-1] - 1])
