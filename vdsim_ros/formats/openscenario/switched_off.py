"""The events of a scenario that its parameters have switched off, and that therefore never fire."""

from collections.abc import Iterator

from vdsim_ros.formats.openscenario.action_plans import VariablePlan
from vdsim_ros.formats.openscenario.reader import ElementPlan, ScenarioPlan
from vdsim_ros.formats.openscenario.triggers import ConditionPlan, VariableTest


def switched_off(plan: ScenarioPlan) -> Iterator[ElementPlan]:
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
