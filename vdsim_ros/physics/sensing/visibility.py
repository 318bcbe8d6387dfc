"""How much of each object a sensor can see, past the other objects and the walls.

The method is our own. A fan of the ray cast's beams is spread over the part of an object that is in
the field of view. Above each beam, the sight lines to the object's bottom and top bound a range of
slopes, and each nearer object on the beam takes its own slopes out of that range. The visible share
is the mean of what is left. Walls hide all that is behind them, and the ground hides nothing.
"""

import math
from typing import TypeAlias

import numpy as np
from numba import types
from numpy.typing import NDArray

from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    any_lane,
    broadcast,
    clip,
    greatest,
    inline,
    maximum,
    minimum,
    pack,
    routine,
    sqrt,
    total,
    where,
)
from vdsim_ros.physics.jit.records import Doubles, Record, load
from vdsim_ros.physics.numerics.elementary import atan2, cos_sin, hypot, wrap_angle
from vdsim_ros.physics.sensing.objects import (
    COLUMNS,
    HALF_LENGTH,
    HALF_WIDTH,
    HEIGHT,
    ID,
    MIDDLE,
    YAW,
    X,
    Y,
    Z,
)
from vdsim_ros.physics.sensing.overlap import outline
from vdsim_ros.physics.sensing.ray_cast import Fan, passage, scan_walls
from vdsim_ros.physics.sensing.shapes import (
    CLEARANCE,
    Clearance,
    ObstacleParams,
    Shape,
    Shapes,
    along_and_across,
    within,
)

Indices: TypeAlias = NDArray[np.int64]

BEAMS = 16
"""The number of beams that are spread over each object."""
_TOUCHING = 1e-6  # m; distances that differ by less are the same
_ROUNDING = 1e-9  # shares that differ by less are the same

# The columns of a silhouette, which is an object within range as the sensor sees it.
_ROW = 0  # its row in the object table
_X, _Y, _COS, _SIN, _HALF_LENGTH, _HALF_WIDTH, _REACH = range(1, 8)  # its `Shape`, from the sensor
_BOTTOM, _TOP = 8, 9  # its heights above the sensor
_BEARING, _HALF_ANGLE = 10, 11  # the middle and half the width of the directions that meet it
_NEAREST, _NEAREST_BEARING = 12, 13  # the distance and the direction of its nearest point
_ID = 14
SILHOUETTE_COLUMNS = 15


class Viewpoint(Record):
    """Where a sensor is, and what it can see."""

    x: float  # its position in the map
    y: float
    z: float
    yaw: float  # the direction in the map of the middle of its field of view
    fov: float
    range: float
    occlusion: int  # 1 if objects and walls hide what is behind them, and otherwise 0
    least_share: float  # an object of which less is visible is not seen
    own: int  # the row of the vehicle that carries the sensor; or -1


@inline
def _shape_of(silhouettes: Doubles, i: int) -> Shape:
    """Return a silhouette's outline, in axes that have the sensor at their origin, facing x."""
    return Shape(
        silhouettes[i, _X],
        silhouettes[i, _Y],
        silhouettes[i, _COS],
        silhouettes[i, _SIN],
        silhouettes[i, _HALF_LENGTH],
        silhouettes[i, _HALF_WIDTH],
        silhouettes[i, _REACH],
    )


@inline
def _nearest_point(shape: Shape) -> tuple[float, float]:
    """Return the point of a shape that is nearest to the origin, which may be the origin."""
    if shape.half_length == 0.0:
        outside = max(1.0 - shape.reach / max(hypot(shape.x, shape.y), _TOUCHING), 0.0)
        return shape.x * outside, shape.y * outside
    u, v = along_and_across(shape.cos, shape.sin, shape.x, shape.y)
    u -= min(max(u, -shape.half_length), shape.half_length)
    v -= min(max(v, -shape.half_width), shape.half_width)
    return along_and_across(shape.cos, -shape.sin, u, v)


