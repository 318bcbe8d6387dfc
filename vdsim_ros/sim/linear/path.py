"""The path against which a linear model measures a vehicle's lateral offset and heading."""

import math
from dataclasses import dataclass

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.output_records import Outputs
from vdsim_ros.rotations import matrix_from_quaternion


def map_velocity(outputs: Outputs) -> Doubles:
    """Return the velocity of `base_link` in the map's axes."""
    body = outputs.body
    velocity: Doubles = matrix_from_quaternion(outputs.frames.orientation) @ [
        body.vx,
        body.vy,
        body.vz,
    ]
    return velocity


@dataclass(frozen=True)
class ReferenceArc:
    """A circle or a straight line in the map, given by one of its points."""

    x: float
    y: float
    direction: float
    """This is the angle of the tangent at that point, in rad."""
    curvature: float
    """This is in 1/m, and positive if the arc bends to the left."""

    @classmethod
    def of_motion(cls, outputs: Outputs) -> "ReferenceArc":
        """Return the arc along which `base_link` would go on at its present speed and yaw rate.

        The arc points to the vehicle's front, also in reverse.
        """
        body = outputs.body
        sense = math.copysign(1.0, body.vx)
        east, north, _ = sense * map_velocity(outputs)
        turning = body.pitch_rate * math.sin(body.roll) + body.yaw_rate * math.cos(body.roll)
        curvature = turning / math.cos(body.pitch) / (sense * math.hypot(east, north))
        return cls(body.x, body.y, math.atan2(north, east), curvature)

    def beside(self, offset: float) -> tuple[float, float]:
        """Return the x and y that lie this far to the left of the arc's given point."""
        c, s = math.cos(self.direction), math.sin(self.direction)
        return self.x - offset * s, self.y + offset * c

    def resolve(self, east: float, north: float) -> tuple[float, float]:
        """Return a vector's parts along the arc and to its left, at the arc's given point."""
        c, s = math.cos(self.direction), math.sin(self.direction)
        return c * east + s * north, c * north - s * east

    def locate(self, x: float, y: float, yaw: float) -> tuple[float, float]:
        """Return a pose's distance to the left of the arc, and its heading relative to the arc."""
        ahead, left = self.resolve(x - self.x, y - self.y)
        sine, cosine = self.curvature * ahead, 1 - self.curvature * left
        # This is the radius less the distance from the centre, in a form that holds for a line too.
        offset = (2 * left - self.curvature * (ahead**2 + left**2)) / (1 + math.hypot(sine, cosine))
        return offset, math.remainder(yaw - self.direction - math.atan2(sine, cosine), math.tau)
