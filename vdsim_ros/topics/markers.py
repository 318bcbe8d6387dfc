"""The markers with which rviz draws the vehicles and their tire forces."""

import math
from collections.abc import Sequence
from typing import Any

from vdsim_ros.message_fields import xyz
from vdsim_ros.physics.constants import WHEELS
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.topics.encoding import Message, orientation_of
from vdsim_ros.topics.slots import Slots
from vdsim_ros.topics.urdf import shapes, vehicle_color
from vdsim_ros.topics.wiring import RosNames

# These are the types and an action of visualization_msgs/Marker.
_ARROW, CUBE, CYLINDER, LINE_STRIP, TEXT, TRIANGLES = 0, 1, 3, 4, 9, 11
DELETE = 2
_BODY_SHAPES = 3  # the hull, the cabin and the roof, which `shapes` lists before the wheels
_FORCE_COLOR = (1.0, 0.75, 0.1)


def rgba(color: Sequence[float]) -> Message:
    """Return an opaque `std_msgs/ColorRGBA` for red, green and blue from 0 to 1."""
    return dict(zip("rgba", (*color, 1.0), strict=True))


def marker(
    namespace: str, number: int, kind: int, parent: str, color: Sequence[float], **fields: Any
) -> Message:
    """Return a marker without a stamp, which rviz draws wherever the frame `parent` is now."""
    identity = {"ns": namespace, "id": number, "header": {"frame_id": parent}}
    return identity | {"type": kind, "color": rgba(color), "frame_locked": True, **fields}


def body(car: Car) -> list[Message]:
    """Return markers of a vehicle's URDF shapes and name, so that one display shows any fleet."""
    namespace = f"{car.name}/body"
    wiring = RosNames(car.spec)
    # The wheels' frames are published only for a vehicle that has our description.
    visible = shapes(car) if wiring.described else shapes(car)[:_BODY_SHAPES]
    markers = []
    for number, shape in enumerate(visible):
        kind = CUBE
        x, y, z = shape.size
        pose = {"position": xyz(*shape.center)}
        if shape.cylinder:  # a marker's cylinder stands along z
            kind, y, z = CYLINDER, z, y
            pose["orientation"] = orientation_of(math.pi / 2, 0.0, 0.0)
        parent = wiring.frame(shape.link)
        markers.append(
            marker(namespace, number, kind, parent, shape.color, pose=pose, scale=xyz(x, y, z))
        )
    chassis = car.spec.parts.chassis
    text_height = 0.3 * chassis.wheelbase
    above = {"position": xyz(chassis.wheelbase / 2, 0, chassis.height + 1.5 * text_height)}
    label = {"pose": above, "scale": {"z": text_height}, "text": car.name}
    return [
        *markers,
        marker(f"{car.name}/name", 0, TEXT, wiring.base, vehicle_color(car), **label),
    ]


def metres_per_newton(car: Car) -> float:
    """Return the scale at which the heaviest wheel's static load is half a wheelbase long."""
    chassis = car.spec.parts.chassis
    return chassis.wheelbase / max(chassis.axle_loads)


def tire_forces(car: Car, wiring: RosNames, of: Slots) -> list[Message]:
    """Return a template's arrows, which start at the tires' contact points.

    Fill the template with the vehicle's values multiplied by `metres_per_newton`.
    """
    shaft = 0.025 * car.spec.parts.chassis.wheelbase
    return [
        marker(
            f"{car.name}/forces",
            lane,
            _ARROW,
            wiring.frame(f"contact_{wheel}"),
            _FORCE_COLOR,
            scale=xyz(shaft, 2 * shaft, 0),
            points=[{}, of.vector("wheels", "fx fy fz", lane)],
            lifetime={"sec": 1},
        )
        for lane, wheel in enumerate(WHEELS if wiring.described else ())
    ]
