"""Following commands from outside: a speed or an acceleration, within the limits that they give."""

from vdsim_ros.physics.constants import GRAVITY, TINY
from vdsim_ros.physics.driver.speed_control import aim_for
from vdsim_ros.physics.jit.lanes import clip, copysign, inline, minimum, sqrt
from vdsim_ros.physics.params import SPEED_COMMAND, VehicleParams
from vdsim_ros.physics.state import TIMED_OUT, VehicleState


@inline
def apply_command(vehicle: VehicleParams, state: VehicleState) -> tuple[float, bool]:
    """Set steering and direction. Gives the wanted acceleration, and whether it is to stop."""
    command, period = state.command, vehicle.timing.control_period
    if 0 < command.expires <= state.ticks:
        command.mode, command.expires, command.by_torque = SPEED_COMMAND, 0, 0
        command.speed = command.acceleration = command.jerk = 0.0
        state.notices |= TIMED_OUT
    most = command.steer_rate * period if command.steer_rate > 0.0 else 1e9
    command.steer = clip(command.steer_goal, command.steer - most, command.steer + most)
    if command.mode == SPEED_COMMAND:
        wanted = _limited(state, aim_for(vehicle, state, command.speed, 0.0), period)
        return wanted, command.speed == 0.0
    command.direction, state.driver.last_wanted = command.selector, 0.0
    way = command.selector if command.selector != 0.0 else copysign(1.0, state.now.vx)
    along = (
        -GRAVITY
        if command.parked
        else command.acceleration + way * state.last_evaluation.grade_pull
    )
    return way * along, along <= TINY


@inline
def _limited(state: VehicleState, wanted: float, period: float) -> float:
    command, last = state.command, state.driver.last_wanted
    most = command.acceleration if command.acceleration > 0.0 else 3.0 * GRAVITY
    if command.jerk > 0.0:  # never more than can be taken back before the speed is reached
        most = minimum(most, sqrt(command.jerk * abs(command.speed - state.now.vx)))
    change = command.jerk * period if command.jerk > 0.0 else 1e9
    allowed: float = clip(clip(wanted, -most, most), last - change, last + change)
    state.driver.last_wanted = 0.0 if state.driver.holding else allowed
    return allowed
