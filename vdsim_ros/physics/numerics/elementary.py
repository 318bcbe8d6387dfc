"""Elementary functions as polynomials, with an error of about 1e-10.

They call no libm, so they vectorise and their results do not depend on the C library. Each
polynomial is split into cubics (Estrin's scheme), which the processor evaluates side by side.
"""

import math

from vdsim_ros.physics.jit.lanes import (
    Real,
    all_lanes,
    copysign,
    exponent,
    inline,
    maximum,
    minimum,
    multiply_add,
    nearest,
    sqrt,
    two_to,
    where,
)

_LN2 = math.log(2.0)


@inline
def _cubic(u: Real, u2: Real, c0: float, c1: float, c2: float, c3: float) -> Real:
    """Return c0 + c1·u + c2·u² + c3·u³, where `u2` is u²."""
    return multiply_add(u2, multiply_add(u, c3, c2), multiply_add(u, c1, c0))


@inline
def atan(x: Real) -> Real:
    """Return the arctangent, by a polynomial in x or 1/x, whichever is within ±1."""
    t, is_steep = x, not all_lanes(abs(x) <= 1.0)
    if is_steep:  # this changes no result, but spares the usual case the wait for a division
        t = copysign(minimum(abs(x), 1.0) / maximum(abs(x), 1.0), x)
    u = t * t
    u2 = u * u
    u4 = u2 * u2
    low = _cubic(
        u, u2, 0.9999999999293016, -0.3333333129085777, 0.1999990110129012, -0.14283813245671934
    )
    middle = _cubic(
        u, u2, 0.11091922902426976, -0.08974171736743607, 0.07228277842402048, -0.05395667328411947
    )
    high = _cubic(
        u,
        u2,
        0.03382621230472675,
        -0.015828319131590735,
        0.004732483163631211,
        -0.0006633953501780828,
    )
    angle = t * multiply_add(u4, multiply_add(u4, high, middle), low)
    return where(abs(x) > 1.0, copysign(math.pi / 2, x) - angle, angle) if is_steep else angle


@inline
def atan2(y: Real, x: Real) -> Real:
    angle = atan(y / maximum(abs(x), 1e-150))
    return where(x < 0.0, copysign(math.pi, y) - angle, angle)


@inline
def wrap_angle(x: Real) -> Real:
    """Return the angle within ±π that points in the same direction."""
    return x - math.tau * nearest(x * (1 / math.tau))


@inline
def sin_within_turn(x: Real) -> Real:
    """Return the sine of an angle that lies within ±3π/2."""
    t = where(abs(x) > math.pi / 2, copysign(math.pi, x) - x, x)
    u = t * t
    u2 = u * u
    low = _cubic(
        u,
        u2,
        0.9999999999829184,
        -0.16666666616814685,
        0.008333330974188277,
        -0.00019840861177688622,
    )
    high = multiply_add(u, -2.3889217031975298e-08, 2.752526975389417e-06)
    return t * multiply_add(u2 * u2, high, low)


@inline
def cos_sin(x: Real) -> tuple[Real, Real]:
    """Return the cosine and the sine. They are exactly even and odd, and exactly 1 and 0 at 0."""
    return cos_sin_within_turn(wrap_angle(x))


@inline
def cos_sin_within_turn(angle: Real) -> tuple[Real, Real]:
    """Return `cos_sin` of an angle that lies within ±π."""
    half = sin_within_turn(0.5 * angle)
    return 1.0 - 2.0 * half * half, sin_within_turn(angle)


@inline
def angle_of(cosine: Real, sine: Real) -> Real:
    """Return the angle of a unit vector, which must not point along -x."""
    return 2.0 * atan(sine / (1.0 + cosine))


@inline
def hypot(a: Real, b: Real) -> Real:
    return sqrt(a * a + b * b)


@inline
def log(x: Real) -> Real:
    """Return the natural logarithm of a positive number, by the series of 2·atanh."""
    octave = exponent(x * math.sqrt(2.0))
    mantissa = x * two_to(-octave)
    t = (mantissa - 1.0) / (mantissa + 1.0)
    u = t * t
    u2 = u * u
    low = _cubic(u, u2, 2.0, 2 / 3, 2 / 5, 2 / 7)
    return octave * _LN2 + t * multiply_add(u2 * u2, multiply_add(u, 2 / 11, 2 / 9), low)


@inline
def exp(x: Real) -> Real:
    """Return e to the power of x, for |x| below 700, by a Taylor series scaled by a power of 2."""
    octave = nearest(x * (1 / _LN2))
    r = x - octave * _LN2
    r2 = r * r
    r4 = r2 * r2
    low = _cubic(r, r2, 1.0, 1.0, 1 / 2, 1 / 6)
    middle = _cubic(r, r2, 1 / 24, 1 / 120, 1 / 720, 1 / 5040)
    high = multiply_add(r, 1 / 362880, 1 / 40320)
    return two_to(octave) * multiply_add(r4, multiply_add(r4, high, middle), low)


@inline
def power(base: Real, index: Real) -> Real:
    """Return `base` to the power of `index`. The base must be positive."""
    return exp(index * log(base))


@inline
def flush(x: Real) -> Real:
    """Return 0 for a value that has decayed to almost nothing: subnormals are slow on many CPUs."""
    return where(abs(x) < 1e-60, 0.0, x)
