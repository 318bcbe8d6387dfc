"""Reading the file that a terrain names, with the keys that the scene gives it."""

from pathlib import Path

from vdsim_ros.formats.terrain.crg import read_crg
from vdsim_ros.formats.terrain.mesh import Mesh, read_mesh
from vdsim_ros.spec.scene.terrain import CrgFile, MeshFile, SurfaceKeys


def mesh_of(spec: SurfaceKeys) -> Mesh | None:
    """Return the triangles of a mesh or an OpenCRG road, and None for any other terrain."""
    if isinstance(spec, MeshFile):
        return read_mesh(Path(spec.file), spec.scale, y_up=spec.up == "y")
    return read_crg(Path(spec.file), spec.keep_coordinates) if isinstance(spec, CrgFile) else None
