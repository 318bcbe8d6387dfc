"""The choice of what runs a sweep's cases."""

from collections.abc import Sequence
from pathlib import Path

from vdsim_ros.analysis.sweep.runners.cluster import Cluster
from vdsim_ros.analysis.sweep.runners.command_cases import CommandCases
from vdsim_ros.analysis.sweep.runners.processes import ThreadsOrProcesses
from vdsim_ros.analysis.sweep.runners.user_command import UserCommand
from vdsim_ros.analysis.sweep.running import CaseRunner
from vdsim_ros.runs.options import USUAL_OPTIONS, RunOptions


def open_runner(
    folder: Path,
    command: Sequence[str],
    threads: int | None,
    scheduler: str | None,
    storage: str = "sqlite3",
    options: RunOptions = USUAL_OPTIONS,
) -> CaseRunner:
    """Return the runner for a sweep's `folder`, its command, `--threads` and `--scheduler`.

    The caller must close it. The command runs in the present working directory. `storage` and
    `options` are for the run folders that only cases with a command have.
    """
    controller = UserCommand(tuple(command), Path.cwd(), storage, options) if command else None
    if scheduler is not None:
        return Cluster(scheduler, controller, folder)
    if controller:
        return CommandCases(controller, folder, threads)
    return ThreadsOrProcesses(threads)
