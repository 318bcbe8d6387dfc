"""The edits of a scene that take several keys, chosen so that the scene still works afterwards."""

import math
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from vdsim_ros.formats.terrain.heightmap import GEOREFERENCED
from vdsim_ros.spec.scene.driver import AUTO
from vdsim_ros.spec.scene.events import CHANGES, OF_THE_WORLD, VERBS
from vdsim_ros.web import store

Keys = dict[str, Any]
_BESIDE, _AHEAD = 4.0, 10.0  # m from an added vehicle to the last one, sideways or along a line
_CRUISE = 10  # m/s, of a script that has no line to take its speed from
_OF_A_LANE = ("road", "lane", "lanelet", "s", "offset")
_OF_A_PLACE = ("x", "y", "z", "yaw", "yaw_deg", "along", *_OF_A_LANE)
_PEDALS = ("throttle", "brake", "gear", "file")
_OF_ACTORS = ("follow", "route", "spawn", "delete")
_IMAGE_SCALE = {"resolution": 2, "z_scale": 10}
_FIRST_ACTIONS: Keys = {
    "speed": 0,
    "lane_change": 1,
    "offset": 1,
    "route": [0],
    "teleport": {"x": 0, "y": 0},
    "fault": {"tire": "fl", "flat": True},
    "mu": 0.5,
}


def keys_of(value: Any) -> Keys:
    """Return a mapping as it is, and any other value as no keys, since a draft may be invalid."""
    return value if isinstance(value, dict) else {}


def items_of(value: Any) -> list[Keys]:
    """Return the mappings in a list, and none for any other value."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _without(keys: Any, names: Iterable[str]) -> Keys:
    dropped = set(names)
    return {name: value for name, value in keys_of(keys).items() if name not in dropped}


def _filled(keys: Keys) -> Keys:
    return {name: value for name, value in keys.items() if value not in (None, {})}


def _number(value: Any) -> float:
    return value if isinstance(value, int | float) else 0


def _names_a_lane(start: Any) -> bool:
    return any(keys_of(start).get(name) is not None for name in ("road", "lanelet"))


def free_name(stem: str, taken: Sequence[str], first: int = 1) -> str:
    """Return the first of `stem_1`, `stem_2` and so on that is not taken."""
    return next(name for number in count(first) if (name := f"{stem}_{number}") not in taken)


def first_script(vehicle: Keys) -> Keys:
    """Return the script that a vehicle's own driver begins as. It follows any line that it has."""
    has_line = vehicle.get("track") or vehicle.get("route") or _names_a_lane(vehicle.get("start"))
    return {"steer": AUTO, "speed": AUTO} if has_line else {"speed": _CRUISE}


def with_track(vehicle: Keys, track: str | None, others: Sequence[Keys]) -> Keys:
    """Return a vehicle that starts on a track, ahead of the `others` there, and follows it.

    A driver that steers by a script or a maneuver of its own stays. Without a track, a driver that
    has followed one goes straight on.
    """
    driver, start = vehicle.get("driver"), vehicle.get("start")
    if track is None:
        if isinstance(driver, dict):
            driver = _without(driver, ["steer"] * (driver.get("steer") == AUTO))
            driver |= {"speed": _CRUISE} if driver.get("speed") == AUTO else {}
        changes = {"start": _without(start, ["along"]), "driver": driver}
        return _filled(vehicle | {"track": None} | changes)
    there = [keys_of(each.get("start")) for each in others if each.get("track") == track]
    along = max((_number(each.get("along")) + _AHEAD for each in there), default=None)
    start = _filled(_without(start, _OF_A_PLACE) | {"along": along})
    if driver in (None, first_script({})):
        driver = first_script({"track": track})
    elif isinstance(driver, dict) and not driver.keys() & {
        "steer",
        "steer_deg",
        "yaw_rate",
        "file",
    }:
        driver = driver | {"steer": AUTO}
        driver |= {} if driver.keys() & {"speed", *_PEDALS} else {"speed": AUTO}
    return _filled(vehicle | {"track": track, "route": None, "start": start, "driver": driver})


def next_vehicle(fleet: Sequence[Keys], names: Sequence[str]) -> Keys:
    """Return a vehicle like the fleet's last, with a name of its own, beside it or ahead of it."""
    last = fleet[-1] if fleet else {"blueprint": "sedan"}
    start = keys_of(last.get("start"))
    key, step = "y", _BESIDE
    if _names_a_lane(start):
        key, step = "s", _AHEAD
    elif last.get("track") and not start.keys() & {"x", "y"}:
        key, step = "along", _AHEAD
    changes = {
        "name": free_name("car", names, len(fleet) + 1),
        "start": start | {key: _number(start.get(key)) + step},
    }
    return {"name": None} | _without(last, ["ros"]) | changes


def placed(keys: Any, x: float, y: float, yaw: float | None = None) -> Keys:
    """Return a start, a box or a goal at another place. Without a `yaw` it keeps its heading."""
    heading = () if yaw is not None else ("yaw", "yaw_deg")
    kept = _without(keys, (name for name in _OF_A_PLACE if name not in ("x", "y", *heading)))
    kept |= {"x": round(x, 2), "y": round(y, 2)}
    return kept if yaw is None else kept | {"yaw_deg": round(math.degrees(yaw), 1)}


def with_verb(action: Any, verb: str, actors: Sequence[str], vehicles: Sequence[str]) -> Keys:
    """Return an event's action that does something else, to someone whom it can be done to."""
    timing = () if verb in CHANGES else ("rate", "duration", "shape")
    kept = _without(action, (*VERBS, *timing))
    able = [*actors] * (verb != "fault") + [*vehicles] * (verb not in _OF_ACTORS)
    who = kept.get("who")
    if verb in OF_THE_WORLD:
        who = None
    elif who not in able:
        who = next(iter(able), who)
    return _filled({"who": who} | _without(kept, ["who"]) | {verb: _FIRST_ACTIONS.get(verb, True)})


def with_terrain_file(terrain: Keys, file: str | None) -> Keys:
    """Return a terrain with another file.

    A heightmap without a scale of its own gets one to start from. That scale is dropped for a
    georeferenced file, whose own it would replace.
    """
    if terrain.get("type") != "heightmap" or file is None:
        return _filled(terrain | {"file": file})
    if Path(file).suffix.lower() in GEOREFERENCED:
        return _without(terrain, _IMAGE_SCALE) | {"file": file}
    return terrain | _without(_IMAGE_SCALE, terrain) | {"file": file}


def completed(key: str, group: Keys) -> Keys:
    """Return the terrain or the sensor at `key`, whose `type` is new, so that it works at once."""
    kind = group["type"]
    if key != "terrain":
        return _without(group, ["pose"] * (kind == "wheel_odometry"))  # its frame is `base_link`
    if kind in store.FILE_KINDS and kind != "road":
        return with_terrain_file(group, next(iter(store.files_of(kind)), None))
    return group | ({"grade": 0.1} if kind == "inclined" else {})
