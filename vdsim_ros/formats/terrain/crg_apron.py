"""The apron of an OpenCRG road: level ground that extends its border and never lies over the road.

A road is given as a grid of x, y and z, indexed along it and then from its right to its left.
"""

import math

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]

_WIDTH = 20.0  # m
_CLEARANCE = 0.8  # an apron's edge stays this share of the apron's width away from all of the road
_GROWTH = 1.1  # between the widths that are tried; two aprons that face each other then just meet
_SPACING = 0.25  # m between the samples of the road, unless they would be too many
_MOST_SAMPLES = 1e6
_FAN_ANGLE = 0.2  # rad between the directions that are tried around a corner


def directions(road: Points) -> tuple[Points, Points]:
    """Return each cross section's directions to the left and forward, longer than 1 at a mitre."""
    sections = road[:, -1, :2] - road[:, 0, :2]
    left = sections / np.linalg.norm(sections[0])
    return left, left[:, ::-1] * [1, -1]


def _lengths(points: Points) -> Points:
    lengths: Points = np.linalg.norm(np.diff(points, axis=0), axis=1)
    return lengths


def _at_whole_steps(steps: Points, values: Points) -> tuple[Points, Points]:
    """Return the sums of `steps` from 0, and the rows of `values` where that sum is whole."""
    places = np.concatenate([[0], np.cumsum(steps)])
    whole = np.arange(math.ceil(places[-1]) + 1)
    return places, np.column_stack([np.interp(whole, places, column) for column in values.T])


class _Footprint:
    """The road in plan view, held as points that cover it evenly."""

    def __init__(self, road: Points) -> None:
        from scipy.spatial import KDTree

        right, left = road[:, 0, :2], road[:, -1, :2]
        steps = np.maximum(_lengths(right), _lengths(left))
        length, width = steps.sum(), math.dist(right[0], left[0])
        self._spacing = max(
            _SPACING,
            math.sqrt(length * width / _MOST_SAMPLES),
            10 * (length + width) / _MOST_SAMPLES,
        )
        sections = _at_whole_steps(steps / self._spacing, np.hstack([right, left]))[1]
        count = math.ceil(width / self._spacing) + 1
        samples = np.linspace(sections[:, :2], sections[:, 2:], count).reshape(-1, 2)
        self._tree = KDTree(samples, balanced_tree=False)

    def _free_widths(self, starts: Points, outward: Points) -> Points:
        """Return how far each ray from the border stays clear of the road."""
        narrowest = min(1.5 * self._spacing, _WIDTH)  # any less could lie between the samples
        count = math.ceil(math.log(_WIDTH / narrowest, _GROWTH)) + 1
        widths = np.zeros(len(starts))
        free = np.arange(len(starts))
        for width in np.geomspace(narrowest, _WIDTH, count):
            tips = starts[free] + width * outward[free]
            distances, _ = self._tree.query(tips, distance_upper_bound=_CLEARANCE * width)
            free = free[np.isinf(distances)]
            widths[free] = width
        return widths

    def apron(self, border: Points, outward: Points) -> Points:
        """Return a strip of cells between a line of border points and their outer ends."""
        steps = _lengths(border[:, :2]) / self._spacing + _lengths(outward) / _FAN_ANGLE
        places, rays = _at_whole_steps(steps, np.hstack([border[:, :2], outward]))
        free = self._free_widths(rays[:, :2], rays[:, 2:])
        # A cell is no wider than any ray in it or next to it, and a point than the cells beside it.
        before, after = np.floor(places).astype(int), np.ceil(places).astype(int)
        within = np.minimum.reduceat(free, before)[:-1]
        cells = np.pad(np.minimum.reduce([within, free[before[1:]], free[after[1:]]]), 1, "edge")
        widths = np.minimum(cells[:-1], cells[1:])
        outer = border + np.pad(widths[:, None] * outward, ((0, 0), (0, 1)))
        return np.stack([outer, border], axis=1)


def aprons(road: Points, closed: bool) -> list[Points]:
    """Return strips of cells around the road. If it is `closed`, its end joins its start."""
    left, forward = directions(road)
    if closed:
        road, left = (np.concatenate([rows, rows[:1]]) for rows in (road, left))
    # The border is followed anticlockwise, so that the strips face up.
    borders = [(road[:, 0], -left), (road[::-1, -1], left[::-1])]
    if not closed:
        for end, ahead, beside in (
            (road[-1], forward[-1], left[-1]),
            (road[0, ::-1], -forward[0], -left[0]),
        ):
            outward = [-beside, ahead - beside, *[ahead] * len(end), ahead + beside, beside]
            borders.append((np.pad(end, ((2, 2), (0, 0)), "edge"), np.array(outward)))
    footprint = _Footprint(road)
    return [footprint.apron(border, rays) for border, rays in borders]
