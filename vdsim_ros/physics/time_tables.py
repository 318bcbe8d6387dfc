"""A vehicle's own time, and the tables that give a scripted value at each time."""

from vdsim_ros.physics.jit.lanes import inline, maximum
from vdsim_ros.physics.jit.records import Table, rows
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import VehicleState


@inline
def vehicle_time(vehicle: VehicleParams, state: VehicleState) -> float:
    return state.half_steps * (0.5 * vehicle.timing.step)


@inline
def look_up(table: Table, row: int, time: float) -> tuple[int, float, float]:
    """The row that holds `time`, searched onward from `row`, with the value and its slope."""
    values = rows(table)
    while row + 1 < table.count and values[3 * row + 3] <= time + 1e-10:
        row += 1
    slope = values[3 * row + 2]
    return row, values[3 * row + 1] + slope * maximum(time - values[3 * row], 0.0), slope


@inline
def scripted_speed(vehicle: VehicleParams, state: VehicleState, time: float) -> tuple[float, float]:
    state.driver.speed_row, speed, slope = look_up(
        vehicle.driver.speed, state.driver.speed_row, time
    )
    return speed, slope
