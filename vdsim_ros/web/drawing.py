"""A world as data for the page's 3D view: the scenery, the shapes of what moves, and frames."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.traffic.lead import MOST_GAP, MOST_TIME
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.sim.traffic.actor import Actor
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.motion import base_offset
from vdsim_ros.sim.vehicle.signals import OF_ELECTRIC, offset_of
from vdsim_ros.spec.scene.terrain import Loop
from vdsim_ros.topics.markers import metres_per_newton
from vdsim_ros.topics.rviz import actors, geometry
from vdsim_ros.topics.rviz.scenery_mesh import SCENERY_COLOR, drawn_triangles
from vdsim_ros.topics.rviz.starts import start_places
from vdsim_ros.topics.urdf import shapes
from vdsim_ros.web.view.returns import ray_sensors
from vdsim_ros.web.view.tiles import is_tiled, tiling

_MOST_CELLS = 200  # along a side of the ground's grid
_USUAL_WHEELBASE = 2.7  # m, which sets the scale of a scene without vehicles
_MARGIN = 3000.0  # m that a plane reaches beyond the fleet
_ROAD_COLOR = (0.2, 0.21, 0.23)
_ROAD_STRIPS = 4  # across a track's width
_WALL_COLOR = (0.72, 0.74, 0.78)
_WALL_HEIGHT = 0.5  # m
_MOST_WALLS = 20_000


def _per_wheel(record: str, names: str) -> list[int]:
    """Return the offsets of a record's fields in a vehicle's outputs, wheel by wheel."""
    return [offset_of(f"{record}.{name}") + lane for lane in range(4) for name in names.split()]


_FIELDS = {
    "position": [offset_of(f"body.{name}") for name in "xyz"],
    "orientation": [offset_of("frames.orientation") + index for index in range(4)],
    **{name: [offset_of(f"body.{name}")] for name in ("yaw", "speed", "gear", "throttle", "brake")},
    "hub": _per_wheel("frames.hub", "x y z"),
    "wheel": _per_wheel("frames.wheel", "x y z w"),
    "point": _per_wheel("frames.point", "x y z"),
    "contact": _per_wheel("frames.contact", "x y z w"),
    "force": _per_wheel("wheels", "fx fy fz"),
}
_COLUMNS = np.concatenate(list(_FIELDS.values()))
_OF_CHASSIS = {"acting": 3, "brakeTorque": 4, "energy": 2}  # these are the signals `OF_ELECTRIC`
LAYOUT = {name: len(offsets) for name, offsets in _FIELDS.items()} | _OF_CHASSIS
"""The fields of a vehicle's row in a frame, and the length of each."""


def _numbers(values: ArrayLike, digits: int = 3) -> Any:
    """Return values as a flat list of rounded, finite numbers for JSON."""
    return np.nan_to_num(np.asarray(values, float).round(digits)).ravel().tolist()


def _sheet(kind: str, points: Doubles, faces: ArrayLike, colors: ArrayLike) -> dict[str, Any]:
    """Return a surface, less triangles without a height. `colors` is one, or one per point."""
    corners = np.reshape(faces, (-1, 3))
    corners = corners[np.isfinite(points.reshape(-1, 3)[:, 2][corners]).all(axis=1)]
    return {
        "kind": kind,
        "points": _numbers(points),
        "faces": corners.ravel().tolist(),
        "colors": _numbers(colors),
    }


def _road_sheets(environment: Environment, cars: Sequence[Car]) -> Iterator[Any]:
    """Yield the land, the lanes and the marks of a scene with a road map, as rviz gets them."""
    from vdsim_ros.topics.rviz.ground import land_under  # its part of scipy takes 25 MB
    from vdsim_ros.topics.rviz.roads import DrawnRoad

    road_map = DrawnRoad(environment, cars)
    if not is_tiled(environment.terrain):
        yield _sheet("ground", *land_under(environment, cars, road_map))
    for part in road_map.parts:
        corners = part.triangles.reshape(-1, 3).round(3)
        points, faces = np.unique(corners, axis=0, return_inverse=True)
        yield _sheet("road" if part.name == "lanes" else "marks", points, faces, part.color)
    if isinstance(environment.terrain.spec, Loop):
        yield from _terrain_sheets(environment, cars)[1:]


