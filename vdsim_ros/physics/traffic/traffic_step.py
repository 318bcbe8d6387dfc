"""The stages of a leg that concern traffic: the actors move, are hit, and are measured against.

Vehicles do not depend on actors, so they have driven their legs already. This follows them through
their logs. In the object table, the vehicles come first, then the actors, then cones and boxes.
"""

import math
from typing import NamedTuple

from numba import types

from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.lanes import inline, routine
from vdsim_ros.physics.jit.numba_internals import array_at
from vdsim_ros.physics.jit.records import Doubles, Floats, doubles, pointer
from vdsim_ros.physics.numerics.elementary import hypot
from vdsim_ros.physics.output_records import Leg, Outputs, SafetySignals, Signals, TrackSignals
from vdsim_ros.physics.params import TerrainParams, VehicleParams
from vdsim_ros.physics.roads.lines import NO_LINE, LineCourse, LinePlace, Lines, route_in
from vdsim_ros.physics.sensing.collisions import (
    AFRESH,
    NEVER,
    NOTHING,
    VEHICLE,
    WHAT,
    first_contact,
    leg_motion,
    outline_motion,
)
from vdsim_ros.physics.sensing.objects import VX, VY, YAW, YAW_RATE, X, Y, Z
from vdsim_ros.physics.sensing.overlap import outline
from vdsim_ros.physics.sensing.shapes import shape_at
from vdsim_ros.physics.state import VehicleState
from vdsim_ros.physics.traffic.actor_state import ActorSignals, ActorState, Guides
from vdsim_ros.physics.traffic.actors import (
    DECISION_PERIOD,
    ActorWorld,
    choose_acceleration,
    lead_of,
    move_actor,
    place_actor,
)
from vdsim_ros.physics.traffic.lead import MOST_GAP, PathAhead, times_to
from vdsim_ros.physics.traffic.nearby import Integers, NearbyObjects, find_near, sort_into_cells
from vdsim_ros.physics.traffic.safety import (
    note_contact,
    note_impact,
    observe_lane,
    observe_safety,
)

PARAMS, MEMORY, FIRST_SIGNAL, SIGNAL_COUNT, FIRST_OF_ROUTE, ROUTE_LENGTH = range(6)
"""These are the columns of `vehicles`. The first two have the addresses of a vehicle's arrays."""
NEW_OBSTACLES, NEW_PLACES, VEHICLES_MEET = 1, 2, 4
"""These are the bits of `flags`. The first two ask for the index of the cones and boxes to be made,
and for the actors' poses to be set from their places. With the last, vehicles see each other."""
_DOUBLES = types.float64[::1]
_PROGRESS = Outputs.FIELDS["track"][1] + TrackSignals.FIELDS["progress"][1]
_ACTOR_SIGNALS = ActorSignals.SIZE


class _Scene(NamedTuple):
    world: ActorWorld
    objects: NearbyObjects
    vehicles: Integers
    actors: Doubles
    moves: Doubles  # for each actor, the change of its x, y and yaw over the last leg
    vehicles_meet: bool


@inline
def _state_of(scene: _Scene, vehicle: int) -> VehicleState:
    return VehicleState(array_at(scene.vehicles[vehicle, MEMORY], 1, _DOUBLES))


@routine
def _move_actors(scene: _Scene, span: float) -> float:
    """Move every actor, and return the farthest that one has moved."""
    first, farthest = len(scene.vehicles), 0.0
    for index in range(len(scene.actors)):
        actor = ActorState(scene.actors[index])
        if actor.following.enabled:
            if actor.decides_in < 0.5 * span:
                choose_acceleration(scene.world, scene.objects, actor, first + index)
                actor.decides_in += max(DECISION_PERIOD, span)
            actor.decides_in -= span
        signals = actor.signals
        x, y, yaw = signals.x, signals.y, signals.yaw
        move_actor(scene.world, actor, span)
        dx, dy = signals.x - x, signals.y - y
        scene.moves[index, 0], scene.moves[index, 1] = dx, dy
        scene.moves[index, 2], farthest = signals.yaw - yaw, max(farthest, abs(dx) + abs(dy))
    return farthest


@routine
def _update_table(scene: _Scene, logs: Doubles, leg: int) -> None:
    """Write the vehicles' and the actors' motion into the object table, and index it."""
    objects, rows, first = scene.objects, scene.objects.rows, len(scene.vehicles)
    for row in range(first):
        body = Signals(logs[row, leg])
        rows[row, X], rows[row, Y], rows[row, Z], rows[row, YAW] = body.x, body.y, body.z, body.yaw
        rows[row, VX], rows[row, VY], rows[row, YAW_RATE] = body.vx, body.vy, body.yaw_rate
    for row in range(first, objects.moving):
        actor = ActorState(scene.actors[row - first])
        pose = actor.signals
        rows[row, X], rows[row, Y], rows[row, Z], rows[row, YAW] = pose.x, pose.y, pose.z, pose.yaw
        rows[row, VX], rows[row, VY], rows[row, YAW_RATE] = actor.vx, actor.vy, actor.yaw_rate
    unseen = 0 if scene.vehicles_meet or len(scene.actors) > 0 else first
    sort_into_cells(objects, objects.moving_index, unseen, objects.moving)


