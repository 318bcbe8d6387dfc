"""The keys of Autoware's map_projector_info.yaml, which place a Lanelet2 map on the Earth."""

from pathlib import Path
from typing import Literal

from pydantic import field_validator, model_validator

from vdsim_ros.errors import InputError
from vdsim_ros.formats.roads.projector import UTM_SCALE_FACTOR, MapProjector
from vdsim_ros.spec.core.keys import KeyProblem, Model, key, validate
from vdsim_ros.spec.core.yaml_text import read_yaml

PROJECTOR_FILE = "map_projector_info.yaml"


class ProjectorOrigin(Model):
    """The place on the Earth at which the map's x and y are 0."""

    latitude: float = key("Its WGS 84 latitude.", "°", ge=-90, le=90)
    longitude: float = key("Its WGS 84 longitude.", "°", ge=-180, le=180)
    altitude: float | None = key("It is ignored, as it is by Autoware.", "m", None, since=None)


class ProjectorKeys(Model):
    """How a map's latitudes and longitudes become x and y."""

    projector_type: Literal[
        "Local", "MGRS", "LocalCartesianUTM", "LocalCartesian", "TransverseMercator"
    ] = key("The projection. `Local` takes the nodes' `local_x` and `local_y` instead.")
    vertical_datum: Literal["WGS84", "EGM2008"] | None = key(
        "What the map's heights are measured from. They are not converted.", "", None, since=None
    )
    mgrs_grid: str | None = key("The 100 km grid square of `MGRS`, such as 54SUE.", "", None)
    map_origin: ProjectorOrigin | None = key(
        "The origin of every projection but `Local` and `MGRS`.", "", None
    )
    scale_factor: float | None = key(
        f"The scale on the central meridian of `TransverseMercator`; {UTM_SCALE_FACTOR} if absent.",
        "",
        None,
        ge=0.5,
        le=2,
    )

    @field_validator("projector_type", mode="before")
    @classmethod
    def _older_spelling(cls, word: object) -> object:
        """Accept `local`, which maps for earlier versions of Autoware have."""
        return "Local" if word == "local" else word

    @model_validator(mode="after")
    def _is_complete(self) -> "ProjectorKeys":
        if self.projector_type == "Local":
            return self
        needed = "mgrs_grid" if self.projector_type == "MGRS" else "map_origin"
        if getattr(self, needed) is None:
            raise KeyProblem(f"{self.projector_type} needs the key {needed}", "projector_type")
        try:
            _ = self.projector
        except InputError as error:
            raise KeyProblem(str(error), needed) from None
        return self

    @property
    def projector(self) -> MapProjector:
        """The projector. Like Autoware, it ignores the keys that its type has no use for."""
        kind, origin = self.projector_type, self.map_origin
        if kind == "MGRS":
            return MapProjector(kind, mgrs_grid=self.mgrs_grid)
        if kind == "Local" or origin is None:
            return MapProjector(kind)
        if kind == "TransverseMercator" and self.scale_factor is not None:
            scale = self.scale_factor
            return MapProjector(kind, origin.latitude, origin.longitude, scale_factor=scale)
        return MapProjector(kind, origin.latitude, origin.longitude)


def projector_beside(map_path: Path) -> ProjectorKeys | None:
    """Read the map_projector_info.yaml in a map's folder, or return None if there is none."""
    path = map_path.parent / PROJECTOR_FILE
    return validate(ProjectorKeys, read_yaml(path)) if path.exists() else None
