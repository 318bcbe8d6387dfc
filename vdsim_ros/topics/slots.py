"""The array that a vehicle's message templates are filled from, and placeholders into it."""

import numpy as np

from vdsim_ros.message_fields import xyz
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.numerics.vectors import cross
from vdsim_ros.physics.output_records import Outputs
from vdsim_ros.sim.sensors.dead_reckoning import (
    RECKONED_SIZE,
    VARIANCES_SIZE,
    odometry_fields,
    reckoned,
    reckoning_variances,
)
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.motion import (
    ANGULAR_VELOCITY,
    POSITION,
    VELOCITY,
    base_offset,
    body_to_map,
)
from vdsim_ros.sim.vehicle.signals import offset_of
from vdsim_ros.topics.encoding import Message, slot


class VehicleValues:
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
        values[POSITION] += body_to_map(car) @ offset
        values[VELOCITY] += cross(tuple(values[ANGULAR_VELOCITY]), tuple(offset))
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


def _reckoned_fields(first: int) -> Message:
    """Return odometry's fields, for `reckoned` and its variances from the index `first` on."""
    count = RECKONED_SIZE + VARIANCES_SIZE
    return odometry_fields(np.array([slot(first + index) for index in range(count)]))


def reckoned_covariances(first: int) -> Message:
    """Return the covariance keywords of `encoding.odometry`, with placeholders."""
    fields = _reckoned_fields(first)
    return {
        "pose_covariance": fields["pose"]["covariance"],
        "covariance": fields["twist"]["covariance"],
    }


def reckoned_motion(first: int) -> tuple[Message, Message]:
    """Return placeholders for the pose and the twist that `reckoned` puts at index `first`."""
    fields = _reckoned_fields(first)
    return fields["pose"]["pose"], fields["twist"]["twist"]
