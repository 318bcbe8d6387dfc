"""Which accelerometer measures what, by comparison with the motion that GPS shows."""

from dataclasses import dataclass

import numpy as np

from vdsim_ros.analysis.laps.line import smoothed
from vdsim_ros.formats.logs.telemetry import Series, Telemetry

_RATE, _LEAST_CORRELATION = 10.0, 0.7
_SHORTEST = 30.0  # s; less than that agrees by chance


@dataclass(frozen=True)
class Axis:
    """reading = gain · acceleration + offset, with the acceleration forward or left in m/s²."""

    column: str
    gain: float
    offset: float
    correlation: float


def check_axes(log: Telemetry, fixes: Series) -> dict[str, Axis]:
    """The columns that follow the `longitudinal` and the `lateral` acceleration, if any do."""
    # Pauses are cut short, so that a day's log with long stops needs no more points.
    moving = np.unique(np.floor(fixes.time / 5))
    time = (5 * moving[:, None] + np.arange(0, 5, 1 / _RATE)).ravel()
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
    found: dict[str, Axis] = {}
    for direction, truth in motion.items():
        candidates = []
        for name, reading in readings.items():
            if usable.sum() > _RATE and min(truth[usable].std(), reading.std()) > 1e-6:
                gain, offset = np.polyfit(truth[usable], reading, 1)
                correlation = abs(np.corrcoef(truth[usable], reading)[0, 1])
                candidates.append(Axis(name, float(gain), float(offset), float(correlation)))
        best = max(candidates, key=lambda axis: axis.correlation, default=None)
        if best and best.correlation >= _LEAST_CORRELATION:
            found[direction] = best
            del readings[best.column]
    return found
