"""Whether DDS stays on this machine.

`ros2 launch` imports this with its own Python, which may lack our libraries: import none here.
"""

import logging
import os

_log = logging.getLogger(__name__)
_RANGE, _ONLY, _PEERS = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY", "ROS_STATIC_PEERS"


def local_setting() -> tuple[str, str]:
    """Give the environment variable, and its value, that keep this distribution's DDS local."""
    return (_ONLY, "1") if os.environ.get("ROS_DISTRO") == "humble" else (_RANGE, "LOCALHOST")


def local_environment() -> dict[str, str]:
    """Give that setting for our processes, or else the one that the shell has.

    Sourcing a ROS installation makes one, which cannot be told from the user's own choice.
    """
    name, value = local_setting()
    return {name: os.environ.get(name) or value}


def keep_dds_local() -> None:
    os.environ.update(local_environment())


def why_dds_leaves() -> str | None:
    """Give a line for the user if the environment lets DDS reach other machines."""
    name, value = local_setting()
    setting = local_environment()[name]
    if os.environ.get(_ONLY) == "1":  # later distributions still obey it before the others
        return None
    if setting not in (value, "OFF"):
        cause, remedy = f"{name} is {setting}", f"export {name}={value}"
    elif name == _RANGE and setting == value and os.environ.get(_PEERS):
        cause, remedy = f"{_PEERS} is set", f"unset {_PEERS}"
    else:
        return None
    return (
        f"DDS reaches other machines, since {cause}. To keep it on this one, `{remedy}` here and "
        "for your own nodes"
    )


def report_reach() -> None:
    if line := why_dds_leaves():
        _log.info("%s", line)
