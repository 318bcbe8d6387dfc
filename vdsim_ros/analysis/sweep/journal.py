"""A sweep's record of finished cases, one JSON line each, so that none is run twice."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

from vdsim_ros.analysis.sweep.case import CaseResult
from vdsim_ros.analysis.sweep.files import FORMAT, RESULTS, version_in
from vdsim_ros.analysis.sweep.files import JOURNAL as JOURNAL
from vdsim_ros.analysis.sweep.files import REPORT as REPORT
from vdsim_ros.analysis.sweep.files import TABLE as TABLE
from vdsim_ros.errors import InputError, SimulationError
from vdsim_ros.folders import file_errors
from vdsim_ros.formats.versions import check_version

VERSION = 1


class Journal:
    """The open journal file of a sweep, with the results that it holds."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        self.results: dict[str, CaseResult] = {}
        """The results by the digests of their cases."""
        file.seek(0)
        lines = (content := file.read()).splitlines()
        if not lines:
            self.clear()
            return
        self._check(lines[0])
        for line in lines[1:]:
            with suppress(ValueError, TypeError, KeyError):  # cut short; that case is run again
                entry = json.loads(line)
                self.results[entry["digest"]] = CaseResult(**entry["result"])
        if not content.endswith(b"\n"):
            self._append("")

    def _check(self, first_line: bytes) -> None:
        if not (version := version_in(first_line)):
            raise InputError(f"{self._path}: is not from a sweep; choose another folder")
        check_version(self._path, "sweep", version, VERSION)

    def clear(self) -> None:
        """Forget every result, in the file too."""
        self.results.clear()
        with file_errors(self._path, SimulationError):
            self._file.truncate(0)
        self._append(json.dumps({"format": FORMAT, "version": VERSION}))

    def add(self, digest: str, result: CaseResult) -> None:
        """Keep a result, and write it to the file at once."""
        self._append(json.dumps({"digest": digest, "result": asdict(result)}))
        self.results[digest] = result

    def _append(self, line: str) -> None:
        rest = f"{line}\n".encode()
        with file_errors(self._path, SimulationError):
            while rest:
                rest = rest[self._file.write(rest) :]


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """Open or create a folder's journal, and lock it against other sweeps."""
    path = folder / JOURNAL
    with file_errors(folder):
        taken = [folder / name for name in RESULTS if (folder / name).exists()]
        if taken and not path.exists():
            raise InputError(f"{taken[0]}: is not from a sweep; choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        file = path.open("a+b", buffering=0)
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder}: another sweep is running there") from None
        yield Journal(path, file)
