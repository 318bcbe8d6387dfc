"""Odometry from the wheels' encoders and the steering angle."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from vdsim_ros.sim.sensors.dead_reckoning import (
    RECKONED_SIZE,
    VARIANCES_SIZE,
    odometry_fields,
    reckoned,
    reckoning_variances,
)
from vdsim_ros.spec.core.keys import RosName, key
from vdsim_ros.spec.scene.sensors import Sensor

if TYPE_CHECKING:
    from vdsim_ros.physics.jit.records import Doubles
    from vdsim_ros.sim.objects import ObjectTable
    from vdsim_ros.sim.sensors.model import SensorModel


class WheelOdometry(Sensor):
    """Dead reckoning, which drifts as the wheels slip. Noise is added to its twist alone."""

    type: Literal["wheel_odometry"] = key(
        "It integrates the driven wheels' speed and the steering."
    )
    topic: RosName = key("The topic of its nav_msgs/Odometry.", "", "wheel_odom")
    frame: RosName = key("The child frame of its odometry.", "", "base_link")
    noise: float = key(
        "The noise of the speed. That of the yaw rate is this over the wheelbase.",
        "m/s",
        0.0,
        ge=0,
        le=1e3,
    )

    MESSAGE_TYPE = "nav_msgs/msg/Odometry"
    TEMPLATE_SIZE = RECKONED_SIZE + VARIANCES_SIZE
    USES_ODOMETER = True

    def measure(self, model: SensorModel, tick: int, objects: ObjectTable) -> Doubles:
        """Return x, y, the quaternion's z and w, vx, vy and the yaw rate."""
        x, y, _ = model.position
        wheelbase = model.car.params.chassis.wheelbase
        deviations = self.noise * np.array([0, 0, 0, 0, 1, 0, 1 / wheelbase])
        exact = reckoned(model.car, x, y, self.pose.yaw)
        reading: Doubles = exact + model.noise(tick, deviations, RECKONED_SIZE)
        return reading

    def message_values(self, model: SensorModel, reading: Doubles) -> Doubles:
        """Add the variances, which grow as the odometry drifts."""
        x, y, _ = model.position
        variances = reckoning_variances(model.car, x, y, self.pose.yaw, self.noise)
        return np.concatenate([reading, variances])

    def message(self, values: Doubles) -> dict[str, Any]:
        return odometry_fields(values)
