"""A bag as the actions that drove a run and the states that resulted, tick by tick."""

import json
import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, NamedTuple

from rosbags.interfaces import Connection

from vdsim_ros.analysis.bags.late_start import Starts
from vdsim_ros.analysis.bags.placement import PLACE, Place
from vdsim_ros.errors import InputError
from vdsim_ros.formats.versions import check_version
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs import journal
from vdsim_ros.sim.actions import Action, GiveCommand, Spawn, typed
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.scenario.event_actions import SpawnActor
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.core.yaml_text import parse_yaml
from vdsim_ros.spec.scene.keys import Scene, VehicleSpec
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.spec.scene.resolve import in_scene, load_scene, open_scene
from vdsim_ros.topics.bag.reader import BagReader

_log = logging.getLogger(__name__)
_ABOUT_OTHERS = {"expect", "actors", "events", "scenario"}  # they name others of its entities


class State(NamedTuple):
    """The recorded values of some of one vehicle's or actor's signals, at one tick."""

    vehicle: str
    signals: tuple[str, ...]
    values: Doubles
    at_base: bool = False
    """Whether the values are of the odometry's base frame, which need not be at the rear axle."""


@dataclass
class Tick:
    """What a bag holds for one tick: `early` actions, then `states`, then `late` actions.

    `number` goes on counting through any reset. The values of a `spawn` are a `VehicleSpec`.
    """

    number: int
    early: list[Action] = field(default_factory=list)
    states: list[State] = field(default_factory=list)
    late: list[Action] = field(default_factory=list)


class Recording(ABC):
    """A bag that can be replayed, with the scene to replay it in."""

    bag: BagReader
    scene: Scene
    last_tick: int
    other_build: str | None = None
    """The build that made the bag, if it is known and is not this one."""
    excluded: Sequence[str] = ()
    """The patterns of the topics that were left out of the bag."""
    without_signals: Sequence[str] = ()
    """The vehicles whose signals a bag with a journal lacks."""

    def starts(self, environment: Environment, last_tick: int) -> Starts:
        """Return how the vehicles get to where the bag finds them, if not by the scene's start."""
        return Starts(last_tick)

    @abstractmethod
    def ticks(self) -> Iterator[Tick]:
        """Yield the ticks that hold an action or a state, in order."""


