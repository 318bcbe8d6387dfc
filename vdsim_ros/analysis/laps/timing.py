"""Find the start line of a logged session, and the times at which the car crossed it."""

from typing import NamedTuple

import numpy as np

from vdsim_ros.formats.logs.telemetry import Series
from vdsim_ros.physics.jit.records import Doubles

_MOST_HALF_WIDTH = 25.0  # m


class Gate(NamedTuple):
    """A start line. Its middle and the unit direction of travel are x + iy, in metres."""

    place: complex
    direction: complex
    half_width: float


def _complex(points: Doubles) -> Doubles:
    return points[..., 0] + 1j * points[..., 1]


def _median(values: Doubles) -> complex:
    return complex(np.median(values.real), np.median(values.imag))


def gate_at(fixes: Series, moments: Doubles) -> Gate:
    """Return a gate across the car's path, at its median position at these times."""
    travel = _complex(fixes.at(moments + 0.5) - fixes.at(moments - 0.5))
    extent = float(np.hypot(*np.ptp(fixes.values, axis=0)))
    direction = complex(np.exp(1j * np.angle(_median(travel))))
    return Gate(_median(_complex(fixes.at(moments))), direction, min(_MOST_HALF_WIDTH, extent / 20))


def gate_near(fixes: Series, place: Doubles) -> Gate | None:
    """Return a gate across the car's path at a point, or None if the car never came near."""
    distance = np.hypot(*(fixes.values - place).T)
    gate = gate_at(fixes, fixes.time[[np.argmin(distance)]])
    aside = (complex(*place) - gate.place) / gate.direction
    if abs(aside.imag) > _MOST_HALF_WIDTH or abs(aside) > 4 * _MOST_HALF_WIDTH:
        return None
    return gate._replace(place=gate.place + aside.real * gate.direction)


def crossings(fixes: Series, gate: Gate) -> list[float]:
    """Return the times at which the car passed forward through the gate.

    A crossing counts only if the car has been well away from the gate since the one before.
    """
    time = fixes.time
    from_gate = (
        _complex(fixes.values) - gate.place
    ) / gate.direction  # past the gate + i · beside it
    along, steps = from_gate.real.copy(), np.diff(from_gate)
    for end, sign in ((0, 1), (-1, -1)):  # a log may be cut at the line
        if 0 <= sign * along[end] < abs(steps[end]) + gate.half_width / 100:
            along[end] = -sign * 1e-9
    found: list[float] = []
    last = 0
    for index in np.flatnonzero((along[:-1] < 0) & (along[1:] >= 0)):
        share = along[index] / (along[index] - along[index + 1])
        if abs((from_gate[index] + share * steps[index]).imag) > gate.half_width:
            continue
        if not found or np.abs(from_gate[last : index + 1]).max() > 4 * gate.half_width:
            found.append(float(time[index] + share * (time[index + 1] - time[index])))
            last = int(index)
    return found


def likely_gate(fixes: Series, speed: Series) -> Gate:
    """Guess a gate for a log that names none.

    It is where the log begins or where the car was fastest, whichever is crossed more often.
    """
    first = gate_at(fixes, fixes.time[:1])
    fastest = gate_at(fixes, speed.time[[np.argmax(speed.values)]])
    return max(first, fastest, key=lambda gate: len(crossings(fixes, gate)))
