"""A variant: a vehicle of which any number of a batch's rows can be copies."""

from functools import cached_property

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.sim.batching.arguments import COMMAND_FIELDS
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.commands import bounds, give


class RowVariant:
    """A vehicle that has just been reset, made ready to take a batch's `commands`."""

    def __init__(self, car: Car, commands: tuple[str, ...]) -> None:
        car.check_copyable()
        if car.spec.driver is not None and commands:
            raise InputError(
                f"{car.name} has a scripted driver; take it out with settings={{'driver': None}}"
            )
        if "yaw_rate" in commands and not car.spec.parts.steering.skids:
            raise InputError(f"{car.name} steers its wheels, so command `steer` for `yaw_rate`")
        self.car, self._commands = car, commands
        self.prepare_commands(car)
        limits = [bounds(car, kind) for kind in commands for _ in range(COMMAND_FIELDS[kind][1])]
        self.low, self.high = np.reshape(limits, (-1, 2)).T

    def prepare_commands(self, car: Car) -> None:
        """Put a copy in its commands' mode, so that a step has only to write their values."""
        for kind in self._commands:
            give(car, kind, [0.0] * COMMAND_FIELDS[kind][1])
        car.expire_after(0.0)

    @cached_property
    def spare(self) -> Car:
        """A copy that is in no row. Starts are tried on it, so that `car` stays at its own."""
        return self.car.twin(self.car.name, np.zeros_like(self.car.memory))
