"""Sweeps that start a real controller for each case."""

import json
import re
import shlex
import shutil
import signal
import sys
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest

from support.command_sweeps import (
    CIRCLE,
    ESCAPE,
    PATIENT,
    has_ended,
    rows,
    small_sweep,
    sweep,
    until,
    words_of,
)
from support.commands import write
from support.driving import ROOT
from support.endings import is_gone, said, started, while_it_runs
from support.processes import PATIENCE
from vdsim_ros.ros.startup.domains import DOMAINS, claim_domain

# This program asks one of the world's services for something, again and again.
CALLER = """
    import sys, rclpy
    from simulation_interfaces.srv import SetSimulationState as Service
    rclpy.init()
    node, request = rclpy.create_node("caller"), Service.Request()
    request.state.state = int(sys.argv[1])
    client = node.create_client(Service, "/world/set_simulation_state")
    while True:
        rclpy.spin_until_future_complete(node, client.call_async(request), timeout_sec=0.2)
"""
# This one resets the simulation in place of each answer.
RESETTER = """
    import rclpy
    from geometry_msgs.msg import Twist
    from nav_msgs.msg import Odometry
    from simulation_interfaces.srv import ResetSimulation as Service
    rclpy.init()
    node = rclpy.create_node("resetter")
    client = node.create_client(Service, "/world/reset_simulation")
    client.wait_for_service()
    reset = lambda odometry: client.call_async(Service.Request())
    node.create_subscription(Odometry, "/ego/odom", reset, 1)
    node.create_publisher(Twist, "/ego/cmd_vel", 1)
    rclpy.spin(node)
"""


def test_the_emergency_brake_fails_on_snow_alone_and_that_run_is_kept(vdsim, monkeypatch):
    example = sys.executable, ROOT / "examples" / "emergency_brake.py"
    flags = "--grid", "terrain.mu=0.3,1", "--metric", "min:gap", "--set", f"lockstep={PATIENT}"
    assert sweep("lead_brakes", *flags, "--duration", 7.5, "-o", "out", "--", *example) == 1, said()
    snow, dry = rows()
    assert (snow["verdict"], dry["verdict"]) == ("failed", "passed")
    assert float(snow["impact_speed"]) > 5 and float(dry["min:gap"]) == float(dry["min_gap"]) > 1
    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    assert [[child.tag for child in test] for test in suite] == [["failure"], []]
    assert [each.name for each in Path("out/failed").iterdir()] == ["case_1"]
    links = re.findall(r'href="\./failed/case_1/([^"]*)"', Path("out/report.html").read_text())
    assert links == ["report.html", "report.html", "output.log", "bag"]
    assert all(Path("out/failed/case_1", link).exists() for link in links)
    assert vdsim("replay", "out/failed/case_1", "--tolerance", 0).status == 0
    words = shlex.split(vdsim("sweep", "--open", "out", 1).out)
    assert words[:4] == ["vdsim", "up", "lead_brakes", "--lockstep"]
    assert words[-5:] == ["--set", "terrain.mu=0.3", "--", *map(str, example)]

    domain, lock = claim_domain()
    monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
    with lock, started("up", "-o", "alone", *words[2:]) as process:
        assert process.wait(PATIENCE) == 1, said()
    for name in ("ego.csv", "actors.csv", "summary.json"):
        assert Path("alone", name).read_bytes() == Path("out/failed/case_1", name).read_bytes()
    alone = json.loads(Path("alone/summary.json").read_text())["vehicles"]["ego"]
    assert float(snow["distance"]) == alone["distance"]


def test_cases_at_once_have_their_own_domains_and_the_same_table(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(DOMAINS[0]))
    flags = "--grid", "start.speed=1,2", "--metric", "rms:yaw_rate", "--threads"
    assert sweep(*small_sweep(f"{ESCAPE}\n{CIRCLE}", *flags, 2)) == 0, said()
    together = rows()
    assert len({str(DOMAINS[0]), *words_of("domains")}) == 3
    assert sweep(*small_sweep(f"{ESCAPE}\n{CIRCLE}", *flags, 1)) == 0, said()
    assert rows() == together and together[0]["distance"] != together[1]["distance"]
    assert [has_ended(pid) for pid in words_of("children")] == [True] * 4
    assert not Path("out/failed").exists()
    assert sweep(*small_sweep("exit 1", *flags, 1, "--resume")) == 0
    assert "(2 known already)" in said() and rows() == together


def test_the_flags_for_logs_and_bags_reach_a_kept_run(vdsim):
    flags = (
        "--log-format=parquet",
        "--bag-format=mcap",
        "--exclude-topic=odom",
        "--metric=max:t",
        "--grid=start.speed=1",
    )
    failing = "--set", "expect=[{always: {speed: {min: 50}}}]"
    assert sweep(*small_sweep(CIRCLE, *flags, *failing)) == 1, said()
    assert float(rows()[0]["max:t"]) == 0.4
    kept = Path("out/failed/case_1")
    assert (kept / "ego.parquet").is_dir() and (kept / "bag/bag_0.mcap").exists()
    assert "/ego/odom" not in (kept / "bag/metadata.yaml").read_text()
    assert vdsim("replay", kept).status == 0


