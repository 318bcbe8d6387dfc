"""The line that a lap is solved on, and helpers for values along it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.environment.track import Track
from vdsim_ros.sim.vehicle.lap_solver import Road

_HALF_STEP_RADIUS = 50.0  # m; the solver's step is halved in a bend of this radius


def smoothed(values: Doubles, points: float, closed: bool = True) -> Doubles:
    """Smooth along the first axis, with a Gaussian whose standard deviation is `points`."""
    result: Doubles = gaussian_filter1d(
        values, points, axis=0, mode="wrap" if closed else "nearest"
    )
    return result


def slope(values: Doubles, stations: Doubles, closed: bool = True) -> Doubles:
    """Return the derivative by central differences. A closed line's last point is its first."""
    result: Doubles = np.gradient(values, stations)
    if closed:
        result[[0, -1]] = (result[0] + result[-1]) / 2
    return result


def close_loop(values: Doubles) -> Doubles:
    """Return the values with the first repeated at the end."""
    return np.concatenate([values, values[:1]])


@dataclass(frozen=True)
class DrivenLine:
    """A line as values at each of its points, in metres.

    A closed line's last point repeats its first.
    """

    plan: Doubles
    """The distance along the line as seen from above."""
    x: Doubles
    y: Doubles
    z: Doubles
    curvature: Doubles
    """The curvature (1/m) as seen from above, positive to the left."""
    closed: bool = True

    @classmethod
    def of_track(cls, track: Track) -> "DrivenLine":
        return cls(track.stations, track.x, track.y, track.z, track.curvature, track.closed)

    @cached_property
    def road(self) -> Road:
        """Return the line as the lap solver takes it, with distances along the slope."""
        grade = slope(self.z, self.plan, self.closed)
        stations = np.r_[0.0, np.cumsum(np.hypot(np.diff(self.plan), np.diff(self.z)))]
        dip = slope(np.arctan(grade), stations, self.closed)
        return Road(stations, self.curvature / (1 + grade**2), self.closed, grade, dip=dip)

    def stations_for(self, step: float) -> Doubles:
        """Return distances (m) that are at most `step` apart, and closer in tight bends."""
        stations = self.road.stations
        density = (1 + _HALF_STEP_RADIUS * np.abs(self.curvature)) / step
        count = np.r_[0.0, np.cumsum(np.diff(stations) * (density[1:] + density[:-1]) / 2)]
        return np.interp(np.linspace(0, count[-1], int(count[-1]) + 2), count, stations)
