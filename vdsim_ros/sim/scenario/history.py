"""What conditions are judged on: the vehicles and the actors over some consecutive ticks."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.sensing.objects import YAW, X, Y, Z
from vdsim_ros.physics.traffic.actor_state import LATERAL_CHANGE, SPEED_CHANGE
from vdsim_ros.physics.transition import is_under_way
from vdsim_ros.sim.traffic.actor_set import ACTOR_SIGNALS, ActorSet
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.script_changes import script_time

_SPEED_SLACK, _SPEED_SHARE = 0.1, 0.01  # a speed within the greater of these counts as reached


class TickHistory:
    """Some ticks that have just been taken, of which the last is the present.

    `logs` has each vehicle's rows of signals, and `actor_rows` each tick's signals of every actor.
    `table` is the object table, of which only the sizes are read.
    """

    def __init__(
        self,
        times: Doubles,
        cars: Sequence[Car],
        logs: Doubles,
        actors: ActorSet,
        actor_rows: Doubles,
        table: Doubles,
    ) -> None:
        self.times = times
        self._cars, self._logs, self._table = cars, logs, table
        self._actors, self._actor_rows = actors, actor_rows
        self.observations: dict[str, Any] = {}
        """What a story's conditions have worked out about each entity, to be shared among them."""

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def _vehicles(self) -> dict[str, int]:
        return {car.name: index for index, car in enumerate(self._cars)}

    def signal(self, who: str, name: str) -> Doubles:
        """Return a signal at each tick. It is NaN if `who` is not present or lacks the signal."""
        if who in self._actors and name in ACTOR_SIGNALS:
            return self._actor_rows[:, self._actors.row(who), ACTOR_SIGNALS.index(name)]
        index = self._vehicles.get(who)
        if index is not None and name in self._cars[index].signals:
            return self._logs[index, :, self._cars[index].signals.index(name)]
        return np.full(len(self), np.nan)

    def table_rows(self, who: str) -> Doubles | None:
        """Return the size and pose of `who` as a row of the object table for each tick, or None."""
        index = (
            len(self._cars) + self._actors.row(who)
            if who in self._actors
            else self._vehicles.get(who)
        )
        if index is None:
            return None
        rows = np.tile(self._table[index], (len(self), 1))
        for column, name in ((X, "x"), (Y, "y"), (Z, "z"), (YAW, "yaw")):
            rows[:, column] = self.signal(who, name)
        return rows

    def is_changing(self, who: str, changes: int) -> NDArray[np.bool_]:
        """Tell at each tick whether `who` is in one of some changes, given as the kernel's bits.

        A change of speed lasts until its time is up and the speed has been reached, too.
        """
        if (index := self._vehicles.get(who)) is not None:
            car = self._cars[index]
            driver, times = car.state.driver, script_time(car) + self.times - self.times[-1]
            under_way = SPEED_CHANGE * is_under_way(driver.speed, times)
            under_way = under_way + LATERAL_CHANGE * is_under_way(driver.offset, times)
            speed, target = self.signal(who, "vx"), driver.speed.target
        elif who in self._actors:
            under_way = self.signal(who, "changing").astype(int)
            speed, target = self.signal(who, "speed"), self._actors.state(who).speed.target
        else:
            return np.zeros(len(self), bool)
        is_short = np.abs(speed - target) > max(_SPEED_SLACK, _SPEED_SHARE * abs(target))
        return np.asarray((under_way | SPEED_CHANGE * is_short) & changes != 0)
