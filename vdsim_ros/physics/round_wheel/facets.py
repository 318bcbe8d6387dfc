"""The search of any terrain for the points that are near a wheel's ring.

Every kind of terrain is cut into triangles, which `ring_search.py` tests. Roughness is left out,
except on a loop. This scheme is our own. Stretched distances are those in the space where the ring,
an ellipsoid, is a sphere.
"""

import math

from vdsim_ros.physics.ground.heights import roughness_at
from vdsim_ros.physics.ground.mesh import (
    AT_ROOT,
    PADDING,
    SKIRT,
    in_mesh,
    leaf_corners,
    next_leaf,
    over_skirt,
)
from vdsim_ros.physics.ground.profiles import ramp_heights, rounding_of
from vdsim_ros.physics.ground.relief import Relief
from vdsim_ros.physics.ground.surface import loop_angle
from vdsim_ros.physics.jit.lanes import (
    broadcast,
    clip,
    floor,
    inline,
    lane_bits,
    maximum,
    minimum,
    pack,
    routine,
)
from vdsim_ros.physics.jit.records import Floats
from vdsim_ros.physics.numerics.elementary import cos_sin
from vdsim_ros.physics.numerics.vectors import Vector, dot, in_lane, minus, plus, scaled
from vdsim_ros.physics.params import LOOP, MESH, RAMP, MeshParams, RampParams, Surroundings
from vdsim_ros.physics.round_wheel.heightmap_triangles import FINENESS, search_lattice
from vdsim_ros.physics.round_wheel.ring_search import (
    Probe,
    Search,
    add_quad,
    try_triangles,
    try_waiting,
)

_LEAST_SEGMENTS = 32.0  # of a ramp's rise, however short it is


@inline
def search_ground(
    around: Surroundings, search: Search, probe: Probe, relief: Relief, last_angle: float
) -> None:
    """Add to `search` the points of the ground that are within the probe's reach.

    `relief` bounds the ground around the ring, and `last_angle` is the vehicle's angle round a
    loop.
    """
    terrain = around.terrain
    search.waiting = 0
    if terrain.kind == MESH:
        center = in_mesh(terrain.mesh, probe.center, 0.5 * SKIRT)
        _search_mesh(terrain.mesh, around.cells, search, probe, center)
        if terrain.skirt.nodes > 0 and over_skirt(terrain.mesh, center, probe.reach):
            _search_mesh(terrain.skirt, around.cells, search, probe, center)
    elif terrain.kind == RAMP:
        _search_ramp(terrain.ramp, search, probe)
    elif terrain.kind == LOOP:
        _search_loop(around, search, probe, last_angle)
    else:
        search_lattice(terrain, around.cells, search, probe, relief)
    if search.waiting:
        try_waiting(search, probe)


@inline
def _boxes_near(region: tuple[Probe, Vector], low: Vector, high: Vector) -> int:
    """Return a bit for each of four boxes that may be within the probe's reach.

    The stretched distance² is bounded from below by the plain one and the least distance along the
    axle.
    """
    probe, center = region
    middle = minus(scaled(plus(low, high), 0.5), center)
    padding = 0.8 * PADDING  # the rest covers the rounding of the stored floats
    x, y, z = minus(scaled(minus(high, low), 0.5), (padding, padding, padding))
    gap = (
        maximum(abs(middle[0]) - x, 0.0),
        maximum(abs(middle[1]) - y, 0.0),
        maximum(abs(middle[2]) - z, 0.0),
    )
    axle = probe.axle
    width = abs(axle[0]) * x + abs(axle[1]) * y + abs(axle[2]) * z
    axial_gap = maximum(abs(dot(axle, middle)) - width, 0.0)
    squared = dot(gap, gap) + (probe.stretch**2 - 1.0) * axial_gap * axial_gap
    return lane_bits(squared < probe.reach * probe.reach)


@routine
def _search_mesh(
    mesh: MeshParams, cells: Floats, search: Search, probe: Probe, center: Vector
) -> None:
    """Search a mesh's triangles. `center` is the ring's centre in the mesh's stored coordinates."""
    walk = AT_ROOT
    while True:
        leaf, walk = next_leaf(mesh, cells, _boxes_near, (probe, center), walk)
        if leaf < 0:
            return
        a, b, c = leaf_corners(cells, leaf, center)
        try_triangles(search, probe, a, b, c, 0b1111)


