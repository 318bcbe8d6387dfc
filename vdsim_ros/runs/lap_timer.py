"""Timing a vehicle's laps from its rows, as they pass."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.jit.records import Doubles

_WATCHED = ("t", "progress", "lap")


class LapTimer:
    """A reset or a teleport begins the lap anew. A reset of time alone does not."""

    def __init__(self) -> None:
        self._last: list[float] = []
        self._lap = self._began = 0.0

    def add(self, columns: Mapping[str, Doubles]) -> tuple[Doubles, NDArray[np.bool_]]:
        """For each row, how long its lap has lasted, and whether that lap ends there."""
        t, progress, lap = now = [columns[name] for name in _WATCHED]
        if not self._last:
            self._last, self._began = [each[0] for each in now], t[0]
        t_before, progress_before, lap_before = (
            np.append(last, each[:-1]) for last, each in zip(self._last, now, strict=True)
        )
        self._last, rewound = [each[-1] for each in now], t < t_before
        passed = np.minimum(np.where(rewound, t, t - t_before), 1.0)
        reach = 0.1 + 2 * columns["speed"] * passed
        restarted = (np.abs(progress) <= reach) & (np.abs(progress - progress_before) > reach)

        began, ended = np.full(len(t), self._began), np.zeros(len(t), bool)
        for row in np.flatnonzero(restarted | rewound | (lap > lap_before)):
            if restarted[row]:
                self._lap, self._began = lap[row], t[row] - passed[row]
            elif rewound[row]:
                self._began -= t_before[row]
            began[row:] = self._began
            if lap[row] > self._lap:
                self._lap, self._began, ended[row] = lap[row], t[row], True
                began[row + 1 :] = self._began
        return t - began, ended
