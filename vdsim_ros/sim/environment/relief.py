"""Bounds on a heightmap or a mesh, as the tiles that `physics/ground/relief.py` reads.

A tile holds four bounds: the curvature in 1/m, the height, the slope, and 1 if it has a hole. A
mesh's tiles have only the first and the last. The tiles form a pyramid, in which each level's are
twice as wide as the last's. This scheme is our own.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.ground.relief import EDGE_BEND
from vdsim_ros.physics.ground.spline import BORDER
from vdsim_ros.physics.jit.records import Doubles, Floats
from vdsim_ros.physics.params import ReliefParams, TerrainParams

_TILES_ACROSS = 512  # along a side of a square terrain; a long terrain has as many tiles in all
_LEAST_TILE = 0.04  # m; the side of the smallest tile
_MOST_MARKS = 4_000_000  # points along a mesh's edges, each of which marks its tile
_CELLS_AT_ONCE = 200_000  # a band of so many cells fits the processor's cache
_SPLINE_REACH = 2  # cells to each side on which the spline depends


class Tiles(NamedTuple):
    """The pyramid of tiles of one terrain."""

    values: Floats
    """Each tile's four bounds, level after level from the finest."""
    levels: list[list[int]]
    """The rows of `ReliefParams.levels`: a level's first tile, its columns and its rows."""


def _greatest_in_tiles(values: NDArray[Any], side: int) -> NDArray[Any]:
    """Return the greatest value in each square of `side` by `side` values."""
    for _ in range(2):
        greatest = values[::side].copy()
        for offset in range(1, side):
            rows = values[offset::side]
            np.maximum(greatest[: len(rows)], rows, out=greatest[: len(rows)])
        values = greatest.swapaxes(0, 1)
    return values


def _pyramid(record: ReliefParams, tiles: Floats) -> Tiles:
    """Build the coarser levels from the finest tiles, and set the greatest bend in `record`."""
    record.bend = float(tiles[..., 0].max())
    stacked, levels = [tiles], [[0, tiles.shape[1], tiles.shape[0]]]
    while max(tiles.shape[:2]) > 1:
        first = levels[-1][0] + tiles.shape[0] * tiles.shape[1]
        tiles = _greatest_in_tiles(tiles, 2)
        stacked.append(tiles)
        levels.append([first, tiles.shape[1], tiles.shape[0]])
    return Tiles(np.concatenate([level.ravel() for level in stacked]).astype(np.float32), levels)


def _spline_bends(second: Floats, before: Floats, after: Floats) -> Floats:
    """Return the greater of a Catmull-Rom spline's two second derivatives at each cell.

    Per cell², each is twice the cell's own second difference, less that of the cell before or after
    it.
    """
    twice = 2 * second
    bends: Floats = np.maximum(np.abs(twice - before), np.abs(twice - after))
    return bends


def _tiles_of_band(band: Floats, side: int) -> Floats:
    """Return each tile's greatest second difference, height and step, in a band of rows.

    The band has a border of `_SPLINE_REACH` cells on every side.
    """
    step_x, step_y = np.diff(band[2:-2], axis=1), np.diff(band[:, 2:-2], axis=0)
    across, along = np.diff(step_x, axis=1), np.diff(step_y, axis=0)
    bend = np.maximum(
        _spline_bends(across[:, 1:-1], across[:, :-2], across[:, 2:]),
        _spline_bends(along[1:-1], along[:-2], along[2:]),
    )
    bend += np.abs(np.diff(np.diff(band[2:-1, 2:-1], axis=0), axis=1))
    by_cell = bend, band[2:-2, 2:-2], np.abs(step_x[:, 2:-1]), np.abs(step_y[2:-1])
    bend, top, step_x, step_y = (_greatest_in_tiles(values, side) for values in by_cell)
    return np.dstack([bend, top, np.hypot(step_x, step_y), np.zeros_like(top)])


def grid_relief(terrain: TerrainParams, cells: list[Floats]) -> Tiles:
    """Return a heightmap's tiles, and fill `terrain.relief`. `cells` comes from `pack_grid`."""
    record, resolution = terrain.relief, terrain.resolution
    shape = terrain.rows, terrain.columns
    inner = slice(BORDER - _SPLINE_REACH, _SPLINE_REACH - BORDER)
    bordered = cells[0].reshape(-1, terrain.columns + 2 * BORDER)[inner, inner]
    least_side = _LEAST_TILE / resolution - 1e-6
    side = math.ceil(max(math.sqrt(math.prod(shape)) / _TILES_ACROSS, least_side))  # in cells
    rows = side * math.ceil(_CELLS_AT_ONCE / (side * terrain.columns))
    starts = range(0, terrain.rows, rows)
    bands = [bordered[start : start + rows + 2 * _SPLINE_REACH] for start in starts]
    tiles = np.vstack([_tiles_of_band(band, side) for band in bands])
    tiles *= np.array([resolution**-2, 1, 1 / resolution, 1], np.float32)
    if terrain.friction_start:
        holed = _greatest_in_tiles(np.isnan(cells[1]).reshape(shape), side)
        tiles[holed, 0], tiles[holed, 3] = EDGE_BEND, 1
    record.first_x, record.first_y = terrain.first_x, terrain.first_y
    record.per_metre = 1 / (side * resolution)
    record.margin = _SPLINE_REACH * resolution
    return _pyramid(record, tiles)


def mesh_relief(record: ReliefParams, ends: Doubles, bends: Floats, extent: Doubles) -> Tiles:
    """Return a mesh's tiles, and fill `record`.

    `ends` holds the x and y of both ends of each edge that bends the ground, and `bends` its
    curvature. `extent` holds the mesh's least x and y, then the greatest.
    """
    size = extent[1] - extent[0]
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    tile = max(math.sqrt(size.prod()) / _TILES_ACROSS, size.max() / _TILES_ACROSS**2, _LEAST_TILE)
    tile = max(tile, lengths.sum() / _MOST_MARKS)
    columns, rows = (size // tile).astype(int) + 1

    # Put marks along each edge, at most a tile apart. A tile takes the greatest bend of its marks.
    counts = (lengths // tile).astype(int) + 1
    edge = np.repeat(np.arange(len(ends)), counts)
    first_marks = np.cumsum(counts) - counts
    share = (np.arange(len(edge)) - first_marks[edge] + 0.5) / counts[edge]
    marks = ends[edge, 0] + share[:, None] * (ends[:, 1] - ends[:, 0])[edge]
    column, row = np.clip((marks - extent[0]) // tile, 0, [columns - 1, rows - 1]).astype(int).T
    tiles = np.zeros((rows, columns, 4), np.float32)
    bend = np.zeros(rows * columns, np.float32)
    np.maximum.at(bend, row * columns + column, bends[edge])
    tiles[..., 0] = bend.reshape(rows, columns)
    tiles[..., 3] = tiles[..., 0] >= EDGE_BEND
    record.first_x, record.first_y = extent[0]
    record.per_metre = 1 / tile
    record.margin = tile / 2  # every point of an edge is that near to one of its marks
    return _pyramid(record, tiles)
