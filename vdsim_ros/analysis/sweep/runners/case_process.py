"""A Python process that runs cases one after another, and both ends of the connection to it.

It is no child of `multiprocessing`, since a Dask worker may have none of those, and since they
import the caller's main script again.
"""

import atexit
import gc
import logging
import os
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NoReturn

import psutil  # type: ignore[import-untyped]

from vdsim_ros.analysis.sweep.case import INTERRUPTED, CaseResult
from vdsim_ros.analysis.sweep.portable_case import simulator_build
from vdsim_ros.errors import SimulationError
from vdsim_ros.topics.processes import ending_of, kill_all

_MARK = "VDSIM_CASE_PROCESS"
"""Whatever the process starts inherits this variable, and is found by it if the process crashes."""
_START = "import sys; sys.path[:] = sys.argv[2:]; from {} import main; main(int(sys.argv[1]))"
_POLL = 0.05  # s
_GRACE = 10.0  # s for the process to end by itself
_log = logging.getLogger(__name__)


class CaseProcess:
    """The sweep's end of a process that calls `main` of a `module`, which must call `serve`.

    The process starts in `folder`. `logged` holds the messages of such processes that have been
    logged here, so that each is logged once.
    """

    def __init__(self, module: str, folder: Path, logged: set[str]) -> None:
        self._mark, self._logged = uuid.uuid4().hex, logged
        self._connection, far_end = Pipe()
        self._has_started = False
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START.format(module), str(far_end.fileno()), *sys.path],
                cwd=folder,
                env=os.environ | {_MARK: self._mark},
                stdin=subprocess.DEVNULL,
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C reaches the sweep alone, which then ends this
            )

    @property
    def has_ended(self) -> bool:
        """Whether the process has crashed or has been closed."""
        return self._connection.closed or self._process.poll() is not None

    def has_started(self, patience: float = 0.0) -> bool:
        """Tell whether the process can take a case, or raise if it never will."""
        if not self._has_started and self._connection.poll(patience):
            if (build := self._receive()) != simulator_build():
                self.close()
                raise SimulationError(f"{simulator_build()} has changed to {build} on the disk")
            self._has_started = True
        return self._has_started

    def run(self, arguments: Sequence[Any], given_up: Callable[[], bool]) -> CaseResult:
        """Have the process run a case, and raise a `SimulationError` if it crashes.

        `given_up` is called now and then, and closes the process by returning true.
        """
        while not (self.has_started(_POLL) or given_up()):
            pass
        if self._has_started:
            with suppress(OSError):  # the crash is reported when the answer is read
                self._connection.send(arguments)
        while not given_up():
            if self._connection.poll(_POLL):
                if isinstance(answer := self._receive(), CaseResult):
                    return answer
                self._log_once(*answer)
        self.close()
        return INTERRUPTED

    def _log_once(self, level: int, text: str) -> None:
        if text not in self._logged:
            self._logged.add(text)
            _log.log(level, "%s", text)

    def _receive(self) -> Any:
        try:
            return self._connection.recv()
        except (EOFError, OSError):
            self._connection.close()
            self._await_end()
        raise SimulationError(f"the simulator's process {ending_of(self._process.returncode)}")

    def dismiss(self) -> None:
        """Tell the process to end, and do not wait for it."""
        if not self._connection.closed:
            self._connection.close()
            self._process.terminate()

    def close(self) -> None:
        """End the process and all that it has started."""
        self.dismiss()
        self._await_end()

    def _await_end(self) -> None:
        deadline = time.monotonic() + _GRACE
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_POLL)  # after Ctrl-C, one long wait would count as being stuck
        self._process.kill()
        self._process.wait()
        kill_all(self._left_behind)

    def _left_behind(self) -> list[psutil.Process]:
        """Return the processes that have the mark, and their descendants."""
        found = []
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):  # it has ended, or is another user's
                if (process := psutil.Process(pid)).environ().get(_MARK) == self._mark:
                    found += [process, *process.children(recursive=True)]
        return found


def close_all(processes: Sequence[CaseProcess]) -> None:
    """Close several processes, which all end at the same time."""
    for process in processes:
        process.dismiss()
    for process in processes:
        process.close()


class _Forwarder(logging.Handler):
    """A handler that sends the log's messages to the sweep."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            self._connection.send((record.levelno, record.getMessage()))


def serve(descriptor: int, run_case: Callable[..., CaseResult]) -> None:
    """Run the cases that come over the connection with this file descriptor, until it closes.

    `run_case` gets the arguments of `CaseProcess.run`, and then a function that tells whether the
    sweep has given the case up or is gone.
    """
    connection, logger = Connection(descriptor), logging.getLogger("vdsim_ros")
    forwarder = _Forwarder(connection)
    logger.addHandler(forwarder)
    logger.setLevel(logging.INFO)

    def disconnect() -> None:
        logger.removeHandler(forwarder)
        connection.close()

    # A copy in a child would keep the sweep from noticing that this process has crashed.
    os.register_at_fork(after_in_child=disconnect)
    os.set_inheritable(descriptor, False)
    signal.signal(signal.SIGTERM, _exit)
    atexit.register(gc.freeze)  # or the final garbage collection visits all of numba's objects
    gc.freeze()
    with suppress(EOFError, ConnectionError):
        connection.send(simulator_build())
        while True:
            connection.send(run_case(*connection.recv(), connection.poll))
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it is ending, and the signal may be on its way


def _exit(number: int, frame: object) -> NoReturn:
    """End by a signal in an orderly way, which removes temporary files."""
    signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + number)
