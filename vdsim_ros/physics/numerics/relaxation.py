"""States that obey `d(state)/dt = source - decay · state`."""

from typing import NamedTuple

from vdsim_ros.physics.jit.lanes import Lanes, inline


class Relaxation(NamedTuple):
    source_x: Lanes
    source_y: Lanes
    decay_x: Lanes
    decay_y: Lanes


@inline
def relaxed(held: Lanes, source: Lanes, decay: Lanes, span: float) -> Lanes:
    """A rational form of the exact exponential: second order, and monotone however stiff."""
    x = decay * span
    lead = 1.0 + 0.5 * x
    return held + (source - decay * held) * (span * lead / (1.0 + x * lead))
