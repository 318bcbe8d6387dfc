"""Support for reading an MCAP file that was left unclosed by a killed writer or a full disk.

`rosbags` needs the summary and the footer that such a file lacks. They are worked out here, and
presented to `rosbags` in place of the last, partly written record. The file is not changed.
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
    """The bytes, `added`, that complete an unclosed file when they follow its first `kept`."""

    kept: int
    added: bytes
    last_time: int | None
    """This is the time of the latest message in nanoseconds, or None if there is no message."""


@dataclass
class _FoundChunk:
    """A complete chunk of the file, as the summary is to list it."""

    index: ChunkIndex
    counts: Counter[int] = field(default_factory=Counter)
    """The chunk has this many messages on each channel, according to the indexes that follow it."""


class _DataSection:
    """The complete records of a file's data section, found by decompressing only a few chunks."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.kept = len(MCAP0_MAGIC)
        self.schemas: dict[int, Schema] = {}
        self.channels: dict[int, Channel] = {}
        self.chunks: list[_FoundChunk] = []
        self.last_loose_time: int | None = None
        """This is the time of the latest message outside of any chunk."""
        self.added = RecordBuilder()
        """These records are to follow the `kept` bytes."""
        for opcode, offset, length in self._records():
            self._scan_record(opcode, offset, length)
            self.kept = offset + _PREFIX.size + length
        if self.chunks and self.last_loose_time is None:
            self._rebuild_indexes(self.chunks[-1])
        self._find_channels()

    def _records(self) -> Iterator[tuple[int, int, int]]:
        """Yield each record's opcode, offset and length, with the file at the record's content."""
        size = self._file.seek(0, io.SEEK_END)
        offset = len(MCAP0_MAGIC)
        while offset + _PREFIX.size <= size:
            self._file.seek(offset)
            opcode, length = _PREFIX.unpack(self._file.read(_PREFIX.size))
            end = offset + _PREFIX.size + length
            if opcode in (0, Opcode.DATA_END) or end > size:  # a power cut can leave zeros
                return
            yield opcode, offset, length
            offset = end

    def _scan_record(self, opcode: int, offset: int, length: int) -> None:
        stream = ReadDataStream(self._file)
        if opcode == Opcode.SCHEMA:
            self._note_declaration(Schema.read(stream))
        elif opcode == Opcode.CHANNEL:
            self._note_declaration(Channel.read(stream))
        elif opcode == Opcode.MESSAGE:
            log_time = Message.read(stream, length).log_time
            self.last_loose_time = max(self.last_loose_time or 0, log_time)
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

    def _note_declaration(self, record: McapRecord) -> None:
        if isinstance(record, Schema):
            self.schemas[record.id] = record
        elif isinstance(record, Channel):
            self.channels[record.id] = record

    def _read_chunk(self, found: _FoundChunk) -> Chunk:
        self._file.seek(found.index.chunk_start_offset + _PREFIX.size)
        chunk: Chunk = Chunk.read(ReadDataStream(self._file))
        return chunk

    def _rebuild_indexes(self, last: _FoundChunk) -> None:
        """Make the message indexes of the last chunk anew, from its messages.

        The file may end among those indexes, and a reader would then miss some channels.
        """
        stream, size = get_chunk_data_stream(self._read_chunk(last), validate_crc=True)
        entries: dict[int, list[tuple[int, int]]] = {}
        while (offset := stream.count) < size:
            opcode, length = _PREFIX.unpack(stream.read(_PREFIX.size))
            if opcode == Opcode.MESSAGE:
                message = Message.read(stream, length)
                entries.setdefault(message.channel_id, []).append((message.log_time, offset))
            else:
                stream.read(length)
        index = last.index
        self.kept = index.chunk_start_offset + index.chunk_length
        index.message_index_offsets = {}
        for channel, channel_entries in entries.items():
            last.counts[channel] = len(channel_entries)
            index.message_index_offsets[channel] = self.kept + self.added.count
            MessageIndex(channel, channel_entries).write(self.added)
        index.message_index_length = self.added.count

    def _is_known(self, number: int) -> bool:
        """Tell whether a channel has been found, along with its schema if it has one."""
        channel = self.channels.get(number)
        return channel is not None and (channel.schema_id in self.schemas or not channel.schema_id)

    def _find_channels(self) -> None:
        """Decompress chunks until every channel that has messages is known.

        A channel is declared in the first chunk that uses it, or in a chunk before that.
        """
        unread = []
        for found in self.chunks:
            unread.append(found)
            while unread and not all(map(self._is_known, found.counts)):
                for record in breakup_chunk(self._read_chunk(unread.pop()), validate_crc=True):
                    self._note_declaration(record)

    def summary(self) -> list[McapRecord]:
        """Return the records of the summary section.

        There are none if some messages have no index. A reader then goes through the whole file.
        """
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
    """Return what completes an unclosed MCAP file, or None if it is closed or is not MCAP."""
    with path.open("rb") as file:
        if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
            return None
        file.seek(-len(MCAP0_MAGIC), io.SEEK_END)
        if file.tell() and file.read() == MCAP0_MAGIC:
            return None
        section = _DataSection(file)
    added = section.added
    summary = section.summary()
    DataEnd(data_section_crc=0).write(added)
    summary_start = section.kept + added.count if summary else 0
    for record in (*summary, Footer(summary_start, summary_offset_start=0, summary_crc=0)):
        record.write(added)
    times = [section.last_loose_time, *(each.index.message_end_time for each in section.chunks)]
    last_time = max((each for each in times if each is not None), default=None)
    added.write(MCAP0_MAGIC)
    return Ending(section.kept, added.end(), last_time)  # type: ignore[no-untyped-call]


class _CompletedFile(io.RawIOBase):
    """A readable stream of the kept part of a file, followed by its ending."""

    def __init__(self, path: Path, ending: Ending) -> None:
        self._file = path.open("rb")
        self._ending = ending
        self._position = 0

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
        """Open the completed file for reading bytes, whatever `mode` says."""
        return io.BufferedReader(_CompletedFile(self._path, self._endings[self._path.resolve()]))
