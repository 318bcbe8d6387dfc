"""A world as data for the page's 3D view: the scenery, the vehicles' shapes, and frames."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.motion import base_offset
from vdsim_ros.sim.vehicle.signals import offset_of
from vdsim_ros.topics.markers import metres_per_newton
from vdsim_ros.topics.rviz import geometry
from vdsim_ros.topics.urdf import shapes

_MOST_CELLS = 200  # along a side of the ground's grid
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
LAYOUT = {name: len(offsets) for name, offsets in _FIELDS.items()}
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


def _sheets(
    environment: Environment, cars: Sequence[Car], edges: list[list[Doubles]]
) -> Iterator[Any]:
    floor, *overhead = geometry.ground(environment.terrain, cars, _MOST_CELLS, _MARGIN)
    yield _sheet("ground", *floor)
    yield from (_sheet("glass", each.points, each.faces, _WALL_COLOR) for each in overhead)
    for left, right in (lines for lines in edges if len(lines) == 2):
        across = np.linspace(left, right, _ROAD_STRIPS + 1, axis=1)
        road = geometry.points_on_ground(environment.terrain, across[..., 0], across[..., 1])
        yield _sheet("road", road, geometry.quads(road.shape), _ROAD_COLOR)
    for kind, corners in geometry.cone_corners(environment):
        yield _sheet("cones", corners, np.arange(len(corners)), geometry.CONE_COLORS[kind])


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
    """Return all that stands still, in the map's frame, for `setScenery` in vdsim_world.js."""
    terrain = environment.terrain
    tracks = dict.fromkeys(car.track for car in cars if car.track)
    edges = [list(geometry.track_lines(terrain, each)) for each in tracks]
    lines = [(line, (1.0, 1.0, 1.0)) for each in edges for line in each]
    lines += [(line, tuple(geometry.ICE)) for line in geometry.patch_outlines(terrain)]
    return {
        "origin": [*(cars[0].start if cars else (0.0, 0.0)), 0.0],
        "square": 5.0 if any(car.spec.parts.chassis.wheelbase > 1 for car in cars) else 1.0,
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
    return [_numbers(car.outputs[_COLUMNS], 4) for car in cars]
