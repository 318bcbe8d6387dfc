"""The run folders of the cases of a sweep with a command, and the results that they hold."""

import re
import shutil
from collections.abc import Iterable, Sequence
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np

from vdsim_ros.analysis.sweep.case import ERROR, CaseResult, judged_result
from vdsim_ros.analysis.sweep.metrics import Metric, MetricAccumulator, summary_figures
from vdsim_ros.errors import InputError, SimulationError
from vdsim_ros.folders import file_errors
from vdsim_ros.runs.result_files import FINISHED, REPORT, stored_summary
from vdsim_ros.runs.verdict.checks import Outcome
from vdsim_ros.runs.verdict.judge import never_commanded
from vdsim_ros.spec.scene.keys import Scene

KEPT_CASES = "failed"
"""This subfolder of a sweep's folder holds the run folders."""
OUTPUT = "output.log"
"""This file of a run folder has all that the simulator and the user's command have printed."""
_LINKED = {"report": REPORT, "output": OUTPUT, "bag": "bag"}
_BLOCK = 5000  # rows
_MOST_LINES, _LONGEST_LINE = 5, 500  # of the output, in a case's message


def new_case_folder(sweep_folder: Path, number: int) -> Path:
    """Make a case's run folder. Its name gets a suffix if a resumed case has that name already."""
    names = (f"case_{number}" + (f"_{copy}" if copy > 1 else "") for copy in count(1))
    paths = (sweep_folder / KEPT_CASES / name for name in names)
    folder = next(path for path in paths if not path.exists())
    with file_errors(folder, SimulationError):
        folder.mkdir(parents=True)
        (folder / OUTPUT).touch()
    return folder


def kept_files(folder: Path) -> dict[str, str]:
    """Return the files of a run folder that a report links to, for `CaseResult.files`."""
    return {
        label: f"{KEPT_CASES}/{folder.name}/{name}"
        for label, name in _LINKED.items()
        if (folder / name).exists()
    }


def remove_case_folders(sweep_folder: Path, but_of: Iterable[CaseResult]) -> None:
    """Remove the run folders that earlier sweeps have left, except those of some results."""
    wanted = {Path(file).parent.name for result in but_of for file in result.files.values()}
    with file_errors(sweep_folder):
        for folder in [output.parent for output in sweep_folder.glob(f"{KEPT_CASES}/*/{OUTPUT}")]:
            if re.fullmatch(r"case_\d+(_\d+)?", folder.name) and folder.name not in wanted:
                shutil.rmtree(folder)


def stored_result(folder: Path, status: int, scene: Scene, metrics: Sequence[Metric]) -> CaseResult:
    """Return the result of the run in `folder`, whose process has ended with this exit status."""
    summary = stored_summary(folder) or {}
    if summary.get("status") != FINISHED or status != int(not summary["verdict"]["passed"]):
        return _error(folder, status, summary)
    outcomes = [Outcome(**check) for check in summary["verdict"]["checks"]]
    figures = {}
    for vehicle in scene.fleet:
        measured = _measure(folder / f"{vehicle.name}.csv", metrics)
        usual = summary_figures(summary["vehicles"][vehicle.name])
        figures[vehicle.name] = (measured or {}) | usual
        never_driven = never_commanded(vehicle.name)
        if measured is None and vehicle.driver is None and never_driven not in outcomes:
            outcomes.append(never_driven)  # it was never active, so lockstep has not waited for it
    warnings = [text for text in _printed(folder, "warning") if text not in scene.notes]
    fired = {event["name"]: event["times"] for event in summary.get("events", [])}
    return judged_result(outcomes, figures, warnings[:_MOST_LINES], fired)


def _error(folder: Path, status: int, summary: dict[str, Any]) -> CaseResult:
    """Return the result of a run that has reached no verdict."""
    cause = summary.get("error") or "; ".join(_printed(folder, "error")[-_MOST_LINES:])
    ending = f"by signal {-status}" if status < 0 else f"with status {status}"
    message = "; ".join(cause.splitlines()) or f"the simulator ended {ending}, and has no verdict"
    kind = InputError if status == InputError.exit_status else SimulationError
    return CaseResult(ERROR, message, {}, kind.exit_status)


def _printed(folder: Path, kind: str) -> list[str]:
    """Return the different texts that the output has after a prefix such as `warning: `."""
    prefix = f"{kind}: "
    with (folder / OUTPUT).open(encoding="utf-8", errors="replace") as output:
        lines = (line.removeprefix(prefix) for line in output if line.startswith(prefix))
        return list(dict.fromkeys(line.strip()[:_LONGEST_LINE] for line in lines))


def _measure(log: Path, metrics: Sequence[Metric]) -> dict[str, float] | None:
    """Return the metrics of a vehicle's log, or None if it has no rows."""
    with log.open(encoding="utf-8") as file:
        meter = MetricAccumulator(metrics, tuple(file.readline().strip().split(",")))
        if not (lines := list(islice(file, _BLOCK))):
            return None
        while lines and metrics:
            meter.add(np.loadtxt(lines, delimiter=",", ndmin=2))
            lines = list(islice(file, _BLOCK))
    return meter.figures()
