"""A loop's guide rail, for teaching: it holds each wheel on the track and on the centre line."""

import math

from vdsim_ros.physics.body.spatial.corners import Corners, in_map
from vdsim_ros.physics.ground.surface import loop_angle, off_center
from vdsim_ros.physics.jit.lanes import clip, maximum, routine, where
from vdsim_ros.physics.numerics.vectors import Vector, dot, plus, scaled, unit
from vdsim_ros.physics.params import LoopParams, VehicleParams
from vdsim_ros.physics.state import VehicleState

RAIL_STIFFNESS = 3.0  # times the tire's
_SIDE_STIFFNESS, _SIDE_DAMPING = 90.0, 4.0  # static loads per m, and per m/s
_MOST_SIDE_FORCE = 6.0  # static loads


@routine
def rail_forces(
    vehicle: VehicleParams, state: VehicleState, loop: LoopParams, corners: Corners
) -> Vector:
    """The rail pulls once a tire is deflected less than at rest, so the tire keeps some grip."""
    chassis, tire = vehicle.chassis, vehicle.tire
    x, y, z = in_map(state.now, corners.to_map, corners.hub)
    angle = loop_angle(loop, state.surface_tracking.loop_angle, x, z)
    off = off_center(loop, angle, y)
    held = (angle > 0.0) & (angle < math.tau) & (abs(off) <= 0.5 * loop.width)
    held = held & (corners.deflection > -0.5 * tire.radius)

    slack = chassis.static_load - tire.vertical_stiffness * corners.deflection
    pull = RAIL_STIFFNESS * maximum(slack - tire.vertical_damping * corners.sinking, 0.0)

    pitch = loop.offset / (math.tau * loop.radius)
    map_x, map_y, map_z = corners.to_map
    tangent = plus(
        scaled(map_x, 1.0 - z / loop.radius), scaled(map_z, (x - loop.start) / loop.radius)
    )
    sideways = unit(plus(map_y, scaled(tangent, -pitch)))
    error = off / (1.0 + pitch * pitch) ** 0.5 - chassis.wheel_y
    drift = corners.vx * dot(corners.forward, sideways) + corners.vy * dot(corners.left, sideways)
    push = clip(
        -_SIDE_STIFFNESS * error - _SIDE_DAMPING * drift, -_MOST_SIDE_FORCE, _MOST_SIDE_FORCE
    )
    force = plus(scaled(sideways, push * chassis.static_load), scaled(corners.normal, -pull))
    return scaled(force, where(held, 1.0, 0.0))
