"""A heightmap as a grid of heights: reading it from a file, and packing it for the kernel."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.formats.terrain.heightmap import HIGHEST, read_heightmap
from vdsim_ros.formats.terrain.projection import FOOT, LOCAL
from vdsim_ros.formats.terrain.raster import Heightmap
from vdsim_ros.formats.terrain.resampling import with_holes_filled
from vdsim_ros.physics.ground.spline import BORDER
from vdsim_ros.physics.jit.records import Doubles, Floats
from vdsim_ros.physics.params import GRID, TerrainParams
from vdsim_ros.spec.scene.terrain import HeightmapFile

_MOST_FRICTION = 10  # a cell's factor on mu is clipped to this


@dataclass(frozen=True)
class Window:
    """A rectangle of square cells around a centre in the map. `resolution` is a cell's side in m.

    Arrays over the cells are indexed [y, x], both ascending.
    """

    center: tuple[float, float]
    resolution: float
    rows: int
    columns: int

    @property
    def axes(self) -> tuple[Doubles, Doubles]:
        """Return the x and the y of the cells' centres."""
        x, y = (np.arange(count) - (count - 1) / 2 for count in (self.columns, self.rows))
        return self.center[0] + self.resolution * x, self.center[1] + self.resolution * y


@dataclass(frozen=True)
class Grid:
    """The height, and optionally the friction, of each cell of a window."""

    window: Window
    heights: Floats
    """The heights are in metres, and NaN over holes."""
    friction: Floats | None = None
    """Each cell's factor on the terrain's mu. A negative value or NaN counts as 1."""


def _z_scale(spec: HeightmapFile, heightmap: Heightmap) -> float:
    """Return the factor on the heights, which the scene must give if their unit is in doubt."""
    if spec.z_scale is None:
        if heightmap.height_doubt:
            raise InputError(
                f"{spec.file}: {heightmap.height_doubt}; give "
                f"`z_scale: {FOOT}` if they are in feet, or `z_scale: 1` if they are in metres"
            )
        return 1.0
    # A z_scale that repeats the file's own unit asks for that conversion, not for a second one.
    repeats_unit = math.isclose(spec.z_scale, heightmap.height_unit or math.nan, rel_tol=2e-3)
    return 1.0 if repeats_unit and heightmap.height_unit != 1 else spec.z_scale


def read_grid(spec: HeightmapFile) -> Grid:
    """Read the heightmap file that a scene names, with the scene's scale, offset and centre."""
    heightmap = read_heightmap(Path(spec.file), spec.crs, spec.resolution, spec.z_scale or 1.0)
    if heightmap.in_degrees:
        raise InputError(
            f"{spec.file}: it names no projection, and its cellsize of {heightmap.resolution:g} "
            f"may be in degrees; give `crs: EPSG:4326` if it is, or `crs: {LOCAL}` for metres"
        )
    if heightmap.resolution is None:
        raise InputError(f"{spec.file}: this format has no cell size; give terrain.resolution")
    heights = heightmap.values[::-1] * _z_scale(spec, heightmap) + spec.z_offset
    window = Window((spec.center[0], spec.center[1]), heightmap.resolution, *heights.shape)
    return Grid(window, heights.astype(np.float32))


def pack_grid(record: TerrainParams, grid: Grid) -> list[Floats]:
    """Fill the grid's fields of `record`, and return the arrays for the kernel's `cells`.

    The first array holds the heights with their border. If the grid has a friction of its own or
    any holes, a second holds each cell's friction, with NaN for a hole.
    """
    window, heights, friction = grid.window, grid.heights, grid.friction
    holes = ~(np.abs(heights) < HIGHEST)
    if holes.all():
        raise InputError("the terrain has no cell with a height")
    cells = [np.pad(with_holes_filled(heights, holes), BORDER, mode="edge").ravel()]
    if friction is not None or holes.any():
        known: Floats | int = 1
        if friction is not None:
            known = np.where(friction >= 0, np.minimum(friction, _MOST_FRICTION), 1)
        record.friction_start = cells[0].size
        cells.append(np.where(holes, np.nan, known).astype(np.float32).ravel())
    record.kind = GRID
    record.rows, record.columns = window.rows, window.columns
    record.resolution = window.resolution
    record.first_x, record.first_y = (float(axis[0]) for axis in window.axes)
    return cells
