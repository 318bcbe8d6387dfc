"""The keys of each type of sensor."""

import math
from typing import Literal

from pydantic import model_validator

from vdsim_ros.spec.core.keys import KeyProblem, Model, RosName, Switch, key


class Offset(Model):
    x: float = key("Forward.", "m", 0.0, ge=-100, le=100)
    y: float = key("To the left.", "m", 0.0, ge=-100, le=100)
    z: float = key("Up.", "m", 0.0, ge=-100, le=100)


class Mount(Offset):
    roll: float = key("About x, applied last.", "rad", 0.0, ge=-7, le=7)
    pitch: float = key("About y.", "rad", 0.0, ge=-7, le=7)
    yaw: float = key("About z.", "rad", 0.0, ge=-7, le=7)


class Sensor(Model):
    """What every sensor has. Noise is Gaussian, and given as its standard deviation."""

    type: str
    topic: RosName
    frame: RosName
    noise: float
    rate: float = key("At most the scene's.", "Hz", 10.0, gt=0, le=100_000)
    pose: Mount = key("Where it is mounted, in the base frame.", "", Mount.model_construct())
    latency: float = key("From its stamp until it is sent.", "s", 0.0, ge=0, le=10)


class Imu(Sensor):
    type: Literal["imu"] = key("Specific force, angular velocity and attitude.")
    topic: RosName = key("Of its sensor_msgs/Imu.", "", "imu")
    frame: RosName = key("Its TF frame.", "", "imu_link")
    noise: float = key("Of each acceleration.", "m/s²", 0.0, ge=0, le=1e3)
    gyro_noise: float = key("Of each angular velocity.", "rad/s", 0.0, ge=0, le=1e3)
    orientation_noise: float = key("Of the attitude, about each axis.", "rad", 0.0, ge=0, le=4)
    bias: float = key("Of a constant error, drawn once.", "m/s²", 0.0, ge=0, le=1e3)
    gyro_bias: float = key("The same for the gyroscope.", "rad/s", 0.0, ge=0, le=1e3)


class Gnss(Sensor):
    type: Literal["gnss"] = key("Position on WGS 84, from the scene's `origin`.")
    topic: RosName = key("Of its sensor_msgs/NavSatFix.", "", "gnss")
    frame: RosName = key("Its TF frame.", "", "gnss_link")
    noise: float = key("East and north; upward it is twice this.", "m", 0.0, ge=0, le=1e4)


class WheelOdometry(Sensor):
    type: Literal["wheel_odometry"] = key("Dead reckoning from the driven wheels and the steering.")
    topic: RosName = key("Of its nav_msgs/Odometry.", "", "wheel_odom")
    frame: RosName = key("Its child frame.", "", "base_link")
    noise: float = key(
        "Of the speed; over the wheelbase, of the yaw rate.", "m/s", 0.0, ge=0, le=1e3
    )


class Lidar(Sensor):
    type: Literal["lidar"] = key("A 2D scan of the map, boxes, cones, track edges and vehicles.")
    topic: RosName = key("Of its sensor_msgs/LaserScan.", "", "scan")
    frame: RosName = key("Its TF frame.", "", "laser")
    noise: float = key("Of each range.", "m", 0.0, ge=0, le=1e3)
    beams: int = key("How many.", "", 1080, ge=2, le=100_000)
    fov: float = key("Centred on its x axis.", "rad", 1.5 * math.pi, ge=1e-3, le=6.2832)
    range: float = key("Beyond it a beam reads +inf.", "m", 30.0, gt=0, le=1e4)
    range_min: float = key("Within it a beam reads -inf.", "m", 0.0, ge=0)
    saturate: Switch = key("Read those limits instead of infinities.", "", False)

    @model_validator(mode="after")
    def _has_a_range(self) -> "Lidar":
        if self.range_min >= self.range:
            raise KeyProblem(f"expected less than its range of {self.range:g} m", "range_min")
        return self


class ConeDetector(Sensor):
    type: Literal["cones"] = key("The cones in view, as a perception stack would give them.")
    topic: RosName = key("Of its sensor_msgs/PointCloud2.", "", "cones")
    frame: RosName = key("Its TF frame.", "", "cones_link")
    noise: float = key("Of each x and y.", "m", 0.0, ge=0, le=1e3)
    fov: float = key("Centred on its x axis.", "rad", 2 * math.pi / 3, ge=1e-3, le=6.2832)
    range: float = key("The farthest that it sees.", "m", 20.0, gt=0, le=1e4)
    miss: float = key("The chance of missing a cone that is in view.", "", 0.0, ge=0, le=1)


SENSOR_TYPES: dict[str, type[Sensor]] = {
    "imu": Imu,
    "gnss": Gnss,
    "wheel_odometry": WheelOdometry,
    "lidar": Lidar,
    "cones": ConeDetector,
}
