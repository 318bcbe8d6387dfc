"""Four wheels in one SIMD register: a numba type for LLVM's <4 x double>.

Physics written with these operators and functions runs unchanged in two ways: under numba on
`Lanes`, one vector instruction per operation, and in plain Python on floats or NumPy arrays of
any length. Compiled code may pass plain floats too.

There is no `+=`: on a NumPy array it would change the caller's value, and here it would not.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable
from numpy.typing import NDArray

from vdsim_ros.physics.jit.numba_internals import INNER_JIT_OPTIONS

Lanes: TypeAlias = NDArray[np.float64]
"""Four numbers, usually those of the wheels in the order fl, fr, rl, rr. Each is a lane."""
Real: TypeAlias = Any
"""A `Real` is `Lanes` or a float. A result is `Lanes` if any argument is."""

_Function = TypeVar("_Function", bound=Callable[..., Any])
_DOUBLE, _INDEX = ir.DoubleType(), ir.IntType(32)
_VECTOR = ir.VectorType(_DOUBLE, 4)


def inline(function: _Function) -> _Function:
    """Make a function callable from compiled code, and inline it into each caller."""
    return cast(_Function, register_jitable(forceinline=True, **INNER_JIT_OPTIONS)(function))


def routine(function: _Function) -> _Function:
    """Make a long or seldom run function callable from compiled code, without inlining it."""
    # Unless it is set here, a function inherits `forceinline` from its first caller.
    return cast(_Function, register_jitable(forceinline=False, **INNER_JIT_OPTIONS)(function))


class _Vector(types.Type):
    """numba's type for an LLVM vector of four elements."""

    def __init__(self, name: str, element: ir.Type) -> None:
        self.llvm = ir.VectorType(element, 4)
        super().__init__(name)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, kind.llvm)


LANES = _Vector("Lanes", _DOUBLE)
MASK = _Vector("LaneMask", ir.IntType(1))


def compiled_as(
    function: Any, arguments: list[Any], result: Callable[..., Any], emit: Callable[..., Any]
) -> None:
    """Tell numba how to compile calls of `function` whose arguments match one of the patterns.

    `result(*types)` returns the type of a call, and `emit(builder, *values)` generates its code.
    """
    # numba reads the typer's signature, so it cannot take *args.
    typers = (
        lambda a: result(a),
        lambda a, b: result(a, b),
        lambda a, b, c: result(a, b, c),
        lambda a, b, c, d: result(a, b, c, d),
    )
    type_callable(function)(lambda _: typers[len(arguments[0]) - 1])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def operand(kind: Any, value: Any) -> Any:
            number = isinstance(kind, types.Number)
            return context.cast(builder, value, kind, types.float64) if number else value

        return emit(builder, *map(operand, signature.args, values))

    for pattern in arguments:
        lower_builtin(function, *pattern)(lower)


