"""The search for collisions along the legs that vehicles have driven.

The whole motion is searched, so that no vehicle passes through anything between two ticks. Within a
leg a vehicle is taken to move and turn evenly. A rectangle that covers a stretch of that motion is
tried first, and the stretch is halved only where that rectangle overlaps something. `trails` holds
a `Leg` for each vehicle and leg.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.lanes import inline, routine
from vdsim_ros.physics.jit.numba_internals import array_at
from vdsim_ros.physics.jit.records import Doubles, rows
from vdsim_ros.physics.numerics.elementary import hypot
from vdsim_ros.physics.output_records import Leg, LegPose
from vdsim_ros.physics.sensing.objects import HALF_LENGTH, HALF_WIDTH, HEIGHT, MIDDLE
from vdsim_ros.physics.sensing.overlap import next_overlap, on_map, outline, overlap
from vdsim_ros.physics.sensing.shapes import (
    CLEARANCE,
    Clearance,
    ObstacleParams,
    Shape,
    Shapes,
    along_and_across,
    shape_at,
    within,
)
from vdsim_ros.physics.state import CRASHED

NOTHING, CONE, BOX, MAP, EDGE, VEHICLE = range(6)
"""These codes say what was hit. The fleet's vehicle n has the code `VEHICLE + n`.

The actors' codes follow those of the vehicles.
"""
WHAT, AFRESH, CONES_HIT = range(3)
"""These are the columns of the result for a vehicle and a leg.

`WHAT` is one of the codes. `AFRESH` is 1 unless the vehicle already overlapped something as the leg
began. `CONES_HIT` is the number of cones that the vehicle has touched so far.
"""
RESOLUTION = 1e-3
"""A vehicle is tried at least once in this many metres of any corner's motion."""

NEVER = 2.0
"""A share of a leg that lies beyond its end."""
_REACH, _WEST, _EAST, _SOUTH, _NORTH = range(5)  # the columns of `bounds` in `_hit_vehicles`
_EDGES, _TOUCHED, _STOPS = 0, 2, 4  # the columns of a `search_row`
SEARCH_COLUMNS = 5
_START, _END, _HALTED = (Leg.FIELDS[name][1] for name in ("start", "end", "halted"))
_X, _Y, _Z, _YAW = (LegPose.FIELDS[name][1] for name in ("x", "y", "z", "yaw"))


class OutlineMotion(NamedTuple):
    """The motion of one vehicle's outline over one leg."""

    bodies: Doubles  # the sizes of all vehicles, as in the object table
    vehicle: int
    x: float  # the pose at the start of the leg
    y: float
    yaw: float
    dx: float  # the change of the pose over the leg
    dy: float
    turn: float
    swing: float  # the most that the turn moves a corner


@inline
def _reach(bodies: Doubles, vehicle: int) -> float:
    """Return the distance from a vehicle's origin to its farthest corner."""
    farthest = abs(bodies[vehicle, MIDDLE]) + bodies[vehicle, HALF_LENGTH]
    reach: float = hypot(farthest, bodies[vehicle, HALF_WIDTH])
    return reach


@inline
def leg_motion(bodies: Doubles, trails: Doubles, vehicle: int, leg: int) -> OutlineMotion:
    """Return a vehicle's motion over one leg of its trail."""
    x, y = trails[vehicle, leg, _START + _X], trails[vehicle, leg, _START + _Y]
    dx, dy = trails[vehicle, leg, _END + _X] - x, trails[vehicle, leg, _END + _Y] - y
    yaw = trails[vehicle, leg, _END + _YAW]
    turn = yaw - trails[vehicle, leg, _START + _YAW]
    return outline_motion(bodies, vehicle, x, y, dx, dy, yaw, turn)


@inline
def outline_motion(
    bodies: Doubles, vehicle: int, x: float, y: float, dx: float, dy: float, yaw: float, turn: float
) -> OutlineMotion:
    """Return the motion of a row of `bodies` from (x, y) by (dx, dy), as it turns to `yaw`."""
    turn = turn if abs(turn) < 0.5 * math.pi else 0.0  # yaw flips as a nose passes the vertical
    swing = abs(turn) * _reach(bodies, vehicle)
    return OutlineMotion(bodies, vehicle, x, y, yaw - turn, dx, dy, turn, swing)


@inline
def _travel(motion: OutlineMotion) -> float:
    """Return an upper bound on the distance that any corner moves over the leg."""
    travel: float = hypot(motion.dx, motion.dy) + motion.swing
    return travel


@routine
def _covering(motion: OutlineMotion, begin: float, end: float) -> Shape:
    """Return a rectangle that holds the outline between two shares of the leg."""
    share, half = 0.5 * (begin + end), 0.5 * (end - begin)
    x, y = motion.x + share * motion.dx, motion.y + share * motion.dy
    body = outline(motion.bodies, motion.vehicle, x, y, motion.yaw + share * motion.turn)
    along, across = along_and_across(body.cos, body.sin, motion.dx, motion.dy)
    length = body.half_length + half * (abs(along) + motion.swing)
    width = body.half_width + half * (abs(across) + motion.swing)
    return Shape(body.x, body.y, body.cos, body.sin, length, width, hypot(length, width))


