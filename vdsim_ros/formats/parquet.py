"""Logs as Parquet: one file, or the folder of numbered parts that a run writes.

A run collects each part as an Arrow stream, which can be read up to any point, before it converts
that to Parquet. So the last part of a run that was killed is still such a stream.
"""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.optional import import_optional

PARQUET_SUFFIX, STREAM_SUFFIX = ".parquet", ".arrows"
_PART = re.compile(r"part-(\d+)\.(parquet|arrows)")
_MOST_CELLS = 2**28  # that are read at once
_log = logging.getLogger(__name__)


def import_arrow(path: Path | str, purpose: str = "reading it") -> Any:
    """Return pyarrow with its `parquet` module loaded, or raise an error on how to install it."""
    arrow = import_optional("pyarrow", "parquet", path, purpose)
    import_optional("pyarrow.parquet", "parquet", path, purpose)
    return arrow


def is_parquet(path: Path) -> bool:
    """Tell whether a path is named as a Parquet file, or as a folder of those."""
    return path.suffix.lower() == PARQUET_SUFFIX


def part_name(number: int, suffix: str) -> str:
    """Return the name of a log's part. The names sort in the order of the rows."""
    return f"part-{number:06d}{suffix}"


class ArrowColumns:
    """The columns of a log that is being written to `path`, given as their units by their names.

    A column holds float64, or text if its unit is None.
    """

    def __init__(self, path: Path, units: Mapping[str, str | None]) -> None:
        self.arrow = arrow = import_arrow(path, "writing it")
        self._numeric = [name for name, unit in units.items() if unit is not None]
        self.schema = arrow.schema(
            arrow.field(name, arrow.string())
            if unit is None
            else arrow.field(name, arrow.float64(), metadata={"unit": unit})
            for name, unit in units.items()
        )
        self._texts = [name for name in units if name not in self._numeric]

    def batch(self, rows: NDArray[np.float64], texts: Sequence[str] = ()) -> Any:
        """Return a record batch of these rows of numbers, with `texts` as its column of text."""
        arrow, kind = self.arrow, self.arrow.float64()
        columns = [  # `pyarrow.array` would import pandas, which takes longer than a short run
            arrow.Array.from_buffers(kind, len(rows), [None, arrow.py_buffer(column)])
            for column in np.ascontiguousarray(rows.T, np.float64)
        ]
        for name in self._texts:
            columns.insert(self.schema.names.index(name), arrow.array(texts, arrow.string()))
        return arrow.RecordBatch.from_arrays(columns, schema=self.schema)

    def encoded(self, batches: Sequence[Any]) -> bytes:
        """Return the content of a Parquet file with these record batches."""
        content = self.arrow.BufferOutputStream()
        self.arrow.parquet.write_table(
            self.arrow.Table.from_batches(batches, self.schema),
            content,
            compression="zstd",
            use_dictionary=self._texts,
            use_byte_stream_split=self._numeric,
            write_page_checksum=True,
        )
        return bytes(content.getvalue())


def _parts_in(folder: Path) -> list[Path]:
    """Return a folder's parts in order. One that exists in both forms is taken as Parquet."""
    matches = filter(None, (_PART.fullmatch(each.name) for each in sorted(folder.iterdir())))
    parts = {int(match[1]): folder / match[0] for match in matches}
    for number in range(len(parts) or 1):
        if number not in parts:
            raise InputError(f"{folder}: lacks {part_name(number, PARQUET_SUFFIX)}")
    return [parts[number] for number in range(len(parts))]


def single_file(path: Path) -> Path:
    """Return the one file that holds a whole log, for a scene, which copies the files it names."""
    first, *others = _parts_in(path) if path.is_dir() else [path]
    if others or not is_parquet(first):
        raise InputError(
            f"{path}: has several parts, or was never closed; save its rows as one Parquet file"
        )
    return first


