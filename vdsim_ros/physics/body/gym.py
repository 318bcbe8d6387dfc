"""The body that moves as the F1TENTH gym's car does, on level ground.

It takes a whole step of `gym_model.py` when the last one is over, with the commands of that moment,
and moves along a straight line between the two states meanwhile.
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

skip_stage, catch_up = planar.skip_stage, planar.catch_up


@inline
def check_hull(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    """Nothing: the ground is level."""


@routine
def advance_stage(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, span: float
) -> None:
    """Feel the road, for the next step and for a scripted driver. `constrain` moves the body."""
    feet, gym = planar.footing(vehicle, state, around, True), state.gym
    if greatest(abs(_place_of(state.now) - gym.shown)) > TINY:  # it was moved from outside
        _start_from_now(vehicle, state)
    gym.mu = feet.stance.ground.mu * state.driver.mu
    found = gym_model.rates(vehicle, gym.pose, gym.motion, _held(state))
    along = vehicle.chassis.mass * found.motion[SPEED]
    planar.leave_feel(state, feet, found.side_force, along, total(found.side_force))


@inline
def _place_of(now: Motion) -> Lanes:
    return pack(now.x, now.y, now.yaw, 0.0)


@routine
def _start_from_now(vehicle: VehicleParams, state: VehicleState) -> None:
    """End the step that is under way, at `base_link`'s present pose and twist."""
    now, gym, arm = state.now, state.gym, vehicle.chassis.cg_x
    c, s = cos_sin(now.yaw)
    gym.pose = pack(now.x + arm * c, now.y + arm * s, now.yaw, state.controls.value[STEER])
    sideways = side_speed(vehicle.chassis, now) if now.vx > 0.0 else 0.0
    speed = copysign(hypot(now.vx, sideways), now.vx)
    gym.motion = pack(speed, now.yaw_rate, atan2(sideways, maximum(now.vx, TINY)), 0.0)
    gym.next_pose, gym.next_motion, gym.shown = gym.pose, gym.motion, _place_of(now)
    gym.began = vehicle_time(vehicle, state) - PERIOD
    now.spin = speed / vehicle.tire.radius


@inline
def _held(state: VehicleState) -> Inputs:
    return Inputs(state.gym.steering_rate, state.gym.acceleration, state.gym.mu)


@inline
def _by_pedals(vehicle: VehicleParams, state: VehicleState, speed: float) -> float:
    """Give the acceleration. Brakes stick: if they can stop it within a step, they do only that."""
    pedals, direction = state.controls.value, copysign(1.0, state.gearbox.ratio)
    braking, driving = gym_model.acceleration_limits(vehicle, abs(speed))
    push = direction * driving * pedals[THROTTLE] if state.gearbox.gear else 0.0
    friction = braking * pedals[BRAKE]
    acceleration: float = clip(-speed / PERIOD, push - friction, push + friction)
    return acceleration


@inline
def _take_step(vehicle: VehicleParams, state: VehicleState) -> None:
    gym, controls = state.gym, state.controls
    gym.pose, gym.motion, gym.began = gym.next_pose, flush(gym.next_motion), gym.began + PERIOD
    fastest = vehicle.controls.max_change[STEER] * 2.0 / vehicle.timing.step
    gym.steering_rate = gym_model.steering_rate(controls.delayed[STEER], gym.pose[ANGLE], fastest)
    if state.command.mode == SPEED_COMMAND:
        gym.acceleration = gym_model.acceleration_for(state.command.speed, gym.motion[SPEED])
    else:
        gym.acceleration = _by_pedals(vehicle, state, gym.motion[SPEED])
    pose, motion = gym_model.take_step(vehicle, gym.pose, gym.motion, _held(state))
    gym.next_pose, gym.next_motion = pose, motion


@inline
def _present(vehicle: VehicleParams, state: VehicleState) -> tuple[Lanes, Lanes]:
    gym = state.gym
    share = clip((vehicle_time(vehicle, state) - gym.began) / PERIOD, 0.0, 1.0)
    pose = gym.pose + share * (gym.next_pose - gym.pose)
    return pose, gym.motion + share * (gym.next_motion - gym.motion)


@routine
def constrain(vehicle: VehicleParams, state: VehicleState) -> None:
    """Set `base_link`'s pose and twist, and the controls, to the gym's at this time."""
    if vehicle_time(vehicle, state) > state.gym.began + PERIOD + 0.1 * vehicle.timing.step:
        _take_step(vehicle, state)
    (pose, motion), now, arm = _present(vehicle, state), state.now, vehicle.chassis.cg_x
    found = gym_model.rates(vehicle, pose, motion, _held(state))
    c, s = cos_sin(pose[YAW])
    now.x, now.y, now.yaw = pose[X] - arm * c, pose[Y] - arm * s, pose[YAW]
    now.yaw_rate, state.gym.shown = found.pose[YAW], _place_of(now)
    now.vx = c * found.pose[X] + s * found.pose[Y]
    now.vy = c * found.pose[Y] - s * found.pose[X] - arm * now.yaw_rate
    now.spin = motion[SPEED] / vehicle.tire.radius
    throttle, brake = state.controls.value[THROTTLE], state.controls.value[BRAKE]
    if state.command.mode == SPEED_COMMAND:
        braking, driving = gym_model.acceleration_limits(vehicle, abs(motion[SPEED]))
        push = found.motion[SPEED] * state.command.direction
        throttle = clip(push / maximum(driving, TINY), 0.0, 1.0)
        brake = clip(-push / maximum(braking, TINY), 0.0, 1.0)
    state.controls.value = pack(pose[ANGLE], throttle, brake, 0.0)


@routine
def place(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    _start_from_now(vehicle, state)
    advance_stage(vehicle, state, around, 0.0)


@routine
def observe(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    out, wheels, (pose, motion) = state.outputs.body, state.outputs.wheels, _present(vehicle, state)
    feet = planar.footing(vehicle, state, around, False)
    held = _held(state)
    if state.halted:
        motion, held = 0.0 * motion, Inputs(0.0, 0.0, held.mu)
    found = gym_model.rates(vehicle, pose, motion, held)
    observe_stance(vehicle, state, feet.stance, feet.headings, maximum(found.load, 0.0))
    along = found.motion[SPEED]
    across = motion[SPEED] * (found.pose[YAW] + found.motion[SIDESLIP])
    c, s = cos_sin(motion[SIDESLIP] if gym_model.slips(motion) else 0.0)
    out.cg_ax, out.cg_ay = c * along - s * across, s * along + c * across
    state.outputs.frames.angular_acceleration = pack(0.0, 0.0, found.motion[YAW_RATE], 0.0)
    wheels.fx = vehicle.chassis.mass * along * vehicle.chassis.weight_share
    wheels.fy, wheels.alpha = found.side_force, found.slip_angle