def _shuffle(builder: Any, value: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(value, value, ir.VectorType(_INDEX, 4)(order))


def _widen(builder: Any, value: Any) -> Any:
    """Return a scalar as a vector of four copies, and anything else as it is."""
    if value.type != _DOUBLE:
        return value
    return _shuffle(builder, builder.insert_element(_VECTOR(None), value, _INDEX(0)), [0] * 4)


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Broadcast the floats among the operands if any operand is a vector."""

    def widened(builder: Any, *values: Any) -> Any:
        if any(isinstance(value.type, ir.VectorType) for value in values):
            values = tuple(_widen(builder, value) for value in values)
        return emit(builder, *values)

    return widened


def _operator(function: Any, emit: Callable[..., Any], result: Any = LANES, arity: int = 2) -> None:
    """Extend one of Python's operators to vectors, leaving its other uses alone."""
    mixed = [(_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)]
    compiled_as(
        function,
        mixed if arity == 2 else [(_Vector,)],
        lambda *kinds: result if {LANES, MASK} & set(kinds) else None,
        _lanewise(emit),
    )


def _primitive(emit: Callable[..., Any], result: Any = None) -> Callable[[_Function], _Function]:
    """Compile the decorated NumPy function to `emit`, for vectors and floats alike."""

    def register(function: _Function) -> _Function:
        compiled_as(
            function,
            [(types.Any,) * function.__code__.co_argcount],
            lambda *kinds: result or (LANES if {LANES, MASK} & set(kinds) else types.float64),
            _lanewise(emit),
        )
        return function

    return register


def _llvm(name: str) -> Callable[..., Any]:
    """Return the generator of a call to one of LLVM's intrinsic functions."""

    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        symbol = f"llvm.{name}.{'v4f64' if kind == _VECTOR else 'f64'}"
        prototype = ir.FunctionType(kind, [kind] * len(values))
        function = builder.module.globals.get(symbol) or ir.Function(
            builder.module, prototype, symbol
        )
        return builder.call(function, values)

    return emit


def _compare(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def _pick(symbol: str) -> Callable[..., Any]:
    """Return the generator of `a if a <symbol> b else b`."""
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


def _integer_like(like: Any, number: int) -> Any:
    """Return a 64-bit integer constant, as a vector if `like` is one."""
    word = ir.IntType(64)
    return ir.VectorType(word, 4)([number] * 4) if like.type == _VECTOR else word(number)


def _emit_exponent(builder: Any, a: Any) -> Any:
    biased = builder.lshr(builder.bitcast(a, _integer_like(a, 0).type), _integer_like(a, 52))
    return builder.sitofp(builder.sub(biased, _integer_like(a, 1023)), a.type)


def _emit_two_to(builder: Any, a: Any) -> Any:
    biased = builder.add(builder.fptosi(a, _integer_like(a, 0).type), _integer_like(a, 1023))
    return builder.bitcast(builder.shl(biased, _integer_like(a, 52)), a.type)


def _emit_pack(builder: Any, *values: Any) -> Any:
    vector = _VECTOR(None)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, _INDEX(lane))
    return vector


def _emit_bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(4)), ir.IntType(64))


_operator(operator.add, ir.IRBuilder.fadd)
_operator(operator.sub, ir.IRBuilder.fsub)
_operator(operator.mul, ir.IRBuilder.fmul)
_operator(operator.truediv, ir.IRBuilder.fdiv)
_operator(operator.lt, _compare("<"), MASK)
_operator(operator.le, _compare("<="), MASK)
_operator(operator.gt, _compare(">"), MASK)
_operator(operator.ge, _compare(">="), MASK)
_operator(operator.and_, ir.IRBuilder.and_, MASK)
_operator(operator.or_, ir.IRBuilder.or_, MASK)
_operator(operator.xor, ir.IRBuilder.xor, MASK)
_operator(operator.neg, ir.IRBuilder.fneg, arity=1)
_operator(abs, _llvm("fabs"), arity=1)
compiled_as(
    operator.getitem,
    [(_Vector, types.Integer)],
    lambda a, _: types.float64 if a == LANES else None,
    lambda builder, a, lane: builder.extract_element(a, builder.fptosi(lane, _INDEX)),
)


@_primitive(_llvm("sqrt"))
def sqrt(a: Real) -> Real:
    return np.sqrt(a)


@_primitive(_llvm("rint"))
def nearest(a: Real) -> Real:
    """Round to the nearest whole number, and a tie to the even one."""
    return np.rint(a)


@_primitive(_llvm("floor"))
def floor(a: Real) -> Real:
    return np.floor(a)


@_primitive(_llvm("copysign"))
def copysign(a: Real, b: Real) -> Real:
    return np.copysign(a, b)


@_primitive(_llvm("fmuladd"))
def multiply_add(a: Real, b: Real, c: Real) -> Real:
    """Return a·b + c, in one instruction where the processor has it."""
    return a * b + c


@_primitive(_pick(">"))
def maximum(a: Real, b: Real) -> Real:
    """Return the larger value, or `b` if `a` is NaN."""
    return np.where(a > b, a, b)


