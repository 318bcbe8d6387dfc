"""Spawning, moving and removing vehicles while a scene runs. For threads other than the loop's."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.physics.numerics.vectors import rotation_matrix
from vdsim_ros.ros.loop.world_loop import WorldLoop
from vdsim_ros.ros.nodes.node_manager import NodeManager
from vdsim_ros.ros.startup.ros_setup import prepare_ros
from vdsim_ros.sim.actions import Action
from vdsim_ros.sim.sensors.model import distance_from_body, motion_in_map
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.spec.catalog.blueprint import BlueprintFile
from vdsim_ros.spec.core.source import SEALED, Source
from vdsim_ros.spec.core.yaml_text import parse_yaml
from vdsim_ros.spec.scene.keys import VehicleSpec
from vdsim_ros.spec.scene.resolve import load_vehicle
from vdsim_ros.topics.graph import MAP
from vdsim_ros.topics.wiring import RosNames, check_wiring, packages_for

_MOST_TEXT = 2**20


class BadPose(InputError):
    pass


def check_frame(spec: VehicleSpec, frame: str) -> None:
    wiring = RosNames(spec)
    if frame.lstrip("/") not in ("", MAP, "world", MAP if wiring.drifts else wiring.odom):
        raise BadPose(f"expected a pose in the frame 'map', not in {frame!r}")


def speed_along(yaw: float, velocity: Any) -> float:
    if not all(abs(each) < 1e6 for each in (velocity.x, velocity.y)):
        raise BadPose("expected a finite velocity")
    return float(velocity.x * math.cos(yaw) + velocity.y * math.sin(yaw))


def start_from(spec: VehicleSpec, frame: str, pose: Any, velocity: Any = None) -> dict[str, float]:
    """The keys of `start` that put the base frame at a pose. The ground gives height and tilt."""
    check_frame(spec, frame)
    at, turn = pose.position, np.array([getattr(pose.orientation, axis) for axis in "xyzw"])
    if not (all(abs(each) < 1e6 for each in (at.x / 100, at.y / 100, at.z, *turn)) and turn.any()):
        raise BadPose("expected a finite position, and a quaternion that is not zero")
    axes = rotation_matrix(*turn / max(float(np.linalg.norm(turn)), 1e-300))
    yaw, offset = math.atan2(axes[1][0], axes[0][0]), spec.rig.ros.base_offset
    rear = complex(at.x, at.y) - complex(offset.x, offset.y) * complex(math.cos(yaw), math.sin(yaw))
    start = {"x": rear.real, "y": rear.imag, "yaw": yaw}
    start |= {"z": at.z + spec.parts.chassis.height} if at.z else {}
    return start | ({"speed": speed_along(yaw, velocity)} if velocity else {})


def read_entry(name: str, uri: str, text: str, namespace: str) -> Source:
    """From a blueprint's id, or the YAML of a fleet entry or a blueprint. No file is read."""
    place = Source(None, "resource_string" if text else "uri", SEALED)
    if len(text) > _MOST_TEXT:
        place.fail(f"longer than the limit of {_MOST_TEXT} characters")
    written = parse_yaml(text, place, numbered=True) if text else place.holding(uri)
    if "blueprint" not in (written.content if isinstance(written.content, dict) else ()):
        if (
            isinstance(written.content, dict)
            and not written.content.keys() <= BlueprintFile.model_fields.keys()
        ):
            written["blueprint"].fail("this key is missing")
        written = place.holding({"blueprint": written})
    written = written.with_value(["name"], place.holding(name)) if name else written
    return (
        written.with_value(["ros", "namespace"], place.holding(namespace)) if namespace else written
    )


class Entities:
    def __init__(self, loop: WorldLoop, node_manager: NodeManager) -> None:
        self._loop, self._node_manager, self.world = loop, node_manager, loop.world
        self._call = loop.fleet.mailbox.call
        self._own = {spec.name: spec for spec in self.world.scene.fleet}
        self._spawned = self.world.cars.keys() - self._own.keys()  # by a replay

    def apply(self, action: Action) -> None:
        self._call(lambda: self._loop.apply(action))

    def free_name(self, name: str) -> str:
        stem = re.sub(r"^(?=\d|$)", "vehicle", re.sub(r"\W", "_", name, flags=re.ASCII))[:90]
        names = (f"{stem}_{number}" if number else stem for number in count())
        return next(each for each in names if each not in self.world.cars and each != "world")

    def teleport(self, name: str, frame: str, pose: Any, velocity: Any = None) -> None:
        try:
            start = start_from(self.world.car(name).spec, frame, pose, velocity)
            self.apply(Action("teleport", name, start))
        except InputError as error:
            raise BadPose(str(error)) from None

    def set_state(self, name: str, frame: str, pose: Any, velocity: Any) -> None:
        """Of `pose` and `velocity`, one that is None stays as it is."""

        def move() -> None:  # between two ticks, so that what stays is up to date
            car = self.world.car(name)
            body = car.state.outputs.body
            if pose is None:
                check_frame(car.spec, frame)
                start = {"x": body.x, "y": body.y, "yaw": body.yaw}
                start |= {"z": body.z + car.spec.parts.chassis.height}
            else:
                start = start_from(car.spec, frame, pose)
            speed = body.vx if velocity is None else speed_along(start["yaw"], velocity)
            self._loop.apply(Action("teleport", name, start | {"speed": speed}))

        try:
            self._call(move)
        except InputError as error:
            raise BadPose(str(error)) from None

    def within(self, center: Sequence[float], radius: float) -> list[str]:
        """Name the vehicles whose bodies overlap a sphere in the map."""
        return self._call(
            lambda: [
                name
                for name, car in self.world.cars.items()
                if distance_from_body(car, center) <= radius
            ]
        )

    def vehicle_for(self, written: Source, frame: str, pose: Any) -> Car:
        """A pose that is left at zero gives way to the entry's own `start` or `track`."""
        spec = load_vehicle(written, self.world.terrain.spec)
        start = start_from(spec, frame, pose)
        if pose.position.x or pose.position.y or pose.position.z or start["yaw"]:
            spec = replace(spec, start=spec.start.model_copy(update=start | {"along": 0.0}))
        check_wiring([*(car.spec for car in list(self.world.cars.values())), spec])
        return Car(spec, self.world.environment)

    def spawn(self, car: Car) -> None:
        """It joins the world's own process."""
        prepare_ros(packages_for([car.spec]))
        car.compile()
        fleet = self._loop.fleet
        self._call(lambda: fleet.install(car))
        self._node_manager.services.call(lambda: self._node_manager.open(car))
        self._spawned.add(car.name)

    def delete(self, name: str) -> None:
        self.apply(Action("delete", name))
        self._node_manager.services.call(lambda: self._node_manager.remove(name))
        self._spawned.discard(name)

    def reset(self, time: bool, state: bool, spawned: bool) -> None:
        """With `spawned`, the fleet is the scene's again."""
        if spawned:
            for name in [
                name for name in self._spawned if self.world.car(name).spec != self._own.get(name)
            ]:
                self.delete(name)
            for spec in [spec for name, spec in self._own.items() if name not in self.world.cars]:
                self.spawn(Car(spec, self.world.environment))
        if time or state:
            self.apply(Action("reset", values={"time": time, "state": state}))

    def state(self, name: str) -> tuple[int, list[Any]]:
        """The time, and the base frame's position, attitude, twist and acceleration in the map."""
        return self._call(lambda: (self._loop.stamp, motion_in_map(self.world.car(name))))
