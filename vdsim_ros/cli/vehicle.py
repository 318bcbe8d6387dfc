"""The `vehicle` executable, which runs one vehicle's node for users' own launch files."""

import sys

from vdsim_ros.cli.console import console_reporting
from vdsim_ros.cli.interrupts import interruptible
from vdsim_ros.errors import InputError
from vdsim_ros.ros.startup.discovery import report_reach
from vdsim_ros.ros.startup.ros_setup import prepare_ros, report_missing
from vdsim_ros.ros.stop import Stop
from vdsim_ros.topics.wiring import packages_for

_USAGE = """usage: vehicle [--ros-args -r __ns:=/NAME -p blueprint:=ID_OR_FILE -p KEY:=VALUE ...]
parameters: blueprint level x y yaw speed driver track commands command_timeout set rate step
            autostart world_timeout scene_namespace"""


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] in (["-h"], ["--help"]):
        print(_USAGE)
        return
    with interruptible(), console_reporting():
        if arguments[:1] not in ([], ["--ros-args"]):
            raise InputError(f"unexpected argument {arguments[0]!r}\n{_USAGE}")
        stop = Stop()
        with stop.at_once():
            prepare_ros(packages_for([]))
            report_missing(packages_for([]) - {"grid_map_msgs"})  # only a world offers its service
            report_reach()
            from vdsim_ros.ros.middleware import ros_context
            from vdsim_ros.ros.standalone_vehicle import run_standalone_vehicle
        if not stop.asked:
            with ros_context(arguments):
                run_standalone_vehicle(stop)
