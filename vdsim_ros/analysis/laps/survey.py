"""Estimate the driven line from the logged positions of several laps."""

from dataclasses import dataclass

import numpy as np

from vdsim_ros.analysis.laps.line import DrivenLine, close_loop, smoothed
from vdsim_ros.physics.jit.records import Doubles

_SEARCH = 0.03  # share of the lap that is searched, each side of where the odometer puts the car


def stations_on(path: Doubles, points: Doubles, shares: Doubles) -> tuple[Doubles, Doubles]:
    """Return where each point lies along a closed path, and how far (m) beside it.

    The first result is a fractional index of the path's points, and never falls. `shares` of the
    lap say roughly where each point lies, so the path may cross itself.
    """
    count = len(path)
    reach = int(_SEARCH * count) + 1
    candidates = np.rint(shares * count).astype(int)[:, None] + np.arange(-reach, reach + 1)
    path_xy, points_xy = path[:, 0] + 1j * path[:, 1], points[:, 0] + 1j * points[:, 1]
    distances = np.abs(path_xy[candidates % count] - points_xy[:, None])
    nearest = candidates[np.arange(len(candidates)), distances.argmin(axis=1)]
    tangent = (path_xy[(nearest + 1) % count] - path_xy[(nearest - 1) % count]) / 2
    gap = points_xy - path_xy[nearest % count]
    along = np.clip((gap / np.where(tangent == 0, 1, tangent)).real, -1, 1)
    return np.maximum.accumulate(nearest + along), np.abs(gap - along * tangent)


def closed_path(points: Doubles) -> Doubles:
    """Return a lap's points as a loop, without the last, which then equals the first.

    A lap ends a little beside where it began. That gap is spread over the whole lap.
    """
    gap = np.linspace(0, 1, len(points))[:, None] * (points[-1] - points[0])
    path: Doubles = (points - gap)[:-1]
    return path


def _smoothed_unshrunk(values: Doubles, points: float) -> Doubles:
    """Smooth a closed line without cutting its corners.

    A Gaussian cuts every corner. What it took away is smoothed too, and added back.
    """
    once = smoothed(values, points)
    return once + smoothed(values - once, points)


def _evenly(path: Doubles, count: int) -> tuple[Doubles, float]:
    """Return `count` points at even distances around a closed path, and its length in plan."""
    from scipy.interpolate import CubicSpline

    knots = close_loop(path)
    arc = np.r_[0.0, np.cumsum(np.maximum(np.hypot(*np.diff(knots[:, :2], axis=0).T), 1e-9))]
    spline = CubicSpline(arc, knots, bc_type="periodic")
    return spline(np.linspace(0, arc[-1], count, endpoint=False)), float(arc[-1])


@dataclass(frozen=True)
class Survey:
    """The mean path of several laps, from which lines of any smoothness are made."""

    path: Doubles
    """Rows of x, y and z (m), about evenly spaced and not yet smoothed."""
    spacing: float
    """The distance (m) between those points."""

    @classmethod
    def of(cls, laps: list[Doubles], spacing: float) -> "Survey":
        """Average laps, each given as rows of x, y and z at even distances from start to finish."""
        guide = smoothed(closed_path(laps[0]), 3)
        grid, matched = np.arange(len(guide) + 1), []
        for lap in laps:
            stations = stations_on(guide, lap, np.linspace(0, 1, len(lap)))[0]
            stations = (stations - stations[0]) * len(guide) / (stations[-1] - stations[0])
            matched.append(
                np.column_stack([np.interp(grid, stations, coordinate) for coordinate in lap.T])
            )
        return cls(closed_path(np.mean(matched, axis=0)), spacing)

    def line(self, smoothing: float, height_smoothing: float) -> DrivenLine:
        """Return the line, smoothed in plan and in height with these standard deviations (m)."""
        flat = _smoothed_unshrunk(self.path[:, :2], smoothing / self.spacing)
        heights = _smoothed_unshrunk(self.path[:, 2], height_smoothing / self.spacing)
        path, length = _evenly(np.column_stack([flat, heights]), len(flat))
        steps = np.diff(close_loop(path[:, 0] + 1j * path[:, 1]))
        curvature = np.angle(steps / np.roll(steps, 1)) * len(path) / length
        x, y, z = close_loop(path).T
        return DrivenLine(np.linspace(0, length, len(x)), x, y, z, close_loop(curvature))
