"""A terrain as the terrain services give it: layers over a window, and a description."""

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
from vdsim_ros.spec.scene.terrain import TERRAIN_TYPES, CrgFile, MeshFile, SurfaceKeys

ELEVATION, FRICTION = "elevation", "friction"
CELL_ELEVATION, CELL_FRICTION = "cell_elevation", "cell_friction"
"""A grid's own values, before roughness, mu and patches. Sent only when asked for."""
LAYERS = (ELEVATION, FRICTION, CELL_ELEVATION, CELL_FRICTION)

_MOST_BORDER_CELLS = 1024 * 1024
_SAMPLED_RESOLUTION, _SAMPLED_CELLS = 0.1, 1024

Pair = tuple[float, float]


def window_for(terrain: Terrain, center: Pair, size: Pair) -> Window:
    """The cells that cover a request. A size of 0 asks for the whole map."""
    whole = min(size) <= 0
    if terrain.grid is None:
        if whole:
            (west, south), (east, north) = terrain.extent or ((-100, -100), (100, 100))
            center, size = ((west + east) / 2, (south + north) / 2), (east - west, north - south)
        doublings = math.ceil(math.log2(max(*size, 1.0) / _SAMPLED_CELLS / _SAMPLED_RESOLUTION))
        resolution = _SAMPLED_RESOLUTION * 2 ** max(doublings, 0)
        columns, rows = (max(math.ceil(each / resolution - 1e-6), 1) for each in size)
        return Window(center, resolution, rows, columns)

    own = terrain.grid.window
    if whole:
        return own
    counts = np.array([own.columns, own.rows])
    middle = (np.array(center) - own.center) / own.resolution + counts / 2
    reach = np.array(size) / own.resolution / 2
    first = np.floor(middle - reach + 1e-6)
    end = np.maximum(np.ceil(middle + reach - 1e-6), first + 1)
    inside = np.clip(first, 0, counts - 1), np.clip(end, 1, counts)
    if np.prod(end - first) - np.prod(inside[1] - inside[0]) > _MOST_BORDER_CELLS:
        first, end = inside
    x, y = own.center + (first + end - counts) / 2 * own.resolution
    columns, rows = (end - first).astype(int).tolist()
    return Window((float(x), float(y)), own.resolution, rows, columns)


def layer(terrain: Terrain, window: Window, name: str) -> Floats:
    """NaN over holes."""
    x, y = window.axes
    if grid := terrain.grid:
        smooth = None if terrain.spec.roughness else grid.heights
        stored = {
            ELEVATION: smooth,
            CELL_ELEVATION: grid.heights,
            CELL_FRICTION: grid.friction,
        }.get(name)
        if stored is not None:  # the very bits that the kernel has
            columns, rows = (
                np.rint((axis - own[0]) / window.resolution).clip(0, len(own) - 1).astype(int)
                for axis, own in zip((x, y), grid.window.axes, strict=True)
            )
            picked: Floats = stored[np.ix_(rows, columns)]
            return picked
    values = np.ones((window.rows, window.columns), np.float32)
    if name != CELL_FRICTION:
        for row in range(0, window.rows, 64):
            values[row : row + 64] = terrain.sample(x, y[row : row + 64, None])[name == FRICTION]
    return values


def describe(terrain: Terrain) -> str:
    """JSON with the scene's terrain keys; `grid` says which cells the map has."""
    description = terrain.spec.model_dump(exclude_none=True)
    if grid := terrain.grid:
        layers = [CELL_ELEVATION] + [CELL_FRICTION] * (grid.friction is not None)
        description["grid"] = asdict(grid.window) | {"layers": layers}
    if isinstance(terrain.spec, MeshFile | CrgFile):
        description["sha256"] = _digest(terrain.spec.file)
    return json.dumps(description)


def _digest(file: str) -> str:
    check_file(Path(file), 2**40)
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def read_description(text: str) -> tuple[SurfaceKeys, Window | None, list[str]]:
    """The terrain's keys, and the window and layers to fetch for it."""
    description = json.loads(text)
    grid, digest = description.pop("grid", None), description.pop("sha256", None)
    if digest and digest != _digest(description["file"]):
        raise InputError(f"{description['file']}: is not the same file here as at /world")
    spec = TERRAIN_TYPES[description["type"]].model_validate(description)
    if grid is None:
        return spec, None, []
    window = Window(tuple(grid["center"]), grid["resolution"], grid["rows"], grid["columns"])
    return spec, window, grid["layers"]
