"""One step of the F1TENTH gym's car, with its parameters taken from one of our vehicles.

The equations are those of `vehicle_dynamics_st` and `pid` in `dynamic_models.py` of
github.com/f1tenth/f1tenth_gym (2025), written here as forces on each wheel. The gym credits them to
CommonRoad's single-track model: linear tires that never saturate, small angles, and a speed that
cornering does not reduce. The gym's controllers and its Runge-Kutta rule are kept too, since its
steering chatters about the goal in a way that depends on them and moves the car by decimetres.

A pose is the CG's x, y and yaw in the map, and the steering angle. A motion is the CG's speed, the
yaw rate and the sideslip angle. Each is packed into the lanes of one `Lanes` value. Units are SI.
"""

from typing import NamedTuple

from vdsim_ros.physics.chassis.drivetrain import curve_torque
from vdsim_ros.physics.constants import TINY
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    broadcast,
    clip,
    copysign,
    inline,
    maximum,
    pack,
    routine,
    total,
)
from vdsim_ros.physics.jit.records import rows
from vdsim_ros.physics.numerics.elementary import cos_sin
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.tire.steady_curve import tire_grip

PERIOD = 0.01  # s; the gym's step
X, Y, YAW, ANGLE = 0, 1, 2, 3  # lanes of a pose
SPEED, YAW_RATE, SIDESLIP = 0, 1, 2  # lanes of a motion
_SLIPPING_FROM = 0.5  # m/s; below this speed the wheels roll without slip
_FASTEST_REVERSE = 5.0  # m/s
_STEERING_BAND = 1e-4  # rad; the steering does not move for a smaller error
# The speed controller's gains in 1/s, toward a higher or a lower speed, rolling forward or not.
_FORWARD_UP, _FORWARD_DOWN, _BACKWARD_UP, _BACKWARD_DOWN = 4.755, 19.02, 0.951, 3.804


class Inputs(NamedTuple):
    """The inputs that are held constant over a step."""

    steering_rate: float
    acceleration: float
    mu: Lanes


class Rates(NamedTuple):
    """The time derivatives of a pose and a motion, and each tire's load, slip and force."""

    pose: Lanes
    motion: Lanes
    load: Lanes
    slip_angle: Lanes
    side_force: Lanes


@inline
def steering_rate(goal: float, angle: float, fastest: float) -> float:
    """Return the gym's steering rate in rad/s: `fastest` toward the goal, or zero at the goal."""
    rate: float = copysign(fastest, goal - angle) if abs(goal - angle) > _STEERING_BAND else 0.0
    return rate


@inline
def acceleration_for(goal: float, speed: float) -> float:
    """Return the acceleration that the gym's proportional speed controller asks for."""
    if speed > 0.0:
        return (goal - speed) * (_FORWARD_UP if goal > speed else _FORWARD_DOWN)
    return (goal - speed) * (_BACKWARD_UP if goal > speed else _BACKWARD_DOWN)


@inline
def acceleration_limits(vehicle: VehicleParams, speed: float) -> tuple[float, float]:
    """Return the greatest deceleration by the brakes and acceleration by the motor, both positive.

    These limits are our own: they come from the vehicle's brake torque and torque curve.
    """
    drivetrain, radius, mass = vehicle.drivetrain, vehicle.tire.radius, vehicle.chassis.mass
    gearing = rows(drivetrain.ratios)[0] * total(drivetrain.torque_share / radius)
    motor_speed = maximum(speed, 0.0) * gearing
    torque = (
        curve_torque(drivetrain, broadcast(motor_speed))[0]
        if motor_speed < drivetrain.rev_limit
        else 0.0
    )
    braking = total(drivetrain.brake_torque / radius) if speed > -_FASTEST_REVERSE else 0.0
    return braking / mass, torque * gearing * drivetrain.efficiency / mass


@inline
def slips(motion: Lanes) -> bool:
    """Tell whether the tires slip, or the car moves as a kinematic bicycle.

    The gym's equations also slip in reverse, where they diverge. Ours roll without slip there.
    """
    return bool(motion[SPEED] >= _SLIPPING_FROM)


@routine
def rates(vehicle: VehicleParams, pose: Lanes, motion: Lanes, inputs: Inputs) -> Rates:
    """Evaluate the single-track equations, with the inputs limited by steering lock and drive."""
    chassis, angle, speed = vehicle.chassis, pose[ANGLE], motion[SPEED]
    at_lock = abs(angle) >= vehicle.steering.max_angle and angle * inputs.steering_rate >= 0.0
    steer_rate = 0.0 if at_lock else inputs.steering_rate
    braking, driving = acceleration_limits(vehicle, speed)
    acceleration: float = clip(inputs.acceleration, -braking, driving)
    load = chassis.static_load + chassis.mass * acceleration * chassis.pitch_transfer
    ahead_of_cg = chassis.wheel_x - chassis.cg_x
    zero = broadcast(0.0)
    if not slips(motion):
        c, s = cos_sin(angle)
        yaw_rate = speed * s / (c * chassis.wheelbase)
        yaw_acceleration = (acceleration * s / c + speed * steer_rate / (c * c)) / chassis.wheelbase
        c, s = cos_sin(pose[YAW])
        pose_rate = pack(speed * c, speed * s, yaw_rate, steer_rate)
        return Rates(pose_rate, pack(acceleration, yaw_acceleration, 0.0, 0.0), load, zero, zero)

    yaw_rate, sideslip = motion[YAW_RATE], motion[SIDESLIP]
    slip_angle = sideslip + ahead_of_cg * (yaw_rate / speed) - vehicle.steering.steered * angle
    stiffness = inputs.mu * tire_grip(vehicle.tire, maximum(load, TINY), 1.0).stiffness_y
    force = -stiffness * slip_angle
    yaw_acceleration = total(ahead_of_cg * force) / chassis.inertia_yaw
    sideslip_rate = total(force) / (chassis.mass * speed) - yaw_rate
    c, s = cos_sin(pose[YAW] + sideslip)
    pose_rate = pack(speed * c, speed * s, yaw_rate, steer_rate)
    return Rates(
        pose_rate, pack(acceleration, yaw_acceleration, sideslip_rate, 0.0), load, slip_angle, force
    )


@routine
def take_step(
    vehicle: VehicleParams, pose: Lanes, motion: Lanes, inputs: Inputs
) -> tuple[Lanes, Lanes]:
    """Return the pose and the motion one `PERIOD` later, by the classical Runge-Kutta rule."""
    pose_rate = motion_rate = pose_sum = motion_sum = broadcast(0.0)
    for stage in range(4):
        ahead, weight = (0.5 * PERIOD, 2.0) if stage in (1, 2) else (PERIOD, 1.0)
        stage_rates = rates(vehicle, pose + ahead * pose_rate, motion + ahead * motion_rate, inputs)
        pose_rate, motion_rate = stage_rates.pose, stage_rates.motion
        pose_sum, motion_sum = pose_sum + weight * pose_rate, motion_sum + weight * motion_rate
    return pose + (PERIOD / 6) * pose_sum, motion + (PERIOD / 6) * motion_sum