class ParquetLog:
    """The reader of a log, one part at a time. A single file is a log of one part."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._arrow = import_arrow(path)
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        with self._as_input_errors(path):
            self.parts = _parts_in(path) if path.is_dir() else [path]
        with self._as_input_errors(first := self.parts[0]), first.open("rb") as file:
            is_stream = first.suffix == STREAM_SUFFIX
            read_schema = (self._arrow.ipc if is_stream else self._arrow.parquet).read_schema
            self.names: tuple[str, ...] = tuple(read_schema(file).names)

    @contextmanager
    def _as_input_errors(self, file: Path) -> Iterator[None]:
        try:
            yield
        except (OSError, UnicodeError, self._arrow.ArrowException) as error:
            cause = getattr(error, "strerror", None) or " ".join(str(error).split())
            raise InputError(f"{file}: cannot be read as Parquet: {cause}") from None

    def warn_if_unclosed(self) -> None:
        """Warn if the run has not completed this log."""
        if self.parts[-1].suffix == STREAM_SUFFIX:
            _log.warning(
                "%s: was never closed, so its last rows are read from %s, which is an Arrow stream",
                self.path,
                self.parts[-1].name,
            )

    def _read_stream(self, part: Path) -> Any:
        source = self._arrow.BufferReader(part.read_bytes())
        stream, batches = self._arrow.ipc.open_stream(source), []
        try:
            for batch in stream:
                batch.validate(full=True)
                batches.append(batch)
        except (OSError, self._arrow.ArrowInvalid):  # a kill may have left half a batch at the end
            if source.tell() < source.size() or part != self.parts[-1]:
                raise
        return self._arrow.Table.from_batches(batches, stream.schema)

    def table(self, part: Path, names: Sequence[str]) -> Any:
        """Return the named columns of one of the `parts`, as a pyarrow table."""
        with self._as_input_errors(part):
            if part.suffix == STREAM_SUFFIX:
                table = self._read_stream(part)
            else:
                options = {"page_checksum_verification": True, "pre_buffer": False}
                with self._arrow.parquet.ParquetFile(part, **options) as file:
                    if file.metadata.num_rows * len(names) > _MOST_CELLS:
                        raise InputError(f"{part}: has more than the limit of {_MOST_CELLS} cells")
                    table = file.read(list(names), use_threads=False)
        for name in names:
            if (count := table.column_names.count(name)) != 1:
                raise InputError(f"{part}: expected one column named {name!r}, found {count}")
        return table.select(names)

    def numbers(self, part: Path, names: Sequence[str]) -> NDArray[np.float64]:
        """Return the rows of one of the `parts`, with the named columns."""
        table = self.table(part, names)
        rows = np.empty((len(names), table.num_rows))
        for name, column, values in zip(names, table.columns, rows, strict=True):
            is_float = column.type == self._arrow.float64()
            if column.null_count or not (is_float or self._arrow.types.is_integer(column.type)):
                raise InputError(f"{part}: {name}: expected a float64 or an integer in every row")
            if len(values):  # `to_numpy` would import pandas
                values[:] = np.concatenate([np.from_dlpack(each) for each in column.chunks])
        return rows.T

    def blocks(self, names: Sequence[str]) -> Iterator[NDArray[np.float64]]:
        """Yield all the rows, with the named columns, in blocks that are not empty."""
        self.warn_if_unclosed()
        yield from filter(len, (self.numbers(part, names) for part in self.parts))

    def as_csv(self, most_bytes: int) -> str:
        """Return the log as CSV, whose numbers read back bit for bit."""
        self.warn_if_unclosed()
        csv = import_optional("pyarrow.csv", "parquet", self.path)
        text = self._arrow.BufferOutputStream()
        for part in self.parts:
            options = csv.WriteOptions(include_header=part == self.parts[0])
            with self._as_input_errors(part):
                csv.write_csv(self.table(part, self.names), text, options)
            if text.tell() > most_bytes:
                limit = f"{most_bytes / 2**20:g} MB"
                raise InputError(f"{self.path}: as CSV, it is larger than the limit of {limit}")
        return bytes(text.getvalue()).decode(errors="replace")
