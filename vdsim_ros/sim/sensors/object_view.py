"""The search of the object table for what a sensor on a vehicle can see."""

import math

import numpy as np

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.sensing.objects import HALF_LENGTH, HALF_WIDTH, X, Y, Z
from vdsim_ros.physics.sensing.visibility import BEAMS, SILHOUETTE_COLUMNS, VISIBLE_SHARES, View
from vdsim_ros.sim.objects import ObjectTable
from vdsim_ros.sim.vehicle.car import Car

_HEADROOM = 2.0  # m above the sensor, up to which ground is of the vehicle's own storey


class ObjectView:
    """The view from one vehicle, which neither sees that vehicle nor is blocked by it."""

    def __init__(self, car: Car) -> None:
        self._car = car
        self._settings = View()
        self._walls = np.empty(BEAMS)

    def prepare(self) -> None:
        """Load the compiled code now, and not at the first look."""
        VISIBLE_SHARES.load()

    def look(
        self,
        objects: ObjectTable,
        pose: tuple[Doubles, Doubles],
        fov: float,
        reach: float,
        occlusion: bool,
    ) -> tuple[Doubles, Doubles]:
        """Return the table's rows that are at least partly visible, and the visible share of each.

        `pose` is a position in the map and a matrix of axes. The field of view `fov` is centred on
        the x axis, and both it and `reach` are measured in plan view. The share is of the part of
        an object that is in the field of view. Cones and boxes get the ground's height as their Z.
        """
        car, view, obstacles = self._car, self._settings, objects.obstacles
        position, axes = pose
        view.x, view.y, view.z = position.tolist()
        view.yaw = math.atan2(axes[1, 0], axes[0, 0])
        view.fov, view.range, view.occlusion = min(fov, math.tau), reach, occlusion
        view.own = objects.names.index(car.name) if car.name in objects.names else -1
        table = objects.moving
        if len(obstacles.rows):
            table = np.vstack([table, self._standing_near(obstacles.rows, position, reach)])
        room = np.empty((len(table), SILHOUETTE_COLUMNS)), np.empty(len(table)), self._walls
        shares = np.zeros(len(table))
        walls = obstacles.params, obstacles.clearance, car.walls
        VISIBLE_SHARES.load()(*walls, table, view.array, *room, shares)
        (seen,) = shares.nonzero()
        return table.take(seen, axis=0), shares.take(seen)

    def _standing_near(self, standing: Doubles, position: Doubles, reach: float) -> Doubles:
        """Return the rows of the cones and boxes that may be within reach, on the ground.

        Where the ground has storeys they are put on the vehicle's, since it can hit them on any.
        """
        distances = np.hypot(standing[:, X] - position[0], standing[:, Y] - position[1])
        near: Doubles = standing[
            distances <= reach + standing[:, HALF_LENGTH] + standing[:, HALF_WIDTH]
        ]
        sample, x, y = self._car.terrain.sample, near[:, X], near[:, Y]
        near[:, Z] = sample(x, y, position[2] + _HEADROOM)[0]
        if (is_higher := np.isnan(near[:, Z])).any():
            near[is_higher, Z] = np.nan_to_num(sample(x[is_higher], y[is_higher])[0])
        return near
