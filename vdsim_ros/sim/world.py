"""The vehicles on a stage: who is there, what acts on them, and their moving on together."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.output_records import Leg
from vdsim_ros.sim.actions import Action
from vdsim_ros.sim.collisions import Collisions, Hit, Hits
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.fleet_stepper import FleetStepper, checked_threads
from vdsim_ros.sim.sensors.model import Traffic
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.commands import COMMANDS, give
from vdsim_ros.sim.vehicle.halts import Halt, halt_of
from vdsim_ros.sim.vehicle.signals import offset_of
from vdsim_ros.spec.core.keys import validate
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.scene.export import entry_of
from vdsim_ros.spec.scene.keys import Start
from vdsim_ros.spec.scene.resolve import load_vehicle

Watcher = Callable[[Car, Doubles], None]
"""It is given a vehicle, and a row of its signals for each leg that it has just driven."""
MAX_MU_SCALE = 10.0
_MOST_HALTS = 1000
_POSE = [offset_of(f"body.{name}") for name in ("x", "y", "yaw")]


def checked_friction(scale: float, name: str) -> float:
    if isinstance(scale, bool) or not isinstance(scale, int | float | np.integer | np.floating):
        raise InputError(f"{name}: expected a number, got {scale!r}")
    if not 0 <= scale <= MAX_MU_SCALE:
        raise InputError(f"{name}: expected 0 to {MAX_MU_SCALE:g}, got {scale:g}")
    return float(scale)


@contextmanager
def _on_trial(cars: list[Car]) -> Iterator[Callable[[], None]]:
    """Give a function that takes back their motion, and log only the notices that then remain."""
    saved = [car.memory.copy() for car in cars]

    def take_back() -> None:
        for car, memory in zip(cars, saved, strict=True):
            car.memory[:] = memory

    for car in cars:
        car.on_trial = True
    try:
        yield take_back
    finally:
        for car in cars:
            car.on_trial = False
            car.review(failed=False)


class World:
    def __init__(self, environment: Environment, threads: int = 1) -> None:
        self._stepper, self._threads = FleetStepper([], 1), checked_threads(threads)
        self.environment, self.scene, self.terrain = (
            environment,
            environment.scene,
            environment.terrain,
        )
        self.cars = {spec.name: Car(spec, environment) for spec in environment.scene.fleet}
        self.ticks = 0
        self.total_ticks = 0
        """Like `ticks`, but never reset."""
        self.mu_scale = 1.0
        self.commanded: set[str] = set()
        self.hits = Hits()
        self.ended: Hit | None = None
        """The collision that has ended the run."""
        self.can_end = True
        """Without it, `on_collision: end` stops that vehicle alone."""
        self._past_halts: list[Halt] = []
        self.listeners: list[Callable[[Action], None]] = []
        """Told of each action that has taken effect."""
        self._collisions: Collisions | None = None
        self._always_by_legs = False
        self._watcher: Watcher | None = None
        self._leg_rows: list[Doubles] = []
        for car in self.cars.values():
            car.reset()
        self.collisions.load()

    @property
    def time(self) -> float:
        return self.ticks / self.scene.clock.rate

    @property
    def halts(self) -> list[Halt]:
        """Each time that the simulator has halted a vehicle, also if it was reset since."""
        return [*self._past_halts, *filter(None, map(halt_of, self.cars.values()))]

    def halts_of(self, name: str) -> list[Halt]:
        present = halt_of(self.cars[name]) if name in self.cars else None
        return [halt for halt in (*self._past_halts, present) if halt and halt.vehicle == name]

    @contextmanager
    def _keeping_halts(self, names: Iterable[str]) -> Iterator[None]:
        """Remember the halts of vehicles that are about to be spawned anew or taken away."""
        halts = [halt_of(self.cars[name]) for name in names if name in self.cars]
        yield
        self._past_halts = [*self._past_halts, *filter(None, halts)][:_MOST_HALTS]

    @property
    def collisions(self) -> Collisions:
        if self._collisions is None:
            active = [car for car in self.cars.values() if car.active]
            self._collisions = Collisions(active, self.environment, self.hits, self._always_by_legs)
        return self._collisions

    @property
    def active(self) -> list[Car]:
        """The same object for as long as the fleet is the same."""
        return self.collisions.cars

    @property
    def stepper(self) -> FleetStepper:
        if self._stepper.cars is not self.active:
            self._stepper = FleetStepper(self.active, self._threads)
        return self._stepper

    @property
    def steps_per_tick(self) -> int:
        return self.stepper.steps_per_tick

    def search_every_leg(self) -> None:
        """From now on, follow the legs even where there is nothing to hit but the ground."""
        self._always_by_legs, self._collisions = True, None

    def watch(self, watcher: Watcher | None) -> None:
        """Show what happens between the ticks to this function, or to none."""
        self._watcher = watcher
        if watcher:
            self.search_every_leg()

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
            with self._keeping_halts([name]):
                self.car(name).teleport(validate(Start, from_python(values, Source(None, kind))))
        elif kind == "spawn":
            written = from_python(values, Source(None, kind))
            self.install(Car(load_vehicle(written, self.terrain.spec), self.environment))
            return None
        elif kind == "delete":
            with self._keeping_halts([name]):
                del self.cars[self.car(name).name]
            self._collisions = None
        elif kind in ("activate", "deactivate"):
            self.car(name).active, self._collisions = kind == "activate", None
            self.car(name).set_time(self.ticks)
        elif kind == "reset":
            with self._keeping_halts(self.cars if values["state"] else ()):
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
        with self._keeping_halts([car.name]):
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
        """Move on by `ticks`, or by fewer if a collision stops something.

        Gives the first `width` outputs of each active vehicle at each tick.
        """
        cars, collisions = self.active, self.collisions
        if collisions.may_react and ticks == 1:
            return self._move_by_legs(width)
        per_tick = collisions.legs_per_tick
        legs, watched = ticks * per_tick, bool(self._watcher and cars)
        shape = (legs, max(width, self._widest)) if watched else (ticks if width else 0, width)
        logs = np.empty((len(cars), *shape))
        trails = np.empty((len(cars), legs if collisions.possible else 0, Leg.SIZE))
        with _on_trial(cars if collisions.may_react else []) as take_back:
            self.stepper.drive(legs, per_tick, logs, trails)
            found = collisions.find(trails) if trails.size else None
            leg = None if found is None else collisions.first_reaction(trails, found)
            if leg is not None:
                take_back()
                self._stepper = FleetStepper(
                    [], 1
                )  # the old one remembers notices that are now undone
        if leg is not None:
            return self.move(max(leg // per_tick, 1), width)
        if found is not None:
            collisions.note(trails, found)
            if watched:
                by_leg, logs = logs, logs[:, per_tick - 1 :: per_tick, :width].copy()
                collisions.mark_legs(by_leg, trails, found)
                self._leg_rows.append(by_leg)
            if width:
                collisions.mark(logs, found)
        self._count(ticks)
        return logs

    @property
    def _widest(self) -> int:
        return max(len(car.signals) for car in self.active)

    def _move_by_legs(self, width: int) -> Doubles:
        """Take one tick, in which a vehicle may be stopped after any leg."""
        cars, legs = self.active, self.collisions.legs_per_tick
        unlogged, trails = np.empty((len(cars), 0, 0)), np.empty((len(cars), 1, Leg.SIZE))
        for _ in range(legs):
            self.stepper.drive(1, legs, unlogged, trails)
            self._collide(trails)
        self._count(1)
        rows = [car.outputs[:width] for car in cars] if width else []
        return np.reshape(rows, (len(cars), min(width, 1), width))

    def finish(self, ticks: int = 1) -> list[str]:
        """Search the leg that the vehicles have just driven, wherever that was.

        `ticks` is the number of those that have ended with it. Names the vehicles that it stops.
        """
        crashed = []
        if self.collisions.possible:
            crashed = self._collide(np.array([car.leg for car in self.active])[:, None])
        if ticks:
            self._count(ticks)
        return crashed

    def _collide(self, trails: Doubles) -> list[str]:
        if self.ended:  # the rest of this tick is driven, but no longer counts
            return []
        found = self.collisions.find(trails)
        if self._watcher:
            width = self._widest
            self._leg_rows.append(np.array([[car.outputs[:width]] for car in self.active]))
            self.collisions.mark_legs(self._leg_rows[-1], trails, found)
        reactions = self.collisions.note(trails, found)
        for car, hit in reactions:
            car.crash()
            if car.spec.rig.on_collision == "end" and self.can_end:
                self.ended = self.ended or hit
        return [car.name for car, _ in reactions]

    def _count(self, ticks: int) -> None:
        if self.collisions.possible:
            self.collisions.end_tick()
        self.ticks += ticks
        self.total_ticks += ticks
        if self._watcher and self._leg_rows:
            for car, rows in zip(self.active, np.concatenate(self._leg_rows, axis=1), strict=True):
                self._watcher(car, rows[:, : len(car.signals)])
        self._leg_rows.clear()
