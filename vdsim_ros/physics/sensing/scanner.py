"""A scanner on a vehicle: where its fan of beams lies, and the scans of many vehicles at once."""

import math

import numpy as np
from numba import types
from numpy.typing import NDArray

from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.lanes import Lanes, inline, minimum, routine, sqrt, total, where
from vdsim_ros.physics.jit.records import Doubles, Floats, Record
from vdsim_ros.physics.numerics.vectors import apply, rotation_matrix
from vdsim_ros.physics.sensing.range_noise import add_range_noise
from vdsim_ros.physics.sensing.ray_cast import Fan, scan_standing
from vdsim_ros.physics.sensing.shapes import CLEARANCE, Clearance, ObstacleParams, Shapes
from vdsim_ros.physics.state import VehicleState

ROW, KEY, TICK = range(3)
"""These are the columns of a request for a scan: the vehicle, and the key and tick of its noise."""


class ScannerParams(Record):
    """How a scanner is mounted. The lanes of a vector are x, y, z in body axes, and one unused."""

    position: Lanes  # m, from the middle of the rear axle
    forward: Lanes  # its x axis
    up: Lanes  # its z axis
    first: float  # rad, the first beam's angle from its x axis, anticlockwise about its z axis
    increment: float  # rad, from one beam to the next
    range: float  # m


@inline
def _aim(scanner: ScannerParams, state: VehicleState, fan: Fan) -> None:
    """Set a fan to the scanner's beams in plan view, at the vehicle's latest outputs."""
    turn, body = state.outputs.frames.orientation, state.outputs.body
    turn = turn / sqrt(total(turn * turn))
    to_map = rotation_matrix(turn[0], turn[1], turn[2], turn[3])
    position, forward, up = scanner.position, scanner.forward, scanner.up
    x, y, _ = apply(to_map, (position[0], position[1], position[2]))
    ahead = apply(to_map, (forward[0], forward[1], forward[2]))
    upright = math.copysign(1.0, apply(to_map, (up[0], up[1], up[2]))[2])
    fan.x, fan.y, fan.range = body.x + x, body.y + y, scanner.range
    fan.first = math.atan2(ahead[1], ahead[0]) + upright * scanner.first
    fan.increment = upright * scanner.increment


def _aim_fan(scanner: Doubles, memory: Doubles, fan: Doubles) -> None:
    """Aim one vehicle's fan. The arrays are of a `ScannerParams`, a `VehicleState` and a `Fan`."""
    _aim(ScannerParams(scanner), VehicleState(memory), Fan(fan))


@routine
def _scan_vehicle(
    params: Doubles,
    clearance: Clearance,
    edges: Doubles,
    scanner: Doubles,
    noise: float,
    states: Doubles,
    request: NDArray[np.int64],
    ranges: Doubles,
) -> None:
    fan = Fan()
    _aim(ScannerParams(scanner), VehicleState(states[request[ROW]]), fan)
    scan_standing(ObstacleParams(params), clearance, Shapes(edges), fan, ranges)
    if noise > 0.0:
        add_range_noise(ranges, noise, request[KEY], request[TICK])


def _scan_vehicles(
    params: Doubles,
    clearance: Clearance,
    edges: Doubles,
    scanner: Doubles,
    noise: float,
    states: Doubles,
    requests: NDArray[np.int64],
    ranges: Doubles,
) -> None:
    """Fill a row of `ranges` for each request, with the noisy distances to all that stands still.

    Each row of `states` is a `VehicleState`. The first three arguments are those of `SCAN`, and as
    there the number of beams is a multiple of four.
    """
    for row in range(len(requests)):
        _scan_vehicle(params, clearance, edges, scanner, noise, states, requests[row], ranges[row])


def _scan_as_shares(
    params: Doubles,
    clearance: Clearance,
    edges: Doubles,
    scanner: Doubles,
    noise: float,
    states: Doubles,
    requests: NDArray[np.int64],
    shares: Floats,
    beams: int,
    nearest: float,
    too_near: float,
    ranges: Doubles,
) -> None:
    """Scan as `SCAN_VEHICLES` does, and end each row of `shares` with `beams` shares of the range.

    A distance below `nearest` counts as `too_near`. `ranges` is room for one scan.
    """
    reach, skipped = ScannerParams(scanner).range, shares.shape[1] - beams
    for row in range(len(requests)):
        _scan_vehicle(params, clearance, edges, scanner, noise, states, requests[row], ranges)
        for beam in range(beams):
            distance = where(ranges[beam] < nearest, too_near, minimum(ranges[beam], reach))
            shares[row, np.uint64(skipped + beam)] = np.float32(distance) / np.float32(reach)


_ARRAY, _TABLE = types.float64[::1], types.float64[:, ::1]
_SCANS = (_ARRAY, CLEARANCE, _ARRAY, _ARRAY, types.float64, _TABLE, types.int64[:, ::1])
AIM_FAN = EntryPoint(_aim_fan, (_ARRAY, _ARRAY, _ARRAY), "the aim of a scanner")
SCAN_VEHICLES = EntryPoint(_scan_vehicles, (*_SCANS, _TABLE), "the scans of a batch")
SCAN_AS_SHARES = EntryPoint(
    _scan_as_shares,
    (*_SCANS, types.float32[:, ::1], types.int64, types.float64, types.float64, _ARRAY),
    "the scans of an environment",
)
