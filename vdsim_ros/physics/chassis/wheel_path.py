"""The path of each wheel: a straight line, or the motion that its hardpoints dictate."""

from typing import NamedTuple

from vdsim_ros.physics.chassis.steering import wheel_headings
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    broadcast,
    clip,
    inline,
    maximum,
    multiply_add,
    sqrt,
    where,
)
from vdsim_ros.physics.jit.records import Doubles, load, rows
from vdsim_ros.physics.numerics.vectors import Vector, cross, plus, scaled, unit
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import STEER, VehicleState

QUANTITIES = 5  # the hub's x and y, the axle's x and z, and the upright's wind-up per travel


class WheelPath(NamedTuple):
    """In body axes. Rates are per travel."""

    hub: Vector
    rate: Vector
    bend: Vector  # the rate of `rate`
    axle: Vector
    turn: Vector  # the upright's rotation
    spring: Lanes  # its compression, scaled to the wheel at design height
    motion_ratio: Lanes


@inline
def has_linkage(vehicle: VehicleParams) -> bool:
    return vehicle.linkage.terms.count > 0


@inline
def wheel_path(vehicle: VehicleParams, state: VehicleState) -> WheelPath:
    if has_linkage(vehicle):
        return _linked(vehicle, state)
    chassis, steering, travel = vehicle.chassis, vehicle.steering, state.now.travel
    sideways, zero, one = vehicle.suspension.path_y, broadcast(0.0), broadcast(1.0)
    c, s = wheel_headings(steering, state.controls.value[STEER])
    hub = chassis.wheel_x, chassis.wheel_y + sideways * travel, chassis.hub_z + travel
    axle = -s * steering.camber_cos, c * steering.camber_cos, steering.camber_sin
    return WheelPath(
        hub, (zero, sideways, one), (zero, zero, zero), axle, (zero, zero, zero), travel, one
    )


@inline
def _at_steer(terms: Doubles, first: int, count: int, steer: float) -> tuple[Lanes, ...]:
    """Each quantity's coefficient of one power of the travel."""
    x = y = axle_x = axle_z = windup = broadcast(0.0)
    for at in range(first, first + 4 * QUANTITIES * count, 4 * QUANTITIES):
        x, y = multiply_add(x, steer, load(terms, at)), multiply_add(y, steer, load(terms, at + 4))
        axle_x = multiply_add(axle_x, steer, load(terms, at + 8))
        axle_z = multiply_add(axle_z, steer, load(terms, at + 12))
        windup = multiply_add(windup, steer, load(terms, at + 16))
    return x, y, axle_x, axle_z, windup


@inline
def _horner(sums: Vector, u: Lanes, term: Lanes) -> Vector:
    """One more term of a polynomial, of its derivative, and of half its second."""
    value, slope, bend = sums
    return multiply_add(value, u, term), multiply_add(slope, u, value), multiply_add(bend, u, slope)


@inline
def _linked(vehicle: VehicleParams, state: VehicleState) -> WheelPath:
    """Beyond the travel that was solved, everything goes straight on."""
    chassis, linkage, travel, last_evaluation = (
        vehicle.chassis,
        vehicle.linkage,
        state.now.travel,
        state.last_evaluation,
    )
    scale, zero = linkage.per_travel, broadcast(0.0)
    steer = state.controls.value[STEER] * linkage.per_steer
    reach = (travel - linkage.middle) * scale
    u = clip(reach, -1.0, 1.0)
    x = y = axle_x = axle_z = spring = (zero, zero, zero)
    windup, row = zero, 4 * QUANTITIES * linkage.steer_terms
    for power in range(linkage.terms.count):
        terms = _at_steer(rows(linkage.terms), power * row, linkage.steer_terms, steer)
        x, y = _horner(x, u, terms[0]), _horner(y, u, terms[1])
        axle_x, axle_z = _horner(axle_x, u, terms[2]), _horner(axle_z, u, terms[3])
        spring = _horner(spring, u, load(rows(linkage.spring_terms), 4 * power))
        windup = multiply_add(windup, u, terms[4])

    beyond, curving = reach - u, where(abs(reach) < 1.0, 2.0 * scale * scale, 0.0)
    hub = chassis.wheel_x + x[0] + x[1] * beyond, chassis.wheel_y + y[0] + y[1] * beyond
    ax, az = axle_x[0] + axle_x[1] * beyond, axle_z[0] + axle_z[1] * beyond
    ay = sqrt(maximum(1.0 - ax * ax - az * az, 0.01))
    swing = scaled((axle_x[1], -(ax * axle_x[1] + az * axle_z[1]) / ay, axle_z[1]), scale)
    turn = plus(cross((ax, ay, az), swing), scaled((ax, ay, az), windup))

    yaw = (
        linkage.steer_per_fx * last_evaluation.fx
        + linkage.steer_per_fy * last_evaluation.fy
        + linkage.steer_per_mz * last_evaluation.mz
    )
    yielding = (
        clip(linkage.camber_per_fy * last_evaluation.fy, -0.2, 0.2),
        zero,
        clip(yaw, -0.2, 0.2),
    )
    return WheelPath(
        (hub[0], hub[1], chassis.hub_z + travel),
        (x[1] * scale, y[1] * scale, broadcast(1.0)),
        (x[2] * curving, y[2] * curving, zero),
        unit(plus((ax, ay, az), cross(yielding, (ax, ay, az)))),
        turn,
        spring[0] + spring[1] * beyond,
        spring[1] * scale,
    )
