"""The user's command, which a sweep starts afresh for each case."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vdsim_ros.errors import InputError
from vdsim_ros.runs.options import USUAL_OPTIONS, RunOptions


class UserCommand(NamedTuple):
    """A program with its arguments, and the working directory in which it starts."""

    words: tuple[str, ...]
    folder: Path
    storage: str = "sqlite3"
    """Each run with this command records a bag in this storage, with these `options`."""
    options: RunOptions = USUAL_OPTIONS

    def check(self) -> None:
        """Refuse a command that cannot be started on this machine, without starting it."""
        name = self.words[0]
        if not self.folder.is_dir():
            raise InputError(f"{self.folder}: no such folder for {name} to start in")
        if not (path := self._find(name)):
            raise InputError(f"{name}: no such program, or it is not executable")
        with suppress(PermissionError), Path(path).open("rb") as file:
            first_line = file.readline(256)
            if first_line.startswith(b"#!"):
                interpreter = os.fsdecode(first_line[2:].replace(b"\t", b" ").strip(b" \n"))
                if not self._find(interpreter.partition(" ")[0]):
                    raise InputError(f"{name}:1: its interpreter {interpreter!r} cannot be started")
            elif b"\0" not in first_line:
                raise InputError(f"{name}:1: expected a script's first line, such as #!/bin/sh")

    def _find(self, program: str) -> str | None:
        return shutil.which(self.folder / program if os.sep in program else program)
