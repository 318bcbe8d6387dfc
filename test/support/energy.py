"""These functions work out a vehicle's mechanical energy from its parts and its state alone."""

from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline

from support.driving import SPATIAL, G, wheels
from vdsim_ros.sim.linkage.corner import AXLES, corner_of


def per_wheel(parts, part, key):
    return np.repeat(
        [getattr(getattr(parts, f"{part}_{axle}"), key) for axle in ("front", "rear")], 2
    )


@cache
def solved_path(corner):
    """Return a spline of the hub's displacement and the spring's compression over wheel travel."""
    travel = np.linspace(*corner.travel_range, 41)
    poses = corner.poses(travel)
    return CubicSpline(travel, np.column_stack([poses.hub, poses.spring]))


def linked_wheels(parts, travel):
    """Return each hub's displacement, its rate and the spring's compression, from the solver."""
    values, rates = np.zeros((2, 4, 4))
    for pair, axle in zip((slice(2), slice(2, 4)), AXLES, strict=True):
        path = solved_path(corner_of(parts, axle))
        within = travel[pair].clip(path.x[0], path.x[-1])
        rates[pair] = path(within, 1)
        values[pair] = path(within) + rates[pair] * (travel[pair] - within)[:, None]
    values[1::2, 1], rates[1::2, 1] = -values[1::2, 1], -rates[1::2, 1]
    return values[:, :3], rates[:, :3], values[:, 3]


def energy(sim):
    """Return the kinetic, gravitational and elastic energy of the spatial body, in J."""
    parts, now, frames = (
        sim.scene.fleet[0].parts,
        sim.state("ego"),
        sim.cars["ego"].state.outputs.frames,
    )
    chassis, unsprung = parts.chassis, per_wheel(parts, "suspension", "unsprung_mass")
    tire, spring = (
        per_wheel(parts, "tire", "vertical_stiffness"),
        per_wheel(parts, "suspension", "spring_rate"),
    )
    static, travel = np.repeat(chassis.axle_loads, 2) / 2, wheels(now, "travel")
    side = np.repeat([chassis.track_front, chassis.track_rear], 2) * [0.5, -0.5, 0.5, -0.5]
    path = np.column_stack(
        [0 * side, per_wheel(parts, "suspension", "roll_center_height") / side, 1 + 0 * side]
    )
    hubs, preload = (
        np.column_stack([frames.hub.x, frames.hub.y, frames.hub.z]),
        static - unsprung * G,
    )
    moved, compression, rate = path * travel[:, None], travel, spring
    if sim.scene.fleet[0].level != "L3":
        moved, path, compression = linked_wheels(parts, travel)
        preload, rate = (
            getattr(sim.cars["ego"].params.suspension, key) for key in ("preload", "spring_rate")
        )
    linear = np.array([now[name] for name in ("vx", "vy", "vz")])
    angular = np.array([now[f"{name}_rate"] for name in ("roll", "pitch", "yaw")])

    def rigid(masses, points):
        return masses @ ((linear + np.cross(angular, points)) ** 2).sum(axis=1) / 2

    inertias = [chassis.inertia_roll, chassis.inertia_pitch, chassis.inertia_yaw]
    center = np.array([[chassis.cg_to_rear_axle, 0, chassis.cg_height]])
    kinetic = rigid(np.array([chassis.mass]), center) + angular**2 @ inertias / 2
    kinetic -= rigid(unsprung, hubs - moved)
    sliding = linear + np.cross(angular, hubs) + path * frames.travel_rate[:, None]
    kinetic += unsprung @ (sliding**2).sum(axis=1) / 2
    kinetic += per_wheel(parts, "tire", "spin_inertia") @ wheels(now, "omega") ** 2 / 2

    elastic = (np.maximum(preload + rate * compression, 0) ** 2 / rate).sum() / 2
    elastic += per_wheel(parts, "suspension", "anti_roll_rate")[::2] @ np.diff(travel)[::2] ** 2 / 2
    elastic += (wheels(now, "fz") ** 2 / tire).sum() / 2
    for sign, way in ((1, "compression"), (-1, "extension")):
        free = per_wheel(parts, "suspension", f"spring_travel_{way}_max")
        depth, soft = np.maximum(sign * travel - free, 0), 0.1 * free
        stored = depth**2 / 2 - soft * depth + soft**2 * np.log1p(depth / soft)
        elastic += per_wheel(parts, "suspension", "bump_stop_stiffness") @ stored
    return kinetic + elastic + chassis.mass * G * now["cg_z"]


def planar_energy(sim):
    """Return the energy of the planar body, whose mass moves along the ground under the CG."""
    parts, now = sim.scene.fleet[0].parts, sim.state("ego")
    chassis = parts.chassis
    kinetic = chassis.mass * (now["cg_vx"] ** 2 + now["cg_vy"] ** 2)
    kinetic += chassis.inertia_yaw * now["yaw_rate"] ** 2
    kinetic += wheels(now, "omega") ** 2 @ per_wheel(parts, "tire", "spin_inertia")
    height = now["z"] - chassis.cg_to_rear_axle * np.tan(now["pitch"])
    return kinetic / 2 + chassis.mass * G * height


def total_energy(sim):
    """Return the energy at any level from L1, with that of LuGre's bristles for creeping speeds."""
    now, tire = sim.cars["ego"].state.now, sim.cars["ego"].params.tire
    bristles = (now.held_x**2 / tire.sigma0_x + now.held_y**2 / tire.sigma0_y).sum() / 2
    return bristles + (energy if sim.scene.fleet[0].level in SPATIAL else planar_energy)(sim)


def greatest_rise(values):
    """Return the most by which a value exceeds any earlier one."""
    return np.max(values - np.minimum.accumulate(values))
