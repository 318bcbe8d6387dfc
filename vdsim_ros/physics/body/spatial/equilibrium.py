"""Spawning the spatial body with its attitude, travels and tire deflections in equilibrium.

The method is textbook dynamic relaxation: height, roll, pitch and the travels move under their own
accelerations, heavily damped and while no simulated time passes. The x, y and yaw stay fixed. The
gains, and the search alongside for the tire forces that hold a vehicle at rest, are our own.
"""

from vdsim_ros.physics.body.spatial.corners import Corners, find_corners, tire_loads
from vdsim_ros.physics.body.spatial.forces import NO_WRENCH, air_wrench, solve_motion, tire_force
from vdsim_ros.physics.body.spatial.inertia import (
    Accelerations,
    gravity_in,
    mobility_at,
)
from vdsim_ros.physics.body.spatial.kept_mobility import keep_mobility
from vdsim_ros.physics.body.stance import find_stance, to_map
from vdsim_ros.physics.chassis.drivetrain import roll_rigidly, wheel_torques
from vdsim_ros.physics.chassis.steering_gear import settle_steering_gear
from vdsim_ros.physics.constants import GRAVITY, TINY
from vdsim_ros.physics.ground.surface import follow_loop
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    any_lane,
    broadcast,
    clip,
    copysign,
    greatest,
    inline,
    maximum,
    pack,
    routine,
    total,
)
from vdsim_ros.physics.numerics.elementary import angle_of
from vdsim_ros.physics.numerics.vectors import (
    Vector,
    apply,
    chosen,
    dot,
    minus,
    quaternion,
    scaled,
    summed,
    transposed,
)
from vdsim_ros.physics.params import LOOP, Surroundings, VehicleParams
from vdsim_ros.physics.round_wheel.ring import rings_in_use
from vdsim_ros.physics.state import Motion, VehicleState
from vdsim_ros.physics.tire.contact_force import grip_in_step, preload_tires
from vdsim_ros.physics.tire.preloading import preload_turning

_LEAST_ITERATIONS, _MOST_ITERATIONS = 500, 20_000
_MOMENTUM = 0.98  # the share of each rate that is kept from one iteration to the next
_HOLD_GAIN = 0.05  # the share of the holding forces' error that an iteration corrects
# On the flank of an edge the holding forces also lift the wheel, which would feed an oscillation.
_EDGE_MOMENTUM, _EDGE_HOLD_GAIN = 0.8, 0.01
_SETTLED = 1e-10  # m/s²; smaller accelerations count as equilibrium
_TIPPING = 0.3  # rad from the ground's own attitude; there is no equilibrium beyond it


