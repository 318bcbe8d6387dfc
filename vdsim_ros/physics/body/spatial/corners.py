"""Where each wheel of the spatial body is, how it meets the ground, and what load it carries."""

from typing import NamedTuple

from vdsim_ros.physics.chassis.wheel_path import WheelPath, has_linkage, wheel_path
from vdsim_ros.physics.ground.surface import NearestSurface, expected_contact, surface_near
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    any_lane,
    broadcast,
    clip,
    inline,
    maximum,
    sqrt,
    where,
)
from vdsim_ros.physics.numerics.elementary import angle_of
from vdsim_ros.physics.numerics.vectors import (
    Matrix,
    Vector,
    apply,
    chosen,
    cross,
    dot,
    minus,
    plus,
    rotation_matrix,
    scaled,
    transposed,
)
from vdsim_ros.physics.params import Surroundings, VehicleParams
from vdsim_ros.physics.round_wheel.wheel_contact import RingContact, press_rings
from vdsim_ros.physics.state import Motion, VehicleState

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
    bearing: Lanes  # the share of its load that a tire at this camber carries
    camber: Lanes
    vx: Lanes  # of the upright at the contact point, in the contact frame
    vy: Lanes
    sinking: Lanes
    mu: Lanes
    valid: Lanes
    on_ring: Lanes  # 1 on sharp ground, otherwise 0
    twist: Lanes  # the moment about the normal per newton of load
    blocked: bool  # a wheel is moving against ground that reaches its hub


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
def find_corners(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, keep: bool
) -> Corners:
    """Smooth ground is its tangent plane. With `keep`, the rings that meet sharp ground move on."""
    now, radius = state.now, vehicle.tire.radius
    to_map = rotation_matrix(now.qx, now.qy, now.qz, now.qw)
    to_body = transposed(to_map)
    linkage = wheel_path(vehicle, state)
    hub, path, axle = linkage.hub, linkage.rate, linkage.axle

    center, zero = in_map(now, to_map, hub), broadcast(0.0)
    rings = RingContact(zero, (zero, zero, zero), zero, (zero, zero, zero), zero, zero, False)
    if state.nearby_ground.near:
        rings = press_rings(vehicle, state, around, center, apply(to_map, axle), to_body[2], keep)
    on_ring = rings.in_use > 0.0
    surface = NearestSurface(zero, rings.normal, rings.mu, rings.in_use, zero)
    if any_lane(rings.in_use < 1.0):
        probe = expected_contact(around, center, to_body[2], radius, vehicle.chassis.height)
        surface = surface_near(
            around, state.surface_tracking, center, probe, vehicle.chassis.height
        )
    normal, distance, mu, valid = surface.normal, surface.distance, surface.mu, surface.valid
    if any_lane(on_ring):
        normal = chosen(on_ring, rings.normal, normal)

    normal = apply(to_body, normal)
    lean = dot(axle, normal)
    upright = sqrt(maximum(1.0 - lean * lean, 1e-4))
    forward = scaled(cross(axle, normal), 1.0 / upright)
    left = cross(normal, forward)
    reach = clip(distance * (1.0 / upright), 0.0, radius)
    point = minus(hub, scaled(cross(forward, axle), reach))
    deflection = where(valid > 0.0, radius * upright - distance, -radius)
    bearing = clip((upright - _COS_80) * (1.0 / (_COS_60 - _COS_80)), 0.0, 1.0)
    if any_lane(on_ring):  # a ring pushes back from any side, and only its grip fades
        point = chosen(on_ring, plus(hub, apply(to_body, rings.arm)), point)
        deflection = where(on_ring, rings.deflection, deflection)
        distance, valid = where(on_ring, radius - deflection, distance), where(on_ring, 1.0, valid)
        mu, bearing = where(on_ring, rings.mu * bearing, mu), where(on_ring, 1.0, bearing)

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
        distance,
        deflection,
        bearing,
        angle_of(upright, lean),
        dot(velocity, forward),
        dot(velocity, left),
        -dot(velocity, normal),
        mu * state.driver.mu,
        valid,
        rings.in_use,
        rings.in_use * rings.twist,
        rings.blocked,
    )


@inline
def tire_loads(vehicle: VehicleParams, corners: Corners, sinking: Lanes) -> Lanes:
    tire, deflection = vehicle.tire, corners.deflection
    load = maximum(tire.vertical_stiffness * deflection + tire.vertical_damping * sinking, 0.0)
    result: Lanes = where(deflection > 0.0, load * corners.bearing, 0.0)
    return result
