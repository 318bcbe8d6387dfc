"""The keys with which a scene plays an OpenSCENARIO file, and that file once it is read."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.formats.openscenario.reader import ScenarioPlan
from vdsim_ros.formats.openscenario.templates.distributions import (
    ParameterDistribution,
    read_distribution,
)
from vdsim_ros.formats.openscenario.templates.documents import open_scenario
from vdsim_ros.formats.openscenario.templates.parameters import GivenValue
from vdsim_ros.formats.openscenario.templates.resolving import as_xml, resolve_scenario
from vdsim_ros.formats.openscenario.triggers import TimeTest
from vdsim_ros.formats.xml_file import XmlElement
from vdsim_ros.spec.catalog.index import existing_file
from vdsim_ros.spec.core.keys import Model, Switch, key
from vdsim_ros.spec.core.source import Source, describe
from vdsim_ros.spec.scene.actors import ActorEntry, ActorSpec
from vdsim_ros.spec.scene.start import Start

SCENARIO_SUFFIX = ".xosc"
NO_EGO = "none"
TIME_LIMIT, TIME_LIMIT_IN_LOCKSTEP = 600.0, 60.0
"""The seconds after which a scenario ends, unless its stop trigger names a later time.

Lockstep is far slower, and a controller that follows its lead fires no Euro NCAP stop trigger.
"""
_AFTER_LATEST_TIME = 10  # s
_RESERVED_NAMES = ("world", "actors")
_LONGEST_NAME = 90


class ScenarioKeys(Model):
    """An OpenSCENARIO file for a scene to play. A scene may give the file alone."""

    file: str = key("The .xosc file of a scenario, or of a parameter distribution.")
    parameters: dict[str, Any] = key("New values for parameters that the file declares.", "", {})
    case: int | None = key(
        "The case of a distribution, from 0; the first that meets the constraints if left out.",
        "",
        None,
        ge=0,
    )
    ego: str | None = key(
        "The entity that is a vehicle, by default the one called Ego in any letter case. With "
        "`none`, every entity is an actor.",
        "",
        None,
    )
    control: Literal["both", "longitudinal", "lateral"] = key(
        "What commands may take over: the speed, the steering or both.", "", "both"
    )
    allow_collisions: Switch = key("Whether a run in which the ego collides may pass.", "", False)


@dataclass(frozen=True)
class ScenarioSpec:
    """A scenario with its parameters and catalogs resolved. Its entities have the scene's names."""

    keys: ScenarioKeys
    tree: XmlElement
    plan: ScenarioPlan = field(compare=False)
    vehicles: tuple[str, ...]
    """The entities that are vehicles of the fleet. The others are actors."""
    case: tuple[int, int] | None = None
    """The case of a distribution that it is, and the number of those."""
    distribution: Path | None = field(default=None, compare=False)

    @property
    def files(self) -> set[Path]:
        """The scenario's file, those of the catalog entries that it uses, and any distribution."""
        return {*(each.path for each in self.tree.tree()), *filter(None, [self.distribution])}

    @property
    def commandable(self) -> tuple[bool, bool]:
        """Whether commands may take over the steering, and whether they may take over the speed."""
        return self.keys.control != "longitudinal", self.keys.control != "lateral"

    def time_limit(self, in_lockstep: bool) -> float:
        """The duration in seconds of a scene that gives none."""
        conditions = [each for group in self.plan.stop for each in group]
        times = [each.test.rule.value for each in conditions if isinstance(each.test, TimeTest)]
        latest = max(times, default=0.0) + max((each.delay for each in conditions), default=0.0)
        least = TIME_LIMIT_IN_LOCKSTEP if in_lockstep else TIME_LIMIT
        return float(max(least, math.ceil(latest) + _AFTER_LATEST_TIME))

    @cached_property
    def actor_specs(self) -> dict[str, ActorSpec]:
        """Every entity as an actor that is not present, since the scenario places it."""
        specs = {}
        for each in self.plan.entities:
            box = {name: getattr(each, name) for name in ("center", "length", "width", "height")}
            entry = {"name": each.name, "kind": each.kind, **box, "front_axle": 0, "present": False}
            keys = ActorEntry.model_construct(**entry, start=Start.model_construct())
            specs[each.name] = ActorSpec(keys, Source(None, each.where).holding(entry))
        return specs

    def plain(self, write: Callable[[str, str], str | None]) -> dict[str, Any]:
        """Return the keys that play it from one new file. `write` is as for `document_of`."""
        name = f"{Path(self.keys.file).stem[:_LONGEST_NAME]}{SCENARIO_SUFFIX}"
        keys = self.keys.model_dump(exclude_defaults=True, exclude={"parameters", "case"})
        return keys | {"file": write(name, as_xml(self.tree)) or name}


