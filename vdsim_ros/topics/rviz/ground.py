"""The ground as rviz draws it, with its roads, their lines and its friction patches.

All of these are triangles of one surface, side by side. None lies on top of another, so none can
flicker against another or sink into a hill, from any distance and with any settings of rviz. A
road map is the exception, since it has storeys: the surface is kept below its lanes. A place in
plan view is the complex number x + iy, in metres in the map.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.sim.environment.track import Track
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.spec.scene.terrain import Curved, Loop, Ramp
from vdsim_ros.topics.rviz import geometry
from vdsim_ros.topics.rviz.landmarks import USUAL_LENGTH, USUAL_WIDTH, Landmarks, Places, is_level
from vdsim_ros.topics.rviz.roads import DrawnRoad
from vdsim_ros.topics.rviz.starts import start_places
from vdsim_ros.topics.rviz.triangulation import (
    Faces,
    inside,
    lowered,
    on_ground,
    significant_samples,
    triangulate,
)

MOST_MESH_FACES = 20_000
"""A mesh with more faces is drawn from samples of its highest storey."""

_MOST_SAMPLES = 20_000  # of a heightmap or a mesh
_MOST_ADDED = 1000  # of those samples become corners of triangles
_MOST_ADDED_BY_LANES = 4000  # the same, for the land around a road map
_MOST_ON_LANES = 1500  # places on a road map's lanes at which a scene's own terrain is exact
_LANE_SPACING, _BELOW_LANES = 1.0, 0.06  # m between the points that the land stays below, and by
_VERGE = 5.0  # m beside the lanes, which are drawn as one even slope
_LOWEST = -1e5  # m; below this there is no storey, so the lowest is taken
_HORIZON = 200  # vehicle lengths that open ground goes on beyond the scene
_MOST_STATIONS = 1200  # along a road
_MOST_DIVISIONS = 25  # of a side of a patch
_MOST_STARTS = 50  # vehicles around whose starts the ground is exact
_AROUND = np.array([0, 1, 1j, -1, -1j])  # the exact places there, in vehicle lengths
_KERB_STRETCH = 5  # of a heightmap's heights, so that 20 cm span the whole range of colours
_SQUARES = 24  # along the longer side of a plane that is not level
# These are colours. The last two, for level ground, include an opacity.
_GRIPPY, _STEEL = np.array([[0.6, 0.3, 0.25], [0.72, 0.74, 0.78]])
_LAWN, _FLOOR = (0.42, 0.68, 0.36, 0.35), (0.6, 0.65, 0.7, 0.12)
_OVER_A_MAP = 0.4  # the opacity of ground that could hide an occupancy map
_SUN = np.array([-0.55, -0.4, 0.73])  # the direction towards the light


class Triangles(NamedTuple):
    """The triangles of one marker, indexed by triangle, corner and then axis or channel."""

    namespace: str
    points: Doubles
    colors: Doubles
    """The channels are red, green, blue and opacity."""


class _Road:
    """A track's road in plan view. A track without edges has a line along its middle instead."""

    def __init__(self, track: Track, usual_width: float, is_flat: bool) -> None:
        width = float(np.median(track.left + track.right)) if track.has_edges else usual_width
        # A chord of length s lies s²κ/8 from its arc, and may lie 0.4 % of the width from it.
        stations_per_metre = np.sqrt(np.abs(track.curvature) / (8 * 0.004 * width))
        stations_per_metre = np.maximum(stations_per_metre, (0.7 if is_flat else 2.5) / width)
        stations_so_far = np.cumsum(stations_per_metre) * track.spacing
        even = np.linspace(
            stations_so_far[0],
            stations_so_far[-1],
            min(math.ceil(stations_so_far[-1]) + 1, _MOST_STATIONS),
        )
        picked = np.unique(np.searchsorted(stations_so_far, even))

        def beside(offset: Doubles | float) -> Places:
            x, y = track.beside(offset)
            return np.asarray(x + 1j * y)[picked]

        line_width = 0.04 * width
        if track.has_edges:
            offsets = [track.left, track.left - line_width, line_width - track.right, -track.right]
        else:
            offsets = [np.array(each / 2) for each in (width, line_width, -line_width, -width)]
        left, inner_left, inner_right, right = along = list(map(beside, offsets))
        ends = [] if track.closed else list(np.array(along).T[[0, -1]])
        self.lines = [*along, *ends]
        self.middle = (left + right) / 2
        self.outline = np.r_[left, right[::-1]]
        self.inner = np.r_[inner_left, inner_right[::-1]]
        """This polygon is the asphalt between the edge lines, or else the line along the middle."""
        self.has_edges = track.has_edges
        if track.of_cones:  # white lines would hide the cones
            self.lines = [left, right, *ends]
            self.inner = self.outline


