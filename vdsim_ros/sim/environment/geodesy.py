"""Conversions between WGS 84 and a local tangent plane, with x east, y north and z up.

Latitudes and longitudes are in degrees, and heights in metres above the ellipsoid. These are the
textbook conversions through Earth-centred, Earth-fixed (ECEF) coordinates.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

_RADIUS = 6378137.0  # m, at the equator
_FLATTENING = 1 / 298.257223563
_E2 = _FLATTENING * (2 - _FLATTENING)  # the square of the eccentricity


def _local_axes(lat: float, lon: float) -> NDArray[np.float64]:
    """Return the east, north and up directions at a place, as rows in ECEF axes."""
    sin_lat, cos_lat = math.sin(math.radians(lat)), math.cos(math.radians(lat))
    sin_lon, cos_lon = math.sin(math.radians(lon)), math.cos(math.radians(lon))
    east = [-sin_lon, cos_lon, 0]
    north = [-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat]
    up = [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat]
    return np.array([east, north, up])


def _to_ecef(lat: ArrayLike, lon: ArrayLike, alt: ArrayLike) -> NDArray[np.float64]:
    """Return the ECEF coordinates of places, with x, y and z in the last index."""
    latitude, longitude = np.radians(lat), np.radians(lon)
    normal_radius = _RADIUS / np.sqrt(1 - _E2 * np.sin(latitude) ** 2)
    from_axis = (normal_radius + alt) * np.cos(latitude)
    z = (normal_radius * (1 - _E2) + alt) * np.sin(latitude)
    return np.stack([from_axis * np.cos(longitude), from_axis * np.sin(longitude), z], axis=-1)


def to_geodetic(lat: float, lon: float, alt: float, local: ArrayLike) -> NDArray[np.float64]:
    """Return the latitude, longitude and height of one `local` point.

    The tangent plane's origin is at `lat`, `lon` and `alt`.
    """
    x, y, z = _to_ecef(lat, lon, alt) + np.asarray(local) @ _local_axes(lat, lon)
    from_axis = math.hypot(x, y)
    latitude = math.radians(lat)
    for _ in range(6):  # each round gains more than two digits
        normal_radius = _RADIUS / math.sqrt(1 - _E2 * math.sin(latitude) ** 2)
        latitude = math.atan2(z + _E2 * normal_radius * math.sin(latitude), from_axis)
    height = from_axis * math.cos(latitude) + z * math.sin(latitude) - _RADIUS**2 / normal_radius
    return np.array([math.degrees(latitude), math.degrees(math.atan2(y, x)), height])


def to_local(lat: float, lon: float, places: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return rows of east and north in metres, from rows of latitude and longitude.

    The tangent plane's origin is at `lat` and `lon`. That and all the `places` are taken at height
    0.
    """
    offsets = _to_ecef(places[:, 0], places[:, 1], 0.0) - _to_ecef(lat, lon, 0.0)
    return offsets @ _local_axes(lat, lon)[:2].T
