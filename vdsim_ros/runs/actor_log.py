"""The log of a run's actors, which has a row for each actor and tick."""

from collections.abc import Callable, Sequence

from pydantic_core import to_json

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.traffic.actor_set import ACTOR_SIGNALS

ACTORS_LOG = "actors"
"""The log's name, to which the folder adds `.csv`."""
_LOGGED = ACTOR_SIGNALS.index("speed") + 1
ACTOR_COLUMNS = ("t", "entity", *ACTOR_SIGNALS[:_LOGGED])
_BUFFERED_SECONDS, _BUFFERED_BYTES = 0.5, 2**20  # the first is of simulated time


class ActorLog:
    """A buffer that turns the actors' signals into lines of CSV, and passes them to `write`."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
        self._text = bytearray()
        self._flushed_at = 0.0

    def add(self, times: Doubles, names: Sequence[str], signals: Doubles) -> None:
        """Log some ticks. This is an `ActorWatcher`."""
        rows = [
            [time, name, *values]
            for time, of_tick in zip(
                times.tolist(), (signals[..., :_LOGGED] + 0.0).tolist(), strict=True
            )
            for name, values in zip(names, of_tick, strict=True)
        ]
        # An actor's name has only letters, digits and underscores, so it needs no quotes.
        self._text += to_json(rows)[2:-2].replace(b"],[", b"\n").replace(b'"', b"") + b"\n"
        if (
            len(self._text) > _BUFFERED_BYTES
            or abs(times[-1] - self._flushed_at) > _BUFFERED_SECONDS
        ):
            self._flushed_at = times[-1]
            self.flush()

    def flush(self) -> None:
        """Write the lines that are still in the buffer."""
        text, self._text = bytes(self._text), bytearray()
        if text:
            self._write(text)
