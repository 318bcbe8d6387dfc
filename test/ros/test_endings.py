"""How a live run ends when one of its processes gets a signal, or hangs."""

import json
import os
import signal
import time
from pathlib import Path

import psutil
import pytest

from support.bags import read_bag, scene_file
from support.endings import descendant, has_rows, is_gone, result
from support.ros import PAUSED, QUITTING, VDSIM
from vdsim_ros.ros.startup.launch_arguments import LAUNCH_ARGUMENTS

DRIVEN = {"driver": {"speed": 5}}
APART = DRIVEN | {"name": "far", "process": "apart", "start": {"y": 9}}
OUT = ("-o", "out")
# It starts a process of its own, as a controller's launch file does.
COMMAND = ("--", "sh", "-c", "sleep 601 & wait")
ALWAYS = {"expect": [{"always": {"collision": 0}}]}


def family(graph, fleet, last_word=None):
    """Wait until it drives, and give all its processes."""
    graph.until(lambda: has_rows("out/ego.csv") and (not last_word or descendant(fleet, last_word)))
    return psutil.Process(fleet.pid).children(recursive=True)


def assert_nothing_is_left(graph, fleet, processes):
    graph.until(lambda: all(map(is_gone, processes)))
    assert "Traceback" not in fleet.output


@pytest.mark.parametrize(
    ("keys", "target", "name", "status", "ending"),
    [
        ({"duration": 600}, "up", "SIGTERM", 130, "interrupted"),
        ({"duration": 600, "lockstep": True}, "group", "SIGINT", 130, "interrupted"),
        (ALWAYS, "world", "SIGHUP", 130, "interrupted"),
        ({}, "group", "SIGTERM", 130, "interrupted"),
        ({}, "world", "SIGKILL", 3, "failed"),
        ({"duration": 600}, "group", "SIGKILL", -9, "running"),
    ],
)
def test_a_signal_fails_a_run_that_had_something_to_show(graph, keys, target, name, status, ending):
    fleet = graph.scene({} if "lockstep" in keys else DRIVEN, flags=(*OUT, *COMMAND), **keys)
    graph.until(lambda: descendant(fleet, "601"))
    processes = psutil.Process(fleet.pid).children(recursive=True)
    pids = {"up": fleet.pid, "group": -fleet.pid, "world": processes[0].pid}
    os.kill(pids[target], getattr(signal, name))
    assert (fleet.ended(), result()) == (status, (ending, False))
    assert "ran to the end" not in fleet.output and "passed" not in fleet.output
    assert (f"it was interrupted by {name}" in fleet.output) == (status == 130)
    assert_nothing_is_left(graph, fleet, processes)


def test_ctrl_c_is_the_normal_end_of_an_open_run_and_says_nothing_of_its_command(graph):
    fleet = graph.scene(DRIVEN, flags=(*OUT, "--bag-format", "mcap", *COMMAND))
    processes = family(graph, fleet, "601")
    fleet.send_signal(signal.SIGINT)
    assert (fleet.ended(), result()) == (0, ("interrupted", True))
    assert "the command succeeds" not in fleet.output
    assert Path("out/bag/bag_0.mcap").exists()
    assert_nothing_is_left(graph, fleet, processes)


def test_quitting_before_the_duration_is_over_fails_a_run_with_no_expectations(graph):
    fleet = graph.scene(DRIVEN, duration=600, flags=OUT)
    family(graph, fleet)
    graph.set_state(QUITTING)
    assert (fleet.ended(), result()) == (1, ("interrupted", False))


def test_killing_up_fails_even_an_open_run_and_ends_a_worker_that_hangs(graph):
    fleet = graph.scene(DRIVEN, APART, flags=OUT)
    processes = family(graph, fleet)
    descendant(fleet, "apart").suspend()
    fleet.kill()
    assert_nothing_is_left(graph, fleet, processes)
    assert (fleet.ended(), result()) == (-9, ("interrupted", False))


@pytest.mark.parametrize(("keys", "status"), [({"duration": 600}, 130), ({}, 0)])
def test_ctrl_c_while_the_processes_start_leaves_no_earlier_pass(graph, vdsim, keys, status):
    assert vdsim("run", "single_vehicle", "--duration", 0.1, *OUT).status == 0
    never = {"type": "service", "name": "/nobody", "timeout": 600}  # so that it cannot begin
    fleet = graph.scene(DRIVEN, APART, terrain=never, flags=(*OUT, "--overwrite"), **keys)
    graph.until(lambda: descendant(fleet, "apart"))
    processes = psutil.Process(fleet.pid).children()
    assert (fleet.interrupt(), result()) == (status, ("interrupted", False))
    assert_nothing_is_left(graph, fleet, processes)


def test_the_process_that_the_launch_file_starts_fails_when_interrupted(graph, vdsim):
    given = {name: default for name, (default, _) in LAUNCH_ARGUMENTS.items()}
    given |= {"scene": str(scene_file(DRIVEN)), "duration": "600", "output": "out"}
    (planned,) = json.loads(vdsim("plan", json.dumps(given)).out)
    world = graph.start(*VDSIM, *planned["arguments"], "--ros-args")
    family(graph, world)
    assert (world.interrupt(), result()) == (130, ("interrupted", False))


@pytest.mark.parametrize("driving", [False, True], ids=["starting", "driving"])
def test_a_worker_that_hangs_ends_a_run_that_has_a_duration(graph, driving):
    fleet = graph.scene(DRIVEN, APART, duration=600, flags=OUT)
    worker = graph.until(lambda: descendant(fleet, "apart"))
    processes = family(graph, fleet) if driving else [worker]
    worker.suspend()
    assert (fleet.ended(), result()) == (3, ("failed", False))
    assert "process apart has died or hung at t = " in fleet.output
    assert "with far: it has been stopped by a signal" in fleet.output
    assert_nothing_is_left(graph, fleet, processes)


def test_a_bag_writer_that_hangs_is_reported_even_while_paused(graph):
    fleet = graph.scene(DRIVEN, flags=(*OUT, "--bag"))
    processes = family(graph, fleet)
    graph.set_state(PAUSED)
    descendant(fleet, "out/bag").suspend()
    assert (fleet.ended(), result()) == (3, ("failed", False))
    assert "error: out/bag: its writer has hung" in fleet.output
    assert read_bag("out/bag")["/clock"]
    assert_nothing_is_left(graph, fleet, processes)


def test_ctrl_c_ends_a_run_in_which_everything_hangs(graph):
    fleet = graph.scene(DRIVEN, APART, duration=600, flags=(*OUT, "--bag", *COMMAND))
    processes = family(graph, fleet, "601")
    for each in processes:
        each.suspend()
    assert (fleet.interrupt(), result()) == (3, ("failed", False))  # for the bag's writer
    assert_nothing_is_left(graph, fleet, processes)


def test_ctrl_z_and_fg_are_no_hang(graph):
    fleet = graph.scene(DRIVEN, APART, flags=(*OUT, "--bag", "--realtime-factor", 0))
    family(graph, fleet)
    os.killpg(fleet.pid, signal.SIGSTOP)
    time.sleep(4)  # longer than a process alone may be stopped
    size = Path("out/far.csv").stat().st_size
    os.killpg(fleet.pid, signal.SIGCONT)
    graph.until(lambda: Path("out/far.csv").stat().st_size > size + 500_000)
    assert (fleet.interrupt(), result()) == (0, ("interrupted", True)), fleet.output
