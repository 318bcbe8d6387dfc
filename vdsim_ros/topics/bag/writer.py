"""A writer for a rosbag2 that can be read at any moment, and lacks at most its last second."""

import time
from functools import cache
from operator import itemgetter
from pathlib import Path

from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2.metadata import dump_qos_v8

from vdsim_ros.topics.bag.batch import Definition, MessageBatch, TopicEntry
from vdsim_ros.topics.bag.conversion import convert_to_mcap as convert_to_mcap
from vdsim_ros.topics.bag.writer_process import WriterProcess
from vdsim_ros.topics.encoding import typestore
from vdsim_ros.topics.graph import Topic

_FLUSH_SECONDS = 0.4  # of wall time, and of the bag's: a full disk loses two batches
_FLUSH_BYTES = 2**23


@cache
def _offered_qos(depth: int, latched: bool) -> str:
    """Return a topic's QoS profile as YAML. Without one, a player would not latch anything."""
    durability = QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE
    unset = QosTime(0, 0)
    delivery = QosHistory.KEEP_LAST, depth, QosReliability.RELIABLE, durability
    return dump_qos_v8([Qos(*delivery, unset, unset, QosLiveliness.AUTOMATIC, unset, False)])


class BagWriter:
    """A bag that is being written into an existing folder, by a process of its own.

    Times are in nanoseconds from 0, and never go back. `compression` is none or zstd, and by
    default is zstd for MCAP alone.
    """

    def __init__(
        self, folder: Path, storage: str = "sqlite3", compression: str | None = None
    ) -> None:
        self.folder = folder
        self._numbers: dict[tuple[str, str], int] = {}
        self._hashes: dict[str, str] = {}
        self._batch = MessageBatch([], {}, [])
        self._size = 0  # bytes in the batch
        self._flushed = time.monotonic()
        self._process = WriterProcess(folder, storage, compression)

    def number(self, topic: Topic) -> int:
        """Return a topic's number for `write`, and add the topic to the bag if it is new.

        The topic's type must be in the `typestore`.
        """
        definitions, topics, _ = self._batch
        if topic.type not in self._hashes:
            self._hashes[topic.type] = typestore().hash_rihs01(topic.type)
            text, _ = typestore().generate_msgdef(topic.type, ros_version=2)
            definitions.append(Definition(topic.type, "ros2msg", text, self._hashes[topic.type]))
        if (key := (topic.name, topic.type)) not in self._numbers:
            self._numbers[key] = len(self._numbers) + 1
            qos = _offered_qos(topic.depth, topic.latched)
            topics[self._numbers[key]] = TopicEntry(*key, "cdr", qos, self._hashes[topic.type])
        return self._numbers[key]

    def write(self, number: int, when: int, data: bytes) -> None:
        """Queue a message for the topic with this number, at the time `when`."""
        self._batch.messages.append((number, when, data))
        self._size += len(data)

    def write_all(self, messages: list[tuple[int, int, bytes]]) -> None:
        """Queue several messages, each as the arguments of `write`."""
        self._batch.messages.extend(messages)
        self._size += sum(map(len, map(itemgetter(2), messages)))

    def flush_if_due(self) -> None:
        """Send the queued messages to the writing process, if they are large or old enough.

        Call this often, at points where the bag may end. An empty batch is sent too, because that
        detects a process that hangs.
        """
        messages = self._batch.messages
        if (
            self._size > _FLUSH_BYTES
            or (messages and messages[-1][1] - messages[0][1] >= _FLUSH_SECONDS * 1e9)
            or time.monotonic() - self._flushed > _FLUSH_SECONDS
        ):
            self._flush()

    def _flush(self) -> None:
        batch, self._batch = self._batch, MessageBatch([], {}, [])
        self._size = 0
        self._flushed = time.monotonic()
        self._process.send(batch)

    def close(self) -> None:
        """Complete the bag, unless the writing process has already failed."""
        if not self._process.ended:
            self._flush()
            self._process.close()
