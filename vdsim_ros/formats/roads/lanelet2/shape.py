"""The cross-sections of a lanelet, from its two borders. The method is our own.

A cross-section joins a point of the left border to one of the right. Its `progress` is the sum of
the two points' distances along their borders, and its `lead` is the left distance less the right.
The lead is chosen so that the cross-section is square to the lane, except near a slanted end.

Points in plan are complex numbers x + iy.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.formats.roads.road_map import LONGEST_SPAN, Array

Plan = NDArray[np.complex128]

_SHORTEST_LANELET = 0.001
"""A lanelet whose centre line is shorter than this, in metres, has no cross-sections."""
_FINE_STEPS = 4
"""The candidates for a cross-section in the longest span, which may be halved twice."""
_BORDER_TOLERANCE = 0.02
"""A span is halved if a border strays from it by more than this, in metres."""
_DIRECTION_REACH = 1.5
"""A border's direction is taken from this far behind a point to this far ahead, in metres."""
_SQUARING_ROUNDS = 8
_SQUARE_ENOUGH = 0.01
_MOST_LEAD_RATE = 0.9
"""The most that the lead changes per unit of progress. At 1, one border's point stands still."""
_NO_WIDTH = 1e-6
_SLIVER_WIDTHS, _MOST_CROSS_SLOPES = (0.5, 2.0), (0.1, 2.0)
"""The steepest cross slope at two widths. A small error in height would tilt a sliver far more."""


class BorderLine:
    """A polyline, with the plan distance along it of each point."""

    def __init__(self, points: Array) -> None:
        self.plan: Plan = points[:, 0] + 1j * points[:, 1]
        self.heights = points[:, 2]
        self.distances = _distances_along(self.plan)
        self.length = float(self.distances[-1])

    def at(self, distances: Array) -> Plan:
        """Return the points at distances along the line, or its ends for those beyond it."""
        return np.interp(distances, self.distances, self.plan)

    def direction_at(self, distances: Array) -> Plan:
        """Return unit vectors along the line, smoothed over its corners."""
        to_end = np.minimum(distances, self.length - distances)
        reach = np.minimum(np.maximum(to_end, _SHORTEST_LANELET), _DIRECTION_REACH)
        return _unit(self.at(distances + reach) - self.at(distances - reach))


@dataclass(frozen=True, eq=False)
class LaneletShape:
    """A lanelet's cross-sections, with the arrays that `MapLane` describes."""

    s: Array
    centre: Array
    tangent: Array
    across: Array
    width: Array
    overlap: float
    """How far the left border lies to the right of the right one at worst, in metres."""


def _distances_along(points: Plan) -> Array:
    distances = np.zeros(len(points))
    np.cumsum(np.abs(points[1:] - points[:-1]), out=distances[1:])
    return distances


def _unit(vectors: Plan) -> Plan:
    """Return vectors of length 1, or 0 where they are 0."""
    return np.asarray(vectors / (np.abs(vectors) + 1e-300))


def _unit_rows(vectors: Array) -> Array:
    return np.asarray(vectors / np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None])


def _rows(plan: Plan, heights: Array) -> Array:
    rows = np.empty((len(plan), 3))
    rows[:, 0], rows[:, 1], rows[:, 2] = plan.real, plan.imag, heights
    return rows


