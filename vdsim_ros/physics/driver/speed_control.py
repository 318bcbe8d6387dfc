"""A driver's feet: pedals and direction for a wanted speed."""

from vdsim_ros.physics.chassis.drivetrain import (
    OVERRUN_PEDAL,
    engine_drag,
    full_drive,
    reflected_inertia,
    road_load,
)
from vdsim_ros.physics.constants import GRAVITY, TINY
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    axle_sum,
    clip,
    copysign,
    greatest,
    inline,
    least,
    maximum,
    minimum,
    routine,
    sqrt,
    total,
    where,
)
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import BRAKE, THROTTLE, VehicleState

_STANDING, _CREEPING, _CRAWLING = 0.01, 0.1, 3.0  # m/s
_FINAL_BRAKING = 0.2  # m/s²; without it a stop would only be approached
_SLIP_LIMIT = 0.15  # the pedal is eased from here, and released at twice this
_MOST_UNEXPLAINED = 0.3 * GRAVITY


@inline
def aim_for(vehicle: VehicleParams, state: VehicleState, target: float, slope: float) -> float:
    """The acceleration that leads to a speed. Nothing integrates, so nothing overshoots.

    The gear follows the wanted speed, once the vehicle no longer rolls the other way.
    """
    speed = state.now.vx
    if abs(speed) > _CREEPING and speed * target <= 0.0:
        state.command.direction = copysign(1.0, speed)
    elif target != 0.0:
        state.command.direction = copysign(1.0, target)
    wanted = slope + vehicle.driver.speed_gain * (target - speed)
    if target == 0.0:
        wanted -= copysign(_FINAL_BRAKING, speed)
    return wanted


@routine
def set_pedals(vehicle: VehicleParams, state: VehicleState, wanted: float, stopping: bool) -> None:
    """Invert the vehicle's own model for an acceleration, and learn the force that it misses."""
    drivetrain, memory = vehicle.drivetrain, state.driver
    command, speed, ratio = state.command, state.now.vx, state.gearbox.ratio
    direction = command.direction if command.direction != 0.0 else copysign(1.0, speed)
    per_radius = 1.0 / vehicle.tire.radius
    full = maximum(abs(total(full_drive(drivetrain, state.now.spin, ratio) * per_radius)), TINY)
    coast = total(engine_drag(drivetrain, ratio, 0.0) * per_radius)
    brakes = maximum(total(drivetrain.brake_torque * per_radius), TINY)
    rotating = vehicle.tire.spin_inertia + reflected_inertia(drivetrain, ratio)
    mass = vehicle.chassis.mass + total(rotating * per_radius * per_radius)
    resistance = road_load(vehicle, state, direction)

    if speed * direction > _CREEPING and state.gearbox.engaged == 1.0 and state.placed:
        pedals = state.controls.value
        drag = total(engine_drag(drivetrain, ratio, pedals[THROTTLE]) * per_radius)
        applied = direction * (pedals[THROTTLE] * full - drag - pedals[BRAKE] * brakes)
        _learn(vehicle, state, applied - resistance, mass)
    elif abs(speed) <= _CREEPING and not stopping and memory.unexplained_force * direction < 0.0:
        # A push that was learned in motion must not keep the brake on at rest.
        forgotten = vehicle.driver.learning_rate * vehicle.timing.control_period
        memory.unexplained_force *= 1.0 - forgotten
    memory.last_speed = speed

    memory.holding = stopping and (memory.holding != 0 or abs(speed) < _STANDING)
    if memory.holding:
        command.throttle, command.brake, memory.unexplained_force = 0.0, 1.0, 0.0
        return

    push = direction * (mass * wanted + resistance + memory.unexplained_force)

    reserve = _grip_reserve(vehicle, state)
    slip = (state.now.spin * vehicle.tire.radius - state.last_evaluation.hub_speed) * direction
    slip = slip / maximum(abs(speed), _CRAWLING)
    if abs(speed) < _CRAWLING:  # a lifted wheel may spin or lock, or rough ground would stop it
        lifted = state.last_evaluation.peak_x < 1e-6
        reserve, slip = where(lifted, greatest(reserve), reserve), where(lifted, 0.0, slip)
    if push >= -coast:
        coupled = drivetrain.lock_preload + drivetrain.lock_share > 0.0
        reserve = where(coupled, 0.5 * axle_sum(reserve), reserve)
        traction = _weakest(reserve, drivetrain.torque_share)
        surplus = maximum(traction - direction * resistance, 0.0)
        spin_up = (mass / vehicle.chassis.mass - 1.0) * surplus
        push = minimum(push, (traction + spin_up) * _easing(slip))
        light = (push + coast) / (full + coast / OVERRUN_PEDAL)
        command.throttle, command.brake = minimum(maximum(push / full, light), 1.0), 0.0
    else:
        traction = _weakest(reserve, drivetrain.brake_torque * per_radius / brakes)
        braking = minimum(-push - coast, traction * _easing(-slip))
        command.throttle, command.brake = 0.0, minimum(braking / brakes, 1.0)


@inline
def _learn(vehicle: VehicleParams, state: VehicleState, net_force: float, mass: float) -> None:
    memory, period = state.driver, vehicle.timing.control_period
    missing = net_force - mass * (state.now.vx - memory.last_speed) / period
    change = vehicle.driver.learning_rate * period * (missing - memory.unexplained_force)
    limit = _MOST_UNEXPLAINED * vehicle.chassis.mass
    memory.unexplained_force = clip(memory.unexplained_force + change, -limit, limit)


@inline
def _grip_reserve(vehicle: VehicleParams, state: VehicleState) -> Lanes:
    """The force along each wheel that cornering leaves; never so little that it cannot brake."""
    share, used = vehicle.driver.grip_share, state.last_evaluation.side_usage
    left: Lanes = sqrt(maximum(share * share - used * used, 0.09))
    return state.last_evaluation.peak_x * left


@inline
def _weakest(reserve: Lanes, shares: Lanes) -> float:
    """The largest force that, split by `shares`, takes no wheel past its reserve."""
    return least(where(shares > 0.0, reserve / shares, 1e30))


@inline
def _easing(slip: Lanes) -> float:
    factor: float = clip(2.0 - greatest(slip) / _SLIP_LIMIT, 0.0, 1.0)
    return factor
