"""What each type of sensor measures. Noise depends on the seed, the sensor and the tick alone."""

import hashlib
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.numerics.vectors import cross, quaternion, rotation_matrix
from vdsim_ros.physics.sensing.ray_cast import SCAN, Fan
from vdsim_ros.sim.environment.geodesy import to_geodetic
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.signals import offset_of
from vdsim_ros.spec.scene.sensors import ConeDetector, Imu, Lidar, Sensor

_POSITION, _VELOCITY, _RATES, _CG, _ACCELERATION = (
    slice(offset_of(f"body.{first}"), offset_of(f"body.{first}") + 3)
    for first in ("x", "vx", "roll_rate", "cg_x", "cg_ax")
)
_LEAST_DEVIATION = 0.01  # m and m/s; over the wheelbase, rad and rad/s


class Traffic(NamedTuple):
    """The vehicles that can be seen."""

    names: list[str]
    bodies: Doubles
    poses: Doubles
    """Rows of x, y and yaw."""


def _product(a: Doubles, b: Doubles) -> Doubles:
    """Of two quaternions."""
    axis = a[3] * b[:3] + b[3] * a[:3] + cross(tuple(a[:3]), tuple(b[:3]))
    return np.array([*axis, a[3] * b[3] - a[:3] @ b[:3]])


def base_offset(car: Car) -> Doubles:
    offset = car.spec.rig.ros.base_offset
    return np.array([offset.x, offset.y, offset.z])


def _to_map(car: Car) -> Doubles:
    return np.array(rotation_matrix(*car.state.outputs.frames.orientation.tolist()))


def acceleration_at(car: Car, point: Doubles) -> Doubles:
    """Of a point that is fixed to the body, in body axes."""
    outputs, alpha = car.outputs, car.state.outputs.frames.angular_acceleration[:3]
    arm = tuple(point + (outputs[_POSITION] - outputs[_CG]) @ _to_map(car))
    omega = tuple(outputs[_RATES])
    total: Doubles = (
        outputs[_ACCELERATION] + cross(tuple(alpha), arm) + cross(omega, cross(omega, arm))
    )
    return total


def motion_in_map(car: Car) -> list[Doubles]:
    """The base frame's position and quaternion; its linear and angular velocity; their rates."""
    outputs, frames, offset, to_map = (
        car.outputs,
        car.state.outputs.frames,
        base_offset(car),
        _to_map(car),
    )
    velocity = outputs[_VELOCITY] + cross(tuple(outputs[_RATES]), tuple(offset))
    moving = (
        velocity,
        outputs[_RATES],
        acceleration_at(car, offset),
        frames.angular_acceleration[:3],
    )
    return [
        outputs[_POSITION] + to_map @ offset,
        frames.orientation.copy(),
        *(to_map @ each for each in moving),
    ]


def distance_from_body(car: Car, point: ArrayLike) -> float:
    """Give the distance of a point in the map from the box of its length, width and height."""
    chassis = car.spec.parts.chassis
    half = np.array([chassis.length, chassis.width, chassis.height]) / 2
    in_body = (np.asarray(point) - car.outputs[_POSITION]) @ _to_map(car)
    outside = np.abs(in_body - [chassis.wheelbase / 2, 0, half[2]]) - half
    return float(np.linalg.norm(np.maximum(outside, 0)))


def reckoned(car: Car, x: float, y: float, yaw: float = 0.0) -> Doubles:
    """The odometer's x, y, qz, qw, vx, vy and yaw rate, for a frame on the body."""
    odometer = car.state.outputs.odometer
    place = complex(odometer.x, odometer.y) + complex(x, y) * np.exp(1j * odometer.yaw)
    velocity = (odometer.speed + 1j * odometer.yaw_rate * complex(x, y)) * np.exp(-1j * yaw)
    half = np.exp(0.5j * (odometer.yaw + yaw))
    pose = [place.real, place.imag, half.imag, half.real]
    return np.array([*pose, velocity.real, velocity.imag, odometer.yaw_rate])


