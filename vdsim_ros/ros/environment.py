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
from vdsim_ros.ros.stand_in import building
from vdsim_ros.ros.stand_in.prefix import Prefix, on_wheels
from vdsim_ros.topics.graph import INTERFACES

_log = logging.getLogger(__name__)


def can_have(package: str) -> bool:
    return bool(find_spec(package)) or on_wheels()


def prepare_ros(packages: Iterable[str] | None = None) -> None:
    """On the ROS wheels, build a stand-in for each message package that is missing."""
    with preparing_ros(packages):
        pass


@contextmanager
def preparing_ros(packages: Iterable[str] | None = None) -> Iterator[None]:
    """The same while the block does other slow work. What cannot be built is refused before it."""
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    if find_spec("rclpy") is None:
        raise SimulationError(
            'this needs ROS 2: source an installation, or run `pip install ".[ros]"` in the '
            "vdsim_ros folder. `vdsim run` works without it"
        )
    _let_ros_log()
    names = list(packages or sorted(path.name for path in INTERFACES.iterdir()))
    prefix, cancelled = Prefix.choose(), threading.Event()
    if missing := [name for name in names if not prefix.provides(name)]:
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
