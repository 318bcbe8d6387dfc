"""Transitions, the lone vehicle, floods and endings."""

import json
import signal
import sys

import pytest
from nav_msgs.msg import Odometry
from pytest import approx
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64

from support.commands import read_log, write
from support.ros import PATIENCE, PLAYING, VEHICLE, forward_speed, nanoseconds, stamp_of
from vdsim_ros import Simulation

PAIR = """
    rate: 50
    fleet:
      - {name: a, blueprint: car.yaml, autostart: false, start: {speed: 5}, driver: {speed: 5}}
      - {name: b, blueprint: sedan, start: {speed: 5}, driver: {speed: 5}}
"""


def start_pair(graph):
    write("car.yaml", "extends: sedan")
    return graph.up(write("pair.yaml", PAIR))


def let_time_pass(graph, other):
    """Another vehicle's odometry shows that a second has gone by."""
    end = graph.now() + 10**9
    graph.until(lambda: other and stamp_of(other[-1]) > end)
    graph.catch_up()


def first_after_activating(graph, name, odometry):
    """The world is paused meanwhile, so that the very first message is heard."""
    graph.pause()
    count = len(odometry)
    assert graph.change(name, "activate")
    graph.step(ticks=1)
    graph.until(lambda: len(odometry) > count)
    graph.set_state(PLAYING)
    return odometry[count]


def test_every_transition_works_while_the_rest_of_the_fleet_drives_on(graph):
    start_pair(graph)
    ours, other = graph.listen(Odometry, "/a/odom"), graph.listen(Odometry, "/b/odom")
    assert (graph.state("a"), graph.state("b")) == ("unconfigured", "active")

    assert graph.change("a", "configure")
    graph.until(lambda: graph.node.count_publishers("/a/odom"))
    let_time_pass(graph, other)
    assert (graph.state("a"), ours) == ("inactive", [])

    assert graph.change("a", "activate")
    graph.until(lambda: ours and ours[-1].pose.pose.position.x > 10)
    assert graph.change("a", "deactivate")
    let_time_pass(graph, other)
    last, count = ours[-1], len(ours)
    let_time_pass(graph, other)
    assert len(ours) == count

    # It goes on from where it stood, at the world's time.
    first = first_after_activating(graph, "a", ours)
    assert first.pose.pose.position.x - last.pose.pose.position.x == approx(0.1, abs=0.01)
    assert stamp_of(first) - stamp_of(last) > 10**9

    assert graph.change("a", "deactivate") and graph.change("a", "cleanup")
    graph.until(lambda: not graph.node.count_publishers("/a/odom"))
    assert graph.change("a", "configure")
    graph.until(lambda: graph.node.count_publishers("/a/odom"))
    let_time_pass(graph, other)
    first = first_after_activating(graph, "a", ours)
    assert first.pose.pose.position.x < last.pose.pose.position.x / 2  # spawned anew

    assert graph.change("a", "shutdown")
    assert graph.state("a") == "finalized"
    let_time_pass(graph, other)


def test_a_failed_configure_says_why_and_can_be_mended(graph):
    fleet = start_pair(graph)
    assert graph.state("a") == "unconfigured"
    write("car.yaml", "extends: sedan\noverrides: {chassis.mass: -3}")
    assert not graph.change("a", "configure")
    assert "car.yaml:2: overrides.chassis.mass: expected more than 0, got -3" in fleet.output
    assert graph.state("a") == "unconfigured"

    graph.set_parameter("a", "blueprint", "suv")
    graph.set_parameter("a", "level", "K")
    assert graph.change("a", "configure") and graph.change("a", "activate")
    graph.until(lambda: "a  K " in fleet.output)


def test_invalid_lifecycle_requests_are_answered_and_harm_nothing(graph):
    start_pair(graph)
    odometry = graph.listen(Odometry, "/b/odom")
    for request in ({"number": 1}, {"number": 3}, {"number": 200}, {}, {"label": "explode"}):
        assert not graph.change("b", **request)
    assert graph.state("b") == "active"
    let_time_pass(graph, odometry)


FLOOD = """
import os, time, rclpy
from std_msgs.msg import Float64
rclpy.init()
publisher = rclpy.create_node("flood").create_publisher(Float64, "/ego/throttle", 1000)
while not os.path.exists("heard"):
    publisher.publish(Float64(data=0.3))
    time.sleep(0.01)
for _ in range(300_000):
    publisher.publish(Float64(data=0.3))
"""


