"""What stands in a scene, as the kernel reads it. Every vehicle in a process shares one copy."""

from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.formats.terrain.occupancy import read_grey_levels
from vdsim_ros.formats.tracks.cones import CLASSES, read_cones
from vdsim_ros.physics.jit.records import Doubles, Table, with_tables
from vdsim_ros.physics.sensing.shapes import BLOCK, SHAPE_COLUMNS, Clearance, ObstacleParams, Shapes
from vdsim_ros.spec.scene.obstacles import MapFile, ObstaclesSpec

NO_SHAPES = Shapes().array
OCCUPIED, UNKNOWN = 100, -1
CONE_RADII = np.array([0.1425 if name == "big_orange" else 0.114 for name in CLASSES])
"""Half the base of Formula Student's cones."""


def rectangles(x: Doubles, y: Doubles, yaw: Doubles, length: Doubles, width: Doubles) -> Doubles:
    """Rows of `Shape`."""
    reach = np.hypot(length, width) / 2
    return np.column_stack([x, y, np.cos(yaw), np.sin(yaw), length / 2, width / 2, reach])


def shape_tables(record: Shapes, shapes: Doubles) -> list[tuple[Table, Doubles]]:
    blocks = np.zeros((0, 3))
    if len(shapes):
        padded = np.pad(shapes, ((0, -len(shapes) % BLOCK), (0, 0)), mode="edge")
        grouped = padded.reshape(-1, BLOCK, SHAPE_COLUMNS)
        centers = grouped[:, :, :2].mean(axis=1)
        reach = np.linalg.norm(grouped[:, :, :2] - centers[:, None], axis=2) + grouped[:, :, -1]
        blocks = np.column_stack([centers, reach.max(axis=1)])
    return [(record.shapes, shapes), (record.blocks, blocks)]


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


class Obstacles:
    def __init__(self, spec: ObstaclesSpec) -> None:
        self.spec, record = spec, ObstacleParams()
        self.cones = read_cones(spec.cones) if spec.cones else None
        self.occupancy = read_occupancy(spec.map) if spec.map else None
        self.exist = spec != ObstaclesSpec()
        keys = [[box.x, box.y, box.yaw, box.length, box.width] for box in spec.boxes]
        shapes = rectangles(*np.reshape(keys, (-1, 5)).T)
        if self.cones:
            discs = np.zeros((len(self.cones.points), SHAPE_COLUMNS))
            discs[:, :2], discs[:, -1] = self.cones.points, CONE_RADII[self.cones.classes]
            record.cones, shapes = len(discs), np.vstack([discs, shapes])
        if spec.map:
            record.map_x, record.map_y, yaw = spec.map.origin
            record.map_cos, record.map_sin = np.cos(yaw), np.sin(yaw)
            record.resolution = spec.map.resolution
        self.cone_count = record.cones
        self.params = with_tables(record, shape_tables(record.standing, shapes))

    @cached_property
    def walls(self) -> NDArray[np.bool_] | None:
        """The map's cells that are seen and hit."""
        if self.spec.map and self.spec.wall_threshold is not None:
            return read_grey_levels(Path(self.spec.map.image))[0][::-1] <= self.spec.wall_threshold
        return None if self.occupancy is None else np.equal(self.occupancy, OCCUPIED)

    @cached_property
    def clearance(self) -> Clearance:
        if self.walls is None or not self.walls.any():
            return np.zeros((0, 0), np.uint8)
        from scipy.ndimage import distance_transform_cdt

        cells = distance_transform_cdt(~self.walls, metric="chessboard")
        return np.ascontiguousarray(np.minimum(cells, 255), dtype=np.uint8)
