"""The spatial body of levels L3 to L5: a free rigid body, four wheel travels and four spins.

The levels differ in the wheels' paths, and in what follows when the body itself meets the ground:
L3 and L4 halt, and L5 goes on. This module orders one evaluation of the forces and advances the
state, by textbook rigid-body and quaternion kinematics. `corners.py` finds the wheels' contacts,
`forces.py` gathers the forces, and `inertia.py` holds the equations of motion.
"""

from vdsim_ros.physics.body.clearance import check_clearance
from vdsim_ros.physics.body.halting import halt, record_ground_collision
from vdsim_ros.physics.body.spatial.body_contact import UPRIGHT, may_touch, shell_wrench
from vdsim_ros.physics.body.spatial.corners import (
    Corners,
    angular_velocity,
    find_corners,
    linear_velocity,
    tire_loads,
)
from vdsim_ros.physics.body.spatial.equilibrium import settle
from vdsim_ros.physics.body.spatial.forces import NO_WRENCH, solve_motion, tire_force
from vdsim_ros.physics.body.spatial.inertia import (
    Accelerations,
    BodyAcceleration,
    gravity_in,
    mobility_at,
)
from vdsim_ros.physics.body.spatial.kept_mobility import (
    keep_acceleration,
    keep_mobility,
    kept_mobility,
    kept_mobility_holds,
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

_OVERTURNED = 0.17  # the cosine of the tilt (80°) beyond which a downward ground query is no use


@inline
def advance_stage(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, span: float
) -> None:
    """Evaluate the forces at `state.now`, and set it to `state.start` moved on by `span`."""
    _evaluate(vehicle, state, around, span, False)


@routine
def observe(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    """Fill the body's and the wheels' outputs, without moving the vehicle."""
    copy_motion(state.now, state.start)
    _evaluate(vehicle, state, around, 0.5 * vehicle.timing.step, True)


@routine
def _evaluate(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, span: float, observing: bool
) -> None:
    """Compute the forces at `state.now`, then fill the outputs if `observing`, or else move."""
    if state.halted and not observing:
        return
    start, now = state.start, state.now
    corners = find_corners(vehicle, state, around, not observing)
    load = tire_loads(vehicle, corners, corners.sinking)
    first_stage = span < vehicle.timing.step and not observing
    grip = grip_in_step(vehicle, state, load, corners.mu, first_stage)
    contact = contact_force(vehicle, state, grip, corners.vx, corners.vy, corners.camber)
    torques = wheel_torques(vehicle, state, load, corners.vx)
    spin, fx = spin_wheels(vehicle, state, torques, contact, corners.vx, span)
    shell = NO_WRENCH
    body_low = may_touch(vehicle, corners)
    if body_low:
        shell = shell_wrench(vehicle, state, around, corners, not observing)
    fx = contact.fx if observing else fx
    mz = contact.mz + load * corners.twist
    force = tire_force(corners, fx, contact.fy, load)
    spin_up = (spin - start.spin) * (1.0 / span)
    if first_stage or kept_mobility_holds(vehicle, state):
        mobility = kept_mobility(state)
    else:
        mobility = mobility_at(vehicle, corners)
        if not observing:
            keep_mobility(state, mobility)
    motion = solve_motion(
        vehicle, state, around, corners, mobility, force, mz, torques, spin_up, shell
    )
    if observing:
        observe_body(vehicle, state, corners, motion)
        observe_wheels(state, corners, contact, fx, load)
        return
    _record_evaluation(vehicle, state, around, corners, grip, contact, load)
    without_gravity = minus(motion.linear, gravity_in(corners.to_map))
    keep_acceleration(state, BodyAcceleration(without_gravity, motion.angular))
    touching = dot(shell.force, shell.force) > 0.0
    state.last_evaluation.body_on_ground = touching
    state.last_evaluation.body_low = body_low
    _check_limits(vehicle, state, around, corners, touching)
    if not state.halted:
        advance_tires(vehicle, state, grip, contact, (corners.vx, corners.vy), span)
        _move(start, now, corners, motion, spin, span)


@inline
def _move(
    start: Motion, now: Motion, corners: Corners, motion: Accelerations, spin: Lanes, span: float
) -> None:
    """Set `now` to `start` moved on by `span`, at the present velocities and accelerations."""
    velocity, omega = linear_velocity(now), angular_velocity(now)
    east, north, up = apply(corners.to_map, velocity)
    now.x, now.y, now.z = start.x + span * east, start.y + span * north, start.z + span * up

    # The quaternion's rate is half of its product with the angular velocity.
    vector_part, half_span = (now.qx, now.qy, now.qz), 0.5 * span
    twice_rate = minus(scaled(omega, now.qw), cross(omega, vector_part))
    x, y, z = plus((start.qx, start.qy, start.qz), scaled(twice_rate, half_span))
    _set_attitude(now, x, y, z, start.qw - half_span * dot(vector_part, omega))

    ax, ay, az = minus(motion.linear, cross(omega, velocity))
    now.vx, now.vy, now.vz = start.vx + span * ax, start.vy + span * ay, start.vz + span * az
    now.roll_rate = start.roll_rate + span * motion.angular[0]
    now.pitch_rate = start.pitch_rate + span * motion.angular[1]
    now.yaw_rate = start.yaw_rate + span * motion.angular[2]
    now.travel = start.travel + span * now.travel_rate
    now.travel_rate = start.travel_rate + span * motion.travel
    now.spin = spin
    now.yaw = start.yaw  # it is set from the quaternion after each control period


@inline
def _set_attitude(now: Motion, x: float, y: float, z: float, w: float) -> None:
    """Store a quaternion that is nearly of unit length, normalised by one Newton step."""
    scale = 1.5 - 0.5 * ((x * x + y * y) + (z * z + w * w))
    now.qx, now.qy, now.qz, now.qw = x * scale, y * scale, z * scale, w * scale


@inline
def _record_evaluation(
    vehicle: VehicleParams,
    state: VehicleState,
    around: Surroundings,
    corners: Corners,
    grip: Grip,
    contact: Contact,
    load: Lanes,
) -> None:
    """Store what the next evaluation and the driver need, and which surface the vehicle is on."""
    last_evaluation, tracking = state.last_evaluation, state.surface_tracking
    terrain = around.terrain
    gravity = gravity_in(corners.to_map)
    # The part of gravity along the road's normal has an x in the axes of a pitched body.
    normal_gravity_x = 0.25 * total(corners.normal[0] * dot(corners.normal, gravity))
    last_evaluation.hub_speed = corners.vx
    last_evaluation.gravity_x = gravity[0]
    last_evaluation.grade_pull = gravity[0] - normal_gravity_x
    last_evaluation.peak_x = grip.peak_x
    last_evaluation.side_usage = contact.fy * (1.0 / grip.peak_y)
    last_evaluation.friction_scale = grip.scale
    last_evaluation.sunk = corners.deflection
    last_evaluation.obstruction = 0.0
    if any_lane(corners.on_ring > 0.0):
        last_evaluation.sunk = corners.deflection * abs(corners.normal[2])
        last_evaluation.obstruction = total(load * corners.normal[0])
    if terrain.kind == LOOP:
        follow_loop(terrain.loop, tracking, state.now.x, state.now.z)
    elif terrain.kind == MESH and vehicle.shell.supports_body:
        # Keep the mean normal under the wheels that are near the mesh. On a kerb, the body's z
        # stands for the normal.
        near = corners.deflection > -0.9 * vehicle.tire.radius
        normal = chosen(corners.on_ring > 0.0, (0.0, 0.0, 1.0), corners.normal)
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
    """Record a collision of the body, and halt a vehicle that is blocked, tipped or fallen."""
    if touching:
        record_ground_collision(state)
    if corners.blocked or any_lane(corners.deflection > vehicle.tire.radius):
        halt(state, HIT_STEP)
    elif not vehicle.shell.supports_body and (touching or corners.to_map[2][2] < _OVERTURNED):
        halt(state, TIPPED)
    elif state.now.z < around.terrain.fall_height:
        halt(state, FELL)


@inline
def after_extrapolation(vehicle: VehicleParams, state: VehicleState) -> None:
    """Normalise the quaternion, which has been extrapolated by half a step."""
    now = state.now
    _set_attitude(now, now.qx, now.qy, now.qz, now.qw)


@inline
def constrain(vehicle: VehicleParams, state: VehicleState) -> None:
    """Do nothing, since every variable of this body is free."""


@inline
def finish_period(state: VehicleState) -> None:
    """Set the yaw from the quaternion. The yaw is continuous, and does not wrap at ±π."""
    now = state.now
    # These are half of the map's x and y of the body's x axis.
    east, north = 0.5 - now.qy * now.qy - now.qz * now.qz, now.qx * now.qy + now.qz * now.qw
    now.yaw += wrap_angle(atan2(north, east) - now.yaw)


@routine
def check_ground_clearance(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings
) -> None:
    """Record a collision, and halt if need be, where sharp ground has entered the body.

    A body that is tipping, or an L5 body that is close to the ground, is left to `body_contact.py`.
    """
    now, origin = state.now, (state.now.x, state.now.y, state.now.z)
    to_map = rotation_matrix(now.qx, now.qy, now.qz, now.qw)
    if to_map[2][2] < UPRIGHT or (vehicle.shell.supports_body and state.last_evaluation.body_low):
        return
    # The hubs count as high as on tires without load, or a hard landing would be a collision.
    risen = maximum(now.travel, 0.0) + maximum(state.last_evaluation.sunk, 0.0)
    check_clearance(
        vehicle, state, around, (origin, to_map), greatest(vehicle.chassis.hub_z + risen)
    )


@inline
def place(vehicle: VehicleParams, state: VehicleState, around: Surroundings) -> None:
    """Put a new vehicle in equilibrium."""
    settle(vehicle, state, around)
