"""The signal `jerk`, which is the rate of change of the filtered forward acceleration."""

from vdsim_ros.physics.jit.lanes import routine
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import VehicleState

JERK_TIME_CONSTANT = 0.1
"""The time constant in seconds of the first-order filter on the acceleration."""


@routine
def update_jerk(vehicle: VehicleParams, state: VehicleState) -> None:
    """Filter the mean acceleration of the centre of gravity over the last control period."""
    now, chassis, memory, period = (
        state.now,
        vehicle.chassis,
        state.jerk,
        vehicle.timing.control_period,
    )
    vx = now.vx + now.pitch_rate * chassis.cg_z
    vy = now.vy + now.yaw_rate * chassis.cg_x - now.roll_rate * chassis.cg_z
    vz = now.vz - now.pitch_rate * chassis.cg_x
    ax = (vx - memory.vx) / period - now.yaw_rate * vy + now.pitch_rate * vz
    if memory.periods < 2:  # it takes two periods to know an acceleration
        memory.periods, memory.filtered = memory.periods + 1, ax
    memory.value = (ax - memory.filtered) / (JERK_TIME_CONSTANT + 0.5 * period)
    memory.vx, memory.filtered = vx, memory.filtered + period * memory.value
