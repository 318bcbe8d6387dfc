"""Making sure that ROS and our message packages can be imported. Call before importing a node."""

import importlib
import logging
import os
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from vdsim_ros.errors import SimulationError
from vdsim_ros.folders import cache_folder, can_write, user_folder
from vdsim_ros.machine import cores
from vdsim_ros.ros.startup.discovery import keep_dds_local
from vdsim_ros.ros.startup.installing import remedy
from vdsim_ros.ros.startup.stand_in import building
from vdsim_ros.ros.startup.stand_in.prefix import Prefix, on_wheels
from vdsim_ros.topics.graph import GET_MAP, INTERFACES

_log = logging.getLogger(__name__)


OPTIONAL = {
    "control_msgs": "`contact_state` is not published",
    "grid_map_msgs": f"{GET_MAP} is not offered",
    "simulation_interfaces": "the services that pause, step, reset and spawn are not offered",
    "tier4_vehicle_msgs": "`vehicle/status/actuation_status` is not published",
}
"""The message packages that a scene can run without, and what it then lacks."""


def can_have(package: str) -> bool:
    """Whether it is installed, or a stand-in can be built for it."""
    return bool(find_spec(package)) or on_wheels()


def require(package: str, purpose: str) -> None:
    if not can_have(package):
        raise SimulationError(f"{purpose} needs {package}; {remedy([package])}")


def report_missing(packages: Iterable[str]) -> None:
    """Give one line for each optional package among these that the scene has to do without."""
    for name in sorted(OPTIONAL.keys() & set(packages)):
        if not can_have(name):
            _log.warning("%s is missing, so %s; %s", name, OPTIONAL[name], remedy([name]))


def prepare_ros(packages: Iterable[str] | None = None) -> None:
    """On the ROS wheels, build a stand-in for each message package that is missing."""
    with preparing_ros(packages):
        pass


@contextmanager
def preparing_ros(packages: Iterable[str] | None = None) -> Iterator[None]:
    """The same while the block does other slow work. What cannot be built is refused before it."""
    keep_dds_local()
    if find_spec("rclpy") is None:
        raise SimulationError(
            'this needs ROS 2: source an installation, or run `pip install ".[ros]"` in the '
            "vdsim_ros folder. `vdsim run` works without it"
        )
    _let_ros_log()
    names = list(packages or sorted(path.name for path in INTERFACES.iterdir()))
    names = [name for name in names if name not in OPTIONAL or can_have(name)]
    prefix, cancelled = Prefix.choose(), threading.Event()
    if missing := [name for name in names if not (can_have(name) and prefix.provides(name))]:
        building.check_can_build(missing)
        _log.info("building the message packages %s; this happens once", ", ".join(missing))
    with ThreadPoolExecutor(min(cores(), 4)) as pool:
        try:
            builds = [pool.submit(building.build, name, prefix, cancelled) for name in missing]
            yield
            for each in builds:
                each.result()
        finally:
            cancelled.set()
    prefix.activate(names)
    importlib.invalidate_caches()


def _let_ros_log() -> None:
    """ROS refuses to start if it cannot make its log folder."""
    home = Path(os.path.expanduser(os.environ.get("ROS_HOME") or user_folder() / ".ros"))
    if not os.environ.get("ROS_LOG_DIR") and not can_write(home / "log"):
        os.environ["ROS_LOG_DIR"] = str(cache_folder("ros-log"))
