"""The rows of a batch: one array that holds every vehicle's state, and the variant of each row."""

from collections.abc import Sequence

import numpy as np

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.batching.arguments import Rows
from vdsim_ros.sim.batching.starts import Columns, started
from vdsim_ros.sim.batching.variant import RowVariant
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.world import World

_CACHE_LINE = 8  # doubles
_GROWTH = 1.25  # rows that prove too short grow by this much more, so that it seldom happens again


class BatchRows:
    """A world's fleet of `count` vehicles, which repeat the variants of the scene's `fleet`.

    Each row has a base, which is the variant that a reset returns it to. Until then it may be a
    copy of another. With `reports_ground`, hits on sharp ground are searched for.
    """

    def __init__(
        self, world: World, fleet: list[RowVariant], count: int, reports_ground: bool
    ) -> None:
        self.world, self.fleet, self._reports_ground = world, fleet, reports_ground
        self.states = np.zeros((count, 0))
        self.low, self.high = np.zeros((2, count, len(fleet[0].low)))
        self.radii, self.gear_counts = np.zeros((count, 4)), np.zeros(count, int)
        self.as_gym = np.zeros(count, bool)
        self.variants = [fleet[row % len(fleet)] for row in range(count)]
        self.cars: list[Car] = []
        self._is_varied = np.zeros(count, bool)
        self._set_bases(fleet, np.arange(count) % len(fleet))
        self._lay_out(self._starts.shape[1])
        self.restart(np.arange(count))

    def bases(self, rows: Rows) -> list[RowVariant]:
        """Return the base of each of these rows."""
        return [self._bases[index] for index in self._base_of_row[rows].tolist()]

    def rebase(self, rows: Rows, bases: Sequence[RowVariant]) -> None:
        """Give rows new bases, and restart them."""
        distinct = {
            base: index for index, base in enumerate(dict.fromkeys(bases), len(self._bases))
        }
        base_of_row = self._base_of_row.copy()
        base_of_row[rows] = [distinct[base] for base in bases]
        in_use, base_of_row = np.unique(base_of_row, return_inverse=True)
        known = [*self._bases, *distinct]
        self._set_bases([known[index] for index in in_use], base_of_row)
        self._is_varied[rows] = True
        self.restart(rows)

    def restart(self, rows: Rows) -> None:
        """Return rows to their bases, at their own starts."""
        varied = rows[self._is_varied[rows]]
        for row, base in zip(varied.tolist(), self.bases(varied), strict=True):
            self._install(row, base)
        self._is_varied[varied] = False
        starts = self._starts[self._base_of_row[rows], : self.states.shape[1]]
        self.states[rows, : starts.shape[1]] = starts

    def restart_as(self, rows: Rows, variants: Sequence[RowVariant], columns: Columns) -> None:
        """Make rows copies of these variants, at the starts that `columns` give."""
        places: dict[RowVariant, list[int]] = {}
        for place, variant in enumerate(variants):
            places.setdefault(variant, []).append(place)
        fresh = [
            started(variant, {key: each[own] for key, each in columns.items()}, len(own))
            if columns
            else variant.car.memory
            for variant, own in places.items()
        ]
        for row, variant, base in zip(rows.tolist(), variants, self.bases(rows), strict=True):
            self._install(row, variant)
            self._is_varied[row] = variant is not base
        for own, states in zip(places.values(), fresh, strict=True):
            self.states[rows[own], : states.shape[-1]] = states

    def _set_bases(self, bases: list[RowVariant], base_of_row: Rows) -> None:
        self._bases, self._base_of_row = bases, base_of_row
        self._starts = np.zeros((len(bases), max(len(base.car.memory) for base in bases)))
        for base, start in zip(bases, self._starts, strict=True):
            start[: len(base.car.memory)] = base.car.memory

    def _lay_out(self, width: int) -> None:
        """Move all states into new rows of at least this width, and make the world's fleet anew."""
        before, self.states = self.states, _aligned_rows(len(self.states), width)
        self.cars = [self._copy(row) for row in range(len(before))]
        self.states[:, : before.shape[1]] = before
        self.world.replace_fleet(self.cars)
        for variant in dict.fromkeys(self.variants):
            self._watch_ground(variant)

    def _copy(self, row: int) -> Car:
        """Return a copy of a row's variant that keeps its state in that row."""
        variant = self.variants[row]
        self.low[row], self.high[row] = variant.low, variant.high
        self.radii[row], self.as_gym[row] = variant.car.params.tire.radius, variant.car.spec.as_gym
        self.gear_counts[row] = len(variant.car.spec.parts.drivetrain.gear_ratios)
        return variant.car.twin(f"{variant.car.name}[{row}]", self.states[row])

    def _install(self, row: int, variant: RowVariant) -> None:
        """Make a row a copy of a variant, and leave the other rows alone."""
        if variant is self.variants[row]:
            return
        if (width := len(variant.car.memory)) > self.states.shape[1]:
            self._lay_out(round(width * _GROWTH))
        world, self.variants[row] = self.world, variant
        car = self.cars[row] = self._copy(row)
        world.cars[car.name] = car
        if world.scenario.in_use:  # the safety signals have tables of their own
            world.fleet_changed()
        else:
            world.collisions.replace(row, car)
            world.stepper.replace(row, car)
        self._watch_ground(variant)

    def _watch_ground(self, variant: RowVariant) -> None:
        if self._reports_ground and variant.car.may_meet_sharp_ground:
            self._reports_ground = False
            self.world.search_every_leg()


def _aligned_rows(count: int, width: int) -> Doubles:
    """Return an array of zeros in which each row has cache lines of its own."""
    width += -width % _CACHE_LINE
    buffer = np.zeros(count * width + _CACHE_LINE)
    return buffer[-buffer.ctypes.data // 8 % _CACHE_LINE :][: count * width].reshape(count, width)
