"""A bag's sqlite3 storage, written with one commit for each batch."""

import sqlite3
from pathlib import Path

from zstandard import ZstdCompressor

from vdsim_ros.topics.bag.batch import Definition, MessageBatch, TopicEntry
from vdsim_ros.topics.bag.metadata import DISTRO, VERSION, BagMetadata, save_metadata

_TOPIC_COLUMNS = " TEXT, ".join(TopicEntry._fields)
_DEFINITION_COLUMNS = " TEXT, ".join(Definition._fields)
_SCHEMA = f"""
    PRAGMA synchronous = OFF;
    PRAGMA cache_spill = OFF;
    PRAGMA page_size = 16384;
    CREATE TABLE schema(schema_version INTEGER PRIMARY KEY, ros_distro TEXT);
    INSERT INTO schema VALUES(4, '{DISTRO}');
    CREATE TABLE metadata(id INTEGER PRIMARY KEY, metadata_version INTEGER, metadata TEXT);
    CREATE TABLE topics(id INTEGER PRIMARY KEY, {_TOPIC_COLUMNS} TEXT);
    CREATE TABLE message_definitions(id INTEGER PRIMARY KEY, {_DEFINITION_COLUMNS} TEXT);
    CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);
    CREATE INDEX timestamp_idx ON messages(timestamp);
"""


class SqliteStorage:
    """The writer of a bag's database and its `metadata.yaml`.

    Other readers of bags ignore SQLite's journal, so a commit should never be cut short.

    If it is `compressed`, each message is a zstd frame, as in rosbag2's mode `message`. Its mode
    `file` would compress the whole database at the end, which takes long and needs the room twice.
    """

    def __init__(self, folder: Path, compressed: bool = False) -> None:
        self._compressor = ZstdCompressor(level=1) if compressed else None
        self._folder = folder
        self._metadata = BagMetadata("sqlite3", ".db3", compressed)
        self._database = sqlite3.connect(folder / self._metadata.file)
        self._database.executescript(_SCHEMA)

    def write(self, batch: MessageBatch) -> None:
        """Commit a batch, and then save the metadata that counts it."""
        self._metadata.add(batch)
        text = self._metadata.text()
        topics = [(number, *topic) for number, topic in batch.topics.items()]
        messages = batch.messages
        if zstd := self._compressor:
            messages = [(number, when, zstd.compress(data)) for number, when, data in messages]
        with self._database as database:
            database.executemany(
                "INSERT INTO message_definitions VALUES(NULL,?,?,?,?)", batch.definitions
            )
            database.executemany("INSERT INTO topics VALUES(?,?,?,?,?,?)", topics)
            database.executemany("INSERT INTO messages VALUES(NULL,?,?,?)", messages)
            database.execute("REPLACE INTO metadata VALUES(1,?,?)", (VERSION, text))
        save_metadata(self._folder, text)

    def close(self) -> None:
        self._database.close()
