"""Recording a run as a bag: what its nodes publish, or would, and its journal."""

import hashlib
import math
import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs import journal
from vdsim_ros.sim.actions import Action
from vdsim_ros.sim.simulation import whole_ticks
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.signals import WITH_TRACK
from vdsim_ros.sim.world import World
from vdsim_ros.spec.scene.export import FILES, entry_of, export_scene
from vdsim_ros.topics import graph
from vdsim_ros.topics.bag.writer import BagWriter
from vdsim_ros.topics.encoding import Template
from vdsim_ros.topics.fleet import ClockMessage, FleetMessages
from vdsim_ros.topics.graph import Topic
from vdsim_ros.topics.rviz.scenery import occupancy_grid, scenery
from vdsim_ros.topics.vehicle import VehicleMessages

_TICKS_PER_PIECE = 100


class _RecordedVehicle(NamedTuple):
    """What the recorder needs to write one vehicle's messages."""

    messages: VehicleMessages
    signals_topic: int
    """This is the bag's number for the vehicle's `journal.SIGNALS` topic."""
    signals_template: Template


class Recorder:
    """The bag's time is that of `World.total_ticks`, so it rises through resets."""

    def __init__(self, world: World, folder: Path, storage: str) -> None:
        self._world, scene = world, world.scene
        folder.mkdir()
        export_scene(scene, folder / journal.SCENE_FILE)
        text = (folder / journal.SCENE_FILE).read_text(encoding="utf-8")
        self._bag = BagWriter(folder, storage)
        self.own: dict[str, int] = {}
        """The topics that the simulation publishes, with their numbers in the bag."""
        self._vehicles: dict[str, _RecordedVehicle] = {}
        self.fleet, self._clock = FleetMessages([]), ClockMessage()
        self._actions, self._observed = 0, -1
        self._offer(graph.TF, graph.TF_STATIC, graph.MARKERS, journal.RUN, journal.ACTIONS)
        self._offer(*[graph.CLOCK] * (not scene.wall_clock))
        about = {"version": journal.FORMAT_VERSION, "build": journal.build(), "name": scene.name}
        about |= {"rate": scene.clock.rate, "signals": WITH_TRACK, "scene": text}
        self._write(journal.RUN, journal.json_message(about))
        if grid := occupancy_grid(world.environment):
            self._offer(graph.OCCUPANCY)
            self._write(graph.OCCUPANCY, grid)
        self._write(graph.MARKERS, scenery(world.environment, list(world.cars.values())))
        for car in world.cars.values():
            self._admit(car)
        world.listeners.append(self._note)

    @property
    def _now(self) -> int:
        return journal.nanoseconds(self._world.total_ticks, self._world.scene.clock.rate)

    def _offer(self, *topics: Topic) -> None:
        self.own |= {topic.name: self._bag.number(topic) for topic in topics}

    def _write(self, topic: Topic, data: bytes) -> None:
        self._bag.write(self.own[topic.name], self._now, data)

    def add(self, topic: Topic, data: bytes) -> None:
        """A message of another node's, heard now."""
        self._bag.write(self._bag.number(topic), self._now, data)

    def _admit(self, car: Car) -> None:
        messages = VehicleMessages(car)
        self._offer(*messages.streamed, *messages.latched)
        signals = replace(journal.SIGNALS, name=journal.SIGNALS.name + car.name)
        self._vehicles[car.name] = _RecordedVehicle(
            messages, self._bag.number(signals), journal.row_template(len(car.signals))
        )

    def _copy(self, file: Path) -> str:
        name = f"{FILES}/{hashlib.sha256(file.read_bytes()).hexdigest()[:8]}_{file.name}"
        (self._bag.folder / FILES).mkdir(exist_ok=True)
        shutil.copyfile(file, self._bag.folder / name)
        return name

    def _note(self, action: Action) -> None:
        tick = self._world.total_ticks
        if action.kind == "spawn":
            car = self._world.cars[action.vehicle]
            self._admit(car)
            action = action._replace(values=entry_of(car.spec, self._copy))
        elif action.kind == "delete":
            del self._vehicles[action.vehicle]
        place = {"number": self._actions, "tick": tick, "early": tick != self._observed}
        self._write(journal.ACTIONS, journal.json_message(place | action._asdict()))
        self._actions += 1

    def observe(self, stamp: int | None = None, published: bool = True) -> None:
        """Call it at the start and after each tick."""
        world, now, write = self._world, self._now, self._bag.write
        stamp = journal.nanoseconds(world.ticks, world.scene.clock.rate) if stamp is None else stamp
        self._observed, traffic = world.total_ticks, cache(world.traffic)
        if published:
            self._show_fleet(stamp)
        for car in world.active:
            messages, signals_topic, signals_template = self._vehicles[car.name]
            write(signals_topic, now, signals_template.fill(car.row(), stamp))
            messages.measure(world.ticks, stamp, traffic, self.own)
            for name, data in messages.due(stamp, self.own) if published else ():
                write(self.own[name], now, data)
        if published and not world.scene.wall_clock:
            self._write(graph.CLOCK, self._clock.at(stamp))
        self.keep_up()

    def _show_fleet(self, stamp: int) -> None:
        """One message has the static frames of all, since a player latches only the last few."""
        cars, before = self._world.active, self.fleet.cars
        if cars != before:
            self.fleet, names = FleetMessages(cars), {car.name for car in cars}
            for car in (car for car in cars if car not in before):
                for topic, data in self._vehicles[car.name].messages.latched.items():
                    self._write(topic, data)
            gone = [car for car in before if car.name not in names]
            self._write(graph.TF_STATIC, self.fleet.tf_static(stamp))
            self._write(graph.MARKERS, self.fleet.bodies(gone))
        if self.fleet.has_tf:
            self._write(graph.TF, self.fleet.tf(stamp))

    def keep_up(self) -> None:
        """Also to be called while no tick comes."""
        self._bag.keep_up()

    def record(self, seconds: float) -> Iterator[dict[str, Doubles]]:
        """As `Simulation.record`, but tick by tick, with each one in the bag."""
        world = self._world
        last = world.ticks + whole_ticks(seconds * world.scene.clock.rate)
        piece = min(_TICKS_PER_PIECE, math.ceil(world.scene.clock.rate))
        rows: dict[str, list[Doubles]] = {}
        while True:
            self.observe()
            for car in world.active:
                rows.setdefault(car.name, []).append(car.row().copy())
            done = world.ticks >= last or world.ended
            if done or world.ticks % piece == 0:
                yield {name: np.array(each) for name, each in rows.items()}
                rows = {}
            if done:
                return
            world.move(1, 0)

    def close(self) -> None:
        self._world.listeners.remove(self._note)
        self._note(Action(journal.END))
        self._bag.close()

    def convert(self) -> None:
        """Do nothing, since the bag is written in the storage that was asked for."""