def _terrain_sheets(environment: Environment, cars: Sequence[Car]) -> list[Any]:
    """Return the ground, and then any part of the terrain that stands above it."""
    if is_tiled(environment.terrain):
        return []
    center = start_places(environment, cars)[0]
    floor, *overhead = geometry.ground(environment.terrain, cars, _MOST_CELLS, _MARGIN, center)
    glass = [_sheet("glass", each.points, each.faces, _WALL_COLOR) for each in overhead]
    return [_sheet("ground", *floor), *glass]


def _sheets(
    environment: Environment, cars: Sequence[Car], edges: list[list[Doubles]]
) -> Iterator[Any]:
    ground = _road_sheets if geometry.has_road(environment) else _terrain_sheets
    yield from ground(environment, cars)
    for left, right in (lines for lines in edges if len(lines) == 2):
        across = np.linspace(left, right, _ROAD_STRIPS + 1, axis=1)
        road = geometry.points_on_ground(environment.terrain, across[..., 0], across[..., 1])
        if is_tiled(environment.terrain):  # it is painted on, also beside a hole
            road = np.nan_to_num(road)
        yield _sheet("road", road, geometry.quads(road.shape), _ROAD_COLOR)
    for kind, corners in geometry.cone_corners(environment):
        yield _sheet("cones", corners, np.arange(len(corners)), geometry.CONE_COLORS[kind])
    if environment.scenery:
        corners = drawn_triangles(environment.scenery.corners).reshape(-1, 3)
        points, faces = np.unique(corners, axis=0, return_inverse=True)
        yield _sheet("scenery", points, faces, SCENERY_COLOR)


def _boxes(environment: Environment) -> Iterator[list[float]]:
    """Yield rows of centre, yaw, size and colour. A map's walls are its runs of occupied cells."""
    for center, yaw, size in geometry.drawn_boxes(environment):
        yield [*center, yaw, *size, *geometry.BOX_COLOR]
    keys, cells = environment.obstacles.spec.map, environment.obstacles.walls
    if keys is not None and cells is not None:
        rows, edges = np.nonzero(np.diff(cells, axis=1, prepend=False, append=False))
        x, y, yaw = keys.origin
        # Points in the plane are complex numbers, so one product turns them by the map's yaw.
        middles = (edges[::2] + edges[1::2]) / 2 + 1j * (rows[::2] + 0.5)
        middles = (x + 1j * y + middles * keys.resolution * np.exp(1j * yaw))[:_MOST_WALLS]
        floors = np.nan_to_num(environment.terrain.sample(middles.real, middles.imag)[0])
        for middle, floor, run_length in zip(
            middles, floors, edges[1::2] - edges[::2], strict=False
        ):
            size = run_length * keys.resolution, keys.resolution, _WALL_HEIGHT
            yield [middle.real, middle.imag, floor + _WALL_HEIGHT / 2, yaw, *size, *_WALL_COLOR]


def scenery(environment: Environment, cars: Sequence[Car]) -> dict[str, Any]:
    """Return all that stands still, in the map's frame, for `setScenery` in vdsim_world.js.

    A heightmap or a mesh comes as tiles instead, on which the page paints the roads and lines.
    """
    terrain, starts = environment.terrain, start_places(environment, cars)
    wheelbase = min((car.spec.parts.chassis.wheelbase for car in cars), default=_USUAL_WHEELBASE)
    edges = [list(geometry.track_lines(terrain, each)) for each in geometry.drawn_tracks(cars)]
    lines = [(line, (1.0, 1.0, 1.0)) for each in edges for line in each]
    lines += [(line, tuple(geometry.ICE)) for line in geometry.patch_outlines(terrain)]
    return {
        "origin": [*starts[0], 0.0],
        "site": [getattr(each, "file", None) for each in (terrain.spec, environment.scene.road)],
        "tiling": tiling(terrain, starts, wheelbase) if is_tiled(terrain) else None,
        "square": 1.0
        if cars and all(car.spec.parts.chassis.wheelbase <= 1 for car in cars)
        else 5.0,
        "sheets": list(_sheets(environment, cars, edges)),
        "lines": [
            {"points": _numbers(line[np.isfinite(line[:, 2])]), "color": color}
            for line, color in lines
        ],
        "boxes": list(map(_numbers, _boxes(environment))),
    }


