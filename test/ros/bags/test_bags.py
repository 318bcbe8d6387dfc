"""Bags of live runs: recording, replaying, taking over, and playing them to ROS."""

import json
import sys
from pathlib import Path

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader
from std_msgs.msg import Float64, String
from tf2_msgs.msg import TFMessage
from type_description_interfaces.msg import TypeSource
from visualization_msgs.msg import Marker

from support.bags import read_bag, record, scene_file
from support.commands import read_log
from support.driving import ROOT
from support.ros import LATCHED, PAUSED, PLAYING, VDSIM, forward_speed, nanoseconds
from vdsim_ros.ros.middleware import interface
from vdsim_ros.ros.startup.launch_arguments import LAUNCH_ARGUMENTS, REPLAY_ARGUMENTS
from vdsim_ros.topics.bag.reader import topic_of

SMALL = {"blueprint": "f1tenth", "commands": "twist", "start": {"y": -0.3}}
CONTROLLER = "--", sys.executable, ROOT / "test/support/controller.py", "odometry", 0.002


def decoded_by_rclpy(path):
    topics = {}
    with Reader(path) as reader:
        for connection, _, data in reader.messages():
            message = deserialize_message(bytes(data), interface(topic_of(connection)))
            topics.setdefault(connection.topic, []).append(message)
    return topics


def test_a_lockstep_run_in_two_processes_replays_and_is_taken_over_bit_for_bit(graph, vdsim):
    other = SMALL | {"name": "other", "start": {"y": 4, "yaw": 3}, "process": "second"}
    flags = "-o", "out", "--bag", *CONTROLLER, "ego", "other"
    fleet = graph.scene(SMALL, other, lockstep={"period": 0.04}, duration=3, flags=flags)
    assert fleet.ended() == 0, fleet.output
    assert "302 recorded states are equal, bit for bit" in vdsim("replay", "out").out
    assert vdsim("replay", "out", "--set", "tire.lateral.B=5").status == 1
    topics = read_bag("out/bag")
    answered = [when for when, _, _ in topics["/ego/cmd_vel"]]
    assert answered[:74] == [when for when, _, _ in topics["/ego/odom"]][:74]

    flags = "--until", 1.5, "--live", "-o", "live", "--bag", *CONTROLLER, "ego", "other"
    live = graph.start(*VDSIM, "replay", "out", *flags)
    assert live.ended() == 0, live.output
    assert "150 recorded states are equal" in live.output  # to 1.48 s, the end of a period
    for name in ("ego.csv", "other.csv"):
        assert Path("live", name).read_bytes() == Path("out", name).read_bytes()
    assert "302 recorded states are equal, bit for bit" in vdsim("replay", "live").out


def test_a_free_running_run_with_interference_replays_bit_for_bit(graph, vdsim):
    odometry = graph.listen(Odometry, "/ego/odom")
    patterns = "--record-topic", "^/(plan|tf|ego)", "--record-topic", "absent"
    fleet = graph.scene({}, flags=("-o", "out", *patterns))
    throttle, steering = (graph.publisher(Float64, f"/ego/{n}") for n in ("throttle", "steering"))
    theirs = {
        graph.publisher(TypeSource, "/plan"): TypeSource(type_name="ü", encoding="x"),
        graph.node.create_publisher(DiagnosticArray, "/unasked", 1): DiagnosticArray(
            status=[DiagnosticStatus()]
        ),
        graph.publisher(TFMessage, "/tf"): TFMessage(
            transforms=[TransformStamped(child_frame_id="camera")]
        ),
    }
    graph.send_until(throttle, Float64(data=0.7), lambda: forward_speed(odometry) > 0.5)
    for publisher, message in theirs.items():
        graph.drive(publisher, message, odometry, 0.2)
    ice = SetParameters.Request(parameters=[Parameter("mu_scale", value=0.3).to_parameter_msg()])
    graph.call(SetParameters, "/world/set_parameters", ice)
    graph.drive(steering, Float64(data=0.2), odometry, 0.2)
    graph.set_state(PLAYING)
    assert graph.world("spawn_entity", name="late", uri="robot").result.result == 1
    assert graph.change("ego", "deactivate") and graph.change("ego", "activate")
    graph.set_state(PAUSED)
    graph.world("reset_simulation")
    graph.set_state(PLAYING)
    graph.until(lambda: forward_speed(odometry) == 0)
    graph.send_until(throttle, Float64(data=1.0), lambda: forward_speed(odometry) > 0.5)
    assert fleet.interrupt() == 0, fleet.output
    assert "--record-topic absent matched no topic" in fleet.output

    outcome = vdsim("replay", "out", "-o", "again")
    assert outcome.status == 0 and "bit for bit" in outcome.out
    assert Path("again/ego.csv").read_bytes() == Path("out/ego.csv").read_bytes()
    topics = read_bag("out/bag")
    kinds = {json.loads(each.data)["kind"] for _, each, _ in topics["/vdsim/actions"]}
    assert kinds >= {"throttle", "steer", "mu_scale", "spawn", "delete", "reset", "deactivate"}
    assert topics["/plan"][0][1].type_name == "ü" and "/unasked" not in topics
    firsts = [each.transforms[0].child_frame_id for _, each, _ in topics["/tf"]]
    assert "camera" in firsts and firsts.count("ego/base_link") == len(topics["/ego/odom"])


