"""Values for the four wheels, in the order fl, fr, rl, rr, from those of the two axles."""

import math
from operator import attrgetter

import numpy as np

from vdsim_ros.physics.jit.lanes import Lanes

SIDE = np.array([1.0, -1.0, 1.0, -1.0])
"""This is 1 for a left wheel and -1 for a right one."""


def per_axle(front: float, rear: float) -> Lanes:
    return np.array([front, front, rear, rear], dtype=float)


def key_per_wheel(
    pair: tuple[object, object], key: str, default: Lanes | float = math.nan
) -> Lanes:
    """Return each wheel's value of a dotted key of the axles' parts, or `default` for None."""
    values = per_axle(
        *(math.nan if (value := attrgetter(key)(part)) is None else value for part in pair)
    )
    return np.where(np.isnan(values), default, values)
