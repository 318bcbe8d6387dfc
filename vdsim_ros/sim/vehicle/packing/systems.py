"""The constants of the steering's compliance, of skid steer and of an electric drive.

The rules that set the gains from the vehicle's inertias and lags are our own.
"""

import math

import numpy as np

from vdsim_ros.physics.chassis.drivetrain import REV_FADE, reflected_inertia
from vdsim_ros.physics.chassis_records import ElectricParams
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.sim.vehicle.handling import handling_of, pace_of
from vdsim_ros.spec.scene.keys import VehicleSpec
from vdsim_ros.spec.vehicle.parts import Drivetrain

_YIELD_TIME = 0.01  # s, the time constant of a car's steering compliance
_MOST_STIFFENING = 2.0  # a loaded tire's cornering stiffness stays within this times the static
_LOOP_GAIN_TIMES_LAG = 0.5  # a free wheel's speed loop has this bandwidth times the motor's lag
_EASING_TIME = 0.05  # s, with the motor's lag, of a skid-steer vehicle's set speeds
_FADE_SPEED = 2.0  # m/s; below it a car's motor hands the braking over
_UNLIMITED = 1e30


def pack_systems(vehicle: VehicleParams, spec: VehicleSpec) -> None:
    """Fill in the records of the systems that the vehicle has. The timing must be packed first."""
    if vehicle.steering.gear.compliance:
        _pack_compliance(vehicle)
    if spec.parts.steering.skids:
        _pack_skid(vehicle, spec)
    if spec.parts.drivetrain.electric.enabled:
        _pack_electric(vehicle, spec)


def _pack_compliance(vehicle: VehicleParams) -> None:
    """Set the compliance's lag, and lengthen it if the tires' feedback would be unstable."""
    gear = vehicle.steering.gear
    feedback = _MOST_STIFFENING * gear.compliance * handling_of(vehicle).cornering_stiffnesses[0]
    share = -math.expm1(-0.5 * vehicle.timing.step / (_YIELD_TIME * pace_of(vehicle)))
    gear.yield_share = min(share, 0.5 / (1 + feedback))


def _pack_skid(vehicle: VehicleParams, spec: VehicleSpec) -> None:
    record, chassis, radius = vehicle.skid, vehicle.chassis, vehicle.tire.radius
    steering, drivetrain = spec.parts.steering, spec.parts.drivetrain
    half_track, slips = float(np.mean(np.abs(chassis.wheel_y))), spec.level != "K"
    multiplier = steering.track_multiplier if slips else 1.0
    record.in_use, record.half_track = True, half_track * multiplier
    # Tires that slide alike in all directions widen the track by this factor.
    widening = 1 + (chassis.wheelbase / (2 * half_track)) ** 2
    record.scrub = widening / multiplier if slips else 1.0
    ratio = drivetrain.gear_ratios[0] * drivetrain.final_drive_ratio
    record.top_speed = (1 - REV_FADE) * vehicle.drivetrain.rev_limit / ratio * float(radius.min())
    record.max_acceleration = steering.max_acceleration
    lag = vehicle.timing.control_period + drivetrain.delay + drivetrain.time_constant
    free = (vehicle.tire.spin_inertia + reflected_inertia(vehicle.drivetrain, ratio)) / radius
    record.inertia = free + chassis.mass * vehicle.drivetrain.torque_share * radius
    record.gain = free * _LOOP_GAIN_TIMES_LAG / lag
    record.integral_rate = float(np.min(record.gain / record.inertia))
    record.easing_time = _EASING_TIME + lag


def pack_regeneration(record: ElectricParams, drivetrain: Drivetrain) -> None:
    """Fill in an electric drive's efficiency, and the limits on its braking."""
    keys = drivetrain.electric
    record.in_use, record.efficiency = True, keys.efficiency * drivetrain.efficiency
    record.regen_torque = _UNLIMITED if keys.regen_torque is None else keys.regen_torque
    record.regen_power = _UNLIMITED if keys.regen_power is None else keys.regen_power


def _pack_electric(vehicle: VehicleParams, spec: VehicleSpec) -> None:
    record, drivetrain = vehicle.electric, vehicle.drivetrain
    pack_regeneration(record, spec.parts.drivetrain)
    record.fade_speed = _FADE_SPEED * pace_of(vehicle)
    force_per_torque = np.sum(drivetrain.torque_share / vehicle.tire.radius)
    pedal_force = np.sum(drivetrain.brake_torque / vehicle.tire.radius)
    record.pedal_torque = drivetrain.torque_share * pedal_force / force_per_torque
