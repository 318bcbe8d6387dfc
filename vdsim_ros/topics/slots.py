"""The array that a vehicle's message templates are filled from, and placeholders into it."""

import numpy as np
from transforms3d.quaternions import quat2mat

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.numerics.vectors import cross
from vdsim_ros.physics.state import Outputs
from vdsim_ros.sim.sensors.dead_reckoning import reckoned, reckoning_variances
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.motion import base_offset
from vdsim_ros.sim.vehicle.signals import offset_of
from vdsim_ros.topics.encoding import Message, slot, xyz

_RECKONED = 7  # the number of values that `reckoned` gives
_NOT_MEASURED = 1e6  # the variance of height, roll and pitch


class Values:
    """A callable that returns the array from which a vehicle's templates are filled.

    The array holds the car's outputs, moved from `base_link` to the configured base frame. If
    `odom` drifts, the dead reckoning and its variances follow them.
    """

    def __init__(self, car: Car) -> None:
        self._car = car
        self._offset = base_offset(car)
        self._drifts = car.spec.rig.ros.localization == "external"
        self._outputs_suffice = not (self._drifts or self._offset.any())

    def __call__(self) -> Doubles:
        car, offset = self._car, self._offset
        if self._outputs_suffice:
            return car.outputs
        x, y, _ = offset
        reckoning = [reckoned(car, x, y), reckoning_variances(car, x, y)] if self._drifts else []
        values = np.concatenate([car.outputs, *reckoning])
        body, frames = Outputs(values).body, Outputs(values).frames
        qx, qy, qz, qw = frames.orientation.tolist()
        offset_in_map = quat2mat((qw, qx, qy, qz)) @ offset
        velocity_from_rotation = cross(
            (body.roll_rate, body.pitch_rate, body.yaw_rate), tuple(offset)
        )
        values[offset_of("body.x") :][:3] += offset_in_map
        values[offset_of("body.vx") :][:3] += velocity_from_rotation
        for positions in ("frames.hub", "frames.point"):  # each is x, y and z of four wheels
            values[offset_of(positions) :][:12] -= np.repeat(offset, 4)
        return values


class Slots:
    """A maker of placeholders for a vehicle's values, which start at `first` in the array."""

    def __init__(self, first: int = 0) -> None:
        self._first = first

    def __call__(self, field: str, lane: int = 0) -> float:
        """Return the placeholder for an output such as `wheels.fz`; `lane` picks the wheel."""
        return slot(self._first + offset_of(field) + lane)

    def vector(self, record: str, names: str, lane: int = 0) -> Message:
        """Return placeholders for a vector or a quaternion of fields such as `"fx fy fz"`."""
        return xyz(*(self(f"{record}.{name}", lane) for name in names.split()))

    def motion(self, drifting: bool = False) -> tuple[Message, Message]:
        """Return placeholders for the pose and the twist, by dead reckoning if `drifting`."""
        if drifting:
            return reckoned_motion(self._first + Outputs.SIZE)
        orientation = xyz(*(self("frames.orientation", lane) for lane in range(4)))
        pose = {"position": self.vector("body", "x y z"), "orientation": orientation}
        twist = {
            "linear": self.vector("body", "vx vy vz"),
            "angular": self.vector("body", "roll_rate pitch_rate yaw_rate"),
        }
        return pose, twist

    def covariances(self, drifting: bool) -> Message:
        """Return the covariance keywords of `encoding.odometry`; an exact pose has none."""
        return reckoned_covariances(self._first + Outputs.SIZE) if drifting else {}


def reckoned_covariances(first: int) -> Message:
    """Return the covariance keywords of `encoding.odometry`, with placeholders.

    The array has the values of `reckoned` from the index `first`, and then `reckoning_variances`.
    """
    position, yaw, vx, vy, yaw_rate = (slot(first + _RECKONED + index) for index in range(5))
    unknown = [_NOT_MEASURED] * 3
    return {
        "pose_covariance": np.diag([position, position, *unknown, yaw]).ravel(),
        "covariance": np.diag([vx, vy, *unknown, yaw_rate]).ravel(),
    }


def reckoned_motion(first: int) -> tuple[Message, Message]:
    """Return placeholders for the pose and the twist that `reckoned` puts at index `first`."""
    x, y, qz, qw, vx, vy, yaw_rate = (slot(first + index) for index in range(_RECKONED))
    pose = {"position": xyz(x, y), "orientation": xyz(0, 0, qz, qw)}
    return pose, {"linear": xyz(vx, vy), "angular": {"z": yaw_rate}}
