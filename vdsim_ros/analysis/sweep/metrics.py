"""The figures of a case: those of every run's summary, and statistics of chosen signals."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.vehicle.signals import EVERY_SIGNAL

_Reduce = Callable[[Doubles], Any]
_STATISTICS: dict[str, tuple[_Reduce, Callable[[Doubles, int], Any]]] = {
    # The first function reduces one piece of the run to a number. The second makes the statistic
    # from those numbers and the count of rows.
    "min": (np.min, lambda kept, rows: kept.min()),
    "max": (np.max, lambda kept, rows: kept.max()),
    "peak": (lambda values: np.abs(values).max(), lambda kept, rows: kept.max()),
    "mean": (np.sum, lambda kept, rows: kept.sum() / rows),
    "rms": (lambda values: np.square(values).sum(), lambda kept, rows: np.sqrt(kept.sum() / rows)),
    "final": (lambda values: values[-1], lambda kept, rows: kept[-1]),
}


class Metric(NamedTuple):
    """A statistic of one signal over a whole run, written as `peak:yaw_rate`."""

    statistic: str
    signal: str

    @property
    def name(self) -> str:
        return f"{self.statistic}:{self.signal}"


def parse_metric(text: str) -> Metric:
    """Parse the `STATISTIC:SIGNAL` of `--metric`."""
    statistic, colon, signal = (piece.strip() for piece in text.partition(":"))
    if not colon:
        raise InputError(f"--metric {text}: expected STATISTIC:SIGNAL, such as peak:yaw_rate")
    if statistic not in _STATISTICS:
        raise InputError(f"--metric {text}: {unknown('statistic', statistic, _STATISTICS)}")
    if signal not in EVERY_SIGNAL:
        raise InputError(f"--metric {text}: {unknown('signal', signal, EVERY_SIGNAL)}")
    return Metric(statistic, signal)


class MetricAccumulator:
    """An accumulator of the metrics of one vehicle.

    It skips those whose signal the vehicle lacks.
    """

    def __init__(self, metrics: Sequence[Metric], signals: tuple[str, ...]) -> None:
        self._signals = signals
        self._rows = 0
        self._kept = {each: list[float]() for each in metrics if each.signal in signals}

    def add(self, rows: Doubles) -> None:
        """Take in the next rows of the log, which have a column for each signal."""
        self._rows += len(rows)
        for (statistic, signal), kept in self._kept.items():
            kept.append(_STATISTICS[statistic][0](rows[:, self._signals.index(signal)]))

    def figures(self) -> dict[str, float]:
        """Return each metric's value over the rows so far, by its name."""
        return {
            metric.name: float(_STATISTICS[metric.statistic][1](np.array(kept), self._rows))
            for metric, kept in self._kept.items()
        }


def summary_figures(summary: Mapping[str, Any]) -> dict[str, float]:
    """Return the numbers of a vehicle's summary, with its count of laps and its best lap time."""
    figures = {name: value for name, value in summary.items() if type(value) in (int, float)}
    if (laps := summary.get("lap_times")) is not None:
        figures |= {"laps": len(laps)} | ({"best_lap": min(laps)} if laps else {})
    return figures
