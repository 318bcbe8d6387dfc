"""Machines that lack rviz, a display or a message package, and how far DDS reaches."""

import os
import sys
from pathlib import Path

import pytest
from nav_msgs.msg import Odometry

from support.commands import write
from vdsim_ros.ros.startup.discovery import dds_reach_notice, local_environment
from vdsim_ros.ros.startup.installing import why_no_rviz
from vdsim_ros.ros.startup.stand_in.prefix import Prefix

RANGE, ONLY, PEERS = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY", "ROS_STATIC_PEERS"


def without(graph, *packages):
    """Start `vdsim` as on an installation that lacks them, and that cannot build stand-ins."""
    hidden = "ros_wheels_bootstrapper", *packages
    code = f"import sys; sys.modules |= dict.fromkeys({hidden})"
    Path("site").mkdir()
    write("site/sitecustomize.py", code)
    folders = [str(Path("site").absolute()), *filter(None, [graph.env.get("PYTHONPATH")])]
    graph.env |= {"PYTHONPATH": os.pathsep.join(folders), "ROS_DISTRO": "jazzy"}


def test_a_scene_goes_on_without_optional_message_packages(graph):
    optional = "control_msgs", "grid_map_msgs", "simulation_interfaces", "tier4_vehicle_msgs"
    without(graph, *optional)
    process = graph.scene({"commands": "autoware"}, {"name": "far", "process": "second"})
    for name in ("ego", "far"):
        graph.next(graph.listen(Odometry, f"/{name}/odom"))
    assert process.interrupt() == 0
    for name in optional:
        (line,) = [line for line in process.output.splitlines() if f"{name} is missing" in line]
        assert f"install ros-jazzy-{name.replace('_', '-')}" in line


def test_a_package_that_the_commands_need_is_asked_for(graph):
    without(graph, "ackermann_msgs")
    process = graph.up("f1tenth_gym")
    assert process.ended() == 3
    assert "install ros-jazzy-ackermann-msgs" in process.output
    assert "Traceback" not in process.output


def test_a_scene_goes_on_without_rviz(graph):
    graph.env |= {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
    process = graph.up("two_vehicle_race", "--rviz", "--duration", 0.1)
    assert process.ended() == 0
    assert process.output.count("so this runs without") == 1


def test_rviz_needs_its_program_and_a_display(monkeypatch):
    monkeypatch.setattr(os, "environ", {"PATH": os.getcwd(), "ROS_DISTRO": "kilted"})
    assert "install ros-kilted-rviz2" in why_no_rviz()
    Path("rviz2").symlink_to(sys.executable)
    assert "there is no display" in why_no_rviz()
    os.environ["WAYLAND_DISPLAY"] = "wayland-0"
    assert why_no_rviz() is None


@pytest.mark.parametrize(
    ("shell", "setting", "remedy"),
    [
        ({}, {RANGE: "LOCALHOST"}, None),
        ({"ROS_DISTRO": "jazzy", RANGE: "SUBNET"}, {RANGE: "SUBNET"}, f"export {RANGE}=LOCALHOST"),
        ({"ROS_DISTRO": "jazzy", RANGE: "SUBNET", ONLY: "1"}, {RANGE: "SUBNET"}, None),
        ({PEERS: "robot"}, {RANGE: "LOCALHOST"}, f"unset {PEERS}"),
        ({"ROS_DISTRO": "humble"}, {ONLY: "1"}, None),
        ({"ROS_DISTRO": "humble", ONLY: "0", RANGE: "LOCALHOST"}, {ONLY: "0"}, f"export {ONLY}=1"),
    ],
)
def test_dds_stays_local_or_the_user_is_told_how(monkeypatch, shell, setting, remedy):
    monkeypatch.setattr(os, "environ", shell)
    assert local_environment() == setting
    assert remedy in dds_reach_notice() if remedy else dds_reach_notice() is None


def test_a_stand_in_from_a_release_with_fewer_messages_is_built_again(tmp_path):
    prefix, package = Prefix(tmp_path), "tf2_msgs"
    definition = tmp_path / "share" / package / "msg" / "TFMessage.msg"
    for folder in (prefix.site / package, prefix.note(package, "log").parent, definition.parent):
        folder.mkdir(parents=True)
    assert prefix.provides(package)  # it is not ours, so it is left alone
    prefix.note(package, "log").touch()
    assert not prefix.provides(package) and not prefix.holds(package)
    definition.touch()
    assert prefix.provides(package) and prefix.holds(package)
