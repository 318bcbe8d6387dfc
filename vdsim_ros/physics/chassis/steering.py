"""From one steering angle to the heading of each wheel."""

from typing import NamedTuple

from vdsim_ros.physics.jit.lanes import Lanes, Real, inline, where
from vdsim_ros.physics.numerics.elementary import cos_sin, hypot
from vdsim_ros.physics.params import SteeringParams


class Headings(NamedTuple):
    cos: Lanes
    sin: Lanes


@inline
def wheel_headings(steering: SteeringParams, steer: float) -> Headings:
    """Ackermann geometry, then toe. Ideal wheels all point across lines to one turn centre."""
    c, s = cos_sin(steer)
    ahead = where(steering.steered > 0.0, c - steering.ackermann_offset * s, 1.0)
    left = steering.steered * s
    scale = 1.0 / hypot(ahead, left)
    toe = Headings(steering.toe_cos, steering.toe_sin)
    x, y = to_body(toe, ahead * scale, left * scale)
    return Headings(x, y)


@inline
def to_body(headings: Headings, x: Real, y: Real) -> tuple[Lanes, Lanes]:
    return headings.cos * x - headings.sin * y, headings.sin * x + headings.cos * y


@inline
def to_wheels(headings: Headings, x: Real, y: Real) -> tuple[Lanes, Lanes]:
    return headings.cos * x + headings.sin * y, headings.cos * y - headings.sin * x
