"""A world's scenario: its actors and its storyboard, as the stages of a tick need them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.sensing.objects import COLUMNS, YAW, X, Y, Z
from vdsim_ros.sim.action import Action
from vdsim_ros.sim.driving_logs import EVENT_LOG
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.objects import bodies_of, vehicle_rows
from vdsim_ros.sim.scenario.event_actions import ShowActor
from vdsim_ros.sim.scenario.history import TickHistory
from vdsim_ros.sim.scenario.progress import Progress
from vdsim_ros.sim.scenario.scene_events import storyboard_of
from vdsim_ros.sim.scenario.story_player import StoryPlayer
from vdsim_ros.sim.scenario.storyboard import Scan
from vdsim_ros.sim.traffic.actor_set import ActorSet, SavedActors
from vdsim_ros.sim.traffic.overlaps import refuse_overlaps
from vdsim_ros.sim.traffic.stepper import TrafficLegs, TrafficStepper
from vdsim_ros.sim.vehicle.car import Car

ActorWatcher = Callable[[Doubles, Sequence[str], Doubles], None]
"""This is given the times of some ticks, the actors' names, and their signals by tick and actor."""
_MOST_ACTOR_LEGS = 100_000  # in one move, which bounds the memory of the actors' history
# An event that fires within a move makes that begin again, so moves are short soon after a firing.
_TICKS_WHILE_WAITING = 8, 400
_NO_ROWS = np.zeros((0, COLUMNS))


class SavedScenario(NamedTuple):
    """A copy of all that changes in a `Scenario`."""

    actors: SavedActors
    progress: Progress


