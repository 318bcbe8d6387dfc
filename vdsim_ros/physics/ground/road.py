"""The ground of a road map under four points.

Near the lanes, the ground is square tiles of heights and friction, which `roads/surface.py` works
out. A tile has a layer for each storey, so that a bridge stays above what it crosses. Farther away
the ground is one coarse heightmap. This scheme is our own.
"""

from vdsim_ros.physics.ground.spline import BORDER, bicubic, interpolate_cells
from vdsim_ros.physics.jit.lanes import Lanes, by_wheel, clip, floor, inline, pack, routine, where
from vdsim_ros.physics.jit.records import Floats, load
from vdsim_ros.physics.numerics.tiles import NO_TILE, tile_at
from vdsim_ros.physics.params import TerrainParams

TILE_CELLS = 16
"""The number of cells along a tile's side."""
STRIDE = TILE_CELLS + 3
"""A layer has so many rows and columns, since the spline needs one cell before and two after."""
LAYER_SIZE = 2 * STRIDE**2
"""A layer has the heights, and then the friction factors."""
_OVERHEAD = 1e6  # m that are added to the distance of a storey above the headroom


@routine
def road_ground(
    terrain: TerrainParams, cells: Floats, x: Lanes, y: Lanes, near: Lanes, headroom: float
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Return the heights, their slopes along x and y, and the friction factors."""
    return by_wheel(
        _under_point(terrain, cells, x[0], y[0], near[0], headroom),
        _under_point(terrain, cells, x[1], y[1], near[1], headroom),
        _under_point(terrain, cells, x[2], y[2], near[2], headroom),
        _under_point(terrain, cells, x[3], y[3], near[3], headroom),
    )


@inline
def _under_point(
    terrain: TerrainParams, cells: Floats, x: float, y: float, near: float, headroom: float
) -> Lanes:
    road, grid = terrain.road, terrain.road.tiles
    per_metre = 1.0 / grid.side
    column, row = (x - grid.first_x) * per_metre, (y - grid.first_y) * per_metre
    tile = tile_at(grid, cells, column, row)
    if tile == NO_TILE:
        land = land_at(terrain, cells, x, y)
        return pack(road.datum + land[0], land[1], land[2], road.verge_mu)
    column, row = TILE_CELLS * (column - floor(column)), TILE_CELLS * (row - floor(row))
    u, v = column - floor(column), row - floor(row)
    layer = int(cells[road.layers_start + tile])
    layers = int(cells[road.layers_start + tile + 1]) - layer
    first = road.values_start + layer * LAYER_SIZE + int(row) * STRIDE + int(column)
    nearest = first + (1 + int(v >= 0.5)) * STRIDE + 1 + int(u >= 0.5)
    if terrain.level:
        return pack(0.0, 0.0, 0.0, cells[nearest + STRIDE**2])
    if layers == 1:
        a, b = load(cells, first), load(cells, first + STRIDE)
        c, d = load(cells, first + 2 * STRIDE), load(cells, first + 3 * STRIDE)
    else:
        storey = layers, near - road.datum, headroom
        a, b = _in_storey(cells, first, storey, 0), _in_storey(cells, first + STRIDE, storey, 0)
        c = _in_storey(cells, first + 2 * STRIDE, storey, 0)
        d = _in_storey(cells, first + 3 * STRIDE, storey, 0)
    ground, per_cell = interpolate_cells(a, b, c, d, u, v), TILE_CELLS * per_metre
    friction = 0.0 + cells[nearest + STRIDE**2]
    if layers > 1:
        friction = _in_storey(cells, nearest, (layers, near - road.datum, headroom), STRIDE**2)[0]
    return pack(road.datum + ground[0], ground[1] * per_cell, ground[2] * per_cell, friction)


@routine
def _in_storey(cells: Floats, first: int, storey: tuple[int, float, float], shift: int) -> Lanes:
    """Return what lies `shift` places after four cells' heights, each in its best layer.

    `storey` has the number of layers, a height and the headroom. The best layer is the nearest to
    that height of those within the headroom above it, or else the lowest.
    """
    layers, near, headroom = storey
    chosen, least = load(cells, first + shift), pack(1e30, 1e30, 1e30, 1e30)
    for layer in range(layers):
        above = load(cells, first + layer * LAYER_SIZE) - near
        distance = abs(above) + where(above > headroom, _OVERHEAD, 0.0)
        chosen = where(distance < least, load(cells, first + layer * LAYER_SIZE + shift), chosen)
        least = where(distance < least, distance, least)
    return chosen


@routine
def land_at(terrain: TerrainParams, cells: Floats, x: float, y: float) -> Lanes:
    """Return the coarse heightmap's stored height at a point, and its slopes along x and y."""
    per_metre = 1.0 / terrain.resolution
    column = clip((x - terrain.first_x) * per_metre, -1.0, terrain.columns)
    row = clip((y - terrain.first_y) * per_metre, -1.0, terrain.rows)
    land = bicubic(cells, 0, terrain.columns + 2 * BORDER, column, row)
    return land * pack(1.0, per_metre, per_metre, 0.0)
