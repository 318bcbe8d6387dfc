"""The terrain, tracks and obstacles as triangles and lines, for rviz and for the web page.

Points are x, y and z in the map, in metres. Colours are red, green and blue from 0 to 1.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.sensing.objects import CLASS, HALF_LENGTH, HALF_WIDTH, HEIGHT, YAW, X, Y
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.obstacles import CONE_HEIGHT_PER_RADIUS, CONE_RADII
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.sim.environment.track import Track
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.spec.scene.obstacles import Box
from vdsim_ros.spec.scene.terrain import Curved, Loop, Ramp
from vdsim_ros.topics.urdf import Triple

_MOST_LINE_POINTS = 2000
MOST_OUTLINES = 200
"""At most this many friction patches are drawn."""
# These are the colours of the lowest ground, of the highest, and of ground without grip.
_LOW, _HIGH, ICE = np.array([[0.22, 0.33, 0.2], [0.62, 0.58, 0.42], [0.55, 0.78, 0.95]])
ASPHALT, PAINT = np.array([[0.3, 0.31, 0.34], [0.92, 0.92, 0.9]])
BOX_COLOR = (0.6, 0.45, 0.35)
CONE_COLORS = [
    (0.6, 0.6, 0.6),
    (0.1, 0.3, 1.0),
    (1.0, 0.85, 0.0),
    (1.0, 0.45, 0.0),
    (1.0, 0.3, 0.0),
]
"""This list is indexed by a cone's class."""


class TriangleSurface(NamedTuple):
    """A surface of triangles, with a colour at each point. A face is three indices of points."""

    points: Doubles
    faces: NDArray[np.int64]
    colors: Doubles


def has_road(environment: Environment) -> bool:
    """Tell whether the scene, or else its terrain, has a road map."""
    return bool(environment.road or environment.terrain.road)


def drawn_tracks(cars: Sequence[Car]) -> list[Track]:
    """Return the vehicles' tracks, each once. A line along lanes or from a scenario is none."""
    own = [car for car in cars if not (car.route or car.spec.in_scenario)]
    return list(dict.fromkeys(car.track for car in own if car.track))


def _grid_lines(
    terrain: Terrain,
    cars: Sequence[Car],
    most_cells: int,
    margin: float,
    center: tuple[float, float],
) -> tuple[Doubles, Doubles]:
    """Return the x and y of a grid over the whole terrain, or around the fleet on a plane."""
    spec = terrain.spec
    if isinstance(spec, Curved):  # the grid consists of rings, parallel to the centre line
        angle = np.linspace(0, math.tau, 96, endpoint=False) + math.pi / 96
        angle = np.r_[angle, angle[0]][:, None]
        half_width = spec.width / 2
        radii = np.r_[
            0, spec.radius + np.linspace(-half_width, half_width, 7), spec.radius + 2 * half_width
        ]
        x = radii * np.cos(angle) + np.sign(np.cos(angle)) * spec.straight / 2
        return x, spec.radius + radii * np.sin(angle)
    if terrain.extent:
        cells = terrain.grid.heights.shape[::-1] if terrain.grid else (math.inf, math.inf)
        sides = zip(*terrain.extent, cells, strict=True)
        x, y = (
            np.linspace(low, high, int(min(count, most_cells + 1))) for low, high, count in sides
        )
    else:
        visited = [np.transpose([car.start for car in cars] or [center])]
        visited += [np.array([car.track.x, car.track.y]) for car in cars if car.track]
        x, y = (
            np.linspace(axis.min() - margin, axis.max() + margin, 21) for axis in np.hstack(visited)
        )
    if isinstance(spec, Ramp):
        drop = spec.length + spec.lip
        x = np.union1d(x, spec.start + np.r_[np.linspace(0, spec.length, 17), drop, drop + 1e-3])
    east, north = np.meshgrid(x, y)
    return east, north


def quads(shape: tuple[int, ...]) -> NDArray[np.int64]:
    """Return the faces for a grid of points of this shape, with two triangles in each cell."""
    index = np.arange(shape[0] * shape[1]).reshape(shape[:2])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def colored_surface(
    points: Doubles, faces: NDArray[np.int64], slippery: Doubles | float = 0.0
) -> TriangleSurface:
    """Return the triangles coloured by height, and blue where `slippery` nears 1.

    Triangles with a corner over a hole are left out.
    """
    faces = faces[np.isfinite(points[:, 2][faces]).all(axis=1)]
    heights = points[faces.ravel(), 2] if len(faces) else np.zeros(1)
    points = np.nan_to_num(points, nan=heights.min())
    colors = _LOW + (points[:, 2:] - heights.min()) / max(np.ptp(heights), 1.0) * (_HIGH - _LOW)
    return TriangleSurface(points, faces, colors + np.reshape(slippery, (-1, 1)) * (ICE - colors))


