"""The white noise of a scan's ranges, which depends only on a key, the tick and the beam.

Random bits come from SplitMix64 (Steele, Lea and Flood), whose nth number needs no earlier one.
The Box-Muller transform turns each 64 of them into two Gaussian numbers, which end at 6.8 standard
deviations.
"""

import math

from numba import types
from numpy import uint64

from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.lanes import inline, maximum, routine, sqrt
from vdsim_ros.physics.jit.records import Doubles, Record, doubles
from vdsim_ros.physics.numerics.elementary import cos_sin_within_turn, log

_GAMMA = uint64(0x9E3779B97F4A7C15)
_FIRST_FACTOR, _SECOND_FACTOR = uint64(0xBF58476D1CE4E5B9), uint64(0x94D049BB133111EB)
_LOW_HALF, _PER_HALF = uint64(2**32 - 1), 2.0**-32
_PAIRS = 64  # so many pairs of numbers are drawn in one go


class _Draws(Record, spare=2 * _PAIRS):
    """Room for the first number of each pair, and then for the second."""


@inline
def _split_mix(seed: uint64, index: int) -> uint64:
    """Return the number at an index in the sequence of a seed."""
    bits = seed + uint64(index + 1) * _GAMMA
    bits = (bits ^ (bits >> uint64(30))) * _FIRST_FACTOR
    bits = (bits ^ (bits >> uint64(27))) * _SECOND_FACTOR
    return bits ^ (bits >> uint64(31))


@routine
def add_range_noise(ranges: Doubles, deviation: float, key: int, tick: int) -> None:
    """Add a Gaussian error to each range. `key` is any 64 bits that stand for the sensor."""
    seed, room = _split_mix(uint64(key), tick), _Draws()
    one, other, both = doubles(room, 0), doubles(room, _PAIRS), doubles(room, 0)
    for first in range(0, len(ranges), 2 * _PAIRS):
        for pair in range(_PAIRS):
            bits = _split_mix(seed, first + pair)
            one[pair] = (int(bits >> uint64(32)) + 0.5) * _PER_HALF
            other[pair] = (int(bits & _LOW_HALF) + 0.5) * _PER_HALF
        for pair in range(_PAIRS):  # the compiler gives plain loops its widest vectors
            one[pair] = sqrt(maximum(-2.0 * log(one[pair]), 0.0))
        for pair in range(_PAIRS):
            radius = deviation * one[pair]
            c, s = cos_sin_within_turn(math.tau * (other[pair] - 0.5))
            one[pair], other[pair] = -radius * c, -radius * s
        for beam in range(min(2 * _PAIRS, len(ranges) - first)):
            ranges[uint64(first + beam)] += both[beam]


def _add_range_noise(ranges: Doubles, deviation: float, key: int, tick: int) -> None:
    add_range_noise(ranges, deviation, key, tick)


_ARGUMENTS = (types.float64[::1], types.float64, types.int64, types.int64)
RANGE_NOISE = EntryPoint(_add_range_noise, _ARGUMENTS, "the noise of ranges")
