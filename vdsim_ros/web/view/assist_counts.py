"""The count of the ticks in which each assist has acted, from which a page lights its lamps."""

from collections.abc import Iterable

import numpy as np

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.vehicle.car import Car

_NEVER = [0, 0, 0]


class AssistCounts:
    """The ticks in which each vehicle's ABS, traction control and stability control have acted.

    A page gets far fewer frames than there are ticks. The counts only ever grow, also through a
    reset, so a change between two frames shows an intervention however short it was.
    """

    def __init__(self) -> None:
        self._counts: dict[str, list[int]] = {}

    def add(self, car: Car, rows: Doubles) -> None:
        """Count the next rows of a vehicle's signals."""
        first = car.signals.index("abs_active")
        if (flags := rows[:, first : first + len(_NEVER)]).any():
            self._counts[car.name] = (np.count_nonzero(flags, axis=0) + self.of(car)).tolist()

    def add_present(self, cars: Iterable[Car]) -> None:
        """Count the tick that these vehicles have just taken."""
        for car in cars:
            if car.params.assists.enabled:
                self.add(car, car.row()[None])

    def of(self, car: Car) -> list[int]:
        """Return a vehicle's three counts. Another thread may call this."""
        return self._counts.get(car.name, _NEVER)