def ground(
    terrain: Terrain,
    cars: Sequence[Car],
    most_cells: int,
    margin: float,
    center: tuple[float, float] = (0.0, 0.0),
) -> list[TriangleSurface]:
    """Return the terrain's surfaces, with at most `most_cells` cells along a side.

    An unbounded plane is drawn to `margin` metres beyond the fleet's starts and tracks, or without
    a fleet around `center`.
    """
    spec, mesh = terrain.spec, terrain.mesh
    if mesh and len(mesh.faces) <= 3.125 * most_cells**2:  # a larger mesh is sampled
        return [colored_surface(mesh.vertices, mesh.faces)]
    x, y = _grid_lines(terrain, cars, most_cells, margin, center)
    z, friction = terrain.sample(x, y)
    slippery = np.clip(1 - np.nan_to_num(friction) / max(spec.mu, 1e-9), 0, 1).ravel()
    slippery *= bool(terrain.extent)  # a plane's cells are too large; patches have outlines
    surfaces = [colored_surface(np.dstack([x, y, z]).reshape(-1, 3), quads(z.shape), slippery)]
    if isinstance(spec, Loop):
        loop = loop_surface(spec)
        surfaces.append(loop._replace(faces=np.vstack([loop.faces, loop.faces[:, ::-1]])))
    return surfaces


def loop_surface(spec: Loop) -> TriangleSurface:
    """Return the road of a vertical loop, with triangles that face one way only."""
    side, angle = np.meshgrid([-0.5, 0.5], np.linspace(0, math.tau, 97))
    x, z = spec.start + spec.radius * np.sin(angle), spec.radius * (1 - np.cos(angle))
    y = spec.offset * angle / math.tau + spec.width * side
    return colored_surface(np.dstack([x, y, z + 0.02]).reshape(-1, 3), quads(z.shape))


def points_on_ground(terrain: Terrain, x: Doubles, y: Doubles) -> Doubles:
    """Return points on the ground, 5 cm above it if it has an extent. Over a hole, z is NaN."""
    return np.stack([x, y, terrain.sample(x, y)[0] + (0.05 if terrain.extent else 0.0)], axis=-1)


def track_lines(terrain: Terrain, track: Track) -> Iterator[Doubles]:
    """Yield the points of a track's two edges, or of its centre line if it has no edges."""
    picked = np.linspace(0, len(track.x) - 1, min(len(track.x), _MOST_LINE_POINTS)).astype(int)
    for offset in (track.left, -track.right) if track.has_edges else (0.0,):
        x, y = track.beside(offset)
        yield points_on_ground(terrain, x[picked], y[picked])


def patch_outlines(terrain: Terrain) -> Iterator[Doubles]:
    """Yield each friction patch's outline, with its sides divided so as to follow the ground."""
    for patch in terrain.spec.patches[:MOST_OUTLINES]:
        corners = np.array([*patch.polygon, patch.polygon[0]])
        along = np.linspace(
            0, len(corners) - 1, max(100 // len(corners), 1) * len(patch.polygon) + 1
        )
        x, y = (np.interp(along, np.arange(len(corners)), axis) for axis in corners.T)
        yield points_on_ground(terrain, x, y)


def box_center(terrain: Terrain, box: Box) -> Triple:
    """Return the centre of a box obstacle that stands on the ground."""
    return _standing_center(terrain, box.x, box.y, box.height)


def _standing_center(terrain: Terrain, x: float, y: float, height: float) -> Triple:
    return x, y, float(np.nan_to_num(terrain.sample(x, y)[0])) + height / 2


def drawn_boxes(environment: Environment) -> Iterator[tuple[Triple, float, Triple]]:
    """Yield the centre, the yaw and the size of each box in the object table."""
    for row in environment.obstacles.box_rows.tolist():
        center = _standing_center(environment.terrain, row[X], row[Y], row[HEIGHT])
        yield center, row[YAW], (2 * row[HALF_LENGTH], 2 * row[HALF_WIDTH], row[HEIGHT])


def cone_corners(environment: Environment) -> Iterator[tuple[int, Doubles]]:
    """Yield each class of cone in the scene, and its cones as pyramids.

    Every three points in a row are one triangle.
    """
    cones = environment.obstacles.cone_rows
    corners = [(1, 1, 0), (-1, 1, 0), (-1, -1, 0), (1, -1, 0)]
    apex = 0, 0, CONE_HEIGHT_PER_RADIUS
    pyramid = np.array([[corners[side - 1], corners[side], apex] for side in range(4)])
    for kind, radius in enumerate(CONE_RADII):
        if len(bases := cones[cones[:, CLASS] == kind][:, [X, Y]]):
            bases = np.column_stack([bases, np.nan_to_num(environment.terrain.sample(*bases.T)[0])])
            yield kind, (bases[:, None, None] + radius * pyramid).reshape(-1, 3)
