"""The line along a road of which only unordered points of the two edges are known."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.formats.tracks.gates import Gate as Gate
from vdsim_ros.formats.tracks.gates import Route, routes_between
from vdsim_ros.formats.tracks.polyline import (
    Points,
    Values,
    as_points,
    curvatures_of,
    directions_of,
    distances_along,
    smooth_within,
    spacing_of,
)

EDGE_TOLERANCE = 0.6
"""How far from an edge a point may lie and still mark it, as a share of half the width."""
_NARROWEST = 0.05  # m, to either side
_MOST_SHIFT = 0.2  # of half the width: how far smoothing may move the line off the middle
_CROSSING_COST = 1.5  # added to the misfit of all routes but the first, which crosses no junction


@dataclass(frozen=True)
class Corridor:
    """A road's line, and its width in metres to the left and to the right at each point."""

    points: Points
    widths: Values
    closed: bool

    @property
    def rows(self) -> Values:
        """Return rows of x, y and half the width."""
        return np.column_stack([self.points.real, self.points.imag, self.widths.mean(axis=1)])

    @property
    def tightness(self) -> Values:
        """Return half the usual width over the radius at each point; at 1 an edge has a corner."""
        return np.asarray(np.abs(curvatures_of(self.points, self.closed)) * np.median(self.widths))

    def beyond_edges(self, points: Points) -> Values:
        """Return how many metres outside the road each point lies, negative for those on it."""
        from scipy.spatial import KDTree

        ends = np.r_[self.points, self.points[: int(self.closed)]]
        along = distances_along(ends)
        usual_half_width = np.median(self.widths)
        fine = np.linspace(0, along[-1], int(min(8 * along[-1] / usual_half_width, 1e6)) + 2)
        line = np.interp(fine, along, ends)
        tree = KDTree(np.column_stack([line.real, line.imag]))
        distances, nearest = tree.query(np.column_stack([points.real, points.imag]))
        half = np.interp(fine, along, np.resize(self.widths.mean(axis=1), len(ends)))
        return np.asarray(distances - half[nearest])


def _centre_line(route: Route) -> Corridor:
    """Return the smooth line through gates, whose middles zigzag from one cone to the next."""
    left, right, closed = route.left, route.right, route.closed
    middles = (left + right) / 2

    def half_widths(line: Points) -> Values:
        return np.abs(((left - right) / directions_of(line, closed)).imag) / 2

    line, half = middles, half_widths(middles)
    if len(middles) > 4:
        bandwidth = np.maximum(1.2 * spacing_of(middles, closed), np.median(half))
        line = smooth_within(middles, closed, bandwidth, _MOST_SHIFT * half)
    half = half_widths(line)
    shift = ((line - middles) / directions_of(line, closed)).imag
    return Corridor(line, np.maximum(np.column_stack([half - shift, half + shift]), 0.0), closed)


def _starting_near(road: Corridor, start: complex) -> Corridor:
    """Return a closed road with its point nearest to `start` first, or an open one as it is."""
    first = int(np.argmin(np.abs(road.points - start))) if road.closed else 0
    return Corridor(np.roll(road.points, -first), np.roll(road.widths, -first, 0), road.closed)


def _misfit(road: Corridor, points: Points) -> float:
    """Return a cost for the points that are off a road's edges, its open ends and tight bends."""
    beyond = road.beyond_edges(points) / (EDGE_TOLERANCE * np.median(road.widths))
    astray = (beyond > 1).sum() + 0.5 * (beyond < -1).sum()
    bending = road.tightness**2
    return float(astray + 4 * (not road.closed) + 4 * max(bending.max() - 1, 0) + bending.sum() / 4)


def corridor_between(points: Values, on_left: NDArray[np.bool_], start: complex) -> Corridor | None:
    """Return the road near `start` that the points mark best, or None if they mark none."""
    roads = [_centre_line(route) for route in routes_between(points, on_left, start)]
    if not (roads := [road for road in roads if np.median(road.widths) > _NARROWEST]):
        return None
    costs = [
        _misfit(road, as_points(points)) + _CROSSING_COST * (index > 0)
        for index, road in enumerate(roads)
    ]
    return _starting_near(roads[np.argmin(costs)], start)


def line_between(
    points: NDArray[np.float64], on_left: NDArray[np.bool_], start: tuple[float, float]
) -> NDArray[np.float64] | None:
    """Return rows of x, y and half the width of the road near `start`, or None if there is none."""
    road = corridor_between(points, on_left, complex(*start))
    return None if road is None else road.rows
