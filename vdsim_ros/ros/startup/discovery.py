"""The environment variables that keep DDS traffic on the local machine.

`ros2 launch` imports this with its own Python, which may lack our libraries: import none here.
"""

import logging
import os

_log = logging.getLogger(__name__)
_RANGE, _ONLY, _PEERS = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY", "ROS_STATIC_PEERS"


def local_setting() -> tuple[str, str]:
    """Return the environment variable, and its value, that keep this distribution's DDS local."""
    return (_ONLY, "1") if os.environ.get("ROS_DISTRO") == "humble" else (_RANGE, "LOCALHOST")


def local_environment() -> dict[str, str]:
    """Return the variable to set for our processes: the shell's value, or else the local one.

    Sourcing a ROS installation sets a value, which cannot be told from the user's own choice.
    """
    name, value = local_setting()
    return {name: os.environ.get(name) or value}


def keep_dds_local() -> None:
    """Apply `local_environment` to this process and to those that it starts."""
    os.environ.update(local_environment())


def dds_reach_notice() -> str | None:
    """Return a message for the user if the environment lets DDS reach other machines."""
    name, value = local_setting()
    setting = local_environment()[name]
    if os.environ.get(_ONLY) == "1":  # in later distributions it still overrides the others
        return None
    if setting not in (value, "OFF"):
        cause = f"{name} is {setting}"
        remedy = f"export {name}={value}"
    elif name == _RANGE and setting == value and os.environ.get(_PEERS):
        cause = f"{_PEERS} is set"
        remedy = f"unset {_PEERS}"
    else:
        return None
    return (
        f"DDS reaches other machines, since {cause}. To keep it on this one, `{remedy}` here and "
        "for your own nodes"
    )


def report_reach() -> None:
    """Log a message if DDS can reach other machines."""
    if line := dds_reach_notice():
        _log.info("%s", line)
