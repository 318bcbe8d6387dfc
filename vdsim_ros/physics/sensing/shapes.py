"""Outlines in plan view, the records of those that stand still, and a fan of beams."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numba import types
from numpy.typing import NDArray

from vdsim_ros.physics.jit.lanes import Real, inline, where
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


class Fan(Record):
    """Beams that start at one point, at equal angles from each other."""

    x: float  # the origin of the beams, in the map
    y: float
    first: float  # the first beam's direction in the map
    increment: float  # the angle from one beam to the next; negative if the fan is upside down
    range: float
    own: int  # the row of the vehicle that carries the sensor, which the beams ignore; or -1


class WallFaces(Record):
    """The faces of an occupancy map's walls, as `wall_faces.py` searches them.

    A row of `faces` has four faces: the x of the end that is on the right as each is seen, then
    that end's y, and then the same of the left end. One that only fills a row has no length.
    """

    nodes: Table  # rows of `FaceNode`, of which the last is the root
    tiles: Table  # each tile's first row of `faces`, and then the number of those rows
    faces: Table


class ObstacleParams(Record):
    """A scene's cones and boxes, and the place of its occupancy map."""

    standing: Shapes  # the cones, then the boxes
    cones: int  # the number of cones
    map_x: float  # the outer corner of the map's first cell
    map_y: float
    map_cos: float  # the cosine and sine of the map's yaw
    map_sin: float
    resolution: float  # m per cell
    walls: WallFaces  # these may be left empty, which only makes dense scans slower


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
def nonzero(a: Real) -> Real:
    """Replace zeros by a tiny number, so that the value can be divided by."""
    return where(abs(a) < 1e-12, 1e-12, a)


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
