"""Tests of whether a vehicle's outline overlaps a shape or an occupancy map, in plan view."""

from vdsim_ros.physics.jit.lanes import inline, routine
from vdsim_ros.physics.jit.records import Doubles, rows
from vdsim_ros.physics.numerics.elementary import cos_sin, hypot
from vdsim_ros.physics.sensing.objects import HALF_LENGTH, HALF_WIDTH, MIDDLE
from vdsim_ros.physics.sensing.shapes import (
    BLOCK,
    Clearance,
    ObstacleParams,
    Shape,
    Shapes,
    along_and_across,
    block_within,
    in_cells,
    shape_at,
    within,
)


@inline
def outline(bodies: Doubles, vehicle: int, x: float, y: float, yaw: float) -> Shape:
    """Return the rectangle of one row of the object table, with its origin at this pose."""
    c, s = cos_sin(yaw)
    ahead = bodies[vehicle, MIDDLE]
    length, width = bodies[vehicle, HALF_LENGTH], bodies[vehicle, HALF_WIDTH]
    return Shape(x + c * ahead, y + s * ahead, c, s, length, width, hypot(length, width))


@inline
def _separated_by_axes_of(a: Shape, b: Shape) -> bool:
    """Tell whether an axis of `a` separates two rectangles, by the separating axis theorem."""
    x, y = along_and_across(a.cos, a.sin, b.x - a.x, b.y - a.y)
    c, s = along_and_across(a.cos, a.sin, b.cos, b.sin)
    length = a.half_length + abs(c) * b.half_length + abs(s) * b.half_width
    width = a.half_width + abs(s) * b.half_length + abs(c) * b.half_width
    apart: bool = abs(x) > length or abs(y) > width
    return apart


@routine
def overlap(body: Shape, other: Shape) -> bool:
    """Tell whether the rectangle `body` overlaps another rectangle or a disc."""
    if other.half_length > 0.0:
        return not (_separated_by_axes_of(body, other) or _separated_by_axes_of(other, body))
    x, y = along_and_across(body.cos, body.sin, other.x - body.x, other.y - body.y)
    beyond = max(abs(x) - body.half_length, 0.0), max(abs(y) - body.half_width, 0.0)
    return within(beyond[0], beyond[1], other.reach)


@routine
def next_overlap(among: Shapes, body: Shape, index: int) -> int:
    """Return the first shape from `index` on that overlaps the rectangle `body`, or -1."""
    shapes, blocks = rows(among.shapes), rows(among.blocks)
    for block in range(index // BLOCK, among.blocks.count):
        if block_within(blocks, block, body.x, body.y, body.reach):
            end = min((block + 1) * BLOCK, among.shapes.count)
            for candidate in range(max(block * BLOCK, index), end):
                other = shape_at(shapes, candidate)
                near = within(other.x - body.x, other.y - body.y, body.reach + other.reach)
                if near and overlap(body, other):
                    return candidate
    return -1


@routine
def on_map(things: ObstacleParams, clearance: Clearance, outer: Shape) -> bool:
    """Tell whether the rectangle `outer` overlaps an occupied cell of the map.

    Unless the clearance at its centre rules that out, each row of cells under the rectangle is
    searched, and free cells are skipped by their clearance.
    """
    x, y = in_cells(things, outer.x, outer.y)
    c, s = along_and_across(things.map_cos, things.map_sin, outer.cos, outer.sin)
    length, width = outer.half_length / things.resolution, outer.half_width / things.resolution
    body = Shape(x, y, c, s, length, width, 0.0)
    half_columns, half_rows = abs(c) * length + abs(s) * width, abs(s) * length + abs(c) * width
    if 0.0 <= x < clearance.shape[1] and 0.0 <= y < clearance.shape[0]:
        surely_free = clearance[int(y), int(x)] - 1.0
        if max(half_columns, half_rows) < surely_free:
            return False
    for row in range(
        int(max(y - half_rows, 0.0)), int(min(y + half_rows + 1.0, clearance.shape[0]))
    ):
        column = int(max(x - half_columns, 0.0))
        while column < min(x + half_columns, clearance.shape[1]):
            free = int(clearance[row, column])
            if free == 0 and overlap(body, Shape(column + 0.5, row + 0.5, 1.0, 0.0, 0.5, 0.5, 0.0)):
                return True
            column += max(free, 1)
    return False
