"""The readings of a batch's sensors, and the seeds of their noise."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.physics.jit.records import Doubles, Floats
from vdsim_ros.physics.sensing.scanner import KEY, ROW, SCAN_AS_SHARES, SCAN_VEHICLES, TICK
from vdsim_ros.sim.batching import state_rows
from vdsim_ros.sim.batching.arguments import Rows
from vdsim_ros.sim.batching.rows import BatchRows
from vdsim_ros.sim.objects import ObjectTable
from vdsim_ros.sim.sensors.lidar import Lidar, beam_increment
from vdsim_ros.sim.sensors.model import SensorModel, noise_key, range_noise_key
from vdsim_ros.spec.scene.sensors import Sensor

UNSEEDED = -1
_LEAST_BEAMS_PER_THREAD = 20_000  # fewer take less time than waking a thread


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
        self._scanners: dict[tuple[str, int], Doubles] = {}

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

    def write_shares(self, lidar: Lidar, rows: Rows, out: Floats) -> None:
        """End each row of `out` with a scan's ranges, as shares of the lidar's range."""
        if len(out) != len(rows) or out.shape[1] < lidar.beams:
            raise InputError(f"out: expected {len(rows)} rows of at least {lidar.beams} numbers")
        if len(self._rows.fleet) > 1 or not self._scans_in_plan_view(lidar):
            shares = self.read(lidar.topic, rows).astype(np.float32) / np.float32(lidar.range)
            out[:, -lidar.beams :] = shares.clip(0.0, 1.0)
            return
        scan = partial(SCAN_AS_SHARES.load(), *self._scanning(0, lidar))
        limits = lidar.beams, lidar.range_min, lidar.range_min if lidar.saturate else 0.0

        def scan_some(requests: Rows, shares: Floats) -> None:
            scan(requests, shares, *limits, np.empty(_padded(lidar)))

        self._on_threads(scan_some, self._requests(lidar.topic, rows), out)

    def _scans_in_plan_view(self, keys: Sensor) -> bool:
        """Tell whether one compiled call can take this sensor's readings for many rows."""
        return type(keys) is Lidar and not (
            keys.true_heights or self._rows.world.environment.scenery
        )

    def _ticks(self, rows: Rows) -> tuple[Rows, Rows]:
        """Return the tick of each row's noise, and the tick that it reports as its time."""
        own_ticks = state_rows.own_ticks(self._rows.states, rows)
        return np.where(self._seeds[rows] == UNSEEDED, self._rows.world.ticks, own_ticks), own_ticks

    def _read_alike(self, topic: str, entry: int, rows: Rows) -> Doubles:
        """Read rows that repeat one entry of the scene's fleet, and so have the same sensor."""
        keys = self._rows.fleet[entry].car.sensor(topic)
        if isinstance(keys, Lidar) and self._scans_in_plan_view(keys):
            ranges = np.empty((len(rows), _padded(keys)))
            scan = partial(SCAN_VEHICLES.load(), *self._scanning(entry, keys))
            self._on_threads(scan, self._requests(topic, rows), ranges)
            return keys.within_range(ranges[:, : keys.beams])
        readings, (ticks, own_ticks) = [], self._ticks(rows)
        for row, tick, own in zip(rows.tolist(), ticks.tolist(), own_ticks.tolist(), strict=True):
            model = self._model(topic, row)
            model.first_tick = tick - own
            readings.append(model.read(tick, self._objects))
        _check_sizes(topic, readings)
        return np.array(readings)

    def _scanning(self, entry: int, lidar: Lidar) -> tuple[Any, ...]:
        """Return the arguments of the compiled scans that come before the requests."""
        car, obstacles = self._rows.fleet[entry].car, self._objects.obstacles
        if (lidar.topic, entry) not in self._scanners:
            fan = -lidar.fov / 2, beam_increment(lidar), lidar.range
            self._scanners[lidar.topic, entry] = SensorModel(car, lidar).scanner(*fan)
        standing = obstacles.params_for(_padded(lidar)), obstacles.clearance, car.walls
        return *standing, self._scanners[lidar.topic, entry], lidar.noise, self._rows.states

    def _requests(self, topic: str, rows: Rows) -> Rows:
        """Return the kernel's request for each row's scan."""
        if topic not in self._range_keys:
            never = np.full_like(self._seeds, UNSEEDED - 1)
            self._range_keys[topic] = never, np.zeros_like(self._seeds)
        made_for, keys = self._range_keys[topic]
        for row in rows[made_for[rows] != self._seeds[rows]].tolist():
            made_for[row], keys[row] = self._seeds[row], range_noise_key(self._key(topic, row))
        requests = np.empty((len(rows), 3), np.int64)
        requests[:, ROW], requests[:, KEY] = rows, keys[rows]
        requests[:, TICK] = self._ticks(rows)[0]
        return requests

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._rows.world.stepper.threads - 1, "scans")

    def _on_threads(self, scan: Callable[..., None], requests: Rows, out: NDArray[Any]) -> None:
        """Call `scan` with a part of the requests and of the rows of `out` on each thread."""
        threads = min(self._rows.world.stepper.threads, out.size // _LEAST_BEAMS_PER_THREAD) or 1
        size = -(-len(out) // threads)
        others = [
            self._pool.submit(scan, requests[first : first + size], out[first : first + size])
            for first in range(size, len(out), size)
        ]
        scan(requests[:size], out[:size])
        for other in others:
            other.result()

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


def _padded(lidar: Lidar) -> int:
    """Return the number of beams that the kernel casts, which is a multiple of four."""
    return lidar.beams + -lidar.beams % 4
