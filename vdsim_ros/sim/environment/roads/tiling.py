"""The tiles that cover a road map's lanes and verges, and the spans that are near each tile."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.ground.road import TILE_CELLS
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.numerics.tiles import BLOCK_TILES, NO_TILE, TileGrid
from vdsim_ros.physics.roads.locating import REACH
from vdsim_ros.sim.environment.roads.sections import Rows

Indices = NDArray[np.int64]


class Tiling(NamedTuple):
    """The tiles in use, in the order of their numbers."""

    side: float
    origin: Doubles
    """The least x and y of the whole grid."""
    blocks: Indices
    """The number of blocks along x and along y."""
    directory: Indices
    corners: Doubles
    """Each row has the least x and y of one tile."""
    first_spans: Indices
    spans: Indices

    def describe(self, grid: TileGrid, start: int) -> None:
        """Fill the kernel's record, for a directory that begins at `start` in its array."""
        grid.first_x, grid.first_y = self.origin
        grid.block_columns, grid.block_rows = self.blocks
        grid.side, grid.start = self.side, start


def _footprints(lines: Rows, sections: Rows, margin: float) -> tuple[Indices, Doubles, Doubles]:
    """Return each span's first section, and the least and greatest x and y that it affects."""
    spans = np.setdiff1d(np.arange(len(sections)), lines["last"], assume_unique=True)
    centre = np.column_stack([sections["x"], sections["y"]])
    across = np.column_stack([sections["across_x"], sections["across_y"]])
    forward = across[:, ::-1] * [1, -1]
    half = np.abs(across) * (sections["half_width"] + REACH)[:, None] + margin
    beyond = np.zeros_like(centre)
    beyond[lines["first"]] = -REACH * forward[lines["first"]]
    beyond[lines["last"]] = REACH * forward[lines["last"]]
    low, high = centre - half + np.minimum(beyond, 0), centre + half + np.maximum(beyond, 0)
    return spans, np.minimum(low[spans], low[spans + 1]), np.maximum(high[spans], high[spans + 1])


def tile_lanes(lines: Rows, sections: Rows, cell: float) -> Tiling:
    """Return the tiles for some lanes, with cells of this size in metres."""
    side = cell * TILE_CELLS
    spans, low, high = _footprints(lines, sections, margin=2.5 * cell)
    origin = np.floor(low.min(axis=0) / side) * side
    first, last = (((corner - origin) // side).astype(np.int64) for corner in (low, high))
    blocks = last.max(axis=0) // BLOCK_TILES + 1

    # There is one pair for each span and each tile in that span's box.
    sizes = last - first + 1
    counts = sizes[:, 0] * sizes[:, 1]
    owner = np.repeat(np.arange(len(spans)), counts)
    within = np.arange(len(owner)) - np.repeat(np.cumsum(counts) - counts, counts)
    column = first[owner, 0] + within % sizes[owner, 0]
    row = first[owner, 1] + within // sizes[owner, 0]

    block = row // BLOCK_TILES * blocks[0] + column // BLOCK_TILES
    keys = block * BLOCK_TILES**2 + row % BLOCK_TILES * BLOCK_TILES + column % BLOCK_TILES
    order = np.argsort(keys, kind="stable")
    tiles, first_spans = np.unique(keys[order], return_index=True)
    used_blocks, block_of_tile = np.unique(tiles // BLOCK_TILES**2, return_inverse=True)
    top = np.full(blocks[0] * blocks[1], NO_TILE)
    top[used_blocks] = np.arange(len(used_blocks))
    inner = np.full(len(used_blocks) * BLOCK_TILES**2, NO_TILE)
    inner[block_of_tile * BLOCK_TILES**2 + tiles % BLOCK_TILES**2] = np.arange(len(tiles))
    corners = origin + side * np.column_stack([column, row])[order[first_spans]]
    directory, first_spans = np.r_[top, inner], np.r_[first_spans, len(order)]
    return Tiling(side, origin, blocks, directory, corners, first_spans, spans[owner[order]])