def test_every_message_decodes_both_ways_and_is_what_a_subscriber_got(graph, vdsim):
    sensors = [{"type": kind} for kind in ("gnss", "wheel_odometry", "cones")]
    sensors += [{"type": "imu", "latency": 0.04}, {"type": "lidar", "noise": 0.01}]
    ego = {"driver": {"speed": 2, "steer": "auto"}, "track": "hall_line", "sensors": sensors}
    ego |= {"blueprint": "f1tenth"}
    shuttle = {"name": "shuttle", "commands": "autoware", "ros": {"tf": "namespaced"}}
    scene = scene_file(ego, shuttle, map=str(ROOT / "config/maps/hall.yaml"))
    assert vdsim("run", scene, "--duration", 0.1, "-o", "batch", "--bag").status == 0
    with Reader("batch/bag") as reader:
        graphed = [topic_of(each) for each in reader.connections if each.topic[:7] != "/vdsim/"]
    heard = {
        topic.name: graph.listen(interface(topic), topic.name, LATCHED if topic.latched else 1000)
        for topic in graphed
    }
    fleet = graph.up(scene, "-o", "out", "--bag", "--realtime-factor", 0.2)
    graph.until(lambda: all(len(heard[each.name]) > 3 * (not each.latched) for each in graphed))
    published = {
        name
        for name, _ in graph.node.get_topic_names_and_types()
        if graph.node.count_publishers(name) and not name.endswith("transition_event")
    }
    assert published - {"/rosout", "/parameter_events"} == heard.keys()
    assert fleet.interrupt() == 0, fleet.output

    recorded, by_rosbags = decoded_by_rclpy("out/bag"), read_bag("out/bag")
    assert {name: len(each) for name, each in by_rosbags.items()} == {
        name: len(each) for name, each in recorded.items()
    }
    heard["/markers"] = [each for each in heard["/markers"] if each.markers[0].type != Marker.ARROW]
    for name, messages in heard.items():
        assert set(map(repr, messages)) <= set(map(repr, recorded[name])), name
    for name, messages in decoded_by_rclpy("batch/bag").items():
        if not name.startswith("/vdsim/"):
            assert repr(messages) == repr(recorded[name][: len(messages)]), name


def test_after_a_replay_time_stands_still_until_the_stack_is_there(graph):
    record(scene_file({}), 100, {0: lambda sim: sim.command("ego", throttle=1)})
    odometry = graph.listen(Odometry, "/ego/odom")
    live = graph.start(*VDSIM, "replay", "out", "--until", 1.5, "--live", "-o", "live")
    graph.until(lambda: "stands still until there is a publisher on /ego/steering" in live.output)
    assert not odometry
    brake = graph.publisher(Float64, "/ego/brake")
    graph.send_until(brake, Float64(data=1.0), lambda: odometry and forward_speed(odometry) < 0.5)
    assert live.interrupt() == 0
    assert nanoseconds(odometry[0].header.stamp) >= 1.5e9
    before, after = read_log("out/ego.csv"), read_log("live/ego.csv")
    assert list(after["x"][:76]) == list(before["x"][:76]) and after["t"][76] == 1.52


def planned(vdsim, arguments, **given):
    defaults = {name: default for name, (default, _) in arguments.items()}
    return json.loads(vdsim("plan", json.dumps(defaults | given)).out)


def test_a_late_listener_gets_every_static_frame_of_twelve_cars(graph, vdsim):
    names = [f"car{number}" for number in range(12)]
    fleet = [{"name": name, "level": "K", "start": {"y": 5 * y}} for y, name in enumerate(names)]
    vdsim("run", scene_file(*fleet, rate=2), "--duration", 60, "-o", "out", "--bag")
    odometry = graph.listen(Odometry, "/car0/odom")
    player, rviz = planned(vdsim, REPLAY_ARGUMENTS, bag="out", rviz="true", loop="true")
    assert "use_sim_time:=true" in rviz["arguments"]
    playing = graph.start(*VDSIM, *player["arguments"], "--ros-args")
    graph.until(lambda: len(odometry) > 1)
    one = QoSProfile(depth=1, durability=LATCHED.durability)
    late = graph.listen(TFMessage, "/tf_static", one)
    (static,) = graph.until(lambda: late)
    frames = {f"{name}/{link}" for name in names for link in ("odom", "base_footprint")}
    assert {each.child_frame_id for each in static.transforms} == frames
    description = graph.listen(String, "/car11/robot_description", one)
    assert "<robot" in graph.until(lambda: description)[0].data
    assert playing.interrupt() == 0, playing.output


def test_publishing_sends_the_bags_messages_in_order(graph, vdsim):
    record(scene_file({}), 50, {0: lambda sim: sim.command("ego", throttle=1)}, storage="mcap")
    odometry, recorded = graph.listen(Odometry, "/ego/odom"), decoded_by_rclpy("out/bag")
    playing = graph.start(*VDSIM, "replay", "out", "--publish", "--loop", "--until", 0.5)
    graph.until(lambda: len(odometry) > 52)
    assert playing.interrupt() == 0, playing.output
    first = odometry.index(recorded["/ego/odom"][0])
    assert odometry[first:][:27] == (recorded["/ego/odom"][:26] * 2)[:27]


@pytest.mark.parametrize(
    ("given", "storage"),
    [
        ({}, None),
        ({"record": "true"}, "sqlite3"),
        ({"record_topic": "^/a b", "bag_format": "mcap"}, "mcap"),
    ],
)
def test_launch_arguments_ask_for_a_bag(vdsim, given, storage):
    (fleet,) = planned(vdsim, LAUNCH_ARGUMENTS, **given)
    assert json.loads(fleet["arguments"][1])["bag"] == storage


def test_a_bad_pattern_is_refused(vdsim):
    outcome = vdsim("up", "single_vehicle", "--record-topic", "(")
    assert outcome.status == 2 and "not a regular expression" in outcome.err
