"""The views of an rviz configuration: of the whole scene, of its fleet and of each vehicle."""

import math
from typing import Any

import numpy as np
from transforms3d.euler import euler2mat

from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.terrain import Inclined, Loop, Ramp
from vdsim_ros.topics.rviz.landmarks import Points
from vdsim_ros.topics.wiring import RosNames

Settings = dict[str, Any]
"""This is a part of an rviz configuration, under rviz's own keys."""

_HALF_HEIGHT = math.tan(math.radians(45) / 2)  # of rviz's picture, at a distance of 1
_NARROWEST_ASPECT = 1.1  # of the 3D view, beside the panels
_FILLED = 0.9  # the share of the picture that the scene may take
# These are pairs of yaw and pitch, in radians.
_FROM_THE_SOUTH = (1.5 * math.pi, 0.95)
_OBLIQUE = (1.25 * math.pi, 0.45)  # shows the height of a slope, a ramp or a loop
_FROM_BEHIND = (math.pi, 0.35)
_IN_TRAFFIC = 1.4  # times as far behind, so that the lanes and the actors around a vehicle show


def vector(x: float, y: float, z: float) -> Settings:
    """Return a point as rviz writes it, to the millimetre."""
    return {axis: round(float(value), 3) for axis, value in zip("XYZ", (x, y, z), strict=True)}


def _view(kind: str, name: str, frame: str, distance: float, yaw: float, pitch: float) -> Settings:
    # The depth buffer's steps shrink as the near plane recedes, and rviz's own is at 1 cm.
    near = min(distance / 50, max(distance / 150, 0.5))
    return {
        "Class": f"rviz_default_plugins/{kind}",
        "Name": name,
        "Target Frame": frame,
        "Distance": round(distance, 3),
        "Yaw": round(yaw, 4),
        "Pitch": pitch,
        "Near Clip Distance": round(near, 4),
    }


def overview(name: str, scene: Scene, frame: str, points: Points) -> Settings:
    """Return the nearest view that shows all the points, which are in `frame`."""
    yaw, pitch = _OBLIQUE if isinstance(scene.terrain, Inclined | Ramp | Loop) else _FROM_THE_SOUTH
    # These are the camera's axes. rviz's yaw and pitch give the direction from focus to camera.
    backward, right, up = euler2mat(0.0, -pitch, yaw).T
    focus = (points.min(axis=0) + points.max(axis=0)) / 2
    offsets = points - focus
    off_axis = np.maximum(np.abs(offsets @ right) / _NARROWEST_ASPECT, np.abs(offsets @ up))
    distance = float(np.max(offsets @ backward + off_axis / (_FILLED * _HALF_HEIGHT)))
    view = _view("Orbit", name, frame, distance, yaw, pitch)
    return view | {"Focal Point": vector(*focus)}


def following(wiring: RosNames, in_traffic: bool = False) -> Settings:
    """Return a view from behind a vehicle, which moves and turns with it."""
    chassis = wiring.spec.parts.chassis
    offset = wiring.keys.base_offset
    distance = 3.5 * max(chassis.length, 2 * chassis.height) * (_IN_TRAFFIC if in_traffic else 1)
    name = f"Follow {wiring.spec.name}"
    view = _view("ThirdPersonFollower", name, wiring.base, distance, *_FROM_BEHIND)
    return view | {"Focal Point": vector(chassis.wheelbase / 2 - offset.x, -offset.y, -offset.z)}
