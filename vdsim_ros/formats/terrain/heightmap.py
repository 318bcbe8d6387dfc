"""Grids of heights: NumPy arrays, ESRI ASCII grids, GeoTIFFs and grey images."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.formats.optional import import_optional
from vdsim_ros.formats.terrain.projection import (
    metres_per,
    parse_projection,
    projection_of,
    read_prj,
)
from vdsim_ros.formats.terrain.raster import Heightmap, Raster, in_metres
from vdsim_ros.formats.text import MEGABYTE, check_file, read_text

MAX_CELLS = 8192 * 8192
HIGHEST = 1e7  # a value of this size or more marks a cell without data
_TIFFS = (".tif", ".tiff")
GEOREFERENCED = (".asc", *_TIFFS)
_MAX_BYTES = 1024 * MEGABYTE
_ESRI_KEYS = {
    *("ncols", "nrows", "cellsize", "dx", "dy", "nodata_value"),
    *("xllcorner", "yllcorner", "xllcenter", "yllcenter"),
}


def _check_shape(path: Path, shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or min(shape) < 2:
        raise InputError(f"{path}: expected a grid of at least 2 by 2 heights, got shape {shape}")
    if shape[0] * shape[1] > MAX_CELLS:
        raise InputError(f"{path}: {shape[1]} by {shape[0]} cells; the limit is {MAX_CELLS} cells")


def _read_npy(path: Path) -> Heightmap:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except Exception as error:  # a damaged header raises errors of any type
        raise InputError(f"{path}: not a whole NumPy array of numbers ({error})") from None
    if array.dtype.kind not in "fiu":
        raise InputError(f"{path}: expected an array of real numbers, got {array.dtype}")
    _check_shape(path, array.shape)
    return Heightmap(np.array(array, dtype=np.float64))


@contextmanager
def opened_image(path: Path) -> Iterator[Any]:
    """Open a picture with Pillow, and refuse it if it is too large or turns out to be damaged."""
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(path)
        with image:
            _check_shape(path, (image.height, image.width))
            yield image
    except InputError:
        raise
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: not a readable image ({error})") from None


def read_image(path: Path) -> Heightmap:
    """Read an image's grey levels as heights from 0 to 1, with NaN where it is transparent."""
    with opened_image(path) as image:
        if image.mode.startswith("I"):
            grey_16_bit = np.asarray(image)
            transparent = image.info.get("transparency", -1)
            return Heightmap(np.where(grey_16_bit == transparent, np.nan, grey_16_bit / 65535))
        grey, alpha = np.moveaxis(np.asarray(image.convert("RGBA").convert("LA")), 2, 0)
    return Heightmap(np.where(alpha > 0, grey / 255, np.nan))


@contextmanager
def _opened_tiff(path: Path) -> Iterator[Any]:
    """Open a TIFF with rasterio, and refuse it if it turns out to be damaged."""
    rasterio = import_optional("rasterio", "terrain", path)
    try:
        # This option makes GDAL report the vertical system of a GeoTIFF 1.0 too.
        with rasterio.Env(GTIFF_REPORT_COMPD_CS=True):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
                tiff = rasterio.open(path, driver="GTiff")
            with tiff:
                yield tiff
    except (rasterio.errors.RasterioError, rasterio.errors.CRSError) as error:
        raise InputError(
            f"{path}: not a whole, readable TIFF ({error.__cause__ or error})"
        ) from None


def _read_tiff(path: Path) -> Heightmap | Raster:
    """Read a TIFF's first band: as a `Raster` if it is georeferenced, or else as an image."""
    with _opened_tiff(path) as tiff:
        _check_shape(path, tiff.shape)
        band = tiff.read(1, masked=True)
        values = band.astype(np.float64).filled(np.nan) * tiff.scales[0] + tiff.offsets[0]
        if tiff.transform.is_identity:  # a plain image
            white = np.iinfo(band.dtype).max if band.dtype.kind == "u" else 1
            return Heightmap(values / white)
        transform = np.reshape(tuple(tiff.transform)[:6], (2, 3))
        projection = projection_of(tiff.crs) if tiff.crs else None
        return Raster(values, transform, projection, metres_per(tiff.units[0] or ""))


