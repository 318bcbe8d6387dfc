"""The check that the files of a sweep stay as they are while its cases are being loaded."""

from collections.abc import Iterable
from pathlib import Path

from vdsim_ros.errors import InputError
from vdsim_ros.folders import file_errors


class UnchangedFiles:
    """The size and the time of modification that each file had when it was first seen.

    Each case reads its files anew, so an edit would give one table the results of two versions.
    """

    def __init__(self) -> None:
        self._first: dict[Path, tuple[int, int]] = {}

    def check(self, paths: Iterable[Path]) -> None:
        """Raise an `InputError` if one of these files is no longer as it was."""
        for path in paths:
            with file_errors(path):
                status = path.stat()
            now = status.st_size, status.st_mtime_ns
            if self._first.setdefault(path, now) != now:
                raise InputError(f"{path}: has changed since the sweep began; start it again")
