"""Finding the rows of one tick in a run's Parquet log, with one part in memory at a time."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.formats.parquet import ParquetLog
from vdsim_ros.runs.actor_log import ENTITY
from vdsim_ros.runs.report.plan.timed_log import SAME_TIME, LogStretch, TimedLog


class _RowRange(NamedTuple):
    """Rows of one part in which the time does not go back."""

    part: Path
    rows: slice
    first_time: float
    last_time: float


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ValueError(str(error)) from None


class TimedParquetLog(TimedLog):
    """A Parquet log that gives its rows as lines of CSV, with the time and the `wanted` columns.

    The positions in its stretches count ranges of rows, and not bytes.
    """

    def __init__(self, path: Path, wanted: Sequence[str]) -> None:
        with _as_value_errors():
            self._log = ParquetLog(path)
            self._ranges = [each for part in self._log.parts for each in self._ranges_of(part)]
        self.columns = ["t", *(name for name in self._log.names if name in wanted and name != "t")]
        ranges = self._ranges
        pairs = enumerate(pairwise(ranges), 1)
        resets = [at for at, (earlier, later) in pairs if later.first_time < earlier.last_time]
        self.stretches = [
            LogStretch(begin, end, ranges[begin].first_time, ranges[end - 1].last_time)
            for begin, end in pairwise([0, *resets, len(ranges)])
            if begin < end
        ]
        self._loaded: Path | None = None
        self._numbers = np.empty((0, 1))
        self._entities: list[str] = []

    def _ranges_of(self, part: Path) -> Iterator[_RowRange]:
        times = self._log.numbers(part, ["t"])[:, 0]
        if not np.isfinite(times).all():
            raise ValueError("it holds a time that is not finite")
        for begin, end in pairwise([0, *(np.flatnonzero(np.diff(times) < 0) + 1), len(times)]):
            if begin < end:
                yield _RowRange(part, slice(begin, end), float(times[begin]), float(times[end - 1]))

    def _load(self, part: Path) -> None:
        if part != self._loaded:
            with _as_value_errors():
                numeric = [name for name in self.columns if name != ENTITY]
                self._numbers = self._log.numbers(part, numeric)
                if ENTITY in self.columns:
                    self._entities = self._log.table(part, [ENTITY])[0].to_pylist()
            self._loaded = part

    def _line(self, row: int) -> bytes:
        cells = self._numbers[row].tolist()
        if ENTITY in self.columns:
            cells.insert(self.columns.index(ENTITY), self._entities[row])
        return ",".join(map(str, cells)).encode()

    def tick_from(self, stretch: LogStretch, time: float) -> tuple[float, list[bytes]]:
        earliest = min(time - SAME_TIME, stretch.last_time)
        index = bisect_left(
            self._ranges, earliest, stretch.begin, stretch.end, key=lambda each: each.last_time
        )
        part, rows, *_ = self._ranges[index]
        self._load(part)
        times = self._numbers[rows, 0]
        first = int(np.searchsorted(times, earliest))
        end = int(np.searchsorted(times, times[first], side="right"))
        return float(times[first]), [self._line(rows.start + row) for row in range(first, end)]
