"""The planar body of levels L1 and L2: x, y, yaw and the wheel spins, on tires that slip.

These are the textbook Newton-Euler equations of a rigid body in a plane, in body axes: the
two-track model, or at L1, where the tires act on the centre line, the single-track model.
`stance.py` adds the ground's slope and the wheel loads. The way in which a vehicle is spawned is
our own.
"""

from typing import NamedTuple

from vdsim_ros.physics.body.clearance import check_clearance
from vdsim_ros.physics.body.outputs import note_limits, observe_stance
from vdsim_ros.physics.body.stance import (
    Stance,
    body_acceleration,
    find_stance,
    last_pose,
    move_pose,
    side_speed,
    update_trend,
    wheel_loads,
)
from vdsim_ros.physics.chassis.drivetrain import roll_rigidly, wheel_torques
from vdsim_ros.physics.chassis.steering import Headings, present_headings, to_body, to_wheels
from vdsim_ros.physics.chassis.steering_gear import settle_steering_gear
from vdsim_ros.physics.chassis.wheel_spin import spin_wheels
from vdsim_ros.physics.constants import TINY
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    clip,
    copysign,
    greatest,
    inline,
    maximum,
    pack,
    routine,
    total,
)
from vdsim_ros.physics.params import ChassisParams, Surroundings, VehicleParams
from vdsim_ros.physics.state import Motion, VehicleState
from vdsim_ros.physics.tire.contact_force import (
    Contact,
    advance_tires,
    contact_force,
    grip_in_step,
    preload_tires,
)
from vdsim_ros.physics.tire.preloading import preload_turning
from vdsim_ros.physics.tire.steady_curve import Grip

SPAWN_ITERATIONS = 30
"""The rounds in which a new vehicle's wheel loads and tire forces are found from each other."""


class WheelConditions(NamedTuple):
    """The conditions at the four wheels, from which the tire forces are computed."""

    stance: Stance
    headings: Headings
    load: Lanes  # N
    grip: Grip
    vx: Lanes  # m/s; the velocity of each hub, in its contact frame
    vy: Lanes


@inline
def advance_stage(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, span: float
) -> None:
    """Evaluate the forces at `state.now`, and set it to `state.start` moved on by `span`."""
    chassis, start, now = vehicle.chassis, state.start, state.now
    first_stage = span < vehicle.timing.step
    conditions = find_wheel_conditions(vehicle, state, around, first_stage, True)
    contact = _contact(vehicle, state, conditions)
    torques = wheel_torques(vehicle, state, conditions.load, conditions.vx)
    spin, fx = spin_wheels(vehicle, state, torques, contact, conditions.vx, span)
    advance_tires(vehicle, state, conditions.grip, contact, (conditions.vx, conditions.vy), span)
    now.spin = spin
    force_x, force_y, moment = _resultant(chassis, conditions.headings, fx, contact.fy, contact.mz)
    record_evaluation(state, conditions, contact.fy, force_x, force_y)
    _accelerate(chassis, start, now, conditions.stance, force_x, force_y, moment, span)


@inline
def after_extrapolation(vehicle: VehicleParams, state: VehicleState) -> None:
    """Advance the prediction of load transfer by half a step, without an evaluation."""
    last_evaluation = state.last_evaluation
    update_trend(last_evaluation.force_x, last_evaluation.force_x.value)
    update_trend(last_evaluation.force_y, last_evaluation.force_y.value)


@inline
def constrain(vehicle: VehicleParams, state: VehicleState) -> None:
    """Do nothing, since every variable of this body is free."""


@inline
def finish_period(state: VehicleState) -> None:
    """Do nothing, since this body integrates its yaw directly."""


@routine
def check_ground_clearance(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings
) -> None:
    """Record a collision, and halt if need be, where sharp ground has entered the body."""
    chassis = vehicle.chassis
    check_clearance(vehicle, state, around, last_pose(chassis, state), greatest(chassis.hub_z))


