"""The motion of points on a vehicle's body, worked out from its outputs.

The outputs describe the middle of the rear axle at ground level. The base frame is the frame that
odometry follows, which `ros.base_offset` may put elsewhere.
"""

import numpy as np
from numpy.typing import ArrayLike

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.numerics.vectors import cross
from vdsim_ros.rotations import matrix_from_quaternion
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.signals import offset_of

POSITION, VELOCITY, ANGULAR_VELOCITY, _CG_POSITION, _CG_ACCELERATION = (
    slice(offset_of(f"body.{first}"), offset_of(f"body.{first}") + 3)
    for first in ("x", "vx", "roll_rate", "cg_x", "cg_ax")
)
"""These are the places of five vectors in `Car.outputs`. Only the positions are in map axes."""


def base_offset(car: Car) -> Doubles:
    """Return the position of the base frame on the body."""
    offset = car.spec.rig.ros.base_offset
    return np.array([offset.x, offset.y, offset.z])


def body_to_map(car: Car) -> Doubles:
    """Return the matrix that turns a vector from body axes into map axes."""
    return matrix_from_quaternion(car.state.outputs.frames.orientation)


def acceleration_at(car: Car, point: Doubles) -> Doubles:
    """Return the acceleration of a point that is fixed to the body. Both are in body axes."""
    outputs = car.outputs
    from_cg = tuple(point + (outputs[POSITION] - outputs[_CG_POSITION]) @ body_to_map(car))
    omega = tuple(outputs[ANGULAR_VELOCITY])
    tangential = cross(tuple(car.state.outputs.frames.angular_acceleration[:3]), from_cg)
    centripetal = cross(omega, cross(omega, from_cg))
    total: Doubles = outputs[_CG_ACCELERATION] + tangential + centripetal
    return total


def motion_in_map(car: Car) -> list[Doubles]:
    """Return the motion of the base frame as six arrays, all in map axes.

    They are its position, its quaternion, its linear and angular velocity, and its linear and
    angular acceleration.
    """
    outputs, frames = car.outputs, car.state.outputs.frames
    offset, to_map = base_offset(car), body_to_map(car)
    in_body_axes = (
        outputs[VELOCITY] + cross(tuple(outputs[ANGULAR_VELOCITY]), tuple(offset)),
        outputs[ANGULAR_VELOCITY],
        acceleration_at(car, offset),
        frames.angular_acceleration[:3],
    )
    position = outputs[POSITION] + to_map @ offset
    return [position, frames.orientation.copy(), *(to_map @ vector for vector in in_body_axes)]


def distance_from_body(car: Car, point: ArrayLike) -> float:
    """Return the distance of a point in the map from the box that holds the vehicle's body."""
    chassis = car.spec.parts.chassis
    half_size = np.array([chassis.length, chassis.width, chassis.height]) / 2
    in_body = (np.asarray(point) - car.outputs[POSITION]) @ body_to_map(car)
    outside = np.abs(in_body - [chassis.middle, 0, half_size[2]]) - half_size
    return float(np.linalg.norm(np.maximum(outside, 0)))
