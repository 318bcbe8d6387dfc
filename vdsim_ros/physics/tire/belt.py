"""The belt transient: slip builds up as the tire rolls, `sigma·ds/dt = v_slip - |vx|·s`."""

import math
from typing import NamedTuple

from vdsim_ros.physics.jit.lanes import Lanes, inline, maximum, routine, where
from vdsim_ros.physics.numerics.elementary import atan, hypot
from vdsim_ros.physics.numerics.relaxation import Relaxation
from vdsim_ros.physics.params import TireParams
from vdsim_ros.physics.state import Motion
from vdsim_ros.physics.tire.steady_curve import Grip

_MOST_SLIP = 5.0  # of a wheel that spins on the spot
_SLIDING_DEMAND = 2.0  # near the curve's peak: at rest the belt is stretched no further
_HANDOVER_RATE = 20.0  # 1/s, at which it follows the plain slip where `legacy` takes over
_RELEASE_RATE = 1000.0  # 1/s, at which it springs back in the air


class Slip(NamedTuple):
    vx: Lanes  # of the hub
    slide_x: Lanes  # the rim's speed less that
    slide_y: Lanes  # the hub's, to the left
    kappa: Lanes
    alpha: Lanes
    resting: Lanes  # 1 at rest, 0 once it rolls
    slowness: Lanes  # the same, fading out more gently; it scales the damping


@inline
def _felt(plain: Lanes, lagged: Lanes, share: Lanes) -> Lanes:
    return plain + share * (lagged - plain)


@routine
def belt_slip(
    tire: TireParams, grip: Grip, now: Motion, slip: Slip
) -> tuple[Lanes, Lanes, Lanes, Relaxation]:
    """The kappa and alpha that the curve gets, the share of that kappa with no lag, and the law."""
    sideways = abs(slip.slide_y) * (2 / math.pi)
    speed = maximum(maximum(abs(slip.vx), sideways), abs(slip.slide_x) * (1.0 / _MOST_SLIP))
    per_x, per_y = grip.stiffness_x / grip.peak_x, grip.stiffness_y / grip.peak_y
    demand = hypot(now.belt_x * per_x, now.belt_y * per_y) * (1.0 / _SLIDING_DEMAND)
    sliding = hypot(slip.slide_x * per_x, slip.slide_y * per_y) * (1.0 / _SLIDING_DEMAND)
    handed = slip.resting * tire.legacy
    speed = speed + (slip.resting - handed) * sliding * demand * demand
    # Slip beyond the sliding limit is no deflection. It goes at once when the sliding turns round,
    # or a locked wheel would spin up far past the road's speed as it is let go.
    along = now.belt_x * slip.slide_x * per_x * per_x + now.belt_y * slip.slide_y * per_y * per_y
    speed = speed + where(along < 0.0, sliding * maximum(demand * demand - 1.0, 0.0), 0.0)
    follow = _HANDOVER_RATE * handed
    # Nothing stretches a belt in the air, or it would land with energy that no force has put in.
    loaded = grip.load > 0.0
    law = Relaxation(
        where(loaded, tire.belt_rate_x * slip.slide_x + follow * slip.kappa, 0.0),
        where(loaded, tire.belt_rate_y * slip.slide_y + follow * slip.alpha, 0.0),
        where(loaded, tire.belt_rate_x * speed + follow, _RELEASE_RATE),
        where(loaded, tire.belt_rate_y * speed + follow, _RELEASE_RATE),
    )
    x = _led(now.belt_x, law.source_x, law.decay_x, tire.damping_time_x * slip.slowness)
    y = _led(now.belt_y, law.source_y, law.decay_y, tire.damping_time_y * slip.slowness)
    share_x = where(tire.belt_rate_x > 0.0, 1.0 - handed, 0.0)
    share_y = where(tire.belt_rate_y > 0.0, 1.0 - handed, 0.0)
    return _felt(slip.kappa, x, share_x), _felt(slip.alpha, atan(y), share_y), 1.0 - share_x, law


@inline
def _led(state: Lanes, source: Lanes, decay: Lanes, lead: Lanes) -> Lanes:
    """Damping, as the state a little ahead of now; never past where it is heading."""
    return state + (source - decay * state) * lead / (1.0 + decay * lead)
