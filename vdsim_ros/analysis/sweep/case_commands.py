"""The command that runs one case of a sweep alone, and the file that keeps those commands."""

import json
import math
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from vdsim_ros.analysis.sweep.files import CASE_COMMANDS
from vdsim_ros.errors import InputError
from vdsim_ros.formats.versions import check_version
from vdsim_ros.spec.core.yaml_text import scalar

VERSION = 1


@dataclass(frozen=True)
class CaseCommand:
    """What the commands of all the cases of a sweep have in common."""

    folder: str
    """The working directory, from which relative paths start."""
    first_words: Sequence[str]
    """The arguments of `vdsim` that come before a case's own."""
    last_words: Sequence[str] = ()
    """Those that come after them: `--` and the user's command, if there is one."""

    def arguments(self, case: Mapping[str, Any], *flags: str) -> list[str]:
        """Return the arguments of `vdsim` that run the case with these values."""
        settings = [word for key in case for word in ("--set", f"{key}={_as_yaml(case[key])}")]
        return [*self.first_words, *settings, *flags, *self.last_words]

    def file_content(self, cases: Sequence[Mapping[str, Any]]) -> bytes:
        """Return the content of the file that `stored_command` reads."""
        return json.dumps({"version": VERSION, "command": asdict(self), "cases": cases}).encode()


def _as_yaml(value: Any) -> str:
    """Return a value as one line of YAML, which `--set` reads back as the same value."""
    if isinstance(value, dict):
        pairs = (f"{_as_yaml(key)}: {_as_yaml(each)}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_yaml, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value).replace("inf", ".inf").replace("nan", ".nan")
    if isinstance(value, str) and re.fullmatch(r"\w[\w./-]*", value) and scalar(value) is value:
        return value
    return json.dumps(value, ensure_ascii=False)


def stored_command(folder: Path, number: int) -> str:
    """Return the shell command that runs a case of the sweep in `folder`. Cases count from 1."""
    path = folder / CASE_COMMANDS
    try:
        stored = json.loads(path.read_bytes())
        check_version(path, "sweep", stored["version"], VERSION)
        command, cases = CaseCommand(**stored["command"]), stored["cases"]
        if not 1 <= number <= len(cases):
            raise InputError(f"{folder}: has the cases 1 to {len(cases)}, and no case {number}")
        line = shlex.join(["vdsim", *command.arguments(cases[number - 1])])
        is_here = Path(command.folder) == Path.cwd()
    except InputError:
        raise
    except OSError:
        raise InputError(
            f"{folder}: expected the folder of a sweep that has ended, which has a {CASE_COMMANDS}"
        ) from None
    except (ValueError, TypeError, KeyError):
        raise InputError(f"{path}: is not as a sweep wrote it") from None
    return line if is_here else f"cd {shlex.quote(command.folder)} && {line}"
