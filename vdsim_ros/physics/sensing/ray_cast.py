"""The ray cast, which finds the distance to the nearest object along each beam of a fan.

The beams lie in plan view. They meet the occupancy map, the cones, boxes, track edges and vehicles,
but not the terrain. Four beams are cast at once.

A few beams, or any on a map that is densely cluttered, march across the map's cells. Many beams are
cast at the walls' faces instead (`wall_faces.py`), which gives the same distances in less time.
"""

import math

from numba import types
from numpy import uint64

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
    multiply_add,
    pack,
    routine,
    sqrt,
    where,
)
from vdsim_ros.physics.jit.records import Doubles, Record, doubles, load, rows, store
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
    nonzero,
    shape_at,
    within,
)
from vdsim_ros.physics.sensing.shapes import Fan as Fan
from vdsim_ros.physics.sensing.wall_faces import FEWEST_FOR_FACES, scan_faces

_NUDGE = 1e-7  # cells; a beam is moved this far past the edge of a cell
_AT_ONCE = 576  # so many beams cross the map together, which keeps their records in the cache
_SECTOR = 16  # so many neighbouring beams first advance as one
_SECTORS, _SECTOR_ROUNDS = _AT_ONCE // _SECTOR, 6


class _Beams(Record):
    """Four beams on their way across the occupancy map. Distances are in cells."""

    dx: Lanes  # the direction
    dy: Lanes
    per_x: Lanes  # the distance along the beam for each cell in x
    per_y: Lanes
    distance: Lanes  # how far it has come
    column: Lanes  # the cell that it is in
    row: Lanes
    end: Lanes  # where it leaves the map or its range


_BEAMS_SIZE = _Beams.SIZE


class _Sectors(Record, spare=3 * _SECTORS):
    """Room for the x of each sector's direction, then for the y, and then for its cell."""


