"""A tire's `friction_scale` within a step, from the value at a load that it had a moment ago.

The power law takes a logarithm and an exponential, and every tire force has to wait for both. Loads
change slowly, so the law is expanded in a binomial series about a load at which it was last worked
out in full. Within `_NEAR` of that load, the series is as exact as those two functions are.
"""

from vdsim_ros.physics.jit.lanes import Lanes, Real, all_lanes, inline, multiply_add
from vdsim_ros.physics.state import LoadSensitivityState
from vdsim_ros.physics.tire.steady_curve import friction_scale, load_ratio
from vdsim_ros.physics.tire_params import TireParams

_NEAR = 0.02  # as a share of the load; the series' first missing term is then below 1e-10


@inline
def _change(tire: TireParams, known: LoadSensitivityState, load: Lanes) -> Lanes:
    """Return by what share the load differs from the known one. It is -1 while none is known."""
    change: Lanes = multiply_add(load_ratio(load, tire), known.per_ratio, -1.0)
    return change


@inline
def scale_at(tire: TireParams, known: LoadSensitivityState, load: Lanes) -> Real:
    """Return the `friction_scale` at a load."""
    change, index = _change(tire, known, load), tire.load_sensitivity
    if not all_lanes(abs(change) < _NEAR):
        return friction_scale(load, tire)
    first = known.scale * index
    second = first * (index - 1.0) * (1 / 2)
    third = second * (index - 2.0) * (1 / 3)
    fourth = third * (index - 3.0) * (1 / 4)
    high = multiply_add(change, multiply_add(change, fourth, third), second)
    return multiply_add(change * change, high, multiply_add(change, first, known.scale))


@inline
def keep_scale(tire: TireParams, known: LoadSensitivityState, load: Lanes, scale: Lanes) -> None:
    """Keep the result of `scale_at` as the known one, if it was worked out in full."""
    if not all_lanes(abs(_change(tire, known, load)) < _NEAR):
        known.per_ratio, known.scale = 1.0 / load_ratio(load, tire), scale
