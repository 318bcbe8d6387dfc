"""The cases of one scene of a sweep: each case of its distribution at each point of the plan."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from vdsim_ros.analysis.sweep.plan import Plan
from vdsim_ros.analysis.sweep.suite.distribution_cases import DistributionCases, GridAxis
from vdsim_ros.analysis.sweep.suite.parameter_keys import CASE_KEY, FILE_KEY, parameter_of_key
from vdsim_ros.analysis.sweep.suite.scene_files import is_scenario_file
from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.templates.distributions import ParameterDistribution
from vdsim_ros.formats.openscenario.templates.documents import open_scenario
from vdsim_ros.formats.openscenario.templates.parameters import (
    ConstraintViolation,
    GivenValue,
    ParameterDeclaration,
    ParameterScope,
)
from vdsim_ros.spec.catalog.index import Catalog
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.spec.scene.playing import with_scenario_keys
from vdsim_ros.spec.scene.resolve import SceneLike, load_scene, open_scene
from vdsim_ros.spec.scene.scenario import given_values, open_distribution

_ANY_NUMBER = "double", "string"  # the types of parameter that a boundary can be sought in


def plays_scenario(scene: SceneLike, options: Options) -> bool:
    """Tell whether a scene is an OpenSCENARIO file, or plays one with these options."""
    is_given = bool(options.settings.keys() & {"scenario", FILE_KEY})
    return is_given or open_scene(scene)["scenario"].content is not None


class OpenedScene:
    """A scene's unchecked document, and what the scenario that it may play declares."""

    def __init__(self, name: str, scene: SceneLike, wrapper: str | None, options: Options) -> None:
        self.name, self.scene = name, scene
        self.wrapper = wrapper if is_scenario_file(scene) else None
        self.source = open_scene(self.wrapper or scene)
        self.plays_scenario = plays_scenario(scene, options)
        self.declarations: dict[str, ParameterDeclaration] = {}
        self.distribution: ParameterDistribution | None = None
        if self.wrapper:
            file = Source(str(scene), "--with", Path.cwd(), key=FILE_KEY)
            self.source = with_scenario_keys(self.source, Options(settings={FILE_KEY: file}))[0]
        if self.plays_scenario:
            path, self.distribution = open_distribution(self.scenario_keys(options))
            self.declarations = open_scenario(path).declarations

    def scenario_keys(self, options: Options) -> Source:
        """Return the scene's key `scenario` as it is with these options."""
        return with_scenario_keys(self.source, options)[0]["scenario"]


