"""Starting the process that writes a bag, and talking to it without ever waiting for good."""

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
    """It answers each batch with an empty line, and is sent the next one only then."""

    def __init__(self, folder: Path, storage: str) -> None:
        self._folder = folder
        self._process = subprocess.Popen(
            [sys.executable, "-m", writer_main.__name__, storage, str(folder.absolute())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
            # If we are killed while it is stopped, it still finishes its batch and ends.
            preexec_fn=partial(end_with_parent, signal.SIGCONT),
        )
        assert self._process.stdin and self._process.stdout
        self._batches, self._answers = self._process.stdin, self._process.stdout
        os.set_blocking(self._batches.fileno(), False)
        self._await_answer()
        self._answer_due = False

    @property
    def ended(self) -> bool:
        return self._batches.closed

    def send(self, batch: MessageBatch) -> None:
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
            self._fail(said=answer)

    def _await(self, pipe: int, event: int) -> None:
        watchdog = Watchdog(self._process.pid)
        with selectors.PollSelector() as selector:
            selector.register(pipe, event)
            while not selector.select(_POLL):
                if hang := watchdog.hang():
                    self._fail(hang)

    def _end(self) -> str | None:
        """Let it close the bag if it can. If it hangs instead, kill it and say how it hung."""
        self._batches.close()
        self._process.send_signal(signal.SIGCONT)
        watchdog, hang = Watchdog(self._process.pid), None
        while self._process.poll() is None and not (hang := watchdog.hang()):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_POLL)
        self._process.kill()
        return hang

    def _fail(self, hang: str | None = None, said: bytes = b"") -> NoReturn:
        self._end()
        with self._answers:
            cause = (said + self._answers.read()).decode(errors="replace").strip()
        if hang:
            cause = f"its writer has hung: {hang}"
        if not cause:
            status = self._process.wait()
            cause = (
                f"its writer ended with {signal.Signals(-status).name if status < 0 else status}"
            )
        raise SimulationError(f"{self._folder}: {cause}")
