"""The search of a heightmap or a banked oval for the points that are near a wheel's ring.

The ground is cut into triangles that join heights on a square lattice. The lattice is fixed in the
map, so that every search meets the same ground. A fine heightmap is its own lattice, and the cells
of a coarser one are divided. This method is our own. Stretched space is the space in which the
ring, an ellipsoid, is a sphere.
"""

import math
from typing import NamedTuple

from vdsim_ros.physics.ground.heights import heights_at
from vdsim_ros.physics.ground.relief import Relief
from vdsim_ros.physics.ground.spline import BORDER, catmull_rom
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    broadcast,
    clip,
    floor,
    inline,
    lane_bits,
    lowest_bit,
    maximum,
    minimum,
    nearest,
    pack,
    routine,
    sqrt,
    total,
)
from vdsim_ros.physics.jit.records import Floats, Record, doubles, load, pointer, store
from vdsim_ros.physics.numerics.vectors import dot
from vdsim_ros.physics.params import GRID, TerrainParams
from vdsim_ros.physics.round_wheel.fine_heightmap import search_fine_heightmap, suits_quick_search
from vdsim_ros.physics.round_wheel.ring_search import Probe, Search, add_quad, along_axle

FINENESS = 15.0
"""A wheel's radius is at least this many times as long as a triangle that stands for a curve."""
OVERSHOOT = 0.35
"""A heightmap's spline passes its highest cell by at most this share of the step between two."""
_STEEPENING = 2.0  # the same spline's slope is at most this many times that between two cells
_DATUM_SPACING = 4.0  # m between the heights from which a block may count
_BLOCK = 47  # cells along a side, so that a row's bits fit an integer
_STRIDE = _BLOCK + 5  # the last cell's points are read four at a time


