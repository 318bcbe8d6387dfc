"""These corners have a motion known in closed form. Points are in m from the wheel centre."""

from vdsim_ros import Vehicle
from vdsim_ros.sim.linkage.corner import Linkage
from vdsim_ros.spec.vehicle.kinematics import Kinematics

ARM = 0.4
WHEEL = {"wheel_centre": [0, 0, 0], "spin_axis_inboard": [0, -0.1, 0]}
PARALLEL = WHEEL | {
    "lower_inner_front": [0.2, -0.5, -0.15],
    "lower_inner_rear": [-0.2, -0.5, -0.15],
    "lower_outer": [0, -0.1, -0.15],
    "upper_inner_front": [0.2, -0.5, 0.15],
    "upper_inner_rear": [-0.2, -0.5, 0.15],
    "upper_outer": [0, -0.1, 0.15],
    "tierod_inner": [0.15, -0.5, 0],
    "tierod_outer": [0.15, -0.1, 0],
}
"""This corner has level arms and a tie rod, all of length `ARM`."""


def part(points, layout="double_wishbone", **keys):
    rows = {name: [float(each) for each in point] for name, point in points.items()}
    return {"layout": layout, "hardpoints": rows, **keys}


def linkage(*arguments, **keys):
    return Linkage(Kinematics.model_validate(part(*arguments, **keys)), "the corner")


def sedan_with(points, axle="front", layout="double_wishbone", overrides=None, **keys):
    """Return the parts of a sedan with this corner."""
    fitted = {"body": part(points, layout, **keys)}
    return Vehicle.preset("sedan").part(f"kinematics_{axle}", fitted).set(overrides or {}).checked()


def as_csv(points, signs=(1, 1, 1), origin=(0, 0, 0)):
    rows = [
        [name, *(f"{1e3 * (s * p + o):.6f}" for s, p, o in zip(signs, point, origin, strict=True))]
        for name, point in points.items()
    ]
    return "".join(",".join(row) + "\n" for row in [["point", "x_mm", "y_mm", "z_mm"], *rows])
