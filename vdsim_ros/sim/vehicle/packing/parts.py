"""The conversion of a vehicle's chassis, steering, drivetrain and actuators into records."""

import math

import numpy as np
from numpy.typing import ArrayLike

from vdsim_ros.physics.constants import AIR_DENSITY, GRAVITY
from vdsim_ros.physics.jit.records import Doubles, Table, with_tables
from vdsim_ros.physics.params import (
    ActuatorParams,
    ChassisParams,
    DrivetrainParams,
    SteeringParams,
    VehicleParams,
)
from vdsim_ros.sim.vehicle.packing.tires import pack_tires, vertical_stiffness
from vdsim_ros.sim.vehicle.per_wheel import SIDE, per_axle
from vdsim_ros.spec.vehicle.actuated import Actuated
from vdsim_ros.spec.vehicle.parts import Drivetrain, Parts, Suspension
from vdsim_ros.spec.vehicle.tire import TireKeys

Tables = list[tuple[Table, ArrayLike]]
"""Pairs of a record's `Table` field and its rows, which `with_tables` appends to the record."""

RPM = math.tau / 60  # rad/s
_UNLIMITED = 1e30


def pack_parts(parts: Parts, level: str) -> tuple[VehicleParams, Tables]:
    """Return a new record with the chassis, steering, tires and drivetrain, and its tables.

    The tables join the record in `with_tables`. Other functions of this folder fill in the rest.
    """
    vehicle = VehicleParams()
    _pack_chassis(vehicle.chassis, parts, level)
    tables = _pack_steering(vehicle.steering, vehicle.chassis, parts, level)
    pack_tires(vehicle.tire, (parts.tire_front, parts.tire_rear), vehicle.chassis.static_load)
    if level == "K":
        vehicle.tire.any_effect = 0
    vehicle.chassis.hub_z = vehicle.tire.radius
    return vehicle, tables + _pack_drivetrain(vehicle.drivetrain, parts, level)


def packed_parts(parts: Parts, level: str) -> VehicleParams:
    """Return such a record with its tables, for calling the kernel's formulas from Python."""
    return VehicleParams(with_tables(*pack_parts(parts, level)))


def _roll_stiffness(suspension: Suspension, tire: TireKeys, track: float) -> float:
    """Return an axle's roll stiffness in N·m/rad: springs plus bar, in series with the tires."""
    rate = suspension.spring_rate + 2 * suspension.anti_roll_rate
    return track**2 / 2 / (1 / rate + 1 / vertical_stiffness(tire))


def _pack_chassis(record: ChassisParams, parts: Parts, level: str) -> None:
    """Fill in mass, geometry and aerodynamics, and the textbook quasi-static load transfer."""
    chassis, front, rear = parts.chassis, parts.suspension_front, parts.suspension_rear
    track = per_axle(chassis.track_front, chassis.track_rear)
    two_tracks = level != "L1"
    record.mass, record.inertia_yaw = chassis.mass, chassis.inertia_yaw
    record.wheelbase, record.height = chassis.wheelbase, chassis.height
    record.cg_x, record.cg_z = chassis.cg_to_rear_axle, chassis.cg_height
    record.wheel_x, record.wheel_y = per_axle(chassis.wheelbase, 0.0), SIDE * track / 2
    record.force_y = record.wheel_y * (two_tracks or parts.steering.skids)
    record.static_load = per_axle(*chassis.axle_loads) / 2
    record.weight_share = record.static_load / (chassis.mass * GRAVITY)
    record.drag = AIR_DENSITY / 2 * chassis.drag_area
    areas = per_axle(chassis.downforce_area_front, chassis.downforce_area_rear)
    record.downforce = AIR_DENSITY / 2 * areas / 2
    record.pitch_transfer = per_axle(-1, 1) * chassis.cg_height / chassis.wheelbase / 2
    record.warp = per_axle(1, -1) * SIDE / track

    # Each axle takes its side force's moment about its roll centre directly, and the moment of
    # the CG about the roll axis by its share of the roll stiffness.
    direct = 2 * record.weight_share * per_axle(front.roll_center_height, rear.roll_center_height)
    stiffness = per_axle(
        _roll_stiffness(front, parts.tire_front, chassis.track_front),
        _roll_stiffness(rear, parts.tire_rear, chassis.track_rear),
    )
    elastic = (chassis.cg_height - direct.sum() / 2) * stiffness / (stiffness.sum() / 2)
    record.roll_transfer = -SIDE * (direct + elastic) / track * two_tracks


