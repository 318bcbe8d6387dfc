"""One vehicle: its records for the kernel, and the calls that move it."""

import copy
import hashlib
import math
from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from vdsim_ros.errors import InputError, SimulationError, naming, unknown
from vdsim_ros.formats.tracks.track_file import TrackLine
from vdsim_ros.physics import entry_points, step
from vdsim_ros.physics.body.halting import stand_still
from vdsim_ros.physics.chassis.assists.stage import ASSISTS
from vdsim_ros.physics.constants import WHEELS
from vdsim_ros.physics.driver.track_position import locate
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.output_records import Leg, Outputs
from vdsim_ros.physics.params import TerrainParams, TrackParams
from vdsim_ros.physics.state import (
    CRASHED,
    TIMED_OUT,
    VehicleState,
)
from vdsim_ros.physics.tire.effects import thermal_grip
from vdsim_ros.sim.driving_logs import VEHICLE_LOG
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.obstacles import NO_SHAPES
from vdsim_ros.sim.environment.roads.lane_track import LaneTrack
from vdsim_ros.sim.environment.track import NO_TRACK, Track
from vdsim_ros.sim.vehicle.active_faults import ActiveFaults
from vdsim_ros.sim.vehicle.carry_over import carry_over
from vdsim_ros.sim.vehicle.fmu_stepper import FmuStepper
from vdsim_ros.sim.vehicle.lane_start import in_map, keep_present_lane, lane_track
from vdsim_ros.sim.vehicle.notices import NOTICE_TEXTS
from vdsim_ros.sim.vehicle.packing.tires import effect_signals
from vdsim_ros.sim.vehicle.packing.vehicle import blank_memory, pack_constants, usual_signals
from vdsim_ros.sim.vehicle.per_wheel import key_per_wheel
from vdsim_ros.sim.vehicle.signals import OF_CHASSIS, OF_ELECTRIC, WITH_ROAD
from vdsim_ros.spec.scene.expect import SAFETY_SIGNALS
from vdsim_ros.spec.scene.keys import Start, VehicleSpec
from vdsim_ros.spec.scene.sensors import Sensor
from vdsim_ros.spec.scene.vehicle_checks import why_not_start
from vdsim_ros.spec.vehicle.levels import SPATIAL

_NO_LOG = np.zeros((0, 0))


def load_body(level: str, as_gym: bool = False) -> Callable[..., int]:
    """Return the kernel's entry point for a level, and compile it if it has never been."""
    if as_gym:
        return entry_points.GYM.load()
    if level in SPATIAL:
        return entry_points.SPATIAL.load()
    return (entry_points.KINEMATIC if level == "K" else entry_points.PLANAR).load()


@cache
def _stand_in_track() -> Track:
    return Track(TrackLine(np.array([[0.0, 0.0], [1.0, 0.0]]), None, False))


@cache
def _shared(signals: tuple[str, ...]) -> tuple[str, ...]:
    """Return one tuple for all equal ones, since a run keeps it for each vehicle's name."""
    return signals


