"""A first run on a machine that lacks something: a compiler, ROS wheels, or a place to write."""

import os
import pwd
import runpy
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

import pytest
from rosbags.typesys import Stores, get_typestore

from support.commands import write
from support.driving import ROOT
from vdsim_ros import SimulationError, folders
from vdsim_ros.ros.startup.stand_in import building
from vdsim_ros.ros.startup.stand_in.prefix import Prefix, on_wheels

needs_wheels = pytest.mark.skipif(not on_wheels(), reason="the ROS wheels are not installed")


def program(path, text):
    Path(path).unlink(missing_ok=True)
    write(path, f"#!/bin/sh\n{text}\n").chmod(0o755)


@pytest.fixture
def script():
    """Runs one of a fresh clone's scripts, on a PATH that has no compiler."""
    shutil.copytree(ROOT / "scripts", "clone/scripts")
    for name in ("setup.py", "requirements.txt"):
        shutil.copy(ROOT / name, "clone")
    Path("bin").mkdir()
    for name in ("bash", "cat", "cksum", "dirname", "rm", "tail"):
        Path("bin", name).symlink_to(shutil.which(name))
    program("bin/uname", "echo Linux x86_64")
    env = {"PATH": os.path.abspath("bin"), "PYTHON": sys.executable}

    def run(name, *words):
        command = [f"clone/scripts/{name}", *words]
        return subprocess.run(
            command, env=env, capture_output=True, text=True, timeout=60, start_new_session=True
        )

    return run


@needs_wheels
def test_without_a_compiler_the_demo_offers_the_run_without_ros_before_installing(script):
    done = script("run")
    assert (done.returncode, Path("clone/.venv").exists()) == (3, False)
    assert "needs g++" in done.stderr
    assert done.stderr.endswith("clone/scripts/run run two_vehicle_race\n")


def test_a_platform_without_wheels_is_named_and_offered_the_same_scene(script):
    program("bin/uname", "echo Darwin arm64")
    done = script("run", "up", "my scene.yaml")
    assert done.returncode == 3
    assert "this is Darwin arm64" in done.stderr
    assert r"scripts/run run my\ scene.yaml --duration" in done.stderr


@pytest.mark.parametrize(("refused", "status"), [("terrain", 0), ("web", 3)])
def test_setup_goes_on_without_an_extra_unless_it_was_asked_for(script, refused, status):
    program("clone/.venv/bin/pip", "")
    program("clone/.venv/bin/python", f'case "$*" in *{refused}*) exit 1 ;; esac')
    done = script("setup", "web")
    assert done.returncode == status
    assert ("going on without [terrain]" in done.stderr) == (status == 0)
    assert Path("clone/.venv/installed-core").exists()
    assert not Path(f"clone/.venv/installed-{refused}").exists()


def test_an_extra_that_failed_is_tried_again_only_when_it_is_named(script):
    program("clone/.venv/bin/pip", "")
    program("clone/.venv/bin/python", 'case "$*" in *terrain*) exit 1 ;; esac')
    assert "'scripts/setup terrain' tries again" in script("setup").stderr
    assert (script("setup").stderr, script("setup", "terrain").returncode) == ("", 3)


def test_setup_ends_at_ctrl_c_and_then_installs_every_package_anew(script):
    program("clone/.venv/bin/pip", "")
    program("clone/.venv/bin/python", 'case "$*" in *with_uv*) kill -INT 0; exit 1 ;; esac')
    assert script("setup").returncode == 130
    assert not [*Path("clone/.venv").glob("installed-*"), *Path("clone/.venv").glob("skipped-*")]
    program("clone/.venv/bin/python", 'case "$*" in *with_uv*) echo "$*" ;; esac')
    assert script("setup").returncode == 0
    assert "--reinstall" in Path("clone/.venv/install.log").read_text()
    assert not Path("clone/.venv/unfinished").exists()


def uv_variables(configuration, **variables):
    """Return what uv is told, for the real pip's listing of a file and some variables."""
    env = {"PIP_CONFIG_FILE": str(write("pip.conf", configuration).absolute()), **variables}
    command = [sys.executable, "-m", "pip", "config", "list"]
    listing = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    return runpy.run_path(str(ROOT / "scripts/install_with_uv.py"))["uv_variables"](listing)


def test_uv_gets_the_settings_of_pip_in_their_order_of_precedence():
    told = uv_variables(
        "[install]\nindex-url = file:///b?c=d\nfind-links = /x\n"
        "[global]\nindex-url = file:///a\nextra-index-url =\n  file:///e\n  file:///f\n"
        "[download]\nno-index = true\n",
        PIP_FIND_LINKS="/y /z",
    )
    assert told["UV_DEFAULT_INDEX"] == "file:///b?c=d"
    assert (told["UV_INDEX"], told["UV_FIND_LINKS"]) == ("file:///e file:///f", "/y,/z")


