"""What can be seen and hit, in plan view: rectangles, discs and an occupancy map."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numba import types
from numpy.typing import NDArray

from vdsim_ros.physics.jit.lanes import Real, inline
from vdsim_ros.physics.jit.records import Doubles, Record, Table

Clearance: TypeAlias = NDArray[np.uint8]
"""By row and column: the cells to the nearest occupied one, in the larger of x and y."""
CLEARANCE = types.uint8[:, ::1]
BLOCK = 32


class Shape(NamedTuple):
    """A rectangle; with no length, a disc whose radius is `reach`."""

    x: float
    y: float
    cos: float
    sin: float
    half_length: float
    half_width: float
    reach: float  # of a circle around it


SHAPE_COLUMNS = len(Shape._fields)


class Shapes(Record):
    shapes: Table  # rows of `Shape`
    blocks: Table  # rows: x, y and radius of a circle around each `BLOCK` shapes


class ObstacleParams(Record):
    """What stands in a scene."""

    standing: Shapes  # the cones, then the boxes
    cones: int
    map_x: float  # the outer corner of the map's first cell
    map_y: float
    map_cos: float
    map_sin: float
    resolution: float


@inline
def shape_at(values: Doubles, index: int) -> Shape:
    at = index * SHAPE_COLUMNS
    return Shape(
        values[at],
        values[at + 1],
        values[at + 2],
        values[at + 3],
        values[at + 4],
        values[at + 5],
        values[at + 6],
    )


@inline
def within(dx: float, dy: float, distance: float) -> bool:
    return dx * dx + dy * dy <= distance * distance


@inline
def block_within(blocks: Doubles, block: int, x: float, y: float, distance: float) -> bool:
    at = 3 * block
    return within(blocks[at] - x, blocks[at + 1] - y, blocks[at + 2] + distance)


@inline
def along_and_across(c: float, s: float, x: Real, y: Real) -> tuple[Real, Real]:
    """A vector in axes that are turned by the angle with this cosine and sine."""
    return c * x + s * y, c * y - s * x


@inline
def in_cells(things: ObstacleParams, x: float, y: float) -> tuple[float, float]:
    u, v = along_and_across(things.map_cos, things.map_sin, x - things.map_x, y - things.map_y)
    return u / things.resolution, v / things.resolution
