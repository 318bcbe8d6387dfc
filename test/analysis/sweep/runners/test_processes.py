"""Sweeps whose cases move from threads to worker processes."""

from contextlib import closing
from pathlib import Path

import psutil
import pytest

from support.command_sweeps import until
from support.commands import write
from support.endings import is_gone
from vdsim_ros.analysis.sweep.case import ERROR, run_case
from vdsim_ros.analysis.sweep.metrics import parse_metric
from vdsim_ros.analysis.sweep.portable_case import CasePacker
from vdsim_ros.analysis.sweep.runners import processes
from vdsim_ros.analysis.sweep.runners.threads import Threads
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.spec.scene.resolve import load_scene

SCENE = """
    duration: 1
    obstacles: [{box: {x: 10, y: 0, length: 1, width: 1}}]
    fleet: [{name: ego, blueprint: sedan, driver: {speed: 10, start_speed: 10}}]
    expect: [{always: {collision: 0}}]
"""
METRICS = [parse_metric("rms:yaw_rate")]


def scene_with(**settings):
    return load_scene("scene.yaml", Options(settings=settings))


def submit(runner, scene):
    return runner.submit(scene, CasePacker().pack(scene), METRICS)


def workers():
    children = (each for each in psutil.Process().children() if not is_gone(each))
    return [each for each in children if processes.__name__ in " ".join(each.cmdline())]


@pytest.fixture
def runner(monkeypatch):
    """Yield a runner whose two processes are ready, and whose threads can no longer run a case."""
    write("scene.yaml", SCENE)
    monkeypatch.setattr(processes, "cores", lambda: 2)
    monkeypatch.setattr(processes, "_WINDOW", 0)
    with closing(processes.ThreadsOrProcesses(2)) as runner:
        while not workers():  # one case at a time leaves a core idle
            submit(runner, scene_with()).result()
        until(lambda: all(each.has_started() for each in runner._processes))
        monkeypatch.setattr(Threads, "_run", None)
        yield runner
    assert not workers()


def test_processes_give_the_results_of_threads_and_a_crash_costs_one_case(runner):
    changes = [{"driver.steer": steer} for steer in (0, 0.2, 0.3)]
    scenes = [scene_with(**each) for each in [*changes, {"tire.spin_inertia": 1e-12}]]
    expected = [run_case(scene, METRICS, lambda: False) for scene in scenes]
    assert [each.verdict for each in expected] == ["failed", "passed", "passed", "error"]
    assert "ego hit" in expected[0].message and "scene.yaml:" in expected[3].message
    assert [each.result() for each in [submit(runner, scene) for scene in scenes]] == expected

    endless = [submit(runner, scene_with(duration=1e6)) for _ in range(2)]
    until(lambda: not runner._idle)
    workers()[0].kill()
    until(lambda: any(each.done() for each in endless))
    (crashed,) = [each.result() for each in endless if each.done()]
    assert (crashed.verdict, crashed.message) == (
        ERROR,
        "the simulator's process was ended by SIGKILL",
    )
    assert len(workers()) == 1
    submit(runner, scenes[0])
    assert len(workers()) == 2


def test_a_small_sweep_starts_no_process(vdsim, monkeypatch):
    monkeypatch.setattr(processes, "CaseProcess", None)
    write("scene.yaml", SCENE)
    assert vdsim("sweep", "scene.yaml", "--grid", "driver.steer=0.2,0.3", "-o", "out").status == 0
    assert Path("out/results.csv").read_text().count("passed") == 2
