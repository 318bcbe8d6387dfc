"""The action that takes up a distance from another entity, along the way or across it.

The standard leaves the approach open. Without limits, an entity is put there at once. With limits
it approaches by a law of our own, which a vehicle always does.
"""

import math

import numpy as np

from vdsim_ros.formats.openscenario.action_plans import DistancePlan, MotionLimits
from vdsim_ros.formats.openscenario.triggers import LATERAL_AXIS
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.sensing.objects import YAW, X, Y
from vdsim_ros.physics.traffic.actor_state import LATERAL_CHANGE, SPEED_CHANGE
from vdsim_ros.sim.scenario.progress import ActionRun
from vdsim_ros.sim.scenario.story.actions.action import StoryAction
from vdsim_ros.sim.scenario.story.distances import extents
from vdsim_ros.sim.scenario.story.entity import Entity
from vdsim_ros.sim.scenario.story.stage import Stage

_REACHED, _EXACT = 0.05, 1e-4  # m
_MATCHED = 0.05  # m/s
_MOST_ROUNDS = 20
_DISTANCE_GAIN, _SPEED_GAIN = 0.5, 2.0  # 1/s; together they are critically damped
_USUAL_RATE = 3.0  # m/s², where no limit is given
_STEEPEST = 0.5  # the greatest lateral speed, as a share of the speed


def _row(entity: Entity) -> Doubles:
    row, signals = entity.actor.table_row.copy(), entity.state.signals
    row[[X, Y, YAW]] = signals.x, signals.y, signals.yaw
    return row[np.newaxis]


def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def _closing_speed(error: float, braking: float) -> float:
    """Return the speed toward a place `error` ahead, from which half of `braking` stops there."""
    return math.copysign(min(_DISTANCE_GAIN * abs(error), math.sqrt(braking * abs(error))), error)


class KeepDistance(StoryAction[DistancePlan]):
    """A run remembers the side of the other entity, and its last acceleration or lateral speed."""

    def __init__(self, plan: DistancePlan, stage: Stage) -> None:
        super().__init__(plan, stage)
        self._is_lateral = plan.kind.axis == LATERAL_AXIS
        self.domains = LATERAL_CHANGE if self._is_lateral else SPEED_CHANGE

    def references(self) -> set[str]:
        return {self.plan.entity}

    def _error(self, entity: Entity, other: Entity, side: int) -> float:
        """Return how far the entity has to move forward or left. Side 0 takes the origins alone."""
        plan, lanes, line = self.plan, entity.lanes(), None
        if plan.kind.system != "entity":
            line = lanes.reference if lanes and plan.kind.system == "road" else entity.way()
        kind = plan.kind if side else plan.kind._replace(freespace=False)
        own, its = extents(_row(entity), _row(other), kind, line)
        wanted = plan.amount * (abs(other.speed) if plan.is_time else 1.0) * abs(side)
        return float((its.high + wanted - own.low if side > 0 else its.low - wanted - own.high)[0])

    def begin(self, entity: Entity) -> ActionRun | None:
        other = self.stage.entity(self.plan.entity)
        side = self.plan.side or (-1 if self._error(entity, other, 0) > 0 else 1)
        return self.go_on(entity, ActionRun((side, 0.0)))

    def go_on(self, entity: Entity, run: ActionRun) -> ActionRun | None:
        other, (side, last) = self.stage.entity(self.plan.entity), run.memory
        is_alike = math.cos(other.state.signals.yaw - entity.state.signals.yaw) >= 0
        its_speed = other.speed if is_alike else -other.speed
        error = self._error(entity, other, side)
        closing = last if self._is_lateral else entity.speed - its_speed
        if entity.can_jump and self.plan.limits in (None, MotionLimits()):
            self._jump(entity, other, side, error)
        elif self.plan.continuous or abs(error) > _REACHED or abs(closing) > _MATCHED:
            limits = self._limits(entity)
            if self._is_lateral:
                return self.again((side, self._steer(entity, error, last, limits)))
            return self.again((side, self._accelerate(entity, error, its_speed, last, limits)))
        if not self._is_lateral:
            entity.change_speed(its_speed)
        return self.again((side, 0.0)) if self.plan.continuous else None

    def _jump(self, entity: Entity, other: Entity, side: int, error: float) -> None:
        for _ in range(_MOST_ROUNDS):
            if abs(error) < _EXACT:
                return
            if self._is_lateral:
                entity.change_offset(entity.offset + error)
            else:
                entity.slide(error)
            error = self._error(entity, other, side)

    def _limits(self, entity: Entity) -> MotionLimits:
        """Return the tighter of the action's limits and the entity's, with finite accelerations."""
        both = MotionLimits(*map(min, self.plan.limits or MotionLimits(), entity.plan.limits))
        rates = [each if each < math.inf else _USUAL_RATE for each in both[1:3]]
        return both._replace(acceleration=rates[0], deceleration=rates[1])

    def _accelerate(
        self, entity: Entity, error: float, its_speed: float, last: float, limits: MotionLimits
    ) -> float:
        """Have the entity speed up or slow down for one period, and return that acceleration."""
        period, speed = self.stage.control_period, entity.speed
        closing = _closing_speed(error, limits.deceleration if error > 0 else limits.acceleration)
        least = 0.0 if its_speed >= 0 and speed >= 0 else -limits.speed
        wanted = _clip(its_speed + closing, least, limits.speed)
        rate = _clip(_SPEED_GAIN * (wanted - speed), -limits.deceleration, limits.acceleration)
        rate = _clip(rate, last - limits.falling_jerk * period, last + limits.rising_jerk * period)
        entity.follow_speeds(lambda seconds: max(speed + rate * seconds, least), period)
        return rate

    def _steer(self, entity: Entity, error: float, last: float, limits: MotionLimits) -> float:
        """Have the entity move sideways for one period, and return that lateral speed."""
        period, most = self.stage.control_period, min(limits.speed, _STEEPEST * abs(entity.speed))
        if entity.is_vehicle:
            entity.change_offset(entity.offset + error)
            return 0.0
        wanted = _clip(_closing_speed(error, limits.deceleration), -most, most)
        rate = _clip(_SPEED_GAIN * (wanted - last), -limits.acceleration, limits.acceleration)
        entity.change_offset(entity.offset + (last + rate * period) * period, period)
        return last + rate * period