@inline
def find_wheel_conditions(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, first_stage: bool, keep: bool
) -> WheelConditions:
    """Return the stance, and each wheel's heading, load, grip and velocity at `state.now`.

    `first_stage` is true in the evaluation that finds a step's midpoint. Without `keep`, the query
    of the ground changes no state.
    """
    chassis, now, last_evaluation = vehicle.chassis, state.now, state.last_evaluation
    headings = present_headings(vehicle, state)
    stance = find_stance(vehicle, state, around, keep)
    load = wheel_loads(
        chassis, now, stance, last_evaluation.force_x.value, last_evaluation.force_y.value
    )
    grip = grip_in_step(vehicle, state, load, stance.ground.mu * state.driver.mu, first_stage)
    vx, vy = hub_velocity(chassis, now, headings)
    return WheelConditions(stance, headings, load, grip, vx, vy)


@inline
def hub_velocity(chassis: ChassisParams, now: Motion, headings: Headings) -> tuple[Lanes, Lanes]:
    """Return each hub's forward and leftward velocity in m/s, in its wheel's contact frame."""
    forward = now.vx - now.yaw_rate * chassis.force_y
    return to_wheels(headings, forward, now.vy + now.yaw_rate * chassis.wheel_x)


@routine
def wheel_conditions(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, keep: bool
) -> WheelConditions:
    """Call `find_wheel_conditions` from outside the planar step, through one compiled copy."""
    return find_wheel_conditions(vehicle, state, around, False, keep)


@inline
def _contact(vehicle: VehicleParams, state: VehicleState, conditions: WheelConditions) -> Contact:
    return contact_force(
        vehicle, state, conditions.grip, conditions.vx, conditions.vy, vehicle.steering.camber
    )


@inline
def _resultant(
    chassis: ChassisParams, headings: Headings, fx: Lanes, fy: Lanes, mz: Lanes
) -> tuple[float, float, float]:
    """Return the tires' total force in body axes, and their yaw moment about the CG."""
    x, y = to_body(headings, fx, fy)
    moment = (chassis.wheel_x - chassis.cg_x) * y - chassis.force_y * x + mz
    return total(x), total(y), total(moment)


@inline
def _cg_acceleration(
    chassis: ChassisParams, now: Motion, stance: Stance, force_x: float, force_y: float
) -> tuple[float, float]:
    """Return the CG's acceleration in body axes, from gravity, drag and the tires' total force."""
    ax, ay = body_acceleration(chassis, now, stance)
    per_mass = 1.0 / chassis.mass
    return ax + force_x * per_mass, ay + force_y * per_mass


@inline
def _accelerate(
    chassis: ChassisParams,
    start: Motion,
    now: Motion,
    stance: Stance,
    force_x: float,
    force_y: float,
    moment: float,
    span: float,
) -> None:
    """Set `now` to `start` moved on by `span`, under the tires' total force and yaw moment."""
    ax, ay = _cg_acceleration(chassis, now, stance, force_x, force_y)
    yaw_acceleration = (moment + stance.yaw_moment) * (1.0 / chassis.inertia_yaw)
    # Turn the CG's acceleration into the rates of `base_link`'s velocity in the rotating body axes.
    ax += now.yaw_rate * side_speed(chassis, now)
    ay -= now.yaw_rate * now.vx + yaw_acceleration * chassis.cg_x
    move_pose(stance, start, now, span)
    now.vx = start.vx + span * ax
    now.vy = start.vy + span * ay
    now.yaw_rate = start.yaw_rate + span * yaw_acceleration


@inline
def record_evaluation(
    state: VehicleState, feet: WheelConditions, fy: Lanes, force_x: float, force_y: float
) -> None:
    """Store in `state.last_evaluation` what the next evaluation and the driver need.

    `fy` is each tire's side force, and `force_x` and `force_y` are the tires' total force in body
    axes. Ground that is beyond the limits of this body is noted too.
    """
    last_evaluation = state.last_evaluation
    update_trend(last_evaluation.force_x, force_x)
    update_trend(last_evaluation.force_y, force_y)
    stance, grip = feet.stance, feet.grip
    last_evaluation.hub_speed = feet.vx
    last_evaluation.gravity_x = last_evaluation.grade_pull = stance.grade_pull
    last_evaluation.peak_x = grip.peak_x
    last_evaluation.side_usage = fy * (1.0 / grip.peak_y)
    last_evaluation.friction_scale = grip.scale
    last_evaluation.obstruction = stance.obstruction
    last_evaluation.ground = stance.ground.height
    note_limits(state, stance)


