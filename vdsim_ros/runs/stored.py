"""The reader of a run's folder, which gathers what a report needs in constant memory."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, FiniteFloat, NonNegativeInt, ValidationError, create_model
from pydantic_core import from_json

from vdsim_ros.errors import InputError
from vdsim_ros.formats.parquet import ParquetLog, is_parquet
from vdsim_ros.formats.table import read_table
from vdsim_ros.formats.text import MEGABYTE, check_file, read_text
from vdsim_ros.formats.versions import check_version
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs.actor_log import ACTORS_LOG
from vdsim_ros.runs.folder import FORMAT_VERSION
from vdsim_ros.runs.outlines import BodyOutline
from vdsim_ros.runs.report.chassis import CHASSIS_FIGURES
from vdsim_ros.runs.report.record import WHOLE_RUN, RunRecord
from vdsim_ros.runs.report.record import Window as Window
from vdsim_ros.runs.report.run_report import FIGURES, MOST_CHARTED, worth_charting
from vdsim_ros.runs.report.trace import NEEDED, ChartTrace
from vdsim_ros.runs.result_files import log_path
from vdsim_ros.runs.summary import VehicleSummary
from vdsim_ros.runs.verdict.checks import Outcome
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.vehicle.signals import OF_ELECTRIC, SIGNALS, WITH_ROAD, WITH_TRACK
from vdsim_ros.spec.scene.resolve import load_scene

_log = logging.getLogger(__name__)
_BLOCK = 5000  # rows


class _Verdict(BaseModel):
    checks: list[Outcome] = []


_figure_fields: dict[str, Any] = dict.fromkeys(
    [*(key for key, *_ in FIGURES), *CHASSIS_FIGURES], (float | None, None)
)
_Figures = create_model("_Figures", lap_times=(list[float], []), **_figure_fields)


class _Firings(BaseModel):
    name: str
    times: list[FiniteFloat]
    before_reset: NonNegativeInt = 0


class _Fault(BaseModel):
    vehicle: str
    target: str
    kind: str
    value: bool | FiniteFloat | dict[str, FiniteFloat]
    start: FiniteFloat
    end: FiniteFloat | None


class _Summary(BaseModel):
    """The keys of `summary.json` that a report relies on."""

    status: Literal["running", "finished", "interrupted", "failed"]
    duration: float = 0.0
    log_format: Literal["csv", "parquet"] = "csv"
    verdict: _Verdict = _Verdict()
    events: list[_Firings] = []
    faults: list[_Fault] = []
    spawned: dict[str, BodyOutline] = {}
    vehicles: dict[str, _Figures]  # type: ignore[valid-type]


def _read_summary(folder: Path) -> dict[str, Any]:
    path = folder / "summary.json"
    if not path.is_file():
        raise InputError(f"{folder}: expected a run's folder, which has a summary.json")
    text = read_text(path, 256 * MEGABYTE)
    try:
        summary: dict[str, Any] = from_json(text)
        check_version(path, "run folder", summary["version"], FORMAT_VERSION)
        _Summary.model_validate_json(text, strict=True)
    except InputError:
        raise
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is not the summary of a run ({error})") from None
    return summary


def _read_original_log(path: Path, names: Sequence[str]) -> Iterator[Doubles]:
    """Yield the named columns in blocks of rows, from a log in the form that a run writes."""
    with path.open(encoding="utf-8") as file:
        header = file.readline().strip().split(",")
        columns = [header.index(name) for name in names]
        while lines := list(islice(file, _BLOCK)):
            last = lines[-1]
            if not last.endswith("\n") and last.rstrip(",").count(",") < len(header) - 1:
                lines.pop()  # the run was killed while it wrote this row
            if any(map(str.strip, lines)):
                yield np.loadtxt(lines, delimiter=",", usecols=columns, ndmin=2, comments=None)


def _with_optional_signals(names: tuple[str, ...], header: Sequence[str]) -> tuple[str, ...]:
    """Return these names, and then those signals of safety and chassis that a header has."""
    return names + tuple(name for name in WITH_ROAD + OF_ELECTRIC if name in header)


def _read_edited_log(path: Path, names: tuple[str, ...]) -> tuple[tuple[str, ...], Doubles]:
    """Return the names and the rows of a log that another program, such as a spreadsheet, saved.

    This reads the whole file at once, and names the line if one is damaged.
    """
    table = read_table(path)
    if missing := [name for name in names if name not in table.names]:
        raise InputError(f"{path}: expected a vehicle's log, but it has no column {missing[0]!r}")
    names = _with_optional_signals(names, table.names)
    return names, np.column_stack([table.column(table.names.index(name)) for name in names])


def _digest_log(
    path: Path, environment: Environment | None, with_figures: bool, window: Window
) -> tuple[ChartTrace, dict[str, Any]]:
    """Return a log's chart trace and, if asked, the figures that a killed run has not written."""
    fleet = environment.scene.fleet if environment and with_figures else ()
    spec = next((each for each in fleet if each.name == path.stem), None)
    usual = NEEDED if spec is None else (WITH_TRACK if spec.has_line else SIGNALS)

    def gather(
        names: tuple[str, ...], blocks: Iterable[Doubles]
    ) -> tuple[ChartTrace, dict[str, Any]]:
        trace = ChartTrace(names)
        summary = (
            VehicleSummary(spec, names, environment.clock.rate) if spec and environment else None
        )
        for rows in blocks:
            if not np.isfinite(rows).all():
                raise ValueError("it holds a value that is not finite")
            times = rows[:, names.index("t")]
            trace.add(rows[(times >= window[0]) & (times <= window[1])])
            if summary:
                summary.add(rows)
        trace.finish()
        return trace, summary.figures() if summary else {}

    if is_parquet(path):
        log = ParquetLog(path)
        names = _with_optional_signals(usual, log.names)
        try:
            return gather(names, log.blocks(names))
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"{path}: is not as a run wrote it: {error}") from None
    check_file(path, 2**62)
    try:
        with path.open(encoding="utf-8") as file:
            names = _with_optional_signals(usual, file.readline().strip().split(","))
        return gather(names, _read_original_log(path, names))
    except ValueError as error:
        if path.stat().st_size > 32 * MEGABYTE:
            raise InputError(f"{path}: is not as a run wrote it: {error}") from None
        names, rows = _read_edited_log(path, usual)
        return gather(names, [rows])


