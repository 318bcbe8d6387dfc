"""The entry point through which Python samples the ground at any number of points."""

import math

from numba import types

from vdsim_ros.physics.ground.heights import ground_at
from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.lanes import where
from vdsim_ros.physics.jit.records import Doubles, Floats, load, pointer, store
from vdsim_ros.physics.params import TerrainParams


def _sample_ground(terrain: Doubles, cells: Floats, x: Doubles, y: Doubles, below: Doubles) -> None:
    """Overwrite `x` with the heights and `y` with the friction, both NaN over holes.

    The arrays' length must be a multiple of four. On a mesh or a road, the highest storey under
    each point's height in `below` counts.
    """
    for first in range(0, len(x), 4):
        east, north, top = load(x, first), load(y, first), load(below, first)
        ground = ground_at(TerrainParams(terrain), pointer(cells), east, north, top, 0.0)
        hole = where(ground.valid > 0.0, 0.0, math.nan)
        store(x, first, ground.height + hole)
        store(y, first, ground.mu + hole)


_ARRAY, _CELLS = types.float64[::1], types.float32[::1]
GROUND = EntryPoint(_sample_ground, (_ARRAY, _CELLS, _ARRAY, _ARRAY, _ARRAY), "the ground query")
