"""Advancing many vehicles at once, on any number of threads, with the same bits."""

from concurrent.futures import ThreadPoolExecutor, wait
from functools import cached_property, partial

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.physics.fleet_step import DONE, ROSTER, UNREMARKABLE, Roster, roster_row
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.vehicle.car import Car

MOST_THREADS = 1024
_LEAST_STEPS_PER_THREAD = 500  # fewer take less time than waking it


def checked_threads(threads: int) -> int:
    if not isinstance(threads, int | np.integer) or not 1 <= threads <= MOST_THREADS:
        raise InputError(
            f"threads: expected a whole number of 1 to {MOST_THREADS}, got {threads!r}"
        )
    return int(threads)


class FleetStepper:
    """For one set of vehicles, whose arrays stay where they are."""

    def __init__(self, cars: list[Car], threads: int) -> None:
        self.cars, self.threads = cars, max(min(threads, len(cars)), 1)
        self.steps_per_tick = sum(car.steps_per_tick for car in cars) or 1
        self.on_fmu = any(car.spec.on_fmu for car in cars)

    @cached_property
    def _roster(self) -> Roster:
        return np.array([roster_row(car.body, car.arrays) for car in self.cars], np.int64)

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.threads - 1, "vehicles")

    def advance(self, ticks: int, logs: Doubles) -> None:
        """`logs` has each vehicle's log, as for `Car.advance`."""
        self.drive(ticks, 1, logs, np.empty((len(self.cars), 0, 0)))

    def drive(self, legs: int, legs_per_tick: int, logs: Doubles, trails: Doubles) -> None:
        """`logs` and `trails` have each vehicle's own, as for `Car.drive`."""
        if len(self.cars) < 2 or self.on_fmu:
            for car, log, trail in zip(self.cars, logs, trails, strict=True):
                car.drive(legs, legs_per_tick, log, trail)
        elif self._share_out(legs, legs_per_tick, logs, trails):
            done = self._roster[:, DONE].copy()
            self._roster[:, DONE] = UNREMARKABLE
            for at in np.flatnonzero(done != UNREMARKABLE).tolist():
                self.cars[at].review(failed=done[at] < legs)

    def _share_out(self, legs: int, legs_per_tick: int, logs: Doubles, trails: Doubles) -> int:
        """Threads take turns along the fleet, so each gets some of every kind of vehicle."""
        share = partial(ROSTER.load(), self._roster, logs, trails, legs, legs_per_tick)
        steps = legs * self.steps_per_tick // legs_per_tick
        threads = min(self.threads, steps // _LEAST_STEPS_PER_THREAD) or 1
        others = [self._pool.submit(share, first, threads) for first in range(1, threads)]
        try:
            remarkable: int = share(0, threads)
        finally:
            if others:
                wait(others)
        return remarkable + sum(each.result() for each in others)
