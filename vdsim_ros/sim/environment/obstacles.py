"""A scene's cones, boxes and occupancy map. All vehicles of a process share one copy."""

import zlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.formats.terrain.occupancy import read_grey_levels
from vdsim_ros.formats.tracks.cones import CLASSES, Cones, read_cones
from vdsim_ros.physics.jit.records import Doubles, Table, with_tables
from vdsim_ros.physics.jit.records import rows as table_values
from vdsim_ros.physics.sensing.objects import (
    CLASS,
    COLUMNS,
    HALF_LENGTH,
    HALF_WIDTH,
    HEIGHT,
    ID,
    YAW,
    X,
    Y,
)
from vdsim_ros.physics.sensing.shapes import BLOCK, SHAPE_COLUMNS, Clearance, ObstacleParams, Shapes
from vdsim_ros.physics.sensing.wall_faces import FEWEST_FOR_FACES
from vdsim_ros.sim.environment.object_classes import OBJECT_CLASSES as OBJECT_CLASSES
from vdsim_ros.sim.environment.wall_faces import face_tables
from vdsim_ros.spec.scene.obstacles import Box, MapFile, ObstaclesSpec

NO_SHAPES = Shapes().array
OCCUPIED, UNKNOWN = 100, -1  # as in nav_msgs/OccupancyGrid
CONE_RADII = np.array([0.1425 if name == "big_orange" else 0.114 for name in CLASSES])
"""Half the base of each class of Formula Student's cones, in metres."""
CONE_HEIGHT_PER_RADIUS = 3.0
BOX_CLASS, VEHICLE_CLASS = OBJECT_CLASSES.index("box"), OBJECT_CLASSES.index("vehicle")


def object_id(name: str) -> int:
    """Return the id of a vehicle or an actor, which is the CRC-32 of its name.

    Cones and boxes are numbered in their order from 2³², so that they share no id with those.
    """
    return zlib.crc32(name.encode())


def rectangles(x: Doubles, y: Doubles, yaw: Doubles, length: Doubles, width: Doubles) -> Doubles:
    """Return rectangles as rows of the kernel's `Shape`. One without a length is a disc."""
    reach = np.hypot(length, width) / 2
    return np.column_stack([x, y, np.cos(yaw), np.sin(yaw), length / 2, width / 2, reach])


def shape_tables(record: Shapes, shapes: Doubles) -> list[tuple[Table, Doubles]]:
    """Return the two tables of a `Shapes` record: the shapes, and a circle around each block."""
    blocks = np.zeros((0, 3))
    if len(shapes):
        padded = np.pad(shapes, ((0, -len(shapes) % BLOCK), (0, 0)), mode="edge")
        grouped = padded.reshape(-1, BLOCK, SHAPE_COLUMNS)
        centers = grouped[:, :, :2].mean(axis=1)
        reach = np.linalg.norm(grouped[:, :, :2] - centers[:, None], axis=2) + grouped[:, :, -1]
        blocks = np.column_stack([centers, reach.max(axis=1)])
    return [(record.shapes, shapes), (record.blocks, blocks)]


def packed_shapes(shapes: Doubles) -> Doubles:
    """Return the array of a `Shapes` with these rows of `Shape`."""
    record = Shapes()
    return with_tables(record, shape_tables(record, shapes))


def unpacked_shapes(packed: Doubles) -> Doubles:
    """Return the rows of `Shape` in the array of a `Shapes`."""
    table = Shapes(packed).shapes
    values: Doubles = table_values(table)[: table.count * SHAPE_COLUMNS]
    return values.reshape(-1, SHAPE_COLUMNS)


def _occupancy_by_grey_level(keys: MapFile) -> NDArray[np.int8]:
    """Return the cell's value for each of the 256 grey levels, by the rules of Jazzy's map_server.

    The arithmetic is in single precision, as it is there, which decides a level at a threshold.
    """
    level = np.arange(256, dtype=np.float32)
    if keys.mode == "raw":
        return np.where(level <= OCCUPIED, level, UNKNOWN).astype(np.int8)
    free, occupied = np.float32(keys.free_thresh), np.float32(keys.occupied_thresh)
    dark = level / 255 if keys.negate else 1 - level / 255
    span = np.float32(max(keys.occupied_thresh - keys.free_thresh, 1e-9))
    between = np.floor((dark - free) / span * OCCUPIED + 0.5) if keys.mode == "scale" else UNKNOWN
    return np.select([dark <= free, dark >= occupied], [0, OCCUPIED], between).astype(np.int8)