def legal_name(name: str) -> str:
    """Return the name that an entity has in a scene, which must be a ROS name."""
    legal = re.sub(r"^(?=\d|$)", "_", re.sub(r"[^A-Za-z0-9_]+", "_", name))[:_LONGEST_NAME]
    return f"{legal}_" if legal in _RESERVED_NAMES else legal


def _guard(file: Source) -> Callable[[Path], Path]:
    """Return the check that a path which a scenario names may be read, like the scenario itself."""

    def checked(path: Path) -> Path:
        file.holding(path.absolute()).path()
        return path

    return checked


def open_distribution(written: Source) -> tuple[Path, ParameterDistribution | None]:
    """Return the file that the keys of `scenario` lead to, and any distribution of it."""
    path = existing_file(written["file"])
    distribution = read_distribution(path, _guard(written["file"]))
    return distribution.scenario if distribution else path, distribution


def given_values(written: Source) -> dict[str, GivenValue]:
    """Return the values of the key `parameters` as the text that a scenario would have."""
    values = {}
    for name, value in written["parameters"].entries().items():
        if not isinstance(value.content, str | int | float):
            value.fail(f"expected a number, a text, true or false, got {describe(value.plain())}")
        text = str(value.content)
        values[name] = GivenValue(
            text.lower() if isinstance(value.content, bool) else text, value.where
        )
    return values


def _check_still_open(path: Path, values: Mapping[str, GivenValue]) -> None:
    """Refuse a value for a scenario that uses no parameter, as that of a run's folder does not."""
    scenario = open_scenario(path)
    unused = values.keys() & scenario.declarations.keys()
    for element in scenario.root.tree() if unused else ():
        if element.tag == "CatalogReference" or any("$" in v for v in element.attributes.values()):
            return
        unused.discard(element.attributes.get("parameterRef", ""))
    if unused:
        raise InputError(
            f"{values[min(unused)].where}: would change nothing, since {path} has values in "
            "place of all its parameters; give it to the original scenario"
        )


def resolved_tree(written: Source, keys: ScenarioKeys) -> tuple[XmlElement, tuple[int, int] | None]:
    """Return the scenario with the values of its case and parameters, and `ScenarioSpec.case`."""
    (path, distribution), values, case = (
        open_distribution(written),
        given_values(written),
        keys.case,
    )
    if distribution is None and case:
        written["case"].fail(f"{path} is a single scenario, and no parameter distribution")
    _check_still_open(path, values)
    chosen = None
    if distribution is not None:
        if case is None:
            allowed = (
                i for i in range(distribution.count) if not distribution.violations(i, values)
            )
            case = next(allowed, 0)
        if case >= distribution.count:
            written["case"].fail(f"expected a case from 0 to {distribution.count - 1}, got {case}")
        values, chosen = distribution.case(case) | values, (case, distribution.count)
    return resolve_scenario(path, values, _guard(written["file"])), chosen


def find_ego(written: Source, keys: ScenarioKeys, entities: Mapping[str, XmlElement]) -> str | None:
    """Return the name of the ego as the file has it, or None if there is to be none."""
    wanted = keys.ego or "ego"
    if wanted in entities:
        return wanted
    alike = [name for name in entities if name.lower() == wanted.lower()]
    if len(alike) == 1 or wanted.lower() == NO_EGO:
        return alike[0] if wanted.lower() != NO_EGO else None
    if keys.ego:
        written["ego"].fail(unknown("entity", wanted, entities))
    listed = ", ".join(list(entities)[:20]) or "none"
    raise InputError(
        f"{written['file'].path()}: expected one entity called Ego, but it has {listed}; "
        f"name one with --ego, or play all as actors with --ego {NO_EGO}"
    )
