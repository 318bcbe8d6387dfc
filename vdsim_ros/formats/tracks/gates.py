"""The order of a road's gates, when only unordered points of its two edges are known.

A triangulation of the points has a strip of triangles along the road. Their sides that cross the
road are its gates. Where the road crosses itself, the strip turns off into the other branch. So the
strips are also cut into their regular stretches, and each stretch is joined to the one that
continues it most directly.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.formats.tracks.polyline import Points, Values, as_points, directions_of, distances_to

Gate = tuple[int, int]
"""A point of the left edge and one of the right, by index."""
Indices = NDArray[np.intp]

_MOST_SPREAD = np.radians(40)  # between the two edges of a regular stretch
_MOST_JOIN_ANGLE = np.radians(75)
_MOST_GAP_ANGLE = np.radians(25)
_MOST_STRETCHES = 2000
# These are in widths of the road.
_LONGEST_GATE = 3.0
_GAP = 5.0  # a longer stretch without cones may be the ground between an open road's ends
_LONGEST_JOIN = 12.0
_JUNCTION_RADII = (0.5, 1.0, 1.5, 2.2)
# These are costs of a join, in which bending counts as the square of an angle.
_COST_PER_WIDTH = 0.06
_MOST_STRAIGHT_BENDING = 0.15
_COST_ALONG_STRIP = 1.3
_COST_UNJOINED = 1.6


@dataclass(frozen=True)
class Route:
    """The two ends of each gate, in driving order."""

    left: Points
    right: Points
    closed: bool


def _next_gates(points: Values, on_left: NDArray[np.bool_]) -> dict[Gate, Gate]:
    """Return the gate after each gate. A triangle that touches both edges joins the two."""
    from scipy.spatial import Delaunay, QhullError

    try:
        triangles = Delaunay(points - points.mean(axis=0)).simplices.tolist()  # anticlockwise
    except (QhullError, ValueError):
        return {}
    onward = {}
    for a, b, c in triangles:
        sides = [(i, j) for i, j in ((a, b), (b, c), (c, a)) if on_left[i] != on_left[j]]
        if sides:
            way_in, way_out = sides if on_left[sides[0][0]] else sides[::-1]
            onward[way_in] = way_out[1], way_out[0]
    return onward


def _strips(points: Values, on_left: NDArray[np.bool_]) -> list[Route]:
    """Return the gates of each strip of triangles."""
    onward = _next_gates(points, on_left)
    places = as_points(points)
    strips = []
    # Open strips are followed from their first gates; the gates that remain form closed ones.
    for first in [*sorted(onward.keys() - onward.values()), *sorted(onward)]:
        if first in onward:
            gates = [first]
            while gates[-1] in onward:
                gates.append(onward.pop(gates[-1]))
            closed = gates[-1] == first
            left, right = places[np.array(gates[:-1] if closed else gates).T]
            strips.append(Route(left, right, closed))
    return strips


def _edge_directions(edge: Points, closed: bool) -> Points:
    """Return an edge's direction at each gate. Several gates in a row may share a point of it."""
    new = edge != np.roll(edge, 1)
    new[0] |= not closed
    if new.sum() < 2:
        return np.zeros(len(edge), complex)
    return np.asarray(directions_of(edge[new], closed)[np.cumsum(new) - 1])


