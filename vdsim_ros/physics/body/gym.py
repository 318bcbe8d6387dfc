"""The body that moves as the F1TENTH gym's car does, on level ground.

The gym's equations, in `gym_model.py`, advance in steps of 10 ms. This body takes the next such
step as soon as the last one is over, with the commands of that moment, and interpolates linearly
between the two states meanwhile. That coupling to the simulator's shorter steps is our own.
"""

from vdsim_ros.physics.body import gym_model, planar
from vdsim_ros.physics.body.gym_model import (
    ANGLE,
    PERIOD,
    SIDESLIP,
    SPEED,
    YAW,
    YAW_RATE,
    Inputs,
    X,
    Y,
)
from vdsim_ros.physics.body.outputs import observe_stance
from vdsim_ros.physics.body.stance import side_speed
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
from vdsim_ros.physics.numerics.elementary import atan2, cos_sin, flush, hypot
from vdsim_ros.physics.params import SPEED_COMMAND, Surroundings, VehicleParams
from vdsim_ros.physics.state import BRAKE, STEER, THROTTLE, Motion, VehicleState
from vdsim_ros.physics.time_tables import vehicle_time

after_extrapolation, finish_period = planar.after_extrapolation, planar.finish_period


@inline
def check_ground_clearance(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings
) -> None:
    """Do nothing, since the ground is level."""


@routine
def advance_stage(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, span: float
) -> None:
    """Record the road's friction and the tire forces, for the next step and a scripted driver.

    The body does not move here, but in `constrain`.
    """
    gym = state.gym
    conditions = planar.wheel_conditions(vehicle, state, around, True)
    if greatest(abs(_pose_of(state.now) - gym.shown)) > TINY:  # the vehicle has been teleported
        _start_from_now(vehicle, state)
    gym.mu = conditions.stance.ground.mu * state.driver.mu
    rates = gym_model.rates(vehicle, gym.pose, gym.motion, _held_inputs(state))
    force_x = vehicle.chassis.mass * rates.motion[SPEED]
    planar.record_evaluation(state, conditions, rates.side_force, force_x, total(rates.side_force))


@inline
def _pose_of(now: Motion) -> Lanes:
    return pack(now.x, now.y, now.yaw, 0.0)


@routine
def _start_from_now(vehicle: VehicleParams, state: VehicleState) -> None:
    """End the gym step that is under way, at the present pose and twist of `base_link`."""
    now, gym, cg_x = state.now, state.gym, vehicle.chassis.cg_x
    c, s = cos_sin(now.yaw)
    gym.pose = pack(now.x + cg_x * c, now.y + cg_x * s, now.yaw, state.controls.value[STEER])
    sideways = side_speed(vehicle.chassis, now) if now.vx > 0.0 else 0.0
    speed = copysign(hypot(now.vx, sideways), now.vx)
    gym.motion = pack(speed, now.yaw_rate, atan2(sideways, maximum(now.vx, TINY)), 0.0)
    gym.next_pose, gym.next_motion = gym.pose, gym.motion
    gym.shown = _pose_of(now)
    gym.began = vehicle_time(vehicle, state) - PERIOD
    now.spin = speed / vehicle.tire.radius


@inline
def _held_inputs(state: VehicleState) -> Inputs:
    """Return the inputs that are held over the present gym step."""
    return Inputs(state.gym.steering_rate, state.gym.acceleration, state.gym.mu)


@inline
def _pedal_acceleration(vehicle: VehicleParams, state: VehicleState, speed: float) -> float:
    """Return the acceleration in m/s² that the throttle and the brake ask for.

    The brakes stick: if they can stop the car within a gym step, they do only that.
    """
    pedals, direction = state.controls.value, copysign(1.0, state.gearbox.ratio)
    braking, driving = gym_model.acceleration_limits(vehicle, abs(speed))
    drive = direction * driving * pedals[THROTTLE] if state.gearbox.gear else 0.0
    friction = braking * pedals[BRAKE]
    acceleration: float = clip(-speed / PERIOD, drive - friction, drive + friction)
    return acceleration


