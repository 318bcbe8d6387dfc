"""The encoding of a sensor's readings as messages. Each type's class gives its message's fields."""

from typing import Any

import numpy as np

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.spec.scene.sensors import Sensor
from vdsim_ros.topics.encoding import STAMP, Encoder, Message, Template, encode, slot, time_of
from vdsim_ros.topics.graph import ODOM
from vdsim_ros.topics.wiring import RosNames


def sensor_encoder(wiring: RosNames, keys: Sensor) -> Encoder:
    """Return the function that makes a message's bytes of `SensorModel.report` and a stamp."""
    frame = wiring.sensor_frame(keys)
    child: dict[str, Any] = {}
    if ODOM.type == keys.MESSAGE_TYPE:  # this describes the sensor's frame in the odom frame
        frame, child = wiring.odom, {"child_frame_id": frame}

    def message(values: Doubles, stamp: Message) -> Message:
        return {"header": {"stamp": stamp, "frame_id": frame}, **child, **keys.message(values)}

    if keys.TEMPLATE_SIZE:
        slots = np.array([slot(index) for index in range(keys.TEMPLATE_SIZE)])
        return Template(keys.MESSAGE_TYPE, message(slots, STAMP)).fill
    return lambda values, stamp: encode(keys.MESSAGE_TYPE, message(values, time_of(stamp)))
