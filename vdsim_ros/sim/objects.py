"""The object table: everything that sensors can see and that vehicles can hit.

Each cone, box, vehicle and actor is a row of size, pose, velocity and class, with the columns that
`physics/sensing/objects.py` names. Walls have no such row, and are kept as the occupancy map and as
each track's edges. Nor has the scenery, which is cut into thin walls like those edges.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.sensing import objects as columns
from vdsim_ros.physics.sensing.ray_cast import SCAN, Fan
from vdsim_ros.sim.environment.obstacles import VEHICLE_CLASS, Obstacles, object_id
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.signals import offset_of

_SIZE, _POSE = slice(columns.MIDDLE, columns.X), slice(columns.X, columns.VX)
_MOTION = [*range(columns.X, columns.CLASS), columns.Z]
_MOTION_OUTPUTS = np.array(
    [offset_of(f"body.{name}") for name in ("x", "y", "yaw", "vx", "vy", "yaw_rate", "z")]
)
_Z_OUTPUT = offset_of("body.z")


def bodies_of(cars: Sequence[Car]) -> Doubles:
    """Return the table's columns of size for these vehicles."""
    chassis = [car.spec.parts.chassis for car in cars]
    rows = [[c.middle, c.length / 2, c.width / 2, c.height] for c in chassis]
    return np.reshape(rows, (-1, _SIZE.stop))


def vehicle_rows(cars: Sequence[Car], bodies: Doubles) -> Doubles:
    """Return the present rows of these vehicles. `bodies` is the constant `bodies_of(cars)`."""
    rows = np.full((len(cars), columns.COLUMNS), float(VEHICLE_CLASS))
    if cars:
        rows[:, _SIZE] = bodies
        rows[:, _MOTION] = [car.outputs.take(_MOTION_OUTPUTS) for car in cars]
        rows[:, columns.ID] = [object_id(car.name) for car in cars]
    return rows


def walls_seen(car: Car, height: float) -> Doubles:
    """Return the track's edges and the scenery, as a sensor so high on a vehicle sees them."""
    return car.environment.walls_seen(height, car.walls, car.outputs[_Z_OUTPUT])


class Traffic(NamedTuple):
    """The table's vehicles in a shorter form, which sensors accept in place of the table."""

    names: list[str]
    bodies: Doubles
    """Each row has a vehicle's columns of size."""
    poses: Doubles
    """Each row has a vehicle's x, y and yaw."""


class ObjectTable(NamedTuple):
    """The objects at one tick. The rows that stand still are shared by all ticks."""

    obstacles: Obstacles
    names: Sequence[str] = ()
    """The name of each row of `moving`."""
    moving: Doubles = np.zeros((0, columns.COLUMNS))
    """The rows of the vehicles, unless the scene has `traffic: false`, and then the actors'."""

    @classmethod
    def from_traffic(cls, obstacles: Obstacles, traffic: Traffic) -> "ObjectTable":
        """Return a table whose vehicles have these sizes and poses, and no velocity."""
        moving = np.zeros((len(traffic.names), columns.COLUMNS))
        moving[:, _SIZE], moving[:, _POSE] = traffic.bodies, traffic.poses
        moving[:, columns.CLASS] = VEHICLE_CLASS
        moving[:, columns.ID] = [object_id(name) for name in traffic.names]
        return cls(obstacles, traffic.names, moving)

    @property
    def traffic(self) -> Traffic:
        """The vehicles' names, sizes and poses."""
        return Traffic(list(self.names), self.moving[:, _SIZE].copy(), self.moving[:, _POSE].copy())

    def seen_by(self, car: Car) -> Doubles:
        """Return every row but the vehicle's own: cones, boxes, other vehicles and actors."""
        others = self.moving[[name != car.name for name in self.names]]
        return np.vstack([self.obstacles.rows, others])

    def cast_rays(self, car: Car, fan: Fan, count: int, height: float = 0.0) -> Doubles:
        """Return the distance along each beam of a fan to the nearest object or wall.

        The beams pass through `car`, which carries the sensor. A beam that meets nothing within
        the fan's range gets a larger distance, which may be infinite. The scenery is cut `height`
        metres above the ground.
        """
        fan.own = self.names.index(car.name) if car.name in self.names else -1
        ranges = np.empty(count + -count % 4)  # the kernel casts four at once
        obstacles, walls = self.obstacles, walls_seen(car, height)
        params = obstacles.params_for(len(ranges))
        SCAN.load()(params, obstacles.clearance, walls, self.moving, fan.array, ranges)
        return ranges[:count]
