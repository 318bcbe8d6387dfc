"""Run the cases of a sweep with a command, each in a simulator that stays warm between cases.

The simulator's own side is `cli/warm_simulator.py`.
"""

import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from pathlib import Path

from vdsim_ros.analysis.sweep.case import INTERRUPTED, PASSED, CaseResult, error_result
from vdsim_ros.analysis.sweep.case_folders import kept_files, new_case_folder, remove_if_empty
from vdsim_ros.analysis.sweep.metrics import Metric
from vdsim_ros.analysis.sweep.portable_case import PortableCase
from vdsim_ros.analysis.sweep.runners.case_process import CaseProcess, close_all
from vdsim_ros.analysis.sweep.runners.threads import Threads, thread_count
from vdsim_ros.analysis.sweep.runners.user_command import UserCommand
from vdsim_ros.spec.scene.keys import Scene

_SIMULATOR = "vdsim_ros.cli.warm_simulator"
_MOST_AT_ONCE = 17  # there are no more ROS domains for sweeps
_LONGEST_IDLE = 60.0  # s, after which a simulator ends, as on a Dask worker between sweeps
_POLL = 0.05  # s


class WarmSimulators:
    """The processes that run cases with a command. One more starts whenever none is idle."""

    def __init__(self) -> None:
        self._idle: dict[CaseProcess, threading.Timer] = {}
        self._lock = threading.Lock()
        self._logged: set[str] = set()

    def run(
        self,
        scene: Scene,
        metrics: Sequence[Metric],
        command: UserCommand,
        folder: Path,
        given_up: Callable[[], bool],
    ) -> CaseResult:
        """Run a case in its run `folder`, and return its result or its error.

        `given_up` is called now and then, and interrupts the case by returning true.
        """
        process = self._take_idle()
        try:
            process = process or CaseProcess(_SIMULATOR, command.folder, self._logged)
            result = process.run((scene, metrics, command, folder), given_up)
        except Exception as error:
            if process:
                process.close()
            return error_result(error)
        timer = threading.Timer(_LONGEST_IDLE, self._retire, [process])
        timer.daemon = True
        with self._lock:
            self._idle[process] = timer
        timer.start()
        return result

    def _take_idle(self) -> CaseProcess | None:
        with self._lock:
            while self._idle:
                process, timer = self._idle.popitem()
                timer.cancel()
                if not process.has_ended:
                    return process
                process.close()
        return None

    def _retire(self, process: CaseProcess) -> None:
        with self._lock:
            if self._idle.pop(process, None):
                process.close()

    def close(self) -> None:
        """End the idle processes."""
        with self._lock:
            for timer in self._idle.values():
                timer.cancel()
            close_all(list(self._idle))
            self._idle.clear()


class CommandCases(Threads):
    """The `CaseRunner` of a sweep with a command, which runs `count` cases at a time.

    A case that does not pass keeps its run folder, under the sweep's `folder`.
    """

    def __init__(self, command: UserCommand, folder: Path, count: int | None = None) -> None:
        command.check()
        super().__init__(min(thread_count(count), _MOST_AT_ONCE))
        self._command, self._folder = command, folder.absolute()
        self._simulators = WarmSimulators()
        self._unfinished: set[Future[CaseResult]] = set()

    def submit(
        self, scene: Scene, portable_case: PortableCase, metrics: Sequence[Metric]
    ) -> Future[CaseResult]:
        future = super().submit(scene, portable_case, metrics)
        self._unfinished.add(future)
        return future

    def result(self, future: Future[CaseResult]) -> CaseResult:
        self._unfinished.discard(future)
        return future.result()

    def _run(self, scene: Scene, metrics: Sequence[Metric], index: int) -> CaseResult:
        if self._closed.is_set():
            return INTERRUPTED
        try:
            folder = new_case_folder(self._folder, index + 1)
        except Exception as error:
            return error_result(error)
        result = self._simulators.run(scene, metrics, self._command, folder, self._closed.is_set)
        if result.verdict != PASSED and not self._closed.is_set():
            return replace(result, files=kept_files(folder))
        shutil.rmtree(folder, ignore_errors=True)
        return result

    def close(self) -> None:
        """Interrupt the running cases, and wait until all their processes have ended."""
        self._closed.set()
        while wait(self._unfinished, _POLL).not_done:
            pass  # after Ctrl-C, one long wait would count as being stuck
        super().close()
        self._simulators.close()
        remove_if_empty(self._folder)