def test_uv_is_not_used_if_it_would_ignore_a_setting_of_pip():
    with pytest.raises(SystemExit, match="no-index"):
        uv_variables("[global]\nno-index = true\n")


@pytest.fixture
def spare(tmp_path, monkeypatch):
    """The user's cache is read-only. Root may write anywhere, so permissions would not do."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(folders, "can_write", lambda folder: False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"vdsim_ros-{os.getuid()}"


def test_a_read_only_cache_is_copied_once_and_keeps_its_name(spare):
    write("cache/vdsim_ros/kernel-1/lib/body", "compiled").chmod(0o444)
    copy = folders.cache_folder("kernel-1") / "lib/body"
    assert (copy, copy.read_text()) == (spare / "kernel-1/lib/body", "compiled")
    assert copy.stat().st_mode & 0o200
    copy.write_text("more")
    assert (folders.cache_folder("kernel-1") / "lib/body").read_text() == "more"


def test_a_temporary_cache_that_others_can_write_is_not_used(spare):
    spare.mkdir()
    spare.chmod(0o777)
    folder = folders.cache_folder("kernel-1")
    assert (folder.name, folder.is_dir(), spare in folder.parents) == ("kernel-1", True, False)


def test_a_user_with_no_home_can_use_the_catalog(vdsim, monkeypatch):
    for name in ("HOME", "VDSIM_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    assert vdsim("catalog", "list").status == 0


def test_ros_starts_although_its_log_folder_cannot_be_made():
    code = "from vdsim_ros.ros.startup.ros_setup import prepare_ros; prepare_ros(['std_msgs'])\n"
    code += "import rclpy; rclpy.init()"
    env = {"ROS_HOME": "/dev/null/ros", "ROS_LOG_DIR": "", "XDG_CACHE_HOME": os.getcwd()}
    subprocess.run([sys.executable, "-c", code], env=os.environ | env, check=True, timeout=60)
    assert any(Path("vdsim_ros/ros-log").iterdir())


@needs_wheels
def test_building_without_a_compiler_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CXX", raising=False)
    with pytest.raises(SimulationError, match=r"needs g\+\+\. `vdsim run` works without ROS"):
        building.check_can_build(["tf2_msgs"])


@needs_wheels
def test_a_build_that_is_cancelled_does_not_count_as_done(tmp_path):
    prefix, cancelled = Prefix(tmp_path), threading.Event()
    with ThreadPoolExecutor() as pool:
        first, second = (
            pool.submit(building.build, "tf2_msgs", prefix, cancelled) for _ in range(2)
        )
        while not (prefix.note("tf2_msgs", "log").exists() or first.done()):
            time.sleep(0.01)
        cancelled.set()
    assert type(first.exception()) is type(second.exception()) is CancelledError
    (prefix.site / "tf2_msgs").mkdir(parents=True)
    assert not prefix.provides("tf2_msgs")


@needs_wheels
def test_a_stand_in_reads_the_bytes_that_another_library_writes(tmp_path):
    prefix = Prefix(tmp_path / "a prefix")
    building.build("tf2_msgs", prefix, threading.Event())
    code = """
import sys, tf2_msgs.msg
from rclpy.serialization import deserialize_message
(edge,) = deserialize_message(sys.stdin.buffer.read(), tf2_msgs.msg.TFMessage).transforms
print(tf2_msgs.__file__, edge.child_frame_id, edge.transform.translation.y, sep="\\n")
"""
    store = get_typestore(Stores.ROS2_JAZZY)

    def make(name, *fields):
        return store.types[name.replace("/", "/msg/")](*fields)

    header = make("std_msgs/Header", make("builtin_interfaces/Time", 1, 2), "map")
    pose = make("geometry_msgs/Vector3", 1, 2.5, 3), make("geometry_msgs/Quaternion", 0, 0, 0, 1)
    edge = make(
        "geometry_msgs/TransformStamped", header, "car", make("geometry_msgs/Transform", *pose)
    )
    data = bytes(store.serialize_cdr(make("tf2_msgs/TFMessage", [edge]), "tf2_msgs/msg/TFMessage"))
    libraries = os.pathsep.join([str(prefix.path / "lib"), os.environ["LD_LIBRARY_PATH"]])
    env = os.environ | {"PYTHONPATH": str(prefix.site), "LD_LIBRARY_PATH": libraries}
    read = subprocess.check_output([sys.executable, "-c", code], input=data, env=env, timeout=60)
    assert read.decode().splitlines() == [str(prefix.site / "tf2_msgs/__init__.py"), "car", "2.5"]
