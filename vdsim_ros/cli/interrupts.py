"""Making sure that Ctrl-C, SIGTERM and SIGHUP end every command, whatever it is doing."""

import atexit
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from vdsim_ros.cli.console import say
from vdsim_ros.errors import INTERRUPTED_STATUS
from vdsim_ros.ros.stop import ENDING_SIGNALS, Stop

_STUCK_TIMEOUT, _POLL = 10.0, 0.1  # s


@contextmanager
def interruptible() -> Iterator[None]:
    """Let a signal end the whole program at once.

    A command that has results to keep makes a `Stop` of its own.
    """
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    signal.set_wakeup_fd(write_end, warn_on_full_buffer=False)
    threading.Thread(target=_end_if_stuck, args=[read_end], name="interrupts", daemon=True).start()
    atexit.register(_ignore_signals)
    stop = Stop()
    with stop.at_once():
        yield
    if stop.asked:
        sys.exit(INTERRUPTED_STATUS)


def _ignore_signals() -> None:
    """Ignore late signals: Python removes its handlers as it ends, so one would set the status."""
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _end_if_stuck(read_end: int) -> None:
    """After a signal, end the process if its main thread stays within one call.

    No Python handler runs while an FMU hangs, or during a write to a pipe that nobody reads.
    """
    while os.read(read_end, 1)[0] not in ENDING_SIGNALS:
        pass
    place, stuck = None, 0.0
    while stuck < _STUCK_TIMEOUT:
        time.sleep(_POLL)
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        previous, place = place, (frame, frame.f_lasti)
        stuck = stuck + _POLL if place == previous else 0.0
    threading.Timer(1.0, os._exit, [INTERRUPTED_STATUS]).start()  # stderr may be that pipe
    where = f"{frame.f_code.co_filename}:{frame.f_lineno}"
    say("error", f"interrupted, and then stuck for {_STUCK_TIMEOUT:g} s at {where}; ending there")
