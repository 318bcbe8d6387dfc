"""What vehicles hit along their legs, so that nothing is passed between two ticks.

Within a leg a vehicle moves and turns evenly. A rectangle that covers a stretch of that motion is
tried first, and the stretch is halved only where that rectangle overlaps something.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.lanes import inline, routine
from vdsim_ros.physics.jit.records import Doubles, rows
from vdsim_ros.physics.numerics.elementary import hypot
from vdsim_ros.physics.output_records import Leg, LegPose
from vdsim_ros.physics.sensing.overlap import (
    HALF_LENGTH,
    HALF_WIDTH,
    HEIGHT,
    MIDDLE,
    next_overlap,
    on_map,
    outline,
    overlap,
)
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

NOTHING, CONE, BOX, MAP, EDGE, VEHICLE = range(6)  # what was hit; VEHICLE is the fleet's first
WHAT, AFRESH, CONES_HIT = range(3)
"""What is found for a leg. AFRESH is 1 unless the vehicle overlapped something as it began."""
RESOLUTION = 1e-3
"""A vehicle is tried at least once in this many metres of any corner's motion."""

_NEVER = 2.0  # as a share of a leg
_START, _END, _HALTED = (Leg.FIELDS[name][1] for name in ("start", "end", "halted"))
_X, _Y, _Z, _YAW = (LegPose.FIELDS[name][1] for name in ("x", "y", "z", "yaw"))


class _Motion(NamedTuple):
    """One vehicle's outline over one leg."""

    bodies: Doubles
    vehicle: int
    x: float
    y: float
    yaw: float
    dx: float
    dy: float
    turn: float
    swing: float  # the most that the turn moves a corner


@inline
def _reach(bodies: Doubles, vehicle: int) -> float:
    farthest = bodies[vehicle, MIDDLE] + bodies[vehicle, HALF_LENGTH]
    reach: float = hypot(farthest, bodies[vehicle, HALF_WIDTH])
    return reach


@inline
def _motion(bodies: Doubles, trails: Doubles, vehicle: int, leg: int) -> _Motion:
    x, y = trails[vehicle, leg, _START + _X], trails[vehicle, leg, _START + _Y]
    dx, dy = trails[vehicle, leg, _END + _X] - x, trails[vehicle, leg, _END + _Y] - y
    yaw = trails[vehicle, leg, _END + _YAW]
    turn = yaw - trails[vehicle, leg, _START + _YAW]
    turn = turn if abs(turn) < 0.5 * math.pi else 0.0  # yaw flips as a nose passes the vertical
    swing = abs(turn) * _reach(bodies, vehicle)
    return _Motion(bodies, vehicle, x, y, yaw - turn, dx, dy, turn, swing)


@inline
def _travel(motion: _Motion) -> float:
    travel: float = hypot(motion.dx, motion.dy) + motion.swing
    return travel


@routine
def _covering(motion: _Motion, begin: float, end: float) -> Shape:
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
    """Return the share of the leg at which two things first overlap, or `_NEVER`.

    `meet(pair, begin, end)` tells whether they may between two shares, and is exact for equal ones.
    """
    if not meet(pair, 0.0, 1.0):
        return _NEVER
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
    return _NEVER


@routine
def _meets_shape(pair: tuple[_Motion, Shape], begin: float, end: float) -> bool:
    return overlap(_covering(pair[0], begin, end), pair[1])


@routine
def _meets_any(pair: tuple[_Motion, Shapes, int], begin: float, end: float) -> bool:
    motion, shapes, first = pair
    return next_overlap(shapes, _covering(motion, begin, end), first) >= 0


@routine
def _meets_map(pair: tuple[_Motion, ObstacleParams, Clearance], begin: float, end: float) -> bool:
    motion, things, clearance = pair
    return on_map(things, clearance, _covering(motion, begin, end))


@routine
def _meets_vehicle(pair: tuple[_Motion, _Motion], begin: float, end: float) -> bool:
    return overlap(_covering(pair[0], begin, end), _covering(pair[1], begin, end))


@routine
def _touch_cones(things: ObstacleParams, motion: _Motion, touched: Doubles, until: float) -> float:
    """Return when the first cone is touched, and count those that are touched `until` a share."""
    covered, first = _covering(motion, 0.0, 1.0), _NEVER
    at = next_overlap(things.standing, covered, 0)
    while 0 <= at < things.cones:
        cone = shape_at(rows(things.standing.shapes), at)
        when = _first_touch(_meets_shape, (motion, cone), _travel(motion))
        if when <= until:
            touched[things.cones] += 1.0 - touched[at]
            touched[at] = 1.0
        first, at = min(first, when), next_overlap(things.standing, covered, at + 1)
    return first


