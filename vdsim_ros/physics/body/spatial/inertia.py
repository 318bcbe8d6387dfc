"""The spatial body's equations of motion: a rigid body and four point masses that slide on it.

The body follows the textbook Newton-Euler equations, and each unsprung mass has one more equation
along its path, by the principle of virtual work. Each such equation gives a travel's acceleration
in terms of the body's. Substituting those leaves six equations, written about `base_link` in body
axes. This reduction is our own.
"""

from typing import NamedTuple

from vdsim_ros.physics.body.spatial.corners import Corners, angular_velocity
from vdsim_ros.physics.chassis.suspension import suspension_force
from vdsim_ros.physics.chassis.wheel_path import has_linkage
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.jit.lanes import Lanes, inline, total
from vdsim_ros.physics.numerics.vectors import (
    Matrix,
    Vector,
    apply,
    cross,
    dot,
    minus,
    plus,
    scaled,
    summed,
    symmetric_inverse,
    transposed,
)
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import Motion


class Wrench(NamedTuple):
    """A force in N and a moment about `base_link` in N·m, both in body axes."""

    force: Vector
    moment: Vector


class Mobility(NamedTuple):
    """The inverse of the 6 by 6 mass matrix [[A, B], [Bᵀ, D]], as the factors of its blocks."""

    linear: Matrix  # A⁻¹
    coupling: Matrix  # (A⁻¹·B)ᵀ
    angular: Matrix  # (D - Bᵀ·A⁻¹·B)⁻¹


class BodyAcceleration(NamedTuple):
    """The acceleration of `base_link` less gravity, and the angular one, both in body axes."""

    linear: Vector
    angular: Vector


