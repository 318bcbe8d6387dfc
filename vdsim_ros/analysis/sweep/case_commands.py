"""The command that runs one case of a sweep alone, and the file that keeps those commands."""

import json
import math
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vdsim_ros.analysis.sweep.files import CASE_COMMANDS
from vdsim_ros.analysis.sweep.suite.parameter_keys import CASE_KEY, EGO_KEY
from vdsim_ros.analysis.sweep.texts import as_text
from vdsim_ros.errors import InputError
from vdsim_ros.formats.versions import check_version
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.core.yaml_text import scalar

if TYPE_CHECKING:  # `--open` need not load the simulator
    from vdsim_ros.analysis.sweep.running import Sweep
    from vdsim_ros.analysis.sweep.suite.scene_cases import SceneCases

VERSION = 1
_OWN_FLAGS = {CASE_KEY: "--case", EGO_KEY: "--ego"}


@dataclass(frozen=True)
class CaseCommand:
    """What the commands of all the cases of one scene have in common."""

    folder: str
    """The working directory, from which relative paths start."""
    first_words: Sequence[str]
    """The arguments of `vdsim` that come before a case's own."""
    last_words: Sequence[str] = ()
    """Those that come after them: `--` and the user's command, if there is one."""
    parameters: Mapping[str, str] = field(default_factory=dict)
    """The names of the scenario's parameters, by the keys that stand for them."""

    def arguments(self, case: Mapping[str, Any], *flags: str) -> list[str]:
        """Return the arguments of `vdsim` that run the case with these values."""
        settings = [word for key in case for word in self._flag(key, case[key])]
        return [*self.first_words, *settings, *flags, *self.last_words]

    def _flag(self, key: str, value: Any) -> tuple[str, str]:
        """Return the flag that gives a key a value, and that flag's argument."""
        if key in self.parameters and isinstance(value, str | int | float):
            return "--param", f"{self.parameters[key]}={as_text(value)}"
        if key in _OWN_FLAGS and value is not None:
            return _OWN_FLAGS[key], as_text(value)
        return "--set", f"{key}={_as_yaml(value)}"

    def line(self, case: Mapping[str, Any]) -> str:
        """Return the shell command that runs the case with these values, from `folder`."""
        return shlex.join(["vdsim", *self.arguments(case)])


def _scene_command(sweep: "Sweep", scene: "SceneCases") -> CaseCommand:
    """Return the `vdsim run`, or with the user's command the `vdsim up`, for a scene's cases."""
    opened, options = scene.opened, scene.options
    words = ["up" if sweep.command else "run", str(opened.scene)]
    words += ["--with", opened.wrapper] if opened.wrapper else []
    words += ["--lockstep", "--bag", "--unattended"] if sweep.command else []
    for flag, value in (("--duration", options.duration), ("--level", options.level)):
        words += [] if value is None else [flag, str(value)]
    if options.lugre is not None:
        words.append("--lugre" if options.lugre else "--no-lugre")
    settings = Source(None, "settings").holding(options.settings).plain()
    settings |= {"safety_signals": True} if sweep.needs_safety_signals else {}
    if scene.chosen:  # each case gives its own
        settings.pop(CASE_KEY, None)
    parameters = scene.parameters_among([*settings, *scene.plan.keys])
    fixed = CaseCommand("", words, parameters=parameters).arguments(settings)
    last_words = ["--", *sweep.command] if sweep.command else []
    return CaseCommand(str(scene.start_folder), fixed, last_words, scene.varied_parameters)


class SweepCommands:
    """The commands that run each case of a sweep alone. Its scenes must be names or files."""

    def __init__(self, sweep: "Sweep") -> None:
        self._sweep = sweep
        self._commands = {scene: _scene_command(sweep, scene) for scene in sweep.scenes}

    def _settings(self, index: int) -> dict[str, Any]:
        """Return what tells a case from the others of its scene."""
        (scene, number), case = self._sweep.origin(index), self._sweep.cases[index]
        chosen = {} if number is None else {CASE_KEY: number}
        return chosen | {key: case[key] for key in scene.plan.keys}

    def line(self, index: int) -> str:
        """Return the shell command of one case, for the folder in which the sweep was started."""
        return self._commands[self._sweep.origin(index).scene].line(self._settings(index))

    def file_content(self) -> bytes:
        """Return the content of the file that `stored_command` reads."""
        sweep, indices = self._sweep, range(len(self._sweep.cases))
        commands = [asdict(each) for each in self._commands.values()]
        stored: dict[str, Any] = {"command": commands[0]}
        if sweep.is_suite:
            places = {scene: place for place, scene in enumerate(self._commands)}
            scenes = [places[sweep.origin(index).scene] for index in indices]
            stored = {"commands": commands, "scenes": scenes}
        cases = [self._settings(index) for index in indices]
        return json.dumps({"version": VERSION, **stored, "cases": cases}).encode()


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
        cases = stored["cases"]
        if not 1 <= number <= len(cases):
            raise InputError(f"{folder}: has the cases 1 to {len(cases)}, and no case {number}")
        own = stored.get("command") or stored["commands"][stored["scenes"][number - 1]]
        command = CaseCommand(**own)
        line = command.line(cases[number - 1])
        is_here = Path(command.folder) == Path.cwd()
    except InputError:
        raise
    except OSError:
        raise InputError(
            f"{folder}: expected the folder of a sweep that has ended, which has a {CASE_COMMANDS}"
        ) from None
    except (ValueError, TypeError, LookupError):
        raise InputError(f"{path}: is not as a sweep wrote it") from None
    return line if is_here else f"cd {shlex.quote(command.folder)} && {line}"
