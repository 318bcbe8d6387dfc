"""A command that is interrupted, is killed or hangs never leaves a result that reads as passed."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from support.bags import read_bag, record, scene_file
from support.endings import descendant, has_rows, is_gone, result, said, started, while_it_runs
from vdsim_ros import Experiment, Simulation
from vdsim_ros.runs.run import Run
from vdsim_ros.topics import processes
from vdsim_ros.topics.processes import Watchdog

NO_COLLISION = [{"always": {"collision": 0}}]
DRIVEN = {"driver": {"speed": 5}}


@pytest.mark.parametrize(
    ("name", "expect"), [("SIGINT", []), ("SIGTERM", NO_COLLISION), ("SIGHUP", NO_COLLISION)]
)
def test_a_signal_fails_a_run_whose_length_is_its_maneuvers(name, expect):
    scene = scene_file({"driver": {"speed": 5, "duration": 1e5}}, expect=expect)
    with started("run", scene, "-o", "out") as process:
        while_it_runs(process, lambda: has_rows("out/ego.csv"))
        process.send_signal(getattr(signal, name))
        assert process.wait() == 130
    assert result() == ("interrupted", False)
    assert f"FAILED  runs to its end: it was interrupted by {name} at t = " in said()
    assert "passed" not in said()


@pytest.mark.parametrize(
    ("number", "status", "ending"),
    [(signal.SIGKILL, -9, "running"), (signal.SIGTERM, 130, "interrupted")],
)
def test_a_run_that_ends_while_it_starts_leaves_no_earlier_pass(vdsim, number, status, ending):
    command = "run", scene_file(DRIVEN, expect=NO_COLLISION), "-o", "out", "--overwrite"
    assert (vdsim(*command, "--duration", 1).status, result()) == (0, ("finished", True))
    with started(*command, "--duration", 1e5) as process:
        maps = Path(f"/proc/{process.pid}/maps")
        while_it_runs(process, lambda: "llvmlite" in maps.read_text())
        process.send_signal(number)
        assert process.wait() == status
    assert result() == (ending, False) and "Traceback" not in said()
    assert (vdsim(*command, "--duration", 1).status, result()) == (0, ("finished", True))


def test_input_that_is_refused_leaves_the_earlier_run_as_it_was(vdsim):
    command = "run", "single_vehicle", "-o", "out", "--overwrite", "--duration", 1
    assert vdsim(*command).status == 0
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    assert vdsim(*command, "--set", "chassis.mass=-1").status == 2
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_a_run_that_is_still_going_has_not_passed():
    with Run(Simulation("single_vehicle"), Path("out")):
        assert result() == ("running", False)
    assert result() == ("finished", True)


@pytest.mark.parametrize(
    ("error", "ending"), [(KeyboardInterrupt, "interrupted"), (MemoryError, "failed")]
)
def test_an_exception_without_words_fails_the_run(error, ending):
    with pytest.raises(error), Run(Simulation("single_vehicle"), Path("out")):
        raise error
    assert result() == (ending, False)


def test_a_signal_while_the_results_are_written_changes_none_of_them(vdsim, monkeypatch):
    figures = Run.figures
    monkeypatch.setattr(Run, "figures", lambda run: signal.raise_signal(2) or figures(run))
    outcome = vdsim("run", "single_vehicle", "--duration", 1, "-o", "out", "--bag-format", "mcap")
    assert (outcome.status, result()) == (0, ("finished", True))
    assert len(read_bag("out/bag")["/clock"]) == 201


def test_an_interrupted_replay_does_not_find_the_states_equal(vdsim, monkeypatch):
    record(scene_file(DRIVEN), 50, {})
    row = Run.row
    monkeypatch.setattr(Run, "row", lambda *given: signal.raise_signal(15) or row(*given))
    outcome = vdsim("replay", "out", "-o", "again")
    assert (outcome.status, result("again")) == (130, ("interrupted", False))
    assert "no result: it was interrupted" in outcome.out and "no difference" not in outcome.out


def test_the_replay_of_a_run_that_was_cut_short_decides_no_expectation(vdsim):
    record(scene_file(DRIVEN, duration=600, expect=NO_COLLISION), 50, {})
    assert "before it was decided" in vdsim("replay", "out", "-o", "again").out
    assert result("again") == ("finished", False)


@pytest.mark.parametrize(
    ("command", "first", "second", "files"),
    [
        (
            ("sweep", "hills", "--grid", "terrain.mu=0.9,1", "-o", "out", "--duration"),
            0.1,
            1e5,
            ("results.csv", "report.html"),
        ),
        (
            ("validate", "sedan", "--level", "L1", "-o", "out", "--overwrite", "--test"),
            "step",
            "avoidance",
            ("validation.json", "validation.html"),
        ),
    ],
    ids=["sweep", "validate"],
)
def test_a_study_that_is_ended_leaves_no_earlier_results(vdsim, command, first, second, files):
    def present():
        return [name for name in files if Path("out", name).exists()]

    assert vdsim(*command, first).status == 0
    assert (vdsim(*command, "0").status, present()) == (2, list(files))
    with started(*command, second) as process:
        while_it_runs(process, lambda: not present())
        process.terminate()
        assert process.wait() == 130
    assert not present() and "Traceback" not in said()


def test_an_interrupted_experiment_gives_no_result(monkeypatch):
    move = Simulation.move

    def interrupted(simulation, *arguments):
        if simulation.ticks:
            raise KeyboardInterrupt
        return move(simulation, *arguments)

    monkeypatch.setattr(Simulation, "move", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Experiment().duration(600).run()


STUCK = """
import ctypes
from vdsim_ros.cli import interrupts
interrupts._STUCK_TIMEOUT = 0.3
with interrupts.interruptible():
    interrupts.Stop()
    lock, system = ctypes.create_string_buffer(256), ctypes.CDLL(None)
    system.pthread_mutex_lock(lock)
    print(flush=True)
    system.pthread_mutex_lock(lock)
