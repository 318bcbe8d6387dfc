"""The world as triangles and lines, for whatever draws it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.obstacles import CONE_RADII
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.sim.environment.track import Track
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.spec.scene.obstacles import Box
from vdsim_ros.spec.scene.terrain import Curved, Loop, Ramp
from vdsim_ros.topics.urdf import Triple

_MOST_LINE_POINTS, MOST_OUTLINES = 2000, 200
_LOW, _HIGH, ICE = np.array([[0.22, 0.33, 0.2], [0.62, 0.58, 0.42], [0.55, 0.78, 0.95]])
BOX_COLOR = (0.6, 0.45, 0.35)
CONE_COLORS = [
    (0.6, 0.6, 0.6),
    (0.1, 0.3, 1.0),
    (1.0, 0.85, 0.0),
    (1.0, 0.45, 0.0),
    (1.0, 0.3, 0.0),
]


class TriangleSurface(NamedTuple):
    """Triangles, with a colour at each point."""

    points: Doubles
    faces: NDArray[np.int64]
    colors: Doubles


def _grid_lines(
    terrain: Terrain, cars: Sequence[Car], most_cells: int, margin: float
) -> tuple[Doubles, Doubles]:
    """The x and y of the corners to draw: over the whole shape, or around the fleet on a plane."""
    spec = terrain.spec
    if isinstance(spec, Curved):  # rings around its centre line
        angle = np.linspace(0, math.tau, 96, endpoint=False) + math.pi / 96
        angle, half = np.r_[angle, angle[0]][:, None], spec.width / 2
        reach = np.r_[0, spec.radius + np.linspace(-half, half, 7), spec.radius + 2 * half]
        x = reach * np.cos(angle) + np.sign(np.cos(angle)) * spec.straight / 2
        return x, spec.radius + reach * np.sin(angle)
    if terrain.extent:
        cells = terrain.grid.heights.shape[::-1] if terrain.grid else (math.inf, math.inf)
        sides = zip(*terrain.extent, cells, strict=True)
        x, y = (
            np.linspace(low, high, int(min(count, most_cells + 1))) for low, high, count in sides
        )
    else:
        seen = [np.array([[car.start[0]], [car.start[1]]]) for car in cars]
        seen += [np.array([car.track.x, car.track.y]) for car in cars if car.track]
        x, y = (
            np.linspace(axis.min() - margin, axis.max() + margin, 21) for axis in np.hstack(seen)
        )
    if isinstance(spec, Ramp):
        drop = spec.length + spec.lip
        x = np.union1d(x, spec.start + np.r_[np.linspace(0, spec.length, 17), drop, drop + 1e-3])
    east, north = np.meshgrid(x, y)
    return east, north


def quads(shape: tuple[int, ...]) -> NDArray[np.int64]:
    """Two triangles for each cell of a grid of points."""
    index = np.arange(shape[0] * shape[1]).reshape(shape[:2])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def tinted(
    points: Doubles, faces: NDArray[np.int64], slippery: Doubles | float = 0.0
) -> TriangleSurface:
    """Return the triangles coloured by height, and blue where it is slippery."""
    faces = faces[np.isfinite(points[:, 2][faces]).all(axis=1)]
    heights = points[faces.ravel(), 2] if len(faces) else np.zeros(1)
    points = np.nan_to_num(points, nan=heights.min())
    colors = _LOW + (points[:, 2:] - heights.min()) / max(np.ptp(heights), 1.0) * (_HIGH - _LOW)
    return TriangleSurface(points, faces, colors + np.reshape(slippery, (-1, 1)) * (ICE - colors))


def ground(
    terrain: Terrain, cars: Sequence[Car], most_cells: int, margin: float
) -> list[TriangleSurface]:
    """With at most `most_cells` along a side. A plane reaches `margin` beyond the fleet."""
    spec, mesh = terrain.spec, terrain.mesh
    if mesh and len(mesh.faces) <= 3.125 * most_cells**2:  # a larger one is drawn from samples
        return [tinted(mesh.vertices, mesh.faces)]
    x, y = _grid_lines(terrain, cars, most_cells, margin)
    z, friction = terrain.sample(x, y)
    slippery = np.clip(1 - np.nan_to_num(friction) / max(spec.mu, 1e-9), 0, 1).ravel()
    slippery *= bool(terrain.extent)  # a plane's cells are too large; patches have outlines
    sheets = [tinted(np.dstack([x, y, z]).reshape(-1, 3), quads(z.shape), slippery)]
    if isinstance(spec, Loop):
        loop = loop_sheet(spec)
        sheets.append(loop._replace(faces=np.vstack([loop.faces, loop.faces[:, ::-1]])))
    return sheets


def loop_sheet(spec: Loop) -> TriangleSurface:
    """Return one side of a loop's track."""
    side, angle = np.meshgrid([-0.5, 0.5], np.linspace(0, math.tau, 97))
    x, z = spec.start + spec.radius * np.sin(angle), spec.radius * (1 - np.cos(angle))
    y = spec.offset * angle / math.tau + spec.width * side
    return tinted(np.dstack([x, y, z + 0.02]).reshape(-1, 3), quads(z.shape))


def draped(terrain: Terrain, x: Doubles, y: Doubles) -> Doubles:
    """Points on the ground; z is NaN over a hole."""
    return np.stack([x, y, terrain.sample(x, y)[0] + (0.05 if terrain.extent else 0.0)], axis=-1)


def track_lines(terrain: Terrain, track: Track) -> Iterator[Doubles]:
    """Its two edges, or else its centre line."""
    picked = np.linspace(0, len(track.x) - 1, min(len(track.x), _MOST_LINE_POINTS)).astype(int)
    for offset in (track.left, -track.right) if track.has_edges else (0.0,):
        x, y = track.beside(offset)
        yield draped(terrain, x[picked], y[picked])


def patch_outlines(terrain: Terrain) -> Iterator[Doubles]:
    for patch in terrain.spec.patches[:MOST_OUTLINES]:
        corners = np.array([*patch.polygon, patch.polygon[0]])
        along = np.linspace(
            0, len(corners) - 1, max(100 // len(corners), 1) * len(patch.polygon) + 1
        )
        x, y = (np.interp(along, np.arange(len(corners)), axis) for axis in corners.T)
        yield draped(terrain, x, y)


def box_center(terrain: Terrain, box: Box) -> Triple:
    return box.x, box.y, float(np.nan_to_num(terrain.sample(box.x, box.y)[0])) + box.height / 2


def cone_corners(environment: Environment) -> Iterator[tuple[int, Doubles]]:
    """Each class that there is, and the triangles of its pyramids, as three points apiece."""
    cones = environment.obstacles.cones
    corners = [(1, 1, 0), (-1, 1, 0), (-1, -1, 0), (1, -1, 0)]
    unit = np.array([[corners[side - 1], corners[side], (0, 0, 3)] for side in range(4)])
    for kind, radius in enumerate(CONE_RADII):
        if cones and len(feet := cones.points[cones.classes == kind]):
            feet = np.column_stack([feet, np.nan_to_num(environment.terrain.sample(*feet.T)[0])])
            yield kind, (feet[:, None, None] + radius * unit).reshape(-1, 3)
