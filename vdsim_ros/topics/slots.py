"""The numbers that a vehicle's templates are filled from, and marks for them."""

import numpy as np
from transforms3d.quaternions import quat2mat

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.numerics.vectors import cross
from vdsim_ros.physics.state import Outputs
from vdsim_ros.sim.sensors.model import base_offset, reckoned, reckoning_variances
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.signals import offset_of
from vdsim_ros.topics.encoding import Message, slot, xyz

_RECKONED = 7  # the number of values that `reckoned` gives
_NOT_MEASURED = 1e6  # the variance of height, roll and pitch


class Values:
    """A car's outputs, moved to its base frame; then its dead reckoning, if `odom` drifts."""

    def __init__(self, car: Car) -> None:
        self._car, self._offset = car, base_offset(car)
        self._drifts = car.spec.rig.ros.localization == "external"
        self._plain = not (self._drifts or self._offset.any())

    def __call__(self) -> Doubles:
        car, offset = self._car, self._offset
        if self._plain:
            return car.outputs
        x, y, _ = offset
        reckoning = [reckoned(car, x, y), reckoning_variances(car, x, y)] if self._drifts else []
        values = np.concatenate([car.outputs, *reckoning])
        body, frames = Outputs(values).body, Outputs(values).frames
        qx, qy, qz, qw = frames.orientation.tolist()
        shift = quat2mat((qw, qx, qy, qz)) @ offset
        swing = cross((body.roll_rate, body.pitch_rate, body.yaw_rate), tuple(offset))
        values[offset_of("body.x") :][:3] += shift
        values[offset_of("body.vx") :][:3] += swing
        for positions in ("frames.hub", "frames.point"):
            values[offset_of(positions) :][:12] -= np.repeat(offset, 4)
        return values


class Slots:
    """Marks for a car's values, where those start at `first` among a template's."""

    def __init__(self, first: int = 0) -> None:
        self._first = first

    def __call__(self, field: str, lane: int = 0) -> float:
        return slot(self._first + offset_of(field) + lane)

    def vector(self, record: str, names: str, lane: int = 0) -> Message:
        return xyz(*(self(f"{record}.{name}", lane) for name in names.split()))

    def motion(self, drifting: bool = False) -> tuple[Message, Message]:
        """The pose and the twist."""
        if drifting:
            return reckoned_motion(self._first + Outputs.SIZE)
        orientation = xyz(*(self("frames.orientation", lane) for lane in range(4)))
        return {"position": self.vector("body", "x y z"), "orientation": orientation}, {
            "linear": self.vector("body", "vx vy vz"),
            "angular": self.vector("body", "roll_rate pitch_rate yaw_rate"),
        }

    def covariances(self, drifting: bool) -> Message:
        """Of the pose and the twist; those that are exact have none."""
        return reckoned_covariances(self._first + Outputs.SIZE) if drifting else {}


def reckoned_covariances(first: int) -> Message:
    """Marks for `reckoning_variances`, where they follow what `reckoned` gives."""
    place, yaw, vx, vy, yaw_rate = (slot(first + _RECKONED + index) for index in range(5))
    unknown = [_NOT_MEASURED] * 3
    return {
        "pose_covariance": np.diag([place, place, *unknown, yaw]).ravel(),
        "covariance": np.diag([vx, vy, *unknown, yaw_rate]).ravel(),
    }


def reckoned_motion(first: int) -> tuple[Message, Message]:
    """Marks for the pose and the twist that `reckoned` gives."""
    x, y, qz, qw, vx, vy, yaw_rate = (slot(first + index) for index in range(_RECKONED))
    pose = {"position": xyz(x, y), "orientation": xyz(0, 0, qz, qw)}
    return pose, {"linear": xyz(vx, vy), "angular": {"z": yaw_rate}}
