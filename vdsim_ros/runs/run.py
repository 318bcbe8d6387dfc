"""The logs, bag, verdict and report of one run, whichever way the world is stepped."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

import numpy as np

from vdsim_ros.errors import SimulationError, explained
from vdsim_ros.folders import file_errors
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs.actor_log import ACTORS_LOG, ActorLog
from vdsim_ros.runs.folder import RunFolder
from vdsim_ros.runs.options import CSV, USUAL_OPTIONS, RunOptions
from vdsim_ros.runs.outlines import SpawnedOutlines
from vdsim_ros.runs.report.run_report import MOST_CHARTED, RunRecord, report, worth_charting
from vdsim_ros.runs.report.trace import ChartTrace
from vdsim_ros.runs.result_files import FAILED, FINISHED, INTERRUPTED
from vdsim_ros.runs.summary import FleetSummaries, VehicleSummary
from vdsim_ros.runs.verdict.checks import Outcome
from vdsim_ros.runs.verdict.judge import Judge
from vdsim_ros.runs.verdict.junit_xml import RUNS_TO_ITS_END, junit
from vdsim_ros.sim.actions import Action, Reset, Spawn
from vdsim_ros.sim.driving_logs import EVENT_LOG
from vdsim_ros.sim.simulation import whole_ticks
from vdsim_ros.sim.traffic.actor import Actor
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.world import World
from vdsim_ros.spec.scene.keys import VehicleSpec
from vdsim_ros.topics.wiring import check_wiring

if TYPE_CHECKING:
    from vdsim_ros.runs.recorder import Recorder

_log = logging.getLogger(__name__)


def _vehicle_hash(spec: VehicleSpec) -> int:
    """Hash a vehicle's parts and level, to notice a change without keeping the old parts."""
    return hash((spec.parts.model_dump_json(), spec.level))


NOT_STOPPED = "its stop trigger has not fired, so it ends at the time limit"
"""This is part of the warning about a scenario that lasts for the whole duration."""


