"""The textbook bicubic Catmull-Rom spline over a grid of heights."""

from vdsim_ros.physics.jit.lanes import Lanes, by_wheel, floor, inline, pack, routine, total
from vdsim_ros.physics.jit.records import Floats, load

BORDER = 3
"""The number of extra cells on each side of a height grid, so that no lookup leaves the array."""


@routine
def spline(
    cells: Floats, start: int, columns: int, column: Lanes, row: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """Return the height at four points of a grid, and its rise per column and per row."""
    stride = columns + 2 * BORDER
    height, per_column, per_row, _ = by_wheel(
        bicubic(cells, start, stride, column[0], row[0]),
        bicubic(cells, start, stride, column[1], row[1]),
        bicubic(cells, start, stride, column[2], row[2]),
        bicubic(cells, start, stride, column[3], row[3]),
    )
    return height, per_column, per_row


@inline
def bicubic(cells: Floats, start: int, stride: int, column: float, row: float) -> Lanes:
    """Return the height at one point of a grid, and its rise per column and per row.

    While they are computed, the lanes hold four neighbouring cells of a row.
    """
    first = start + (int(floor(row)) + BORDER - 1) * stride + int(floor(column)) + BORDER - 1
    a, b = load(cells, first), load(cells, first + stride)
    c, d = load(cells, first + 2 * stride), load(cells, first + 3 * stride)
    return interpolate_cells(a, b, c, d, column - floor(column), row - floor(row))


@inline
def interpolate_cells(a: Lanes, b: Lanes, c: Lanes, d: Lanes, u: float, v: float) -> Lanes:
    """Return the height between four rows of four cells, and its rise per column and per row.

    `u` and `v` run from 0 at the second column and row to 1 at the third.
    """
    across, across_slope = catmull_rom(u)
    along, along_slope = catmull_rom(v)
    heights = (a * along[0] + b * along[1]) + (c * along[2] + d * along[3])
    slopes = (a * along_slope[0] + b * along_slope[1]) + (c * along_slope[2] + d * along_slope[3])
    return pack(total(heights * across), total(heights * across_slope), total(slopes * across), 0.0)


@inline
def catmull_rom(t: float) -> tuple[Lanes, Lanes]:
    """Return the Catmull-Rom weights of four samples in a row, and their derivatives by `t`.

    `t` runs from 0 at the second sample to 1 at the third. The spline meets every sample, and its
    slope is continuous.
    """
    cubic, square = pack(-0.5, 1.5, -1.5, 0.5), pack(1.0, -2.5, 2.0, -0.5)
    linear, constant = pack(-0.5, 0.0, 0.5, 0.0), pack(0.0, 1.0, 0.0, 0.0)
    return (
        ((cubic * t + square) * t + linear) * t + constant,
        (3.0 * cubic * t + 2.0 * square) * t + linear,
    )
