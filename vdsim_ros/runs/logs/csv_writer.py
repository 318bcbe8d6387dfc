"""The writer of a log as CSV."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic_core import to_json

from vdsim_ros.physics.jit.records import Doubles

_BLOCK = 256  # rows, whose text stays in the processor's cache


def append_whole(path: Path, pieces: Iterable[bytes]) -> None:
    """Append all the pieces to a file or none, so that a full disk leaves no half row."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.writelines(pieces)
    except OSError:
        os.truncate(path, size)
        raise


def _lines(rows: Doubles) -> bytes:
    # JSON numbers are the shortest text that reads back to the same bits, and this encoder is
    # several times as fast as Python's own formatting. Row by row, the same floats are reused.
    return b"\n".join([*(to_json(row.tolist())[1:-1] for row in rows), b""])


class CsvWriter:
    """A CSV log, which is complete after every write."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self.path = path
        path.write_text(",".join(columns) + "\n")

    def write(self, rows: Doubles, entities: Sequence[str] = ()) -> None:
        """Append rows of numbers. Any `entities` have a name for each, to stand after its time."""
        if entities:
            pairs = zip(entities, rows.tolist(), strict=True)
            lines = [to_json([row[0], name, *row[1:]])[1:-1] for name, row in pairs]
            # An actor's name has only letters, digits and underscores, so it needs no quotes.
            append_whole(self.path, [b"\n".join([*lines, b""]).replace(b'"', b"")])
        else:
            starts = range(0, len(rows), _BLOCK)
            append_whole(self.path, (_lines(rows[at : at + _BLOCK]) for at in starts))

    def close(self) -> None:
        """Do nothing, since the file is never left open."""
