"""The arguments of the launch files.

`ros2 launch` imports this with its own Python, which may lack our libraries: import none here.
"""

import math
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from vdsim_ros.errors import InputError

Arguments = Mapping[str, tuple[str | None, str]]
"""Each argument's name maps to its default, or None if it is required, and its description."""

LAUNCH_ARGUMENTS: Arguments = {
    "scene": ("two_vehicle_race", "A scene file, an .xosc file, or a built-in scene's name."),
    "rviz": ("false", "Also start rviz."),
    "output": ("", "A folder for the logs, the summary and the resolved scene."),
    "record": ("false", "Also record a rosbag2, as bag/ in that folder or in a new one in runs/."),
    "record_topic": (
        "",
        "Record, with other nodes' topics that match these, between spaces.",
    ),
    "bag_format": ("", "sqlite3 (the default) or mcap. To name one turns recording on."),
    "bag_compression": ("", "none or zstd. To name one turns recording on."),
    "exclude_topic": ("", "Record, without the topics that match these, between spaces."),
    "log_format": ("", "csv (the default) or parquet."),
    "overwrite": ("false", "Replace an earlier run in that folder."),
    "realtime_factor": (
        "",
        "Simulated seconds per wall second; 0 is unpaced. 1, or 0 in lockstep.",
    ),
    "lockstep": ("", "true or false: wait for the controllers after each period."),
    "command": ("", "A program to run beside the scene; its failure is the launch's."),
    "duration": ("", "Seconds to simulate, instead of the scene's."),
    "level": ("", "A dynamics level for every vehicle."),
    "lugre": ("", "true or false: LuGre contact on every tire."),
    "set": ("", "KEY=VALUE changes to the scene, separated by spaces."),
    "ego": ("", "The scenario's entity that is our vehicle, or none."),
    "param": ("", "NAME=VALUE changes to the scenario's parameters, separated by spaces."),
    "case": ("", "The case of a parameter distribution, from 0."),
    "with": ("", "The scene that gives an .xosc file its ego's keys."),
    "namespace": ("", "Put every node, topic and service under it, as PushRosNamespace does."),
}
"""These are the arguments of scene.launch.py."""

REPLAY_ARGUMENTS: Arguments = {
    "bag": (None, "A bag, or a run folder with one."),
    "rviz": LAUNCH_ARGUMENTS["rviz"],
    "realtime_factor": ("1", "Seconds of the bag per wall second; 0 is unpaced."),
    "until": ("", "End at this time of the bag, in seconds."),
    "loop": ("false", "Play it again and again."),
    "namespace": LAUNCH_ARGUMENTS["namespace"],
}

NAV2_ARGUMENTS: Arguments = {
    "goal": ("16 6 1.57", "X, Y and yaw in the map; with `none`, goals come from rviz."),
    "blueprint": ("robot", "robot, which steers like a car, or skid_robot."),
    "params_file": ("", "Nav2's parameters, instead of those in config/nav2/."),
    **{
        name: LAUNCH_ARGUMENTS[name]
        for name in ("rviz", "output", "overwrite", "record", "record_topic", "bag_format", "set")
    },
    **{name: LAUNCH_ARGUMENTS[name] for name in ("bag_compression", "exclude_topic", "log_format")},
}

# These are taken from an including file even if it does not pass them.
_INHERITED = (
    "scene",
    "bag",
)
_MISSPELT = 0.8  # how alike two names must be for one to count as a misspelling of the other


def parse_goal(text: str) -> list[float]:
    """Return x and y in metres and yaw in radians, or an empty list for `none`."""
    if text.lower() == "none":
        return []
    try:
        numbers = [float(each) for each in text.replace(",", " ").split()]
    except ValueError:
        numbers = []
    if len(numbers) not in (2, 3) or not all(map(math.isfinite, numbers)):
        raise InputError(f'goal:={text}: expected "X Y", "X Y YAW" or none')
    return [*numbers, 0.0][:3]


def nav2_setup(blueprint: str) -> tuple[str, str, str]:
    """Return a robot's scene, and its parameters and behavior tree in config/nav2/.

    Without a tree's name, Nav2 uses its own.
    """
    setups = {
        "robot": ("nav2", "params.yaml", "navigate.xml"),
        "skid_robot": ("nav2_skid", "skid_params.yaml", ""),
    }
    if blueprint not in setups:
        raise InputError(f"blueprint:={blueprint}: expected {' or '.join(setups)}")
    return setups[blueprint]


def choose_values(
    arguments: Arguments, known: Mapping[str, str], passed: Sequence[str]
) -> tuple[dict[str, str], list[str]]:
    """Return each argument's value, and a warning for each given value that is not used.

    `known` has every launch configuration, and `passed` the names of those that were given to our
    file. The others belong to the files that include ours, and are ignored except for `scene` and
    `bag`. A misspelt name raises an `InputError`.
    """
    values = {}
    warnings = []
    for name in passed:
        if name in arguments or name.startswith("launch-prefix"):  # that is launch's own
            continue
        given = f"{name}:={known[name]}"
        close = get_close_matches(name.lower(), arguments, 1, _MISSPELT)
        if close and close[0] not in name.split("_"):  # such as `use_namespace`, of another file
            raise InputError(f"{given}: unknown launch argument; did you mean {close[0]!r}?")
        warnings.append(f"{given} has no effect; the launch arguments are {', '.join(arguments)}")
    for name, (default, _) in arguments.items():
        value = known.get(name, default or "")
        values[name] = value if name in passed or name in _INHERITED else default or ""
        if values[name] != value and name != "namespace":  # a parent pushes its own
            warnings.append(
                f"{name}:={value} was not passed to the include of vdsim_ros, so it is not used; "
                "to use it, add it to that include's arguments"
            )
    return values, warnings