class _Gates:
    """The gates of all strips, in arrays that share one index.

    `after` and `before` hold each gate's neighbours in its strip, or -1. `width` is the road's
    usual width. A gate is `short` if it could span the road, `passable` if the road is also not
    much narrower there than usual, and `regular` if it is also not much wider and has nearly
    parallel edges.
    """

    def __init__(self, strips: list[Route]) -> None:
        self.left, self.right = np.hstack([[strip.left, strip.right] for strip in strips])
        self.middles = (self.left + self.right) / 2
        self.lengths = np.abs(self.left - self.right)
        sizes = [len(strip.left) for strip in strips]
        self.strips = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        self.closed = [strip.closed for strip in strips]
        self.after, self.before = np.full((2, sum(sizes)), -1)
        for gates, closed in zip(self.strips, self.closed, strict=True):
            row = np.r_[gates, gates[: int(closed)]]
            self.after[row[:-1]], self.before[row[1:]] = row[1:], row[:-1]

        of_left = np.concatenate([_edge_directions(strip.left, strip.closed) for strip in strips])
        of_right = np.concatenate([_edge_directions(strip.right, strip.closed) for strip in strips])
        self.directions = np.exp(1j * np.angle(of_left + of_right))
        widths = ((self.left - self.right) / self.directions).imag
        parallel = (of_left * of_right.conj()).real > np.cos(_MOST_SPREAD)
        self.width = float(np.median(widths[parallel] if parallel.any() else self.lengths))
        self.short = self.lengths < max(_LONGEST_GATE * self.width, 2 * np.median(self.lengths))
        self.passable = self.short & (widths > 0.6 * self.width)
        self.regular = self.passable & parallel & (widths < 1.6 * self.width)

    def follow(self, gate: int, links: Indices, allowed: NDArray[np.bool_]) -> list[int]:
        """Return the gates that `links` lead to from a gate, as long as they are allowed."""
        found = [gate]
        while (following := links[found[-1]]) not in (-1, gate) and allowed[following]:
            found.append(following)
        return found[1:]

    def near_and_long(self, groups: list[Indices], start: complex) -> int:
        """Return which group of gates is nearest to `start`, of those with many regular ones."""
        sizes = np.array([self.regular[group].sum() + len(group) / 100 for group in groups])
        distances = [np.abs(self.middles[group] - start).min() for group in groups]
        return int(np.argmin(np.where(sizes >= sizes.max() / 3, distances, np.inf)))

    def route(self, gates: Indices, closed: bool) -> Route:
        """Return the route through these gates, less those between the ends of an open road."""
        gates = gates[self.short[gates]]
        if closed and len(gates) > 4:
            middles = self.middles[gates]
            steps = np.roll(middles, -1) - middles
            arriving, leaving = middles - np.roll(middles, 2), np.roll(middles, -2) - middles
            bends = np.abs(np.angle([arriving, np.roll(leaving, -1)] * steps.conj())).max(axis=0)
            longest = int(np.argmax(np.abs(steps)))
            halfway = middles[longest : longest + 1] + steps[longest] / 2
            unmarked = distances_to(self.left, halfway)[0]
            if unmarked > _GAP / 2 * self.width and bends[longest] > _MOST_GAP_ANGLE:
                gates, closed = np.roll(gates, -longest - 1), False
        return self._bridged(gates, closed and len(gates) > 2)

    def _bridged(self, gates: Indices, closed: bool) -> Route:
        """Return the route through these gates, with more added on a cubic between stretches."""
        from scipy.interpolate import CubicHermiteSpline

        sides = np.array([self.left[gates], self.right[gates]])
        following = np.roll(gates, -1)[: len(gates) - (not closed)]
        for index in np.flatnonzero(self.after[gates[: len(following)]] != following)[::-1]:
            ends = [gates[index], following[index]]
            chord = abs(np.diff(self.middles[ends])[0])
            if self.regular[ends].all() and chord > self.width:
                half_turn = np.angle(self.directions[ends[1]] / self.directions[ends[0]]) / 2
                tangents = self.directions[ends] * chord / np.cos(half_turn / 2) ** 2  # as an arc's
                cubic = CubicHermiteSpline([0, 1], self.middles[ends], tangents)
                shares = np.linspace(0, 1, int(2 * chord / self.width) + 1)[1:-1]
                to_left = 0.5j * self.width * np.exp(1j * np.angle(cubic(shares, 1)))
                added = cubic(shares) + np.array([to_left, -to_left])
                sides = np.hstack([sides[:, : index + 1], added, sides[:, index + 1 :]])
        return Route(sides[0], sides[1], closed)


