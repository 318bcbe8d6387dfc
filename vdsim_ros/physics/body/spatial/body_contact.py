"""The body itself against the ground: its roof corners, its corners at half height and the hubs.

Nothing underneath touches, or a nose would dig into a loop.
"""

from vdsim_ros.physics.body.halting import halt
from vdsim_ros.physics.body.spatial.corners import Corners, in_map, velocity_at
from vdsim_ros.physics.body.spatial.inertia import Wrench, joined, wrench_of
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

BODY_FRICTION = 0.5  # times the road's mu
UPRIGHT = 0.87  # the cosine of the tilt up to which sharp ground is judged by the hull's boxes
_EMERGING = 0.2  # m/s at which a point comes out of ground that it was found in
_DEEPEST = 0.05  # of the body's height; a point that is found deeper has run into a step


@inline
def _points(vehicle: VehicleParams, corners: Corners) -> tuple[Vector, Vector, Vector]:
    shell = vehicle.shell
    roof = broadcast(vehicle.chassis.height)
    hubs = plus(corners.hub, scaled(corners.axle, shell.hub_face))
    return (shell.x, shell.y, roof), (shell.x, shell.y, 0.5 * roof), hubs


@inline
def may_touch(vehicle: VehicleParams, corners: Corners) -> bool:
    """Judged by the plane under the nearest wheel, which costs no query of the ground."""
    roof, waist, hubs = _points(vehicle, corners)
    normal, margin = corners.normal, 0.15 * vehicle.chassis.height
    lowest = minimum(minimum(dot(normal, roof), dot(normal, waist)) - margin, dot(normal, hubs))
    clearance = lowest - dot(normal, corners.hub) + corners.distance
    close = (clearance < 0.2 * vehicle.tire.radius) | (corners.valid < 1.0)
    if any_lane(corners.on_ring > 0.0):  # a ring's normal says little of the ground around it
        if corners.to_map[2][2] < UPRIGHT:
            return True
        if not vehicle.shell.bears:  # any touch halts it, which the hull's boxes see to
            close = close & (corners.on_ring < 1.0)
    return any_lane(close)


@routine
def shell_wrench(
    vehicle: VehicleParams, state: VehicleState, around: Surroundings, corners: Corners, keep: bool
) -> Wrench:
    """With `keep`, the points' memory moves on by half a step."""
    roof, waist, hubs = _points(vehicle, corners)
    wrench = _touch(vehicle, state, around, corners, state.roof, roof, keep)
    wrench = joined(wrench, _touch(vehicle, state, around, corners, state.waist, waist, keep))
    return joined(wrench, _touch(vehicle, state, around, corners, state.hubs, hubs, keep))


@routine
def _touch(
    vehicle: VehicleParams,
    state: VehicleState,
    around: Surroundings,
    corners: Corners,
    memory: BodyContactState,
    points: Vector,
    keep: bool,
) -> Wrench:
    """A spring and damper along the normal; along the surface the same, up to the friction."""
    shell, span = vehicle.shell, 0.5 * vehicle.timing.step
    at = in_map(state.now, corners.to_map, points)
    surface = surface_near(around, state.surface_tracking, at, at, 0.5 * vehicle.chassis.height)
    velocity, normal = apply(corners.to_map, velocity_at(state.now, points)), surface.normal
    sinking = -dot(velocity, normal)
    # A point gets no deeper than its own motion takes it, so that a step creates no energy.
    depth = minimum(-surface.distance, memory.depth + span * (sinking + _EMERGING))
    depth = maximum(depth, 0.0) * surface.valid
    unexplained = (-surface.distance - depth) * surface.valid
    if keep and any_lane(unexplained > _DEEPEST * vehicle.chassis.height):
        halt(state, HIT_STEP)
    load = where(depth > 0.0, maximum(shell.stiffness * depth + shell.damping * sinking, 0.0), 0.0)

    sliding = plus(velocity, scaled(normal, sinking))
    held = minus((memory.x, memory.y, memory.z), scaled(sliding, shell.stiffness * span))
    held = minus(held, scaled(normal, dot(held, normal)))
    limit = BODY_FRICTION * surface.mu * state.driver.mu * load
    held = scaled(held, minimum(limit / sqrt(dot(held, held) + TINY), 1.0))
    friction = minus(held, scaled(sliding, shell.damping))
    friction = scaled(friction, minimum(limit / sqrt(dot(friction, friction) + TINY), 1.0))
    if keep:
        memory.depth, memory.x, memory.y, memory.z = depth, held[0], held[1], held[2]
    return wrench_of(
        points, apply(transposed(corners.to_map), plus(friction, scaled(normal, load)))
    )