def _read_environment(folder: Path) -> Environment | None:
    """Load the environment of the folder's scene, or warn and return None if that fails."""
    try:
        environment = Environment(load_scene(folder / "scene.yaml"))
        for path in {each.track for each in environment.scene.fleet if each.track}:
            environment.track(path)
    except InputError as error:
        _log.warning("%s; the report does without this scene", error)
        return None
    return environment


def read_run(folder: Path, name: str, most: int, only: Sequence[str], window: Window) -> RunRecord:
    """Read a run's folder, with chart traces of at most `most` vehicles.

    If `only` is not empty, the vehicles that it does not name are left out.
    """
    summary = _read_summary(folder)
    environment = _read_environment(folder)
    traces = {}
    vehicles = summary["vehicles"]
    if ACTORS_LOG not in vehicles and log_path(folder, summary, ACTORS_LOG).exists():
        # A killed run has not noted the log of actors that were spawned on the way.
        summary.setdefault(ACTORS_LOG, summary["status"] == "running")
    logged = [*filter(str.isidentifier, vehicles), *[ACTORS_LOG] * bool(summary.get(ACTORS_LOG))]
    logs = {each: log_path(folder, summary, each) for each in logged}
    if only:
        vehicles = summary["vehicles"] = {key: vehicles[key] for key in vehicles if key in only}
    names = filter(str.isidentifier, vehicles)
    for vehicle in worth_charting(names, environment.scene if environment else None, most):
        log = logs[vehicle]
        if log.exists():
            lacks_figures = "time_in_air" not in vehicles[vehicle]
            traces[vehicle], figures = _digest_log(log, environment, lacks_figures, window)
            vehicles[vehicle] = figures | vehicles[vehicle]
        else:
            _log.warning("%s: no such file; the report does without it", log)
    return RunRecord(name, summary, traces, environment, logs, window)


def read_runs(
    folders: Sequence[Path], only: Sequence[str] = (), window: Window = WHOLE_RUN
) -> list[RunRecord]:
    """Read runs to compare. Each is named after its folder, or by its path if two are alike."""
    # A folder that is given twice is read once.
    folders = list({each.resolve(): each for each in reversed(folders)}.values())[::-1]
    if len(folders) > MOST_CHARTED:
        raise InputError(f"expected at most {MOST_CHARTED} runs to compare, got {len(folders)}")
    name_counts = Counter(each.resolve().name for each in folders)
    names = [
        str(each) if name_counts[each.resolve().name] > 1 else each.resolve().name
        for each in folders
    ]
    runs = [
        read_run(folder, name, MOST_CHARTED // len(folders), only, window)
        for folder, name in zip(folders, names, strict=True)
    ]
    for name in only:
        if not any(name in run.summary["vehicles"] for run in runs):
            raise InputError(f"--vehicle: none of these runs has a vehicle named {name!r}")
    has_rows = any(len(trace.path()) for run in runs for trace in run.traces.values())
    has_rows |= any(
        run.has_only_actors and window[0] <= run.summary.get("duration", math.inf) for run in runs
    )
    if window != WHOLE_RUN and not has_rows:
        raise InputError(f"these runs have no rows from {window[0]:g} s until {window[1]:g} s")
    return runs
