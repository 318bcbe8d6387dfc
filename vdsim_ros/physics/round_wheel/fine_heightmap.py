"""A quick search of a fine heightmap that rises little around a wheel's ring, such as cobbles.

Each cell is two triangles, as in `heightmap_triangles.py`. A ring touches such ground on gentle
slopes only, so it is enough to search around the grid points that are nearer to the ring than their
neighbours. This method is our own. Distances are stretched: they are measured in the space where
the ring, an ellipsoid, is a sphere.
"""

from vdsim_ros.physics.ground.spline import BORDER
from vdsim_ros.physics.jit.lanes import (
    any_lane,
    floor,
    inline,
    lane_bits,
    lowest_bit,
    maximum,
    multiply_add,
    pack,
    partner,
    sqrt,
)
from vdsim_ros.physics.jit.records import Floats, Record, doubles, load, store
from vdsim_ros.physics.numerics.triangles import nearest_from_corner
from vdsim_ros.physics.numerics.vectors import Vector, dot, plus, scaled
from vdsim_ros.physics.params import TerrainParams
from vdsim_ros.physics.round_wheel.ring_search import Probe, Search, add_points, along_axle

_LOW = 0.25  # of the radius; the most that the ground may rise above the ring's lowest point
_UPRIGHT = 0.25  # the sine of the greatest camber, up to which higher ground is always nearer
_MOST_CELLS = 35.0  # cells in a radius, so that a double holds a bit for each point of a row
# Where a row of `_Distances` has its first column and its bits, and the length of that row.
_COLUMN, _NEAR, _ROW = 52, 53, 54


class _Distances(Record, spare=_ROW * _ROW):
    """Scratch space: each row's squared distances, its first column, and a bit per near point."""


@inline
def suits_quick_search(terrain: TerrainParams, probe: Probe, top: float) -> bool:
    """Tell whether the quick search is valid here, on a heightmap whose cells are not divided.

    The ring must be nearly upright and clear of the map's border, and the ground's greatest height
    `top` must be low against the ring.
    """
    x, y, z = probe.center
    column = (x - terrain.first_x) / terrain.resolution
    row = (y - terrain.first_y) / terrain.resolution
    reach = probe.reach / terrain.resolution
    inside = reach + 4.0 < min(column, terrain.columns - column, row, terrain.rows - row)
    low = top - (z - probe.reach) < _LOW * probe.radius and abs(probe.axle[2]) < _UPRIGHT
    return inside and low and reach < _MOST_CELLS


