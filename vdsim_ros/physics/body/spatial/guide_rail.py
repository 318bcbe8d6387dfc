"""A loop's guide rail, for teaching: it holds each wheel on the track and on the centre line.

This model is our own: a spring and a damper toward the track, and another pair across the track.
"""

import math

from vdsim_ros.physics.body.spatial.corners import Corners, in_map
from vdsim_ros.physics.ground.surface import loop_angle, off_center
from vdsim_ros.physics.jit.lanes import clip, maximum, routine, where
from vdsim_ros.physics.numerics.vectors import Vector, dot, plus, scaled, unit
from vdsim_ros.physics.params import LoopParams, VehicleParams
from vdsim_ros.physics.state import VehicleState

RAIL_STIFFNESS = 3.0  # as a multiple of the tire's vertical stiffness
_SIDE_STIFFNESS, _SIDE_DAMPING = 90.0, 4.0  # static loads per m, and per m/s
_MOST_SIDE_FORCE = 6.0  # static loads


@routine
def rail_forces(
    vehicle: VehicleParams, state: VehicleState, loop: LoopParams, corners: Corners
) -> Vector:
    """Return the rail's force on each wheel, in body axes.

    The rail pulls as soon as a tire is deflected less than at rest, so that the tire keeps some
    grip.
    """
    chassis, tire = vehicle.chassis, vehicle.tire
    x, y, z = in_map(state.now, corners.to_map, corners.hub)
    angle = loop_angle(loop, state.surface_tracking.loop_angle, x, z)
    offset = off_center(loop, angle, y)
    on_rail = (angle > 0.0) & (angle < math.tau) & (abs(offset) <= 0.5 * loop.width)
    on_rail = on_rail & (corners.deflection > -0.5 * tire.radius)

    missing_load = chassis.static_load - tire.vertical_stiffness * corners.deflection
    pull = RAIL_STIFFNESS * maximum(missing_load - tire.vertical_damping * corners.sinking, 0.0)

    helix_slope = loop.offset / (math.tau * loop.radius)  # m sideways per m round the loop
    map_x, map_y, map_z = corners.to_map  # the map's axes in body axes
    tangent = plus(
        scaled(map_x, 1.0 - z / loop.radius), scaled(map_z, (x - loop.start) / loop.radius)
    )
    sideways = unit(plus(map_y, scaled(tangent, -helix_slope)))
    error = offset / (1.0 + helix_slope * helix_slope) ** 0.5 - chassis.wheel_y
    side_speed = corners.vx * dot(corners.forward, sideways) + corners.vy * dot(
        corners.left, sideways
    )
    side_force = clip(
        -_SIDE_STIFFNESS * error - _SIDE_DAMPING * side_speed, -_MOST_SIDE_FORCE, _MOST_SIDE_FORCE
    )
    force = plus(scaled(sideways, side_force * chassis.static_load), scaled(corners.normal, -pull))
    return scaled(force, where(on_rail, 1.0, 0.0))
