"""Run a sweep's cases in worker processes, once it is clear that threads leave cores idle."""

import logging
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

import psutil  # type: ignore[import-untyped]

from vdsim_ros.analysis.sweep.case import CaseResult, error_result, run_case
from vdsim_ros.analysis.sweep.metrics import Metric
from vdsim_ros.analysis.sweep.portable_case import PortableCase
from vdsim_ros.analysis.sweep.runners.case_process import CaseProcess, close_all, serve
from vdsim_ros.analysis.sweep.runners.threads import Threads
from vdsim_ros.errors import SimulationError
from vdsim_ros.machine import cores
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.topics.processes import end_with_parent

_WINDOW = 0.5  # s of wall time over which the use of the cores is measured
_BUSY_ENOUGH = 0.85  # the share of their cores that threads must use, or processes take over
_log = logging.getLogger(__name__)


class ThreadsOrProcesses(Threads):
    """The `CaseRunner` that runs `count` cases at a time on this machine, by default one per core.

    Cases begin on threads, which start at once and share one terrain. Threads run only the kernel
    in parallel, and not Python. If they leave cores idle, a process is started for each, and takes
    over when it is ready.
    """

    def __init__(self, count: int | None = None) -> None:
        super().__init__(count)
        self._folder = Path.cwd()
        self._logged: set[str] = set()
        self._lock = threading.Lock()
        self._processes: list[CaseProcess] = []
        self._idle: list[CaseProcess] = []
        self._may_start = min(self._count, cores()) > 1
        self._uses_processes = False
        self._window: tuple[float, float] | None = None  # its start in wall and processor time

    def submit(
        self, scene: Scene, portable_case: PortableCase, metrics: Sequence[Metric]
    ) -> Future[CaseResult]:
        if self._may_start and (self._uses_processes or self._processes_would_pay()):
            self._uses_processes = True
            self._start_missing_processes()
        return super().submit(scene, portable_case, metrics)

    def _processes_would_pay(self) -> bool:
        """Tell whether cores were idle in a window that has just ended, and memory suffices."""
        if self._window is None or (elapsed := time.monotonic() - self._window[0]) < _WINDOW:
            return False
        busy_cores = (time.process_time() - self._window[1]) / elapsed
        self._window = None
        needed = self._count * psutil.Process().memory_info().rss
        has_room: bool = 2 * needed < psutil.virtual_memory().available
        return has_room and busy_cores < _BUSY_ENOUGH * min(self._count, cores())

    def _start_missing_processes(self) -> None:
        """Start the processes, or replace those that have crashed."""
        try:
            while len(self._processes) < self._count:
                process = CaseProcess(__name__, self._folder, self._logged)
                with self._lock:
                    self._processes.append(process)
                    self._idle.insert(0, process)
        except OSError as error:
            self._stay_on_threads(error)

    def _stay_on_threads(self, error: Exception) -> None:
        if self._may_start:
            self._may_start = False
            _log.warning("a worker process did not start, so threads go on: %s", error)

    def _take_process(self) -> CaseProcess | None:
        """Return an idle process that is ready for a case, if there is one."""
        with self._lock:
            for process in self._idle[::-1]:
                try:
                    if not process.has_started():
                        continue
                except SimulationError as error:
                    self._idle.remove(process)
                    self._stay_on_threads(error)
                    continue
                self._idle.remove(process)
                if not process.has_ended:
                    return process
                self._processes.remove(process)
                process.close()
        return None

    def _run(self, scene: Scene, metrics: Sequence[Metric], index: int) -> CaseResult:
        if (process := self._take_process()) is None:
            result = super()._run(scene, metrics, index)
            # A window begins after a case, since the first one also loads the kernel.
            self._window = self._window or (time.monotonic(), time.process_time())
            return result
        try:
            return process.run((scene, metrics), self._closed.is_set)
        except SimulationError as error:
            return error_result(error)
        finally:
            with self._lock:
                if process.has_ended:
                    self._processes.remove(process)
                else:
                    self._idle.append(process)

    def close(self) -> None:
        super().close()
        close_all(self._processes)


def main(descriptor: int) -> None:
    """Be one of the worker processes."""
    end_with_parent(signal.SIGKILL)  # even if a case hangs
    serve(descriptor, run_case)
