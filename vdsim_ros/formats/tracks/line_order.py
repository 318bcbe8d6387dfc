"""Making one line of the rows of a track file, or refusing rows that are no line.

Repeated points, the points of a standstill and points that lie closer than their noise are merged.
Then it is decided whether the line closes, and whether a vehicle could follow it.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.tracks.polyline import (
    Points,
    Values,
    distances_along,
    nearby,
    place_of,
    steps_beside,
    steps_of,
    turns_of,
)

_SAME_POINT = 1e-6  # m
_MANY_POINTS = 30  # points; fewer were placed on purpose, and show no noise
_SMALLEST_JUMP, _LARGEST_GLITCH = 0.002, 1.0  # m
_MOST_POINTS = 100_000
_WIDEST_MERGE = 3.0  # m
_ZIGZAG, _CORNER, _SHARP, _REVERSAL = np.radians([15, 60, 100, 150])
_AROUND = (-5, -4, -3, -2, 2, 3, 4, 5)  # offsets of the neighbours whose turn a point leaves alone


@dataclass(frozen=True)
class TrackRows:
    """The points of a line, and what the file says at each."""

    path: Path
    points: Points
    values: Values
    """A row for each point with the file's other columns, such as widths and height."""
    lines: NDArray[np.int64]
    """Each point's line number."""
    closed: bool = False

    def only(self, kept: Any) -> "TrackRows":
        """Return the rows that an index, a slice or a mask selects."""
        return replace(
            self, points=self.points[kept], values=self.values[kept], lines=self.lines[kept]
        )

    def refusal(self, at: int | np.integer[Any], cause: str) -> InputError:
        """Return the error for a fault at the point of index `at`, with its line and place."""
        return InputError(f"{self.path}:{self.lines[at]}: at {place_of(self.points[at])} {cause}")


def refuse_degrees(path: Path, points: Points) -> None:
    """Refuse points that are too close together to be a track in metres."""
    extent = max(np.ptp(points.real), np.ptp(points.imag))
    geographic = 5 * extent < np.abs(points).min() < 200 and len(points) >= _MANY_POINTS
    if extent < (2.0 if geographic else 0.35):
        raise InputError(
            f"{path}: all points lie within {extent:.2g} m; expected metres, not degrees. "
            "Project latitude and longitude first"
        )


def _merged(rows: TrackRows, radius: float) -> TrackRows:
    """Return the mean of each run of points that stay within `radius` of the run's first."""
    firsts = []
    anchor = complex(np.inf)
    for index, point in enumerate(rows.points.tolist()):
        if abs(point - anchor) > radius:
            firsts.append(index)
            anchor = point
    counts = np.diff(firsts, append=len(rows.points))
    points = np.asarray(np.add.reduceat(rows.points, firsts) / counts, complex)
    values = np.add.reduceat(rows.values, firsts) / counts[:, None]
    return replace(rows, points=points, values=values, lines=rows.lines[firsts])


def _without_glitches(rows: TrackRows) -> TrackRows:
    """Drop single points that stand a little beside an otherwise smooth line; refuse far ones."""
    if len(rows.points) < _MANY_POINTS:
        return rows
    before, after = steps_beside(rows.points, False)
    chord = np.maximum(np.abs(before + after), _SAME_POINT)
    aside = (after * before.conj()).imag / chord
    usual = nearby(aside, (-2, 2), False).mean(axis=0)
    scatter = np.abs(nearby(aside, _AROUND, False) - usual).max(axis=0)
    excess = aside - usual
    opposed = ((nearby(aside, (-1, 1), False) - usual) * excess < -0.02 * excess**2).all(axis=0)
    noise = np.maximum(scatter, np.median(np.abs(excess)))
    stray = opposed & (np.abs(excess) > 5 * noise + _SAME_POINT)
    stray[[0, -1]] = False
    if (far := stray & (np.abs(excess) > np.maximum(_LARGEST_GLITCH, chord / 8))).any():
        index = np.argmax(far)
        raise rows.refusal(index, _stray_message(abs(excess[index])))
    return rows.only(~(stray & (np.abs(excess) <= _LARGEST_GLITCH)))


def _stray_message(distance: float) -> str:
    return f"one point lies {distance:.1f} m off the line; correct or remove it"


