"""The fastest speeds along a road, for a vehicle that is at every point in a steady state.

Each bend sets a limit; a pass forward finds how fast the vehicle can get, and a pass backward how
fast it may be and still brake in time. Speeds are squared throughout, which makes them linear in
the distance at a steady acceleration.
"""

from typing import NamedTuple

from numba import types

from vdsim_ros.physics.chassis.drivetrain import REV_FADE, engine_torque, shaft_speed
from vdsim_ros.physics.constants import GRAVITY, TINY
from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    axle_sum,
    clip,
    copysign,
    inline,
    least,
    maximum,
    minimum,
    pack,
    routine,
    sqrt,
    total,
    where,
)
from vdsim_ros.physics.jit.records import Doubles, Record, rows
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.tire.steady_curve import tire_grip

LENGTH, BEND, GRADE, BANK, DIP, MU, CAP = range(7)  # columns of a road
SQUARED, LIMIT, GEAR = range(3)  # columns of a result
CORNERING, TRACTION, POWER, BRAKING_GRIP, BRAKES, TOP_SPEED = range(6)


class LapOptions(Record):
    closed: int  # a flying lap: the last point is the first again
    first: float  # otherwise, the greatest squared speeds at the two ends
    last: float
    all_wheels_drive: int  # the whole vehicle's grip counts, not that of the driven axles
    ideal_brakes: int  # the same, instead of the brake balance and torque


class Point(NamedTuple):
    bend: float
    climb: float  # the sine of the grade
    side: float  # gravity's pull to the right
    normal: float  # and into the road
    dip: float  # the road's curvature toward its normal
    mu: float


class Effort(NamedTuple):
    force: float  # of all tires together, along the road; never negative
    acceleration: float  # in the direction of the pass
    limit: int
    gear: int


@inline
def _point(road: Doubles, at: int) -> Point:
    bend, grade, bank = road[at, BEND], road[at, GRADE], road[at, BANK]
    along, across = 1.0 / sqrt(1.0 + grade * grade), 1.0 / sqrt(1.0 + bank * bank)
    side, normal = GRAVITY * bank * across * along, GRAVITY * across * along
    dip = road[at, DIP] - bend * bank * across
    return Point(bend * across, grade * along, side, normal, dip, road[at, MU])


@inline
def _loads(vehicle: VehicleParams, point: Point, squared: float, forward: float) -> Lanes:
    chassis = vehicle.chassis
    weight = chassis.mass * (point.normal + point.dip * squared)
    load = weight * chassis.weight_share + squared * chassis.downforce
    load = maximum(load + forward * chassis.pitch_transfer, 1e-3 * chassis.static_load)
    shift = chassis.mass * (point.bend * squared + point.side) * chassis.roll_transfer
    result: Lanes = load + clip(shift, -load, load)
    return result


@inline
def _top_speed(vehicle: VehicleParams) -> float:
    drivetrain = vehicle.drivetrain
    ratio = rows(drivetrain.ratios)[drivetrain.ratios.count - 1]
    per_radius = shaft_speed(drivetrain, 1.0 / vehicle.tire.radius)
    top: float = (1.0 - REV_FADE) * drivetrain.rev_limit / (ratio * per_radius)
    return top


@inline
def _cornering_limit(vehicle: VehicleParams, point: Point, squared: float) -> float:
    """Where the first axle slides or the vehicle tips, with the tires' friction at `squared`."""
    chassis, way = vehicle.chassis, copysign(1.0, point.bend)
    load = _loads(vehicle, point, squared, 0.0)
    friction = axle_sum(tire_grip(vehicle.tire, load, point.mu).peak_y) / axle_sum(load)
    friction = minimum(friction, abs(chassis.wheel_y) / maximum(chassis.cg_z, TINY))
    pressing = point.dip + chassis.downforce / (chassis.mass * chassis.weight_share)
    held = friction * point.normal
    spare = maximum(held - way * point.side, 0.1 * held)  # even off camber, it creeps on
    return least(spare / maximum(abs(point.bend) - friction * pressing, 1e-12))


@routine
def _grip_limit(
    vehicle: VehicleParams, point: Point, squared: float, way: float, near: float, shared: int
) -> float:
    """The greatest force, forward (`way` 1) or back, that keeps each tire in its ellipse.

    Grip is taken as linear in the load that the force transfers, about the force `near`.
    """
    chassis, drivetrain = vehicle.chassis, vehicle.drivetrain
    load = _loads(vehicle, point, squared, way * near)
    grip = tire_grip(vehicle.tire, load, point.mu)
    sideways = chassis.mass * abs(point.bend * squared + point.side)
    if shared:
        used = sideways / total(grip.peak_y)
        whole: float = total(grip.peak_x) * sqrt(maximum(1.0 - used * used, 0.0))
        return whole
    peak, shares = grip.peak_x, drivetrain.torque_share
    if way > 0.0:
        coupled = drivetrain.lock_preload + drivetrain.lock_share > 0.0
        peak = where(coupled, 0.5 * axle_sum(peak), peak)
    else:
        shares = drivetrain.brake_torque / vehicle.tire.radius
        shares = shares / maximum(total(shares), TINY)
    a, u = shares / peak, 2.0 * sideways * chassis.weight_share / axle_sum(grip.peak_y)
    k = 2.0 * way * chassis.pitch_transfer / axle_sum(load)
    c = 1.0 - k * near
    room = maximum(c * c - u * u, 0.0)  # (a·F)² + u² = (c + k·F)², solved for F
    root = sqrt(maximum(c * c * k * k + (a * a - k * k) * room, 0.0)) - c * k
    return least(where((a > 0.0) | (k < 0.0), room / maximum(root, 1e-15), 1e30))


