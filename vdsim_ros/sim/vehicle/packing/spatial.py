"""The records that only the spatial body (L3 to L5) needs: suspension, sprung mass and shell."""

import math

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.sim.vehicle.packing.linkage import pack_linkage
from vdsim_ros.sim.vehicle.packing.parts import Tables
from vdsim_ros.sim.vehicle.per_wheel import SIDE, per_axle
from vdsim_ros.spec.scene.keys import VehicleSpec
from vdsim_ros.spec.vehicle.parts import Parts

_STOP_STIFFNESS = 10.0  # in spring rates, for a suspension without `bump_stop_stiffness`
_SHELL_SAG = 0.002  # the share of the body's height by which a point sinks under the whole weight
_SHELL_DAMPING = 0.2  # the share of critical damping, with a quarter of the mass on each point


def _hubs(vehicle: VehicleParams) -> Doubles:
    """Return each hub's position in `base_link` at rest, on deflected tires."""
    chassis, tire = vehicle.chassis, vehicle.tire
    deflection = chassis.static_load / tire.vertical_stiffness
    height = tire.radius * vehicle.steering.camber_cos - deflection
    return np.column_stack([chassis.wheel_x, chassis.wheel_y, height])


def _tensor(masses: Doubles, points: Doubles) -> Doubles:
    """Return the inertia tensor of point masses about the origin."""
    products: Doubles = (masses[:, None] * points).T @ points
    tensor: Doubles = np.eye(3) * np.trace(products) - products
    return tensor


def _sprung(parts: Parts, vehicle: VehicleParams) -> tuple[float, Doubles, Doubles]:
    """Return the sprung mass, its CG, and its inertia tensor about `base_link`.

    It is the whole vehicle less a point mass at each hub, by the parallel axis theorem.
    """
    chassis = parts.chassis
    unsprung = per_axle(parts.suspension_front.unsprung_mass, parts.suspension_rear.unsprung_mass)
    masses = np.r_[chassis.mass, -unsprung]
    points = np.vstack([[chassis.cg_to_rear_axle, 0, chassis.cg_height], _hubs(vehicle)])
    about_cg = np.diag([chassis.inertia_roll, chassis.inertia_pitch, chassis.inertia_yaw])
    return masses.sum(), masses @ points / masses.sum(), about_cg + _tensor(masses, points)


def sprung_inertias(parts: Parts, vehicle: VehicleParams) -> Doubles:
    """Return the sprung mass's inertias in roll, pitch and yaw about its own CG, in kg·m²."""
    mass, center, tensor = _sprung(parts, vehicle)
    return np.diag(tensor - _tensor(np.array([mass]), center[None]))


def _refuse_impossible(vehicle: VehicleParams, spec: VehicleSpec) -> None:
    """Raise an `InputError` if the masses, inertias and tires cannot belong to one vehicle."""
    problems = [
        f"inertia_{axis} is less than its wheels alone have, by {-left:.4g} kg·m²; it is meant "
        "for the whole vehicle"
        for axis, left in zip(
            ("roll", "pitch", "yaw"), sprung_inertias(spec.parts, vehicle), strict=True
        )
        if left <= 0
    ]
    if (vehicle.chassis.hub_z < vehicle.tire.radius / 2).any():
        problems.append("its weight presses a tire more than half flat; see vertical_stiffness")
    if (vehicle.suspension.preload <= 0).any():
        problems.append("an axle's unsprung_mass is more than all that stands on that axle")
    if problems:
        raise InputError(f"{spec.where}: {spec.name} at {spec.level}: {problems[0]}")


def pack_spatial(vehicle: VehicleParams, spec: VehicleSpec) -> Tables:
    """Fill in the suspension, linkage, sprung mass and shell, and return the linkage's tables."""
    parts, chassis, record = spec.parts, vehicle.chassis, vehicle.suspension
    axles = parts.suspension_front, parts.suspension_rear

    def key(name: str) -> Doubles:
        return per_axle(*(getattr(axle, name) for axle in axles))

    for name in (
        "unsprung_mass",
        "spring_rate",
        "anti_roll_rate",
        "damping_compression",
        "damping_rebound",
    ):
        setattr(record, name, key(name))
    record.compression_max = key("spring_travel_compression_max")
    record.extension_max = key("spring_travel_extension_max")
    record.stop_stiffness = per_axle(
        *(axle.bump_stop_stiffness or _STOP_STIFFNESS * axle.spring_rate for axle in axles)
    )
    record.path_y = key("roll_center_height") / chassis.wheel_y
    record.preload = chassis.static_load - record.unsprung_mass * GRAVITY
    tables = pack_linkage(vehicle, parts) if spec.level != "L3" else []
    chassis.hub_z = _hubs(vehicle)[:, 2]
    _refuse_impossible(vehicle, spec)

    mass, center, tensor = _sprung(parts, vehicle)
    sprung = vehicle.sprung
    sprung.moment_x, _, sprung.moment_z = mass * center
    sprung.xx, sprung.yy, sprung.zz = np.diag(tensor)
    sprung.xz = tensor[0, 2]

    shell, body = vehicle.shell, parts.chassis
    shell.x = per_axle(*body.ends[::-1])
    shell.y = SIDE * body.width / 2
    shell.hub_face = SIDE * per_axle(parts.tire_front.width, parts.tire_rear.width) / 2
    shell.stiffness = body.mass * GRAVITY / (_SHELL_SAG * body.height)
    shell.damping = 2 * _SHELL_DAMPING * math.sqrt(shell.stiffness * body.mass / 4)
    shell.supports_body = spec.level == "L5"
    return tables
