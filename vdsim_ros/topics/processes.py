"""Tools to find a helper process, to detect that it hangs, and to end it."""

import ctypes
import signal
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import psutil  # type: ignore[import-untyped]

ENDED = "it has ended"
"""`Watchdog.hang` gives this reason for a process that no longer runs."""

_STILL_LIMIT = 3.0  # s for which a process may be stopped
_ANSWER_LIMIT = 10.0  # s for which it may sleep or compute, by default
_DISK_LIMIT = 60.0  # s for which it may wait for a disk
_SHORTEST_POLL, _LONGEST_POLL = 0.05, 0.25  # s
_KILL_POLL = 0.005  # s
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def end_with_parent(number: int = signal.SIGTERM) -> None:
    """Have Linux send this process a signal when its parent ends, even by SIGKILL."""
    if _prctl:
        _prctl(_PR_SET_PDEATHSIG, number)


def adopt_orphans() -> None:
    """Have Linux make this process the parent of each descendant whose own parent ends."""
    if _prctl:
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def is_alive(process: psutil.Process) -> bool:
    """Tell whether a process has yet to end. One that only waits to be reaped has ended."""
    try:
        # A process whose main thread alone has ended shows as a zombie too.
        return bool(process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False


def kill_all(find: Callable[[], Iterable[psutil.Process]]) -> None:
    """Kill the processes that `find` returns, until it returns none that can be killed."""
    while True:
        killed = False
        for process in filter(is_alive, find()):
            with suppress(psutil.AccessDenied):  # as under sudo
                with suppress(psutil.NoSuchProcess):
                    process.kill()
                killed = True
        if not killed:
            return
        time.sleep(_KILL_POLL)


def ending_of(status: int) -> str:
    """Return how a process with this return code has ended, as the rest of a sentence."""
    if status >= 0:
        return f"exited with status {status}"
    names = {each.value: each.name for each in signal.Signals}
    return f"was ended by {names.get(-status, f'signal {-status}')}"


class Watchdog:
    """A detector of hangs during one wait for an answer from the process `pid`.

    A `pid` of None stands for a process that has ended. The process hangs if it sleeps for `asleep`
    seconds, uses `busy` seconds of processor time, stays stopped for 3 s, or waits 60 s for a disk.
    Time in which it waits for a processor does not count, and neither does time in which the caller
    did not run, as under Ctrl-Z.
    """

    def __init__(
        self, pid: int | None, asleep: float = _ANSWER_LIMIT, busy: float = _ANSWER_LIMIT
    ) -> None:
        self._pid, self._asleep, self._busy = pid, asleep, busy
        self._polled = time.monotonic()
        self._processor_time: float | None = None
        self._stopped_for = 0.0  # s
        self._share_spent = 0.0  # of the limits on sleeping, computing and waiting for a disk

    def hang(self) -> str | None:
        """Return why the process will not answer, or None. Call this often while waiting."""
        now = time.monotonic()
        if now - self._polled < _SHORTEST_POLL:
            return None
        elapsed = min(now - self._polled, _LONGEST_POLL)
        self._polled = now
        status, computed = self._sample()
        ended = status in (psutil.STATUS_DEAD, psutil.STATUS_ZOMBIE)
        if ended or status in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP):
            # A process that has computed meanwhile is being throttled by SIGSTOP and SIGCONT.
            self._stopped_for = 0.0 if computed else self._stopped_for + elapsed
            if self._stopped_for > _STILL_LIMIT:
                return ENDED if ended else "it has been stopped by a signal"
            return None
        self._stopped_for = 0.0
        if status == psutil.STATUS_RUNNING:
            self._share_spent += computed / self._busy
            cause = "it computes, but does not answer"
        elif status == psutil.STATUS_DISK_SLEEP:
            self._share_spent += elapsed / _DISK_LIMIT
            cause = "it waits for a disk that does not answer"
        else:
            self._share_spent += elapsed / self._asleep
            cause = "it sleeps, and does not answer"
        return cause if self._share_spent > 1 else None

    def _sample(self) -> tuple[str, float]:
        """Return the process's status, and the processor time used since the last sample."""
        if self._pid is None:
            return psutil.STATUS_DEAD, 0.0
        try:
            process = psutil.Process(self._pid)
            status, times = process.status(), process.cpu_times()
        except psutil.NoSuchProcess:
            return psutil.STATUS_DEAD, 0.0
        before, self._processor_time = self._processor_time, times.user + times.system
        return status, 0.0 if before is None else self._processor_time - before


def find_process(arguments: list[str]) -> int | None:
    """Return the id of a process whose command line has these arguments in a row, or None.

    Of several such processes, one that has the same parent as this process is preferred.
    """

    def joined(words: list[str]) -> str:
        return "".join(f"\0{word}" for word in words) + "\0"

    parent = psutil.Process().ppid()
    found = [
        (process.info["ppid"] != parent, process.pid)
        for process in psutil.process_iter(["cmdline", "ppid"])
        if joined(arguments) in joined(process.info["cmdline"] or [])
    ]
    return min(found)[1] if found else None
