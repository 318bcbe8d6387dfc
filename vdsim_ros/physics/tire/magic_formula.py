"""The Magic Formula of .tir files: PAC2002, MF 5.2 and MF 6.1, in ISO axes.

The equations are those of Pacejka, Tire and Vehicle Dynamics (2012), as given in MFeval.jl
(github.com/matheusft/MFeval_julia), a port of Marco Furlan's MFeval. Numbers such as 4.E9 are the
book's, as MFeval.jl quotes them. The letters are the book's too: B, C, D and E are the stiffness,
shape, peak and curvature factors, K is the initial slope, SV the vertical shift, and gamma the
camber. `p` holds the coefficients.

The older versions are MF 6.1 with some coefficients at zero, except where `modern` chooses. Slip
angle and camber enter as they are, not as tangent and sine. The offsets' fade at rest and the
fallback to a friction ellipse are our own.
"""

import math
from typing import NamedTuple

from vdsim_ros.physics.constants import TINY
from vdsim_ros.physics.jit.lanes import (
    Lanes,
    Real,
    any_lane,
    clip,
    copysign,
    inline,
    maximum,
    minimum,
    routine,
    sqrt,
    where,
)
from vdsim_ros.physics.numerics.elementary import atan, cos_sin, exp, hypot, sin_within_turn
from vdsim_ros.physics.tire_params import MagicParams


class OperatingPoint(NamedTuple):
    """The load and the road at which the formula is evaluated."""

    fz: Lanes  # N, the load, limited to the file's range
    dfz: Lanes  # the load's change from the nominal load, as a share of it
    mu: Lanes  # the road's friction factor, which multiplies LMUX and LMUY
    rolling: Lanes  # scales the offsets: 1 forward, -1 backward, 0 at rest


class MagicCurve(NamedTuple):
    """The factors of the curve in one direction, in pure slip."""

    slip: Lanes  # with the horizontal shift
    K: Lanes  # N per unit of slip: the initial slope, B·C·D
    C: Lanes  # the shape factor
    D: Lanes  # N, the peak
    E: Lanes  # the curvature factor
    SV: Lanes  # N, the vertical shift


@inline
def _operating_point(tire: MagicParams, load: Real, mu: Real, rolling: Real) -> OperatingPoint:
    fz = clip(load, 1e-6, tire.most_load)
    return OperatingPoint(
        fz, fz * tire.inverse_nominal_load - 1.0, maximum(mu + 0.0 * fz, 1e-6), rolling
    )


@inline
def _shape_angle(x: Real, C: Real, E: Real) -> Real:
    """Return the angle of which the formula takes the sine or the cosine, where x = B·slip."""
    return C * atan(x - minimum(E, 1.0) * (x - atan(x)))


@inline
def _cos(angle: Real) -> Real:
    return sin_within_turn(math.pi / 2 - abs(angle))


@inline
def _cos_atan(x: Real) -> Real:
    """Return cos(atan(x))."""
    return 1.0 / sqrt(1.0 + x * x)


@inline
def _nonzero(x: Real) -> Real:
    return copysign(maximum(abs(x), TINY), x)


@inline
def _sine_curve(curve: MagicCurve, slip: Lanes) -> Real:
    """Return the force in pure slip without its vertical shift (4.E9, 4.E19)."""
    x = slip * (curve.K / (curve.C * curve.D))
    return curve.D * sin_within_turn(_shape_angle(x, curve.C, curve.E))


