"""The base of a story's actions, which may last, and the durations that they share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from vdsim_ros.formats.openscenario.action_plans import ChangeDynamics, SpeedTarget
from vdsim_ros.formats.openscenario.positions import Position
from vdsim_ros.physics.traffic.actor_state import LATERAL_CHANGE, SPEED_CHANGE
from vdsim_ros.physics.transition import CUBIC, LINEAR, PEAK_RATES, SINUSOIDAL
from vdsim_ros.sim.scenario.conditions import Flags
from vdsim_ros.sim.scenario.history import TickHistory
from vdsim_ros.sim.scenario.progress import ActionRun, Progress
from vdsim_ros.sim.scenario.story.entity import Entity
from vdsim_ros.sim.scenario.story.stage import Stage

PlanType = TypeVar("PlanType")
SHAPES = {"step": LINEAR, "linear": LINEAR, "sinusoidal": SINUSOIDAL, "cubic": CUBIC}
_PEAK_BENDS = {LINEAR: 6.0, SINUSOIDAL: math.pi**2 / 2, CUBIC: 6.0}
"""Each shape's greatest second derivative in a unit change. A line takes a cubic's."""


class StoryAction(ABC, Generic[PlanType]):
    """An action that is carried out on each of its entities, or on none if it is global.

    `begin` and `go_on` return the run, or None if the action is over. `go_on` is called when the
    run wakes, or when `is_due` holds.
    """

    DOMAINS = 0
    """The kernel's bits for what it controls. It stops an earlier action that shares one."""
    SETS_THE_WAY = False
    """Whether it still gives a vehicle its path once commands have taken over."""

    def __init__(self, plan: PlanType, stage: Stage) -> None:
        self.plan, self.stage, self.domains = plan, stage, self.DOMAINS

    def positions(self) -> Iterable[Position]:
        """Return the positions that it uses."""
        return ()

    def references(self) -> set[str]:
        """Return the other entities whose place or speed it reads."""
        return {name for position in self.positions() for name in position.references()}

    def check(self, actors: Sequence[str]) -> None:
        """Raise an `InputError` now for whatever is wrong with it wherever its `actors` are."""
        for position in self.positions():
            if not any(position.references()):
                self.stage.finder.find(position, self.stage.place_of)

    def begin_on(self, who: str) -> ActionRun | None:
        """Begin the action on the entity with this name."""
        with self.stage.changing(who) as entity:
            return self.begin(entity)

    @abstractmethod
    def begin(self, entity: Entity) -> ActionRun | None:
        """Begin the action."""

    def is_due(self, who: str, run: ActionRun, history: TickHistory, progress: Progress) -> Flags:
        """Tell at which ticks it must go on. By default that is when its change is over."""
        if run.wakes_at is not None:
            return np.zeros(len(history), bool)
        return np.asarray(~history.is_changing(who, self.domains))

    def go_on(self, entity: Entity, run: ActionRun) -> ActionRun | None:
        """Take its next step. By default it is over."""
        return None

    def stop(self, entity: Entity) -> None:
        """Leave the entity with the speed and the offset that it has reached."""
        if self.domains & SPEED_CHANGE:
            entity.change_speed(entity.speed)
        if self.domains & LATERAL_CHANGE:
            entity.keep_lane()

    def again(self, memory: Any = None, seconds: float | None = None) -> ActionRun:
        """Return a run that wakes after some seconds, by default after one control period."""
        stage = self.stage
        ticks = stage.control_ticks if seconds is None else math.ceil(seconds * stage.rate - 1e-6)
        return ActionRun(memory, stage.progress.ticks + max(ticks, 1))

    def speed_of(self, target: SpeedTarget) -> float:
        """Return the speed that a target stands for now."""
        if target.entity is None:
            return target.value
        speed = self.stage.entity(target.entity).speed
        return speed * target.value if target.is_factor else speed + target.value


def span_of(dynamics: ChangeDynamics, change: float) -> float:
    """Return the seconds, or the metres, that a change of some size takes."""
    shape, value = SHAPES[dynamics.shape], dynamics.value
    if dynamics.shape == "step":
        return 0.0
    if dynamics.dimension in ("time", "distance"):
        return value
    if dynamics.dimension == "rate":
        return time_at_rate(PEAK_RATES[shape] * change, value)
    return math.sqrt(time_at_rate(_PEAK_BENDS[shape] * change, value))


def time_at_rate(change: float, rate: float) -> float:
    """Return the time that a change takes, which at a rate of 0 is infinite."""
    if abs(change) < 1e-9:
        return 0.0
    return abs(change) / rate if rate else math.inf
