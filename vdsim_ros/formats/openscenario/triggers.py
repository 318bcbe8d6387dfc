"""The triggers of a scenario and their conditions, as plain data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from vdsim_ros.formats.openscenario.elements import ScenarioElement
from vdsim_ros.formats.openscenario.positions import Position, read_position
from vdsim_ros.formats.openscenario.values import RuleTest, Variable, read_rule, read_variable

STANDBY, RUNNING, COMPLETE = "standbyState", "runningState", "completeState"
STARTED, ENDED = "startTransition", "endTransition"
STOPPED, SKIPPED = "stopTransition", "skipTransition"
LONGITUDINAL_AXIS, LATERAL_AXIS, EUCLIDEAN = "longitudinal", "lateral", "euclidianDistance"
COORDINATE_SYSTEMS = ("entity", "road", "lane", "trajectory", "world")
IS_TRUE = RuleTest("equalTo", 1.0)
_STANDING = 0.01  # m/s

FindElement = Callable[[ScenarioElement], int]
"""This returns the number of the storyboard's element that a state condition refers to."""


class DistanceKind(NamedTuple):
    """How a distance is measured: in which coordinates, along what, and between boxes or not."""

    system: str = "entity"
    axis: str = EUCLIDEAN
    freespace: bool = False


_BETWEEN_ORIGINS = DistanceKind()


class TimeTest(NamedTuple):
    """A test of the simulated time."""

    rule: RuleTest


class VariableTest(NamedTuple):
    """A test of a variable or a parameter."""

    variable: Variable
    rule: RuleTest


class StateTest(NamedTuple):
    """A test for a state or a transition of the storyboard's element with this number."""

    element: int
    state: str


@dataclass(frozen=True)
class EntityTest:
    """A test of one `quantity` of any or `every` one of some entities."""

    quantity: str
    rule: RuleTest
    who: tuple[str, ...] = ()
    every: bool = False
    others: tuple[str, ...] = ()
    """What the quantity is relative to, unless that is the `position`."""
    position: Position | None = None
    kind: DistanceKind = _BETWEEN_ORIGINS
    direction: str = ""
    angle: float = 0.0
    duration: float = 0.0
    """The seconds for which the rule must have passed."""


class ConditionPlan(NamedTuple):
    """A condition, with its edge and its delay in seconds."""

    test: TimeTest | VariableTest | StateTest | EntityTest
    edge: str
    delay: float


TriggerPlan = tuple[tuple[ConditionPlan, ...], ...]
"""A trigger holds when all the conditions of any of its groups do."""


def _distance_kind(element: ScenarioElement) -> DistanceKind:
    axes = LONGITUDINAL_AXIS, LATERAL_AXIS, EUCLIDEAN, "cartesianDistance"
    is_new = element.has("coordinateSystem") or element.has("relativeDistanceType")
    if element.has("routingAlgorithm") and element.text("routingAlgorithm") in (
        "fastest",
        "leastIntersections",
    ):
        element.warn("routingAlgorithm: a distance is along the entity's route, or the shortest")
    if element.flag("alongRoute", False) and not is_new:
        return DistanceKind("road", LONGITUDINAL_AXIS, element.flag("freespace"))
    axis = element.word("relativeDistanceType", axes, EUCLIDEAN)
    system = element.word("coordinateSystem", COORDINATE_SYSTEMS, "entity")
    return DistanceKind(system, axis if axis in axes[:2] else EUCLIDEAN, element.flag("freespace"))


def _to_target(quantity: str, element: ScenarioElement, target: ScenarioElement) -> EntityTest:
    test = EntityTest(quantity, read_rule(element), kind=_distance_kind(element))
    if target.tag == "Position":
        return replace(test, position=read_position(target))
    return replace(test, others=(target.entity(),))


def _of_motion(quantity: str, element: ScenarioElement) -> EntityTest:
    direction = element.word("direction", ("", LONGITUDINAL_AXIS, LATERAL_AXIS, "vertical"), "")
    if direction == "vertical":
        element.refuse("direction: vertical")
    others = (element.entity(),) if element.tag == "RelativeSpeedCondition" else ()
    return EntityTest(quantity, read_rule(element), others=others, direction=direction)


def _reach(element: ScenarioElement) -> EntityTest:
    rule = RuleTest("lessOrEqual", element.number("tolerance", least=0.0))
    return EntityTest("distance", rule, position=read_position(element.child("Position")))


def _collision(element: ScenarioElement) -> EntityTest:
    other = element.only_child()
    if other.tag == "EntityRef":
        return EntityTest("overlap", IS_TRUE, others=other.entities())
    return EntityTest("overlap", IS_TRUE, others=entities_of_type(other, "type"))


