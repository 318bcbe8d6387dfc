"""Finding the rows of one tick in a run's CSV log, without reading the rest of the file."""

import io
import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import BinaryIO, NamedTuple

SAME_TIME = 1e-6
"""Times within this many seconds of each other are those of one tick."""
_LONGEST_ROW = 2**16  # bytes


class LogStretch(NamedTuple):
    """The rows of a log between two resets of the time."""

    begin: int
    """The position in the file of the first row."""
    end: int
    first_time: float
    last_time: float


def _time_of(row: bytes) -> float:
    time = float(row.partition(b",")[0])
    if not math.isfinite(time):
        raise ValueError("it holds a time that is not finite")
    return time


class TimedLog:
    """An open log of a vehicle or of the actors, whose first column is the time.

    A file that is not as a run writes it raises a `ValueError`. If the time is known never to have
    been reset, the cost does not grow with the size of the file.
    """

    def __init__(self, file: BinaryIO, may_be_reset: bool) -> None:
        self._file = file
        self.columns = file.readline(_LONGEST_ROW).decode("utf-8-sig").strip().split(",")
        if self.columns[0] != "t":
            raise ValueError("its first column is not t")
        begin, size = file.tell(), file.seek(0, io.SEEK_END)
        end = self._start_of_row(begin, size)  # a killed run may have left half a row
        cuts = [begin, *(self._resets(begin, end) if may_be_reset else ()), end]
        self.stretches = [self._stretch(*pair) for pair in pairwise(cuts) if pair[0] < pair[1]]

    def _start_of_row(self, earliest: int, position: int) -> int:
        """Return where the row begins that holds the byte at this position."""
        start = self._file.seek(max(earliest, position - _LONGEST_ROW))
        return start + self._file.read(position - start).rfind(b"\n") + 1

    def _resets(self, begin: int, end: int) -> Iterator[int]:
        """Yield the position of each row whose time is earlier than that of the row before."""
        position, time, tick = self._file.seek(begin), -math.inf, b"\n"
        for row in self._file:
            if position >= end:
                break
            if not row.startswith(tick):
                before, time, tick = time, _time_of(row), row[: row.index(b",") + 1]
                if time < before:
                    yield position
            position += len(row)

    def _stretch(self, begin: int, end: int) -> LogStretch:
        times = (self._time_from(at, end) for at in (begin, self._start_of_row(begin, end - 1)))
        return LogStretch(begin, end, *times)

    def _seek_row(self, position: int) -> int:
        """Go to the first row that begins at or after a position, and return where that is."""
        return self._file.seek(position - 1) + len(self._file.readline())

    def _time_from(self, position: int, end: int) -> float:
        return _time_of(self._file.readline()) if self._seek_row(position) < end else math.inf

    def tick_from(self, stretch: LogStretch, time: float) -> tuple[float, list[bytes]]:
        """Return the time and the rows of the first tick at or after `time`, or else the last."""
        earliest = min(time - SAME_TIME, stretch.last_time)
        positions = range(stretch.begin, stretch.end)
        index = bisect_left(positions, earliest, key=lambda at: self._time_from(at, stretch.end))
        position = self._seek_row(stretch.begin + index)
        rows = [self._file.readline()]
        tick = rows[0][: rows[0].index(b",") + 1]
        for row in self._file:
            position += len(rows[-1])
            if position >= stretch.end or not row.startswith(tick):
                break
            rows.append(row)
        return _time_of(tick), rows

    def rows_at(self, stretch: LogStretch, time: float) -> list[bytes]:
        """Return the rows of exactly this time, of which there may be none."""
        found, rows = self.tick_from(stretch, time)
        return rows if abs(found - time) <= SAME_TIME else []

    def numbers(self, row: bytes, names: Sequence[str]) -> list[float]:
        """Return the named cells of a row."""
        cells = dict(zip(self.columns, row.split(b","), strict=True))
        numbers = [float(cells.get(name, b"nan")) for name in names]
        if not all(map(math.isfinite, numbers)):
            raise ValueError(f"a row lacks a number for one of {', '.join(names)}")
        return numbers


def matching_stretches(own: TimedLog, other: TimedLog) -> list[LogStretch | None]:
    """Return for each stretch of one log the stretch of another that was written with it.

    A log has no rows while nothing is present, so it can miss a reset. Stretches are then known by
    the time at which they end, and those that this leaves in doubt are None.
    """
    if len(own.stretches) == len(other.stretches):
        return list(other.stretches)

    def by_ending(log: TimedLog) -> dict[float, list[LogStretch]]:
        groups: dict[float, list[LogStretch]] = {}
        for stretch in log.stretches:
            groups.setdefault(round(stretch.last_time, 6), []).append(stretch)
        return groups

    pairs: dict[LogStretch, LogStretch] = {}
    theirs = by_ending(other)
    for ending, ours in by_ending(own).items():
        if len(ours) == len(theirs.get(ending, ())):
            pairs.update(zip(ours, theirs[ending], strict=True))
    return [pairs.get(stretch) for stretch in own.stretches]
