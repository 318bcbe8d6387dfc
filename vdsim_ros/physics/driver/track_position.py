"""Where a vehicle is relative to its track."""

from typing import NamedTuple

from vdsim_ros.physics.jit.lanes import clip, floor, inline, maximum, routine
from vdsim_ros.physics.jit.records import Doubles, rows
from vdsim_ros.physics.numerics.elementary import cos_sin, wrap_angle
from vdsim_ros.physics.params import ChassisParams, TrackParams
from vdsim_ros.physics.state import VehicleState

X, Y, HEADING, CURVATURE, LEFT, RIGHT = range(6)
_COLUMNS = 6


class TrackPosition(NamedTuple):
    """Between one point and the next."""

    point: int
    fraction: float


@inline
def place_on(track: TrackParams, station: float) -> TrackPosition:
    if track.closed:
        station = station - track.length * floor(station / track.length)
    position = clip(station / track.spacing, 0.0, track.points.count - 1.000000001)
    return TrackPosition(int(position), position - floor(position))


@inline
def between(values: Doubles, first: int, stride: int, fraction: float) -> float:
    result: float = values[first] + fraction * (values[first + stride] - values[first])
    return result


@inline
def track_value(track: TrackParams, place: TrackPosition, column: int) -> float:
    return between(rows(track.points), place.point * _COLUMNS + column, _COLUMNS, place.fraction)


@routine
def _project(track: TrackParams, station: float, x: float, y: float) -> tuple[float, float, float]:
    """Station, offset and heading of the nearest point of the line, searched from `station`.

    The search is local, so a track may cross itself. An open line runs straight on at its ends.
    """
    offset = heading = 0.0
    for _ in range(8):
        if not track.closed:
            station = clip(station, 0.0, track.length)
        place = place_on(track, station)
        heading, curvature = (
            track_value(track, place, HEADING),
            track_value(track, place, CURVATURE),
        )
        c, s = cos_sin(heading)
        dx, dy = x - track_value(track, place, X), y - track_value(track, place, Y)
        bulge = 0.5 * curvature * track.spacing**2 * place.fraction * (1.0 - place.fraction)
        along, offset = c * dx + s * dy, c * dy - s * dx + bulge
        station += along / maximum(1.0 - curvature * offset, 0.5)
        if abs(along) < 1e-3:
            break
    return station, offset, heading


@inline
def locate(track: TrackParams, state: VehicleState) -> None:
    now, where = state.now, state.track
    where.station, where.offset, heading = _project(track, where.station, now.x, now.y)
    where.heading_error = wrap_angle(now.yaw - heading)


@inline
def _outside(track: TrackParams, station: float, offset: float, half_width: float) -> bool:
    place = place_on(track, station)
    left, right = track_value(track, place, LEFT), track_value(track, place, RIGHT)
    return offset + half_width > left or half_width - offset > right


@routine
def observe_track(chassis: ChassisParams, track: TrackParams, state: VehicleState) -> None:
    now, where, out = state.now, state.track, state.outputs.track
    out.path_error, out.heading_error = where.offset, where.heading_error
    out.progress = where.station - where.first_station
    if track.closed:
        out.lap = maximum(floor(out.progress / track.length), 0.0)
    else:
        out.lap = 1.0 if where.station + chassis.wheelbase >= track.length else 0.0
    c, s = cos_sin(now.yaw)
    ahead = chassis.wheelbase
    station, offset, _ = _project(track, where.station, now.x + c * ahead, now.y + s * ahead)
    front = _outside(track, station, offset, chassis.wheel_y[0])
    rear = _outside(track, where.station, where.offset, chassis.wheel_y[2])
    out.off_track = 1.0 if front or rear else 0.0
