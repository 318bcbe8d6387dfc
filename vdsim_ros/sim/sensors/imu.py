"""The inertial measurement unit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from vdsim_ros.message_fields import diagonal_covariance, xyz
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.rotations import quaternion_from_euler, quaternion_product
from vdsim_ros.spec.core.keys import RosName, key
from vdsim_ros.spec.scene.sensors import Sensor

if TYPE_CHECKING:
    from vdsim_ros.physics.jit.records import Doubles
    from vdsim_ros.sim.objects import ObjectTable
    from vdsim_ros.sim.sensors.model import SensorModel


class Imu(Sensor):
    """An accelerometer, a gyroscope and an attitude estimate, with noise and constant biases."""

    type: Literal["imu"] = key("It measures specific force, angular velocity and attitude.")
    topic: RosName = key("The topic of its sensor_msgs/Imu.", "", "imu")
    frame: RosName = key("Its TF frame.", "", "imu_link")
    noise: float = key("The noise of each acceleration.", "m/s²", 0.0, ge=0, le=1e3)
    gyro_noise: float = key("The noise of each angular velocity.", "rad/s", 0.0, ge=0, le=1e3)
    orientation_noise: float = key(
        "The noise of the attitude about each axis.", "rad", 0.0, ge=0, le=4
    )
    bias: float = key(
        "The standard deviation of each acceleration's constant error, which is drawn once.",
        "m/s²",
        0.0,
        ge=0,
        le=1e3,
    )
    gyro_bias: float = key(
        "The same as `bias`, for the angular velocities.", "rad/s", 0.0, ge=0, le=1e3
    )

    MESSAGE_TYPE = "sensor_msgs/msg/Imu"
    TEMPLATE_SIZE = 10

    def measure(self, model: SensorModel, tick: int, objects: ObjectTable) -> Doubles:
        """Return the specific force, the angular velocity, and the attitude as a quaternion."""
        _, axes = model.pose_in_map()
        specific_force = model.acceleration() + GRAVITY * axes[2]
        exact = np.concatenate([specific_force, model.angular_velocity(), np.zeros(3)])
        deviations = np.repeat([self.noise, self.gyro_noise, self.orientation_noise], 3)
        noisy = exact + model.noise(tick, deviations, 9)
        attitude = quaternion_product(model.car.state.outputs.frames.orientation, model.rotation)
        if self.orientation_noise:
            attitude = quaternion_product(attitude, quaternion_from_euler(*noisy[6:]))
        biased = noisy[:6] + np.repeat([self.bias, self.gyro_bias], 3) * model.biases
        return np.concatenate([biased, attitude / np.linalg.norm(attitude)])

    def message(self, values: Doubles) -> dict[str, Any]:
        return {
            "linear_acceleration": xyz(*values[:3]),
            "angular_velocity": xyz(*values[3:6]),
            "orientation": xyz(*values[6:]),
            "linear_acceleration_covariance": diagonal_covariance(*[self.noise] * 3),
            "angular_velocity_covariance": diagonal_covariance(*[self.gyro_noise] * 3),
            "orientation_covariance": diagonal_covariance(*[self.orientation_noise] * 3),
        }
