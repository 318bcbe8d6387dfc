"""The writer of a run's folder, which holds the resolved scene, the logs and the results."""

import logging
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from vdsim_ros.errors import InputError, SimulationError, disk_full
from vdsim_ros.folders import file_errors, write_atomically, write_together
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs.actor_log import ACTOR_COLUMNS, ACTORS_LOG
from vdsim_ros.runs.logs.csv_writer import CsvWriter
from vdsim_ros.runs.logs.parquet_writer import ParquetWriter
from vdsim_ros.runs.options import CSV, PARQUET
from vdsim_ros.runs.result_files import (
    FAILED,
    JUNIT,
    LOG_FORMAT,
    REPORT,
    RUNNING,
    SUMMARY,
    log_path,
    stored_summary,
    summary_text,
    write_no_verdict,
)
from vdsim_ros.runs.result_files import FORMAT_VERSION as FORMAT_VERSION
from vdsim_ros.spec.scene.export import FILES, export_scene, files_needed
from vdsim_ros.spec.scene.keys import Scene

_FIXED_NAMES = ("scene.yaml", SUMMARY, JUNIT, REPORT, "bag")

_log = logging.getLogger(__name__)


def new_folder(scene: Scene | str) -> Path:
    """Create and return `runs/<scene>_<time>`, with a number added if another run has it."""
    name = scene if isinstance(scene, str) else scene.name
    stem = f"{name}_{datetime.now():%Y-%m-%d_%H-%M-%S}"
    paths = (Path("runs", f"{stem}_{number}" if number > 1 else stem) for number in count(1))
    while True:
        path = next(paths)
        try:
            path.parent.mkdir(exist_ok=True)
            if not path.exists():
                path.mkdir()
                return path
        except OSError as error:
            if not path.is_dir():
                refusal = InputError(f"{path}: {error.strerror}; choose a folder with -o")
                raise disk_full(error) or refusal from None


def _earlier_run(path: Path) -> tuple[list[Path], list[str]] | None:
    """Return the logs and the copied files of the run in a folder, or None if it has none."""
    if (summary := stored_summary(path)) is None:
        return None
    logs = [log_path(path, summary, name) for name in summary["vehicles"] if name.isidentifier()]
    logs += [log_path(path, summary, ACTORS_LOG)] if summary.get(ACTORS_LOG) else []
    try:
        return logs, [
            name for name in summary.get("copies", []) if Path(name).parent == Path(FILES)
        ]
    except TypeError:
        return None