class _Marching(Record, spare=_AT_ONCE + _AT_ONCE // 4 * (1 + _BEAMS_SIZE)):
    """Room for a number for each beam, then for the queue, and then for the `_Beams`."""


@inline
def _directions(obstacles: ObstacleParams, fan: Fan, beams: Lanes) -> tuple[Lanes, Lanes]:
    """Return the directions of four beams in the occupancy map's own axes."""
    c, s = cos_sin(fan.first + fan.increment * beams)
    return along_and_across(obstacles.map_cos, obstacles.map_sin, c, s)


@inline
def _cell_at(clearance: Clearance, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Return the column, the row and the number of the cells that are nearest to four points."""
    height, width = clearance.shape
    i, j = floor(clip(x, 0, width - 1)), floor(clip(y, 0, height - 1))
    return i, j, multiply_add(j, width, i)


@inline
def _look_up(clearance: Clearance, cells: Doubles, groups: int) -> None:
    """Replace the numbers of some groups of four cells by their clearances.

    The map's rows follow each other in memory, so a cell's number is an index from the first row.
    """
    for group in range(groups):
        numbers = 4 * group
        free = pack(
            clearance[0, uint64(int(cells[numbers]))],
            clearance[0, uint64(int(cells[numbers + 1]))],
            clearance[0, uint64(int(cells[numbers + 2]))],
            clearance[0, uint64(int(cells[numbers + 3]))],
        )
        store(cells, numbers, free)


@inline
def _clear_sectors(
    obstacles: ObstacleParams, clearance: Clearance, fan: Fan, first: int, count: int, out: Doubles
) -> None:
    """Write how far, in cells, each sector of the `count` beams from `first` on is free.

    The sector's middle line advances by the clearance there, less the sector's half width, and less
    one cell because the line may be anywhere in its own.
    """
    x, y = in_cells(obstacles, fan.x, fan.y)
    half, limit = 0.5 * (_SECTOR - 1), fan.range / obstacles.resolution
    groups, room = (count + 4 * _SECTOR - 1) // (4 * _SECTOR), _Sectors()
    along_x, along_y, cells = doubles(room, 0), doubles(room, _SECTORS), doubles(room, 2 * _SECTORS)
    for at in range(0, 4 * groups, 4):
        middles = first + half + _SECTOR * (at + pack(0.0, 1.0, 2.0, 3.0))
        dx, dy = _directions(obstacles, fan, middles)
        store(along_x, at, dx)
        store(along_y, at, dy)
        store(out, at, broadcast(0.0))
    for _ in range(_SECTOR_ROUNDS):
        for at in range(0, 4 * groups, 4):
            clear = load(out, at)
            px, py = x + load(along_x, at) * clear, y + load(along_y, at) * clear
            store(cells, at, _cell_at(clearance, px, py)[2])
        _look_up(clearance, cells, groups)
        for at in range(0, 4 * groups, 4):
            clear = load(out, at)
            spare = load(cells, at) - 1.001 - half * abs(fan.increment) * clear
            store(out, at, minimum(clear + maximum(spare, 0.0), limit))


@inline
def _enter_map(
    clearance: Clearance, x: float, y: float, beams: _Beams, clear: float, limit: float
) -> None:
    """Set where the search along four beams begins and ends. They are free as far as `clear`."""
    height, width = clearance.shape
    beams.per_x, beams.per_y = 1.0 / nonzero(beams.dx), 1.0 / nonzero(beams.dy)
    west, east = -x * beams.per_x, (width - x) * beams.per_x  # the distances to the map's edges
    south, north = -y * beams.per_y, (height - y) * beams.per_y
    beams.distance = maximum(maximum(minimum(west, east), minimum(south, north)), clear) + _NUDGE
    beams.end = minimum(minimum(maximum(west, east), maximum(south, north)) - _NUDGE, limit)


@inline
def _skip_free_square(x: float, y: float, beams: _Beams, free: Lanes) -> bool:
    """Move four beams to the edge of the square of `free` cells around each one's present cell.

    Tell whether any of them has yet to meet an occupied cell or its end.
    """
    distance, per_x, per_y = beams.distance, beams.per_x, beams.per_y
    edge_x = beams.column + where(per_x > 0.0, free, 1.0 - free)
    edge_y = beams.row + where(per_y > 0.0, free, 1.0 - free)
    past_free_square = minimum((edge_x - x) * per_x, (edge_y - y) * per_y)
    searching = (free > 0.0) & (distance < beams.end)
    beams.distance = where(searching, maximum(past_free_square, distance) + _NUDGE, distance)
    return any_lane(searching)


@routine
def _scan_map(obstacles: ObstacleParams, clearance: Clearance, fan: Fan, ranges: Doubles) -> None:
    """Set each beam's range to its distance to the occupancy map's walls.

    Each skip of a beam has to wait for the one before it. So each stage of a skip is taken for all
    beams in turn, which lets the processor work on many at once. A queue holds the places of those
    that have not ended.
    """
    x, y = in_cells(obstacles, fan.x, fan.y)
    room, limit = _Marching(), fan.range / obstacles.resolution
    cells, queue = doubles(room, 0), doubles(room, _AT_ONCE)
    records = _AT_ONCE + _AT_ONCE // 4
    for first in range(0, len(ranges), _AT_ONCE):
        count = min(_AT_ONCE, len(ranges) - first)
        _clear_sectors(obstacles, clearance, fan, first, count, cells)
        waiting = count // 4
        for group in range(waiting):
            queue[group] = records + group * _BEAMS_SIZE
            beams = _Beams(doubles(room, records + group * _BEAMS_SIZE))
            numbers = first + 4 * group + pack(0.0, 1.0, 2.0, 3.0)
            beams.dx, beams.dy = _directions(obstacles, fan, numbers)
        for group in range(waiting):
            beams = _Beams(doubles(room, records + group * _BEAMS_SIZE))
            _enter_map(clearance, x, y, beams, cells[4 * group // _SECTOR], limit)
        while waiting:
            for turn in range(waiting):
                beams = _Beams(doubles(room, int(queue[turn])))
                px, py = x + beams.dx * beams.distance, y + beams.dy * beams.distance
                beams.column, beams.row, numbers = _cell_at(clearance, px, py)
                store(cells, 4 * turn, numbers)
            _look_up(clearance, cells, waiting)
            kept = 0
            for turn in range(waiting):
                queue[kept] = place = queue[turn]
                beams = _Beams(doubles(room, int(place)))
                kept += _skip_free_square(x, y, beams, load(cells, 4 * turn))
            waiting = kept
        for group in range(count // 4):
            beams = _Beams(doubles(room, records + group * _BEAMS_SIZE))
            found = where(beams.distance < beams.end, beams.distance, math.inf)
            store(ranges, first + 4 * group, found * obstacles.resolution)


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
        per_u, per_v = 1.0 / nonzero(du), 1.0 / nonzero(dv)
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
    if len(clearance) == 0:
        for beam in range(len(ranges)):
            ranges[beam] = math.inf
    elif obstacles.walls.nodes.count and len(ranges) >= FEWEST_FOR_FACES:
        scan_faces(obstacles, clearance, fan, ranges)
    else:
        _scan_map(obstacles, clearance, fan, ranges)
    _scan_shapes(fan, edges, ranges)


@inline
def scan_standing(
    obstacles: ObstacleParams, clearance: Clearance, edges: Shapes, fan: Fan, ranges: Doubles
) -> None:
    """Set each beam's range to its distance to a wall, a cone or a box, or to infinity."""
    scan_walls(obstacles, clearance, edges, fan, ranges)
    _scan_shapes(fan, obstacles.standing, ranges)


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
    fan = Fan(settings)
    scan_standing(ObstacleParams(params), clearance, Shapes(edges), fan, ranges)
    for other in range(len(moving)):
        if other != fan.own:
            shape = outline(moving, other, moving[other, X], moving[other, Y], moving[other, YAW])
            _scan_shape(fan, shape, ranges)


_ARRAY, _TABLE = types.float64[::1], types.float64[:, ::1]
SCAN = EntryPoint(_scan, (_ARRAY, CLEARANCE, _ARRAY, _TABLE, _ARRAY, _ARRAY), "the ray cast")
