"""The lap solver: the fastest speeds along a road, for a vehicle that is always in a steady state.

Each bend sets a limit; a pass forward finds how fast the vehicle can get, and a pass backward how
fast it may be and still brake in time. That is the usual quasi-steady method. The limits of grip
that it uses are our own, and rest on the friction ellipse and on quasi-static load transfer.

Speeds are squared throughout, which makes them linear in the distance at a steady acceleration.
`sim/vehicle/lap_solver.py` is the interface for Python.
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

# The columns of a road: the distance to the next point, the curvature, the rise per metre ahead
# and to the left, the vertical curvature, the friction factor, and the greatest squared speed.
LENGTH, BEND, GRADE, BANK, DIP, MU, CAP = range(7)
# The columns of a result: the squared speed, what limits it, and the gear.
SQUARED, LIMIT, GEAR = range(3)
CORNERING, TRACTION, POWER, BRAKING_GRIP, BRAKES, TOP_SPEED = range(6)  # the values of LIMIT


class LapOptions(Record):
    """How a lap starts and ends, and which limits are idealised. A flag is 1 or 0."""

    closed: int  # flag: a flying lap, whose last point is the first again
    first: float  # (m/s)², the greatest squared speed at the start of any other lap
    last: float  # (m/s)², the same at its end
    all_wheels_drive: int  # flag: the whole vehicle's grip drives, not that of the driven axles
    ideal_brakes: int  # flag: the whole vehicle's grip brakes, whatever the balance and torque


class RoadPoint(NamedTuple):
    """One point of a road, in the axes of its surface."""

    bend: float  # 1/m, the curvature within the surface, positive to the left
    climb: float  # the sine of the grade
    side: float  # m/s², gravity to the right
    normal: float  # m/s², gravity into the road
    dip: float  # 1/m, the road's curvature toward its normal
    mu: float  # the friction factor


class Effort(NamedTuple):
    """The hardest driving or braking that is possible at one point and speed."""

    force: float  # N, of all tires together, along the road; never negative
    acceleration: float  # m/s², in the direction of the pass
    limit: int  # TRACTION, POWER, BRAKING_GRIP or BRAKES
    gear: int  # 0 while braking


@inline
def _point(road: Doubles, index: int) -> RoadPoint:
    bend, grade, bank = road[index, BEND], road[index, GRADE], road[index, BANK]
    cos_grade, cos_bank = 1.0 / sqrt(1.0 + grade * grade), 1.0 / sqrt(1.0 + bank * bank)
    side, normal = GRAVITY * bank * cos_bank * cos_grade, GRAVITY * cos_bank * cos_grade
    dip = road[index, DIP] - bend * bank * cos_bank
    return RoadPoint(bend * cos_bank, grade * cos_grade, side, normal, dip, road[index, MU])


@inline
def _loads(vehicle: VehicleParams, point: RoadPoint, speed_squared: float, forward: float) -> Lanes:
    """Return the wheel loads in N, while the tires together push with the force `forward`."""
    chassis = vehicle.chassis
    weight = chassis.mass * (point.normal + point.dip * speed_squared)
    load = weight * chassis.weight_share + speed_squared * chassis.downforce
    load = maximum(load + forward * chassis.pitch_transfer, 1e-3 * chassis.static_load)
    shift = chassis.mass * (point.bend * speed_squared + point.side) * chassis.roll_transfer
    result: Lanes = load + clip(shift, -load, load)
    return result


@inline
def _top_speed(vehicle: VehicleParams) -> float:
    """Return the speed in m/s at which the rev limiter starts to act in the highest gear."""
    drivetrain = vehicle.drivetrain
    ratio = rows(drivetrain.ratios)[drivetrain.ratios.count - 1]
    per_radius = shaft_speed(drivetrain, 1.0 / vehicle.tire.radius)
    top: float = (1.0 - REV_FADE) * drivetrain.rev_limit / (ratio * per_radius)
    return top


@inline
def _cornering_limit(vehicle: VehicleParams, point: RoadPoint, speed_squared: float) -> float:
    """Return the squared speed at which the first axle slides or the vehicle tips.

    The tires' friction is taken at the loads of `speed_squared`, so the caller iterates.
    """
    chassis, turn_sign = vehicle.chassis, copysign(1.0, point.bend)
    load = _loads(vehicle, point, speed_squared, 0.0)
    friction = axle_sum(tire_grip(vehicle.tire, load, point.mu).peak_y) / axle_sum(load)
    friction = minimum(friction, abs(chassis.wheel_y) / maximum(chassis.cg_z, TINY))
    load_gain = point.dip + chassis.downforce / (chassis.mass * chassis.weight_share)
    grip_at_rest = friction * point.normal
    # Some grip is always left, so that a steep adverse bank does not stop the vehicle.
    spare = maximum(grip_at_rest - turn_sign * point.side, 0.1 * grip_at_rest)
    return least(spare / maximum(abs(point.bend) - friction * load_gain, 1e-12))


@routine
def _grip_limit(
    vehicle: VehicleParams,
    point: RoadPoint,
    speed_squared: float,
    direction: float,
    force_guess: float,
    pooled: int,
) -> float:
    """Return the greatest force along the road that keeps each tire in its friction ellipse.

    `direction` is 1 for driving and -1 for braking. Grip is taken as linear in the load that the
    force transfers, about `force_guess`. With `pooled`, all tires share one ellipse.
    """
    chassis, drivetrain = vehicle.chassis, vehicle.drivetrain
    load = _loads(vehicle, point, speed_squared, direction * force_guess)
    grip = tire_grip(vehicle.tire, load, point.mu)
    side_force = chassis.mass * abs(point.bend * speed_squared + point.side)
    if pooled:
        used = side_force / total(grip.peak_y)
        whole: float = total(grip.peak_x) * sqrt(maximum(1.0 - used * used, 0.0))
        return whole
    peak, shares = grip.peak_x, drivetrain.torque_share
    if direction > 0.0:
        coupled = drivetrain.lock_preload + drivetrain.lock_share > 0.0
        peak = where(coupled, 0.5 * axle_sum(peak), peak)
    else:
        shares = drivetrain.brake_torque / vehicle.tire.radius
        shares = shares / maximum(total(shares), TINY)
    # Under a force F, a tire uses a·F of its grip along the wheel and u across it, while load
    # transfer scales that grip by c + k·F.
    a = shares / peak
    u = 2.0 * side_force * chassis.weight_share / axle_sum(grip.peak_y)
    k = 2.0 * direction * chassis.pitch_transfer / axle_sum(load)
    c = 1.0 - k * force_guess
    spare = maximum(c * c - u * u, 0.0)  # (a·F)² + u² = (c + k·F)², solved for F
    root = sqrt(maximum(c * c * k * k + (a * a - k * k) * spare, 0.0)) - c * k
    return least(where((a > 0.0) | (k < 0.0), spare / maximum(root, 1e-15), 1e30))


@inline
def _best_gear(vehicle: VehicleParams, speed: float) -> tuple[float, int]:
    """Return the greatest drive force in N at a speed, and its gear. Gears are tried in fours."""
    drivetrain = vehicle.drivetrain
    ratios, last = rows(drivetrain.ratios), drivetrain.ratios.count - 1
    per_radius = shaft_speed(drivetrain, 1.0 / vehicle.tire.radius)
    best, gear = -1.0, last
    for first in range(0, last + 1, 4):
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        gearing = pack(ratios[first], ratios[second], ratios[third], ratios[fourth]) * per_radius
        force = engine_torque(drivetrain, speed * gearing) * gearing
        for lane in range(4):
            if force[lane] >= best:
                best, gear = force[lane], min(first + lane, last)
    return best * drivetrain.efficiency, gear + 1


@routine
def _effort(
    vehicle: VehicleParams,
    options: LapOptions,
    point: RoadPoint,
    speed_squared: float,
    direction: float,
    force_guess: float,
) -> Effort:
    """Return the hardest driving (`direction` 1) or braking (-1) that grip and torque allow."""
    chassis, tire, drivetrain = vehicle.chassis, vehicle.tire, vehicle.drivetrain
    speed, per_radius = sqrt(speed_squared), 1.0 / tire.radius
    pooled = options.all_wheels_drive if direction > 0.0 else options.ideal_brakes
    grip = _grip_limit(vehicle, point, speed_squared, direction, force_guess, pooled)
    rolling = tire.rolling_resistance + tire.rolling_resistance_speed * speed
    rolling_force = total(rolling * _loads(vehicle, point, speed_squared, 0.0))
    resistance = rolling_force + chassis.drag * speed_squared
    resistance = direction * (resistance + chassis.mass * GRAVITY * point.climb)
    rotating, gear = tire.spin_inertia, 0
    if direction > 0.0:
        force, gear = _best_gear(vehicle, speed)
        ratio = rows(drivetrain.ratios)[gear - 1]
        rotating = rotating + drivetrain.torque_share * (drivetrain.engine_inertia * ratio * ratio)
    else:
        force = 1e30 if pooled else total(drivetrain.brake_torque * per_radius)
    by_force = (force - resistance) / (chassis.mass + total(rotating * per_radius * per_radius))
    by_grip = (grip - resistance) / chassis.mass
    if by_grip < by_force:
        return Effort(grip, by_grip, TRACTION if direction > 0.0 else BRAKING_GRIP, gear)
    used = maximum(chassis.mass * by_force + resistance, 0.0)
    return Effort(used, by_force, POWER if direction > 0.0 else BRAKES, gear)


@routine
def _sweep(
    vehicle: VehicleParams,
    options: LapOptions,
    road: Doubles,
    out: Doubles,
    start: int,
    direction: int,
) -> None:
    """Make one pass along the road by Heun's rule, and lower each speed that cannot be reached.

    `direction` is 1 for the pass forward and -1 for the pass backward.
    """
    steps, index, force_guess = len(road) - 1, start, 0.0
    for count in range(2 * steps if options.closed else steps):
        next_index = (index + direction) % steps if options.closed else index + direction
        length = road[index if direction > 0 else next_index, LENGTH]
        speed_squared = out[index, SQUARED]
        point, next_point = _point(road, index), _point(road, next_index)
        here = _effort(vehicle, options, point, speed_squared, float(direction), force_guess)
        guess = speed_squared + 2.0 * length * here.acceleration
        guess = clip(guess, 0.0, out[next_index, SQUARED])
        there = _effort(vehicle, options, next_point, guess, float(direction), here.force)
        reached = maximum(speed_squared + length * (here.acceleration + there.acceleration), 0.0)
        force_guess, index = there.force, next_index
        if reached < out[next_index, SQUARED]:
            out[next_index, SQUARED], out[next_index, LIMIT] = reached, there.limit
        elif count >= steps - 1:
            break  # the pass has gone round once, and has met speeds that it does not change


def _solve_lap(params: Doubles, settings: Doubles, road: Doubles, out: Doubles) -> None:
    """Fill `out` with a row for each point of `road`: the squared speed, its limit and the gear."""
    vehicle, options, last = VehicleParams(params), LapOptions(settings), len(road) - 1
    top, slowest = _top_speed(vehicle) ** 2, 0
    lateral_guess = GRAVITY  # m/s²; each bend's iteration starts from the last bend's result
    for index in range(last + 1):
        point, cap = _point(road, index), minimum(road[index, CAP], top)
        speed_squared = minimum(lateral_guess / maximum(abs(point.bend), 1e-12), cap)
        for _ in range(8):
            guess = speed_squared
            speed_squared = minimum(_cornering_limit(vehicle, point, guess), cap)
            if abs(speed_squared - guess) < 1e-3 * speed_squared:
                break
        if speed_squared < cap:
            lateral_guess = speed_squared * abs(point.bend)
        out[index, SQUARED] = speed_squared
        out[index, LIMIT] = CORNERING if speed_squared < cap else TOP_SPEED
        if speed_squared < out[slowest, SQUARED] and index < last:
            slowest = index
    if not options.closed:
        out[0, SQUARED] = minimum(out[0, SQUARED], options.first)
        out[last, SQUARED] = minimum(out[last, SQUARED], options.last)
    _sweep(vehicle, options, road, out, slowest if options.closed else 0, 1)
    _sweep(vehicle, options, road, out, slowest if options.closed else last, -1)
    if options.closed:
        out[last, SQUARED], out[last, LIMIT] = out[0, SQUARED], out[0, LIMIT]
    elif out[0, SQUARED] == options.first:
        out[0, LIMIT] = out[1, LIMIT]
    for index in range(last + 1):
        out[index, GEAR] = _best_gear(vehicle, sqrt(out[index, SQUARED]))[1]


_ARRAY, _TABLE = types.float64[::1], types.float64[:, ::1]
LAP = EntryPoint(_solve_lap, (_ARRAY, _ARRAY, _TABLE, _TABLE), "the lap solver")
