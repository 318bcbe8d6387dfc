"""Running one case of a sweep in a forked child, on a ROS domain of its own."""

import os
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import psutil  # type: ignore[import-untyped]

from vdsim_ros.analysis.sweep.case_folders import OUTPUT
from vdsim_ros.errors import VdsimError
from vdsim_ros.ros.startup.discovery import local_setting
from vdsim_ros.ros.startup.domains import claim_domain
from vdsim_ros.ros.stop import ENDING_SIGNALS, PARENT_GONE
from vdsim_ros.topics.processes import adopt_orphans, end_with_parent, kill_all

_POLL = 0.01  # s
_GRACE = 8.0  # s for an interrupted case to end by itself


def run_forked(
    simulate: Callable[[], None], folder: Path, given_up: Callable[[], bool]
) -> int | None:
    """Call `simulate` in a child once a domain is free, and return the child's exit status.

    This process must have no other child, and must not have started DDS, whose threads a fork would
    lose. What the child and its descendants print goes to a file in the run `folder`, and none of
    them outlives this call. The result is None if `given_up` has returned true.
    """
    while not (claim := claim_domain()):
        time.sleep(_POLL)
        if given_up():
            return None
    domain, lock = claim
    adopt_orphans()
    # A signal to end this process waits until the case's processes are gone.
    with (
        _signals_deferred() as signals,
        lock,
        tempfile.TemporaryDirectory(prefix="vdsim_ros-") as scratch,
    ):
        if (child := os.fork()) == 0:
            _be_the_child(simulate, folder, domain, scratch)
        try:
            if (status := _wait(child, lambda: bool(signals) or given_up())) is None:
                os.kill(child, signal.SIGTERM)
                deadline = time.monotonic() + _GRACE
                _wait(child, lambda: time.monotonic() > deadline)
            return status
        finally:
            _end_descendants()


@contextmanager
def _signals_deferred() -> Iterator[list[int]]:
    """Yield the list of the ending signals that come within the block, and raise them after it."""
    received: list[int] = []
    handlers = {
        each: signal.signal(each, lambda number, _: received.append(number))
        for each in ENDING_SIGNALS
    }
    try:
        yield received
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
        if received:
            signal.raise_signal(received[0])


def _end_descendants() -> None:
    """Kill and reap every descendant of this process."""
    kill_all(lambda: psutil.Process().children(recursive=True))
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _wait(child: int, given_up: Callable[[], bool]) -> int | None:
    """Return the child's exit status, or None if `given_up` returns true first.

    Adopted processes that end meanwhile are reaped too.
    """
    while not given_up():
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == child:
            return os.waitstatus_to_exitcode(status)
        if not ended:
            time.sleep(_POLL)
    return None


def _be_the_child(
    simulate: Callable[[], None], folder: Path, domain: int, scratch: str
) -> NoReturn:
    """Run the case, and exit without any of the clean-up that belongs to the parent."""
    status = VdsimError.exit_status
    try:
        end_with_parent(PARENT_GONE)
        with (folder / OUTPUT).open("ab") as output:
            for stream in (1, 2):
                os.dup2(output.fileno(), stream)
        tempfile.tempdir = scratch  # the parent removes it, with any FMU that was unpacked there
        # A domain is locked on this machine alone, so DDS must not reach another one.
        os.environ.update([local_setting()], ROS_DOMAIN_ID=str(domain), ROS_STATIC_PEERS="")
        os.environ.update(ROS_LOG_DIR=str(folder / "ros_log"), PYTHONUNBUFFERED="1")
        simulate()
    except SystemExit as ending:
        status = ending.code if isinstance(ending.code, int) else status
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(status)
