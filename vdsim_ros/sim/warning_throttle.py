"""Keeping a warning from repeating."""

import time


class WarningThrottle:
    """Lets each kind of message through once in a while."""

    def __init__(self, seconds: float = 5.0) -> None:
        self._seconds = seconds
        self._last: dict[object, float] = {}

    def allows(self, kind: object = None) -> bool:
        now = time.monotonic()
        if kind in self._last and now - self._last[kind] < self._seconds:
            return False
        self._last[kind] = now
        return True
