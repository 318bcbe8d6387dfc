"""Heights for the nodes of a Lanelet2 map that have none. The method is our own.

Each such height is a weighted mean of other nodes' heights, so all of them solve one linear system.
Nodes are rows of the arrays, and a line is a list of rows.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from vdsim_ros.formats.roads.road_map import Array

_Link = tuple[int, int, float]
"""A node, another node, and the weight of the second's height in the first's."""

_SHORTEST_LINK = 0.01
_OPPOSITE_WEIGHT = 1e4
"""The weight of the other border, which overrules the neighbours along a line."""
_NEAREST_WEIGHT = 1e-6
"""The weight of the nearest known height, which counts only where no links lead to one."""


def _links_along(plan: Array, lines: list[list[int]]) -> list[_Link]:
    """Link neighbours on the lines by their inverse distance, which makes the height linear."""
    steps = {step for line in lines for way in (line, line[::-1]) for step in pairwise(way)}
    first, second = np.array(sorted(steps), dtype=int).reshape(-1, 2).T
    lengths = np.maximum(np.hypot(*(plan[first] - plan[second]).T), _SHORTEST_LINK)
    return list(zip(first.tolist(), second.tolist(), (1 / lengths).tolist(), strict=True))


def _fractions(plan: Array) -> Array:
    """Return the share of a line's length at which each of its points lies."""
    distances = np.append(0.0, np.cumsum(np.hypot(*np.diff(plan, axis=0).T)))
    return np.asarray(distances / max(distances[-1], _SHORTEST_LINK))


def _links_across(plan: Array, border: list[int], other: list[int]) -> Iterator[_Link]:
    """Link each node of a border to the two between which it faces the lanelet's other border."""
    chord, other_chord = plan[border[-1]] - plan[border[0]], plan[other[-1]] - plan[other[0]]
    other = other if chord @ other_chord >= 0 else other[::-1]
    places = np.interp(_fractions(plan[border]), _fractions(plan[other]), np.arange(len(other)))
    for node, place in zip(border, places, strict=True):
        before, share = int(place), place % 1
        yield node, other[before], _OPPOSITE_WEIGHT * (1 - share)
        yield node, other[min(before + 1, len(other) - 1)], _OPPOSITE_WEIGHT * share


def missing_heights(
    plan: Array, heights: Array, lines: list[list[int]], borders: list[tuple[list[int], list[int]]]
) -> Array:
    """Return values for the heights that are NaN. `borders` has each lanelet's two lines.

    Heights are linear along the lines. A border that has none, and the dead end of one that has
    some, is level with the other border.
    """
    from scipy import sparse
    from scipy.sparse.linalg import spsolve
    from scipy.spatial import KDTree

    is_missing = np.isnan(heights)
    links = _links_along(plan, lines)
    neighbours = Counter(node for node, _, _ in links)
    for pair in borders:
        for border, other in (pair, pair[::-1]):
            if (lacks := is_missing[border]).any():
                across, lacks_all = _links_across(plan, border, other), lacks.all()
                links += [link for link in across if lacks_all or neighbours[link[0]] < 2]

    missing, known = np.flatnonzero(is_missing), np.flatnonzero(~is_missing)
    table = np.array(links).reshape(-1, 3)
    entries = table[:, 2], (table[:, 0].astype(int), table[:, 1].astype(int))
    weights = sparse.csr_matrix(entries, shape=(len(plan), len(plan)))[missing]
    _, nearest = KDTree(plan[known]).query(plan[missing])
    total_weights = sparse.diags(weights @ np.ones(len(plan)) + _NEAREST_WEIGHT)
    known_part = weights[:, known] @ heights[known] + _NEAREST_WEIGHT * heights[known[nearest]]
    return np.asarray(spsolve((total_weights - weights[:, missing]).tocsc(), known_part))
