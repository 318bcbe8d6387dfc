"""The two arrays of a whole vehicle: its constants, and its blank state."""

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.physics.body.spatial.kept_mobility import MOBILITY_SIZE
from vdsim_ros.physics.chassis.faults import DELAY_SAMPLES
from vdsim_ros.physics.jit.records import Doubles, with_tables
from vdsim_ros.physics.params import TerrainParams, VehicleParams
from vdsim_ros.physics.state import (
    VehicleState,
)
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.track import Track
from vdsim_ros.sim.vehicle.packing.assists import pack_assists
from vdsim_ros.sim.vehicle.packing.driver import pack_driver
from vdsim_ros.sim.vehicle.packing.parts import history_for, pack_actuators, pack_parts
from vdsim_ros.sim.vehicle.packing.shapes import pack_shapes
from vdsim_ros.sim.vehicle.packing.spatial import pack_spatial
from vdsim_ros.sim.vehicle.packing.systems import pack_systems
from vdsim_ros.sim.vehicle.packing.timing import pack_timing
from vdsim_ros.sim.vehicle.signals import SIGNALS, WITH_TRACK
from vdsim_ros.spec.scene.keys import VehicleSpec
from vdsim_ros.spec.vehicle.levels import SPATIAL


def usual_signals(track: Track | None) -> tuple[str, ...]:
    return WITH_TRACK if track else SIGNALS


def pack_constants(
    spec: VehicleSpec, environment: Environment, track: Track | None
) -> VehicleParams:
    """Return the kernel's record of all that stays constant while this vehicle drives."""
    vehicle, tables = pack_parts(spec.parts, spec.level)
    vehicle.tire.effects.first_signal = len(usual_signals(track))
    if spec.level in SPATIAL:
        tables += pack_spatial(vehicle, spec)
    ground = TerrainParams(environment.terrain.params)
    if spec.as_gym and not ground.level:
        raise InputError(
            f"{spec.where}: {spec.name} moves by the F1TENTH gym's equations, which know only "
            "level ground; use level L2, or the blueprint f1tenth"
        )
    pack_shapes(vehicle, spec, ground)
    pack_timing(vehicle, spec, environment.clock, ground)
    pack_actuators(vehicle, spec.parts)
    pack_systems(vehicle, spec)
    pack_assists(vehicle, spec)
    tables += pack_driver(vehicle, spec, track, environment.terrain)
    return VehicleParams(with_tables(vehicle, tables))


def blank_memory(vehicle: VehicleParams, cone_count: int) -> Doubles:
    """Return the array of a zeroed `VehicleState`, followed by its tables."""
    blank = VehicleState()
    tables = [
        (blank.mobility, np.zeros(MOBILITY_SIZE)),  # first, where `fleet_step.py` prefetches it
        (blank.controls.history, history_for(vehicle.controls)),
        (blank.motors.history, history_for(vehicle.motors)),
        (blank.wheel_brakes.history, history_for(vehicle.wheel_brakes)),
        (blank.faults.delay_lines, np.zeros((3, DELAY_SAMPLES))),
        (blank.touched, np.zeros(cone_count + 1)),
    ]
    return with_tables(blank, tables)