def _pack_steering(
    record: SteeringParams, chassis: ChassisParams, parts: Parts, level: str
) -> Tables:
    front, rear = parts.suspension_front, parts.suspension_rear
    record.steered = per_axle(float(not parts.steering.skids), 0)
    record.max_angle = parts.steering.max_angle
    record.ackermann_offset = parts.steering.ackermann * chassis.force_y / chassis.wheelbase
    toe = -SIDE * per_axle(front.toe, rear.toe)
    record.toe_cos, record.toe_sin = np.cos(toe), np.sin(toe)
    record.camber = -SIDE * per_axle(front.camber, rear.camber)
    record.camber_cos, record.camber_sin = np.cos(record.camber), np.sin(record.camber)
    gear, steering = record.gear, parts.steering
    gear.in_use, gear.steers_rear = not steering.is_exact, steering.steers_rear
    gear.gain, gear.offset, gear.half_backlash = (
        steering.gain,
        steering.offset,
        steering.backlash / 2,
    )
    gear.compliance = steering.compliance * (level != "K")
    speeds, ratios = np.array(steering.rear_ratios).T
    gear.rear_ratio = ratios[0] * gear.steers_rear
    return [(gear.rear_table, _segments(speeds, ratios))] if gear.steers_rear else []


def _segments(x: Doubles, y: Doubles) -> Doubles:
    """Return a curve through some points as the rows that `along_segments` takes."""
    return np.column_stack([x[:-1], np.diff(x), np.diff(y) / np.diff(x)])


def pack_full_load(record: DrivetrainParams, drivetrain: Drivetrain) -> Tables:
    """Fill in the torque curve, the power limit and the rev limit."""
    speeds, torques = (np.array(drivetrain.torque_curve) * [RPM, 1.0]).T
    record.idle_speed, record.idle_torque, record.rev_limit = speeds[0], torques[0], speeds[-1]
    record.max_power = drivetrain.max_power or _UNLIMITED
    return [(record.torque_curve, _segments(speeds, torques))]


def _pack_drivetrain(record: DrivetrainParams, parts: Parts, level: str) -> Tables:
    drivetrain, brakes = parts.drivetrain, parts.brakes
    record.brake_torque = (
        brakes.max_torque * per_axle(brakes.front_share, 1 - brakes.front_share) / 2
    )
    record.torque_share = per_axle(drivetrain.share_to_front, 1 - drivetrain.share_to_front) / 2
    driven = np.where(record.torque_share > 0, 1.0, 0.0)
    if level == "L1" and not parts.steering.skids:  # one spin per axle
        record.lock_preload = np.full(4, _UNLIMITED)
    elif drivetrain.differential == "locked":
        record.lock_preload = driven * _UNLIMITED
    elif drivetrain.differential == "lsd":
        # Passing a torque from one wheel to the other makes a difference of twice that torque.
        record.lock_preload = driven * drivetrain.lsd_preload / 2
        record.lock_share = driven * drivetrain.lsd_locking
    record.independent = drivetrain.differential == "independent"

    record.engine_braking = drivetrain.engine_braking_torque
    record.engine_inertia = drivetrain.engine_rotational_inertia
    record.efficiency, record.shift_time = drivetrain.efficiency, drivetrain.shift_time
    final = drivetrain.final_drive_ratio
    record.reverse_ratio = final * (drivetrain.reverse_ratio or drivetrain.gear_ratios[0])
    return [
        *pack_full_load(record, drivetrain),
        (record.ratios, final * np.array(drivetrain.gear_ratios)),
    ]


def pack_actuators(vehicle: VehicleParams, parts: Parts) -> None:
    """Fill in the actuators of the controls, the motors and the brakes. The timing comes first."""
    half_step, drivetrain = vehicle.timing.step / 2, parts.drivetrain
    _pack_actuator(
        vehicle.controls, [parts.steering, drivetrain, parts.brakes, Actuated()], half_step
    )
    vehicle.controls.max_change[0] = half_step * (parts.steering.max_rate or _UNLIMITED)
    _pack_actuator(
        vehicle.motors,
        [drivetrain if vehicle.drivetrain.independent else Actuated()] * 4,
        half_step,
    )
    _pack_actuator(vehicle.wheel_brakes, [parts.brakes] * 4, half_step)
    full_per_half_step = vehicle.drivetrain.brake_torque * half_step
    vehicle.hydraulics.build = parts.brakes.build_rate * full_per_half_step
    vehicle.hydraulics.release = parts.brakes.release_rate * full_per_half_step


def _pack_actuator(record: ActuatorParams, channels: list[Actuated], span: float) -> None:
    """Fill in the exact discrete form of each channel's dead time and lag over `span` seconds."""
    record.delay = np.round([channel.delay / span for channel in channels], 9)
    lag = np.array([channel.time_constant / span for channel in channels])
    share_closed = -np.expm1(-1 / np.maximum(lag, 1e-9))
    record.decay, record.ramp_lag = 1 - share_closed, share_closed * lag
    record.max_change = np.full(4, _UNLIMITED)


def history_for(actuator: ActuatorParams) -> ArrayLike:
    """Return an empty ring buffer that is long enough for an actuator's longest dead time."""
    longest = actuator.delay.max()
    return np.zeros((2 ** math.ceil(math.log2(longest + 2)) if longest else 0, 4))
