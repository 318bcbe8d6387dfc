"""Drive one vehicle through the first stretch of a bag, outside of any world."""

from collections.abc import Iterable, Sequence

import numpy as np

from vdsim_ros.analysis.bags.lead_in import LeadIn
from vdsim_ros.analysis.bags.odometry import Sample
from vdsim_ros.analysis.bags.placement import Commands, Gearbox, place
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.actions import Action
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.commands import give
from vdsim_ros.spec.scene.keys import VehicleSpec


class StartTrial:
    """A vehicle that is given the bag's commands, and is compared with its odometry."""

    def __init__(self, spec: VehicleSpec, environment: Environment, lead_in: LeadIn) -> None:
        self.car = Car(spec, environment)
        self.lead_in = lead_in
        self.car.defers_notices = True  # so it logs no notices
        self.restart()

    def restart(self, added: Iterable[tuple[int, Action]] = ()) -> None:
        """Go back to the scene's start. `added` commands act before the bag's of the same tick."""
        self.car.reset()
        self._tick = 0
        self._commands = sorted([*added, *self.lead_in.commands], key=lambda each: each[0])

    def place(self, sample: Sample, commands: Commands, gearbox: Gearbox | None) -> None:
        """Put the vehicle into a sample's motion, and give it the bag's commands in force then."""
        self.restart()
        place(self.car, sample.motion, commands, gearbox)
        for action in self.lead_in.in_force(sample.tick):
            give(self.car, action.kind, action.values)
        self._tick = sample.tick

    def _advance_to(self, tick: int) -> None:
        self.car.advance(tick - self._tick)
        self._tick = tick

    def errors_at(self, sample: Sample) -> Doubles:
        """Drive on to the sample's tick, which must not be past, and return `Sample.errors`."""
        for tick, action in self._commands:
            if self._tick <= tick < sample.tick:
                self._advance_to(tick)
                give(self.car, action.kind, action.values)
        self._advance_to(sample.tick)
        return sample.errors(self.car)

    def errors_along(self, samples: Sequence[Sample]) -> Doubles:
        """Drive through the samples in turn, and return all their errors as one vector."""
        return np.concatenate([np.zeros(0), *map(self.errors_at, samples)])
