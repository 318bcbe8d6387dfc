"""A georeferenced grid of heights as its file has it, and its conversion to true metres."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.formats.terrain.ground_plane import GroundPlane
from vdsim_ros.formats.terrain.projection import Projection, parse_projection
from vdsim_ros.formats.terrain.resampling import square_cells

_ARC_SECONDS = (1 / 9, 1 / 3, 1, 2, 3, 15, 30)  # the cells of elevation models such as SRTM's
_WIDEST_IN_DEGREES = 5.0  # of a cell
_GLOBE = (361, 91)  # degrees of longitude and latitude
_STEEP = 2.0  # rise per run
_HIGHEST_WALL = 2.0  # m, in a scan that is shorter than this


@dataclass(frozen=True)
class Heightmap:
    """A grid of heights on square cells."""

    values: NDArray[np.float64]
    """The heights, with row 0 at the +y edge and NaN for no data. An image's run from 0 to 1."""
    resolution: float | None = None
    """The side of a cell in metres, if it is known."""
    in_degrees: bool = False
    """Whether the file names no projection and `resolution` may be degrees or metres."""
    height_unit: float | None = None
    """The metres in the file's own unit of height, from which the values have been converted."""
    height_doubt: str = ""
    """Why the unit of the values is unknown, or "" if there is no doubt."""


@dataclass(frozen=True)
class Raster:
    """The heights of a georeferenced file, in the file's own order and units."""

    values: NDArray[np.float64]
    transform: NDArray[np.float64]
    """Two rows that give the file's x and y from a column, a row and 1."""
    projection: Projection | None = None
    band_unit: float | None = None
    """The metres in one unit of height, if a GeoTIFF's band names its unit."""


def _left_corners(raster: Raster) -> NDArray[np.float64]:
    """Return the absolute x and y at both ends of the grid's first column."""
    (_, _, left), (_, dy, top) = raster.transform
    return np.abs([(left, top), (left, top + dy * len(raster.values))])


def _may_be_degrees(raster: Raster, smaller_than: float) -> bool:
    """Tell whether small cells lie at what could be a longitude and a latitude."""
    corners, cell = _left_corners(raster), abs(raster.transform[0, 0])
    at_origin = (corners < cell).all(axis=1).any()
    return bool(cell < smaller_than and (corners <= _GLOBE).all() and not at_origin)


def _is_steep_as_degrees(raster: Raster, z_scale: float) -> bool:
    """Tell whether a grid fits on the globe, and is too steep to be ground on cells in metres.

    Degrees that are read as metres make every slope 100,000 times as steep. Kerbs and walls are
    steep too, but they take up few of the cells, and are lower than the grid is long.
    """
    cell = np.hypot(*raster.transform[:, :2])
    if cell.max() > _WIDEST_IN_DEGREES or (_left_corners(raster) > _GLOBE).any():
        return False
    values = raster.values
    scale = abs(z_scale * (raster.band_unit or 1))
    relief = np.nanmax(values) - np.nanmin(values)
    length = (cell * values.shape[::-1]).max()
    if scale * relief > max(length, _HIGHEST_WALL):
        return True
    for axis, run in zip((1, 0), cell, strict=True):
        rises = scale * np.abs(np.diff(values, axis=axis))
        if (rises > _STEEP * run).sum() > np.isfinite(rises).sum() / 4:
            return True
    return False


def _height_unit(raster: Raster, projection: Projection) -> tuple[float | None, str]:
    """Return the metres in a unit of height if the file says, and any reason for doubt."""
    of_band, of_crs = raster.band_unit, projection.height_unit
    if of_band and of_crs and not math.isclose(of_band, abs(of_crs), rel_tol=1e-4):
        units = f"{of_band:g} m by its band and {abs(of_crs):g} m by its projection"
        return None, f"a unit of its heights is {units}"
    if of_crs or of_band or projection.is_geographic or projection.unit == 1:
        return of_crs or of_band, ""
    return None, f"its x and y are in units of {projection.unit:g} m, and its heights have no unit"


def in_metres(
    path: Path, raster: Raster, resolution: float | None, most: int, z_scale: float = 1.0
) -> Heightmap:
    """Return at most `most` square cells. With `resolution`, the file's cells are those squares.

    `z_scale` is the factor that the caller will apply to the heights. It serves to judge slopes.
    """
    projection = raster.projection
    dx, dy = np.diag(raster.transform)
    if projection is None and resolution is None:
        # A TIFF in degrees would usually say so, which an .asc cannot.
        small = 0.01 if path.suffix.lower() == ".asc" else 0.001
        if _may_be_degrees(raster, 0.01) and np.isclose(3600 * dx, _ARC_SECONDS, 1e-3).any():
            projection = parse_projection(path, "EPSG:4326")
        elif _may_be_degrees(raster, small) or _is_steep_as_degrees(raster, z_scale):
            return Heightmap(raster.values, float(abs(dx)), in_degrees=True)
    projection = projection or Projection()

    if resolution is None:
        plane = GroundPlane(path, raster.values.shape, raster.transform, projection)
        values, resolution = square_cells(path, raster.values, plane, most)
    else:
        values = raster.values[:: -1 if dy > 0 else 1, :: -1 if dx < 0 else 1]
    unit, doubt = _height_unit(raster, projection)
    return Heightmap(values * (unit or 1), resolution, height_unit=unit, height_doubt=doubt)