def test_a_vehicle_in_a_further_process_gives_the_same_row():
    assert sweep(*small_sweep(CIRCLE, "--grid", "process=null,other")) == 0, said()
    here, there = rows()
    assert here["distance"] == there["distance"] != "0.0"


@pytest.mark.skipif(
    not (find_spec("launch") and find_spec("launch_xml") and shutil.which("ros2")),
    reason="ROS launch is not installed",
)
def test_a_ros2_launch_drives_each_case_and_leaves_no_node():
    write("node.sh", f"#!/bin/sh\necho $$ >> children\nexec {CIRCLE}\n").chmod(0o755)
    write("stack.launch.xml", '<launch><executable cmd="./node.sh"/></launch>')
    arguments = small_sweep("", "--grid", "start.speed=1,2")[:-1]
    assert sweep(*arguments, "ros2", "launch", "stack.launch.xml") == 0, said()
    assert [has_ended(pid) for pid in words_of("children")] == [True] * 2


def test_a_controller_that_misbehaves_and_a_simulator_that_crashes_fail_their_own_cases():
    python = f"exec {shlex.quote(sys.executable)}"
    caller = f"{python} {write('caller.py', CALLER)}"
    # The script's parent is the case's simulator, whose own parent is the warm process.
    warm = "$(cut -d ' ' -f 4 /proc/$PPID/stat)"
    cases = [
        ("echo my last words; exit 7", "", "failed", "`./stack.sh` exited with status 7"),
        ("kill -SEGV $$", "", "failed", "`./stack.sh` was ended by SIGSEGV"),
        (f"{CIRCLE} & exit 0", "", "failed", "status 0 by t = 0 s, before the run's end"),
        (f"exec {CIRCLE.replace(' 0 ', ' 1e6 ')}", "timeout", "error", "an answer on /ego/cmd_vel"),
        ("sleep 600", "start_timeout", "error", "a controller that publishes /ego/cmd_vel"),
        (f"{caller} 2", "timeout", "error", "the simulation is paused"),
        (f"{caller} 3", "", "error", "the simulation was told to quit"),
        (f"{python} {write('resetter.py', RESETTER)}", "", "error", "time was reset so often"),
        ("kill -KILL $PPID; sleep 600", "", "error", "the simulator was ended by SIGKILL"),
        (f"kill -KILL {warm}; sleep 600", "", "error", "process was ended by SIGKILL"),
        (f"exec {CIRCLE}", "", "passed", ""),
    ]
    scripts, short_limits, verdicts, causes = zip(*cases, strict=True)
    choices = "\n".join(f"{number}) {each};;" for number, each in enumerate(scripts, 1))
    script = f"{ESCAPE}\necho $$ >> children\ncase $(wc -l < domains) in\n{choices}\nesac"
    # Cases that are alike would be run only once, so each has its own long limits.
    limits = [
        {key: 0.2 if key == short else PATIENCE + number for key in ("timeout", "start_timeout")}
        for number, short in enumerate(short_limits)
    ]
    flags = "--grid", f"lockstep={json.dumps(limits)}", "--threads", 1
    assert sweep(*small_sweep(f"ulimit -c 0\n{script}", *flags)) == 3, said()
    assert tuple(row["verdict"] for row in rows()) == verdicts
    for row, cause in zip(rows(), causes, strict=True):
        assert cause in row["message"]
    assert "my last words" in Path("out/failed/case_1/output.log").read_text()
    assert Path("out/failed/case_1/report.html").stat().st_size
    assert len(list(Path("out/failed").iterdir())) == len(cases) - 1
    assert all(map(has_ended, words_of("children")))


def test_a_killed_sweep_leaves_no_process_even_of_a_command_that_ignores_signals():
    script = f"{ESCAPE}\ntrap '' INT TERM; echo $$ >> children; sleep 600"
    with started("sweep", *small_sweep(script)) as process:
        while_it_runs(process, lambda: len(words_of("children")) == 2)
        descendants = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert set(words_of("children")) < {str(each.pid) for each in descendants}
    until(lambda: all(map(is_gone, descendants)))
    assert not list(Path("out/failed").iterdir())


def test_ros_arguments_are_refused(vdsim):
    outcome = vdsim("sweep", "lead_brakes", "--ros-args", "-r", "__ns:=/left", "--", "true")
    assert (outcome.status, "--ros-args: a sweep takes none" in outcome.err) == (2, True)


def test_an_unattended_run_needs_lockstep(vdsim):
    outcome = vdsim("up", "lead_brakes", "--unattended", "--", "true")
    assert (outcome.status, "--unattended needs lockstep" in outcome.err) == (2, True)


def test_ctrl_c_ends_every_child_and_leaves_no_earlier_verdict_to_resume():
    assert sweep(*small_sweep("exit 7")) == 1, said()
    with started("sweep", *small_sweep(f"{ESCAPE}\necho $$ >> children; sleep 600")) as process:
        while_it_runs(process, lambda: len(words_of("children")) == 2)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
    assert all(map(has_ended, words_of("children"))) and not Path("out/failed").exists()
    assert sweep(*small_sweep("exit 8", "--resume")) == 1
    assert "exited with status 8" in rows()[0]["message"]