def _read_esri(path: Path) -> Raster:
    """Read an ESRI ASCII grid, which may have decimal commas."""
    text = io.StringIO(read_text(path, _MAX_BYTES).replace(",", "."))
    header: dict[str, float] = {}
    line = ""
    for number, line in enumerate(iter(text.readline, ""), 1):
        words = line.split()
        if words and words[0].lower() not in _ESRI_KEYS:
            break
        try:
            header.update((key.lower(), float(words[1])) for key in words[:1])
        except (IndexError, ValueError):
            raise InputError(f"{path}:{number}: {words[0]}: expected a number") from None
    dx = header.get("cellsize", header.get("dx", 0.0))
    dy = header.get("dy", dx)
    shape = header.get("nrows", 0.0), header.get("ncols", 0.0)
    if not (
        0 < dx < np.inf
        and 0 < dy < np.inf
        and all(count > 0 and count.is_integer() for count in shape)
    ):
        raise InputError(f"{path}: an ESRI ASCII grid begins with ncols, nrows and cellsize")
    rows, columns = map(int, shape)
    _check_shape(path, (rows, columns))
    try:
        values = np.concatenate([np.array(row.split(), dtype=float) for row in (line, *text)])
    except ValueError as error:
        raise InputError(f"{path}: expected a height, but {error}") from None
    if values.size != rows * columns:
        raise InputError(f"{path}: {values.size} heights, but its header says {columns} by {rows}")
    values[np.isclose(values, header.get("nodata_value", -9999.0), rtol=1e-7, atol=0)] = np.nan
    west = header.get("xllcorner", header.get("xllcenter", dx / 2) - dx / 2)
    south = header.get("yllcorner", header.get("yllcenter", dy / 2) - dy / 2)
    transform = np.array([(dx, 0, west), (0, -dy, south + rows * dy)])
    return Raster(values.reshape(rows, columns), transform)


_READERS: dict[str, Callable[[Path], Heightmap | Raster]] = {
    ".npy": _read_npy,
    ".asc": _read_esri,
    **dict.fromkeys(_TIFFS, _read_tiff),
    **dict.fromkeys((".png", ".bmp", ".pgm", ".jpg", ".jpeg"), read_image),
}


def projection_beside(path: Path) -> str | None:
    """Return a heightmap's projection as text if another file holds it, which a copy would lack."""
    if path.suffix.lower() not in GEOREFERENCED:
        return None
    prj = read_prj(path)
    has_metadata = Path(f"{path}.aux.xml").is_file()
    if path.suffix.lower() in _TIFFS and (prj or has_metadata):
        with _opened_tiff(path) as tiff:
            if tiff.crs:  # a .prj then belongs to another file of the same name
                return str(tiff.crs.to_wkt()) if has_metadata else None
    return prj


def check_heightmap_suffix(path: Path) -> None:
    """Refuse a file whose name is not that of a heightmap."""
    if path.suffix.lower() not in _READERS:
        raise InputError(f"{path}: a heightmap is one of {', '.join(_READERS)}")


def read_heightmap(
    path: Path, crs: str | None = None, resolution: float | None = None, z_scale: float = 1.0
) -> Heightmap:
    """Read a heightmap. A georeferenced one comes in true metres, on square cells.

    `crs` replaces the file's projection. With `resolution`, its cells are squares of that size.
    `z_scale` is the factor that the caller will apply to the heights. It serves to judge slopes.
    """
    check_file(path, _MAX_BYTES)
    check_heightmap_suffix(path)
    grid = _READERS[path.suffix.lower()](path)
    grid.values[~(np.abs(grid.values) < HIGHEST)] = np.nan
    if np.isnan(grid.values).all():
        raise InputError(f"{path}: no cell has a height")
    if isinstance(grid, Heightmap):
        return replace(grid, resolution=resolution)
    if text := crs or projection_beside(path):
        grid = replace(grid, projection=parse_projection(path, text))
    return in_metres(path, grid, resolution, MAX_CELLS, z_scale)
