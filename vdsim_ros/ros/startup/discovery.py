"""The environment variables that keep DDS traffic on the local machine, and tune Fast DDS.

`ros2 launch` imports this with its own Python, which may lack our libraries: import none here.
"""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

_log = logging.getLogger(__name__)
_RANGE, _ONLY, _PEERS = "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY", "ROS_STATIC_PEERS"
# Fast DDS 2 has the first of these names for itself, and Fast DDS 3 the second.
_PROFILE_VARIABLES = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
_PROFILE_FILES = "DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml"
_PROFILE = """<profiles>
  {descriptors}
  <participant profile_name="vdsim" is_default_profile="true"><rtps>{settings}</rtps></participant>
  <data_writer profile_name="vdsim_writer" is_default_profile="true">{history}</data_writer>
  <data_reader profile_name="vdsim_reader" is_default_profile="true">{history}</data_reader>
</profiles>
"""
_GROWING_HISTORY = """<topic><resourceLimitsQos>
  <allocated_samples>1</allocated_samples>
</resourceLimitsQos></topic>"""
_FREQUENT_ANNOUNCEMENTS = """<builtin><discovery_config>
  <leaseAnnouncement><sec>0</sec><nanosec>200000000</nanosec></leaseAnnouncement>
</discovery_config></builtin>"""
_SEGMENT = """<transport_descriptors><transport_descriptor>
  <transport_id>large</transport_id><type>SHM</type><segment_size>{size}</segment_size>
</transport_descriptor></transport_descriptors>"""
_WITH_SEGMENT = "<userTransports><transport_id>large</transport_id></userTransports>"
_USUAL_SEGMENT, _LARGEST_SEGMENT = 2**19, 2**25  # bytes; a container has 64 MB of shared memory
_BURSTS_KEPT = 8  # in the segment, for a subscriber that is late in taking them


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
def dds_profile(announce_often: bool = False, burst: int = 0) -> Iterator[None]:
    """Configure Fast DDS for the process's first node, which the block must make.

    Each publisher, subscription and service reserves room for one message, and more only as it
    needs it. Fast DDS would reserve a hundred, which is half of a vehicle's memory.

    A new process often misses Fast DDS's reply to its own announcement, and then finds us only by
    our next one, which by default is up to 3 s away. `announce_often` makes that 0.2 s.

    `burst` is the number of bytes that may be published at once. If those do not fit into the
    shared memory, a best-effort subscriber loses messages, so that is enlarged for them.

    A profile of the user's own is left in force.
    """
    size = min(_BURSTS_KEPT * burst, _LARGEST_SEGMENT)
    is_large = size > _USUAL_SEGMENT
    settings = _FREQUENT_ANNOUNCEMENTS * announce_often + _WITH_SEGMENT * is_large
    has_file = any(Path(name).exists() for name in _PROFILE_FILES)
    if has_file or os.environ.keys() & set(_PROFILE_VARIABLES):
        yield
        return
    descriptors = _SEGMENT.format(size=size) * is_large
    text = _PROFILE.format(descriptors=descriptors, settings=settings, history=_GROWING_HISTORY)
    with ExitStack() as stack:
        try:
            profile = stack.enter_context(tempfile.NamedTemporaryFile("wb", 0, suffix=".xml"))
            profile.write(text.encode())
        except OSError as error:
            _log.warning("Fast DDS keeps its defaults, since no profile can be written: %s", error)
        else:
            for name in _PROFILE_VARIABLES:
                os.environ[name] = profile.name
                stack.callback(os.environ.pop, name)
        yield
