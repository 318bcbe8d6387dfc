"""The steering geometry, which turns one steering angle into the heading of each wheel."""

from typing import NamedTuple

from vdsim_ros.physics.jit.lanes import Lanes, Real, inline, where
from vdsim_ros.physics.numerics.elementary import cos_sin, hypot
from vdsim_ros.physics.params import SteeringParams


class Headings(NamedTuple):
    """The cosine and sine of each wheel's angle from the body's x, positive to the left."""

    cos: Lanes
    sin: Lanes


@inline
def wheel_headings(steering: SteeringParams, steer: float) -> Headings:
    """Return the wheels' headings, by textbook Ackermann geometry and then static toe.

    `steer` is the angle in rad of an imagined wheel in the middle of the front axle. With ideal
    Ackermann geometry, the axles of all wheels point at one turn centre.
    """
    c, s = cos_sin(steer)
    ahead = where(steering.steered > 0.0, c - steering.ackermann_offset * s, 1.0)
    left = steering.steered * s
    scale = 1.0 / hypot(ahead, left)
    toe = Headings(steering.toe_cos, steering.toe_sin)
    x, y = to_body(toe, ahead * scale, left * scale)
    return Headings(x, y)


@inline
def to_body(headings: Headings, x: Real, y: Real) -> tuple[Lanes, Lanes]:
    """Turn a vector from each wheel's axes into the body's."""
    return headings.cos * x - headings.sin * y, headings.sin * x + headings.cos * y


@inline
def to_wheels(headings: Headings, x: Real, y: Real) -> tuple[Lanes, Lanes]:
    """Turn a vector from the body's axes into each wheel's."""
    return headings.cos * x + headings.sin * y, headings.cos * y - headings.sin * x