@inline
def _take_step(vehicle: VehicleParams, state: VehicleState) -> None:
    """Begin the next gym step: sample the commands, and compute the state at the step's end."""
    gym, controls = state.gym, state.controls
    gym.pose, gym.motion = gym.next_pose, flush(gym.next_motion)
    gym.began = gym.began + PERIOD
    fastest = vehicle.controls.max_change[STEER] * 2.0 / vehicle.timing.step  # rad/s
    gym.steering_rate = gym_model.steering_rate(controls.delayed[STEER], gym.pose[ANGLE], fastest)
    if state.command.mode == SPEED_COMMAND:
        gym.acceleration = gym_model.acceleration_for(state.command.speed, gym.motion[SPEED])
    else:
        gym.acceleration = _pedal_acceleration(vehicle, state, gym.motion[SPEED])
    pose, motion = gym_model.take_step(vehicle, gym.pose, gym.motion, _held_inputs(state))
    gym.next_pose, gym.next_motion = pose, motion


@inline
def _interpolated_state(vehicle: VehicleParams, state: VehicleState) -> tuple[Lanes, Lanes]:
    """Return the gym's pose and motion at the present time, interpolated within its step."""
    gym = state.gym
    share = clip((vehicle_time(vehicle, state) - gym.began) / PERIOD, 0.0, 1.0)
    pose = gym.pose + share * (gym.next_pose - gym.pose)
    return pose, gym.motion + share * (gym.next_motion - gym.motion)


@routine
def constrain(vehicle: VehicleParams, state: VehicleState) -> None:
    """Set the pose and twist of `base_link`, and the controls, to the gym's at this time."""
    rounding_margin = 0.1 * vehicle.timing.step
    if vehicle_time(vehicle, state) > state.gym.began + PERIOD + rounding_margin:
        _take_step(vehicle, state)
    now, cg_x = state.now, vehicle.chassis.cg_x
    pose, motion = _interpolated_state(vehicle, state)
    rates = gym_model.rates(vehicle, pose, motion, _held_inputs(state))
    c, s = cos_sin(pose[YAW])
    now.x, now.y, now.yaw = pose[X] - cg_x * c, pose[Y] - cg_x * s, pose[YAW]
    state.gym.shown = _pose_of(now)
    now.yaw_rate = rates.pose[YAW]
    now.vx = c * rates.pose[X] + s * rates.pose[Y]
    now.vy = c * rates.pose[Y] - s * rates.pose[X] - cg_x * now.yaw_rate
    now.spin = motion[SPEED] / vehicle.tire.radius
    throttle, brake = state.controls.value[THROTTLE], state.controls.value[BRAKE]
    if state.command.mode == SPEED_COMMAND:
        braking, driving = gym_model.acceleration_limits(vehicle, abs(motion[SPEED]))
        acceleration = rates.motion[SPEED] * state.command.direction
        throttle = clip(acceleration / maximum(driving, TINY), 0.0, 1.0)
        brake = clip(-acceleration / maximum(braking, TINY), 0.0, 1.0)
    state.controls.value = pack(pose[ANGLE], throttle, brake, 0.0)


@routine
def place(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    """Start a new vehicle's gym state from its pose and speed."""
    _start_from_now(vehicle, state)
    advance_stage(vehicle, state, around, 0.0)


@routine
def observe(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    """Fill the body's and the wheels' outputs from the gym's equations at the present time."""
    out, wheels = state.outputs.body, state.outputs.wheels
    pose, motion = _interpolated_state(vehicle, state)
    conditions = planar.wheel_conditions(vehicle, state, around, False)
    inputs = _held_inputs(state)
    if state.halted:
        motion, inputs = 0.0 * motion, Inputs(0.0, 0.0, inputs.mu)
    rates = gym_model.rates(vehicle, pose, motion, inputs)
    observe_stance(vehicle, state, conditions.stance, conditions.headings, maximum(rates.load, 0.0))
    tangential = rates.motion[SPEED]
    centripetal = motion[SPEED] * (rates.pose[YAW] + rates.motion[SIDESLIP])
    c, s = cos_sin(motion[SIDESLIP] if gym_model.slips(motion) else 0.0)
    out.cg_ax, out.cg_ay = c * tangential - s * centripetal, s * tangential + c * centripetal
    state.outputs.frames.angular_acceleration = pack(0.0, 0.0, rates.motion[YAW_RATE], 0.0)
    wheels.fx = vehicle.chassis.mass * tangential * vehicle.chassis.weight_share
    wheels.fy, wheels.alpha = rates.side_force, rates.slip_angle