class OwnRecording(Recording):
    """A bag that `--bag` made, which has a journal of every action.

    Construction reads the journal once, so that its faults are reported before the replay starts.
    `scene` replaces the bag's own.
    """

    def __init__(self, bag: BagReader, scene: str | None, options: Options) -> None:
        first = next(bag.messages(bag.on(journal.RUN)), None)
        if first is None:
            raise InputError(f"{bag.path}: is truncated: nothing is on {journal.RUN.name}")
        about = self._json(bag, first[0], first[2], "version")
        check_version(bag.path, "bag journal", about["version"], journal.FORMAT_VERSION)
        about = self._json(bag, first[0], first[2], "build", "name", "rate", "signals", "scene")
        file = bag.folder / journal.SCENE_FILE
        scene = None if scene == str(file) else scene
        if scene or (bag.path == bag.folder and file.exists()):
            source = open_scene(scene or file)
        else:
            place = Source(None, f"{bag.path}: {journal.RUN.name}", bag.folder.absolute())
            source = parse_yaml(about["scene"], place)
        self.bag, self._source, self._options = bag, source, options
        self._rate = float(about["rate"])
        self._signals = tuple(about["signals"])
        self.other_build = None if about["build"] == journal.build() else about["build"]
        self._spawns, commanded, scripted, end = self._survey()
        self._scene_vehicles = {each["name"].content for each in source["fleet"].content or ()}
        loaded = self._load(source, self._spawns - self._scene_vehicles)
        self.scene = loaded if scene else replace(loaded, name=about["name"])
        if loaded.clock.rate != self._rate:
            raise InputError(
                f"{bag.path}: its commands are at ticks of rate {self._rate:g}; keep it"
            )
        self.excluded = json.loads(bag.decode(first[0], first[2]).data).get("excluded", ())
        recorded = {each.topic for each in bag.connections}
        vehicles = sorted({spec.name for spec in loaded.fleet} | self._spawns)
        self.without_signals = [
            name for name in vehicles if journal.SIGNALS.name + name not in recorded
        ]
        self.last_tick = self._tick_at(bag.end) if end is None else end
        if end is None:
            seconds = self.last_tick / self._rate
            _log.warning("%s: is truncated: its recording was cut short at %g s", bag.path, seconds)
        has_script = any(spec.driver for spec in loaded.fleet) or loaded.actors or loaded.events
        if not (commanded or scripted or has_script or loaded.scenario):
            raise InputError(f"{bag.path}: holds no commands, and no vehicle has a `driver`")
        for spec in loaded.fleet:
            if not (spec.driver or spec.in_scenario) and spec.name not in commanded:
                _log.warning("%s: holds no commands for %s", bag.path, spec.name)
        if not commanded:
            again = "the events fire" if loaded.events else "the scripted drivers drive"
            again = "the scenario plays" if loaded.scenario else again
            _log.info("%s: holds no commands; %s again", bag.path, again)

    @staticmethod
    def _json(bag: BagReader, connection: Connection, data: bytes, *keys: str) -> dict[str, Any]:
        """Return these keys of a message that holds JSON, or raise that the bag is damaged."""
        try:
            content = json.loads(bag.decode(connection, data).data)
            return {key: content[key] for key in keys}
        except (ValueError, KeyError, TypeError):
            raise bag.damaged(connection.topic) from None

    def _entry(self, connection: Connection, data: bytes) -> tuple[int, int, bool, Action]:
        """Return a journal entry's number, its tick, whether it is early, and its action."""
        keys = "number", "tick", "early", *Action._fields
        number, tick, early, *action = self._json(self.bag, connection, data, *keys).values()
        plain = Action(*action)
        return number, tick, early, Place._make(plain) if plain.kind == PLACE else typed(plain)

    def _tick_at(self, when: int) -> int:
        return round(when * self._rate / 1e9)

    def _survey(self) -> tuple[set[str], set[str], bool, int | None]:
        """Read through the journal, and refuse it if actions are missing.

        The result is the names of the spawned vehicles, those of the commanded ones, whether an
        actor or a vehicle with a driver was spawned, and the last tick, which is None if the
        journal has no end.
        """
        spawns, commanded, scripted, end, count, highest = set(), set(), False, None, 0, -1
        for connection, _, data in self.bag.messages(self.bag.on(journal.ACTIONS)):
            number, tick, _, action = self._entry(connection, data)
            count, highest = count + 1, max(highest, number)
            if isinstance(action, Spawn):
                spawns.add(action.vehicle)
                scripted |= "driver" in action.values
            elif isinstance(action, SpawnActor):
                scripted = True
            elif isinstance(action, GiveCommand | Place):
                commanded.add(action.vehicle)
            elif action.kind == journal.END:
                end = tick
        if count <= highest:
            lost = f"{highest + 1 - count} of its {highest + 1} actions are missing"
            raise InputError(f"{self.bag.path}: is truncated or filtered: {lost}")
        return spawns, commanded, scripted, end

    def ticks(self) -> Iterator[Tick]:
        bag, prefix = self.bag, journal.SIGNALS.name
        rows = [each for each in bag.connections if each.topic.startswith(prefix)]
        messages = bag.messages([*bag.on(journal.ACTIONS), *rows])
        for when, group in groupby(messages, lambda message: message[1]):
            tick, entries = Tick(self._tick_at(when)), []
            for connection, _, data in group:
                if connection.topic == journal.ACTIONS.name:
                    entries.append(self._entry(connection, data))
                else:
                    name, row = connection.topic.removeprefix(prefix), bag.decode(connection, data)
                    is_actor = len(row.data) == len(journal.ACTOR_ROW)
                    signals = journal.ACTOR_ROW if is_actor else self._signals[: len(row.data)]
                    tick.states.append(State(name, signals, row.data))
            for _, _, early, action in sorted(entries, key=lambda entry: entry[0]):
                if isinstance(action, Spawn):  # its entry becomes a `VehicleSpec`
                    action = action._replace(values=self._spawned(action.values))
                if action.kind != journal.END:
                    (tick.early if early else tick.late).append(action)
            yield tick

    def _load(self, source: Source, absent: set[str]) -> Scene:
        """Load a scene with the options, but without the settings for the `absent` names."""
        settings = self._options.settings
        kept = {key: settings[key] for key in settings if key.partition(".")[0] not in absent}
        return load_scene(source, replace(self._options, settings=kept))

    def _spawned(self, entry: Any) -> VehicleSpec:
        """Resolve the fleet entry of a spawned vehicle, with the options applied to it too."""
        fleet = from_python([entry], Source(None, f"{self.bag.path}: spawn", self.bag.folder))
        keys = self._source.entries()
        keys = {key: each for key, each in keys.items() if key not in _ABOUT_OTHERS}
        source = replace(self._source, content=keys | {"fleet": fleet})
        others = {*self._scene_vehicles, *self._spawns, *_ABOUT_OTHERS}
        others |= {actor.name for actor in self.scene.actors}
        others |= {event.name for event in self.scene.events}
        spec = self._load(source, others - {entry["name"]}).fleet[0]
        return in_scene(spec, self.scene.scenario)
