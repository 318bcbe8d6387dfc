"""Turning a georeferenced grid into one whose cells are square on the ground, with north up."""

from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.terrain.ground_plane import GroundPlane, Points

Heights = NDArray[np.float64]
_Float = TypeVar("_Float", np.float32, np.float64)

_SQUARENESS = 1e-4  # of the map's size; cells this close to a square grid are left as they are
_KNOTS = 17  # along each side; only these points are projected, and a spline joins them
_MARGIN = 8  # cells over which the border's slope is continued, so that the spline keeps it
_ROWS_AT_ONCE = 128


def _lattice(x: Points, y: Points) -> Points:
    return np.stack(np.meshgrid(x, y), axis=-1)


def square_cells(
    path: Path, values: Heights, plane: GroundPlane, most: int
) -> tuple[Heights, float]:
    """Return at most `most` heights on square cells with row 0 at +y, and the side of a cell."""
    middle = plane.middle_cell
    offsets = _lattice(*np.linspace(-middle, middle, _KNOTS).T)
    ground = plane.to_ground(middle + offsets)
    ahead, behind = (plane.to_ground(middle + sign * np.diag(middle)) for sign in (1, -1))
    steps = (ahead - behind).T / (2 * middle)  # its columns are a step along a row, and down one

    size = float(abs(steps[0, 0]))
    signs = np.sign(np.diag(steps)).astype(int)
    if (np.abs(ground - offsets * signs * size) <= _SQUARENESS * middle * size).all():
        return values[:: -signs[1], :: signs[0]], size

    # This is the largest upright square that fits into a cell, so no cell or hole is skipped.
    size = float(1 / np.abs(np.linalg.inv(steps)).sum(axis=1).max())
    columns, rows = np.rint(2 * np.abs(ground).max(axis=(0, 1)) / size).clip(1) + 1
    if not columns * rows <= most:
        raise InputError(
            f"{path}: as square cells of {size:.3g} m it has {columns:.0f} by {rows:.0f}; "
            f"the limit is {most} cells"
        )
    x, y = (size * (np.arange(count) - (count - 1) / 2) for count in (columns, rows))
    return _resampled(values, plane, x, y)[::-1], size


def _resampled(values: Heights, plane: GroundPlane, x: Points, y: Points) -> Heights:
    """Return the heights at ascending y and x. Beyond the file's edge its border continues."""
    from scipy.interpolate import RectBivariateSpline
    from scipy.ndimage import map_coordinates, spline_filter

    knots_x, knots_y = (np.linspace(axis[0], axis[-1], _KNOTS) for axis in (x, y))
    cells = plane.to_cells(_lattice(knots_x, knots_y))
    row_at, column_at = (RectBivariateSpline(knots_y, knots_x, cells[..., axis]) for axis in (1, 0))
    holes = np.isnan(values)
    values = with_holes_filled(values, holes)
    spline = spline_filter(np.pad(values, _MARGIN, "reflect", reflect_type="odd"))

    heights = np.empty((len(y), len(x)))
    for first in range(0, len(y), _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        row = row_at(y[part], x).clip(0, values.shape[0] - 1)
        column = column_at(y[part], x).clip(0, values.shape[1] - 1)
        smooth = map_coordinates(spline, [row + _MARGIN, column + _MARGIN], prefilter=False)
        # A spline would ripple beside a kerb, so it is kept between the four heights around it.
        rows, columns = (
            [np.floor(index).astype(int), np.ceil(index).astype(int)] for index in (row, column)
        )
        around = np.array([values[one, other] for one in rows for other in columns])
        in_hole = holes[np.rint(row).astype(int), np.rint(column).astype(int)]
        heights[part] = np.where(in_hole, np.nan, smooth.clip(around.min(0), around.max(0)))
    return heights


def with_holes_filled(heights: NDArray[_Float], holes: NDArray[np.bool_]) -> NDArray[_Float]:
    """Give each hole its nearest neighbour's height, so that a spline through all stays finite."""
    if not holes.any():
        return heights
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(holes, return_distances=False, return_indices=True)
    return np.asarray(heights[tuple(nearest)])
