"""The keys of a scene's road map, and of places and routes on it."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from vdsim_ros.formats.roads.road_file import LANELET2_SUFFIX, check_road_suffix, read_road_map
from vdsim_ros.formats.roads.road_map import RoadMap
from vdsim_ros.spec.catalog.index import existing_file, file_or_built_in
from vdsim_ros.spec.core.keys import KeyProblem, Model, key, validate
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.scene.obstacles import Origin
from vdsim_ros.spec.scene.projector import ProjectorKeys, ProjectorOrigin, projector_beside

MapId = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
"""The id of a road or a lanelet, which may be written as a number."""


class RoadKeys(Model):
    """A road map. A scene may give its name or its file alone."""

    file: str = key("A built-in road's name, an OpenDRIVE .xodr or a Lanelet2 .osm.")
    projector: ProjectorKeys | None = key(
        "The keys of a map_projector_info.yaml, in place of that file beside a Lanelet2 map.",
        "",
        None,
    )

    def read(self) -> RoadMap:
        """Return the map. The keys must be those that `load_road` returns."""
        return read_road_map(Path(self.file), self.projector.projector if self.projector else None)


def load_road(written: Source, origin: Origin | None = None) -> RoadKeys:
    """Check a scene's `road`, and give it a full path and its projector.

    A Lanelet2 map's projector is the one in the keys, or else the one beside its file, or else UTM
    about the scene's `origin`.
    """
    if not isinstance(written.content, dict):
        written = replace(written, content={"file": written})
    keys, name = validate(RoadKeys, written), written["file"]
    is_file = bool(Path(keys.file).suffix)
    path = (existing_file(name) if is_file else file_or_built_in(name, "road")).absolute()
    check_road_suffix(path)
    projector = keys.projector
    if path.suffix.lower() != LANELET2_SUFFIX:
        if projector:
            written["projector"].fail("only a Lanelet2 map has a projector")
    elif not (projector := projector or projector_beside(path)) and origin:
        place = ProjectorOrigin(latitude=origin.lat, longitude=origin.lon)
        projector = ProjectorKeys(projector_type="LocalCartesianUTM", map_origin=place)
    return RoadKeys(file=str(path), projector=projector)


class LaneKeys(Model):
    """The keys that name a lane of the road map."""

    road: MapId | None = key("The id of an OpenDRIVE road.", "", None)
    lane: int | None = key(
        "The id of a lane of that road; those on its right are below 0.", "", None
    )
    lanelet: MapId | None = key("The id of a lanelet, instead of a road and a lane.", "", None)

    @model_validator(mode="after")
    def _names_one_lane(self) -> "LaneKeys":
        if self.lanelet is not None and (self.road is not None or self.lane is not None):
            raise KeyProblem("give `lanelet`, or `road` and `lane`, not both", "lanelet")
        if self.lane is not None and self.road is None:
            raise KeyProblem("expected a `road` with it", "lane")
        return self

    @property
    def map_id(self) -> str | None:
        """The id of the road or the lanelet, if the keys name one."""
        return self.lanelet if self.road is None else self.road


def _bare_id(value: Any) -> Any:
    return {"road": value} if type(value) in (int, str) else value


class Waypoint(LaneKeys):
    """A road, a lane or a lanelet that a route passes. It may be written as the id alone."""

    @model_validator(mode="after")
    def _names_something(self) -> "Waypoint":
        if self.map_id is None:
            raise KeyProblem("expected a `road` or a `lanelet`", "road")
        return self


Route = list[Annotated[Waypoint, BeforeValidator(_bare_id)]]


def route_key(meaning: str) -> Any:
    """Declare a key whose type is `Route | None`."""
    return key(meaning, "", None, min_length=1, max_length=1000)
