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
    """Return a valid namespace in the form `/a/b`, or an empty text for the root."""
    bare = namespace.strip("/")
    if not re.fullmatch(r"([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", bare, re.ASCII):
        raise InputError(
            f"namespace {namespace!r}: expected a ROS name of letters, digits and underscores, "
            "such as /left"
        )
    return bare and f"/{bare}"


def namespace_in(ros_arguments: Sequence[str]) -> str:
    """Return the namespace of the first `-r __ns:=NAME`, which is the one that ROS would take."""
    return next((each.removeprefix(_RULE) for each in ros_arguments if each.startswith(_RULE)), "")


def enter(namespace: str, ros_arguments: Sequence[str] = ()) -> list[str]:
    """Put this process in a namespace, and return the arguments without `-r __ns:=NAME`.

    That rule would give every node of the process the same namespace.
    """
    global _entered
    _entered = namespace
    rules = {index for index, each in enumerate(ros_arguments) if each.startswith(_RULE)}
    return [each for index, each in enumerate(ros_arguments) if not {index, index + 1} & rules]


def rooted(name: str) -> str:
    """Return the full name in the graph for one of the scene's absolute names."""
    return (_entered + name).rstrip("/") or "/"


def unrooted(full_name: str) -> str | None:
    """Return the scene's name for a full name in the graph, or None if it is outside the scene."""
    return full_name.removeprefix(_entered) if f"{full_name}/".startswith(f"{_entered}/") else None
