"""Find which of a log's accelerometers measures what, by comparison with the motion from GPS."""

from dataclasses import dataclass

import numpy as np

from vdsim_ros.analysis.laps.line import smoothed
from vdsim_ros.formats.logs.telemetry import Series, Telemetry

_RATE = 10.0  # Hz, at which the signals are compared
_LEAST_CORRELATION = 0.7
_SHORTEST = 30.0  # s; a shorter log may correlate by chance


@dataclass(frozen=True)
class Accelerometer:
    """An accelerometer's column in a log, and its calibration.

    reading = gain · acceleration + offset, with the acceleration forward or to the left in m/s².
    """

    column: str
    gain: float
    offset: float
    correlation: float


def match_accelerometers(log: Telemetry, fixes: Series) -> dict[str, Accelerometer]:
    """Return any accelerometers that follow the `longitudinal` and the `lateral` acceleration."""
    # Only blocks of 5 s that have a fix are sampled, so a log's long pauses cost nothing.
    blocks = np.unique(np.floor(fixes.time / 5))
    time = (5 * blocks[:, None] + np.arange(0, 5, 1 / _RATE)).ravel()
    if len(time) < _SHORTEST * _RATE or not log.accelerometers:
        return {}
    width = _RATE * max(0.5, float(np.median(np.diff(fixes.time))))
    speed = smoothed(log.speed.at(time), width, closed=False)
    east, north = np.gradient(smoothed(fixes.at(time), width, closed=False), axis=0).T
    motion = {
        "lateral": speed * np.gradient(np.unwrap(np.arctan2(north, east))) * _RATE,
        "longitudinal": np.gradient(speed) * _RATE,
    }
    usable = (speed > 0.25 * speed.max()) & (time > time[0] + 7) & (time < fixes.time[-1] - 2)
    readings = {
        name: smoothed(series.at(time), width, closed=False)[usable]
        for name, series in log.accelerometers.items()
    }
    found: dict[str, Accelerometer] = {}
    for direction, from_gps in motion.items():
        candidates = []
        for name, reading in readings.items():
            if usable.sum() > _RATE and min(from_gps[usable].std(), reading.std()) > 1e-6:
                gain, offset = np.polyfit(from_gps[usable], reading, 1)
                correlation = abs(np.corrcoef(from_gps[usable], reading)[0, 1])
                candidates.append(
                    Accelerometer(name, float(gain), float(offset), float(correlation))
                )
        best = max(candidates, key=lambda axis: axis.correlation, default=None)
        if best and best.correlation >= _LEAST_CORRELATION:
            found[direction] = best
            del readings[best.column]
    return found
