"""The states in which a batch's vehicles begin after a reset with keywords.

They are made apart from the batch, so that a start that is refused has changed nothing.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.actions import checked_friction
from vdsim_ros.sim.batching import state_rows
from vdsim_ros.sim.batching.variant import RowVariant
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.lane_start import in_map
from vdsim_ros.spec.core.keys import validate
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.scene.start import Start

Columns: TypeAlias = Mapping[str, NDArray[Any]]
"""This has the keywords of a reset, each with a value for every vehicle."""


def _limits(key: str) -> tuple[float, float]:
    """Return the bounds that `Start` declares for a key."""
    rules = Start.model_fields[key].metadata
    low, high = (
        next(getattr(rule, end) for rule in rules if hasattr(rule, end)) for end in ("ge", "le")
    )
    return low, high


_LIMITS = {key: _limits(key) for key in ("x", "y", "yaw", "speed", "along")}


def started(variant: RowVariant, columns: Columns, count: int) -> Doubles:
    """Return the states of `count` copies of a vehicle, each in equilibrium at its start."""
    columns, spare = dict(columns), variant.spare
    given = columns.pop("mu").tolist() if "mu" in columns else [1.0] * count
    frictions = [checked_friction(each, "mu") for each in given]
    states = np.tile(spare.first_state.array, (count, 1))
    if _is_plain(spare, columns):
        numbers = {key: column.astype(float) for key, column in columns.items()}
        speeds = numbers.get("speed", np.full(count, spare.spec.start_speed or 0.0)) + 0.0
        places = _places(spare, numbers, count)
        state_rows.write_starts(states, *places, speeds, np.array(frictions))
        _spawn(variant, states)
        return states
    values = {key: column.tolist() for key, column in columns.items()}
    for row, friction in enumerate(frictions):
        spare.reset(0, friction, _start(spare, {key: each[row] for key, each in values.items()}))
        variant.prepare_commands(spare)
        states[row] = spare.memory
    return states


def _is_plain(car: Car, columns: Columns) -> bool:
    """Tell whether these starts are valid, and need no search of the ground, lanes or cones."""
    terrain, own, track = car.terrain, car.spec.start, car.track
    if terrain.grid or terrain.mesh or car.environment.road or terrain.road:
        return False
    if car.spec.driver or own.turning_keys or not columns.keys() <= _LIMITS.keys():
        return False
    for key, column in columns.items():
        low, high = _LIMITS[key]
        if column.dtype.kind not in "fiu" or not low <= column.min() <= column.max() <= high:
            return False
    if columns.keys() & {"x", "y"} or (own.has_place and "along" not in columns):
        return "along" not in columns
    along = columns.get("along", np.array(own.along))
    if track is None or (car.environment.obstacles.cones and not along.all()):
        return "along" not in columns and not car.environment.obstacles.cones
    return track.closed or bool(0 <= along.min() <= along.max() <= track.length)


def _places(car: Car, columns: Columns, count: int) -> tuple[Doubles, Doubles]:
    """Return the rows of x, y and yaw and the stations of starts that are plain."""
    own, track = car.spec.start, car.track
    poses, stations = np.zeros((count, 3)), np.zeros(count)
    is_placed = "along" not in columns and (own.has_place or bool(columns.keys() & {"x", "y"}))
    if is_placed:
        poses[:, 0] += columns.get("x", own.x or 0.0)
        poses[:, 1] += columns.get("y", own.y or 0.0)
    elif track:
        stations[:] = columns.get("along", own.along)
        on_line = stations % track.length if track.closed else stations
        for column, values in enumerate((track.x, track.y, track.heading)):
            poses[:, column] = np.interp(on_line, track.stations, values)
    yaw = columns.get("yaw", None if "along" in columns else own.yaw)
    if yaw is not None:
        poses[:, 2] = yaw
    if is_placed and track:
        stations[:] = [track.nearest_station(*pose) for pose in poses.tolist()]
    return poses, stations


def _spawn(variant: RowVariant, states: Doubles) -> None:
    """Have the kernel put each state in equilibrium, and make it ready for the batch's commands."""
    spare, prepared = variant.spare, dict[bytes, Doubles]()
    for state in states:
        spare.memory[:] = state
        spare.advance(1)
        command = spare.memory[state_rows.COMMAND]
        if (before := command.tobytes()) not in prepared:
            variant.prepare_commands(spare)
            prepared[before] = command.copy()
        state[:], state[state_rows.COMMAND] = spare.memory, prepared[before]


def _start(car: Car, changes: dict[str, Any]) -> Start:
    """Return a vehicle's own start, with some keys changed."""
    keys = car.spec.start.model_dump(exclude_defaults=True) | {"speed": car.spec.start_speed}
    if "along" in changes and (car.track is None or changes.keys() & {"x", "y"}):
        raise InputError("reset: along: expected a `track` on this vehicle, and no x or y")
    on_lane = dict.fromkeys(("road", "lane", "lanelet", "s", "offset"))
    if "along" in changes:
        keys |= {"x": None, "y": None, "yaw": None} | on_lane
    elif changes.keys() & {"x", "y"} and car.spec.start.map_id is not None:
        keys = (
            in_map(car.spec.start, car.environment, False).model_dump()
            | on_lane
            | {"speed": keys["speed"]}
        )
    elif changes.keys() & on_lane.keys():
        keys |= dict.fromkeys("xyz")
    written = from_python(keys, Source(None, "reset"))
    return validate(Start, written.merged(written.holding(changes)))