def _hit_things(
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
    """A vehicle that `stops` at its first hit touches no cone after that."""
    things, walls = ObstacleParams(params), Shapes(edges)
    for leg in range(trails.shape[1]):
        motion = _motion(bodies, trails, vehicle, leg)
        travel, box, wall, edge = _travel(motion), _NEVER, _NEVER, _NEVER
        if things.standing.shapes.count > things.cones:
            box = _first_touch(_meets_any, (motion, things.standing, things.cones), travel)
        if len(clearance) > 0:
            wall = _first_touch(_meets_map, (motion, things, clearance), travel)
        if walls.shapes.count > 0:
            edge = _first_touch(_meets_any, (motion, walls, 0), travel)
        cone = _touch_cones(things, motion, touched, -1.0) if things.cones else _NEVER
        first = min(min(box, wall), min(edge, cone))
        if cone < _NEVER and trails[vehicle, leg, _HALTED] != CRASHED:
            _touch_cones(things, motion, touched, first if stops else 1.0)
        found[vehicle, leg, CONES_HIT] = touched[things.cones]
        if first < _NEVER:
            what = (
                BOX if box < _NEVER else MAP if wall < _NEVER else EDGE if edge < _NEVER else CONE
            )
            found[vehicle, leg, WHAT], found[vehicle, leg, AFRESH] = what, first > 0.0


@inline
def _pair_touch(bodies: Doubles, trails: Doubles, a: int, b: int, leg: int) -> float:
    above = trails[a, leg, _END + _Z] - trails[b, leg, _END + _Z]
    if not -bodies[a, HEIGHT] < above < bodies[b, HEIGHT]:
        return _NEVER
    one, other = _motion(bodies, trails, a, leg), _motion(bodies, trails, b, leg)
    return _first_touch(_meets_vehicle, (one, other), _travel(one) + _travel(other))


def _hit_vehicles(
    bodies: Doubles, trails: Doubles, found: NDArray[np.int64], room: Doubles
) -> None:
    """`room` has a row per vehicle to work in: its reach, and a box around all that it covers."""
    count, legs = trails.shape[:2]
    for a in range(count):
        west, east, south, north, longest = math.inf, -math.inf, math.inf, -math.inf, 0.0
        for leg in range(legs):
            x, y = trails[a, leg, _END + _X], trails[a, leg, _END + _Y]
            west, east, south, north = min(west, x), max(east, x), min(south, y), max(north, y)
            moved = abs(x - trails[a, leg, _START + _X]) + abs(y - trails[a, leg, _START + _Y])
            longest = max(longest, moved)
        reach = _reach(bodies, a) + longest
        room[a, 0], room[a, 1], room[a, 2] = reach, west - reach, east + reach
        room[a, 3], room[a, 4] = south - reach, north + reach
    for a in range(count):
        undecided = legs
        for b in range(count):
            if undecided == 0:
                break
            if b == a or room[a, 1] > room[b, 2] or room[b, 1] > room[a, 2]:
                continue
            if room[a, 3] > room[b, 4] or room[b, 3] > room[a, 4]:
                continue
            for leg in range(legs):
                dx = trails[a, leg, _END + _X] - trails[b, leg, _END + _X]
                dy = trails[a, leg, _END + _Y] - trails[b, leg, _END + _Y]
                if found[a, leg, WHAT] >= VEHICLE or not within(dx, dy, room[a, 0] + room[b, 0]):
                    continue
                when = _pair_touch(bodies, trails, a, b, leg)
                if when < _NEVER:
                    was_clear = found[a, leg, WHAT] == NOTHING or found[a, leg, AFRESH] != 0
                    found[a, leg, WHAT], found[a, leg, AFRESH] = (
                        VEHICLE + b,
                        was_clear and when > 0.0,
                    )
                    undecided -= 1


_ARRAY, _TABLE = types.float64[::1], types.float64[:, ::1]
_FLEET = (_TABLE, types.float64[:, :, ::1], types.int64[:, :, ::1])
HIT_OBSTACLES = EntryPoint(
    _hit_things,
    (_ARRAY, CLEARANCE, _ARRAY, _ARRAY, *_FLEET, types.int64, types.boolean),
    "the obstacle check",
)
HIT_VEHICLES = EntryPoint(_hit_vehicles, (*_FLEET, _TABLE), "the collision check")
