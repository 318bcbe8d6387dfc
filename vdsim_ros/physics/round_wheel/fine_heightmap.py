"""A quick search of a fine heightmap that rises little around a wheel's ring, such as cobbles.

Each cell is two triangles, as in `lattice.py`. A ring touches such ground on gentle slopes only, so
it is enough to search around the points that are nearer to it than their neighbours.
"""

from vdsim_ros.physics.ground.heights import BORDER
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
_MOST_CELLS = 35.0  # in a radius, so that a double holds a bit for each point of a row
_COLUMN, _NEAR, _ROW = 52, 53, 54


class _Distances(Record, spare=_ROW * _ROW):
    """Room for each row's squared distances, then its first column and the bits of those near."""


@inline
def has_only_summits(terrain: TerrainParams, probe: Probe, top: float) -> bool:
    """Tell whether `search_summits` serves, on a heightmap that is its own lattice."""
    x, y, z = probe.center
    column = (x - terrain.first_x) / terrain.resolution
    row = (y - terrain.first_y) / terrain.resolution
    reach = probe.reach / terrain.resolution
    inside = reach + 4.0 < min(column, terrain.columns - column, row, terrain.rows - row)
    low = top - (z - probe.reach) < _LOW * probe.radius and abs(probe.axle[2]) < _UPRIGHT
    return inside and low and reach < _MOST_CELLS


@inline
def search_summits(
    terrain: TerrainParams, cells: Floats, search: Search, probe: Probe, top: float
) -> None:
    """Go through the points of the ellipse in which the ring dips below the top of the ground."""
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
    room = maximum(limit - (top - z) ** 2 - lean * lean * per_level, 0.0)
    half_x, half_y = sqrt(room * per_xx), sqrt(room * per_level * (1.0 + wx * wx))
    middle_y = -lean * wy * per_level
    first_row = int((middle_y - half_y - south) * per_side) + 1
    rows = int((middle_y + half_y - south) * per_side) + 1 - first_row

    # Every row is searched as widely as the widest, which spares the processor wrong guesses.
    width, steps = int(2.0 * half_x * per_side) + 1, pack(0.0, 1.0, 2.0, 3.0) * side
    distances, y, found = doubles(_Distances(), 0), south + first_row * side, 0
    begin = (-(wy * y + lean) * wx * per_xx - half_x - west) * per_side + 1.0
    for row in range(rows):
        column, near = floor(begin), 0
        first = (first_row + row + BORDER) * stride + int(column) + BORDER
        xs, aside, within = steps + (west + column * side), wy * y, limit - y * y
        for at in range(0, width, 4):
            zs = load(cells, first + at) - z
            along = multiply_add(zs, wz, multiply_add(xs, wx, aside))
            squared = multiply_add(along, along, multiply_add(zs, zs, xs * xs))
            store(distances, row * _ROW + at, squared)
            near, xs = near | lane_bits(squared < within) << at, xs + 4.0 * side
        distances[row * _ROW + _COLUMN], distances[row * _ROW + _NEAR] = column, near
        found, y, begin = found | (near != 0) << row, y + side, begin - wy * wx * per_xx

    while found:
        row, found = lowest_bit(found), found & (found - 1)
        column, near = int(distances[row * _ROW + _COLUMN]), int(distances[row * _ROW + _NEAR])
        left, squares = near, row * _ROW
        while left:
            at, left = lowest_bit(left), left & (left - 1)
            square = distances[squares + at]
            after = near >> at & 2 and distances[squares + at + 1] < square
            before = near << 1 >> at & 1 and distances[squares + at - 1] < square
            if not (after or before):
                first = (first_row + row + BORDER) * stride + column + at + BORDER
                x, y = west + (column + at) * side, south + (first_row + row) * side
                _search_fan(search, probe, cells, (first, stride, side), (x, y, cells[first] - z))


@inline
def _search_fan(
    search: Search, probe: Probe, cells: Floats, place: tuple[int, int, float], point: Vector
) -> None:
    """Search the six triangles around a point, unless one of its four neighbours is nearer."""
    (at, stride, side), axle, stretch = place, probe.axle, probe.stretch
    z, point = 0.0 + cells[at], along_axle(axle, stretch, point)
    rise = pack(cells[at + 1], cells[at + stride], cells[at - 1], cells[at - stride]) - z
    x, y = pack(side, 0.0, -side, 0.0), pack(0.0, side, 0.0, -side)
    sides = along_axle(axle, stretch, (x, y, rise))  # east, north, west and south
    if any_lane(dot(sides, plus(sides, plus(point, point))) < 0.0):
        return
    north_east, south_west = cells[at + stride + 1] - z, cells[at - stride - 1] - z
    x, y = pack(side, -side, -side, side), pack(side, 0.0, -side, 0.0)
    following = along_axle(axle, stretch, (x, y, pack(north_east, rise[2], south_west, rise[0])))
    points, apart = nearest_from_corner(point, sides, following)
    add_points(search, probe, points, lane_bits(apart) or 1)
    beyond = partner(sides[0]), partner(sides[1]), partner(sides[2])  # north and south
    points, apart = nearest_from_corner(point, following, beyond)
    add_points(search, probe, points, lane_bits(apart) & 0b0101)
