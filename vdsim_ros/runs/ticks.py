"""Logging a live run, whose rows come one tick at a time."""

import time

import numpy as np

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs.run import Run

_FLUSH_SECONDS, _JUDGE_SECONDS = 0.5, 0.25  # of wall time; of simulated time


class TickLog:
    """Collects rows, and hands over each vehicle's in turn so that no tick waits long."""

    def __init__(self, run: Run) -> None:
        self._run, self._world = run, run.world
        self._rows: dict[str, list[Doubles]] = {}
        self._flushed = time.monotonic()
        self._every = max(round(_JUDGE_SECONDS * run.world.scene.clock.rate), 1)
        self.decided = False
        """The judge's word, asked at ticks that do not depend on wall time."""

    def add(self) -> None:
        judge = self._run.judge
        for car in self._world.active:
            self._rows.setdefault(car.name, []).append(self._run.row(car))
        if judge.checks and self._world.total_ticks % self._every == 0:
            for name in judge.checks:
                self._flush(name)
            self.decided = judge.decided
        self.keep_up()

    def keep_up(self) -> None:
        """Also to be called while no tick comes."""
        if self._rows and time.monotonic() - self._flushed > _FLUSH_SECONDS / len(
            self._run.columns
        ):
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