@inline
def _longitudinal(
    tire: MagicParams, point: OperatingPoint, kappa: Real, camber: Real
) -> MagicCurve:
    """Return the factors of the longitudinal force in pure slip (4.E10 to 4.E18)."""
    p, dfz, dpi = tire.of, point.dfz, tire.pressure_change
    gamma, mu_scale = camber * p.LGAX, p.LMUX * point.mu
    slip = kappa + (p.PHX1 + p.PHX2 * dfz) * p.LHX * point.rolling
    mu = (p.PDX1 + p.PDX2 * dfz) * (1.0 + (p.PPX3 + p.PPX4 * dpi) * dpi)
    K = point.fz * (p.PKX1 + p.PKX2 * dfz) * exp(p.PKX3 * dfz)
    K = K * (1.0 + (p.PPX1 + p.PPX2 * dpi) * dpi)
    E = (p.PEX1 + (p.PEX2 + p.PEX3 * dfz) * dfz) * (1.0 - p.PEX4 * copysign(1.0, slip)) * p.LEX
    D = _nonzero(mu * (1.0 - p.PDX3 * gamma * gamma) * mu_scale * point.fz)
    SV = point.fz * (p.PVX1 + p.PVX2 * dfz) * p.LVX * mu_scale * point.rolling
    return MagicCurve(slip, maximum(K * p.LKX, TINY), p.PCX1 * p.LCX, D, E, SV)


@inline
def _lateral(tire: MagicParams, point: OperatingPoint, alpha: Real, camber: Real) -> MagicCurve:
    """Return the factors of the lateral force in pure slip (4.E20 to 4.E30)."""
    p, dfz, dpi = tire.of, point.dfz, tire.pressure_change
    gamma, mu_scale = camber * p.LGAY, p.LMUY * point.mu
    gamma2 = gamma * gamma
    stiffest_load = _nonzero((p.PKY2 + p.PKY5 * gamma2) * (1.0 + p.PPY2 * dpi))
    K = p.PKY1 * tire.nominal_load * (1.0 + p.PPY1 * dpi) * (1.0 - p.PKY3 * abs(gamma)) * p.LKY
    K = minimum(K * sin_within_turn(p.PKY4 * atan((1.0 + dfz) / stiffest_load)), -TINY)
    SV_camber = point.fz * (p.PVY3 + p.PVY4 * dfz) * gamma * p.LKYC * mu_scale
    camber_thrust = point.fz * (p.PKY6 + p.PKY7 * dfz) * (1.0 + p.PPY5 * dpi) * gamma * p.LKYC
    SH_camber = where(tire.modern > 0.0, (camber_thrust - SV_camber) / K, p.PHY3 * gamma)
    slip = alpha + SH_camber + (p.PHY1 + p.PHY2 * dfz) * p.LHY * point.rolling
    mu = (p.PDY1 + p.PDY2 * dfz) * (1.0 + (p.PPY3 + p.PPY4 * dpi) * dpi) * (1.0 - p.PDY3 * gamma2)
    asymmetry = 1.0 + p.PEY5 * gamma2 - (p.PEY3 + p.PEY4 * gamma) * copysign(1.0, slip)
    E = (p.PEY1 + p.PEY2 * dfz) * asymmetry * p.LEY
    SV = SV_camber + point.fz * (p.PVY1 + p.PVY2 * dfz) * p.LVY * mu_scale * point.rolling
    return MagicCurve(slip, K, p.PCY1 * p.LCY, _nonzero(mu * mu_scale * point.fz), E, SV)


@routine
def magic_grip(tire: MagicParams, load: Lanes, mu: Real) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Return the peak forces along and across the wheel, and then the two slopes, at zero camber.

    Without load or friction the peaks are `TINY`, which gives exactly no force.
    """
    point = _operating_point(tire, load, mu, 0.0)
    x, y = _longitudinal(tire, point, 0.0, 0.0), _lateral(tire, point, 0.0, 0.0)
    touching = load * mu > 0.0
    return where(touching, abs(x.D), TINY), where(touching, abs(y.D), TINY), x.K, -y.K


@inline
def _combined_weight(B: Real, C: Real, E: Real, slip: Real, shift: Real) -> Real:
    """Return the share of a force that the other direction's slip leaves (4.E51, 4.E59)."""
    at_zero_slip = maximum(_cos(_shape_angle(B * shift, C, E)), 0.01)
    return maximum(_cos(_shape_angle(B * (slip + shift), C, E)), 0.0) / at_zero_slip


