"""The actions that move an entity to another lane, or sideways within its own."""

import math
from collections.abc import Sequence

from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.action_plans import (
    ChangeDynamics,
    LaneChangePlan,
    LaneOffsetPlan,
)
from vdsim_ros.physics.traffic.actor_state import LATERAL_CHANGE
from vdsim_ros.sim.environment.roads.coordinates import s_sign, shifted_lane
from vdsim_ros.sim.environment.roads.network import LanePosition, RoadNetwork
from vdsim_ros.sim.scenario.progress import ActionRun
from vdsim_ros.sim.scenario.story.actions.action import SHAPES, PlanType, StoryAction, span_of
from vdsim_ros.sim.scenario.story.entity import Entity
from vdsim_ros.sim.scenario.story.places import facing

_LEAST_SPEED = 0.01  # m/s


def _own_lane(entity: Entity, network: RoadNetwork) -> tuple[LanePosition, int]:
    """Return an entity's lane, and 1 if it faces along the road's `s` or else -1."""
    if (lane := entity.lane) is None:
        raise InputError(f"{entity.name} does not run along a lane")
    return lane, entity.state.direction * s_sign(network.lanes[lane.lane])


def _shift(entity: Entity, target: float, dynamics: ChangeDynamics) -> ActionRun | None:
    """Begin a change of an entity's offset, and return its run unless it is over at once."""
    span = span_of(dynamics, target - entity.offset)
    entity.change_offset(target, span, SHAPES[dynamics.shape], dynamics.dimension == "distance")
    return ActionRun() if span else None


class _LaneAction(StoryAction[PlanType]):
    """An action that needs lanes."""

    DOMAINS = LATERAL_CHANGE

    def check(self, actors: Sequence[str]) -> None:
        self.stage.finder.check_map()


class TakeLane(_LaneAction[LaneChangePlan]):
    """A lane change. Its offset counts along the road's `t`."""

    def references(self) -> set[str]:
        return set(filter(None, [self.plan.entity]))

    def _number(self, entity: Entity, sign: int) -> int:
        """Return the id of the target lane, on the road of an entity that faces `sign` along it."""
        plan, finder = self.plan, self.stage.finder
        if plan.entity is None:
            return plan.lane
        place, lanes = self.stage.place_of(plan.entity), entity.lanes()
        position = finder.lane_of(place, plan.entity)
        lane = finder.network.lanes[position.lane]
        leftward = facing(finder.network, position, place.yaw) * s_sign(lane)
        flip = sign * lanes.signs.get(lane.road, sign) if lanes else 1
        return flip * shifted_lane(lane.number or 0, plan.lane * leftward)

    def begin(self, entity: Entity) -> ActionRun | None:
        network = self.stage.finder.network
        own, sign = _own_lane(entity, network)
        road, _, s, _ = network.coordinates(own)
        near = network.position(road, self._number(entity, sign), s)
        position = network.abeam(near.lane, near.distance, entity.point.real, entity.point.imag)
        entity.enter_lane(position, sign * s_sign(network.lanes[position.lane]))
        target, dynamics = sign * self.plan.offset, self.plan.dynamics
        if entity.is_vehicle and dynamics.dimension == "distance" and span_of(dynamics, 1.0):
            return self.go_on(entity, ActionRun((entity.offset, target, 0.0, entity.point)))
        return _shift(entity, target, dynamics)

    def go_on(self, entity: Entity, run: ActionRun) -> ActionRun | None:
        """Time a vehicle's change over a distance anew, since its driver knows only seconds.

        The run remembers the first and the last offset, the metres driven, and the last point.
        """
        if run.memory is None:
            return None
        (start, target, driven, last), dynamics = run.memory, self.plan.dynamics
        driven, speed = driven + abs(entity.point - last), max(abs(entity.speed), _LEAST_SPEED)
        duration, shape = dynamics.value / speed, SHAPES[dynamics.shape]
        entity.time_offset(start, target, duration, shape, since=driven / speed)
        return (
            self.again((start, target, driven, entity.point)) if driven < dynamics.value else None
        )


class TakeOffset(_LaneAction[LaneOffsetPlan]):
    """A change of offset: along `t` from the lane's centre, or to the left of another entity."""

    def references(self) -> set[str]:
        return set(filter(None, [self.plan.entity]))

    def _target(self, entity: Entity) -> float:
        sign = _own_lane(entity, self.stage.finder.network)[1]
        if self.plan.entity is None:
            return sign * self.plan.offset
        other, way = self.stage.entity(self.plan.entity), entity.way()
        beside = complex(way.locate(other.point))
        is_alike = math.cos(other.state.signals.yaw - float(way.at(beside.real)[1])) >= 0
        return beside.imag + (self.plan.offset if is_alike else -self.plan.offset)

    def begin(self, entity: Entity) -> ActionRun | None:
        run = _shift(entity, self._target(entity), self.plan.dynamics)
        return self.again() if run is None and self.plan.continuous else run

    def go_on(self, entity: Entity, run: ActionRun) -> ActionRun | None:
        if not self.plan.continuous:
            return None
        if self.plan.entity is None:
            return self.again(seconds=1e9)
        entity.change_offset(self._target(entity), self.stage.control_period * entity.can_jump)
        return self.again()
