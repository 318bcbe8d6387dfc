"""Formula Student's skidpad: two touching rings of cones, with a lane through their middle.

The rules put the rings' centres 18.25 m apart. A car enters at right angles to the line between
them, drives the right ring twice and the left ring twice, and leaves the way it was heading.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.formats.tracks.corridor import EDGE_TOLERANCE
from vdsim_ros.formats.tracks.polyline import Points, Values

RULES_RADIUS = 9.125
"""The radius of each ring's centre line under the rules, in metres."""
_FEWEST_CONES, _MOST_CONES = 24, 5000
_POINTS_PER_LAP = 96
_EASING = 1.0  # points; the standard deviation of the filter that smooths the line


@dataclass(frozen=True)
class Skidpad:
    """Two rings of road whose centre lines touch. Lengths are in metres."""

    middle: complex
    """Where the rings touch."""
    heading: complex
    """The unit vector along which a car passes the middle."""
    radius: float
    half_width: float

    def local(self, points: Points) -> Points:
        """Return points as the distance ahead of the middle, plus i times that to its left."""
        return (points - self.middle) / self.heading

    def from_centres(self, points: Points) -> Points:
        """Return the points relative to the left ring's centre and the right's, as two rows."""
        return np.asarray(self.local(points) - np.array([[1j], [-1j]]) * self.radius)

    def off_edges(self, points: Points) -> Values:
        """Return each point's distance from the nearest of the four circles of cones."""
        off_middle = np.abs(np.abs(self.from_centres(points)) - self.radius)
        return np.asarray(np.abs(off_middle - self.half_width).min(axis=0))

    def line(self, laps: int, lanes: tuple[float, float] | None) -> Points:
        """Return the line of `laps` around the right ring and then as many around the left.

        `lanes` gives the lengths of the entry and the exit. Without it the line is closed.
        """
        from scipy.ndimage import gaussian_filter1d

        angles = np.arange(laps * _POINTS_PER_LAP) * 2 * np.pi / _POINTS_PER_LAP
        right = self.radius * 1j * (np.exp(-1j * angles) - 1)
        line = np.r_[right, right.conj()]
        if lanes:
            step = abs(right[1])
            entry, way_out = (np.linspace(0, length, round(length / step) + 2) for length in lanes)
            line = np.r_[-entry[:0:-1], line, way_out]
        # No car can change its steering at once, so the line is eased, by about 2 cm.
        eased = gaussian_filter1d(line, _EASING, mode="nearest" if lanes else "wrap")
        if lanes:
            eased[[0, -1]] = line[[0, -1]]
        return np.asarray(self.middle + self.heading * eased)


def find_skidpad(points: Points, blue: NDArray[np.bool_]) -> Skidpad | None:
    """Return the skidpad that blue and yellow cones mark, heading so that blue is on the left."""
    from scipy.optimize import least_squares

    if not _FEWEST_CONES <= len(points) <= _MOST_CONES:
        return None
    # The mean of the cones is near the middle, and their longest axis joins the two centres.
    mean = points.mean()
    axis = np.angle(((points - mean) ** 2).sum()) / 2
    size = float(np.quantile(np.abs(points - mean), 0.9)) / 2.1

    def pad_of(unknowns: Values) -> Skidpad:
        x, y, yaw, radius, half_width = unknowns
        return Skidpad(mean + complex(x, y), np.exp(1j * yaw), radius, abs(half_width))

    fits = (
        least_squares(
            lambda unknowns: pad_of(unknowns).off_edges(points),
            [0.0, 0.0, axis + np.pi / 2, scale * size, size / 6],
            loss="soft_l1",
            f_scale=size / 50,
            max_nfev=60,
        )
        for scale in (0.9, 1.0, 1.1)
    )
    pad = pad_of(min(fits, key=lambda fit: fit.cost).x)
    off = pad.off_edges(points) / (pad.half_width + 1e-9)
    if np.quantile(off, 0.85) > EDGE_TOLERANCE / 3 or not 0.03 < pad.half_width / pad.radius < 0.5:
        return None
    left, right = pad.from_centres(points)
    on_left = np.abs(left) < np.abs(right)
    from_centre = np.where(on_left, left, right)
    inner = np.abs(from_centre) < pad.radius
    quarters = (np.angle(from_centre) // (np.pi / 2)).astype(int) % 4
    if len(set(zip(on_left, inner, quarters, strict=True))) < 16:  # a circle is incomplete
        return None
    way = 1 if np.mean(blue == (on_left == inner)) >= 0.5 else -1
    return Skidpad(pad.middle, way * pad.heading, pad.radius, pad.half_width)
