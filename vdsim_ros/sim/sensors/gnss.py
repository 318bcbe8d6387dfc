"""The satellite navigation receiver."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from vdsim_ros.message_fields import diagonal_covariance
from vdsim_ros.sim.environment.geodesy import to_geodetic
from vdsim_ros.spec.core.keys import RosName, key
from vdsim_ros.spec.scene.sensors import Sensor

if TYPE_CHECKING:
    from vdsim_ros.physics.jit.records import Doubles
    from vdsim_ros.sim.objects import ObjectTable
    from vdsim_ros.sim.sensors.model import SensorModel

_SERVICE_GPS, _COVARIANCE_TYPE_DIAGONAL_KNOWN = 1, 2  # constants of the message types


class Gnss(Sensor):
    """A receiver that always has a fix, and whose error is white noise."""

    type: Literal["gnss"] = key(
        "It measures its position on WGS 84, by the road map's projector or the scene's `origin`."
    )
    topic: RosName = key("The topic of its sensor_msgs/NavSatFix.", "", "gnss")
    frame: RosName = key("Its TF frame.", "", "gnss_link")
    noise: float = key(
        "The noise to the east and north; upward it is twice this.", "m", 0.0, ge=0, le=1e4
    )

    MESSAGE_TYPE = "sensor_msgs/msg/NavSatFix"
    TEMPLATE_SIZE = 3

    def _deviations(self) -> Doubles:
        return np.array([self.noise, self.noise, 2 * self.noise])

    def measure(self, model: SensorModel, tick: int, objects: ObjectTable) -> Doubles:
        """Return the latitude and longitude in degrees, and the height above the ellipsoid."""
        position, _ = model.pose_in_map()
        noisy = position + model.noise(tick, self._deviations(), 3)
        scene = model.car.environment.scene
        keys, origin = scene.road.projector if scene.road else None, scene.origin
        if keys and keys.projector_type != "Local":  # a local map has no place on the Earth
            return keys.projector.to_geodetic(*noisy)
        return to_geodetic(origin.lat, origin.lon, origin.alt, noisy)

    def message(self, values: Doubles) -> dict[str, Any]:
        latitude, longitude, altitude = values
        return {
            "status": {"service": _SERVICE_GPS},
            "latitude": latitude,
            "longitude": longitude,
            "altitude": altitude,
            "position_covariance": diagonal_covariance(*self._deviations()),
            "position_covariance_type": _COVARIANCE_TYPE_DIAGONAL_KNOWN,
        }