class Run:
    """One run of a world, which logs and judges the rows of signals that it is given.

    Add the rows within a `with` block. Leaving the block reaches the verdict, and writes the
    results if there is an `output` folder.
    """

    def __init__(
        self,
        world: World,
        output: Path | None = None,
        overwrite: bool = False,
        bag: str | None = None,
        options: RunOptions = USUAL_OPTIONS,
    ) -> None:
        """Open the folder, and a bag in it if `bag` names a storage, sqlite3 or mcap.

        The code that steps the world must pass each tick to `recorder`.
        """
        options.check()
        if bag:
            check_wiring(world.scene.fleet)
        self.world = world
        self.judge = Judge(world)
        log_format = options.log_format or CSV
        self.folder = RunFolder(output, world.scene, overwrite, log_format) if output else None
        self.interrupted = False
        """A run that was stopped from outside has not passed, unless it `may_be_interrupted`."""
        self.may_be_interrupted = False
        self.reports_a_pass = True
        """If this is false, the report of a run that has passed is left empty, to save the time."""
        self.signal = ""
        """This names the POSIX signal that interrupted the run, if one did."""
        self.error: str | None = None
        """This says what has failed, if anything. It may be set while the run goes on."""
        self.outcomes: list[Outcome] = []
        self.columns: dict[str, tuple[str, ...]] = {}
        """Each log has the signals of the first vehicle of its name, even after a respawn."""
        self._summaries = FleetSummaries()
        self._vehicle_hashes = {name: _vehicle_hash(car.spec) for name, car in world.cars.items()}
        charted = worth_charting(world.cars, world.scene, MOST_CHARTED if output else 0)
        self._traces = {name: ChartTrace(world.cars[name].signals) for name in charted}
        self.recorder: Recorder | None = None
        self._actor_log: ActorLog | None = None
        self._spawned = SpawnedOutlines(world.scene)
        self._noted_actors: tuple[Actor, ...] = ()
        self._fired_before_reset: dict[str, int] = {}
        try:
            self._open(bag, options)
        except SimulationError as failure:
            if self.folder:
                self.folder.mark_failed(str(failure))
            raise

    def _open(self, bag: str | None, options: RunOptions) -> None:
        world = self.world
        for name in world.cars:
            self._begin_vehicle(name)
        world.listeners.append(self._note)
        if self.folder:
            world.scenario.watchers.append(self._add_actors)
            if world.scene.actors:
                self._actor_log = ActorLog(self.folder.begin_actors_log())
            if world.actors.present:
                self._add_actors(
                    np.array([world.time]), world.actors.names, world.actors.signals[None]
                )
        if bag and self.folder:
            from vdsim_ros.runs import recorder  # slow to import

            with file_errors(self.folder.path, SimulationError):
                self.recorder = recorder.Recorder(world, self.folder.path / "bag", bag, options)

    def _begin_vehicle(self, name: str) -> None:
        car = self.world.cars[name]
        self.columns[name] = car.signals
        self._spawned.note([car.spec])
        laps = bool(car.spec.track or (car.track and car.track.closed))
        rate = self.world.scene.clock.rate
        self._summaries[name] = VehicleSummary(car.spec, car.signals, rate, laps)
        if self.folder:
            self.folder.begin_log(name, car.signals)
            if len(self._traces) < MOST_CHARTED:
                self._traces.setdefault(name, ChartTrace(car.signals))

    def _note(self, action: Action) -> None:
        """Take note of a spawn or a reset."""
        if isinstance(action, Spawn):
            self._note_spawn(action.vehicle)
        elif isinstance(action, Reset) and (action.values["time"] or action.values["state"]):
            # A reset of the state forgets the firings. One of the time alone keeps them.
            fired = {} if action.values["state"] else self.world.scenario.storyboard.fired
            self._fired_before_reset = {name: len(times) for name, times in fired.items() if times}

    def _note_spawn(self, name: str) -> None:
        """Begin the log of a new vehicle, or report how a respawned vehicle has changed."""
        spec = self.world.cars[name].spec
        self._spawned.note([spec])
        self._summaries.store_deleted(self.world.cars)
        if name not in self._summaries:
            self._begin_vehicle(name)
        elif _vehicle_hash(spec) != self._vehicle_hashes[name]:
            change = {"t": self.world.time, "blueprint": spec.blueprint, "level": spec.level}
            self._summaries[name].changes.append(change)
            if self.folder:
                scene = self.folder.path / "scene.yaml"
                _log.warning("%s: from t = %g s it differs from %s", name, self.world.time, scene)
        self._vehicle_hashes[name] = _vehicle_hash(spec)
        if changed := set(self.columns[name]) ^ set(self.world.cars[name].signals):
            listed = ", ".join(sorted(changed))
            _log.warning("%s: from t = %g s its log lacks %s", name, self.world.time, listed)

    def row(self, car: Car) -> Doubles:
        """Return a vehicle's present row for `add`, with 0 for each column that it now lacks."""
        if (columns := self.columns[car.name]) is car.signals or columns == car.signals:
            return car.row().copy()
        now = dict(zip(car.signals, car.row(), strict=True))
        return np.array([now.get(name, 0.0) for name in columns])

    def add(self, name: str, rows: Doubles) -> None:
        """Log, summarise, judge and chart the next rows of the vehicle with this name."""
        if self.folder:
            self.folder.write(name, rows)
        self._summaries[name].add(rows)
        self.judge.add(name, rows)
        if name in self._traces:
            self._traces[name].add(rows)

    def _add_actors(self, times: Doubles, names: Sequence[str], signals: Doubles) -> None:
        """Log the next ticks of the actors. The log begins with the first actor."""
        if self.folder:
            self._actor_log = self._actor_log or ActorLog(self.folder.begin_actors_log())
            self._actor_log.add(times, names, signals)
            if self._noted_actors is not self.world.actors.present:
                self._noted_actors = self.world.actors.present
                self._spawned.note(actor.spec for actor in self._noted_actors)

    def figures(self) -> dict[str, dict[str, Any]]:
        """Return each vehicle's figures so far, as `summary.json` has them."""
        return self._summaries.figures()

    def interrupt(self, signal: str, normal_end: bool = False) -> None:
        """Note that the signal of this name has ended the run."""
        self.interrupted, self.signal, self.may_be_interrupted = True, signal, normal_end

    @property
    def broken_off(self) -> bool:
        """Whether the run was interrupted, and that was not its normal way to end."""
        return self.interrupted and not self.may_be_interrupted

    @property
    def passed(self) -> bool:
        """Whether the run had no error, was not broken off, and passed all its checks."""
        return not (self.error or self.broken_off) and all(each.passed for each in self.outcomes)

    def __enter__(self) -> "Run":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        world = self.world
        world.listeners.remove(self._note)
        world.watch(None)
        if self.folder:
            world.scenario.watchers.remove(self._add_actors)
        self.interrupted |= isinstance(error, KeyboardInterrupt)
        if error and not isinstance(error, KeyboardInterrupt):
            self.error = str(explained(error) or error) or type(error).__name__
        if self._actor_log:
            self._attempt(self._actor_log.flush)
        if self.recorder:
            self._attempt(self.recorder.close)
        if self.folder:
            for name in self.folder.logs:
                self._attempt(partial(self.folder.close_log, name))
        cut_short = bool(self.error) or self.broken_off or not self._has_lasted_its_duration()
        self.outcomes = self.judge.outcomes(cut_short)
        if world.scene.scenario and not (cut_short or world.over):
            EVENT_LOG.warning(
                "%s: %s of %g s",
                world.scene.scenario.tree.path,
                NOT_STOPPED,
                world.time,
            )
        if self.broken_off:
            self.outcomes.insert(0, Outcome(RUNS_TO_ITS_END, "", False, self._interruption()))
        self._write_results()

    def _has_lasted_its_duration(self) -> bool:
        clock = self.world.scene.clock
        if self.world.scenario.storyboard.ending:
            return True
        return self.world.ticks >= whole_ticks((clock.duration or 0.0) * clock.rate)

    def _interruption(self) -> str:
        duration = self.world.scene.clock.duration
        by = f" by {self.signal}" if self.signal else ""
        of = f" of {duration:g}" if duration else ""
        return f"it was interrupted{by} at t = {self.world.time:g} s{of}"

    def fail(self, error: str) -> None:
        """Take back the verdict of a run that has ended, because something failed afterwards."""
        if not self.error:
            self.error = error
            self._write_results()

    def _attempt(self, work: Callable[[], None]) -> None:
        """Call `work`, and keep its failure as the run's error unless there already is one."""
        try:
            work()
        except SimulationError as failure:
            self.error = self.error or str(failure)

    def _traffic_summary(self) -> dict[str, Any]:
        """Return the keys of `summary.json` on any events, faults, actors and spawns."""
        events = [
            {"name": name, "times": times}
            | ({"before_reset": count} if (count := self._fired_before_reset.get(name)) else {})
            for name, times in self.world.scenario.storyboard.fired.items()
        ]
        logs = self.folder.logs if self.folder else {}
        has_actors = ACTORS_LOG in logs and ACTORS_LOG not in self._summaries
        spawned = self._spawned.by_name if self.world.scenario.in_use else {}
        keys = {
            "events": events,
            "faults": [each._asdict() for each in self.world.faults.past_periods()],
            ACTORS_LOG: has_actors and logs[ACTORS_LOG].name,
            "spawned": {name: asdict(outline) for name, outline in spawned.items()},
        }
        return {key: value for key, value in keys.items() if value}

    def _write_results(self) -> None:
        if not self.folder:
            return
        ending = {"status": INTERRUPTED if self.interrupted else FINISHED}
        ending = {"status": FAILED, "error": self.error} if self.error else ending
        verdict = {"passed": self.passed, "checks": [asdict(each) for each in self.outcomes]}
        seconds = self.world.time
        name = self.world.scene.name
        summary = {**ending, "duration": seconds, "verdict": verdict, "vehicles": self.figures()}
        summary |= self._traffic_summary()
        world, logs = self.world, self.folder.logs
        was_reset = world.ticks != world.total_ticks
        record = RunRecord(
            name, summary, self._traces, world.environment, logs, may_be_reset=was_reset
        )
        page = report([record]).content() if self.reports_a_pass or not self.passed else b""
        try:
            self.folder.write_results(
                summary, junit(name, seconds, self.outcomes, self.error), page
            )
        except SimulationError as failure:
            self.error = self.error or str(failure)
            self.folder.mark_failed(self.error)
