"""The build of a stand-in message package from its field lists, in a process of its own."""

import fcntl
import os
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from concurrent.futures import CancelledError
from importlib.util import find_spec
from pathlib import Path
from threading import Event
from typing import IO

from vdsim_ros.errors import SimulationError
from vdsim_ros.folders import file_errors
from vdsim_ros.ros.startup.installing import install_advice
from vdsim_ros.ros.startup.stand_in import recipe
from vdsim_ros.ros.startup.stand_in.prefix import Prefix, on_wheels
from vdsim_ros.topics.graph import INTERFACES

_POLL = 0.05  # s


def check_can_build(names: Sequence[str]) -> None:
    """Raise an error that says what to install, if these missing packages cannot be built."""
    listed = ", ".join(names)
    if not on_wheels():
        verb = "are" if names[1:] else "is"
        raise SimulationError(
            f"{listed} {verb} missing: run `rosdep install`, or {install_advice(names)}"
        )

    prerequisites = {
        "g++": recipe.compiler(),
        "the Python headers (python3-dev)": Path(
            sysconfig.get_path("include"), "Python.h"
        ).exists(),
        "ROS's generators (the `[ros]` or `[kilted]` extra of vdsim_ros)": find_spec(
            "rosidl_generator_py"
        ),
    }
    if missing := [what for what, present in prerequisites.items() if not present]:
        raise SimulationError(
            f"building {listed} needs {' and '.join(missing)}. `vdsim run` works without ROS"
        )


def build(name: str, prefix: Prefix, cancelled: Event) -> None:
    """Build and install a package under a lock, unless another process has done so meanwhile."""
    unfinished = prefix.note(name, "unfinished")
    with file_errors(prefix.path, SimulationError):
        unfinished.parent.mkdir(parents=True, exist_ok=True)
        with prefix.note(name, "lock").open("a") as lock:
            _acquire(lock, cancelled)
            if not prefix.holds(name):
                unfinished.touch()
                _install(name, prefix, cancelled)
                unfinished.unlink()


def _acquire(lock: IO[str], cancelled: Event) -> None:
    """Wait for an exclusive lock on the file, unless the build is cancelled first."""
    while not cancelled.wait(_POLL):
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            continue
    raise CancelledError


def _install(name: str, prefix: Prefix, cancelled: Event) -> None:
    log_path = prefix.note(name, "log")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work, log_path.open("a") as log:
        folders = INTERFACES / name, work, prefix.path, prefix.site
        command = [sys.executable, recipe.__file__, *map(str, folders)]
        if not _succeeds(command, log.fileno(), cancelled):
            raise SimulationError(f"building {name} failed; the compiler's words are in {log_path}")


def _succeeds(command: list[str], output: int, cancelled: Event) -> bool:
    """Run a command and tell whether it succeeded. Cancelling also ends the compilers it runs."""
    child = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    while child.poll() is None:
        if cancelled.wait(_POLL):
            os.killpg(child.pid, signal.SIGTERM)
            child.wait()
            raise CancelledError
    return child.returncode == 0
