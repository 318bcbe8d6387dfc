"""A linkage as 3D lines, which the K&C report and the workbench draw."""

from itertools import combinations

import numpy as np

from vdsim_ros.analysis.kc.geometry import UP
from vdsim_ros.sim.linkage.corner import Linkage
from vdsim_ros.sim.linkage.mechanism import Array, unit
from vdsim_ros.spec.vehicle.layouts import CENTRE, CHASSIS, RACK, UPRIGHT, BodyPoint


def outline(
    linkage: Linkage, travel: float = 0.0, rack: float = 0.0, radius: float | None = None
) -> dict[str, list[Array]]:
    """Return lines as rows of x, y and z, grouped by the kind of part that they show.

    Lengths are in metres, and positions are from the wheel centre at design height. With a
    `radius`, the wheel is included as a circle.
    """
    layout, positions = linkage.layout, linkage.solve(travel, rack)

    def line(*points: BodyPoint) -> Array:
        return np.concatenate([positions.of(point) for point in points])

    lines: dict[str, list[Array]] = {"arms and links": [], "upright": []}
    for body, names in layout.bodies.items():
        points = [BodyPoint(body, name) for name in dict.fromkeys(names)]
        if body == UPRIGHT:
            lines["upright"] += [line(BodyPoint(body, CENTRE), point) for point in points]
        elif body not in (CHASSIS, RACK):
            lines["arms and links"] += [line(*pair) for pair in combinations(points, 2)]
    for rod in layout.rods:
        kind = "tie rod" if rod.inner.body == RACK else "arms and links"
        lines.setdefault(kind, []).append(line(*rod))
    struts = [
        (BodyPoint(CHASSIS, top), BodyPoint(UPRIGHT, bottom)) for top, bottom in layout.struts
    ]
    lines["spring or strut"] = [line(*ends) for ends in {*struts, layout.spring} if ends]
    if radius:
        axle = positions.rotation[0] @ linkage.axle
        forward = unit(np.cross(axle, UP))
        angles = np.linspace(0, 2 * np.pi, 73)[:, None]
        rim = np.cos(angles) * forward + np.sin(angles) * np.cross(forward, axle)
        lines["wheel"] = [positions.hub + radius * rim]
    return {kind: found for kind, found in lines.items() if found}
