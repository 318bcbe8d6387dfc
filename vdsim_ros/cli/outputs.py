"""Keeping an output folder from showing a result that the latest command has not reached."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import typer

from vdsim_ros.errors import INTERRUPTED_STATUS, InputError, VdsimError, explained
from vdsim_ros.folders import file_errors, write_together
from vdsim_ros.runs.result_files import (
    FAILED,
    INTERRUPTED,
    JUNIT,
    REPORT,
    RUNNING,
    SUMMARY,
    stored_summary,
    write_no_verdict,
)

_REPLACED = "a new run was started in this folder; it is still starting, or was killed"


def _exit_status(ending: BaseException) -> int:
    """Return the status with which this exception will end the program."""
    if isinstance(ending, typer.Exit):
        return ending.exit_code
    if isinstance(ending, KeyboardInterrupt):
        return INTERRUPTED_STATUS
    return (explained(ending) or VdsimError).exit_status


def _contents(files: Iterable[Path]) -> Mapping[Path, bytes]:
    return {file: file.read_bytes() for file in files if file.is_file()}


@contextmanager
def replacing_files(files: Iterable[Path]) -> Iterator[None]:
    """Remove an earlier command's results now, and restore them if this one's input is refused."""
    with file_errors(Path()):
        earlier = _contents(files)
        for file in earlier:
            file.unlink()
    try:
        yield
    except InputError as error:
        if _exit_status(error) == InputError.exit_status:
            write_together({file: earlier[file] for file in earlier if not file.exists()})
        raise


@contextmanager
def running_into(output: Path | str | None, overwrite: bool) -> Iterator[None]:
    """Keep a run's folder true to how the block ends, from the block's first moment on.

    An earlier run's verdict is withdrawn at once, and is restored if the input is refused.
    """
    folder = Path(output or "")
    summary = stored_summary(folder) if output else None
    if not output or (summary and not overwrite):  # the run will refuse that folder
        yield
        return
    earlier: Mapping[Path, bytes] = {}
    if summary:
        with file_errors(folder):
            earlier = _contents(folder / name for name in (REPORT, SUMMARY, JUNIT))
            write_no_verdict(folder, summary, RUNNING, _REPLACED)
    try:
        yield
    except BaseException as ending:
        with suppress(OSError):  # the original exception is the one to report
            _record(ending, folder, earlier)
        raise


def _record(ending: BaseException, folder: Path, earlier: Mapping[Path, bytes]) -> None:
    """Restore the `earlier` files after refused input, or mark the run interrupted or failed."""
    if not (summary := stored_summary(folder)):
        return
    status = _exit_status(ending)
    passed = summary.get("verdict", {}).get("passed")
    if status == InputError.exit_status and summary.get("error") == _REPLACED:
        (folder / JUNIT).unlink(missing_ok=True)
        write_together(earlier)
    elif summary["status"] == RUNNING or (passed and status > InputError.exit_status):
        if status in (0, INTERRUPTED_STATUS):
            write_no_verdict(folder, summary, INTERRUPTED, "it was interrupted")
        else:
            cause = str(explained(ending) or f"it ended with status {status}")
            write_no_verdict(folder, summary, FAILED, cause)
