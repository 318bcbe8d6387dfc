"""A sensor that is mounted on a vehicle, with what every type needs in order to measure."""

import hashlib
import logging
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vdsim_ros.physics.body.odometer import reckoned_motion
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.numerics.vectors import cross
from vdsim_ros.physics.sensing.range_noise import RANGE_NOISE
from vdsim_ros.physics.sensing.ray_cast import SCAN, Fan
from vdsim_ros.physics.sensing.scanner import AIM_FAN, ScannerParams
from vdsim_ros.rotations import matrix_from_quaternion, quaternion_from_euler
from vdsim_ros.sim.objects import ObjectTable, Traffic
from vdsim_ros.sim.sensors.correlated_noise import CorrelatedNoise
from vdsim_ros.sim.sensors.object_view import ObjectView
from vdsim_ros.sim.sensors.rays import RayBundle, RayReturns
from vdsim_ros.sim.vehicle.active_faults import PastTick
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.motion import (
    ANGULAR_VELOCITY,
    POSITION,
    VELOCITY,
    acceleration_at,
    base_offset,
    body_to_map,
)
from vdsim_ros.spec.scene.sensors import Sensor

_log = logging.getLogger(__name__)
_BIASES = 6


def noise_key(seed: int, vehicle: str, topic: str) -> bytes:
    """Return the 16 bytes from which all of a sensor's random numbers follow."""
    return hashlib.sha256(f"{seed} {vehicle} {topic}".encode()).digest()[:16]


def range_noise_key(key: bytes) -> int:
    """Return the part of a `noise_key` that the kernel takes for the noise of ranges."""
    return int.from_bytes(key[:8], "little", signed=True)


