"""Named fields over a flat array of doubles, the same in Python and in compiled code.

A subclass of `Record` declares fields of type `float`, `int`, `Lanes` or another record.
`Subclass(array)` then reads and writes the array in place; compiled, it is a bare pointer.
Data of variable length follows the record in the same array, and a `Table` field finds it.
In compiled code `Subclass()` is a record on the stack, whose fields have no values yet.
"""

import inspect
from collections.abc import Iterable
from typing import Any, ClassVar, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, overload, type_callable
from numpy.typing import ArrayLike, NDArray

from vdsim_ros.physics.jit.lanes import LANES, Lanes, inline
from vdsim_ros.physics.jit.numba_internals import RecordType

Doubles: TypeAlias = NDArray[np.float64]
Floats: TypeAlias = NDArray[np.float32]

_CACHE_LINE = 8  # doubles


@intrinsic
def _as_pointer(_: Any, array: Any, target: Any) -> Any:
    """Return the first element of an array, or a pointer's target, as a record or a pointer."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = values[0]
        if isinstance(array, types.Array):
            data = context.make_array(array)(context, builder, data).data
        return builder.bitcast(data, context.get_value_type(signature.return_type))

    return target.instance_type(array, target), generate


@intrinsic
def _on_stack(_: Any, target: Any) -> Any:
    """Return a record that lasts until the calling function returns."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.goto_entry_block():  # not `alloca_once`, which would fill it with zeros
            buffer = builder.alloca(ir.ArrayType(ir.DoubleType(), signature.return_type.size // 8))
        return builder.bitcast(buffer, context.get_value_type(signature.return_type))

    return target.instance_type(target), generate


def _accessor(kind: Any, offset: int) -> property:
    """Return the property through which Python reads and writes a field."""

    def get(record: "Record") -> Any:
        index = record.base + offset
        if kind is float:
            return float(record.array[index])
        if kind is int:
            return int(record.array.view(np.int64)[index])
        return record.array[index : index + 4] if kind == Lanes else kind(record.array, index)

    def put(record: "Record", value: Any) -> None:
        index = record.base + offset
        if kind is int:
            record.array.view(np.int64)[index] = value
        elif kind is float:
            record.array[index] = value
        else:
            record.array[index : index + 4] = value

    return property(get, put if kind in (float, int, Lanes) else None)


class Record:
    """The base of all records. An instance is a view of `array` from the index `base` on."""

    __slots__ = ("array", "base")
    SIZE: ClassVar[int]
    """The size of the record, in doubles."""
    FIELDS: ClassVar[dict[str, tuple[Any, int]]]
    """The type of each field, and its offset in doubles."""
    NUMBA_TYPE: ClassVar[Any]

    def __init__(self, array: Doubles | None = None, base: int = 0) -> None:
        self.array = np.zeros(self.SIZE) if array is None else array
        self.base = base

    def __init_subclass__(cls, spare: int = 0) -> None:
        """Lay out the fields, and make the class known to numba.

        `spare` is a number of doubles that follow the fields, for `doubles` to reach.
        """
        plain = {float: (types.float64, 1), int: (types.int64, 1), Lanes: (LANES, 4)}
        cls.SIZE, cls.FIELDS, members = 0, {}, []
        for name, kind in inspect.get_annotations(cls).items():
            numba_type, size = plain.get(kind) or (kind.NUMBA_TYPE, kind.SIZE)
            members.append((name, {"type": numba_type, "offset": 8 * cls.SIZE}))
            setattr(cls, name, _accessor(kind, cls.SIZE))
            cls.FIELDS[name] = kind, cls.SIZE
            cls.SIZE += size
        cls.SIZE += spare
        cls.NUMBA_TYPE = target = RecordType(cls.__name__, members, 8 * cls.SIZE)
        overload(cls)(lambda array: lambda array: _as_pointer(array, target))
        overload(cls)(lambda: lambda: _on_stack(target))

    def __setattr__(self, name: str, value: Any) -> None:
        if not hasattr(type(self), name):  # a misspelt field must not pass unnoticed
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")
        super().__setattr__(name, value)


class Table(Record):
    """The place of a table: it has `count` rows, and starts `offset` doubles after this record."""

    offset: int
    count: int


def with_tables(record: Record, tables: Iterable[tuple[Table, ArrayLike]]) -> Doubles:
    """Return a new array, on cache lines of its own, that holds a record and then its tables."""
    parts = [record.array]
    for table, values in tables:
        content = np.asarray(values, dtype=np.float64)
        table.offset, table.count = sum(map(len, parts)) - table.base, len(content)
        parts.append(content.ravel())
    size = sum(map(len, parts))
    buffer = np.zeros(size + 2 * _CACHE_LINE)
    start = -buffer.ctypes.data // 8 % _CACHE_LINE
    return np.concatenate(parts, out=buffer[start : start + size])


def doubles(record: Record, offset: int) -> Doubles:
    """Return the numbers that start `offset` doubles into a record."""
    return record.array[record.base + offset :]


def pointer(array: Floats | Doubles) -> Floats:
    """Return an array's memory as floats without a shape, which compiled code passes faster."""
    return array.view(np.float32)


def _emit_doubles(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    offset = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(values[0], ir.DoubleType().as_pointer()), [offset])


type_callable(doubles)(lambda _: lambda record, offset: types.CPointer(types.float64))
lower_builtin(doubles, types.Record, types.Integer)(_emit_doubles)
_FLOAT_POINTER = types.CPointer(types.float32)
overload(pointer)(lambda array: lambda array: _as_pointer(array, _FLOAT_POINTER))


@inline
def rows(table: Table) -> Doubles:
    """Return a table's numbers, row after row."""
    return doubles(table, table.offset)


def load(values: Doubles | Floats, start: int) -> Lanes:
    """Return the four consecutive numbers from `start` on, as `Lanes`."""
    return np.array(values[start : start + 4], dtype=np.float64)


def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (kind, index), (data, start) = signature.args, values
    if isinstance(kind, types.Array):
        data = context.make_array(kind)(context, builder, data).data
    first = builder.gep(data, [context.cast(builder, start, index, types.intp)])
    stored = ir.VectorType(context.get_value_type(kind.dtype), 4)
    four = builder.load(builder.bitcast(first, stored.as_pointer()), align=4)
    return four if kind.dtype == types.float64 else builder.fpext(four, LANES.llvm)


type_callable(load)(lambda _: lambda values, start: LANES)
lower_builtin(load, types.Any, types.Integer)(_emit_load)


@inline
def store(values: Doubles | Floats, start: int, lanes: Lanes) -> None:
    """Write `Lanes` to four consecutive places from `start` on."""
    values[start], values[start + 1] = lanes[0], lanes[1]
    values[start + 2], values[start + 3] = lanes[2], lanes[3]
