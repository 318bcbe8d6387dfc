"""Values for four wheels, from those of two axles."""

import math
from operator import attrgetter

import numpy as np

from vdsim_ros.physics.jit.lanes import Lanes

SIDE = np.array([1.0, -1.0, 1.0, -1.0])


def per_axle(front: float, rear: float) -> Lanes:
    return np.array([front, front, rear, rear], dtype=float)


def of_parts(pair: tuple[object, object], key: str, default: Lanes | float = math.nan) -> Lanes:
    """A dotted key of the front and the rear part; `default` where it is left out."""
    values = per_axle(
        *(math.nan if (got := attrgetter(key)(part)) is None else got for part in pair)
    )
    return np.where(np.isnan(values), default, values)
