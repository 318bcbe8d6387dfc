"""When a car crossed the start line."""

from typing import NamedTuple

import numpy as np

from vdsim_ros.formats.logs.telemetry import Series
from vdsim_ros.physics.jit.records import Doubles

_MOST_HALF_WIDTH = 25.0  # m


class Gate(NamedTuple):
    """As complex numbers, x + iy."""

    place: complex
    direction: complex
    half_width: float


def _complex(points: Doubles) -> Doubles:
    return points[..., 0] + 1j * points[..., 1]


def _median(values: Doubles) -> complex:
    return complex(np.median(values.real), np.median(values.imag))


def gate_at(fixes: Series, moments: Doubles) -> Gate:
    """Across the car's way, where it was at most of those moments."""
    way = _complex(fixes.at(moments + 0.5) - fixes.at(moments - 0.5))
    extent = float(np.hypot(*np.ptp(fixes.values, axis=0)))
    direction = complex(np.exp(1j * np.angle(_median(way))))
    return Gate(_median(_complex(fixes.at(moments))), direction, min(_MOST_HALF_WIDTH, extent / 20))


def gate_near(fixes: Series, place: Doubles) -> Gate | None:
    """None if the car never came near."""
    distance = np.hypot(*(fixes.values - place).T)
    gate = gate_at(fixes, fixes.time[[np.argmin(distance)]])
    aside = (complex(*place) - gate.place) / gate.direction
    if abs(aside.imag) > _MOST_HALF_WIDTH or abs(aside) > 4 * _MOST_HALF_WIDTH:
        return None
    return gate._replace(place=gate.place + aside.real * gate.direction)


def crossings(fixes: Series, gate: Gate) -> list[float]:
    time, seen = fixes.time, (_complex(fixes.values) - gate.place) / gate.direction
    along, steps = seen.real.copy(), np.diff(seen)
    for end, sign in ((0, 1), (-1, -1)):  # a log may be cut at the line
        if 0 <= sign * along[end] < abs(steps[end]) + gate.half_width / 100:
            along[end] = -sign * 1e-9
    found: list[float] = []
    last = 0
    for at in np.flatnonzero((along[:-1] < 0) & (along[1:] >= 0)):
        share = along[at] / (along[at] - along[at + 1])
        if abs((seen[at] + share * steps[at]).imag) > gate.half_width:
            continue
        if not found or np.abs(seen[last : at + 1]).max() > 4 * gate.half_width:
            found.append(float(time[at] + share * (time[at + 1] - time[at])))
            last = int(at)
    return found


def likely_gate(fixes: Series, speed: Series) -> Gate:
    """With no word from the logger: where the log begins, or else where the car was fastest."""
    first = gate_at(fixes, fixes.time[:1])
    fastest = gate_at(fixes, speed.time[[np.argmax(speed.values)]])
    return max(first, fastest, key=lambda gate: len(crossings(fixes, gate)))
