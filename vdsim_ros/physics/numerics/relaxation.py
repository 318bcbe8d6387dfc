"""The integration of states that follow `d(state)/dt = source - decay · state`."""

from typing import NamedTuple

from vdsim_ros.physics.jit.lanes import Lanes, inline


class Relaxation(NamedTuple):
    """The equation's coefficients for a tire's states along (x) and across (y) the wheel."""

    source_x: Lanes  # in the state's unit per second
    source_y: Lanes
    decay_x: Lanes  # 1/s
    decay_y: Lanes


@inline
def relaxed(held: Lanes, source: Lanes, decay: Lanes, span: float) -> Lanes:
    """Return the state `span` seconds after it was `held`.

    The exact solution's exp(-x) is replaced by 1 / (1 + x + x²/2), a Padé approximant. That is of
    second order, and monotone however stiff the equation is.
    """
    x = decay * span
    correction = 1.0 + 0.5 * x
    return held + (source - decay * held) * (span * correction / (1.0 + x * correction))
