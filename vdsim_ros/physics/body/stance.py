"""How a body without suspension stands on the ground: its attitude and its wheel loads."""

from typing import NamedTuple

from vdsim_ros.physics.body.halting import halt
from vdsim_ros.physics.chassis.steering import wheel_headings
from vdsim_ros.physics.constants import GRAVITY, TINY
from vdsim_ros.physics.ground.heights import Ground, ground_at
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    any_lane,
    broadcast,
    clip,
    greatest,
    inline,
    least,
    maximum,
    routine,
    sqrt,
    total,
    where,
)
from vdsim_ros.physics.numerics.elementary import cos_sin, hypot
from vdsim_ros.physics.numerics.vectors import Matrix, Vector, cross, transposed, unit
from vdsim_ros.physics.params import ChassisParams, Surroundings, VehicleParams
from vdsim_ros.physics.round_wheel.hub_path import follow_hubs
from vdsim_ros.physics.state import HIT_STEP, SHARP_GROUND, STEER, Motion, Trend, VehicleState


class Stance(NamedTuple):
    """`base_link` on the plane through the four contact points. Vectors are in body axes."""

    height: float
    cos_yaw: float
    sin_yaw: float
    cos_pitch: float
    sin_pitch: float
    cos_roll: float
    sin_roll: float
    vz: float
    roll_rate: float
    pitch_rate: float
    gravity: tuple[float, float, float]
    ground: Ground
    grade_pull: float  # the forward part of `gravity`, less what sharp ground adds to it
    obstruction: float  # N, forward; what sharp ground adds to the force of the grade
    yaw_moment: float  # of sharp ground, about the CG


@inline
def _tilt(chassis: ChassisParams, rise: Lanes) -> tuple[float, float, float]:
    """A plane through a value at each wheel: its value at the rear axle, and its two slopes."""
    front, rear = 0.5 * (rise[0] + rise[1]), 0.5 * (rise[2] + rise[3])
    sideways = (rise[0] - rise[1]) + (rise[2] - rise[3])
    tracks = 2.0 * (chassis.wheel_y[0] + chassis.wheel_y[2])
    return rear, (front - rear) / chassis.wheelbase, sideways / tracks


@inline
def stand(vehicle: VehicleParams, state: VehicleState, around: Surroundings, keep: bool) -> Stance:
    """The ground is asked where the wheels would be if the car were level, so nothing lags.

    With `keep`, the rings that meet sharp ground move on, and a blocked one halts the vehicle.
    """
    chassis, now = vehicle.chassis, state.now
    c, s = cos_sin(now.yaw)
    ahead, left = chassis.wheel_x, chassis.wheel_y
    x, y = now.x + (c * ahead - s * left), now.y + (s * ahead + c * left)
    terrain = around.terrain
    twist, stepped = broadcast(0.0), False
    if state.nearby_ground.near:
        ground, twist, stepped = _on_sharp_ground(vehicle, state, around, x, y, c, s, keep)
    else:
        ground = ground_at(
            terrain, around.cells, x, y, state.last_evaluation.ground, chassis.height
        )
    if terrain.level:
        down = (0.0, 0.0, -GRAVITY)
        return Stance(0.0, c, s, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, down, ground, 0.0, 0.0, 0.0)

    height, grade, bank = _tilt(chassis, ground.height)
    secant = sqrt(1.0 + grade * grade)
    upright = 1.0 / sqrt(1.0 + grade * grade + bank * bank)
    cos_pitch, sin_pitch = 1.0 / secant, -grade / secant
    cos_roll, sin_roll = upright * secant, bank * upright

    # A wheel leaves that plane where the ground under it slopes differently.
    vx, vy = now.vx - now.yaw_rate * left, now.vy + now.yaw_rate * ahead
    forward, leftward = vx * cos_pitch + vy * sin_roll * sin_pitch, vy * cos_roll
    steeper = c * ground.slope_x + s * ground.slope_y - grade
    more_banked = c * ground.slope_y - s * ground.slope_x - bank
    vz, nose_up, roll_rate = _tilt(chassis, (steeper * forward + more_banked * leftward) * upright)

    # Each wheel's share of the weight rolls down the slope under that wheel, which keeps energy.
    climb_x = total(chassis.weight_share * steeper) * cos_pitch - sin_pitch
    climb_y = total(chassis.weight_share * more_banked) * cos_roll + sin_roll * cos_pitch
    obstruction = yaw_moment = 0.0
    if stepped:  # without suspension the rates over an edge would be boundless, and its loads too
        vz = nose_up = roll_rate = 0.0
        turning = twist + left * steeper - (ahead - chassis.cg_x) * more_banked
        obstruction = -total(chassis.static_load * steeper) * cos_pitch
        yaw_moment = total(chassis.static_load * turning) * cos_roll / cos_pitch
    return Stance(
        height,
        c,
        s,
        cos_pitch,
        sin_pitch,
        cos_roll,
        sin_roll,
        vz,
        roll_rate * cos_roll,
        -nose_up * cos_pitch,
        (-GRAVITY * climb_x, -GRAVITY * climb_y, -GRAVITY * upright),
        ground,
        GRAVITY * sin_pitch if stepped else -GRAVITY * climb_x,
        obstruction,
        yaw_moment,
    )


