"""A `<ParameterValueDistribution>` file, as numbered cases of one scenario."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from vdsim_ros.errors import InputError, naming, unknown
from vdsim_ros.formats.openscenario.templates.distribution_values import (
    constant,
    given_value,
    range_limits,
)
from vdsim_ros.formats.openscenario.templates.documents import (
    FileKind,
    PathGuard,
    identity,
    named_path,
    open_file,
    open_scenario,
)
from vdsim_ros.formats.openscenario.templates.expressions import literal
from vdsim_ros.formats.openscenario.templates.parameters import (
    ConstraintViolation,
    GivenValue,
    ParameterDeclaration,
    ParameterScope,
    bare_name,
    listed,
    read_assignments,
    written_value,
)
from vdsim_ros.formats.openscenario.templates.stochastic import (
    RandomParameter,
    read_random_parameter,
)
from vdsim_ros.formats.xml_file import XmlElement

MOST_CASES = 10_000_000
MOST_RANGE_VALUES = 100_000
"""The limit on the values of one `<DistributionRange>`."""

_STEP_TOLERANCE = Fraction(1, 10**9)
"""The share of a step within which a range hits its upper limit, as a step of `${1/3}` must."""
_NO_VALUES: Mapping[str, GivenValue] = {}
_ValueSets = list[dict[str, GivenValue]]


@dataclass(frozen=True)
class ParameterDistribution:
    """The cases that a distribution file makes of its scenario."""

    path: Path
    scenario: Path
    count: int
    """The number of cases, with those that break a constraint."""
    _declarations: dict[str, ParameterDeclaration] = field(repr=False)
    _axes: list[_ValueSets] = field(repr=False, default_factory=list)
    _random: list[RandomParameter] = field(repr=False, default_factory=list)
    _seed: float = 0.0

    @cached_property
    def axes(self) -> list[list[dict[str, str]]]:
        """The value sets of each deterministic distribution. The first changes most slowly."""
        return [
            [{name: value.text for name, value in values.items()} for values in axis]
            for axis in self._axes
        ]

    def case(self, index: int) -> dict[str, GivenValue]:
        """Return the values of one case. Cases count from 0, in the order that esmini has."""
        if not 0 <= index < self.count:
            raise InputError(f"{self.path}: no case {index}; the cases are 0 to {self.count - 1}")
        values = {one.name: one.draw(self._seed, index) for one in self._random}
        stride = self.count
        for axis in self._axes:
            stride //= len(axis)
            values.update(axis[index // stride % len(axis)])
        return values

    def violations(
        self, index: int, values: Mapping[str, GivenValue] = _NO_VALUES
    ) -> list[ConstraintViolation]:
        """Return an error for each global parameter whose constraints a case breaks.

        `values` replace those of the case.
        """
        return ParameterScope(self._declarations, {**self.case(index), **values}).violations()


class _VariedParameters:
    """The scenario's parameters, each of which only one distribution may vary."""

    def __init__(self, declarations: Mapping[str, ParameterDeclaration]) -> None:
        self._declarations = declarations
        self._owners: dict[str, XmlElement] = {}

    def claim(self, name: str, element: XmlElement, owner: XmlElement) -> ParameterDeclaration:
        """Return the declaration of a parameter that `element` names, within `owner`."""
        if name not in self._declarations:
            element.fail(unknown("parameter", name, self._declarations))
        if self._owners.setdefault(name, owner) is not owner:
            element.fail(f"{name} is already varied in line {self._owners[name].line}")
        return self._declarations[name]

    def claim_single(self, owner: XmlElement) -> ParameterDeclaration:
        """Return the declaration of the one parameter that a distribution varies."""
        return self.claim(bare_name(owner, "parameterName"), owner, owner)


def _definition(parent: XmlElement) -> XmlElement:
    """Return the one child that says how a parameter is distributed."""
    if len(parent.children) != 1:
        parent.fail(f"expected one distribution, got {len(parent.children)}")
    if parent.children[0].tag == "UserDefinedDistribution":
        parent.children[0].fail("not supported, since its meaning is another program's own")
    return parent.children[0]


