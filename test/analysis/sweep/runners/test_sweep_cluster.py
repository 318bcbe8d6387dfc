"""`vdsim sweep` on a real Dask scheduler, with worker processes on loopback."""

import json
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from support.busy_roads import at, event, flyover
from support.command_sweeps import CIRCLE, ESCAPE, has_ended, rows, small_sweep, until, words_of
from support.commands import write
from support.driving import ROOT
from support.fmu import build_fmu
from vdsim_ros.analysis.sweep.runners import cluster

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
SCENE = """
    duration: 0.3
    terrain: {type: heightmap, file: bumps.npy, resolution: 2}
    fleet:
      - {name: ego, blueprint: my_car.yaml, track: line.csv, start: {speed: 10},
         driver: {speed: 10, steer: 0.05}}
    expect: [{finally: {yaw_rate: {max: 0.15}}}]
"""


class Farm:
    """Its processes run in a folder of their own, away from the scene."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        card = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", card)
        while not (card.exists() and card.read_text().rstrip().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(card.read_text())["address"]
        self.workers = [self.start_worker(name) for name in "ab"]

    def start_worker(self, name):
        flags = self.address, "--no-nanny", "--nthreads", "1", "--local-directory"
        return self._start("worker", *flags, self.folder / name)

    def _start(self, kind, *flags):
        command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *flags, *LOOPBACK]
        self.processes.append(subprocess.Popen(command, cwd=self.folder))
        return self.processes[-1]

    def has_run_cases(self, worker):
        return any((self.folder / worker).rglob("bumps.npy"))


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    farm = Farm(tmp_path_factory.mktemp("farm"))
    yield farm
    for process in farm.processes:
        process.kill()
        process.wait()


@pytest.fixture
def sweep(vdsim):
    heights = np.random.default_rng(0).uniform(0, 0.1, (20, 20))
    np.save("bumps.npy", heights)
    np.save("holes.npy", np.where(np.arange(20) < 15, np.nan, heights))
    write("line.csv", "x,y\n0,0\n10,0\n20,1\n")
    write("my_car.yaml", "{id: my_car, extends: sedan, overrides: {chassis.cg_height: 0.5}}")
    write("scene.yaml", SCENE)
    return lambda folder, *flags: vdsim("sweep", "scene.yaml", "-o", folder, *flags)


def finished(folder):
    path = Path(folder, "cases.jsonl")
    return path.read_bytes().count(b"\n") - 1 if path.exists() else 0


@contextmanager
def killing(process, condition):
    """Gives a list that gets the number of cases that were finished at the time."""
    moments, over = [], threading.Event()

    def watch():
        while not over.wait(0.02):
            if condition():
                process.kill()
                return moments.append(finished("remote"))

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield moments
    finally:
        over.set()
        thread.join()


def same_tables():
    return Path("local/results.csv").read_bytes() == Path("remote/results.csv").read_bytes()


def test_files_maps_and_errors_are_the_same_on_workers(sweep, farm):
    flags = ["--grid", "terrain.file=bumps.npy,holes.npy", "--grid", "blueprint=my_car.yaml,van"]
    flags += ["--set", f"map={ROOT}/config/maps/hall.yaml"]
    assert sweep("local", *flags).status == 2
    assert sweep("remote", *flags, "--scheduler", farm.address).status == 2
    assert "over a hole in" in Path("remote/results.csv").read_text()
    assert same_tables()


def test_a_file_that_each_case_generates_is_its_own_and_is_not_kept(sweep, farm):
    """Each case has a map of the same image in another place, which the vehicle hits elsewhere."""
    Image.new("L", (2, 40)).save("wall.png")
    for x in range(4, 7):
        write(f"{x}.yaml", f"{{image: wall.png, resolution: 0.5, origin: [{x}, -10, 0]}}")
    flags = "--grid", "map=4.yaml,5.yaml,6.yaml,4.yaml"
    sweep("local", *flags)
    sweep("remote", *flags, "--scheduler", farm.address)
    assert same_tables() and len({row["first_collision"] for row in rows("remote")}) == 3
    assert 1 <= len(list(farm.folder.rglob("wall.png"))) <= len(farm.workers)
    assert not list(farm.folder.rglob("*wall.png.yaml"))


def test_a_command_runs_on_workers_of_which_one_is_killed_and_a_failed_run_comes_back(vdsim, farm):
    flags = "--grid", "duration=0.2,0.4,0.6", "--set", "expect=[{finally: {t: {max: 0.5}}}]"
    scene, *_ = small_sweep(f"{ESCAPE}\necho $$ >> children; echo my words; exec {CIRCLE}")
    assert vdsim("sweep", scene, *flags, "-o", "local", "--", "./stack.sh").status == 1
    Path("children").unlink()
    remote = "-o", "remote", "--scheduler", farm.address, "--"

    def runs_a_controller():
        descendants = psutil.Process(farm.workers[0].pid).children(recursive=True)
        return {str(each.pid) for each in descendants} & set(words_of("children"))

    with killing(farm.workers[0], runs_a_controller) as moments:
        assert vdsim("sweep", scene, *flags, *remote, "./stack.sh").status == 1
    farm.workers[0] = farm.start_worker("a")
    assert moments and same_tables()
    until(lambda: all(map(has_ended, words_of("children"))))
    assert [each.name for each in Path("remote/failed").iterdir()] == ["case_3"]
    assert "my words" in Path("remote/failed/case_3/output.log").read_text()
    assert 'href="./failed/case_3/bag"' in Path("remote/report.html").read_text()
    for name in ("ego.csv", "summary.json"):
        here, there = (Path(each, "failed/case_3", name) for each in ("local", "remote"))
        assert here.read_bytes() == there.read_bytes()
    assert vdsim("replay", "remote/failed/case_3", "--tolerance", 0).status == 0
    assert not list((farm.folder / "b").rglob("vdsim-case-*"))

    outcome = vdsim("sweep", scene, *remote, "./absent.sh")
    assert outcome.status == 3 and "a worker cannot start the command: ./absent.sh" in outcome.err


def test_a_users_tire_files_are_sent_along(sweep, farm):
    shutil.copy(next((ROOT / "catalog").rglob("*.tir")), "mine.tir")
    keys = build_fmu() | {"tire.tir_path": "mine.tir", "duration": 0.05}
    flags = ["--grid", f"tire.backend=magic_formula,{keys.pop('tire.backend')}"]
    flags += [f"--set={key}={json.dumps(value)}" for key, value in keys.items()]
    assert sweep("local", *flags).status == 0
    assert sweep("remote", *flags, "--scheduler", farm.address).status == 0
    assert same_tables()
    assert any(farm.folder.rglob("mine.tir")) and any(farm.folder.rglob("tire.fmu"))


def test_roads_recordings_and_events_are_the_same_on_workers(vdsim, farm):
    """One case has an event that fails, and another has actors that start overlapping."""
    write("walk.csv", "t,x,y\n0,440,700\n2,442,700\n")
    ego = {"name": "ego", "blueprint": "sedan", "start": {"lanelet": 1, "s": 5, "speed": 10}}
    ego["driver"] = {"speed": 10}
    actors = [
        {"name": "walker", "kind": "pedestrian", "recorded": "walk.csv"},
        {"name": "above", "start": {"lanelet": 2, "s": 5}},
    ]
    events = [event("aside", at(5), {"who": "above", "lane_change": 1})]
    keys = {"duration": 1, "road": flyover(), "fleet": [ego], "actors": actors, "events": events}
    write("scene.yaml", json.dumps(keys, indent=1))
    flags = ["--grid", "aside.when.t.min=0.5,5", "--grid", "above.start.lanelet=1,2"]
    flags += ["--metric", "final:gap"]
    assert vdsim("sweep", "scene.yaml", "-o", "local", *flags).status == 2
    remote = vdsim("sweep", "scene.yaml", "-o", "remote", *flags, "--scheduler", farm.address)
    assert remote.status == 2
    table = Path("remote/results.csv").read_text()
    assert all(each in table for each in ("has no lane", "overlapping", "min_gap", ",passed,"))
    assert same_tables()
    assert any(farm.folder.rglob("lanelet2_map.osm")) and any(farm.folder.rglob("walk.csv"))


def test_a_worker_that_hangs_is_named(farm, caplog, monkeypatch):
    monkeypatch.setattr(cluster, "_SILENT_POLLS", 1)
    with closing(cluster.Cluster(farm.address)) as workers:
        while workers.capacity() < 2 * cluster._CASES_PER_THREAD:
            time.sleep(0.05)
        farm.workers[1].send_signal(signal.SIGSTOP)
        try:
            for _ in range(600):
                if "is silent" not in caplog.text and workers.capacity():
                    time.sleep(0.1)
        finally:
            farm.workers[1].send_signal(signal.SIGCONT)
    assert "the Dask worker tcp://127.0.0.1" in caplog.text


def test_a_thousand_cases_give_the_same_table_although_a_worker_is_killed(sweep, farm):
    flags = ["--grid", "terrain.mu=0.4:1:4", "--samples", 250, "--metric", "rms:cg_ay"]
    flags += ["--random", "chassis.mass=1500+-100", "--random", "driver.steer_deg=1:6"]
    assert sweep("local", *flags).status == 1

    def midway():
        return finished("remote") >= 400 and farm.has_run_cases("a") and farm.has_run_cases("b")

    with killing(farm.workers[0], midway) as moments:
        outcome = sweep("remote", *flags, "--scheduler", farm.address)
    assert (outcome.status, finished("remote")) == (1, 1000)
    assert 400 <= moments[0] < 950
    assert same_tables()


def test_finished_cases_outlive_the_scheduler(sweep, farm, monkeypatch):
    monkeypatch.setattr(cluster, "_TIMEOUT", 3.0)
    flags = "--grid", "terrain.mu=0.5:1:60"
    with killing(farm.scheduler, lambda: finished("remote") >= 5):
        outcome = sweep("remote", *flags, "--scheduler", farm.address)
    assert outcome.status == 3
    assert f"error: the Dask scheduler at {farm.address} has gone" in outcome.err
    assert 5 <= (kept := finished("remote")) < 60
    assert Path("remote/results.csv").read_text().count("\n") == kept + 1
    assert f"({kept} known already)" in sweep("remote", *flags).out


def test_an_address_with_no_scheduler_is_named(sweep, monkeypatch):
    monkeypatch.setattr(cluster, "_TIMEOUT", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        outcome = sweep("out", "--grid", "seed=1,2", "--scheduler", address)
    assert (outcome.status, f"no Dask scheduler answers at {address}" in outcome.err) == (3, True)
    outcome = sweep("out", "--grid", "seed=1,2", "--scheduler", "127.0.0.1:port")
    assert (outcome.status, "--scheduler 127.0.0.1:port" in outcome.err) == (2, True)
