"""Reading an MCAP file that was never closed, because its writer was killed or the disk was full.

`rosbags` needs the summary and the footer that such a file lacks. They are worked out here, and
shown to it in place of the last, partly written record. The file itself is not changed.
"""

import io
import struct
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from mcap.data_stream import ReadDataStream, RecordBuilder
from mcap.opcode import Opcode
from mcap.records import (
    Channel,
    Chunk,
    ChunkIndex,
    DataEnd,
    Footer,
    McapRecord,
    Message,
    MessageIndex,
    Schema,
    Statistics,
)
from mcap.stream_reader import breakup_chunk, get_chunk_data_stream
from mcap.writer import MCAP0_MAGIC

_PREFIX = struct.Struct("<BQ")  # of each record: its opcode and the length of the rest
_INDEX_PREFIX = struct.Struct("<HI")  # of a message index: its channel and its entries' length
_INDEX_ENTRY_SIZE = 16


class Ending(NamedTuple):
    """What makes a whole file of the first `kept` bytes of an unclosed one."""

    kept: int
    added: bytes
    last_time: int | None
    """That of the latest message, if there is any."""


@dataclass
class _FoundChunk:
    index: ChunkIndex
    counts: Counter[int] = field(default_factory=Counter)
    """The number of its messages on each channel, by the message indexes that follow it."""


class _Survey:
    """The whole records of a file's data section. Only a few chunks need to be unpacked."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.kept = file, len(MCAP0_MAGIC)
        self.schemas: dict[int, Schema] = {}
        self.channels: dict[int, Channel] = {}
        self.chunks: list[_FoundChunk] = []
        self.last_loose_time: int | None = None
        """That of the latest message outside of any chunk."""
        self.added = RecordBuilder()
        """The records that are to follow the `kept` bytes."""
        for opcode, offset, length in self._records():
            self._take(opcode, offset, length)
            self.kept = offset + _PREFIX.size + length
        if self.chunks and self.last_loose_time is None:
            self._index_again(self.chunks[-1])
        self._find_channels()

    def _records(self) -> Iterator[tuple[int, int, int]]:
        """Give the opcode, offset and length of each, with the file at its content."""
        size, offset = self._file.seek(0, io.SEEK_END), len(MCAP0_MAGIC)
        while offset + _PREFIX.size <= size:
            self._file.seek(offset)
            opcode, length = _PREFIX.unpack(self._file.read(_PREFIX.size))
            end = offset + _PREFIX.size + length
            if opcode in (0, Opcode.DATA_END) or end > size:  # a power cut can leave zeros
                return
            yield opcode, offset, length
            offset = end

    def _take(self, opcode: int, offset: int, length: int) -> None:
        stream = ReadDataStream(self._file)
        if opcode == Opcode.SCHEMA:
            self._learn(Schema.read(stream))
        elif opcode == Opcode.CHANNEL:
            self._learn(Channel.read(stream))
        elif opcode == Opcode.MESSAGE:
            when = Message.read(stream, length).log_time
            self.last_loose_time = max(self.last_loose_time or 0, when)
        elif opcode == Opcode.CHUNK:
            chunk = Chunk.read(stream)
            index = ChunkIndex(
                chunk_start_offset=offset,
                chunk_length=_PREFIX.size + length,
                compression=chunk.compression,
                compressed_size=len(chunk.data),
                uncompressed_size=chunk.uncompressed_size,
                message_start_time=chunk.message_start_time,
                message_end_time=chunk.message_end_time,
                message_index_offsets={},
                message_index_length=0,
            )
            self.chunks.append(_FoundChunk(index))
        elif opcode == Opcode.MESSAGE_INDEX:
            channel, size = _INDEX_PREFIX.unpack(self._file.read(_INDEX_PREFIX.size))
            found = self.chunks[-1]
            found.counts[channel] = size // _INDEX_ENTRY_SIZE
            found.index.message_index_offsets[channel] = offset
            found.index.message_index_length += _PREFIX.size + length

    def _learn(self, record: McapRecord) -> None:
        if isinstance(record, Schema):
            self.schemas[record.id] = record
        elif isinstance(record, Channel):
            self.channels[record.id] = record

    def _read(self, found: _FoundChunk) -> Chunk:
        self._file.seek(found.index.chunk_start_offset + _PREFIX.size)
        chunk: Chunk = Chunk.read(ReadDataStream(self._file))
        return chunk

    def _index_again(self, last: _FoundChunk) -> None:
        """The file may end among this chunk's indexes, and a reader would miss some channels."""
        stream, size = get_chunk_data_stream(self._read(last), validate_crc=True)
        entries: dict[int, list[tuple[int, int]]] = {}
        while (offset := stream.count) < size:
            opcode, length = _PREFIX.unpack(stream.read(_PREFIX.size))
            if opcode == Opcode.MESSAGE:
                message = Message.read(stream, length)
                entries.setdefault(message.channel_id, []).append((message.log_time, offset))
            else:
                stream.read(length)
        index = last.index
        self.kept, index.message_index_offsets = index.chunk_start_offset + index.chunk_length, {}
        for channel, own in entries.items():
            last.counts[channel] = len(own)
            index.message_index_offsets[channel] = self.kept + self.added.count
            MessageIndex(channel, own).write(self.added)
        index.message_index_length = self.added.count

    def _is_known(self, number: int) -> bool:
        channel = self.channels.get(number)
        return channel is not None and (channel.schema_id in self.schemas or not channel.schema_id)

    def _find_channels(self) -> None:
        """A channel is declared in the first chunk that uses it, or in one before that."""
        packed = []
        for found in self.chunks:
            packed.append(found)
            while packed and not all(map(self._is_known, found.counts)):
                for record in breakup_chunk(self._read(packed.pop()), validate_crc=True):
                    self._learn(record)

    def summary(self) -> list[McapRecord]:
        """Give none if some messages have no index; a reader then goes through the whole file."""
        if self.last_loose_time is not None or not all(each.counts for each in self.chunks):
            return []
        counts = Counter[int]()
        for found in self.chunks:
            counts.update(found.counts)
        indexes = [found.index for found in self.chunks]
        statistics = Statistics(
            attachment_count=0,
            metadata_count=0,
            schema_count=len(self.schemas),
            channel_count=len(self.channels),
            chunk_count=len(indexes),
            channel_message_counts=counts,
            message_count=counts.total(),
            message_start_time=min((each.message_start_time for each in indexes), default=0),
            message_end_time=max((each.message_end_time for each in indexes), default=0),
        )
        return [*self.schemas.values(), *self.channels.values(), *indexes, statistics]


