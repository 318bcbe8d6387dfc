#!/usr/bin/env python3
"""Write each blueprint's hardpoints: a sketch, moved by least squares to suit its other parts."""

import math
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from vdsim_ros.analysis.kc import geometry
from vdsim_ros.sim.linkage.corner import AXLES, Axle, Linkage
from vdsim_ros.spec.catalog.blueprint import load_blueprint
from vdsim_ros.spec.catalog.index import Catalog
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.core.yaml_text import dump_yaml
from vdsim_ros.spec.vehicle.kinematics import KINEMATICS, Kinematics
from vdsim_ros.spec.vehicle.layouts import CENTRE, SPIN_AXIS, likeliest_layout
from vdsim_ros.spec.vehicle.parts import Parts

FOLDER = Path(__file__).resolve().parents[1] / "catalog" / "parts" / KINEMATICS

# Sketches are in tire radii from the wheel centre. After each point stand the axes that may move.
Sketch = dict[str, tuple[float, float, float, str]]
STRUT: Sketch = {
    "lower_inner_front": (0.1, -1.3, -0.35, "z"),
    "lower_inner_rear": (-0.9, -1.3, -0.33, "z"),
    "lower_outer": (0.03, -0.15, -0.4, ""),
    "strut_top": (-0.1, -0.55, 1.7, ""),
    "strut_bottom": (0.0, -0.42, 0.2, ""),
    "tierod_inner": (-0.55, -1.45, -0.1, "xyz"),
    "tierod_outer": (-0.42, -0.3, -0.15, "y"),
}
WISHBONES: Sketch = {
    "lower_inner_front": (0.45, -1.4, -0.38, "z"),
    "lower_inner_rear": (-0.6, -1.4, -0.38, "z"),
    "lower_outer": (0.025, -0.15, -0.4, ""),
    "upper_inner_front": (0.35, -1.15, 0.35, "z"),
    "upper_inner_rear": (-0.45, -1.15, 0.33, "z"),
    "upper_outer": (-0.035, -0.27, 0.45, ""),
    "tierod_inner": (0.35, -1.35, -0.2, "xyz"),
    "tierod_outer": (0.4, -0.1, -0.2, "y"),
}
COIL: Sketch = {"spring_inner": (0.0, -0.85, 0.9, "y"), "spring_outer": (0.0, -0.45, -0.36, "")}
PUSHROD: Sketch = {
    "pushrod_outer": (0.0, -0.3, -0.33, ""),
    "pushrod_inner": (0.0, -1.2, 1.15, "yz"),
    "rocker_pivot": (0.0, -1.45, 1.0, ""),
    "rocker_axis": (0.2, -1.45, 1.0, ""),
    "spring_outer": (0.0, -1.45, 1.33, "y"),
    "spring_inner": (0.0, -2.3, 1.33, ""),
}
LINKS: Sketch = {
    "lower_front_inner": (0.8, -1.3, -0.28, "z"),
    "lower_front_outer": (0.12, -0.2, -0.4, ""),
    "lower_rear_inner": (-0.35, -1.6, -0.33, "z"),
    "lower_rear_outer": (-0.1, -0.17, -0.42, ""),
    "upper_front_inner": (0.5, -1.15, 0.4, "z"),
    "upper_front_outer": (0.08, -0.27, 0.42, ""),
    "upper_rear_inner": (-0.4, -1.25, 0.38, "z"),
    "upper_rear_outer": (-0.08, -0.27, 0.44, ""),
    "tierod_inner": (-0.6, -1.45, -0.05, "yz"),
    "tierod_outer": (-0.48, -0.22, -0.1, ""),
    "spring_inner": (-0.2, -0.6, 1.2, "y"),
    "spring_outer": (-0.2, -0.4, -0.25, ""),
}
ARM: Sketch = {
    "pivot_inner": (1.45, -1.5, 0.0, "xz"),
    "pivot_outer": (1.6, -0.4, 0.0, ""),
    "spring_inner": (0.4, -0.5, 1.3, "x"),
    "spring_outer": (0.3, -0.5, 0.0, ""),
}
REAR_WISHBONES = WISHBONES | {
    "tierod_inner": (-0.45, -1.35, -0.2, "yz"),
    "tierod_outer": (-0.4, -0.18, -0.2, ""),
}
STRUT_AND_LINKS = ("Strut, rack behind the axle", STRUT), ("Five links", LINKS)
DESIGNS = {
    "sedan": STRUT_AND_LINKS,
    "sports": (("Double wishbone with coil-overs", WISHBONES | COIL), STRUT_AND_LINKS[1]),
    "suv": STRUT_AND_LINKS,
    "van": (STRUT_AND_LINKS[0], ("Five links, with the roll centre of a beam axle", LINKS)),
    "formula_student": (
        ("Double wishbone with pushrods", WISHBONES | PUSHROD),
        ("Double wishbone with pushrods", REAR_WISHBONES | PUSHROD),
    ),
    "robot": (("Double wishbone with coil-overs", WISHBONES | COIL), ("Semi-trailing arm", ARM)),
    "f1tenth": (
        ("Double wishbone with coil-overs", WISHBONES | COIL),
        ("Double wishbone with coil-overs", REAR_WISHBONES | COIL),
    ),
}
LONGER_ARMS = {"f1tenth": 1.35, "van": 1.15, "suv": 1.05}  # for more travel per tire radius
ANTI_PITCH = 0.2  # under braking, at either end
CAMBER_GAIN = -0.35  # rad per travel over half the track: the share of roll that it makes up for


