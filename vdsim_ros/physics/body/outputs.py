"""The output signals and frames that several bodies report in the same way."""

from vdsim_ros.physics.body.stance import Stance, normal_acceleration, to_map
from vdsim_ros.physics.chassis.brakes import brake_torque
from vdsim_ros.physics.chassis.drivetrain import shaft_speed
from vdsim_ros.physics.chassis.steering import Headings, axle_angles
from vdsim_ros.physics.chassis_records import ABS, STABILITY, TRACTION
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    Real,
    inline,
    maximum,
    pack,
    routine,
    sqrt,
    total,
    where,
)
from vdsim_ros.physics.jit.records import doubles, store
from vdsim_ros.physics.numerics.elementary import angle_of, atan
from vdsim_ros.physics.numerics.vectors import quaternion
from vdsim_ros.physics.output_records import Rotations
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import (
    BRAKE,
    CRASHED,
    NO_GROUND,
    THROTTLE,
    TOO_STEEP,
    VehicleState,
)

STEEPEST_GRADE = 0.5
"""The slope, as rise over run, beyond which a body without suspension is no longer a fair model."""
_LEAST_SIDESLIP_SPEED = 0.01  # m/s; it keeps the sideslip angle defined at rest


@routine
def observe_stance(
    vehicle: VehicleParams, state: VehicleState, stance: Stance, headings: Headings, load: Lanes
) -> None:
    """Fill the outputs of pose, twist and wheel geometry for a body without suspension."""
    chassis, now, out, wheels = vehicle.chassis, state.now, state.outputs.body, state.outputs.wheels
    out.x, out.y, out.z, out.yaw = now.x, now.y, stance.height, now.yaw
    out.roll = angle_of(stance.cos_roll, stance.sin_roll)
    out.pitch = angle_of(stance.cos_pitch, stance.sin_pitch)
    out.vx, out.vy, out.vz = now.vx, now.vy, stance.vz
    out.roll_rate, out.pitch_rate, out.yaw_rate = stance.roll_rate, stance.pitch_rate, now.yaw_rate
    east, north, up = to_map(stance, chassis.cg_x, 0.0, chassis.cg_z)
    out.cg_x, out.cg_y, out.cg_z = out.x + east, out.y + north, out.z + up
    out.cg_vx = out.vx + out.pitch_rate * chassis.cg_z
    out.cg_vy = out.vy + out.yaw_rate * chassis.cg_x - out.roll_rate * chassis.cg_z
    out.cg_vz = out.vz - out.pitch_rate * chassis.cg_x
    out.cg_az = normal_acceleration(chassis, now, stance)

    wheels.fz = load
    wheels.contact = where(load > 0.0, 1.0, 0.0)
    wheels.steer = angle_of(headings.cos, headings.sin)
    wheels.camber = vehicle.steering.camber
    wheels.mu = stance.ground.mu * state.driver.mu

    frames = state.outputs.frames
    x, y, z, w = quaternion(out.roll, out.pitch, out.yaw)
    frames.orientation = pack(x, y, z, w)
    frames.hub.x = frames.point.x = chassis.wheel_x
    frames.hub.y = frames.point.y = chassis.wheel_y
    frames.hub.z = chassis.hub_z
    _set_rotations(frames.contact, 0.0, wheels.steer)


@inline
def note_limits(state: VehicleState, stance: Stance) -> None:
    """Note, for one warning each, a slope that is too steep and two or more wheels over a hole."""
    cos_tilt = stance.cos_pitch * stance.cos_roll
    if cos_tilt < (1.0 + STEEPEST_GRADE**2) ** -0.5:
        state.notices |= TOO_STEEP
    if total(stance.ground.valid) < 3.0:
        state.notices |= NO_GROUND


@routine
def observe_shared(vehicle: VehicleParams, state: VehicleState) -> None:
    """Fill the outputs that follow from the body's own signals, the controls and the drivetrain."""
    out, drivetrain, controls = state.outputs.body, vehicle.drivetrain, state.controls.value
    out.t = (state.ticks + state.epoch) / vehicle.timing.rate
    out.speed = sqrt(out.vx * out.vx + out.vy * out.vy + out.vz * out.vz)
    out.sideslip = atan(out.cg_vy / maximum(abs(out.cg_vx), _LEAST_SIDESLIP_SPEED))
    out.steer = axle_angles(vehicle, state, False)[0]
    out.throttle, out.brake = controls[THROTTLE], controls[BRAKE]
    out.gear = state.gearbox.gear
    crank_speed = shaft_speed(drivetrain, state.now.spin) * state.gearbox.ratio
    out.engine_speed = maximum(crank_speed, drivetrain.idle_speed)
    state.outputs.wheels.omega = state.now.spin
    out.collision = 1.0 if state.struck or state.halted == CRASHED else 0.0
    if state.halted:
        out.cg_ax = out.cg_ay = out.cg_az = 0.0
        state.outputs.frames.angular_acceleration = pack(0.0, 0.0, 0.0, 0.0)


@inline
def observe_chassis(vehicle: VehicleParams, state: VehicleState) -> None:
    """Write the signals of the assists, the brakes and the battery, as `ChassisSignals` lists."""
    signals = doubles(state.outputs, vehicle.driver.chassis_signals)
    acted = 0 if state.halted else state.assists.acted
    signals[0] = 1.0 if acted & ABS else 0.0
    signals[1] = 1.0 if acted & TRACTION else 0.0
    signals[2] = 1.0 if acted & STABILITY else 0.0
    store(signals, 3, brake_torque(vehicle, state))
    signals[7], signals[8] = state.electric.used, state.electric.recovered


@routine
def observe_frames(state: VehicleState) -> None:
    """Fill each wheel's spin angle, and the rotations of its knuckle and wheel frames."""
    steer, frames = state.outputs.wheels.steer, state.outputs.frames
    frames.spin_angle = state.spin_angle
    _set_rotations(frames.knuckle, 0.0, steer)
    _set_rotations(frames.wheel, state.spin_angle, steer)


@inline
def _set_rotations(rotations: Rotations, pitch: Real, yaw: Lanes) -> None:
    rotations.x, rotations.y, rotations.z, rotations.w = quaternion(0.0, pitch, yaw)
