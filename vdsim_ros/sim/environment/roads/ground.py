"""A road map as the ground, packed as `physics/ground/road.py` reads it."""

import numpy as np

from vdsim_ros.physics.ground.road import LAYER_SIZE, STRIDE
from vdsim_ros.physics.jit.records import Floats
from vdsim_ros.physics.params import ROAD, TerrainParams
from vdsim_ros.physics.roads.surface import FILL_TILES, MOST_OFFERS, MOST_STOREYS, OFFER_COLUMNS
from vdsim_ros.sim.environment.grid import Grid, Window, pack_grid
from vdsim_ros.sim.environment.roads.network import RoadNetwork

_LAND_RESOLUTION, _MOST_LAND_CELLS = 4.0, 1024  # m at the least, and cells along a side
_LEVEL = 1e-9  # m


def _land(network: RoadNetwork, datum: float) -> Grid:
    """Return the coarse heightmap, in which each cell is about as high as the nearest lane."""
    from scipy.ndimage import distance_transform_edt, gaussian_filter

    low, high = np.array(network.extent)
    resolution = max(_LAND_RESOLUTION, float(np.max(high - low)) / _MOST_LAND_CELLS)
    columns, rows = (np.ceil((high - low) / resolution).astype(int) + 2).tolist()
    middle = (low + high) / 2
    window = Window((float(middle[0]), float(middle[1])), resolution, rows, columns)
    sections = network.sections
    column, row = (
        np.rint((sections[name] - axis[0]) / resolution).astype(int)
        for name, axis in zip("xy", window.axes, strict=True)
    )
    counts, sums = (
        np.bincount(row * columns + column, weights, rows * columns).reshape(rows, columns)
        for weights in (None, sections["z"] - datum)
    )
    heights = (sums / np.maximum(counts, 1)).astype(np.float32)
    if heights.any():
        nearest = distance_transform_edt(counts == 0, return_distances=False, return_indices=True)
        heights = gaussian_filter(heights[tuple(nearest)], 1.0, mode="nearest")
    return Grid(window, heights)


def pack_road(record: TerrainParams, network: RoadNetwork, verge_mu: float) -> tuple[Floats, bool]:
    """Fill the road's fields of `record`, and return the cells and whether all lies at z = 0."""
    sections, tiling, road = network.sections, network.tiling, record.road
    road.datum, road.verge_mu = float(np.median(sections["z"])), verge_mu
    [land] = pack_grid(record, _land(network, road.datum))
    record.kind = ROAD
    tiling.describe(road.tiles, len(land))
    tiles = len(tiling.corners)
    road.layers_start = len(land) + len(tiling.directory)
    road.values_start = road.layers_start + tiles + 1
    cells: Floats = np.concatenate([land, tiling.directory, np.zeros(tiles + 1)], dtype=np.float32)

    scratch = (
        np.zeros((STRIDE**2, MOST_OFFERS, OFFER_COLUMNS)),
        np.zeros(STRIDE**2),
        np.zeros((STRIDE**2, MOST_STOREYS, 2)),
    )
    done = 0
    while done < tiles:  # only filling the tiles shows how many layers they have
        layers = int(cells[road.layers_start + done]) + (tiles - done) * 21 // 20 + 2 * MOST_STOREYS
        cells.resize(road.values_start + layers * LAYER_SIZE, refcheck=False)
        lanes = network.params(True)
        done = FILL_TILES.load()(lanes, record.array, cells, tiling.corners, done, *scratch)
    # Spare cells follow, since friction is loaded four cells at a time.
    used = road.values_start + int(cells[road.layers_start + tiles]) * LAYER_SIZE + 4
    cells.resize(used, refcheck=False)
    heights = (sections[name] for name in ("z", "tangent_z", "cross_slope"))
    return cells, all(np.abs(values).max() < _LEVEL for values in heights)
