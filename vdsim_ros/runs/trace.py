"""What the charts need of a vehicle's rows, gathered as they pass, in constant memory.

The result does not depend on how the rows were divided.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.constants import WHEELS
from vdsim_ros.physics.jit.records import Doubles

_PER_WHEEL = tuple(f"{name}_{wheel}" for name in ("fz", "kappa", "alpha") for wheel in WHEELS)
_OVER_TIME = ("speed", "steer", "yaw_rate", "sideslip", "cg_ay", "z", *_PER_WHEEL)
_CONTACTS = tuple(f"contact_{wheel}" for wheel in WHEELS)
NEEDED = ("t", "x", "y", "cg_ax", "collision", *_OVER_TIME, *_CONTACTS)
CURVES = (*_OVER_TIME, "wheels_down")
STANDING = 0.5
"""In m/s. A slip is a ratio to the speed, so one from below this would dwarf all others."""
_SLIPS = [at for at, name in enumerate(CURVES) if name.startswith(("kappa", "alpha", "sideslip"))]

_MOST_SPANS, _MOST_SAMPLES, _MOST_HITS, _SECTORS = 600, 8000, 100, 120
_BATCH = 500  # rows; fewer are not worth the calls


class _Peaks:
    """The least and the greatest of each column in each span of time, and when they were."""

    def __init__(self, columns: int) -> None:
        self.span = 2.0**-20
        self.times, self.values = np.empty((0, columns)), np.empty((0, columns))
        self._ends = np.empty((0, 1 + columns))

    def of(self, column: int) -> tuple[Doubles, Doubles]:
        """Its times and values, in order, with the very first and last."""
        times, order = np.unique(np.r_[self.times[:, column], self._ends[:, 0]], return_index=True)
        return times, np.r_[self.values[:, column], self._ends[:, 1 + column]][order]

    def add(self, times: Doubles, values: Doubles) -> None:
        ends = np.c_[times[[0, -1]], values[[0, -1]]]
        self._ends = np.vstack([self._ends, ends])[[0, -1]]
        when = np.vstack([self.times, np.broadcast_to(times[:, None], values.shape)])
        values = np.vstack([self.values, values])
        while times[-1] - when[0, 0] > _MOST_SPANS * self.span:
            self.span *= 2
        starts = np.flatnonzero(np.diff(np.floor(when[:, 0] / self.span), prepend=-np.inf))
        counts = np.diff(starts, append=len(when))
        peaks = [extreme.reduceat(values, starts) for extreme in (np.minimum, np.maximum)]
        moments = [
            np.minimum.reduceat(np.where(values == peak.repeat(counts, 0), when, np.inf), starts)
            for peak in peaks
        ]
        self.times, self.values = (
            np.stack(pair, axis=1).reshape(-1, values.shape[1]) for pair in (moments, peaks)
        )


class ChartTrace:
    """Its time goes on where that of the rows is reset."""

    def __init__(self, signals: Sequence[str]) -> None:
        self._columns = [signals.index(name) for name in NEEDED]
        self._waiting: list[Doubles] = []
        self._peaks = _Peaks(len(CURVES))
        self._last = np.empty((0, len(NEEDED)))
        self._count, self._stride, self._offset = 0, 1, 0.0
        self._samples = self._end = np.empty((0, 5))
        """Rows of x, y, the jumps so far, cg_ay and cg_ax."""
        self._rim = np.zeros(_SECTORS, complex)
        self.hits = np.empty((0, 2))
        """The x and y at which its first collisions began."""
        self.resets = 0

    def add(self, rows: Doubles) -> None:
        self._waiting.append(rows[:, self._columns])
        if sum(map(len, self._waiting)) >= _BATCH:
            self.finish()

    def finish(self) -> None:
        """Take in the rows that are waiting. Call it before reading anything."""
        rows = np.vstack([self._last[:0], *self._waiting])
        self._waiting = []
        if not len(rows := rows[np.isfinite(rows).all(axis=1)]):
            return
        now = dict(zip(NEEDED, rows.T, strict=True))
        earlier = np.vstack([self._last if self._count else rows[:1], rows[:-1]])
        before = dict(zip(NEEDED, earlier.T, strict=True))
        passed = now["t"] - before["t"]
        offsets = self._offset + np.cumsum(np.where(passed < 0, before["t"], 0.0))
        down = np.sum([now[name] for name in _CONTACTS], axis=0)
        curves = np.column_stack([*(now[name] for name in _OVER_TIME), down])
        curves[np.ix_(now["speed"] < STANDING, _SLIPS)] = 0.0
        self._peaks.add(np.maximum.accumulate(now["t"] + offsets), curves)
        self._offset, self.resets = float(offsets[-1]), self.resets + int((passed < 0).sum())

        moved = np.hypot(now["x"] - before["x"], now["y"] - before["y"])
        jumped = moved > 0.1 + 2 * np.maximum(now["speed"], before["speed"]) * passed.clip(0)
        legs = self._end[:, 2].sum() + np.cumsum(jumped)
        self._sample(np.column_stack([now["x"], now["y"], legs, now["cg_ay"], now["cg_ax"]]))
        self._widen_rim(now["cg_ay"] + 1j * now["cg_ax"])
        hit = np.column_stack([now["x"], now["y"]])[now["collision"] > before["collision"]]
        self.hits, self._last = np.vstack([self.hits, hit])[:_MOST_HITS], rows[-1:].copy()

    def _sample(self, rows: Doubles) -> None:
        self._samples = np.vstack(
            [self._samples, rows[-self._count % self._stride :: self._stride]]
        )
        self._count, self._end = self._count + len(rows), rows[-1:].copy()
        while len(self._samples) > _MOST_SAMPLES:
            self._samples, self._stride = self._samples[::2], 2 * self._stride

    def _widen_rim(self, points: NDArray[np.complex128]) -> None:
        sectors = np.floor(np.angle(points) / (2 * np.pi) * _SECTORS).astype(int) % _SECTORS
        sizes, greatest = np.abs(points), np.abs(self._rim)
        np.maximum.at(greatest, sectors, sizes)
        self._rim[sectors[sizes == greatest[sectors]]] = points[sizes == greatest[sectors]]

    def curve(self, name: str) -> tuple[Doubles, Doubles]:
        """Times and values of one of `CURVES`, with every peak; NaN where it was not active."""
        times, values = self._peaks.of(CURVES.index(name))
        steps = np.diff(times)
        usual = max(self._peaks.span, float(np.median(steps)) if len(steps) else 0.0)
        gaps = np.flatnonzero(steps > 3 * usual) + 1
        return np.insert(times, gaps, np.nan), np.insert(values, gaps, np.nan)

    def path(self) -> Doubles:
        """Rows of x and y, with NaN where it was put somewhere else."""
        samples = np.vstack([self._samples, self._end])
        return np.insert(samples[:, :2], np.flatnonzero(np.diff(samples[:, 2])) + 1, np.nan, axis=0)

    def accelerations(self) -> Doubles:
        """Rows of `cg_ay` and `cg_ax`: samples, and the greatest in each direction."""
        some = self._samples[:: len(self._samples) // 2000 + 1, 3:]
        return np.vstack([some, self._rim[self._rim != 0].view(float).reshape(-1, 2)])