def misfits(linkage: Linkage, parts: Parts, axle: Axle, racks: np.ndarray) -> np.ndarray:
    """Return each miss of a design goal, divided by what would be a small miss.

    `racks` are the rack travels that should give half and full lock.
    """
    mounting, suspension = geometry.Mounting.of(parts, axle), getattr(parts, f"suspension_{axle}")
    bump, droop = suspension.spring_travel_compression_max, suspension.spring_travel_extension_max
    travel = np.r_[0, -droop, -droop / 3, bump / 3, bump]
    positions = linkage.solve(np.r_[travel, 0 * racks, 0 * racks], np.r_[0 * travel, racks, -racks])
    camber, toe = geometry.alignment(linkage, positions)
    height = geometry.roll_centre_height(linkage, positions, mounting)[0]
    ratio = positions.spring()[1] / linkage.motion_ratio
    gain = (camber[3] - camber[2]) / (travel[3] - travel[2]) * mounting.track / 2
    found = [
        (height - suspension.roll_center_height) / mounting.track / 2e-5,
        *np.degrees(toe[1:5] - toe[0]) / [0.05, 0.003, 0.003, 0.05],
        (geometry.anti_pitch(linkage, positions, mounting)[0][0] - ANTI_PITCH) / 0.05,
        (gain - CAMBER_GAIN) / 0.1,
        *(ratio[1:5] - 1) / 0.05,
    ]
    if racks.size:
        left, mirrored = linkage.heading(positions)[5:].reshape(2, 2)
        steer = np.arctan(2 / (1 / np.tan(left) - 1 / np.tan(mirrored)))
        found += [*(steer - parts.steering.max_angle * np.array([0.5, 1])) / 1e-3]
        share = geometry.ackermann(left, -mirrored, mounting)
        found += [*(share - parts.steering.ackermann) / [0.005, 0.05]]
    return np.array(found)


def fitted(blueprint: str, axle: Axle, sketch: Sketch) -> dict[str, object]:
    """Return the body of a kinematics part: the sketch, fitted to one axle of a blueprint."""
    assembly = load_blueprint(Catalog(), reference := Source(blueprint, "blueprint"))
    parts = assembly.checked(reference)
    suspension, mounting = getattr(parts, f"suspension_{axle}"), geometry.Mounting.of(parts, axle)
    radius, layout = getattr(parts, f"tire_{axle}").radius, likeliest_layout(sketch)
    start = np.array([point[:3] for point in sketch.values()])
    start[:, 1] *= np.where(start[:, 1] < -0.8, LONGER_ARMS.get(blueprint, 1.0), 1.0)
    free = np.array([[axis in point[3] for axis in "xyz"] for point in sketch.values()])
    centre = np.array([0, mounting.track / 2, mounting.radius]).round(4)
    spin_axis = np.array([math.tan(suspension.toe), 1, -math.tan(suspension.camber)])
    wheel = {CENTRE: centre.tolist(), SPIN_AXIS: (centre - 0.1 * spin_axis).round(8).tolist()}

    def body(values: np.ndarray, digits: int = 15) -> dict[str, object]:
        points = start.copy()
        points[free] += values[: free.sum()]
        rows = (centre + radius * points).round(digits) + 0.0
        return {
            "layout": layout,
            "hardpoints": dict(zip(sketch, rows.tolist(), strict=True)) | wheel,
        }

    def residuals(values: np.ndarray) -> np.ndarray:
        linkage = Linkage(Kinematics.model_validate(body(values)), blueprint)
        moves, racks = np.split(values, [free.sum()])
        return np.r_[misfits(linkage, parts, axle, racks * radius), moves / 0.15]

    arm = sketch["tierod_outer"][0] * parts.steering.max_angle if axle == "front" else None
    guess = np.r_[np.zeros(free.sum()), [0.45 * arm, 0.8 * arm] if arm else []]
    best = least_squares(residuals, guess, x_scale=0.05, ftol=1e-3, max_nfev=30)
    return body(best.x, 4 if radius > 0.3 else 5)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for blueprint, designs in DESIGNS.items():
        for axle, (description, sketch) in zip(AXLES, designs, strict=True):
            document = {
                "id": f"{KINEMATICS}.{blueprint}_{axle}",
                "description": description,
                "source": "Our own, fitted to the blueprint's other parts by make_hardpoints.py.",
                "body": fitted(blueprint, axle, sketch),
            }
            (FOLDER / f"{blueprint}_{axle}.yaml").write_text(dump_yaml(document), encoding="utf-8")
