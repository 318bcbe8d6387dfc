"""A vehicle's driver, scripted or not, as the kernel's record."""

import numpy as np

from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.params import (
    PEDALS,
    SCRIPTED,
    SPEED_AUTO,
    SPEED_TABLE,
    TOPICS,
    VehicleParams,
)
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.sim.environment.track import Track
from vdsim_ros.sim.vehicle.handling import handling_of
from vdsim_ros.sim.vehicle.packing.parts import Tables, packed_parts
from vdsim_ros.sim.vehicle.speed_plan import plan_speeds
from vdsim_ros.spec.scene.driver import AUTO, Script
from vdsim_ros.spec.scene.keys import VehicleSpec

_SPEED_GAIN = 3.0  # 1/s, unless the pedals lag too much for it
_GRIP_IN_HAND = 0.1  # beyond the plan's share, for corrections


def _table(script: Script | str | None, stepwise: bool = False) -> Doubles:
    """Rows of time, value and slope, the first of which holds from before the start."""
    rows = script if isinstance(script, list) else [[0, script if type(script) is float else 0]]
    times, values = np.array([[min(rows[0][0], 0) - 1, rows[0][1]], *rows], dtype=float).T
    spans = np.diff(times)
    slopes = np.diff(values) / np.where(spans > 1e-10, spans, np.inf)
    return np.column_stack([times, values, np.r_[slopes * (not stepwise), 0.0]])


def pack_driver(
    vehicle: VehicleParams, spec: VehicleSpec, track: Track | None, terrain: Terrain
) -> Tables:
    record, driver, parts = vehicle.driver, spec.driver, spec.parts
    record.source, record.speed_mode = TOPICS if driver is None else SCRIPTED, PEDALS
    record.reckons = spec.rig.ros.localization == "external" or any(
        sensor.USES_ODOMETER for sensor in spec.sensors
    )
    period, slips = vehicle.timing.control_period, spec.level != "K"
    pedals = (parts.drivetrain, parts.brakes)
    record.pedal_lag = period + max(part.delay + part.time_constant for part in pedals)
    record.speed_gain = record.learning_rate = min(_SPEED_GAIN, 0.35 / record.pedal_lag)
    record.grip_share = 0.95
    if driver is None:
        return []
    names = ("steer", "throttle", "brake", "gear", "speed", "mu")
    tables: Tables = [
        (getattr(record, name), _table(getattr(driver, name), name == "gear")) for name in names
    ]
    if driver.speed == AUTO and track is not None:
        record.speed_mode = SPEED_AUTO
        record.grip_share = min(driver.grip + _GRIP_IN_HAND, 1.0)
        speeds = plan_speeds(packed_parts(parts, spec.level), parts, driver, track, terrain)
        tables.append((record.speed_profile, speeds))
    elif driver.speed is not None:
        record.speed_mode = SPEED_TABLE
        record.learning_rate *= slips

    record.follows_track, record.lane_offset = driver.steer == AUTO, driver.offset
    record.steer_lag = period / 2 + parts.steering.delay + parts.steering.time_constant
    if slips:
        handling = handling_of(vehicle)
        record.understeer = max(handling.understeer, 0.0)
        rear_mass = handling.axle_loads[1] / GRAVITY
        record.rear_compliance = rear_mass / handling.cornering_stiffnesses[1]
        record.yaw_feedback = min(1.5, 0.15 / record.steer_lag)
    return tables
