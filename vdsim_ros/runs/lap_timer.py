"""The timing of a vehicle's laps, from its rows of signals as the run produces them."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.jit.records import Doubles

_WATCHED = ("t", "progress", "lap")


class LapTimer:
    """A stopwatch for one vehicle's laps.

    A reset or a teleport begins the lap anew. A reset of time alone does not.
    """

    def __init__(self) -> None:
        self._last: list[float] = []
        self._lap = self._began = 0.0

    def add(self, columns: Mapping[str, Doubles]) -> tuple[Doubles, NDArray[np.bool_]]:
        """Return for each new row its lap's time so far in seconds, and whether the lap ends."""
        t, progress, lap = watched = [columns[name] for name in _WATCHED]
        if not self._last:
            self._last = [column[0] for column in watched]
            self._began = t[0]
        t_before, progress_before, lap_before = (
            np.append(last, column[:-1]) for last, column in zip(self._last, watched, strict=True)
        )
        self._last = [column[-1] for column in watched]
        rewound = t < t_before
        elapsed = np.minimum(np.where(rewound, t, t - t_before), 1.0)
        # A reset or a teleport shows as a jump of `progress` to about 0, too long to be driven.
        drivable = 0.1 + 2 * columns["speed"] * elapsed
        restarted = (np.abs(progress) <= drivable) & (np.abs(progress - progress_before) > drivable)

        began = np.full(len(t), self._began)
        ended = np.zeros(len(t), bool)
        for row in np.flatnonzero(restarted | rewound | (lap > lap_before)):
            if restarted[row]:
                self._lap, self._began = lap[row], t[row] - elapsed[row]
            elif rewound[row]:
                self._began -= t_before[row]
            began[row:] = self._began
            if lap[row] > self._lap:
                self._lap, self._began = lap[row], t[row]
                ended[row] = True
                began[row + 1 :] = self._began
        return t - began, ended