@routine
def _on_sharp_ground(
    vehicle: VehicleParams,
    state: VehicleState,
    around: Surroundings,
    x: Lanes,
    y: Lanes,
    cos_yaw: float,
    sin_yaw: float,
    keep: bool,
) -> tuple[Ground, Lanes, bool]:
    """Return the hubs' ground, its twist, and whether sharp ground is under the vehicle."""
    c, s = wheel_headings(vehicle.steering, state.controls.value[STEER])
    axle = -(sin_yaw * c + cos_yaw * s), cos_yaw * c - sin_yaw * s, broadcast(0.0)
    path = follow_hubs(vehicle, state, around, (x, y), axle, keep)
    if keep and path.in_use:
        state.nearby_ground.straddling = vehicle.chassis.wheelbase
        state.notices |= SHARP_GROUND
    if keep and path.blocked and state.placed:
        halt(state, HIT_STEP)
    return path.ground, path.twist, path.in_use or state.nearby_ground.straddling > 0.0


@inline
def last_pose(chassis: ChassisParams, state: VehicleState) -> tuple[Vector, Matrix]:
    """Return where `base_link` is, and its rotation, on the heights of the last evaluation."""
    now, (height, grade, bank) = state.now, _tilt(chassis, state.last_evaluation.ground)
    c, s = cos_sin(now.yaw)
    forward = unit((c, s, grade))
    up = unit(cross(forward, (-s, c, bank)))
    return (now.x, now.y, height), transposed((forward, cross(up, forward), up))


@inline
def to_map(stance: Stance, x: float, y: float, z: float) -> tuple[float, float, float]:
    """Turn a vector from body axes into the map's."""
    left = y * stance.cos_roll - z * stance.sin_roll
    up = y * stance.sin_roll + z * stance.cos_roll
    forward = x * stance.cos_pitch + up * stance.sin_pitch
    return (
        forward * stance.cos_yaw - left * stance.sin_yaw,
        forward * stance.sin_yaw + left * stance.cos_yaw,
        up * stance.cos_pitch - x * stance.sin_pitch,
    )


@inline
def move_pose(stance: Stance, start: Motion, now: Motion, span: float) -> None:
    """Set the pose to that of `start`, moved for `span` seconds at the present twist."""
    east, north, _ = to_map(stance, now.vx, now.vy, 0.0)
    turning = stance.pitch_rate * stance.sin_roll + now.yaw_rate * stance.cos_roll
    now.x = start.x + span * east
    now.y = start.y + span * north
    now.yaw = start.yaw + span * turning / stance.cos_pitch


@inline
def side_speed(chassis: ChassisParams, now: Motion) -> float:
    """Of the point on the ground under the CG."""
    return now.vy + now.yaw_rate * chassis.cg_x


@inline
def normal_acceleration(chassis: ChassisParams, now: Motion, stance: Stance) -> float:
    """Upward in a dip or a banked turn, downward over a crest."""
    return stance.roll_rate * side_speed(chassis, now) - stance.pitch_rate * now.vx


@inline
def body_acceleration(chassis: ChassisParams, now: Motion, stance: Stance) -> tuple[float, float]:
    """What gravity and drag alone would give. Both act at the CG."""
    gravity_x, gravity_y, _ = stance.gravity
    vy = side_speed(chassis, now)
    braking = chassis.drag / chassis.mass * hypot(now.vx, vy)
    return gravity_x - braking * now.vx, gravity_y - braking * vy


@inline
def wheel_loads(
    chassis: ChassisParams, now: Motion, stance: Stance, force_x: float, force_y: float
) -> Lanes:
    """The loads that balance gravity, downforce and the given total of the tire forces."""
    weight = chassis.mass * (normal_acceleration(chassis, now, stance) - stance.gravity[2])
    load = weight * chassis.weight_share + now.vx * now.vx * chassis.downforce
    load = load + (force_x * chassis.pitch_transfer + force_y * chassis.roll_transfer)
    if any_lane((load < 0.0) | (stance.ground.valid < 1.0)):
        return _shed_load(load, chassis.warp, stance.ground.valid)
    return load


@routine
def _shed_load(load: Lanes, warp: Lanes, valid: Lanes) -> Lanes:
    """Give the load of a lifted or unsupported wheel to the others.

    Three wheels still balance both moments. With fewer a real car would tip; the sum is kept.
    """
    to_zero = -load / warp
    lowest = greatest(where((warp > 0.0) | (valid < 1.0), to_zero, -1e30))
    highest = least(where((warp < 0.0) | (valid < 1.0), to_zero, 1e30))
    twist = clip(0.0, lowest, highest) if lowest <= highest else 0.5 * (lowest + highest)
    twisted = load + twist * warp
    carried: Lanes = valid * where(twisted > 1e-6, twisted, 0.0)
    if total(carried) == 0.0:
        carried = valid
    scale: float = maximum(total(load), 0.0) / maximum(total(carried), TINY)
    return carried * scale


@inline
def follow(trend: Trend, value: float) -> None:
    """Predict the value half a step on, without lag for a ramp.

    Loads depend on forces and forces on loads. Plain extrapolation from two values would make
    that loop unstable once mu · CG height / wheelbase passes 1/3; these gains allow 2.2.
    """
    error = value - trend.value
    trend.change = trend.change + 0.125 * error
    trend.value = trend.value + 0.5 * error + trend.change
