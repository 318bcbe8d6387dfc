"""The actors of a world, with the arrays in which the kernel finds them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.physics.jit.records import Doubles, with_tables
from vdsim_ros.physics.roads.lines import Lines
from vdsim_ros.physics.sensing.objects import (
    COLUMNS,
)
from vdsim_ros.physics.traffic.actor_state import (
    ON_PATH,
    RECORDING_COLUMNS,
    ActorSignals,
    ActorState,
    Guides,
)
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.roads.sections import joined, line_tables
from vdsim_ros.sim.traffic.actor import Actor, new_actor
from vdsim_ros.spec.scene.actors import MOST_ACTORS, ActorSpec

ACTOR_SIGNALS = tuple(ActorSignals.FIELDS)
"""The columns of an actor's row of signals."""
ALWAYS_REPORTED = ACTOR_SIGNALS[: ACTOR_SIGNALS.index("changing")]
"""These first columns are for users. The gap is worked out only for a trigger that reads it."""


class SavedActors(NamedTuple):
    """A copy of all that changes in an `ActorSet`."""

    known: dict[str, ActorSpec]
    present: tuple[Actor, ...]
    states: Doubles


class ActorSet:
    """The actors that are present, and the keys of all that are known, present or not."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._of_scene = {spec.name: spec for spec in environment.scene.actors}
        self.known = dict(self._of_scene)
        self.present: tuple[Actor, ...] = ()
        """This is another tuple whenever an actor has come, gone or got another guide."""
        self.names: list[str] = []
        self.states = np.zeros((0, ActorState.SIZE))
        self._rows: dict[str, int] = {}
        self.reset()

    def reset(self) -> None:
        """Put every known actor at its start. Those that wait for an event are not present."""
        scenario = self._environment.scene.scenario  # it places its own entities
        entities = scenario.actor_specs if scenario else {}
        own = [spec for name, spec in self.known.items() if name not in entities]
        made = [new_actor(spec, self._environment) for spec in own]
        made = [(actor, state) for actor, state in made if actor.spec.keys.present]
        states = np.reshape([state for _, state in made], (-1, ActorState.SIZE))
        self._become(tuple(actor for actor, _ in made), states)

    def _become(self, present: tuple[Actor, ...], states: Doubles) -> None:
        self.present, self.states = present, states
        self.names = [actor.name for actor in present]
        self._rows = {name: row for row, name in enumerate(self.names)}

    def __contains__(self, name: str) -> bool:
        return name in self._rows

    def row(self, name: str) -> int:
        """Return the index of a present actor, or raise an `InputError` that lists the names."""
        if name not in self._rows:
            raise InputError(unknown("actor", name, self.names))
        return self._rows[name]

    def state(self, name: str) -> ActorState:
        """Return a view of a present actor's state."""
        return ActorState(self.states[self.row(name)])

    def actor(self, name: str) -> Actor:
        """Return a present actor."""
        return self.present[self.row(name)]

    @property
    def signals(self) -> Doubles:
        """A view with each present actor's `ACTOR_SIGNALS`."""
        return self.states[:, : ActorSignals.SIZE]

    @property
    def spawned(self) -> list[str]:
        """The names of the present actors that are not the scene's own."""
        return [each.name for each in self.present if each.spec != self._of_scene.get(each.name)]

    def add(self, spec: ActorSpec) -> None:
        """Put an actor that is not present at its start."""
        self.insert(*new_actor(spec, self._environment))

    def insert(self, actor: Actor, state: Doubles) -> None:
        """Add an actor that is not present, in a given state."""
        if len(self.present) >= MOST_ACTORS:
            raise InputError(f"there would be more than the limit of {MOST_ACTORS:,} actors")
        self.known[actor.name] = actor.spec
        self._become((*self.present, actor), np.vstack([self.states, state]))

    def remove(self, name: str) -> None:
        """Take an actor away. One of the scene's own comes back with a reset."""
        row = self.row(name)
        del self.known[name]
        self.known = self._of_scene | self.known
        self._become(self.present[:row] + self.present[row + 1 :], np.delete(self.states, row, 0))

    def replace(self, actor: Actor) -> None:
        """Give a present actor another guide."""
        row = self.row(actor.name)
        self.present = (*self.present[:row], actor, *self.present[row + 1 :])

    def saved(self) -> SavedActors:
        """Return a copy of the whole state."""
        return SavedActors(dict(self.known), self.present, self.states.copy())

    def restore(self, saved: SavedActors) -> None:
        """Return to a saved state."""
        self.known = dict(saved.known)
        self._become(saved.present, saved.states.copy())

    def table_rows(self) -> Doubles:
        """Return the actors' rows of the object table, without their motion."""
        return np.reshape([actor.table_row for actor in self.present], (-1, COLUMNS))

    def pack_guides(self, first_routes: Sequence[float]) -> tuple[Doubles, Doubles]:
        """Return the arrays of the paths' `Lines` and of the `Guides`, and point each state there.

        The routes begin with `first_routes`, which are the vehicles'.
        """
        routes, recordings = list(first_routes), [np.zeros((0, RECORDING_COLUMNS))]
        on_paths: list[tuple[Actor, ActorState]] = []
        recorded_rows = 0
        self.states.view(np.int64)[:, ActorState.FIELDS["count"][1]] = 0
        for row, actor in enumerate(self.present):
            if not actor.route and actor.path is None and actor.poses is None:
                continue
            state = ActorState(self.states[row])
            if actor.poses is not None:
                state.first, state.count = recorded_rows, len(actor.poses)
                recordings.append(actor.poses)
                recorded_rows += state.count
            elif state.guidance == ON_PATH:
                on_paths.append((actor, state))
            else:
                state.first, state.count = len(routes), len(actor.route)
                routes += actor.route
        lines, sections = joined([actor.path for actor, _ in on_paths if actor.path is not None])
        for index, (actor, state) in enumerate(on_paths):
            state.line, state.section = index, int(lines["first"][index])
            if actor.is_loop:
                lines["next"][index] = lines["previous"][index] = index
        paths, guides = Lines(), Guides()
        tables = [(guides.routes, np.array(routes)), (guides.recordings, np.vstack(recordings))]
        return with_tables(paths, line_tables(paths, lines, sections)), with_tables(guides, tables)
