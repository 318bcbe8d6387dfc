"""Contact between the ground and the shell of the spatial body, as in a rollover.

The shell is twelve points: the roof's corners, the body's corners at half height, and the hubs'
outer faces. It has no points underneath, or a nose would dig into a loop. Each point has a textbook
penalty contact with Coulomb friction. The choice of points and the limit on their depth are our
own.
"""

from vdsim_ros.physics.body.halting import halt
from vdsim_ros.physics.body.spatial.corners import Corners, in_map, velocity_at
from vdsim_ros.physics.body.spatial.inertia import Wrench, add_wrenches, wrench_of
from vdsim_ros.physics.constants import TINY
from vdsim_ros.physics.ground.surface import surface_near
from vdsim_ros.physics.jit.lanes import (
    any_lane,
    broadcast,
    inline,
    maximum,
    minimum,
    routine,
    sqrt,
    where,
)
from vdsim_ros.physics.numerics.vectors import Vector, apply, dot, minus, plus, scaled, transposed
from vdsim_ros.physics.params import Surroundings, VehicleParams
from vdsim_ros.physics.state import HIT_STEP, BodyContactState, VehicleState

BODY_FRICTION = 0.5  # the shell's friction, as a share of the road's mu
UPRIGHT = 0.87  # the cosine of the tilt up to which `body/clearance.py` judges sharp ground
_DEPTH_CATCH_UP = 0.2  # m/s by which a point's depth may grow faster than its own motion explains
_ROOF_MARGIN = 0.15  # of the body's height; the ground there may leave the plane under the wheel
_NEAR = 0.2  # of the tire's radius; a point that is nearer to the ground may touch it
_DEEPEST = 0.05  # of the body's height; a point that is found deeper has run into a step


@inline
def _shell_points(vehicle: VehicleParams, corners: Corners) -> tuple[Vector, Vector, Vector]:
    """Return the shell's points in `base_link`: on the roof, at half height and on the hubs."""
    shell = vehicle.shell
    roof = broadcast(vehicle.chassis.height)
    hubs = plus(corners.hub, scaled(corners.axle, shell.hub_face))
    return (shell.x, shell.y, roof), (shell.x, shell.y, 0.5 * roof), hubs


@inline
def may_touch(vehicle: VehicleParams, corners: Corners) -> bool:
    """Tell whether the shell is near enough to the ground that its contact must be computed.

    Each corner is judged by the ground's plane under its wheel, which costs no query of the ground.
    """
    roof, waist, hubs = _shell_points(vehicle, corners)
    normal, margin = corners.normal, _ROOF_MARGIN * vehicle.chassis.height
    lowest = minimum(minimum(dot(normal, roof), dot(normal, waist)) - margin, dot(normal, hubs))
    clearance = lowest - dot(normal, corners.hub) + corners.distance
    close = (clearance < _NEAR * vehicle.tire.radius) | (corners.valid < 1.0)
    # A wheel on sharp ground is a ring, whose contact normal says little of the ground around it.
    if any_lane(corners.on_ring > 0.0):
        if corners.to_map[2][2] < UPRIGHT:
            return True
        if not vehicle.shell.supports_body:  # then `clearance.py` finds any contact, and halts
            close = close & (corners.on_ring < 1.0)
    return any_lane(close)


@routine
def shell_wrench(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, corners: Corners, keep: bool
) -> Wrench:
    """Return the ground's force and moment on the shell, in body axes.

    With `keep`, each point's stored depth and friction advance by half a step, and a point that has
    run into a step halts the vehicle.
    """
    roof, waist, hubs = _shell_points(vehicle, corners)
    wrench = _contact_wrench(vehicle, state, around, corners, state.roof, roof, keep)
    wrench = add_wrenches(
        wrench, _contact_wrench(vehicle, state, around, corners, state.waist, waist, keep)
    )
    return add_wrenches(
        wrench, _contact_wrench(vehicle, state, around, corners, state.hubs, hubs, keep)
    )


@routine
def _contact_wrench(
    vehicle: VehicleParams,
    state: VehicleState,
    around: Surroundings,
    corners: Corners,
    memory: BodyContactState,
    points: Vector,
    keep: bool,
) -> Wrench:
    """Return the ground's force and moment on four points of the shell.

    A spring and a damper act along the normal. The same act along the surface, up to the friction
    limit.
    """
    shell, span = vehicle.shell, 0.5 * vehicle.timing.step
    position = in_map(state.now, corners.to_map, points)
    surface = surface_near(
        around, state.surface_tracking, position, position, 0.5 * vehicle.chassis.height
    )
    normal = surface.normal
    velocity = apply(corners.to_map, velocity_at(state.now, points))
    sinking = -dot(velocity, normal)
    # A point gets no deeper than its own motion takes it, so that a step creates no energy.
    depth = minimum(-surface.distance, memory.depth + span * (sinking + _DEPTH_CATCH_UP))
    depth = maximum(depth, 0.0) * surface.valid
    unexplained = (-surface.distance - depth) * surface.valid
    if keep and any_lane(unexplained > _DEEPEST * vehicle.chassis.height):
        halt(state, HIT_STEP)
    load = where(depth > 0.0, maximum(shell.stiffness * depth + shell.damping * sinking, 0.0), 0.0)

    sliding = plus(velocity, scaled(normal, sinking))
    spring_force = minus((memory.x, memory.y, memory.z), scaled(sliding, shell.stiffness * span))
    spring_force = minus(spring_force, scaled(normal, dot(spring_force, normal)))
    friction_factor = state.driver.mu  # from the script and from `mu_scale`
    limit = BODY_FRICTION * surface.mu * friction_factor * load
    spring_force = scaled(
        spring_force, minimum(limit / sqrt(dot(spring_force, spring_force) + TINY), 1.0)
    )
    friction = minus(spring_force, scaled(sliding, shell.damping))
    friction = scaled(friction, minimum(limit / sqrt(dot(friction, friction) + TINY), 1.0))
    if keep:
        memory.depth = depth
        memory.x = spring_force[0]
        memory.y = spring_force[1]
        memory.z = spring_force[2]
    force_in_map = plus(friction, scaled(normal, load))
    return wrench_of(points, apply(transposed(corners.to_map), force_in_map))
