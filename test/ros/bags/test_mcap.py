"""MCAP bags of live runs: their endings, and one that another node records from mid-run."""

import signal
from pathlib import Path

import psutil
import pyarrow.parquet
from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from std_msgs.msg import Float64

from support.bags import read_bag
from support.commands import read_log
from support.endings import descendant, is_gone, result
from support.late_bags import foreign_bag, metres_apart
from support.ros import PAUSED, nanoseconds

DRIVEN = {"driver": {"speed": 5, "steer": 0.05}}
MCAP = "-o", "out", "--bag-format", "mcap"


def recording(graph):
    """Start a run, and let it get two seconds far."""
    odometry, fleet = graph.listen(Odometry, "/ego/odom"), graph.scene(DRIVEN, flags=MCAP)
    graph.until(lambda: odometry and nanoseconds(odometry[-1].header.stamp) > 2e9)
    return fleet


def test_the_bag_is_mcap_while_the_run_goes_on_and_whole_after_ctrl_c(graph, vdsim):
    fleet = recording(graph)
    assert [file.name for file in Path("out/bag").glob("bag_*")] == ["bag_0.mcap"]
    assert "bit for bit" in vdsim("replay", "out").out
    assert fleet.interrupt() == 0, fleet.output
    assert len(read_bag("out/bag")["/ego/odom"]) == len(read_log("out/ego.csv")["t"])
    outcome = vdsim("replay", "out")
    assert "bit for bit" in outcome.out and "cut short" not in outcome.err


def test_after_every_process_is_killed_the_bag_replays_to_its_last_second(graph, vdsim):
    fleet = recording(graph)
    graph.set_state(PAUSED)
    seconds, writer = graph.now() / 1e9, descendant(fleet, "out/bag")
    processes = [writer, *psutil.Process(fleet.pid).children()]
    for process in processes:
        process.kill()
    fleet.send_signal(signal.SIGKILL)
    graph.until(lambda: all(map(is_gone, processes)))
    assert not result()[1]
    outcome = vdsim("replay", "out", "-o", "again")
    assert outcome.status == 0 and "bit for bit" in outcome.out
    last = read_log("again/ego.csv")["t"][-1]
    assert seconds - 1 <= last <= seconds and f"cut short at {last:g} s" in outcome.err


def test_what_a_late_subscriber_heard_replays_from_its_first_state(graph, vdsim):
    odometry = graph.listen(Odometry, "/ego/odom")
    graph.scene({})
    throttle, steering = (graph.publisher(Float64, f"/ego/{n}") for n in ("throttle", "steering"))
    graph.drive(throttle, Float64(data=0.3), odometry, 2)
    graph.drive(steering, Float64(data=0.05), odometry, 1)
    first = len(odometry)
    graph.drive(steering, Float64(data=0.05), odometry, 4)
    kind, stamps = "nav_msgs/msg/Odometry", [nanoseconds(each.header.stamp) for each in odometry]
    heard = [
        (stamp / 1e9, "/ego/odom", kind, serialize_message(each))
        for stamp, each in zip(stamps[first:], odometry[first:], strict=True)
    ]
    command = heard[0][0], "/ego/steering", "std_msgs/msg/Float64", {"data": 0.05}
    foreign_bag([heard[0], command, *heard[1:]])
    outcome = vdsim("replay", "theirs", "--scene", "scene_0.yaml")
    assert f"ego starts from its recorded state at t = {heard[0][0]:g} s" in outcome.out
    assert metres_apart(outcome) < 0.1


def test_a_live_run_replays_without_its_command_topic_and_logs_parquet(graph, vdsim):
    flags = *MCAP, "--exclude-topic", "throttle|odom", "--log-format", "parquet"
    odometry, fleet = graph.listen(Odometry, "/ego/odom"), graph.scene({}, flags=flags)
    throttle = graph.node.create_publisher(Float64, "/ego/throttle", 10)

    def has_moved():
        throttle.publish(Float64(data=1.0))
        return odometry and odometry[-1].pose.pose.position.x > 0.1

    graph.until(has_moved)
    assert fleet.interrupt() == 0 and "matches no topic" not in fleet.output, fleet.output
    topics = read_bag("out/bag")
    assert not {"/ego/throttle", "/ego/odom"} & set(topics)
    assert "bit for bit" in vdsim("replay", "out").out
    logged = pyarrow.parquet.read_table("out/ego.parquet")["x"].to_pylist()
    assert logged == [each.pose.pose.position.x for _, each, _ in topics["/ego/ground_truth"]]