class Car:
    """A vehicle as two arrays: its constants, `params`, and its state, `memory`.

    Building one checks its parts and compiles nothing. `reset` then puts it on the ground.
    """

    def __init__(self, spec: VehicleSpec, environment: Environment) -> None:
        self.spec, self.name = spec, spec.name
        self.environment, self.terrain = environment, environment.terrain
        self.track = track = environment.track(spec.track) if spec.track else None
        self.route: tuple[int, ...] = ()
        """The lanes of the road map along which its line runs, if that is made of lanes."""
        if spec.follows_lanes:
            self.track = track = lane_track(spec, environment)
            self.route = track.route
        elif spec.in_scenario:  # `start_from` gives it its own
            self.track = track = _stand_in_track()
        self._own_track = track
        self.active = True
        self.faults = ActiveFaults()
        self.defers_notices = False
        """Whether `review` keeps notices for later, because the motion may yet be undone."""
        self._logged_notices = 0  # as bits

        self.params = pack_constants(spec, environment, track)
        self.effects = effect_signals(self.params.tire)
        """The signals that the tires' extended effects add for each wheel."""
        of_effects = tuple(f"{name}_{wheel}" for name in self.effects for wheel in WHEELS)
        own = usual_signals(track) + of_effects
        of_safety = WITH_ROAD if environment.road else SAFETY_SIGNALS
        leading = own + of_safety * environment.scene.safety_signals
        trailing = OF_ELECTRIC if self.params.electric.in_use else OF_CHASSIS
        self.signals = _shared(leading + trailing)
        self.params.driver.chassis_signals = len(leading)
        self.params.driver.jerk_signal = len(own) * environment.scene.safety_signals
        self.safety = slice(min(len(own) + 1, len(leading)), len(leading))
        """The place in `outputs` of the safety signals after `jerk`, which the world writes."""
        timing = self.params.timing
        self.steps_per_tick = timing.controls_per_tick * timing.steps_per_control
        walled = track and track.has_edges and not track.of_cones and spec.rig.track_walls
        self.walls = track.walls if track and walled else NO_SHAPES
        """The track's edges that this vehicle sees and hits, as the array of a `Shapes`."""
        self.scenery_walls = environment.walls_hit(spec.parts.chassis.height, self.walls)

        self._use_memory(blank_memory(self.params, environment.obstacles.cone_count))
        tires, effects = self.state.tires, self.params.tire.effects
        axles = spec.parts.tire_front, spec.parts.tire_rear
        tires.tread = tires.carcass = key_per_wheel(axles, "temperature.initial", effects.ambient)
        tires.grip = thermal_grip(effects, tires.tread) if self.effects else np.ones(4)
        self._blank = self.memory.copy()
        with naming(spec.places.get("start", spec.where)):
            self._own_start = self._in_map(spec.start).model_copy(
                update={"speed": spec.start_speed}
            )
        self.start = (0.0, 0.0) if spec.in_scenario else self._set_start(self._own_start)
        """The x and y at which the scene starts this vehicle."""

    @property
    def first_state(self) -> VehicleState:
        """A view of the state from which each reset begins."""
        return VehicleState(self._blank)

    def start_from(self, start: Start, track: Track) -> None:
        """Give a scenario's vehicle the start and the line that each reset returns to."""
        self._own_start, self._own_track = start, track
        self.use_track(track)
        self.start = self._set_start(start)

    def use_track(self, track: Track | None) -> None:
        """Replace its line, and leave its state as it is. The world's fleet has then changed."""
        self.track, self.route = track, track.route if isinstance(track, LaneTrack) else ()
        line, terrain = track.params if track else NO_TRACK, self.terrain
        self.arrays = self.params.array, self.memory, terrain.params, terrain.cells, line
        """The first arguments of the body's entry point."""

    def follow(self, track: Track) -> None:
        """Give it another line from where it is. Its `progress` goes on."""
        self.use_track(track)
        now, on_track = self.state.now, self.state.track
        station = track.nearest_station(now.x, now.y, now.yaw)
        on_track.first_station += station - on_track.station
        on_track.station = station
        locate(TrackParams(track.params), self.state)

    @property
    def start_height(self) -> float:
        """The height of the ground at which the scene starts this vehicle."""
        return float(self.terrain.sample(*self.start, self._own_start.z)[0])

    def _use_memory(self, memory: Doubles) -> None:
        """Keep the state in this array from now on."""
        self.memory = memory
        self.state = VehicleState(self.memory)
        self.outputs = self.memory[self.state.outputs.base :][: Outputs.SIZE]
        """A view of the latest outputs: the signals, then the frames."""
        self.leg = self.memory[self.state.outputs.leg.base :][: Leg.SIZE]
        """A view of the latest `Leg`, which is the last of the outputs."""
        self.command = self.state.command
        self.touched = memory[-self.state.touched.count :]
        """A flag for each cone that the vehicle has touched, and then their count."""
        self._notices = self.memory.view(np.int64)[VehicleState.FIELDS["notices"][1] :]
        self.use_track(self.track)

    def twin(self, name: str, room: Doubles) -> "Car":
        """Return a copy that shares the constants, keeps its state in `room`, and logs nothing."""
        self.check_copyable()
        twin = copy.copy(self)
        room[: len(self.memory)] = self.memory
        twin.name, twin._logged_notices = name, ~0
        twin._use_memory(room[: len(self.memory)])
        return twin

    def copy_for_sensors(self) -> "Car":
        """Return a copy with a state of its own, on which another thread can take readings."""
        double = copy.copy(self)
        double._use_memory(self.memory.copy())
        return double

    def check_copyable(self) -> None:
        """Raise an `InputError` unless `memory` is the vehicle's whole state."""
        if self.spec.on_fmu:
            raise InputError(f"{self.name} has an FMU tire, whose state cannot be copied")

    def is_like(self, other: "Car") -> bool:
        """Tell whether the two have the same constants, so that one can take the other's state."""
        return self._constants() == other._constants()

    def _constants(self) -> bytes:
        label = f"{self.spec.level} {self.spec.as_gym} {len(self.memory)}".encode()
        line = self._own_track.params if self._own_track else NO_TRACK
        return label + self.params.array.tobytes() + line.tobytes()

    def sensor(self, topic: str) -> Sensor:
        """Return the keys of the sensor with this topic."""
        sensors = {keys.topic: keys for keys in self.spec.sensors}
        if topic not in sensors:
            raise InputError(f"{self.name}: {unknown('sensor', topic, sensors)}")
        return sensors[topic]

    def _in_map(self, start: Start) -> Start:
        return in_map(start, self.environment, takes_default=not self.spec.track)

    def _put_at(self, start: Start) -> None:
        """Write a start into the state that is not the vehicle's own."""
        self._set_start(self._in_map(start))
        if isinstance(self.track, LaneTrack) and self.params.driver.follows_track:
            keep_present_lane(self.spec, self.track, self.state)

    def _set_start(self, start: Start) -> tuple[float, float]:
        """Write the pose and the speed of a start into the state, and return its x and y.

        A start without x and y is at the start of the cones, or else on the track.
        """
        spec, now, cones = self.spec, self.state.now, self.environment.obstacles.cones
        x, y, yaw, speed = start.x or 0.0, start.y or 0.0, 0.0, start.speed or 0.0
        on_track = start.x is None and start.y is None
        if on_track and cones and cones.start and not start.along:
            (x, y, yaw), on_track = cones.start, False
        if self.track and on_track:
            x, y, yaw = self.track.pose_at(start.along, spec.driver.offset if spec.driver else 0.0)
            self.state.track.station = start.along
        now.x, now.y, now.yaw, now.vx = x, y, yaw if start.yaw is None else start.yaw, speed
        self.set_odometer(x, y, now.yaw)
        if self.track and not on_track:
            self.state.track.station = self.track.nearest_station(x, y, now.yaw)
        self.state.driver.mu = self.state.driver.mu_scale = self.state.surface_tracking.up_z = 1.0
        self.command.selector = self.command.direction = -1.0 if speed < 0 else 1.0
        self.forget_commands()
        if start.turning_keys:
            self._start_turning(start)
        if self.terrain.grid or self.terrain.mesh or self.terrain.road:
            self.state.last_evaluation.ground = self._ground_heights(x, y, now.yaw, start.z)
        return x, y

    def _start_turning(self, start: Start) -> None:
        """Write a start's sideways speed, yaw rate and steering into the state."""
        if problem := why_not_start(self.spec, start):
            raise InputError(problem)
        now, lock = self.state.now, self.params.steering.max_angle
        self.state.starts_turning = start.vy is not None or start.yaw_rate is not None
        now.vy, now.yaw_rate = start.vy or 0.0, start.yaw_rate or 0.0
        self.command.steer = self.command.steer_goal = min(max(start.steer or 0.0, -lock), lock)

    def set_odometer(self, x: float, y: float, yaw: float) -> None:
        """Set the odometer to this pose, which must be the vehicle's true one."""
        odometer = self.state.outputs.odometer
        odometer.x, odometer.y, odometer.yaw = x, y, yaw
        odometer.exact = odometer.last = np.array([x, y, yaw, 0.0])
        odometer.drift = odometer.yaw_drift = 0.0

    def _ground_heights(self, x: float, y: float, yaw: float, below: float | None) -> Doubles:
        """Return the height of the ground under each wheel, and refuse a start over a hole."""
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
        """Whether the terrain has edges at which the roundness of this vehicle's wheels matters."""
        return bool(step.may_meet_sharp_ground(self.params, TerrainParams(self.terrain.params)))

    @cached_property
    def body(self) -> Callable[..., int]:
        """The kernel's entry point for this vehicle, loaded with all that it may call."""
        body = load_body(self.spec.level, self.spec.as_gym)
        if self.may_meet_sharp_ground:
            for routine in step.SHARP_GROUND_ROUTINES:
                routine.load()
        if self.params.assists.enabled:
            ASSISTS.load()
        return FmuStepper(body, self.spec, self.params) if self.spec.on_fmu else body

    @cached_property
    def digest(self) -> bytes:
        """A hash of the vehicle's name and constants."""
        return hashlib.sha256(f"{self.name} ".encode() + self._constants()).digest()

    def compile(self) -> None:
        """Load the kernel now, so that no tick has to wait for it."""
        self.advance(0)

    def reset(self, ticks: int = 0, mu_scale: float = 1.0, start: Start | None = None) -> None:
        """Put the vehicle in equilibrium at `start` or at its own, at the world's tick `ticks`."""
        self.memory[:], self.faults = self._blank, ActiveFaults()
        if self.track is not self._own_track:
            self.use_track(self._own_track)
        if start:
            self._put_at(start)
        else:
            self._set_start(self._own_start)
        self.scale_friction(mu_scale)
        self.set_time(ticks)
        self.advance(1)

    def teleport(self, start: Start) -> None:
        """Put the vehicle elsewhere in equilibrium. Its script, totals and faults go on."""
        before, state = VehicleState(self.memory.copy()), self.state
        self.memory[:] = self._blank
        try:
            self._put_at(start)
        except InputError:
            self.memory[:] = before.array
            raise
        carry_over(before, state, self.spec.in_scenario)
        state.half_steps = 2 * state.ticks * self.steps_per_tick
        self.scale_friction(before.driver.mu_scale)
        self.faults.held.clear()
        self.advance(1)

    def set_time(self, ticks: int) -> None:
        """Set the world's tick that the vehicle reports. Its own script's time is not changed."""
        self.state.epoch = ticks - self.state.ticks
        self.state.outputs.body.t = ticks / self.environment.clock.rate

    def scale_friction(self, scale: float) -> None:
        """Multiply the friction under this vehicle by a factor from now on."""
        driver = self.state.driver
        driver.mu_scale = scale
        if self.spec.driver is None:  # a script's own factor joins it in the kernel
            driver.mu = scale

    def forget_commands(self) -> None:
        """Drop the commands in force. Then a vehicle at rest brakes, and one in motion coasts."""
        if self.spec.driver is None:
            command = self.command
            command.steer_goal = command.steer_rate = command.throttle = command.yaw_rate = 0.0
            command.wheel_brakes = np.zeros(4)
            command.mode = command.by_torque = command.received = command.expires = 0
            command.brake = float(abs(self.state.now.vx) < 0.01)

    def expire_after(self, seconds: float) -> None:
        """Have the vehicle brake if no command comes within this time. With 0, it never does."""
        ticks = math.ceil(seconds * self.environment.clock.rate - 1e-6)
        self.command.expires = self.state.ticks + ticks if ticks else 0

    def crash(self) -> None:
        """Stop the vehicle, and keep it standing until it is reset."""
        stand_still(self.state.now)
        self.state.halted = self.state.halted or CRASHED

    def advance(self, ticks: int, log: Doubles = _NO_LOG) -> None:
        """Move on by some ticks. `log`, if given, gets a row of `signals` for each."""
        self.drive(ticks, 1, log)

    def drive(
        self, legs: int, legs_per_tick: int, log: Doubles = _NO_LOG, trail: Doubles = _NO_LOG
    ) -> None:
        """Move on by some equal parts of a tick. `trail`, if given, gets a `Leg` for each."""
        self.review(failed=self.body(*self.arrays, log, trail, legs, legs_per_tick) < legs)

    def review(self, failed: bool) -> None:
        """Raise if the motion has diverged, and log each new notice of the kernel once."""
        if failed:
            time = (self.state.ticks + self.state.epoch) / self.params.timing.rate
            raise SimulationError(
                f"{self.name}: its motion stopped being finite at t = {time:g} s; "
                "look at what `vdsim check` says of its parts, or try a shorter `step`"
            )
        if not self.defers_notices and (new := self._notices[0] & ~self._logged_notices):
            self._logged_notices |= int(new)
            for text in (text for bit, text in NOTICE_TEXTS.items() if new & bit):
                VEHICLE_LOG.warning("%s %s", self.name, text)

    @property
    def has_timed_out(self) -> bool:
        """Whether it has ever braked because its command had expired."""
        return bool((self._logged_notices | self._notices[0]) & TIMED_OUT)

    def row(self) -> Doubles:
        """Return the present value of each of `signals`, as a view."""
        return self.outputs[: len(self.signals)]