@inline
def _directions(shape: Shape) -> tuple[float, float]:
    """Return the middle and half the width of the angle that a shape fills, seen from outside."""
    bearing = atan2(shape.y, shape.x)
    if shape.half_length == 0.0:
        tangent = sqrt(shape.x * shape.x + shape.y * shape.y - shape.reach * shape.reach)
        return bearing, atan2(shape.reach, tangent)
    along = pack(1.0, 1.0, -1.0, -1.0) * shape.half_length
    across = pack(1.0, -1.0, 1.0, -1.0) * shape.half_width
    dx, dy = along_and_across(shape.cos, -shape.sin, along, across)
    corners = wrap_angle(atan2(shape.y + dy, shape.x + dx) - bearing)
    right = min(corners[0], corners[1], corners[2], corners[3])
    left = max(corners[0], corners[1], corners[2], corners[3])
    return wrap_angle(bearing + (left + right) / 2), (left - right) / 2


@routine
def _find_silhouettes(view: Viewpoint, table: Doubles, silhouettes: Doubles) -> int:
    """Write a silhouette for each object within range, and return their number."""
    count = 0
    c, s = cos_sin(view.yaw)
    for row in range(len(table)):
        dx, dy = table[row, X] - view.x, table[row, Y] - view.y
        size = abs(table[row, MIDDLE]) + table[row, HALF_LENGTH] + table[row, HALF_WIDTH]
        if row == view.own or not within(dx, dy, view.range + size):
            continue
        x, y = along_and_across(c, s, dx, dy)
        shape = outline(table, row, x, y, table[row, YAW] - view.yaw)
        near_x, near_y = _nearest_point(shape)
        nearest = hypot(near_x, near_y)
        if nearest > view.range:
            continue
        bearing, half_angle = _directions(shape) if nearest > _TOUCHING else (0.0, math.pi)
        silhouettes[count, _ROW], silhouettes[count, _ID] = row, table[row, ID]
        for column, value in enumerate(shape):
            silhouettes[count, _X + column] = value
        silhouettes[count, _BOTTOM] = table[row, Z] - view.z
        silhouettes[count, _TOP] = table[row, Z] + table[row, HEIGHT] - view.z
        silhouettes[count, _BEARING], silhouettes[count, _HALF_ANGLE] = bearing, half_angle
        silhouettes[count, _NEAREST] = nearest
        silhouettes[count, _NEAREST_BEARING] = atan2(near_y, near_x) if nearest > _TOUCHING else 0.0
        count += 1
    return count


