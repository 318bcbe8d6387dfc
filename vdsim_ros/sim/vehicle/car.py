"""One vehicle: its records, and the calls into the kernel that move it."""

import copy
import hashlib
import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from vdsim_ros.errors import InputError, SimulationError, unknown
from vdsim_ros.physics import step
from vdsim_ros.physics.body.halting import stand_still
from vdsim_ros.physics.body.outputs import STEEPEST_GRADE
from vdsim_ros.physics.body.spatial.inertia import MOBILITY_SIZE
from vdsim_ros.physics.constants import WHEELS
from vdsim_ros.physics.jit.records import Doubles, with_tables
from vdsim_ros.physics.output_records import Leg, Odometer, Outputs
from vdsim_ros.physics.params import TerrainParams, VehicleParams
from vdsim_ros.physics.state import (
    CRASHED,
    FELL,
    HIT_STEP,
    NO_GROUND,
    SHARP_GROUND,
    TIMED_OUT,
    TIPPED,
    TOO_STEEP,
    VehicleState,
)
from vdsim_ros.physics.tire.effects import thermal_grip
from vdsim_ros.sim.driving_logs import VEHICLE_LOG
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.obstacles import NO_SHAPES
from vdsim_ros.sim.environment.track import NO_TRACK
from vdsim_ros.sim.vehicle.fmu_stepper import FmuStepper
from vdsim_ros.sim.vehicle.packing.driver import pack_driver
from vdsim_ros.sim.vehicle.packing.parts import history_for, pack_actuators, pack_parts
from vdsim_ros.sim.vehicle.packing.shapes import pack_shapes
from vdsim_ros.sim.vehicle.packing.spatial import pack_spatial
from vdsim_ros.sim.vehicle.packing.timing import pack_timing
from vdsim_ros.sim.vehicle.packing.tires import effect_signals
from vdsim_ros.sim.vehicle.per_wheel import of_parts
from vdsim_ros.sim.vehicle.signals import SIGNALS, WITH_TRACK
from vdsim_ros.spec.scene.keys import Start, VehicleSpec
from vdsim_ros.spec.scene.sensors import Sensor
from vdsim_ros.spec.vehicle.levels import SPATIAL

_NO_LOG = np.zeros((0, 0))
_SWITCHES = ("selector", "parked", "manual", "disengaged", "turn_indicators", "hazard_lights")
_NOTICES = {
    TOO_STEEP: f"is on a slope of more than {STEEPEST_GRADE:.0%}, where L3 is the better model",
    NO_GROUND: "has wheels over a hole in the terrain; they make no force, and it cannot fall",
    TIPPED: "has tipped over or grounded its body, and stops there; L5 would go on",
    HIT_STEP: "has run into a step that reaches its hubs or its body, and stops there",
    SHARP_GROUND: (
        "is on sharp ground; it follows its wheels' hubs, but its loads, vz, roll_rate and "
        "pitch_rate leave that motion out, so L3 is the better model"
    ),
    TIMED_OUT: "got no command within its command_timeout, and brakes until the next",
    FELL: "has fallen off the terrain, and stops there",
}


def load_body(level: str, as_gym: bool = False) -> Callable[..., int]:
    """The kernel's entry point for a level, compiled if it has never been."""
    if as_gym:
        return step.GYM.load()
    return (
        step.SPATIAL if level in SPATIAL else step.KINEMATIC if level == "K" else step.PLANAR
    ).load()


