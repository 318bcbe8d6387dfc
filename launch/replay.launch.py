"""This launch file publishes the messages of a recorded bag.

Usage: ros2 launch vdsim_ros replay.launch.py bag:=DIR [rviz:=true] ...
"""

from launch import LaunchDescription

from vdsim_ros.ros.startup.launch_arguments import REPLAY_ARGUMENTS
from vdsim_ros.ros.startup.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(REPLAY_ARGUMENTS)
