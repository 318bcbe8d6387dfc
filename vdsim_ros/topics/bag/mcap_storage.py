"""A bag's MCAP storage, written with one chunk for each batch.

An MCAP file ends with an index of all its chunks, which is held in memory until then. A long bag
therefore continues in a new file whenever that index is full, as rosbag2 splits its own bags. That
bounds both the memory and the time that closing takes.
"""

import sys
from pathlib import Path

from mcap.writer import CompressionType, Writer

from vdsim_ros.topics.bag.batch import Definition, MessageBatch, TopicEntry
from vdsim_ros.topics.bag.metadata import BagMetadata, save_metadata

MOST_INDEX_ENTRIES = 200_000
"""A file's index has an entry for each topic in each chunk. This many take about 15 MB."""
_ENTRIES_PER_CHUNK = 6  # a chunk's own record takes as much memory as this many entries
_MOST_TOPICS = 2**16 - 1


class _McapFile:
    """One file of the bag, with its own copy of every definition and topic."""

    def __init__(self, path: Path, metadata: str, compression: CompressionType) -> None:
        self._stream = path.open("wb")
        self._writer = Writer(self._stream, sys.maxsize, compression)
        self._schemas: dict[str, int] = {}
        self.index_entries = 0
        self._writer.start(profile="ros2")
        self._add_metadata(metadata)  # rosbag2 reads the topics' QoS by the version in it

    def _add_metadata(self, metadata: str) -> None:
        self._writer.add_metadata("rosbag2", {"serialized_metadata": metadata})

    def declare(self, definitions: list[Definition], topics: list[TopicEntry]) -> None:
        """Register types and topics. A channel gets its topic's number, as both count from 1."""
        for definition in definitions:
            self._schemas[definition.topic_type] = self._writer.register_schema(
                definition.topic_type,
                definition.encoding,
                definition.encoded_message_definition.encode(),
            )
        for topic in topics:
            channel_metadata = {
                "offered_qos_profiles": topic.offered_qos_profiles,
                "topic_type_hash": topic.type_description_hash,
            }
            schema = self._schemas[topic.type]
            self._writer.register_channel(
                topic.name, topic.serialization_format, schema, channel_metadata
            )

    def write_chunk(self, messages: list[tuple[int, int, bytes]]) -> None:
        add_message = self._writer.add_message
        for number, timestamp, data in messages:
            add_message(number, timestamp, data, timestamp)
        self._writer.flush()  # type: ignore[no-untyped-call]
        topics_in_chunk = {number for number, _, _ in messages}
        self.index_entries += _ENTRIES_PER_CHUNK + len(topics_in_chunk)

    def close(self, metadata: str) -> None:
        with self._stream:
            self._add_metadata(metadata)
            self._writer.finish()  # type: ignore[no-untyped-call]


class McapStorage:
    """The writer of a bag's MCAP files and its `metadata.yaml`.

    The metadata is saved after each chunk, so it never lists more than the files hold.
    """

    def __init__(
        self, folder: Path, most_index_entries: int = MOST_INDEX_ENTRIES, compressed: bool = True
    ) -> None:
        self._compression = CompressionType.ZSTD if compressed else CompressionType.NONE
        self._folder = folder
        self._metadata = BagMetadata("mcap", ".mcap")
        self._most_index_entries = most_index_entries
        self._definitions: list[Definition] = []
        self._topics: list[TopicEntry] = []
        self._file = self._open_file()

    def _open_file(self) -> _McapFile:
        file = _McapFile(
            self._folder / self._metadata.file, self._metadata.text(), self._compression
        )
        file.declare(self._definitions, self._topics)
        return file

    def write(self, batch: MessageBatch) -> None:
        """Append a batch as one chunk, in a new file if the present file's index is full."""
        if len(self._topics) + len(batch.topics) > _MOST_TOPICS:
            raise OverflowError(f"MCAP holds at most {_MOST_TOPICS:,} topics; record sqlite3")
        if batch.messages and self._file.index_entries >= self._most_index_entries:
            self.close()
            self._metadata.begin_next_file()
            self._file = self._open_file()
        self._definitions += batch.definitions
        self._topics += batch.topics.values()
        self._file.declare(batch.definitions, list(batch.topics.values()))
        self._file.write_chunk(batch.messages)
        self._metadata.add(batch)
        save_metadata(self._folder, self._metadata.text())

    def close(self) -> None:
        """Write the present file's index and footer."""
        self._file.close(self._metadata.text())
