"""The choice of the ticks that a plan plays, which are few however long the runs are."""

import logging
import math
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from vdsim_ros.formats.parquet import is_parquet
from vdsim_ros.runs.actor_log import ACTORS_LOG
from vdsim_ros.runs.report.plan.moments import CriticalMoment, critical_moment, moment_of_actors
from vdsim_ros.runs.report.plan.run_logs import (
    PLAYED_COLUMNS,
    DamagedLog,
    PlanFrame,
    RunLogs,
    reading,
)
from vdsim_ros.runs.report.plan.timed_log import TimedLog
from vdsim_ros.runs.report.plan.timed_parquet import TimedParquetLog
from vdsim_ros.runs.report.record import MOST_EVENTS_SHOWN, RunRecord

_FINEST_STEP = 0.05  # s from one frame to the next
_MOST_EVEN_FRAMES = 600
_CLOSE_STEPS = np.arange(-120, 61)  # the frames about a critical moment, in the finest steps
_MOST_ACTOR_POSES = 30_000  # in all frames but those of the critical moments
_MOST_ACTORS_AT_MOMENT, _LEAST_ACTORS = 300, 6
_MOST_UNCHARTED = 20  # vehicles
_MOST_FOLLOWED = 4  # actors of a run without vehicles

_log = logging.getLogger(__name__)


@dataclass
class RunPlayback:
    """The frames of one run. It has none if its logs cannot be read, and `notes` then say why."""

    run: RunRecord
    frames: list[PlanFrame] = field(default_factory=list)
    moment: CriticalMoment | None = None
    events: list[tuple[float, str]] = field(default_factory=list)
    """The first firings, with their times as the charts count them."""
    notes: list[str] = field(default_factory=list)
    """These sentences say what the frames lack."""
    followed: tuple[str, ...] = ()
    """In a run without vehicles, these actors are shown as charted vehicles would be."""


def _open_log(path: Path, may_be_reset: bool, files: ExitStack) -> TimedLog:
    """Open a log of either format, until `files` is closed."""
    if is_parquet(path):
        return TimedParquetLog(path, PLAYED_COLUMNS)
    return TimedLog(files.enter_context(path.open("rb")), may_be_reset)


def _open_logs(run: RunRecord, files: ExitStack) -> tuple[RunLogs, CriticalMoment] | None:
    """Return a run's logs on the time axis of its critical moment, or None if they have no rows."""
    paths, logs = run.logs or {}, {}
    has_actors = bool(run.summary.get(ACTORS_LOG))
    for name in [*(each for each in run.traces if each in paths), *[ACTORS_LOG] * has_actors]:
        with reading(name):
            logs[name] = _open_log(paths[name], run.may_be_reset, files)
    actors = logs.pop(ACTORS_LOG) if has_actors else None
    if run.has_only_actors:
        if not (of_actors := RunLogs({}, actors, ACTORS_LOG, run.window)).played:
            return None
        moment, names = moment_of_actors(run, of_actors)
        of_actors.followed = tuple(names[:_MOST_FOLLOWED])
        return of_actors, moment
    logs_of = cache(partial(RunLogs, logs, actors, window=run.window))
    if not (played := {name: run.traces[name] for name in logs if logs_of(name).played}):
        return None
    moment = critical_moment(replace(run, traces=played), logs_of)
    return logs_of(moment.vehicle), moment


def _include_uncharted(playback: RunPlayback, logs: RunLogs, files: ExitStack) -> None:
    """Add the other vehicles that are nearest at the critical moment, and note any left out."""
    assert playback.moment
    run, frame = playback.run, logs.frame(playback.moment.time, 0)
    played = {*run.traces, *[ACTORS_LOG] * bool(run.summary.get(ACTORS_LOG))}
    paths = {name: path for name, path in (run.logs or {}).items() if name not in played}
    distances = {}
    for name, path in paths.items():
        with suppress(DamagedLog), reading(name), ExitStack() as briefly:
            distances[name] = logs.distance(_open_log(path, logs.has_resets, briefly), frame)
    nearest = sorted(distances, key=distances.__getitem__)[:_MOST_UNCHARTED]
    for name in nearest:
        with reading(name):
            logs.include(name, _open_log(paths[name], logs.has_resets, files))
    if len(nearest) < len(paths):
        playback.notes.append(
            f"Of the {len(paths)} vehicles that are not charted, the plan has the {len(nearest)} "
            f"that are nearest at {playback.moment.words}."
        )


def _read_frames(playback: RunPlayback, logs: RunLogs, opening: float, runs: int) -> None:
    """Read frames at even steps, closely about the critical moments, and exactly at events."""
    assert playback.moment
    first, last = logs.span
    final = logs.played[-1]
    events = [each for each in playback.run.events() if final.first <= each[0] <= final.last]
    playback.events = [(time + final.offset, name) for time, name in events[:MOST_EVENTS_SHOWN]]
    moments = np.array([playback.moment.time, opening]).clip(first, last)
    steps = (last - first) / _FINEST_STEP
    stride = max(math.ceil(steps * math.sqrt(runs) / _MOST_EVEN_FRAMES), 1)
    even = np.arange(math.ceil(first / _FINEST_STEP), last / _FINEST_STEP, stride)
    close = np.round(moments / _FINEST_STEP)[:, None] + _CLOSE_STEPS
    times = np.r_[first, last, even * _FINEST_STEP, close.ravel() * _FINEST_STEP]
    times = np.unique(np.r_[times.clip(first, last), [time for time, _ in playback.events]])

    most = max(_MOST_ACTOR_POSES // (runs * len(times)), _LEAST_ACTORS)
    frames = [logs.frame(time, most) for time in times.tolist()]
    frames += [logs.frame(time, max(most, _MOST_ACTORS_AT_MOMENT)) for time in moments.tolist()]
    playback.frames = sorted({each.time: each for each in frames}.values())
    if logs.leaves_actors_out:
        playback.notes.append(f"The plan plays the {most} actors nearest to the charted vehicles.")
    run = playback.run
    if run.environment and run.environment.scene.actors and not run.summary.get(ACTORS_LOG):
        playback.notes.append("The plan lacks the actors, since they were not logged.")
    if unmatched := logs.unmatched:
        playback.notes.append(
            f"The plan may lack {', '.join(unmatched)} at times, since the logs do not show "
            "between which resets some rows were written."
        )


def _give_up(playback: RunPlayback, error: DamagedLog) -> None:
    name, cause = error.args
    path = (playback.run.logs or {})[name]
    _log.warning("%s: cannot be played (%s); the report does without its plan", path, cause)
    playback.moment = None
    playback.notes = [f"There is no plan, since {path.name} is missing or not as the run wrote it."]


def read_playbacks(runs: Sequence[RunRecord]) -> list[RunPlayback]:
    """Return the frames of each run. All have the moment that matters most among them."""
    playbacks = [RunPlayback(run) for run in runs]
    with ExitStack() as files:
        opened: list[tuple[RunPlayback, RunLogs]] = []
        for playback in playbacks:
            try:
                if playback.run.logs and (found := _open_logs(playback.run, files)):
                    logs, playback.moment = found
                    playback.followed = logs.followed
                    opened.append((playback, logs))
            except DamagedLog as error:
                _give_up(playback, error)
        opening = min((each.moment for each in playbacks if each.moment), default=None)
        for playback, logs in opened:
            try:
                _include_uncharted(playback, logs, files)
                _read_frames(playback, logs, opening.time if opening else 0.0, len(opened))
            except DamagedLog as error:
                _give_up(playback, error)
    return playbacks
