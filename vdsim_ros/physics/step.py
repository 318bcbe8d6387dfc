"""The compiled loop, and its entry point for each body.

A tick is one leg or more, and collisions are looked for along each. A leg is some control periods,
a control period is some steps, and a step is the explicit midpoint rule: find the midpoint,
evaluate the forces there, and move by them. The midpoint only has to be of first order. A rolling
vehicle gets it from the last step's change; near rest and with its body on the ground, where
stiffer modes act, it takes an evaluation of its own.
"""

from typing import Protocol

from numba import types

from vdsim_ros.physics.body import gym, kinematic, planar
from vdsim_ros.physics.body.clearance import HULL
from vdsim_ros.physics.body.halting import halt, stand_still
from vdsim_ros.physics.body.odometer import update_odometer
from vdsim_ros.physics.body.outputs import observe_frames, observe_shared
from vdsim_ros.physics.body.spatial import dynamics
from vdsim_ros.physics.driver.controls import initialize_driver, run_controllers, update_controls
from vdsim_ros.physics.driver.track_position import locate, observe_track
from vdsim_ros.physics.ground.relief import relief_within
from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.lanes import any_lane, inline, routine, sqrt
from vdsim_ros.physics.jit.records import Doubles, Floats, doubles, load, pointer, store
from vdsim_ros.physics.numerics.elementary import flush
from vdsim_ros.physics.output_records import Leg, Outputs
from vdsim_ros.physics.params import (
    LOOP,
    MESH,
    Surroundings,
    TerrainParams,
    TrackParams,
    VehicleParams,
)
from vdsim_ros.physics.round_wheel.ring import RING, any_ring_in_wall, put_rings_away
from vdsim_ros.physics.state import HIT_STEP, Motion, Trend, VehicleState, copy_motion
from vdsim_ros.physics.tire.effects import observe_effects


