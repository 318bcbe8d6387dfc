"""The run folders of the cases of a sweep with a command, and the results that they hold."""

import io
import re
import shutil
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np

from vdsim_ros.analysis.sweep.case import ERROR, CaseResult, judged_result
from vdsim_ros.analysis.sweep.metrics import Metric, MetricAccumulator, summary_figures
from vdsim_ros.errors import InputError, SimulationError
from vdsim_ros.folders import file_errors
from vdsim_ros.formats.parquet import ParquetLog, is_parquet
from vdsim_ros.runs.result_files import FINISHED, REPORT, log_path, stored_summary
from vdsim_ros.runs.verdict.checks import Outcome
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.topics.processes import ending_of

KEPT_CASES = "failed"
"""This subfolder of a sweep's folder holds the run folders."""
OUTPUT = "output.log"
"""This file of a run folder has all that the simulator and the user's command have printed."""
_LINKED = {"report": REPORT, "output": OUTPUT, "bag": "bag"}
MOST_SENT = 100 * 2**20
"""A Dask worker sends back at most this many bytes of a run folder."""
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


def remove_if_empty(sweep_folder: Path) -> None:
    """Remove the subfolder for the run folders, if no case has kept one."""
    with suppress(OSError):
        (sweep_folder / KEPT_CASES).rmdir()


def zipped(folder: Path) -> bytes:
    """Return a run folder as a zip file that holds at most `MOST_SENT` bytes, and a note.

    The end of the output comes first. The other files and subfolders follow whole, from the
    smallest up, and the output names those for which there is no room.
    """
    with (folder / OUTPUT).open("rb") as file:
        skipped = file.seek(max(file.seek(0, io.SEEK_END) - MOST_SENT // 10, 0))
        output = file.read()
    left_out = [f"the first {skipped} bytes of {OUTPUT}"] if skipped else []
    entries = [(_files_in(each), each.name) for each in folder.iterdir() if each.name != OUTPUT]
    sized = [(sum(file.stat().st_size for file in files), name, files) for files, name in entries]
    content, room = io.BytesIO(), MOST_SENT - len(output)
    with zipfile.ZipFile(
        content, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as archive:
        for size, name, files in sorted(sized):
            if (room := room - size) < 0:
                left_out.append(name)
                continue
            for each in files:
                archive.write(each, each.relative_to(folder))
        if left_out:
            note = f"a worker sends at most {MOST_SENT / 2**20:g} MB, so it has left out"
            output += f"\nvdsim: {note} {', '.join(left_out)}\n".encode()
        archive.writestr(OUTPUT, output)
    return content.getvalue()


def _files_in(entry: Path) -> list[Path]:
    """Return the regular files that are this entry of a folder, or lie below it."""
    return [each for each in (entry, *entry.rglob("*")) if each.is_file() and not each.is_symlink()]


def unzip(content: bytes, folder: Path) -> None:
    """Fill a run folder with what `zipped` has returned."""
    with file_errors(folder, SimulationError), zipfile.ZipFile(io.BytesIO(content)) as archive:
        archive.extractall(folder)


def stored_result(folder: Path, status: int, scene: Scene, metrics: Sequence[Metric]) -> CaseResult:
    """Return the result of the run in `folder`, whose process has ended with this exit status."""
    summary = stored_summary(folder) or {}
    if summary.get("status") != FINISHED or status != int(not summary["verdict"]["passed"]):
        return _error(folder, status, summary)
    outcomes = [Outcome(**check) for check in summary["verdict"]["checks"]]
    figures = {}
    for vehicle in scene.fleet:
        measured = _measure(log_path(folder, summary, vehicle.name), metrics)
        usual = summary_figures(summary["vehicles"][vehicle.name])
        figures[vehicle.name] = measured | usual
    fired = {each["name"]: each["times"] for each in summary.get("events", [])}
    return judged_result(outcomes, figures, _printed(folder, "warning")[:_MOST_LINES], fired)


def _error(folder: Path, status: int, summary: dict[str, Any]) -> CaseResult:
    """Return the result of a run that has reached no verdict."""
    cause = summary.get("error") or "; ".join(_printed(folder, "error")[-_MOST_LINES:])
    ending = f"the simulator {ending_of(status)}, and has no verdict"
    message = "; ".join(cause.splitlines()) if cause and status >= 0 else ending
    kind = InputError if status == InputError.exit_status else SimulationError
    return CaseResult(ERROR, message, {}, kind.exit_status)


def _printed(folder: Path, kind: str) -> list[str]:
    """Return the different texts that the output has after a prefix such as `warning: `."""
    prefix = f"{kind}: "
    with (folder / OUTPUT).open(encoding="utf-8", errors="replace") as output:
        lines = (line.removeprefix(prefix) for line in output if line.startswith(prefix))
        return list(dict.fromkeys(line.strip()[:_LONGEST_LINE] for line in lines))


def _measure_parquet(log: ParquetLog, metrics: Sequence[Metric]) -> dict[str, float]:
    meter, has_rows = MetricAccumulator(metrics, log.names), False
    for rows in log.blocks(log.names) if metrics else ():
        meter.add(rows)
        has_rows = True
    return meter.figures() if has_rows else {}


def _measure(log: Path, metrics: Sequence[Metric]) -> dict[str, float]:
    """Return the metrics of a vehicle's log, which are none if it has no rows."""
    if is_parquet(log):
        return _measure_parquet(ParquetLog(log), metrics)
    with log.open(encoding="utf-8") as file:
        meter = MetricAccumulator(metrics, tuple(file.readline().strip().split(",")))
        if not (lines := list(islice(file, _BLOCK))):
            return {}
        while lines and metrics:
            meter.add(np.loadtxt(lines, delimiter=",", ndmin=2))
            lines = list(islice(file, _BLOCK))
    return meter.figures()
