"""Triangle meshes from .obj, .stl and .ply files."""

import io
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.optional import import_optional
from vdsim_ros.formats.text import MEGABYTE, check_file, read_text

MAX_TRIANGLES = 4 * 2**20
FARTHEST = 1e8  # m from the origin; a vertex beyond this is invalid
_MAX_BYTES = 512 * MEGABYTE


@dataclass(frozen=True)
class Mesh:
    """A triangle mesh: rows of x, y and z in metres, and rows of three indices into them."""

    vertices: NDArray[np.float64]
    faces: NDArray[np.int64]


def checked_mesh(path: Path, vertices: NDArray[np.float64], faces: NDArray[np.int64]) -> Mesh:
    """Return a mesh without degenerate triangles, invalid vertices and unused vertices.

    Too many triangles, none at all, and an index that is out of range are refused.
    """
    if len(faces) > MAX_TRIANGLES:
        raise InputError(f"{path}: {len(faces)} triangles; the limit is {MAX_TRIANGLES}")
    if len(faces) and not 0 <= faces.min() <= faces.max() < len(vertices):
        raise InputError(f"{path}: a face names a vertex that the file does not have")
    faces = faces[(np.abs(vertices) < FARTHEST)[faces].all(axis=(1, 2))]
    a, b, c = (vertices[corner] for corner in faces.T)
    faces = faces[np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-12]
    if not len(faces):
        raise InputError(f"{path}: holds no triangles")
    used = np.bincount(faces.ravel(), minlength=len(vertices)) > 0
    return Mesh(vertices[used], (np.cumsum(used) - 1)[faces])


def _geometry_only(path: Path) -> bytes:
    """Return only an .obj file's vertices and faces, so that no material file is looked for."""
    text = re.sub(r"/\S*", "", read_text(path, _MAX_BYTES).replace("\\\n", " ").replace("\t", " "))
    lines = re.findall(r"(?m)^ *([vf] [^#\n]*)", text)
    if lines and len(lines[-1].split()) < 4:
        raise InputError(f"{path}: it ends in the middle of {lines[-1].strip()!r}")
    return "\n".join(lines).encode()


def _check_ply_is_whole(path: Path, faces: int) -> None:
    with path.open("rb") as file:
        declared = re.search(rb"element face (\d+)", file.read(4096))
    if declared and faces < int(declared[1]):
        raise InputError(f"{path}: {faces} faces, but its header says {int(declared[1])}")


def read_mesh(path: Path, scale: float = 1.0, y_up: bool = False) -> Mesh:
    """Read a mesh, and multiply its coordinates by `scale`.

    With `y_up`, the file's y axis points up, and the mesh is turned about x so that z does.
    """
    check_file(path, _MAX_BYTES)
    kind = path.suffix.lower()[1:]
    if kind not in ("obj", "stl", "ply"):
        raise InputError(f"{path}: a mesh is one of .obj, .stl, .ply")
    trimesh = import_optional("trimesh", "terrain", path)
    data = _geometry_only(path) if kind == "obj" else path.read_bytes()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            keys = {"file_type": kind, "force": "mesh", "process": False, "skip_materials": True}
            loaded = trimesh.load(io.BytesIO(data), **keys)
        vertices = np.array(loaded.vertices, dtype=np.float64).reshape(-1, 3)
        faces = np.array(loaded.faces, dtype=np.int64).reshape(-1, 3)
    except Exception as error:  # trimesh's parsers raise errors of any type
        raise InputError(f"{path}: not a whole, readable .{kind} mesh ({error!r})") from None
    if kind == "ply":
        _check_ply_is_whole(path, len(faces))
    turned = vertices[:, [0, 2, 1]] * [1, -1, 1] if y_up else vertices
    return checked_mesh(path, turned * scale, faces)
