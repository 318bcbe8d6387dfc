"""The conditions that only a story has: on its own variables and states, and on its entities."""

from dataclasses import dataclass

import numpy as np

from vdsim_ros.formats.openscenario.triggers import StateTest, VariableTest
from vdsim_ros.formats.openscenario.values import RuleTest
from vdsim_ros.sim.scenario.conditions import Condition, Flags
from vdsim_ros.sim.scenario.history import TickHistory
from vdsim_ros.sim.scenario.progress import Progress
from vdsim_ros.sim.scenario.story.quantities import EntityQuantity

_SLACK = 1e-9  # numbers that differ by less are equal


@dataclass(frozen=True)
class TimePasses(Condition):
    """The simulated time passes a rule. It equals a value at the first tick that is not earlier."""

    rule: RuleTest
    tick: float

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        times = history.times
        if self.rule.rule in ("equalTo", "notEqualTo"):
            is_nearest = (times - self.rule.value + _SLACK) // self.tick == 0
            times = np.where(is_nearest, self.rule.value, times)
        return np.asarray(self.rule.passes(times, _SLACK))


@dataclass(frozen=True)
class VariablePasses(Condition):
    """A variable or a parameter passes a rule."""

    test: VariableTest

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        variable, rule = self.test
        value = progress.story.variables.get(variable.key, variable.initial)
        return np.full(len(history), rule.passes(value, _SLACK))


@dataclass(frozen=True)
class ElementInState(Condition):
    """An element of the storyboard is in a state, or has made a transition at the tick before."""

    test: StateTest

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        story = progress.story
        flags = np.full(
            len(history), story.states.get(self.test.element, [""])[0] == self.test.state
        )
        flags[0] |= self.test in story.transitions
        return flags


@dataclass(frozen=True)
class QuantityPasses(Condition):
    """A quantity of an entity passes a rule."""

    quantity: EntityQuantity
    rule: RuleTest

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        with np.errstate(invalid="ignore"):
            return np.asarray(self.rule.passes(self.quantity.values(history, progress), _SLACK))
