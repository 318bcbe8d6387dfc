"""Between a command and the vehicle: a dead time, a first-order lag and a rate limit."""

from vdsim_ros.physics.jit.lanes import Lanes, clip, floor, inline, pack, routine
from vdsim_ros.physics.jit.records import rows, store
from vdsim_ros.physics.params import ActuatorParams
from vdsim_ros.physics.state import ActuatorState


@inline
def actuate(params: ActuatorParams, actuator: ActuatorState, command: Lanes, count: int) -> None:
    """Advance to half step number `count`. The lag is exact for an input that moves linearly."""
    if actuator.history.count > 0:
        command = _delayed(params, actuator, command, count)
    value, last = actuator.value, actuator.delayed
    lagged = command - params.decay * (last - value) - params.ramp_lag * (command - last)
    actuator.value = clip(lagged, value - params.max_change, value + params.max_change)
    actuator.change = actuator.value - value
    actuator.delayed = command


@routine
def _delayed(params: ActuatorParams, actuator: ActuatorState, command: Lanes, count: int) -> Lanes:
    store(rows(actuator.history), 4 * (count & (actuator.history.count - 1)), command)
    whole: Lanes = floor(params.delay)
    newer, older = _recall(actuator, count - whole), _recall(actuator, count - 1 - whole)
    return newer + (params.delay - whole) * (older - newer)


@inline
def _recall(actuator: ActuatorState, counts: Lanes) -> Lanes:
    ring, last = rows(actuator.history), actuator.history.count - 1
    return pack(
        ring[4 * (int(counts[0]) & last)],
        ring[4 * (int(counts[1]) & last) + 1],
        ring[4 * (int(counts[2]) & last) + 2],
        ring[4 * (int(counts[3]) & last) + 3],
    )


@inline
def preset(actuator: ActuatorState, command: Lanes) -> None:
    """As if `command` had always been given."""
    actuator.value = command
    actuator.delayed = command
    for row in range(actuator.history.count):
        store(rows(actuator.history), 4 * row, command)