def test_a_flood_of_commands_leaves_no_backlog(graph):
    fleet = graph.up("single_vehicle", "--set", "rate=50", "-o", "out")
    odometry, throttle = (
        graph.listen(Odometry, "/ego/odom"),
        graph.publisher(Float64, "/ego/throttle"),
    )
    let_time_pass(graph, odometry)
    before = sum(each.memory_info().rss for each in fleet.group())
    flood = graph.start(sys.executable, "-c", FLOOD)
    graph.until(lambda: forward_speed(odometry) > 0.1)
    write("heard", "")
    graph.until(lambda: flood.poll() is not None)
    assert flood.returncode == 0
    assert sum(each.memory_info().rss for each in fleet.group()) - before < 8e6

    graph.drive(throttle, Float64(data=0.0), odometry, 4)
    assert fleet.interrupt() == 0
    log = read_log("out/ego.csv")
    assert (log["throttle"].max(), log["throttle"][-1]) == (approx(0.3), approx(0, abs=1e-3))


@pytest.mark.parametrize("ending", ["ctrl-c", "SIGINT", "SIGTERM", "SIGKILL"])
def test_no_process_is_left_behind(graph, ending):
    fleet = graph.up("single_vehicle", "-o", "out")
    graph.next(graph.listen(Clock, "/clock"))
    assert len(fleet.group()) == 2
    fleet.interrupt() if ending == "ctrl-c" else fleet.send_signal(getattr(signal, ending))
    assert fleet.wait(PATIENCE) == (-9 if ending == "SIGKILL" else 0)
    graph.until(lambda: not fleet.group())
    assert "Traceback" not in fleet.output
    with open("out/summary.json") as file:
        summary = json.load(file)
    assert (summary["status"], summary["duration"]) == (
        "interrupted",
        read_log("out/ego.csv")["t"][-1],
    )


def test_an_unreadable_terrain_ends_up_with_status_2(graph):
    write("ground.png", "not a picture")
    fleet = graph.up("hills", "--set", "terrain.file=ground.png")
    assert fleet.wait(PATIENCE) == 2
    assert "ground.png: not a readable image" in fleet.output
    assert "Traceback" not in fleet.output


def test_a_lone_vehicle_keeps_its_own_time_and_says_so(graph):
    lone = graph.start(*VEHICLE, "-p", "blueprint:=robot", "-p", "x:=3", "-p", "world_timeout:=1")
    odometry = graph.listen(Odometry, "/ego/odom")
    assert graph.next(odometry).pose.pose.position.x == 3
    assert "no /world found: keeping its own time" in lone.output
    throttle = graph.publisher(Float64, "/ego/throttle")
    graph.send_until(throttle, Float64(data=1.0), lambda: odometry[-1].twist.twist.linear.x > 1)
    assert lone.interrupt() == 0
    assert "Traceback" not in lone.output


def test_a_lone_vehicle_with_a_wrong_blueprint_waits_to_be_mended(graph):
    lone = graph.start(*VEHICLE, "-p", "blueprint:=sedna", "-p", "world_timeout:=0")
    assert graph.state("ego") == "unconfigured"
    assert "unknown blueprint 'sedna'; did you mean 'sedan'?" in lone.output
    graph.set_parameter("ego", "blueprint", "sedan")
    assert graph.change("ego", "configure") and graph.change("ego", "activate")
    assert graph.next(graph.listen(Odometry, "/ego/odom")).child_frame_id == "ego/base_link"


def test_a_lone_vehicle_takes_the_time_and_the_very_ground_of_a_world(graph):
    graph.up("hills", "--duration", 1000)
    clock, odometry = graph.listen(Clock, "/clock", 1), graph.listen(Odometry, "/guest/odom")
    keys = {"x": -20, "y": 50, "driver": "full_throttle", "world_timeout": 60}
    flags = [word for key, value in keys.items() for word in ("-p", f"{key}:={value}")]
    graph.pause()
    graph.start(*VEHICLE, "-r", "__ns:=/guest", *flags)
    graph.until(lambda: graph.node.count_publishers("/guest/odom"))
    graph.until(lambda: graph.node.count_subscribers("/clock") > 1)
    graph.meet("/guest/vehicle")
    graph.set_state(PLAYING)
    heard = graph.until(lambda: len(odometry) > 200 and odometry[-1])
    assert abs(nanoseconds(heard.header.stamp) - nanoseconds(graph.next(clock).clock)) < 60e9

    guest = {"name": "guest", "blueprint": "sedan", "start": {"x": -20, "y": 50}}
    batch = Simulation("hills", settings={"fleet": [guest | {"driver": "full_throttle"}]})
    poses = {tuple(row[1:4]) for piece in batch.record(60) for row in piece["guest"]}
    position = heard.pose.pose.position
    assert (position.x, position.y, position.z) in poses
