"""A limit on how often a warning is repeated."""

import time


class WarningThrottle:
    """A filter that lets each kind of warning through once in so many seconds of wall time."""

    def __init__(self, seconds: float = 5.0) -> None:
        self._seconds = seconds
        self._last: dict[object, float] = {}

    def allows(self, kind: object = None) -> bool:
        """Tell whether a warning of this kind is due, and if so count it as given."""
        now = time.monotonic()
        if kind in self._last and now - self._last[kind] < self._seconds:
            return False
        self._last[kind] = now
        return True
