"""Whether a vehicle's outline overlaps a shape or an occupancy map, in plan view."""

from vdsim_ros.physics.jit.lanes import inline, routine
from vdsim_ros.physics.jit.records import Doubles, rows
from vdsim_ros.physics.numerics.elementary import cos_sin, hypot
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

MIDDLE, HALF_LENGTH, HALF_WIDTH, HEIGHT = range(4)  # of a body; its middle is ahead of base_link


@inline
def outline(bodies: Doubles, vehicle: int, x: float, y: float, yaw: float) -> Shape:
    c, s = cos_sin(yaw)
    ahead = bodies[vehicle, MIDDLE]
    length, width = bodies[vehicle, HALF_LENGTH], bodies[vehicle, HALF_WIDTH]
    return Shape(x + c * ahead, y + s * ahead, c, s, length, width, hypot(length, width))


@inline
def _apart_along(a: Shape, b: Shape) -> bool:
    """Whether one of the axes of `a` separates two rectangles."""
    x, y = along_and_across(a.cos, a.sin, b.x - a.x, b.y - a.y)
    c, s = along_and_across(a.cos, a.sin, b.cos, b.sin)
    length = a.half_length + abs(c) * b.half_length + abs(s) * b.half_width
    width = a.half_width + abs(s) * b.half_length + abs(c) * b.half_width
    apart: bool = abs(x) > length or abs(y) > width
    return apart


@routine
def overlap(body: Shape, other: Shape) -> bool:
    if other.half_length > 0.0:
        return not (_apart_along(body, other) or _apart_along(other, body))
    x, y = along_and_across(body.cos, body.sin, other.x - body.x, other.y - body.y)
    beyond = max(abs(x) - body.half_length, 0.0), max(abs(y) - body.half_width, 0.0)
    return within(beyond[0], beyond[1], other.reach)


@routine
def next_overlap(among: Shapes, body: Shape, index: int) -> int:
    """The first shape from `index` on that overlaps the body, or -1."""
    shapes, blocks = rows(among.shapes), rows(among.blocks)
    for block in range(index // BLOCK, among.blocks.count):
        if block_within(blocks, block, body.x, body.y, body.reach):
            for at in range(
                max(block * BLOCK, index), min((block + 1) * BLOCK, among.shapes.count)
            ):
                other = shape_at(shapes, at)
                near = within(other.x - body.x, other.y - body.y, body.reach + other.reach)
                if near and overlap(body, other):
                    return at
    return -1


@routine
def on_map(things: ObstacleParams, clearance: Clearance, outer: Shape) -> bool:
    x, y = in_cells(things, outer.x, outer.y)
    c, s = along_and_across(things.map_cos, things.map_sin, outer.cos, outer.sin)
    length, width = outer.half_length / things.resolution, outer.half_width / things.resolution
    body = Shape(x, y, c, s, length, width, 0.0)
    wide, tall = abs(c) * length + abs(s) * width, abs(s) * length + abs(c) * width
    for row in range(int(max(y - tall, 0.0)), int(min(y + tall + 1.0, clearance.shape[0]))):
        column = int(max(x - wide, 0.0))
        while column < min(x + wide, clearance.shape[1]):
            free = int(clearance[row, column])
            if free == 0 and overlap(body, Shape(column + 0.5, row + 0.5, 1.0, 0.0, 0.5, 0.5, 0.0)):
                return True
            column += max(free, 1)
    return False