def read_occupancy(keys: MapFile) -> NDArray[np.int8]:
    """Return the cells as nav_msgs/OccupancyGrid has them: row 0 is the lowest, and 0 is free."""
    grey, opaque = read_grey_levels(Path(keys.image))
    cells = _occupancy_by_grey_level(keys)[grey[::-1]]
    if keys.mode != "raw":
        cells[~opaque[::-1]] = UNKNOWN
    return cells


def _cone_rows(cones: Cones) -> Doubles:
    rows = np.zeros((len(cones.points), COLUMNS))
    rows[:, [X, Y]], rows[:, CLASS] = cones.points, cones.classes
    rows[:, HALF_WIDTH] = CONE_RADII[cones.classes]
    rows[:, HEIGHT] = CONE_HEIGHT_PER_RADIUS * rows[:, HALF_WIDTH]
    return rows


def _box_rows(boxes: Sequence[Box]) -> Doubles:
    rows = np.zeros((len(boxes), COLUMNS))
    for row, box in zip(rows, boxes, strict=True):
        row[[X, Y, YAW, CLASS]] = box.x, box.y, box.yaw, BOX_CLASS
        row[[HALF_LENGTH, HALF_WIDTH, HEIGHT]] = box.length / 2, box.width / 2, box.height
    return rows


def _shapes(rows: Doubles) -> Doubles:
    """Return the outlines of rows of the object table, as rows of the kernel's `Shape`."""
    length, width = 2 * rows[:, HALF_LENGTH], 2 * rows[:, HALF_WIDTH]
    return rectangles(rows[:, X], rows[:, Y], rows[:, YAW], length, width)


class Obstacles:
    """The cones, the boxes and the occupancy map of a scene."""

    def __init__(self, spec: ObstaclesSpec) -> None:
        self.spec = spec
        self.exist = spec != ObstaclesSpec(wall_height=spec.wall_height)
        self.cones = read_cones(spec.cones) if spec.cones else None
        self.occupancy = read_occupancy(spec.map) if spec.map else None
        cone_rows = _cone_rows(self.cones) if self.cones else np.zeros((0, COLUMNS))
        self.cone_count = len(cone_rows)
        self.rows = np.vstack([cone_rows, _box_rows(spec.boxes)])
        """The rows of the object table that stand still: the cones, and then the boxes."""
        self.rows[:, ID] = 2**32 + np.arange(len(self.rows))
        self.cone_rows, self.box_rows = self.rows[: self.cone_count], self.rows[self.cone_count :]

        self.shapes = _shapes(self.rows)
        """Their outlines, as rows of the kernel's `Shape`."""

        record = ObstacleParams()
        record.cones = self.cone_count
        if spec.map:
            record.map_x, record.map_y, yaw = spec.map.origin
            record.map_cos, record.map_sin = np.cos(yaw), np.sin(yaw)
            record.resolution = spec.map.resolution
        self.params = with_tables(record, shape_tables(record.standing, self.shapes))
        """The array of the kernel's `ObstacleParams`."""

    @cached_property
    def walls(self) -> NDArray[np.bool_] | None:
        """Which cells of the map are seen and hit, or None if there is no map."""
        if self.spec.map and self.spec.wall_threshold is not None:
            return read_grey_levels(Path(self.spec.map.image))[0][::-1] <= self.spec.wall_threshold
        return None if self.occupancy is None else np.equal(self.occupancy, OCCUPIED)

    @cached_property
    def clearance(self) -> Clearance:
        """Each cell's distance to the nearest wall, up to 255 cells. Without walls it is empty."""
        if self.walls is None or not self.walls.any():
            return np.zeros((0, 0), np.uint8)
        from scipy.ndimage import distance_transform_cdt

        cells = distance_transform_cdt(~self.walls, metric="chessboard")
        return np.ascontiguousarray(np.minimum(cells, 255), dtype=np.uint8)

    @cached_property
    def _params_with_faces(self) -> Doubles:
        record = ObstacleParams(self.params[: ObstacleParams.SIZE].copy())
        faces = face_tables(record.walls, self.clearance == 0)
        return with_tables(record, [*shape_tables(record.standing, self.shapes), *faces])

    def params_for(self, beams: int) -> Doubles:
        """Return `params` for a fan of so many beams. Only a dense one needs the walls' faces."""
        return self._params_with_faces if beams >= FEWEST_FOR_FACES else self.params
