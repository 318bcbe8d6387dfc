"""The driven line, from the positions of several laps."""

from dataclasses import dataclass

import numpy as np

from vdsim_ros.analysis.laps.line import DrivenLine, closing, smoothed
from vdsim_ros.physics.jit.records import Doubles

_SEARCH = 0.03  # of the lap, either side of where the distance driven puts the car


def stations_on(path: Doubles, points: Doubles, shares: Doubles) -> tuple[Doubles, Doubles]:
    """Where each point lies on a closed path, counted in the path's points, and how far off.

    `shares` of the lap say roughly where, so the path may cross itself.
    """
    count, reach = len(path), int(_SEARCH * len(path)) + 1
    near = np.rint(shares * count).astype(int)[:, None] + np.arange(-reach, reach + 1)
    place, point = path[:, 0] + 1j * path[:, 1], points[:, 0] + 1j * points[:, 1]
    at = near[np.arange(len(near)), np.abs(place[near % count] - point[:, None]).argmin(axis=1)]
    ahead, gap = (place[(at + 1) % count] - place[(at - 1) % count]) / 2, point - place[at % count]
    along = np.clip((gap / np.where(ahead == 0, 1, ahead)).real, -1, 1)
    return np.maximum.accumulate(at + along), np.abs(gap - along * ahead)


def closed_path(points: Doubles) -> Doubles:
    """A lap ends a little beside where it began; the gap is spread over the whole lap."""
    gap = np.linspace(0, 1, len(points))[:, None] * (points[-1] - points[0])
    path: Doubles = (points - gap)[:-1]
    return path


def _smoothed_unshrunk(values: Doubles, points: float) -> Doubles:
    """A Gaussian cuts every corner; smoothing what it took away and adding that puts it back."""
    once = smoothed(values, points)
    return once + smoothed(values - once, points)


def _evenly(path: Doubles, count: int) -> tuple[Doubles, float]:
    from scipy.interpolate import CubicSpline

    knots = closing(path)
    arc = np.r_[0.0, np.cumsum(np.maximum(np.hypot(*np.diff(knots[:, :2], axis=0).T), 1e-9))]
    spline = CubicSpline(arc, knots, bc_type="periodic")
    return spline(np.linspace(0, arc[-1], count, endpoint=False)), float(arc[-1])


@dataclass(frozen=True)
class Survey:
    path: Doubles
    """Rows of x, y and z, about evenly spaced: the mean of the laps, not yet smoothed."""
    spacing: float

    @classmethod
    def of(cls, laps: list[Doubles], spacing: float) -> "Survey":
        """Each lap is rows of x, y and z at even steps of distance, from the line to the line."""
        guide = smoothed(closed_path(laps[0]), 3)
        grid, matched = np.arange(len(guide) + 1), []
        for lap in laps:
            at = stations_on(guide, lap, np.linspace(0, 1, len(lap)))[0]
            at = (at - at[0]) * len(guide) / (at[-1] - at[0])
            matched.append(np.column_stack([np.interp(grid, at, each) for each in lap.T]))
        return cls(closed_path(np.mean(matched, axis=0)), spacing)

    def line(self, smoothing: float, height_smoothing: float) -> DrivenLine:
        """Both are standard deviations, in metres."""
        flat = _smoothed_unshrunk(self.path[:, :2], smoothing / self.spacing)
        heights = _smoothed_unshrunk(self.path[:, 2], height_smoothing / self.spacing)
        path, length = _evenly(np.column_stack([flat, heights]), len(flat))
        steps = np.diff(closing(path[:, 0] + 1j * path[:, 1]))
        curvature = np.angle(steps / np.roll(steps, 1)) * len(path) / length
        x, y, z = closing(path).T
        return DrivenLine(np.linspace(0, length, len(x)), x, y, z, closing(curvature))
