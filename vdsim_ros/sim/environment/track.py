"""A track's line as a smooth curve, sampled evenly for the kernel.

A station is a distance along the line from its start, in metres.
"""

import hashlib
import io
import math
import pickle
import zipfile
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.folders import cache_folder, write_atomically
from vdsim_ros.formats.tracks.track_file import TrackLine, read_track
from vdsim_ros.physics.driver.track_position import CURVATURE, HEADING, LEFT, RIGHT, X, Y
from vdsim_ros.physics.jit.records import Doubles, with_tables
from vdsim_ros.physics.params import TrackParams
from vdsim_ros.sim.environment.obstacles import packed_shapes, rectangles

NO_TRACK = TrackParams().array
"""The kernel's array for a vehicle that has no track."""
_MOST_POINTS = 200_000
_UNBOUNDED = 1e9  # m; the width to each side of a track without edges
_ON_ROAD = 0.9  # a wall that is within this share of the road's width from the line is left out
_SAME_WAY = 0.95  # the cosine of the angle within which two passes of the line run the same way


def _sample(line: TrackLine) -> tuple[Doubles, float, Doubles]:
    """Return the rows of `TrackParams.points`, the line's length, and the height at each row.

    The rows are evenly spaced along a cubic spline through the line's points.
    """
    from scipy.interpolate import CubicSpline

    widths = np.full_like(line.points, _UNBOUNDED) if line.widths is None else line.widths
    knots = np.hstack([line.points, widths])
    knots = np.vstack([knots, knots[:1]]) if line.closed else knots
    steps = np.hypot(*np.diff(knots[:, :2], axis=0).T)
    chord = np.r_[0.0, np.cumsum(steps)]
    spline = CubicSpline(chord, knots[:, :2], bc_type="periodic" if line.closed else "natural")

    # The spline's parameter is the chord length. Find its values at even steps of arc length.
    spacing = min(1.0, float(np.median(steps)) / 2)
    count = min(math.ceil(chord[-1] / spacing), _MOST_POINTS)
    fine = np.linspace(0.0, chord[-1], 8 * count + 1)
    arc = np.r_[0.0, np.cumsum(np.hypot(*np.diff(spline(fine), axis=0).T))]
    parameters = np.interp(np.linspace(0.0, arc[-1], count + 1), arc, fine)
    (dx, dy), (ddx, ddy) = spline(parameters, 1).T, spline(parameters, 2).T
    heading = np.unwrap(np.arctan2(dy, dx))
    curvature = (dx * ddy - dy * ddx) / np.maximum(np.hypot(dx, dy), 1e-6) ** 3
    left, right = (np.interp(parameters, chord, knots[:, column]) for column in (2, 3))
    rows = np.column_stack([spline(parameters), heading, curvature, left, right])
    return rows, float(arc[-1]), _heights(line, chord, parameters)


def _kept(line: TrackLine) -> tuple[Doubles, float, Doubles]:
    """Return what `_sample` does, from the cache if it is there, since scipy is slow to import."""
    code = Path(__file__).read_bytes(), np.__version__, version("scipy")
    digest = hashlib.sha256(pickle.dumps((code, line))).hexdigest()[:32]
    file = cache_folder("tracks") / f"{digest}.npz"
    unreadable = OSError, ValueError, EOFError, zipfile.BadZipFile
    with suppress(*unreadable), file.open("rb") as stream, np.load(stream) as kept:
        return kept["rows"], float(kept["length"]), kept["heights"]
    rows, length, heights = _sample(line)
    np.savez(content := io.BytesIO(), rows=rows, length=length, heights=heights)
    with suppress(OSError):
        write_atomically(file, content.getvalue())
    return rows, length, heights


def _heights(line: TrackLine, chord: Doubles, parameters: Doubles) -> Doubles:
    """Return the line's heights at these chord lengths, or zeros if its file has none.

    They are smoothed over two of the file's steps, or else their rounding would act as crests.
    """
    if line.heights is None:
        return np.zeros(len(parameters))
    from scipy.ndimage import gaussian_filter1d

    heights = np.interp(parameters, chord, np.resize(line.heights, len(chord)))
    width = 2 * float(np.median(np.diff(chord))) * len(parameters) / chord[-1]
    # The trend is set aside, so that an open line keeps its slope.
    trend = np.linspace(heights[0], heights[-1], len(parameters))
    bumps = (heights - trend)[:-1]
    smooth = gaussian_filter1d(
        np.r_[bumps, bumps if line.closed else -bumps[::-1]], width, mode="wrap"
    )
    result: Doubles = trend + smooth[: len(parameters)]
    return result