@_primitive(_pick("<"))
def minimum(a: Real, b: Real) -> Real:
    """Return the smaller value, or `b` if `a` is NaN."""
    return np.where(a < b, a, b)


@_primitive(ir.IRBuilder.select)
def where(mask: Any, a: Real, b: Real) -> Real:
    """Return `a` in the lanes where the mask is true, and `b` in the others."""
    return np.where(mask, a, b)


@_primitive(_emit_exponent)
def exponent(a: Real) -> Real:
    """Return floor(log2(a)) of a positive number."""
    return np.frexp(a)[1] - 1.0


@_primitive(_emit_two_to)
def two_to(a: Real) -> Real:
    """Return 2 to the power of a whole number."""
    return np.exp2(a)


@_primitive(_emit_pack, LANES)
def pack(fl: float, fr: float, rl: float, rr: float) -> Lanes:
    """Return four numbers as `Lanes`."""
    return np.array([fl, fr, rl, rr], dtype=np.float64)


@_primitive(_widen, LANES)
def broadcast(a: float) -> Lanes:
    """Return `Lanes` that has this number in every lane."""
    return np.full(4, a, dtype=np.float64)


@_primitive(lambda builder, a: _shuffle(builder, a, [1, 0, 3, 2]))
def partner(a: Lanes) -> Lanes:
    """Return the value at the other end of each wheel's axle."""
    return a[[1, 0, 3, 2]]


def lowest_bit(bits: int) -> int:
    """Return the position of the lowest bit that is set."""
    return (bits & -bits).bit_length() - 1


type_callable(lowest_bit)(lambda _: lambda bits: types.int64)
lower_builtin(lowest_bit, types.int64)(
    lambda context, builder, signature, values: builder.cttz(values[0], ir.IntType(1)(1))
)


@_primitive(_emit_bits, types.int64)
def lane_bits(mask: Any) -> int:
    """Return an integer whose bit n is set if lane n of the mask is true."""
    return int(np.dot(np.reshape(mask, (-1, 4)).any(axis=0), [1, 2, 4, 8]))


def _emit_any(builder: Any, mask: Any) -> Any:
    if not isinstance(mask.type, ir.VectorType):
        return mask
    return builder.icmp_unsigned("!=", _emit_bits(builder, mask), ir.IntType(64)(0))


@_primitive(_emit_any, types.boolean)
def any_lane(mask: Any) -> bool:
    """Tell whether any lane of the mask is true."""
    return bool(np.any(mask))


def _emit_all(builder: Any, mask: Any) -> Any:
    return builder.not_(_emit_any(builder, builder.not_(mask)))


@_primitive(_emit_all, types.boolean)
def all_lanes(mask: Any) -> bool:
    """Tell whether every lane of the mask is true."""
    return bool(np.all(mask))


@inline
def total(a: Lanes) -> float:
    """Return the sum of the lanes, axle by axle so that a mirrored car gives the same bits."""
    result: float = (a[0] + a[1]) + (a[2] + a[3])
    return result


@inline
def axle_sum(a: Lanes) -> Lanes:
    """Return for each wheel the sum over its axle."""
    return a + partner(a)


@inline
def least(a: Lanes) -> float:
    """Return the smallest of the four lanes."""
    result: float = minimum(minimum(a[0], a[1]), minimum(a[2], a[3]))
    return result


@inline
def greatest(a: Lanes) -> float:
    """Return the largest of the four lanes."""
    return -least(-a)


@inline
def clip(a: Real, low: Real, high: Real) -> Real:
    return minimum(maximum(a, low), high)


@inline
def by_wheel(fl: Lanes, fr: Lanes, rl: Lanes, rr: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Transpose four quantities of each wheel into `Lanes` of each quantity."""
    return (
        pack(fl[0], fr[0], rl[0], rr[0]),
        pack(fl[1], fr[1], rl[1], rr[1]),
        pack(fl[2], fr[2], rl[2], rr[2]),
        pack(fl[3], fr[3], rl[3], rr[3]),
    )
