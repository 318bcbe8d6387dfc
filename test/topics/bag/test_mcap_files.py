"""MCAP files: going on in a new one, and reading one that was never closed."""

import os
import shutil
import tracemalloc
from pathlib import Path

import pytest
import yaml
from mcap.reader import make_reader
from mcap.writer import CompressionType, IndexType, Writer
from rosbags.rosbag2 import Reader

from vdsim_ros.errors import InputError
from vdsim_ros.topics.bag.batch import Definition, MessageBatch, TopicEntry
from vdsim_ros.topics.bag.mcap_storage import McapStorage
from vdsim_ros.topics.bag.reader import BagReader

TYPE, SECOND = "std_msgs/msg/UInt8", 10**9
DEFINITION = Definition(TYPE, "ros2msg", "uint8 data", "")


def topic(number):
    return TopicEntry(f"/topic{number}", TYPE, "cdr", "", "")


def batch(second):
    """Each one declares a topic, which has messages from the next one on."""
    new = {1: topic(1)} if second == 0 else {}
    messages = [
        (number, second * SECOND, bytes([0, 1, 0, 0, second])) for number in range(1, second + 2)
    ]
    return MessageBatch(
        [DEFINITION] * (second == 0), new | {second + 2: topic(second + 2)}, messages
    )


def written(seconds):
    return [
        (f"/topic{number}", when, data)
        for second in range(seconds)
        for number, when, data in batch(second).messages
    ]


def storage_with(seconds, **options):
    Path("bag").mkdir()
    storage = McapStorage(Path("bag"), **options)
    for second in range(seconds):
        storage.write(batch(second))
    return storage


def read(path):
    """Topic by topic, since a reader skips the chunks whose index lacks the topic."""
    with BagReader(Path(path)) as bag:
        found = [
            (each.topic, when, bytes(data))
            for each in bag.connections
            for _, when, data in bag.messages([each])
        ]
    return sorted(found, key=lambda message: (message[1], int(message[0][6:])))


def test_a_full_index_begins_a_new_file_that_other_readers_can_open_by_itself():
    storage_with(10, most_index_entries=30).close()
    about = yaml.safe_load(Path("bag/metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert about["relative_file_paths"] == ["bag_0.mcap", "bag_1.mcap", "bag_2.mcap"]
    found = []
    for entry in about["files"]:
        with Path("bag", entry["path"]).open("rb") as file:
            messages = make_reader(file, validate_crcs=True).iter_messages()
            own = [(channel.topic, each.log_time, each.data) for _, channel, each in messages]
        start = entry["starting_time"]["nanoseconds_since_epoch"]
        assert (own[0][1], own[-1][1]) == (start, start + entry["duration"]["nanoseconds"])
        assert len(own) == entry["message_count"]
        found += own
    assert found == written(10) == read("bag")
    with Reader("bag") as reader:
        assert [(each.topic, *rest) for each, *rest in reader.messages()] == found


def test_one_file_of_several_is_read_with_a_warning(caplog):
    storage_with(10, most_index_entries=30).close()
    assert read("bag/bag_0.mcap") == written(4)
    assert "is one of 3 files; name their folder" in caplog.text


def test_the_memory_of_a_long_bag_stays_that_of_one_index():
    storage, peaks = storage_with(20, most_index_entries=2000), []
    tracemalloc.start()
    try:
        for part in range(5):
            tracemalloc.reset_peak()
            for second in range(20 + 100 * part, 120 + 100 * part):
                storage.write(
                    MessageBatch([], {}, [(n, second * SECOND, b"") for n in range(1, 21)])
                )
            peaks.append(tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()
    storage.close()
    assert max(peaks[2:]) < 1.1 * peaks[1]  # the first lacks what was allocated before the tracing


def test_the_last_of_several_files_is_read_while_it_is_open(caplog):
    storage = storage_with(10, most_index_entries=30)
    shutil.copytree("bag", "killed #1?")
    storage.close()
    assert read("killed #1?") == written(10)
    assert "bag_2.mcap: was never closed, so it is read as far as 9 s" in caplog.text


def test_a_next_file_that_was_only_opened_takes_nothing_from_the_others(caplog):
    storage_with(3).close()
    Path("bag/bag_1.mcap").write_bytes(Path("bag/bag_0.mcap").read_bytes()[:8])
    assert read("bag") == written(3)
    assert "bag_1.mcap: is empty, so the recording was cut short" in caplog.text


def test_a_file_that_ends_at_any_byte_gives_every_chunk_that_was_whole_and_no_other():
    storage, file, ends = storage_with(0), Path("bag/bag_0.mcap"), []
    for second in range(3):
        storage.write(batch(second))
        indexes = 31 * (second + 1)  # the bytes that follow its chunk, for each topic in it
        ends.append(file.stat().st_size - indexes)
    storage.close()
    for size in [*range(file.stat().st_size - 1, ends[-1], -29), *range(ends[-1], ends[0] - 1, -1)]:
        os.truncate(file, size)
        assert read(file) == written(sum(end <= size for end in ends)), size
    for size in range(ends[0] - 1, -1, -7):
        os.truncate(file, size)
        with pytest.raises(InputError, match="is truncated"):
            read(file)


def test_a_file_with_less_than_its_metadata_lists_is_refused_until_it_is_named():
    storage = storage_with(3)
    size = Path("bag/bag_0.mcap").stat().st_size
    storage.write(batch(3))
    storage.close()
    os.truncate("bag/bag_0.mcap", size + 20)
    with pytest.raises(InputError, match=r"it ends at 2 s of the 3 s that metadata\.yaml lists"):
        read("bag")
    assert read("bag/bag_0.mcap") == written(3)


@pytest.mark.parametrize(
    "options",
    [
        {"compression": CompressionType.NONE},
        {"compression": CompressionType.LZ4},
        {"index_types": IndexType.CHUNK},
        {"use_chunking": False},
    ],
    ids=str,
)
def test_another_recorders_file_is_read_after_a_kill_with_no_metadata(options):
    Path("theirs").mkdir()
    with open("theirs/theirs_0.mcap", "wb") as file:
        writer = Writer(file, **options)
        writer.start("ros2")
        schema = writer.register_schema(TYPE, "ros2msg", b"uint8 data")
        for second in range(4):
            writer.register_channel(f"/topic{second + 1}", "cdr", schema)
            for number, when, data in batch(second).messages:
                writer.add_message(number, when, data, when)
            writer.flush()
        file.write(b"\x06" + (1000).to_bytes(8, "little") + b"half of a chunk")
    assert read("theirs") == written(4)


def test_more_topics_than_mcap_can_number_are_refused():
    storage = storage_with(0)
    with pytest.raises(OverflowError, match="at most 65,535 topics; record sqlite3"):
        storage.write(MessageBatch([DEFINITION], {n: topic(n) for n in range(1, 2**16 + 1)}, []))
    storage.close()