class _Heights(Record, spare=(_BLOCK + 5) * _STRIDE // 2):
    """Scratch space for a block's heights as floats, with the extra rows that a spline needs."""


class _Block(NamedTuple):
    """A rectangle of cells of the lattice. Positions are relative to the ring's centre."""

    heights: Floats
    first: int  # the index of the first point in `heights`
    stride: int  # from one row of `heights` to the next
    columns: int  # the number of cells in a row, which is one less than that of points
    rows: int
    x: float  # the position of the first point
    y: float
    z: float  # to be added to the heights
    spacing: float


@inline
def _extent(probe: Probe, top: float, slope: float) -> Lanes:
    """Return the least and greatest x, then y, at which the ring can touch, from its centre.

    The ring touches no higher than the ground's `top`, and with no part steeper than the ground's
    `slope`. Both limits are caps around the lowest point of the sphere that the ring is in
    stretched space.
    """
    axle, squeeze = probe.axle, 1.0 / probe.stretch
    up = along_axle(axle, squeeze, (0.0, 0.0, 1.0))
    per_height = 1.0 / sqrt(dot(up, up))
    cosine = clip((probe.center[2] - top) * per_height / probe.reach, 0.0, 1.0)
    sine = minimum(sqrt(1.0 - cosine * cosine), slope * per_height)
    directions = pack(-1.0, 1.0, 0.0, 0.0), pack(0.0, 0.0, -1.0, 1.0), broadcast(0.0)
    directions = along_axle(axle, squeeze, directions)
    lowest = -dot(directions, up) * per_height
    sideways = sqrt(maximum(dot(directions, directions) - lowest * lowest, 0.0))
    farthest = maximum(lowest, lowest * cosine) + sideways * sine
    extent: Lanes = farthest * probe.reach * pack(-1.0, 1.0, -1.0, 1.0)
    return extent


@routine
def search_lattice(
    terrain: TerrainParams, cells: Floats, search: Search, probe: Probe, relief: Relief
) -> None:
    """Add to `search` the points of the lattice's triangles that are within the probe's reach."""
    spacing = probe.radius * (1.0 / FINENESS)
    first_x, first_y = 0.0, 0.0
    undivided = False  # the heightmap's cells are the lattice's
    top, slope = relief.top, relief.slope
    if terrain.kind == GRID:
        parts = -floor(-terrain.resolution / spacing)  # rounded up
        spacing = terrain.resolution / parts
        first_x, first_y = terrain.first_x, terrain.first_y
        undivided = parts == 1.0
        if not undivided:
            top, slope = top + OVERSHOOT * slope * terrain.resolution, _STEEPENING * slope
    x, y, z = probe.center
    if z - top > probe.reach:
        return
    if undivided and not relief.holes and suits_quick_search(terrain, probe, top):
        search_fine_heightmap(terrain, cells, search, probe, top)
        return
    extent = _extent(probe, top, math.inf if relief.holes else slope)
    x, y = x - first_x, y - first_y
    sides = floor((pack(x, x, y, y) + extent) * (1.0 / spacing))
    west, east, south, north = int(sides[0]), int(sides[1]) + 1, int(sides[2]), int(sides[3]) + 1
    # Where it can, a block reads the heightmap's own cells. Otherwise it is filled first.
    stored = undivided and not relief.holes and west >= 0 and south >= 0
    stored = stored and east < terrain.columns and north < terrain.rows
    sampled = pointer(doubles(_Heights(), 0))
    for row in range(south, north, _BLOCK):
        for column in range(west, east, _BLOCK):
            columns, rows = min(east - column, _BLOCK), min(north - row, _BLOCK)
            corner_x, corner_y = column * spacing, row * spacing
            heights, first, stride, level = sampled, 0, _STRIDE, _datum(probe) - z
            if stored:
                heights, stride, level = cells, terrain.columns + 2 * BORDER, -z
                first = (row + BORDER) * stride + column + BORDER
            block = _Block(
                heights, first, stride, columns, rows, corner_x - x, corner_y - y, level, spacing
            )
            if terrain.kind != GRID or relief.holes:
                _sample(terrain, cells, probe, block)
            elif not stored:
                _interpolate(terrain, cells, probe, block)
            _search_block(search, probe, block, slope)


@inline
def _datum(probe: Probe) -> float:
    """Return the height from which a block counts, so that floats round the same each time."""
    datum: float = _DATUM_SPACING * nearest(probe.center[2] * (1.0 / _DATUM_SPACING))
    return datum


@routine
def _sample(terrain: TerrainParams, cells: Floats, probe: Probe, block: _Block) -> None:
    """Fill a block with heights from the general ground query, four at a time."""
    x, y, _ = probe.center
    datum = _datum(probe)
    for row in range(block.rows + 1):
        north = broadcast(y + block.y + row * block.spacing)
        for column in range(0, block.columns + 5, 4):
            heights = heights_at(terrain, cells, x + _row_x(block, column), north)
            store(block.heights, row * _STRIDE + column, heights - datum)


@inline
def _knot(place: float, cells: int) -> tuple[int, Lanes]:
    """Return the first of the four cells that the spline uses at a place, and their weights."""
    place = clip(place, -1.0, cells)
    return int(floor(place)) + BORDER - 1, catmull_rom(place - floor(place))[0]


@routine
def _interpolate(terrain: TerrainParams, cells: Floats, probe: Probe, block: _Block) -> None:
    """Fill a block from a heightmap without holes: along its rows first, and then across them."""
    x, y, _ = probe.center
    datum = _datum(probe)
    per_metre, stride = 1.0 / terrain.resolution, terrain.columns + 2 * BORDER
    west, south = x + block.x - terrain.first_x, y + block.y - terrain.first_y
    lowest = _knot(south * per_metre, terrain.rows)[0]
    highest = _knot((south + block.rows * block.spacing) * per_metre, terrain.rows)[0] + 3
    along_rows = pointer(doubles(_Heights(), 0))
    for column in range((block.columns + 8) & ~3):
        first, weights = _knot((west + column * block.spacing) * per_metre, terrain.columns)
        for row in range(lowest, highest + 1):
            height = total((load(cells, row * stride + first) - datum) * weights)
            along_rows[(row - lowest) * _STRIDE + column] = height
    for row in range(block.rows + 1):
        first, weights = _knot((south + row * block.spacing) * per_metre, terrain.rows)
        for column in range(0, block.columns + 5, 4):
            first_point, heights = (first - lowest) * _STRIDE + column, broadcast(0.0)
            for knot in range(4):
                heights = heights + load(along_rows, first_point + knot * _STRIDE) * weights[knot]
            store(block.heights, row * _STRIDE + column, heights)


@inline
def _row_x(block: _Block, column: int) -> Lanes:
    """Return the x of four points of a row, from `column` on."""
    return block.x + (pack(0.0, 1.0, 2.0, 3.0) + column) * block.spacing


@inline
def _points(probe: Probe, block: _Block, row: int, column: int) -> tuple[Lanes, Lanes, Lanes]:
    """Return the height, the place along the axle and the stretched distance² of four points."""
    x, y = _row_x(block, column), block.y + row * block.spacing
    z = load(block.heights, block.first + row * block.stride + column) + block.z
    along = dot(probe.axle, (x, y, z))
    return z, along, (x * x + y * y + z * z) + (probe.stretch**2 - 1.0) * along * along


@inline
def _range_of(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> Lanes:
    spread: Lanes = maximum(maximum(a, b), maximum(c, d)) - minimum(minimum(a, b), minimum(c, d))
    return spread


@inline
def _corner_limit(probe: Probe, spacing: float, height: Lanes, width: Lanes) -> Lanes:
    """Return the distance² within which a cell must have a corner to come within reach.

    `height` and `width` are the cell's size upward and along the axle. No point of a triangle is
    nearer, in distance², than its nearest corner less a third of its longest side's square.
    """
    side = 2.0 * spacing * spacing + height * height + (probe.stretch**2 - 1.0) * width * width
    return probe.reach * probe.reach + side * (1.0 / 3.0)


@inline
def _search_block(search: Search, probe: Probe, block: _Block, slope: float) -> None:
    """Search a block's cells that have a corner near enough for the steepest possible cell."""
    axle = probe.axle
    height = broadcast(math.sqrt(2.0) * slope * block.spacing)
    width = (abs(axle[0]) + abs(axle[1])) * block.spacing + abs(axle[2]) * height
    limit = _corner_limit(probe, block.spacing, height, width)
    near_in_last_row = 0  # as `near`, a bit for each point of a row that is within the limit
    for row in range(block.rows + 1):
        near = 0
        for column in range(0, block.columns + 1, 4):
            near |= lane_bits(_points(probe, block, row, column)[2] < limit) << column
        corners = (near | near_in_last_row) if row else 0
        near_in_last_row = near
        cells = (corners | corners >> 1) & ((1 << block.columns) - 1)
        while cells:
            column = lowest_bit(cells)
            _search_cells(search, probe, block, row - 1, column, cells >> column & 15)
            cells &= ~(15 << column)


@inline
def _search_cells(
    search: Search, probe: Probe, block: _Block, row: int, column: int, wanted: int
) -> None:
    """Search four cells of a row: those with a bit in `wanted` that are near for their own size."""
    a, b = _points(probe, block, row, column), _points(probe, block, row, column + 1)
    d, c = _points(probe, block, row + 1, column), _points(probe, block, row + 1, column + 1)
    height, width = _range_of(a[0], b[0], c[0], d[0]), _range_of(a[1], b[1], c[1], d[1])
    closest = minimum(minimum(a[2], b[2]), minimum(c[2], d[2]))
    whole = (a[2] + b[2]) + (c[2] + d[2]) > 0.0  # a corner in a hole is NaN
    wanted &= lane_bits(whole & (closest < _corner_limit(probe, block.spacing, height, width)))
    south = block.y + row * block.spacing
    north = south + block.spacing
    while wanted:
        lane, wanted = lowest_bit(wanted), wanted & (wanted - 1)
        west = block.x + (column + lane) * block.spacing
        east = west + block.spacing
        add_quad(
            search,
            probe,
            (west, south, a[0][lane]),
            (east, south, b[0][lane]),
            (east, north, c[0][lane]),
            (west, north, d[0][lane]),
        )
