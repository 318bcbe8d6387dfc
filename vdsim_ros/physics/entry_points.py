"""The functions through which Python steps one vehicle. There is one for each body.

They differ only in the body's module that they hand to `step.py`. Each is a function of its own
so that a body is compiled, and cached, only when a scene uses it. They take these arguments:

|Argument|Meaning|
|-|-|
|`params`, `memory`|The arrays of the vehicle's `VehicleParams` and `VehicleState`.|
|`terrain`, `cells`|The array of the `TerrainParams`, and the terrain's heights or triangles.|
|`track`|The array of the `TrackParams`.|
|`log`, `trail`, `legs`, `legs_per_tick`|See `advance_legs`.|
"""

from numba import types

from vdsim_ros.physics.body import gym, kinematic, planar
from vdsim_ros.physics.body.spatial import dynamics as spatial
from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.lanes import inline
from vdsim_ros.physics.jit.records import Doubles, Floats, pointer
from vdsim_ros.physics.params import Surroundings, TerrainParams, TrackParams, VehicleParams
from vdsim_ros.physics.state import VehicleState
from vdsim_ros.physics.step import advance_legs


@inline
def _surroundings(terrain: Doubles, cells: Floats, track: Doubles) -> Surroundings:
    return Surroundings(TerrainParams(terrain), pointer(cells), TrackParams(track))


def _advance_kinematic(
    params: Doubles,
    memory: Doubles,
    terrain: Doubles,
    cells: Floats,
    track: Doubles,
    log: Doubles,
    trail: Doubles,
    legs: int,
    legs_per_tick: int,
) -> int:
    vehicle, around = VehicleParams(params), _surroundings(terrain, cells, track)
    return advance_legs(
        kinematic, vehicle, VehicleState(memory), around, (log, trail), legs, legs_per_tick
    )


def _advance_planar(
    params: Doubles,
    memory: Doubles,
    terrain: Doubles,
    cells: Floats,
    track: Doubles,
    log: Doubles,
    trail: Doubles,
    legs: int,
    legs_per_tick: int,
) -> int:
    vehicle, around = VehicleParams(params), _surroundings(terrain, cells, track)
    return advance_legs(
        planar, vehicle, VehicleState(memory), around, (log, trail), legs, legs_per_tick
    )


def _advance_spatial(
    params: Doubles,
    memory: Doubles,
    terrain: Doubles,
    cells: Floats,
    track: Doubles,
    log: Doubles,
    trail: Doubles,
    legs: int,
    legs_per_tick: int,
) -> int:
    vehicle, around = VehicleParams(params), _surroundings(terrain, cells, track)
    return advance_legs(
        spatial, vehicle, VehicleState(memory), around, (log, trail), legs, legs_per_tick
    )


def _advance_gym(
    params: Doubles,
    memory: Doubles,
    terrain: Doubles,
    cells: Floats,
    track: Doubles,
    log: Doubles,
    trail: Doubles,
    legs: int,
    legs_per_tick: int,
) -> int:
    vehicle, around = VehicleParams(params), _surroundings(terrain, cells, track)
    return advance_legs(
        gym, vehicle, VehicleState(memory), around, (log, trail), legs, legs_per_tick
    )


_ARRAY, _CELLS, _ROWS = types.float64[::1], types.float32[::1], types.float64[:, ::1]
ADVANCE = (_ARRAY, _ARRAY, _ARRAY, _CELLS, _ARRAY, _ROWS, _ROWS, types.int64, types.int64)
"""The types of the arguments of each entry point."""

KINEMATIC = EntryPoint(_advance_kinematic, ADVANCE, "the kinematic body")
PLANAR = EntryPoint(_advance_planar, ADVANCE, "the planar body")
SPATIAL = EntryPoint(_advance_spatial, ADVANCE, "the spatial body")
GYM = EntryPoint(_advance_gym, ADVANCE, "the F1TENTH gym's car")
