"""The returns of a vehicle's ray sensors, as thinned points in the map for the 3D view."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.sensing.objects import YAW, X, Y, Z
from vdsim_ros.sim.faults.sensors import arriving_reading, delay_of
from vdsim_ros.sim.objects import ObjectTable, bodies_of, vehicle_rows
from vdsim_ros.sim.sensors.model import SensorModel
from vdsim_ros.sim.sensors.ranging.ray_sensor import RaySensor
from vdsim_ros.sim.traffic.actor import Actor
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.world import World

MOST_POINTS = 12_000
"""A vehicle's sensors share this many points, and a 3D lidar casts no more rays than its share."""


def ray_sensors(car: Car) -> list[RaySensor]:
    """Return those of a vehicle's sensors whose readings can be drawn."""
    return [sensor for sensor in car.spec.sensors if isinstance(sensor, RaySensor)]


def _objects(world: World, actors: Sequence[Actor], signals: Doubles) -> ObjectTable:
    """Return the object table without actors' velocities.

    `World.objects` may change the world, so it is not for a thread that only reads.
    """
    cars = list(world.active) if world.scene.traffic else []
    moving = np.vstack([vehicle_rows(cars, bodies_of(cars)), *(each.table_row for each in actors)])
    moving[len(cars) :, [X, Y, Z, YAW]] = signals[:, :4]
    names = [each.name for each in cars] + [each.name for each in actors]
    return ObjectTable(world.environment.obstacles, names, moving)


class DrawnReturns:
    """Copies of one vehicle's ray sensors, which are read apart from those that publish.

    They are on a copy of the vehicle, since a frozen or late reading is taken in an earlier state.
    """

    def __init__(self, car: Car) -> None:
        self.car, sensors = car, ray_sensors(car)
        self._share = MOST_POINTS // max(sum(each.type != "range" for each in sensors), 1)
        self._sensors = [each.thinned(self._share) for each in sensors]
        self._copy = car.copy_for_sensors()
        self._models = [SensorModel(self._copy, each) for each in self._sensors]

    def points(
        self, world: World, actors: Sequence[Actor], signals: Doubles
    ) -> list[dict[str, Any]]:
        """Return each sensor's type, and its points with their faults as one flat list."""
        objects, tick, car, drawn = _objects(world, actors, signals), world.ticks, self._copy, []
        present, car.faults = self.car.memory.copy(), self.car.faults.copy()
        for sensor, model in zip(self._sensors, self._models, strict=True):
            at_stamp = car.faults.past.get(tick - delay_of(model, tick))
            car.memory[:] = at_stamp.memory if at_stamp else present
            position, axes = model.pose_in_map()
            reading = arriving_reading(model, tick, lambda: objects)
            points = np.zeros((0, 3)) if reading is None else sensor.points(reading)
            in_map = points[:: max(-(-len(points) // self._share), 1)] @ axes.T + position
            drawn.append({"type": sensor.type, "points": in_map.round(2).ravel().tolist()})
        return drawn