@inline
def _best_gear(vehicle: VehicleParams, speed: float) -> tuple[float, int]:
    """The greatest force at the wheels, and its gear."""
    drivetrain = vehicle.drivetrain
    ratios, last = rows(drivetrain.ratios), drivetrain.ratios.count - 1
    per_radius = shaft_speed(drivetrain, 1.0 / vehicle.tire.radius)
    best, gear = -1.0, last
    for first in range(0, last + 1, 4):
        later = ratios[min(first + 1, last)], ratios[min(first + 2, last)]
        four = pack(ratios[first], later[0], later[1], ratios[min(first + 3, last)]) * per_radius
        force = engine_torque(drivetrain, speed * four) * four
        for lane in range(4):
            if force[lane] >= best:
                best, gear = force[lane], min(first + lane, last)
    return best * drivetrain.efficiency, gear + 1


@routine
def _effort(
    vehicle: VehicleParams,
    options: LapOptions,
    point: Point,
    squared: float,
    way: float,
    near: float,
) -> Effort:
    chassis, tire, drivetrain = vehicle.chassis, vehicle.tire, vehicle.drivetrain
    speed, per_radius = sqrt(squared), 1.0 / tire.radius
    shared = options.all_wheels_drive if way > 0.0 else options.ideal_brakes
    grip = _grip_limit(vehicle, point, squared, way, near, shared)
    rolling = tire.rolling_resistance + tire.rolling_resistance_speed * speed
    against = total(rolling * _loads(vehicle, point, squared, 0.0)) + chassis.drag * squared
    against = way * (against + chassis.mass * GRAVITY * point.climb)
    rotating, gear = tire.spin_inertia, 0
    if way > 0.0:
        force, gear = _best_gear(vehicle, speed)
        ratio = rows(drivetrain.ratios)[gear - 1]
        rotating = rotating + drivetrain.torque_share * (drivetrain.engine_inertia * ratio * ratio)
    else:
        force = 1e30 if shared else total(drivetrain.brake_torque * per_radius)
    by_force = (force - against) / (chassis.mass + total(rotating * per_radius * per_radius))
    by_grip = (grip - against) / chassis.mass
    if by_grip < by_force:
        return Effort(grip, by_grip, TRACTION if way > 0.0 else BRAKING_GRIP, gear)
    used = maximum(chassis.mass * by_force + against, 0.0)
    return Effort(used, by_force, POWER if way > 0.0 else BRAKES, gear)


@routine
def _sweep(
    vehicle: VehicleParams, options: LapOptions, road: Doubles, out: Doubles, start: int, way: int
) -> None:
    """Heun's rule from point to point, lowering each speed that cannot be reached."""
    steps, at, near = len(road) - 1, start, 0.0
    for count in range(2 * steps if options.closed else steps):
        to = (at + way) % steps if options.closed else at + way
        length, squared = road[at if way > 0 else to, LENGTH], out[at, SQUARED]
        here = _effort(vehicle, options, _point(road, at), squared, float(way), near)
        guess = clip(squared + 2.0 * length * here.acceleration, 0.0, out[to, SQUARED])
        there = _effort(vehicle, options, _point(road, to), guess, float(way), here.force)
        reached = maximum(squared + length * (here.acceleration + there.acceleration), 0.0)
        near, at = there.force, to
        if reached < out[to, SQUARED]:
            out[to, SQUARED], out[to, LIMIT] = reached, there.limit
        elif count >= steps - 1:
            break  # round once, and back on speeds that stand


def _solve_lap(params: Doubles, settings: Doubles, road: Doubles, out: Doubles) -> None:
    vehicle, options, last = VehicleParams(params), LapOptions(settings), len(road) - 1
    top, slowest, sideways = _top_speed(vehicle) ** 2, 0, GRAVITY
    for at in range(last + 1):
        point, cap = _point(road, at), minimum(road[at, CAP], top)
        squared = minimum(sideways / maximum(abs(point.bend), 1e-12), cap)
        for _ in range(8):
            guess, squared = squared, minimum(_cornering_limit(vehicle, point, squared), cap)
            if abs(squared - guess) < 1e-3 * squared:
                break
        if squared < cap:
            sideways = squared * abs(point.bend)
        out[at, SQUARED], out[at, LIMIT] = squared, CORNERING if squared < cap else TOP_SPEED
        if squared < out[slowest, SQUARED] and at < last:
            slowest = at
    if not options.closed:
        out[0, SQUARED] = minimum(out[0, SQUARED], options.first)
        out[last, SQUARED] = minimum(out[last, SQUARED], options.last)
    _sweep(vehicle, options, road, out, slowest if options.closed else 0, 1)
    _sweep(vehicle, options, road, out, slowest if options.closed else last, -1)
    if options.closed:
        out[last, SQUARED], out[last, LIMIT] = out[0, SQUARED], out[0, LIMIT]
    elif out[0, SQUARED] == options.first:
        out[0, LIMIT] = out[1, LIMIT]
    for at in range(last + 1):
        out[at, GEAR] = _best_gear(vehicle, sqrt(out[at, SQUARED]))[1]


_ARRAY, _TABLE = types.float64[::1], types.float64[:, ::1]
LAP = EntryPoint(_solve_lap, (_ARRAY, _ARRAY, _TABLE, _TABLE), "the lap solver")
