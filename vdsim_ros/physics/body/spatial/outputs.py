"""The output signals and frames of the spatial body."""

from vdsim_ros.physics.body.spatial.corners import Corners, in_map, velocity_at
from vdsim_ros.physics.body.spatial.inertia import Accelerations, first_moment
from vdsim_ros.physics.jit.lanes import Lanes, inline, pack, routine, sqrt, where
from vdsim_ros.physics.numerics.elementary import atan2, hypot
from vdsim_ros.physics.numerics.vectors import Vector, plus, scaled, summed
from vdsim_ros.physics.output_records import FramePositions
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import VehicleState
from vdsim_ros.physics.tire.contact_force import Contact


@routine
def observe_body(
    vehicle: VehicleParams, state: VehicleState, corners: Corners, motion: Accelerations
) -> None:
    """Fill the outputs of the pose, twist and acceleration of the body and of its CG."""
    now, out, per_mass = state.now, state.outputs.body, 1.0 / vehicle.chassis.mass
    x, y, z = corners.to_map[2]  # the map's z axis in body axes
    out.x, out.y, out.z = now.x, now.y, now.z
    out.roll, out.pitch, out.yaw = atan2(y, z), atan2(-x, hypot(y, z)), now.yaw
    out.vx, out.vy, out.vz = now.vx, now.vy, now.vz
    out.roll_rate, out.pitch_rate, out.yaw_rate = now.roll_rate, now.pitch_rate, now.yaw_rate

    center = scaled(first_moment(vehicle, corners.hub), per_mass)  # the CG moves with the wheels
    wheel_momentum = summed(
        scaled(corners.path, vehicle.suspension.unsprung_mass * now.travel_rate)
    )
    out.cg_x, out.cg_y, out.cg_z = in_map(now, corners.to_map, center)
    out.cg_vx, out.cg_vy, out.cg_vz = plus(
        velocity_at(now, center), scaled(wheel_momentum, per_mass)
    )
    out.cg_ax, out.cg_ay, out.cg_az = motion.center
    roll, pitch, yaw = motion.angular
    state.outputs.frames.angular_acceleration = pack(roll, pitch, yaw, 0.0)
    state.outputs.frames.orientation = pack(now.qx, now.qy, now.qz, now.qw)


@routine
def observe_wheels(
    state: VehicleState, corners: Corners, contact: Contact, fx: Lanes, load: Lanes
) -> None:
    """Fill the outputs of each wheel's forces, slips and geometry, and its contact frame."""
    wheels, frames = state.outputs.wheels, state.outputs.frames
    wheels.fx, wheels.fy, wheels.fz, wheels.mz = fx, contact.fy, load, contact.mz
    wheels.kappa, wheels.alpha, wheels.camber = contact.kappa, contact.alpha, corners.camber
    wheels.steer = atan2(-corners.axle[0], corners.axle[1])
    wheels.travel, wheels.mu = state.now.travel, corners.mu
    wheels.contact = where(load > 0.0, 1.0, 0.0)
    frames.travel_rate = state.now.travel_rate
    _set_positions(frames.hub, corners.hub)
    _set_positions(frames.point, corners.point)

    # This is the textbook conversion of a rotation matrix to a quaternion. `wx` is 4·w·x, and so
    # on. That gives four multiples of the quaternion, and one that is far from zero is normalised.
    forward, left, up = corners.forward, corners.left, corners.normal
    wx, wy, wz = left[2] - up[1], up[0] - forward[2], forward[1] - left[0]
    xy, xz, yz = forward[1] + left[0], up[0] + forward[2], left[2] + up[1]
    ww, xx = 1.0 + forward[0] + left[1] + up[2], 1.0 + forward[0] - left[1] - up[2]
    yy, zz = 1.0 - forward[0] + left[1] - up[2], 1.0 - forward[0] - left[1] + up[2]
    by_w, by_x, by_y = ww >= 0.9, xx >= 0.9, yy >= 0.9
    x = where(by_w, wx, where(by_x, xx, where(by_y, xy, xz)))
    y = where(by_w, wy, where(by_x, xy, where(by_y, yy, yz)))
    z = where(by_w, wz, where(by_x, xz, where(by_y, yz, zz)))
    w = where(by_w, ww, where(by_x, wx, where(by_y, wy, wz)))
    scale = 1.0 / sqrt(x * x + y * y + z * z + w * w)
    rotation = frames.contact
    rotation.x, rotation.y, rotation.z, rotation.w = x * scale, y * scale, z * scale, w * scale


@inline
def _set_positions(positions: FramePositions, values: Vector) -> None:
    positions.x, positions.y, positions.z = values
