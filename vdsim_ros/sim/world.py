"""The vehicles on a stage: who is there, what acts on them, and their moving on together."""

from collections.abc import Callable

import numpy as np

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.physics.records import Doubles
from vdsim_ros.physics.state import Signals
from vdsim_ros.sim.actions import Action
from vdsim_ros.sim.car import Car
from vdsim_ros.sim.collisions import Collisions, Hit, Hits
from vdsim_ros.sim.commands import COMMANDS, give
from vdsim_ros.sim.sensors import Traffic
from vdsim_ros.sim.signals import offset_of
from vdsim_ros.sim.stage import Stage
from vdsim_ros.sim.team import Team, checked_threads
from vdsim_ros.spec.export import entry_of
from vdsim_ros.spec.model import validate
from vdsim_ros.spec.resolve import load_vehicle
from vdsim_ros.spec.scene import Start
from vdsim_ros.spec.source import Source, from_python

MAX_MU_SCALE = 10.0
_POSE = [offset_of(f"body.{name}") for name in ("x", "y", "yaw")]


def checked_friction(scale: float, name: str) -> float:
    if isinstance(scale, bool) or not isinstance(scale, int | float | np.integer | np.floating):
        raise InputError(f"{name}: expected a number, got {scale!r}")
    if not 0 <= scale <= MAX_MU_SCALE:
        raise InputError(f"{name}: expected 0 to {MAX_MU_SCALE:g}, got {scale:g}")
    return float(scale)


class World:
    def __init__(self, stage: Stage, threads: int = 1) -> None:
        self._team, self._threads = Team([], 1), checked_threads(threads)
        self.stage, self.scene, self.terrain = stage, stage.scene, stage.terrain
        self.cars = {spec.name: Car(spec, stage) for spec in stage.scene.fleet}
        self.ticks = 0
        self.total_ticks = 0
        """Like `ticks`, but never reset."""
        self.mu_scale = 1.0
        self.commanded: set[str] = set()
        self.hits = Hits()
        self.ended: Hit | None = None
        """The collision that has ended the run."""
        self.listeners: list[Callable[[Action], None]] = []
        """Told of each action that has taken effect."""
        self._collisions: Collisions | None = None
        for car in self.cars.values():
            car.reset()
        self.collisions.load()

    @property
    def time(self) -> float:
        return self.ticks / self.scene.clock.rate

    @property
    def collisions(self) -> Collisions:
        if self._collisions is None:
            active = [car for car in self.cars.values() if car.active]
            self._collisions = Collisions(active, self.stage, self.hits)
        return self._collisions

    @property
    def active(self) -> list[Car]:
        """The same object for as long as the fleet is the same."""
        return self.collisions.cars

    @property
    def team(self) -> Team:
        if self._team.cars is not self.active:
            self._team = Team(self.active, self._threads)
        return self._team

    @property
    def steps_per_tick(self) -> int:
        return self.team.steps_per_tick

    def car(self, name: str) -> Car:
        if name not in self.cars:
            raise InputError(unknown("vehicle", name, self.cars))
        return self.cars[name]

    def traffic(self) -> Traffic:
        cars = self.active if self.scene.traffic else []
        poses = np.reshape([car.outputs[_POSE] for car in cars], (-1, 3))
        return Traffic([car.name for car in cars], self.collisions.bodies, poses)

    def apply(self, action: Action) -> str | None:
        """Returns what was wrong with a command's values, if anything. Other faults raise."""
        kind, name, values = action
        problem = None
        if kind in COMMANDS:
            problem = give(self.car(name), kind, values)
            if self.cars[name].command.received:
                self.commanded.add(name)
        elif kind == "teleport":
            self.car(name).teleport(validate(Start, from_python(values, Source(None, kind))))
        elif kind == "spawn":
            written = from_python(values, Source(None, kind))
            self.install(Car(load_vehicle(written, self.terrain.spec), self.stage))
            return None
        elif kind == "delete":
            del self.cars[self.car(name).name]
            self._collisions = None
        elif kind in ("activate", "deactivate"):
            self.car(name).active, self._collisions = kind == "activate", None
            self.car(name).set_time(self.ticks)
        elif kind == "reset":
            self._reset(**values)
        elif kind == "mu_scale":
            self._scale_friction(values)
        else:
            raise InputError(f"unknown action {kind!r}")
        for listener in self.listeners:
            listener(action)
        return problem

    def install(self, car: Car) -> None:
        """The action `spawn`, for a vehicle that is built already."""
        car.reset(self.ticks, self.mu_scale)
        self.cars[car.name], self._collisions = car, None
        for listener in self.listeners:
            listener(Action("spawn", car.name, entry_of(car.spec)))

    def replace_fleet(self, cars: list[Car]) -> None:
        """With vehicles that are spawned already. No listener is told."""
        self.cars, self._collisions = {car.name: car for car in cars}, None

    def _reset(self, time: bool, state: bool) -> None:
        self.ticks = 0 if time else self.ticks
        for car in self.cars.values():
            if state:
                car.reset(self.ticks, self.mu_scale)
            else:
                car.forget_commands()
                car.set_time(self.ticks)
        if state:
            self.ended, self._collisions = None, None

    def _scale_friction(self, scale: float) -> None:
        self.mu_scale = checked_friction(scale, "mu_scale")
        for car in self.cars.values():
            car.scale_friction(self.mu_scale)

    def move(self, ticks: int, width: int) -> Doubles:
        """Move on by `ticks`, or up to a collision that stops something.

        Gives the first `width` outputs of each active vehicle at each tick. With a width of 0,
        collisions are looked for only at the end.
        """
        cars, collisions = self.active, self.collisions
        logs = np.empty((len(cars), ticks if width else 0, width))
        saved = [car.memory.copy() for car in cars] if collisions.may_react and ticks > 1 else []
        self.team.advance(ticks, logs)
        if not width:
            self.finish(ticks)
            return logs
        hits = collisions.find(logs)
        first = collisions.first_reaction(hits) if saved else None
        if first is not None and first + 1 < ticks:  # what came after it never happened
            for car, memory in zip(cars, saved, strict=True):
                car.memory[:] = memory
            return self.move(first + 1, width)
        self._react(ticks, collisions.settle(logs, hits))
        return logs

    def finish(self, ticks: int = 1) -> list[str]:
        """Count ticks that the vehicles have taken, wherever that was. Names those that crashed."""
        collisions, reactions = self.collisions, []
        if collisions.possible:
            logs = np.array([car.outputs[None, : Signals.SIZE] for car in collisions.cars])
            reactions = collisions.settle(logs, collisions.find(logs))
        self._react(ticks, reactions)
        return [car.name for car, _ in reactions]

    def _react(self, ticks: int, reactions: list[tuple[Car, Hit]]) -> None:
        self.ticks += ticks
        self.total_ticks += ticks
        for car, hit in reactions:
            car.crash()
            if car.spec.rig.on_collision == "end":
                self.ended = self.ended or hit
