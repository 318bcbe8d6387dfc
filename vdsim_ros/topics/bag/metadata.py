"""The `metadata.yaml` of a bag that is being written."""

from collections import Counter
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml

from vdsim_ros.folders import write_atomically
from vdsim_ros.topics.bag.batch import MessageBatch

METADATA = "metadata.yaml"
DATABASE = "bag_0.db3"  # the only storage file of an sqlite3 bag of ours
VERSION = 8  # the newest that Humble reads
DISTRO = "jazzy"


def _span(start: int, end: int, count: int) -> dict[str, Any]:
    """Return rosbag2's keys for `count` messages between two times, in nanoseconds."""
    return {
        "starting_time": {"nanoseconds_since_epoch": start},
        "duration": {"nanoseconds": end - start},
        "message_count": count,
    }


class BagMetadata:
    """The files, topics and message counts of a bag so far.

    YAML is slow to make, so the parts that can no longer change are kept as text.
    """

    def __init__(self, storage: str, suffix: str, compressed_messages: bool = False) -> None:
        self._compressed_messages = compressed_messages
        self._storage, self._suffix = storage, suffix
        self._topics: dict[int, str] = {}
        self._counts = Counter[int]()
        self._latest = 0  # ns, the time of the latest message
        self._full_files: list[str] = []
        self._file_start = self._file_count = 0

    @property
    def file(self) -> str:
        """The name of the file that the next batch goes to."""
        return self._file_name(len(self._full_files))

    def _file_name(self, number: int) -> str:
        return f"bag_{number}{self._suffix}"

    def _file_entry(self) -> str:
        span = _span(self._file_start, self._latest, self._file_count)
        return yaml.safe_dump([{"path": self.file, **span}])

    def begin_next_file(self) -> None:
        """List the present storage file as complete, and count further batches in a new one."""
        self._full_files.append(self._file_entry())
        self._file_start, self._file_count = self._latest, 0

    def add(self, batch: MessageBatch) -> None:
        """Count a batch's topics and messages as part of the present file."""
        for number, topic in batch.topics.items():
            self._topics[number] = yaml.safe_dump([{"topic_metadata": topic._asdict()}])
        if messages := batch.messages:
            self._file_start = self._file_start if self._file_count else messages[0][1]
            self._counts.update(number for number, _, _ in messages)
            self._latest = messages[-1][1]
            self._file_count += len(messages)

    def text(self) -> str:
        """Return the YAML without its top key, as rosbag2 keeps it inside a storage file."""
        general = {
            "version": VERSION,
            "storage_identifier": self._storage,
            "ros_distro": DISTRO,
            **_span(0, self._latest, self._counts.total()),
            "compression_format": "zstd" if self._compressed_messages else "",
            "compression_mode": "MESSAGE" if self._compressed_messages else "",
            "custom_data": None,
        }
        names = map(self._file_name, range(len(self._full_files) + 1))
        topics = "".join(
            f"{entry}  message_count: {self._counts[number]}\n"
            for number, entry in self._topics.items()
        )
        return (
            f"{yaml.safe_dump(general)}relative_file_paths: [{', '.join(names)}]\n"
            f"files:\n{''.join(self._full_files)}{self._file_entry()}"
            f"topics_with_message_count:\n{topics or '  []'}"
        )


def save_metadata(folder: Path, text: str) -> None:
    """Replace the folder's `metadata.yaml` atomically, given `BagMetadata.text()`."""
    nested = f"rosbag2_bagfile_information:\n{indent(text, '  ')}"
    write_atomically(folder / METADATA, nested.encode())
