"""The cases that a sweep takes from a parameter distribution, and the axes that they span."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from vdsim_ros.analysis.sweep.suite.parameter_keys import key_of_parameter
from vdsim_ros.analysis.sweep.texts import as_text
from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.templates.distributions import ParameterDistribution
from vdsim_ros.formats.openscenario.templates.expressions import as_number, literal
from vdsim_ros.formats.openscenario.templates.parameters import ParameterDeclaration

_LONGEST_LABEL = 16  # characters; a key with longer values labels an axis only if it must


class GridAxis(NamedTuple):
    """One direction of a grid: the keys that label it, and their values at each position."""

    keys: tuple[str, ...]
    positions: list[tuple[str, ...]]

    @classmethod
    def through(cls, keys: Sequence[str], cases: Iterable[Mapping[str, Any]]) -> "GridAxis":
        """Return the axis with a position for each different set of values among some cases."""
        position = cls(tuple(keys), []).position
        return cls(tuple(keys), list(dict.fromkeys(map(position, cases))))

    def position(self, case: Mapping[str, Any]) -> tuple[str, ...]:
        """Return where a case lies on this axis."""
        return tuple(as_text(case[key]) for key in self.keys)


def _table_value(text: str, declaration: ParameterDeclaration) -> Any:
    """Return a parameter's value as a number if it spells one, and else as its text."""
    number = as_number(text)
    if number is None or (declaration.type_name != "double" and literal(number) != text):
        return text
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _telling_keys(sets: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return few keys that tell some value sets apart. Early ones with short values come first."""

    def count(keys: Sequence[str]) -> int:
        return len(GridAxis.through(keys, sets).positions)

    def merit(key: str) -> tuple[int, bool]:
        is_short = all(len(as_text(each[key])) <= _LONGEST_LABEL for each in sets)
        return count([*chosen, key]), is_short

    chosen: list[str] = []
    different = count(list(sets[0]))
    while count(chosen) < different:
        chosen.append(max(sets[0], key=merit))
    return chosen


class DistributionCases:
    """A distribution's cases, or `only` one, when the sweep gives some parameters other values.

    Of the cases that differ in those `replaced` parameters alone, the first stands for all.
    """

    def __init__(
        self,
        distribution: ParameterDistribution,
        declarations: Mapping[str, ParameterDeclaration],
        replaced: Collection[str],
        only: int | None,
    ) -> None:
        self.distribution, self._declarations, self.only = distribution, declarations, only
        if only is not None and only >= distribution.count:
            last = distribution.count - 1
            raise InputError(f"{distribution.path}: has the cases 0 to {last}, and no case {only}")
        drawn = [] if distribution.axes else list(distribution.case(0))
        self._drawn = [name for name in drawn if name not in replaced]
        self._sets = [self._varying(axis, replaced) for axis in distribution.axes]
        self._chosen: list[Sequence[int]] = []
        """The indices of the value sets that are run, for each of the distribution's axes."""
        self.replaced = [name for name in drawn if name in replaced]
        """The distribution's parameters that have lost their values."""
        for axis, sets in zip(distribution.axes, self._sets, strict=True):
            lost = list(dict.fromkeys(name for each in axis for name in each if name in replaced))
            firsts = {tuple(each.values()): index for index, each in [*enumerate(sets)][::-1]}
            self._chosen.append(sorted(firsts.values()) if lost else range(len(sets)))
            self.replaced += lost

    def _varying(
        self, axis: list[dict[str, str]], replaced: Collection[str]
    ) -> list[dict[str, Any]]:
        """Return an axis's value sets by their keys, without the values that they all share."""
        columns = {}
        for name in dict.fromkeys(name for each in axis for name in each if name not in replaced):
            declared = self._declarations[name]
            values = [_table_value(each.get(name, declared.text), declared) for each in axis]
            if len(set(values)) > 1:
                columns[key_of_parameter(name)] = values
        return [{key: each[row] for key, each in columns.items()} for row in range(len(axis))]

    @property
    def count(self) -> int:
        """The number of `numbers`."""
        if self.only is not None:
            return 1
        return self.distribution.count if self._drawn else math.prod(map(len, self._chosen))

    def numbers(self) -> Iterable[int]:
        """Return the number that each case has in the distribution, in rising order."""
        if self.only is not None:
            return [self.only]
        if self._drawn:
            return range(self.distribution.count)
        stride, steps = self.distribution.count, []
        for sets, chosen in zip(self._sets, self._chosen, strict=True):
            stride //= len(sets)
            steps.append([index * stride for index in chosen])
        return map(sum, product(*steps))

    def values(self, number: int) -> dict[str, Any]:
        """Return a case's values of the parameters that vary, by their keys."""
        drawn = self.distribution.case(number) if self._drawn else {}
        values = {
            key_of_parameter(name): _table_value(drawn[name].text, self._declarations[name])
            for name in self._drawn
        }
        stride = self.distribution.count
        for sets in self._sets:
            stride //= len(sets)
            values |= sets[number // stride % len(sets)]
        return values

    @property
    def random_keys(self) -> list[str]:
        """The keys of the parameters that are drawn at random."""
        return [key_of_parameter(name) for name in self._drawn]

    def axes(self) -> list[GridAxis]:
        """Return an axis for each deterministic distribution that varies anything."""
        only = [] if self.only is None else [self.values(self.only)]
        return [
            GridAxis.through(_telling_keys(sets), only or sets) for sets in self._sets if sets[0]
        ]
