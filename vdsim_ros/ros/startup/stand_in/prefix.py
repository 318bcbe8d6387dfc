"""The install prefix of the stand-in message packages, and how a process finds them there."""

import ctypes
import hashlib
import importlib
import os
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from vdsim_ros import __version__
from vdsim_ros.folders import cache_folder
from vdsim_ros.topics.graph import INTERFACES


def on_wheels() -> bool:
    """Tell whether ROS comes from pip wheels, and not from a ROS installation."""
    return find_spec("ros_wheels_bootstrapper") is not None


@dataclass(frozen=True)
class Prefix:
    """An install prefix, with `lib/` and `share/` below its `path`."""

    path: Path

    @classmethod
    def choose(cls) -> "Prefix":
        """Return the Python environment, or a folder in the cache if that is read-only.

        The environment is preferred because users' nodes find the stand-ins there too.
        """
        environment = cls(Path(sys.prefix))
        if not on_wheels() or all(
            os.access(folder, os.W_OK) for folder in (environment.path, environment.site)
        ):
            return environment
        made_for = f"{sys.prefix} {sys.version} {metadata.version('ros-rclpy')} {__version__}"
        return cls(cache_folder(f"messages-{hashlib.sha256(made_for.encode()).hexdigest()[:16]}"))

    @property
    def site(self) -> Path:
        """The prefix's `site-packages` folder."""
        return Path(sysconfig.get_path("purelib", vars={"base": str(self.path)}))

    def note(self, package: str, kind: str) -> Path:
        """Return the path of a package's `lock`, its `log`, or the mark that it is `unfinished`."""
        return self.path / "var" / "vdsim_ros" / f"{package}.{kind}"

    def holds(self, package: str) -> bool:
        """Tell whether the package is installed here, complete and up to date."""
        # The order matters: `unfinished` exists from before the first file until after the last.
        return (self.site / package).is_dir() and not self._needs_building(package)

    def _needs_building(self, package: str) -> bool:
        """Tell whether a stand-in here is unfinished, or from a release with fewer messages."""
        installed = self.path / "share" / package
        outdated = self.note(package, "log").exists() and not all(
            (installed / each.parent.name / each.name).exists()
            for each in (INTERFACES / package).glob("*/*")
        )
        return outdated or self.note(package, "unfinished").exists()

    def provides(self, package: str) -> bool:
        """Tell whether a package can be imported, from here or elsewhere, after `activate`."""
        importlib.invalidate_caches()
        found = find_spec(package) or (self.site / package).is_dir()
        return bool(found) and not self._needs_building(package)

    def activate(self, packages: Iterable[str]) -> None:
        """Make these packages importable from this prefix, in this process and its children."""
        if self.path == Path(sys.prefix):
            return
        if str(self.site) not in sys.path:
            sys.path.append(str(self.site))
        _append("PYTHONPATH", self.site)
        _append("LD_LIBRARY_PATH", self.path / "lib")
        # ROS opens these by name, and the loader read its search path when the process began.
        for package in filter(self.holds, packages):
            for library in sorted(self.path.glob(f"lib/lib{package}__*.so")):
                ctypes.CDLL(str(library), os.RTLD_LAZY)


def _append(variable: str, folder: Path) -> None:
    """Add a folder to a search path in the environment, unless it is there already."""
    folders = [*filter(None, os.environ.get(variable, "").split(os.pathsep)), str(folder)]
    os.environ[variable] = os.pathsep.join(dict.fromkeys(folders))
