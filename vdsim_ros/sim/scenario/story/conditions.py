"""The conditions that only a story has: on its own variables and states, and on its entities."""

from abc import abstractmethod
from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from vdsim_ros.formats.openscenario.triggers import StateTest, VariableTest
from vdsim_ros.formats.openscenario.values import RuleTest
from vdsim_ros.sim.scenario.conditions import Condition, Flags
from vdsim_ros.sim.scenario.history import TickHistory
from vdsim_ros.sim.scenario.progress import Progress, StoryProgress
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


class StoryCondition(Condition):
    """A condition on the story itself, which can also be judged amid the transitions of a tick."""

    @abstractmethod
    def is_true(self, story: StoryProgress, transitions: Container[tuple[int, str]]) -> bool:
        """Tell whether it holds, if these transitions have just been made."""

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        flags = np.full(len(history), self.is_true(progress.story, ()))
        flags[0] = self.is_true(progress.story, progress.story.transitions)
        return flags


@dataclass(frozen=True)
class VariablePasses(StoryCondition):
    """A variable or a parameter passes a rule."""

    test: VariableTest

    def is_true(self, story: StoryProgress, transitions: Container[tuple[int, str]]) -> bool:
        variable, rule = self.test
        return bool(rule.passes(story.variables.get(variable.key, variable.initial), _SLACK))


@dataclass(frozen=True)
class ElementInState(StoryCondition):
    """An element of the storyboard is in a state, or has just made a transition."""

    test: StateTest

    def is_true(self, story: StoryProgress, transitions: Container[tuple[int, str]]) -> bool:
        element, state = self.test
        return (element, state) in transitions or story.states.get(element, ("", 0))[0] == state


@dataclass(frozen=True)
class QuantityPasses(Condition):
    """A quantity of an entity passes a rule."""

    quantity: EntityQuantity
    rule: RuleTest

    def holds(self, history: TickHistory, progress: Progress) -> Flags:
        with np.errstate(invalid="ignore"):
            return np.asarray(self.rule.passes(self.quantity.values(history, progress), _SLACK))
