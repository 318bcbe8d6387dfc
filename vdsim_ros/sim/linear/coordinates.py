"""The named states of a linear model, and where each of them lies in the kernel's state."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vdsim_ros.physics.constants import WHEELS
from vdsim_ros.physics.jit.records import Doubles, Record
from vdsim_ros.physics.state import BRAKE, STEER, THROTTLE, VehicleState
from vdsim_ros.physics.tire.contact_force import LEGACY_BLEND_SPEED
from vdsim_ros.rotations import euler_from_quaternion, quaternion_from_euler
from vdsim_ros.sim.linear.path import ReferenceArc, map_velocity
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.spec.vehicle.levels import SPATIAL

CHANNELS = {"steer": STEER, "throttle": THROTTLE, "brake": BRAKE}
"""The inputs that a model can have, each with its lane of the actuator."""
SPLIT = "_split"
"""This ends the name of half the difference between an axle's left and right wheel."""

# The steps of the finite differences.
SMALL_ANGLE, SMALL_PEDAL = 1e-5, 1e-4
_SMALL_SPEED, _SMALL_OFFSET, _SMALL_TRAVEL, _SMALL_LOAD_SHARE = 1e-4, 1e-2, 1e-6, 1e-4
_GROUND_TIME = 1e-3  # s; the ground's slope is taken over the way that this time covers


class StoredState(NamedTuple):
    """A state that is a weighted sum of numbers in the kernel's state."""

    name: str
    weights: dict[int, float]
    """Each weight stands under its number's index in the vehicle's memory."""
    step: float
    """This is the step of its finite difference."""


def _index(dotted: str) -> int:
    """Return the index in a vehicle's memory of a field such as `now.vx`."""
    record: type[Record] = VehicleState
    total = 0
    for name in dotted.split("."):
        record, offset = record.FIELDS[name]
        total += offset
    return total


def _per_wheel(
    name: str, field: str, step: float, present: Doubles, paired: Sequence[bool], splits: bool
) -> list[StoredState]:
    """Return the states of a field, for the axles whose wheels are flagged in `present`.

    A `paired` axle has its two wheels' mean, and with `splits` also half of their difference.
    """
    states = []
    for axle, label in enumerate(("front", "rear")):
        left = _index(field) + 2 * axle
        if not present[2 * axle]:
            continue
        if not paired[axle]:
            for side in (0, 1):
                wheel = WHEELS[2 * axle + side]
                states.append(StoredState(f"{name}_{wheel}", {left + side: 1.0}, step))
            continue
        states.append(StoredState(f"{name}_{label}", {left: 0.5, left + 1: 0.5}, step))
        if splits:
            states.append(StoredState(f"{name}_{label}{SPLIT}", {left: 0.5, left + 1: -0.5}, step))
    return states


def _body_states(car: Car, inputs: Sequence[str]) -> list[StoredState]:
    """Return the body's velocities, and the output of each input's actuator if that has a lag."""
    velocities = ["vx"] if car.spec.level == "K" else ["vx", "vy", "yaw_rate"]
    if car.spec.level in SPATIAL:
        velocities += ["vz", "roll_rate", "pitch_rate"]
    states = [StoredState(name, {_index(f"now.{name}"): 1.0}, _SMALL_SPEED) for name in velocities]
    for name in inputs:
        if car.params.controls.decay[CHANNELS[name]] > 0:
            index = _index("controls.value") + CHANNELS[name]
            step = SMALL_ANGLE if name == "steer" else SMALL_PEDAL
            states.append(StoredState(f"{name}_actuator", {index: 1.0}, step))
    return states


def _wheel_states(car: Car) -> list[StoredState]:
    """Return the states of the wheels, the tires and the steering's compliance."""
    level, params, now = car.spec.level, car.params, car.state.now
    tire, everywhere, states = params.tire, np.ones(4), []
    if params.steering.gear.compliance:
        states.append(
            StoredState("steer_deflection", {_index("steering.deflection"): 1.0}, SMALL_ANGLE)
        )
    if level == "K":
        return states
    single_track = [level == "L1"] * 2
    can_lock = (params.drivetrain.lock_preload + params.drivetrain.lock_share)[::2] > 0
    locked = can_lock & np.isclose(now.spin[::2], now.spin[1::2], rtol=1e-12, atol=0)
    spin_step = _SMALL_SPEED / tire.radius.max()
    paired = (locked | single_track).tolist()
    states += _per_wheel("omega", "now.spin", spin_step, everywhere, paired, False)
    force_step = _SMALL_LOAD_SHARE * params.chassis.static_load.min()
    holding = tire.lugre + tire.legacy * (abs(now.vx) < 2 * LEGACY_BLEND_SPEED)
    fields = [
        ("tire_fx", "now.held_x", force_step, holding),
        ("tire_fy", "now.held_y", force_step, holding),
        ("belt_x", "now.belt_x", SMALL_ANGLE, tire.belt_rate_x),
        ("belt_y", "now.belt_y", SMALL_ANGLE, tire.belt_rate_y),
        ("tire_mz", "tires.held_mz", 0.01 * force_step, tire.effects.twist_stiffness),
    ]
    if level in SPATIAL:
        fields.append(("travel", "now.travel", _SMALL_TRAVEL, everywhere))
        fields.append(("travel_rate", "now.travel_rate", _SMALL_SPEED, everywhere))
    for field in fields:
        states += _per_wheel(*field, single_track, True)
    return states