def reckoning_variances(
    car: Car, x: float, y: float, yaw: float = 0.0, noise: float = 0.0
) -> Doubles:
    """Give the variances of position, yaw, vx, vy and yaw rate that `reckoned` is to claim.

    Each standard deviation covers the true error: for the pose, the greatest so far. `noise` is
    what a sensor adds to the speed.
    """
    outputs, arm, wheelbase = car.state.outputs, math.hypot(x, y), car.params.chassis.wheelbase
    odometer, body = outputs.odometer, outputs.body
    turning = abs(odometer.yaw_rate - body.yaw_rate)
    slip = (complex(odometer.speed - body.vx, -body.vy)) * np.exp(-1j * yaw)
    errors = [
        odometer.drift + arm * odometer.yaw_drift,
        odometer.yaw_drift,
        math.hypot(abs(slip.real) + arm * turning, noise),
        math.hypot(abs(slip.imag) + arm * turning, noise),
        math.hypot(turning, noise / wheelbase),
    ]
    least = _LEAST_DEVIATION * np.array([1, 1 / wheelbase, 1, 1, 1 / wheelbase])
    variances: Doubles = np.square(np.maximum(errors, least))
    return variances


class SensorModel:
    """A sensor on a vehicle. `read` gives an array whose layout each type's method states."""

    def __init__(self, car: Car, keys: Sensor) -> None:
        self.car, self.keys, pose = car, keys, keys.pose
        self._position = base_offset(car) + np.array([pose.x, pose.y, pose.z])
        self.rotation = np.array(quaternion(pose.roll, pose.pitch, pose.yaw))
        self._to_body: Doubles = np.array(rotation_matrix(*self.rotation))
        self._share = min(keys.rate / car.environment.clock.rate, 1.0)
        name = f"{car.environment.scene.seed} {car.name} {keys.topic}"
        key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:16], "little")
        self._generator = np.random.Generator(np.random.Philox(key=key))
        self._fresh = self._generator.bit_generator.state
        self._bias = self._random(-1).standard_normal(6)
        self._measure = getattr(self, f"_{keys.type}")
        if isinstance(keys, Lidar):
            self._fan = Fan()
            SCAN.load()

    def due(self, tick: int) -> bool:
        return math.floor(tick * self._share + 1e-9) > math.floor((tick - 1) * self._share + 1e-9)

    def read(self, tick: int, traffic: Traffic) -> Doubles:
        reading: Doubles = self._measure(self.keys, tick, traffic)
        return reading

    def report(self, tick: int, traffic: Traffic) -> Doubles:
        """Give what its message is made of: the reading, and any variances that change."""
        reading, keys = self.read(tick, traffic), self.keys
        if keys.type != "wheel_odometry":
            return reading
        x, y, _ = self._position
        return np.concatenate(
            [reading, reckoning_variances(self.car, x, y, keys.pose.yaw, keys.noise)]
        )

    def _random(self, tick: int) -> np.random.Generator:
        """Wound to the tick's own stretch of numbers, which is far cheaper than a new one."""
        self._fresh["state"]["counter"][2] = tick + 1
        self._generator.bit_generator.state = self._fresh
        return self._generator

    def _noise(self, tick: int, sizes: Any, count: int) -> Any:
        return sizes * self._random(tick).standard_normal(count) if np.count_nonzero(sizes) else 0.0

    def _in_map(self) -> tuple[Doubles, Doubles]:
        """Its position, and the body's rotation."""
        to_map = _to_map(self.car)
        return self.car.outputs[_POSITION] + to_map @ self._position, to_map

    def _imu(self, keys: Imu, tick: int, traffic: Traffic) -> Doubles:
        """Specific force, angular velocity, and the attitude as a quaternion."""
        outputs, frames = self.car.outputs, self.car.state.outputs.frames
        force = acceleration_at(self.car, self._position) + GRAVITY * _to_map(self.car)[2]
        exact = np.concatenate(
            [force @ self._to_body, outputs[_RATES] @ self._to_body, np.zeros(3)]
        )
        sizes = np.repeat([keys.noise, keys.gyro_noise, keys.orientation_noise], 3)
        noisy = exact + self._noise(tick, sizes, 9)
        attitude = _product(frames.orientation, self.rotation)
        if keys.orientation_noise:
            attitude = _product(attitude, np.array(quaternion(*noisy[6:])))
        biased = noisy[:6] + np.repeat([keys.bias, keys.gyro_bias], 3) * self._bias
        return np.concatenate([biased, attitude / np.linalg.norm(attitude)])

    def _gnss(self, keys: Sensor, tick: int, traffic: Traffic) -> Doubles:
        """Latitude and longitude in degrees, and height."""
        local = self._in_map()[0] + self._noise(tick, keys.noise * np.array([1, 1, 2]), 3)
        origin = self.car.environment.scene.origin
        return to_geodetic(origin.lat, origin.lon, origin.alt, local)

    def _wheel_odometry(self, keys: Sensor, tick: int, traffic: Traffic) -> Doubles:
        """As `reckoned` gives it."""
        sizes = keys.noise * np.array([0, 0, 0, 0, 1, 0, 1 / self.car.params.chassis.wheelbase])
        exact = reckoned(self.car, self._position[0], self._position[1], keys.pose.yaw)
        reading: Doubles = exact + self._noise(tick, sizes, 7)
        return reading

    def _lidar(self, keys: Lidar, tick: int, traffic: Traffic) -> Doubles:
        """A range per beam, anticlockwise about its z axis."""
        (position, to_map), obstacles = self._in_map(), self.car.environment.obstacles
        axes = to_map @ self._to_body
        way = math.copysign(1.0, axes[2, 2])
        fan = self._fan
        fan.x, fan.y, fan.range = position[0], position[1], keys.range
        fan.first = math.atan2(axes[1, 0], axes[0, 0]) - way * keys.fov / 2
        fan.increment = way * beam_increment(keys)
        fan.own = traffic.names.index(self.car.name) if self.car.name in traffic.names else -1
        room = np.empty(keys.beams + -keys.beams % 4)
        seen = obstacles.params, obstacles.clearance, self.car.walls, traffic.bodies, traffic.poses
        SCAN.load()(*seen, fan.array, room)
        ranges: Doubles = room[: keys.beams] + self._noise(tick, keys.noise, keys.beams)
        if keys.saturate:
            return ranges.clip(keys.range_min, keys.range)
        ranges[ranges > keys.range], ranges[ranges < keys.range_min] = np.inf, -np.inf
        return ranges

    def _cones(self, keys: ConeDetector, tick: int, traffic: Traffic) -> Doubles:
        """Rows of x, y, z and class, the nearest first. No cone hides another."""
        if (cones := self.car.environment.obstacles.cones) is None:
            return np.zeros((0, 4))
        (position, to_map), random = self._in_map(), self._random(tick)
        near = np.flatnonzero(np.hypot(*(cones.points - position[:2]).T) <= keys.range)
        ground = np.nan_to_num(self.car.terrain.sample(*cones.points[near].T)[0])
        points = (np.column_stack([cones.points[near], ground]) - position) @ to_map @ self._to_body
        seen = np.abs(np.arctan2(points[:, 1], points[:, 0])) <= keys.fov / 2
        seen &= random.random(len(near)) >= keys.miss
        points[:, :2] += keys.noise * random.standard_normal((len(near), 2))
        found = np.column_stack([points, cones.classes[near]])[seen]
        ordered: Doubles = found[np.argsort(np.hypot(found[:, 0], found[:, 1]))]
        return ordered


def beam_increment(keys: Lidar) -> float:
    """Round a whole circle, the last beam does not repeat the first."""
    return keys.fov / (keys.beams if keys.fov > math.tau - 1e-3 else keys.beams - 1)
