"""The recording of a run as a bag, with what its nodes publish, or would, and its journal."""

import hashlib
import math
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs import journal
from vdsim_ros.runs.options import USUAL_OPTIONS, RunOptions
from vdsim_ros.sim.actions import Action, Delete, Spawn
from vdsim_ros.sim.objects import ObjectTable
from vdsim_ros.sim.simulation import whole_ticks
from vdsim_ros.sim.tick import TickIO
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.signals import WITH_TRACK
from vdsim_ros.sim.world import World
from vdsim_ros.spec.scene.export import FILES, entry_of, export_scene
from vdsim_ros.topics import graph
from vdsim_ros.topics.bag.exclusion import TopicExclusion
from vdsim_ros.topics.bag.writer import BagWriter
from vdsim_ros.topics.encoding import Template
from vdsim_ros.topics.fleet import ClockMessage, FleetMessages
from vdsim_ros.topics.graph import Topic
from vdsim_ros.topics.rviz.actors import ActorMarkers
from vdsim_ros.topics.rviz.scenery import occupancy_grid, scenery
from vdsim_ros.topics.vehicle import VehicleMessages

_TICKS_PER_PIECE = 100  # the most between two yields of `Recorder.record`
_ACTOR_PERIOD = 10**8  # ns between two messages of the actors' markers
_ACTOR_NANOSECONDS_PER_BYTE = 2000  # so many actors are recorded less often, at 0.5 MB a second


class _RecordedVehicle(NamedTuple):
    """What the recorder needs to write one vehicle's messages."""

    messages: VehicleMessages
    signals_topic: int | None
    """This is the bag's number for the vehicle's `journal.SIGNALS` topic, unless it is left out."""
    signals_template: Template