def looks(car: Car) -> dict[str, Any]:
    """Return a vehicle's name and shapes, in `base_link`, for vdsim_vehicle.js."""
    hull, cabin, *wheels = map(asdict, shapes(car))
    for shape in (hull, cabin):  # frames are of `base_link`, whatever the URDF's base is
        shape["center"] = _numbers(shape["center"] + base_offset(car))
    return {
        "name": car.name,
        "about": f"{car.spec.blueprint} · {car.spec.level}",
        "scripted": car.spec.driver is not None,
        "assists": car.spec.assists,
        "electric": "energy_used" in car.signals,
        "scans": bool(ray_sensors(car)),
        "wheelbase": car.spec.parts.chassis.wheelbase,
        "forceScale": metres_per_newton(car),
        "hull": hull,
        "cabin": cabin,
        "tires": [each for each in wheels if each["cylinder"]],
    }


def rows(cars: Sequence[Car]) -> list[list[float]]:
    """Return a row of `LAYOUT` for each vehicle.

    They are read while the vehicles move, so one may be a tick ahead of another.
    """

    def row(car: Car) -> Doubles:
        of_chassis = car.outputs[car.params.driver.chassis_signals :][: len(OF_ELECTRIC)]
        return np.concatenate([car.outputs[_COLUMNS], of_chassis])

    return [_numbers(row(car), 4) for car in cars]


def leads(cars: Sequence[Car]) -> list[list[float | None] | None]:
    """Return each vehicle's gap and time to collision, or None if it has no such signals.

    Either is None while it is at its cap, which means that there is nothing to measure.
    """

    def lead(car: Car) -> list[float | None]:
        gap, ttc = (float(car.outputs[car.signals.index(name)]) for name in ("gap", "ttc"))
        return [
            round(gap, 2) if gap < MOST_GAP else None,
            round(ttc, 2) if ttc < MOST_TIME else None,
        ]

    return [lead(car) if "gap" in car.signals else None for car in cars]


def _actor_shape(kind: str) -> dict[str, Any]:
    """Return a kind's triangles in a unit box, with a colour at each corner."""
    triangles = actors.unit_shape(kind)
    colors = [actors.FRONT_COLOR] * 3 * actors.WINDSCREEN
    colors += [actors.LOOKS[kind].color] * 3 * (len(triangles) - actors.WINDSCREEN)
    return {"points": _numbers(triangles), "colors": colors}


class DrawnActors:
    """One set of actors, for vdsim_actors.js."""

    def __init__(self, present: Sequence[Actor], terrain: Terrain) -> None:
        self.present, self._terrain = present, terrain
        self._boxes = np.reshape([actor.spec.keys.box for actor in present], (-1, 4))

    def looks(self) -> dict[str, Any]:
        """Return each actor's kind and box, each kind's shape, and the names if they are few."""
        kinds = [actor.spec.keys.kind for actor in self.present]
        return {
            "shapes": {kind: _actor_shape(kind) for kind in dict.fromkeys(kinds)},
            "kinds": kinds,
            "boxes": self._boxes.tolist(),
            "names": [actor.name for actor in self.present if len(kinds) <= actors.MOST_NAMED],
        }

    def poses(self, signals: Doubles) -> list[float]:
        """Return each actor's position, forward axis and upward axis, in one flat list."""
        poses = signals[:, :4]  # x, y, z and yaw
        axes = actors.ground_axes(self._terrain, poses, self._boxes[:, 1:3] / 2)
        flat: list[float] = _numbers(np.hstack([poses[:, :3], axes[:, 0], axes[:, 2]]))
        return flat
