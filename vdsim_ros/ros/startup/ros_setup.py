"""The setup that makes ROS and our message packages importable, before any node is imported."""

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
from vdsim_ros.ros.startup.installing import install_advice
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
"""A scene can run without these message packages, and then lacks what is stated here."""


def is_available(package: str) -> bool:
    """Tell whether a message package is installed, or a stand-in can be built for it."""
    return bool(find_spec(package)) or on_wheels()


def require(package: str, purpose: str) -> None:
    """Raise an error that names the `purpose` if a message package is not available."""
    if not is_available(package):
        raise SimulationError(f"{purpose} needs {package}; {install_advice([package])}")


def report_missing(packages: Iterable[str]) -> None:
    """Log a warning for each of these packages that is optional and not available."""
    for name in sorted(OPTIONAL.keys() & set(packages)):
        if not is_available(name):
            _log.warning("%s is missing, so %s; %s", name, OPTIONAL[name], install_advice([name]))


def prepare_ros(packages: Iterable[str] | None = None) -> None:
    """Make ROS ready to import. On the ROS wheels, build each missing message package."""
    with preparing_ros(packages, busy_cores=0):
        pass


@contextmanager
def preparing_ros(packages: Iterable[str] | None = None, busy_cores: int = 1) -> Iterator[None]:
    """Do what `prepare_ros` does, in the background while the block does other slow work.

    The builds leave `busy_cores` to the block. A package that cannot be built is refused before the
    block starts.
    """
    keep_dds_local()
    if find_spec("rclpy") is None:
        raise SimulationError(
            'this needs ROS 2: source an installation, or run `pip install ".[ros]"` in the '
            "vdsim_ros folder. `vdsim run` works without it"
        )
    _ensure_log_folder()
    names = list(packages or sorted(path.name for path in INTERFACES.iterdir()))
    names = [name for name in names if name not in OPTIONAL or is_available(name)]
    prefix = Prefix.choose()
    cancelled = threading.Event()
    if missing := [name for name in names if not (is_available(name) and prefix.provides(name))]:
        building.check_can_build(missing)
        _log.info("building the message packages %s; this happens once", ", ".join(missing))
    with ThreadPoolExecutor(max(1, min(cores() - busy_cores, 4))) as pool:
        try:
            builds = [pool.submit(building.build, name, prefix, cancelled) for name in missing]
            yield
            for build in builds:
                build.result()
        finally:
            cancelled.set()
    prefix.activate(names)
    importlib.invalidate_caches()


def _ensure_log_folder() -> None:
    """Move ROS's log folder to our cache if it is not writable, since ROS would not start."""
    home = Path(os.path.expanduser(os.environ.get("ROS_HOME") or user_folder() / ".ros"))
    if not os.environ.get("ROS_LOG_DIR") and not can_write(home / "log"):
        os.environ["ROS_LOG_DIR"] = str(cache_folder("ros-log"))