@routine
def _add_strip(
    search: Search, probe: Probe, start: tuple[float, float], end: tuple[float, float]
) -> None:
    """Add the strip of ground between two points (x, z), which is the same at every y."""
    x, _, z = probe.center
    x0, z0 = start[0] - x, start[1] - z
    x1, z1 = end[0] - x, end[1] - z
    half = 2.0 * probe.reach
    add_quad(search, probe, (x0, -half, z0), (x1, -half, z1), (x1, half, z1), (x0, half, z0))


@routine
def _search_ramp(ramp: RampParams, search: Search, probe: Probe) -> None:
    """Search along a ramp: the floor, the segments of the rise, the lip, the drop, the floor."""
    rounding = rounding_of(ramp.length) if ramp.linear else 0.0
    foot, rise = ramp.start - rounding, ramp.length + 2.0 * rounding
    drop = ramp.start + ramp.length + ramp.lip
    segments = maximum(floor(rise * FINENESS / probe.radius) + 1.0, _LEAST_SEGMENTS)
    low, high = probe.center[0] - probe.reach, probe.center[0] + probe.reach
    first = clip(floor((low - foot) * segments / rise), 0.0, segments)
    last = clip(floor((high - foot) * segments / rise) + 1.0, 0.0, segments)
    previous = minimum(low, foot), 0.0
    for knot in range(int(first), int(last) + 1):
        x = minimum(foot + knot * rise / segments, drop)
        point = x, ramp_heights(ramp, broadcast(minimum(x, drop - 1e-9)))[0][0]
        if knot > first or low < foot:
            _add_strip(search, probe, previous, point)
        previous = point
    if last == segments:
        _add_strip(search, probe, previous, (drop, previous[1]))
    if high > drop:
        _add_strip(search, probe, (drop, previous[1]), (drop, 0.0))
        _add_strip(search, probe, (drop, 0.0), (high, 0.0))


@routine
def _add_map_quad(search: Search, probe: Probe, corners: Vector) -> None:
    """Add the quadrilateral whose four corners, in the map, are the lanes of `corners`."""
    local = minus(corners, probe.center)
    add_quad(
        search, probe, in_lane(local, 0), in_lane(local, 1), in_lane(local, 2), in_lane(local, 3)
    )


@routine
def _search_loop(around: Surroundings, search: Search, probe: Probe, last_angle: float) -> None:
    """Search the floor under the ring, and the part of the loop's band that the vehicle is at."""
    terrain, loop = around.terrain, around.terrain.loop
    rough = terrain.roughness.cells > 0
    # The lanes are the four corners of a quadrilateral.
    onward, leftward = pack(0.0, 1.0, 1.0, 0.0), pack(-0.5, -0.5, 0.5, 0.5)
    x = probe.center[0] + 2.0 * probe.reach * (onward - 0.5)
    y = probe.center[1] + 2.0 * probe.reach * leftward
    z = roughness_at(terrain, around.cells, x, y)[0] if rough else broadcast(0.0)
    _add_map_quad(search, probe, (x, y, z))

    segments = floor(math.tau * loop.radius * FINENESS / probe.radius) + 1.0
    here = loop_angle(loop, last_angle, probe.center[0], probe.center[2]) * segments / math.tau
    spread = 1.5 * FINENESS  # segments to each side, which is about 1.5 wheel radii
    for segment in range(int(maximum(here - spread, 0.0)), int(minimum(here + spread, segments))):
        angle = (segment + onward) * (math.tau / segments)
        y = loop.offset / math.tau * angle + loop.width * leftward
        radius = broadcast(loop.radius)
        if rough:
            along = loop.start + angle * loop.radius
            radius = radius - roughness_at(terrain, around.cells, along, y)[0]
        cosine, sine = cos_sin(angle)
        _add_map_quad(search, probe, (loop.start + radius * sine, y, loop.radius - radius * cosine))