class Track:
    """A track that is read from a file or given as a line, as evenly spaced points along that.

    Each point has `x`, `y` and `z` in the map, a `heading` in rad, a `curvature` in 1/m, the road's
    width to the `left` and to the `right`, and its station. A closed track's last point repeats its
    first. `params` is the array that the kernel reads.
    """

    def __init__(self, path: Path | TrackLine) -> None:
        line, sample = (path, _sample) if isinstance(path, TrackLine) else (read_track(path), _kept)
        self.closed = line.closed
        self.has_edges = line.widths is not None
        self.of_cones = line.of_cones
        points, self.length, self.z = sample(line)
        self.points = points
        self.speed_limit: Doubles | float = math.inf
        self.x, self.y, self.heading = points[:, X], points[:, Y], points[:, HEADING]
        self.curvature = points[:, CURVATURE]
        self.left, self.right = points[:, LEFT], points[:, RIGHT]
        self.stations = np.linspace(0.0, self.length, len(points))
        self.spacing = self.length / (len(points) - 1)
        record = TrackParams()
        record.spacing, record.length, record.closed = self.spacing, self.length, self.closed
        self.params = with_tables(record, [(record.points, points)])

    @cached_property
    def walls(self) -> Doubles:
        """Return the track's edges as a packed `Shapes` of thin walls.

        There are gaps where a wall would stand on the road, as at a crossing.
        """
        from scipy.spatial import KDTree

        line = KDTree(np.column_stack([self.x, self.y]))
        pieces = []
        for offset in (self.left, -self.right):
            ends = np.column_stack(self.beside(offset))
            x, y = (ends[1:] + ends[:-1]).T / 2
            dx, dy = np.diff(ends, axis=0).T
            near = line.query(np.column_stack([x, y]))[1]
            c, s = np.cos(self.heading[near]), np.sin(self.heading[near])
            aside = (c * (y - self.y[near]) - s * (x - self.x[near])) / _ON_ROAD
            clear = (aside >= self.left[near]) | (-aside >= self.right[near])
            length = np.hypot(dx, dy) * 1.001 + 1e-6  # so that no beam slips between two
            pieces.append(rectangles(x, y, np.arctan2(dy, dx), length, 0 * x + 1e-6)[clear])
        return packed_shapes(np.vstack(pieces))

    def thinned(self, most: int) -> NDArray[np.int64]:
        """Return the indices of at most so many points that stand for the line."""
        count = len(self.x)
        return np.linspace(0, count - 1, min(count, most)).round().astype(int)

    def storey(self) -> Doubles | None:
        """Return a height just above each point's own storey, or None if the highest counts."""
        return None

    def beside(self, offset: Doubles | float) -> tuple[Doubles, Doubles]:
        """Return the x and y of a line that runs `offset` metres to the left of the track's."""
        return self.x - offset * np.sin(self.heading), self.y + offset * np.cos(self.heading)

    def pose_at(self, station: float, offset: float) -> tuple[float, float, float]:
        """Return the x, y and yaw at a station, `offset` metres to the left of the line.

        A closed track's stations wrap round, and an open track goes straight on beyond its ends.
        """
        station = station % self.length if self.closed else station
        beyond = station - min(max(station, 0.0), self.length)
        x, y, yaw = (
            float(np.interp(station, self.stations, values))
            for values in (*self.beside(offset), self.heading)
        )
        return x + beyond * math.cos(yaw), y + beyond * math.sin(yaw), yaw

    def nearest_station(self, x: float, y: float, yaw: float) -> float:
        """Return the station nearest to a pose.

        Where the line crosses itself, it is on the branch that runs the vehicle's way. Where the
        line runs over the same ground again, as on a skidpad, it is on the first pass.
        """
        heading_weight = (
            (self.left + self.right) / 2 if self.has_edges else min(self.length / 100, 3.0)
        )
        distances = np.hypot(self.x - x, self.y - y)
        costs = distances + heading_weight * (1 - np.cos(self.heading - yaw))
        best = int(np.argmin(costs))
        same_place = np.hypot(self.x - self.x[best], self.y - self.y[best]) <= self.spacing
        same_way = np.cos(self.heading - self.heading[best]) > _SAME_WAY
        first = int(np.argmax(same_place & same_way))
        return float(self.stations[first + np.argmin(distances[first : first + 3])])