def _stretches(gates: _Gates, radius: float) -> list[Indices]:
    """Return the runs of regular gates that are `radius` widths from all junctions and corners."""
    marks = gates.middles[~gates.regular & gates.short]
    clear = gates.regular & (distances_to(marks, gates.middles) > radius * gates.width)
    firsts = np.flatnonzero(clear & ((gates.before < 0) | ~clear[gates.before]))
    runs = (
        np.array([first, *gates.follow(first, gates.after, clear)]) for first in firsts.tolist()
    )
    return [run for run in runs if len(run) > 2]


def _joins(gates: _Gates, stretches: list[Indices]) -> dict[int, tuple[int, list[int]]]:
    """Return for each stretch the one that continues it, and the gates between the two."""
    from scipy.optimize import linear_sum_assignment

    lasts, firsts = (np.array([stretch[end] for stretch in stretches]) for end in (-1, 0))
    chords = gates.middles[firsts] - gates.middles[lasts, None]
    leaving = np.angle(gates.directions[lasts, None] * chords.conj())
    entering = np.angle(gates.directions[firsts] * chords.conj())
    bending = leaving**2 + leaving * entering + entering**2  # of the cubic between the two
    lengths = np.abs(chords) / gates.width
    aligned = np.maximum(abs(leaving), abs(entering)) < _MOST_JOIN_ANGLE
    possible = aligned & (lengths < _LONGEST_JOIN)
    costs = np.where(
        possible, np.minimum(bending + _COST_PER_WIDTH * lengths, _COST_UNJOINED), _COST_UNJOINED
    )

    # A sharp corner is no junction: with nothing better, the strip itself leads on.
    between = {}
    stretch_at = {first: source for source, first in enumerate(firsts)}
    outside = ~np.isin(np.arange(len(gates.middles)), firsts)
    for source, last in enumerate(lasts):
        passed = gates.follow(last, gates.after, outside)
        target = stretch_at.get(gates.after[[last, *passed][-1]])
        if target is not None and gates.passable[passed].all():
            costs[source, target] = min(costs[source, target], _COST_ALONG_STRIP)
            if bending[source, target] > _MOST_STRAIGHT_BENDING or gates.regular[passed].all():
                between[source, target] = passed
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {a: (b, between.get((a, b), [])) for a, b in pairs if costs[a, b] < _COST_UNJOINED}


def _across_junctions(gates: _Gates, stretches: list[Indices], start: complex) -> Route:
    """Return the route along the stretches that join up with one near `start`."""
    joins = _joins(gates, stretches)
    backward = {after: before for before, (after, _) in joins.items()}
    order = [gates.near_and_long(stretches, start)]
    while order[-1] in joins and joins[order[-1]][0] != order[0]:
        order.append(joins[order[-1]][0])
    closed = order[-1] in joins
    while not closed and order[0] in backward:
        order.insert(0, backward[order[0]])
    row = [gate for index in order for gate in (*stretches[index], *joins.get(index, (0, []))[1])]
    if not closed:
        lead_in = gates.follow(row[0], gates.before, gates.regular)[::-1]
        row = [*lead_in, *row, *gates.follow(row[-1], gates.after, gates.regular)]
    return gates.route(np.array(row), closed)


def routes_between(points: Values, on_left: NDArray[np.bool_], start: complex) -> list[Route]:
    """Return the routes near `start` that the points may mark: a strip, and some that cross."""
    if not (strips := _strips(points, on_left)):
        return []
    gates = _Gates(strips)
    if gates.width <= 0:
        return []
    strip = gates.near_and_long(gates.strips, start)
    routes = [gates.route(gates.strips[strip], gates.closed[strip])]
    for radius in _JUNCTION_RADII:
        if 0 < len(stretches := _stretches(gates, radius)) <= _MOST_STRETCHES:
            routes.append(_across_junctions(gates, stretches, start))
    return [route for route in routes if len(route.left) > 1]
