"""The Magic Formula of .tir files: PAC2002, MF 5.2 and MF 6.1, in ISO axes.

The older versions are MF 6.1 with some coefficients at zero, except where `modern` chooses.
Slip angle and camber enter as they are, not as tangent and sine.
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
from vdsim_ros.physics.params import MagicParams


class Working(NamedTuple):
    """Where the tire works."""

    fz: Lanes
    dfz: Lanes
    mu: Lanes  # the road's
    rolling: Lanes  # scales the offsets: 1 forward, -1 backward, 0 at rest


class MagicCurve(NamedTuple):
    """One direction in pure slip."""

    slip: Lanes  # with the horizontal shift
    K: Lanes
    C: Lanes
    D: Lanes
    E: Lanes
    SV: Lanes


@inline
def _working(tire: MagicParams, load: Real, mu: Real, rolling: Real) -> Working:
    fz = clip(load, 1e-6, tire.most_load)
    return Working(fz, fz * tire.inverse_nominal_load - 1.0, maximum(mu + 0.0 * fz, 1e-6), rolling)


@inline
def _shape(x: Real, C: Real, E: Real) -> Real:
    return C * atan(x - minimum(E, 1.0) * (x - atan(x)))


@inline
def _cos(angle: Real) -> Real:
    return sin_within_turn(math.pi / 2 - abs(angle))


@inline
def _cos_atan(x: Real) -> Real:
    return 1.0 / sqrt(1.0 + x * x)


@inline
def _nonzero(x: Real) -> Real:
    return copysign(maximum(abs(x), TINY), x)


@inline
def _wave(curve: MagicCurve, slip: Lanes) -> Real:
    x = slip * (curve.K / (curve.C * curve.D))
    return curve.D * sin_within_turn(_shape(x, curve.C, curve.E))


@inline
def _longitudinal(tire: MagicParams, at: Working, kappa: Real, camber: Real) -> MagicCurve:
    p, dfz, dpi = tire.of, at.dfz, tire.pressure_change
    gamma, road = camber * p.LGAX, p.LMUX * at.mu
    slip = kappa + (p.PHX1 + p.PHX2 * dfz) * p.LHX * at.rolling
    mu = (p.PDX1 + p.PDX2 * dfz) * (1.0 + (p.PPX3 + p.PPX4 * dpi) * dpi)
    K = at.fz * (p.PKX1 + p.PKX2 * dfz) * exp(p.PKX3 * dfz) * (1.0 + (p.PPX1 + p.PPX2 * dpi) * dpi)
    E = (p.PEX1 + (p.PEX2 + p.PEX3 * dfz) * dfz) * (1.0 - p.PEX4 * copysign(1.0, slip)) * p.LEX
    D = _nonzero(mu * (1.0 - p.PDX3 * gamma * gamma) * road * at.fz)
    SV = at.fz * (p.PVX1 + p.PVX2 * dfz) * p.LVX * road * at.rolling
    return MagicCurve(slip, maximum(K * p.LKX, TINY), p.PCX1 * p.LCX, D, E, SV)


@inline
def _lateral(tire: MagicParams, at: Working, alpha: Real, camber: Real) -> MagicCurve:
    p, dfz, dpi = tire.of, at.dfz, tire.pressure_change
    gamma, road = camber * p.LGAY, p.LMUY * at.mu
    squared = gamma * gamma
    crest = _nonzero((p.PKY2 + p.PKY5 * squared) * (1.0 + p.PPY2 * dpi))
    K = p.PKY1 * tire.nominal_load * (1.0 + p.PPY1 * dpi) * (1.0 - p.PKY3 * abs(gamma)) * p.LKY
    K = minimum(K * sin_within_turn(p.PKY4 * atan((1.0 + dfz) / crest)), -TINY)
    lifted = at.fz * (p.PVY3 + p.PVY4 * dfz) * gamma * p.LKYC * road
    thrust = at.fz * (p.PKY6 + p.PKY7 * dfz) * (1.0 + p.PPY5 * dpi) * gamma * p.LKYC
    shift = where(tire.modern > 0.0, (thrust - lifted) / K, p.PHY3 * gamma)
    slip = alpha + shift + (p.PHY1 + p.PHY2 * dfz) * p.LHY * at.rolling
    mu = (p.PDY1 + p.PDY2 * dfz) * (1.0 + (p.PPY3 + p.PPY4 * dpi) * dpi) * (1.0 - p.PDY3 * squared)
    lean = 1.0 + p.PEY5 * squared - (p.PEY3 + p.PEY4 * gamma) * copysign(1.0, slip)
    E = (p.PEY1 + p.PEY2 * dfz) * lean * p.LEY
    SV = lifted + at.fz * (p.PVY1 + p.PVY2 * dfz) * p.LVY * road * at.rolling
    return MagicCurve(slip, K, p.PCY1 * p.LCY, _nonzero(mu * road * at.fz), E, SV)


@routine
def magic_grip(tire: MagicParams, load: Lanes, mu: Real) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The peaks and the slopes, upright; exactly no peak without load."""
    at = _working(tire, load, mu, 0.0)
    x, y = _longitudinal(tire, at, 0.0, 0.0), _lateral(tire, at, 0.0, 0.0)
    touching = load * mu > 0.0
    return where(touching, abs(x.D), TINY), where(touching, abs(y.D), TINY), x.K, -y.K


@inline
def _weight(B: Real, C: Real, E: Real, slip: Real, shift: Real) -> Real:
    """What the other direction's slip leaves of a force."""
    whole = maximum(_cos(_shape(B * shift, C, E)), 0.01)
    return maximum(_cos(_shape(B * (slip + shift), C, E)), 0.0) / whole


