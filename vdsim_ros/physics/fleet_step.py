"""One call that advances many vehicles, so that Python is not entered for each.

It reaches each vehicle's body by the address of its entry point, and so compiles no body again.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numba import types
from numba.core.typing import signature
from numba.extending import intrinsic
from numpy.typing import NDArray

from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.linking import address_of, emit_call
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.state import VehicleState
from vdsim_ros.physics.step import ADVANCE

Roster: TypeAlias = NDArray[np.int64]
"""A row per vehicle: these columns, then the address and the length of each of its arrays."""
DONE, _NOTICES, _ENTRY, _PARAMS, _MEMORY, _TERRAIN, _CELLS, _TRACK = 0, 1, 2, 3, 5, 7, 9, 11
UNREMARKABLE = -1
"""In `DONE`, unless a vehicle has failed or has a new notice: then its number of finite legs."""

_DOUBLES, _FLOATS = types.float64[::1], types.float32[::1]


def roster_row(body: Callable[..., int], arrays: Sequence[NDArray[Any]]) -> list[int]:
    """`arrays` are the first arguments of the loaded entry point `body`, and must outlive it."""
    places = (number for array in arrays for number in (array.ctypes.data, len(array)))
    return [UNREMARKABLE, 0, address_of(body), *places]


@intrinsic
def _array(_: Any, address: Any, length: Any, target: Any) -> Any:
    """numba's own `carray` needs its runtime, which the kernel does without."""
    kind = target.instance_type

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        from numba.np.arrayobj import populate_array  # slow, and needed only to compile

        array, size = context.make_array(kind)(context, builder), kind.dtype.bitwidth // 8
        data = builder.inttoptr(values[0], array.data.type)
        populate_array(array, data, [values[1]], [values[1].type(size)], size, None)
        return array._getvalue()

    return signature(kind, address, length, target), generate


@intrinsic
def _call_body(_: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return emit_call(context, builder, values[0], types.int64, ADVANCE, values[1])

    return types.int64(address, types.Tuple(ADVANCE)), generate


def _advance_roster(
    roster: Roster,
    logs: Doubles,
    trails: Doubles,
    legs: int,
    legs_per_tick: int,
    first: int,
    stride: int,
) -> int:
    """Advance every `stride`th vehicle. Returns the number of those that are remarkable."""
    remarkable = 0
    for at in range(first, len(roster), stride):
        memory = _array(roster[at, _MEMORY], roster[at, _MEMORY + 1], _DOUBLES)
        arguments = (
            _array(roster[at, _PARAMS], roster[at, _PARAMS + 1], _DOUBLES),
            memory,
            _array(roster[at, _TERRAIN], roster[at, _TERRAIN + 1], _DOUBLES),
            _array(roster[at, _CELLS], roster[at, _CELLS + 1], _FLOATS),
            _array(roster[at, _TRACK], roster[at, _TRACK + 1], _DOUBLES),
            logs[at],
            trails[at],
            legs,
            legs_per_tick,
        )
        done, notices = _call_body(roster[at, _ENTRY], arguments), VehicleState(memory).notices
        if done < legs or notices & ~roster[at, _NOTICES]:
            roster[at, DONE], roster[at, _NOTICES] = done, roster[at, _NOTICES] | notices
            remarkable += 1
    return remarkable


_ARGUMENTS = (types.int64[:, ::1], *[types.float64[:, :, ::1]] * 2, *[types.int64] * 4)
ROSTER = EntryPoint(_advance_roster, _ARGUMENTS, "the loop over vehicles")
