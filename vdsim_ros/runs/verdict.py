"""Whether a run has passed: its expectations, and what else can fail it."""

from typing import Any

import numpy as np

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs.checks import SLACK, Check, Columns, Outcome, check_for
from vdsim_ros.runs.junit import junit as junit
from vdsim_ros.sim.simulation import whole_ticks
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.halts import Halt
from vdsim_ros.sim.world import World


class Judge:
    """Where ticks are long, it takes a row for each leg from the world in place of `add`'s."""

    def __init__(self, world: World) -> None:
        self._world, self._cars = world, dict(world.cars)
        self.checks: dict[str, list[Check]] = {}
        for each in world.scene.expect:
            signals = world.cars[each.vehicle].signals
            self.checks.setdefault(each.vehicle, []).append(check_for(each, signals))
        self.others: list[Outcome] = []
        """Outcomes that are not about signals, such as that of a test's own command."""
        self._watched: set[str] = set()
        if self.checks and world.scene.clock.has_long_ticks:
            world.watch(self._see_legs)

    def add(self, name: str, rows: Doubles) -> None:
        if name in self.checks and name not in self._watched:
            self._see(name, dict(zip(self._cars[name].signals, rows.T, strict=True)))

    def _see_legs(self, car: Car, rows: Doubles) -> None:
        """A signal that a reconfigured vehicle has lost is 0, as in its log."""
        if car.name in self.checks:
            self._watched.add(car.name)
            columns = dict.fromkeys(self._cars[car.name].signals, np.zeros(len(rows)))
            self._see(car.name, columns | dict(zip(car.signals, rows.T, strict=True)))

    def _see(self, name: str, columns: Columns) -> None:
        clock, latest = self._world.scene.clock, columns["t"][-1]
        halts = [halt for halt in self._world.halts_of(name) if not self._overtime(halt.t)]
        if (late := self._overtime(columns["t"])).any():
            columns = {key: each[~late] for key, each in columns.items()}
        for check in self.checks[name]:
            for halt in halts:
                check.see_halt(halt)
            if not late.all():
                check.add(columns)
            if clock.duration and latest + SLACK >= self._last_tick_time(clock.duration):
                check.see_time(clock.duration)

    def _last_tick_time(self, duration: float) -> float:
        clock = self._world.scene.clock
        return whole_ticks(clock.covering(duration) * clock.rate) / clock.rate

    def _overtime(self, times: Any) -> Any:
        """Tell which times lie between the duration and the end of the tick that covers it."""
        duration = self._world.scene.clock.duration or 0.0
        return (times > duration + SLACK) & (times <= self._last_tick_time(duration) + SLACK)

    def _unexpected_halts(self) -> list[Halt]:
        return [
            halt
            for halt in self._world.halts
            if not self._overtime(halt.t)
            and not any(check.expects(halt) for check in self.checks.get(halt.vehicle, []))
        ]

    @property
    def decided(self) -> bool:
        """A check has failed, or all that can be decided on the way have been."""
        if self._unexpected_halts():
            return True
        checks = [check for group in self.checks.values() for check in group]
        early = [check.outcome for check in checks if check.can_end_early]
        failed = any(check.outcome and not check.outcome.passed for check in checks)
        return failed or (bool(early) and all(early))

    def outcomes(self, cut_short: bool) -> list[Outcome]:
        world, outcomes = self._world, list(self.others)
        hit = None if world.ended and self._overtime(world.ended.t) else world.ended
        if hit:
            outcomes.append(Outcome("no collision", hit.vehicle, False, hit.text))
        outcomes += [
            Outcome("is not halted", halt.vehicle, False, halt.text)
            for halt in self._unexpected_halts()
        ]
        for name, checks in self.checks.items():
            lost = name not in world.cars
            outcomes += [check.end(world.time, cut_short or lost or bool(hit)) for check in checks]
        for name, car in self._cars.items() if self.checks else ():
            if car.spec.driver is None and name not in world.commanded:
                outcomes.append(Outcome("gets a command", name, False, "it never got one"))
        return outcomes