@inline
def _first_touch(meet: Callable[[Any, float, float], bool], pair: Any, travel: float) -> float:
    """Return the share of the leg at which two objects first overlap, or `NEVER`.

    `meet(pair, begin, end)` tells whether they may overlap between two shares, and is exact when
    the two are equal. `travel` bounds how far they move against each other.
    """
    if not meet(pair, 0.0, 1.0):
        return NEVER
    if meet(pair, 0.0, 0.0):
        return 0.0
    clear, span = 0.0, 0.5
    while clear < 1.0:
        end = min(clear + span, 1.0)
        if not meet(pair, clear, end):
            clear, span = end, 2.0 * span
        elif span * travel > RESOLUTION:
            span = 0.5 * span
        elif meet(pair, end, end):
            return end
        else:
            clear = end
    return NEVER


@routine
def _meets_shape(pair: tuple[OutlineMotion, Shape], begin: float, end: float) -> bool:
    return overlap(_covering(pair[0], begin, end), pair[1])


@routine
def _meets_any(pair: tuple[OutlineMotion, Shapes, int], begin: float, end: float) -> bool:
    motion, shapes, first = pair
    return next_overlap(shapes, _covering(motion, begin, end), first) >= 0


@routine
def _meets_map(
    pair: tuple[OutlineMotion, ObstacleParams, Clearance], begin: float, end: float
) -> bool:
    motion, obstacles, clearance = pair
    return on_map(obstacles, clearance, _covering(motion, begin, end))


@routine
def _meets_vehicle(pair: tuple[OutlineMotion, OutlineMotion], begin: float, end: float) -> bool:
    return overlap(_covering(pair[0], begin, end), _covering(pair[1], begin, end))


@routine
def _touch_cones(
    obstacles: ObstacleParams, motion: OutlineMotion, touched: Doubles, until: float
) -> float:
    """Return the share of the leg at which the first cone is touched, or `NEVER`.

    Cones that are touched by the share `until` are marked in `touched`, which has a flag for each
    cone and then their count.
    """
    covered, first = _covering(motion, 0.0, 1.0), NEVER
    index = next_overlap(obstacles.standing, covered, 0)
    while 0 <= index < obstacles.cones:
        cone = shape_at(rows(obstacles.standing.shapes), index)
        when = _first_touch(_meets_shape, (motion, cone), _travel(motion))
        if when <= until:
            touched[obstacles.cones] += 1.0 - touched[index]
            touched[index] = 1.0
        first, index = min(first, when), next_overlap(obstacles.standing, covered, index + 1)
    return first


@routine
def _search_trail(
    params: Doubles,
    clearance: Clearance,
    edges: Doubles,
    touched: Doubles,
    bodies: Doubles,
    trails: Doubles,
    found: NDArray[np.int64],
    vehicle: int,
    stops: bool,
) -> None:
    """Fill one vehicle's part of `found` with the cones, boxes, walls and edges that it hits.

    A vehicle that `stops` at its first hit touches no cone after that.
    """
    obstacles, walls = ObstacleParams(params), Shapes(edges)
    for leg in range(trails.shape[1]):
        motion = leg_motion(bodies, trails, vehicle, leg)
        travel, box, wall, edge = _travel(motion), NEVER, NEVER, NEVER
        if obstacles.standing.shapes.count > obstacles.cones:
            box = _first_touch(_meets_any, (motion, obstacles.standing, obstacles.cones), travel)
        if len(clearance) > 0:
            wall = _first_touch(_meets_map, (motion, obstacles, clearance), travel)
        if walls.shapes.count > 0:
            edge = _first_touch(_meets_any, (motion, walls, 0), travel)
        cone = _touch_cones(obstacles, motion, touched, -1.0) if obstacles.cones else NEVER
        first = min(min(box, wall), min(edge, cone))
        if cone < NEVER and trails[vehicle, leg, _HALTED] != CRASHED:
            _touch_cones(obstacles, motion, touched, first if stops else 1.0)
        found[vehicle, leg, CONES_HIT] = touched[obstacles.cones]
        if first < NEVER:
            what = BOX if box < NEVER else MAP if wall < NEVER else EDGE if edge < NEVER else CONE
            found[vehicle, leg, WHAT], found[vehicle, leg, AFRESH] = what, first > 0.0


def _hit_obstacles(
    params: Doubles,
    clearance: Clearance,
    edges: Doubles,
    touched: Doubles,
    bodies: Doubles,
    trails: Doubles,
    found: NDArray[np.int64],
    vehicle: int,
    stops: bool,
) -> None:
    _search_trail(params, clearance, edges, touched, bodies, trails, found, vehicle, stops)


