"""The scenes that the files and folders of a command line stand for, and a name for each."""

import logging
import os
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vdsim_ros.analysis.sweep.files import JOURNAL
from vdsim_ros.analysis.sweep.texts import some_of
from vdsim_ros.errors import InputError
from vdsim_ros.folders import file_errors
from vdsim_ros.formats.openscenario.templates.distributions import file_kind
from vdsim_ros.runs.result_files import SUMMARY
from vdsim_ros.spec.catalog.index import YAML_SUFFIXES, built_in, file_or_built_in
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.core.yaml_text import read_yaml
from vdsim_ros.spec.scene.resolve import SceneLike
from vdsim_ros.spec.scene.scenario import SCENARIO_SUFFIX

_SCENARIO_SUFFIXES = SCENARIO_SUFFIX, ".osc"  # the second is refused, with its reason
_SCENE_KEYS = {"fleet", "scenario", "actors", "events", "expect", "road", "terrain"}
"""A YAML file with one of these keys is a scene, even if it misspells the others."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SceneSuite:
    """The scenes of one sweep, by names that tell them apart."""

    name: str
    scenes: dict[str, SceneLike]
    wrapper: str | None = None
    """The scene that gives each .xosc file its vehicle, as `--with` does."""
    is_one_scene: bool = False
    """Whether one scene was asked for, and not several or a folder."""


def is_scenario_file(scene: SceneLike) -> bool:
    """Tell whether a scene is the path of an OpenSCENARIO file."""
    return isinstance(scene, str | Path) and Path(scene).suffix.lower() == SCENARIO_SUFFIX


def find_suite(words: Sequence[str], wrapper: str | None = None) -> SceneSuite:
    """Return the suite of some scenes and folders, in their order. Each file counts once."""
    wrapper_file = wrapper and os.path.realpath(_file_of(wrapper))
    folders = [word for word in words if word not in built_in("scene") and os.path.isdir(word)]
    found: dict[str, str] = {}
    for word in words:
        if word not in folders:
            found.setdefault(os.path.realpath(_file_of(word, word != words[0])), word)
        elif not (files := _scenes_below(Path(word), {wrapper_file or ""})):
            raise InputError(f"{word}: has no scene, scenario or distribution to run")
        else:
            for file in files:
                found.setdefault(os.path.realpath(file), _as_argument(file))
    scenes = list(found.values())
    if wrapper and not any(map(is_scenario_file, scenes)):
        raise InputError(f"--with is for .xosc files, and there is none in {some_of(words)}")
    names = _distinct_names([Path(os.path.abspath(scene)) for scene in scenes])
    name = Path(os.path.abspath(words[0])).name if folders else names[0]
    named: dict[str, SceneLike] = dict(zip(names, scenes, strict=True))
    is_one_word = len(words) == 1
    return SceneSuite(name if is_one_word else "suite", named, wrapper, is_one_word and not folders)


def _as_argument(file: Path) -> str:
    """Return a path that a command does not take for a flag."""
    return f"./{file}" if str(file).startswith(("-", "~")) else str(file)


def _file_of(scene: str, may_be_a_program: bool = False) -> Path:
    """Return the file of a scene that is given by its path or its name."""
    try:
        return file_or_built_in(Source(scene, "scene"), "scene")
    except InputError:
        if may_be_a_program and shutil.which(scene):
            raise InputError(f"{scene}: is no scene; put `--` before a command") from None
        raise


def _scenes_below(folder: Path, seen: set[str]) -> list[Path]:
    """Return a folder's scenes by name or, if it has none of its own, those of its subfolders.

    `seen` has the real paths to pass over, and gains the folders that are searched.
    """
    seen.add(os.path.realpath(folder))
    with file_errors(folder):
        entries = sorted(each for each in folder.iterdir() if not each.name.startswith("."))
        entries = [each for each in entries if os.path.realpath(each) not in seen]
        subfolders = [each for each in entries if each.is_dir() and not _holds_results(each)]
        files = [each for each in entries if not each.is_dir()]
    scenes = [each for each in files if _is_to_be_run(each)]
    if not scenes:
        return [scene for each in subfolders for scene in _scenes_below(each, seen)]
    others = [f.name for f in files if f.suffix.lower() in YAML_SUFFIXES and f not in scenes]
    if others:
        _log.info("%s: these are no scenes, and are passed over: %s", folder, some_of(others))
    if subfolders:
        names = some_of([each.name for each in subfolders])
        _log.info("%s: has scenes of its own, so its subfolders are left out: %s", folder, names)
    return scenes


def _holds_results(folder: Path) -> bool:
    """Tell whether a run or a sweep wrote this folder, whose copies of scenes are not to be run."""
    return os.path.exists(folder / JOURNAL) or os.path.exists(folder / SUMMARY)


def _is_to_be_run(file: Path) -> bool:
    """Tell whether a file is a scene. One that cannot be read counts, so that it is refused."""
    try:
        if file.suffix.lower() in _SCENARIO_SUFFIXES:
            return file_kind(file) != "catalog"
        if file.suffix.lower() in YAML_SUFFIXES:
            content = read_yaml(file).content
            return isinstance(content, dict) and bool(content.keys() & _SCENE_KEYS)
    except InputError:
        return True
    return False


def _distinct_names(files: Sequence[Path]) -> list[str]:
    """Return each file's stem, with its suffix or its folders where that tells two files apart."""
    stems = Counter((file.parent, file.stem) for file in files)
    choices = []
    for file in files:
        last = file.name if stems[file.parent, file.stem] > 1 else file.stem
        parts = [*file.parent.parts[1:], last]
        choices.append([str(file), *("/".join(parts[first:]) for first in range(len(parts)))])
    while True:  # each file's shortest remaining name is its last choice
        counts = Counter(each[-1] for each in choices)
        if not (alike := [each for each in choices if counts[each[-1]] > 1 and len(each) > 1]):
            return [each[-1] for each in choices]
        for each in alike:
            each.pop()
