"""The checks of a `Batch`'s arguments, and where its commands are in a vehicle's state."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.physics.state import VehicleState
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.signals import EVERY_SIGNAL

Rows: TypeAlias = NDArray[np.int64]
"""This has a whole number for each of some vehicles, which is usually its row."""

_STATE = VehicleState()
COMMAND_FIELDS = {  # each command's field in the kernel's `Command`, and its number of values
    "steer": ("steer_goal", 1),
    "throttle": ("throttle", 1),
    "brake": ("brake", 1),
    "gear": ("selector", 1),
    "speed": ("speed", 1),
    "acceleration": ("acceleration", 1),
    "yaw_rate": ("yaw_rate", 1),
    "wheel_torques": ("wheel_torques", 4),
    "wheel_brakes": ("wheel_brakes", 4),
}
_EXCLUSIVE = [
    (held, each)
    for held in ("speed", "yaw_rate")
    for each in ("throttle", "brake", "gear", "wheel_torques")
]
_EXCLUSIVE += [("throttle", "wheel_torques")]
_EXCLUSIVE += [
    ("acceleration", each) for each in ("throttle", "brake", "speed", "yaw_rate", "wheel_torques")
]


def command_columns(kind: str) -> range:
    """Return the indices of a command's values in a vehicle's state."""
    field, width = COMMAND_FIELDS[kind]
    return range(index := _STATE.command.base + _STATE.command.FIELDS[field][1], index + width)


def one_for_each(key: str, values: ArrayLike, count: int) -> NDArray[Any]:
    try:
        return np.broadcast_to(values, count)
    except ValueError:
        raise InputError(f"reset: {key}: expected a value, or one for each of {count}") from None


def _names(given: Sequence[str], what: str, known: Sequence[str]) -> tuple[str, ...]:
    names = (given,) if isinstance(given, str) else tuple(given)
    for name in names:
        if name not in known:
            raise InputError(unknown(what, name, known))
    return names


def checked_commands(given: Sequence[str]) -> tuple[str, ...]:
    names = _names(given, "command", list(COMMAND_FIELDS))
    if len(set(names)) < len(names):
        raise InputError("commands: a name is given twice")
    for pair in (pair for pair in _EXCLUSIVE if set(pair) <= set(names)):
        raise InputError(f"commands: {pair[0]} and {pair[1]} exclude each other")
    return names


def checked_signals(given: Sequence[str] | None, cars: list[Car]) -> tuple[str, ...]:
    """Return the names of the signals to observe, each of which has one place in all vehicles."""
    places = zip(*(car.signals for car in cars), strict=False)
    common = tuple(names[0] for names in places if len(set(names)) == 1)
    names = common if given is None else _names(given, "signal", EVERY_SIGNAL)
    for name in (name for name in names if name not in common):
        raise InputError(
            f"the signal {name} needs a `track`, a tire effect or `safety_signals`, alike on all"
        )
    return names


def ticks_in(period: float | None, rate: float) -> int:
    ticks = 1.0 if period is None else period * rate
    if not (0.5 < ticks < math.inf and abs(ticks - round(ticks)) < 1e-6):
        raise InputError(
            f"period: expected a whole number of ticks of {1 / rate:g} s, got {period}"
        )
    return round(ticks)


def chosen_rows(which: ArrayLike | None, count: int) -> Rows:
    """Return the indices of the vehicles that a mask or a list selects, or of all for None."""
    everyone = np.arange(count)
    try:
        index = np.atleast_1d(everyone if which is None else which)
        if index.ndim == 1:
            return everyone[index] if index.size else everyone[:0]
    except (IndexError, ValueError):
        pass
    raise InputError(f"which: expected a mask of {count} booleans, or indices below that")


def values_by_row(values: Mapping[str, Any], count: int) -> list[dict[str, Any]]:
    """Return each vehicle's part values, from a value or a list of values for each key."""
    if not isinstance(values, Mapping):
        raise InputError("reset: values: expected values by key, such as {'chassis.mass': 1500}")
    columns = {}
    for key, given in values.items():
        plain = given.tolist() if isinstance(given, np.ndarray | np.generic) else given
        column = list(plain) if isinstance(plain, list | tuple | range) else [plain] * count
        if len(column) != count:
            raise InputError(f"reset: values: {key}: expected a value, or one for each of {count}")
        columns[key] = [each.item() if isinstance(each, np.generic) else each for each in column]
    return [{key: column[row] for key, column in columns.items()} for row in range(count)]


def checked_seeds(seed: ArrayLike, count: int) -> Rows:
    """Return a seed for each vehicle. A single one is the first of consecutive seeds."""
    expected = f"reset: seed: expected a whole number from 0 to 2^62, or one for each of {count}"
    try:
        seeds = np.asarray(seed)
    except ValueError:
        raise InputError(expected) from None
    is_whole = seeds.dtype.kind in "iu" or not seeds.size
    if not is_whole or seeds.shape not in ((), (count,)) or np.any((seeds < 0) | (seeds > 2**62)):
        raise InputError(expected)
    return seeds.astype(np.int64) + (0 if seeds.ndim else np.arange(count))
