"""The line along a road of which only unordered points of the two edges are known."""

import math

import numpy as np
from numpy.typing import NDArray

Gate = tuple[int, int]
"""A point of the left edge and one of the right, by index."""


def _onward(points: NDArray[np.float64], on_left: NDArray[np.bool_]) -> dict[Gate, Gate]:
    """A triangle on both edges has two sides across the road, and leads from one to the other."""
    from scipy.spatial import Delaunay, QhullError

    try:
        triangles = Delaunay(points).simplices.tolist()  # anticlockwise
    except (QhullError, ValueError):
        return {}
    onward = {}
    for a, b, c in triangles:
        sides = [(i, j) for i, j in ((a, b), (b, c), (c, a)) if on_left[i] != on_left[j]]
        if sides:
            way_in, way_out = sides if on_left[sides[0][0]] else sides[::-1]
            onward[way_in] = way_out[1], way_out[0]
    return onward


def line_between(
    points: NDArray[np.float64], on_left: NDArray[np.bool_], start: tuple[float, float]
) -> NDArray[np.float64] | None:
    """Rows of x, y and half the width of the road nearest to `start`; None if there is no road."""
    if not (onward := _onward(points, on_left)):
        return None
    gate = min(onward, key=lambda pair: math.dist(points[list(pair)].mean(axis=0), start))
    backward, gates = {after: before for before, after in onward.items()}, [gate]
    while (gate := onward.get(gate, gates[0])) != gates[0]:
        gates.append(gate)
    while gates[-1] not in onward and gates[0] in backward:  # an open road: back to its beginning
        gates.insert(0, backward[gates[0]])
    left, right = points[np.array(gates).T]
    middle = (left + right) / 2
    along = np.gradient(middle, axis=0)
    across = (left - right)[:, ::-1] * [1, -1] * along / np.hypot(*along.T)[:, None]
    return np.column_stack([middle, np.abs(across.sum(axis=1)) / 2])
