"""A tire's steady-state forces, computed by the same function that a vehicle calls."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vdsim_ros.errors import InputError
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.tire.steady_curve import steady_force, tire_grip
from vdsim_ros.physics.tire_params import TireParams
from vdsim_ros.sim.vehicle.packing.tires import pack_tires
from vdsim_ros.spec.vehicle.tire import TireKeys


class Forces(NamedTuple):
    """The longitudinal and the lateral force (N), and the aligning moment (N·m)."""

    fx: Doubles
    fy: Doubles
    mz: Doubles


def usual_load(tire: TireKeys) -> float:
    """Return the nominal load (N), or else the load that deflects the tire by 5 % of its radius."""
    tir = tire.tir()
    return (
        tir.nominal_load
        if tir
        else tire.nominal_load or 0.05 * tire.radius * tire.vertical_stiffness
    )


def packed_tire(tire: TireKeys) -> TireParams:
    """Return the kernel's record of four such tires at their usual load."""
    record = TireParams()
    pack_tires(record, (tire, tire), np.full(4, usual_load(tire)))
    return record


def steady_forces(
    tire: TireKeys,
    load: ArrayLike,
    kappa: ArrayLike = 0.0,
    alpha: ArrayLike = 0.0,
    camber: ArrayLike = 0.0,
    mu: ArrayLike = 1.0,
    direction: ArrayLike = 1.0,
) -> Forces:
    """Return the forces of the tire as its file describes it, not mirrored for either side.

    The arguments broadcast. `load` is in N, `kappa` is the slip ratio, and the slip angle `alpha`
    and `camber` are in radians. `mu` scales the tire's friction, and `direction` is -1 in reverse.
    """
    if tire.backend == "fmu":
        raise InputError(f"{tire.fmu_path}: an FMU has no curve to show; drive it in a scene")
    record = packed_tire(tire)
    record.formula.side = np.ones(4)
    inputs = np.broadcast_arrays(load, kappa, alpha, camber, mu, direction)
    fz, slip, angle, lean, road, sign = (
        np.asarray(each, dtype=float)[..., None] for each in inputs
    )
    fz = np.maximum(fz, 0.0)
    force = steady_force(record, tire_grip(record, fz, road), slip, angle, lean, sign)
    forces = force.fx, force.fy, sign * (force.residual - force.trail * force.fy)
    return Forces(*(np.where(fz * road > 0, each, 0.0)[..., 0] + 0.0 for each in forces))


def envelope(
    tire: TireKeys, load: float, camber: float = 0.0, points: int = 120
) -> tuple[Doubles, Doubles]:
    """Return fx and fy (N) of the greatest force in each direction, as a closed line."""
    # Slips from -1 to 1 that are closest together near 0, where the forces change fastest.
    slips = np.sinh(np.linspace(-4.5, 4.5, 161)) / np.sinh(4.5)
    fx, fy, _ = (
        force.ravel() for force in steady_forces(tire, load, slips[:, None], 0.6 * slips, camber)
    )
    angles = np.linspace(0, 2 * np.pi, points + 1)
    farthest = np.argmax(np.outer(np.cos(angles), fx) + np.outer(np.sin(angles), fy), axis=1)
    return fx[farthest], fy[farthest]
