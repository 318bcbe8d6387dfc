"""Where the cells of a georeferenced grid lie on the ground, in metres from its middle."""

import math
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.optional import import_optional
from vdsim_ros.formats.terrain.projection import LOCAL, Projection

Points = NDArray[np.float64]
"""The last axis holds x and y, or the column and the row."""

_TRUE_TO_SCALE = 0.003  # UTM and national grids stay within this, and are taken as they are
_FARTHEST = 500e3  # m from the middle, where a plane distorts the globe by 0.1 %
_PROBE_LENGTH = 100.0  # m, over which the projection's scale is measured
_EARTH_RADIUS = 6.4e6  # m, roughly


class GroundPlane:
    """The plane that touches the globe at a grid's middle, with y as the file's north there.

    `transform` has two rows, which give the file's x and y from a column, a row and 1, counted from
    the grid's outer corner. The methods count cells from the centre of the first one.
    """

    def __init__(
        self, path: Path, shape: tuple[int, ...], transform: Points, projection: Projection
    ) -> None:
        self._path, self._projection = path, projection
        transform = transform * projection.crs_units_per_unit
        self._steps = transform[:, :2]
        if not (np.isfinite(transform).all() and np.linalg.det(self._steps)):
            raise InputError(f"{path}: its cells have no size or no place; give `resolution`")
        self.middle_cell: Points = (np.array(shape[::-1]) - 1) / 2
        self._middle = self._steps @ (self.middle_cell + 0.5) + transform[:, 2]
        self._tangent: object = None  # the plane as a CRS, unless the file's own is true to scale
        self._axes = np.eye(2)
        if projection.crs is not None:
            self._fit_tangent_plane()

    def _fit_tangent_plane(self) -> None:
        """Set up the tangent plane and its axes, unless the file's projection is true to scale."""
        rasterio = import_optional("rasterio", "terrain", self._path)
        # The file's own ellipsoid needs no datum shift, and may be that of another planet.
        crs, geographic = self._projection.crs, self._projection.is_geographic
        figure = re.findall(r'(?:SPHEROID|ELLIPSOID)\["[^"]*",([\d.]+),([\d.]+)', crs.to_wkt())
        radius, inverse_flattening = map(float, figure[0])
        ellipsoid = {"a": radius, "f": inverse_flattening and 1 / inverse_flattening}
        lon, lat = self._transformed(crs, rasterio.CRS(proj="longlat", **ellipsoid), self._middle)
        if abs(lat) > 90:
            raise self._off_globe_error()
        self._tangent = rasterio.CRS(proj="aeqd", lat_0=lat, lon_0=lon, **ellipsoid)

        # The projection's scale is measured at the grid's middle and its four corners.
        cells = self.middle_cell * np.array([(1, 1), (0, 0), (0, 2), (2, 0), (2, 2)])
        probe = _PROBE_LENGTH / self._projection.unit / (_EARTH_RADIUS if geographic else 1)
        places = self._in_file(cells)[:, None] + probe * np.array([(0, 0), (1, 0), (0, 1)])
        on_ground = self._transformed(crs, self._tangent, places)
        stretches = (on_ground[:, 1:] - on_ground[:, :1]) / _PROBE_LENGTH
        scales = np.linalg.svd(stretches, compute_uv=False)
        if not geographic and np.abs(scales - 1).max() <= _TRUE_TO_SCALE:
            self._tangent = None
            return
        if np.linalg.norm(on_ground, axis=-1).max() > _FARTHEST:
            raise InputError(
                f"{self._path}: it reaches more than {_FARTHEST / 1000:g} km from its middle, "
                "which is too far for flat ground; crop it, or correct its `crs`"
            )
        if not np.allclose(self.to_cells(self.to_ground(cells)), cells, rtol=0, atol=0.25):
            raise self._off_globe_error()
        north = stretches[0, 1] / np.linalg.norm(stretches[0, 1])
        self._axes = np.array([(north[1], -north[0]), north])

    def _off_globe_error(self) -> InputError:
        x, y = self._middle
        return InputError(
            f"{self._path}: its coordinates, around ({x:g}, {y:g}), do not fit its projection; "
            f"give the right one as `crs`, or `crs: {LOCAL}` for plain metres"
        )

    def _transformed(self, source: object, target: object, points: Points) -> Points:
        """Return points of the CRS `source` in the CRS `target`."""
        transform = import_optional("rasterio.warp", "terrain", self._path).transform
        try:
            moved = np.transpose(transform(source, target, *points.reshape(-1, 2).T))
        except Exception:  # rasterio does not export the classes of GDAL's errors
            raise self._off_globe_error() from None
        if not np.isfinite(moved).all():
            raise self._off_globe_error()
        return moved.reshape(points.shape)

    def _in_file(self, cells: Points) -> Points:
        """Return the coordinates of columns and rows in the file's CRS."""
        places: Points = self._middle + (cells - self.middle_cell) @ self._steps.T
        return places

    def to_ground(self, cells: Points) -> Points:
        """Return the x and y of columns and rows, in metres from the grid's middle."""
        if self._tangent is None:
            return (cells - self.middle_cell) @ self._steps.T * self._projection.unit
        east_north = self._transformed(self._projection.crs, self._tangent, self._in_file(cells))
        return east_north @ self._axes.T

    def to_cells(self, ground: Points) -> Points:
        """Return the columns and rows at x and y, which are in metres from the grid's middle."""
        if self._tangent is None:
            offsets = ground / self._projection.unit
        else:
            places = self._transformed(self._tangent, self._projection.crs, ground @ self._axes)
            offsets = places - self._middle
        if self._projection.is_geographic:  # longitudes may run past 180 degrees
            half_turn = math.pi / self._projection.unit
            offsets = (offsets + half_turn) % (2 * half_turn) - half_turn
        return self.middle_cell + offsets @ np.linalg.inv(self._steps).T
