"""The main loop of a sweep: resolve each case here, have it run, and keep its result."""

import logging
import os
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Protocol

from vdsim_ros.analysis.sweep.case import ERROR, CaseResult, error_result, shared_terrain
from vdsim_ros.analysis.sweep.journal import Journal
from vdsim_ros.analysis.sweep.metrics import Metric
from vdsim_ros.analysis.sweep.plan import Plan, check_count
from vdsim_ros.analysis.sweep.portable_case import CasePacker, PortableCase
from vdsim_ros.analysis.sweep.suite.opening import SuiteFaults, open_suite
from vdsim_ros.analysis.sweep.suite.scene_cases import SceneCases
from vdsim_ros.analysis.sweep.suite.scene_files import SceneSuite
from vdsim_ros.analysis.sweep.unchanged_files import UnchangedFiles
from vdsim_ros.errors import InputError
from vdsim_ros.runs.verdict.checks import check_for
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.scenario.scenario import Scenario
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.spec.catalog.index import Catalog
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.scene.expect import SAFETY_SIGNALS
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.spec.scene.resolve import SceneLike
from vdsim_ros.spec.scene.terrain import Service
from vdsim_ros.topics.wiring import check_wiring

_MOST_TRIED = 100  # cases besides the first, in the search for a valid one
_ELEMENT_PLACE = re.compile(r"^.*?:\d+: <[^>]*>: ")
_log = logging.getLogger(__name__)


class CaseRunner(Protocol):
    """The interface of what runs cases: local threads, a Dask cluster, or processes under ROS."""

    def capacity(self) -> int:
        """Return how many cases may be submitted and unfinished at one time."""

    def submit(self, scene: Scene, portable_case: PortableCase, metrics: Sequence[Metric]) -> Any:
        """Start a case, and return a future that has `add_done_callback`."""

    def result(self, future: Any) -> CaseResult | None:
        """Return a finished future's result, or None if the caller must wait for it again."""

    def close(self) -> None: ...


class CaseOrigin(NamedTuple):
    """The scene of a case, and its number in that scene's distribution if there is one."""

    scene: SceneCases
    number: int | None


