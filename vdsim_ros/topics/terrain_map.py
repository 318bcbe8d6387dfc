"""A terrain in the form that the terrain services send: map layers and a JSON description."""

import hashlib
import json
import math
from dataclasses import asdict
from pathlib import Path

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.formats.text import check_file
from vdsim_ros.physics.jit.records import Floats
from vdsim_ros.sim.environment.grid import Window
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.spec.scene.terrain import TERRAIN_TYPES, CrgFile, MeshFile, RoadSurface, SurfaceKeys

ELEVATION, FRICTION = "elevation", "friction"
CELL_ELEVATION, CELL_FRICTION = "cell_elevation", "cell_friction"
"""These layers hold a grid's values before roughness, mu and patches, and are sent on request."""
LAYERS = (ELEVATION, FRICTION, CELL_ELEVATION, CELL_FRICTION)

_MOST_BORDER_CELLS = 1024 * 1024  # outside the grid; a larger request is cut down to the grid
_SAMPLED_RESOLUTION = 0.1  # m, the finest for a terrain that has no grid
_SAMPLED_CELLS = 1024  # the most along a side of such a terrain's window
_ROWS_AT_ONCE = 64

Pair = tuple[float, float]


def window_for(terrain: Terrain, center: Pair, size: Pair) -> Window:
    """Return the cells that cover a rectangle, given in metres in the map.

    A size of 0 asks for the whole map. A terrain that has a grid keeps that grid's cells.
    """
    whole = min(size) <= 0
    if terrain.grid is None:
        if whole:
            (west, south), (east, north) = terrain.extent or ((-100, -100), (100, 100))
            center, size = ((west + east) / 2, (south + north) / 2), (east - west, north - south)
        doublings = math.ceil(math.log2(max(*size, 1.0) / _SAMPLED_CELLS / _SAMPLED_RESOLUTION))
        resolution = _SAMPLED_RESOLUTION * 2 ** max(doublings, 0)
        columns, rows = (max(math.ceil(side / resolution - 1e-6), 1) for side in size)
        return Window(center, resolution, rows, columns)

    grid_window = terrain.grid.window
    if whole:
        return grid_window
    # From here on, lengths are in cells, counted from the grid's south-west corner.
    counts = np.array([grid_window.columns, grid_window.rows])
    middle = (np.array(center) - grid_window.center) / grid_window.resolution + counts / 2
    half_size = np.array(size) / grid_window.resolution / 2
    first = np.floor(middle - half_size + 1e-6)
    end = np.maximum(np.ceil(middle + half_size - 1e-6), first + 1)
    inside = np.clip(first, 0, counts - 1), np.clip(end, 1, counts)
    border_cells = np.prod(end - first) - np.prod(inside[1] - inside[0])
    if border_cells > _MOST_BORDER_CELLS:
        first, end = inside
    x, y = grid_window.center + (first + end - counts) / 2 * grid_window.resolution
    columns, rows = (end - first).astype(int).tolist()
    return Window((float(x), float(y)), grid_window.resolution, rows, columns)


def layer(terrain: Terrain, window: Window, name: str) -> Floats:
    """Return one of `LAYERS` over a window, indexed [y, x]. It is NaN over holes."""
    x, y = window.axes
    if grid := terrain.grid:
        smooth = None if terrain.spec.roughness else grid.heights
        stored = {
            ELEVATION: smooth,
            CELL_ELEVATION: grid.heights,
            CELL_FRICTION: grid.friction,
        }.get(name)
        if stored is not None:  # these are copied, so that they have exactly the kernel's bits
            columns, rows = (
                np.rint((axis - grid_axis[0]) / window.resolution)
                .clip(0, len(grid_axis) - 1)
                .astype(int)
                for axis, grid_axis in zip((x, y), grid.window.axes, strict=True)
            )
            picked: Floats = stored[np.ix_(rows, columns)]
            return picked
    values = np.ones((window.rows, window.columns), np.float32)
    if name != CELL_FRICTION:
        for row in range(0, window.rows, _ROWS_AT_ONCE):
            block = slice(row, row + _ROWS_AT_ONCE)
            heights, friction = terrain.sample(x, y[block, None])
            values[block] = friction if name == FRICTION else heights
    return values


def describe(terrain: Terrain) -> str:
    """Return the scene's terrain keys as JSON.

    The key `grid` says which cells the map has, and `sha256` identifies a mesh's or a road's file.
    """
    description = terrain.spec.model_dump(exclude_none=True)
    if grid := terrain.grid:
        layers = [CELL_ELEVATION] + [CELL_FRICTION] * (grid.friction is not None)
        description["grid"] = asdict(grid.window) | {"layers": layers}
    if file := _file_of(terrain.spec):
        description["sha256"] = _digest(file)
    return json.dumps(description)


def _file_of(spec: SurfaceKeys) -> str | None:
    """Return the file that another process must read for itself to have this terrain."""
    if isinstance(spec, RoadSurface):
        return spec.road.file if spec.road else None
    return spec.file if isinstance(spec, MeshFile | CrgFile) else None


def _digest(file: str) -> str:
    check_file(Path(file), 2**40)
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def read_description(text: str) -> tuple[SurfaceKeys, Window | None, list[str]]:
    """Parse `describe`'s JSON into the terrain's keys, and the window and layers to fetch."""
    description = json.loads(text)
    grid, digest = description.pop("grid", None), description.pop("sha256", None)
    spec = TERRAIN_TYPES[description["type"]].model_validate(description)
    if digest and (file := _file_of(spec)) and digest != _digest(file):
        raise InputError(f"{file}: is not the same file here as at /world")
    if grid is None:
        return spec, None, []
    window = Window(tuple(grid["center"]), grid["resolution"], grid["rows"], grid["columns"])
    return spec, window, grid["layers"]