def _without_jitter(rows: TrackRows) -> TrackRows:
    """Merge points over the least radius at which the line neither zigzags nor doubles back."""
    if len(rows.points) < _MANY_POINTS:
        return rows
    spread = np.abs(rows.points - rows.points.mean())
    widest = min(_WIDEST_MERGE, float(np.quantile(spread, 0.99)) / 5)
    line = rows
    radius = widest / 2**10
    while len(line.points) >= _MANY_POINTS / 2:
        turns = turns_of(line.points, False)
        steps = np.abs(steps_beside(line.points, False))
        short = steps.min(axis=0) < widest
        swings = short & (np.abs(turns) > _ZIGZAG)
        zigzags = swings[1:] & swings[:-1] & (turns[1:] * turns[:-1] < 0)
        # A line may have a sharp corner, but not on a step much shorter than its others.
        very_short = steps.min(axis=0) < np.median(steps) / 5
        sharp_turns = short & (np.abs(turns) > np.where(very_short, _ZIGZAG * 2, _SHARP))
        if zigzags.sum() < max(_MANY_POINTS, len(zigzags) / 50) and not sharp_turns.any():
            return line
        if radius >= widest:
            break
        radius = max(1.5 * radius, float(steps.min()))
        line = _merged(rows, min(radius, widest))
    return rows


def _thinned(rows: TrackRows) -> TrackRows:
    """Leave out points that are closer together than any bend of such a track needs."""
    if len(rows.points) < _MANY_POINTS:
        return rows
    steps = np.abs(np.diff(rows.points))
    nearly_repeated = steps < nearby(steps, (-1, 1), False).min(axis=0) / 5
    rows = rows.only(np.r_[True, ~nearly_repeated[:-1], True])
    along = distances_along(rows.points)
    least = max(float(np.clip(along[-1] / 5000, 0.03, 0.25)), along[-1] / _MOST_POINTS)
    if np.quantile(np.diff(along), 0.1) > 0.7 * least:
        return rows
    bins = np.rint(along / along[-1] * np.ceil(along[-1] / least))
    kept = np.unique(bins, return_index=True)[1]
    return rows.only(np.r_[kept[:-1], len(along) - 1])


def _closed_if_it_returns(rows: TrackRows) -> TrackRows:
    """Close a line that ends at its start, and drop the points that go past the start."""
    points, along = rows.points, distances_along(rows.points)
    if len(points) < 4:
        return rows
    steps = np.diff(along)
    near = min(along[-1] / 80, 5.0)
    ahead = points[max(1, np.searchsorted(along, near) - 1)] - points[0]
    from_start = (points - points[0]) * abs(ahead) / ahead  # real is ahead, imaginary is left
    short_of_start = from_start.real < -0.1 * np.median(steps)
    passes = np.flatnonzero(short_of_start[:-1] & ~short_of_start[1:]) + 1
    for index in passes[along[passes] > 0.9 * along[-1]]:
        beyond = along[-1] - along[index] + from_start[index].real
        retraced = abs(points[-1] - np.interp(beyond, along, points)) < 2 * near
        if retraced and abs(from_start[index].imag) < near and index >= 3:
            return replace(rows.only(slice(index)), closed=True)
    gap = abs(points[-1] - points[0])
    if gap < 0.1 * np.median(steps):
        return replace(rows.only(slice(-1)), closed=True)
    turns = np.abs(turns_of(points, True))
    in_line = turns[[0, -1]].max() < max(_CORNER, 1.5 * turns[1:-1].max()) or gap < near
    reached = gap <= max(2 * steps.max(), near) and gap < along[-1] / 2
    return replace(rows, closed=bool(reached and in_line))


def _refuse_reversals_and_jumps(rows: TrackRows) -> None:
    """Refuse a line that turns back on itself or jumps."""
    turns = np.abs(turns_of(rows.points, rows.closed))
    before, after = steps_beside(rows.points, rows.closed)
    sharp = turns > _SHARP
    if sharp.sum() > max(4, len(turns) / 5):
        raise rows.refusal(
            np.argmax(sharp),
            f"the line turns back, as it does at {sharp.sum()} of its {len(turns)} points; "
            "expected points in driving order",
        )
    steps = np.abs(steps_of(rows.points, rows.closed))
    usual = np.median(nearby(steps, (-3, -2, -1, 1, 2, 3), rows.closed), axis=0)
    at_ends = np.maximum(turns, np.roll(turns, -1))[: len(steps)]
    jumps = (steps > 10 * usual) & (at_ends > _CORNER)
    jumps |= (steps > 20 * (steps.sum() - steps)) & (len(steps) >= _MANY_POINTS)
    reach = np.minimum(np.abs(before), np.abs(after))
    out_and_back = np.abs(before + after) < reach / 2
    stray = sharp & out_and_back & (reach > 3 * np.resize(usual, len(reach)))
    if stray.any():
        raise rows.refusal(np.argmax(stray), _stray_message(reach[stray][0]))
    if jumps.any():
        index = np.argmax(jumps)
        next_point = rows.points[index + 1 - len(turns)]
        raise rows.refusal(
            index,
            f"the line jumps {steps[index]:.1f} m to {place_of(next_point)}; "
            "expected points in driving order, with none astray",
        )
    if (back := turns > _REVERSAL).any():
        index = np.argmax(back)
        angle = np.degrees(turns[index])
        raise rows.refusal(
            index,
            f"the line turns back on itself, by {angle:.0f}°; expected points in "
            "driving order, and several of them in a hairpin",
        )


