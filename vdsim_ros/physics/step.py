"""How one vehicle moves through a tick. This is the place to start reading the kernel.

Time is divided at four levels:

- A tick is the scene's period, after which the outputs are published.
- A leg is a tick, or an equal part of one. Collisions are searched for along each leg.
- A control period is a part of a leg, of at most 5 ms. The driver's controllers run once in each.
- A step is a part of a control period. The integrator moves the body once in each.
"""

from vdsim_ros.physics.body.clearance import HULL
from vdsim_ros.physics.body.halting import halt, stand_still
from vdsim_ros.physics.body.integrator import MOTION_SIZE, Body, integrate_step
from vdsim_ros.physics.body.jerk import update_jerk
from vdsim_ros.physics.body.odometer import update_odometer
from vdsim_ros.physics.body.outputs import observe_chassis, observe_frames, observe_shared
from vdsim_ros.physics.chassis.assists.stage import run_assists
from vdsim_ros.physics.chassis.brakes import review_hydraulics
from vdsim_ros.physics.chassis.electric_drive import count_energy, motor_torque, plan_regeneration
from vdsim_ros.physics.chassis.faults import update_faults
from vdsim_ros.physics.driver.controls import initialize_driver, run_controllers, update_controls
from vdsim_ros.physics.driver.track_position import locate, observe_track
from vdsim_ros.physics.ground.relief import relief_within
from vdsim_ros.physics.jit.lanes import any_lane, inline, routine, sqrt
from vdsim_ros.physics.jit.records import Doubles, doubles, load, store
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
from vdsim_ros.physics.round_wheel.ring import RING, any_ring_in_wall, deactivate_rings
from vdsim_ros.physics.state import HIT_STEP, Trend, VehicleState
from vdsim_ros.physics.tire.effects import observe_effects

SHARP_GROUND_ROUTINES = RING, HULL
"""These are compiled apart from the bodies. Load them if `may_meet_sharp_ground` is true."""

_OUTPUTS_SIZE, _LEG_SIZE = Outputs.SIZE, Leg.SIZE
_LARGEST_FINITE = 1e100  # a larger value counts as a run that has diverged


@inline
def advance_legs(
    body: Body,
    vehicle: VehicleParams,
    state: VehicleState,
    around: Surroundings,
    records: tuple[Doubles, Doubles],
    legs: int,
    legs_per_tick: int,
) -> int:
    """Drive some legs, and return the number of those that ended with finite values.

    `records` are the log and the trail, and either may have no rows. The log gets a row of outputs
    for each leg if it has that many rows, and otherwise one for each tick. The trail gets a `Leg`
    for each leg. A vehicle that is not yet placed is spawned in place of its first leg.
    """
    log, trail = records
    periods, row = vehicle.timing.controls_per_tick // legs_per_tick, 0
    for leg in range(legs):
        if state.placed:
            _drive_leg(body, vehicle, state, around, periods)
        else:
            _spawn(body, vehicle, state, around)
        if not _all_finite(doubles(state.now, 0), MOTION_SIZE):
            return leg
        for column in range(_LEG_SIZE if len(trail) > 0 else 0):
            trail[leg, column] = doubles(state.outputs.leg, 0)[column]
        ends_tick, is_last = not state.periods, leg == legs - 1
        if vehicle.driver.uses_odometer and (ends_tick or any_lane(vehicle.tire.external > 0.0)):
            update_odometer(vehicle, state)
        if len(log) == legs or (len(log) > 0 and ends_tick) or is_last:
            body.observe(vehicle, state, around)
            if not _finish_outputs(vehicle, state, around.track, log, row, is_last):
                return leg
            row += 1
    return legs


@inline
def _drive_leg(
    body: Body, vehicle: VehicleParams, state: VehicleState, around: Surroundings, periods: int
) -> None:
    _begin_leg(state)
    for _ in range(periods):
        state.periods += 1
        if not state.halted:
            _drive_control_period(body, vehicle, state, around)
            if state.halted:
                _record_halt(vehicle, state)
    if state.periods >= vehicle.timing.controls_per_tick:
        state.ticks, state.periods = state.ticks + 1, 0
    _end_leg(vehicle, state)


@inline
def _drive_control_period(
    body: Body, vehicle: VehicleParams, state: VehicleState, around: Surroundings
) -> None:
    """Run the stages of one control period in their order."""
    run_controllers(vehicle, state, around.track)
    if state.faults.in_force:
        update_faults(vehicle, state)
    if vehicle.assists.enabled:
        run_assists(vehicle, state)
    review_hydraulics(vehicle, state)
    if vehicle.electric.in_use:
        plan_regeneration(vehicle, state)
    for _ in range(vehicle.timing.steps_per_control):
        integrate_step(body, update_controls, vehicle, state, around)
        if state.halted:
            break
    body.finish_period(state)
    if vehicle.electric.in_use:
        count_energy(vehicle, state)
    if around.track.points.count > 0:
        locate(around.track, state)
    if vehicle.driver.jerk_signal:
        update_jerk(vehicle, state)
    _flush_denormals(state)
    if may_meet_sharp_ground(vehicle, around.terrain):
        _survey_nearby_ground(vehicle, state, around)
        kind = around.terrain.kind
        may_hit_ground = kind == MESH or (state.nearby_ground.near != 0 and kind != LOOP)
        if not state.halted and may_hit_ground:
            body.check_ground_clearance(vehicle, state, around)


