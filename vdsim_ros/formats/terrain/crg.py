"""OpenCRG roads, as meshes: a long, winding road would not fit a grid."""

import math
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.optional import import_optional
from vdsim_ros.formats.terrain.crg_apron import aprons, directions
from vdsim_ros.formats.terrain.crg_modifiers import apply_modifiers
from vdsim_ros.formats.terrain.mesh import FARTHEST, MAX_TRIANGLES, Mesh, checked_mesh
from vdsim_ros.formats.text import MEGABYTE, check_file, read_text

_MAX_BYTES = 512 * MEGABYTE
_FINEST_CELL = 0.1  # m; coarser cells are divided
_SMALL_ROAD = 50_000  # grid points, up to which the cells are divided
_INSIDE = 1e-9  # of the road's length or width, by which its border is evaluated inside it
_SEAM_GAP = 2.0  # m; a gap this wide between a circuit's ends is closed even with short cells
_SEAM_STEP, _SEAM_GRADE = 0.1, 0.3  # m and m/m, by which the heights of those ends may differ
_SEAM_COSINE = 0.5  # OpenCRG closes a track whose ends meet at less than 60 degrees


def _divided(axis: NDArray[np.float64], parts: int) -> NDArray[np.float64]:
    """Return the axis with each interval divided into `parts` equal ones."""
    return np.interp(np.arange((len(axis) - 1) * parts + 1) / parts, np.arange(len(axis)), axis)


def _points(road: Any, u: NDArray[np.float64], v: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a grid of x, y and z at the distances u along the road and v to its left.

    The points are kept just inside the road. Past an end, even by rounding, the library follows the
    header's heading, which may be missing.
    """
    inside = [
        axis.clip(low + _INSIDE * (high - low), high - _INSIDE * (high - low))
        for axis, (low, high) in ((u, road.u_range()), (v, road.v_range()))
    ]
    along, across = (grid.ravel() for grid in np.meshgrid(*inside, indexing="ij"))
    probe = road.contact_point
    points = np.column_stack(
        [*probe.uv_to_xy_many(along, across), probe.uv_to_z_many(along, across)]
    )
    return points.reshape(len(u), len(v), 3)


def _is_circuit(corners: NDArray[np.float64], widest_gap: float) -> bool:
    """Tell whether the road's start lies just ahead of its end, at about the same height."""
    left, forward = directions(corners)
    gaps = corners[0] - corners[-1]
    middle = gaps[len(gaps) // 2]
    distance = math.hypot(*middle[:2])
    return bool(
        left[0] @ left[-1] > _SEAM_COSINE
        and (gaps[:, :2] @ forward[-1]).max() > 0
        and distance <= widest_gap
        and abs(middle[2]) <= _SEAM_STEP + _SEAM_GRADE * distance
    )


def _triangles(path: Path, patches: list[tuple[NDArray[np.float64], NDArray[np.float64]]]) -> Mesh:
    """Return one mesh of several grids, each given as its cells' corners and middles.

    Four triangles meet in the middle of a cell, so that they follow its twist.
    """
    vertices, faces, count = [], [], 0
    for corners, middles in patches:
        index = count + np.arange(corners.size // 3).reshape(corners.shape[:2])
        a, b, c, d = (
            corner.ravel()
            for corner in (index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:])
        )
        middle = count + index.size + np.arange(len(a))
        fans = np.column_stack([a, b, middle, b, c, middle, c, d, middle, d, a, middle])
        faces.append(fans.reshape(-1, 3))
        vertices += [corners.reshape(-1, 3), middles.reshape(-1, 3)]
        count += index.size + len(middle)
    return checked_mesh(path, np.vstack(vertices), np.vstack(faces))


def _tessellate(path: Path, road: Any) -> Mesh:
    """Return the mesh of the road, its aprons and, for a circuit, the seam between its ends."""
    grid = road.grid()
    u, v = np.asarray(grid.u, dtype=float), np.asarray(grid.v, dtype=float)
    if 4 * (len(u) + 1) * (len(v) + 1) > MAX_TRIANGLES:
        raise InputError(f"{path}: {len(u)} by {len(v)} heights; the limit is {MAX_TRIANGLES // 4}")
    if not (np.abs(np.concatenate([grid.x, grid.y, u, v])) < FARTHEST).all():
        raise InputError(
            f"{path}: its reference line has a heading or a position that is no number"
        )
    if not (u[-1] > u[0] and v[-1] > v[0]):
        raise InputError(f"{path}: its road has no length or no width")
    widest_gap = max(_SEAM_GAP, 1.5 * (u[1] - u[0]))
    parts = math.ceil(max(np.diff(u).max(), np.diff(v).max()) / _FINEST_CELL - 1e-6)
    parts = max(min(parts, math.isqrt(_SMALL_ROAD // (len(u) * len(v)))), 1)
    u, v = _divided(u, parts), _divided(v, parts)

    corners = _points(road, u, v)
    middles = _points(road, (u[1:] + u[:-1]) / 2, (v[1:] + v[:-1]) / 2)
    closed = _is_circuit(corners, widest_gap)
    seam = [corners[[-1, 0]]] if closed else []
    around = seam + aprons(corners, closed)
    flat = [
        (strip, (strip[1:, 1:] + strip[1:, :-1] + strip[:-1, 1:] + strip[:-1, :-1]) / 4)
        for strip in around
    ]
    return _triangles(path, [(corners, middles), *flat])


def _check_length(path: Path, road: Any) -> None:
    """Refuse a text file that stops early, which the library would take for a shorter road."""
    with path.open("rb") as file:
        stated = re.search(
            rb"(?im)^reference_line_end_u\s*=\s*([-+]?[\d.]+(e[-+]?\d+)?)", file.read(MEGABYTE)
        )
    u = road.grid().u
    if stated and u[-1] < float(stated[1]) - 0.5 * (u[-1] - u[-2]):
        raise InputError(
            f"{path}: its data ends at u = {u[-1]:g} m, not {float(stated[1]):g}; is it cut off?"
        )


def _tidied_copy(path: Path, folder: str) -> Path:
    """Return a copy in `folder` without trailing white space, or `path` if it cannot be copied.

    The library reads a text file by columns, so stray white space would shift its values.
    """
    with path.open("rb") as file:
        if re.search(rb"(?i)#:K[RD]BI|\$ROAD_CRG_FILE", file.read(MEGABYTE)):
            return path  # binary, or it names files beside itself
    copy = Path(folder, path.name)
    lines = read_text(path, _MAX_BYTES).rstrip().split("\n")
    copy.write_text("".join(f"{line.rstrip()}\n" for line in lines), encoding="utf-8")
    return copy


def read_crg(path: Path, keep_coordinates: bool = False) -> Mesh:
    """Return the mesh of the road and the ground around it.

    The road starts at the origin, unless the file's modifiers place it or `keep_coordinates` is
    set.
    """
    check_file(path, _MAX_BYTES)
    pycrg = import_optional("pycrg", "terrain", path)
    try:
        with (
            tempfile.TemporaryDirectory() as folder,
            pycrg.DataSet.open(_tidied_copy(path, folder), apply_modifiers=False) as dataset,
        ):
            _check_length(path, dataset)
            apply_modifiers(path, pycrg, dataset, keep_coordinates)
            return _tessellate(path, pycrg.RoadSurface(dataset))
    except pycrg.OpenCRGError as error:
        raise InputError(f"{path}: not a whole, readable OpenCRG file ({error})") from None