class Body(Protocol):
    """What a body's module provides. numba resolves these calls when it compiles."""

    def advance_stage(
        self, vehicle: VehicleParams, state: VehicleState, around: Surroundings, span: float
    ) -> None:
        """Evaluate the forces at `state.now`, and set it to `state.start` moved on by `span`."""

    def skip_stage(self, vehicle: VehicleParams, state: VehicleState) -> None:
        """Keep up with `state.now`, which has moved half a step without an evaluation."""

    def constrain(self, vehicle: VehicleParams, state: VehicleState) -> None:
        """Set what follows from the integrated variables and the controls."""

    def catch_up(self, state: VehicleState) -> None:
        """Set what the driver and the outputs need, but no step does."""

    def check_hull(self, vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
        """Note a collision, and halt if need be, where sharp ground has entered the body."""

    def place(self, vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
        """Put a new vehicle in equilibrium."""

    def observe(self, vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
        """Fill the outputs, and change nothing else."""


_MOTION_SIZE, _OUTPUTS_SIZE, _LEG_SIZE = Motion.SIZE, Outputs.SIZE, Leg.SIZE
_MIDPOINT, _END = 1, 2  # the stages of a step, in halves of it
_ROLLING = 3.0  # m/s; from here on the tires' damping is under a third of what it is at rest


@inline
def _step(body: Body, vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    copy_motion(state.now, state.start)
    for stage in range(_MIDPOINT, _END + 1):  # a loop, so that the body is compiled in only once
        if stage == _MIDPOINT and state.extrapolating:
            _extrapolate(state)
            body.skip_stage(vehicle, state)
        else:
            body.advance_stage(vehicle, state, around, 0.5 * stage * vehicle.timing.step)
        update_controls(vehicle, state)
        body.constrain(vehicle, state)
    _remember_change(state)
    _turn_wheels(vehicle, state)
    _choose_next_midpoint(vehicle, state)


@inline
def _extrapolate(state: VehicleState) -> None:
    now, change = doubles(state.now, 0), doubles(state.change, 0)
    for at in range(0, _MOTION_SIZE, 4):
        store(now, at, load(now, at) + 0.5 * load(change, at))


@inline
def _remember_change(state: VehicleState) -> None:
    start, now, change = doubles(state.start, 0), doubles(state.now, 0), doubles(state.change, 0)
    for at in range(0, _MOTION_SIZE, 4):
        store(change, at, load(now, at) - load(start, at))


@inline
def _turn_wheels(vehicle: VehicleParams, state: VehicleState) -> None:
    turn = 0.5 * vehicle.timing.step * (state.start.spin + state.now.spin)
    state.spin_angle = state.spin_angle + turn


@inline
def _choose_next_midpoint(vehicle: VehicleParams, state: VehicleState) -> None:
    rough = state.last_evaluation.knocked != 0 or any_lane(
        abs(state.last_evaluation.hub_speed) < _ROLLING
    )
    state.extrapolating = 0 if rough else vehicle.timing.may_extrapolate


@inline
def _control_period(
    body: Body, vehicle: VehicleParams, state: VehicleState, around: Surroundings
) -> None:
    run_controllers(vehicle, state, around.track)
    for _ in range(vehicle.timing.steps_per_control):
        _step(body, vehicle, state, around)
        if state.halted:
            break
    body.catch_up(state)
    if around.track.points.count > 0:
        locate(around.track, state)
    _flush_decayed(state)
    if may_meet_sharp_ground(vehicle, around.terrain):
        _look_around(vehicle, state, around)
        kind = around.terrain.kind
        if not state.halted and (kind == MESH or (state.nearby_ground.near != 0 and kind != LOOP)):
            body.check_hull(vehicle, state, around)


@inline
def may_meet_sharp_ground(vehicle: VehicleParams, terrain: TerrainParams) -> bool:
    """Tell whether the routines of `SHARP_GROUND_ROUTINES` may be called."""
    return terrain.relief.bend > vehicle.hull.sharp_bend or terrain.kind == MESH


@routine
def _look_around(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    """Find out whether the vehicle can meet sharp ground in the next control period."""
    now, nearby_ground = state.now, state.nearby_ground
    travel = vehicle.timing.control_period * sqrt(now.vx**2 + now.vy**2 + now.vz**2)
    reach = vehicle.hull.reach + travel
    relief = relief_within(around.terrain, around.cells, now.x, now.y, reach, reach)
    nearby_ground.near, nearby_ground.holes = (
        relief.bend > vehicle.hull.sharp_bend,
        relief.holes > 0.0,
    )
    nearby_ground.straddling = max(nearby_ground.straddling - travel, 0.0) * nearby_ground.near
    if not nearby_ground.near:
        put_rings_away(state)


@inline
def _clock(vehicle: VehicleParams, state: VehicleState) -> float:
    timing = vehicle.timing
    return (state.ticks + state.epoch + state.periods / timing.controls_per_tick) / timing.rate


@inline
def _begin_leg(state: VehicleState) -> None:
    leg = state.outputs.leg
    store(doubles(leg.start, 0), 0, load(doubles(leg.end, 0), 0))
    if not state.halted:
        leg.struck = 0.0
        state.struck = state.struck if state.periods else 0


@inline
def _end_leg(vehicle: VehicleParams, state: VehicleState) -> None:
    now, leg, ground = state.now, state.outputs.leg, state.last_evaluation.ground
    leg.end.x, leg.end.y, leg.end.yaw = now.x, now.y, now.yaw
    leg.end.z = now.z if vehicle.sprung.zz > 0.0 else 0.5 * (ground[2] + ground[3])
    leg.t, leg.halted = _clock(vehicle, state), state.halted


@inline
def _come_to_halt(vehicle: VehicleParams, state: VehicleState) -> None:
    stand_still(state.now)
    state.outputs.leg.halted_at = _clock(vehicle, state)


@inline
def _drive_leg(
    body: Body, vehicle: VehicleParams, state: VehicleState, around: Surroundings, periods: int
) -> None:
    _begin_leg(state)
    for _ in range(periods):
        state.periods += 1
        if not state.halted:
            _control_period(body, vehicle, state, around)
            if state.halted:
                _come_to_halt(vehicle, state)
    if state.periods >= vehicle.timing.controls_per_tick:
        state.ticks, state.periods = state.ticks + 1, 0
    _end_leg(vehicle, state)


@inline
def _advance(
    body: Body,
    vehicle: VehicleParams,
    state: VehicleState,
    around: Surroundings,
    records: tuple[Doubles, Doubles],
    legs: int,
    legs_per_tick: int,
) -> int:
    """Drive some legs, and return the number of those that ended with finite values.

    Of the `records`, the log gets a row of outputs for each leg if it has so many, or else for each
    tick, and the trail gets a `Leg` for each leg. Either may have no rows. A vehicle that is not
    yet placed is spawned instead of its first leg.
    """
    log, trail = records
    periods, row = vehicle.timing.controls_per_tick // legs_per_tick, 0
    for leg in range(legs):
        if state.placed:
            _drive_leg(body, vehicle, state, around, periods)
        else:
            _spawn(body, vehicle, state, around)
        if not _finite(doubles(state.now, 0), _MOTION_SIZE):
            return leg
        for column in range(_LEG_SIZE if len(trail) > 0 else 0):
            trail[leg, column] = doubles(state.outputs.leg, 0)[column]
        if vehicle.driver.reckons and (not state.periods or any_lane(vehicle.tire.external > 0.0)):
            update_odometer(vehicle, state)
        if len(log) == legs or (len(log) > 0 and not state.periods) or leg == legs - 1:
            body.observe(vehicle, state, around)
            if not _finish_row(vehicle, state, around.track, log, row, leg == legs - 1):
                return leg
            row += 1
    return legs


@inline
def _spawn(body: Body, vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    if around.track.points.count > 0:
        locate(around.track, state)
        state.track.first_station = state.track.station
    if may_meet_sharp_ground(vehicle, around.terrain):
        _look_around(vehicle, state, around)
    for turn in range(3):  # the driver feels the slope, and the tires feel the driver's brake
        if turn > 0:
            initialize_driver(vehicle, state, around.track)
        body.place(vehicle, state, around)
    state.placed = 1
    if any_ring_in_wall(state.rings, vehicle.ring):  # its tire would throw the vehicle out
        halt(state, HIT_STEP)
        _come_to_halt(vehicle, state)
    _end_leg(vehicle, state)
    _begin_leg(state)


@routine
def _finish_row(
    vehicle: VehicleParams,
    state: VehicleState,
    track: TrackParams,
    log: Doubles,
    row: int,
    with_frames: bool,
) -> bool:
    observe_shared(vehicle, state)
    if track.points.count > 0:
        observe_track(vehicle.chassis, track, state)
    if vehicle.tire.any_effect:
        observe_effects(vehicle, state)
    if with_frames:
        observe_frames(state)
    outputs = doubles(state.outputs, 0)
    for index in range(_OUTPUTS_SIZE):
        outputs[index] += 0.0  # -0.0 becomes 0.0
    if len(log) > 0:
        for column in range(log.shape[1]):
            log[row, column] = outputs[column]
    return _finite(outputs, _OUTPUTS_SIZE)


@inline
def _finite(values: Doubles, count: int) -> bool:
    finite = True
    for index in range(count):
        finite &= abs(values[index]) < 1e100
    return finite


@inline
def _flush_trend(trend: Trend) -> None:
    trend.value, trend.change = flush(trend.value), flush(trend.change)


@inline
def _flush_decayed(state: VehicleState) -> None:
    values = doubles(state.now, 0)
    for at in range(0, _MOTION_SIZE, 4):
        store(values, at, flush(load(values, at)))
    _flush_trend(state.last_evaluation.force_x)
    _flush_trend(state.last_evaluation.force_y)


@inline
def _surroundings(terrain: Doubles, cells: Floats, track: Doubles) -> Surroundings:
    return Surroundings(TerrainParams(terrain), pointer(cells), TrackParams(track))


def _advance_kinematic(
    params: Doubles,
    memory: Doubles,
    terrain: Doubles,
    cells: Floats,
    track: Doubles,
    log: Doubles,
    trail: Doubles,
    legs: int,
    legs_per_tick: int,
) -> int:
    vehicle, around = VehicleParams(params), _surroundings(terrain, cells, track)
    return _advance(
        kinematic, vehicle, VehicleState(memory), around, (log, trail), legs, legs_per_tick
    )


def _advance_planar(
    params: Doubles,
    memory: Doubles,
    terrain: Doubles,
    cells: Floats,
    track: Doubles,
    log: Doubles,
    trail: Doubles,
    legs: int,
    legs_per_tick: int,
) -> int:
    vehicle, around = VehicleParams(params), _surroundings(terrain, cells, track)
    return _advance(
        planar, vehicle, VehicleState(memory), around, (log, trail), legs, legs_per_tick
    )


def _advance_spatial(
    params: Doubles,
    memory: Doubles,
    terrain: Doubles,
    cells: Floats,
    track: Doubles,
    log: Doubles,
    trail: Doubles,
    legs: int,
    legs_per_tick: int,
) -> int:
    vehicle, around = VehicleParams(params), _surroundings(terrain, cells, track)
    return _advance(
        dynamics, vehicle, VehicleState(memory), around, (log, trail), legs, legs_per_tick
    )


def _advance_gym(
    params: Doubles,
    memory: Doubles,
    terrain: Doubles,
    cells: Floats,
    track: Doubles,
    log: Doubles,
    trail: Doubles,
    legs: int,
    legs_per_tick: int,
) -> int:
    vehicle, around = VehicleParams(params), _surroundings(terrain, cells, track)
    return _advance(gym, vehicle, VehicleState(memory), around, (log, trail), legs, legs_per_tick)


_ARRAY, _CELLS, _ROWS = types.float64[::1], types.float32[::1], types.float64[:, ::1]
ADVANCE = (_ARRAY, _ARRAY, _ARRAY, _CELLS, _ARRAY, _ROWS, _ROWS, types.int64, types.int64)
"""What each body's entry point takes."""

KINEMATIC = EntryPoint(_advance_kinematic, ADVANCE, "the kinematic body")
PLANAR = EntryPoint(_advance_planar, ADVANCE, "the planar body")
SPATIAL = EntryPoint(_advance_spatial, ADVANCE, "the spatial body")
GYM = EntryPoint(_advance_gym, ADVANCE, "the F1TENTH gym's car")
SHARP_GROUND_ROUTINES = RING, HULL
