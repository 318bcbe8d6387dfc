"""What a report is made from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from vdsim_ros.runs.report.trace import ChartTrace
from vdsim_ros.sim.environment.environment import Environment

Window = tuple[float, float]
"""A window is the first and the last time to chart, in seconds."""
WHOLE_RUN: Window = (0.0, math.inf)
MOST_EVENTS_SHOWN = 40
"""The plan and the charts have this many of a run's firings."""


class PlanVehicle(NamedTuple):
    """How a charted vehicle appears in a report."""

    label: str
    color: str


@dataclass(frozen=True)
class RunRecord:
    """Everything that a report shows of one run."""

    name: str
    summary: Mapping[str, Any]
    """The content of summary.json."""
    traces: Mapping[str, ChartTrace]
    """The thinned signals of each vehicle that is charted, by its name."""
    environment: Environment | None
    logs: Mapping[str, Path] | None = None
    """The logs by the name of their vehicle, or by `actors`. The plan is played from them."""
    window: Window = WHOLE_RUN
    may_be_reset: bool = True
    """Whether the time may go back somewhere in the logs, so that they must be read through."""

    @property
    def has_traffic(self) -> bool:
        """Whether the run has actors or safety signals, as every run on a road has."""
        return bool(self.summary.get("actors")) or any(
            trace.safety_signals for trace in self.traces.values()
        )

    @property
    def has_only_actors(self) -> bool:
        """Whether the run has logged actors and no vehicle, as a scenario without an ego does."""
        return bool(self.summary.get("actors")) and set(self.logs or ()) == {"actors"}

    def events(self) -> list[tuple[float, str]]:
        """Return the time and the name of each firing since the time was last reset, in order."""
        return sorted(
            (time, event["name"])
            for event in self.summary.get("events", [])
            for time in event["times"][event.get("before_reset", 0) :]
        )
