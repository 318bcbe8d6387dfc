"""Lockstep, fleets in several processes, a test's own command, and the examples."""

import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan
from std_msgs.msg import String

from support.commands import read_log
from support.driving import ROOT
from support.ros import (
    LATCHED,
    LOCKSTEP_TIMEOUT,
    PAUSED,
    PLAYING,
    QUITTING,
    forward_speed,
    nanoseconds,
)

SMALL = {"blueprint": "f1tenth", "commands": "twist", "start": {"y": -0.3}}
EXAMPLES = ROOT / "examples"


def controller(trigger, delay, *names):
    return "--", sys.executable, ROOT / "test/support/controller.py", trigger, delay, *names


def test_five_laps_under_random_delays_have_the_same_bits(graph):
    logs = set()
    for run, trigger in enumerate(["odometry"] * 3 + ["timer"] * 2):
        flags = ("-o", f"run{run}", *controller(trigger, 0.02, "ego"))
        fleet = graph.scene(SMALL, lockstep={"period": 0.04}, duration=5, flags=flags)
        assert fleet.ended() == 0, fleet.output
        logs.add(Path(f"run{run}/ego.csv").read_bytes())
    assert len(logs) == 1
    log = read_log("run0/ego.csv")
    assert log["yaw"][-1] > 6.3
    assert log["throttle"][2] == 0 < log["throttle"][3]  # the first answer acts from one period on


def test_lockstep_begins_only_when_the_controller_responds(graph):
    graph.env["DEAF_FOR"] = "3"
    flags = controller("odometry", 0, "ego")
    fleet = graph.scene(SMALL, lockstep={"timeout": 2}, duration=0.1, flags=flags)
    assert fleet.ended() == 0, fleet.output


def test_a_fleet_in_one_process_and_in_three_has_the_same_bits(graph):
    def run(folder, *processes):
        parked = {
            "name": "parked",
            "blueprint": "robot",
            "level": "L3",
            "start": {"x": 2, "y": 2.5},
        }
        parked |= {"driver": {"speed": 0.1}, "sensors": [{"type": "lidar", "noise": 0.01}]}
        other = SMALL | {
            "name": "other",
            "start": {"x": -0.1, "y": 4, "yaw": 3},
            "on_collision": "stop",
        }
        entries = [
            entry | {"process": each}
            for entry, each in zip((SMALL, other, parked), processes, strict=True)
        ]
        scans = graph.listen(LaserScan, "/parked/scan")
        fleet = graph.scene(
            *entries, lockstep=True, duration=5, terrain={"roughness": "B"}, flags=("-o", folder)
        )
        graph.until(lambda: graph.node.count_publishers("/parked/scan"))
        graph.meet("/parked/vehicle")
        assert graph.state("parked") == "active"
        driver = graph.start(*controller("odometry", 0.002, "ego", "other")[1:])
        graph.until(lambda: fleet.poll() is not None)
        driver.interrupt()
        graph.until(lambda: not graph.node.count_publishers("/parked/scan"))
        graph.catch_up()
        assert fleet.returncode == 0, fleet.output
        logs = [path.read_bytes() for path in sorted(Path(folder).glob("*.csv"))]
        return logs, {nanoseconds(each.header.stamp): each.ranges for each in scans}

    together, apart = run("one", None, None, None), run("three", None, "left", "right")
    assert together[0] == apart[0]
    assert (
        read_log("three/other.csv")["speed"][-1],
        read_log("three/parked.csv")["collision"].max(),
    ) == (0, 1)
    stamps = together[1].keys() & apart[1].keys()
    assert len(stamps) > 30
    assert all(together[1][stamp] == apart[1][stamp] for stamp in stamps)
    assert min(apart[1][max(stamps)]) < 2


def test_orders_that_come_twice_or_are_pushed_out_by_old_ones_change_no_bit(graph, vdsim):
    echoes, heard = graph.node.create_publisher(String, "/world/_orders", LATCHED), []

    def echo(order):
        if (number := json.loads(order.data)["number"]) % 5 == 0 and number not in heard:
            heard.append(number)
            echoes.publish(order)

    graph.node.create_subscription(String, "/world/_orders", echo, LATCHED)
    entry = {"process": "other", "driver": {"speed": 5, "steer": 0.1}}
    fleet = graph.scene(entry, flags=("-o", "apart"))
    graph.until(lambda: len(heard) > 40)
    assert fleet.interrupt() == 0, fleet.output
    seconds = read_log("apart/ego.csv")["t"][-1]
    assert vdsim("run", "scene_0.yaml", "--duration", seconds, "-o", "alone").status == 0
    assert Path("apart/ego.csv").read_bytes() == Path("alone/ego.csv").read_bytes()


