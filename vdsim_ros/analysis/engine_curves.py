"""A drivetrain's torque over its speed, computed by the same functions that a vehicle calls."""

import numpy as np

from vdsim_ros.physics.chassis.drivetrain import REV_FADE, engine_torque
from vdsim_ros.physics.chassis.electric_drive import plan_regeneration
from vdsim_ros.physics.constants import TINY
from vdsim_ros.physics.jit.records import Doubles, with_tables
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import VehicleState
from vdsim_ros.sim.vehicle.packing.parts import RPM, pack_full_load
from vdsim_ros.sim.vehicle.packing.systems import pack_regeneration
from vdsim_ros.spec.vehicle.parts import Drivetrain


def _engine_alone(part: Drivetrain) -> VehicleParams:
    """Return a record that has only the engine's full-load curve."""
    vehicle = VehicleParams()
    return VehicleParams(with_tables(vehicle, pack_full_load(vehicle.drivetrain, part)))


def full_load_curve(part: Drivetrain) -> tuple[Doubles, Doubles]:
    """Return speeds in rpm up to the rev limit, and the crank's torque in N·m at full throttle."""
    rows = [row[0] for row in part.torque_curve]
    rpm = np.unique([*np.linspace(0, rows[-1], 201), *rows, (1 - REV_FADE) * rows[-1]])
    return rpm, np.asarray(engine_torque(_engine_alone(part).drivetrain, rpm * RPM))


def regeneration_limit(part: Drivetrain, rpm: Doubles) -> Doubles:
    """Return the most torque in N·m with which an electric drive's motor brakes at these speeds.

    In a vehicle it also fades out at walking pace.
    """
    vehicle, state = _engine_alone(part), VehicleState()
    pack_regeneration(vehicle.electric, part)
    # With a ratio of 1 and a brake pedal that asks for 1 N·m, the pedal's share is the torque.
    vehicle.drivetrain.torque_share = vehicle.electric.pedal_torque = np.full(4, 0.25)
    vehicle.tire.radius, vehicle.electric.fade_speed = np.ones(4), TINY
    state.gearbox.ratio = state.gearbox.engaged = 1.0
    torques = []
    for speed in rpm * RPM:
        state.now.spin = np.full(4, speed)
        plan_regeneration(vehicle, state)
        torques.append(state.electric.pedal_capacity)
    return np.array(torques)
