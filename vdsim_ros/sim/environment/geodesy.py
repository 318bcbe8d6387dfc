"""Between WGS 84 and a plane that touches it, with x east, y north and z up."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

_RADIUS, _FLATTENING = 6378137.0, 1 / 298.257223563
_E2 = _FLATTENING * (2 - _FLATTENING)


def _axes(lat: float, lon: float) -> NDArray[np.float64]:
    """Rows of east, north and up, in the Earth's own axes."""
    sin_lat, cos_lat = math.sin(math.radians(lat)), math.cos(math.radians(lat))
    sin_lon, cos_lon = math.sin(math.radians(lon)), math.cos(math.radians(lon))
    north = [-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat]
    return np.array(
        [[-sin_lon, cos_lon, 0], north, [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat]]
    )


def _from_centre(lat: ArrayLike, lon: ArrayLike, alt: ArrayLike) -> NDArray[np.float64]:
    north, east = np.radians(lat), np.radians(lon)
    normal = _RADIUS / np.sqrt(1 - _E2 * np.sin(north) ** 2)
    ring = (normal + alt) * np.cos(north)
    height = (normal * (1 - _E2) + alt) * np.sin(north)
    return np.stack([ring * np.cos(east), ring * np.sin(east), height], axis=-1)


def to_geodetic(lat: float, lon: float, alt: float, local: ArrayLike) -> NDArray[np.float64]:
    """Latitude, longitude and height of one point."""
    x, y, z = _from_centre(lat, lon, alt) + np.asarray(local) @ _axes(lat, lon)
    ring, north = math.hypot(x, y), math.radians(lat)
    for _ in range(6):  # each round gains more than two digits
        normal = _RADIUS / math.sqrt(1 - _E2 * math.sin(north) ** 2)
        north = math.atan2(z + _E2 * normal * math.sin(north), ring)
    height = ring * math.cos(north) + z * math.sin(north) - _RADIUS**2 / normal
    return np.array([math.degrees(north), math.degrees(math.atan2(y, x)), height])


def to_local(lat: float, lon: float, places: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rows of east and north from rows of latitude and longitude, all at sea level."""
    offsets = _from_centre(places[:, 0], places[:, 1], 0.0) - _from_centre(lat, lon, 0.0)
    return offsets @ _axes(lat, lon)[:2].T
