"""The output folder of `vdsim lap sim` and `vdsim lap fit`."""

import io
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vdsim_ros.errors import InputError
from vdsim_ros.folders import file_errors, write_atomically
from vdsim_ros.formats.versions import check_version

FORMAT_VERSION = 1
SUMMARY = "summary.json"


def csv_text(columns: Mapping[str, ArrayLike], digits: int = 4) -> str:
    """Return columns as CSV under their names, with floats rounded to `digits` decimals."""
    cells = [np.asarray(each) for each in columns.values()]
    cells = [each.round(digits) + 0 if each.dtype.kind == "f" else each for each in cells]
    text = io.StringIO()
    for row in (columns, *zip(*(each.tolist() for each in cells), strict=True)):
        print(*row, sep=",", file=text)
    return text.getvalue()


def check_folder(path: Path, command: str, names: Iterable[str], overwrite: bool) -> set[str]:
    """Raise an `InputError` if the files `names` may not be written into the folder.

    Only what the same command wrote is ever replaced, and only with `overwrite`. The result holds
    the names of those earlier files.
    """
    try:
        earlier = json.loads((path / SUMMARY).read_text())
        ours = {SUMMARY, *earlier["files"]} if earlier["command"] == command else set()
        version = int(earlier["version"])
    except (OSError, ValueError, KeyError, TypeError):
        ours, version = set(), FORMAT_VERSION
    if ours:
        check_version(path / SUMMARY, "lap result", version, FORMAT_VERSION)
    for name in (SUMMARY, *names):
        if (path / name).exists() and name not in ours:
            raise InputError(f"{path / name}: is not from `vdsim {command}`; choose another folder")
    if ours and not overwrite:
        raise InputError(f"{path}: holds a result; choose another folder, or pass --overwrite")
    return ours


def write_folder(
    path: Path, command: str, summary: Mapping[str, Any], files: Mapping[str, str], overwrite: bool
) -> None:
    """Write summary.json and the files, and delete those that only an earlier result had."""
    earlier = check_folder(path, command, files, overwrite)
    content = {"version": FORMAT_VERSION, "command": command, **summary, "files": list(files)}
    with file_errors(path):
        for stale in (path / str(name) for name in earlier - {SUMMARY, *files}):
            if stale.parent.resolve().is_relative_to(path.resolve()):
                stale.unlink(missing_ok=True)
        for name, text in {SUMMARY: json.dumps(content, indent=2) + "\n", **files}.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path / name, text.encode("utf-8", "replace"))
