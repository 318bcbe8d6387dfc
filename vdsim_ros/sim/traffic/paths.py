"""An actor's path: straight between its points, with each corner rounded by an arc."""

import math

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.environment.roads.sections import Rows, sections_along

_SAME_POINT = 1e-6  # m
_MOST_TURN = 0.2  # rad in one span of an arc
_SHARPEST = math.pi - 0.01  # rad; a path that turns straight back has no arc


def _arc(
    corner: complex, incoming: complex, turn: float, tangent_length: float
) -> list[tuple[complex, complex]]:
    """Return the points and directions of the arc that rounds a corner."""
    start = corner - incoming * tangent_length
    if abs(turn) < 1e-9:
        return [(corner, incoming)]
    to_centre = 1j * incoming * tangent_length / math.tan(turn / 2)
    turns = np.exp(1j * np.linspace(0.0, turn, math.ceil(abs(turn) / _MOST_TURN) + 1))
    return list(zip(start + to_centre * (1 - turns), incoming * turns, strict=True))


def path_sections(points: Doubles, rounding: float) -> tuple[Rows, bool]:
    """Return the sections along rows of x and y, and whether the path is a loop.

    An arc begins at most `rounding` metres before its corner, and at most midway from the last.
    """
    places = points[:, 0] + 1j * points[:, 1]
    places = places[np.r_[True, np.abs(np.diff(places)) > _SAME_POINT]]
    if len(places) < 2:
        raise InputError("expected two different points, or a start and a point")
    closed = abs(places[-1] - places[0]) <= _SAME_POINT
    if closed:  # it starts midway along its first side, so that the first point is a corner too
        middle = (places[0] + places[1]) / 2
        places = np.r_[middle, places[1:], middle]
    sides = np.diff(places)
    lengths = np.abs(sides)
    directions, room = sides / lengths, lengths / 2
    room[[0, -1]] = lengths[[0, -1]]
    knots = [(places[0], directions[0])]
    for index, turn in enumerate(np.angle(directions[1:] / directions[:-1]).tolist()):
        corner = places[index + 1]
        if abs(turn) > _SHARPEST:
            raise InputError(f"it turns straight back at [{corner.real:g}, {corner.imag:g}]")
        knots += _arc(corner, directions[index], turn, min(rounding, *room[index : index + 2]))
    at, along = np.array([*knots, (places[-1], directions[-1])]).T
    distinct = np.r_[True, np.abs(np.diff(at)) > _SAME_POINT]
    centre, tangent = (
        np.column_stack([each.real, each.imag, 0 * each.real]) for each in (at, along)
    )
    return sections_along(centre[distinct], tangent[distinct]), bool(closed)
