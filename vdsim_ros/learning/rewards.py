"""What a reward is worked out from, and the default reward."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vdsim_ros.physics.jit.records import Doubles


class TrackStep(NamedTuple):
    """One step of all vehicles. Each array has an entry or a row for each, and is read-only."""

    signals: NDArray[np.void]
    """The signals after the step, by name: `signals["vx"]` has each vehicle's."""
    before: NDArray[np.void]
    """The same before the step."""
    actions: Doubles
    """The actions, from -1 to 1."""
    failed: NDArray[np.bool_]
    """Whether the vehicle has collided, left the track or been halted."""
    period: float
    """The step's length in s."""
    max_speed: float
    """The speed in m/s that the action 1 asks for."""


Reward: TypeAlias = Callable[[TrackStep], ArrayLike]
"""A reward function returns a number for each vehicle."""


def progress_reward(step: TrackStep) -> Doubles:
    """Return 1 for each second's worth of track at `max_speed`, and -1 more for a failure."""
    advance = step.signals["progress"] - step.before["progress"]
    reward: Doubles = advance / step.max_speed - step.failed
    return reward
