"""The spatial body's equations of motion: a rigid body and four point masses that slide on it.

Each travel's own equation gives its acceleration in terms of the body's. Putting those back
leaves six equations, written about `base_link` in body axes.
"""

from typing import NamedTuple

from vdsim_ros.physics.body.spatial.corners import Corners, angular_velocity
from vdsim_ros.physics.chassis.suspension import suspension_force
from vdsim_ros.physics.chassis.wheel_path import has_linkage
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.jit.lanes import Lanes, inline, total
from vdsim_ros.physics.jit.records import Doubles, rows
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
from vdsim_ros.physics.state import Motion, VehicleState


class Wrench(NamedTuple):
    """A force, and a moment about `base_link`."""

    force: Vector
    moment: Vector


class Mobility(NamedTuple):
    """The inverse of the mass matrix, in factors."""

    linear: Matrix
    coupling: Matrix
    angular: Matrix


MOBILITY_SIZE = 27


class Accelerations(NamedTuple):
    linear: Vector  # of `base_link`
    angular: Vector
    travel: Lanes
    center: Vector  # of the whole vehicle's CG


@inline
def wrench_of(point: Vector, force: Vector) -> Wrench:
    """Of four forces at four points."""
    return Wrench(summed(force), summed(cross(point, force)))


@inline
def joined(a: Wrench, b: Wrench) -> Wrench:
    return Wrench(plus(a.force, b.force), plus(a.moment, b.moment))


@inline
def gravity_in(to_map: Matrix) -> Vector:
    return scaled(to_map[2], -GRAVITY)


@inline
def first_moment(vehicle: VehicleParams, hub: Vector) -> Vector:
    """The whole vehicle's mass times the position of its CG."""
    sprung = vehicle.sprung.moment_x, 0.0, vehicle.sprung.moment_z
    return plus(sprung, summed(scaled(hub, vehicle.suspension.unsprung_mass)))


@inline
def _mass_matrix(
    vehicle: VehicleParams, hub: Vector, path: Vector, lever: Vector, sliding: Lanes
) -> tuple[Matrix, Matrix, Matrix]:
    """Its blocks: force per acceleration, force per angular acceleration, moment per the latter."""
    mass, sprung = vehicle.chassis.mass, vehicle.sprung
    p, q, r = (
        scaled(path, sliding),
        scaled(lever, sliding),
        scaled(hub, vehicle.suspension.unsprung_mass),
    )
    xy, xz, yz = -total(p[0] * path[1]), -total(p[0] * path[2]), -total(p[1] * path[2])
    linear = (
        (mass - total(p[0] * path[0]), xy, xz),
        (xy, mass - total(p[1] * path[1]), yz),
        (xz, yz, mass - total(p[2] * path[2])),
    )
    x, y, z = first_moment(vehicle, hub)
    coupling = (
        minus((0.0, z, -y), summed(scaled(lever, p[0]))),
        minus((-z, 0.0, x), summed(scaled(lever, p[1]))),
        minus((y, -x, 0.0), summed(scaled(lever, p[2]))),
    )
    xx, yy, zz = r[0] * hub[0], r[1] * hub[1], r[2] * hub[2]
    xy = -total(r[0] * hub[1] + q[0] * lever[1])
    xz = sprung.xz - total(r[0] * hub[2] + q[0] * lever[2])
    yz = -total(r[1] * hub[2] + q[1] * lever[2])
    angular = (
        (sprung.xx + total(yy + zz - q[0] * lever[0]), xy, xz),
        (xy, sprung.yy + total(xx + zz - q[1] * lever[1]), yz),
        (xz, yz, sprung.zz + total(xx + yy - q[2] * lever[2])),
    )
    return linear, coupling, angular


