"""A run that is watched while it goes on: its verdict so far, and its report on request."""

import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs.report.run_report import RunRecord, report
from vdsim_ros.runs.result_files import FAILED, FINISHED, REPORT, RUNNING
from vdsim_ros.runs.run import Run
from vdsim_ros.runs.verdict.checks import Check, Outcome, check_for
from vdsim_ros.sim.world import World

MOST_LOGGED = 256 * 2**20
"""Once a run's logs have this many bytes they are dropped. Its verdict and charts go on."""
_PERIOD = 0.2  # s of wall time between two judgements
Verdict = dict[str, Any]
"""A verdict has a `state`, which is pending, passed or failed, and `checks` that each have one."""


def _row(outcome: Outcome) -> dict[str, str]:
    state = "passed" if outcome.passed else "failed"
    return {
        "name": outcome.name,
        "vehicle": outcome.vehicle,
        "state": state,
        "message": outcome.message,
    }


def _open_verdict(checks: Iterable[Check], failures: Iterable[Outcome] = ()) -> Verdict:
    """Return the verdict of a run that has not ended, which may have failed but has not passed."""
    rows = list(map(_row, failures))
    for check in checks:
        pending = _row(Outcome(check.name, check.expectation.vehicle, False, ""))
        rows.append(_row(check.outcome) if check.outcome else pending | {"state": "pending"})
    state = "failed" if any(row["state"] == "failed" for row in rows) else "pending"
    return {"state": state, "ended": False, "checks": rows}


def verdict_at_start(world: World) -> Verdict:
    """Return the verdict of a run that has not begun, or refuse an expectation that is unfit."""
    expected = world.scene.expect
    return _open_verdict(check_for(each, world.cars[each.vehicle].signals) for each in expected)


def verdict_so_far(run: Run) -> Verdict:
    """Return the verdict of a run that goes on, as far as it is certain."""
    checks = run.judge.checks
    halts = [
        Outcome("is not halted", halt.vehicle, False, halt.text)
        for name in list(run.world.cars)  # a copy, since another thread may spawn a vehicle
        for halt in run.world.halts_of(name)
        if not any(check.expects(halt) for check in checks.get(halt.vehicle, []))
    ]
    return _open_verdict((check for group in checks.values() for check in group), halts)


class LiveRun(Run):
    """A run that takes its rows a few at a time, and writes its report only on request."""

    def __init__(self, world: World, output: Path) -> None:
        super().__init__(world, output)
        self.verdict = verdict_so_far(self)
        """This is replaced as a whole, so another thread may read it."""
        self._waiting: dict[str, list[Doubles]] = {}
        self._judged_at = time.monotonic()
        self._has_dropped_logs = False

    def queue(self, piece: Mapping[str, Doubles]) -> None:
        """Keep the vehicles' next rows until they are judged."""
        for name, rows in piece.items():
            self._waiting.setdefault(name, []).append(rows.copy())

    def judge_if_due(self) -> None:
        """Call `judge_now`, unless that was done a moment ago."""
        if time.monotonic() - self._judged_at > _PERIOD:
            self.judge_now()

    def judge_now(self) -> None:
        """Bring the verdict of a run that goes on up to the present tick."""
        self._add_waiting()
        self.verdict, self._judged_at = verdict_so_far(self), time.monotonic()

    def end(self, error: BaseException | None = None) -> None:
        """Reach the verdict, because the scene has come to its end or this error has stopped it."""
        self._attempt(self._add_waiting)
        self.__exit__(None, error, None)
        errors = [Outcome("runs without an error", "", False, self.error)] if self.error else []
        rows = list(map(_row, errors + self.outcomes))
        state = "passed" if self.passed else "failed"
        self.verdict = {"state": state, "ended": True, "checks": rows}

    def abandon(self) -> None:
        """End a run that the user has given up, which has therefore not passed."""
        if not self.verdict["ended"]:
            self.end(KeyboardInterrupt())

    def report(self) -> bytes:
        """Write `report.html` for the run as far as it has come, and return it."""
        assert self.folder
        if self.verdict["ended"]:
            status, outcomes = FAILED if self.error else FINISHED, self.outcomes
        else:
            self.judge_now()
            if self._actor_log:
                self._actor_log.flush()
            checks = [check for group in self.judge.checks.values() for check in group]
            status, outcomes = RUNNING, [check.outcome for check in checks if check.outcome]
        summary = self._traffic_summary() | {
            "status": status,
            "error": self.error,
            "duration": self.world.time,
            "verdict": {"checks": list(map(asdict, outcomes))},
            "vehicles": self.figures(),
        }
        logs = {} if self._has_dropped_logs else self.folder.logs
        world = self.world
        page = report([RunRecord(world.scene.name, summary, self._traces, world.environment, logs)])
        if self._has_dropped_logs:
            page.notice("The run is too long for its logs to be kept; use `vdsim run`.", "muted")
        self.folder.write_file(REPORT, content := page.content())
        return content

    def _add_waiting(self) -> None:
        waiting, self._waiting = self._waiting, {}
        for name, pieces in waiting.items():
            self.add(name, np.concatenate(pieces))
        logs = self.folder.logs.values() if self.folder else ()
        if sum(log.stat().st_size for log in logs) > MOST_LOGGED:
            self._has_dropped_logs = True
        for log in logs if self._has_dropped_logs else ():
            os.truncate(log, 0)

    def _write_results(self) -> None:
        """Write nothing at the end, since most runs in the workbench need no report."""