@routine
def place(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    """Spawn with the tires already carrying their forces, so that nothing settles afterwards."""
    chassis, tire = vehicle.chassis, vehicle.tire
    now, last_evaluation = state.now, state.last_evaluation
    for _ in range(SPAWN_ITERATIONS):  # loads and forces depend on each other
        conditions = wheel_conditions(vehicle, state, around, True)
        torques = wheel_torques(vehicle, state, conditions.load, conditions.vx)
        fx, fy = _holding_forces(chassis, conditions, torques.friction / tire.radius)
        if now.vx != 0.0:
            external_force = chassis.mass * body_acceleration(chassis, now, conditions.stance)[0]
            direction = copysign(1.0, now.vx)
            peak_x = conditions.grip.peak_x
            fx = roll_rigidly(vehicle, torques, direction, peak_x, external_force)[1]
        if state.starts_turning:
            velocity, camber = (conditions.vx, conditions.vy), vehicle.steering.camber
            fx, fy = preload_turning(tire, conditions.grip, now, velocity, camber, fx)
        else:
            fx, fy = preload_tires(tire, conditions.grip, now, conditions.vx, fx, fy)
        last_evaluation.fx, last_evaluation.fy = fx, fy
        if vehicle.steering.gear.in_use:
            settle_steering_gear(vehicle, state)
        force_x, force_y, _moment = _resultant(chassis, conditions.headings, fx, fy, 0.0 * fx)
        last_evaluation.force_x.value, last_evaluation.force_y.value = force_x, force_y
        record_evaluation(state, conditions, fy, force_x, force_y)


@inline
def _holding_forces(
    chassis: ChassisParams, conditions: WheelConditions, brakes: Lanes
) -> tuple[Lanes, Lanes]:
    """Return the tire forces, in the contact frames, that hold the vehicle against gravity.

    They are in proportion to the loads, with a couple between the axles that cancels their yaw
    moment. `brakes` is the greatest force that each wheel's brake can hold.
    """
    force_per_gravity = -chassis.mass * conditions.load / maximum(total(conditions.load), TINY)
    x = force_per_gravity * conditions.stance.gravity[0]
    y = force_per_gravity * conditions.stance.gravity[1]
    moment = total((chassis.wheel_x - chassis.cg_x) * y - chassis.force_y * x)
    couple = pack(-0.5, -0.5, 0.5, 0.5) * (moment / chassis.wheelbase)
    fx, fy = to_wheels(conditions.headings, x, y + couple)
    return _share_among_brakes(fx, brakes), fy


@inline
def _share_among_brakes(wanted: Lanes, limit: Lanes) -> Lanes:
    """Return forces within `limit`, passing what one brake cannot hold to those with a reserve."""
    force: Lanes = clip(wanted, -limit, limit)
    reserve = limit - abs(force)
    used_share: float = clip(total(wanted - force) / maximum(total(reserve), TINY), -1.0, 1.0)
    return force + reserve * used_share


@routine
def observe(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    """Fill the body's and the wheels' outputs, and change nothing else."""
    chassis, now, out, wheels = vehicle.chassis, state.now, state.outputs.body, state.outputs.wheels
    conditions = wheel_conditions(vehicle, state, around, False)
    contact = _contact(vehicle, state, conditions)
    observe_stance(vehicle, state, conditions.stance, conditions.headings, conditions.load)
    force_x, force_y, moment = _resultant(
        chassis, conditions.headings, contact.fx, contact.fy, contact.mz
    )
    yaw_acceleration = (moment + conditions.stance.yaw_moment) / chassis.inertia_yaw
    state.outputs.frames.angular_acceleration = pack(0.0, 0.0, yaw_acceleration, 0.0)
    out.cg_ax, out.cg_ay = _cg_acceleration(chassis, now, conditions.stance, force_x, force_y)
    wheels.fx, wheels.fy, wheels.mz = contact.fx, contact.fy, contact.mz
    wheels.kappa, wheels.alpha = contact.kappa, contact.alpha
