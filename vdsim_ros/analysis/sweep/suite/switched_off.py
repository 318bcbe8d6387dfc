"""The events of a scenario that its parameters have switched off, and that therefore never fire."""

from collections.abc import Iterator, Mapping, Sequence

from vdsim_ros.formats.openscenario.action_plans import VariablePlan
from vdsim_ros.formats.openscenario.reader import ElementPlan, ScenarioPlan
from vdsim_ros.formats.openscenario.triggers import ConditionPlan, VariableTest
from vdsim_ros.spec.scene.keys import Scene


def _switched_off(plan: ScenarioPlan) -> Iterator[ElementPlan]:
    """Yield the elements whose start needs another value of a constant, and all within them."""
    actions = (each.action for each in plan.elements())
    changed = {action.variable.key for action in actions if isinstance(action, VariablePlan)}

    def never_holds(condition: ConditionPlan) -> bool:
        test = condition.test
        if not isinstance(test, VariableTest) or test.variable.key in changed:
            return False
        return not test.rule.passes(test.variable.initial)

    for element in plan.elements():
        if element.start and all(any(map(never_holds, group)) for group in element.start):
            yield from element.walk()


def events_in_use(scene: Scene, fired: Mapping[str, Sequence[float]]) -> dict[str, Sequence[float]]:
    """Return the times at which a run's events have fired, without those that are switched off."""
    elements = _switched_off(scene.scenario.plan) if scene.scenario else ()
    events = [each for each in elements if each.tag == "Event"]
    # A run adds the element's number to the name of an event that shares it with another.
    off = {name for e in events for name in (e.name, f"{e.name} (element {e.number + 1})")}
    return {name: times for name, times in fired.items() if times or name not in off}
