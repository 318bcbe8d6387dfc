"""When the next tick is due, and what time it carries. No tick is skipped to keep up."""

import time
from collections.abc import Callable
from typing import Protocol

from vdsim_ros.sim.warning_throttle import WarningThrottle

_MOST_LAG = 0.25  # s that the loop may be late and still catch up
_POLL = 0.0005  # s between two reads of /clock
_SILENCE = 5.0  # s without /clock, after which a warning is given


class Timebase(Protocol):
    """A source of ticks and their stamps."""

    stamp: int
    """The time of the latest tick, in nanoseconds."""

    def wait(self) -> float:
        """Return the wall seconds to sleep before asking again, or 0 or less if a tick is due."""

    def tick(self) -> None:
        """Count a tick, and set `stamp` to its time."""


class OwnTime:
    """A timebase at `factor` times real time, or with 0 unpaced, whose stamps start at `epoch`."""

    def __init__(
        self, rate: float, factor: float, warn: Callable[[str], object], epoch: int = 0
    ) -> None:
        self._rate, self._factor, self._warn = rate, factor, warn
        self._epoch = self.stamp = epoch
        self._ticks = 0
        self._anchor: tuple[float, int] | None = None  # a wall time, and the tick that it had
        self._warnings = WarningThrottle()

    def wait(self) -> float:
        if not self._factor:
            return 0.0
        now = time.monotonic()
        since, first = self._anchor = self._anchor or (now, self._ticks)
        left = since + (self._ticks + 1 - first) / self._rate / self._factor - now
        if left < -_MOST_LAG:
            if self._warnings.allows():
                reached = (self._ticks - first) / self._rate / (now - since)
                self._warn(
                    f"cannot keep up with a realtime factor of {self._factor:g} (reached "
                    f"{reached:.3g}); simulated time runs slower, and no physics is skipped"
                )
            self._anchor = now, self._ticks
        return left

    def rest(self) -> None:
        """Restart the pace from now, so that a pause is not caught up with afterwards."""
        self._anchor = None

    def tick(self) -> None:
        self._ticks += 1
        self.stamp = self._epoch + round(self._ticks * 1e9 / self._rate)


class FollowedTime:
    """A timebase that follows another node's clock, with a tick for each whole period of it.

    `read` returns that clock's newest time in ns, or None if none has come.
    """

    def __init__(
        self, rate: float, read: Callable[[], int | None], warn: Callable[[str], object]
    ) -> None:
        self._period, self._read, self._warn = 1e9 / rate, read, warn
        self._clock: int | None = None
        self._received_at = time.monotonic()
        self._epoch = self._ticks = self.stamp = 0
        self._warnings = WarningThrottle()

    def _next_stamp(self) -> int:
        return self._epoch + round((self._ticks + 1) * self._period)

    def wait(self) -> float:
        if (clock := self._read()) is not None:
            if self._clock is None or clock < self._clock:
                self._epoch, self._ticks = clock, -1
                if self._clock is not None:
                    self._warn("/clock went back; if the world is a new one, configure again")
            elif clock - self._next_stamp() > 1e9 and self._warnings.allows():
                self._warn("cannot keep up with /clock; it lags, and no physics is skipped")
            self._clock, self._received_at = clock, time.monotonic()
        elif time.monotonic() - self._received_at > _SILENCE:
            self._warn("/clock is silent; standing still until it ticks")
            self._received_at = float("inf")
        return 0.0 if self._clock is not None and self._next_stamp() <= self._clock + 1 else _POLL

    def tick(self) -> None:
        self.stamp = self._next_stamp()
        self._ticks += 1
