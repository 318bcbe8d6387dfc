"""Where each wheel of the spatial body is, how it meets the ground, and what load it carries."""

from typing import NamedTuple

from vdsim_ros.physics.elementary import angle_of
from vdsim_ros.physics.lanes import (
    Lanes,
    any_lane,
    clip,
    copysign,
    inline,
    maximum,
    minimum,
    sqrt,
    where,
)
from vdsim_ros.physics.linkage import WheelPath, has_linkage, wheel_path
from vdsim_ros.physics.params import Surroundings, VehicleParams
from vdsim_ros.physics.state import Motion, VehicleState
from vdsim_ros.physics.surface import surface_near
from vdsim_ros.physics.vectors import (
    Matrix,
    Vector,
    apply,
    cross,
    dot,
    minus,
    plus,
    rotation_matrix,
    scaled,
    transposed,
)

_COS_60, _COS_80 = 0.5, 0.17364817766693041  # a tire's force fades out between these cambers


class Corners(NamedTuple):
    """Vectors are in body axes, and positions in `base_link`."""

    to_map: Matrix
    linkage: WheelPath
    hub: Vector
    path: Vector  # the hub's motion per travel
    axle: Vector
    point: Vector  # of contact: in the wheel's plane, toward the surface
    forward: Vector  # with `left` and `normal`, the contact frame
    left: Vector
    normal: Vector
    distance: Lanes  # of the hub from the surface
    deflection: Lanes  # negative in the air
    upright: Lanes  # the camber's cosine
    camber: Lanes
    vx: Lanes  # of the upright at the contact point, in the contact frame
    vy: Lanes
    sinking: Lanes
    mu: Lanes
    valid: Lanes


@inline
def linear_velocity(now: Motion) -> Vector:
    return now.vx, now.vy, now.vz


@inline
def angular_velocity(now: Motion) -> Vector:
    return now.roll_rate, now.pitch_rate, now.yaw_rate


@inline
def velocity_at(now: Motion, point: Vector) -> Vector:
    """Of a point that is fixed to the body."""
    return plus(linear_velocity(now), cross(angular_velocity(now), point))


@inline
def in_map(now: Motion, to_map: Matrix, point: Vector) -> Vector:
    return plus((now.x, now.y, now.z), apply(to_map, point))


@inline
def find_corners(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> Corners:
    now, radius = state.now, vehicle.tire.radius
    to_map = rotation_matrix(now.qx, now.qy, now.qz, now.qw)
    to_body = transposed(to_map)
    linkage = wheel_path(vehicle, state)
    hub, path, axle = linkage.hub, linkage.rate, linkage.axle

    center = in_map(now, to_map, hub)
    probe = minus(center, scaled(to_body[2], radius))
    surface = surface_near(around, state.bearing, center, probe, vehicle.chassis.height)
    normal = apply(to_body, surface.normal)
    lean = dot(axle, normal)
    upright = sqrt(maximum(1.0 - lean * lean, 1e-4))
    forward = scaled(cross(axle, normal), 1.0 / upright)
    left = cross(normal, forward)
    reach = clip(surface.distance * (1.0 / upright), 0.0, radius)
    point = minus(hub, scaled(cross(forward, axle), reach))
    deflection = where(surface.valid > 0.0, radius * upright - surface.distance, -radius)

    velocity = plus(velocity_at(now, point), scaled(path, now.travel_rate))
    if has_linkage(vehicle):
        velocity = plus(velocity, scaled(cross(linkage.turn, minus(point, hub)), now.travel_rate))
    return Corners(
        to_map,
        linkage,
        hub,
        path,
        axle,
        point,
        forward,
        left,
        normal,
        surface.distance,
        deflection,
        upright,
        angle_of(upright, lean),
        dot(velocity, forward),
        dot(velocity, left),
        -dot(velocity, normal),
        surface.mu * state.driver.mu,
        surface.valid,
    )


@inline
def kerb_left(vehicle: VehicleParams, state: VehicleState, corners: Corners) -> Lanes:
    """How much of a step each wheel has still to climb; signed as the way in which it met it.

    Deflecting a tire at once would create energy. A step becomes a 45° ramp instead, which the
    wheel climbs as it rolls and which pushes back.
    """
    feel, span = state.feel, state.feel.age
    jump = corners.deflection - feel.deflection - corners.sinking * span
    sudden = abs(jump) > 0.5 * span * (abs(corners.vx) + abs(corners.vy)) + 2e-4
    if not any_lane(sudden | (abs(feel.kerb) > 0.0)):
        return feel.kerb
    way = copysign(1.0, where(abs(feel.kerb) > 0.0, feel.kerb, corners.vx))
    climbed = abs(feel.kerb) - way * corners.vx * span
    carried = maximum(feel.deflection - abs(feel.kerb), 0.0)
    height = where(sudden, minimum(climbed + jump, corners.deflection - carried), climbed)
    height = where(sudden, height, minimum(height, feel.step))  # backing off, it ends at the foot
    height = where(abs(feel.kerb) > vehicle.tire.radius, corners.deflection, height)  # beneath it
    left: Lanes = way * maximum(height, 0.0)
    return left


@inline
def tire_loads(vehicle: VehicleParams, corners: Corners, kerb: Lanes, sinking: Lanes) -> Lanes:
    tire, deflection = vehicle.tire, corners.deflection - abs(kerb)
    load = maximum(tire.vertical_stiffness * deflection + tire.vertical_damping * sinking, 0.0)
    standing = clip((corners.upright - _COS_80) * (1.0 / (_COS_60 - _COS_80)), 0.0, 1.0)
    result: Lanes = where(deflection > 0.0, load * standing, 0.0)
    return result
