"""The surface nearest to four points, at any attitude: what the spatial body stands on."""

import math
from typing import NamedTuple

from vdsim_ros.physics.ground.heights import ground_at, roughness_at, surface_friction
from vdsim_ros.physics.ground.mesh import MISS, cast
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    Real,
    broadcast,
    inline,
    maximum,
    pack,
    routine,
    sqrt,
    where,
)
from vdsim_ros.physics.numerics.elementary import atan2, hypot, wrap_angle
from vdsim_ros.physics.numerics.vectors import Vector, dot, minus, plus, scaled, unit
from vdsim_ros.physics.params import LOOP, MESH, LoopParams, Surroundings
from vdsim_ros.physics.state import SurfaceTracking

_STEEP = 0.7  # below this cosine of its slope, a mesh is looked for along its normal
_MOST_TILT = 0.1  # rad
_COS_MOST_TILT = math.cos(_MOST_TILT)
_BAND_DEPTH = 0.15  # of a loop's radius; a point that is farther outside its band is on the floor


class NearestSurface(NamedTuple):
    distance: Lanes  # from its tangent plane; negative underneath
    normal: Vector  # in the map
    mu: Lanes
    valid: Lanes
    height: Lanes  # of the ground that was found straight down


@inline
def surface_near(
    around: Surroundings, bearing: SurfaceTracking, point: Vector, probe: Vector, headroom: float
) -> NearestSurface:
    """`probe` is where each point is expected to touch; a mesh counts up to `headroom` above it."""
    terrain = around.terrain
    if terrain.kind == MESH and bearing.up_z < _STEEP:
        return _steep_mesh(around, bearing, point, headroom)
    ground = ground_at(terrain, around.cells, probe[0], probe[1], probe[2], headroom)
    if terrain.level:
        zero = broadcast(0.0)
        return NearestSurface(point[2], (zero, zero, zero + 1.0), ground.mu, ground.valid, zero)
    normal = unit((-ground.slope_x, -ground.slope_y, broadcast(1.0)))
    distance = dot(normal, minus(point, (probe[0], probe[1], ground.height)))
    surface = NearestSurface(distance, normal, ground.mu, ground.valid, ground.height)
    return _with_loop(around, bearing, point, surface) if terrain.kind == LOOP else surface


@inline
def expected_contact(
    around: Surroundings, hub: Vector, up: Vector, radius: Lanes, headroom: float
) -> Vector:
    """Return where each wheel is expected to touch: below its hub, in the axes of the body."""
    probe = minus(hub, scaled(up, radius))
    if around.terrain.roughness.cells > 0 and up[2] < _COS_MOST_TILT:
        return plus(probe, scaled(_excess_tilt(around, probe, up, headroom), radius))
    return probe


@routine
def _excess_tilt(around: Surroundings, probe: Vector, up: Vector, headroom: float) -> Vector:
    """Return how far `up` leans from the ground's overall normal, beyond the most that counts.

    The tangent plane of a rough road holds for centimetres only. Taken farther from the true point
    of contact, as under a vehicle on two wheels, it would create energy.
    """
    terrain, (x, y, z) = around.terrain, probe
    ground = ground_at(terrain, around.cells, x, y, z, headroom)
    _, rise_x, rise_y = roughness_at(terrain, around.cells, x, y)
    tilt = minus(up, unit((rise_x - ground.slope_x, rise_y - ground.slope_y, broadcast(1.0))))
    return scaled(tilt, 1.0 - _MOST_TILT / maximum(sqrt(dot(tilt, tilt)), _MOST_TILT))