@inline
def _ellipse_weights(curve: MagicCurve, other: MagicCurve, other_slip: Lanes) -> tuple[Real, Real]:
    """Return this direction's share of the combined demand, and the share of its SV that is left.

    This is our own fallback for a file without combined-slip coefficients.
    """
    demand = abs(curve.slip * curve.K / curve.D) + TINY
    other_demand = other_slip * other.K / other.D
    return demand / hypot(demand, other_demand), _cos_atan(0.5 * other_demand)


@inline
def _equivalent_angle(angle: Lanes, kappa_angle: Lanes) -> Real:
    """Return the size of the slip angle that stands for both slips in the aligning moment.

    `kappa_angle` is the slip ratio times Kx / Ky. This is 4.E77 and 4.E78 in MFeval's form, which
    combines the angle's tangent where the book has the angle.
    """
    c, s = cos_sin(angle)
    return atan(hypot(s, kappa_angle * c) / maximum(abs(c), TINY))


@inline
def _trail(
    tire: MagicParams, point: OperatingPoint, alpha: Lanes, gamma: Lanes, kappa_angle: Lanes
) -> Real:
    """Return the pneumatic trail in m, without its factor cos(alpha) (4.E73).

    Camber enters B and D as in MFeval, which departs there from the book's 4.E40 and 4.E43.
    """
    p, dfz = tire.of, point.dfz
    slip = alpha + p.QHZ1 + p.QHZ2 * dfz + (p.QHZ3 + p.QHZ4 * dfz) * gamma
    B = (p.QBZ1 + (p.QBZ2 + p.QBZ3 * dfz) * dfz) * (1.0 + p.QBZ4 * gamma + p.QBZ5 * abs(gamma))
    B = B * p.LKY / (p.LMUY * point.mu)
    D = (1.0 + dfz) * tire.radius * (p.QDZ1 + p.QDZ2 * dfz) * (1.0 - p.PPZ1 * tire.pressure_change)
    D = D * (1.0 + (p.QDZ3 + p.QDZ4 * gamma) * gamma) * p.LTR
    asymmetry = 1.0 + (p.QEZ4 + p.QEZ5 * gamma) * (2 / math.pi) * atan(B * p.QCZ1 * slip)
    E = (p.QEZ1 + (p.QEZ2 + p.QEZ3 * dfz) * dfz) * asymmetry
    return D * _cos(_shape_angle(B * _equivalent_angle(slip, kappa_angle), p.QCZ1, E))


@inline
def _residual_torque(
    tire: MagicParams, point: OperatingPoint, y: MagicCurve, gamma: Lanes, kappa_angle: Lanes
) -> Real:
    """Return the residual torque in N·m, without its factor cos(alpha) (4.E45, 4.E47, 4.E75)."""
    p, dfz, mu_scale = tire.of, point.dfz, tire.of.LMUY * point.mu
    B = p.QBZ9 * p.LKY / mu_scale + p.QBZ10 * y.K / y.D
    by_camber = (p.QDZ8 + p.QDZ9 * dfz) * (1.0 + p.PPZ2 * tire.pressure_change)
    by_camber = (by_camber + (p.QDZ10 + p.QDZ11 * dfz) * abs(gamma)) * gamma * p.LKZC
    D = point.fz * tire.radius * ((p.QDZ6 + p.QDZ7 * dfz) * p.LRES + by_camber) * mu_scale
    return D * _cos_atan(B * _equivalent_angle(y.slip + y.SV / y.K, kappa_angle))


