"""The surface that is nearest to four points, for the spatial body at any attitude.

`heights.py` only looks straight down. This module gives the distance to the ground's tangent plane,
and adds the surfaces that are steep or overhang: the band of a loop, and the walls of a mesh.
Positions are in metres in the map. This model is our own.
"""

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
_MOST_TILT = 0.1  # rad from the ground's overall normal, within which a rough road is sampled
_COS_MOST_TILT = math.cos(_MOST_TILT)
_BAND_DEPTH = 0.15  # of a loop's radius; a point that is farther outside its band is on the floor


class NearestSurface(NamedTuple):
    """The tangent plane and the friction of the surface near each of four points."""

    distance: Lanes  # m from the tangent plane; negative underneath
    normal: Vector  # in the map
    mu: Lanes
    valid: Lanes  # 0 where no surface was found, otherwise 1
    height: Lanes  # the height of the ground that was found straight down


@inline
def surface_near(
    around: Surroundings, bearing: SurfaceTracking, point: Vector, probe: Vector, headroom: float
) -> NearestSurface:
    """Return the surface near each `point`.

    `probe` is where each point is expected to touch, and a mesh counts up to `headroom` above that.
    `bearing` says which part of a loop or a steep mesh the vehicle is on.
    """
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
    """Return where each wheel is expected to touch: a radius below its hub, along the body's `up`.

    On a rough road, the point is moved to within `_MOST_TILT` of the ground's overall normal.
    """
    probe = minus(hub, scaled(up, radius))
    if around.terrain.roughness.cells > 0 and up[2] < _COS_MOST_TILT:
        return plus(probe, scaled(_excess_tilt(around, probe, up, headroom), radius))
    return probe


@routine
def _excess_tilt(around: Surroundings, probe: Vector, up: Vector, headroom: float) -> Vector:
    """Return how far `up` leans from the ground's overall normal, beyond `_MOST_TILT`.

    The tangent plane of a rough road holds for centimetres only. Taken farther from the true point
    of contact, as under a vehicle on two wheels, it would create energy.
    """
    terrain = around.terrain
    x, y, z = probe
    ground = ground_at(terrain, around.cells, x, y, z, headroom)
    _, rise_x, rise_y = roughness_at(terrain, around.cells, x, y)
    smooth_normal = unit((rise_x - ground.slope_x, rise_y - ground.slope_y, broadcast(1.0)))
    tilt = minus(up, smooth_normal)
    return scaled(tilt, 1.0 - _MOST_TILT / maximum(sqrt(dot(tilt, tilt)), _MOST_TILT))


@routine
def _steep_mesh(
    around: Surroundings, tracking: SurfaceTracking, point: Vector, headroom: float
) -> NearestSurface:
    """Find a mesh by rays against the normal of the surface that the vehicle was last on."""
    mesh, cells = around.terrain.mesh, around.cells
    up = tracking.up_x, tracking.up_y, tracking.up_z
    x, y, z = plus(point, scaled(up, 0.5 * headroom))
    down, reach = scaled(up, -1.0), 3.0 * headroom
    length_fl, fl = cast(mesh, cells, (x[0], y[0], z[0]), down, reach)
    length_fr, fr = cast(mesh, cells, (x[1], y[1], z[1]), down, reach)
    length_rl, rl = cast(mesh, cells, (x[2], y[2], z[2]), down, reach)
    length_rr, rr = cast(mesh, cells, (x[3], y[3], z[3]), down, reach)
    ray_length = pack(length_fl, length_fr, length_rl, length_rr)
    normal = (
        pack(fl[0], fr[0], rl[0], rr[0]),
        pack(fl[1], fr[1], rl[1], rr[1]),
        pack(fl[2], fr[2], rl[2], rr[2]),
    )
    distance = (where(ray_length < MISS, ray_length, reach) - 0.5 * headroom) * dot(normal, up)
    if around.terrain.roughness.cells > 0:  # roughness is a change of height, so a wall has none
        distance = distance - roughness_at(around.terrain, cells, point[0], point[1])[0] * normal[2]
    mu = surface_friction(around.terrain, point[0], point[1])
    return NearestSurface(distance, normal, mu, where(ray_length < MISS, 1.0, 0.0), point[2])


@inline
def loop_angle(loop: LoopParams, last: float, x: Real, z: Real) -> Real:
    """Return a point's angle round the loop: 0 at the entry, and 2π at the exit.

    Of the angles that differ by whole turns, it is the one nearest to `last`.
    """
    return last + wrap_angle(atan2(x - loop.start, loop.radius - z) - last)


@inline
def off_center(loop: LoopParams, angle: Real, y: Real) -> Real:
    """Return how far a point is to the left of the loop's centre line, which is a helix."""
    return y - loop.offset / math.tau * angle


@inline
def follow_loop(loop: LoopParams, bearing: SurfaceTracking, x: float, z: float) -> None:
    """Update the vehicle's angle round the loop from its position.

    The entry and the exit may overlap, so the position alone does not give the angle.
    """
    if hypot(x - loop.start, z - loop.radius) > 1.2 * loop.radius:  # outside: arriving, or past it
        bearing.loop_angle = 0.0 if x < loop.start else math.tau
    bearing.loop_angle = loop_angle(loop, bearing.loop_angle, x, z)


@routine
def beside_loop(loop: LoopParams, bearing: SurfaceTracking, hub: Vector, radius: Lanes) -> Lanes:
    """Return 1 for each wheel that is at a rim of the loop's band or beneath it, otherwise 0."""
    angle = loop_angle(loop, bearing.loop_angle, hub[0], hub[2])
    margin = 1.5 * radius
    distance = loop.radius - hypot(loop.start - hub[0], loop.radius - hub[2])
    beyond_rim = abs(off_center(loop, angle, hub[1])) - 0.5 * loop.width
    near = (angle > 0.0) & (angle < math.tau) & (beyond_rim < margin)
    near = near & (distance < margin) & (distance > -_BAND_DEPTH * loop.radius - margin)
    at_rim, beneath = beyond_rim > -margin, distance < 0.25 * radius
    beside: Lanes = where(near & (at_rim | beneath), 1.0, 0.0)
    return beside


@routine
def _with_loop(
    around: Surroundings, tracking: SurfaceTracking, point: Vector, floor: NearestSurface
) -> NearestSurface:
    """Return the inside of the loop's band for a point over the band, and otherwise `floor`."""
    terrain, loop = around.terrain, around.terrain.loop
    angle = loop_angle(loop, tracking.loop_angle, point[0], point[2])
    inward_x, inward_z = loop.start - point[0], loop.radius - point[2]
    from_axis = maximum(hypot(inward_x, inward_z), 1e-9)
    distance = loop.radius - from_axis
    normal = inward_x / from_axis, 0.0 * angle, inward_z / from_axis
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
