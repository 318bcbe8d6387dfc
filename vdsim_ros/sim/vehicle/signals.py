"""The signals' names, and where each stands in a vehicle's outputs."""

from vdsim_ros.physics.constants import WHEELS
from vdsim_ros.physics.jit.lanes import Lanes
from vdsim_ros.physics.jit.records import Record
from vdsim_ros.physics.state import EffectSignals, Outputs, Signals, TrackSignals, WheelSignals


def _names(record: type[Record]) -> tuple[str, ...]:
    names: list[str] = []
    for name, (kind, _) in record.FIELDS.items():
        names += [f"{name}_{wheel}" for wheel in WHEELS] if kind == Lanes else [name]
    return tuple(names)


PER_WHEEL = tuple(WheelSignals.FIELDS)
SIGNALS = _names(Signals) + _names(WheelSignals)
WITH_TRACK = SIGNALS + _names(TrackSignals)
EVERY_SIGNAL = WITH_TRACK + _names(EffectSignals)


def offset_of(dotted: str) -> int:
    """Where a field such as `wheels.fz` begins in the outputs."""
    record, total = Outputs, 0
    for name in dotted.split("."):
        record, offset = record.FIELDS[name]
        total += offset
    return total
