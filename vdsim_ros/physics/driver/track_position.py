"""Where a vehicle is relative to its track.

A station is a distance in m along the track's line, and an offset is one to the left of it.
"""

from typing import NamedTuple

from vdsim_ros.physics.jit.lanes import clip, floor, inline, maximum, routine
from vdsim_ros.physics.jit.records import Doubles, rows
from vdsim_ros.physics.numerics.elementary import cos_sin, wrap_angle
from vdsim_ros.physics.params import ChassisParams, TrackParams
from vdsim_ros.physics.state import VehicleState

X, Y, HEADING, CURVATURE, LEFT, RIGHT = range(6)  # the columns of `TrackParams.points`
_COLUMNS = 6


class TrackPosition(NamedTuple):
    """A position on the track's line, between one of its points and the next."""

    point: int  # the index of the first of the two
    fraction: float  # the share of the way to the second


@inline
def position_at(track: TrackParams, station: float) -> TrackPosition:
    """Return the position of a station, wrapped on a closed track and clamped on an open one."""
    if track.closed:
        station = station - track.length * floor(station / track.length)
    position = clip(station / track.spacing, 0.0, track.points.count - 1.000000001)
    return TrackPosition(int(position), position - floor(position))


@inline
def interpolate(values: Doubles, first: int, stride: int, fraction: float) -> float:
    """Interpolate linearly between the value at `first` and the one `stride` further on."""
    result: float = values[first] + fraction * (values[first + stride] - values[first])
    return result


@inline
def track_value(track: TrackParams, place: TrackPosition, column: int) -> float:
    """Return one column of the track's points, interpolated at a position."""
    return interpolate(
        rows(track.points), place.point * _COLUMNS + column, _COLUMNS, place.fraction
    )


@routine
def _project(track: TrackParams, station: float, x: float, y: float) -> tuple[float, float, float]:
    """Return the station of the line's nearest point, the offset from it, and the heading there.

    The search is Newton's method from `station`. It is local, so a track may cross itself. An open
    line runs straight on at its ends.
    """
    offset = heading = 0.0
    for _ in range(8):
        if not track.closed:
            station = clip(station, 0.0, track.length)
        place = position_at(track, station)
        heading = track_value(track, place, HEADING)
        curvature = track_value(track, place, CURVATURE)
        c, s = cos_sin(heading)
        dx, dy = x - track_value(track, place, X), y - track_value(track, place, Y)
        # The line is an arc, which lies beside the chord between two points.
        bulge = 0.5 * curvature * track.spacing**2 * place.fraction * (1.0 - place.fraction)
        along, offset = c * dx + s * dy, c * dy - s * dx + bulge
        station += along / maximum(1.0 - curvature * offset, 0.5)
        if abs(along) < 1e-3:
            break
    return station, offset, heading


@inline
def locate(track: TrackParams, state: VehicleState) -> None:
    """Update `state.track` to the vehicle's present pose."""
    now, on_track = state.now, state.track
    on_track.station, on_track.offset, heading = _project(track, on_track.station, now.x, now.y)
    on_track.heading_error = wrap_angle(now.yaw - heading)


@inline
def _outside(track: TrackParams, station: float, offset: float, half_width: float) -> bool:
    """Tell whether an axle with this centre and half width reaches beyond an edge of the track."""
    place = position_at(track, station)
    left, right = track_value(track, place, LEFT), track_value(track, place, RIGHT)
    return offset + half_width > left or half_width - offset > right


@routine
def observe_track(chassis: ChassisParams, track: TrackParams, state: VehicleState) -> None:
    """Write the track's signals into the outputs."""
    now, on_track, out = state.now, state.track, state.outputs.track
    out.path_error, out.heading_error = on_track.offset, on_track.heading_error
    out.progress = on_track.station - on_track.first_station
    if track.closed:
        out.lap = maximum(floor(out.progress / track.length), 0.0)
    else:
        out.lap = 1.0 if on_track.station + chassis.wheelbase >= track.length else 0.0
    c, s = cos_sin(now.yaw)
    wheelbase = chassis.wheelbase
    front_x, front_y = now.x + c * wheelbase, now.y + s * wheelbase
    station, offset, _ = _project(track, on_track.station, front_x, front_y)
    front = _outside(track, station, offset, chassis.wheel_y[0])
    rear = _outside(track, on_track.station, on_track.offset, chassis.wheel_y[2])
    out.off_track = 1.0 if front or rear else 0.0
