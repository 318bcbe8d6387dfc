"""The environment variables that keep DDS traffic on the local machine, and speed up discovery.

`ros2 launch` imports this with its own Python, which may lack our libraries: import none here.
"""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_log = logging.getLogger(__name__)
_RANGE, _ONLY, _PEERS = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY", "ROS_STATIC_PEERS"
# Fast DDS 2 has the first of these names for itself, and Fast DDS 3 the second.
_PROFILE_VARIABLES = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
_PROFILE_FILES = "DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml"
_FREQUENT_ANNOUNCEMENTS = """<profiles>
  <participant profile_name="vdsim" is_default_profile="true">
    <rtps><builtin><discovery_config>
      <leaseAnnouncement><sec>0</sec><nanosec>200000000</nanosec></leaseAnnouncement>
    </discovery_config></builtin></rtps>
  </participant>
</profiles>
"""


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


@contextmanager
def frequent_announcements() -> Iterator[None]:
    """Have the process's first node, which the block must make, announce itself every 0.2 s.

    A new process often misses Fast DDS's reply to its own announcement, and then finds us only by
    our next one, which by default is up to 3 s away. A profile of the user's own is left in force.
    """
    has_file = any(Path(name).exists() for name in _PROFILE_FILES)
    if has_file or os.environ.keys() & set(_PROFILE_VARIABLES):
        yield
        return
    with tempfile.NamedTemporaryFile("w", suffix=".xml") as profile:
        profile.write(_FREQUENT_ANNOUNCEMENTS)
        profile.flush()
        os.environ.update(dict.fromkeys(_PROFILE_VARIABLES, profile.name))
        try:
            yield
        finally:
            for name in _PROFILE_VARIABLES:
                del os.environ[name]
