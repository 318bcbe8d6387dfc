"""Vehicles that the simulator has stopped for good, because it could not go on with them."""

import math
from dataclasses import dataclass

from vdsim_ros.physics.body.spatial.body_contact import UPRIGHT
from vdsim_ros.physics.state import FELL, HIT_STEP, TIPPED
from vdsim_ros.sim.vehicle.car import Car

_WORDS = {"tipped": "tipped over", "fallen": "fell off the terrain", "grounded": "ran aground"}


@dataclass(frozen=True)
class Halt:
    """When, where and how a vehicle was halted. `t` is in s, and `x` and `y` are in the map."""

    vehicle: str
    how: str
    """This is `tipped`, `fallen` or `grounded`."""
    collided: bool
    """This is true if the ground had met the vehicle's body or blocked a wheel."""
    t: float
    x: float
    y: float

    @property
    def text(self) -> str:
        """Return the halt as a clause for a message about the vehicle."""
        place = f"at t = {self.t:g} s, at ({self.x:.2f}, {self.y:.2f})"
        return f"it {_WORDS[self.how]} and was halted {place}"


def halt_of(car: Car) -> Halt | None:
    """Return a vehicle's halt, or None if it was not halted.

    This reads only the outputs, which the world has even of a vehicle in another process.
    """
    leg, body = car.state.outputs.leg, car.state.outputs.body
    if leg.halted not in (TIPPED, FELL, HIT_STEP):
        return None
    upright = math.cos(body.roll) * math.cos(body.pitch) >= UPRIGHT
    how = "tipped" if leg.halted == TIPPED and not upright else "grounded"
    how = "fallen" if leg.halted == FELL else how
    return Halt(car.name, how, leg.struck > 0, leg.halted_at, leg.end.x, leg.end.y)
