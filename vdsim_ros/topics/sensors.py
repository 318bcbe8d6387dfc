"""A sensor's readings as messages."""

import numpy as np

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.sensors.model import beam_increment
from vdsim_ros.spec.scene.sensors import Imu, Lidar, Sensor
from vdsim_ros.topics.encoding import (
    Encoder,
    Message,
    Template,
    diagonal,
    encode,
    header,
    odometry,
    slot,
    time_of,
    xyz,
)
from vdsim_ros.topics.graph import SENSOR_MESSAGES
from vdsim_ros.topics.slots import reckoned_covariances, reckoned_motion
from vdsim_ros.topics.wiring import RosNames

_UINT32, _FLOAT32 = 6, 7  # types of a point's fields
_POINT = np.dtype([("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("class", "<u4")])
_GPS, _DIAGONAL_KNOWN = 1, 2


def _imu(keys: Imu) -> Message:
    return {
        "linear_acceleration": xyz(*map(slot, range(3))),
        "angular_velocity": xyz(*map(slot, range(3, 6))),
        "orientation": xyz(*map(slot, range(6, 10))),
        "linear_acceleration_covariance": diagonal(*[keys.noise] * 3),
        "angular_velocity_covariance": diagonal(*[keys.gyro_noise] * 3),
        "orientation_covariance": diagonal(*[keys.orientation_noise] * 3),
    }


def _fix(keys: Sensor) -> Message:
    return {
        "status": {"service": _GPS},
        **{name: slot(index) for index, name in enumerate(("latitude", "longitude", "altitude"))},
        "position_covariance": diagonal(keys.noise, keys.noise, 2 * keys.noise),
        "position_covariance_type": _DIAGONAL_KNOWN,
    }


def _scan(keys: Lidar, ranges: Doubles) -> Message:
    increment = beam_increment(keys)
    return {
        "angle_min": -keys.fov / 2,
        "angle_max": increment * (keys.beams - 1) - keys.fov / 2,
        "angle_increment": increment,
        "scan_time": 1 / keys.rate,
        "range_min": keys.range_min,
        "range_max": keys.range,
        "ranges": ranges,
    }


def _cloud(cones: Doubles) -> Message:
    points = np.rec.fromarrays(list(cones.T), dtype=_POINT)
    fields = [
        {"name": name, "offset": 4 * at, "datatype": _UINT32 if at == 3 else _FLOAT32, "count": 1}
        for at, name in enumerate(_POINT.names or ())
    ]
    sizes = {"point_step": _POINT.itemsize, "row_step": points.nbytes, "width": len(points)}
    data = np.frombuffer(points.tobytes(), np.uint8)
    return {"height": 1, "fields": fields, "data": data, "is_dense": True, **sizes}


def sensor_encoder(wiring: RosNames, keys: Sensor) -> Encoder:
    frame, kind = wiring.sensor_frame(keys), SENSOR_MESSAGES[keys.type]
    if keys.type == "wheel_odometry":
        message = odometry(wiring.odom, frame, *reckoned_motion(0), **reckoned_covariances(0))
        return Template(kind, message).fill
    if keys.type in ("imu", "gnss"):
        fields = _imu(keys) if isinstance(keys, Imu) else _fix(keys)
        return Template(kind, {"header": header(frame), **fields}).fill

    def encoded(reading: Doubles, stamp: int) -> bytes:
        fields = _scan(keys, reading) if isinstance(keys, Lidar) else _cloud(reading)
        return encode(kind, {"header": {"stamp": time_of(stamp), "frame_id": frame}, **fields})

    return encoded