def entities_of_type(element: ScenarioElement, attribute: str) -> tuple[str, ...]:
    """Return the objects of the type that a `<ByType>` names."""
    if element.tag != "ByType":
        element.refuse()
    name = element.word(attribute, ("vehicle", "pedestrian", "miscellaneous", "external"))
    return element.log.types.get(name, ())


def _angle(element: ScenarioElement) -> EntityTest:
    if element.word("angleType", ("heading", "pitch", "roll")) != "heading":
        element.refuse("an angle other than the heading")
    others = (element.entity(),) if element.tag == "RelativeAngleCondition" else ()
    system = element.word("coordinateSystem", COORDINATE_SYSTEMS, "entity" if others else "world")
    rule = RuleTest("lessOrEqual", element.number("angleTolerance", least=0.0))
    kind, angle = DistanceKind(system), element.number("angle")
    return EntityTest("angle", rule, others=others, kind=kind, angle=angle)


def _lasting(quantity: str, rule: RuleTest, element: ScenarioElement) -> EntityTest:
    return EntityTest(quantity, rule, duration=element.number("duration", least=0.0))


_ENTITY_TESTS: dict[str, Callable[[ScenarioElement], EntityTest]] = {
    "SpeedCondition": lambda each: _of_motion("speed", each),
    "RelativeSpeedCondition": lambda each: _of_motion("speed", each),
    "AccelerationCondition": lambda each: _of_motion("acceleration", each),
    "StandStillCondition": lambda each: _lasting("pace", RuleTest("lessThan", _STANDING), each),
    "OffroadCondition": lambda each: _lasting("off_road", IS_TRUE, each),
    "EndOfRoadCondition": lambda each: _lasting("end_of_road", IS_TRUE, each),
    "TraveledDistanceCondition": lambda each: EntityTest(
        "traveled", RuleTest("greaterOrEqual", each.number("value"))
    ),
    "ReachPositionCondition": _reach,
    "DistanceCondition": lambda each: _to_target("distance", each, each.child("Position")),
    "RelativeDistanceCondition": lambda each: _to_target("distance", each, each),
    "TimeHeadwayCondition": lambda each: _to_target("headway", each, each),
    "TimeToCollisionCondition": lambda each: _to_target(
        "time_to_collision", each, each.child("TimeToCollisionConditionTarget").only_child()
    ),
    "CollisionCondition": _collision,
    "AngleCondition": _angle,
    "RelativeAngleCondition": _angle,
}


def _by_entity(element: ScenarioElement) -> EntityTest:
    triggering = element.child("TriggeringEntities")
    who = tuple(name for each in triggering.each("EntityRef") for name in each.entities())
    if not who:
        triggering.fail("expected at least one entity")
    every = triggering.word("triggeringEntitiesRule", ("any", "all")) == "all"
    test = element.child("EntityCondition").only_child().read_as(_ENTITY_TESTS)
    return replace(test, who=who, every=every)


def _by_value(element: ScenarioElement, find: FindElement) -> TimeTest | VariableTest | StateTest:
    if element.tag == "SimulationTimeCondition":
        return TimeTest(read_rule(element))
    if element.tag in ("VariableCondition", "ParameterCondition"):
        variable = read_variable(element, element.tag.removesuffix("Condition").lower())
        return VariableTest(variable, read_rule(element, variable.value_in(element)))
    if element.tag != "StoryboardElementStateCondition":
        element.refuse()
    states = STANDBY, RUNNING, COMPLETE, STARTED, ENDED, STOPPED, SKIPPED
    return StateTest(find(element), element.word("state", states))


def _condition(element: ScenarioElement, find: FindElement) -> ConditionPlan:
    inner = element.only_child()
    if inner.tag not in ("ByEntityCondition", "ByValueCondition"):
        inner.refuse()
    is_by_entity = inner.tag == "ByEntityCondition"
    return ConditionPlan(
        _by_entity(inner) if is_by_entity else _by_value(inner.only_child(), find),
        element.word("conditionEdge", ("none", "rising", "falling", "risingOrFalling")),
        element.number("delay", least=0.0),
    )


def read_trigger(element: ScenarioElement | None, find: FindElement) -> TriggerPlan:
    """Read a start trigger or a stop trigger. One that is left out or empty has no groups."""
    groups = []
    for group in element.each("ConditionGroup") if element else ():
        groups.append(tuple(_condition(each, find) for each in group.each("Condition")))
        if not groups[-1]:
            group.fail("expected at least one condition")
    return tuple(groups)