@inline
def _slopes(silhouettes: Doubles, i: int, c: Lanes, s: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Return where four beams enter an object, and the least and greatest slopes that meet it."""
    shape = _shape_of(silhouettes, i)
    enter, leave = passage(shape, -shape.x, -shape.y, c, s)
    near, far = maximum(enter, _TOUCHING), maximum(leave, _TOUCHING)
    bottom, top = silhouettes[i, _BOTTOM], silhouettes[i, _TOP]
    return enter, minimum(bottom / near, bottom / far), maximum(top / near, top / far)


@inline
def _is_within_range(
    view: Viewpoint, silhouettes: Doubles, i: int, right: float, left: float
) -> bool:
    """Tell whether the part of an object between two directions comes within the range."""
    middle = (left + right) / 2
    nearest = middle + wrap_angle(silhouettes[i, _NEAREST_BEARING] - middle)
    if right <= nearest <= left:
        return True
    inward = 1e-4 * (left - right)  # so that a beam does not graze a corner
    c, s = cos_sin(clip(broadcast(nearest), right + inward, left - inward))
    is_within: bool = _slopes(silhouettes, i, c, s)[0][0] <= view.range
    return is_within


@routine
def _sort_by_distance(silhouettes: Doubles, count: int, order: Indices) -> None:
    """Fill `order` with the silhouettes' indices, the nearest first, and equally near by id.

    No result then depends on the order of the table's rows.
    """
    for i in range(count):
        place, nearest, number = i, silhouettes[i, _NEAREST], silhouettes[i, _ID]
        while place > 0:
            before = order[place - 1]
            if (silhouettes[before, _NEAREST], silhouettes[before, _ID]) < (nearest, number):
                break
            order[place] = before
            place -= 1
        order[place] = i


@routine
def _unhidden_share(
    silhouettes: Doubles, order: Indices, count: int, target: int, directions: Lanes, walls: Lanes
) -> float:
    """Return the sum over four beams of the share of the target's height that nothing hides.

    `walls` has the beams' distances to a wall. Where an occluder splits what is left of the target
    in two, only the larger part is counted.
    """
    c, s = cos_sin(directions)
    distance, low, high = _slopes(silhouettes, target, c, s)
    whole = high - low
    high = where((distance < math.inf) & (distance <= walls + _TOUCHING), high, low)
    farthest = greatest(where(high > low, distance, 0.0))
    middle, half_spread = (directions[3] + directions[0]) / 2, (directions[3] - directions[0]) / 2
    for place in range(count):
        other = order[place]
        if silhouettes[other, _NEAREST] >= farthest:
            break
        turn = abs(silhouettes[other, _BEARING] - middle)
        if min(turn, math.tau - turn) > half_spread + silhouettes[other, _HALF_ANGLE]:
            continue
        enter, bottom, top = _slopes(silhouettes, other, c, s)
        hides = (enter < distance - _TOUCHING) & (top > low) & (bottom < high)
        more_above, more_below = high - top >= bottom - low, high - top < bottom - low
        low, high = where(hides & more_above, top, low), where(hides & more_below, bottom, high)
        if not any_lane(high > low):
            break
    return total(where(high > low, (high - low) / whole, 0.0))


def _find_visible(
    params: Doubles,
    clearance: Clearance,
    edges: Doubles,
    table: Doubles,
    settings: Doubles,
    silhouettes: Doubles,
    order: Indices,
    walls: Doubles,
    seen: Doubles,
) -> int:
    """Copy each row of `table` that is visible to `seen`, the nearest first, and count them.

    A row of `seen` has one more column, for the visible share. The first three arguments are those
    of the ray cast, and `settings` is the array of the `Viewpoint`. The next three are room to work
    in: a silhouette and an index for each row of the table, and `BEAMS` numbers.
    """
    view, fan = Viewpoint(settings), Fan()
    fan.x, fan.y = view.x, view.y
    count, found = _find_silhouettes(view, table, silhouettes), 0
    _sort_by_distance(silhouettes, count, order)
    for place in range(count):
        target = order[place]
        in_view = visible = 0.0  # both are angles
        for turn in range(-1, 2):  # an object behind the sensor may be on both edges of the view
            bearing = silhouettes[target, _BEARING] + math.tau * turn
            right = max(bearing - silhouettes[target, _HALF_ANGLE], -view.fov / 2)
            left = min(bearing + silhouettes[target, _HALF_ANGLE], view.fov / 2)
            if left <= right or not _is_within_range(view, silhouettes, target, right, left):
                continue
            in_view += left - right
            if not view.occlusion:
                visible += left - right
                continue
            increment = (left - right) / BEAMS
            first = right + increment / 2
            fan.first, fan.increment = view.yaw + first, increment
            fan.range = silhouettes[target, _NEAREST] + 2 * silhouettes[target, _REACH]
            scan_walls(ObstacleParams(params), clearance, Shapes(edges), fan, walls)
            for beam in range(0, BEAMS, 4):
                directions = first + increment * (beam + pack(0.0, 1.0, 2.0, 3.0))
                visible += increment * _unhidden_share(
                    silhouettes, order, count, target, directions, load(walls, beam)
                )
        share = visible / in_view if in_view > 0.0 else 0.0
        share = 1.0 if share > 1 - _ROUNDING else share
        if share > _ROUNDING and share >= view.least_share:
            for column in range(COLUMNS):
                seen[found, column] = table[int(silhouettes[target, _ROW]), column]
            seen[found, COLUMNS] = share
            found += 1
    return found


_ARRAY, _TABLE = types.float64[::1], types.float64[:, ::1]
FIND_VISIBLE = EntryPoint(
    _find_visible,
    (_ARRAY, CLEARANCE, _ARRAY, _TABLE, _ARRAY, _TABLE, types.int64[::1], _ARRAY, _TABLE),
    "the object list's occlusion",
)