@routine
def _steep_mesh(
    around: Surroundings, bearing: SurfaceTracking, point: Vector, headroom: float
) -> NearestSurface:
    """Look back along the normal of what the vehicle last stood on."""
    up, mesh, cells = (bearing.up_x, bearing.up_y, bearing.up_z), around.terrain.mesh, around.cells
    x, y, z = plus(point, scaled(up, 0.5 * headroom))
    down, reach = scaled(up, -1.0), 3.0 * headroom
    far_fl, fl = cast(mesh, cells, (x[0], y[0], z[0]), down, reach)
    far_fr, fr = cast(mesh, cells, (x[1], y[1], z[1]), down, reach)
    far_rl, rl = cast(mesh, cells, (x[2], y[2], z[2]), down, reach)
    far_rr, rr = cast(mesh, cells, (x[3], y[3], z[3]), down, reach)
    far = pack(far_fl, far_fr, far_rl, far_rr)
    normal = (
        pack(fl[0], fr[0], rl[0], rr[0]),
        pack(fl[1], fr[1], rl[1], rr[1]),
        pack(fl[2], fr[2], rl[2], rr[2]),
    )
    distance = (where(far < MISS, far, reach) - 0.5 * headroom) * dot(normal, up)
    if around.terrain.roughness.cells > 0:  # it is a change of height, so a wall has none
        distance = distance - roughness_at(around.terrain, cells, point[0], point[1])[0] * normal[2]
    mu = surface_friction(around.terrain, point[0], point[1])
    return NearestSurface(distance, normal, mu, where(far < MISS, 1.0, 0.0), point[2])


@inline
def loop_angle(loop: LoopParams, last: float, x: Real, z: Real) -> Real:
    """How far round the loop a point is, counted on from `last`: 0 at the entry, 2π at the exit."""
    return last + wrap_angle(atan2(x - loop.start, loop.radius - z) - last)


@inline
def off_center(loop: LoopParams, angle: Real, y: Real) -> Real:
    """To the left of the loop's centre line, which is a helix."""
    return y - loop.offset / math.tau * angle


@inline
def follow_loop(loop: LoopParams, bearing: SurfaceTracking, x: float, z: float) -> None:
    """Entry and exit may overlap, so each vehicle remembers how far round it has come."""
    if hypot(x - loop.start, z - loop.radius) > 1.2 * loop.radius:  # outside: arriving, or past it
        bearing.loop_angle = 0.0 if x < loop.start else math.tau
    bearing.loop_angle = loop_angle(loop, bearing.loop_angle, x, z)


@routine
def beside_loop(loop: LoopParams, bearing: SurfaceTracking, hub: Vector, radius: Lanes) -> Lanes:
    """Return 1 for each wheel that is at a rim of the loop's band or beneath it, otherwise 0."""
    angle, margin = loop_angle(loop, bearing.loop_angle, hub[0], hub[2]), 1.5 * radius
    distance = loop.radius - hypot(loop.start - hub[0], loop.radius - hub[2])
    beyond = abs(off_center(loop, angle, hub[1])) - 0.5 * loop.width
    near = (angle > 0.0) & (angle < math.tau) & (beyond < margin)
    near = near & (distance < margin) & (distance > -_BAND_DEPTH * loop.radius - margin)
    beside: Lanes = where(near & ((beyond > -margin) | (distance < 0.25 * radius)), 1.0, 0.0)
    return beside


@routine
def _with_loop(
    around: Surroundings, bearing: SurfaceTracking, point: Vector, floor: NearestSurface
) -> NearestSurface:
    """The inside of the loop where a point is over it, and the floor elsewhere."""
    terrain, loop = around.terrain, around.terrain.loop
    angle = loop_angle(loop, bearing.loop_angle, point[0], point[2])
    inward_x, inward_z = loop.start - point[0], loop.radius - point[2]
    from_axis = maximum(hypot(inward_x, inward_z), 1e-9)
    distance, normal = (
        loop.radius - from_axis,
        (inward_x / from_axis, 0.0 * angle, inward_z / from_axis),
    )
    if terrain.roughness.cells > 0:
        along = loop.start + angle * loop.radius
        bump, rise, bank = roughness_at(terrain, around.cells, along, point[1])
        distance = distance - bump
        normal = unit((normal[0] - rise * normal[2], -bank, normal[2] + rise * normal[0]))
    over = (angle > 0.0) & (angle < math.tau) & (distance > -_BAND_DEPTH * loop.radius)
    over = over & (abs(off_center(loop, angle, point[1])) <= 0.5 * loop.width)
    return NearestSurface(
        where(over, distance, floor.distance),
        (
            where(over, normal[0], floor.normal[0]),
            where(over, normal[1], floor.normal[1]),
            where(over, normal[2], floor.normal[2]),
        ),
        floor.mu,
        floor.valid,
        floor.height,
    )