@inline
def search_fine_heightmap(
    terrain: TerrainParams, cells: Floats, search: Search, probe: Probe, top: float
) -> None:
    """Add to `search` the points of contact around each grid point that is locally nearest.

    Only the grid points are tried that lie in the ellipse where the ring dips below `top`, the
    ground's greatest height.
    """
    side, per_side = terrain.resolution, 1.0 / terrain.resolution
    stride = terrain.columns + 2 * BORDER
    # From the ring's centre, a stretched distance² is x² + y² + z² + (w·(x, y, z))².
    west, south = terrain.first_x - probe.center[0], terrain.first_y - probe.center[1]
    z = probe.center[2]
    wx, wy, wz = scaled(probe.axle, sqrt(probe.stretch**2 - 1.0))
    # A triangle is nearer than its nearest corner by a third of its longest side² at most.
    limit = probe.reach**2 + side * side * (3.0 + (abs(wx) + abs(wy) + abs(wz)) ** 2) * (1.0 / 3.0)
    # At the top's height that is a quadratic in x and y. Solving it for y gives the ellipse's rows.
    per_xx, per_level = 1.0 / (1.0 + wx * wx), 1.0 / (1.0 + wx * wx + wy * wy)
    lean = wz * (top - z)
    level_limit = maximum(limit - (top - z) ** 2 - lean * lean * per_level, 0.0)
    half_x, half_y = sqrt(level_limit * per_xx), sqrt(level_limit * per_level * (1.0 + wx * wx))
    middle_y = -lean * wy * per_level
    first_row = int((middle_y - half_y - south) * per_side) + 1
    rows = int((middle_y + half_y - south) * per_side) + 1 - first_row

    # First mark the points that are near enough. Every row is searched as widely as the widest,
    # which avoids mispredicted branches.
    width = int(2.0 * half_x * per_side) + 1
    steps = pack(0.0, 1.0, 2.0, 3.0) * side
    distances = doubles(_Distances(), 0)
    y = south + first_row * side
    near_rows = 0  # a bit for each row that has a near point
    row_begin = (-(wy * y + lean) * wx * per_xx - half_x - west) * per_side + 1.0
    for row in range(rows):
        column, near = floor(row_begin), 0
        first = (first_row + row + BORDER) * stride + int(column) + BORDER
        xs = steps + (west + column * side)
        along_y = wy * y
        row_limit = limit - y * y
        for offset in range(0, width, 4):
            zs = load(cells, first + offset) - z
            along = multiply_add(zs, wz, multiply_add(xs, wx, along_y))
            squared = multiply_add(along, along, multiply_add(zs, zs, xs * xs))
            store(distances, row * _ROW + offset, squared)
            near |= lane_bits(squared < row_limit) << offset
            xs = xs + 4.0 * side
        distances[row * _ROW + _COLUMN], distances[row * _ROW + _NEAR] = column, near
        near_rows |= (near != 0) << row
        y += side
        row_begin -= wy * wx * per_xx

    # Then search around each marked point that has no nearer marked neighbour in its row.
    while near_rows:
        row, near_rows = lowest_bit(near_rows), near_rows & (near_rows - 1)
        column, near = int(distances[row * _ROW + _COLUMN]), int(distances[row * _ROW + _NEAR])
        remaining = near
        row_start = row * _ROW
        while remaining:
            offset, remaining = lowest_bit(remaining), remaining & (remaining - 1)
            square = distances[row_start + offset]
            next_nearer = near >> offset & 2 and distances[row_start + offset + 1] < square
            last_nearer = near << 1 >> offset & 1 and distances[row_start + offset - 1] < square
            if not (next_nearer or last_nearer):
                first = (first_row + row + BORDER) * stride + column + offset + BORDER
                x, y = west + (column + offset) * side, south + (first_row + row) * side
                _search_fan(search, probe, cells, (first, stride, side), (x, y, cells[first] - z))


@inline
def _search_fan(
    search: Search, probe: Probe, cells: Floats, place: tuple[int, int, float], point: Vector
) -> None:
    """Search the six triangles around a grid point, unless one of its four neighbours is nearer.

    `place` is the point's index in `cells`, the stride of a row, and the side of a cell. `point` is
    relative to the ring's centre.
    """
    cell, stride, side = place
    axle, stretch = probe.axle, probe.stretch
    z = 0.0 + cells[cell]  # as a double
    point = along_axle(axle, stretch, point)
    rise = pack(cells[cell + 1], cells[cell + stride], cells[cell - 1], cells[cell - stride]) - z
    x, y = pack(side, 0.0, -side, 0.0), pack(0.0, side, 0.0, -side)
    sides = along_axle(axle, stretch, (x, y, rise))  # east, north, west and south
    if any_lane(dot(sides, plus(sides, plus(point, point))) < 0.0):
        return
    north_east, south_west = cells[cell + stride + 1] - z, cells[cell - stride - 1] - z
    x, y = pack(side, -side, -side, side), pack(side, 0.0, -side, 0.0)
    following = along_axle(axle, stretch, (x, y, pack(north_east, rise[2], south_west, rise[0])))
    points, off_corner = nearest_from_corner(point, sides, following)
    add_points(search, probe, points, lane_bits(off_corner) or 1)
    beyond = partner(sides[0]), partner(sides[1]), partner(sides[2])  # north and south
    points, off_corner = nearest_from_corner(point, following, beyond)
    add_points(search, probe, points, lane_bits(off_corner) & 0b0101)
