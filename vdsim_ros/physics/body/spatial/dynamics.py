"""The spatial body of L3 to L5: a free rigid body, four wheel travels and four spins.

The levels differ in the wheels' paths, and when more than tires meet the ground: only L5 goes on.
"""

from vdsim_ros.physics.body.clearance import meet_hull
from vdsim_ros.physics.body.halting import halt, note_strike
from vdsim_ros.physics.body.spatial.body_contact import UPRIGHT, may_touch, shell_wrench
from vdsim_ros.physics.body.spatial.corners import (
    Corners,
    angular_velocity,
    find_corners,
    linear_velocity,
    tire_loads,
)
from vdsim_ros.physics.body.spatial.equilibrium import settle
from vdsim_ros.physics.body.spatial.forces import NO_WRENCH, respond, tire_force
from vdsim_ros.physics.body.spatial.inertia import (
    Accelerations,
    gravity_in,
    keep_mobility,
    kept_mobility,
    mobility_at,
)
from vdsim_ros.physics.body.spatial.outputs import observe_body, observe_wheels
from vdsim_ros.physics.chassis.drivetrain import wheel_torques
from vdsim_ros.physics.chassis.wheel_spin import spin_wheels
from vdsim_ros.physics.ground.surface import follow_loop
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    any_lane,
    greatest,
    inline,
    maximum,
    routine,
    total,
    where,
)
from vdsim_ros.physics.numerics.elementary import atan2, wrap_angle
from vdsim_ros.physics.numerics.vectors import (
    apply,
    chosen,
    cross,
    dot,
    minus,
    plus,
    rotation_matrix,
    scaled,
    summed,
    unit,
)
from vdsim_ros.physics.params import LOOP, MESH, Surroundings, VehicleParams
from vdsim_ros.physics.state import FELL, HIT_STEP, TIPPED, Motion, VehicleState, copy_motion
from vdsim_ros.physics.tire.contact_force import Contact, advance_tires, contact_force, grip_in_step
from vdsim_ros.physics.tire.steady_curve import Grip

_OVERTURNED = 0.17  # the cosine of the tilt at which looking straight down is no use


@inline
def advance_stage(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, span: float
) -> None:
    _evaluate(vehicle, state, around, span, False)


