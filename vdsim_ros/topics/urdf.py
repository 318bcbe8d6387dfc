"""A vehicle's looks, made from its parts: as shapes, and as a URDF of those."""

import colorsys
import math
import zlib
from dataclasses import dataclass, replace
from xml.etree import ElementTree

from vdsim_ros.physics.constants import WHEELS
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.motion import base_offset
from vdsim_ros.topics.graph import STEERED
from vdsim_ros.topics.wiring import RosNames

Triple = tuple[float, float, float]
_RUBBER, _METAL, _GLASS = (0.1, 0.1, 0.1), (0.75, 0.75, 0.78), (0.2, 0.27, 0.33)
_MOST_HUES, _GOLDEN_ANGLE = 20, 137.5


@dataclass(frozen=True)
class VisualShape:
    """A box, or a cylinder whose axis is the link's y."""

    link: str
    size: Triple
    center: Triple
    color: Triple
    cylinder: bool = False


def color_of(name: str, turns: int = 0) -> Triple:
    """Return a name's colour, with its hue turned so many times by the golden angle."""
    hue = zlib.crc32(name.encode()) + _GOLDEN_ANGLE * turns
    return colorsys.hsv_to_rgb(hue % 360 / 360, 0.75, 0.9)


def paint_of(car: Car) -> Triple:
    """Return its colour. The first few of a fleet are far apart in hue."""
    names = [spec.name for spec in car.environment.scene.fleet[:_MOST_HUES]]
    return color_of(names[0], names.index(car.name)) if car.name in names else color_of(car.name)


def shapes(car: Car) -> list[VisualShape]:
    """Return the hull, the cabin and the roof, and then the shapes of the wheels."""
    parts = car.spec.parts
    chassis, middle = parts.chassis, parts.chassis.wheelbase / 2
    sill = min(0.6 * parts.tire_rear.radius, 0.3 * chassis.height)
    waist = 0.6 * chassis.height
    between_tires = min(chassis.track_front, chassis.track_rear) - parts.tire_rear.width / 2
    width = min(chassis.width, max(between_tires, chassis.width / 2))  # so that the wheels show
    hull = (chassis.length, width, waist - sill)
    cabin = (0.5 * chassis.length, 0.9 * width, chassis.height - waist)
    base, (x, y, z) = car.spec.rig.ros.frames.base, -base_offset(car)
    roof, paint = (1.02 * cabin[0], 1.02 * cabin[1], 0.06 * chassis.height), paint_of(car)
    found = [
        VisualShape(base, hull, (x + middle, y, z + (waist + sill) / 2), paint),
        VisualShape(base, cabin, (x + 0.7 * middle, y, z + (chassis.height + waist) / 2), _GLASS),
        VisualShape(base, roof, (x + 0.7 * middle, y, z + chassis.height), paint),
    ]
    for wheel in WHEELS:
        tire = parts.tire_front if wheel in STEERED else parts.tire_rear
        diameter, link = 2 * tire.radius, f"wheel_{wheel}"
        spoke = (0.7 * diameter, 1.05 * tire.width, 0.12 * diameter)  # shows the spin
        found.append(VisualShape(link, (diameter, tire.width, diameter), (0, 0, 0), _RUBBER, True))
        found.append(VisualShape(link, spoke, (0, 0, 0), _METAL))
    return found


def _add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    def text(value: object) -> str:
        return " ".join(f"{each:.9g}" for each in value) if isinstance(value, tuple) else str(value)

    return ElementTree.SubElement(
        parent, tag, {key: text(each) for key, each in attributes.items()}
    )


def _add_visual(link: ElementTree.Element, shape: VisualShape, number: int) -> None:
    visual = _add(link, "visual")
    _add(visual, "origin", xyz=shape.center, rpy=(math.pi / 2 if shape.cylinder else 0, 0, 0))
    geometry = _add(visual, "geometry")
    if shape.cylinder:
        _add(geometry, "cylinder", radius=shape.size[0] / 2, length=shape.size[1])
    else:
        _add(geometry, "box", size=shape.size)
    _add(_add(visual, "material", name=f"paint_{number}"), "color", rgba=(*shape.color, 1))


def urdf(car: Car, wiring: RosNames) -> str:
    """Links have the names of the TF frames, less the vehicle's prefix."""
    robot = ElementTree.Element("robot", name=car.name)
    base = wiring.keys.frames.base
    links = {base: _add(robot, "link", name=base)}

    def join(
        name: str, kind: str, parent: str, child: str, origin: Triple, turn: Triple = (0, 0, 0)
    ) -> ElementTree.Element:
        links[child] = _add(robot, "link", name=child)
        joint = _add(robot, "joint", name=wiring.joint(name), type=kind)
        _add(joint, "parent", link=parent)
        _add(joint, "child", link=child)
        _add(joint, "origin", xyz=origin, rpy=turn)
        return joint

    for link, pose in wiring.fixed_links().items():
        turn = pose.roll, pose.pitch, pose.yaw
        join(f"fixed_{link}", "fixed", base, link, (pose.x, pose.y, pose.z), turn)
    chassis, springs = car.params.chassis, car.params.suspension
    for lane, wheel in enumerate(WHEELS):
        hub = tuple(
            [chassis.wheel_x[lane], chassis.wheel_y[lane], chassis.hub_z[lane]] - base_offset(car)
        )
        slider = join(f"travel_{wheel}", "prismatic", base, parent := f"hub_{wheel}", hub)
        _add(slider, "axis", xyz=(0, springs.path_y[lane], 1))
        reach = chassis.wheelbase  # the stops are springs, so no limit is ever met
        _add(slider, "limit", lower=-reach, upper=reach, effort=0, velocity=0)
        if wheel in STEERED:
            pivot = join(f"steer_{wheel}", "continuous", parent, f"knuckle_{wheel}", (0, 0, 0))
            _add(pivot, "axis", xyz="0 0 1")
            parent = f"knuckle_{wheel}"
        axle = join(f"spin_{wheel}", "continuous", parent, f"wheel_{wheel}", (0, 0, 0))
        _add(axle, "axis", xyz="0 1 0")
    # rviz paints a whole link in its first colour, so the cabin is on another in the same place.
    twin = "base_link" if base == "base_footprint" else "base_footprint"
    hull, cabin, *others = shapes(car)
    for number, shape in enumerate([hull, replace(cabin, link=twin), *others]):
        _add_visual(links[shape.link], shape, number)
    ElementTree.indent(robot)
    return ElementTree.tostring(robot, encoding="unicode")
