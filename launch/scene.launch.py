"""This launch file runs a scene as ROS nodes.

Usage: ros2 launch vdsim_ros scene.launch.py [scene:=NAME_OR_FILE] [rviz:=true] ...
"""

from launch import LaunchDescription

from vdsim_ros.ros.startup.launch_arguments import LAUNCH_ARGUMENTS
from vdsim_ros.ros.startup.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(LAUNCH_ARGUMENTS)
