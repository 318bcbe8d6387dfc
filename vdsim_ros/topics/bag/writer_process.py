"""The simulation's end of the pipes to the process that writes a bag (`writer_main.py`)."""

import os
import pickle
import selectors
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

from vdsim_ros.errors import SimulationError
from vdsim_ros.topics.bag import writer_main
from vdsim_ros.topics.bag.batch import MessageBatch
from vdsim_ros.topics.processes import Watchdog, end_with_parent

_POLL = 0.1  # s


class WriterProcess:
    """A handle on the process that writes a bag, which never waits for it indefinitely.

    The process answers each batch with an empty line, and is sent the next batch only then. If it
    fails or hangs, a `SimulationError` is raised.
    """

    def __init__(self, folder: Path, storage: str, compression: str | None = None) -> None:
        self._folder = folder
        arguments = storage, compression or "", str(folder.absolute())
        self._process = subprocess.Popen(
            [sys.executable, "-m", writer_main.__name__, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
            # A stopped writer is continued if we are killed, so it finishes its batch and ends.
            preexec_fn=partial(end_with_parent, signal.SIGCONT),
        )
        assert self._process.stdin and self._process.stdout
        self._batches, self._answers = self._process.stdin, self._process.stdout
        os.set_blocking(self._batches.fileno(), False)
        self._await_answer()
        self._answer_due = False

    @property
    def ended(self) -> bool:
        """Whether the process has been closed or has failed."""
        return self._batches.closed

    def send(self, batch: MessageBatch) -> None:
        """Wait until the previous batch has been written, and then send this one."""
        rest = memoryview(pickle.dumps(batch))
        if self._answer_due:
            self._await_answer()
        self._answer_due = True
        while rest:
            self._await(self._batches.fileno(), selectors.EVENT_WRITE)
            try:
                rest = rest[os.write(self._batches.fileno(), rest) :]
            except BrokenPipeError:
                self._fail()

    def close(self) -> None:
        """Wait until all is written, and the process has ended."""
        if self._answer_due:
            self._await_answer()
        hang = self._end()
        if hang or self._process.wait():
            self._fail(hang)
        self._answers.close()

    def _await_answer(self) -> None:
        self._await(self._answers.fileno(), selectors.EVENT_READ)
        if (answer := self._answers.read(1)) != b"\n":
            self._fail(already_read=answer)

    def _await(self, pipe: int, event: int) -> None:
        """Wait until a pipe is ready, and raise if the process hangs meanwhile."""
        watchdog = Watchdog(self._process.pid)
        with selectors.PollSelector() as selector:
            selector.register(pipe, event)
            while not selector.select(_POLL):
                if hang := watchdog.hang():
                    self._fail(hang)

    def _end(self) -> str | None:
        """Let the process close the bag. If it hangs instead, kill it and return how it hung."""
        self._batches.close()
        self._process.send_signal(signal.SIGCONT)
        watchdog = Watchdog(self._process.pid)
        hang = None
        while self._process.poll() is None and not (hang := watchdog.hang()):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_POLL)
        self._process.kill()
        return hang

    def _fail(self, hang: str | None = None, already_read: bytes = b"") -> NoReturn:
        """End the process, and raise an error with the cause that it printed or its status."""
        self._end()
        with self._answers:
            cause = (already_read + self._answers.read()).decode(errors="replace").strip()
        if hang:
            cause = f"its writer has hung: {hang}"
        if not cause:
            status = self._process.wait()
            ending = signal.Signals(-status).name if status < 0 else status
            cause = f"its writer ended with {ending}"
        raise SimulationError(f"{self._folder}: {cause}")
