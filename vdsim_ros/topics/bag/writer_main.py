"""The process that writes a bag's files. It is run as a module, with the storage and the folder.

It outlives a simulation that is killed. It finishes the batch at hand, and closes the bag when its
input ends.
"""

import os
import pickle
import signal
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from vdsim_ros.topics.bag.batch import MessageBatch

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class _Storage(Protocol):
    def write(self, batch: MessageBatch) -> None:
        """Add the batch, and leave the bag readable up to its end."""

    def close(self) -> None:
        """Write what a complete bag ends with."""


def _open(storage: str, folder: Path) -> _Storage:
    if storage == "mcap":
        from vdsim_ros.topics.bag.mcap_storage import McapStorage

        return McapStorage(folder)
    from vdsim_ros.topics.bag.sqlite_storage import SqliteStorage

    return SqliteStorage(folder)


def _batches() -> Iterator[MessageBatch]:
    with suppress(EOFError, pickle.UnpicklingError):  # the input ended in the middle of one
        while True:
            yield pickle.load(sys.stdin.buffer)


def _say(line: str) -> None:
    with suppress(BrokenPipeError):  # the simulation has died, and its last batch may be waiting
        os.write(sys.stdout.fileno(), f"{line}\n".encode())


def _end_input_on_signals() -> list[int]:
    """Have a signal end the input, so that no write is cut short. The list gets its number."""
    received: list[int] = []

    def end_input(number: int, frame: object) -> None:
        received.append(number)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), sys.stdin.fileno())

    for number in _ENDING_SIGNALS:
        signal.signal(number, end_input)
    return received


def main(kind: str, folder: Path) -> None:
    """Print an empty line when the bag exists and after each batch, and the cause of a failure."""
    received = _end_input_on_signals()
    try:
        storage = _open(kind, folder)
        storage.write(MessageBatch([], {}, []))
        _say("")
        for batch in _batches():
            if any(batch):
                storage.write(batch)
            _say("")
        storage.close()
    except (OSError, OverflowError, sqlite3.Error) as error:
        _say(str(getattr(error, "strerror", error)))
        sys.exit(1)
    if received:
        signal.signal(received[0], signal.SIG_DFL)
        signal.raise_signal(received[0])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
