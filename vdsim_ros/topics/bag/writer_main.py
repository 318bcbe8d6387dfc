"""The process that writes a bag's files, given the storage, the compression and the folder.

It outlives a simulation that is killed. It finishes the current batch, and closes the bag when its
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
from typing import Any, Protocol

from vdsim_ros.topics.bag.batch import Definition, MessageBatch, TopicEntry

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class _Storage(Protocol):
    """The methods that `McapStorage` and `SqliteStorage` share."""

    def write(self, batch: MessageBatch) -> None:
        """Add the batch, and leave the bag readable up to its end."""

    def close(self) -> None:
        """Write what a complete bag ends with."""


def _open(storage: str, folder: Path, compression: str) -> _Storage:
    if storage == "mcap":
        from vdsim_ros.topics.bag.mcap_storage import McapStorage

        return McapStorage(folder, compressed=compression != "none")
    from vdsim_ros.topics.bag.sqlite_storage import SqliteStorage

    return SqliteStorage(folder, compressed=compression == "zstd")


def _from_rows(definitions: Any, topics: Any, messages: Any) -> MessageBatch:
    """Convert a batch that is given as plain rows of the three tables of rosbag2's database."""
    entries = {number: TopicEntry(*fields) for number, *fields in topics}
    return MessageBatch([Definition(*row) for row in definitions], entries, messages)


def _batches() -> Iterator[Any]:
    with suppress(EOFError, pickle.UnpicklingError):  # the input may end in the middle of a batch
        while True:
            yield pickle.load(sys.stdin.buffer)


def _answer(line: str) -> None:
    with suppress(BrokenPipeError):  # the simulation has died, and its last batch may be waiting
        os.write(sys.stdout.fileno(), f"{line}\n".encode())


def _end_input_on_signals() -> list[int]:
    """Make a signal end the input, so that no write is cut short.

    Return a list to which the number of each such signal is appended.
    """
    received: list[int] = []

    def end_input(number: int, frame: object) -> None:
        received.append(number)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), sys.stdin.fileno())

    for number in _ENDING_SIGNALS:
        signal.signal(number, end_input)
    return received


def main(kind: str | Path = "sqlite3", folder: Path | None = None, compression: str = "") -> None:
    """Write the pickled batches on standard input to a bag of this `kind`, sqlite3 or mcap.

    An empty line is printed when the bag exists and after each `MessageBatch`. A failure prints its
    cause. Released programs call `main(folder)` for sqlite3 and send plain rows, which get no
    answer. `compression` is none or zstd, or empty for the usual one of that kind.
    """
    if folder is None:
        kind, folder = "sqlite3", Path(kind)
    received = _end_input_on_signals()
    try:
        storage = _open(str(kind), folder, compression)
        storage.write(MessageBatch([], {}, []))
        _answer("")
        for batch in _batches():
            if not isinstance(batch, MessageBatch):
                storage.write(_from_rows(*batch))
                continue
            if any(batch):
                storage.write(batch)
            _answer("")
        storage.close()
    except (OSError, OverflowError, sqlite3.Error) as error:
        _answer(str(getattr(error, "strerror", error)))
        sys.exit(1)
    if received:
        signal.signal(received[0], signal.SIG_DFL)
        signal.raise_signal(received[0])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[-1]), *sys.argv[2:-1])
