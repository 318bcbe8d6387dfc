"""The belt transient: a tire's slip builds up over a rolled distance, its relaxation length.

The equation is the textbook first-order relaxation, `sigma·ds/dt = v_slip - |vx|·s`, in each
direction. What happens near rest, beyond the sliding limit and in the air is our own model. A LuGre
tire does not use this lag; its belt is a spring in series with the bristles.
"""

import math
from typing import NamedTuple

from vdsim_ros.physics.jit.lanes import Lanes, inline, maximum, routine, where
from vdsim_ros.physics.numerics.elementary import atan, hypot
from vdsim_ros.physics.numerics.relaxation import Relaxation
from vdsim_ros.physics.state import Motion
from vdsim_ros.physics.tire.steady_curve import Grip
from vdsim_ros.physics.tire_params import TireParams

_MOST_SLIP = 5.0  # the slip ratio that the belt reaches on a wheel that spins on the spot
_SLIDING_DEMAND = 2.0  # near the curve's peak: at rest the belt is stretched no further
_HANDOVER_RATE = 20.0  # 1/s, at which the belt follows the plain slip where `legacy` takes over
_RELEASE_RATE = 1000.0  # 1/s, at which the belt springs back in the air


class Slip(NamedTuple):
    """How each tire moves over the road, in its contact frame."""

    vx: Lanes  # m/s, the hub's forward speed
    slide_x: Lanes  # m/s, the rim's speed less `vx`
    slide_y: Lanes  # m/s, the hub's speed to the left
    kappa: Lanes  # the slip ratio
    alpha: Lanes  # rad, the slip angle
    resting: Lanes  # 1 at rest, falling to 0 once the tire rolls
    slowness: Lanes  # 1 at rest too, but falling more gently; it scales the damping


@inline
def _blend(plain: Lanes, lagged: Lanes, share: Lanes) -> Lanes:
    return plain + share * (lagged - plain)


@routine
def belt_slip(
    tire: TireParams, grip: Grip, now: Motion, slip: Slip
) -> tuple[Lanes, Lanes, Lanes, Relaxation]:
    """Return the lagged slips that the steady curve gets, and how the belt's state changes.

    The results are kappa, alpha, the share of that kappa that has no lag, and the belt's equation.
    A demand is a slip divided by the slip at which the curve's initial slope would reach its peak.
    """
    sideways = abs(slip.slide_y) * (2 / math.pi)
    speed = maximum(maximum(abs(slip.vx), sideways), abs(slip.slide_x) * (1.0 / _MOST_SLIP))
    to_demand_x, to_demand_y = grip.stiffness_x / grip.peak_x, grip.stiffness_y / grip.peak_y
    demand = hypot(now.belt_x * to_demand_x, now.belt_y * to_demand_y) * (1.0 / _SLIDING_DEMAND)
    sliding = hypot(slip.slide_x * to_demand_x, slip.slide_y * to_demand_y)
    sliding = sliding * (1.0 / _SLIDING_DEMAND)
    legacy_share = slip.resting * tire.legacy
    # At rest the belt would stretch without limit, so sliding relaxes it as rolling does.
    speed = speed + (slip.resting - legacy_share) * sliding * demand * demand
    # Slip beyond the sliding limit is no deflection. It goes at once when the sliding turns round,
    # or a locked wheel would spin up far past the road's speed as it is let go.
    along_x = now.belt_x * slip.slide_x * to_demand_x * to_demand_x
    along = along_x + now.belt_y * slip.slide_y * to_demand_y * to_demand_y
    speed = speed + where(along < 0.0, sliding * maximum(demand * demand - 1.0, 0.0), 0.0)
    handover_rate = _HANDOVER_RATE * legacy_share
    # Nothing stretches a belt in the air, or it would land with energy that no force has put in.
    loaded = grip.load > 0.0
    equation = Relaxation(
        where(loaded, tire.belt_rate_x * slip.slide_x + handover_rate * slip.kappa, 0.0),
        where(loaded, tire.belt_rate_y * slip.slide_y + handover_rate * slip.alpha, 0.0),
        where(loaded, tire.belt_rate_x * speed + handover_rate, _RELEASE_RATE),
        where(loaded, tire.belt_rate_y * speed + handover_rate, _RELEASE_RATE),
    )
    lead_x, lead_y = tire.damping_time_x * slip.slowness, tire.damping_time_y * slip.slowness
    belt_x = _with_damping(now.belt_x, equation.source_x, equation.decay_x, lead_x)
    belt_y = _with_damping(now.belt_y, equation.source_y, equation.decay_y, lead_y)
    lag_share_x = where(tire.belt_rate_x > 0.0, 1.0 - legacy_share, 0.0)
    lag_share_y = where(tire.belt_rate_y > 0.0, 1.0 - legacy_share, 0.0)
    kappa = _blend(slip.kappa, belt_x, lag_share_x)
    alpha = _blend(slip.alpha, atan(belt_y), lag_share_y)
    return kappa, alpha, 1.0 - lag_share_x, equation


@inline
def _with_damping(state: Lanes, source: Lanes, decay: Lanes, lead: Lanes) -> Lanes:
    """Return the state about `lead` seconds ahead, but never past its steady value."""
    return state + (source - decay * state) * lead / (1.0 + decay * lead)
