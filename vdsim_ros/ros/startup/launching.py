"""The body of the launch files, which ask `vdsim plan` for the processes and start them.

`ros2 launch` imports this with its own Python, which may lack our libraries: import none here.
"""

import inspect
import json
import posixpath
import subprocess
from collections.abc import Callable, Mapping
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    Shutdown,
)
from launch.events.process import ProcessExited
from launch.logging import get_logger
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

from vdsim_ros.ros.startup.discovery import dds_reach_notice, local_environment
from vdsim_ros.ros.startup.installing import RVIZ, why_no_rviz
from vdsim_ros.ros.startup.launch_arguments import Arguments, choose_values

Starter = Callable[[LaunchContext, Mapping[str, str]], list[Node]]
"""A starter returns the nodes to launch for the values of a launch file's arguments."""

# The launch context keeps each essential node's exit status under this key, or None while it runs.
_STATUSES = "vdsim_ros_scenes"


def _includer() -> IncludeLaunchDescription | None:
    """Find the action that is loading our launch file.

    Launch keeps what was passed to a file, and all that its parents have set, in one dictionary.
    Only this action can tell the two apart, and launch offers no way to it but the call stack.
    """
    callers = (each.frame.f_locals.get("self") for each in inspect.stack(0))
    return next((each for each in callers if isinstance(each, IncludeLaunchDescription)), None)


def _on_scene_exit(event: ProcessExited, context: LaunchContext) -> Shutdown | None:
    """End the launch with the last of its scenes.

    Launch exits 0 whatever a child did, unless something raises. That holds after Ctrl-C too.
    """
    statuses = getattr(context.locals, _STATUSES)
    statuses[event.action] = event.returncode
    if None in statuses.values():
        return None
    if failure := next(filter(None, statuses.values()), None):
        raise RuntimeError(f"the simulation ended with status {failure}")
    return None if context.is_shutdown else Shutdown()


def planned(context: LaunchContext, values: Mapping[str, str]) -> list[dict[str, Any]]:
    """Return the processes for a scene's or a bag's launch arguments, as `plan.Process` dicts."""
    vdsim = ExecutableInPackage("vdsim", "vdsim_ros").perform(context)
    pushed = context.launch_configurations.get("ros_namespace", "/")
    passed = values["namespace"]  # a parent often pushes a namespace and passes the same one too
    namespace = pushed if f"/{pushed}".endswith(f"/{passed}") else posixpath.join(pushed, passed)
    given = json.dumps({**values, "namespace": namespace})
    plan = subprocess.run([vdsim, "plan", given], capture_output=True, text=True)
    if plan.returncode:
        raise RuntimeError(plan.stderr.strip())
    return json.loads(plan.stdout)


def start_plan(context: LaunchContext, values: Mapping[str, str]) -> list[Node]:
    """Plan the processes for these launch arguments, and return their nodes."""
    return nodes_for(context, planned(context, values))


def nodes_for(context: LaunchContext, processes: list[dict[str, Any]]) -> list[Node]:
    """Return a launch action for each planned process, except an rviz that cannot start."""
    log = get_logger("vdsim_ros")
    if notice := dds_reach_notice():
        log.info(notice)
    statuses = context.get_locals_as_dict().get(_STATUSES, {})
    context.extend_globals({_STATUSES: statuses})
    nodes = []
    for process in processes:
        if problem := process["package"] == RVIZ and why_no_rviz():
            log.warning(problem)
            continue
        node = Node(
            package=process["package"],
            executable=process["executable"],
            arguments=process["arguments"],
            output="screen",
            additional_env=local_environment(),
            on_exit=_on_scene_exit if process["essential"] else None,
        )
        nodes.append(node)
        statuses |= {node: None} if process["essential"] else {}
    return nodes


def describe(arguments: Arguments, start: Starter = start_plan) -> LaunchDescription:
    """Return the description of a launch file that declares `arguments` and calls `start`.

    Its actions are in a group, so that our defaults do not leak into a file that includes ours.
    """
    includer = _includer()
    names = [name for name, _ in includer.launch_arguments] if includer else list(arguments)

    def start_with_own_values(context: LaunchContext) -> list[Node]:
        passed = [
            perform_substitutions(context, normalize_to_list_of_substitutions(name))
            for name in names
        ]
        values, warnings = choose_values(arguments, context.launch_configurations, passed)
        for line in warnings:
            get_logger("vdsim_ros").warning(line)
        return start(context, values)

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in arguments.items()
    ]
    starting = OpaqueFunction(function=start_with_own_values)
    return LaunchDescription([GroupAction([*declared, starting])])
