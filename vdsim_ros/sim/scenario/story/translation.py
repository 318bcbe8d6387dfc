"""The translation of a scenario's data into a story. It has no behaviour of its own."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from vdsim_ros.errors import naming
from vdsim_ros.formats.openscenario.action_plans import IdlePlan, VariablePlan
from vdsim_ros.formats.openscenario.reader import ElementPlan
from vdsim_ros.formats.openscenario.switched_off import switched_off
from vdsim_ros.formats.openscenario.triggers import (
    IS_TRUE,
    ConditionPlan,
    EntityTest,
    StateTest,
    TimeTest,
    TriggerPlan,
    VariableTest,
)
from vdsim_ros.sim.scenario.conditions import (
    AllOf,
    Always,
    AnyOf,
    Condition,
    Delayed,
    Edge,
    Lasting,
)
from vdsim_ros.sim.scenario.story.actions.registry import STORY_ACTIONS
from vdsim_ros.sim.scenario.story.conditions import (
    ElementInState,
    QuantityPasses,
    StoryCondition,
    TimePasses,
    VariablePasses,
)
from vdsim_ros.sim.scenario.story.machine import Story, StoryElement, StoryTrigger
from vdsim_ros.sim.scenario.story.observations import Observer
from vdsim_ros.sim.scenario.story.quantities import QUANTITIES
from vdsim_ros.sim.scenario.story.stage import Stage

_FIRST_SLOT = 1_000_000  # beyond those of a scene's own events


def _joined(kind: type[AllOf] | type[AnyOf], parts: list[Condition]) -> Condition:
    return parts[0] if len(parts) == 1 else kind(tuple(parts))


def _of_story(test: StateTest | VariableTest) -> StoryCondition:
    return ElementInState(test) if isinstance(test, StateTest) else VariablePasses(test)


class StoryTranslator:
    """The translator of the scenario of one stage."""

    def __init__(self, stage: Stage) -> None:
        self._stage, self._plan, self._observer = stage, stage.spec.plan, Observer(stage)
        self._slot = _FIRST_SLOT
        names = Counter(each.name for each in self._plan.elements() if each.tag == "Event")
        self._taken = names + Counter(event.name for event in stage.environment.scene.events)
        self.moving_events: list[str] = []
        """The labels of the events that change some motion, unless a parameter has them off."""
        self._switched_off = {each.number for each in switched_off(self._plan)}

    def _new_slot(self) -> int:
        self._slot += 1
        return self._slot - 1

    def _ticks(self, seconds: float) -> int:
        return math.ceil(seconds * self._stage.rate - 1e-6)

    def _of_entities(self, test: EntityTest) -> Condition:
        if test.position and not any(test.position.references()):
            self._stage.finder.find(test.position, self._stage.place_of)
        parts: list[Condition] = []
        for who in test.who:
            parts.append(
                QuantityPasses(QUANTITIES[test.quantity](test, who, self._observer), test.rule)
            )
            if test.duration:
                parts[-1] = Lasting(parts[-1], self._ticks(test.duration), self._new_slot())
        return _joined(AllOf if test.every else AnyOf, parts)

    def _test(self, test: TimeTest | VariableTest | StateTest | EntityTest) -> Condition:
        if isinstance(test, TimeTest):
            return TimePasses(test.rule, 1 / self._stage.rate)
        return self._of_entities(test) if isinstance(test, EntityTest) else _of_story(test)

    def _condition(self, plan: ConditionPlan) -> Condition:
        condition = self._test(plan.test)
        if plan.edge != "none":
            condition = Edge(
                condition, plan.edge != "falling", plan.edge != "rising", self._new_slot()
            )
        if ticks := self._ticks(plan.delay):
            condition = Delayed(condition, ticks, self._new_slot())
        return condition

    def trigger(self, plan: TriggerPlan, if_empty: bool) -> StoryTrigger:
        """Return a trigger. Without conditions it always holds, or never."""
        first = self._slot
        groups = [_joined(AllOf, [self._condition(each) for each in group]) for group in plan]
        condition = _joined(AnyOf, groups) if groups else Always(if_empty)
        return StoryTrigger(condition, range(first, self._slot), tuple(self._at_once(plan)))

    def _at_once(self, plan: TriggerPlan) -> Iterator[tuple[StoryCondition, ...]]:
        """Yield the groups that ask for nothing but states and variables to become true."""
        for group in plan:
            edges = ("none", "rising") if len(group) == 1 else ("none",)
            tests = [each.test for each in group if each.edge in edges and not each.delay]
            own = [_of_story(each) for each in tests if isinstance(each, StateTest | VariableTest)]
            if len(own) == len(group):
                yield tuple(own)

    def any_overlap(self) -> Condition:
        """Return the condition that the boxes of any two entities overlap."""
        names = [each.name for each in self._plan.entities]
        tests = [
            EntityTest("overlap", IS_TRUE, (a,), others=(b,)) for a, b in combinations(names, 2)
        ]
        return _joined(AnyOf, [self._of_entities(test) for test in tests] or [Always(False)])

    def _elements(self, plan: ElementPlan, parent: StoryElement | None) -> Iterator[StoryElement]:
        stop = self.trigger(plan.stop, False) if plan.stop else None
        element = StoryElement(plan.number, plan.where, self.trigger(plan.start, True), stop)
        element.executions, element.priority = plan.executions, plan.priority
        element.actors, element.parent = plan.actors, parent
        if parent:
            parent.children.append(element)
        if plan.tag == "Event":
            is_unique = self._taken[plan.name] == 1 and plan.name
            element.label = plan.name if is_unique else f"{plan.name} (element {plan.number + 1})"
            is_idle = all(isinstance(e.action, IdlePlan | VariablePlan) for e in plan.children)
            if not is_idle and plan.number not in self._switched_off:
                self.moving_events.append(element.label)
        if plan.action is not None:
            element.action = STORY_ACTIONS[type(plan.action)](plan.action, self._stage)
            with naming(plan.where):
                element.action.check(plan.actors)
        yield element
        for child in plan.children:
            yield from self._elements(child, element)

    def story(self) -> Story:
        """Return the story. Its elements include the initial actions."""
        tops = *self._plan.initial_actions, *self._plan.stories
        return Story((each for top in tops for each in self._elements(top, None)), self._observer)