class SceneCases:
    """A scene with the options and the plan that apply to it.

    A case is given by its `number` in the distribution, or None without one, and by its values.
    """

    def __init__(self, opened: OpenedScene, options: Options, plan: Plan) -> None:
        self.opened, self.name, self.options, self.plan = opened, opened.name, options, plan
        self.varied_parameters = self.parameters_among(plan.keys)
        """The names of the parameters that the plan varies, by their keys."""
        self.chosen: DistributionCases | None = None
        self.kept = 0
        """The number of cases that `cases` has yielded."""
        self.broken: Counter[str] = Counter()
        """How many cases each constraint has removed. A case may count under several."""
        self._fixed: dict[str, GivenValue] = {}
        self.start_folder = Path.cwd()
        if opened.plays_scenario:
            self._choose_cases(opened.scenario_keys(options))

    def parameters_among(self, keys: list[str]) -> dict[str, str]:
        """Return the name of the parameter that each key stands for, if it stands for one."""
        names = {key: parameter_of_key(key, self.opened.declarations) for key in keys}
        return {key: name for key, name in names.items() if name is not None}

    def _choose_cases(self, written: Source) -> None:
        declarations, distribution = self.opened.declarations, self.opened.distribution
        self._fixed = given_values(written)
        ParameterScope(declarations, self._fixed)  # this refuses a name that is not declared
        sought = self.varied_parameters.get(self.plan.boundary or "")
        if sought and (type_name := declarations[sought].type_name) not in _ANY_NUMBER:
            declarations[sought].element.fail(
                f"--boundary needs a parameter that takes any number, but {sought} is {type_name}"
            )
        if distribution:
            replaced = {*self._fixed, *self.varied_parameters.values()}
            only = written["case"].content
            self.chosen = DistributionCases(
                distribution, declarations, replaced, None if only is None else int(only)
            )

    @property
    def choices(self) -> int:
        """The number of cases at each point of the plan, with those that break a constraint."""
        return self.chosen.count if self.chosen else 1

    @property
    def count(self) -> int:
        """The number of cases, with those that break a constraint."""
        return self.choices * self.plan.count

    def cases(self) -> Iterator[tuple[int | None, dict[str, Any]]]:
        """Yield each case that meets the constraints, and count the others. Call it only once."""
        points, first_violation = self.plan.cases(), None
        numbers = self.chosen.numbers() if self.chosen else [None]
        for number in numbers:
            own = self.chosen.values(number) if self.chosen and number is not None else {}
            for point in points:
                if violations := self.violations(number, point):
                    self.broken.update(each.constraint for each in violations)
                    first_violation = first_violation or violations[0]
                else:
                    self.kept += 1
                    yield number, (own | point if own else point)
        if not self.kept:
            raise InputError(f"no case meets the constraints: {first_violation}")

    def violations(self, number: int | None, case: Mapping[str, Any]) -> list[ConstraintViolation]:
        """Return the constraints that a case breaks. Any other fault is found as it is loaded."""
        if not self.opened.declarations:
            return []
        try:
            values = self._fixed | self.parameter_values(case)
            if self.opened.distribution and number is not None:
                return self.opened.distribution.violations(number, values)
            return ParameterScope(self.opened.declarations, values).violations()
        except InputError:
            return []

    def parameter_values(self, case: Mapping[str, Any]) -> dict[str, GivenValue]:
        """Return the values that the plan gives parameters in a case, by their names."""
        if not self.varied_parameters:
            return {}
        settings = self.plan.settings({key: case[key] for key in self.varied_parameters})
        named = {name: settings[key] for key, name in self.varied_parameters.items()}
        return given_values(Source(None, "settings").holding({"parameters": named}))

    def load(self, number: int | None, case: Mapping[str, Any], catalog: Catalog) -> Scene:
        """Return the scene of one case."""
        varied = self.plan.settings({key: case[key] for key in self.plan.keys})
        settings = {**self.options.settings, **varied}
        settings |= {} if number is None else {CASE_KEY: number}
        # Paths are tied to a folder, since loading an FMU changes the working directory briefly.
        for key, value in settings.items():
            given = from_python(value, Source(None, "settings", key=key))
            settings[key] = replace(given, folder=self.start_folder).holding(given.plain())
        return load_scene(self.opened.source, replace(self.options, settings=settings), catalog)

    def axes(self) -> list[GridAxis]:
        """Return the axes of the distribution, and then those of the plan's grid."""
        planned = [
            GridAxis.through([key], ({key: value} for value in values))
            for key, values in self.plan.grid.items()
        ]
        return [*(self.chosen.axes() if self.chosen else []), *planned]

    @property
    def random_keys(self) -> list[str]:
        """The keys that the distribution or the plan draws at random."""
        return [*(self.chosen.random_keys if self.chosen else []), *self.plan.samples]

    def telling_keys(self) -> list[str]:
        """Return the keys that tell the cases apart, without those that follow from them."""
        return [*(key for axis in self.axes() for key in axis.keys), *self.random_keys]

    def account(self) -> list[str]:
        """Return a line on how many cases there are and remain, and one for each constraint.

        There is no line for a scene that has no distribution and has lost no case.
        """
        if not (self.chosen or self.broken):
            return []
        steps = []
        if chosen := self.chosen:
            total = chosen.distribution.count
            steps.append(f"the distribution has {total} case{'s' * (total > 1)}")
            if chosen.only is not None:
                steps.append(f"case {chosen.only} is chosen")
            elif chosen.count < total:
                steps.append(f"replacing {', '.join(chosen.replaced)} leaves {chosen.count}")
        if self.plan.count > 1:
            steps.append(f"the varied keys make {self.count}{'' if steps else ' cases'}")
        if self.broken:
            remain = f"{self.kept} remain{'s' * (self.kept == 1)}"
            steps.append(f"constraints remove {self.count - self.kept}, and {remain}")
        removals = [f"{count} removed by {text}" for text, count in self.broken.most_common()]
        return ["; ".join(steps), *removals]
