"""The torques that engine, brakes and rolling resistance put on the wheels."""

from typing import NamedTuple

from vdsim_ros.physics.constants import TINY
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    Real,
    broadcast,
    clip,
    inline,
    maximum,
    minimum,
    routine,
    total,
    where,
)
from vdsim_ros.physics.jit.records import rows
from vdsim_ros.physics.params import DrivetrainParams, VehicleParams
from vdsim_ros.physics.state import BRAKE, THROTTLE, VehicleState
from vdsim_ros.physics.tire.rolling_resistance import rolling_torque

REV_FADE = 0.03  # torque falls to zero over this last share of the rev range
OVERRUN_PEDAL = 0.05  # engine braking is gone at this much throttle
_WALKING_PACE = 1.0  # m/s


class WheelTorques(NamedTuple):
    drive: Lanes  # signed
    friction: Lanes  # the most that can oppose the spin; it sticks
    engine_inertia: Lanes  # each wheel's share, as felt at the wheel
    engine_drag: Lanes  # the engine's part of `friction`


@inline
def rev_limiter(drivetrain: DrivetrainParams, speed: Real) -> Real:
    return clip((drivetrain.rev_limit - speed) * (1.0 / (REV_FADE * drivetrain.rev_limit)), 0, 1)


@inline
def curve_torque(drivetrain: DrivetrainParams, speed: Lanes) -> Real:
    """At the crank at full throttle. Below its first row the curve holds: the clutch slips."""
    curve = rows(drivetrain.torque_curve)
    torque = 0.0 * speed + drivetrain.idle_torque
    for row in range(drivetrain.torque_curve.count):
        torque = torque + curve[3 * row + 2] * clip(speed - curve[3 * row], 0.0, curve[3 * row + 1])
    return minimum(torque, drivetrain.max_power / maximum(speed, TINY))


@inline
def engine_torque(drivetrain: DrivetrainParams, speed: Lanes) -> Real:
    return curve_torque(drivetrain, speed) * rev_limiter(drivetrain, speed)


@inline
def shaft_speed(drivetrain: DrivetrainParams, spin: Lanes) -> float:
    """The driven wheels' spin as the gearbox feels it."""
    return total(drivetrain.torque_share * spin)


@inline
def full_drive(drivetrain: DrivetrainParams, spin: Lanes, ratio: float) -> Lanes:
    """Each wheel's torque at full throttle in a gear, signed as its ratio."""
    felt = spin if drivetrain.independent else broadcast(shaft_speed(drivetrain, spin))
    torque: Lanes = engine_torque(drivetrain, felt * ratio)
    return torque * (drivetrain.torque_share * (ratio * drivetrain.efficiency))


@inline
def engine_drag(drivetrain: DrivetrainParams, ratio: float, throttle: float) -> Lanes:
    overrun: float = maximum(1.0 - throttle * (1.0 / OVERRUN_PEDAL), 0.0)
    return drivetrain.torque_share * (drivetrain.engine_braking * abs(ratio) * overrun)


@inline
def reflected_inertia(drivetrain: DrivetrainParams, ratio: float) -> Lanes:
    return drivetrain.torque_share * (drivetrain.engine_inertia * ratio * ratio)


@inline
def wheel_torques(
    vehicle: VehicleParams, state: VehicleState, load: Lanes, hub_speed: Lanes
) -> WheelTorques:
    drivetrain, spin, pedals = vehicle.drivetrain, state.now.spin, state.controls.value
    ratio, clutch = state.gearbox.ratio, state.gearbox.engaged
    friction = drivetrain.brake_torque * pedals[BRAKE] + rolling_torque(vehicle, load, hub_speed)
    if state.command.by_torque:
        drive, drag = (
            _motor_torques(drivetrain, state.motors.value, spin, abs(ratio)),
            broadcast(0.0),
        )
    else:
        drive = full_drive(drivetrain, spin, ratio) * pedals[THROTTLE]
        drag = engine_drag(drivetrain, ratio, pedals[THROTTLE]) * clutch
    inertia = reflected_inertia(drivetrain, ratio) * clutch
    return WheelTorques(drive * clutch, friction + drag, inertia, drag)


@inline
def shaft_torque(torques: WheelTorques, spin: Lanes, spin_up: Lanes) -> Lanes:
    """What the drive shafts pass from the body to the wheels."""
    dragging: Lanes = torques.engine_drag * clip(spin, -1.0, 1.0)
    return torques.drive - dragging - torques.engine_inertia * spin_up


@inline
def _motor_torques(drivetrain: DrivetrainParams, asked: Lanes, spin: Lanes, ratio: float) -> Lanes:
    """What each wheel's motor can give of the torque asked; past the rev limit it only brakes."""
    speed = abs(spin) * ratio
    limit = curve_torque(drivetrain, speed) * drivetrain.torque_share
    limit = limit * where(asked * spin > 0.0, rev_limiter(drivetrain, speed), 1.0)
    limit = limit * (ratio * drivetrain.efficiency)
    torque: Lanes = clip(asked, -limit, limit)
    return torque


@routine
def roll_rigidly(
    vehicle: VehicleParams, torques: WheelTorques, direction: float, peak: Lanes, outside: float
) -> tuple[float, Lanes]:
    """Acceleration and tire forces on wheels that roll without slip, under an `outside` force.

    A wheel that would need more than `peak` passes that, and its inertia drops out.
    """
    mass, radius = vehicle.chassis.mass, vehicle.tire.radius
    asked = (torques.drive - direction * torques.friction) / radius
    rotating = (vehicle.tire.spin_inertia + torques.engine_inertia) / (radius * radius)
    acceleration = (total(asked) + outside) / (mass + total(rotating))
    for _ in range(2):
        force = asked - rotating * acceleration
        gripping = abs(force) < peak
        pushing = total(where(gripping, asked, clip(force, -peak, peak)))
        acceleration = (pushing + outside) / (mass + total(where(gripping, rotating, 0.0)))
    return acceleration, clip(asked - rotating * acceleration, -peak, peak)


@inline
def road_load(vehicle: VehicleParams, state: VehicleState, direction: float) -> float:
    """The forward force that would hold the speed against drag, rolling and the grade.

    Below walking pace it includes the step that a wheel stands against, which momentum takes above.
    """
    chassis, speed = vehicle.chassis, state.now.vx
    rolling = total(rolling_torque(vehicle, chassis.static_load, speed) / vehicle.tire.radius)
    creeping: float = maximum(1.0 - abs(speed) / _WALKING_PACE, 0.0)
    grade = (
        chassis.mass * state.last_evaluation.gravity_x
        + creeping * state.last_evaluation.obstruction
    )
    return chassis.drag * speed * abs(speed) + direction * rolling - grade
