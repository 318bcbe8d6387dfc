"""Calling the quasi-steady lap solver."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.lap import GEAR, LAP, LIMIT, SQUARED, LapOptions
from vdsim_ros.physics.params import VehicleParams

LIMITS = ("cornering", "traction", "power", "braking grip", "brakes", "top speed")


@dataclass(frozen=True)
class Road:
    """Values at each point, or one for all. A closed road's last point repeats its first."""

    stations: Doubles
    """Distance along the road."""
    curvature: Doubles
    closed: bool
    grade: Doubles | float = 0.0
    bank: Doubles | float = 0.0
    """Rise per metre to the left."""
    dip: Doubles | float = 0.0
    """Vertical curvature; negative over a crest."""
    mu: Doubles | float = 1.0
    """Scales the tires' friction."""
    max_speed: Doubles | float = math.inf


@dataclass(frozen=True)
class Lap:
    """Values at each point of a road."""

    stations: Doubles
    speed: Doubles
    limit: NDArray[np.intp]
    """An index into `LIMITS`."""
    gear: NDArray[np.intp]

    @property
    def times(self) -> Doubles:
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
    """With no `start_speed`, a flying lap. `vehicle` is a record from `packed_parts`."""
    options = LapOptions()
    options.closed = road.closed and start_speed is None
    options.first, options.last = math.inf if start_speed is None else start_speed**2, end_speed**2
    options.all_wheels_drive, options.ideal_brakes = all_wheels_drive, ideal_brakes
    lengths = np.diff(road.stations, append=road.stations[-1])
    columns = lengths, road.curvature, road.grade, road.bank, road.dip, road.mu, road.max_speed**2
    table, out = np.column_stack(np.broadcast_arrays(*columns)), np.empty((len(lengths), 3))
    LAP.load()(vehicle.array, options.array, table, out)
    limit, gear = out[:, LIMIT].astype(np.intp), out[:, GEAR].astype(np.intp)
    return Lap(road.stations, np.sqrt(out[:, SQUARED]), limit, gear)