@inline
def _spawn(body: Body, vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    """Put a new vehicle in equilibrium, with its driver's first commands applied."""
    if around.track.points.count > 0:
        locate(around.track, state)
        state.track.first_station = state.track.station
    if may_meet_sharp_ground(vehicle, around.terrain):
        _survey_nearby_ground(vehicle, state, around)
    for iteration in range(3):  # the pedals depend on the slope, and the tire forces on the pedals
        if iteration > 0 and not state.keeps_controls:
            initialize_driver(vehicle, state, around.track)
            if vehicle.electric.in_use:
                plan_regeneration(vehicle, state)
        body.place(vehicle, state, around)
    state.placed = 1
    state.electric.torque, state.electric.rolled = motor_torque(vehicle, state), state.spin_angle
    if any_ring_in_wall(state.rings, vehicle.ring):  # that tire would throw the vehicle out
        halt(state, HIT_STEP)
        _record_halt(vehicle, state)
    _end_leg(vehicle, state)
    _begin_leg(state)


@inline
def may_meet_sharp_ground(vehicle: VehicleParams, terrain: TerrainParams) -> bool:
    """Tell whether the terrain bends so sharply anywhere that the wheels' roundness matters."""
    return terrain.relief.bend > vehicle.hull.sharp_bend or terrain.kind == MESH


@routine
def _survey_nearby_ground(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings
) -> None:
    """Find out whether the vehicle can meet sharp ground or a hole in the next control period."""
    now, nearby = state.now, state.nearby_ground
    travel = vehicle.timing.control_period * sqrt(now.vx**2 + now.vy**2 + now.vz**2)
    reach = vehicle.hull.reach + travel
    relief = relief_within(around.terrain, around.cells, now.x, now.y, reach, reach)
    nearby.near = relief.bend > vehicle.hull.sharp_bend
    nearby.holes = relief.holes > 0.0
    nearby.straddling = max(nearby.straddling - travel, 0.0) * nearby.near
    if not nearby.near:
        deactivate_rings(state)


@inline
def _world_time(vehicle: VehicleParams, state: VehicleState) -> float:
    """Return the world's time in seconds, to the control period."""
    timing = vehicle.timing
    return (state.ticks + state.epoch + state.periods / timing.controls_per_tick) / timing.rate


@inline
def _begin_leg(state: VehicleState) -> None:
    """Start the record of a leg at the pose where the last one ended."""
    leg = state.outputs.leg
    store(doubles(leg.start, 0), 0, load(doubles(leg.end, 0), 0))
    if not state.halted:
        leg.struck = 0.0
        state.struck = state.struck if state.periods else 0


@inline
def _end_leg(vehicle: VehicleParams, state: VehicleState) -> None:
    """Record the pose and the time at which a leg ends."""
    now, leg, ground = state.now, state.outputs.leg, state.last_evaluation.ground
    leg.end.x, leg.end.y, leg.end.yaw = now.x, now.y, now.yaw
    is_spatial = vehicle.sprung.zz > 0.0  # the other bodies take the rear axle's ground height
    leg.end.z = now.z if is_spatial else 0.5 * (ground[2] + ground[3])
    leg.t, leg.halted = _world_time(vehicle, state), state.halted


@inline
def _record_halt(vehicle: VehicleParams, state: VehicleState) -> None:
    stand_still(state.now)
    state.outputs.leg.halted_at = _world_time(vehicle, state)


@routine
def _finish_outputs(
    vehicle: VehicleParams,
    state: VehicleState,
    track: TrackParams,
    log: Doubles,
    row: int,
    with_frames: bool,
) -> bool:
    """Fill the outputs that all bodies share, log them, and tell whether all are finite."""
    observe_shared(vehicle, state)
    if track.points.count > 0:
        observe_track(vehicle.chassis, track, state)
    if vehicle.tire.any_effect:
        observe_effects(vehicle, state)
    if vehicle.driver.chassis_signals:
        observe_chassis(vehicle, state)
    if with_frames:
        observe_frames(state)
    outputs = doubles(state.outputs, 0)
    if vehicle.driver.jerk_signal:
        outputs[vehicle.driver.jerk_signal] = 0.0 if state.halted else state.jerk.value
    finite = True
    for index in range(_OUTPUTS_SIZE):
        outputs[index] += 0.0  # -0.0 becomes 0.0
        finite &= abs(outputs[index]) < _LARGEST_FINITE
    if len(log) > 0:
        for column in range(log.shape[1]):
            log[row, column] = outputs[column]
    return finite


@inline
def _all_finite(values: Doubles, count: int) -> bool:
    finite = True
    for index in range(count):
        finite &= abs(values[index]) < _LARGEST_FINITE
    return finite


@inline
def _flush_trend(trend: Trend) -> None:
    trend.value, trend.change = flush(trend.value), flush(trend.change)


@inline
def _flush_denormals(state: VehicleState) -> None:
    """Set values that have decayed almost to nothing to zero, since denormal numbers are slow."""
    values = doubles(state.now, 0)
    for index in range(0, MOTION_SIZE, 4):
        store(values, index, flush(load(values, index)))
    _flush_trend(state.last_evaluation.force_x)
    _flush_trend(state.last_evaluation.force_y)
