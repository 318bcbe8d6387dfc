"""A 2D lidar's beams, in plan view. They do not see the terrain."""

import math

from numba import types

from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    any_lane,
    broadcast,
    clip,
    floor,
    inline,
    maximum,
    minimum,
    pack,
    routine,
    sqrt,
    where,
)
from vdsim_ros.physics.jit.records import Doubles, Record, load, rows, store
from vdsim_ros.physics.numerics.elementary import atan2, cos_sin, wrap_angle
from vdsim_ros.physics.sensing.overlap import outline
from vdsim_ros.physics.sensing.shapes import (
    BLOCK,
    CLEARANCE,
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

_NUDGE = 1e-7  # cells; past a cell's edge


class Fan(Record):
    x: float
    y: float
    first: float  # the first beam's direction in the map
    increment: float  # negative for a lidar that hangs upside down
    range: float
    own: int  # the vehicle that carries it


@inline
def _nonzero(a: Lanes) -> Lanes:
    result: Lanes = where(abs(a) < 1e-12, 1e-12, a)
    return result


@inline
def _march(clearance: Clearance, x: float, y: float, dx: Lanes, dy: Lanes, most: float) -> Lanes:
    """Four beams, in cells. Each leaps to the edge of the free square around its cell."""
    height, width = clearance.shape
    per_x, per_y = 1.0 / _nonzero(dx), 1.0 / _nonzero(dy)
    way_x, way_y = where(per_x > 0.0, 1.0, -1.0), where(per_y > 0.0, 1.0, -1.0)
    west, east, south, north = -x * per_x, (width - x) * per_x, -y * per_y, (height - y) * per_y
    far = maximum(maximum(minimum(west, east), minimum(south, north)), 0.0) + _NUDGE
    end = minimum(minimum(maximum(west, east), maximum(south, north)) - _NUDGE, most)
    to_x, to_y = 0.5 - 0.5 * way_x - x, 0.5 - 0.5 * way_y - y
    going = far < end
    while any_lane(going):
        i, j = floor(clip(x + dx * far, 0, width - 1)), floor(clip(y + dy * far, 0, height - 1))
        free = pack(
            clearance[int(j[0]), int(i[0])],
            clearance[int(j[1]), int(i[1])],
            clearance[int(j[2]), int(i[2])],
            clearance[int(j[3]), int(i[3])],
        )
        leap = minimum((i + to_x + way_x * free) * per_x, (j + to_y + way_y * free) * per_y)
        going = going & (free > 0.0)
        far = where(going, maximum(leap, far) + _NUDGE, far)
        going = going & (far < end)
    found: Lanes = where(far < end, far, math.inf)
    return found


@routine
def _scan_map(things: ObstacleParams, clearance: Clearance, fan: Fan, ranges: Doubles) -> None:
    x, y = in_cells(things, fan.x, fan.y)
    for beam in range(0, len(ranges), 4):
        c, s = cos_sin(fan.first + fan.increment * (beam + pack(0.0, 1.0, 2.0, 3.0)))
        dx, dy = along_and_across(things.map_cos, things.map_sin, c, s)
        cells = _march(clearance, x, y, dx, dy, fan.range / things.resolution)
        store(ranges, beam, cells * things.resolution)


@inline
def _distances(shape: Shape, x: float, y: float, c: Lanes, s: Lanes) -> Lanes:
    """Along four beams from a point that is relative to the shape's centre."""
    if shape.half_length == 0.0:
        nearest, beside = -(x * c + y * s), x * s - y * c
        depth = sqrt(maximum(shape.reach * shape.reach - beside * beside, 0.0))
        enter, leave = where(depth > 0.0, nearest - depth, math.inf), nearest + depth
    else:
        u, v = along_and_across(shape.cos, shape.sin, x, y)
        du, dv = along_and_across(shape.cos, shape.sin, c, s)
        per_u, per_v = 1.0 / _nonzero(du), 1.0 / _nonzero(dv)
        half_u, half_v = abs(shape.half_length * per_u), abs(shape.half_width * per_v)
        enter = maximum(-u * per_u - half_u, -v * per_v - half_v)
        leave = minimum(-u * per_u + half_u, -v * per_v + half_v)
    found: Lanes = where((enter <= leave) & (leave >= 0.0), maximum(enter, 0.0), math.inf)
    return found


@routine
def _scan_shape(fan: Fan, shape: Shape, ranges: Doubles) -> None:
    """Only the beams that pass through the circle around it."""
    x, y = fan.x - shape.x, fan.y - shape.y
    if not within(x, y, fan.range + shape.reach):
        return
    beyond = x * x + y * y - shape.reach * shape.reach
    half = atan2(shape.reach, sqrt(beyond)) if beyond > 0.0 else math.pi
    bearing = wrap_angle((atan2(-y, -x) - fan.first) * (1.0 if fan.increment > 0.0 else -1.0))
    for turn in range(-1, 2):
        low = max((bearing + math.tau * turn - half) / abs(fan.increment), 0.0)
        high = min((bearing + math.tau * turn + half) / abs(fan.increment) + 1.0, len(ranges))
        for beam in range(int(low) & ~3, int(high), 4):
            c, s = cos_sin(fan.first + fan.increment * (beam + pack(0.0, 1.0, 2.0, 3.0)))
            store(ranges, beam, minimum(load(ranges, beam), _distances(shape, x, y, c, s)))


@routine
def _scan_shapes(fan: Fan, among: Shapes, ranges: Doubles) -> None:
    for block in range(among.blocks.count):
        if block_within(rows(among.blocks), block, fan.x, fan.y, fan.range):
            for at in range(block * BLOCK, min((block + 1) * BLOCK, among.shapes.count)):
                _scan_shape(fan, shape_at(rows(among.shapes), at), ranges)


def _scan(
    params: Doubles,
    clearance: Clearance,
    edges: Doubles,
    bodies: Doubles,
    poses: Doubles,
    settings: Doubles,
    ranges: Doubles,
) -> None:
    """`poses` has x, y and yaw for each of `bodies`. `ranges` has a multiple of four beams."""
    things, fan = ObstacleParams(params), Fan(settings)
    for beam in range(0, len(ranges), 4):
        store(ranges, beam, broadcast(math.inf))
    if len(clearance) > 0:
        _scan_map(things, clearance, fan, ranges)
    _scan_shapes(fan, things.standing, ranges)
    _scan_shapes(fan, Shapes(edges), ranges)
    for other in range(len(poses)):
        if other != fan.own:
            shape = outline(bodies, other, poses[other, 0], poses[other, 1], poses[other, 2])
            _scan_shape(fan, shape, ranges)


_ARRAY, _TABLE = types.float64[::1], types.float64[:, ::1]
SCAN = EntryPoint(_scan, (_ARRAY, CLEARANCE, _ARRAY, _TABLE, _TABLE, _ARRAY, _ARRAY), "the lidar")