class StateCoordinates:
    """The conversion between a vehicle's memory and a vector of named states.

    The vector starts with the pose, relative to an arc and to the ground. The position along the
    arc is no state.
    """

    def __init__(self, car: Car, inputs: Sequence[str]) -> None:
        self.arc = ReferenceArc.of_motion(car.state.outputs)
        self.level, self._spatial = car.spec.level, car.spec.level in SPATIAL
        self._terrain, self._height = car.terrain, car.params.chassis.height
        pose = {"lateral_offset": _SMALL_OFFSET, "heading": SMALL_ANGLE}
        if self._spatial:
            pose |= {"heave": _SMALL_TRAVEL, "roll": _SMALL_TRAVEL, "pitch": _SMALL_TRAVEL}
        body, wheels = _body_states(car, inputs), _wheel_states(car)
        stored = body + wheels
        self.names = (*pose, *(state.name for state in stored))
        self.body_names = self.names[: len(pose) + len(body)]
        """These are the states of the body and the actuators, without those of the wheels."""
        self.steps = np.array([*pose.values(), *(state.step for state in stored)])
        self.indices = np.array(sorted({index for state in stored for index in state.weights}))
        """These are the places in the memory that the states after the pose are made of."""
        self._weights = np.array(
            [[state.weights.get(index, 0.0) for index in self.indices] for state in stored]
        )
        self._pose_size = len(pose)

    def read(self, state: VehicleState) -> Doubles:
        """Return the named states of a vehicle."""
        now = state.now
        roll, pitch, yaw = self._attitude(state)
        pose = [*self.arc.locate(now.x, now.y, yaw)]
        if self._spatial:
            pose += [now.z - self._ground(now.x, now.y, now.z), roll, pitch]
        return np.concatenate([pose, self._weights @ state.array[self.indices]])

    def write(self, state: VehicleState, x: Doubles) -> None:
        """Give a vehicle these states, beside the point at which the arc starts."""
        now = state.now
        now.x, now.y = self.arc.beside(x[0])
        now.yaw = self.arc.direction + x[1]
        if self._spatial:
            now.z = x[2] + self._ground(now.x, now.y, now.z)
            now.qx, now.qy, now.qz, now.qw = quaternion_from_euler(x[3], x[4], now.yaw)
        missing = x[self._pose_size :] - self._weights @ state.array[self.indices]
        state.array[self.indices] += missing @ np.sign(self._weights)

    def rates(self, before: VehicleState, after: VehicleState, span: float) -> Doubles:
        """Return the states' rates over `span` seconds, from a state that `write` has set.

        Those of the position come from the velocity, since a difference of the map's coordinates
        would lose too many digits.
        """
        now, curvature = before.now, self.arc.curvature
        east, north, up = map_velocity(after.outputs)
        along, leftward = self.arc.resolve(east, north)
        offset = self.arc.resolve(now.x - self.arc.x, now.y - self.arc.y)[1]
        turns = np.subtract(self._attitude(after), self._attitude(before))
        roll_rate, pitch_rate, yaw_rate = (math.remainder(turn, math.tau) / span for turn in turns)
        pose = [leftward, yaw_rate - curvature * along / (1 - curvature * offset)]
        if self._spatial:
            behind, ahead = (
                self._ground(now.x + east * time, now.y + north * time, now.z)
                for time in (-_GROUND_TIME, _GROUND_TIME)
            )
            pose += [up - (ahead - behind) / (2 * _GROUND_TIME), roll_rate, pitch_rate]
        change = after.array[self.indices] - before.array[self.indices]
        return np.concatenate([pose, self._weights @ change / span])

    def _attitude(self, state: VehicleState) -> tuple[float, float, float]:
        """Return the roll, the pitch and the yaw, as far as they are integrated."""
        now = state.now
        if self._spatial:
            return euler_from_quaternion([now.qx, now.qy, now.qz, now.qw])
        return 0.0, 0.0, now.yaw

    def _ground(self, x: float, y: float, z: float) -> float:
        """Return the height of the ground under a vehicle whose `base_link` is there."""
        return float(self._terrain.sample(x, y, z + self._height / 2)[0])