def _without_sidesteps(rows: TrackRows) -> TrackRows:
    """Spread over the whole line each small sideways jump, as of a receiver that changes its fix.

    Such a jump is also left where a logged lap ends beside its start.
    """
    points, count = rows.points, len(rows.points)
    if count < _MANY_POINTS:
        return rows
    turns = turns_of(points, rows.closed)
    around = nearby(turns, (-4, -3, -2, -1, 2, 3, 4, 5), rows.closed)
    usual = around.mean(axis=0)
    scatter = np.abs(around - usual).max(axis=0) + np.median(np.abs(turns - usual)) + 1e-4
    away, back = turns - usual, np.roll(turns, -1) - usual
    steps = steps_of(points, True)
    jumps = steps * (1 - np.exp(-0.5j * (away - back)) * np.cos((away - back) / 2))
    found = (np.abs(away + back) < np.abs(away) / 2) & (np.abs(away) > 5 * scatter)
    found &= (np.abs(jumps) > _SMALLEST_JUMP) & (np.abs(jumps) <= _LARGEST_GLITCH)
    found[-1] |= (
        rows.closed and abs(away[-1]) > _CORNER > 5 * scatter[-1] and away[-1] * back[-1] < 0
    )
    shifts = np.r_[0.0, np.cumsum(np.where(found, jumps, 0))]
    along = distances_along(np.r_[points, points[0] if rows.closed else points[-1]])
    return replace(rows, points=points - (shifts - shifts[-1] * along / along[-1])[:-1])


def _runs_into(
    points: Points, along: Values, chord: Points, distance: Values, back: Values
) -> NDArray[np.bool_]:
    """Tell whether the line, followed from `back` metres before `distance`, runs into `chord`."""
    period = along[-1] if points[0] == points[-1] else None
    far, near, end = (
        np.interp(distance - count * back, along, points, period=period) for count in (2, 1, 0)
    )
    turn = np.angle((end - near) * (near - far).conj())
    mismatch = np.angle(chord * (end - near).conj()) - turn / 2
    # If the bend went on along the chord, the mismatch would be twice this share of its turn.
    share = np.minimum(np.abs(chord / back) / 4, 0.75)
    return np.asarray((np.abs(mismatch) <= share * np.abs(turn) + 2e-3) | (end == near))


def _with_straights_filled(rows: TrackRows) -> TrackRows:
    """Add points along each straight that is given by its two ends, where a spline would bulge.

    A long step is a straight if the bends at both its ends are tangent to it.
    """
    if len(rows.points) < 6:
        return rows
    chords = steps_of(rows.points, rows.closed)
    steps = np.abs(chords)
    ends = np.r_[rows.points, rows.points[: int(rows.closed)]]
    along = distances_along(ends)
    before, after = (
        nearby(steps, shifts, rows.closed).mean(axis=0) for shifts in ((-1, -2, -3), (1, 2, 3))
    )
    shortest = np.minimum(before, after)
    straight = steps > 4 * np.maximum(shortest, np.quantile(steps, 0.4))
    straight &= _runs_into(ends, along, chords, along[:-1], np.maximum(before, steps / 30))
    straight &= _runs_into(ends, along, -chords, along[1:], -np.maximum(after, steps / 30))
    places = [np.arange(len(rows.points), dtype=float)]
    for index in np.flatnonzero(straight):
        # The added steps grow from both ends, so that none is much longer than the one beside it.
        shares = np.cumsum(shortest[index] / steps[index] * 1.3 ** np.arange(80))
        shares = shares[shares < 0.43]
        places.append(index + np.r_[shares, 0.5, 1 - shares])
    place = np.sort(np.concatenate(places))
    first = place.astype(int)
    share = place - first
    start, end = rows.only(first), rows.only((first + 1) % len(rows.points))
    return replace(
        start,
        points=start.points + share * (end.points - start.points),
        values=start.values + share[:, None] * (end.values - start.values),
    )


def ordered_line(rows: TrackRows) -> TrackRows:
    """Return the rows as one line, open or closed, that a vehicle can follow."""
    rows = rows.only(np.r_[True, np.abs(np.diff(rows.points)) > _SAME_POINT])
    if len(rows.points) < 2:
        raise InputError(f"{rows.path}: a track needs at least two different points")
    refuse_degrees(rows.path, rows.points)
    rows = _thinned(_without_jitter(_without_glitches(rows)))
    rows = _closed_if_it_returns(rows)
    _refuse_reversals_and_jumps(rows)
    return _with_straights_filled(_without_sidesteps(rows))
