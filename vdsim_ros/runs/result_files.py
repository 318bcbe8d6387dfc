"""The files of a run's folder that state its result, and what they say while there is none.

This imports nothing slow, so that a command can withdraw an earlier result before it starts up.
"""

import errno
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vdsim_ros.folders import write_atomically
from vdsim_ros.formats.versions import check_version
from vdsim_ros.runs.options import CSV, PARQUET
from vdsim_ros.runs.verdict.junit_xml import junit

FORMAT_VERSION = 1
SUMMARY, JUNIT, REPORT = "summary.json", "junit.xml", "report.html"
# These are the values of a summary's `status`.
RUNNING, FINISHED, INTERRUPTED, FAILED = "running", "finished", "interrupted", "failed"
NO_VERDICT = "it is still running, or was killed"
"""`junit.xml` has this error until the run has ended."""
LOG_FORMAT = "log_format"
"""A summary has this key if its run's logs are not CSV."""


def log_path(folder: Path, summary: Mapping[str, Any], name: str) -> Path:
    """Return the path of a vehicle's or the actors' log, in the format that the summary names."""
    return folder / f"{name}.{PARQUET if summary.get(LOG_FORMAT) == PARQUET else CSV}"


def stored_summary(folder: Path) -> dict[str, Any] | None:
    """Return the summary of the run that a folder holds, or None if it holds no run."""
    try:
        summary: dict[str, Any] = json.loads((folder / SUMMARY).read_text())
        if not summary.keys() >= {"version", "scene", "status"}:
            return None
    except (OSError, ValueError, AttributeError):
        return None
    check_version(folder / SUMMARY, "run folder", summary["version"], FORMAT_VERSION)
    return summary if isinstance(summary.get("vehicles"), dict) else None


def summary_text(summary: Mapping[str, Any]) -> bytes:
    """Return the content of `summary.json`."""
    return json.dumps(summary, indent=2).encode() + b"\n"


def write_no_verdict(
    folder: Path, summary: Mapping[str, Any], status: str, error: str | None = None
) -> None:
    """Make the folder's result files say that its run has not passed.

    Of `summary`, only the scene and what identifies files (such as the vehicles) are kept.
    """
    for name in (JUNIT, REPORT):
        (folder / name).unlink(missing_ok=True)
    content = {"version": FORMAT_VERSION, "scene": summary["scene"], "status": status}
    content |= {"error": error} if error else {}
    content["verdict"] = {"passed": False, "checks": []}
    content["vehicles"] = {name: {} for name in summary["vehicles"]}
    content |= {key: summary[key] for key in ("actors", LOG_FORMAT, "copies") if summary.get(key)}
    try:
        _replace(folder / SUMMARY, summary_text(content))
    except OSError:
        if "duration" in summary:  # the old file still holds a verdict
            (folder / SUMMARY).unlink(missing_ok=True)
        raise
    write_atomically(folder / JUNIT, junit(summary["scene"], 0, [], error or NO_VERDICT))


def _replace(target: Path, content: bytes) -> None:
    """Replace a file atomically, or in place if the disk is full.

    A full disk has no room for a new file, but a short text fits into the old file's block.
    """
    try:
        write_atomically(target, content)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT) or not target.exists():
            raise
        with target.open("r+b") as file:
            file.write(content)
            file.truncate()
