"""The moment of a run that matters most, at which its plan opens."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from vdsim_ros.runs.report.plan.run_logs import RunLogs
from vdsim_ros.runs.report.record import RunRecord
from vdsim_ros.sim.scenario.story_player import FIRST_COLLISION
from vdsim_ros.spec.scene.actors import MOST_ACTORS

COLLISION, FAILED_CHECK, LEAST_CLEARANCE, START = range(4)
# A check's outcome gives the time at which it failed, and often the place, in its message alone.
_TIME_AND_PLACE = re.compile(r"\bt = (\d[\d.]*(?:e[-+]\d+)?) s(?:, at \((-?[\d.]+), (-?[\d.]+)\))?")


class CriticalMoment(NamedTuple):
    """A moment of a run. Of two such tuples, the lesser matters more."""

    kind: int
    rank: float
    """This orders the moments of one kind. It is the time, or the clearance."""
    time: float
    """The time as the charts count it."""
    vehicle: str
    words: str


def _failed_checks(run: RunRecord, logs_of: Callable[[str], RunLogs]) -> Iterator[CriticalMoment]:
    for check in run.summary.get("verdict", {}).get("checks", []):
        vehicle = check["vehicle"] or next(iter(run.traces))
        found = _TIME_AND_PLACE.search(check["message"])
        if check["passed"] or not found or vehicle not in run.traces:
            continue
        place = complex(float(found[2]), float(found[3])) if found[2] else None
        time = logs_of(vehicle).chart_time(float(found[1]), place)
        if time is not None:
            yield CriticalMoment(FAILED_CHECK, time, time, vehicle, "the first failed check")


def critical_moment(run: RunRecord, logs_of: Callable[[str], RunLogs]) -> CriticalMoment:
    """Return the first collision, else the first failed check, else the least clearance.

    A run with none of these has its start. `logs_of` gives the logs on a vehicle's time axis.
    """
    moments = [CriticalMoment(START, 0.0, 0.0, next(iter(run.traces)), "the start")]
    for name, trace in run.traces.items():
        if (time := trace.first_collision) is not None:
            moments.append(CriticalMoment(COLLISION, time, time, name, "the first collision"))
        times, clearances = trace.curve("clearance")
        if np.isfinite(clearances).any():
            index = np.nanargmin(clearances)
            least, time = float(clearances[index]), float(times[index])
            words = "the least clearance"
            moments.append(CriticalMoment(LEAST_CLEARANCE, least, time, name, words))
    return min([*moments, *_failed_checks(run, logs_of)])


def moment_of_actors(run: RunRecord, logs: RunLogs) -> tuple[CriticalMoment, list[str]]:
    """Return the first collision or else the start of a run without vehicles, and who is there.

    The moment is that of the first of those actors, which is the one called Ego if there is one.
    """
    final = logs.played[-1]
    moment = CriticalMoment(START, 0.0, logs.span[0], "", "the start")
    for time, name in run.events():
        if name == FIRST_COLLISION and final.first <= time <= final.last:
            moment = CriticalMoment(COLLISION, time + final.offset, time + final.offset, "", name)
    present = logs.frame(moment.time, MOST_ACTORS).actors
    names = sorted(present, key=lambda name: name.lower() != "ego")
    return moment._replace(vehicle=names[0]), names