FREE_FALL = BodyAcceleration((0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


class Accelerations(NamedTuple):
    """The accelerations of the body and the wheel travels. Vectors are in body axes."""

    linear: Vector  # m/s², of `base_link`
    angular: Vector  # rad/s²
    travel: Lanes  # m/s²
    center: Vector  # m/s², of the whole vehicle's CG


@inline
def wrench_of(point: Vector, force: Vector) -> Wrench:
    """Return the total wrench of four forces at four points."""
    return Wrench(summed(force), summed(cross(point, force)))


@inline
def add_wrenches(a: Wrench, b: Wrench) -> Wrench:
    """Return the sum of two wrenches."""
    return Wrench(plus(a.force, b.force), plus(a.moment, b.moment))


@inline
def gravity_in(to_map: Matrix) -> Vector:
    """Return the acceleration of gravity in the axes of a body with this rotation."""
    return scaled(to_map[2], -GRAVITY)


@inline
def first_moment(vehicle: VehicleParams, hub: Vector) -> Vector:
    """Return the whole vehicle's mass times the position of its CG in `base_link`."""
    sprung = vehicle.sprung.moment_x, 0.0, vehicle.sprung.moment_z
    return plus(sprung, summed(scaled(hub, vehicle.suspension.unsprung_mass)))


@inline
def _mass_matrix(
    vehicle: VehicleParams, hub: Vector, path: Vector, lever: Vector, path_mass: Lanes
) -> tuple[Matrix, Matrix, Matrix]:
    """Return the blocks A, B and D of the mass matrix, with the travels eliminated.

    A is the force per linear acceleration, B the force per angular acceleration, and D the moment
    per angular acceleration. `lever` is `hub` crossed with `path`, and `path_mass` is each unsprung
    mass over its path's squared length. A wheel is free along its path, so that part of its inertia
    is subtracted.
    """
    mass, sprung = vehicle.chassis.mass, vehicle.sprung
    m_path = scaled(path, path_mass)
    m_lever = scaled(lever, path_mass)
    m_hub = scaled(hub, vehicle.suspension.unsprung_mass)
    xy = -total(m_path[0] * path[1])
    xz = -total(m_path[0] * path[2])
    yz = -total(m_path[1] * path[2])
    linear = (
        (mass - total(m_path[0] * path[0]), xy, xz),
        (xy, mass - total(m_path[1] * path[1]), yz),
        (xz, yz, mass - total(m_path[2] * path[2])),
    )
    x, y, z = first_moment(vehicle, hub)
    coupling = (
        minus((0.0, z, -y), summed(scaled(lever, m_path[0]))),
        minus((-z, 0.0, x), summed(scaled(lever, m_path[1]))),
        minus((y, -x, 0.0), summed(scaled(lever, m_path[2]))),
    )
    xx, yy, zz = m_hub[0] * hub[0], m_hub[1] * hub[1], m_hub[2] * hub[2]
    xy = -total(m_hub[0] * hub[1] + m_lever[0] * lever[1])
    xz = sprung.xz - total(m_hub[0] * hub[2] + m_lever[0] * lever[2])
    yz = -total(m_hub[1] * hub[2] + m_lever[1] * lever[2])
    angular = (
        (sprung.xx + total(yy + zz - m_lever[0] * lever[0]), xy, xz),
        (xy, sprung.yy + total(xx + zz - m_lever[1] * lever[1]), yz),
        (xz, yz, sprung.zz + total(xx + yy - m_lever[2] * lever[2])),
    )
    return linear, coupling, angular


@inline
def mobility_at(vehicle: VehicleParams, corners: Corners) -> Mobility:
    """Return the mass matrix's inverse, by the Schur complement of the matrix's first block."""
    hub, path = corners.hub, corners.path
    path_mass = vehicle.suspension.unsprung_mass / dot(path, path)
    linear, coupling, angular = _mass_matrix(vehicle, hub, path, cross(hub, path), path_mass)
    inverse, columns = symmetric_inverse(linear), transposed(coupling)
    x, y, z = apply(inverse, columns[0]), apply(inverse, columns[1]), apply(inverse, columns[2])
    schur_complement = (
        minus(angular[0], apply(columns, x)),
        minus(angular[1], apply(columns, y)),
        minus(angular[2], apply(columns, z)),
    )
    return Mobility(inverse, (x, y, z), symmetric_inverse(schur_complement))


@inline
def _sprung_inertia_wrench(
    vehicle: VehicleParams, omega: Vector, rates: BodyAcceleration
) -> Wrench:
    """Return the wrench that gives the sprung mass these accelerations as it turns at `omega`."""
    sprung, mass = vehicle.sprung, vehicle.chassis.mass - total(vehicle.suspension.unsprung_mass)
    inertia = (sprung.xx, 0.0, sprung.xz), (0.0, sprung.yy, 0.0), (sprung.xz, 0.0, sprung.zz)
    moment = sprung.moment_x, 0.0, sprung.moment_z
    turning = plus(cross(omega, cross(omega, moment)), cross(rates.angular, moment))
    spinning = plus(cross(omega, apply(inertia, omega)), apply(inertia, rates.angular))
    return Wrench(
        plus(scaled(rates.linear, mass), turning), plus(cross(moment, rates.linear), spinning)
    )


@inline
def accelerations(
    vehicle: VehicleParams,
    now: Motion,
    corners: Corners,
    mobility: Mobility,
    force: Vector,
    torque: Vector,
    shaft: Lanes,
    body: Wrench,
    guess: BodyAcceleration = FREE_FALL,
) -> Accelerations:
    """Solve the equations of motion.

    `force` acts on each wheel at its contact point, together with `torque`. `shaft` is each drive
    shaft's torque, and `body` acts on the body. A tire force reaches its travel along the wheel's
    path, so jacking and anti-dive need no terms of their own. The drive shafts' torque reacts on
    the body, and the brakes' on the uprights. `mobility` gives only the difference from `guess`,
    so with a good guess it need not be exact.
    """
    mass, omega = vehicle.suspension.unsprung_mass, angular_velocity(now)
    hub, path = corners.hub, corners.path
    linkage = corners.linkage
    lever = cross(hub, path)
    per_path_squared = 1.0 / dot(path, path)

    # Each wheel's own equation. `bias` is the part of the hub's acceleration that comes from the
    # guess and from velocities: the centripetal and Coriolis terms, and the curvature of the path.
    bias = cross(omega, plus(cross(omega, hub), scaled(path, 2.0 * now.travel_rate)))
    bias = plus(bias, plus(guess.linear, cross(guess.angular, hub)))
    suspension = suspension_force(vehicle.suspension, linkage, now.travel, now.travel_rate)
    travel_force = dot(force, path) - suspension
    if has_linkage(vehicle):
        bias = plus(bias, scaled(linkage.bend, now.travel_rate * now.travel_rate))
        on_upright = plus(cross(minus(corners.point, hub), force), scaled(corners.axle, shaft))
        travel_force = travel_force + dot(linkage.turn, plus(on_upright, torque))
    net_force = (travel_force - mass * dot(path, bias)) * per_path_squared
    # This part of the force accelerates the wheel itself, and does not reach the body.
    wheel_force = plus(scaled(bias, mass), scaled(path, net_force))

    # The body's six equations.
    inertial = _sprung_inertia_wrench(vehicle, omega, guess)
    moments = plus(minus(cross(corners.point, force), cross(hub, wheel_force)), torque)
    left = Wrench(
        plus(summed(minus(force, wheel_force)), minus(body.force, inertial.force)),
        plus(summed(moments), minus(body.moment, inertial.moment)),
    )
    alpha = apply(mobility.angular, minus(left.moment, apply(mobility.coupling, left.force)))
    linear = minus(apply(mobility.linear, left.force), apply(transposed(mobility.coupling), alpha))
    travel = net_force / mass - (dot(path, linear) + dot(lever, alpha)) * per_path_squared
    # Gravity accelerates all the masses alike, so it has been left out so far.
    gravity = gravity_in(corners.to_map)
    linear, alpha = plus(linear, guess.linear), plus(alpha, guess.angular)
    center = scaled(plus(summed(force), body.force), 1.0 / vehicle.chassis.mass)
    return Accelerations(plus(linear, gravity), alpha, travel, plus(center, gravity))
