"""The projections between latitude and longitude and a map's frame, as Autoware defines them."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.formats.roads.road_map import Array

if TYPE_CHECKING:
    from pyproj import Transformer

UTM_SCALE_FACTOR = 0.9996
MGRS_SQUARE = 100_000.0
"""The side of an MGRS grid square in metres."""

_TYPES = ("Local", "MGRS", "LocalCartesianUTM", "LocalCartesian", "TransverseMercator")
_UTM_SOUTH, _UTM_NORTH = -80.0, 84.0
_UTM_FALSE_EASTING = 500_000.0
_BAND_LETTERS = "CDEFGHJKLMNPQRSTUVWX"
_BAND_DEGREES = 8
_COLUMN_LETTERS = ("ABCDEFGH", "JKLMNPQR", "STUVWXYZ")
_ROW_LETTERS = "ABCDEFGHJKLMNPQRSTUV"
_METRES_PER_DEGREE = 111_000.0


@dataclass(frozen=True)
class MapProjector:
    """How a map's x, y and z follow from WGS 84 latitude and longitude in degrees, and height."""

    type: str
    """One of Autoware's words for a projector:

    - `Local`: the map has no place on the Earth.
    - `MGRS`: UTM, measured from the south-west corner of `mgrs_grid`.
    - `LocalCartesianUTM`: UTM in the origin's zone, measured from the origin.
    - `LocalCartesian`: east, north and up in the plane that touches the ellipsoid at the origin.
    - `TransverseMercator`: that projection about the origin's meridian, with `scale_factor`.
    """
    lat: float = 0.0
    lon: float = 0.0
    alt: float = 0.0
    """The height at which z is 0."""
    mgrs_grid: str | None = None
    """A 100 km grid square, such as `54SUE`."""
    scale_factor: float = UTM_SCALE_FACTOR

    def __post_init__(self) -> None:
        if self.type not in _TYPES:
            raise InputError(unknown("projector type", self.type, _TYPES))
        if self.type == "MGRS":
            _mgrs_corner(self.mgrs_grid or "")
        if self.type == "LocalCartesianUTM" and not _UTM_SOUTH <= self.lat < _UTM_NORTH:
            raise InputError(f"UTM reaches from 80° S to 84° N, but the latitude is {self.lat:g}")

    def to_map(self, lat: ArrayLike, lon: ArrayLike, height: ArrayLike = 0.0) -> Array:
        """Return x, y and z along the last axis, for one place or for arrays of places."""
        transformer, origin = _projection(self)
        lon, lat, height = np.broadcast_arrays(lon, lat, height)
        return np.asarray(np.stack(transformer.transform(lon, lat, height), axis=-1) - origin)

    def to_geodetic(self, x: ArrayLike, y: ArrayLike, z: ArrayLike = 0.0) -> Array:
        """Return latitude, longitude and height along the last axis. This undoes `to_map`."""
        transformer, origin = _projection(self)
        east, north, up = np.broadcast_arrays(*map(np.add, (x, y, z), origin))
        lon, lat, height = transformer.transform(east, north, up, direction="INVERSE")
        return np.stack([lat, lon, height], axis=-1)


def mgrs_square(lat: float, lon: float) -> str:
    """Return the name of the 100 km grid square in which a place lies."""
    utm = MapProjector("LocalCartesianUTM", lat, lon)
    east, north, _ = _projection(utm)[1]
    zone = _utm_zone(lat, lon)
    band = min(int((lat - _UTM_SOUTH) // _BAND_DEGREES), len(_BAND_LETTERS) - 1)
    columns, rows = _square_letters(zone)
    column, row = int(east // MGRS_SQUARE) - 1, int(north // MGRS_SQUARE) % len(rows)
    return f"{zone:02}{_BAND_LETTERS[band]}{columns[column]}{rows[row]}"


def _utm_zone(lat: float, lon: float) -> int:
    """Return a place's UTM zone, with the wider zones of Norway and Svalbard."""
    if 56 <= lat < 64 and 3 <= lon < 6:
        return 32
    if lat >= 72 and 0 <= lon < 42:
        return 31 + 2 * int((lon + 3) // 12)
    return int((lon + 180) // 6) % 60 + 1


def _square_letters(zone: int) -> tuple[str, str]:
    """Return the letters of a zone's columns from the west, and of its rows from the equator."""
    first_row = 0 if zone % 2 else 5
    return _COLUMN_LETTERS[(zone - 1) % 3], _ROW_LETTERS[first_row:] + _ROW_LETTERS[:first_row]


def _mgrs_corner(grid: str) -> tuple[int, float, float]:
    """Return a grid square's zone, and its corner's easting and distance north of the equator."""
    if parts := re.fullmatch(r"(\d\d?)([A-Z])([A-Z])([A-Z])", grid.upper(), re.ASCII):
        zone, band, column, row = int(parts[1]), parts[2], parts[3], parts[4]
        columns, rows = _square_letters(zone)
        if 1 <= zone <= 60 and band in _BAND_LETTERS and column in columns and row in rows:
            # The rows' letters repeat every 2,000 km, so the band of latitude decides.
            middle_lat = _UTM_SOUTH + _BAND_DEGREES * (_BAND_LETTERS.index(band) + 0.5)
            middle_row = middle_lat * _METRES_PER_DEGREE / MGRS_SQUARE
            repeats = round((middle_row - rows.index(row)) / len(rows))
            north = (rows.index(row) + repeats * len(rows)) * MGRS_SQUARE
            return zone, (columns.index(column) + 1) * MGRS_SQUARE, north
    raise InputError(f"expected an MGRS grid square of 100 km, such as 54SUE, got {grid!r:.60}")


def _transverse_mercator(meridian: float, scale_factor: float, false_easting: float) -> str:
    return f"+proj=tmerc +ellps=WGS84 +lon_0={meridian} +k_0={scale_factor} +x_0={false_easting}"


def _utm(zone: int) -> str:
    """Return PROJ's words for a UTM zone, with northings that are negative south of the equator."""
    return _transverse_mercator(6 * zone - 183, UTM_SCALE_FACTOR, _UTM_FALSE_EASTING)


@lru_cache(maxsize=16)
def _projection(projector: MapProjector) -> tuple[Transformer, tuple[float, float, float]]:
    """Return a transformer from longitude, latitude and height, and its result at the origin."""
    from pyproj import Transformer

    lat, lon, alt = projector.lat, projector.lon, projector.alt
    if projector.type == "Local":
        raise InputError("a map whose projector_type is Local has no latitudes or longitudes")
    if projector.type == "MGRS":
        zone, east, north = _mgrs_corner(projector.mgrs_grid or "")
        return Transformer.from_pipeline(_utm(zone)), (east, north, alt)
    if projector.type == "LocalCartesianUTM":
        pipeline = _utm(_utm_zone(lat, math.remainder(lon, 360)))
    elif projector.type == "TransverseMercator":
        pipeline = _transverse_mercator(lon, projector.scale_factor, 0.0)
    else:
        pipeline = (
            "+proj=pipeline +ellps=WGS84 +step +proj=cart "
            f"+step +proj=topocentric +lat_0={lat} +lon_0={lon} +h_0={alt}"
        )
    transformer = Transformer.from_pipeline(pipeline)
    return transformer, transformer.transform(lon, lat, alt)
