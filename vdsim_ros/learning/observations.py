"""What a policy sees: the vehicle's motion, and either the track ahead or a lidar's scan."""

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.physics.jit.records import Floats
from vdsim_ros.sim.batch import Batch
from vdsim_ros.sim.batching.arguments import Rows
from vdsim_ros.sim.environment.track import Track
from vdsim_ros.sim.sensors.lidar import Lidar

_BOUND = 10.0  # every value but a range is clipped to this size
_MOTION = 4  # the number of values of the motion
_POINTS_AHEAD = 8
_SECONDS_AHEAD = 1.5  # at `max_speed`, to the last of those points


class TrackObserver:
    """The base of the observations, which begin with the motion. `low` and `high` bound them."""

    low: Floats
    high: Floats

    def __init__(self, batch: Batch, track: Track, max_speed: float) -> None:
        self._batch, self._track, self._max_speed = batch, track, max_speed
        self._vehicle = batch.vehicles[0]

    def observe(self, signals: NDArray[np.void], rows: Rows) -> Floats:
        """Return the observations of these rows, whose `signals` are given."""
        seen = np.empty((len(rows), len(self.low)), np.float32)
        speeds = signals["vx"] / self._max_speed, signals["vy"] / self._max_speed
        motion = np.array([*speeds, signals["yaw_rate"], signals["steer"]])
        seen[:, :_MOTION] = motion.clip(-_BOUND, _BOUND).T
        self._look(signals, rows, seen)
        return seen

    def _look(self, signals: NDArray[np.void], rows: Rows, out: Floats) -> None:
        """Write the values that follow the motion in each row of `out`."""
        raise NotImplementedError

    def _set_bounds(self, count: int, low: float, high: float) -> None:
        self.low = np.array([-_BOUND] * _MOTION + [low] * count, np.float32)
        self.high = np.array([_BOUND] * _MOTION + [high] * count, np.float32)


class StateObserver(TrackObserver):
    """The errors from the line, the bearings of points ahead on it, and the room to any edges."""

    def __init__(self, batch: Batch, track: Track, max_speed: float) -> None:
        super().__init__(batch, track, max_speed)
        horizon = min(_SECONDS_AHEAD * max_speed, track.length / 4)
        self._ahead = horizon * np.arange(1, _POINTS_AHEAD + 1) / _POINTS_AHEAD
        self._set_bounds(2 + _POINTS_AHEAD + 2 * track.has_edges, -_BOUND, _BOUND)

    def _look(self, signals: NDArray[np.void], rows: Rows, out: Floats) -> None:
        track, wheelbase = self._track, self._vehicle.parts.chassis.wheelbase
        stations = self._batch.stations[rows, None] + np.r_[0.0, self._ahead]
        stations = stations % track.length if track.closed else stations
        points = np.interp(stations[:, 1:], track.stations, track.x + 1j * track.y)
        points += np.maximum(stations[:, 1:] - track.length, 0) * np.exp(1j * track.heading[-1])
        to_points = points - (signals["x"] + 1j * signals["y"])[:, None]
        bearings = np.angle(to_points * np.exp(-1j * signals["yaw"])[:, None])
        offset = signals["path_error"]
        values = [offset / wheelbase, signals["heading_error"], bearings]
        if track.has_edges:
            for widths, toward in ((track.left, offset), (track.right, -offset)):
                values.append(
                    (np.interp(stations[:, 0], track.stations, widths) - toward) / wheelbase
                )
        out[:, _MOTION:] = np.column_stack(values).clip(-_BOUND, _BOUND)


class LidarObserver(TrackObserver):
    """The ranges of the vehicle's first 2D lidar, as shares of its `range`."""

    def __init__(self, batch: Batch, track: Track, max_speed: float) -> None:
        super().__init__(batch, track, max_speed)
        lidars = [each for each in self._vehicle.sensors if isinstance(each, Lidar)]
        if not lidars:
            raise InputError(
                f"{self._vehicle.where}: {self._vehicle.name} has no 2D lidar to observe; give it "
                "one, as with settings={'sensors': [{'type': 'lidar'}]}"
            )
        self._lidar = lidars[0]
        self._set_bounds(self._lidar.beams, 0.0, 1.0)

    def _look(self, signals: NDArray[np.void], rows: Rows, out: Floats) -> None:
        self._batch.write_scan_shares(self._lidar, rows, out)


OBSERVERS: dict[str, type[TrackObserver]] = {"state": StateObserver, "lidar": LidarObserver}