def _outline(polygon: Sequence[Sequence[float]], step: float) -> Places:
    """Return a polygon as a closed line, whose sides are divided so as to lie on uneven ground."""
    corners = [complex(*each) for each in (*polygon, polygon[0])]
    sides = [
        np.linspace(start, end, min(int(abs(end - start) / step), _MOST_DIVISIONS) + 2)[:-1]
        for start, end in pairwise(corners)
    ]
    return np.concatenate([*sides, corners[:1]])


def _thinned(axis: Doubles, margin: float) -> Doubles:
    """Return some of a heightmap's coordinates, and one beyond each end."""
    picked = np.linspace(0, len(axis) - 1, min(len(axis), math.isqrt(_MOST_SAMPLES))).astype(int)
    return np.asarray(np.r_[axis[0] - margin, axis[picked], axis[-1] + margin])


def _some(points: Doubles, most: int) -> Places:
    """Return the places of at most so many points, which are rows of x, y and z."""
    picked = points[:: len(points) // most + 1]
    return np.asarray(picked[:, 0] + 1j * picked[:, 1])


def _lattice(x: Doubles, y: Doubles) -> Places:
    """Return the places of a grid, indexed [y, x]."""
    return np.asarray(x + 1j * y[:, None])


def _normals(points: Doubles) -> Doubles:
    """Return each triangle's upward normal, which is as long as twice its area."""
    normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
    return np.asarray(np.where(normals[:, 2:] < 0, -normals, normals))


def _lit(colors: Doubles, normals: Doubles) -> Doubles:
    """Return the colours in sunlight. rviz does not light a marker that has colours of its own."""
    facing = normals @ _SUN / np.maximum(np.linalg.norm(normals, axis=-1), 1e-30)
    brightness = np.clip(1 + 1.3 * (facing - _SUN[2]), 0.45, 1.3)
    return np.asarray(np.minimum(colors * brightness[..., None], 1))


def _with_opacity(colors: Doubles, opacity: float) -> Doubles:
    return np.concatenate([colors, np.full((*colors.shape[:2], 1), opacity)], axis=-1)


class _Ground:
    """The one surface of a terrain that has a single height at each place."""

    def __init__(
        self, environment: Environment, cars: Sequence[Car], road_map: DrawnRoad | None = None
    ) -> None:
        self.terrain, self.has_lanes = environment.terrain, road_map is not None
        self.is_level = is_level(environment.terrain.spec)
        self.length = max((car.spec.parts.chassis.length for car in cars), default=USUAL_LENGTH)
        width = 2.5 * max((car.spec.parts.chassis.width for car in cars), default=USUAL_WIDTH)
        self.roads = [_Road(each, width, self.is_level) for each in geometry.drawn_tracks(cars)]
        patches = self.terrain.spec.patches[: geometry.MOST_OUTLINES]
        self.patches = [_outline(each.polygon, self.length) for each in patches]
        self.square = 0.0
        """A plane that is not level shows its slope by a pattern of squares with this side."""
        drawn = [*self.patches, *(line for road in self.roads for line in road.lines)]
        # Uneven ground is exact where the vehicles start and drive, however large it is.
        starts = start_places(environment, cars)[:_MOST_STARTS]
        exact = [complex(*start) + self.length * _AROUND for start in starts]
        exact += [road.middle for road in self.roads]
        self.on_lanes = np.zeros((0, 3))
        """The surface stays below these points, which are just under a road map's lanes."""
        if road_map:
            self.on_lanes = road_map.surface_points(_LANE_SPACING * road_map.scale)
            self.on_lanes[:, 2] -= _BELOW_LANES * road_map.scale
        if not self.terrain.road:
            exact.append(_some(self.on_lanes, _MOST_ON_LANES))
        places, bends = self._shape(environment, np.concatenate([*drawn, *exact]))
        self.places, faces = triangulate(places, [*bends, *drawn])
        heights = self.heights(self.places)
        is_whole = np.isfinite(heights[faces]).all(axis=1)
        self.faces: Faces = faces[is_whole & on_ground(self.places[faces], self.heights)]
        if road_map:
            heights = lowered(self.places, heights - _BELOW_LANES * road_map.scale, self.on_lanes)
        self.points = np.column_stack([self.places.real, self.places.imag, heights])

    def heights(self, places: Places) -> Doubles:
        """Return the ground's heights: a mesh's highest storey, and a road map's lowest."""
        below = _LOWEST if self.terrain.road else None
        return self.terrain.sample(places.real, places.imag, below)[0]

    def _shape(self, environment: Environment, exact: Places) -> tuple[Places, list[Places]]:
        """Return the places that give the terrain's shape, and the lines along which it bends."""
        spec = self.terrain.spec
        if isinstance(spec, Curved):
            half_circle = np.exp(1j * np.linspace(-math.pi / 2, math.pi / 2, 37))
            outward = np.r_[half_circle, -half_circle, half_circle[0]]
            side = np.r_[[1] * 37, [-1] * 37, 1]
            centers = side * spec.straight / 2 + 1j * spec.radius
            radii = spec.radius + spec.width * np.array([-0.5, 0.5, 1.5])
            return exact, [centers + radius * outward for radius in radii]
        if self.terrain.road:
            return self._land(exact, *np.array(self.terrain.road.extent)), []
        if self.terrain.extent:
            return self._sampled(exact), []
        landmarks = Landmarks(environment.scene, environment).everything()[:, :2]
        if self.is_level:
            low = landmarks.min(axis=0) - _HORIZON * self.length
            high = landmarks.max(axis=0) + _HORIZON * self.length
            return _lattice(*np.linspace(low, high, 5).T).ravel(), []
        return np.zeros(0, complex), self._squares(landmarks)

    def _sampled(self, exact: Places) -> Places:
        """Return places on a heightmap or a large mesh. A heightmap's edges go on beyond it."""
        grid, mesh = self.terrain.grid, self.terrain.mesh
        if mesh:
            vertices = mesh.vertices[:: len(mesh.vertices) // _MOST_SAMPLES + 1]
            samples = vertices[:, 0] + 1j * vertices[:, 1]
        elif grid:
            x, y = (_thinned(axis, 2 * self.length) for axis in grid.window.axes)
            samples = _lattice(x, y).ravel()
        elif road := self.terrain.road:
            sections = road.sections[:: len(road.sections) // _MOST_SAMPLES + 1]
            corners = [complex(*corner) for corner in road.extent]
            samples = np.r_[sections["x"] + 1j * sections["y"], corners]
        x, y = (np.linspace(axis.min(), axis.max(), 13) for axis in (samples.real, samples.imag))
        first = np.r_[exact, _lattice(x, y).ravel()]
        return significant_samples(samples, first, self.heights, _MOST_ADDED, self.length / 300)

    def _land(self, exact: Places, low: Doubles, high: Doubles) -> Places:
        """Return places on the land around a road map, whose extent is from `low` to `high`."""
        lanes = KDTree(self.on_lanes[:, :2])

        def beyond_verge(places: Places) -> Places:
            distances = lanes.query(np.column_stack([places.real, places.imag]))[0]
            return np.asarray(places[distances > _VERGE])

        on_lanes = _some(self.on_lanes, _MOST_SAMPLES)
        beside = on_lanes + 1.5 * _VERGE * np.exp(1j * np.arange(len(on_lanes)))  # all around
        beside = np.r_[beside, _lattice(*np.linspace(low, high, 50).T).ravel()]
        samples = np.r_[on_lanes, beyond_verge(beside)]
        margin = _HORIZON * self.length
        lines = np.vstack([low - margin, np.linspace(low, high, 9), high + margin])
        first = beyond_verge(np.r_[exact, _lattice(*lines.T).ravel()])
        fit = self.length / 100
        return significant_samples(samples, first, self.heights, _MOST_ADDED_BY_LANES, fit)

    def _squares(self, landmarks: Doubles) -> list[Places]:
        """Return the lines between the squares around the landmarks, and those across a ramp."""
        margin = max(8 * self.length, 0.25 * float(np.ptp(landmarks, axis=0).max()))
        low, high = landmarks.min(axis=0) - margin, landmarks.max(axis=0) + margin
        self.square = math.ceil(max(high - low) / _SQUARES)
        x, y = (
            self.square * np.arange(first // self.square, last // self.square + 2)
            for first, last in zip(low, high, strict=True)
        )
        if isinstance(ramp := self.terrain.spec, Ramp):
            drop = ramp.length + ramp.lip
            bends = ramp.start + np.r_[np.linspace(0, ramp.length, 9), drop - 1e-3, drop + 1e-3]
            x = np.union1d(x, bends[(x[0] < bends) & (bends < x[-1])])
        return [*_lattice(x, y), *_lattice(x, y).T]

    def _normals(self) -> Doubles:
        """Return a normal at each corner of each triangle. A formula's are not smoothed."""
        normals = np.repeat(_normals(self.points[self.faces])[:, None], 3, axis=1)
        if not (self.terrain.grid or self.terrain.road):
            return normals
        sums = np.zeros_like(self.points)
        np.add.at(sums, self.faces, normals)
        return sums[self.faces]

    def _road_masks(self, middles: Places) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Return which triangles are road, and which of those are painted. Roads may cross."""
        paved, between_edges, center_line = np.zeros((3, len(middles)), bool)
        for road in self.roads:
            is_paved, is_inner = inside(road.outline, middles), inside(road.inner, middles)
            paved |= is_paved
            between_edges |= is_inner if road.has_edges else is_paved
            center_line |= is_inner & (not road.has_edges)
        return paved, center_line | (paved & ~between_edges)

    def _extra_grip(self, middles: Places) -> Doubles:
        """Return each triangle's friction against the terrain's own, from -1 for none to 1."""
        usual, friction = self.terrain.spec.mu, self.terrain.sample(middles.real, middles.imag)[1]
        # Without an extent the ground is a plane, whose triangles are too big. So are a verge's.
        is_known = np.full(len(middles), bool(self.terrain.extent) and not self.terrain.road)
        for outline in self.patches:
            is_known |= inside(outline, middles)
        return np.asarray(np.clip((friction - usual) / max(usual, 1e-9), -1, 1) * is_known)

    def triangles(self, under_map: bool) -> Iterator[Triangles]:
        """Yield the coloured triangles of the bare terrain, of the roads and of the patches."""
        points = self.points[self.faces]
        middles = self.places[self.faces].mean(axis=1)
        stretch = [1, 1, _KERB_STRETCH if self.terrain.grid else 1]
        colors = geometry.colored_surface(self.points * stretch, self.faces).colors[self.faces]
        if self.square:
            squares = middles.real // self.square + middles.imag // self.square
            colors *= 1 + 0.14 * (squares[:, None, None] % 2)
        paved, painted = self._road_masks(middles)
        colors[paved], colors[painted] = geometry.ASPHALT, geometry.PAINT
        grip = self._extra_grip(middles)
        patched = np.abs(grip) > 1e-3
        grip = grip[:, None, None]
        colors += np.abs(grip) * (np.where(grip < 0, geometry.ICE, _GRIPPY) - colors)
        colors = _with_opacity(_lit(colors, self._normals()), _OVER_A_MAP if under_map else 1)
        bare = ~paved & ~patched
        # rviz lets anything show through a surface that is not quite opaque.
        if self.is_level and not self.has_lanes:
            colors[bare] = _FLOOR if under_map else _LAWN
        masks = {"terrain": bare, "track": paved & ~patched, "patches": patched}
        for name, picked in masks.items():
            yield Triangles(name, points[picked], colors[picked])


def _lit_triangles(surface: geometry.TriangleSurface, colors: Doubles, opacity: float) -> Triangles:
    """Return a surface's own triangles, with these colours in sunlight."""
    points = surface.points[surface.faces]
    colors = np.broadcast_to(colors, surface.points.shape)[surface.faces]
    return Triangles(
        "terrain", points, _with_opacity(_lit(colors, _normals(points)[:, None]), opacity)
    )


def is_drawn_whole(terrain: Terrain) -> bool:
    """Tell whether the terrain is a mesh that is drawn as it is, with all of its storeys."""
    return bool(terrain.mesh and len(terrain.mesh.faces) <= MOST_MESH_FACES)


def land_under(
    environment: Environment, cars: Sequence[Car], road_map: DrawnRoad
) -> geometry.TriangleSurface:
    """Return the terrain around and below a road map, coloured by height alone."""
    ground = _Ground(environment, cars, road_map)
    return geometry.colored_surface(ground.points, ground.faces)


def _road_triangles(road_map: DrawnRoad, opacity: float) -> Iterator[Triangles]:
    """Yield a road map's lanes, with this opacity, and its marks."""
    for part in road_map.parts:
        points = part.triangles
        colors = _lit(np.broadcast_to(part.color, points.shape), _normals(points)[:, None])
        own = opacity if part.name == "lanes" else 1
        yield Triangles(part.name, points, _with_opacity(colors, own))


def ground_triangles(environment: Environment, cars: Sequence[Car]) -> list[Triangles]:
    """Return the ground. It is translucent if the scene or a user's localization has a map."""
    terrain = environment.terrain
    external = any(car.spec.rig.ros.localization == "external" for car in cars)
    under_map = external or environment.obstacles.spec.map is not None
    road_map = DrawnRoad(environment, cars) if geometry.has_road(environment) else None
    if terrain.mesh and is_drawn_whole(terrain) and not road_map:
        surface = geometry.colored_surface(terrain.mesh.vertices, terrain.mesh.faces)
        return [_lit_triangles(surface, surface.colors, _OVER_A_MAP if under_map else 1)]
    groups = list(_Ground(environment, cars, road_map).triangles(under_map))
    if road_map:
        groups += _road_triangles(road_map, _OVER_A_MAP if under_map else 1)
    if isinstance(terrain.spec, Loop):  # translucent, so that the vehicle shows from outside it
        groups.append(_lit_triangles(geometry.loop_surface(terrain.spec), _STEEL, 0.55))
    return [group for group in groups if len(group.points)]