class Scenario:
    """The actors and the events of a scene whose vehicles are `cars`.

    Building one checks them, and that nothing starts overlapping.
    """

    def __init__(self, environment: Environment, cars: Mapping[str, Car]) -> None:
        self._environment, scene = environment, environment.scene
        self.actors = ActorSet(environment)
        self.storyboard = storyboard_of(environment, cars)
        self.watchers: list[ActorWatcher] = []
        """These functions are called with the ticks that have been taken."""
        self._in_use = scene.safety_signals
        self._stepper: TrafficStepper | None = None
        self._ticks_since_firing = 0
        self.is_judged = False
        """Whether the triggers have seen the state at the start."""
        self.player = None
        """The player of the scene's OpenSCENARIO file, if it has one."""
        if scene.scenario:
            self.player = StoryPlayer(
                scene.scenario, environment, self.actors, self.storyboard, cars
            )
        if scene.road or scene.actors:
            self._refuse_overlaps(list(cars.values()))

    def _refuse_overlaps(self, cars: list[Car]) -> None:
        environment = self._environment
        vehicles = vehicle_rows(cars, bodies_of(cars))
        for row, car in zip(vehicles, cars, strict=True):
            row[[X, Y, YAW, Z]] = *car.start, car.state.now.yaw, car.start_height
        places = [(car.name, car.spec.where) for car in cars]
        places += [(each.name, each.spec.written.where) for each in self.actors.present]
        others = TrafficStepper(environment, [], self.actors, ()).rows
        rows, apart = np.vstack([vehicles, others]), 0 if environment.scene.traffic else len(cars)
        refuse_overlaps(rows, places, apart, len(cars) if self.player else len(places))

    @property
    def first_friction(self) -> float:
        """The factor on all friction with which the scene starts."""
        return self.player.opening.friction if self.player else 1.0

    @property
    def in_use(self) -> bool:
        """Whether the scene has safety signals, or an actor has ever been spawned into it."""
        self._in_use = self._in_use or bool(self.actors.present)
        return self._in_use

    def observe(self, cars: Sequence[Car], time: float) -> None:
        """Bring the traffic up to date with the active vehicles, after anything has changed it.

        At the start, and after a `restart`, this also judges the triggers for the first time.
        """
        if self._stepper and self._stepper.serves(cars, self.actors):
            self._stepper.observe()
        else:
            watched = self.storyboard.watched
            if self.player:
                self.player.note_fleet(cars)
            self._stepper = TrafficStepper(self._environment, cars, self.actors, watched)
        if not self.is_judged:
            self.is_judged = True
            self.storyboard.progress = self.scan_present(cars, time).progress

    def stepper(self, cars: Sequence[Car], time: float) -> TrafficStepper:
        """Return the traffic's stepper for the active vehicles."""
        if not (self._stepper and self._stepper.serves(cars, self.actors)):
            self.observe(cars, time)
        assert self._stepper is not None
        return self._stepper

    def restart(self) -> None:
        """Put the actors back at their starts, and let every event fire again."""
        self.actors.reset()
        self.storyboard.progress = self.player.opening.restart() if self.player else Progress()
        self.is_judged = False

    def most_ticks(self, legs_per_tick: int) -> int:
        """Return the most ticks that one move should take."""
        most = max(_MOST_ACTOR_LEGS // (legs_per_tick * max(len(self.actors.present), 1)), 1)
        if not self.storyboard.waiting:
            return most
        if story := self.storyboard.story:
            most = min(most, story.ticks_until_waking(self.storyboard.progress) or most)
        return min(
            most, max(self._ticks_since_firing, _TICKS_WHILE_WAITING[0]), _TICKS_WHILE_WAITING[1]
        )

    def follow(
        self,
        stepper: TrafficStepper,
        logs: Doubles,
        trails: Doubles,
        found: NDArray[np.int64],
        per_tick: int,
    ) -> TrafficLegs:
        """Move the actors through legs that the vehicles have driven, `per_tick` to each tick."""
        span = 1 / (self._environment.clock.rate * per_tick)
        return stepper.follow(
            logs, trails, found, span, bool(self.watchers or self.storyboard.waiting)
        )

    def scan(
        self, stepper: TrafficStepper, times: Doubles, logs: Doubles, actor_rows: Doubles
    ) -> Scan:
        """Judge the triggers on ticks with these times, vehicles' logs and actors' signals."""
        history = TickHistory(times, stepper.cars, logs, self.actors, actor_rows, stepper.rows)
        return self.storyboard.scan(history)

    def scan_present(self, cars: Sequence[Car], time: float) -> Scan:
        """Judge the triggers on the tick that has just ended."""
        if not self.storyboard.waiting:
            return Scan(None, self.storyboard.progress)
        stepper = self.stepper(cars, time)
        return self.scan(
            stepper, np.array([time]), stepper.present_logs(), self.actors.signals[None]
        )

    def present(self, cars: Sequence[Car], time: float) -> TickHistory:
        """Return the history of the present tick, after anything has changed it."""
        self.observe(cars, time)
        stepper, signals = self.stepper(cars, time), self.actors.signals[None]
        return TickHistory(
            np.array([time]), cars, stepper.present_logs(), self.actors, signals, stepper.rows
        )

    def accept(self, scan: Scan, times: Doubles, actor_rows: Doubles) -> None:
        """Take some ticks as done, so that their events are due and the watchers get their rows."""
        self.storyboard.progress = scan.progress
        self._ticks_since_firing = 0 if scan.progress.due else self._ticks_since_firing + len(times)
        for watcher in self.watchers if self.actors.present else ():
            watcher(times, self.actors.names, actor_rows)

    def due_actions(self, cars: Mapping[str, Car]) -> Iterator[tuple[Action, str]]:
        """Yield the actions that are due, each with its place in the scene.

        One on a vehicle or an actor that is not present is left out, with a warning.
        """
        for action, where in self.storyboard.take_due():
            who = action.vehicle
            if not who or who in cars or who in self.actors or isinstance(action, ShowActor):
                yield action, where
            else:
                EVENT_LOG.warning("%s: is left out, since %s is not present", where, who)

    def actor_rows(self, cars: Sequence[Car], time: float) -> Doubles:
        """Return the present actors' rows of the object table."""
        if not self.actors.present:
            return _NO_ROWS
        return self.stepper(cars, time).rows[len(cars) :][: len(self.actors.present)]

    def saved(self) -> SavedScenario:
        """Return a copy of the whole state."""
        return SavedScenario(self.actors.saved(), self.storyboard.progress.copy())

    def restore(self, saved: SavedScenario) -> None:
        """Return to a saved state. Call `observe` next."""
        self.actors.restore(saved.actors)
        self.storyboard.progress = saved.progress.copy()