@routine
def _hit_actors(
    scene: _Scene, vehicle: int, trails: Doubles, leg: int, farthest: float, found: Integers
) -> None:
    """Note in `found`, which is the vehicle's row for this leg, the first actor that it hits."""
    objects, rows, first = scene.objects, scene.objects.rows, len(scene.vehicles)
    own, body = leg_motion(rows, trails, vehicle, leg), shape_at(objects.shapes, vehicle)
    reach = body.reach + abs(own.dx) + abs(own.dy) + own.swing + 2.0 * farthest
    earliest, hit = NEVER, 0
    for entry in range(find_near(objects, body.x, body.y, reach, reach)):
        row = objects.found[entry]
        if first <= row < objects.moving:
            dx, dy, turn = (
                scene.moves[row - first, 0],
                scene.moves[row - first, 1],
                scene.moves[row - first, 2],
            )
            x, y = rows[row, X] - dx, rows[row, Y] - dy
            other = outline_motion(rows, row, x, y, dx, dy, rows[row, YAW], turn)
            when = first_contact(own, other, rows[vehicle, Z] - rows[row, Z])
            if when < earliest:
                earliest, hit = when, row
    if earliest < NEVER:
        was_clear = found[WHAT] == NOTHING or found[AFRESH] != 0
        found[WHAT], found[AFRESH] = VEHICLE + hit, was_clear and earliest > 0.0


@inline
def _impact_speed(
    scene: _Scene, vehicle: int, trails: Doubles, leg: int, what: int, span: float
) -> float:
    """Return the mean speed over a leg of a vehicle relative to what it has hit, in plan view."""
    own, row, first = Leg(trails[vehicle, leg]), what - VEHICLE, len(scene.vehicles)
    dx, dy = own.end.x - own.start.x, own.end.y - own.start.y
    if row >= first:
        dx, dy = dx - scene.moves[row - first, 0], dy - scene.moves[row - first, 1]
    elif row >= 0 and row != vehicle:
        other = Leg(trails[row, leg])
        dx, dy = dx - (other.end.x - other.start.x), dy - (other.end.y - other.start.y)
    speed: float = hypot(dx, dy) / span
    return speed


@inline
def _note_collision(
    scene: _Scene, vehicle: int, trails: Doubles, leg: int, what: int, span: float
) -> float:
    """Have a vehicle remember what it has hit in a leg. Return the impact speed, or NaN if none."""
    state, has_struck = _state_of(scene, vehicle), Leg(trails[vehicle, leg]).struck > 0.0
    if what == NOTHING and not has_struck:
        return math.nan
    speed = _impact_speed(scene, vehicle, trails, leg, what, span)
    if what != NOTHING and what != VEHICLE + vehicle:  # the vehicle's own code means the ground
        note_contact(state.safety)
    elif not state.safety.has_hit:
        speed = state.ground_impact
    note_impact(state.safety, speed)
    return speed


@inline
def _route_step(course: LineCourse, row: Doubles, state: VehicleState) -> int:
    """Return the first step of a vehicle's route that it has not left well behind.

    A vehicle's route is followed by the station of its track at which each lane is behind it.
    """
    count, step = course.route_length, 0
    while step < count and course.route[count + step] < state.track.first_station + row[_PROGRESS]:
        step += 1
    return step


@routine
def _observe_vehicle(scene: _Scene, vehicle: int, row: Doubles, ends_leg: bool) -> None:
    """Write a vehicle's safety signals into a row of its log, and into its outputs."""
    entry, signals, state = scene.vehicles[vehicle], Signals(row), _state_of(scene, vehicle)
    body = outline(scene.objects.rows, vehicle, signals.x, signals.y, signals.yaw)
    route = route_in(scene.world.guides.routes, entry[FIRST_OF_ROUTE])
    lanes, out = scene.world.lanes, SafetySignals()
    course = LineCourse(lanes, route, entry[ROUTE_LENGTH], signals.x, signals.y, body.cos, body.sin)
    place, offset = LinePlace(NO_LINE, 0, 0.0, 1, 0), 0.0
    if lanes.lines.count > 0:
        chassis = VehicleParams(array_at(entry[PARAMS], 1, _DOUBLES)).chassis
        step = _route_step(course, row, state)
        place, offset = observe_lane(course, step, chassis, signals, out)
    ignored = 0 if scene.vehicles_meet else len(scene.vehicles)
    path = PathAhead(course, place, offset, body.half_width, vehicle, ignored)
    observe_safety(scene.objects, path, body, state.safety, out, ends_leg)
    for index in range(entry[SIGNAL_COUNT]):
        column = entry[FIRST_SIGNAL] + index
        row[column] = doubles(state.outputs, 0)[column] = doubles(out, 0)[index]


