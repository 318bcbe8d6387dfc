"""A tire's steady curve: the force that a slip gives once it has settled.

Signs are ISO: kappa > 0 drives, alpha > 0 gives fy < 0 and mz > 0, and camber is right-handed
about x. These are pure functions and also run on NumPy arrays.
"""

from typing import NamedTuple

from vdsim_ros.physics.constants import TINY
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    Real,
    any_lane,
    broadcast,
    inline,
    maximum,
    minimum,
    where,
)
from vdsim_ros.physics.numerics.elementary import atan, hypot, power, sin_within_turn
from vdsim_ros.physics.params import CurveParams, TireParams
from vdsim_ros.physics.tire.magic_formula import magic_force, magic_grip


class Grip(NamedTuple):
    """The peaks and initial slopes of the curve at one load, on one road."""

    peak_x: Lanes
    peak_y: Lanes
    stiffness_x: Lanes
    stiffness_y: Lanes
    load: Lanes
    mu: Lanes
    scale: Lanes  # its `friction_scale`


class SteadyForce(NamedTuple):
    fx: Lanes
    fy: Lanes
    trail: Lanes  # mz = residual - trail · fy
    residual: Lanes
    secant_x: Lanes  # fx / kappa


@inline
def friction_scale(load: Lanes, tire: TireParams) -> Real:
    """Grip relative to that at the nominal load; below 1 for a heavier wheel."""
    ratio = maximum(load * tire.inverse_nominal_load, 0.01)  # a lifted wheel would give infinity
    return power(ratio, tire.load_sensitivity)


@inline
def tire_grip(tire: TireParams, load: Lanes, mu: Real) -> Grip:
    return grip_with(tire, load, mu, friction_scale(load, tire))


@inline
def grip_with(tire: TireParams, load: Lanes, mu: Real, scale: Lanes) -> Grip:
    """Road friction moves the peak and leaves the stiffness."""
    scaled, x, y = load * scale, tire.longitudinal, tire.lateral
    peak_x, peak_y = scaled * mu * x.friction, scaled * mu * y.friction
    slope_x = scaled * x.stiffness_per_load + x.stiffness
    slope_y = scaled * y.stiffness_per_load + y.stiffness
    if tire.any_magic:
        filed, of = tire.magic > 0.0, magic_grip(tire.formula, load, mu)
        peak_x, peak_y = where(filed, of[0], peak_x), where(filed, of[1], peak_y)
        slope_x, slope_y = where(filed, of[2], slope_x), where(filed, of[3], slope_y)
    peak_x, peak_y = maximum(peak_x, TINY), maximum(peak_y, TINY)
    slope_x, slope_y = maximum(slope_x, TINY), maximum(slope_y, TINY)
    return Grip(peak_x, peak_y, slope_x, slope_y, load, mu + 0.0 * tire.radius, scale)


@inline
def _mf96(curve: CurveParams, demand: Lanes) -> Real:
    """Force over its peak, where `demand` = B·C·slip is what a linear tire would give."""
    x = demand * curve.inverse_C
    return sin_within_turn(curve.C * atan(x - curve.E * (x - atan(x))))


@inline
def steady_force(
    tire: TireParams, grip: Grip, kappa: Lanes, alpha: Lanes, camber: Lanes, rolling: Real = 1.0
) -> SteadyForce:
    """`rolling` is 1 forward, -1 backward and 0 at rest, where a tire has no offsets."""
    own = SteadyForce(kappa, kappa, kappa, kappa, kappa)
    if tire.any_own_curve:
        own = _own_force(tire, grip, kappa, alpha, camber)
    if not tire.any_magic:
        return own
    filed = tire.magic > 0.0
    fx, fy, mz, trail, secant = magic_force(
        tire.formula, grip.load, grip.mu, kappa, alpha, camber, rolling
    )
    return SteadyForce(
        where(filed, fx, own.fx),
        where(filed, fy, own.fy),
        where(filed, trail, own.trail),
        where(filed, mz + trail * fy, own.residual),
        where(filed, secant, own.secant_x),
    )


@inline
def _own_force(
    tire: TireParams, grip: Grip, kappa: Lanes, alpha: Lanes, camber: Lanes
) -> SteadyForce:
    """Both slips, each relative to its peak, make one demand; so the force stays in the ellipse."""
    side_slip = -alpha - tire.camber_slip * camber
    demand = hypot(
        kappa * (grip.stiffness_x / grip.peak_x), side_slip * (grip.stiffness_y / grip.peak_y)
    )
    demand = maximum(demand, TINY)
    usage_x = usage_y = minimum(demand, 1.0)
    if any_lane(tire.linear < 1.0):
        usage_x = where(tire.linear > 0.0, usage_x, _mf96(tire.longitudinal, demand))
        usage_y = where(tire.linear > 0.0, usage_y, _mf96(tire.lateral, demand))
    per_demand = 1.0 / demand
    secant_x = usage_x * (grip.stiffness_x * per_demand)
    fy = usage_y * (grip.stiffness_y * per_demand * side_slip)
    trail = tire.pneumatic_trail / (1.0 + demand * demand)  # it shrinks as the patch slides
    return SteadyForce(secant_x * kappa, fy, trail, broadcast(0.0), secant_x)
