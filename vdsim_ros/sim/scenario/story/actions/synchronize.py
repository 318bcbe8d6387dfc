"""The action that has an entity arrive at its target when a master entity arrives at its own.

The standard leaves the speed on the way open. Here it has phases of constant acceleration of one
size, which is the least that arrives in time, as in esmini.
"""

import cmath
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.action_plans import SynchronizePlan
from vdsim_ros.formats.openscenario.positions import Position
from vdsim_ros.physics.traffic.actor_state import SPEED_CHANGE
from vdsim_ros.sim.scenario.progress import ActionRun
from vdsim_ros.sim.scenario.story.actions.action import StoryAction
from vdsim_ros.sim.scenario.story.entity import Entity

_FARTHEST_BESIDE = 20.0  # m from an entity's way to its target
_LEAST_CLOSING = 1e-3  # m/s
_ARRIVED = 1e-6  # m


def arrival_speeds(
    distance: float, time: float, first: float, last: float | None
) -> Callable[[float], float]:
    """Return the speed over time that covers a distance in a time, from one speed to another.

    It never falls below 0, so it may stop and wait. Without a `last` speed, there is one phase.
    """
    mean = distance / time
    if last is None:
        rate = 2 * (mean - first) / time if 2 * mean >= first else -(first**2) / (2 * distance)
        return lambda t: max(first + rate * min(t, time), 0.0)
    spread = math.sqrt(((mean - first) ** 2 + (mean - last) ** 2) / 2)
    if mean > (first + last) / 2:
        rate = (2 * (mean + spread) - first - last) / time
        return lambda t: min(first + rate * t, last + rate * max(time - t, 0.0))
    rate = (first + last - 2 * (mean - spread)) / time
    if mean < spread:
        rate = (first**2 + last**2) / (2 * distance)
    return lambda t: max(first - rate * t, 0.0, last - rate * max(time - t, 0.0))


class _Approach(NamedTuple):
    """An entity's way to its target."""

    target: complex
    sign: int
    """This is -1 for one that goes there in reverse."""

    def left(self, entity: Entity) -> tuple[float, float, float]:
        """Return the distance left, the speed at which that falls, and the target's offset."""
        way = entity.way()
        here, there = way.locate([entity.point, self.target]).tolist()
        along = 1 if entity.actor.trajectory else self.sign
        left = along * (there.real - here.real)
        if way.is_loop:  # a target that it has just passed is not a lap ahead
            left = (left + _FARTHEST_BESIDE) % way.length - _FARTHEST_BESIDE
        closing = along * (entity.velocity / cmath.rect(1, float(way.at(here.real)[1]))).real
        return left, closing, there.imag


class Synchronize(StoryAction[SynchronizePlan]):
    """A run remembers the approaches of the master and the entity, and whether that is steady."""

    DOMAINS = SPEED_CHANGE

    def positions(self) -> Iterable[Position]:
        return self.plan.master_target, self.plan.target

    def references(self) -> set[str]:
        return super().references() | {self.plan.master}

    def _approach(self, entity: Entity, position: Position) -> _Approach:
        target = self.stage.finder.find(position, self.stage.place_of).point
        reverses = entity.state.direction < 0 if entity.actor.trajectory else entity.speed < -0.1
        approach = _Approach(target, -1 if reverses else 1)
        if (beside := abs(approach.left(entity)[2])) > _FARTHEST_BESIDE:
            raise InputError(
                f"the target of {entity.name} lies {beside:.0f} m beside its way; "
                "give it a route or a trajectory that leads there"
            )
        return approach

    def begin(self, entity: Entity) -> ActionRun | None:
        of_master = self._approach(self.stage.entity(self.plan.master), self.plan.master_target)
        return self.go_on(
            entity, ActionRun((of_master, self._approach(entity, self.plan.target), False))
        )

    def go_on(self, entity: Entity, run: ActionRun) -> ActionRun | None:
        plan, period = self.plan, self.stage.control_period
        of_master, own, is_steady = run.memory
        master_left, closing, _ = of_master.left(self.stage.entity(plan.master))
        master_left, left = (
            master_left - plan.tolerances[0],
            own.left(entity)[0] - plan.tolerances[1],
        )
        final = abs(self.speed_of(plan.final_speed)) if plan.final_speed else None
        time = master_left / max(closing, _LEAST_CLOSING)
        if min(left, master_left) <= _ARRIVED or time * self.stage.rate < 0.5:
            entity.change_speed(entity.speed if final is None else own.sign * final)
            return None
        wakes_in = min(period, max(round(time * self.stage.rate), 1) / self.stage.rate)
        if final is not None:
            steady_time = plan.steady_distance / final if final else 0.0
            steady_time += plan.steady_time
            left, time = left - steady_time * final, time - steady_time
            if is_steady := is_steady or min(left, time) <= _ARRIVED:
                entity.change_speed(own.sign * final)
        if not is_steady:
            speed_after = arrival_speeds(left, time, max(own.sign * entity.speed, 0.0), final)
            entity.follow_speeds(lambda seconds: own.sign * speed_after(seconds), wakes_in)
        return self.again((of_master, own, is_steady), wakes_in)
