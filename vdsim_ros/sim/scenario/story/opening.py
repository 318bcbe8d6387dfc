"""The state in which a scenario's initial actions leave its entities, before the first tick.

The standard has those actions take effect together. So each waits here for the ones that place the
entities that it refers to, and that set their speeds.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from vdsim_ros.errors import InputError, naming
from vdsim_ros.formats.openscenario.action_plans import ControllerPlan
from vdsim_ros.formats.openscenario.triggers import RUNNING, STANDBY
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.traffic.actor_state import ActorState
from vdsim_ros.sim.scenario.history import TickHistory
from vdsim_ros.sim.scenario.progress import Progress
from vdsim_ros.sim.scenario.story.actions.action import StoryAction
from vdsim_ros.sim.scenario.story.actions.routing import FollowTrajectory
from vdsim_ros.sim.scenario.story.actions.settings import GlobalAction, PutEntity, Remove
from vdsim_ros.sim.scenario.story.actions.speed import FollowSpeedProfile, ReachSpeed
from vdsim_ros.sim.scenario.story.entity import Entity
from vdsim_ros.sim.scenario.story.machine import Story, StoryElement, Transitions
from vdsim_ros.sim.scenario.story.vehicles import (
    VehicleGuide,
    guide_of,
    instruct,
    start_of,
    withhold,
)
from vdsim_ros.sim.traffic.actor import Actor
from vdsim_ros.sim.vehicle.car import Car

_PLACE, _SPEED, _TRAJECTORY, _OTHER = range(4)


def _rank(action: StoryAction[Any] | None) -> int:
    """Return an action's turn among those of one entity."""
    if isinstance(action, PutEntity | FollowTrajectory):
        return _PLACE if isinstance(action, PutEntity) else _TRAJECTORY
    return _SPEED if isinstance(action, ReachSpeed | FollowSpeedProfile) else _OTHER


def _places(action: StoryAction[Any] | None) -> bool:
    return isinstance(action, PutEntity) or (
        isinstance(action, FollowTrajectory) and action.has_own_start
    )


def _must_follow(element: StoryElement, other: StoryElement) -> bool:
    """Tell whether one initial action cannot be carried out before another."""
    assert element.action is not None
    rank, its_rank = _rank(element.action), _rank(other.action)
    if its_rank < rank and set(element.actors) & set(other.actors):
        return not (rank == _SPEED and its_rank == _PLACE)
    needed = element.action.references() & set(other.actors)
    if element is other:  # it cannot be placed from where it is, unless something else places it
        return bool(needed) and rank == _PLACE
    if not needed - set(element.actors):
        return False
    if rank == _SPEED:
        return its_rank == _SPEED
    return _places(other.action) or (rank == _OTHER and its_rank == _SPEED)


def _should_follow(element: StoryElement, other: StoryElement) -> bool:
    """Tell whether another initial action may change an entity that one refers to."""
    assert element.action is not None
    return bool(element.action.references() & (set(other.actors) - set(element.actors)))


def _in_order(elements: list[StoryElement]) -> Iterator[StoryElement]:
    """Yield actions in the order of the file, except that each follows those that it depends on."""
    waiting = {each: {e for e in elements if _must_follow(each, e)} for each in elements}
    better_after = {each: {e for e in elements if _should_follow(each, e)} for each in elements}
    while waiting:
        ready = [each for each, earlier in waiting.items() if not earlier]
        if not ready:
            chain = [next(iter(waiting))]
            while chain[-1] not in chain[:-1]:
                chain.append(next(each for each in waiting if each in waiting[chain[-1]]))
            circle = chain[chain.index(chain[-1]) :]
            names = " -> ".join(each.actors[0] for each in circle)
            raise InputError(f"{circle[0].where}: a circular reference among the entities: {names}")
        chosen = next((each for each in ready if not better_after[each]), ready[0])
        del waiting[chosen]
        for earlier in (*waiting.values(), *better_after.values()):
            earlier.discard(chosen)
        yield chosen


class _Opened(NamedTuple):
    actor: Actor
    state: Doubles


def _no_history() -> TickHistory:
    raise AssertionError("initial actions have no triggers")


class Opening:
    """A story's entities and its progress at the start. Building this runs the initial actions.

    The story's stage must have no cars yet, and no actor of the scenario.
    """

    def __init__(self, story: Story) -> None:
        self._stage = stage = story.stage
        plan, self._progress = stage.spec.plan, Progress()
        stage.progress = self._progress.story
        switched = [e.actors for e in plan.elements() if isinstance(e.action, ControllerPlan)]
        for name in stage.spec.vehicles:
            waits = any(name in actors for actors in switched)
            stage.progress.controllers[name] = (False, False) if waits else stage.spec.commandable
        elements = [story.elements[each.number] for each in plan.initial_actions]
        self._add_entities(elements)
        transitions = Transitions(story, self._progress, _no_history)
        for element in _in_order(elements):
            stage.progress.states[element.number] = RUNNING, 1
            transitions.begin(element)
        stage.progress.states |= {each.number: (STANDBY, 0) for each in plan.stories}
        self._entities: dict[str, _Opened] = {}
        for name in (name for name in stage.plans if name in stage.actors):
            self._entities[name] = _Opened(
                stage.actors.actor(name), stage.actors.state(name).array.copy()
            )
            stage.actors.remove(name)
        self.friction = stage.progress.friction

    def _add_entities(self, elements: list[StoryElement]) -> None:
        """Make the entities present that an initial action places, and refuse one that needs it."""
        stage = self._stage
        placed = {name for each in elements if _places(each.action) for name in each.actors}
        for element in elements:
            assert element.action is not None
            is_global = isinstance(element.action, GlobalAction) and not isinstance(
                element.action, Remove
            )
            own = () if is_global else element.actors
            if lacking := {*own, *element.action.references()} - placed:
                raise InputError(f"{element.where}: <Init> gives {min(lacking)} no position")
        for name, plan in stage.plans.items():
            if name in placed:
                stage.add(name)
            elif name in stage.spec.vehicles:
                raise InputError(f"{plan.where}: <Init> gives {name} no position")

    def prepare(self, car: Car) -> VehicleGuide:
        """Give a vehicle its start, its line and its driver's first instructions."""
        stage, (actor, state) = self._stage, self._entities[car.name]
        entity = Entity(stage.plans[car.name], actor, ActorState(state), stage.environment)
        entity.has_new_line = entity.has_new_speed = True
        guide = self._progress.story.guides[car.name] = guide_of(entity, car)
        driver = car.first_state.driver
        withhold(driver, self._progress.story.controllers[car.name])
        driver.has_new_lane = driver.has_new_speed = 1
        instruct(driver, entity)
        with naming(entity.plan.where):
            car.start_from(start_of(entity), guide.track)
        return guide

    def restart(self) -> Progress:
        """Make the scenario's actors present at their starts, and return the first progress."""
        for name, (actor, state) in self._entities.items():
            if name not in self._stage.spec.vehicles:
                self._stage.actors.insert(actor, state)
        return self._progress.copy()