@inline
def mobility_at(vehicle: VehicleParams, corners: Corners) -> Mobility:
    """By the Schur complement of the mass matrix's first block."""
    hub, path = corners.hub, corners.path
    sliding = vehicle.suspension.unsprung_mass / dot(path, path)
    linear, coupling, angular = _mass_matrix(vehicle, hub, path, cross(hub, path), sliding)
    inverse, columns = symmetric_inverse(linear), transposed(coupling)
    x, y, z = apply(inverse, columns[0]), apply(inverse, columns[1]), apply(inverse, columns[2])
    reduced = (
        minus(angular[0], apply(columns, x)),
        minus(angular[1], apply(columns, y)),
        minus(angular[2], apply(columns, z)),
    )
    return Mobility(inverse, (x, y, z), symmetric_inverse(reduced))


@inline
def _put(values: Doubles, at: int, matrix: Matrix) -> None:
    values[at], values[at + 1], values[at + 2] = matrix[0]
    values[at + 3], values[at + 4], values[at + 5] = matrix[1]
    values[at + 6], values[at + 7], values[at + 8] = matrix[2]


@inline
def _got(values: Doubles, at: int) -> Matrix:
    return (
        (values[at], values[at + 1], values[at + 2]),
        (values[at + 3], values[at + 4], values[at + 5]),
        (values[at + 6], values[at + 7], values[at + 8]),
    )


@inline
def keep_mobility(state: VehicleState, mobility: Mobility) -> None:
    values = rows(state.mobility)
    _put(values, 0, mobility.linear)
    _put(values, 9, mobility.coupling)
    _put(values, 18, mobility.angular)


@inline
def kept_mobility(state: VehicleState) -> Mobility:
    values = rows(state.mobility)
    return Mobility(_got(values, 0), _got(values, 9), _got(values, 18))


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
) -> Accelerations:
    """`force` acts on each wheel at its contact point, with `torque`; `body` acts on the body.

    A tire force reaches its travel along the wheel's path, so jacking and anti-dive need no terms
    of their own. The drive shafts' torque reacts on the body, and the brakes' on the uprights.
    """
    sprung, mass, omega = vehicle.sprung, vehicle.suspension.unsprung_mass, angular_velocity(now)
    hub, path = corners.hub, corners.path
    lever, per_length = cross(hub, path), 1.0 / dot(path, path)
    whirl = cross(omega, plus(cross(omega, hub), scaled(path, 2.0 * now.travel_rate)))
    linkage = corners.linkage
    push = dot(force, path) - suspension_force(
        vehicle.suspension, linkage, now.travel, now.travel_rate
    )
    if has_linkage(vehicle):
        whirl = plus(whirl, scaled(linkage.bend, now.travel_rate * now.travel_rate))
        on_upright = plus(cross(minus(corners.point, hub), force), scaled(corners.axle, shaft))
        push = push + dot(linkage.turn, plus(on_upright, torque))
    along = (push - mass * dot(path, whirl)) * per_length
    taken = plus(scaled(whirl, mass), scaled(path, along))  # by each wheel's own motion

    inertia = (sprung.xx, 0.0, sprung.xz), (0.0, sprung.yy, 0.0), (sprung.xz, 0.0, sprung.zz)
    spin_force = cross(omega, cross(omega, (sprung.moment_x, 0.0, sprung.moment_z)))
    moments = plus(minus(cross(corners.point, force), cross(hub, taken)), torque)
    load = Wrench(
        plus(summed(minus(force, taken)), minus(body.force, spin_force)),
        plus(summed(moments), minus(body.moment, cross(omega, apply(inertia, omega)))),
    )
    alpha = apply(mobility.angular, minus(load.moment, apply(mobility.coupling, load.force)))
    # As in free fall: gravity comes after.
    felt = minus(apply(mobility.linear, load.force), apply(transposed(mobility.coupling), alpha))
    travel = along / mass - (dot(path, felt) + dot(lever, alpha)) * per_length
    gravity = gravity_in(corners.to_map)
    center = scaled(plus(summed(force), body.force), 1.0 / vehicle.chassis.mass)
    return Accelerations(plus(felt, gravity), alpha, travel, plus(center, gravity))
