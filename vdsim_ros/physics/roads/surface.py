"""Working out the tiles of `ground/road.py` from a road map's lanes. This method is our own.

Each lane near a cell gives it a height, by continuing its surface there. The cell takes their mean,
with weights that grow toward each lane's centre and fall quickly outside it. So the ground is
smooth where lanes overlap or leave a gap, and is each lane's own surface everywhere else. Heights
that lie far apart are different storeys. Beside the lanes, the lowest merges into the coarse land.
"""

import math

from numba import types

from vdsim_ros.physics.ground.road import LAYER_SIZE, STRIDE, TILE_CELLS, land_at
from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.lanes import clip, inline, routine
from vdsim_ros.physics.jit.records import Doubles, Floats, pointer, rows
from vdsim_ros.physics.numerics.elementary import exp, hypot
from vdsim_ros.physics.params import TerrainParams
from vdsim_ros.physics.roads.lines import Lines, line_of, point_in_span, section_of, spans_near
from vdsim_ros.physics.roads.locating import REACH, STOREY, across_span, share_of_span

MOST_STOREYS = 6
MOST_OFFERS = 64
"""A cell considers so many lanes at most, and keeps the nearest."""
OFFER_COLUMNS = 4
_HEIGHT, _OUTSIDE, _FRICTION, _WEIGHT = range(OFFER_COLUMNS)  # what each lane offers a cell
_CELLS = STRIDE**2
_APRON = 3.0  # cells beside a lane that keep its surface, which is more than the spline reads
_FADE = 0.6  # cells outside a lane, in which its weight falls by the factor e
_OFF_CARRIAGEWAY = 0.05  # the factor on the weight of a sidewalk and the like
_SAME_STOREY = 1.2  # m; the weight of a lane that is so much higher or lower than the nearest is 0
_HALF_DIAGONAL = 0.71  # cells; so every point of a lane is in a cell that has a lane's friction
_USED = 1e9  # the distance that marks an offer as part of a storey