@routine
def observe(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    copy_motion(state.now, state.start)
    _evaluate(vehicle, state, around, 0.5 * vehicle.timing.step, True)


@routine
def _evaluate(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, span: float, looking: bool
) -> None:
    """The forces at `state.now`; then either the outputs, or the motion that they make."""
    if state.halted and not looking:
        return
    start, now = state.start, state.now
    corners = find_corners(vehicle, state, around, not looking)
    load = tire_loads(vehicle, corners, corners.sinking)
    first_stage = span < vehicle.timing.step and not looking
    grip = grip_in_step(vehicle, state, load, corners.mu, first_stage)
    mobility = kept_mobility(state) if first_stage else mobility_at(vehicle, corners)
    if span == vehicle.timing.step:
        keep_mobility(state, mobility)
    contact = contact_force(vehicle, state, grip, corners.vx, corners.vy, corners.camber)
    torques = wheel_torques(vehicle, state, load, corners.vx)
    spin, fx = spin_wheels(vehicle, state, torques, contact, corners.vx, span)
    shell = NO_WRENCH
    body_low = may_touch(vehicle, corners)
    if body_low:
        shell = shell_wrench(vehicle, state, around, corners, not looking)
    fx, mz = contact.fx if looking else fx, contact.mz + load * corners.twist
    force = tire_force(corners, fx, contact.fy, load)
    spin_up = (spin - start.spin) * (1.0 / span)
    motion = respond(vehicle, state, around, corners, mobility, force, mz, torques, spin_up, shell)
    if looking:
        observe_body(vehicle, state, corners, motion)
        observe_wheels(state, corners, contact, fx, load)
        return
    _leave_feel(vehicle, state, around, corners, grip, contact, load)
    state.last_evaluation.knocked = touching = dot(shell.force, shell.force) > 0.0
    state.last_evaluation.body_low = body_low
    _check_limits(vehicle, state, around, corners, touching)
    if not state.halted:
        advance_tires(vehicle, state, grip, contact, (corners.vx, corners.vy), span)
        _move(start, now, corners, motion, spin, span)


@inline
def _move(
    start: Motion, now: Motion, corners: Corners, motion: Accelerations, spin: Lanes, span: float
) -> None:
    velocity, omega = linear_velocity(now), angular_velocity(now)
    east, north, up = apply(corners.to_map, velocity)
    now.x, now.y, now.z = start.x + span * east, start.y + span * north, start.z + span * up

    axis, half = (now.qx, now.qy, now.qz), 0.5 * span
    turn = minus(scaled(omega, now.qw), cross(omega, axis))
    x, y, z = plus((start.qx, start.qy, start.qz), scaled(turn, half))
    _set_attitude(now, x, y, z, start.qw - half * dot(axis, omega))

    ax, ay, az = minus(motion.linear, cross(omega, velocity))
    now.vx, now.vy, now.vz = start.vx + span * ax, start.vy + span * ay, start.vz + span * az
    now.roll_rate = start.roll_rate + span * motion.angular[0]
    now.pitch_rate = start.pitch_rate + span * motion.angular[1]
    now.yaw_rate = start.yaw_rate + span * motion.angular[2]
    now.travel = start.travel + span * now.travel_rate
    now.travel_rate = start.travel_rate + span * motion.travel
    now.spin, now.yaw = spin, start.yaw


@inline
def _set_attitude(now: Motion, x: float, y: float, z: float, w: float) -> None:
    """The quaternion is so nearly of unit length that a step of Newton's method makes it so."""
    scale = 1.5 - 0.5 * ((x * x + y * y) + (z * z + w * w))
    now.qx, now.qy, now.qz, now.qw = x * scale, y * scale, z * scale, w * scale


@inline
def _leave_feel(
    vehicle: VehicleParams,
    state: VehicleState,
    around: Surroundings,
    corners: Corners,
    grip: Grip,
    contact: Contact,
    load: Lanes,
) -> None:
    last_evaluation, tracking, terrain = (
        state.last_evaluation,
        state.surface_tracking,
        around.terrain,
    )
    gravity = gravity_in(corners.to_map)
    last_evaluation.hub_speed, last_evaluation.gravity_x = corners.vx, gravity[0]
    last_evaluation.grade_pull = gravity[0] - 0.25 * total(
        corners.normal[0] * dot(corners.normal, gravity)
    )
    last_evaluation.peak_x, last_evaluation.side_usage = (
        grip.peak_x,
        contact.fy * (1.0 / grip.peak_y),
    )
    last_evaluation.friction_scale, last_evaluation.sunk, last_evaluation.obstruction = (
        grip.scale,
        corners.deflection,
        0.0,
    )
    if any_lane(corners.on_ring > 0.0):
        last_evaluation.sunk = corners.deflection * abs(corners.normal[2])
        last_evaluation.obstruction = total(load * corners.normal[0])
    if terrain.kind == LOOP:
        follow_loop(terrain.loop, tracking, state.now.x, state.now.z)
    elif terrain.kind == MESH and vehicle.shell.bears:
        near = corners.deflection > -0.9 * vehicle.tire.radius
        normal = chosen(corners.on_ring > 0.0, (0.0, 0.0, 1.0), corners.normal)  # not a kerb's
        up = unit(apply(corners.to_map, summed(scaled(normal, where(near, 1.0, 0.0)))))
        tracking.up_x, tracking.up_y, tracking.up_z = up if any_lane(near) else (0.0, 0.0, 1.0)


@inline
def _check_limits(
    vehicle: VehicleParams,
    state: VehicleState,
    around: Surroundings,
    corners: Corners,
    touching: bool,
) -> None:
    if touching:
        note_strike(state)
    if corners.blocked or any_lane(corners.deflection > vehicle.tire.radius):
        halt(state, HIT_STEP)
    elif not vehicle.shell.bears and (touching or corners.to_map[2][2] < _OVERTURNED):
        halt(state, TIPPED)
    elif state.now.z < around.terrain.abyss:
        halt(state, FELL)


@inline
def skip_stage(vehicle: VehicleParams, state: VehicleState) -> None:
    now = state.now
    _set_attitude(now, now.qx, now.qy, now.qz, now.qw)


@inline
def constrain(vehicle: VehicleParams, state: VehicleState) -> None:
    """Nothing: each variable here is free."""


@inline
def catch_up(state: VehicleState) -> None:
    """Yaw follows the quaternion, without wrapping."""
    now = state.now
    east, north = 0.5 - now.qy * now.qy - now.qz * now.qz, now.qx * now.qy + now.qz * now.qw
    now.yaw += wrap_angle(atan2(north, east) - now.yaw)


@routine
def check_hull(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    """A body that is tipping, or that bears on the ground close to it, is left to its corners."""
    now, origin = state.now, (state.now.x, state.now.y, state.now.z)
    to_map = rotation_matrix(now.qx, now.qy, now.qz, now.qw)
    if to_map[2][2] < UPRIGHT or (vehicle.shell.bears and state.last_evaluation.body_low):
        return
    # The hubs count as high as on tires without load, or a hard landing would be a collision.
    risen = maximum(now.travel, 0.0) + maximum(state.last_evaluation.sunk, 0.0)
    meet_hull(vehicle, state, around, (origin, to_map), greatest(vehicle.chassis.hub_z + risen))


@inline
def place(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    settle(vehicle, state, around)
