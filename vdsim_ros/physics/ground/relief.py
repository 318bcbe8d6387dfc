"""The relief of the ground: bounds on its curvature, height and slope within a rectangle.

The bounds tell where the tangent plane is good enough for a wheel, and narrow the search for
contact where it is not. They leave roughness out. `sim/environment/relief.py` works them out ahead
for tiles of heightmaps and meshes. This scheme is our own.
"""

import math
from typing import NamedTuple

from vdsim_ros.physics.ground.profiles import (
    curved_heights,
    from_centers,
    ramp_heights,
    rounding_of,
)
from vdsim_ros.physics.jit.lanes import (
    Real,
    broadcast,
    clip,
    greatest,
    inline,
    maximum,
    pack,
    routine,
)
from vdsim_ros.physics.jit.records import Floats, load, rows
from vdsim_ros.physics.numerics.elementary import hypot
from vdsim_ros.physics.params import CURVED, RAMP, CurvedParams, RampParams, TerrainParams

EDGE_BEND = 1e6
"""The curvature that stands for a vertical drop or the rim of a hole, in 1/m."""
_MOST_TILES = 3.0  # a rectangle is looked up at the level where it is at most this many wide


class Relief(NamedTuple):
    """Upper bounds on the ground within a rectangle. One that is not known may be infinite."""

    bend: Real  # the curvature, in 1/m
    top: Real  # the height, in m
    slope: Real  # rise over run; on a heightmap, between neighbouring cells
    holes: Real  # 1 if there are any, otherwise 0


@inline
def relief_within(
    terrain: TerrainParams, cells: Floats, x: float, y: float, half_x: float, half_y: float
) -> Relief:
    """Return bounds that hold within `half_x` and `half_y` of a point of the map.

    For a mesh, only the bend and the holes are known.
    """
    if terrain.relief.levels.count > 0:
        return _tile_relief(terrain, cells, x, y, half_x, half_y)
    if terrain.kind == RAMP:
        return _ramp_relief(terrain.ramp, x - half_x, x + half_x)
    if terrain.kind == CURVED:
        return _bank_relief(terrain.curved, x, y, hypot(half_x, half_y))
    return Relief(terrain.relief.bend, math.inf, math.inf, 0.0)


@routine
def _tile_relief(
    terrain: TerrainParams, cells: Floats, x: float, y: float, half_x: float, half_y: float
) -> Relief:
    """Return the greatest bounds of the tiles that a rectangle covers."""
    relief, levels = terrain.relief, rows(terrain.relief.levels)
    # The lanes hold the rectangle's least and greatest x, then y.
    half = pack(-half_x, half_x, -half_y, half_y) + pack(-1.0, 1.0, -1.0, 1.0) * relief.margin
    x, y = x - relief.first_x, y - relief.first_y
    last = pack(levels[1], levels[1], levels[2], levels[2]) - 1.0
    sides = clip((pack(x, x, y, y) + half) * relief.per_metre, 0.0, last)
    width, level = maximum(sides[1] - sides[0], sides[3] - sides[2]), 0
    while width > _MOST_TILES:
        width, level = 0.5 * width, level + 1
    first = relief.start + 4 * int(levels[3 * level])
    columns = int(levels[3 * level + 1])
    bounds = broadcast(-math.inf)
    for row in range(int(sides[2]) >> level, (int(sides[3]) >> level) + 1):
        for column in range(int(sides[0]) >> level, (int(sides[1]) >> level) + 1):
            bounds = maximum(bounds, load(cells, first + 4 * (row * columns + column)))
    return Relief(bounds[0], bounds[1], bounds[2], bounds[3])


@routine
def _ramp_relief(ramp: RampParams, low: float, high: float) -> Relief:
    """Return a ramp's bounds from x = `low` to x = `high`."""
    crest, drop = ramp.start + ramp.length, ramp.start + ramp.length + ramp.lip
    rounding, bend = rounding_of(ramp.length), 0.0
    if ramp.linear:
        for corner in (ramp.start, crest):
            bend = ramp.bend if low <= corner + rounding and high >= corner - rounding else bend
    elif low <= crest and high >= ramp.start:
        bend = ramp.bend
    if low <= drop <= high and ramp.height != 0.0:
        bend = EDGE_BEND
    # The ramp is highest at an end of the range, or just before its drop.
    places = pack(low, high, clip(drop - 1e-9, low, high), high)
    return Relief(bend, greatest(ramp_heights(ramp, places)[0]), math.inf, 0.0)


@routine
def _bank_relief(curved: CurvedParams, x: float, y: float, reach: float) -> Relief:
    """Return a banked oval's bounds within `reach` of a point."""
    dx, dy = from_centers(curved, x, y)
    distance, slope, rounding = hypot(dx, dy), abs(curved.bank), rounding_of(curved.width)
    from_edge = abs(abs(distance - curved.radius) - 0.5 * curved.width)
    bend = 0.0
    if from_edge < reach + rounding:
        bend = slope / (2.0 * rounding)
    if abs(distance - curved.radius) < 0.5 * curved.width + reach:  # the bank is part of a cone
        bend = maximum(bend, slope / maximum(distance - reach, rounding))
    height = curved_heights(curved, broadcast(x), broadcast(y))[0][0]
    return Relief(bend, height + slope * reach, slope, 0.0)