def _range_values(element: XmlElement) -> list[str]:
    """Return the values of a `<DistributionRange>`, worked out exactly from its decimals."""
    numbers = *range_limits(element), constant(element, "stepWidth")
    low, high, step = (Fraction(repr(number)) for number in numbers)
    if step <= 0:
        element.fail("stepWidth: must be above 0")
    steps = math.floor((high - low) / step + _STEP_TOLERANCE)
    if steps >= MOST_RANGE_VALUES:
        element.fail(f"more than the limit of {MOST_RANGE_VALUES:,} values")
    values = [low + index * step for index in range(steps + 1)]
    if steps and high - values[-1] <= step * _STEP_TOLERANCE:
        values[-1] = high
    return [literal(float(value)) for value in values]


def _single_axis(owner: XmlElement, varied: _VariedParameters) -> _ValueSets:
    declaration, element = varied.claim_single(owner), _definition(owner)
    if element.tag == "DistributionSet":
        written = [(written_value(one), one) for one in listed(element, "Element")]
    elif element.tag == "DistributionRange":
        written = [(text, element) for text in _range_values(element)]
    else:
        element.fail("expected <DistributionSet> or <DistributionRange>")
    return [{declaration.name: given_value(text, one, declaration)} for text, one in written]


def _multiple_axis(owner: XmlElement, varied: _VariedParameters) -> _ValueSets:
    element = _definition(owner)
    if element.tag != "ValueSetDistribution":
        element.fail("expected <ValueSetDistribution>")
    return [
        {
            name: given_value(written_value(one), one, varied.claim(name, one, owner))
            for name, one in read_assignments(value_set).items()
        }
        for value_set in listed(element, "ParameterValueSet")
    ]


_AXIS_READERS = {
    "DeterministicSingleParameterDistribution": _single_axis,
    "DeterministicMultiParameterDistribution": _multiple_axis,
}


def _read_axes(deterministic: XmlElement, varied: _VariedParameters) -> list[_ValueSets]:
    axes, count = [], 1
    for element in deterministic.children:
        if element.tag not in _AXIS_READERS:
            element.fail(unknown("element", element.tag, _AXIS_READERS))
        axes.append(_AXIS_READERS[element.tag](element, varied))
        count *= len(axes[-1])
        if count > MOST_CASES:
            deterministic.fail(f"more than the limit of {MOST_CASES:,} cases")
    return axes


def file_kind(path: Path) -> FileKind:
    """Return whether an OpenSCENARIO file is a scenario, a distribution or a catalog."""
    return open_file(path).kind


def read_distribution(path: Path, guard: PathGuard = identity) -> ParameterDistribution | None:
    """Return a file's distribution, or None if the file is a scenario. A catalog is refused.

    `guard` sees the scenario's path before that is opened.
    """
    opened = open_file(path)
    if opened.kind == "catalog":
        opened.root.fail("this file is a catalog, and not a scenario")
    if not (top := opened.root.first("ParameterValueDistribution")):
        return None
    file = top.first("ScenarioFile") or top.fail("<ScenarioFile> is missing")
    bodies = [child for child in top.children if child is not file]
    if [body.tag for body in bodies] not in (["Deterministic"], ["Stochastic"]):
        top.fail("expected one <ScenarioFile>, and either <Deterministic> or <Stochastic>")
    scenario = guard(named_path(file, file.text("filepath")))
    with naming(file.where):
        declarations = open_scenario(scenario).declarations
    body, varied = bodies[0], _VariedParameters(declarations)
    if body.tag == "Deterministic":
        axes = _read_axes(body, varied)
        return ParameterDistribution(path, scenario, math.prod(map(len, axes)), declarations, axes)
    runs = constant(body, "numberOfTestRuns")
    if not (runs.is_integer() and 1 <= runs <= MOST_CASES):
        body.fail(
            f"numberOfTestRuns: expected a whole number from 1 to the limit of {MOST_CASES:,}"
        )
    seed = constant(body, "randomSeed") if "randomSeed" in body.attributes else 0.0
    random = [
        read_random_parameter(_definition(element), varied.claim_single(element))
        for element in listed(body, "StochasticDistribution")
    ]
    return ParameterDistribution(path, scenario, int(runs), declarations, [], random, seed)
