"""The buffer between a live run, whose rows come one tick at a time, and its `Run`."""

import time

import numpy as np

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs.run import Run

_FLUSH_SECONDS = 0.5  # of wall time, in which every vehicle's rows are passed on once
_JUDGE_SECONDS = 0.25  # of simulated time between two updates of `decided`


class TickLog:
    """A buffer of rows, which passes on one vehicle's at a time so that no tick waits long.

    Leaving its `with` block passes on the remaining rows.
    """

    def __init__(self, run: Run) -> None:
        self._run, self._world = run, run.world
        self._rows: dict[str, list[Doubles]] = {}
        self._flushed = time.monotonic()
        self._ticks_per_judgement = max(round(_JUDGE_SECONDS * run.world.scene.clock.rate), 1)
        self.decided = False
        """This copies `Judge.decided`, at ticks that do not depend on wall time."""

    def add(self) -> None:
        """Buffer each active vehicle's row of the present tick."""
        judge = self._run.judge
        for car in self._world.active:
            self._rows.setdefault(car.name, []).append(self._run.row(car))
        if judge.checks and self._world.total_ticks % self._ticks_per_judgement == 0:
            for name in judge.checks:
                self._flush(name)
            self.decided = judge.decided
        self.flush_if_due()

    def flush_if_due(self) -> None:
        """Pass on the oldest rows if that is due. Call this also while the world is paused."""
        if not self._rows:
            return
        interval = _FLUSH_SECONDS / max(len(self._world.cars), len(self._rows))
        if time.monotonic() - self._flushed > interval:
            self._flush(next(iter(self._rows)))
            self._flushed = time.monotonic()

    def _flush(self, name: str) -> None:
        if rows := self._rows.pop(name, None):
            self._run.add(name, np.array(rows))

    def __enter__(self) -> "TickLog":
        return self

    def __exit__(self, *error: object) -> None:
        for name in list(self._rows):
            self._flush(name)
