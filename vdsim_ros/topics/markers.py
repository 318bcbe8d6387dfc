"""What rviz draws: the vehicles and their tire forces."""

import math
from collections.abc import Sequence
from typing import Any

from vdsim_ros.physics.constants import WHEELS
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.topics.encoding import Message, orientation_of, xyz
from vdsim_ros.topics.slots import Slots
from vdsim_ros.topics.urdf import paint_of, shapes
from vdsim_ros.topics.wiring import RosNames

_ARROW, CUBE, CYLINDER, LINE_STRIP, _TEXT, TRIANGLES = 0, 1, 3, 4, 9, 11
DELETE = 2


def rgba(color: Sequence[float]) -> Message:
    return dict(zip("rgba", (*color, 1.0), strict=True))


def marker(
    namespace: str, number: int, kind: int, parent: str, color: Sequence[float], **fields: Any
) -> Message:
    """With no stamp and locked to its frame, rviz draws it wherever that frame is now."""
    named = {"ns": namespace, "id": number, "header": {"frame_id": parent}}
    return named | {"type": kind, "color": rgba(color), "frame_locked": True, **fields}


def body(car: Car) -> list[Message]:
    """The shapes of its URDF and its name, so that one display shows any fleet."""
    markers, namespace, wiring = [], f"{car.name}/body", RosNames(car.spec)
    for number, shape in enumerate(shapes(car)[: None if wiring.described else 3]):
        kind, (x, y, z), pose = CUBE, shape.size, {"position": xyz(*shape.center)}
        if shape.cylinder:  # a marker's cylinder stands along z
            kind, y, z = CYLINDER, z, y
            pose["orientation"] = orientation_of(math.pi / 2, 0.0, 0.0)
        parent = wiring.frame(shape.link)
        markers.append(
            marker(namespace, number, kind, parent, shape.color, pose=pose, scale=xyz(x, y, z))
        )
    chassis = car.spec.parts.chassis
    size = 0.3 * chassis.wheelbase
    above = {"position": xyz(chassis.wheelbase / 2, 0, chassis.height + 1.5 * size)}
    base, color = wiring.base, paint_of(car)
    label = {"pose": above, "scale": {"z": size}, "text": car.name}
    return [*markers, marker(f"{car.name}/name", 0, _TEXT, base, color, **label)]


def metres_per_newton(car: Car) -> float:
    """The heaviest wheel's static load is drawn half a wheelbase long."""
    chassis = car.spec.parts.chassis
    return chassis.wheelbase / max(chassis.axle_loads)


def tire_forces(car: Car, wiring: RosNames, of: Slots) -> list[Message]:
    """Arrows from the contact points. Fill with outputs times `metres_per_newton`."""
    shaft = 0.025 * car.spec.parts.chassis.wheelbase
    return [
        marker(
            f"{car.name}/forces",
            lane,
            _ARROW,
            wiring.frame(f"contact_{wheel}"),
            (1.0, 0.75, 0.1),
            scale=xyz(shaft, 2 * shaft, 0),
            points=[{}, of.vector("wheels", "fx fy fz", lane)],
            lifetime={"sec": 1},
        )
        for lane, wheel in enumerate(WHEELS if wiring.described else ())
    ]
