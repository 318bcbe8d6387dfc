"""A vehicle's own time, and the tables that give a scripted value at each time."""

from vdsim_ros.physics.jit.lanes import inline, maximum
from vdsim_ros.physics.jit.records import Table, rows
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.physics.state import VehicleState
from vdsim_ros.physics.transition import transition_at


@inline
def vehicle_time(vehicle: VehicleParams, state: VehicleState) -> float:
    """Return the time in s that the vehicle has driven, to the half step."""
    return state.half_steps * (0.5 * vehicle.timing.step)


@inline
def look_up(table: Table, row: int, time: float) -> tuple[int, float, float]:
    """Return the row that holds `time`, the value at that time, and the value's slope.

    Each row is a time, a value and a slope. The search goes onward from `row`.
    """
    values = rows(table)
    while row + 1 < table.count and values[3 * row + 3] <= time + 1e-10:
        row += 1
    slope = values[3 * row + 2]
    return row, values[3 * row + 1] + slope * maximum(time - values[3 * row], 0.0), slope


@inline
def scripted_speed(vehicle: VehicleParams, state: VehicleState, time: float) -> tuple[float, float]:
    """Return the script's speed and its rate of change, and remember the table's row.

    A speed that an event has set replaces the table.
    """
    if state.driver.has_new_speed:
        speed, slope, _ = transition_at(state.driver.speed, time)
        return speed, slope
    state.driver.speed_row, speed, slope = look_up(
        vehicle.driver.speed, state.driver.speed_row, time
    )
    return speed, slope
