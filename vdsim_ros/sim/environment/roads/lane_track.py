"""The line along a route's lanes, as a track that the built-in driver can follow."""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.formats.roads.road_map import NO_LANE
from vdsim_ros.formats.tracks.track_file import TrackLine
from vdsim_ros.physics.jit.records import Doubles, with_tables
from vdsim_ros.physics.params import MOST_LANES_ASIDE, TrackParams
from vdsim_ros.physics.roads.locating import STOREY
from vdsim_ros.sim.environment.roads.neighbours import lanes_aside
from vdsim_ros.sim.environment.roads.network import RoadNetwork, is_closed_at
from vdsim_ros.sim.environment.roads.routes import is_driven
from vdsim_ros.sim.environment.track import Track

_POINTS_PER_LANE_WIDTH = 3.5  # so there is a point in every metre of a usual lane
_LEAST_JUMP = 1e-3  # m; a larger step sideways between two lanes is spread like a lane change
_CHANGE_LENGTHS = 15, 70  # spacings, the least and the most over which a lane change is spread
_Z, _BANK, _LIMIT, _FIRST_LANE = range(2, 6)  # the columns of a lane's samples, after x and y
_OWN_LANE = _FIRST_LANE + MOST_LANES_ASIDE
_LEAST_CURVATURE = 1e-3  # 1/m; a straight is thinned like a bend of this curvature
_WELL_BEHIND = 20.0  # m
_DIP_SMOOTHING = 4.0  # spacings


def _stations(rows: Doubles) -> Doubles:
    return np.asarray(np.r_[0.0, np.cumsum(np.hypot(*np.diff(rows[:, :_Z], axis=0).T))])


def _normals(rows: Doubles) -> Doubles:
    """Return the unit vectors to the left of a lane's samples."""
    direction = np.gradient(rows[:, :_Z], axis=0)
    lengths = np.maximum(np.hypot(*direction.T), 1e-12)
    normals: Doubles = direction[:, ::-1] * [-1, 1] / lengths[:, None]
    return normals


def _move_sideways(rows: Doubles, normals: Doubles, offsets: Doubles) -> None:
    """Move samples to the left by some offsets. The lanes beside them stay where they are."""
    rows[:, :_Z] += offsets[:, None] * normals
    rows[:, _Z] += offsets * np.tan(np.arcsin(rows[:, _BANK]))
    rows[:, _FIRST_LANE:_OWN_LANE] -= offsets[:, None]
    rows[:, _OWN_LANE + 1 :] -= offsets[:, None]


def _side_of_taper(network: RoadNetwork, index: int, end: int) -> int:
    """Return the side, 1 or -1, of the lane from which this one opens or into which it closes.

    `end` is 0 for the lane's start and -1 for its end. The result is 0 if it has its width there.
    """
    lanes, line = network.lanes, network.lines[index]
    own, linked = lanes[index], int(line["next" if end else "previous"])
    sides = {1: int(line["left"]), -1: int(line["right"])}
    sides = {side: each for side, each in sides.items() if each != NO_LANE and lanes[each].drivable}
    if not (own.drivable and is_closed_at(own, end)):
        return 0
    joint = own.centre[end] if linked == NO_LANE else lanes[linked].centre[-1 - end]
    return min(sides, key=lambda side: math.dist(lanes[sides[side]].centre[end], joint), default=0)


def _samples(network: RoadNetwork, index: int, spacing: float) -> Doubles:
    """Return evenly spaced rows along a lane, from its start to its end.

    Where the lane opens or closes, they lead from or to the centre of its neighbour.
    """
    from scipy.interpolate import CubicHermiteSpline

    lane, sections = network.lanes[index], network.sections_of(index)
    known = sections["distance"]
    distances = np.linspace(0.0, known[-1], math.ceil(known[-1] / spacing) + 1)
    centre = CubicHermiteSpline(known, lane.centre, lane.tangent)(distances)
    bank = np.interp(distances, known, lane.across[:, 2])
    limit = lane.speed_limit[np.minimum(np.searchsorted(known, distances, "right"), len(known)) - 1]
    right, left = (lanes_aside(network, index, distances / known[-1], side) for side in (-1, 1))
    rows = np.column_stack([centre, bank, limit, *right[::-1], 0 * distances, *left])
    lacking = 1 - np.interp(distances, known, lane.width) / max(float(lane.width.max()), 1e-9)
    widest = int(np.argmin(lacking))
    normals = _normals(rows)
    for end, part in ((0, slice(widest)), (-1, slice(widest, None))):
        if side := _side_of_taper(network, index, end):
            _move_sideways(rows[part], normals[part], lacking[part] * rows[part, _OWN_LANE + side])
    return rows


def _without_reversals(rows: Doubles, least_step: float) -> Doubles:
    """Return the samples that lead onward, since lanes of real maps may overlap at their joints."""
    while True:
        rows = rows[np.r_[True, np.diff(_stations(rows)) > least_step]]
        steps = np.diff(rows[:, :_Z], axis=0)
        reverses = np.sum(steps[1:] * steps[:-1], axis=1) < 0
        if not reverses.any():
            return rows
        rows = rows[np.r_[True, ~reverses, True]]