class Recorder(TickIO):
    """The writer of a world's messages and actions to a bag in a new folder.

    The bag's time follows `World.total_ticks`, so it keeps rising through resets. The topics that
    `options` leaves out are neither measured nor encoded at any tick.
    """

    def __init__(
        self, world: World, folder: Path, storage: str, options: RunOptions = USUAL_OPTIONS
    ) -> None:
        self._world = world
        scene = world.scene
        folder.mkdir()
        export_scene(scene, folder / journal.SCENE_FILE)
        scene_text = (folder / journal.SCENE_FILE).read_text(encoding="utf-8")
        self._bag = BagWriter(folder, storage, options.bag_compression)
        self._exclusion = TopicExclusion(options.exclude_topics)
        self.own_topics: dict[str, int] = {}
        """This maps each of the simulation's topics that the bag has to its number there."""
        self._vehicles: dict[str, _RecordedVehicle] = {}
        self.fleet = FleetMessages([])
        self._clock = ClockMessage()
        self._actor_markers = ActorMarkers(world)
        self._actor_row = journal.row_template(len(journal.ACTOR_ROW))
        self._actors_drawn = False  # whether the last message of their markers had any
        self._actors_due = 0  # the bag's time for the next one
        self._actions = 0  # the number recorded so far
        self._observed = -1  # the latest tick whose signals have been recorded
        self._stamp: int | None = None  # as `observe` was last given these two
        self._published = True
        self._add_topics(graph.TF, graph.TF_STATIC, graph.MARKERS, journal.RUN, journal.ACTIONS)
        if scene.actors:
            self._add_topics(graph.ACTOR_MARKERS)
        if not scene.wall_clock:
            self._add_topics(graph.CLOCK)
        about = {"version": journal.FORMAT_VERSION, "build": journal.build(), "name": scene.name}
        about |= {"rate": scene.clock.rate, "signals": WITH_TRACK, "scene": scene_text}
        about |= {"excluded": list(options.exclude_topics)} if options.exclude_topics else {}
        self._write(journal.RUN, journal.json_message(about))
        if grid := occupancy_grid(world.environment):
            self._add_topics(graph.OCCUPANCY)
            self._write(graph.OCCUPANCY, grid)
        if self._has(graph.MARKERS):
            self._write(graph.MARKERS, scenery(world.environment, list(world.cars.values())))
        for car in world.cars.values():
            self._admit(car)
        world.listeners.append(self._note)

    @property
    def _now(self) -> int:
        """The bag's present time, in nanoseconds."""
        return journal.nanoseconds(self._world.total_ticks, self._world.scene.clock.rate)

    def keeps(self, name: str) -> bool:
        """Tell whether the topic of this name goes into the bag."""
        return self._exclusion.keeps(name)

    def _has(self, topic: Topic) -> bool:
        return topic.name in self.own_topics

    def _add_topics(self, *topics: Topic) -> None:
        kept = [topic for topic in topics if self.keeps(topic.name)]
        self.own_topics |= {topic.name: self._bag.number(topic) for topic in kept}

    def _write(self, topic: Topic, data: bytes) -> None:
        if self.keeps(topic.name):
            self._bag.write(self._bag.number(topic), self._now, data)

    def add(self, topic: Topic, data: bytes) -> None:
        """Record another node's message at the present tick."""
        self._write(topic, data)

    def _admit(self, car: Car) -> None:
        """Add a vehicle's topics to the bag."""
        messages = VehicleMessages(car)
        self._add_topics(*messages.streamed, *messages.latched)
        signals = replace(journal.SIGNALS, name=journal.SIGNALS.name + car.name)
        number = self._bag.number(signals) if self.keeps(signals.name) else None
        self._vehicles[car.name] = _RecordedVehicle(
            messages, number, journal.row_template(len(car.signals))
        )

    def _copy(self, file: Path) -> str:
        """Copy a spawned vehicle's file into the bag's folder, and return its name there."""
        name = f"{FILES}/{hashlib.sha256(file.read_bytes()).hexdigest()[:8]}_{file.name}"
        (self._bag.folder / FILES).mkdir(exist_ok=True)
        shutil.copyfile(file, self._bag.folder / name)
        return name

    def _note(self, action: Action) -> None:
        tick = self._world.total_ticks
        if isinstance(action, Spawn):
            car = self._world.cars[action.vehicle]
            self._admit(car)
            action = Spawn(car.name, entry_of(car.spec, self._copy))
        elif isinstance(action, Delete):
            del self._vehicles[action.vehicle]
        place = {"number": self._actions, "tick": tick, "early": tick != self._observed}
        self._write(journal.ACTIONS, journal.json_message(place | action._asdict()))
        self._actions += 1

    def observe(self, stamp: int | None = None, published: bool = True) -> None:
        """Record the present state. Call this at the start and after each tick.

        `stamp` is the headers' time in nanoseconds, and is the simulation's time by default. If the
        tick is not `published`, only the journal's signals are recorded.
        """
        self._stamp, self._published = stamp, published
        self._world.report(self)

    def _header_stamp(self) -> int:
        if self._stamp is None:
            return journal.nanoseconds(self._world.ticks, self._world.scene.clock.rate)
        return self._stamp

    def measure_sensors(self, objects: Callable[[], ObjectTable]) -> None:
        world, stamp = self._world, self._header_stamp()
        for car in world.active:
            self._vehicles[car.name].messages.measure(world.ticks, stamp, objects, self.own_topics)

    def publish_outputs(self) -> None:
        world, now, stamp, write = self._world, self._now, self._header_stamp(), self._bag.write
        numbers = self.own_topics
        is_first, self._observed = self._observed < 0, world.total_ticks
        if self._published:
            self._write_fleet(stamp)
            if (world.actors.present or self._actors_drawn) and now >= self._actors_due:
                self._write_actors()
        for car in world.active:
            messages, signals_topic, signals_template = self._vehicles[car.name]
            if path := messages.new_path():
                self._write(*path)
            if signals_topic is not None:
                write(signals_topic, now, signals_template.fill(car.row(), stamp))
            if self._published:
                due = messages.due(stamp, numbers)
                self._bag.write_all([(numbers[name], now, data) for name, data in due])
        if not world.scene.fleet:
            self._write_actor_signals()
        if self._published and self._has(graph.CLOCK):
            self._write(graph.CLOCK, self._clock.at(stamp))
        if is_first:
            self._exclusion.warn_of_unmatched()
        self.flush_if_due()

    def _write_fleet(self, stamp: int) -> None:
        """Record /tf, and the latched messages and markers if the set of vehicles has changed.

        One message has the static frames of all vehicles, since a player latches only the last few.
        """
        cars, before = self._world.active, self.fleet.cars
        if cars != before:
            self.fleet = FleetMessages(cars)
            names = {car.name for car in cars}
            for car in (car for car in cars if car not in before):
                for topic, data in self._vehicles[car.name].messages.latched.items():
                    self._write(topic, data)
            gone = [car for car in before if car.name not in names]
            if self._has(graph.TF_STATIC):
                self._write(graph.TF_STATIC, self.fleet.tf_static(stamp))
            if self._has(graph.MARKERS):
                self._write(graph.MARKERS, self.fleet.bodies(gone))
        if self.fleet.has_tf and self._has(graph.TF):
            self._write(graph.TF, self.fleet.tf(stamp))

    def _write_actor_signals(self) -> None:
        """Record the actors' motion, with which a replay that has no vehicles is compared."""
        actors = self._world.actors
        for name, row in zip(actors.names, actors.signals, strict=True):
            topic = replace(journal.SIGNALS, name=journal.SIGNALS.name + name)
            if self.keeps(topic.name):
                self._write(topic, self._actor_row.fill(row[: len(journal.ACTOR_ROW)], 0))

    def _write_actors(self) -> None:
        """Record the actors' markers, and set the time at which they are next due."""
        self._add_topics(graph.ACTOR_MARKERS)
        if not self._has(graph.ACTOR_MARKERS):
            return
        data = self._actor_markers.message(self._world.objects())
        self._write(graph.ACTOR_MARKERS, data)
        self._actors_drawn = bool(self._world.actors.present)
        self._actors_due = self._now + max(_ACTOR_PERIOD, len(data) * _ACTOR_NANOSECONDS_PER_BYTE)

    def flush_if_due(self) -> None:
        """Flush the bag if that is due. Call this regularly while the world is not ticking."""
        self._bag.flush_if_due()

    def record(self, seconds: float) -> Iterator[dict[str, Doubles]]:
        """Step the world and yield rows as `Simulation.record` does, recording every tick."""
        world = self._world
        last = world.ticks + whole_ticks(seconds * world.scene.clock.rate)
        piece = min(_TICKS_PER_PIECE, math.ceil(world.scene.clock.rate))
        rows: dict[str, list[Doubles]] = {}
        while True:
            self.observe()
            for car in world.active:
                rows.setdefault(car.name, []).append(car.row().copy())
            done = world.ticks >= last or world.over
            if done or world.ticks % piece == 0:
                yield {name: np.array(each) for name, each in rows.items()}
                rows = {}
            if done:
                return
            world.tick()

    def close(self) -> None:
        """Record the journal's last action, and complete the bag."""
        self._world.listeners.remove(self._note)
        self._note(Action(journal.END))
        self._bag.close()

    def convert(self) -> None:
        """Do nothing, since the bag is written in the storage that was asked for."""
