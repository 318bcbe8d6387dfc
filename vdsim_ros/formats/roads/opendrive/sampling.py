"""The choice of the cross-sections that stand for an OpenDRIVE lane section."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.formats.roads.opendrive.surface import CrossSections, SectionSurface
from vdsim_ros.formats.roads.road_map import LONGEST_SPAN, Array

MOST_CROSS_SECTIONS = 2_000_000
"""The greatest number of cross-sections of all of a map's lanes together."""

_TOLERANCE = 1e-3
_MOST_TURN = 0.1
_SHORTEST_SPAN = 0.05
"""Records that start closer together share a cross-section, and no span this short is halved."""
_LEAST_CHORD = 1e-4
_SPANS_AT_ONCE = 4000
"""This bounds the memory that a very long section needs. It counts the spans of all lanes."""

_FRACTIONS = np.linspace(0.0, 1.0, 5)
"""The places in a span at which it is compared with the exact lane."""
_END_WEIGHT = (_FRACTIONS**2 * (3 - 2 * _FRACTIONS))[:, None]
_START_TANGENT_WEIGHT = (_FRACTIONS * (1 - _FRACTIONS) ** 2)[:, None]
_END_TANGENT_WEIGHT = (_FRACTIONS**2 * (_FRACTIONS - 1))[:, None]


def _first_places(surface: SectionSurface) -> Array:
    """Return the section's ends, the starts of its records, and even steps between those."""
    start, end = surface.section.start, surface.section.end
    knots = [start]
    for s in surface.record_starts():
        if min(s - knots[-1], end - s) >= _SHORTEST_SPAN:
            knots.append(s)
    places = []
    for first, last in pairwise([*knots, end]):
        count = math.ceil((last - first) / LONGEST_SPAN)
        places.append(first + (last - first) / count * np.arange(count))
    return np.concatenate([*places, [end]])


def _lengths(vectors: Array) -> Array:
    lengths: Array = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return lengths


def _too_coarse(surface: SectionSurface, starts: Array, ends: Array) -> NDArray[np.bool_]:
    """Return for each span whether some lane strays from what its ends alone would give."""
    exact = surface((starts[:, None] + (ends - starts)[:, None] * _FRACTIONS).ravel())
    shape = len(surface.lanes), len(starts), len(_FRACTIONS)
    centre, tangent, across = (
        vectors.reshape(*shape, 3) for vectors in (exact.centre, exact.tangent, exact.across)
    )
    from_start = centre - centre[:, :, :1]
    chord = from_start[:, :, -1:]
    bulge = _START_TANGENT_WEIGHT * tangent[:, :, :1] + _END_TANGENT_WEIGHT * tangent[:, :, -1:]
    centre_error = _lengths(_END_WEIGHT * chord + _lengths(chord)[..., None] * bulge - from_start)

    width = exact.width.reshape(shape).clip(min=0.0)
    width_error = abs(_from_linear(width))
    border_height_error = abs(_from_linear(across[..., 2])) * width / 2
    turn = _lengths(tangent[..., :2] - tangent[:, :, :1, :2])
    strays = np.maximum(np.maximum(centre_error, width_error), border_height_error) > _TOLERANCE
    return np.asarray((strays | (turn > 2 * math.sin(_MOST_TURN / 2))).any(axis=(0, 2)))


def _from_linear(values: Array) -> Array:
    """Return how far the values at `_FRACTIONS` are from the straight line between their ends."""
    first, last = values[..., :1], values[..., -1:]
    return values - first - _FRACTIONS * (last - first)


def _separate_centres(sections: CrossSections) -> None:
    """Move each centre that lies on the one before it, as at the very centre of a bend."""
    chords = _lengths(sections.centre[:, 1:] - sections.centre[:, :-1])
    for lane in np.flatnonzero((chords < _LEAST_CHORD).any(axis=1)):
        centre, tangent = sections.centre[lane], sections.tangent[lane]
        for row in range(1, len(centre)):
            if math.dist(centre[row], centre[row - 1]) < _LEAST_CHORD:
                centre[row] = centre[row - 1] + _LEAST_CHORD * tangent[row]


def sample_section(surface: SectionSurface, most: int) -> CrossSections:
    """Return cross-sections between which every lane is within a millimetre of its true shape.

    The section is refused if its lanes together need more than `most`.
    """
    lane_count = max(len(surface.lanes), 1)
    batch = math.ceil(_SPANS_AT_ONCE / lane_count)
    s = _first_places(surface)
    starts, ends = s[:-1], s[1:]
    while True:
        if len(s) * lane_count > most:
            surface.section.element.fail(
                f"the map's lanes need more than the limit of {MOST_CROSS_SECTIONS:,} "
                "cross-sections"
            )
        coarse = np.concatenate(
            [
                _too_coarse(surface, starts[first : first + batch], ends[first : first + batch])
                for first in range(0, len(starts), batch)
            ]
        )
        coarse &= ends - starts > _SHORTEST_SPAN
        if not coarse.any():
            break
        middles = (starts[coarse] + ends[coarse]) / 2
        s = np.append(s, middles)
        starts, ends = np.append(starts[coarse], middles), np.append(middles, ends[coarse])
    sections = surface(np.sort(s))
    _separate_centres(sections)
    return sections
