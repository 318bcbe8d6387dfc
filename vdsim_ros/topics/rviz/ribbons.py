"""Ribbons, such as lanes and painted lines, as few quadrilaterals.

Many ribbons are handled at once, one after another in the same arrays. A cross-section is the left
and the right edge's x, y and z, in metres.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.jit.records import Doubles

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
_TWIST_PER_LIFT = 3  # a ribbon's middle may be this much farther off its surface than its edges


class Ribbons(NamedTuple):
    """The cross-sections of some ribbons."""

    edges: Doubles
    """This is indexed by cross-section, side and axis. Over a hole in the ground, z is NaN."""
    owner: Indices
    """The number of the ribbon that each cross-section is part of."""

    @property
    def spans(self) -> Indices:
        """The cross-sections that are followed by another of the same ribbon."""
        return np.flatnonzero(np.diff(self.owner) == 0)

    @property
    def stations(self) -> Doubles:
        """The distance to each cross-section along the middles of all ribbons in turn."""
        steps = np.linalg.norm(np.nan_to_num(np.diff(self.edges.mean(axis=1), axis=0)), axis=1)
        return np.asarray(np.r_[0.0, np.cumsum(np.where(np.diff(self.owner), 1.0, steps))])

    def quads(self, spans: Indices) -> Doubles:
        """Return the four corners of each of these spans, anticlockwise from above."""
        return np.concatenate([self.edges[spans], self.edges[spans + 1, ::-1]], axis=1)

    def only(self, picked: Mask) -> "Ribbons":
        """Return the ribbons with just these cross-sections."""
        return Ribbons(self.edges[picked], self.owner[picked])


def owners(lengths: Sequence[int]) -> Indices:
    """Return `Ribbons.owner` for ribbons with these numbers of cross-sections."""
    return np.repeat(np.arange(len(lengths)), lengths)


def unit(vectors: Doubles) -> Doubles:
    """Return vectors of length 1 along the last axis. One of length 0 stays so."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30))


def needed_sections(ribbons: Ribbons, given: Mask, aside: float, lift: float) -> Mask:
    """Return the cross-sections to keep, which include the `given` ones and each ribbon's ends.

    Without the others, no edge moves by more than `aside` metres, or off the surface by more than
    `lift`. This is the method of Douglas and Peucker, on all ribbons at once.
    """
    edges, stations, owner = ribbons.edges, ribbons.stations, ribbons.owner
    kept = given | (np.diff(owner, prepend=-1) != 0) | (np.diff(owner, append=-1) != 0)
    unsettled = np.flatnonzero(~kept)
    while len(unsettled):
        ends = np.flatnonzero(kept)
        span = np.searchsorted(ends, unsettled)
        first, last, own = ends[span - 1], ends[span], edges[unsettled]
        length = np.maximum(stations[last] - stations[first], 1e-30)
        share = (stations[unsettled] - stations[first]) / length
        chords = edges[last] - edges[first]
        misses = edges[first] + share[:, None, None] * chords - own
        normal = unit(np.cross(chords.sum(axis=1), own[:, 0] - own[:, 1]))
        # Where the bank changes, the diagonal between a span's two triangles leaves the surface.
        twist = np.abs(np.sum((chords[:, 0] - chords[:, 1]) * normal, axis=1)) * share * (1 - share)
        errors = np.maximum.reduce(
            [
                np.linalg.norm(misses, axis=2).max(axis=1) / aside,
                np.abs(np.sum(misses * normal[:, None], axis=2)).max(axis=1) / lift,
                twist / (_TWIST_PER_LIFT * lift),
            ]
        )
        # Of equal errors, the one nearest to the span's middle comes first.
        by_error = np.lexsort([np.abs(share - 0.5), -errors.round(2), span])
        worst = by_error[np.diff(span[by_error], prepend=-1) != 0]
        worst = worst[errors[worst] > 1]
        kept[unsettled[worst]] = True
        unsettled = unsettled[np.isin(span, span[worst]) & ~kept[unsettled]]
    return np.asarray(kept)


def dashed(ribbons: Ribbons, kept: Mask, dash: Doubles, period: Doubles) -> tuple[Doubles, Indices]:
    """Return the quadrilaterals of the dashes between the `kept` cross-sections, and their ribbons.

    `dash` and `period` have a length for each ribbon. A period of 0 means a solid line.
    """
    stations, thinned = ribbons.stations[kept], ribbons.only(kept)
    is_first = np.diff(thinned.owner, prepend=-1) != 0
    begin, end = stations[is_first], stations[np.roll(is_first, -1)]
    is_solid = period == 0
    period = np.where(is_solid, end - begin + 1, period)
    dash = np.where(is_solid, period, dash)
    counts = np.ceil((end - begin) / period).astype(int)
    of_dash = owners(counts.tolist())
    number = np.arange(len(of_dash)) - (np.cumsum(counts) - counts)[of_dash]
    starts = begin[of_dash] + number * period[of_dash]
    cuts = np.unique(np.r_[stations, starts, np.minimum(starts + dash[of_dash], end[of_dash])])
    columns = [np.interp(cuts, stations, each) for each in thinned.edges.reshape(-1, 6).T]
    owner = np.searchsorted(begin, cuts, side="right") - 1
    cut = Ribbons(np.transpose(columns).reshape(-1, 2, 3), owner)
    spans = cut.spans
    owner = owner[spans]
    phase = ((cuts[spans] + cuts[spans + 1]) / 2 - begin[owner]) % period[owner]
    is_painted = (phase < dash[owner]) & (np.diff(cuts)[spans] > 1e-6)
    return cut.quads(spans[is_painted]), owner[is_painted]
