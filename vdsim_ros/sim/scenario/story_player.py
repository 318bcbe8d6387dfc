"""The player of a scenario, which joins its story to a world's storyboard, actors and vehicles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.scenario.history import TickHistory
from vdsim_ros.sim.scenario.story.machine import Transitions
from vdsim_ros.sim.scenario.story.opening import Opening
from vdsim_ros.sim.scenario.story.stage import Stage
from vdsim_ros.sim.scenario.story.translation import StoryTranslator
from vdsim_ros.sim.scenario.story.vehicles import withhold
from vdsim_ros.sim.scenario.storyboard import STORY, Event, Storyboard
from vdsim_ros.sim.traffic.actor_set import ActorSet
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.spec.scene.scenario import ScenarioSpec

if TYPE_CHECKING:
    from vdsim_ros.sim.world import World

STOP_TRIGGER, FIRST_COLLISION = "the stop trigger", "the first collision"
"""These are the names of two events of every scenario. Only one without vehicles has the second."""
_MOST_COMPARED = 20  # entities, of which each pair is searched for the first collision


class StoryPlayer:
    """Building this checks the scenario against the map, and puts its entities at their starts."""

    def __init__(
        self,
        spec: ScenarioSpec,
        environment: Environment,
        actors: ActorSet,
        storyboard: Storyboard,
        cars: Mapping[str, Car],
    ) -> None:
        self._stage, self._storyboard = Stage(spec, environment, actors), storyboard
        translator = StoryTranslator(self._stage)
        self._story = storyboard.story = translator.story()
        stop = translator.trigger(spec.plan.stop, if_empty=False).condition
        storyboard.events[STOP_TRIGGER] = Event(STOP_TRIGGER, stop, (), ends=True)
        if not spec.vehicles and len(spec.plan.entities) <= _MOST_COMPARED:
            storyboard.events[FIRST_COLLISION] = Event(
                FIRST_COLLISION, translator.any_overlap(), ()
            )
        storyboard.listed += translator.moving_events
        self.opening = Opening(self._story)
        for name in spec.vehicles:
            self.opening.prepare(cars[name])
        storyboard.progress = self.opening.restart()

    def admit(self, car: Car) -> None:
        """Take a new vehicle in place of one of the scenario's. It begins at that one's start."""
        self._storyboard.progress.story.guides[car.name] = self.opening.prepare(car)

    def note_fleet(self, active: Sequence[Car]) -> None:
        """Take note of the active vehicles. The scenario's other ones count as not present."""
        self._stage.cars = {car.name: car for car in active if car.spec.in_scenario}

    def hand_over(self, car: Car) -> None:
        """Let commands take over a vehicle that has been spawned anew, as far as they now may."""
        withhold(car.state.driver, self._storyboard.progress.story.controllers[car.name])

    def recall_tracks(self, cars: Mapping[str, Car]) -> None:
        """Give the vehicles the lines that they had when the storyboard's progress was saved."""
        for name, guide in self._storyboard.progress.story.guides.items():
            if name in cars:
                cars[name].use_track(guide.track)

    def advance(self, world: World) -> None:
        """Make the transitions that are due at the present tick, and run their actions."""
        stage, progress = self._stage, self._storyboard.progress
        if STORY not in progress.due:
            return
        progress.due = tuple(name for name in progress.due if name != STORY)
        stage.progress, stage.time, friction = progress.story, world.time, progress.story.friction
        stage.keeping_halts = world.keeping_halts

        def note_new_tracks() -> None:
            if stage.has_new_tracks:
                stage.has_new_tracks = False
                world.fleet_changed()

        def present() -> TickHistory:
            note_new_tracks()
            return world.scenario.present(world.active, world.time)

        Transitions(self._story, progress, present).make()
        note_new_tracks()
        if progress.story.friction != friction:
            world.set_scenario_mu(progress.story.friction)
