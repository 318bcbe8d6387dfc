"""Measured and modelled laps as values along one line, and events such as braking zones."""

from dataclasses import dataclass

import numpy as np

from vdsim_ros.analysis.laps.line import DrivenLine, close_loop, smoothed
from vdsim_ros.analysis.laps.session import LapSession, TimedLap, true_stretches
from vdsim_ros.analysis.laps.survey import stations_on
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.vehicle.lap_solver import Lap

BRAKING, EXIT, TOP_SPEED = EVENTS = ("braking zone", "slow-corner exit", "top-speed stretch")
_ACCELERATION_SMOOTHING = 0.3  # s
_EXIT_TIME = 3.0  # s after the apex, for which a corner's exit lasts


@dataclass(frozen=True)
class LapTrace:
    """A lap's time, and its values at each point of a closed line, in SI units."""

    time: float
    elapsed: Doubles
    speed: Doubles
    forward: Doubles
    """The longitudinal acceleration, which is derived from the speed."""
    left: Doubles
    """The lateral acceleration, from an accelerometer or else from speed and curvature."""


def rms(values: Doubles) -> float:
    return float(np.sqrt(np.vdot(values, values) / values.size))


class Tracer:
    """A maker of `LapTrace`s on one line.

    It smooths the accelerations of model and log alike, so that they can be compared.
    """

    def __init__(self, line: DrivenLine, mean_speed: float) -> None:
        self.line = line
        self.step = float(line.road.stations[-1]) / (len(line.x) - 1)
        """The distance (m) between the line's points."""
        self._smoothing_points = _ACCELERATION_SMOOTHING * mean_speed / self.step

    def _trace(self, elapsed: Doubles, speed: Doubles, left: Doubles | None = None) -> LapTrace:
        left = speed**2 * self.line.road.curvature if left is None else left
        forward = np.gradient(speed**2 / 2, self.step)
        forward, left = (
            close_loop(smoothed(each[:-1], self._smoothing_points)) for each in (forward, left)
        )
        return LapTrace(float(elapsed[-1]), elapsed, speed, forward, left)

    def modelled(self, lap: Lap) -> LapTrace:
        """Return the trace of a lap that was solved on this line."""
        return self._trace(lap.times, lap.speed)

    def measured(self, session: LapSession, lap: TimedLap) -> LapTrace:
        """Return the trace of a logged lap, matched to the line by nearest position."""
        path = np.column_stack([self.line.x, self.line.y])[:-1]
        moments = session.moments(lap, len(path))
        stations = stations_on(path, session.places(moments), np.linspace(0, 1, len(moments)))[0]
        even = np.arange(len(stations))
        stations = smoothed(stations - even, self._smoothing_points, closed=False) + even
        times = np.interp(even, np.maximum.accumulate(stations), moments)
        times[[0, -1]] = moments[[0, -1]]
        return self._trace(times - lap.start, session.log.speed.at(times), session.lateral(times))


def find_events(traces: list[LapTrace], step: float) -> list[tuple[str, slice]]:
    """Find the braking zones, slow-corner exits and top-speed stretches of the laps' mean.

    Each is one of `EVENTS` with a slice of the line's points, which are `step` metres apart.
    """
    from scipy.signal import find_peaks

    speed = np.mean([each.speed for each in traces], axis=0)
    forward = np.mean([each.forward for each in traces], axis=0)
    low, span = speed.min(), max(np.ptp(speed), 0.1 * speed.max())
    events = [
        (BRAKING, run)
        for run in true_stretches(forward < 0.25 * forward.min())
        if np.ptp(speed[run]) > 0.15 * span
    ]
    # Three laps are searched in a row, so that an apex near the start line is found too.
    apexes = find_peaks(-np.tile(speed[:-1], 3), prominence=0.15 * span)[0] - len(speed) + 1
    for apex in apexes[(apexes >= 0) & (apexes < len(speed) - 2)]:
        if speed[apex] < low + 0.4 * span:
            length = np.searchsorted(np.cumsum(step / speed[apex:].clip(0.01)), _EXIT_TIME)
            events.append((EXIT, slice(int(apex), int(apex + max(length, 2)))))
    fast = true_stretches(speed > speed.max() - 0.2 * span)
    events += [(TOP_SPEED, run) for run in fast if run.stop - run.start > 0.01 * len(speed)]
    return sorted(events, key=lambda event: event[1].start)
