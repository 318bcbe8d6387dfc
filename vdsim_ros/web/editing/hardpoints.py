"""The hardpoints that a suspension is offered when its layout is changed."""

import numpy as np

from vdsim_ros.spec.catalog.browse import open_entry
from vdsim_ros.spec.vehicle.kinematics import Kinematics
from vdsim_ros.spec.vehicle.layouts import CENTRE, LAYOUTS, SPIN_AXIS, with_spring

_EXAMPLES = {
    "double_wishbone": "susp_kinematics.sports_front",
    "macpherson": "susp_kinematics.sedan_front",
    "five_link": "susp_kinematics.sedan_rear",
    "trailing_arm": "susp_kinematics.robot_rear",
}
OPTIONAL_POINTS = sorted(
    {
        point
        for rod in ("pushrod", "pullrod")
        for point in with_spring(LAYOUTS["double_wishbone"], [rod]).points
        if point not in LAYOUTS["double_wishbone"].points
    }
)
"""The points of a spring, a rod and a rocker, which any layout may have."""


def points_for(layout: str, present: Kinematics) -> dict[str, list[float]]:
    """Return the points of a layout for the wheel of the `present` suspension.

    The wheel keeps its centre and its axis. The linkage is that of a shipped suspension, scaled to
    the present one's size and in its axes, since points of two layouts rarely work together.
    """
    example = open_entry(_EXAMPLES[layout]).values
    assert isinstance(example, Kinematics)
    scale = present.size / example.size * np.multiply(present.signs, example.signs)
    origin, centre = np.array(example.hardpoints[CENTRE]), np.array(present.hardpoints[CENTRE])
    needed = LAYOUTS[layout].points
    points = {
        name: (centre + scale * (point - origin)).round(4).tolist()
        for name, point in example.hardpoints.items()
        if name in needed
    }
    return points | {name: present.hardpoints[name] for name in (CENTRE, SPIN_AXIS)}
