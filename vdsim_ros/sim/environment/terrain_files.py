"""Reading the file that a terrain names, with the keys that the scene gives it."""

from pathlib import Path
from typing import TYPE_CHECKING

from vdsim_ros.formats.terrain.crg import read_crg
from vdsim_ros.formats.terrain.mesh import Mesh, read_mesh
from vdsim_ros.spec.scene.road import RoadKeys
from vdsim_ros.spec.scene.terrain import CrgFile, MeshFile, SurfaceKeys

if TYPE_CHECKING:
    from vdsim_ros.sim.environment.roads.network import RoadNetwork


def mesh_of(spec: SurfaceKeys) -> Mesh | None:
    """Return the triangles of a mesh or an OpenCRG road, and None for any other terrain."""
    if isinstance(spec, MeshFile):
        return read_mesh(Path(spec.file), spec.scale, y_up=spec.up == "y")
    return read_crg(Path(spec.file), spec.keep_coordinates) if isinstance(spec, CrgFile) else None


def road_of(keys: RoadKeys | None) -> "RoadNetwork | None":
    """Return the lanes of a road map, or None for no keys. Only then is their code imported."""
    if keys is None:
        return None
    from vdsim_ros.sim.environment.roads.network import road_network

    return road_network(keys)
