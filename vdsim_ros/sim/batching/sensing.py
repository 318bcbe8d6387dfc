"""The readings of a batch's sensors, and the seeds of their noise."""

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.sensing.scanner import SCAN_VEHICLES
from vdsim_ros.sim.batching import state_rows
from vdsim_ros.sim.batching.arguments import Rows
from vdsim_ros.sim.batching.rows import BatchRows
from vdsim_ros.sim.objects import ObjectTable
from vdsim_ros.sim.sensors.lidar import Lidar, beam_increment
from vdsim_ros.sim.sensors.model import SensorModel, noise_key, range_noise_key

UNSEEDED = -1


class BatchSensors:
    """The sensors of all rows.

    A row with a seed has the noise of a simulation with that seed, which goes by the vehicle's own
    time. That of any other row goes by its number and the batch's time, so it never repeats.
    """

    def __init__(self, rows: BatchRows) -> None:
        self._rows = rows
        self._seeds = np.full(len(rows.cars), UNSEEDED)
        self._objects = ObjectTable(rows.world.environment.obstacles)
        # These are kept by topic, and each entry with the seed that it was made for.
        self._models: dict[tuple[str, int], tuple[int, SensorModel]] = {}
        self._range_keys: dict[str, tuple[Rows, Rows]] = {}
        self._of_fleet: dict[tuple[str, int], SensorModel] = {}

    def seed(self, rows: Rows, seeds: Rows | int) -> None:
        """Set the seeds of these rows, or with `UNSEEDED` take them away."""
        self._seeds[rows] = seeds

    def read(self, topic: str, rows: Rows) -> Doubles:
        """Return the present reading of each of these rows' sensors with this topic."""
        if not len(rows):
            raise InputError("which: expected at least one vehicle to take a reading from")
        entry_of_row = rows % len(self._rows.fleet)
        entries = np.flatnonzero(np.bincount(entry_of_row)).tolist()
        parts = [self._read_alike(topic, entry, rows[entry_of_row == entry]) for entry in entries]
        if len(parts) == 1:
            return parts[0]
        _check_sizes(topic, [part[0] for part in parts])
        readings = np.empty((len(rows), *parts[0].shape[1:]))
        for entry, part in zip(entries, parts, strict=True):
            readings[entry_of_row == entry] = part
        return readings

    def _read_alike(self, topic: str, entry: int, rows: Rows) -> Doubles:
        """Read rows that repeat one entry of the scene's fleet, and so have the same sensor."""
        world, car = self._rows.world, self._rows.fleet[entry].car
        keys, own_ticks = car.sensor(topic), state_rows.own_ticks(self._rows.states, rows)
        ticks = np.where(self._seeds[rows] == UNSEEDED, world.ticks, own_ticks)
        if type(keys) is Lidar and not (keys.true_heights or world.environment.scenery):
            if (topic, entry) not in self._of_fleet:
                self._of_fleet[topic, entry] = SensorModel(car, keys)
            return self._scan(self._of_fleet[topic, entry], keys, rows, ticks)
        readings = []
        for row, tick, own in zip(rows.tolist(), ticks.tolist(), own_ticks.tolist(), strict=True):
            model = self._model(topic, row)
            model.first_tick = tick - own
            readings.append(model.read(tick, self._objects))
        _check_sizes(topic, readings)
        return np.array(readings)

    def _scan(self, model: SensorModel, lidar: Lidar, rows: Rows, ticks: Rows) -> Doubles:
        """Return the scans of a 2D lidar in plan view, from one compiled call."""
        if lidar.topic not in self._range_keys:
            never = np.full_like(self._seeds, UNSEEDED - 1)
            self._range_keys[lidar.topic] = never, np.zeros_like(self._seeds)
        made_for, keys = self._range_keys[lidar.topic]
        for row in rows[made_for[rows] != self._seeds[rows]].tolist():
            made_for[row], keys[row] = (
                self._seeds[row],
                range_noise_key(self._key(lidar.topic, row)),
            )
        scanner = model.scanner(-lidar.fov / 2, beam_increment(lidar), lidar.range)
        obstacles, requests = self._objects.obstacles, np.column_stack([rows, keys[rows], ticks])
        ranges = np.empty((len(rows), lidar.beams + -lidar.beams % 4))
        standing = obstacles.params, obstacles.clearance, model.car.walls
        SCAN_VEHICLES.load()(*standing, scanner, lidar.noise, self._rows.states, requests, ranges)
        return lidar.within_range(ranges[:, : lidar.beams])

    def _model(self, topic: str, row: int) -> SensorModel:
        car, seed = self._rows.cars[row], int(self._seeds[row])
        known = self._models.get((topic, row))
        if known is None or known[0] != seed or known[1].car is not car:
            model = SensorModel(car, car.sensor(topic), self._key(topic, row))
            known = self._models[topic, row] = seed, model
        return known[1]

    def _key(self, topic: str, row: int) -> bytes:
        car, seed = self._rows.cars[row], int(self._seeds[row])
        if seed == UNSEEDED:
            return noise_key(car.environment.scene.seed, car.name, topic)
        return noise_key(seed, car.spec.name, topic)


def _check_sizes(topic: str, readings: list[Doubles]) -> None:
    if len({each.shape for each in readings}) > 1:
        raise InputError(f"the vehicles' readings of {topic} differ in size")