@routine
def _offer_span(
    lines: Lines, index: int, x: float, y: float, cell: float, offers: Doubles, counts: Doubles
) -> None:
    """Add a span's offer to each cell beside it, of a tile whose first cell is at (x, y)."""
    a, b = section_of(lines, index), section_of(lines, index + 1)
    importance = 1.0 if line_of(lines, int(a.line)).carriageway else _OFF_CARRIAGEWAY
    for number in range(_CELLS):
        east, north = x + cell * (number % STRIDE), y + cell * (number // STRIDE)
        share = share_of_span(lines, index, east, north, REACH)
        if math.isnan(share):
            continue
        point = point_in_span(a, b, share)
        across_x, across_y, half_width = across_span(a, b, share)
        # The way from the point to the cell is split into parts across and along the lane.
        dx, dy = east - point.x, north - point.y
        per_area = 1.0 / max(point.cos * across_y - point.sin * across_x, 0.1)
        aside = (point.cos * dy - point.sin * dx) * per_area
        along = (across_y * dx - across_x * dy) * per_area
        beyond_end = abs(share - clip(share, 0.0, 1.0)) * (b.distance - a.distance)
        outside = hypot(max(abs(aside) - half_width, 0.0), beyond_end)
        slot = int(counts[number])
        if slot == MOST_OFFERS:
            slot = 0
            for other in range(MOST_OFFERS):
                if offers[number, other, _OUTSIDE] > offers[number, slot, _OUTSIDE]:
                    slot = other
            if offers[number, slot, _OUTSIDE] <= outside:
                continue
        elif outside < REACH:
            counts[number] += 1.0
        offers[number, slot, _HEIGHT] = point.z + aside * point.cross_slope + along * point.grade
        offers[number, slot, _OUTSIDE], offers[number, slot, _FRICTION] = outside, a.friction
        inside = max(half_width - abs(aside), 0.0)
        offers[number, slot, _WEIGHT] = importance * (1.0 + inside / (_FADE * cell))


@inline
def _smooth_step(value: float, low: float, high: float) -> float:
    u: float = clip((value - low) / (high - low), 0.0, 1.0)
    return u * u * (3.0 - 2.0 * u)


@routine
def _take_storey(offers: Doubles, count: int, cell: float) -> tuple[float, float, float]:
    """Return the height, the distance and the friction of the nearest storey, and use it up."""
    nearest = 0
    for slot in range(count):
        if offers[slot, _OUTSIDE] < offers[nearest, _OUTSIDE]:
            nearest = slot
    level, outside = offers[nearest, _HEIGHT], offers[nearest, _OUTSIDE]
    if count == 0 or outside >= _USED:
        return 0.0, _USED, 0.0
    weights = weighted = 0.0
    for slot in range(count):
        above, farther = offers[slot, _HEIGHT] - level, offers[slot, _OUTSIDE] - outside
        if abs(above) < _SAME_STOREY and farther < REACH:
            weight = offers[slot, _WEIGHT] * exp(-farther / (_FADE * cell))
            weight *= 1.0 - _smooth_step(abs(above), 0.5 * _SAME_STOREY, _SAME_STOREY)
            weights, weighted = weights + weight, weighted + weight * above
            offers[slot, _OUTSIDE] = _USED
    return level + weighted / weights, outside, offers[nearest, _FRICTION]


@routine
def _resolve_cell(
    terrain: TerrainParams,
    cells: Floats,
    place: tuple[float, float],
    offers: Doubles,
    count: int,
    storeys: Doubles,
) -> int:
    """Fill rows of `storeys` with a cell's heights and friction, and return their number."""
    road, cell = terrain.road, terrain.road.tiles.side / TILE_CELLS
    found, lowest = 0, math.inf
    height, outside, friction = _take_storey(offers, count, cell)
    while found < MOST_STOREYS:
        is_apron = outside <= _APRON * cell
        if is_apron or found == 0 or height < lowest - STOREY:
            lowest, stored = min(lowest, height), height - road.datum
            if not is_apron:
                land = land_at(terrain, cells, place[0], place[1])[0]
                stored += (land - stored) * _smooth_step(outside, _APRON * cell, REACH)
            storeys[found, 0] = stored
            storeys[found, 1] = friction if outside <= _HALF_DIAGONAL * cell else road.verge_mu
            found += 1
        height, outside, friction = _take_storey(offers, count, cell)
        if outside >= _USED:
            break
    return found


def _fill_tiles(
    network: Doubles,
    params: Doubles,
    cells: Floats,
    corners: Doubles,
    first_tile: int,
    offers: Doubles,
    counts: Doubles,
    storeys: Doubles,
) -> int:
    """Fill the tiles from `first_tile` on while `cells` has room, and return the next one to fill.

    `corners` has the least x and y of each tile. The other three arrays are scratch space with an
    entry for each cell of a tile.
    """
    lines, terrain = Lines(network), TerrainParams(params)
    road, cell = terrain.road, terrain.road.tiles.side / TILE_CELLS
    for tile in range(first_tile, len(corners)):
        layer = int(cells[road.layers_start + tile])
        start = road.values_start + layer * LAYER_SIZE
        if start + (MOST_STOREYS + 1) * LAYER_SIZE > len(cells):
            return tile
        x, y = corners[tile, 0] - cell, corners[tile, 1] - cell
        for number in range(_CELLS):
            counts[number] = 0.0
        first, end = spans_near(lines, tile)
        for entry in range(first, end):
            _offer_span(lines, int(rows(lines.spans)[entry]), x, y, cell, offers, counts)
        layers = 1
        for number in range(_CELLS):
            place = x + cell * (number % STRIDE), y + cell * (number // STRIDE)
            found = _resolve_cell(
                terrain, pointer(cells), place, offers[number], int(counts[number]), storeys[number]
            )
            counts[number], layers = found, max(layers, found)
        for storey in range(layers):  # a cell with fewer storeys repeats its last
            for number in range(_CELLS):
                own, at = min(storey, int(counts[number]) - 1), start + storey * LAYER_SIZE + number
                cells[at], cells[at + _CELLS] = storeys[number, own, 0], storeys[number, own, 1]
        cells[road.layers_start + tile + 1] = layer + layers
    return len(corners)


_ARRAY, _CUBE = types.float64[::1], types.float64[:, :, ::1]
FILL_TILES = EntryPoint(
    _fill_tiles,
    (_ARRAY, _ARRAY, types.float32[::1], types.float64[:, ::1], types.int64, _CUBE, _ARRAY, _CUBE),
    "the surface of roads",
)