@routine
def _observe_actors(scene: _Scene) -> None:
    for index in range(len(scene.actors)):
        actor = ActorState(scene.actors[index])
        if actor.reports_gap:
            row = len(scene.vehicles) + index
            lead = lead_of(scene.world, scene.objects, actor, row, 0.0, MOST_GAP)
            actor.signals.gap, (actor.signals.ttc, actor.signals.headway) = lead.gap, times_to(lead)


@routine
def _observe_present(scene: _Scene, logs: Doubles, flags: int) -> None:
    """Bring the object table and the signals up to date, without any time passing."""
    objects = scene.objects
    if flags & NEW_OBSTACLES:
        sort_into_cells(objects, objects.standing_index, objects.moving, len(objects.rows))
    for index in range(len(scene.actors) if flags & NEW_PLACES else 0):
        place_actor(scene.world, ActorState(scene.actors[index]))
    _update_table(scene, logs, 0)
    for vehicle in range(len(scene.vehicles)):
        if scene.vehicles[vehicle, SIGNAL_COUNT] > 0:
            state = _state_of(scene, vehicle)
            if state.ground_impact > 0.0:  # a vehicle with nothing to meet is not followed by legs
                note_impact(state.safety, state.ground_impact)
            _observe_vehicle(scene, vehicle, logs[vehicle, 0], False)
    _observe_actors(scene)


def _advance_traffic(
    lanes: Doubles,
    paths: Doubles,
    guides: Doubles,
    terrain: Doubles,
    cells: Floats,
    rows: Doubles,
    shapes: Doubles,
    moving_index: Integers,
    standing_index: Integers,
    links: Integers,
    near: Integers,
    vehicles: Integers,
    actors: Doubles,
    moves: Doubles,
    logs: Doubles,
    trails: Doubles,
    found: Integers,
    impacts: Doubles,
    history: Doubles,
    span: float,
    flags: int,
) -> None:
    """Follow the vehicles through their legs, each of `span` seconds.

    `logs`, `trails`, `found` and `impacts` have an entry for each vehicle and leg. The actors that
    are hit are added to `found`, and `impacts` gets the relative speed of every hit. `history` gets
    the actors' signals at each leg, if it has rows. With no legs, only the present is observed, and
    `logs` has one row for each vehicle.
    """
    world = ActorWorld(
        Lines(lanes), Lines(paths), Guides(guides), TerrainParams(terrain), pointer(cells)
    )
    moving = len(vehicles) + len(actors)
    objects = NearbyObjects(rows, shapes, moving, moving_index, standing_index, links, near)
    scene = _Scene(world, objects, vehicles, actors, moves, flags & VEHICLES_MEET != 0)
    if trails.shape[1] == 0:
        _observe_present(scene, logs, flags)
    for leg in range(trails.shape[1]):
        farthest = _move_actors(scene, span)
        _update_table(scene, logs, leg)
        for vehicle in range(len(vehicles)):
            if len(actors) > 0:
                _hit_actors(scene, vehicle, trails, leg, farthest, found[vehicle, leg])
            what = found[vehicle, leg, WHAT]
            impacts[vehicle, leg] = _note_collision(scene, vehicle, trails, leg, what, span)
            if vehicles[vehicle, SIGNAL_COUNT] > 0:
                _observe_vehicle(scene, vehicle, logs[vehicle, leg], True)
        _observe_actors(scene)
        for index in range(len(actors) if len(history) > 0 else 0):
            for column in range(_ACTOR_SIGNALS):
                history[leg, index, column] = actors[index, column]


_TABLE, _CUBE = types.float64[:, ::1], types.float64[:, :, ::1]
_LIST, _LISTS = types.int64[::1], types.int64[:, ::1]
ADVANCE_TRAFFIC = EntryPoint(
    _advance_traffic,
    (
        *(_DOUBLES, _DOUBLES, _DOUBLES, _DOUBLES, types.float32[::1]),
        *(_TABLE, _DOUBLES, _LIST, _LIST, _LISTS, _LIST),
        *(_LISTS, _TABLE, _TABLE),
        *(_CUBE, _CUBE, types.int64[:, :, ::1], _TABLE, _CUBE, types.float64, types.int64),
    ),
    "the traffic",
)