def side_of(line: BorderLine, other: BorderLine) -> float:
    """Return a positive number if the middle of `other` is left of `line`, or a negative if right.

    The middle is the node in the middle of the list, as it is for the lanelet2 library.
    """
    count = len(other.plan)
    middle = other.plan[count // 2] if count > 2 else (other.plan[0] + other.plan[-1]) / 2
    if line.length == 0:
        return 0.0
    steps = line.plan[1:] - line.plan[:-1]
    directions, offsets = _unit(steps), middle - line.plan[:-1]
    along = np.minimum(np.maximum((offsets * directions.conj()).real, 0), np.abs(steps))
    misses = offsets - along * directions
    nearest = int(np.abs(misses).argmin())
    # Taking the direction from both sides of the nearest point gives the right side at a corner.
    behind, ahead = line.at(line.distances[nearest] + along[nearest] + np.array([-1e-3, 1e-3]))
    return float((misses[nearest] * (ahead - behind).conjugate()).imag)


def _square_leads(left: BorderLine, right: BorderLine, progress: Array) -> Array:
    """Return the leads at which the cross-sections are square to the borders' mean direction."""
    last_lead = left.length - right.length
    mean_rate = last_lead / progress[-1]
    rate = max(_MOST_LEAD_RATE, abs(mean_rate))
    most_change, change_left = rate * progress, rate * (progress[-1] - progress)
    lowest = np.maximum(-most_change, last_lead - change_left)
    highest = np.minimum(most_change, last_lead + change_left)

    leads = mean_rate * progress
    for _ in range(_SQUARING_ROUNDS):
        on_left, on_right = (progress + leads) / 2, (progress - leads) / 2
        forward = _unit(left.direction_at(on_left) + right.direction_at(on_right))
        slant = ((left.at(on_left) - right.at(on_right)) * forward.conj()).real
        before, leads = leads, np.minimum(np.maximum(leads - slant, lowest), highest)
        if np.abs(leads - before).max() < _SQUARE_ENOUGH:
            break

    def greatest_below(values: Array) -> Array:
        """Return the greatest function below `values` whose slope is within ±`rate`."""
        values = np.minimum.accumulate(values - most_change) + most_change
        return np.minimum.accumulate((values + most_change)[::-1])[::-1] - most_change

    # Limiting the slope keeps the cross-sections from crossing each other.
    return (greatest_below(leads) - greatest_below(-leads)) / 2


def _needed_sections(left: Array, right: Array) -> NDArray[np.bool_]:
    """Choose from candidates for the cross-sections, given as their points on the two borders."""
    is_needed = np.zeros(len(left), dtype=bool)
    is_needed[::_FINE_STEPS] = True
    borders = np.stack([left, right], axis=1)

    def strays(span: int) -> NDArray[np.bool_]:
        """Tell of each span of so many steps whether a border's middle lies off its chord."""
        starts = borders[:-1:span]
        chords, offsets = borders[span::span] - starts, borders[span // 2 :: span] - starts
        along = (offsets * chords).sum(axis=2) / ((chords * chords).sum(axis=2) + 1e-300)
        misses = np.abs(offsets - along[..., None] * chords).max(axis=(1, 2))
        return np.asarray(misses > _BORDER_TOLERANCE)

    # A span is halved if it strays, or if one of its halves has to be.
    is_needed[1::2] = strays(2)
    is_needed[2::4] = strays(4) | is_needed[1::4] | is_needed[3::4]
    return is_needed


def _tangents(centre: Array) -> Array:
    """Return the direction of the parabola through each point and its two neighbours."""
    chords = centre[1:] - centre[:-1]
    weighted = chords / np.einsum("ij,ij->i", chords, chords)[:, None]
    tangents = np.zeros_like(centre)
    tangents[:-1] += weighted
    tangents[1:] += weighted
    turns_back = np.hypot(tangents[:-1, 0], tangents[:-1, 1]) < 1e-9
    tangents[:-1][turns_back] = chords[turns_back]
    return _unit_rows(tangents)


def lanelet_shape(left: BorderLine, right: BorderLine) -> LaneletShape | None:
    """Return the cross-sections between borders that run the same way, or None if too short."""
    total = left.length + right.length
    if total < 2 * _SHORTEST_LANELET:
        return None
    # The centre moves at most half as far as the two borders' points together.
    spans = math.ceil(total / 2 / LONGEST_SPAN * (1 + 1e-9))
    progress = np.linspace(0.0, total, spans * _FINE_STEPS + 1)
    leads = _square_leads(left, right, progress)
    on_left, on_right = (progress + leads) / 2, (progress - leads) / 2
    lefts = _rows(left.at(on_left), np.interp(on_left, left.distances, left.heights))
    rights = _rows(right.at(on_right), np.interp(on_right, right.distances, right.heights))

    chosen = np.flatnonzero(_needed_sections(lefts, rights))
    centre = (lefts[chosen] + rights[chosen]) / 2
    s = _distances_along(centre[:, 0] + 1j * centre[:, 1])
    if s[-1] < _SHORTEST_LANELET:
        return None
    has_moved = np.append(True, s[1:] - s[:-1] > _NO_WIDTH)
    chosen, centre, s = chosen[has_moved], centre[has_moved], s[has_moved]
    tangent = _tangents(centre)

    sections = lefts[chosen] - rights[chosen]
    in_plan = sections[:, 0] + 1j * sections[:, 1]
    leftward = 1j * _unit(tangent[:, 0] + 1j * tangent[:, 1])
    square_width = (in_plan * leftward.conj()).real
    is_open = square_width > _NO_WIDTH
    plan_width = np.where(is_open, np.abs(in_plan), 0.0)
    steepest = np.interp(plan_width, _SLIVER_WIDTHS, _MOST_CROSS_SLOPES) * is_open
    slope = sections[:, 2] / np.maximum(plan_width, _NO_WIDTH)
    slope = np.minimum(np.maximum(slope, -steepest), steepest)
    across = _unit_rows(_rows(np.where(is_open, _unit(in_plan), leftward), slope))
    width = plan_width * np.hypot(1, slope)
    return LaneletShape(s, centre, tangent, across, width, max(0.0, -float(square_width.min())))
