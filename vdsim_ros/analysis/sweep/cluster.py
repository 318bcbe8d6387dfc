"""Run a sweep's cases on a Dask scheduler's workers, which need only vdsim_ros installed."""

import asyncio
import hashlib
import logging
import math
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path
from typing import Any

from vdsim_ros.analysis.sweep.case import CaseResult, error_result, run_case
from vdsim_ros.analysis.sweep.metrics import Metric
from vdsim_ros.analysis.sweep.portable_case import PortableCase, read, simulator_build
from vdsim_ros.errors import InputError, SimulationError, VdsimError
from vdsim_ros.folders import write_atomically
from vdsim_ros.formats.optional import import_optional
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.resolve import load_scene

_TIMEOUT = 10.0  # s, for the scheduler to answer
_SILENT_POLLS = 4  # polls are 2 s apart, and a worker's heartbeats 0.5 to 5 s
_CASES_PER_THREAD = 8  # submitted and unfinished at one time
_log = logging.getLogger(__name__)


class Cluster:
    """The `CaseRunner` that sends cases to the Dask scheduler at `address`."""

    def __init__(self, address: str) -> None:
        self._dask = import_optional("distributed", "cluster", "--scheduler", "it")
        self._address = address
        self._files: dict[str | bytes, Any] = {}
        """The future of each file that has been uploaded."""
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

    def _upload(self, name: str, content: Path | bytes) -> Any:
        """Send a file once, and return its future.

        It goes as a task and not by `scatter`, so that the scheduler still has it when a worker
        dies.
        """
        identity = content if isinstance(content, bytes) else name
        if identity not in self._files:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._files[identity] = self._client.submit(bytes, read(content), pure=False)
        return self._files[identity]

    def submit(
        self, scene: Scene, portable_case: PortableCase, metrics: Sequence[Metric], index: int = 0
    ) -> Any:
        """Send a case with its files, and return its future."""
        try:
            contents = [self._upload(*each) for each in portable_case.files.items()]
            return self._client.submit(
                _RemoteCase(scene, portable_case, metrics), *contents, pure=False
            )
        except VdsimError:
            raise
        except Exception:
            if self._client.status == "running":
                raise
            raise self._lost() from None

    def result(self, future: Any) -> CaseResult | None:
        """Return a case's result, or None if that was lost with its worker and is being redone."""
        try:
            result: CaseResult = future.result(_TIMEOUT)
            return result
        except asyncio.TimeoutError:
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

    def close(self) -> None:
        self._client.close(timeout=_TIMEOUT)


class _RemoteCase:
    """A case as a Dask task, which a worker calls with the contents of the case's files."""

    def __init__(
        self, scene: Scene, portable_case: PortableCase, metrics: Sequence[Metric]
    ) -> None:
        self.__name__ = "case"  # Dask names the task by this
        self._simulator = simulator_build()
        self._document = portable_case.document
        self._metrics = metrics
        # Messages name the lines of the user's file, which the document no longer knows.
        self._places = [(vehicle.where, vehicle.places) for vehicle in scene.fleet]
        self._actor_entries = [actor.written for actor in scene.actors]
        self._events = scene.events
        self._originals = {
            name: str(content) if isinstance(content, Path) else None
            for name, content in portable_case.files.items()
        }

    def __call__(self, *contents: bytes) -> CaseResult:
        from distributed import get_worker

        if self._simulator != simulator_build():
            raise SimulationError(
                f"a worker has {simulator_build()}, and this is {self._simulator}"
            )
        worker = get_worker()
        key = worker.get_current_task()

        def given_up() -> bool:
            return getattr(worker.state.tasks.get(key), "state", None) == "cancelled"

        try:
            folder = self._unpack(Path(worker.local_directory), contents)
            scene = load_scene(Source(None, "scene", folder).holding(self._document))
        except (OSError, VdsimError) as error:
            return error_result(error)
        result = run_case(self._with_places(scene), self._metrics, given_up)
        message = result.message
        for name, original in self._originals.items():  # the user knows them by these names
            message = message.replace(str(folder / name), original or name)
        return replace(result, message=message)

    def _with_places(self, scene: Scene) -> Scene:
        """Return a scene whose vehicles, actors and events know where the user wrote them."""
        vehicles = zip(scene.fleet, self._places, strict=True)
        actors = zip(scene.actors, self._actor_entries, strict=True)
        return replace(
            scene,
            fleet=tuple(replace(each, where=at, places=places) for each, (at, places) in vehicles),
            actors=tuple(replace(each, written=written) for each, written in actors),
            events=self._events,
        )

    def _unpack(self, scratch: Path, contents: Sequence[bytes]) -> Path:
        """Write the case's files under the worker's scratch folder, and return their folder.

        A copied file has the hash of its content in its name. A generated file does not, so the
        hash of those names the folder.
        """
        files = dict(zip(self._originals, contents, strict=True))
        generated = b"".join(
            files[name] for name, original in self._originals.items() if not original
        )
        folder = scratch.absolute() / f"vdsim-{hashlib.sha256(generated).hexdigest()[:16]}"
        for name, content in files.items():
            if not (folder / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                write_atomically(folder / name, content)
        return folder