class Car:
    """Building one checks everything and compiles nothing; `reset` then spawns it."""

    def __init__(self, spec: VehicleSpec, environment: Environment) -> None:
        self.spec, self.name, self.environment, self.terrain = (
            spec,
            spec.name,
            environment,
            environment.terrain,
        )
        self.track = track = environment.track(spec.track) if spec.track else None
        self.active = True
        vehicle, tables = pack_parts(spec.parts, spec.level)
        self.effects, usual = effect_signals(vehicle.tire), WITH_TRACK if track else SIGNALS
        self.signals = usual + tuple(f"{name}_{wheel}" for name in self.effects for wheel in WHEELS)
        vehicle.tire.effects.first_signal = len(usual)
        if spec.level in SPATIAL:
            tables += pack_spatial(vehicle, spec)
        ground = TerrainParams(self.terrain.params)
        if spec.as_gym and not ground.level:
            raise InputError(
                f"{spec.where}: {spec.name} moves by the F1TENTH gym's equations, which know only "
                "level ground; use level L2, or the blueprint f1tenth"
            )
        pack_shapes(vehicle, spec, ground)
        pack_timing(vehicle, spec, environment.clock, ground)
        pack_actuators(vehicle, spec.parts)
        tables += pack_driver(vehicle, spec, track, self.terrain)
        self.params = VehicleParams(with_tables(vehicle, tables))
        self.steps_per_tick = vehicle.timing.controls_per_tick * vehicle.timing.steps_per_control
        walled = track and track.has_edges and not track.of_cones and spec.rig.track_walls
        self.walls = track.walls if track and walled else NO_SHAPES

        blank, cones = VehicleState(), np.zeros(environment.obstacles.cone_count + 1)
        rings = [(blank.controls, vehicle.controls), (blank.motors, vehicle.motors)]
        tables = [(ring.history, history_for(of)) for ring, of in rings]
        tables += [(blank.mobility, np.zeros(MOBILITY_SIZE)), (blank.touched, cones)]
        self._inhabit(with_tables(blank, tables))
        self._told = 0
        self.on_trial = False
        """Its motion may yet be taken back, so `review` keeps its notices for later."""
        tires, effects = self.state.tires, vehicle.tire.effects
        pair = spec.parts.tire_front, spec.parts.tire_rear
        tires.tread = tires.carcass = of_parts(pair, "temperature.initial", effects.ambient)
        tires.grip = thermal_grip(effects, tires.tread) if self.effects else np.ones(4)
        self._blank = self.memory.copy()
        self.start = self._set_start(spec.start, spec.start_speed)

    def _inhabit(self, memory: Doubles) -> None:
        self.memory = memory
        self.state = VehicleState(self.memory)
        self.outputs = self.memory[self.state.outputs.base :][: Outputs.SIZE]
        """A view of the latest outputs: the signals, then the frames."""
        self.leg = self.memory[self.state.outputs.leg.base :][: Leg.SIZE]
        """A view of the latest `Leg`, which is the last of the outputs."""
        self.command, self.touched = self.state.command, memory[-self.state.touched.count :]
        self._notices = self.memory.view(np.int64)[VehicleState.FIELDS["notices"][1] :]
        line = self.track.params if self.track else NO_TRACK
        self.arrays = self.params.array, memory, self.terrain.params, self.terrain.cells, line
        """What its body's entry point takes."""

    def twin(self, name: str, room: Doubles) -> "Car":
        """Another that shares its constants, keeps its state in `room`, and logs no notices."""
        self.check_copyable()
        twin = copy.copy(self)
        room[: len(self.memory)] = self.memory
        twin.name, twin._told = name, ~0
        twin._inhabit(room[: len(self.memory)])
        return twin

    def check_copyable(self) -> None:
        if self.spec.on_fmu:
            raise InputError(f"{self.name} has an FMU tire, whose state cannot be copied")

    def is_like(self, other: "Car") -> bool:
        """Whether one could go on from the other's state."""
        return self._constants() == other._constants()

    def _constants(self) -> bytes:
        label = f"{self.spec.level} {self.spec.as_gym} {len(self.memory)}".encode()
        return label + self.params.array.tobytes() + self.arrays[-1].tobytes()

    def sensor(self, topic: str) -> Sensor:
        sensors = {keys.topic: keys for keys in self.spec.sensors}
        if topic not in sensors:
            raise InputError(f"{self.name}: {unknown('sensor', topic, sensors)}")
        return sensors[topic]

    def _set_start(self, start: Start, speed: float) -> tuple[float, float]:
        spec, now, cones = self.spec, self.state.now, self.environment.obstacles.cones
        x, y, yaw = start.x or 0.0, start.y or 0.0, 0.0
        on_line = start.x is None and start.y is None
        if on_line and cones and cones.start and not start.along:
            (x, y, yaw), on_line = cones.start, False
        if self.track and on_line:
            x, y, yaw = self.track.pose_at(start.along, spec.driver.offset if spec.driver else 0.0)
            self.state.track.station = start.along
        now.x, now.y, now.yaw, now.vx = x, y, yaw if start.yaw is None else start.yaw, speed
        self.set_odometer(x, y, now.yaw)
        if self.track and not on_line:
            self.state.track.station = self.track.nearest_station(x, y, now.yaw)
        self.state.driver.mu = self.state.driver.mu_scale = self.state.surface_tracking.up_z = 1.0
        self.command.selector = self.command.direction = -1.0 if speed < 0 else 1.0
        self.forget_commands()
        if self.terrain.grid or self.terrain.mesh:
            self.state.last_evaluation.ground = self._ground(x, y, now.yaw, start.z)
        return x, y

    def set_odometer(self, x: float, y: float, yaw: float) -> None:
        """Make it show this pose, which is the vehicle's true one."""
        odometer = self.state.outputs.odometer
        odometer.x, odometer.y, odometer.yaw = x, y, yaw
        odometer.exact = odometer.last = np.array([x, y, yaw, 0.0])
        odometer.drift = odometer.yaw_drift = 0.0

    def _ground(self, x: float, y: float, yaw: float, below: float | None) -> Doubles:
        chassis = self.params.chassis
        wheels = x + 1j * y + (chassis.wheel_x + 1j * chassis.wheel_y) * np.exp(1j * yaw)
        heights = self.terrain.sample(wheels.real, wheels.imag, below)[0]
        if np.isnan(heights).any():
            raise InputError(
                f"{self.spec.where}: {self.name} starts at ({x:g}, {y:g}), over a hole in "
                f"{getattr(self.terrain.spec, 'file', 'the terrain')}"
            )
        return heights

    @property
    def may_meet_sharp_ground(self) -> bool:
        return bool(step.may_meet_sharp_ground(self.params, TerrainParams(self.terrain.params)))

    @cached_property
    def body(self) -> Callable[..., int]:
        body = load_body(self.spec.level, self.spec.as_gym)
        if self.may_meet_sharp_ground:
            for routine in step.SHARP_GROUND_ROUTINES:
                routine.load()
        return FmuStepper(body, self.spec, self.params) if self.spec.on_fmu else body

    @cached_property
    def digest(self) -> bytes:
        """Of its constants."""
        return hashlib.sha256(f"{self.name} ".encode() + self._constants()).digest()

    def compile(self) -> None:
        """Load its body's kernel now, so that no tick has to wait for it."""
        self.advance(0)

    def reset(self, ticks: int = 0, mu_scale: float = 1.0, start: Start | None = None) -> None:
        """Put it at a start or its own, in equilibrium, when the world has come to `ticks`."""
        self.memory[:] = self._blank
        self._set_start(
            start or self.spec.start, start.speed or 0.0 if start else self.spec.start_speed
        )
        self.scale_friction(mu_scale)
        self.set_time(ticks)
        self.advance(1)

    def teleport(self, start: Start) -> None:
        """Put it elsewhere, in equilibrium. Its script, odometer and count of cones go on."""
        before, state = VehicleState(self.memory.copy()), self.state
        self.memory[:] = self._blank
        try:
            self._set_start(start, start.speed or 0.0)
        except InputError:
            self.memory[:] = before.array
            raise
        state.ticks, state.epoch, state.spin_angle = before.ticks, before.epoch, before.spin_angle
        state.half_steps = 2 * state.ticks * self.steps_per_tick
        self.scale_friction(before.driver.mu_scale)
        for name in _SWITCHES:
            setattr(self.command, name, getattr(before.command, name))
        odometer = slice(at := state.outputs.odometer.base, at + Odometer.SIZE)
        arrival = state.outputs.odometer.last.copy()
        self.memory[odometer] = before.array[odometer]
        state.outputs.odometer.last = arrival
        self.touched[:] = before.array[-len(self.touched) :]
        self.advance(1)

    def set_time(self, ticks: int) -> None:
        self.state.epoch = ticks - self.state.ticks
        self.state.outputs.body.t = ticks / self.environment.clock.rate

    def scale_friction(self, scale: float) -> None:
        driver = self.state.driver
        driver.mu_scale = scale
        if self.spec.driver is None:  # a script's own factor joins it in the kernel
            driver.mu = scale

    def forget_commands(self) -> None:
        """With none, a vehicle at rest holds its brake, and one in motion coasts."""
        if self.spec.driver is None:
            command = self.command
            command.steer_goal = command.steer_rate = command.throttle = 0.0
            command.mode = command.by_torque = command.received = command.expires = 0
            command.brake = float(abs(self.state.now.vx) < 0.01)

    def expire_after(self, seconds: float) -> None:
        """The command in force gives way to braking then; never, for 0."""
        ticks = math.ceil(seconds * self.environment.clock.rate - 1e-6)
        self.command.expires = self.state.ticks + ticks if ticks else 0

    def crash(self) -> None:
        """Stand still from here on."""
        stand_still(self.state.now)
        self.state.halted = self.state.halted or CRASHED

    def advance(self, ticks: int, log: Doubles = _NO_LOG) -> None:
        """Move on by some ticks. `log`, if given, has a row of `signals` to fill for each."""
        self.drive(ticks, 1, log)

    def drive(
        self, legs: int, legs_per_tick: int, log: Doubles = _NO_LOG, trail: Doubles = _NO_LOG
    ) -> None:
        """Move on by some equal parts of a tick. `trail`, if given, gets a `Leg` for each."""
        self.review(failed=self.body(*self.arrays, log, trail, legs, legs_per_tick) < legs)

    def review(self, failed: bool) -> None:
        """Tell what has happened in the kernel."""
        if failed:
            time = (self.state.ticks + self.state.epoch) / self.params.timing.rate
            raise SimulationError(
                f"{self.name}: its motion stopped being finite at t = {time:g} s; "
                "look at what `vdsim check` says of its parts, or try a shorter `step`"
            )
        if not self.on_trial and (new := self._notices[0] & ~self._told):
            self._told |= int(new)
            for text in (text for bit, text in _NOTICES.items() if new & bit):
                VEHICLE_LOG.warning("%s %s", self.name, text)

    def row(self) -> Doubles:
        """The present value of each of `signals`, as a view."""
        return self.outputs[: len(self.signals)]
