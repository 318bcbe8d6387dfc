"""Ending on Ctrl-C, SIGTERM or a closed terminal."""

import _thread
import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

PARENT_GONE = signal.SIGUSR2
"""The signal that the world's process asks for when its parent ends, to tell that from SIGTERM."""
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, PARENT_GONE)
_SAME_SIGNAL_WITHIN = (
    1.0  # s within which a signal counts as the same one, passed on by another process
)


class Stop:
    """The handler of those signals. It sets `asked`, so that no tick or file is cut short."""

    def __init__(self) -> None:
        self.asked = False
        self.signal: signal.Signals | None = None
        """The first signal that came."""
        self.count = 0
        """The number of signals that have come, not counting those that were only passed on."""
        self._counted_at = -math.inf
        self._at_once = False
        for number in (signal.SIGINT, signal.SIGTERM, PARENT_GONE):
            signal.signal(number, self._handle)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # unless under nohup
            signal.signal(signal.SIGHUP, self._handle)

    @property
    def name(self) -> str:
        """The first signal in words, such as SIGINT."""
        if self.signal == PARENT_GONE:
            return "the end of its parent process"
        return self.signal.name if self.signal else ""

    def _handle(self, number: int, frame: FrameType | None) -> None:
        self.asked, self.signal = True, self.signal or signal.Signals(number)
        if time.monotonic() - self._counted_at > _SAME_SIGNAL_WITHIN:
            self.count, self._counted_at = self.count + 1, time.monotonic()
        if self._at_once:
            self._at_once = False
            raise KeyboardInterrupt

    def catch_up(self) -> None:
        """Within `at_once`, act on a signal that came earlier or that `supervise` has held back."""
        signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDING_SIGNALS)
        if self.asked:
            raise KeyboardInterrupt

    def _resend_interrupt(self, report: Any) -> None:
        """Send another interrupt if one was dropped, as it is inside one of LLVM's callbacks."""
        if report.exc_type is not KeyboardInterrupt:
            sys.__unraisablehook__(report)
            return
        self._at_once = True
        threading.Timer(0.05, _thread.interrupt_main).start()

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """Leave the block as soon as a signal comes. This is for slow work with nothing to lose."""
        with suppress(KeyboardInterrupt):
            self._at_once = True
            hook = sys.unraisablehook
            sys.unraisablehook = self._resend_interrupt
            try:
                yield
            except Exception:
                if not self.asked:  # an import that is interrupted may raise anything
                    raise
            finally:
                self._at_once, sys.unraisablehook = False, hook
                # Python takes an interrupt that has left an `exec` of text as unhandled, until the
                # next such `exec`. Under `python -m` it would then end by SIGINT, with no status.
                exec("")

    def wait(self, seconds: float) -> bool:
        """Sleep, and then tell whether a signal has come."""
        time.sleep(seconds)
        return self.asked
