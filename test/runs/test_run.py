"""`vdsim run` and its folder."""

import json
import math
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support.commands import read_log, write
from support.driving import ROOT
from vdsim_ros import Simulation


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def test_the_csv_holds_the_very_bits_of_each_tick(vdsim):
    outcome = vdsim(
        "run",
        "hills",
        "-o",
        "out",
        "--duration",
        2.3,
        "--level",
        "L1",
        "--no-lugre",
        "--set",
        "terrain.mu=0.7",
    )
    sim = Simulation("hills", level="L1", lugre=False, settings={"terrain.mu": 0.7})
    sim.advance(2.3)
    log = read_log("out/ego.csv")
    assert (outcome.status, "100%" in outcome.err) == (0, True)
    assert np.array_equal(log["t"], np.arange(461) / 200)
    assert {name: column[-1] for name, column in log.items()} == sim.state("ego")
    assert summary("out")["vehicles"]["ego"]["final"] == sim.state("ego")


def test_the_summary_has_distance_and_lap_times(vdsim):
    entry = "{name: a, blueprint: van, level: K, track: skidpad, driver: {steer: auto, speed: 10}}"
    assert vdsim("run", write("laps.yaml", f"duration: 52\nfleet: [{entry}]")).status == 0
    (folder,) = Path("runs").glob("laps_*")
    figures = summary(folder)["vehicles"]["a"]
    assert figures["distance"] == approx(520)
    assert figures["lap_times"] == approx([math.tau * 4] * 2, abs=0.02)
    assert (summary(folder)["status"], figures["time_off_track"]) == ("finished", 0)


@pytest.mark.parametrize("scene", ["hills", "two_vehicle_race", "lugre_grade_demo"])
def test_the_resolved_scene_gives_the_same_run_somewhere_else(vdsim, scene):
    write("home/packages/mine/brakes.yaml", "id: brakes.mine\nextends: brakes.van")
    changes = ["--set", "parts.brakes=brakes.mine", "--set", "gui={zoom: '3e5'}", "--duration", 9]
    assert vdsim("run", scene, "-o", "first", *changes).status == 0
    shutil.rmtree("home")
    shutil.move("first", "moved")
    assert str(ROOT) not in Path("moved/scene.yaml").read_text()
    assert vdsim("run", "moved/scene.yaml", "-o", "second").status == 0
    for path in (*Path("moved").glob("*.csv"), Path("moved/scene.yaml")):
        assert path.read_bytes() == Path("second", path.name).read_bytes()


def test_an_earlier_run_is_kept_unless_told_otherwise(vdsim):
    command = ("run", "single_vehicle", "-o", "out", "--duration")
    assert vdsim(*command, 1).status == 0
    refused = vdsim(*command, 2)
    assert (refused.status, "--overwrite" in refused.err, summary("out")["duration"]) == (
        2,
        True,
        1,
    )
    assert vdsim(*command, 2, "--overwrite").status == 0
    assert len(read_log("out/ego.csv")["t"]) == 401


def test_a_run_with_no_end_or_no_place_to_write_is_refused(vdsim):
    assert "pass --duration" in vdsim("run", "single_vehicle").err
    outcome = vdsim("run", "hills", "-o", write("a_file", ""))
    assert (outcome.status, "a_file" in outcome.err) == (2, True)


def test_ctrl_c_keeps_what_was_simulated():
    command = [sys.executable, "-m", "vdsim_ros", "run", "hills", "--duration", "1e5", "-o", "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        log = Path("out/ego.csv")
        while process.poll() is None and not (log.exists() and log.stat().st_size > 1e5):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=120)[1]
    assert (process.returncode, summary("out")["status"]) == (130, "interrupted")
    assert read_log(log)["t"][-1] == summary("out")["duration"] > 0


def test_run_needs_no_ros_and_up_says_that_it_does():
    write("hide/sitecustomize.py", "import sys\nsys.modules['rclpy'] = None")
    env = os.environ | {"PYTHONPATH": os.path.abspath("hide")}

    def vdsim(*words):
        command = [sys.executable, "-m", "vdsim_ros", *words, "hills", "--duration", "1"]
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)

    assert vdsim("run").returncode == 0
    outcome = vdsim("up")
    assert (outcome.returncode, "this needs ROS 2" in outcome.stderr) == (3, True)


def test_overwriting_removes_the_earlier_logs_and_never_a_file_of_the_users(vdsim):
    assert vdsim("run", "two_vehicle_race", "-o", "out", "--duration", 1).status == 0
    write("out/notes.csv", "mine")
    assert vdsim("run", "hills", "-o", "out", "--duration", 1, "--overwrite").status == 0
    assert {path.name for path in Path("out").glob("*.csv")} == {"ego.csv", "notes.csv"}
    mine = write("work/scene.yaml", "fleet: [{name: ego, blueprint: sedan}]")
    refused = vdsim("run", mine, "-o", "work", "--duration", 1, "--overwrite")
    assert (refused.status, mine.read_text()[:6]) == (2, "fleet:")


def test_copies_replace_only_those_of_the_earlier_run(vdsim):
    def copies_after(*flags):
        command = "run", "single_vehicle", "--duration", 0.1, "-o", "out", "--overwrite"
        assert vdsim(*command, *flags).status == 0
        return {path.name: path.read_text() for path in Path("out/files").iterdir()}

    mine, first, second = (f"x,y\n0,0\n{length},0\n" for length in (10, 20, 30))
    write("out/files/line.csv", mine)
    for text in (first, second):
        write("line.csv", text)
        assert copies_after("--set", "track=line.csv") == {"line.csv": mine, "0_line.csv": text}
    assert copies_after("--set", "track=out/files/line.csv") == {"line.csv": mine}
    assert copies_after() == {"line.csv": mine}


def test_a_maps_description_never_replaces_a_file_of_the_users(vdsim):
    write("room.pgm", "P2 2 2 255 255 255 255 255")
    write("room.yaml", "{image: room.pgm, resolution: 50, origin: [-50, -50, 0]}")
    scene = write("room_scene.yaml", "{map: room.yaml, fleet: [{name: ego, blueprint: sedan}]}")
    mine = write("out/files/room.pgm.yaml", "mine")
    assert vdsim("run", scene, "--duration", 0.1, "-o", "out").status == 0
    assert (mine.read_text(), vdsim("check", "out/scene.yaml").status) == ("mine", 0)


def test_a_log_is_not_overwritten_by_a_run_that_has_it_as_its_track(vdsim):
    command = "run", "single_vehicle", "--duration", 2, "-o", "out"
    assert vdsim(*command, "--set", "start.speed=10").status == 0
    before = Path("out/ego.csv").read_bytes()
    refused = vdsim(*command, "--set", "track=out/ego.csv", "--overwrite")
    assert "ego.csv: is a file that this scene needs" in refused.err
    assert (refused.status, Path("out/ego.csv").read_bytes()) == (2, before)


def test_a_bag_is_not_overwritten_by_a_run_that_needs_its_files(vdsim):
    assert vdsim("run", "hills", "--duration", 0.1, "--bag", "-o", "out").status == 0
    refused = vdsim("run", "out/bag/scene.yaml", "-o", "out", "--overwrite")
    assert (refused.status, vdsim("replay", "out").status) == (2, 0)
    assert "holds files that this scene needs" in refused.err
