"""Spawning the spatial body: attitude, travels and tire deflections in equilibrium together.

Height, roll, pitch and the travels are let go under their own accelerations, heavily damped and
outside of time, while x, y and yaw stay. At rest, the tires' holding forces are found alongside.
"""

from vdsim_ros.physics.body.spatial.corners import Corners, find_corners, tire_loads
from vdsim_ros.physics.body.spatial.forces import NO_WRENCH, air_wrench, respond, tire_force
from vdsim_ros.physics.body.spatial.inertia import (
    Accelerations,
    gravity_in,
    keep_mobility,
    mobility_at,
)
from vdsim_ros.physics.body.stance import stand, to_map
from vdsim_ros.physics.chassis.drivetrain import roll_rigidly, wheel_torques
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

_ITERATIONS, _MOMENTUM, _HOLD_GAIN = 20_000, 0.98, 0.05
# On the flank of an edge the holding forces also lift the wheel, which would feed an oscillation.
_EDGE_MOMENTUM, _EDGE_HOLD_GAIN = 0.8, 0.01
_SETTLED = 1e-10  # m/s²
_TIPPING = 0.3  # rad from the ground's own attitude; there is no equilibrium beyond it


@routine
def _corners(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> Corners:
    return find_corners(vehicle, state, around, True)


@inline
def _set_pose(now: Motion, height: float, roll: float, pitch: float, travel: Lanes) -> None:
    now.z, now.travel = height, travel
    now.qx, now.qy, now.qz, now.qw = quaternion(roll, pitch, now.yaw)


@routine
def settle(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    now, zero, span = state.now, broadcast(0.0), vehicle.timing.settling_step
    now.vy = now.vz = 0.0
    stance = stand(vehicle, state, around, False)
    if around.terrain.kind == LOOP:
        state.surface_tracking.loop_angle = 0.0
        follow_loop(around.terrain.loop, state.surface_tracking, now.x, 0.0)
    roll, pitch = (
        angle_of(stance.cos_roll, stance.sin_roll),
        angle_of(stance.cos_pitch, stance.sin_pitch),
    )
    pose = first = pack(stance.height, roll, pitch, 0.0)
    travel = pose_rate = travel_rate = zero
    hold = (0.0, 0.0, 0.0)
    for iteration in range(_ITERATIONS):
        _set_pose(now, pose[0], pose[1], pose[2], travel)
        motion, hold = _load_tires(vehicle, state, around, hold)
        urge = pack(motion.linear[2], motion.angular[0], motion.angular[1], 0.0)
        if greatest(abs(urge) + abs(motion.travel)) < _SETTLED and iteration > 500:
            break
        momentum = _EDGE_MOMENTUM if any_lane(rings_in_use(state.rings) > 0.0) else _MOMENTUM
        pose_rate = momentum * pose_rate + span * urge
        travel_rate = momentum * travel_rate + span * motion.travel
        pose, travel = pose + span * pose_rate, travel + span * travel_rate
        if abs(pose[1] - roll) > _TIPPING or abs(pose[2] - pitch) > _TIPPING:
            _set_pose(now, first[0], roll, pitch, zero)
            _load_tires(vehicle, state, around, hold)
            break

    corners = _corners(vehicle, state, around)
    overall = apply(transposed(corners.to_map), to_map(stance, 0.0, 0.0, 1.0))  # not an edge's
    normal = summed(chosen(corners.on_ring > 0.0, overall, corners.normal))
    now.vz = -(now.vx * normal[0] + now.vy * normal[1]) / maximum(normal[2], 1.0)  # on the ground


@routine
def _load_tires(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, hold: Vector
) -> tuple[Accelerations, Vector]:
    """Set the tires' stored forces and the spins for this pose, and say how it would move.

    `hold` is the force along and across the wheels and the couple between the axles, so far.
    """
    chassis, tire, now, last_evaluation = (
        vehicle.chassis,
        vehicle.tire,
        state.now,
        state.last_evaluation,
    )
    corners, zero = _corners(vehicle, state, around), broadcast(0.0)
    load = tire_loads(vehicle, corners, zero)
    grip, torques = (
        grip_in_step(vehicle, state, load, corners.mu, False),
        wheel_torques(vehicle, state, load, corners.vx),
    )
    share, brakes = load / maximum(total(load), TINY), torques.friction / tire.radius
    fx, fy = clip(share * hold[0], -brakes, brakes), share * hold[1] + pack(1, 1, -1, -1) * hold[2]
    if now.vx != 0.0:
        outside = chassis.mass * gravity_in(corners.to_map)[0] + air_wrench(chassis, now).force[0]
        fx = roll_rigidly(vehicle, torques, copysign(1.0, now.vx), grip.peak_x, outside)[1]
    fx, fy = preload_tires(tire, grip, now, corners.vx, fx, fy)
    last_evaluation.hub_speed, last_evaluation.gravity_x = corners.vx, gravity_in(corners.to_map)[0]
    (
        last_evaluation.peak_x,
        last_evaluation.friction_scale,
        last_evaluation.fx,
        last_evaluation.fy,
    ) = grip.peak_x, grip.scale, fx, fy
    force, twist = tire_force(corners, fx, fy, load), load * corners.twist
    mobility = mobility_at(vehicle, corners)
    keep_mobility(state, mobility)
    motion = respond(
        vehicle, state, around, corners, mobility, force, twist, torques, zero, NO_WRENCH
    )
    return motion, _firmer(vehicle, corners, motion, hold)


@inline
def _firmer(
    vehicle: VehicleParams, corners: Corners, motion: Accelerations, hold: Vector
) -> Vector:
    """Move the holding forces a little toward those that leave no acceleration along the ground."""
    chassis, on_ring = vehicle.chassis, corners.on_ring > 0.0
    forward = summed(chosen(on_ring, (1.0, 0.0, 0.0), corners.forward))
    left = summed(chosen(on_ring, (0.0, 1.0, 0.0), corners.left))
    lacking = (
        0.25 * chassis.mass * dot(motion.center, forward),
        0.25 * chassis.mass * dot(motion.center, left),
        0.25 * chassis.inertia_yaw / chassis.wheelbase * motion.angular[2],
    )
    x, y, couple = minus(
        hold, scaled(lacking, _EDGE_HOLD_GAIN if any_lane(on_ring) else _HOLD_GAIN)
    )
    most = 2.0 * chassis.mass * GRAVITY
    return clip(x, -most, most), clip(y, -most, most), clip(couple, -0.02 * most, 0.02 * most)
