"""Opening the scenes of a suite, and giving each the settings and varied keys that apply to it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from vdsim_ros.analysis.sweep.plan import Plan
from vdsim_ros.analysis.sweep.suite.parameter_keys import (
    CASE_KEY,
    EGO_KEY,
    FILE_KEY,
    PARAMETERS,
    parameter_of_key,
)
from vdsim_ros.analysis.sweep.suite.scene_cases import OpenedScene, SceneCases
from vdsim_ros.analysis.sweep.suite.scene_files import SceneSuite
from vdsim_ros.analysis.sweep.texts import some_of
from vdsim_ros.errors import InputError, unknown
from vdsim_ros.spec.scene.options import Options

_CHOOSING_KEYS = {"scenario", FILE_KEY, CASE_KEY, EGO_KEY, PARAMETERS.rstrip(".")}
_log = logging.getLogger(__name__)


class SuiteFaults:
    """What is wrong with the scenes of a suite, collected so that one refusal names them all."""

    def __init__(self, suite: SceneSuite) -> None:
        self._suite = suite
        self._scenes: dict[str, list[str]] = {}
        """The scenes that have each fault, by its message."""

    def __bool__(self) -> bool:
        return bool(self._scenes)

    @contextmanager
    def of(self, name: str) -> Iterator[None]:
        """Keep an `InputError` of the block as this scene's fault, unless it is the only scene."""
        try:
            yield
        except InputError as error:
            if self._suite.is_one_scene:
                raise
            self._scenes.setdefault(str(error), []).append(str(self._suite.scenes[name]))

    def refuse(self) -> None:
        """Raise an `InputError` with a line for each different fault, if there are any."""
        lines = [
            text if len(files) == 1 and text.startswith(files[0]) else f"{', '.join(files)}: {text}"
            for text, files in self._scenes.items()
        ]
        if lines:
            count, total = sum(map(len, self._scenes.values())), len(self._suite.scenes)
            raise InputError("\n".join([*lines, f"{count} of {total} scenes cannot be run"]))


def open_suite(
    suite: SceneSuite, options: Options, plan: Plan, faults: SuiteFaults
) -> list[SceneCases]:
    """Return the scenes that can be opened, and add the others to `faults`.

    A parameter applies to the scenarios that declare it, and any other key under `scenario` to the
    scenes that play one. The remaining scenes run without it.
    """
    if both := options.settings.keys() & set(plan.keys):
        raise InputError(f"{min(both)}: is both varied and given by --set")
    if choosing := _CHOOSING_KEYS & set(plan.keys):
        raise InputError(
            f"{min(choosing)}: cannot be varied; name each file as a scene, choose a case with "
            "--case, or vary single parameters"
        )
    opened = []
    for name, scene in suite.scenes.items():
        with faults.of(name):
            opened.append(OpenedScene(name, scene, suite.wrapper, options))
    declared = list(dict.fromkeys(name for each in opened for name in each.declarations))
    _check_given_once(options, plan, declared)
    left_out = {
        key: _scenes_without(key, opened, declared, faults)
        for key in (*options.settings, *plan.keys)
    }
    scenes = []
    for each in opened:
        keys = {key for key, names in left_out.items() if each.name in names}
        settings = {key: value for key, value in options.settings.items() if key not in keys}
        with faults.of(each.name):
            scenes.append(SceneCases(each, replace(options, settings=settings), plan.without(keys)))
    return scenes


def _check_given_once(options: Options, plan: Plan, declared: Sequence[str]) -> None:
    """Refuse a varied parameter that has another value too, under either of its keys."""
    given = {parameter_of_key(key, declared) for key in options.settings}
    varied = [name for key in plan.keys if (name := parameter_of_key(key, declared))]
    for name in varied:
        if name in given:
            raise InputError(f"{name}: is both varied and given by --param or --set")
        if varied.count(name) > 1:
            raise InputError(f"{name}: this parameter is varied twice")


def _scenes_without(
    key: str, scenes: Sequence[OpenedScene], declared: Sequence[str], faults: SuiteFaults
) -> list[str]:
    """Return the names of the scenes to which a key does not apply. It must apply to some."""
    is_for_scenarios = key.startswith("scenario.")
    if is_for_scenarios and not (faults or any(each.plays_scenario for each in scenes)):
        raise InputError(f"{key}: no scene plays an .xosc file")
    if (name := parameter_of_key(key, declared)) is None:
        return [each.name for each in scenes if is_for_scenarios and not each.plays_scenario]
    if name not in declared and not faults:  # a file that could not be opened may declare it
        raise InputError(f"{key}: {unknown('parameter', name, declared)}")
    if without := [each.name for each in scenes if name not in each.declarations]:
        count = f"{len(without)} of {len(scenes)} scenes"
        _log.warning("%s: is left out of the %s that lack it: %s", name, count, some_of(without))
    return without
