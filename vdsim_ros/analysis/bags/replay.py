"""Simulate a recorded run again, and report where it differs from the bag."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path

from vdsim_ros.analysis.bags.comparison import ReplayComparison
from vdsim_ros.analysis.bags.foreign_recording import ForeignRecording
from vdsim_ros.analysis.bags.late_start import Starts
from vdsim_ros.analysis.bags.recording import OwnRecording, Recording, Tick
from vdsim_ros.errors import InputError
from vdsim_ros.runs import journal
from vdsim_ros.runs.run import Run
from vdsim_ros.runs.ticks import TickLog
from vdsim_ros.sim.actions import Action, Spawn
from vdsim_ros.sim.simulation import whole_ticks
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.warning_throttle import WarningThrottle
from vdsim_ros.sim.world import World
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.topics.bag.reader import BagReader

_log = logging.getLogger(__name__)


def open_recording(bag: BagReader, scene: str | None, options: Options) -> Recording:
    """Read a bag by its journal, or by its topics if it has none. `scene` replaces its own."""
    if not any(each.msgcount for each in bag.connections):
        raise InputError(f"{bag.path}: holds no messages; it is truncated, or nothing was recorded")
    ours = bag.on(journal.RUN) and bag.on(journal.ACTIONS)
    return (OwnRecording if ours else ForeignRecording)(bag, scene, options)


class Replay:
    """One replay of a recording, and its comparison with the recorded states.

    `until` is in seconds from the start of the bag. `output` is the folder that the results will go
    to, which must not hold the bag. `tolerance` is that of `ReplayComparison`.
    """

    def __init__(
        self,
        recording: Recording,
        until: float | None = None,
        tolerance: float = 0.0,
        output: Path | None = None,
    ) -> None:
        self.recording = recording
        self.comparison = ReplayComparison(tolerance)
        bag, rate = recording.bag, recording.scene.clock.rate
        if output and bag.folder.resolve().is_relative_to(output.resolve() / "bag"):
            raise InputError(f"{output}: holds the bag that is replayed; choose another folder")
        length = recording.last_tick / rate
        if until is not None and not 0 <= until < length + 1 / rate:
            raise InputError(
                f"--until: expected 0 to {length:g} s, as {bag.path} has, got {until:g}"
            )
        self.last_tick = recording.last_tick if until is None else whole_ticks(until * rate)
        self._repeats = WarningThrottle(math.inf)
        self._interrupted = False
        self._starts: Starts | None = None

    def plan_starts(self, world: World) -> Starts:
        """Work out once where the vehicles start. That may take a second or two for each."""
        if self._starts is None:
            self._starts = self.recording.starts(world.environment, self.last_tick)
        return self._starts

    def check_end(self, world: World, period: int = 1) -> None:
        """Raise an `InputError` if the replay would end before every vehicle has started.

        It can end only at a multiple of `period` ticks.
        """
        earliest = math.ceil(self.plan_starts(world).complete_at / period) * period
        if self.last_tick < earliest:
            raise InputError(
                f"--until: expected at least {earliest / world.scene.clock.rate:g} s, since "
                f"{self.recording.bag.path} does not tell where every vehicle was before that"
            )

    def _every_tick(self) -> Iterator[Tick]:
        """Yield the recording's ticks, with empty ones in the gaps and endlessly after the last."""
        number = 0
        for tick in self.recording.ticks():
            yield from map(Tick, range(number, tick.number))
            yield tick
            number = tick.number + 1
        yield from map(Tick, count(number))

    def _apply(self, world: World, actions: Iterable[Action]) -> None:
        for action in actions:
            if isinstance(action, Spawn):  # the recording has resolved its entry
                world.install(Car(action.values, world.environment))
            elif (problem := world.apply(action)) and self._repeats.allows(action[:2]):
                _log.warning("%s: %s", action.vehicle, problem)

    def play(
        self,
        run: Run,
        stopped: Callable[[], bool],
        show: Callable[[float], None],
        hand_over: bool = False,
    ) -> None:
        """Step the run's world through the recording, until its end or until `stopped` is true.

        `show` is called with each tick's number. With `hand_over`, the replay ends at a tick at
        which a lockstep controller has just answered, and leaves that tick's rows to the caller to
        log.
        """
        world, lockstep = run.world, run.world.scene.lockstep
        period = lockstep.ticks(world.scene.clock.rate) if lockstep and hand_over else 1
        self.check_end(world, period)
        starts = self.plan_starts(world)
        with TickLog(run) as log:
            for tick in self._every_tick():
                if tick.number:
                    world.tick()
                self._apply(world, [*starts.actions.get(tick.number, ()), *tick.early])
                last = world.ticks % period == 0 and tick.number + period > self.last_tick
                last = last or world.over
                if not (last and hand_over):
                    log.add()
                    if run.recorder:
                        run.recorder.observe()
                for state in tick.states:
                    if tick.number > starts.placed.get(state.vehicle, -1):
                        self.comparison.add(world, state)
                self._apply(world, tick.late)
                show(tick.number)
                run.interrupted = self._interrupted = not last and stopped()
                if last or run.interrupted:
                    return

    def findings(self) -> list[str]:
        """Return lines for the user on how the vehicles started and how the replay differs."""
        starts = self._starts or Starts(self.last_tick)
        lines = [*starts.lines, *self._differences(), *self._coverage()]
        lines += starts.hints if self.comparison.first else []
        if starts.estimated and self.comparison.first:
            lines.append("an estimated start is never exact: judge by distance, or see --tolerance")
        return lines

    def _coverage(self) -> list[str]:
        """Return lines on what was compared, if the bag does not have all its topics."""
        recording, lines = self.recording, []
        if recording.excluded:
            lines.append(f"the bag leaves out the topics that match {' '.join(recording.excluded)}")
        if (recording.excluded or recording.without_signals) and self.comparison.names:
            lines.append(f"compared: the signals of {', '.join(sorted(self.comparison.names))}")
        if lacking := ", ".join(recording.without_signals):
            lines.append(f"not compared, since the bag has no signals of them: {lacking}")
        return lines

    def _differences(self) -> list[str]:
        comparison, recording = self.comparison, self.recording
        if self._interrupted and comparison.first is None:
            return [f"no result: it was interrupted after {comparison.count} recorded states"]
        if not comparison.count:
            lacking = "valid odometry of the scene's vehicles that does not drift"
            lacking = "signals" if isinstance(recording, OwnRecording) else lacking
            return [f"FAILED  nothing to compare: for this stretch the bag has no {lacking}"]
        if (first := comparison.first) is None:
            within = f"within {comparison.tolerance:g} (the largest is {comparison.largest:.2g})"
            equal = within if comparison.largest else "bit for bit"
            return [f"no difference: {comparison.count} recorded states are equal, {equal}"]
        lines = [
            f"first difference at t = {first.t:g} s: {first.vehicle}'s {first.signal} is "
            f"{first.replayed!r}, and was recorded as {first.recorded!r}"
        ]
        for name, (most, last) in comparison.apart.items():
            lines.append(
                f"{name} is up to {most:.3g} m from its recorded position; {last:.3g} m at the end"
            )
        if recording.other_build and not comparison.tolerance:
            lines.append(f"another build made this bag ({recording.other_build}); see --tolerance")
        return lines
