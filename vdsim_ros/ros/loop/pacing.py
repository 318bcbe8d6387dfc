"""When the next tick is due, and what time it carries. Wall time only paces; it skips nothing."""

import time
from collections.abc import Callable
from typing import Protocol

from vdsim_ros.sim.warning_throttle import WarningThrottle

_SLACK = 0.25  # s that the loop may be late and still catch up
_POLL = 0.0005  # s between looks at another's clock
_SILENCE = 5.0  # s


class Timebase(Protocol):
    stamp: int
    """Of the latest tick, in nanoseconds."""

    def wait(self) -> float:
        """Wall seconds until it is worth asking again; 0 or less if a tick is due."""

    def tick(self) -> None: ...


class OwnTime:
    """Ticks at `factor` times wall speed, or with 0 as fast as it can, from the stamp `epoch`."""

    def __init__(
        self, rate: float, factor: float, warn: Callable[[str], object], epoch: int = 0
    ) -> None:
        self._rate, self._factor, self._warn = rate, factor, warn
        self._epoch = self.stamp = epoch
        self._ticks = 0
        self._anchor: tuple[float, int] | None = None  # a wall time, and the tick that it had
        self._repeats = WarningThrottle()

    def wait(self) -> float:
        if not self._factor:
            return 0.0
        now = time.monotonic()
        since, first = self._anchor = self._anchor or (now, self._ticks)
        left = since + (self._ticks + 1 - first) / self._rate / self._factor - now
        if left < -_SLACK:
            if self._repeats.allows():
                reached = (self._ticks - first) / self._rate / (now - since)
                self._warn(
                    f"cannot keep up with a realtime factor of {self._factor:g} (reached "
                    f"{reached:.3g}); simulated time runs slower, and no physics is skipped"
                )
            self._anchor = now, self._ticks
        return left

    def rest(self) -> None:
        """The wall time that has passed is not to be caught up with."""
        self._anchor = None

    def tick(self) -> None:
        self._ticks += 1
        self.stamp = self._epoch + round(self._ticks * 1e9 / self._rate)


class FollowedTime:
    """Ticks whenever another's clock has moved a whole period on, however far that has jumped."""

    def __init__(
        self, rate: float, read: Callable[[], int | None], warn: Callable[[str], object]
    ) -> None:
        self._period, self._read, self._warn = 1e9 / rate, read, warn
        self._theirs: int | None = None
        self._heard = time.monotonic()
        self._epoch = self._ticks = self.stamp = 0
        self._repeats = WarningThrottle()

    def _next(self) -> int:
        return self._epoch + round((self._ticks + 1) * self._period)

    def wait(self) -> float:
        if (theirs := self._read()) is not None:
            if self._theirs is None or theirs < self._theirs:
                self._epoch, self._ticks = theirs, -1
                if self._theirs is not None:
                    self._warn("/clock went back; if the world is a new one, configure again")
            elif theirs - self._next() > 1e9 and self._repeats.allows():
                self._warn("cannot keep up with /clock; it lags, and no physics is skipped")
            self._theirs, self._heard = theirs, time.monotonic()
        elif time.monotonic() - self._heard > _SILENCE:
            self._warn("/clock is silent; standing still until it ticks")
            self._heard = float("inf")
        return 0.0 if self._theirs is not None and self._next() <= self._theirs + 1 else _POLL

    def tick(self) -> None:
        self.stamp = self._next()
        self._ticks += 1
