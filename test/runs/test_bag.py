"""What `vdsim run --bag` writes, and what is left of it after a disaster."""

import os
import resource
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import yaml

from support.bags import read_bag, record, scene_file
from support.commands import read_log
from support.endings import descendant, is_gone, result, said, started, while_it_runs
from vdsim_ros.topics.bag.reader import BagReader

TURNING = {"start": {"speed": 10}, "driver": {"speed": 10, "steer": 0.05}}


def metadata(bag="out/bag"):
    return yaml.safe_load(Path(bag, "metadata.yaml").read_text())["rosbag2_bagfile_information"]


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
def test_a_bag_has_the_graphs_topics_and_the_logs_numbers(vdsim, storage):
    scene = scene_file(TURNING | {"sensors": [{"type": "imu", "rate": 25}]}, duration=2)
    assert vdsim("run", scene, "-o", "out", "--bag-format", storage).status == 0
    topics, log = read_bag("out/bag"), read_log("out/ego.csv")
    wrenches = {f"/ego/wheels/{wheel}/wrench" for wheel in ("fl", "fr", "rl", "rr")}
    states = ("odom", "ground_truth", "contact_state", "joint_states", "collision")
    each_tick = {"/clock", "/tf", "/vdsim/signals/ego", *wrenches, *(f"/ego/{n}" for n in states)}
    once = {"/tf_static", "/ego/robot_description", "/vdsim/run", "/vdsim/actions"}
    counts = dict.fromkeys(each_tick, 101) | dict.fromkeys(once, 1)
    counts |= {"/ego/imu": 51, "/markers": 2}
    assert {name: len(each) for name, each in topics.items()} == counts
    assert [each.pose.pose.position.y for _, each, _ in topics["/ego/odom"]] == list(log["y"])
    assert [when for when, _, _ in topics["/clock"]] == [tick * 20_000_000 for tick in range(101)]
    assert list(topics["/vdsim/signals/ego"][-1][1].data) == [each[-1] for each in log.values()]

    about = metadata()
    assert (about["version"], about["storage_identifier"]) == (8, storage)
    assert (about["message_count"], about["duration"]["nanoseconds"]) == (sum(counts.values()), 2e9)
    assert sorted(os.listdir("out/bag")) == [
        *about["relative_file_paths"],
        "metadata.yaml",
        "scene.yaml",
    ]
    offers = {
        each["topic_metadata"]["name"]: yaml.safe_load(
            each["topic_metadata"]["offered_qos_profiles"]
        )
        for each in about["topics_with_message_count"]
    }
    assert [offers[name][0]["durability"] for name in ("/tf_static", "/tf")] == [1, 2]


def test_recording_changes_no_bit_of_a_run_with_a_crash(vdsim):
    wall = [{"box": {"x": 12, "y": 0, "length": 1, "width": 30}}]
    scene = scene_file(TURNING | {"on_collision": "end"}, duration=3, obstacles=wall)
    assert vdsim("run", scene, "-o", "plain").status == 1
    assert vdsim("run", scene, "-o", "out", "--bag").status == 1
    assert Path("out/ego.csv").read_bytes() == Path("plain/ego.csv").read_bytes()
    assert vdsim("replay", "out").status == 0


def test_an_earlier_bag_is_replaced_only_when_asked(vdsim):
    run = "run", scene_file(TURNING), "-o", "out", "--bag", "--duration"
    vdsim(*run, 0.2)
    assert vdsim(*run, 0.4).status == 2
    assert vdsim("replay", "out", "-o", "out", "--overwrite").status == 2
    assert vdsim(*run, 0.4, "--overwrite", "--bag-format", "db4").status == 2
    assert len(read_bag("out/bag")["/clock"]) == 11
    assert vdsim(*run, 0.4, "--overwrite").status == 0
    assert len(read_bag("out/bag")["/clock"]) == 21


def long_run(storage, **options):
    scene = scene_file(TURNING, duration=1e6)
    return started("run", scene, "-o", "out", "--bag-format", storage, **options)


def is_under_way():
    log = Path("out/ego.csv")
    return log.exists() and log.stat().st_size > 200_000


def seconds_left():
    """In the bag and in the CSV, which both have to be whole."""
    with BagReader(Path("out/bag")) as bag:
        clocks = [each for each in bag.connections if each.topic == "/clock"]
        times = [when for _, when, _ in bag.messages(clocks)]
    assert times == [tick * 20_000_000 for tick in range(len(times))]
    return min(times[-1], bag.end) / 1e9, read_log("out/ego.csv")["t"][-1]


def assert_replays_until(vdsim, seconds, cut_short=True):
    outcome = vdsim("replay", "out")
    states = round(seconds * 50) + 1
    assert outcome.status == 0 and f"{states} recorded states are equal, bit for bit" in outcome.out
    assert (f"its recording was cut short at {seconds:g} s" in outcome.err) == cut_short


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_a_closed_bag_that_reaches_to_its_last_second(vdsim, number, storage):
    with long_run(storage) as process:
        while_it_runs(process, is_under_way)
        writer = descendant(process, "out/bag")
        os.killpg(process.pid, number)
        process.wait()
    while not is_gone(writer):
        time.sleep(0.01)
    assert "Traceback" not in said() and metadata()["storage_identifier"] == storage
    bag, csv = seconds_left()
    assert bag == csv if number == signal.SIGINT else abs(bag - csv) <= 1
    assert read_bag("out/bag")["/clock"][-1][0] / 1e9 == bag  # `rosbags` reads only closed files
    assert_replays_until(vdsim, bag, cut_short=number == signal.SIGKILL)


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
def test_a_writer_that_is_killed_leaves_the_bag_readable_to_its_last_second(vdsim, storage):
    with long_run(storage) as process:
        while_it_runs(process, is_under_way)
        descendant(process, "out/bag").kill()
        assert process.wait() == 3
    assert "error: out/bag: its writer ended with SIGKILL" in said()
    bag, csv = seconds_left()
    assert bag > 1 and abs(bag - csv) <= 1
    assert_replays_until(vdsim, bag)


def limit_files(writer, size):
    """The system then refuses to write more, as it does on a full disk."""
    writer.rlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize(("storage", "cause"), [("sqlite3", "disk"), ("mcap", "File too large")])
def test_a_full_disk_ends_the_run_and_leaves_the_bag_readable(vdsim, storage, cause):
    with long_run(storage) as process:
        while_it_runs(process, is_under_way)
        limit_files(descendant(process, "out/bag"), 3_000_000)
        assert process.wait() == 3
    assert f"error: out/bag: {cause}" in said() and "Traceback" not in said()
    assert result() == ("failed", False)
    bag, csv = seconds_left()
    assert bag > 3 and abs(bag - csv) <= 1
    if storage == "sqlite3":
        with closing(sqlite3.connect("out/bag/bag_0.db3")) as database:
            assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    assert_replays_until(vdsim, bag)


def test_an_mcap_whose_index_finds_no_room_fails_the_run_and_loses_no_message(vdsim):
    script = {0: lambda sim: sim.command("ego", throttle=1)}
    record(scene_file({}), 500, script, "whole", "mcap")
    size = Path("whole/bag/bag_0.mcap").stat().st_size

    def limit_the_writer(simulation):
        (writer,) = (each for each in psutil.Process().children() if "mcap" in each.cmdline())
        limit_files(writer, size - 10_000)

    record(scene_file({}), 500, script | {1: limit_the_writer}, storage="mcap")
    assert result() == ("failed", False)
    assert_replays_until(vdsim, 10, cut_short=False)
