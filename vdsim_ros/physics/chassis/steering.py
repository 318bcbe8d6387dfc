"""The steering geometry, which turns the axles' angles into the heading of each wheel."""

from typing import NamedTuple

from vdsim_ros.physics.jit.lanes import Lanes, Real, inline, maximum, routine, where
from vdsim_ros.physics.numerics.elementary import cos_sin, cos_sin_within_turn, hypot
from vdsim_ros.physics.params import ChassisParams, SteeringParams, VehicleParams
from vdsim_ros.physics.state import STEER, VehicleState


class Headings(NamedTuple):
    """The cosine and sine of each wheel's angle from the body's x, positive to the left."""

    cos: Lanes
    sin: Lanes


@inline
def wheel_headings(steering: SteeringParams, steer: float) -> Headings:
    """Return the wheels' headings, by textbook Ackermann geometry and then static toe.

    `steer` is the angle in rad of an imagined wheel in the middle of the front axle. With ideal
    Ackermann geometry, the axles of all wheels point at one turn centre.
    """
    c, s = cos_sin_within_turn(steer)
    ahead = where(steering.steered > 0.0, c - steering.ackermann_offset * s, 1.0)
    return _toed(steering, ahead, steering.steered * s)


@routine
def four_wheel_headings(steering: SteeringParams, front: float, rear: float) -> Headings:
    """Return the wheels' headings by the same geometry, when the rear axle steers too."""
    (cos_front, sin_front), (cos_rear, sin_rear) = cos_sin(front), cos_sin(rear)
    straight, sin_between = cos_front * cos_rear, sin_front * cos_rear - cos_front * sin_rear
    # A wheel stops short of a right angle, where the turn centre comes between the wheels.
    ahead = maximum(straight - steering.ackermann_offset * sin_between, 0.01 * straight)
    left = where(steering.steered > 0.0, sin_front * cos_rear, sin_rear * cos_front)
    return _toed(steering, ahead, left)


@inline
def axle_angles(vehicle: VehicleParams, state: VehicleState, loaded: bool) -> tuple[float, float]:
    """Return the front and the rear axle's angles in rad, with compliance if `loaded`."""
    if vehicle.steering.gear.in_use:
        return state.steering.front if loaded else state.steering.unloaded, state.steering.rear
    return state.controls.value[STEER], 0.0


@inline
def present_headings(vehicle: VehicleParams, state: VehicleState) -> Headings:
    """Return the wheels' headings in the present state."""
    front, rear = axle_angles(vehicle, state, True)
    if vehicle.steering.gear.steers_rear:
        return four_wheel_headings(vehicle.steering, front, rear)
    return wheel_headings(vehicle.steering, front)


@inline
def tangent(angle: float) -> float:
    """Return the tangent of a steering angle."""
    c, s = cos_sin(angle)
    ratio: float = s / c
    return ratio


@inline
def rolling_curvature(chassis: ChassisParams, front: float, rear: float) -> float:
    """Return the yaw rate per forward speed, in 1/m, of a bicycle whose wheels do not slip."""
    c, s = cos_sin(front)
    curvature: float = s / (c * chassis.wheelbase)
    return curvature - tangent(rear) / chassis.wheelbase if rear != 0.0 else curvature


@inline
def _toed(steering: SteeringParams, ahead: Lanes, left: Lanes) -> Headings:
    """Return the headings along these vectors, turned by the static toe."""
    scale = 1.0 / hypot(ahead, left)
    toe = Headings(steering.toe_cos, steering.toe_sin)
    x, y = to_body(toe, ahead * scale, left * scale)
    return Headings(x, y)


@inline
def to_body(headings: Headings, x: Real, y: Real) -> tuple[Lanes, Lanes]:
    """Turn a vector from each wheel's axes into the body's."""
    return headings.cos * x - headings.sin * y, headings.sin * x + headings.cos * y


@inline
def to_wheels(headings: Headings, x: Real, y: Real) -> tuple[Lanes, Lanes]:
    """Turn a vector from the body's axes into each wheel's."""
    return headings.cos * x + headings.sin * y, headings.cos * y - headings.sin * x
