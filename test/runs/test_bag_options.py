"""Bags with topics left out, and with each kind of compression."""

import signal
from pathlib import Path

import pytest
from mcap.reader import make_reader

from support.bags import read_bag, scene_file
from support.endings import descendant, is_gone, started, while_it_runs
from vdsim_ros.ros.startup.launch_arguments import LAUNCH_ARGUMENTS
from vdsim_ros.ros.startup.plan import from_launch_arguments
from vdsim_ros.runs.options import RunOptions
from vdsim_ros.sim.sensors.model import SensorModel

TURNING = {"driver": {"speed": 10, "steer": 0.05}, "sensors": [{"type": "imu"}]}


def pair(duration=1):
    return scene_file(TURNING, TURNING | {"name": "other", "start": {"y": 50}}, duration=duration)


def contents(bag):
    return {
        topic: [(when, data) for when, _, data in messages]
        for topic, messages in read_bag(bag).items()
        if topic != "/vdsim/run"
    }


def test_the_other_topics_are_unchanged_and_the_replay_says_what_it_compared(vdsim):
    assert vdsim("run", pair(), "-o", "all", "--bag").status == 0
    flags = [f"--exclude-topic={each}" for each in ("^/tf$", "other", "markers", "/lidar")]
    outcome = vdsim("run", pair(), "-o", "out", *flags)
    assert outcome.status == 0 and outcome.err.count("matches no topic") == 1
    assert "/lidar matches no topic" in outcome.err and "/ego/imu, " in outcome.err
    assert contents("out/bag") == {
        topic: messages
        for topic, messages in contents("all/bag").items()
        if topic not in ("/tf", "/markers") and "other" not in topic
    }
    outcome = vdsim("replay", "out")
    assert outcome.status == 0 and "51 recorded states are equal, bit for bit" in outcome.out
    assert "compared: the signals of ego\n" in outcome.out
    assert "no signals of them: other" in outcome.out


def test_a_bag_without_signals_replays_exactly_but_does_not_pass(vdsim, monkeypatch):
    monkeypatch.delattr(SensorModel, "due")  # so any attempt to measure fails
    flags = "--exclude-topic", "^(?!/vdsim/(run|actions))"
    assert vdsim("run", pair(), "-o", "out", *flags).status == 0
    assert set(read_bag("out/bag")) == {"/vdsim/run", "/vdsim/actions"}
    outcome = vdsim("replay", "out", "-o", "again")
    assert outcome.status == 1 and "nothing to compare" in outcome.out
    assert Path("again/ego.csv").read_bytes() == Path("out/ego.csv").read_bytes()


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--exclude-topic=.*", "/vdsim/run, from which a replay takes the scene"),
        ("--exclude-topic=actions", "takes the commands"),
        ("--exclude-topic=*", "not a regular expression"),
        ("--bag-compression=lz4", "unknown compression"),
    ],
)
def test_what_cannot_be_done_is_refused_before_the_run(vdsim, flag, words):
    for command in ("run", "up"):
        outcome = vdsim(command, pair(), "-o", "out", flag)
        assert outcome.status == 2 and words in outcome.err and not Path("out").exists()


def test_the_launch_arguments_are_the_flags():
    given = {name: default for name, (default, _) in LAUNCH_ARGUMENTS.items()}
    given |= {"exclude_topic": "^/tf$ imu", "log_format": "parquet", "bag_compression": "zstd"}
    request = from_launch_arguments(given)
    assert request.bag == "sqlite3"
    assert request.run_options == RunOptions("parquet", "zstd", ["^/tf$", "imu"])


@pytest.mark.parametrize(("storage", "suffix"), [("sqlite3", "db3"), ("mcap", "mcap")])
def test_compression_changes_the_size_and_no_message(vdsim, storage, suffix):
    files = {kind: Path(kind, f"bag/bag_0.{suffix}") for kind in ("none", "zstd")}
    for kind, file in files.items():
        flags = "--bag-format", storage, "--bag-compression", kind
        assert vdsim("run", pair(), "-o", kind, *flags).status == 0
        assert vdsim("replay", kind).status == vdsim("replay", file).status == 0
        if storage == "mcap":
            with file.open("rb") as stream:
                chunks = make_reader(stream).get_summary().chunk_indexes
            assert {each.compression or "none" for each in chunks} == {kind}
    assert contents("none/bag") == contents("zstd/bag")
    assert files["zstd"].stat().st_size < files["none"].stat().st_size


@pytest.mark.parametrize(("storage", "kind"), [("sqlite3", "zstd"), ("mcap", "none")])
def test_a_killed_writer_leaves_either_compression_readable(vdsim, storage, kind):
    flags, log = ("--bag-format", storage, "--bag-compression", kind), Path("out/ego.csv")
    with started("run", pair(1e6), "-o", "out", *flags) as process:
        while_it_runs(process, lambda: log.exists() and log.stat().st_size > 200_000)
        writer = descendant(process, "out/bag")
        writer.send_signal(signal.SIGKILL)
        assert process.wait() == 3 and is_gone(writer)
    outcome = vdsim("replay", "out")
    assert outcome.status == 0 and "bit for bit" in outcome.out and "cut short" in outcome.err
