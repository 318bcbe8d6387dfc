"""The actions on an entity's presence, place and controller, and the global ones."""

from collections.abc import Iterable

import numpy as np

from vdsim_ros.formats.openscenario.action_plans import (
    ControllerPlan,
    DeletePlan,
    FrictionPlan,
    IdlePlan,
    PlacePlan,
    VariablePlan,
)
from vdsim_ros.formats.openscenario.positions import Position
from vdsim_ros.physics.traffic.actor_state import LATERAL_CHANGE
from vdsim_ros.sim.scenario.progress import ActionRun
from vdsim_ros.sim.scenario.story.actions.action import PlanType, StoryAction
from vdsim_ros.sim.scenario.story.entity import Entity
from vdsim_ros.sim.scenario.story.vehicles import withhold


class PutEntity(StoryAction[PlacePlan]):
    """Putting an entity somewhere. It keeps its speed, and its route if that has the new road."""

    DOMAINS = LATERAL_CHANGE
    SETS_THE_WAY = True

    def positions(self) -> Iterable[Position]:
        return [self.plan.position]

    def begin_on(self, who: str) -> ActionRun | None:
        if who not in self.stage:
            self.stage.add(who)
        return super().begin_on(who)

    def begin(self, entity: Entity) -> ActionRun | None:
        entity.put(self.stage.finder.find(self.plan.position, self.stage.place_of))
        return None


class SetController(StoryAction[ControllerPlan]):
    """Letting a vehicle's commands take over, or giving it back to its built-in driver."""

    def begin(self, entity: Entity) -> ActionRun | None:
        stage, name = self.stage, entity.name
        if not entity.is_vehicle:
            return None
        before, allowed = stage.progress.controllers[name], stage.spec.commandable
        steers, sets_speed = stage.progress.controllers[name] = (
            allowed[0] and (before[0] if self.plan.lateral is None else self.plan.lateral),
            allowed[1]
            and (before[1] if self.plan.longitudinal is None else self.plan.longitudinal),
        )
        if car := stage.cars.get(name):
            driver = car.state.driver
            withhold(driver, (steers, sets_speed))
            if not (steers or driver.has_new_lane):
                driver.has_new_lane = entity.has_new_line = True
            if not (sets_speed or driver.has_new_speed):
                driver.has_new_speed = entity.has_new_speed = True
        return None


class GlobalAction(StoryAction[PlanType]):
    """An action that does not change an entity's motion, and so needs only its name."""

    def begin(self, entity: Entity) -> ActionRun | None:
        return self.begin_on(entity.name)


class Remove(GlobalAction[DeletePlan]):
    """Removing an actor."""

    def begin_on(self, who: str) -> ActionRun | None:
        self.stage.actors.remove(who)
        return None


class SetVariable(GlobalAction[VariablePlan]):
    """Changing a variable, or a parameter as conditions see it."""

    def begin_on(self, who: str) -> ActionRun | None:
        (variable, operation, value), values = self.plan, self.stage.progress.variables
        if operation != "set":
            before = values.get(variable.key, variable.initial)
            value = before + value if operation == "add" else before * value
            value = float(np.trunc(value)) if variable.is_whole else value
        values[variable.key] = value
        return None


class SetRoadFriction(GlobalAction[FrictionPlan]):
    """Setting the factor on all friction."""

    def begin_on(self, who: str) -> ActionRun | None:
        self.stage.progress.friction = self.plan.factor
        return None


class Idle(GlobalAction[IdlePlan]):
    """Letting the time pass that an action without any motion takes."""

    def begin_on(self, who: str) -> ActionRun | None:
        return self.again(seconds=self.plan.duration) if self.plan.duration > 0 else None
