"""Stepping many vehicles in one compiled call, with the same result on any number of threads."""

from concurrent.futures import ThreadPoolExecutor, wait
from functools import cached_property, partial

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.physics.fleet_step import DONE, ROSTER, UNREMARKABLE, Roster, roster_row
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.output_records import Leg
from vdsim_ros.sim.vehicle.car import Car

MOST_THREADS = 1024
_LEAST_STEPS_PER_THREAD = 500  # fewer take less time than waking the thread


def checked_threads(threads: int) -> int:
    """Return a number of threads as an int, or raise an `InputError`."""
    if not isinstance(threads, int | np.integer) or not 1 <= threads <= MOST_THREADS:
        raise InputError(
            f"threads: expected a whole number of 1 to {MOST_THREADS}, got {threads!r}"
        )
    return int(threads)


def load_fleet_step() -> None:
    """Load the call that steps two or more vehicles, so that no tick has to wait for it."""
    ROSTER.load()


class FleetStepper:
    """The stepper of a fixed list of vehicles. It keeps their arrays' addresses.

    A fleet with an FMU tire is stepped from Python, one vehicle at a time.
    """

    def __init__(self, cars: list[Car], threads: int) -> None:
        self.cars = cars
        self.threads = max(min(threads, len(cars)), 1)
        self.steps_per_tick = sum(car.steps_per_tick for car in cars) or 1
        self.on_fmu = any(car.spec.on_fmu for car in cars)

    @cached_property
    def _roster(self) -> Roster:
        return np.array([roster_row(car.body, car.arrays) for car in self.cars], np.int64)

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.threads - 1, "vehicles")

    def replace(self, index: int, car: Car) -> None:
        """Put another vehicle in one's place. Neither may have an FMU tire."""
        self._roster[index] = roster_row(car.body, car.arrays)
        self.steps_per_tick += car.steps_per_tick - self.cars[index].steps_per_tick
        self.cars[index] = car

    def advance(self, ticks: int, logs: Doubles) -> None:
        """Move on by some ticks. `logs` has each vehicle's log, as for `Car.advance`."""
        self.drive(ticks, 1, logs, np.empty((len(self.cars), 0, 0)))

    def drive_leg(self, legs_per_tick: int) -> Doubles:
        """Move on by one leg, and return each vehicle's trail."""
        trails = np.empty((len(self.cars), 1, Leg.SIZE))
        self.drive(1, legs_per_tick, np.empty((len(self.cars), 0, 0)), trails)
        return trails

    def drive(self, legs: int, legs_per_tick: int, logs: Doubles, trails: Doubles) -> None:
        """Move on by some legs. `logs` and `trails` have each vehicle's own, as for `Car.drive`."""
        if len(self.cars) < 2 or self.on_fmu:
            for car, log, trail in zip(self.cars, logs, trails, strict=True):
                car.drive(legs, legs_per_tick, log, trail)
        elif self._drive_on_threads(legs, legs_per_tick, logs, trails):
            done = self._roster[:, DONE].copy()
            self._roster[:, DONE] = UNREMARKABLE
            for index in np.flatnonzero(done != UNREMARKABLE).tolist():
                self.cars[index].review(failed=done[index] < legs)

    def _drive_on_threads(
        self, legs: int, legs_per_tick: int, logs: Doubles, trails: Doubles
    ) -> int:
        """Drive, and return the number of vehicles that have diverged or have a new notice.

        With n threads each takes every nth vehicle, so that each gets some of every kind.
        """
        drive_share = partial(ROSTER.load(), self._roster, logs, trails, legs, legs_per_tick)
        steps = legs * self.steps_per_tick // legs_per_tick
        threads = min(self.threads, steps // _LEAST_STEPS_PER_THREAD) or 1
        others = [self._pool.submit(drive_share, first, threads) for first in range(1, threads)]
        try:
            remarkable: int = drive_share(0, threads)
        finally:
            if others:
                wait(others)
        return remarkable + sum(other.result() for other in others)
