"""Calling a routine that is compiled apart from its callers.

Such a routine is compiled once for all the bodies, and only when a scene needs it. Its callers
read its address from a symbol, so it must be loaded before one of them reaches the call.
"""

from collections.abc import Callable
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic

from vdsim_ros.physics.jit.cache import EntryPoint
from vdsim_ros.physics.jit.numba_internals import address_of, emit_call
from vdsim_ros.physics.jit.records import Floats, Record


def _compiled_type(hint: Any) -> Any:
    """Return the numba type for a type annotation."""
    if hint == Floats:
        return types.CPointer(types.float32)
    if hint in (float, Any, bool):
        return types.boolean if hint is bool else types.float64
    if get_origin(hint) is tuple:
        return types.Tuple([_compiled_type(each) for each in get_args(hint)])
    if issubclass(hint, Record):
        return hint.NUMBA_TYPE
    fields = [_compiled_type(each) for each in get_type_hints(hint).values()]
    return types.BaseTuple.from_types(fields, hint)


class SeparateRoutine(EntryPoint):
    """A routine that is compiled apart from its callers, and returns a truth value.

    The types of its arguments follow from its annotations.
    """

    def __init__(self, function: Callable[..., bool], what: str) -> None:
        hints = [hint for name, hint in get_type_hints(function).items() if name != "return"]
        kinds = tuple(map(_compiled_type, hints))
        super().__init__(function, kinds, what)
        self._address = np.zeros(1, np.int64)
        symbol = f"vdsim{function.__name__}"
        binding.add_symbol(symbol, self._address.ctypes.data)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            module = builder.module
            slot = module.globals.get(symbol) or ir.GlobalVariable(module, ir.IntType(64), symbol)
            return emit_call(context, builder, builder.load(slot), types.boolean, kinds, values[0])

        def call(_: Any, arguments: Any) -> Any:
            return types.boolean(types.Tuple(kinds)), generate

        self.call: Callable[[tuple[Any, ...]], bool] = intrinsic(call)
        """Compiled code calls the routine through this, with a tuple of its arguments."""

    def load(self) -> Callable[..., Any]:
        """Load the routine, and store its address where its callers look for it."""
        dispatcher = super().load()
        self._address[0] = address_of(dispatcher)
        return dispatcher
