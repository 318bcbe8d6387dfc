"""Run a sweep's cases on a Dask scheduler's workers, which need only vdsim_ros installed."""

import asyncio
import logging
import math
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path
from typing import Any

from vdsim_ros.analysis.sweep.case import CaseResult, error_result
from vdsim_ros.analysis.sweep.case_folders import kept_files, new_case_folder, unzip
from vdsim_ros.analysis.sweep.metrics import Metric
from vdsim_ros.analysis.sweep.portable_case import PortableCase, read, simulator_build
from vdsim_ros.analysis.sweep.runners.remote_case import RemoteCase, RemoteResult
from vdsim_ros.analysis.sweep.runners.user_command import UserCommand
from vdsim_ros.errors import InputError, SimulationError, VdsimError
from vdsim_ros.formats.optional import import_optional
from vdsim_ros.spec.scene.keys import Scene

_TIMEOUT = 10.0  # s, for the scheduler to answer
_SILENT_POLLS = 4  # polls are 2 s apart, and a worker's heartbeats 0.5 to 5 s
_CASES_PER_THREAD = 8  # submitted and unfinished at one time
_log = logging.getLogger(__name__)


class Cluster:
    """The `CaseRunner` that sends cases to the Dask scheduler at `address`.

    With a `command`, a case that does not pass gets its run folder under the sweep's `folder`.
    """

    def __init__(
        self, address: str, command: UserCommand | None = None, folder: Path = Path()
    ) -> None:
        self._dask = import_optional("distributed", "cluster", "--scheduler", "it")
        self._address = address
        self._command, self._folder = command, folder.absolute()
        self._files: dict[str, Any] = {}
        """The future of each copied file that has been uploaded."""
        self._patience = _TIMEOUT  # s for a result to arrive
        self._threads = -1  # of all workers; unknown until the first poll
        self._polled_at = -math.inf
        self._heartbeats: dict[str, tuple[float, int]] = {}
        """Each worker's latest heartbeat, and the number of polls that found it unchanged."""
        if not address.strip():
            raise InputError("--scheduler: expected an address such as tcp://127.0.0.1:8786")
        try:
            self._client = self._dask.Client(address, timeout=_TIMEOUT, set_as_default=False)
        except (ValueError, TypeError) as error:
            raise InputError(f"--scheduler {address}: {error}") from None
        except (OSError, asyncio.TimeoutError):
            raise SimulationError(
                f"no Dask scheduler answers at {address}; start one with `dask scheduler`"
            ) from None

    def _lost(self) -> SimulationError:
        return SimulationError(f"the Dask scheduler at {self._address} has gone")

    def capacity(self) -> int:
        """Return how many cases to keep submitted. It changes as workers come and go."""
        if self._client.status != "running":
            raise self._lost()
        if time.monotonic() - self._polled_at > 2.0:
            try:
                identity = self._client.scheduler.identity
                workers = self._client.sync(identity, callback_timeout=_TIMEOUT)["workers"]
            except (OSError, asyncio.TimeoutError):
                raise self._lost() from None
            if not workers and self._threads:
                _log.warning("waiting for a worker; start one with `dask worker %s`", self._address)
            self._threads = sum(each["nthreads"] for each in workers.values())
            self._polled_at = time.monotonic()
            self._report_silence({name: each["last_seen"] for name, each in workers.items()})
        return _CASES_PER_THREAD * max(self._threads, 1)

    def _report_silence(self, heartbeats: dict[str, float]) -> None:
        """Warn of a worker that hangs, which the scheduler takes minutes to drop, silently."""
        for worker, heartbeat in heartbeats.items():
            before, polls = self._heartbeats.get(worker, (None, 0))
            polls = polls + 1 if heartbeat == before else 0
            self._heartbeats[worker] = heartbeat, polls
            if polls == _SILENT_POLLS:
                _log.warning("the Dask worker %s is silent; end it to free its cases", worker)

    def _upload(self, name: str, path: Path) -> Any:
        """Send a file once, and return its future.

        It goes as a task and not by `scatter`, so that the scheduler still has it when a worker
        dies.
        """
        if name not in self._files:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._files[name] = self._client.submit(bytes, read(path), pure=False)
        return self._files[name]

    def submit(self, scene: Scene, portable_case: PortableCase, metrics: Sequence[Metric]) -> Any:
        """Send a case with its files, and return its future."""
        try:
            contents = [self._upload(*each) for each in portable_case.copied.items()]
            task = RemoteCase(scene, portable_case, metrics, self._command)
            return self._client.submit(task, *contents, pure=False)
        except VdsimError:
            raise
        except Exception:
            if self._client.status == "running":
                raise
            raise self._lost() from None

    def result(self, future: Any) -> CaseResult | None:
        """Return a case's result, or None if that was lost with its worker and is being redone."""
        try:
            answer: RemoteResult = future.result(self._patience)
        except asyncio.TimeoutError:
            if future.status == "finished":  # it is not lost, but its folder is slow to come
                self._patience *= 2
            return None
        except self._dask.KilledWorker:
            return error_result(SimulationError("every worker that took this case has died"))
        except (CancelledError, asyncio.CancelledError, OSError):
            raise self._lost() from None
        except VdsimError:
            raise
        except Exception as error:
            raise SimulationError(
                f"the cluster at {self._address} cannot run cases; its scheduler and workers "
                f"need {simulator_build()} too: {str(error).partition(chr(10))[0]}"
            ) from None
        if not answer.folder:
            return answer.result
        folder = new_case_folder(self._folder, answer.case + 1)
        unzip(answer.folder, folder)
        return replace(answer.result, files=kept_files(folder))

    def close(self) -> None:
        self._client.close(timeout=_TIMEOUT)
