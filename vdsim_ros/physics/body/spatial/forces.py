"""The external forces on the spatial body, gathered for its equations of motion.

Drag and downforce grow with the square of the speed, and each spinning wheel is a gyroscope, as in
textbook mechanics. The treatment of the engine's inertia is our own approximation.
"""

from vdsim_ros.physics.body.spatial.corners import Corners, angular_velocity, velocity_at
from vdsim_ros.physics.body.spatial.guide_rail import rail_forces
from vdsim_ros.physics.body.spatial.inertia import (
    Accelerations,
    Mobility,
    Wrench,
    accelerations,
    add_wrenches,
)
from vdsim_ros.physics.body.spatial.kept_mobility import last_acceleration
from vdsim_ros.physics.chassis.drivetrain import WheelTorques, shaft_torque
from vdsim_ros.physics.jit.lanes import Lanes, axle_sum, inline, sqrt, total
from vdsim_ros.physics.numerics.vectors import Vector, cross, dot, minus, plus, scaled
from vdsim_ros.physics.params import ChassisParams, Surroundings, VehicleParams
from vdsim_ros.physics.state import Motion, VehicleState

NO_WRENCH = Wrench((0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


@inline
def air_wrench(chassis: ChassisParams, now: Motion) -> Wrench:
    """Return the wrench of drag at the CG, and of downforce on the body above each axle."""
    center = chassis.cg_x, 0.0, chassis.cg_z
    velocity = velocity_at(now, center)
    drag = scaled(velocity, -chassis.drag * sqrt(dot(velocity, velocity)))
    downforce = now.vx * now.vx * chassis.downforce
    downforce_wrench = Wrench(
        (0.0, 0.0, -total(downforce)), (0.0, total(downforce * chassis.wheel_x), 0.0)
    )
    return add_wrenches(Wrench(drag, cross(center, drag)), downforce_wrench)


@inline
def tire_force(corners: Corners, fx: Lanes, fy: Lanes, load: Lanes) -> Vector:
    """Return each tire's force in body axes, from its components in the contact frame."""
    tangential = plus(scaled(corners.forward, fx), scaled(corners.left, fy))
    return plus(tangential, scaled(corners.normal, load))


@inline
def solve_motion(
    vehicle: VehicleParams,
    state: VehicleState,
    around: Surroundings,
    corners: Corners,
    mobility: Mobility,
    force: Vector,
    mz: Lanes,
    torques: WheelTorques,
    spin_up: Lanes,
    shell: Wrench,
) -> Accelerations:
    """Return the accelerations under the tires' `force` and `mz`, the air and the `shell`.

    `spin_up` is each wheel's angular acceleration about its axle, in rad/s². Drive and brake
    torques are internal to the vehicle, so the body gets the reaction to the change in the wheels'
    angular momentum.
    """
    now, inertia = state.now, vehicle.tire.spin_inertia
    if around.terrain.loop.rail_guide:
        force = plus(force, rail_forces(vehicle, state, around.terrain.loop, corners))
    gyroscopic = scaled(cross(angular_velocity(now), corners.axle), inertia * now.spin)
    reaction = plus(scaled(corners.axle, inertia * spin_up), gyroscopic)
    torque = minus(scaled(corners.normal, mz), reaction)
    body = add_wrenches(air_wrench(vehicle.chassis, now), shell)
    # Through a differential, the engine resists only a change in the axle's mean spin. Where travel
    # turns the wheels, using each wheel's own would excite the two to hop alternately.
    if not vehicle.drivetrain.independent:
        spin_up = 0.5 * axle_sum(spin_up)
    shaft = shaft_torque(torques, now.spin, spin_up)
    guess = last_acceleration(state)
    return accelerations(vehicle, now, corners, mobility, force, torque, shaft, body, guess)