def test_a_process_that_dies_is_reported_and_the_rest_drive_on(graph):
    entries = [
        {"name": name, "process": name, "start": {"y": y}} for name, y in (("a", 0), ("b", 9))
    ]
    fleet = graph.scene(*entries, flags=("-o", "out"))
    ours, theirs = graph.listen(Odometry, "/a/odom"), graph.listen(Odometry, "/b/odom")
    graph.until(lambda: ours and theirs)
    assert graph.set_state(PAUSED) == graph.world("delete_entity", entity="b").result.result == 1
    assert (
        graph.world("spawn_entity", name="c", uri="robot").result.result
        == graph.set_state(PLAYING)
        == 1
    )
    others = graph.listen(Odometry, "/c/odom")
    next(each for each in fleet.group() if each.cmdline()[-1] == "a").kill()
    graph.until(lambda: "process a has died" in fleet.output)
    graph.catch_up()
    graph.next(others)
    assert fleet.interrupt() == 3
    assert json.loads(Path("out/summary.json").read_text())["status"] == "failed"


@pytest.mark.parametrize(
    ("kind", "qos", "cause"),
    [
        (None, 1, "start_timeout of 4 s: ego waits for a controller that publishes /ego/cmd_vel"),
        (Twist, 1, "timeout of 1 s: ego waits for an answer on /ego/cmd_vel"),
        (Twist, qos_profile_sensor_data, "tester publishes /ego/cmd_vel best effort"),
        (TwistStamped, 1, "as geometry_msgs/msg/TwistStamped, not geometry_msgs/msg/Twist"),
    ],
)
def test_a_silent_controller_is_named_and_fails_the_run(graph, kind, qos, cause):
    lockstep = {"timeout": 1, "start_timeout": 60 if kind else 4}
    fleet = graph.scene(SMALL, lockstep=lockstep, flags=("-o", "out"))
    graph.listen(Odometry, "/ego/odom")
    if kind:
        graph.node.create_publisher(kind, "/ego/cmd_vel", qos)
    if (kind, qos) != (Twist, 1):  # lockstep takes 5 s to give up greeting a node that never spins
        graph.until(lambda: fleet.poll() is not None)
    assert fleet.ended() == 3
    assert cause in fleet.output
    assert cause in ElementTree.parse("out/junit.xml").find("*/*/error").get("message")


@pytest.mark.parametrize("status", [0, 7])
def test_the_commands_end_ends_an_open_run_and_its_failure_is_the_runs(graph, status):
    fleet = graph.scene({}, flags=("--", "sh", "-c", f"sleep 600 & exit {status}", "--ros-args"))
    assert fleet.ended() == bool(status)
    assert f"exited with status {status}" in fleet.output


def test_a_command_that_ignores_signals_ends_with_the_scene(graph):
    script = "trap '' INT TERM; echo $$ > pid; sleep 600"
    fleet = graph.scene({}, flags=("--", "sh", "-c", script))
    graph.until(Path("pid").exists)
    graph.set_state(QUITTING)
    assert fleet.ended() == 0
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), signal.SIGCONT)


def test_a_command_that_does_not_exist_is_refused(vdsim):
    outcome = vdsim("up", "single_vehicle", "--", "no_such_controller")
    assert outcome.status == 2
    assert "no_such_controller: no such program" in outcome.err


@pytest.mark.parametrize(
    ("gain", "status", "words"), [(0.8, 0, "passed  ego: laps 1"), (-0.8, 1, "hit the map at t = ")]
)
def test_the_wall_follower_laps_and_with_its_gain_flipped_hits_the_wall(graph, gain, status, words):
    follower = (sys.executable, EXAMPLES / "wall_follower.py", "--ros-args", "-p", f"gain:={gain}")
    patient = "--set", f"lockstep.timeout={LOCKSTEP_TIMEOUT}"
    fleet = graph.up(EXAMPLES / "wall_follower.yaml", *patient, "--", *follower)
    assert fleet.ended() == status, fleet.output
    assert words in fleet.output


def test_the_example_of_a_pytest_passes(graph):
    case = f"{EXAMPLES}/test_controller.py::test_pure_pursuit_laps_within_its_lane[0.7]"
    tests = graph.start(
        sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--basetemp", "scratch", case
    )
    assert tests.ended() == 0, tests.output


def test_the_keyboard_drives(graph):
    graph.scene({})
    odometry, (keys, terminal) = graph.listen(Odometry, "/ego/odom"), pty.openpty()
    command = [sys.executable, EXAMPLES / "keyboard.py"]
    with subprocess.Popen(command, stdin=terminal, env=graph.env) as keyboard:
        try:
            graph.until(lambda: graph.node.count_publishers("/ego/gear"))
            os.write(keys, b"wwwwwaa")
            graph.until(
                lambda: forward_speed(odometry) > 1 and odometry[-1].twist.twist.angular.z > 0.02
            )
        finally:
            os.write(keys, b"q")
    assert keyboard.returncode == 0