"""


def test_ctrl_c_ends_a_command_that_hangs_in_foreign_code():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", STUCK], **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert b"error: interrupted, and then stuck" in process.communicate()[1]
    assert process.returncode == 130


@pytest.mark.parametrize(
    ("number", "cause"),
    [
        (signal.SIGSTOP, "its writer has hung: it has been stopped by a signal"),
        (signal.SIGINT, "its writer ended with SIGINT"),
    ],
)
@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
def test_a_bag_writer_that_hangs_or_ends_fails_the_run_and_the_bag_is_readable(
    number, cause, storage
):
    flags = "--duration", 1e5, "--bag-format", storage, "-o", "out"
    with started("run", scene_file(DRIVEN), *flags) as process:
        while_it_runs(process, lambda: has_rows("out/ego.csv"))
        (writer := descendant(process, "out/bag")).send_signal(number)
        assert process.wait() == 3
    assert f"error: out/bag: {cause}" in said() and "Traceback" not in said()
    assert result() == ("failed", False) and is_gone(writer)
    assert read_bag("out/bag")["/clock"]


@pytest.fixture
def helper():
    """Starts a shell script, to be watched."""
    children = []

    def start(script):
        children.append(subprocess.Popen(["sh", "-c", script]))
        return psutil.Process(children[-1].pid)

    yield start
    for child in children:
        child.kill()
        child.wait()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("exit", "it has ended"),
        ("kill -STOP $$", "it has been stopped by a signal"),
        ("exec sleep 600", "it sleeps, and does not answer"),
        ("while :; do :; done", "it computes, but does not answer"),
    ],
)
def test_each_way_to_hang_is_named(helper, monkeypatch, script, cause):
    monkeypatch.setattr(processes, "_STILL_LIMIT", 0.2)
    watchdog = Watchdog(helper(script).pid, asleep=0.5, busy=0.1)
    while not (found := watchdog.hang()):
        time.sleep(0.02)
    assert found == cause


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's idle priority")
def test_a_process_that_is_starved_does_not_hang(helper):
    greedy, starved = (helper("while :; do :; done") for _ in range(2))
    for each in (greedy, starved):
        each.cpu_affinity([min(os.sched_getaffinity(0))])
    os.sched_setscheduler(starved.pid, os.SCHED_IDLE, os.sched_param(0))
    watchdog = Watchdog(starved.pid, asleep=0.3, busy=0.3)
    for _ in range(20):
        time.sleep(0.06)
        assert watchdog.hang() is None


def test_time_in_which_the_watcher_did_not_run_does_not_count(helper):
    watchdog = Watchdog(helper("exec sleep 600").pid, asleep=0.4)
    time.sleep(0.8)
    assert watchdog.hang() is None


def test_an_interrupt_within_generated_code_leaves_the_exit_status_alone():
    """Importing runs such code for every dataclass and named tuple."""
    Path("program.py").write_text(
        "import signal\n"
        "from vdsim_ros.cli.interrupts import interruptible\n"
        "with interruptible():\n"
        "    exec('signal.raise_signal(signal.SIGTERM)')\n"
    )
    assert subprocess.run([sys.executable, "-m", "program"], check=False).returncode == 130
