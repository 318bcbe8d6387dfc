"""The Python interface of the quasi-steady lap solver, which is `physics/lap.py`."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.lap import GEAR, LAP, LIMIT, SQUARED, LapOptions
from vdsim_ros.physics.params import VehicleParams

LIMITS = ("cornering", "traction", "power", "braking grip", "brakes", "top speed")
"""The names of what can limit the speed, in the order of the kernel's codes."""


@dataclass(frozen=True)
class Road:
    """A road for the lap solver, with a value at each point or one value for all.

    A closed road's last point repeats its first.
    """

    stations: Doubles
    """The distance along the road, in m."""
    curvature: Doubles
    """The curvature in 1/m, positive to the left."""
    closed: bool
    grade: Doubles | float = 0.0
    """The rise per metre ahead."""
    bank: Doubles | float = 0.0
    """The rise per metre to the left."""
    dip: Doubles | float = 0.0
    """The vertical curvature in 1/m, which is negative over a crest."""
    mu: Doubles | float = 1.0
    """The factor on the tires' friction."""
    max_speed: Doubles | float = math.inf
    """A speed limit, in m/s."""


@dataclass(frozen=True)
class Lap:
    """A solved lap: the speed in m/s, its limit and the gear at each point of a road."""

    stations: Doubles
    speed: Doubles
    limit: NDArray[np.intp]
    """What limits the speed, as an index into `LIMITS`."""
    gear: NDArray[np.intp]

    @property
    def times(self) -> Doubles:
        """Return the time in s at which each point is reached."""
        mean = np.maximum((self.speed[1:] + self.speed[:-1]) / 2, 1e-9)
        return np.concatenate([[0.0], np.cumsum(np.diff(self.stations) / mean)])


def solve_lap(
    vehicle: VehicleParams,
    road: Road,
    start_speed: float | None = None,
    end_speed: float = math.inf,
    all_wheels_drive: bool = False,
    ideal_brakes: bool = False,
) -> Lap:
    """Return the fastest speeds along a road. `vehicle` is a record from `packed_parts`.

    With no `start_speed`, a closed road gets a flying lap and an open one starts as fast as it can.
    With `all_wheels_drive` the whole vehicle's grip drives, and with `ideal_brakes` it brakes,
    whatever the brakes' balance and torque.
    """
    options = LapOptions()
    options.closed = road.closed and start_speed is None
    options.first = math.inf if start_speed is None else start_speed**2
    options.last = end_speed**2
    options.all_wheels_drive, options.ideal_brakes = all_wheels_drive, ideal_brakes
    lengths = np.diff(road.stations, append=road.stations[-1])
    columns = lengths, road.curvature, road.grade, road.bank, road.dip, road.mu, road.max_speed**2
    table, out = np.column_stack(np.broadcast_arrays(*columns)), np.empty((len(lengths), 3))
    LAP.load()(vehicle.array, options.array, table, out)
    limit, gear = out[:, LIMIT].astype(np.intp), out[:, GEAR].astype(np.intp)
    return Lap(road.stations, np.sqrt(out[:, SQUARED]), limit, gear)
