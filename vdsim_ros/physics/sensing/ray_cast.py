"""The ray cast, which finds the distance to the nearest object along each beam of a fan.

The beams lie in plan view. They meet the occupancy map, the cones, boxes, track edges and vehicles,
but not the terrain. Four beams are cast at once.
"""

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
from vdsim_ros.physics.sensing.objects import YAW, X, Y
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

_NUDGE = 1e-7  # cells; a beam is moved this far past the edge of a cell


class Fan(Record):
    """Beams that start at one point, at equal angles from each other."""

    x: float  # the origin of the beams, in the map
    y: float
    first: float  # the first beam's direction in the map
    increment: float  # the angle from one beam to the next; negative if the fan is upside down
    range: float
    own: int  # the row of the vehicle that carries the sensor, which the beams ignore; or -1


@inline
def _nonzero(a: Lanes) -> Lanes:
    """Replace zeros by a tiny number, so that the value can be divided by."""
    result: Lanes = where(abs(a) < 1e-12, 1e-12, a)
    return result


@inline
def _march(clearance: Clearance, x: float, y: float, dx: Lanes, dy: Lanes, limit: float) -> Lanes:
    """Return the distances in cells along four beams to an occupied cell, or infinity.

    In each round a beam skips to the edge of the square of free cells around its present cell.
    """
    height, width = clearance.shape
    per_x, per_y = 1.0 / _nonzero(dx), 1.0 / _nonzero(dy)
    sign_x, sign_y = where(per_x > 0.0, 1.0, -1.0), where(per_y > 0.0, 1.0, -1.0)
    west, east = -x * per_x, (width - x) * per_x  # the distances to the edges of the map
    south, north = -y * per_y, (height - y) * per_y
    distance = maximum(maximum(minimum(west, east), minimum(south, north)), 0.0) + _NUDGE
    end = minimum(minimum(maximum(west, east), maximum(south, north)) - _NUDGE, limit)
    to_x, to_y = 0.5 - 0.5 * sign_x - x, 0.5 - 0.5 * sign_y - y
    searching = distance < end
    while any_lane(searching):
        i = floor(clip(x + dx * distance, 0, width - 1))
        j = floor(clip(y + dy * distance, 0, height - 1))
        free = pack(
            clearance[int(j[0]), int(i[0])],
            clearance[int(j[1]), int(i[1])],
            clearance[int(j[2]), int(i[2])],
            clearance[int(j[3]), int(i[3])],
        )
        past_free_square = minimum(
            (i + to_x + sign_x * free) * per_x, (j + to_y + sign_y * free) * per_y
        )
        searching = searching & (free > 0.0)
        distance = where(searching, maximum(past_free_square, distance) + _NUDGE, distance)
        searching = searching & (distance < end)
    found: Lanes = where(distance < end, distance, math.inf)
    return found


@routine
def _scan_map(obstacles: ObstacleParams, clearance: Clearance, fan: Fan, ranges: Doubles) -> None:
    """Set each beam's range to its distance to the occupancy map's walls."""
    x, y = in_cells(obstacles, fan.x, fan.y)
    for beam in range(0, len(ranges), 4):
        c, s = cos_sin(fan.first + fan.increment * (beam + pack(0.0, 1.0, 2.0, 3.0)))
        dx, dy = along_and_across(obstacles.map_cos, obstacles.map_sin, c, s)
        cells = _march(clearance, x, y, dx, dy, fan.range / obstacles.resolution)
        store(ranges, beam, cells * obstacles.resolution)


@inline
def passage(shape: Shape, x: float, y: float, c: Lanes, s: Lanes) -> tuple[Lanes, Lanes]:
    """Return the distances along four beams at which they enter a shape, and leave it.

    The beams start at (x, y) from the centre of the shape, in the directions (c, s). One that
    misses the shape enters it at infinity. A rectangle is intersected by the slab method.
    """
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
    return found, leave


@routine
def _scan_shape(fan: Fan, shape: Shape, ranges: Doubles) -> None:
    """Shorten the beams that meet a shape. Only those through its bounding circle are tried."""
    x, y = fan.x - shape.x, fan.y - shape.y
    if not within(x, y, fan.range + shape.reach):
        return
    tangent_squared = x * x + y * y - shape.reach * shape.reach
    half_angle = atan2(shape.reach, sqrt(tangent_squared)) if tangent_squared > 0.0 else math.pi
    bearing = wrap_angle((atan2(-y, -x) - fan.first) * (1.0 if fan.increment > 0.0 else -1.0))
    for turn in range(-1, 2):
        low = max((bearing + math.tau * turn - half_angle) / abs(fan.increment), 0.0)
        high = min((bearing + math.tau * turn + half_angle) / abs(fan.increment) + 1.0, len(ranges))
        for beam in range(int(low) & ~3, int(high), 4):
            c, s = cos_sin(fan.first + fan.increment * (beam + pack(0.0, 1.0, 2.0, 3.0)))
            store(ranges, beam, minimum(load(ranges, beam), passage(shape, x, y, c, s)[0]))


@routine
def _scan_shapes(fan: Fan, among: Shapes, ranges: Doubles) -> None:
    """Shorten the beams that meet any of a list of shapes."""
    for block in range(among.blocks.count):
        if block_within(rows(among.blocks), block, fan.x, fan.y, fan.range):
            for index in range(block * BLOCK, min((block + 1) * BLOCK, among.shapes.count)):
                _scan_shape(fan, shape_at(rows(among.shapes), index), ranges)


@inline
def scan_walls(
    obstacles: ObstacleParams, clearance: Clearance, edges: Shapes, fan: Fan, ranges: Doubles
) -> None:
    """Set each beam's range to its distance to a wall of the map or the track, or to infinity."""
    for beam in range(0, len(ranges), 4):
        store(ranges, beam, broadcast(math.inf))
    if len(clearance) > 0:
        _scan_map(obstacles, clearance, fan, ranges)
    _scan_shapes(fan, edges, ranges)


def _scan(
    params: Doubles,
    clearance: Clearance,
    edges: Doubles,
    moving: Doubles,
    settings: Doubles,
    ranges: Doubles,
) -> None:
    """Fill `ranges`, whose length is a multiple of four, with the distance along each beam.

    `params` is the array of the `ObstacleParams`, `edges` that of the `Shapes` of the track's
    edges, and `settings` that of the `Fan`. `moving` has the rows of the object table that move.
    """
    obstacles, fan = ObstacleParams(params), Fan(settings)
    scan_walls(obstacles, clearance, Shapes(edges), fan, ranges)
    _scan_shapes(fan, obstacles.standing, ranges)
    for other in range(len(moving)):
        if other != fan.own:
            shape = outline(moving, other, moving[other, X], moving[other, Y], moving[other, YAW])
            _scan_shape(fan, shape, ranges)


_ARRAY, _TABLE = types.float64[::1], types.float64[:, ::1]
SCAN = EntryPoint(_scan, (_ARRAY, CLEARANCE, _ARRAY, _TABLE, _ARRAY, _ARRAY), "the ray cast")