def _along_route(
    network: RoadNetwork, route: Sequence[int], start: float, spacing: float
) -> Doubles:
    """Return the samples along a route, with a smooth change wherever it moves to a neighbour.

    A change in the first lane begins at the distance `start` along that.
    """
    driven = list(compress(route, is_driven(network, route)))
    by_lane = {lane: _samples(network, lane, spacing) for lane in {route[0], *driven}}
    pieces = [by_lane[lane] for lane in driven]
    rows, normals = np.vstack(pieces), np.vstack([_normals(piece) for piece in pieces])
    stations, offsets = _stations(rows), np.zeros(len(rows))
    first, last_end = 0, by_lane[route[0]][0]
    for piece in pieces:
        jump = float((last_end[:_Z] - piece[0, :_Z]) @ normals[first])
        if abs(jump) > _LEAST_JUMP:
            begin = stations[first] + (start if first == 0 else 0.0)
            room = stations[first + len(piece) - 1] - begin
            length = np.clip(room, *(spacing * np.array(_CHANGE_LENGTHS)))
            change = slice(first, int(np.searchsorted(stations, begin + length)))
            share = np.maximum((stations[change] - begin) / length, 0.0)
            offsets[change] += jump * (0.5 + 0.5 * np.cos(math.pi * share))
        first, last_end = first + len(piece), piece[-1]
    _move_sideways(rows, normals, offsets)
    return _without_reversals(rows, min(0.1 * spacing, stations[-1] / len(rows) / 2))


def smoothed(points: Doubles, closed: bool) -> Doubles:
    """Return evenly spaced points without the kinks of a survey or a joint, and with their bends.

    A Gaussian filter alone would tighten a bend, so what it removes is filtered and put back.
    """
    from scipy.ndimage import gaussian_filter1d

    margin = 12
    if closed:
        padded = np.pad(points, ((margin, margin), (0, 0)), mode="wrap")
    else:
        padded = np.pad(points, ((margin, margin), (0, 0)), mode="reflect", reflect_type="odd")
    once = gaussian_filter1d(padded, 1.5, axis=0)
    return np.asarray((2 * once - gaussian_filter1d(once, 1.5, axis=0))[margin:-margin])


class LaneTrack(Track):
    """A track along the lanes of `route`, whose first lane the vehicle enters `start` metres along.

    An open one ends `front` metres before its last lane does, so that a vehicle which stops there
    is wholly on it. Besides what every track has, each point has the road's `speed_limit` in m/s.
    """

    def __init__(
        self, network: RoadNetwork, route: Sequence[int], closed: bool, start: float, front: float
    ) -> None:
        from scipy.interpolate import CubicSpline
        from scipy.ndimage import gaussian_filter1d

        self.route = tuple(route)
        spacing = max(float(network.lanes[route[0]].width.max()), 0.3) / _POINTS_PER_LANE_WIDTH
        rows = _along_route(network, route, start, min(spacing, 1.0))
        known = _stations(rows)
        end = known[-1] if closed else max(known[-1] - front, known[-1] / 2)
        even = np.linspace(0.0, end, max(math.ceil(end / min(spacing, 1.0)), 3) + 1)
        points = CubicSpline(known, rows[:, :_Z])(even[:-1] if closed else even)
        super().__init__(TrackLine(smoothed(points, closed), None, closed))

        wanted = self.stations * (end / self.length)
        finite = np.nan_to_num(rows, posinf=0.0)
        columns = [np.interp(wanted, known, column) for column in finite.T]
        self.z = columns[_Z]
        driven = np.array(is_driven(network, route))
        ends = np.cumsum(network.lines["length"][list(route)] * driven)
        ends = np.minimum.accumulate(np.where(driven, ends, np.inf)[::-1])[::-1]
        self.left_behind = ends * (math.inf if closed else known[-1] / ends[-1]) + _WELL_BEHIND
        """For each lane of the route, this is a station at which it is well behind the vehicle."""
        self.speed_limit = rows[
            np.minimum(np.searchsorted(known, wanted, "right"), len(known)) - 1, _LIMIT
        ]
        grade = np.gradient(self.z, self.spacing)
        dip = gaussian_filter1d(np.gradient(grade, self.spacing), _DIP_SMOOTHING)
        record = TrackParams()
        record.spacing, record.length, record.closed = self.spacing, self.length, self.closed
        tables = [
            (record.banks, np.column_stack([columns[_BANK], dip])),
            (record.lanes, np.transpose(columns[_FIRST_LANE:])),
        ]
        self.params = with_tables(record, [(record.points, self.points), *tables])

    def thinned(self, most: int) -> NDArray[np.int64]:
        """Return such indices, closest in bends, so that all chords stray about equally far."""
        if len(self.x) <= most:
            return super().thinned(most)
        weights = np.cumsum(np.sqrt(np.maximum(np.abs(self.curvature), _LEAST_CURVATURE)))
        return np.unique(np.searchsorted(weights, np.linspace(weights[0], weights[-1], most)))

    def storey(self) -> Doubles:
        return self.z + STOREY
