"""The heights and slopes of terrain that is given by a formula: a ramp, and a banked oval.

These shapes are our own. Positions are in metres in the map.
"""

import math

from vdsim_ros.physics.constants import TINY
from vdsim_ros.physics.jit.lanes import Lanes, Real, clip, inline, maximum, minimum, routine, where
from vdsim_ros.physics.numerics.elementary import cos_sin, hypot
from vdsim_ros.physics.params import CurvedParams, RampParams

ROUNDING = 0.1  # m to each side of a corner, so that normals vary continuously


@inline
def rounding_of(length: float) -> float:
    """Return how far to each side the corners of a straight slope of this length are rounded."""
    reach: float = minimum(ROUNDING, 0.25 * length)
    return reach


@inline
def _rounded_clip(x: Lanes, length: float) -> tuple[Lanes, Lanes]:
    """Return `x` clipped to between 0 and `length` with both corners rounded, and its slope.

    Each corner is rounded by a parabola.
    """
    reach = rounding_of(length)
    into_first = clip(x + reach, 0.0, 2.0 * reach)
    into_second = clip(x - length + reach, 0.0, 2.0 * reach)
    straight = clip(x, reach, length + reach) - reach
    corners = (into_first * into_first - into_second * into_second) / (4.0 * reach)
    slope = (into_first - into_second) / (2.0 * reach)
    return straight + corners, slope


@routine
def ramp_heights(ramp: RampParams, x: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Return a ramp's height at each x, and its slopes along x and y.

    The ramp rises along a straight line or half a cosine wave, is level for its lip, and then drops
    to 0.
    """
    along = x - ramp.start
    if ramp.linear:
        run, rate = _rounded_clip(along, ramp.length)
        height, slope = run * (ramp.height / ramp.length), rate * (ramp.height / ramp.length)
    else:
        c, s = cos_sin(clip(along / ramp.length, 0.0, 1.0) * math.pi)
        height = 0.5 * ramp.height * (1.0 - c)
        slope = 0.5 * math.pi * ramp.height / ramp.length * s
    before_drop = along <= ramp.length + ramp.lip
    return where(before_drop, height, 0.0), where(before_drop, slope, 0.0), 0.0 * x


@inline
def from_centers(curved: CurvedParams, x: Real, y: Real) -> tuple[Real, Real]:
    """Return the vector to a point from the segment between an oval's two centres."""
    return x - clip(x, -0.5 * curved.straight, 0.5 * curved.straight), y - curved.radius


@routine
def curved_heights(curved: CurvedParams, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Return a banked oval's height at each point, and its slopes along x and y.

    Across its width, the road rises with the distance from the segment between the oval's two
    centres.
    """
    dx, dy = from_centers(curved, x, y)
    distance = maximum(hypot(dx, dy), TINY)
    across, rate = _rounded_clip(distance - curved.radius + 0.5 * curved.width, curved.width)
    slope = rate * curved.bank / distance
    return (across - 0.5 * curved.width) * curved.bank, slope * dx, slope * dy
