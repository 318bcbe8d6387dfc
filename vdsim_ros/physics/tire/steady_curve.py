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
from vdsim_ros.physics.tire.magic_formula import magic_force, magic_grip
from vdsim_ros.physics.tire_params import CurveParams, TireParams


class Grip(NamedTuple):
    """The peaks and initial slopes of the curve at one load, on one road."""

    peak_x: Lanes  # N, along the wheel
    peak_y: Lanes  # N, across the wheel
    stiffness_x: Lanes  # N per unit of slip ratio
    stiffness_y: Lanes  # N/rad
    load: Lanes  # N
    mu: Lanes  # the road's friction factor
    scale: Lanes  # the result of `friction_scale` for this load


class SteadyForce(NamedTuple):
    """The settled force on each tire, in its contact frame."""

    fx: Lanes  # N
    fy: Lanes  # N
    trail: Lanes  # m, the pneumatic trail: mz = residual - trail · fy
    residual: Lanes  # N·m
    secant_x: Lanes  # N, fx / kappa


@inline
def load_ratio(load: Lanes, tire: TireParams) -> Real:
    """Return the load over the nominal load, but never 0, where the power law is infinite."""
    return maximum(load * tire.inverse_nominal_load, 0.01)


@inline
def friction_scale(load: Lanes, tire: TireParams) -> Real:
    """Return the grip per load relative to that at the nominal load.

    This power law is our own model of load sensitivity. With the usual negative exponent, the
    result is below 1 for a heavier wheel.
    """
    return power(load_ratio(load, tire), tire.load_sensitivity)


@inline
def tire_grip(tire: TireParams, load: Lanes, mu: Real) -> Grip:
    """Return the curve's peaks and slopes at a load in N and a road friction factor `mu`."""
    return grip_with(tire, load, mu, friction_scale(load, tire))


@inline
def grip_with(tire: TireParams, load: Lanes, mu: Real, scale: Lanes) -> Grip:
    """Return the peaks and slopes as `tire_grip` does, for a `friction_scale` that is known.

    Road friction moves the peak and leaves the stiffness.
    """
    scaled_load, x, y = load * scale, tire.longitudinal, tire.lateral
    peak_x, peak_y = scaled_load * mu * x.friction, scaled_load * mu * y.friction
    slope_x = scaled_load * x.stiffness_per_load + x.stiffness
    slope_y = scaled_load * y.stiffness_per_load + y.stiffness
    if tire.any_magic:
        from_file = tire.magic > 0.0
        file_peak_x, file_peak_y, file_slope_x, file_slope_y = magic_grip(tire.formula, load, mu)
        peak_x = where(from_file, file_peak_x, peak_x)
        peak_y = where(from_file, file_peak_y, peak_y)
        slope_x = where(from_file, file_slope_x, slope_x)
        slope_y = where(from_file, file_slope_y, slope_y)
    peak_x, peak_y = maximum(peak_x, TINY), maximum(peak_y, TINY)
    slope_x, slope_y = maximum(slope_x, TINY), maximum(slope_y, TINY)
    mu_per_wheel = mu + 0.0 * tire.radius  # `mu` may be one number
    return Grip(peak_x, peak_y, slope_x, slope_y, load, mu_per_wheel, scale)


@inline
def _mf96(curve: CurveParams, demand: Lanes) -> Real:
    """Return the force over its peak, where `demand` = B·C·slip is what a linear tire would give.

    This is the basic curve of Pacejka's Magic Formula, without shifts. `magic_formula.py` names the
    source.
    """
    x = demand * curve.inverse_C
    return sin_within_turn(curve.C * atan(x - curve.E * (x - atan(x))))


@inline
def steady_force(
    tire: TireParams, grip: Grip, kappa: Lanes, alpha: Lanes, camber: Lanes, rolling: Real = 1.0
) -> SteadyForce:
    """Return each tire's settled force at a slip ratio, a slip angle and a camber.

    `rolling` is 1 forward, -1 backward and 0 at rest, where a .tir file's offsets vanish.
    """
    built_in = SteadyForce(kappa, kappa, kappa, kappa, kappa)  # a placeholder of the right type
    if tire.any_own_curve:
        built_in = _built_in_force(tire, grip, kappa, alpha, camber)
    if not tire.any_magic:
        return built_in
    from_file = tire.magic > 0.0
    fx, fy, mz, trail, secant = magic_force(
        tire.formula, grip.load, grip.mu, kappa, alpha, camber, rolling
    )
    return SteadyForce(
        where(from_file, fx, built_in.fx),
        where(from_file, fy, built_in.fy),
        where(from_file, trail, built_in.trail),
        where(from_file, mz + trail * fy, built_in.residual),
        where(from_file, secant, built_in.secant_x),
    )


@inline
def _built_in_force(
    tire: TireParams, grip: Grip, kappa: Lanes, alpha: Lanes, camber: Lanes
) -> SteadyForce:
    """Return the force of an `mf96` or a `linear` tire in combined slip.

    Each slip is divided by the slip at which the initial slope would reach the peak. The length of
    that pair is the demand, and the force points along it, so it stays in the friction ellipse.
    Normalising slips is a common method; this form of it, with its camber thrust and its trail, is
    our own.
    """
    side_slip = -alpha - tire.camber_slip * camber
    demand_x = kappa * (grip.stiffness_x / grip.peak_x)
    demand_y = side_slip * (grip.stiffness_y / grip.peak_y)
    demand = maximum(hypot(demand_x, demand_y), TINY)
    usage_x = usage_y = minimum(demand, 1.0)
    if any_lane(tire.linear < 1.0):
        usage_x = where(tire.linear > 0.0, usage_x, _mf96(tire.longitudinal, demand))
        usage_y = where(tire.linear > 0.0, usage_y, _mf96(tire.lateral, demand))
    per_demand = 1.0 / demand
    secant_x = usage_x * (grip.stiffness_x * per_demand)
    fy = usage_y * (grip.stiffness_y * per_demand * side_slip)
    trail = tire.pneumatic_trail / (1.0 + demand * demand)  # it shrinks as the patch slides
    return SteadyForce(secant_x * kappa, fy, trail, broadcast(0.0), secant_x)
