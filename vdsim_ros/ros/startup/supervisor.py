"""The supervisor that starts a plan without ROS launch, and leaves no process behind."""

import logging
import signal
import subprocess
import sys
from collections.abc import Sequence
from functools import partial

from vdsim_ros.errors import INTERRUPTED_STATUS, SimulationError
from vdsim_ros.ros.startup.discovery import keep_dds_local, report_reach
from vdsim_ros.ros.startup.installing import RVIZ, why_no_rviz
from vdsim_ros.ros.startup.plan import PACKAGE, Process
from vdsim_ros.ros.stop import ENDING_SIGNALS, Stop
from vdsim_ros.topics.processes import Watchdog, end_with_parent

__all__ = ["end_with_parent", "supervise"]

_log = logging.getLogger(__name__)
_POLL = 0.05  # s
# A process that has been signalled to end may sleep, and compute, for this long. The key says
# whether it is essential, in which case it still has to stop the user's command and write a report.
_SHUTDOWN_LIMITS = {True: (20.0, 60.0), False: (3.0, 3.0)}  # s

Child = subprocess.Popen[bytes]


def _command(process: Process, ros_arguments: Sequence[str]) -> list[str]:
    if process.package == PACKAGE:
        return [sys.executable, "-m", PACKAGE, *process.arguments, *ros_arguments]
    return [process.executable, *process.arguments]


def _can_start(process: Process) -> bool:
    """Tell whether a process can start, and warn if it is an rviz that cannot."""
    if problem := process.package == RVIZ and why_no_rviz():
        _log.warning("%s", problem)
    return not problem


def _prepare_child(ours: bool) -> None:
    """Run in a new child before its program, to make the child end with this process.

    A child that is `ours` gets its signals only once it can handle them, at `Stop.catch_up`.
    """
    end_with_parent()
    if ours:
        signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)


def _send_signal(child: Child, number: int) -> None:
    """Signal a child and continue it, since a stopped process handles no signal."""
    child.send_signal(number)
    child.send_signal(signal.SIGCONT)


def _wait_for_exit(child: Child, essential: bool, stop: Stop) -> bool:
    """Wait for a child to exit, passing on further signals. Return False if it hangs."""
    watchdog = Watchdog(child.pid, *_SHUTDOWN_LIMITS[essential])
    count = stop.count
    while child.poll() is None:
        if watchdog.hang():
            return False
        if stop.wait(_POLL) and stop.count > count:
            count = stop.count
            _send_signal(child, signal.SIGINT)
    return True


def _end_all(children: dict[Child, Process], stop: Stop) -> None:
    """Signal every child to end, and kill those that hang."""
    for child in children:
        _send_signal(child, stop.signal or signal.SIGTERM)
    for child, process in children.items():
        if not _wait_for_exit(child, process.essential, stop):
            _log.warning("process %d does not end, so it is killed", child.pid)
            child.kill()
            child.wait()


def _exit_status(child: Child, stop: Stop) -> int:
    """Return a child's exit status, or raise if a signal that nobody asked for ended it."""
    if child.returncode >= 0:
        return child.returncode
    if stop.asked and -child.returncode in ENDING_SIGNALS:
        return INTERRUPTED_STATUS
    raise SimulationError(f"the fleet was ended by {signal.Signals(-child.returncode).name}")


def supervise(processes: Sequence[Process], ros_arguments: Sequence[str]) -> int:
    """Run the processes until an essential one ends or a signal comes; return the exit status."""
    keep_dds_local()
    report_reach()
    processes = list(filter(_can_start, processes))
    commands = [_command(process, ros_arguments) for process in processes]
    stop = Stop()
    children: dict[Child, Process] = {}
    try:
        for command, process in zip(commands, processes, strict=True):
            prepare = partial(_prepare_child, process.package == PACKAGE)
            children[subprocess.Popen(command, preexec_fn=prepare)] = process
        essential = [child for child, process in children.items() if process.essential]
        while all(child.poll() is None for child in essential) and not stop.wait(_POLL):
            pass
    finally:
        _end_all(children, stop)
    return max(_exit_status(child, stop) for child in essential)