class SensorModel:
    """One sensor on one vehicle. Its `keys` are of its type's class, which does the measuring.

    Noise depends only on the scene's seed, the vehicle's name, the topic and the tick. So a reading
    is the same whichever other readings were taken before it. A `key` from `noise_key` takes the
    place of the first three.
    """

    drift: CorrelatedNoise | None = None
    """The sensor's slowly changing errors, if its `prepare` has set any."""
    first_tick = 0
    """The tick at which the vehicle's own time was 0. Only in a batch is that not the world's."""
    frozen: tuple[PastTick, Doubles] | None = None
    """The tick at which a fault last froze the sensor, and the reading that it repeats."""

    def __init__(self, car: Car, keys: Sensor, key: bytes | None = None) -> None:
        self.car, self.keys = car, keys
        pose = keys.pose
        self.position = base_offset(car) + np.array([pose.x, pose.y, pose.z])
        """Where the sensor is, in body axes from the middle of the rear axle."""
        self.rotation = quaternion_from_euler(pose.roll, pose.pitch, pose.yaw)
        """How the sensor is turned on the body, as a quaternion."""
        self.to_body = matrix_from_quaternion(self.rotation)
        """The same rotation as a matrix, which turns sensor axes into body axes."""
        self._readings_per_tick = min(keys.rate / car.environment.clock.rate, 1.0)

        key = key or noise_key(car.environment.scene.seed, car.name, keys.topic)
        self._range_key = range_noise_key(key)
        self._generator = np.random.Generator(np.random.Philox(key=int.from_bytes(key, "little")))
        self._first_state = self._generator.bit_generator.state
        self.biases = self.random(-1).standard_normal(_BIASES)
        """Six standard normal numbers that are drawn once, for errors that stay constant."""
        self._fan, self._scanner = Fan(), ScannerParams()
        mounting = self._scanner.position, self._scanner.forward, self._scanner.up
        for lanes, vector in zip(mounting, (self.position, *self.to_body.T[::2]), strict=True):
            lanes[:3] = vector
        if keys.CASTS_RAYS:  # so that no tick waits for the compiler
            for entry_point in (AIM_FAN, SCAN, RANGE_NOISE):
                entry_point.load()
            car.environment.walls_seen(self.position[2], car.walls, 0.0)
        keys.prepare(self)

    @property
    def rate(self) -> float:
        """The number of readings in a second, which the scene's rate limits."""
        return min(self.keys.rate, self.car.environment.clock.rate)

    def open_view(self, fov: float, reach: float, occlusion: bool, least_share: float) -> None:
        """Set `view`, which finds the objects that the sensor sees. Call this in `prepare`."""
        self.view = ObjectView(self.car, fov, reach, occlusion, least_share, self.position[2])

    def due(self, tick: int) -> bool:
        """Tell whether the sensor's rate calls for a reading at this tick."""
        share = self._readings_per_tick
        return math.floor(tick * share + 1e-9) > math.floor((tick - 1) * share + 1e-9)

    def read(self, tick: int, objects: ObjectTable | Traffic) -> Doubles:
        """Return the reading at this tick, in the layout that its type's `measure` states."""
        if isinstance(objects, Traffic):
            objects = ObjectTable.from_traffic(self.car.environment.obstacles, objects)
        return self.keys.measure(self, tick, objects)

    def report(self, tick: int, objects: ObjectTable | Traffic) -> Doubles:
        """Return the values of the sensor's message: the reading, and any that its type adds."""
        return self.keys.message_values(self, self.read(tick, objects))

    def random(self, tick: int) -> np.random.Generator:
        """Return the generator, set to the start of this tick's own sequence of numbers.

        A second call for the same tick repeats the numbers, so draw all of them from one call.
        """
        self._first_state["state"]["counter"][2] = tick + 1
        self._generator.bit_generator.state = self._first_state
        return self._generator

    def noise(self, tick: int, deviations: Any, count: int) -> Any:
        """Return `count` Gaussian errors with these standard deviations, or 0.0 if all are zero."""
        if not np.count_nonzero(deviations):
            return 0.0
        return deviations * self.random(tick).standard_normal(count)

    def add_range_noise(self, tick: int, deviation: float, ranges: Doubles) -> None:
        """Add Gaussian errors to a row of ranges in place. For many this is faster than `noise`."""
        if deviation:
            RANGE_NOISE.load()(ranges, deviation, self._range_key, tick)

    def pose_in_map(self) -> tuple[Doubles, Doubles]:
        """Return the sensor's position in the map, and the matrix whose columns are its axes."""
        to_map = body_to_map(self.car)
        return self.car.outputs[POSITION] + to_map @ self.position, to_map @ self.to_body

    def acceleration(self) -> Doubles:
        """Return the sensor's acceleration without gravity, in its own axes, in m/s²."""
        return acceleration_at(self.car, self.position) @ self.to_body

    def plan_velocity(self) -> complex:
        """Return the sensor's velocity along and across the body, as x + iy, in m/s."""
        forward, leftward, _ = self.car.outputs[VELOCITY].tolist()
        _, _, yaw_rate = self.car.outputs[ANGULAR_VELOCITY].tolist()
        x, y, _ = self.position.tolist()
        return complex(forward - yaw_rate * y, leftward + yaw_rate * x)

    def velocity_in_map(self) -> Doubles:
        """Return the sensor's velocity in map axes, in m/s."""
        turning = cross(tuple(self.car.outputs[ANGULAR_VELOCITY]), tuple(self.position))
        return body_to_map(self.car) @ (self.car.outputs[VELOCITY] + turning)

    def odometer_gains(self) -> Doubles:
        """Return the odometer's motion ahead, to the left and in yaw per rad of each wheel.

        These are the rows. The odometer's formula is linear, so the identity gives its matrix.
        """
        return np.array(reckoned_motion(self.car.params, self.car.state, np.eye(4)))

    def angular_velocity(self) -> Doubles:
        """Return the sensor's angular velocity in its own axes, in rad/s."""
        return self.car.outputs[ANGULAR_VELOCITY] @ self.to_body

    def velocity(self) -> Doubles:
        """Return the sensor's velocity over the ground in its own axes, in m/s."""
        outputs = self.car.outputs
        in_body: Doubles = outputs[VELOCITY] + np.cross(outputs[ANGULAR_VELOCITY], self.position)
        return in_body @ self.to_body

    def aim_beams(self, directions: Doubles, reach: float, times: ArrayLike = 0.0) -> None:
        """Set the beams that `trace` casts, as `RayBundle` takes them. Call this in `prepare`."""
        self._beams = RayBundle(self.car, directions, reach, times)
        self._warns_of_ground = self.position[2] > 0  # the scene's notes name one that is lower

    def trace(self, objects: ObjectTable) -> RayReturns:
        """Return what each beam meets in space: the ground, solids, vehicles or actors."""
        returns = self._beams.cast(
            objects, *self.pose_in_map(), self.velocity(), self.angular_velocity()
        )
        if self._warns_of_ground and returns.distance[-1] == 0 and returns.is_ground()[-1]:
            self._warns_of_ground = False
            _log.warning(
                "%s has its sensor %r below the ground, where it sees nothing",
                self.car.name,
                self.keys.topic,
            )
        return returns

    def scanner(self, first: float, increment: float, reach: float) -> Doubles:
        """Return the array of the kernel's `ScannerParams`, for beams as `cast_rays` takes them."""
        scanner = self._scanner
        scanner.first, scanner.increment, scanner.range = first, increment, reach
        return scanner.array

    def cast_rays(
        self, objects: ObjectTable, first: float, increment: float, count: int, reach: float
    ) -> Doubles:
        """Return the distance in metres to the nearest object along each of `count` beams.

        The beams lie in plan view. The first is at the angle `first` from the sensor's x axis, and
        each further one is `increment` on, anticlockwise about the sensor's z axis. A beam that
        meets nothing within `reach` gets a larger distance, which may be infinite.
        """
        AIM_FAN.load()(self.scanner(first, increment, reach), self.car.memory, self._fan.array)
        return objects.cast_rays(self.car, self._fan, count, self.position[2])