class RunFolder:
    """The folder of a run in progress, to which rows are written as they are added.

    An earlier run in the folder is replaced only with `overwrite`, and other files never are. Until
    the results are written, the folder says that the run has not passed.
    """

    def __init__(self, path: Path, scene: Scene, overwrite: bool, log_format: str = CSV) -> None:
        self.path, self._scene, self._log_format = path, scene, log_format
        self._logs: dict[str, CsvWriter | ParquetWriter | None] = {}
        names = [spec.name for spec in scene.fleet] + [ACTORS_LOG] * bool(scene.actors)
        self._has_actors = bool(scene.actors)
        fixed = [path / name for name in _FIXED_NAMES]
        with file_errors(path):
            earlier = _earlier_run(path)
            earlier_logs, earlier_copies = earlier or ([], [])
            replaceable = [] if earlier is None else [*fixed, *earlier_logs]
            ours = [*fixed, *map(self._log_path, names)]
            if foreign := [each for each in ours if each.exists() and each not in replaceable]:
                raise InputError(f"{foreign[0]}: is not from an earlier run; choose another folder")
            if earlier is not None and not overwrite:
                raise InputError(f"{path}: holds a run; choose another folder, or pass --overwrite")
            needed = files_needed(scene) if earlier else set()
            for old in replaceable:
                if any(file.is_relative_to(old.resolve()) for file in needed):
                    what = "holds files" if old.is_dir() else "is a file"
                    raise InputError(f"{old}: {what} that this scene needs; choose another folder")
            if summary := stored_summary(path):  # first, since removing a bag takes a while
                write_no_verdict(path, summary, RUNNING)
            for old in replaceable:
                if old.is_dir():
                    shutil.rmtree(old)
                elif old.name not in ("scene.yaml", SUMMARY, JUNIT):  # we may be running this scene
                    old.unlink(missing_ok=True)
            path.mkdir(parents=True, exist_ok=True)
            self._copies = self._prune_copies(earlier_copies, needed)
            self._write_no_verdict(RUNNING)
            self._copies += export_scene(scene, path / "scene.yaml")
            self._write_no_verdict(RUNNING)  # again, so that the summary lists the new copies

    def _log_path(self, name: str) -> Path:
        return log_path(self.path, {LOG_FORMAT: self._log_format}, name)

    def _write_no_verdict(self, status: str, error: str | None = None) -> None:
        names = [*(spec.name for spec in self._scene.fleet), *filter(self._logs.get, self._logs)]
        names = [name for name in names if not (self._has_actors and name == ACTORS_LOG)]
        write_no_verdict(self.path, self._summary({"vehicles": names}), status, error)

    def mark_failed(self, error: str) -> None:
        """Mark the run as failed with this error, as far as anything can still be written."""
        with suppress(OSError):
            self._write_no_verdict(FAILED, error)

    def _prune_copies(self, copies: list[str], needed: set[Path]) -> list[str]:
        """Remove an earlier run's copied files that are not needed, and return the rest.

        They are not left behind, because one may be a confidential tire file.
        """
        kept = [name for name in copies if (self.path / name).resolve() in needed]
        for name in set(copies) - set(kept):
            (self.path / name).unlink(missing_ok=True)
        return kept

    def begin_log(self, name: str, signals: Sequence[str]) -> None:
        """Create a vehicle's log, or warn and skip the log if that file already exists."""
        log, self._logs[name] = self._log_path(name), None
        if log.exists():
            _log.warning("%s is not logged: %s is someone else's file", name, log)
            return
        writer = ParquetWriter if self._log_format == PARQUET else CsvWriter
        with file_errors(self.path, SimulationError):
            self._logs[name] = writer(log, signals)

    @property
    def logs(self) -> dict[str, Path]:
        """The logs that this run has begun, by their names."""
        return {name: log.path for name, log in self._logs.items() if log}

    def begin_actors_log(self) -> Callable[[Doubles, Sequence[str]], None]:
        """Create the actors' log, and return the function that appends to it."""
        if ACTORS_LOG in self._logs:
            _log.warning("the actors are not logged, since a vehicle is named %s", ACTORS_LOG)
            return lambda rows, entities: None
        self.begin_log(ACTORS_LOG, ACTOR_COLUMNS)
        self._has_actors = bool(self._logs[ACTORS_LOG])
        return partial(self.write, ACTORS_LOG)

    def write(self, name: str, rows: Doubles, entities: Sequence[str] = ()) -> None:
        """Append rows of signals to a log. The actors' log also takes the name of each row."""
        if log := self._logs[name]:
            with file_errors(self.path, SimulationError):
                log.write(rows, entities)

    def close_log(self, name: str) -> None:
        """Complete one of the `logs`."""
        if log := self._logs[name]:
            with file_errors(self.path, SimulationError):
                log.close()

    def _summary(self, content: Mapping[str, Any]) -> dict[str, Any]:
        summary = {"version": FORMAT_VERSION, "scene": self._scene.name, **content}
        summary |= {ACTORS_LOG: self._log_path(ACTORS_LOG).name} if self._has_actors else {}
        summary |= {LOG_FORMAT: self._log_format} if self._log_format != CSV else {}
        return summary | ({"copies": self._copies} if self._copies else {})

    def write_results(self, summary: Mapping[str, Any], junit: bytes, report: bytes) -> None:
        """Write the summary, JUnit file and report, all or none, so that they never disagree."""
        contents = {REPORT: report, SUMMARY: summary_text(self._summary(summary)), JUNIT: junit}
        with file_errors(self.path, SimulationError):
            write_together({self.path / name: each for name, each in contents.items()})

    def write_summary(self, content: Mapping[str, Any]) -> None:
        """Write `summary.json` alone, adding the format's version, the scene and the copies."""
        self.write_file(SUMMARY, summary_text(self._summary(content)))

    def write_file(self, name: str, content: bytes) -> None:
        """Create or replace a file in the folder atomically."""
        with file_errors(self.path, SimulationError):
            write_atomically(self.path / name, content)
