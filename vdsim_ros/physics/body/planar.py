"""The planar body of L1 and L2: x, y, yaw and the wheels' spins, on tires that slip."""

from typing import NamedTuple

from vdsim_ros.physics.body.clearance import meet_hull
from vdsim_ros.physics.body.outputs import note_limits, observe_stance
from vdsim_ros.physics.body.stance import (
    Stance,
    body_acceleration,
    follow,
    last_pose,
    move_pose,
    side_speed,
    stand,
    wheel_loads,
)
from vdsim_ros.physics.chassis.drivetrain import roll_rigidly, wheel_torques
from vdsim_ros.physics.chassis.steering import Headings, to_body, to_wheels, wheel_headings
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
from vdsim_ros.physics.state import STEER, Motion, VehicleState
from vdsim_ros.physics.tire.contact_force import (
    Contact,
    advance_tires,
    contact_force,
    grip_in_step,
    preload_tires,
)
from vdsim_ros.physics.tire.steady_curve import Grip


class Footing(NamedTuple):
    """Everything about the wheels that comes before their forces."""

    stance: Stance
    headings: Headings
    load: Lanes
    grip: Grip
    vx: Lanes  # of each hub, in its contact frame
    vy: Lanes


@inline
def advance_stage(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, span: float
) -> None:
    chassis, start, now = vehicle.chassis, state.start, state.now
    feet = find_footing(vehicle, state, around, span < vehicle.timing.step, True)
    contact = _contact(vehicle, state, feet)
    torques = wheel_torques(vehicle, state, feet.load, feet.vx)
    spin, fx = spin_wheels(vehicle, state, torques, contact, feet.vx, span)
    advance_tires(vehicle, state, feet.grip, contact, (feet.vx, feet.vy), span)
    now.spin = spin
    force_x, force_y, moment = _resultant(chassis, feet.headings, fx, contact.fy, contact.mz)
    leave_feel(state, feet, contact.fy, force_x, force_y)
    _accelerate(chassis, start, now, feet.stance, force_x, force_y, moment, span)


@inline
def skip_stage(vehicle: VehicleParams, state: VehicleState) -> None:
    """Load transfer goes on as it was predicted."""
    last_evaluation = state.last_evaluation
    follow(last_evaluation.force_x, last_evaluation.force_x.value)
    follow(last_evaluation.force_y, last_evaluation.force_y.value)


@inline
def constrain(vehicle: VehicleParams, state: VehicleState) -> None:
    """Nothing: each variable here is free."""


@inline
def catch_up(state: VehicleState) -> None:
    """Nothing: yaw is integrated."""