class Sweep:
    """The cases of a scene or a `SceneSuite` with one plan, and their results so far.

    Construction raises an `InputError` for what is wrong with every case of a scene, such as an
    unknown key. Without `build`, it only loads a case of each scene, and builds no road or vehicle.
    With the user's `command`, the cases are in lockstep, and need a runner that starts it.
    """

    def __init__(
        self,
        scene: SceneLike | SceneSuite,
        options: Options,
        plan: Plan,
        metrics: Sequence[Metric] = (),
        command: Sequence[str] = (),
        build: bool = True,
    ) -> None:
        self.plan = plan
        self.metrics = list(metrics)
        self.needs_safety_signals = any(metric.signal in SAFETY_SIGNALS for metric in metrics)
        self.command = list(command)
        self._command_in_folder = [os.getcwd(), *command] if command else []
        self.cases: list[dict[str, Any]] = []
        """The values that each case gives the varied keys and parameters."""
        self.results: dict[int, CaseResult] = {}
        """The results of the cases that have ended, by index."""
        self.reused = 0
        """The number of results that were taken from the journal."""
        self.notes: dict[str, str] = {}
        """The warnings about the scenes, by their texts without any place in a scenario."""
        self._origins: list[CaseOrigin] = []
        self._catalog = Catalog()
        self._packer = CasePacker()
        self._files = UnchangedFiles()
        self._signals: set[str] = set()
        suite = (
            scene
            if isinstance(scene, SceneSuite)
            else SceneSuite("", {"": scene}, is_one_scene=True)
        )
        faults = SuiteFaults(suite)
        options = replace(options, lockstep=True) if command else options
        self.scenes = open_suite(suite, options, plan, faults)
        self.is_suite = not suite.is_one_scene or self.scenes[0].opened.plays_scenario
        """Whether results are given by scenario. If not, there is one scene, and it plays none."""
        check_count(sum(each.choices * each.plan.searched_count for each in self.scenes))
        examples = []
        for each in self.scenes:
            with faults.of(each.name):
                first = len(self.cases)
                for number, case in each.cases():
                    self.add_case(CaseOrigin(each, number), case)
                examples.append(self._a_valid_case(range(first, len(self.cases)), build))
        faults.refuse()
        for metric in (each for each in metrics if build and each.signal not in self._signals):
            raise InputError(f"--metric {metric.name}: no vehicle has that signal")
        if suite.is_one_scene:
            self.scenes[0].name = examples[0].name
        self.name = examples[0].name if suite.is_one_scene else suite.name
        self.planned = len(self.cases)
        """The number of cases before a search has added any."""
        self.egos = [bool(each.scenario.vehicles) for each in examples if each.scenario]
        """For each scene that plays a scenario, whether that has a vehicle."""

    def add_case(self, origin: CaseOrigin, case: dict[str, Any]) -> None:
        """Add a case with these values, which the next `run` will run."""
        self._origins.append(origin)
        self.cases.append(case)

    def origin(self, index: int) -> CaseOrigin:
        """Return where the case of this index comes from."""
        return self._origins[index] if self.is_suite else CaseOrigin(self.scenes[0], None)

    def indices_by_scene(self) -> dict[SceneCases, list[int]]:
        """Return the indices of each scene's cases."""
        indices: dict[SceneCases, list[int]] = {each: [] for each in self.scenes}
        for index in range(len(self.cases)):
            indices[self.origin(index).scene].append(index)
        return indices

    def _scene(self, index: int) -> Scene:
        """Load the scene of one case."""
        cases, number = self.origin(index)
        scene, source = cases.load(number, self.cases[index], self._catalog), cases.opened.source
        if scene.scenario:
            self._files.check(cases.start_folder / each for each in scene.scenario.files)
        if self.needs_safety_signals:
            scene = replace(scene, safety_signals=True)
        if (scene.clock.duration if self.command else scene.batch_duration) is None:
            source.fail("has no `duration`; pass --duration")
        if isinstance(scene.terrain, Service):
            reason = "runs on ROS domains of its own" if self.command else "runs without ROS"
            source["terrain"].fail(f"a sweep {reason}, so not on a `service`")
        if self.command:
            _check_for_command(scene, source)
        for note in scene.notes:
            if (text := _ELEMENT_PLACE.sub("", note)) not in self.notes:
                self.notes[text] = note
                _log.warning("%s", note)
        return scene

    def _a_valid_case(self, indices: range, build: bool) -> Scene:
        """Return the scene of a case that can be built, or raise the first case's error."""
        others, errors = indices[1:], []
        for index in [indices[0], *random.Random(0).sample(others, min(len(others), _MOST_TRIED))]:
            try:
                scene = self._scene(index)
                if build:
                    self._signals |= _built_signals(scene)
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
            portable_case = self._packer.pack(scene, index)
            self._files.check(portable_case.copied.values())
            digest = portable_case.digest(self.metrics, self._command_in_folder)
            if digest not in journal.results:
                return workers.submit(scene, portable_case, self.metrics), digest
            self.results[index] = journal.results[digest]
            self.reused += 1
        except InputError as error:
            self.results[index] = error_result(error)
        return None


def _check_for_command(scene: Scene, source: Source) -> None:
    """Refuse a scene whose verdict would not be that of the user's command."""
    if scene.lockstep is None:
        raise InputError("lockstep: a sweep with a command cannot turn it off")
    if not scene.fleet:
        raise InputError("--ego none: there is no vehicle, so the command would drive none")
    if all(vehicle.driver for vehicle in scene.fleet):
        source["fleet"].fail(
            "every vehicle has a `driver`, so the command would drive none; "
            "remove one, as with --set driver=null"
        )
    check_wiring(scene.fleet)


def _built_signals(scene: Scene) -> set[str]:
    """Build a scene as a run would, and return the signals of all its vehicles."""
    environment = Environment(scene, shared_terrain(scene.terrain))
    cars = {spec.name: Car(spec, environment) for spec in scene.fleet}
    Scenario(environment, cars)
    for each in scene.expect:
        check_for(each, cars[each.vehicle].signals)
    return {signal for car in cars.values() for signal in car.signals}
