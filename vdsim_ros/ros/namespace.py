"""The namespace that a whole scene runs in, so that several can share one ROS graph.

Scenes and bags hold names without it. A process enters it once, and each name gets it as a prefix
where it is handed to rclpy.
"""

import re
from collections.abc import Sequence

from vdsim_ros.errors import InputError

_RULE = "__ns:="
_entered = ""


def checked(namespace: str) -> str:
    """Give it in the form `/a/b`, or as an empty text for the root."""
    bare = namespace.strip("/")
    if not re.fullmatch(r"([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", bare, re.ASCII):
        raise InputError(
            f"namespace {namespace!r}: expected a ROS name of letters, digits and underscores, "
            "such as /left"
        )
    return bare and f"/{bare}"


def namespace_in(ros_arguments: Sequence[str]) -> str:
    """Give the namespace of the first `-r __ns:=NAME`, which is the one that ROS would take."""
    return next((each.removeprefix(_RULE) for each in ros_arguments if each.startswith(_RULE)), "")


def enter(namespace: str, ros_arguments: Sequence[str] = ()) -> list[str]:
    """Enter it, and give the arguments less `-r __ns:=NAME`, which would rename every node."""
    global _entered
    _entered = namespace
    rules = {at for at, each in enumerate(ros_arguments) if each.startswith(_RULE)}
    return [each for at, each in enumerate(ros_arguments) if not {at, at + 1} & rules]


def rooted(name: str) -> str:
    """Give the full name in the graph of a scene's absolute name."""
    return (_entered + name).rstrip("/") or "/"


def unrooted(full_name: str) -> str | None:
    """Give the scene's name for a full name in the graph, or None if it is in another namespace."""
    return full_name.removeprefix(_entered) if f"{full_name}/".startswith(f"{_entered}/") else None
