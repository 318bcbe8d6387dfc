"""The actuators between a command and the vehicle: a dead time, a first-order lag, a rate limit.

All three are the textbook elements. An actuator has four channels, one in each lane.
"""

from vdsim_ros.physics.jit.lanes import Lanes, clip, floor, inline, pack, routine
from vdsim_ros.physics.jit.records import rows, store
from vdsim_ros.physics.params import ActuatorParams
from vdsim_ros.physics.state import ActuatorState


@inline
def actuate(params: ActuatorParams, actuator: ActuatorState, command: Lanes, count: int) -> None:
    """Advance to half step number `count`. The lag is exact for an input that moves linearly."""
    if actuator.history.count > 0:
        command = _delayed(params, actuator, command, count)
    value, last_input = actuator.value, actuator.delayed
    error, input_change = last_input - value, command - last_input
    lagged = command - params.decay * error - params.ramp_lag * input_change
    actuator.value = clip(lagged, value - params.max_change, value + params.max_change)
    actuator.change = actuator.value - value
    actuator.delayed = command


@routine
def _delayed(params: ActuatorParams, actuator: ActuatorState, command: Lanes, count: int) -> Lanes:
    """Store a command, and return that of one dead time ago, interpolated between half steps."""
    store(rows(actuator.history), 4 * (count & (actuator.history.count - 1)), command)
    whole_steps: Lanes = floor(params.delay)
    newer = _past_commands(actuator, count - whole_steps)
    older = _past_commands(actuator, count - 1 - whole_steps)
    return newer + (params.delay - whole_steps) * (older - newer)


@inline
def _past_commands(actuator: ActuatorState, counts: Lanes) -> Lanes:
    """Return each channel's stored command of the half step that `counts` gives for it."""
    ring, index_mask = rows(actuator.history), actuator.history.count - 1
    return pack(
        ring[4 * (int(counts[0]) & index_mask)],
        ring[4 * (int(counts[1]) & index_mask) + 1],
        ring[4 * (int(counts[2]) & index_mask) + 2],
        ring[4 * (int(counts[3]) & index_mask) + 3],
    )


@inline
def preset(actuator: ActuatorState, command: Lanes) -> None:
    """Put an actuator into the state that it would have if `command` had always been given."""
    actuator.value = command
    actuator.delayed = command
    for row in range(actuator.history.count):
        store(rows(actuator.history), 4 * row, command)
