"""The writer of a log as a folder of Parquet files, which loses no row if the run is killed.

A Parquet file can be read only once it is complete. So rows are appended to an Arrow stream, and
that is replaced by a Parquet file whenever it is large enough, and at the end.
"""

import zlib
from collections.abc import Sequence
from pathlib import Path

from vdsim_ros.folders import write_atomically
from vdsim_ros.formats.parquet import PARQUET_SUFFIX, STREAM_SUFFIX, ArrowColumns, part_name
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs.actor_log import ENTITY
from vdsim_ros.runs.logs.csv_writer import append_whole
from vdsim_ros.sim.vehicle.signal_units import ascii_unit

PART_BYTES = 2**23
"""A stream of this size is converted, which takes some 15 ms."""


class ParquetWriter:
    """A Parquet log in a new folder. No row is kept in memory between two writes."""

    def __init__(self, path: Path, columns: Sequence[str], part_bytes: int = PART_BYTES) -> None:
        self.path, self._part_bytes = path, part_bytes
        units = {name: None if name == ENTITY else ascii_unit(name) for name in columns}
        self._columns = ArrowColumns(path, units)
        self._number = 0
        # The first parts differ in size, so that a fleet's logs are not all converted at once.
        self._room = part_bytes // 2 + zlib.crc32(path.name.encode()) % part_bytes
        self._is_collecting = False
        path.mkdir()
        self._begin_part()

    def _part(self, suffix: str) -> Path:
        return self.path / part_name(self._number, suffix)

    def _begin_part(self) -> None:
        write_atomically(self._part(STREAM_SUFFIX), bytes(self._columns.schema.serialize()))
        self._is_collecting = True

    def write(self, rows: Doubles, entities: Sequence[str] = ()) -> None:
        """Append rows of numbers. Any `entities` have a name for each, to stand after its time."""
        if not self._is_collecting:
            self._begin_part()
        batch = self._columns.batch(rows, entities).serialize()
        append_whole(self._part(STREAM_SUFFIX), [batch])
        self._room -= len(batch)
        if self._room <= 0:
            self.close()

    def close(self) -> None:
        """Convert the present part to Parquet. If that fails, its stream is left as it is."""
        if not self._is_collecting:
            return
        stream = self._part(STREAM_SUFFIX)
        batches = list(self._columns.arrow.ipc.open_stream(stream.read_bytes()))
        write_atomically(self._part(PARQUET_SUFFIX), self._columns.encoded(batches))
        self._number, self._room, self._is_collecting = self._number + 1, self._part_bytes, False
        stream.unlink()
