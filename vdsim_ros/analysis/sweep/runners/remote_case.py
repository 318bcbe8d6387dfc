"""A case as a Dask task: what a worker does with it, and what it sends back."""

import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vdsim_ros.analysis.sweep.case import INTERRUPTED, PASSED, CaseResult, error_result, run_case
from vdsim_ros.analysis.sweep.case_folders import new_case_folder, zipped
from vdsim_ros.analysis.sweep.metrics import Metric
from vdsim_ros.analysis.sweep.portable_case import PortableCase, simulator_build
from vdsim_ros.analysis.sweep.runners.command_cases import WarmSimulators
from vdsim_ros.analysis.sweep.runners.user_command import UserCommand
from vdsim_ros.errors import InputError, SimulationError, VdsimError
from vdsim_ros.folders import write_atomically
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.resolve import load_scene

_AS_WRITTEN = ("name", "events", "expect", "scenario")
# All the threads of a worker share these.
_simulators = WarmSimulators()
_users: Counter[Path] = Counter()
"""The number of running cases that use each generated file."""
_files_lock = threading.Lock()


class RemoteResult(NamedTuple):
    """What a worker sends back for the case of the index `case`."""

    case: int
    result: CaseResult
    folder: bytes = b""
    """The zipped run folder of a case with a command, unless the case has passed."""


class RemoteCase:
    """A task that a worker calls with the contents of the case's copied files, in their order.

    The generated files differ from case to case, so they travel within the task.
    """

    def __init__(
        self,
        scene: Scene,
        portable_case: PortableCase,
        metrics: Sequence[Metric],
        command: UserCommand | None,
    ) -> None:
        self.__name__ = "case"  # Dask names the task by this
        self._simulator = simulator_build()
        self._document = portable_case.document
        self._metrics, self._index, self._command = metrics, portable_case.index, command
        self._originals = {name: str(path) for name, path in portable_case.copied.items()}
        self._generated = portable_case.generated
        # Messages name the lines of the user's file, which the document no longer knows.
        self._places = [(vehicle.where, vehicle.places) for vehicle in scene.fleet]
        self._actor_entries = [actor.written for actor in scene.actors]
        self._as_written = {key: getattr(scene, key) for key in _AS_WRITTEN}

    def __call__(self, *contents: bytes) -> RemoteResult:
        from distributed import get_worker

        self._check_worker()
        worker = get_worker()
        key = worker.get_current_task()

        def given_up() -> bool:
            return getattr(worker.state.tasks.get(key), "state", None) == "cancelled"

        scratch = Path(worker.local_directory).absolute()
        # Every case finds a copied file at the same path, so a road is read only once.
        files = scratch / "vdsim-files"
        try:
            with ExitStack() as stack:
                for name, content in zip(self._originals, contents, strict=True):
                    _write_once(files / name, content)
                stack.enter_context(_generated_files(files, self._generated))
                scene = load_scene(Source(None, "scene", files).holding(self._document))
                answer = self._run(self._with_places(scene), scratch, given_up)
        except (OSError, VdsimError) as error:
            answer = RemoteResult(self._index, error_result(error))
        message = answer.result.message
        for name in (*self._generated, *self._originals):  # the user knows them by these names
            message = message.replace(str(files / name), self._originals.get(name, name))
        return answer._replace(result=replace(answer.result, message=message))

    def _check_worker(self) -> None:
        """Raise an error, which ends the sweep, if this worker can run none of its cases."""
        if self._simulator != simulator_build():
            raise SimulationError(
                f"a worker has {simulator_build()}, and this is {self._simulator}"
            )
        try:
            if self._command:
                self._command.check()
        except InputError as error:
            raise SimulationError(f"a worker cannot start the command: {error}") from None

    def _run(self, scene: Scene, scratch: Path, given_up: Callable[[], bool]) -> RemoteResult:
        if self._command is None:
            return RemoteResult(self._index, run_case(scene, self._metrics, given_up))
        with tempfile.TemporaryDirectory(prefix="vdsim-case-", dir=scratch) as parent:
            folder = new_case_folder(Path(parent), self._index + 1)
            result = _simulators.run(scene, self._metrics, self._command, folder, given_up)
            is_kept = result.verdict != PASSED and result != INTERRUPTED
            return RemoteResult(self._index, result, zipped(folder) if is_kept else b"")

    def _with_places(self, scene: Scene) -> Scene:
        """Return a scene that has its own name, and knows where the user wrote each entry."""
        vehicles = zip(scene.fleet, self._places, strict=True)
        actors = zip(scene.actors, self._actor_entries, strict=True)
        return replace(
            scene,
            fleet=tuple(replace(each, where=at, places=places) for each, (at, places) in vehicles),
            actors=tuple(replace(each, written=written) for each, written in actors),
            **self._as_written,
        )


def _write_once(path: Path, content: bytes) -> None:
    """Write a file whose name has the hash of its content, unless it is there already."""
    with _files_lock:  # a second write would change its time, and it would be read again
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content)


@contextmanager
def _generated_files(folder: Path, contents: Mapping[str, bytes]) -> Iterator[None]:
    """Keep a case's generated files in a folder, and then remove those that no other case uses."""
    paths = {folder / name: content for name, content in contents.items()}
    with _files_lock:
        _users.update(paths.keys())
    try:
        for path, content in paths.items():
            _write_once(path, content)
            if path.read_bytes() != content:
                raise SimulationError(f"{path}: another case has a different file of this name")
        yield
    finally:
        with _files_lock:
            for path in paths:
                _users[path] -= 1
                if not _users[path]:
                    del _users[path]
                    path.unlink(missing_ok=True)
