"""Run a sweep's cases on threads of this process."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from vdsim_ros.analysis.sweep.case import CaseResult, run_case
from vdsim_ros.analysis.sweep.metrics import Metric
from vdsim_ros.analysis.sweep.portable_case import PortableCase
from vdsim_ros.errors import InputError
from vdsim_ros.machine import cores
from vdsim_ros.spec.scene.keys import Scene


def thread_count(asked: int | None) -> int:
    """Return how many cases run at a time: the number of `--threads`, or else one for each core."""
    if asked is not None and asked < 1:
        raise InputError(f"--threads: expected at least 1, got {asked}")
    return asked or cores()


class Threads:
    """The `CaseRunner` with `count` local threads, by default one for each core."""

    def __init__(self, count: int | None = None) -> None:
        self._count = thread_count(count)
        self._pool = ThreadPoolExecutor(self._count, "sweep")
        self._closed = threading.Event()

    def capacity(self) -> int:
        return 2 * self._count

    def submit(
        self, scene: Scene, portable_case: PortableCase, metrics: Sequence[Metric]
    ) -> Future[CaseResult]:
        return self._pool.submit(self._run, scene, metrics, portable_case.index)

    def _run(self, scene: Scene, metrics: Sequence[Metric], index: int) -> CaseResult:
        """Run a case on one of the threads."""
        return run_case(scene, metrics, self._closed.is_set)

    def result(self, future: Future[CaseResult]) -> CaseResult:
        return future.result()

    def close(self) -> None:
        """Interrupt the running cases, cancel the waiting ones, and wait for the threads to end."""
        self._closed.set()
        self._pool.shutdown(cancel_futures=True)