@inline
def _in_ellipse(curve: MagicCurve, other: MagicCurve, other_slip: Lanes) -> tuple[Real, Real]:
    """Without combined-slip coefficients: the share of the demand, and what is left of SV."""
    own, rest = abs(curve.slip * curve.K / curve.D) + TINY, other_slip * other.K / other.D
    return own / hypot(own, rest), _cos_atan(0.5 * rest)


@inline
def _equivalent(angle: Lanes, more: Lanes) -> Real:
    c, s = cos_sin(angle)
    return atan(hypot(s, more * c) / maximum(abs(c), TINY))


@inline
def _trail(tire: MagicParams, at: Working, alpha: Lanes, gamma: Lanes, more: Lanes) -> Real:
    p, dfz = tire.of, at.dfz
    slip = alpha + p.QHZ1 + p.QHZ2 * dfz + (p.QHZ3 + p.QHZ4 * dfz) * gamma
    B = (p.QBZ1 + (p.QBZ2 + p.QBZ3 * dfz) * dfz) * (1.0 + p.QBZ4 * gamma + p.QBZ5 * abs(gamma))
    B = B * p.LKY / (p.LMUY * at.mu)
    D = (1.0 + dfz) * tire.radius * (p.QDZ1 + p.QDZ2 * dfz) * (1.0 - p.PPZ1 * tire.pressure_change)
    D = D * (1.0 + (p.QDZ3 + p.QDZ4 * gamma) * gamma) * p.LTR
    lean = 1.0 + (p.QEZ4 + p.QEZ5 * gamma) * (2 / math.pi) * atan(B * p.QCZ1 * slip)
    E = (p.QEZ1 + (p.QEZ2 + p.QEZ3 * dfz) * dfz) * lean
    return D * _cos(_shape(B * _equivalent(slip, more), p.QCZ1, E))


@inline
def _residual_torque(
    tire: MagicParams, at: Working, y: MagicCurve, gamma: Lanes, more: Lanes
) -> Real:
    p, dfz, road = tire.of, at.dfz, tire.of.LMUY * at.mu
    B = p.QBZ9 * p.LKY / road + p.QBZ10 * y.K / y.D
    leaning = (p.QDZ8 + p.QDZ9 * dfz) * (1.0 + p.PPZ2 * tire.pressure_change)
    leaning = (leaning + (p.QDZ10 + p.QDZ11 * dfz) * abs(gamma)) * gamma * p.LKZC
    D = at.fz * tire.radius * ((p.QDZ6 + p.QDZ7 * dfz) * p.LRES + leaning) * road
    return D * _cos_atan(B * _equivalent(y.slip + y.SV / y.K, more))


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
    """fx, fy, mz, the pneumatic trail, and fx per kappa."""
    p, at = tire.of, _working(tire, load, mu, rolling)
    alpha, gamma = alpha * tire.side, clip(camber * tire.side, -tire.most_camber, tire.most_camber)
    x, y = _longitudinal(tire, at, kappa, gamma), _lateral(tire, at, alpha, gamma)
    dfz, squared = at.dfz, gamma * gamma

    B = (p.RBX1 + p.RBX3 * squared) * _cos_atan(p.RBX2 * kappa) * p.LXAL
    Gxa = left_x = _weight(B, p.RCX1, p.REX1 + p.REX2 * dfz, alpha, p.RHX1)
    B = (p.RBY1 + p.RBY4 * squared) * _cos_atan(p.RBY2 * (alpha - p.RBY3)) * p.LYKA
    Gyk = left_y = _weight(B, p.RCY1, p.REY1 + p.REY2 * dfz, kappa, p.RHY1 + p.RHY2 * dfz)
    DVyk = y.D * (p.RVY1 + p.RVY2 * dfz + p.RVY3 * gamma) * _cos_atan(p.RVY4 * alpha) * p.LVYKA
    SVyk = DVyk * cos_sin(p.RVY5 * atan(p.RVY6 * kappa))[1] * abs(rolling)
    slip_x, slip_y = x.slip, y.slip
    if any_lane(tire.ellipse > 0.0):
        plain = tire.ellipse > 0.0
        share_x, kept_x = _in_ellipse(x, y, alpha)
        share_y, kept_y = _in_ellipse(y, x, kappa)
        slip_x, slip_y = (
            where(plain, slip_x / share_x, slip_x),
            where(plain, slip_y / share_y, slip_y),
        )
        Gxa, Gyk = where(plain, share_x, Gxa), where(plain, share_y, Gyk)
        left_x, left_y = where(plain, kept_x, left_x), where(plain, kept_y, left_y)
    pushing = Gxa * _wave(x, slip_x)
    fx, steering = pushing + left_x * x.SV, Gyk * _wave(y, slip_y) + left_y * y.SV
    fy = steering + SVyk

    if any_lane(tire.modern > 0.0):  # there, camber thrust has no trail
        upright = _lateral(tire, at, alpha, 0.0)
        steering = where(
            tire.modern > 0.0, Gyk * (_wave(upright, upright.slip) + upright.SV), steering
        )
    more, gamma_z, facing = kappa * x.K / y.K, gamma * p.LGAZ, _cos(alpha)
    trail = _trail(tire, at, alpha, gamma_z, more) * facing
    arm = p.SSZ1 + p.SSZ2 * fy * tire.inverse_nominal_load + (p.SSZ3 + p.SSZ4 * dfz) * gamma
    mz = _residual_torque(tire, at, y, gamma_z, more) * facing - trail * steering
    mz = mz + arm * tire.radius * p.LS * fx
    secant = where(abs(x.slip) > TINY, abs(pushing / _nonzero(x.slip)), x.K)
    return fx, fy * tire.side, mz * tire.side, trail, secant
