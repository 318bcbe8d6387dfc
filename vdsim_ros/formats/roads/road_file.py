"""Reading a road map of any format, once for each version of its file."""

from functools import lru_cache
from pathlib import Path

from vdsim_ros.errors import InputError
from vdsim_ros.folders import file_errors
from vdsim_ros.formats.roads.projector import MapProjector
from vdsim_ros.formats.roads.road_map import RoadMap

OPENDRIVE_SUFFIX, LANELET2_SUFFIX = ".xodr", ".osm"


def check_road_suffix(path: Path) -> None:
    """Raise an `InputError` unless a file's name says that it is a road map."""
    if path.suffix.lower() not in (OPENDRIVE_SUFFIX, LANELET2_SUFFIX):
        raise InputError(f"{path}: expected an OpenDRIVE .xodr or a Lanelet2 .osm file")


def read_road_map(path: Path, projector: MapProjector | None = None) -> RoadMap:
    """Return the map in a file. `projector` places a Lanelet2 map's latitudes and longitudes."""
    check_road_suffix(path)
    with file_errors(path):
        status = path.stat()
    return _read(path, projector, (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=2)
def _read(path: Path, projector: MapProjector | None, version: tuple[int, int]) -> RoadMap:
    if path.suffix.lower() == OPENDRIVE_SUFFIX:
        from vdsim_ros.formats.roads.opendrive.reader import read_opendrive

        return read_opendrive(path)
    from vdsim_ros.formats.roads.lanelet2.reader import read_lanelet2

    return read_lanelet2(path, projector)
