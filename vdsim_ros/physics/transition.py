"""A change of a value over time, such as of a speed or of the place in a lane.

The shapes are those of OpenSCENARIO's `DynamicsShape`.
"""

import math

from vdsim_ros.physics.jit.lanes import Real, inline, routine
from vdsim_ros.physics.jit.records import Record
from vdsim_ros.physics.numerics.elementary import cos_sin

LINEAR, SINUSOIDAL, CUBIC = range(3)  # the values of `Transition.shape`
PEAK_RATES = (1.0, math.pi / 2, 1.5)
"""For each shape, this is its greatest rate of change over its mean rate."""


class Transition(Record):
    """A value that goes from `start` to `target`, and then stays there."""

    start: float
    target: float
    began: float  # s, on the clock of whatever has the value
    duration: float  # s; with 0 the value is the target at once
    shape: int


@inline
def is_under_way(change: Transition, time: Real) -> Real:
    """Tell whether the value has not yet reached its target at a time."""
    return time - change.began < change.duration - 1e-9


@routine
def transition_at(change: Transition, time: float) -> tuple[float, float, float]:
    """Return the value at a time, and its first and second derivatives."""
    if not is_under_way(change, time):
        return change.target, 0.0, 0.0
    u = (time - change.began) / change.duration
    share, slope, bend = u, 1.0, 0.0
    if change.shape == SINUSOIDAL:
        c, s = cos_sin(math.pi * u)
        share, slope, bend = 0.5 - 0.5 * c, 0.5 * math.pi * s, 0.5 * math.pi**2 * c
    elif change.shape == CUBIC:
        share, slope, bend = u * u * (3.0 - 2.0 * u), 6.0 * u * (1.0 - u), 6.0 - 12.0 * u
    size = change.target - change.start
    mean_rate = size / change.duration
    return change.start + size * share, mean_rate * slope, mean_rate * bend / change.duration


@routine
def begin_transition(
    change: Transition, start: float, target: float, time: float, duration: float, shape: int
) -> None:
    """Replace a transition by one that begins at `time`."""
    change.start, change.target = start, target
    change.began, change.duration, change.shape = time, duration, shape
