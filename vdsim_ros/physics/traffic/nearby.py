"""Finding the objects near a place, and the distance between two outlines.

Objects are sorted by the square cell that holds their centre, and cells share the slots of a hash
table. Those that move and those that stand still each have an index, so that only one is rebuilt.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numba import types
from numpy.typing import NDArray

from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.lanes import floor, inline, routine
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.numerics.elementary import hypot
from vdsim_ros.physics.sensing.objects import HEIGHT, YAW, X, Y, Z
from vdsim_ros.physics.sensing.overlap import outline, overlap
from vdsim_ros.physics.sensing.shapes import SHAPE_COLUMNS, Shape, along_and_across, shape_at

Integers: TypeAlias = NDArray[np.int64]

CELL = 16.0
"""The side of a cell in metres."""
FEW = 16
"""So many objects are tried one by one, without cells."""
_LARGEST_REACH = 10.0  # m; a larger object is tried for every place
_END = -1  # of a list
_UNSORTED, _MARGIN, FIRST_SLOT = range(3)  # an index has the list of large objects, then the slots
_NEXT, _CELL_NUMBER = range(2)  # the columns of `NearbyObjects.links`


class NearbyObjects(NamedTuple):
    """The object table with its outlines and indices. The rows that move come first."""

    rows: Doubles
    shapes: Doubles  # a `Shape` for each row, in one flat array
    moving: int  # the number of rows that move
    moving_index: Integers  # its length is `FIRST_SLOT` and a power of two
    standing_index: Integers
    links: Integers  # for each row, the next in its slot, and its cell
    found: Integers  # this gets the rows that a search finds


@inline
def _cell_number(column: int, row: int) -> int:
    return column + row * 1_000_000_007


@inline
def _slot(index: Integers, cell: int) -> int:
    return FIRST_SLOT + (cell & (len(index) - FIRST_SLOT - 1))


@routine
def sort_into_cells(objects: NearbyObjects, index: Integers, first: int, end: int) -> None:
    """Update the outlines of the rows from `first` to before `end`, and make an index of them."""
    for slot in range(len(index)):
        index[slot] = _END
    margin, rows = -1.0, objects.rows
    for row in range(first, end):
        shape = outline(rows, row, rows[row, X], rows[row, Y], rows[row, YAW])
        for column, value in enumerate(shape):
            objects.shapes[row * SHAPE_COLUMNS + column] = value
        slot = _UNSORTED
        if end - first > FEW and shape.reach <= _LARGEST_REACH:
            cell = _cell_number(int(floor(shape.x / CELL)), int(floor(shape.y / CELL)))
            slot, margin = _slot(index, cell), max(margin, shape.reach)
            objects.links[row, _CELL_NUMBER] = cell
        objects.links[row, _NEXT], index[slot] = index[slot], row
    index[_MARGIN] = math.ceil(margin)  # below 0 if no row is in a cell


@inline
def _gather(
    objects: NearbyObjects,
    index: Integers,
    x: float,
    y: float,
    half: tuple[float, float],
    count: int,
) -> int:
    row = index[_UNSORTED]
    while row != _END:
        objects.found[count], count, row = row, count + 1, objects.links[row, _NEXT]
    if index[_MARGIN] < 0:
        return count
    half_x, half_y = half[0] + index[_MARGIN], half[1] + index[_MARGIN]
    for j in range(int(floor((y - half_y) / CELL)), int(floor((y + half_y) / CELL)) + 1):
        for i in range(int(floor((x - half_x) / CELL)), int(floor((x + half_x) / CELL)) + 1):
            cell = _cell_number(i, j)
            row = index[_slot(index, cell)]
            while row != _END:
                if objects.links[row, _CELL_NUMBER] == cell:
                    objects.found[count], count = row, count + 1
                row = objects.links[row, _NEXT]
    return count


@routine
def find_near(objects: NearbyObjects, x: float, y: float, half_x: float, half_y: float) -> int:
    """Fill `objects.found` with the rows that may reach into a box, and return their number."""
    count = _gather(objects, objects.moving_index, x, y, (half_x, half_y), 0)
    return _gather(objects, objects.standing_index, x, y, (half_x, half_y), count)


@inline
def corner_of(shape: Shape, number: int) -> tuple[float, float]:
    """Return one of a rectangle's four corners, which are numbered in their order around it."""
    along = shape.half_length if number % 4 < 2 else -shape.half_length
    aside = shape.half_width if (number + 1) % 4 < 2 else -shape.half_width
    x = shape.x + shape.cos * along - shape.sin * aside
    return x, shape.y + shape.sin * along + shape.cos * aside


@inline
def _from_rectangle(shape: Shape, x: float, y: float) -> float:
    """Return a point's distance from a rectangle."""
    along, aside = along_and_across(shape.cos, shape.sin, x - shape.x, y - shape.y)
    beyond = max(abs(along) - shape.half_length, 0.0), max(abs(aside) - shape.half_width, 0.0)
    distance: float = hypot(beyond[0], beyond[1])
    return distance


@routine
def separation(body: Shape, other: Shape) -> float:
    """Return the least distance from the rectangle `body` to a rectangle or a disc, in plan."""
    if other.half_length == 0.0:
        return max(_from_rectangle(body, other.x, other.y) - other.reach, 0.0)
    if overlap(body, other):
        return 0.0
    least = math.inf
    for number in range(4):  # between two convex polygons, one of the nearest points is a corner
        theirs, ours = corner_of(other, number), corner_of(body, number)
        least = min(least, _from_rectangle(body, theirs[0], theirs[1]))
        least = min(least, _from_rectangle(other, ours[0], ours[1]))
    return least


@inline
def vertical_gap(rows: Doubles, a: int, b: int) -> float:
    """Return how far one of two rows lies wholly above the other, or 0."""
    above: float = rows[a, Z] - rows[b, Z]
    return max(above - rows[b, HEIGHT], -above - rows[a, HEIGHT], 0.0)


@routine
def clearance_of(objects: NearbyObjects, body: Shape, own: int, ignored: int, most: float) -> float:
    """Return the distance from a row's outline `body` to the nearest other, up to `most`.

    The rows before `ignored` do not count.
    """
    least, radius = most, 0.5 * CELL
    while True:
        for entry in range(find_near(objects, body.x, body.y, radius, radius)):
            row = objects.found[entry]
            other = shape_at(objects.shapes, row)
            bound = hypot(other.x - body.x, other.y - body.y) - body.reach - other.reach
            if row != own and row >= ignored and bound < least:
                above = vertical_gap(objects.rows, own, row) if row < objects.moving else 0.0
                least = min(least, hypot(separation(body, other), above))
        if least + body.reach <= radius:
            return least
        radius = min(3.0 * radius, least + body.reach)


def _separate_pairs(rows: Doubles, distances: Doubles) -> None:
    """Fill `distances` with that between the outlines of rows 0 and 1, of 2 and 3, and so on."""
    for pair in range(len(distances)):
        a, b = 2 * pair, 2 * pair + 1
        one = outline(rows, a, rows[a, X], rows[a, Y], rows[a, YAW])
        other = outline(rows, b, rows[b, X], rows[b, Y], rows[b, YAW])
        distances[pair] = hypot(separation(one, other), vertical_gap(rows, a, b))


SEPARATE_PAIRS = EntryPoint(
    _separate_pairs, (types.float64[:, ::1], types.float64[::1]), "the distance between outlines"
)
