"""The package as colcon and pip install it."""

import json
import os
import runpy
import shlex
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path
from xml.etree import ElementTree

import pytest
from catkin_pkg.package import parse_package
from packaging.requirements import Requirement

from support.docs import blocks
from support.driving import ROOT
from vdsim_ros import __version__

SITE = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
UBUNTU_24_04 = ("coverage==7.4.4", "setuptools==68.1.2")


@pytest.fixture
def source():
    skipped = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info")
    for name in ("vdsim_ros", "catalog", "config", "launch", "rviz", "resource"):
        shutil.copytree(ROOT / name, f"src/vdsim_ros/{name}", ignore=skipped)
    requirements = ("requirements.txt", "constraints.txt")
    for name in ("setup.py", "setup.cfg", "package.xml", "pyproject.toml", *requirements):
        shutil.copy(ROOT / name, "src/vdsim_ros")
    return Path("src/vdsim_ros").absolute()


def run(*command, **env):
    done = subprocess.run(
        command, env=os.environ | env, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_shares_the_data(prefix):
    for top in ("catalog", "config", "launch", "rviz"):
        files = [each.relative_to(ROOT) for each in (ROOT / top).rglob("[!.]*.*")]
        shipped = [each for each in files if "__pycache__" not in each.parts]
        assert shipped
        assert [each for each in shipped if not (prefix / "share/vdsim_ros" / each).exists()] == []


def assert_works(prefix, programs):
    installed = str(prefix / SITE)
    assert f"{prefix}/share/vdsim_ros/catalog" in run(
        programs / "vdsim", "catalog", "show", "tire.rc", PYTHONPATH=installed
    )
    assert "ok (scene)" in run(
        programs / "vdsim", "check", "two_vehicle_race", PYTHONPATH=installed
    )
    assert "usage: vehicle" in run(programs / "vehicle", "--help", PYTHONPATH=installed)
    assert_shares_the_data(prefix)
    for data in (
        "ros/startup/stand_in/recipe.py",
        "topics/interfaces/grid_map_msgs/srv/GetGridMap.srv",
    ):
        assert Path(installed, "vdsim_ros", data).is_file()


def test_colcon_builds_it_with_executables_where_ros_looks(source):
    run(sys.executable, "-m", "colcon", "build", "--base-paths", source)
    prefix = Path("install/vdsim_ros").absolute()
    assert (prefix / "share/ament_index/resource_index/packages/vdsim_ros").is_file()
    assert_works(prefix, prefix / "lib/vdsim_ros")


@pytest.fixture
def venv_beside_ubuntus_packages(monkeypatch):
    """Make a `.venv` whose system packages are Ubuntu's old ones, and behind those the tests'."""
    system = Path("system").absolute()
    run(sys.executable, "-m", "pip", "install", "--no-compile", "--target", system, *UBUNTU_24_04)
    venv.create(".venv", symlinks=True)
    lines = [f"import site; site.addsitedir({str(system)!r})", *site.getsitepackages()]
    Path(".venv", SITE, "system.pth").write_text("\n".join(lines))
    monkeypatch.setenv("PYTHONPATH", "")
    monkeypatch.setenv("PIP_NO_COMPILE", "0")  # pip reads 0 here as "do not compile"


def test_the_readmes_steps_link_a_workspace_that_runs_beside_ubuntus_packages(
    source, venv_beside_ubuntus_packages
):
    (steps,) = (each for each in blocks("sh", [ROOT / "README.md"]) if "colcon build" in each)
    assert "--symlink-install" in steps
    for step in steps.splitlines():
        if step.startswith(".venv/"):
            run(*shlex.split(step))

    prefix = Path("install/vdsim_ros").absolute()
    sourced = ("sh", "-c", '. install/setup.sh && exec "$@"', "sh")
    vdsim = (*sourced, prefix / "lib/vdsim_ros/vdsim")
    assert_shares_the_data(prefix)
    assert (prefix / "share/vdsim_ros/launch/scene.launch.py").resolve().is_relative_to(source)
    assert f"{source}/catalog" in run(*vdsim, "catalog", "show", "tire.rc")
    assert "usage: vehicle" in run(*sourced, prefix / "lib/vdsim_ros/vehicle", "--help")
    run(*vdsim, "run", "single_vehicle", "--duration", "2", "--set", "start.speed=10", "-o", "out")
    summary = json.loads(Path("out/summary.json").read_text())
    assert 18 < summary["vehicles"]["ego"]["distance"] <= 20  # 2 s of coasting from 10 m/s

    numpy = run(".venv/bin/python", "-c", "import numpy; print(numpy.__version__)")
    assert numpy.startswith("1." if sys.version_info < (3, 13) else "2.")


def test_pip_installs_it_with_executables_in_bin(source):
    prefix = Path("prefix").absolute()
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--ignore-installed",
        "--prefix",
        prefix,
        source,
    )
    assert_works(prefix, prefix / "bin")


def test_package_xml_has_the_packages_version():
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == __version__


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # catkin_pkg's, about pyparsing
@pytest.mark.parametrize(
    ("distro", "has_grid_map"),
    [("humble", True), ("jazzy", True), ("kilted", True), ("lyrical", False), ("rolling", False)],
)
def test_rosdep_is_asked_for_grid_map_msgs_only_where_it_is_released(distro, has_grid_map):
    package = parse_package(ROOT / "package.xml")
    package.evaluate_conditions({"ROS_DISTRO": distro})
    keys = {each.name for each in package.exec_depends if each.evaluated_condition}
    assert {"rclpy", "rviz2", "simulation_interfaces"} <= keys
    assert ("grid_map_msgs" in keys) == has_grid_map


def test_every_requirement_states_its_lowest_version(monkeypatch):
    stated = {}
    monkeypatch.setattr("setuptools.setup", stated.update)
    runpy.run_path(str(ROOT / "setup.py"))
    lists = [stated["install_requires"], *stated["extras_require"].values()]
    requirements = [Requirement(line) for each in lists for line in each]
    assert "numba" in {each.name for each in requirements}
    for each in requirements:
        assert {bound.operator for bound in each.specifier} & {">=", "=="}, each
