"""The actions that take an entity to a speed."""

import math

from vdsim_ros.formats.openscenario.action_plans import MotionLimits, SpeedPlan, SpeedProfilePlan
from vdsim_ros.physics.traffic.actor_state import SPEED_CHANGE
from vdsim_ros.physics.transition import PEAK_RATES
from vdsim_ros.sim.scenario.progress import ActionRun
from vdsim_ros.sim.scenario.story.actions.action import (
    SHAPES,
    StoryAction,
    span_of,
    time_at_rate,
)
from vdsim_ros.sim.scenario.story.entity import Entity


def _allowed(limits: MotionLimits, speed: float, target: float) -> tuple[float, float]:
    """Return the nearest target that the limits allow, and the greatest rate of change to it."""
    target = min(max(target, -limits.speed), limits.speed)
    if speed * target < 0:
        return target, min(limits.deceleration, limits.acceleration)
    return target, limits.deceleration if speed * (target - speed) < 0 else limits.acceleration


def _mean_speed(first: float, last: float) -> float:
    """Return the mean size of a speed that changes steadily, also through 0."""
    if first * last >= 0:
        return abs(first + last) / 2
    return (first**2 + last**2) / (2 * abs(last - first))


class ReachSpeed(StoryAction[SpeedPlan]):
    """A change of speed. One that would exceed the entity's performance takes longer instead."""

    DOMAINS = SPEED_CHANGE

    def references(self) -> set[str]:
        return set(filter(None, [self.plan.target.entity]))

    def begin(self, entity: Entity) -> ActionRun | None:
        dynamics, speed = self.plan.dynamics, entity.speed
        target, most = _allowed(entity.plan.limits, speed, self.speed_of(self.plan.target))
        duration, shape = span_of(dynamics, target - speed), SHAPES[dynamics.shape]
        if dynamics.dimension == "distance":
            mean = _mean_speed(speed, target)
            duration = duration / mean if mean else 0.0
        if duration:
            duration = max(duration, time_at_rate(PEAK_RATES[shape] * (target - speed), most))
        if self.plan.continuous:
            if not duration:
                entity.change_speed(target)
            return self.go_on(entity, ActionRun())
        entity.change_speed(target, duration, shape)
        return ActionRun() if duration or not entity.can_jump else None

    def go_on(self, entity: Entity, run: ActionRun) -> ActionRun | None:
        if not self.plan.continuous:
            return None
        dynamics, speed = self.plan.dynamics, entity.speed
        target, most = _allowed(entity.plan.limits, speed, self.speed_of(self.plan.target))
        if dynamics.dimension == "rate" and dynamics.shape != "step":
            most = min(most, dynamics.value)
        entity.follow_speeds(
            lambda time: (
                speed + math.copysign(min(abs(target - speed), most * time), target - speed)
            ),
            self.stage.control_period,
        )
        return self.again()


class FollowSpeedProfile(StoryAction[SpeedProfilePlan]):
    """Steady changes to one speed after another. A run remembers its entry, and when that ends."""

    DOMAINS = SPEED_CHANGE

    def references(self) -> set[str]:
        return {target.entity for target, _ in self.plan.entries if target.entity}

    def begin(self, entity: Entity) -> ActionRun | None:
        return self.go_on(entity, ActionRun((0, entity.state.age)))

    def go_on(self, entity: Entity, run: ActionRun) -> ActionRun | None:
        first, began = run.memory
        for index, (wanted, time) in enumerate(self.plan.entries[first:], first):
            limits = self.plan.limits or entity.plan.limits
            speed = entity.state.speed.target if index else entity.speed
            target, most = _allowed(limits, speed, self.speed_of(wanted))
            duration = time_at_rate(target - speed, most) if time is None else time
            late = entity.state.age - began
            entity.change_speed(target, duration, since=late, start=speed)
            began += duration
            if duration > late + 1e-9:
                return self.again((index + 1, began), min(duration - late, 1e9))
        return None
