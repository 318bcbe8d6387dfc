"""The keys of each type of terrain."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, model_validator

from vdsim_ros.formats.terrain.heightmap import (
    GEOREFERENCED,
    check_heightmap_suffix,
    projection_beside,
)
from vdsim_ros.spec.catalog.index import existing_file
from vdsim_ros.spec.core.keys import KeyProblem, Model, Pair, RosName, Switch, key, validate_typed
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.scene.road import RoadKeys, load_road

_UPPER_CASE = BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value)


class Patch(Model):
    """An area of the terrain with a friction of its own."""

    polygon: list[Pair] = key(
        "The patch's corners as [x, y].", "m", min_length=3, max_length=10_000
    )
    mu: float = key(
        "A factor on the terrain's `mu`. Where patches overlap, the last counts.", ge=0, le=10
    )


class SurfaceKeys(Model):
    """The keys that every type of terrain has."""

    type: str
    mu: float = key("A factor on the tires' friction.", "", 1.0, ge=0, le=10)
    patches: list[Patch] = key("Areas with a different friction.", "", [], max_length=10_000)
    roughness: Annotated[Literal["A", "B", "C", "D", "E"] | None, _UPPER_CASE] = key(
        "The ISO 8608 class of roughness to add to the heights, from A (smooth) to E.", "", None
    )
    seed: int | None = key("The seed of the roughness; the scene's if left out.", "", None, ge=0)


class Flat(SurfaceKeys):
    """A level plane."""

    type: Literal["flat"] = key("A level plane at z = 0.", "", "flat")


class Inclined(SurfaceKeys):
    """A sloping plane."""

    type: Literal["inclined"] = key("A plane through the origin.")
    grade: float = key("The rise per metre along +x.", "", 0.0, ge=-5, le=5)
    bank: float = key("The rise per metre along +y.", "", 0.0, ge=-5, le=5)


class Ramp(SurfaceKeys):
    """A jump ramp on a level plane."""

    type: Literal["ramp"] = key("A rise along +x across the whole plane, then a drop.")
    profile: Literal["half_cosine", "linear"] = key("The shape of the rise.", "", "half_cosine")
    start: float = key("The x at which the rise begins.", "m", 20.0, ge=-1e6, le=1e6)
    length: float = key("The length of the rise.", "m", 8.0, ge=1e-3, le=1e6)
    height: float = key("The height of the rise.", "m", 0.6, ge=-1e3, le=1e3)
    lip: float = key("The length of the level part before the drop.", "m", 0.4, ge=0, le=1e6)


class Curved(SurfaceKeys):
    """A banked circle or oval."""

    type: Literal["curved"] = key(
        "A banked circle or oval through the origin, turning left from +x."
    )
    radius: float = key("The radius of the bends' centre line.", "m", 50.0, ge=1e-2, le=1e6)
    straight: float = key("The length of each straight.", "m", 0.0, ge=0, le=1e6)
    width: float = key(
        "The width of the bank; the ground is level on both sides.", "m", 12.0, ge=1e-2
    )
    bank_angle: float = key(
        "The angle of the bank; positive raises the outside.", "rad", 0.2, ge=-1.3, le=1.3
    )

    @model_validator(mode="after")
    def _has_an_inside(self) -> "Curved":
        if self.width > 2 * self.radius:
            raise KeyProblem("expected a width of at most twice the radius", "width", "radius")
        return self


class Loop(SurfaceKeys):
    """A vertical loop, which only level L5 can drive."""

    type: Literal["loop"] = key("A vertical loop on a level floor, entered along +x at y = 0.")
    start: float = key("The x of the loop's lowest point.", "m", 40.0, ge=-1e6, le=1e6)
    radius: float = key("The radius of the loop's surface.", "m", 10.0, ge=0.1, le=1e4)
    width: float = key("The width of the loop's track.", "m", 6.0, gt=0, le=1e4)
    offset: float = key(
        "How far the exit lies to the left of the entry.", "m", 7.0, ge=-1e4, le=1e4
    )
    rail_guide: Switch = key(
        "Whether to hold vehicles to the loop's track, for teaching.", "", False
    )


class FromFile(SurfaceKeys):
    """The base of the terrains that are read from a file."""

    file: str


class MeshFile(FromFile):
    """A terrain that is read from a mesh of triangles."""

    type: Literal["mesh"] = key("A mesh of triangles, which keeps its own coordinates.")
    file: str = key("An .obj, .stl or .ply file.")
    scale: float = key("The metres per unit of the file.", "", 1.0, gt=0, le=1e6)
    up: Literal["z", "y"] = key("The file's upward axis.", "", "z")


class CrgFile(FromFile):
    """A terrain that is read from an OpenCRG file."""

    type: Literal["crg"] = key("An OpenCRG road.")
    file: str = key("A .crg file.")
    keep_coordinates: Switch = key(
        "Whether to leave the road where its header puts it, instead of starting it at the origin "
        "along +x.",
        "",
        False,
    )


class HeightmapFile(FromFile):
    """A terrain that is read from a grid of heights or an image."""

    type: Literal["heightmap"] = key("A grid of heights. Row 0 is the +y edge.")
    file: str = key(
        "A .npy, .asc, .tif, .png, .bmp, .pgm or .jpg file. An image's values run from 0 to 1."
    )
    resolution: float | None = key(
        "The size of a cell, which replaces the file's own.", "m", None, ge=1e-4, le=1e4
    )
    center: Pair = key("The [x, y] at which the middle of the heightmap lies.", "m", [0.0, 0.0])
    crs: str | None = key(
        "The projection of an .asc or GeoTIFF, which replaces its own: a code such as EPSG:4326, "
        "the text of a .prj, or `local` for plain metres.",
        "",
        None,
        min_length=1,
    )
    z_scale: float | None = key(
        "The height per unit of the file's values, after any unit that it states; 1 if left out.",
        "m",
        None,
        ge=-1e6,
        le=1e6,
    )
    z_offset: float = key("A height that is added after scaling.", "m", 0.0, ge=-1e6, le=1e6)


def _file_alone(road: Any) -> Any:
    return {"file": road} if isinstance(road, str) else road


class RoadSurface(SurfaceKeys):
    """The surface of a road map, with a verge beside it."""

    type: Literal["road"] = key("The lanes of a road map, and the land around them.", "", "road")
    road: Annotated[RoadKeys | None, BeforeValidator(_file_alone)] = key(
        "The road map; the scene's if left out.", "", None
    )
    verge_mu: float = key("A factor on `mu` beside the lanes.", "", 0.5, ge=0, le=10)


class Service(SurfaceKeys):
    """A terrain that is fetched from a ROS service."""

    type: Literal["service"] = key("A grid fetched once, at the start, from a ROS service.")
    name: RosName = key("The name of a grid_map_msgs/GetGridMap service.")
    center: Pair = key("The [x, y] of the centre of the window to ask for.", "m", [0.0, 0.0])
    size: Pair | None = key(
        "The size of the window to ask for; the whole map if left out.", "m", None
    )
    timeout: float = key("How long to wait for the server to appear.", "s", 10.0, gt=0)

    @model_validator(mode="after")
    def _can_be_asked(self) -> "Service":
        if self.size and min(self.size) <= 0:
            raise KeyProblem("expected two lengths above 0", "size")
        return self


TERRAIN_TYPES: dict[str, type[SurfaceKeys]] = {
    "flat": Flat,
    "inclined": Inclined,
    "heightmap": HeightmapFile,
    "ramp": Ramp,
    "curved": Curved,
    "loop": Loop,
    "mesh": MeshFile,
    "crg": CrgFile,
    "service": Service,
    "road": RoadSurface,
}


def _with_projection(terrain: HeightmapFile, source: Source) -> HeightmapFile:
    """Put a .prj's text into `crs`, so that it goes with the scene into runs, bags and sweeps."""
    path = Path(terrain.file)
    check_heightmap_suffix(path)
    if path.suffix.lower() in GEOREFERENCED:
        return terrain.model_copy(update={"crs": terrain.crs or projection_beside(path)})
    if terrain.crs:
        source["crs"].fail(f"{path.name} has no coordinates; only an .asc or a GeoTIFF has")
    if not terrain.resolution:
        source["resolution"].fail(f"this key is missing; {path.name} has no cell size")
    return terrain


def load_terrain(source: Source, seed: int = 0, road: RoadKeys | None = None) -> SurfaceKeys:
    """Check a scene's `terrain`, and give its file a full path. The others are the scene's keys."""
    if road and source["type"].content is None:
        source = source.with_value(["type"], source["type"].holding("road"))
    terrain = validate_typed(TERRAIN_TYPES, source, "terrain")
    if terrain.roughness and terrain.seed is None:
        terrain = terrain.model_copy(update={"seed": seed})
    if isinstance(terrain, RoadSurface):
        if not (road := load_road(source["road"]) if terrain.road else road):
            source["type"].fail("expected a `road` in the scene")
        terrain = terrain.model_copy(update={"road": road})
    if isinstance(terrain, FromFile):
        path = existing_file(source["file"]).absolute()
        terrain = terrain.model_copy(update={"file": str(path)})
    return _with_projection(terrain, source) if isinstance(terrain, HeightmapFile) else terrain
