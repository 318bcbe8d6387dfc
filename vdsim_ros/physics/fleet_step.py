"""One compiled call that steps many vehicles, so that Python is not entered for each of them.

The call gets a roster: a table with the addresses of each vehicle's arrays and of its body's entry
point. Since it calls the bodies by address, no body is compiled a second time.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from vdsim_ros.physics.body.spatial.kept_mobility import MOBILITY_SIZE
from vdsim_ros.physics.entry_points import ADVANCE
from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.numba_internals import address_of, array_at, emit_call
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.state import VehicleState

Roster: TypeAlias = NDArray[np.int64]
"""A roster has a row for each vehicle, with the columns below."""
DONE = 0
"""If a vehicle has diverged or has a new notice, this column gets its number of finite legs."""
UNREMARKABLE = -1
"""The column `DONE` has this value for every other vehicle."""
_NOTICES = 1  # the notices that have been reported already, as bits
_ENTRY = 2  # the address of the body's entry point
_PARAMS, _MEMORY, _TERRAIN, _CELLS, _TRACK = range(3, 13, 2)  # each is an address, then a length

_STATE_BYTES, _CACHE_LINE = 8 * (VehicleState.SIZE + MOBILITY_SIZE), 64
_FIT_THE_CACHE = 64  # vehicles; in a larger fleet, each one's state is loaded while another drives
_DOUBLES, _FLOATS = types.float64[::1], types.float32[::1]


def roster_row(body: Callable[..., int], arrays: Sequence[NDArray[Any]]) -> list[int]:
    """Return the row for a loaded entry point and its first arguments, which must outlive it."""
    places = (number for array in arrays for number in (array.ctypes.data, len(array)))
    return [UNREMARKABLE, 0, address_of(body), *places]


@intrinsic
def _call_body(_: Any, address: Any, arguments: Any) -> Any:
    """Call the body's entry point at an address, with a tuple of its arguments."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return emit_call(context, builder, values[0], types.int64, ADVANCE, values[1])

    return types.int64(address, types.Tuple(ADVANCE)), generate


@intrinsic
def _prefetch(_: Any, address: Any) -> Any:
    """Ask the processor to load the memory at an address into its cache, without waiting for it."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        prototype = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", (), prototype)
        to_read, into_second_level, as_data = word(0), word(2), word(1)
        builder.call(
            function, [builder.inttoptr(values[0], pointer), to_read, into_second_level, as_data]
        )
        return context.get_dummy_value()

    return types.none(address), generate


def _advance_roster(
    roster: Roster,
    logs: Doubles,
    trails: Doubles,
    legs: int,
    legs_per_tick: int,
    first: int,
    stride: int,
) -> int:
    """Step every `stride`th vehicle from `first` on, and count those whose `DONE` was set."""
    remarkable = 0
    for row in range(first, len(roster), stride):
        if len(roster) > _FIT_THE_CACHE and row + stride < len(roster):
            for offset in range(0, _STATE_BYTES, _CACHE_LINE):
                _prefetch(roster[row + stride, _MEMORY] + offset)
        memory = array_at(roster[row, _MEMORY], roster[row, _MEMORY + 1], _DOUBLES)
        arguments = (
            array_at(roster[row, _PARAMS], roster[row, _PARAMS + 1], _DOUBLES),
            memory,
            array_at(roster[row, _TERRAIN], roster[row, _TERRAIN + 1], _DOUBLES),
            array_at(roster[row, _CELLS], roster[row, _CELLS + 1], _FLOATS),
            array_at(roster[row, _TRACK], roster[row, _TRACK + 1], _DOUBLES),
            logs[row],
            trails[row],
            legs,
            legs_per_tick,
        )
        done = _call_body(roster[row, _ENTRY], arguments)
        notices = VehicleState(memory).notices
        if done < legs or notices & ~roster[row, _NOTICES]:
            roster[row, DONE] = done
            roster[row, _NOTICES] = roster[row, _NOTICES] | notices
            remarkable += 1
    return remarkable


_ARGUMENTS = (types.int64[:, ::1], *[types.float64[:, :, ::1]] * 2, *[types.int64] * 4)
ROSTER = EntryPoint(_advance_roster, _ARGUMENTS, "the loop over vehicles")
