"""The log of a run's actors, which has a row for each actor and tick."""

from collections.abc import Callable, Sequence

import numpy as np

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.traffic.actor_set import ACTOR_SIGNALS

ACTORS_LOG = "actors"
"""The log's name, to which the folder adds the suffix of its format."""
ENTITY = "entity"
_LOGGED = ACTOR_SIGNALS.index("speed") + 1
ACTOR_COLUMNS = ("t", ENTITY, *ACTOR_SIGNALS[:_LOGGED])
_BUFFERED_SECONDS, _BUFFERED_ROWS = 0.5, 10_000  # the first is of simulated time


class ActorLog:
    """A buffer of the actors' signals, which passes rows of numbers and their names to `write`."""

    def __init__(self, write: Callable[[Doubles, Sequence[str]], None]) -> None:
        self._write = write
        self._blocks: list[Doubles] = []
        self._names: list[str] = []
        self._flushed_at = 0.0

    def add(self, times: Doubles, names: Sequence[str], signals: Doubles) -> None:
        """Log some ticks. This is an `ActorWatcher`."""
        rows = np.empty((len(times), len(names), 1 + _LOGGED))
        rows[..., 0] = times[:, None]
        rows[..., 1:] = signals[..., :_LOGGED] + 0.0
        self._blocks.append(rows.reshape(-1, 1 + _LOGGED))
        self._names += [*names] * len(times)
        if (
            len(self._names) > _BUFFERED_ROWS
            or abs(times[-1] - self._flushed_at) > _BUFFERED_SECONDS
        ):
            self._flushed_at = times[-1]
            self.flush()

    def flush(self) -> None:
        """Write the rows that are still in the buffer."""
        blocks, names, self._blocks, self._names = self._blocks, self._names, [], []
        if names:
            self._write(np.concatenate(blocks), names)
