"""The action that has an entity arrive at its target when a master entity arrives at its own.

The standard leaves the speed on the way open. Here it has phases of constant acceleration of one
size, which is the least that arrives in time, as in esmini. Also as there, an entity that is
synchronized from time 0 starts as fast as one phase needs, if it would otherwise start slower.
"""

import cmath
import math
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.action_plans import SynchronizePlan
from vdsim_ros.formats.openscenario.positions import Position
from vdsim_ros.physics.traffic.actor_state import SPEED_CHANGE
from vdsim_ros.sim.environment.plan_curve import PlanCurve
from vdsim_ros.sim.scenario.progress import ActionRun
from vdsim_ros.sim.scenario.story.actions.action import StoryAction
from vdsim_ros.sim.scenario.story.entity import Entity

_FARTHEST_BESIDE = 20.0  # m from an entity's way to its target
_LEAST_CLOSING = 1e-3  # m/s
_LONGEST_STEADY_PERIOD = 0.2  # s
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

    def left(self, entity: Entity) -> tuple[float, float]:
        """Return the distance that is left, and the speed at which that falls."""
        way, along = entity.way(), 1 if entity.actor.trajectory else self.sign
        here = entity.station(way)
        left = along * (_located(way, self.target).real - here)
        if way.is_loop:  # a target that it has just passed is not a lap ahead
            left = (left + _FARTHEST_BESIDE) % way.length - _FARTHEST_BESIDE
        return left, along * (entity.velocity / cmath.rect(1, float(way.at(here)[1]))).real


@lru_cache(maxsize=32)
def _located(way: PlanCurve, point: complex) -> complex:
    return complex(way.locate(point))


class Synchronize(StoryAction[SynchronizePlan]):
    """A run remembers the approaches of the master and the entity, and whether that is steady."""

    DOMAINS = SPEED_CHANGE

    def positions(self) -> Iterable[Position]:
        return self.plan.master_target, self.plan.target

    def references(self) -> set[str]:
        return super().references() | {self.plan.master}

    def _approach(self, entity: Entity, position: Position) -> _Approach:
        target = self.stage.finder.find(position, self.stage.place_of).point
        if (beside := abs(_located(entity.way(), target).imag)) > _FARTHEST_BESIDE:
            raise InputError(
                f"the target of {entity.name} lies {beside:.0f} m beside its way; "
                "give it a route or a trajectory that leads there"
            )
        reverses = entity.state.direction < 0 if entity.actor.trajectory else entity.speed < -0.1
        return _Approach(target, -1 if reverses else 1)

    def begin(self, entity: Entity) -> ActionRun | None:
        of_master = self._approach(self.stage.entity(self.plan.master), self.plan.master_target)
        own = self._approach(entity, self.plan.target)
        return self.go_on(entity, ActionRun((of_master, own, False)))

    def go_on(self, entity: Entity, run: ActionRun) -> ActionRun | None:
        plan, stage = self.plan, self.stage
        of_master, own, is_steady = run.memory
        master_left, closing = of_master.left(stage.entity(plan.master))
        master_left -= plan.tolerances[0]
        left = own.left(entity)[0] - plan.tolerances[1]
        final = abs(self.speed_of(plan.final_speed)) if plan.final_speed else None
        time = master_left / max(closing, _LEAST_CLOSING)
        if min(left, master_left) <= _ARRIVED or time * stage.rate < 0.5:
            entity.change_speed(entity.speed if final is None else own.sign * final)
            return None
        wakes_in = min(stage.control_period, max(round(time * stage.rate), 1) / stage.rate)
        if final is not None:
            steady_time = plan.steady_time + (plan.steady_distance / final if final else 0.0)
            if is_steady or min(left - steady_time * final, time - steady_time) <= _ARRIVED:
                entity.change_speed(own.sign * final)
                if plan.final_speed and not plan.final_speed.entity:  # only its end is to be found
                    nearest = min(time, left / max(final, _LEAST_CLOSING))
                    wakes_in = min(max(wakes_in, nearest / 2), _LONGEST_STEADY_PERIOD)
                return self.again((of_master, own, True), wakes_in)
            left, time = left - steady_time * final, time - steady_time
            if stage.time == 0 and entity.can_jump:  # a higher speed at the start saves one phase
                entity.change_speed(
                    own.sign * max(own.sign * entity.speed, 2 * left / time - final)
                )
        speed_after = arrival_speeds(left, time, max(own.sign * entity.speed, 0.0), final)
        entity.follow_speeds(lambda seconds: own.sign * speed_after(seconds), wakes_in)
        return self.again((of_master, own, False), wakes_in)
