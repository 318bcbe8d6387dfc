"""The kinds of file that a scene can name: their suffixes, their checks and their keys."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from vdsim_ros.errors import InputError
from vdsim_ros.formats.openscenario.templates.documents import named_path, open_file
from vdsim_ros.formats.roads.road_file import LANELET2_SUFFIX, OPENDRIVE_SUFFIX, read_road_map
from vdsim_ros.formats.table import read_table
from vdsim_ros.formats.terrain.crg import read_crg
from vdsim_ros.formats.terrain.heightmap import read_heightmap
from vdsim_ros.formats.terrain.mesh import read_mesh
from vdsim_ros.formats.terrain.occupancy import read_grey_levels
from vdsim_ros.formats.tracks.cones import read_cones
from vdsim_ros.formats.tracks.track_file import read_track
from vdsim_ros.formats.xml_file import XmlElement
from vdsim_ros.spec.catalog.index import YAML_SUFFIXES
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.core.yaml_text import read_yaml
from vdsim_ros.spec.scene.obstacles import load_map
from vdsim_ros.spec.scene.projector import projector_beside
from vdsim_ros.spec.scene.scenario import SCENARIO_SUFFIX
from vdsim_ros.web.files.named import named_paths, played_tree

_NAMED = {"ScenarioFile": "scenario", "Directory": "catalog folder", "LogicFile": "road"}


def _require(named: Source, what: str, path: Path) -> None:
    """Refuse a path that is missing. One outside the fence counts as missing, and is not opened."""
    with suppress(InputError):
        if os.path.exists(named.holding(path).path()):
            return
    named.fail(
        f"its {what} {named.content} is missing; upload them together as a .zip, each in the "
        "folder where the other expects it"
    )


def _require_named(element: XmlElement, text: str) -> None:
    place = Source(text, str(element.path), line=element.line)
    _require(place, _NAMED[element.tag], named_path(element, text))


def _check_scenario(path: Path) -> None:
    try:
        tree = played_tree(path)
    except InputError:
        for element, text in named_paths(open_file(path).root):
            if "$" not in text:
                _require_named(element, text)
        raise
    for element, text in named_paths(tree):
        _require_named(element, text)
        _check_road(named_path(element, text))


def _check_road(path: Path) -> None:
    """Read a road map. Of a Lanelet2 map without a projector, only the XML can be checked."""
    from vdsim_ros.formats.roads.lanelet2.osm_file import read_osm

    if path.suffix.lower() != LANELET2_SUFFIX:
        read_road_map(path)
    elif keys := projector_beside(path):
        read_road_map(path, keys.projector)
    else:
        read_osm(path)


def _check_map(path: Path) -> None:
    if isinstance((image := read_yaml(path)["image"]).content, str):
        _require(image, "image", path.parent / image.content)
    read_grey_levels(Path(load_map(Source(str(path), str(path))).image))


def refuse_includes(path: Path) -> None:
    """Refuse an OpenCRG file that includes another, since the library would open any path."""
    if path.suffix.lower() == ".crg":
        letters = path.read_bytes().replace(b"\0", b"")  # the text may be in UTF-16
        if re.search(rb"(?i)\$ROAD_CRG_FILE", letters):
            raise InputError(
                f"{path}: it includes another file, which the workbench does not follow; "
                "give the file that holds the heights, or use `vdsim run`"
            )


FILE_KINDS: dict[str, tuple[tuple[str, ...], Callable[[Path], object]]] = {
    "scenario": ((SCENARIO_SUFFIX,), _check_scenario),
    "road": ((OPENDRIVE_SUFFIX, LANELET2_SUFFIX), _check_road),
    "map": (YAML_SUFFIXES, _check_map),
    "crg": ((".crg",), read_crg),
    "mesh": ((".obj", ".stl", ".ply"), read_mesh),
    "heightmap": (
        (".npy", ".asc", ".tif", ".tiff", ".png", ".bmp", ".pgm", ".jpg", ".jpeg"),
        read_heightmap,
    ),
    "track": ((".csv",), read_track),
    "cones": ((".csv",), read_cones),
    "table": ((".csv",), read_table),
}
"""The suffixes and the check of each kind. An archive's main file is of the first kind in it."""

FILE_KEYS: dict[str, tuple[str, ...]] = {
    "scenario": ("scenario",),
    "scenario.file": ("scenario",),
    "road": ("road",),
    "road.file": ("road",),
    "terrain.file": ("heightmap", "mesh", "crg"),
    "terrain.road": ("road",),
    "terrain.road.file": ("road",),
    "map": ("map",),
    "cones": ("cones",),
    "scenery": ("mesh",),
    "scenery.file": ("mesh",),
    "scenery[]": ("mesh",),
    "scenery[].file": ("mesh",),
    "fleet[].track": ("track",),
    "fleet[].driver.file": ("table",),
    "actors[].recorded": ("table",),
}
"""The kinds of file that each key of a scene takes. A terrain takes the kind that is its `type`."""


def is_of_kind(path: Path, kind: str) -> bool:
    """Tell whether a file is of a kind. It is read only where its suffix does not tell."""
    if path.suffix.lower() not in FILE_KINDS[kind][0] or not path.is_file():
        return False
    status = path.stat()
    return _holds(path, kind, (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4096)
def _holds(path: Path, kind: str, version: tuple[int, int]) -> bool:
    try:
        if kind == "scenario":
            return open_file(path).kind != "catalog"
        if kind == "map":
            return "image" in read_yaml(path).entries()
        if kind in ("track", "cones"):
            FILE_KINDS[kind][1](path)
    except InputError:
        return False
    return True
