"""Reading and changing many vehicles at once. Each row of `states` is a `VehicleState`."""

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.jit.records import Doubles, Record
from vdsim_ros.physics.state import VehicleState
from vdsim_ros.sim.vehicle.signals import offset_of

_STATE = VehicleState()


def _at(record: Record, field: str) -> int:
    """Return the index in a vehicle's state of a field of one of its records."""
    return record.base + record.FIELDS[field][1]


_VX, _VY, _YAW_RATE, _SPIN = (_at(_STATE.now, name) for name in ("vx", "vy", "yaw_rate", "spin"))
_TRAVEL_RATE, _HALTED = _at(_STATE.now, "travel_rate"), _at(_STATE, "halted")
_LAST_SPEED = _at(_STATE.driver, "last_speed")
_GEAR, _SHIFTED_AT = _at(_STATE.gearbox, "gear"), _at(_STATE.gearbox, "shifted_at")
_GEAR_SIGNAL = _STATE.outputs.base + offset_of("body.gear")
_LONG_AGO = -1e9  # s
_CLEARED = [
    *(_at(_STATE, name) for name in ("placed", "extrapolating")),
    *(_at(_STATE.now, name) for name in ("roll_rate", "pitch_rate")),
    *range(_TRAVEL_RATE, _TRAVEL_RATE + 4),
    _at(_STATE.driver, "holding"),
    _at(_STATE.assists, "begun"),
    _at(_STATE.skid, "running"),
    _at(_STATE.jerk, "periods"),
]
STATION = _at(_STATE.track, "station")
COMMAND = slice(_STATE.command.base, _STATE.command.base + _STATE.command.SIZE)
_TICKS, _EPOCH = _at(_STATE, "ticks"), _at(_STATE, "epoch")
_ODOMETER = _STATE.outputs.odometer
_POSES = [
    [*(_at(record, name) for name in ("x", "y", "yaw"))] for record in (_STATE.now, _ODOMETER)
] + [[_at(_ODOMETER, name) + lane for lane in range(3)] for name in ("exact", "last")]
_FRICTIONS = [_at(_STATE.driver, name) for name in ("mu", "mu_scale")]
_DIRECTIONS = [_at(_STATE.command, name) for name in ("selector", "direction")]
_UP, _BRAKE = _at(_STATE.surface_tracking, "up_z"), _at(_STATE.command, "brake")


def halted(states: Doubles) -> NDArray[np.bool_]:
    """Tell which vehicles are stopped until they are reset."""
    stopped: NDArray[np.bool_] = states.view(np.int64)[:, _HALTED] != 0
    return stopped


def own_ticks(states: Doubles, rows: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the tick that each of these vehicles reports as its time."""
    whole_numbers = states.view(np.int64)
    ticks: NDArray[np.int64] = whole_numbers[rows, _TICKS] + whole_numbers[rows, _EPOCH]
    return ticks


def write_starts(
    states: Doubles, poses: Doubles, stations: Doubles, speeds: Doubles, frictions: Doubles
) -> None:
    """Write into blank states what `Car.reset` writes for a vehicle without a driver.

    `poses` has rows of x, y and yaw. The kernel spawns each vehicle there in its next leg.
    """
    states[:, _POSES] = poses[:, None]
    states[:, STATION], states[:, _VX], states[:, _UP] = stations, speeds, 1.0
    states[:, _FRICTIONS] = frictions[:, None]
    states[:, _DIRECTIONS] = np.where(speeds < 0, -1.0, 1.0)[:, None]
    states[:, _BRAKE] = np.abs(speeds) < 0.01


def respawn_moving(states: Doubles, motion: list[Doubles], keeps_controls: bool) -> None:
    """Have the kernel spawn each vehicle anew where it is, in its next leg.

    `motion` is each one's forward speed, leftward speed and yaw rate.
    """
    speed, vy, yaw_rate = motion
    whole_numbers = states.view(np.int64)
    whole_numbers[:, _CLEARED] = 0
    whole_numbers[:, _HALTED] = 0
    whole_numbers[:, _at(_STATE, "starts_turning")] = 1
    whole_numbers[:, _at(_STATE, "keeps_controls")] = keeps_controls
    states[:, _VX], states[:, _VY], states[:, _YAW_RATE] = speed, vy, yaw_rate
    states[:, _LAST_SPEED] = speed


def engage(states: Doubles, gears: Doubles) -> None:
    """Put each vehicle that drives forward in its gear, with no shift. A gear of 0 leaves it."""
    present = states.view(np.int64)[:, _GEAR]
    changes = (gears > 0) & (present > 0) & (present != gears)
    present[changes] = states[changes, _GEAR_SIGNAL] = gears[changes]
    states[changes, _SHIFTED_AT] = _LONG_AGO


def impose_speed(states: Doubles, speed: Doubles, radii: Doubles) -> Doubles:
    """Set the forward speed of each vehicle that is not halted, and return the change.

    The wheels' rim speeds change alike, but for a wheel that its brake holds still. The speed
    controller does not take the change for an acceleration.
    """
    change: Doubles = np.where(states.view(np.int64)[:, _HALTED], 0.0, speed - states[:, _VX])
    spins = states[:, _SPIN : _SPIN + 4]
    spins += (spins != 0) * (change[:, None] / radii)
    states[:, _VX] += change
    states[:, _LAST_SPEED] += change
    return change
