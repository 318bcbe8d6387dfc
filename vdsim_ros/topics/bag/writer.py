"""Writing a rosbag2 that is complete, up to its last second, at any moment."""

import time
from functools import cache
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
def _offered(depth: int, latched: bool) -> str:
    """With no profile, a player would not latch anything."""
    durability = QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE
    unset = QosTime(0, 0)
    delivery = QosHistory.KEEP_LAST, depth, QosReliability.RELIABLE, durability
    return dump_qos_v8([Qos(*delivery, unset, unset, QosLiveliness.AUTOMATIC, unset, False)])


class BagWriter:
    """Into an existing folder. Times are in nanoseconds from 0, and never go back."""

    def __init__(self, folder: Path, storage: str = "sqlite3") -> None:
        self.folder = folder
        self._numbers: dict[tuple[str, str], int] = {}
        self._hashes: dict[str, str] = {}
        self._batch = MessageBatch([], {}, [])
        self._size, self._flushed = 0, time.monotonic()
        self._scribe = WriterProcess(folder, storage)

    def number(self, topic: Topic) -> int:
        """What `write` knows a topic by. Its type must be in the `typestore`."""
        definitions, topics, _ = self._batch
        if topic.type not in self._hashes:
            self._hashes[topic.type] = typestore().hash_rihs01(topic.type)
            text, _ = typestore().generate_msgdef(topic.type, ros_version=2)
            definitions.append(Definition(topic.type, "ros2msg", text, self._hashes[topic.type]))
        if (key := (topic.name, topic.type)) not in self._numbers:
            self._numbers[key] = len(self._numbers) + 1
            qos = _offered(topic.depth, topic.latched)
            topics[self._numbers[key]] = TopicEntry(*key, "cdr", qos, self._hashes[topic.type])
        return self._numbers[key]

    def write(self, number: int, when: int, data: bytes) -> None:
        self._batch.messages.append((number, when, data))
        self._size += len(data)

    def keep_up(self) -> None:
        """Call it often, at points where the bag may end. An empty batch finds a hung writer."""
        messages = self._batch.messages
        if (
            self._size > _FLUSH_BYTES
            or (messages and messages[-1][1] - messages[0][1] >= _FLUSH_SECONDS * 1e9)
            or time.monotonic() - self._flushed > _FLUSH_SECONDS
        ):
            self._flush()

    def _flush(self) -> None:
        batch, self._batch = self._batch, MessageBatch([], {}, [])
        self._size, self._flushed = 0, time.monotonic()
        self._scribe.send(batch)

    def close(self) -> None:
        """Complete the bag, unless its writer has failed before."""
        if not self._scribe.ended:
            self._flush()
            self._scribe.close()
