"""Finding the faces of an occupancy map's walls, and packing them for the kernel's ray cast."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vdsim_ros.physics.jit.records import Doubles, Table
from vdsim_ros.physics.sensing.shapes import WallFaces
from vdsim_ros.physics.sensing.wall_faces import TILE, FaceNode

_Integers = NDArray[np.int64]
_MOST_CLUTTER = 0.06  # beyond this, beams are quicker to march, and the faces take much memory
_MARGIN = 1e-3  # cells, by which a bounding box is wider than its faces


def face_tables(record: WallFaces, walls: NDArray[np.bool_]) -> list[tuple[Table, ArrayLike]]:
    """Return the tables of a map's `WallFaces`, or none if it has no walls or is too cluttered."""
    if not walls.any() or _clutter(walls) > _MOST_CLUTTER:
        return []
    (tiles_x, ends_x), (tiles_y, ends_y) = _faces_across_rows(walls.T), _faces_across_rows(walls)
    # Swapping x and y is a reflection, which also swaps right and left.
    tiles, ends = np.hstack([tiles_x[::-1], tiles_y]), np.vstack([ends_x[:, ::-1], ends_y])
    order = np.argsort(_keys(tiles), kind="stable")
    tiles, ends = tiles[:, order], ends[order]
    starts = np.flatnonzero(np.diff(_keys(tiles), prepend=-1))
    low = np.minimum.reduceat(np.minimum(ends[:, :2], ends[:, 2:]), starts).T - _MARGIN
    high = np.maximum.reduceat(np.maximum(ends[:, :2], ends[:, 2:]), starts).T + _MARGIN

    counts = np.diff(starts, append=len(ends))
    first_rows = np.append(0, np.cumsum(-(-counts // 4)))
    places = np.arange(len(ends)) + np.repeat(4 * first_rows[:-1] - starts, counts)
    fours = np.zeros((first_rows[-1], 4, 4))
    fours[places // 4, :, places % 4] = ends
    nodes = _quadtree(tiles[:, starts], low, high)
    return [(record.nodes, nodes), (record.tiles, first_rows), (record.faces, fours)]


def _clutter(walls: NDArray[np.bool_]) -> float:
    """Return the edges between a wall and a free cell, for each cell of the tiles with walls."""
    edges = sum(np.count_nonzero(np.diff(walls, axis=axis)) for axis in (0, 1))
    for axis in (0, 1):
        walls = np.logical_or.reduceat(walls, range(0, walls.shape[axis], TILE), axis)
    return float(edges / (np.count_nonzero(walls) * TILE**2))


def _keys(squares: _Integers) -> _Integers:
    """Return one number for each square of a grid, from a row of their x and one of their y."""
    keys: _Integers = squares[1] << 32 | squares[0]
    return keys


def _faces_across_rows(walls: NDArray[np.bool_]) -> tuple[_Integers, Doubles]:
    """Return the faces that lie between two rows of cells, cut where they leave a tile.

    The first result has the column and the row of each one's tile, which is that of its wall. The
    second has a row for each, with the x and y of its right end and then of its left.
    """
    padded = np.pad(walls, ((1, 1), (0, -walls.shape[1] % TILE))).view(np.int8)
    normals = padded[:-1] - padded[1:]
    edges = np.flatnonzero(normals)
    normal = normals.flat[edges]
    line, column = np.divmod(edges, normals.shape[1])
    goes_on = (np.diff(edges) == 1) & (np.diff(normal) == 0) & (column[1:] % TILE > 0)
    first = np.flatnonzero(np.append(True, ~goes_on))
    half = np.diff(first, append=len(edges)) / 2
    line, column, normal = line[first], column[first], normal[first]
    tiles, middle = np.array([column, line - (normal > 0)]) // TILE, column + half
    return tiles, np.column_stack([middle - normal * half, line, middle + normal * half, line])


def _quadtree(squares: _Integers, low: Doubles, high: Doubles) -> Doubles:
    """Return the rows of `FaceNode` above some tiles, whose boxes reach from `low` to `high`."""
    levels: list[Doubles] = []
    children, width = -1 - np.arange(squares.shape[1]), TILE
    while not levels or len(children) > 1:
        _, first, parent = np.unique(_keys(squares // 2), return_index=True, return_inverse=True)
        lane = squares[0] % 2 + 2 * (squares[1] % 2)
        fields = np.zeros((5, len(first), 4))
        fields[:, parent, lane] = low[0], high[0], low[1], high[1], children
        squares, exists = squares[:, first] // 2, fields[4] != 0
        levels.append(np.hstack([*fields, ((2 * squares + 1) * width).T]))
        low = fields[[0, 2]].min(axis=2, where=exists, initial=np.inf)
        high = fields[[1, 3]].max(axis=2, where=exists, initial=-np.inf)
        children, width = sum(map(len, levels[:-1])) + 1 + np.arange(len(first)), 2 * width
    return np.vstack(levels).reshape(-1, FaceNode.SIZE)
