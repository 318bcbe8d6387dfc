"""A vehicle's TF tree."""

from vdsim_ros.physics.constants import WHEELS
from vdsim_ros.topics.encoding import Message, header, orientation_of, xyz
from vdsim_ros.topics.graph import MAP, STEERED
from vdsim_ros.topics.slots import Slots
from vdsim_ros.topics.wiring import RosNames


def _transform(parent: str, child: str, translation: Message, rotation: Message) -> Message:
    transform = {"translation": translation, "rotation": rotation}
    return {"header": header(parent), "child_frame_id": child, "transform": transform}


def static_transforms(wiring: RosNames) -> list[Message]:
    transforms = (
        [] if wiring.drifts or wiring.odom == MAP else [_transform(MAP, wiring.odom, {}, {})]
    )
    for link, pose in wiring.fixed_links().items() if wiring.described else ():
        rotation = orientation_of(pose.roll, pose.pitch, pose.yaw)
        position = xyz(pose.x, pose.y, pose.z)
        transforms.append(_transform(wiring.base, wiring.frame(link), position, rotation))
    return transforms


def moving_transforms(wiring: RosNames, of: Slots) -> list[Message]:
    transforms, pose = [], of.motion(wiring.drifts)[0]
    if wiring.keys.odom_tf:
        transforms.append(_transform(wiring.odom, wiring.base, *pose.values()))
    for lane, wheel in enumerate(WHEELS if wiring.described else ()):
        hub, point = (of.vector(f"frames.{each}", "x y z", lane) for each in ("hub", "point"))
        contact, knuckle, spun = (
            of.vector(f"frames.{each}", "x y z w", lane) for each in ("contact", "knuckle", "wheel")
        )
        links = [("contact", point, contact), ("hub", hub, {}), ("wheel", hub, spun)]
        links += [("knuckle", hub, knuckle)] if wheel in STEERED else []
        transforms += [
            _transform(wiring.base, wiring.frame(f"{link}_{wheel}"), position, rotation)
            for link, position, rotation in links
        ]
    return transforms
