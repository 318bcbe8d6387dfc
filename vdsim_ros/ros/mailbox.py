"""Handing work to the thread that runs the loop, to be done between two ticks."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from vdsim_ros.errors import SimulationError

_Result = TypeVar("_Result")
_LONGEST_WAIT = 0.05  # s


def settle(done: Future[_Result], work: Callable[[], _Result]) -> None:
    """Do the work, and put its result or its exception into the future."""
    try:
        done.set_result(work())
    except Exception as error:
        done.set_exception(error)


class Mailbox:
    """A queue of work for the thread that made it."""

    def __init__(self) -> None:
        self._thread = threading.current_thread()
        # Not a SimpleQueue: its `get` can wait forever if a signal comes as its timeout ends.
        self._calls: queue.Queue[tuple[Callable[[], Any], Future[Any]]] = queue.Queue()
        self.closed = False

    def call(self, work: Callable[[], _Result]) -> _Result:
        """Have the mailbox's thread do the work, wait for it, and return its result."""
        if threading.current_thread() is self._thread:
            return work()
        done: Future[_Result] = Future()
        self._calls.put((work, done))
        return self.outcome(done)

    def outcome(self, done: Future[_Result]) -> _Result:
        """Wait for a future and return its result, or raise if the mailbox is closed first."""
        while not wait([done], _LONGEST_WAIT).done:
            if self.closed:
                raise SimulationError("the simulation has ended")
        return done.result()

    def serve(self, seconds: float) -> None:
        """Do one piece of work, if one comes within about this time."""
        if seconds > 0 or self._calls.qsize():
            try:
                work, done = self._calls.get(timeout=min(max(seconds, 0.0), _LONGEST_WAIT))
            except queue.Empty:
                return
            settle(done, work)