def ending_for(path: Path) -> Ending | None:
    """Give None for a file that was closed, or that is no MCAP at all."""
    with path.open("rb") as file:
        if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
            return None
        file.seek(-len(MCAP0_MAGIC), io.SEEK_END)
        if file.tell() and file.read() == MCAP0_MAGIC:
            return None
        survey = _Survey(file)
    added, summary = survey.added, survey.summary()
    DataEnd(data_section_crc=0).write(added)
    summary_start = survey.kept + added.count if summary else 0
    for record in (*summary, Footer(summary_start, summary_offset_start=0, summary_crc=0)):
        record.write(added)
    times = [survey.last_loose_time, *(each.index.message_end_time for each in survey.chunks)]
    last_time = max((each for each in times if each is not None), default=None)
    added.write(MCAP0_MAGIC)
    return Ending(survey.kept, added.end(), last_time)  # type: ignore[no-untyped-call]


class _CompletedFile(io.RawIOBase):
    """The kept part of a file, followed by its ending."""

    def __init__(self, path: Path, ending: Ending) -> None:
        self._file, self._ending, self._position = path.open("rb"), ending, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        size = self._ending.kept + len(self._ending.added)
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: size}
        self._position = origins[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        if (left := self._ending.kept - self._position) > 0:
            self._file.seek(self._position)
            data = self._file.read(min(left, len(buffer)))
        else:
            data = self._ending.added[-left : len(buffer) - left]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()


class CompletedPath:
    """A path for `rosbags`, under which each file of `endings` opens with its ending."""

    def __init__(self, path: Path, endings: Mapping[Path, Ending]) -> None:
        self._path, self._endings = path, endings

    def __getattr__(self, name: str) -> Any:
        return getattr(self._path, name)

    def __str__(self) -> str:
        return str(self._path)

    def __truediv__(self, name: str) -> "CompletedPath | Path":
        path = self._path / name
        return CompletedPath(path, self._endings) if path.resolve() in self._endings else path

    def open(self, mode: str) -> IO[bytes]:
        return io.BufferedReader(_CompletedFile(self._path, self._endings[self._path.resolve()]))
