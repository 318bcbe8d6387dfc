"""The keys of what stands in a scene: an occupancy map, cones and boxes."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from vdsim_ros.spec.catalog.index import existing_file
from vdsim_ros.spec.core.keys import SWITCHES, Model, key, validate
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.core.yaml_text import read_yaml, scalar


class Box(Model):
    x: float = key("Of its centre.", "m", ge=-1e8, le=1e8)
    y: float = key("Of its centre.", "m", ge=-1e8, le=1e8)
    yaw: float = key("Anticlockwise from +x.", "rad", 0.0, ge=-1e3, le=1e3)
    length: float = key("Along its own x.", "m", gt=0, le=1e6)
    width: float = key("Along its own y.", "m", gt=0, le=1e6)
    height: float = key("As it is drawn; it is seen and hit at any height.", "m", 1.0, gt=0, le=1e3)


class Obstacle(Model):
    box: Box = key("A rectangle in plan view.")


class Origin(Model):
    """Where the map's origin is on WGS 84. Its x points east."""

    lat: float = key("North positive.", "°", 0.0, ge=-90, le=90)
    lon: float = key("East positive.", "°", 0.0, ge=-180, le=180)
    alt: float = key("Above the ellipsoid.", "m", 0.0, ge=-1e4, le=1e5)


def _with_known_yaw(origin: Any) -> Any:
    """SLAM tools write a yaw of `nan` or `-nan` for a map that is not turned."""
    is_pose = isinstance(origin, list) and len(origin) == 3
    if is_pose and re.fullmatch(r"[-+]?\.?nan(\(\w*\))?", str(origin[2]), re.IGNORECASE):
        return [*origin[:2], 0.0]
    return origin


def _zero_or_one(negate: Any) -> Any:
    """`map_server` takes any whole number, and any of YAML's words for true and false."""
    switch = SWITCHES.get(str(negate).lower(), negate)
    return int(switch != 0) if isinstance(switch, int) else negate


class MapFile(Model):
    """An occupancy map's YAML file, as `map_server` reads it."""

    image: str = key("Its picture.")
    resolution: float = key("Of a cell.", "m", ge=1e-4, le=1e3)
    origin: Annotated[
        list[Annotated[float, Field(ge=-1e8, le=1e8)]], BeforeValidator(_with_known_yaw)
    ] = key("The x, y and yaw of its lower left corner.", "", min_length=3, max_length=3)
    negate: Annotated[int, BeforeValidator(_zero_or_one)] = key(
        "1 if white is occupied.", "", 0, ge=0, le=1
    )
    occupied_thresh: float = key("This dark or darker is occupied.", "", 0.65, ge=0, le=1)
    free_thresh: float = key("This dark or lighter is free.", "", 0.25, ge=0, le=1)
    mode: Literal["trinary", "scale", "raw"] = key("How grey is read.", "", "trinary")


@dataclass(frozen=True)
class ObstaclesSpec:
    map: MapFile | None = None
    cones: Path | None = None
    boxes: tuple[Box, ...] = ()
    wall_threshold: int | None = None


def _unquoted(value: Source) -> Source:
    """Other tools write maps, and some put numbers in quotes or the mode in capitals."""
    if isinstance(value.content, list):
        return replace(value, content=[_unquoted(each) for each in value.content])
    if isinstance(value.content, str):
        return replace(value, content=scalar(value.content.lower()))
    return value


def load_map(reference: Source) -> MapFile:
    """Its image gets its full path. As in `map_server`, other tools' keys are passed over."""
    document = read_yaml(existing_file(reference))
    known = {
        name: each if name == "image" else _unquoted(each)
        for name, each in document.entries().items()
        if name in MapFile.model_fields
    }
    keys = validate(MapFile, replace(document, content=known))
    return keys.model_copy(update={"image": str(existing_file(document["image"]).absolute())})
