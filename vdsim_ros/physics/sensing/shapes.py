"""The outlines of objects in plan view, and the records that hold those that stand still."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numba import types
from numpy.typing import NDArray

from vdsim_ros.physics.jit.lanes import Real, inline
from vdsim_ros.physics.jit.records import Doubles, Record, Table

Clearance: TypeAlias = NDArray[np.uint8]
"""A clearance map has each cell's chessboard distance, in cells, to the nearest occupied one."""
CLEARANCE = types.uint8[:, ::1]
BLOCK = 32
"""So many consecutive shapes share a bounding circle, by which a search skips them together."""


class Shape(NamedTuple):
    """A rectangle in plan view. If its half length is 0, it is a disc of the radius `reach`."""

    x: float  # its centre in the map
    y: float
    cos: float  # the cosine and sine of its yaw
    sin: float
    half_length: float
    half_width: float
    reach: float  # the radius of a circle around the shape


SHAPE_COLUMNS = len(Shape._fields)


class Shapes(Record):
    """A list of shapes that do not move, with bounding circles for searching it."""

    shapes: Table  # rows of `Shape`
    blocks: Table  # rows: x, y and radius of a circle around each `BLOCK` shapes


class ObstacleParams(Record):
    """A scene's cones and boxes, and the place of its occupancy map."""

    standing: Shapes  # the cones, then the boxes
    cones: int  # the number of cones
    map_x: float  # the outer corner of the map's first cell
    map_y: float
    map_cos: float  # the cosine and sine of the map's yaw
    map_sin: float
    resolution: float  # m per cell


@inline
def shape_at(values: Doubles, index: int) -> Shape:
    """Return one row of a table of shapes."""
    start = index * SHAPE_COLUMNS
    return Shape(
        values[start],
        values[start + 1],
        values[start + 2],
        values[start + 3],
        values[start + 4],
        values[start + 5],
        values[start + 6],
    )


@inline
def within(dx: float, dy: float, distance: float) -> bool:
    """Tell whether a vector is no longer than a distance."""
    return dx * dx + dy * dy <= distance * distance


@inline
def block_within(blocks: Doubles, block: int, x: float, y: float, distance: float) -> bool:
    """Tell whether a block's bounding circle comes within a distance of a point."""
    start = 3 * block
    return within(blocks[start] - x, blocks[start + 1] - y, blocks[start + 2] + distance)


@inline
def along_and_across(c: float, s: float, x: Real, y: Real) -> tuple[Real, Real]:
    """Return a vector in axes that are turned by the angle with this cosine and sine."""
    return c * x + s * y, c * y - s * x


@inline
def in_cells(things: ObstacleParams, x: float, y: float) -> tuple[float, float]:
    """Return a point of the map frame in the occupancy map's own axes, in cells."""
    u, v = along_and_across(things.map_cos, things.map_sin, x - things.map_x, y - things.map_y)
    return u / things.resolution, v / things.resolution