@routine
def _corners(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> Corners:
    """Call `find_corners` through one compiled copy for this module."""
    return find_corners(vehicle, state, around, True)


@inline
def _set_pose(now: Motion, height: float, roll: float, pitch: float, travel: Lanes) -> None:
    now.z, now.travel = height, travel
    now.qx, now.qy, now.qz, now.qw = quaternion(roll, pitch, now.yaw)


@routine
def settle(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    """Put a new vehicle in equilibrium on the ground, with its velocity along the surface.

    A vehicle that would tip over is left at the ground's own attitude.
    """
    now, span = state.now, vehicle.timing.settling_step
    zero = broadcast(0.0)
    now.vy, now.vz, turn_rate = now.vy if state.starts_turning else 0.0, 0.0, now.yaw_rate
    stance = find_stance(vehicle, state, around, False)
    if around.terrain.kind == LOOP:
        state.surface_tracking.loop_angle = 0.0
        follow_loop(around.terrain.loop, state.surface_tracking, now.x, 0.0)
    roll = angle_of(stance.cos_roll, stance.sin_roll)
    pitch = angle_of(stance.cos_pitch, stance.sin_pitch)
    pose = first_pose = pack(stance.height, roll, pitch, 0.0)
    travel = pose_rate = travel_rate = zero
    hold = (0.0, 0.0, 0.0)
    for iteration in range(_MOST_ITERATIONS):
        _set_pose(now, pose[0], pose[1], pose[2], travel)
        motion, hold = _load_tires(vehicle, state, around, hold)
        pose_acceleration = pack(motion.linear[2], motion.angular[0], motion.angular[1], 0.0)
        residual = greatest(abs(pose_acceleration) + abs(motion.travel))
        if residual < _SETTLED and iteration > _LEAST_ITERATIONS:
            break
        momentum = _EDGE_MOMENTUM if any_lane(rings_in_use(state.rings) > 0.0) else _MOMENTUM
        pose_rate = momentum * pose_rate + span * pose_acceleration
        travel_rate = momentum * travel_rate + span * motion.travel
        pose, travel = pose + span * pose_rate, travel + span * travel_rate
        if abs(pose[1] - roll) > _TIPPING or abs(pose[2] - pitch) > _TIPPING:
            _set_pose(now, first_pose[0], roll, pitch, zero)
            _load_tires(vehicle, state, around, hold)
            break

    # Make the velocity parallel to the ground. On an edge, the stance's plane gives the normal.
    corners = _corners(vehicle, state, around)
    plane_normal = apply(transposed(corners.to_map), to_map(stance, 0.0, 0.0, 1.0))
    normal = summed(chosen(corners.on_ring > 0.0, plane_normal, corners.normal))
    now.vz = -(now.vx * normal[0] + now.vy * normal[1]) / maximum(normal[2], 1.0)
    if state.starts_turning:  # the vehicle turns about the ground's normal, not about its own z
        now.roll_rate, now.pitch_rate, _ = scaled(normal, turn_rate / maximum(normal[2], 1.0))


@routine
def _load_tires(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, hold: Vector
) -> tuple[Accelerations, Vector]:
    """Set the tires' stored forces and the spins for the present pose.

    Return the accelerations, and a better `hold`. That is the estimate of what holds the vehicle at
    rest: the total force along the wheels, that across them, and the side force of a couple between
    the axles, all in N.
    """
    chassis, tire = vehicle.chassis, vehicle.tire
    now, last_evaluation = state.now, state.last_evaluation
    zero = broadcast(0.0)
    corners = _corners(vehicle, state, around)
    load = tire_loads(vehicle, corners, zero)
    grip = grip_in_step(vehicle, state, load, corners.mu, False)
    torques = wheel_torques(vehicle, state, load, corners.vx)
    share = load / maximum(total(load), TINY)
    brakes = torques.friction / tire.radius
    fx = clip(share * hold[0], -brakes, brakes)
    fy = share * hold[1] + pack(1, 1, -1, -1) * hold[2]
    if now.vx != 0.0:
        weight_x = chassis.mass * gravity_in(corners.to_map)[0]
        external_force = weight_x + air_wrench(chassis, now).force[0]
        fx = roll_rigidly(vehicle, torques, copysign(1.0, now.vx), grip.peak_x, external_force)[1]
    if state.starts_turning:
        fx, fy = preload_turning(tire, grip, now, (corners.vx, corners.vy), corners.camber, fx)
    else:
        fx, fy = preload_tires(tire, grip, now, corners.vx, fx, fy)
    last_evaluation.hub_speed = corners.vx
    last_evaluation.gravity_x = gravity_in(corners.to_map)[0]
    last_evaluation.peak_x = grip.peak_x
    last_evaluation.friction_scale = grip.scale
    last_evaluation.fx, last_evaluation.fy = fx, fy
    if vehicle.steering.gear.in_use:
        settle_steering_gear(vehicle, state)
    force = tire_force(corners, fx, fy, load)
    mz = load * corners.twist
    mobility = mobility_at(vehicle, corners)
    keep_mobility(state, mobility)
    motion = solve_motion(
        vehicle, state, around, corners, mobility, force, mz, torques, zero, NO_WRENCH
    )
    return motion, _improved_hold(vehicle, corners, motion, hold)


@inline
def _improved_hold(
    vehicle: VehicleParams, corners: Corners, motion: Accelerations, hold: Vector
) -> Vector:
    """Move the holding forces a little toward those that leave no acceleration along the ground."""
    chassis, on_ring = vehicle.chassis, corners.on_ring > 0.0
    forward = summed(chosen(on_ring, (1.0, 0.0, 0.0), corners.forward))
    left = summed(chosen(on_ring, (0.0, 1.0, 0.0), corners.left))
    # The quarters make means of `forward` and `left`, which are sums over four wheels.
    unbalanced = (
        0.25 * chassis.mass * dot(motion.center, forward),
        0.25 * chassis.mass * dot(motion.center, left),
        0.25 * chassis.inertia_yaw / chassis.wheelbase * motion.angular[2],
    )
    gain = _EDGE_HOLD_GAIN if any_lane(on_ring) else _HOLD_GAIN
    x, y, couple = minus(hold, scaled(unbalanced, gain))
    limit = 2.0 * chassis.mass * GRAVITY  # it bounds the estimate where the vehicle cannot be held
    return clip(x, -limit, limit), clip(y, -limit, limit), clip(couple, -0.02 * limit, 0.02 * limit)
