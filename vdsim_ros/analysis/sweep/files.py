"""The files of a sweep's folder. This module imports nothing slow, so start-up code can use it."""

import fcntl
import json
from pathlib import Path
from typing import Any

JOURNAL, TABLE, REPORT = "cases.jsonl", "results.csv", "report.html"
JUNIT_FILE, BOUNDARY_TABLE = "junit.xml", "boundary.csv"
CASE_COMMANDS = "commands.json"
RESULTS = TABLE, REPORT, JUNIT_FILE, BOUNDARY_TABLE, CASE_COMMANDS
FORMAT = "vdsim sweep"


def version_in(first_line: bytes) -> Any:
    """Return the version that a journal's first line states, or None if it is not a sweep's."""
    try:
        header = json.loads(first_line)
        return header["version"] if header["format"] == FORMAT else None
    except (ValueError, TypeError, KeyError):
        return None


def stored_results(folder: Path) -> list[Path]:
    """Return the paths of the results of a folder's sweep, unless it is running."""
    try:
        with (folder / JOURNAL).open("rb") as journal:
            fcntl.flock(journal, fcntl.LOCK_SH | fcntl.LOCK_NB)
            ours = version_in(journal.readline())
    except OSError:
        return []
    return [folder / name for name in RESULTS] if ours else []
