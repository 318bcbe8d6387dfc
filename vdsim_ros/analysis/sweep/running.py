"""The main loop of a sweep: resolve each case here, have it run, and keep its result."""

import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from vdsim_ros.analysis.sweep.case import ERROR, CaseResult, error_result, shared_terrain
from vdsim_ros.analysis.sweep.journal import Journal
from vdsim_ros.analysis.sweep.metrics import Metric
from vdsim_ros.analysis.sweep.plan import Plan
from vdsim_ros.analysis.sweep.portable_case import CasePacker, PortableCase
from vdsim_ros.errors import InputError
from vdsim_ros.runs.verdict.checks import check_for
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.scenario.scenario import Scenario
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.spec.catalog.index import Catalog
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.scene.expect import SAFETY_SIGNALS
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.spec.scene.resolve import SceneLike, load_scene, open_scene
from vdsim_ros.spec.scene.terrain import Service
from vdsim_ros.topics.wiring import check_wiring

_MOST_TRIED = 100  # cases besides the first, in the search for a valid one
_log = logging.getLogger(__name__)


class CaseRunner(Protocol):
    """The interface of what runs cases: local threads, a Dask cluster, or processes under ROS."""

    def capacity(self) -> int:
        """Return how many cases may be submitted and unfinished at one time."""

    def submit(
        self, scene: Scene, portable_case: PortableCase, metrics: Sequence[Metric], index: int = 0
    ) -> Any:
        """Start the case of this index, and return a future that has `add_done_callback`."""

    def result(self, future: Any) -> CaseResult | None:
        """Return a finished future's result, or None if the caller must wait for it again."""

    def close(self) -> None: ...


class Sweep:
    """The cases of one scene and plan, and their results so far.

    Construction raises an `InputError` for what is wrong with every case, such as an unknown key.
    With the user's `command`, the cases are in lockstep, and need a runner that starts it.
    """

    def __init__(
        self,
        scene: SceneLike,
        options: Options,
        plan: Plan,
        metrics: Sequence[Metric] = (),
        command: Sequence[str] = (),
    ) -> None:
        self.plan = plan
        self.metrics = list(metrics)
        self.needs_safety_signals = any(metric.signal in SAFETY_SIGNALS for metric in metrics)
        self.command = list(command)
        self.cases = plan.cases()
        self.results: dict[int, CaseResult] = {}
        """The results of the cases that have ended, by index."""
        self.reused = 0
        """The number of results that were taken from the journal."""
        self._source = open_scene(scene)
        self._options = replace(options, lockstep=True) if command else options
        self._start_folder = Path.cwd()
        self._catalog = Catalog()
        self._packer = CasePacker()
        self._logged_notes: set[str] = set()
        if both := options.settings.keys() & set(plan.keys):
            raise InputError(f"{min(both)}: is both varied and given by --set")
        self.name = self._a_valid_case().name

    def _scene(self, index: int) -> Scene:
        """Load the scene of one case."""
        settings = {**self._options.settings, **self.plan.settings(self.cases[index])}
        # Paths are tied to a folder, since loading an FMU changes the working directory briefly.
        for key, value in settings.items():
            given = from_python(value, Source(None, "settings", key=key))
            settings[key] = replace(given, folder=self._start_folder).holding(given.plain())
        scene = load_scene(self._source, replace(self._options, settings=settings), self._catalog)
        if self.needs_safety_signals:
            scene = replace(scene, safety_signals=True)
        if (scene.clock.duration if self.command else scene.batch_duration) is None:
            self._source.fail("has no `duration`; pass --duration")
        if isinstance(scene.terrain, Service):
            reason = "runs on ROS domains of its own" if self.command else "runs without ROS"
            self._source["terrain"].fail(f"a sweep {reason}, so not on a `service`")
        if self.command:
            self._check_for_command(scene)
        for note in (note for note in scene.notes if note not in self._logged_notes):
            self._logged_notes.add(note)
            _log.warning("%s", note)
        return scene

    def _check_for_command(self, scene: Scene) -> None:
        """Refuse a scene whose verdict would not be that of the user's command."""
        if scene.lockstep is None:
            raise InputError("lockstep: a sweep with a command cannot turn it off")
        if all(vehicle.driver for vehicle in scene.fleet):
            self._source["fleet"].fail(
                "every vehicle has a `driver`, so the command would drive none; "
                "remove one, as with --set driver=null"
            )
        check_wiring(scene.fleet)

    def _a_valid_case(self) -> Scene:
        """Return the scene of a case that can be built, or raise the first case's error."""
        count, errors = len(self.cases), []
        for index in [0, *random.Random(0).sample(range(1, count), min(count - 1, _MOST_TRIED))]:
            try:
                scene = self._scene(index)
                environment = Environment(scene, shared_terrain(scene.terrain))
                cars = {spec.name: Car(spec, environment) for spec in scene.fleet}
                Scenario(environment, cars)
                signals = {name: car.signals for name, car in cars.items()}
                for each in scene.expect:
                    check_for(each, signals[each.vehicle])
                for metric in self.metrics:
                    if not any(metric.signal in each for each in signals.values()):
                        raise InputError(f"--metric {metric.name}: no vehicle has that signal")
                return scene
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def run(self, workers: CaseRunner, journal: Journal, go_on: Callable[[int], bool]) -> None:
        """Run every case that has no result here or in the journal, and add the results to both.

        `go_on` is called with the number of results several times a second, and stops the sweep by
        returning false.
        """
        waiting = (index for index in range(len(self.cases)) if index not in self.results)
        running: dict[Any, tuple[int, str]] = {}
        done: SimpleQueue[Any] = SimpleQueue()
        while go_on(len(self.results)) and len(self.results) < len(self.cases):
            may_submit = len(running) < workers.capacity() and done.empty()
            if may_submit and (index := next(waiting, None)) is not None:
                if started := self._start(index, workers, journal):
                    future, digest = started
                    running[future] = index, digest
                    future.add_done_callback(done.put)
                continue
            try:
                future = done.get(timeout=0.1)
            except Empty:
                continue
            if (result := workers.result(future)) is None:
                future.add_done_callback(done.put)
                continue
            index, digest = running.pop(future)
            self.results[index] = result
            if result.verdict != ERROR:  # an error may be the machine's, and is worth another try
                journal.add(digest, result)

    def _start(self, index: int, workers: CaseRunner, journal: Journal) -> tuple[Any, str] | None:
        """Submit a case and return its future and digest, or None if its result is known now."""
        try:
            scene = self._scene(index)
            portable_case = self._packer.pack(scene)
            digest = portable_case.digest(self.metrics, self.command)
            if digest not in journal.results:
                return workers.submit(scene, portable_case, self.metrics, index), digest
            self.results[index] = journal.results[digest]
            self.reused += 1
        except InputError as error:
            self.results[index] = error_result(error)
        return None