def search_row(edges: Doubles, touched: Doubles, stops: bool) -> list[int]:
    """Return a vehicle's row of the table for `FLEET_HITS`. The arrays must outlive the table."""
    return [edges.ctypes.data, len(edges), touched.ctypes.data, len(touched), stops]


def _fleet_hits(
    params: Doubles,
    clearance: Clearance,
    table: NDArray[np.int64],
    bodies: Doubles,
    trails: Doubles,
    found: NDArray[np.int64],
) -> None:
    """Search the trail of each vehicle whose row of the table is not all zeros."""
    for vehicle in range(len(table)):
        if table[vehicle, _EDGES]:
            edges = array_at(table[vehicle, _EDGES], table[vehicle, _EDGES + 1], _ARRAY)
            touched = array_at(table[vehicle, _TOUCHED], table[vehicle, _TOUCHED + 1], _ARRAY)
            stops = table[vehicle, _STOPS] != 0
            _search_trail(params, clearance, edges, touched, bodies, trails, found, vehicle, stops)


@inline
def _pair_touch(bodies: Doubles, trails: Doubles, a: int, b: int, leg: int) -> float:
    above = trails[a, leg, _END + _Z] - trails[b, leg, _END + _Z]
    return first_contact(
        leg_motion(bodies, trails, a, leg), leg_motion(bodies, trails, b, leg), above
    )


@inline
def first_contact(one: OutlineMotion, other: OutlineMotion, above: float) -> float:
    """Return the share of a leg at which two outlines first overlap, or `NEVER`.

    `one` is `above` metres higher. Two that pass over each other, as at a bridge, do not meet.
    """
    if not -one.bodies[one.vehicle, HEIGHT] < above < other.bodies[other.vehicle, HEIGHT]:
        return NEVER
    return _first_touch(_meets_vehicle, (one, other), _travel(one) + _travel(other))


def _hit_vehicles(
    bodies: Doubles, trails: Doubles, found: NDArray[np.int64], bounds: Doubles
) -> None:
    """Note in `found` each vehicle that hits another.

    `bounds` is scratch space with a row for each vehicle. It gets a box around all that the vehicle
    covers, so that pairs that stay far apart are not searched.
    """
    count, legs = trails.shape[:2]
    for a in range(count):
        west, east, south, north, longest = math.inf, -math.inf, math.inf, -math.inf, 0.0
        for leg in range(legs):
            x, y = trails[a, leg, _END + _X], trails[a, leg, _END + _Y]
            west, east, south, north = min(west, x), max(east, x), min(south, y), max(north, y)
            moved = abs(x - trails[a, leg, _START + _X]) + abs(y - trails[a, leg, _START + _Y])
            longest = max(longest, moved)
        reach = _reach(bodies, a) + longest
        bounds[a, _REACH] = reach
        bounds[a, _WEST], bounds[a, _EAST] = west - reach, east + reach
        bounds[a, _SOUTH], bounds[a, _NORTH] = south - reach, north + reach
    for a in range(count):
        undecided = legs
        for b in range(count):
            if undecided == 0:
                break
            if b == a or bounds[a, _WEST] > bounds[b, _EAST] or bounds[b, _WEST] > bounds[a, _EAST]:
                continue
            if bounds[a, _SOUTH] > bounds[b, _NORTH] or bounds[b, _SOUTH] > bounds[a, _NORTH]:
                continue
            for leg in range(legs):
                dx = trails[a, leg, _END + _X] - trails[b, leg, _END + _X]
                dy = trails[a, leg, _END + _Y] - trails[b, leg, _END + _Y]
                reach = bounds[a, _REACH] + bounds[b, _REACH]
                if found[a, leg, WHAT] >= VEHICLE or not within(dx, dy, reach):
                    continue
                when = _pair_touch(bodies, trails, a, b, leg)
                if when < NEVER:
                    was_clear = found[a, leg, WHAT] == NOTHING or found[a, leg, AFRESH] != 0
                    found[a, leg, WHAT] = VEHICLE + b
                    found[a, leg, AFRESH] = was_clear and when > 0.0
                    undecided -= 1


_ARRAY, _TABLE = types.float64[::1], types.float64[:, ::1]
_FLEET = (_TABLE, types.float64[:, :, ::1], types.int64[:, :, ::1])
HIT_OBSTACLES = EntryPoint(
    _hit_obstacles,
    (_ARRAY, CLEARANCE, _ARRAY, _ARRAY, *_FLEET, types.int64, types.boolean),
    "the obstacle check",
)
FLEET_HITS = EntryPoint(
    _fleet_hits, (_ARRAY, CLEARANCE, types.int64[:, ::1], *_FLEET), "the fleet's obstacle check"
)
HIT_VEHICLES = EntryPoint(_hit_vehicles, (*_FLEET, _TABLE), "the collision check")