@routine
def check_hull(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    chassis = vehicle.chassis
    meet_hull(vehicle, state, around, last_pose(chassis, state), greatest(chassis.hub_z))


@inline
def find_footing(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, first_stage: bool, keep: bool
) -> Footing:
    chassis, now, last_evaluation = vehicle.chassis, state.now, state.last_evaluation
    stance = stand(vehicle, state, around, keep)
    headings = wheel_headings(vehicle.steering, state.controls.value[STEER])
    load = wheel_loads(
        chassis, now, stance, last_evaluation.force_x.value, last_evaluation.force_y.value
    )
    grip = grip_in_step(vehicle, state, load, stance.ground.mu * state.driver.mu, first_stage)
    vx, vy = hub_velocity(chassis, now, headings)
    return Footing(stance, headings, load, grip, vx, vy)


@inline
def hub_velocity(chassis: ChassisParams, now: Motion, headings: Headings) -> tuple[Lanes, Lanes]:
    forward = now.vx - now.yaw_rate * chassis.force_y
    return to_wheels(headings, forward, now.vy + now.yaw_rate * chassis.wheel_x)


@routine
def footing(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, keep: bool
) -> Footing:
    """`find_footing` for callers outside the step."""
    return find_footing(vehicle, state, around, False, keep)


@inline
def _contact(vehicle: VehicleParams, state: VehicleState, feet: Footing) -> Contact:
    return contact_force(vehicle, state, feet.grip, feet.vx, feet.vy, vehicle.steering.camber)


@inline
def _resultant(
    chassis: ChassisParams, headings: Headings, fx: Lanes, fy: Lanes, mz: Lanes
) -> tuple[float, float, float]:
    """The tires' total force in body axes, and their yaw moment about the CG."""
    x, y = to_body(headings, fx, fy)
    moment = (chassis.wheel_x - chassis.cg_x) * y - chassis.force_y * x + mz
    return total(x), total(y), total(moment)


@inline
def _cg_acceleration(
    chassis: ChassisParams, now: Motion, stance: Stance, force_x: float, force_y: float
) -> tuple[float, float]:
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
    ax, ay = _cg_acceleration(chassis, now, stance, force_x, force_y)
    yaw_acceleration = (moment + stance.yaw_moment) * (1.0 / chassis.inertia_yaw)
    ax += now.yaw_rate * side_speed(chassis, now)
    ay -= now.yaw_rate * now.vx + yaw_acceleration * chassis.cg_x
    move_pose(stance, start, now, span)
    now.vx = start.vx + span * ax
    now.vy = start.vy + span * ay
    now.yaw_rate = start.yaw_rate + span * yaw_acceleration


@inline
def leave_feel(
    state: VehicleState, feet: Footing, fy: Lanes, force_x: float, force_y: float
) -> None:
    last_evaluation = state.last_evaluation
    follow(last_evaluation.force_x, force_x)
    follow(last_evaluation.force_y, force_y)
    last_evaluation.hub_speed, last_evaluation.gravity_x = feet.vx, feet.stance.grade_pull
    last_evaluation.grade_pull = last_evaluation.gravity_x
    last_evaluation.peak_x, last_evaluation.side_usage = (
        feet.grip.peak_x,
        fy * (1.0 / feet.grip.peak_y),
    )
    last_evaluation.friction_scale, last_evaluation.obstruction = (
        feet.grip.scale,
        feet.stance.obstruction,
    )
    last_evaluation.ground = feet.stance.ground.height
    note_limits(state, feet.stance)


@routine
def place(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    """Spawn with the tires already carrying their forces, so that nothing settles afterwards."""
    chassis, tire, now, last_evaluation = (
        vehicle.chassis,
        vehicle.tire,
        state.now,
        state.last_evaluation,
    )
    for _ in range(30):  # loads and forces depend on each other
        feet = footing(vehicle, state, around, True)
        torques = wheel_torques(vehicle, state, feet.load, feet.vx)
        fx, fy = _holding_forces(chassis, feet, torques.friction / tire.radius)
        if now.vx != 0.0:
            outside = chassis.mass * body_acceleration(chassis, now, feet.stance)[0]
            fx = roll_rigidly(vehicle, torques, copysign(1.0, now.vx), feet.grip.peak_x, outside)[1]
        fx, fy = preload_tires(tire, feet.grip, now, feet.vx, fx, fy)
        force_x, force_y, _m = _resultant(chassis, feet.headings, fx, fy, 0.0 * fx)
        last_evaluation.force_x.value, last_evaluation.force_y.value = force_x, force_y
        leave_feel(state, feet, fy, force_x, force_y)


@inline
def _holding_forces(chassis: ChassisParams, feet: Footing, brakes: Lanes) -> tuple[Lanes, Lanes]:
    """Against gravity, in proportion to the loads, less any yaw moment that this would leave."""
    share = -chassis.mass * feet.load / maximum(total(feet.load), TINY)
    x, y = share * feet.stance.gravity[0], share * feet.stance.gravity[1]
    moment = total((chassis.wheel_x - chassis.cg_x) * y - chassis.force_y * x)
    couple = pack(-0.5, -0.5, 0.5, 0.5) * (moment / chassis.wheelbase)
    fx, fy = to_wheels(feet.headings, x, y + couple)
    return _spread(fx, brakes), fy


@inline
def _spread(wanted: Lanes, limit: Lanes) -> Lanes:
    """Forces within `limit`; what one brake cannot hold goes to those that have some to spare."""
    force: Lanes = clip(wanted, -limit, limit)
    spare = limit - abs(force)
    more: float = clip(total(wanted - force) / maximum(total(spare), TINY), -1.0, 1.0)
    return force + spare * more


@routine
def observe(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    chassis, now, out, wheels = vehicle.chassis, state.now, state.outputs.body, state.outputs.wheels
    feet = footing(vehicle, state, around, False)
    contact = _contact(vehicle, state, feet)
    observe_stance(vehicle, state, feet.stance, feet.headings, feet.load)
    force_x, force_y, moment = _resultant(
        chassis, feet.headings, contact.fx, contact.fy, contact.mz
    )
    yaw_acceleration = (moment + feet.stance.yaw_moment) / chassis.inertia_yaw
    state.outputs.frames.angular_acceleration = pack(0.0, 0.0, yaw_acceleration, 0.0)
    out.cg_ax, out.cg_ay = _cg_acceleration(chassis, now, feet.stance, force_x, force_y)
    wheels.fx, wheels.fy, wheels.mz = contact.fx, contact.fy, contact.mz
    wheels.kappa, wheels.alpha = contact.kappa, contact.alpha
