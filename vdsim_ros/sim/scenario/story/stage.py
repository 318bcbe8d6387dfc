"""The entities of a running scenario, as its actions and its conditions reach them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from vdsim_ros.errors import InputError
from vdsim_ros.physics.traffic.actor_state import LATERAL_CHANGE, SPEED_CHANGE, ActorState
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.scenario.progress import StoryProgress
from vdsim_ros.sim.scenario.story.entity import Entity
from vdsim_ros.sim.scenario.story.places import MapPlace, PlaceFinder
from vdsim_ros.sim.scenario.story.vehicles import (
    guide_of,
    instruct,
    is_same_line,
    stand_in,
    start_of,
)
from vdsim_ros.sim.traffic.actor import Actor
from vdsim_ros.sim.traffic.actor_set import ActorSet
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.spec.scene.scenario import ScenarioSpec

CONTROL_PERIOD = 0.02
"""An action that reacts to another entity plans anew after so many seconds, or after one tick."""


class Stage:
    """The scenario's entities, each of which is one of the `actors` or of the `cars`.

    Without cars, the vehicles are actors too. That is how the initial actions are carried out.
    """

    def __init__(self, spec: ScenarioSpec, environment: Environment, actors: ActorSet) -> None:
        self.spec, self.environment, self.actors = spec, environment, actors
        self.finder = PlaceFinder(environment)
        self.plans = {plan.name: plan for plan in spec.plan.entities}
        self.rate = environment.clock.rate
        self.control_ticks = max(round(CONTROL_PERIOD * self.rate), 1)
        self.control_period = self.control_ticks / self.rate
        self.cars: Mapping[str, Car] = {}
        """The scenario's vehicles that are active."""
        self.progress = StoryProgress()
        self.keeping_halts: Callable[[list[str]], AbstractContextManager[Any]] = nullcontext
        self.time = 0.0
        """These three are set whenever actions are about to run."""
        self.has_new_tracks = False
        """Whether a vehicle has been given another line since this was last cleared."""

    def __contains__(self, name: str) -> bool:
        return name in self.actors or name in self.cars

    def entity(self, name: str) -> Entity:
        """Return an entity to read. Use `changing` to change it."""
        if name in self.cars:
            return stand_in(self.cars[name], self.plans[name], self.progress.guides[name])
        if name not in self.actors:
            raise InputError(f"{name} is not present")
        actor, state = self.actors.actor(name), self.actors.state(name)
        entity = Entity(self.plans[name], actor, state, self.environment)
        entity.is_vehicle = name in self.spec.vehicles
        return entity

    def place_of(self, name: str) -> MapPlace:
        """Return where an entity is."""
        return self.entity(name).place

    def guiding(self, name: str, progress: StoryProgress) -> Actor:
        """Return what guides an entity."""
        if name in self.actors:
            return self.actors.actor(name)
        guide = progress.guides.get(name)
        return guide.actor if guide else Actor(self.spec.actor_specs[name])

    def add(self, name: str) -> None:
        """Make an entity present as an actor at rest, which must then be put somewhere."""
        state = ActorState()
        state.may_turn_square = 1
        self.actors.insert(Actor(self.spec.actor_specs[name]), state.array)

    @contextmanager
    def changing(self, name: str) -> Iterator[Entity]:
        """Yield an entity, and then pass its changes on to its actor or its vehicle."""
        entity = self.entity(name)
        yield entity
        if (car := self.cars.get(name)) is None:
            if entity.actor is not self.actors.actor(name):
                self.actors.replace(entity.actor)
            return
        if entity.has_new_line:
            guide = guide_of(entity, car)
            if is_same_line(car.track, guide.track) and car.track:
                guide = guide._replace(track=car.track)
            else:
                car.follow(guide.track)
                self.has_new_tracks = True
            self.progress.guides[name] = guide
        if entity.was_put:
            with self.keeping_halts([name]):
                car.teleport(start_of(entity))
        instruct(car.state.driver, entity)

    def commanded_domains(self, name: str) -> int:
        """Return the kernel's bits for the changes in which commands have taken over a vehicle."""
        if (car := self.cars.get(name)) is None:
            return 0
        driver = car.state.driver
        return SPEED_CHANGE * (not driver.has_new_speed) | LATERAL_CHANGE * (
            not driver.has_new_lane
        )