@routine
def magic_force(
    tire: MagicParams,
    load: Lanes,
    mu: Real,
    kappa: Lanes,
    alpha: Lanes,
    camber: Lanes,
    rolling: Real,
) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """Return fx, fy, mz, the pneumatic trail and fx per kappa, in combined slip.

    A tire on the side opposite to its file's TYRESIDE is mirrored. `rolling` is 1 forward, -1
    backward and 0 at rest.
    """
    p, point = tire.of, _operating_point(tire, load, mu, rolling)
    alpha, gamma = alpha * tire.side, clip(camber * tire.side, -tire.most_camber, tire.most_camber)
    x, y = _longitudinal(tire, point, kappa, gamma), _lateral(tire, point, alpha, gamma)
    dfz, gamma2 = point.dfz, gamma * gamma

    # The weights of combined slip, and the side force that kappa induces (4.E50 to 4.E67).
    B = (p.RBX1 + p.RBX3 * gamma2) * _cos_atan(p.RBX2 * kappa) * p.LXAL
    Gxa = SV_weight_x = _combined_weight(B, p.RCX1, p.REX1 + p.REX2 * dfz, alpha, p.RHX1)
    B = (p.RBY1 + p.RBY4 * gamma2) * _cos_atan(p.RBY2 * (alpha - p.RBY3)) * p.LYKA
    SHyk = p.RHY1 + p.RHY2 * dfz
    Gyk = SV_weight_y = _combined_weight(B, p.RCY1, p.REY1 + p.REY2 * dfz, kappa, SHyk)
    DVyk = y.D * (p.RVY1 + p.RVY2 * dfz + p.RVY3 * gamma) * _cos_atan(p.RVY4 * alpha) * p.LVYKA
    SVyk = DVyk * cos_sin(p.RVY5 * atan(p.RVY6 * kappa))[1] * abs(rolling)
    slip_x, slip_y = x.slip, y.slip
    if any_lane(tire.ellipse > 0.0):
        by_ellipse = tire.ellipse > 0.0
        share_x, kept_x = _ellipse_weights(x, y, alpha)
        share_y, kept_y = _ellipse_weights(y, x, kappa)
        slip_x = where(by_ellipse, slip_x / share_x, slip_x)
        slip_y = where(by_ellipse, slip_y / share_y, slip_y)
        Gxa, Gyk = where(by_ellipse, share_x, Gxa), where(by_ellipse, share_y, Gyk)
        SV_weight_x = where(by_ellipse, kept_x, SV_weight_x)
        SV_weight_y = where(by_ellipse, kept_y, SV_weight_y)
    slip_fx = Gxa * _sine_curve(x, slip_x)
    fx = slip_fx + SV_weight_x * x.SV
    trail_fy = Gyk * _sine_curve(y, slip_y) + SV_weight_y * y.SV
    fy = trail_fy + SVyk

    # The aligning moment (4.E71 to 4.E76). `trail_fy` is the side force that acts at the trail.
    if any_lane(tire.modern > 0.0):  # in MF 6.1, camber thrust has no trail
        upright = _lateral(tire, point, alpha, 0.0)
        upright_fy = Gyk * (_sine_curve(upright, upright.slip) + upright.SV)
        trail_fy = where(tire.modern > 0.0, upright_fy, trail_fy)
    kappa_angle = kappa * x.K / y.K
    gamma_z, cos_alpha = gamma * p.LGAZ, _cos(alpha)
    trail = _trail(tire, point, alpha, gamma_z, kappa_angle) * cos_alpha
    arm = p.SSZ1 + p.SSZ2 * fy * tire.inverse_nominal_load + (p.SSZ3 + p.SSZ4 * dfz) * gamma
    mz = _residual_torque(tire, point, y, gamma_z, kappa_angle) * cos_alpha - trail * trail_fy
    mz = mz + arm * tire.radius * p.LS * fx
    secant = where(abs(x.slip) > TINY, abs(slip_fx / _nonzero(x.slip)), x.K)
    return fx, fy * tire.side, mz * tire.side, trail, secant
