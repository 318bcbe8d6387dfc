"""Square tiles that cover only the parts of a large map that are in use.

The directory has two levels. The first has an entry for every block of `BLOCK_TILES` by
`BLOCK_TILES` tiles, and the second has an entry for each tile of the blocks that are in use.
`sim/environment/roads/tiling.py` builds it.
"""

from vdsim_ros.physics.jit.lanes import inline
from vdsim_ros.physics.jit.records import Doubles, Floats, Record

BLOCK_TILES = 16
NO_TILE = -1


class TileGrid(Record):
    """The place and the size of the tiles."""

    first_x: float  # m, the corner with the least x and y
    first_y: float
    side: float  # m, of one tile
    block_columns: int
    block_rows: int
    start: int  # where the directory begins in the array that holds it


@inline
def tile_at(grid: TileGrid, directory: Floats | Doubles, column: float, row: float) -> int:
    """Return the number of the tile at a fractional column and row, or `NO_TILE`."""
    columns, rows = BLOCK_TILES * grid.block_columns, BLOCK_TILES * grid.block_rows
    if not (0.0 <= column < columns and 0.0 <= row < rows):
        return NO_TILE
    i, j = int(column), int(row)
    block = int(directory[grid.start + j // BLOCK_TILES * grid.block_columns + i // BLOCK_TILES])
    if block == NO_TILE:
        return NO_TILE
    first = grid.start + grid.block_columns * grid.block_rows + block * BLOCK_TILES**2
    return int(directory[first + j % BLOCK_TILES * BLOCK_TILES + i % BLOCK_TILES])
