"""The Python interface to a scene: command its vehicles, advance it, and read their state."""

import hashlib
import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.output_records import Signals
from vdsim_ros.sim.actions import (
    Delete,
    GiveCommand,
    Reset,
    ScaleFriction,
    Spawn,
    Teleport,
    checked_friction,
)
from vdsim_ros.sim.collisions import Hit
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.sim.faults.fleet_faults import SavedFaults
from vdsim_ros.sim.faults.sensors import arriving_reading
from vdsim_ros.sim.linear.linearization import linearize
from vdsim_ros.sim.linear.model import LinearModel
from vdsim_ros.sim.scenario.event_actions import SpawnActor, action_of
from vdsim_ros.sim.scenario.scenario import SavedScenario
from vdsim_ros.sim.sensors.model import SensorModel
from vdsim_ros.sim.traffic.actor_set import ALWAYS_REPORTED
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.halts import Halt
from vdsim_ros.sim.warning_throttle import WarningThrottle
from vdsim_ros.sim.world import World
from vdsim_ros.spec.core.keys import validate
from vdsim_ros.spec.core.source import Source, from_python
from vdsim_ros.spec.scene.actors import load_actor
from vdsim_ros.spec.scene.changing import changed_vehicle
from vdsim_ros.spec.scene.events import Do
from vdsim_ros.spec.scene.export import entry_of
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.spec.scene.resolve import SceneLike, load_scene

_log = logging.getLogger(__name__)
_STEPS_PER_CHUNK = 100_000  # between returns to Python, which is when Ctrl-C takes effect
_UNLOGGED_STEPS_PER_CHUNK = 500_000


@dataclass(frozen=True)
class Snapshot:
    """The whole state of a simulation, for `Simulation.restore`. It can be pickled."""

    ticks: int
    leftover: float
    memories: dict[str, Doubles]
    fingerprint: str
    mu_scale: float = 1.0
    hits: tuple[Hit, ...] = ()
    ended: Hit | None = None
    past_halts: tuple[Halt, ...] = ()
    scenario: SavedScenario | None = None
    scenario_mu: float = 1.0
    faults: SavedFaults | None = None


class Simulation(World):
    """A fleet on its terrain, from a built-in scene's name, a path or a dict.

    `level`, `lugre`, `duration` and `settings` act as the flags of `vdsim run` do. The vehicles
    are shared out among `threads`, which changes no result.
    """

    def __init__(
        self,
        scene: SceneLike | Scene,
        *,
        level: str | None = None,
        lugre: bool | None = None,
        duration: float | None = None,
        settings: Mapping[str, Any] | None = None,
        terrain: Terrain | None = None,
        threads: int = 1,
    ) -> None:
        if not isinstance(scene, Scene):
            scene = load_scene(scene, Options(duration, level, lugre, settings or {}))
        for note in scene.notes:
            _log.warning("%s", note)
        super().__init__(Environment(scene, terrain), threads)
        self._leftover = 0.0  # the part of a tick that `advance` has been asked for, but not taken
        self._warnings = WarningThrottle()
        self._own_fleet = {spec.name: spec for spec in scene.fleet}  # with what `change` has set
        self._sensor_models: dict[tuple[str, str], SensorModel] = {}

    @property
    def names(self) -> list[str]:
        """The vehicles' names."""
        return list(self.cars)

    @property
    def fired(self) -> dict[str, tuple[float, ...]]:
        """The times at which each event has fired, by its name."""
        return self.scenario.storyboard.fired

    def reset(self) -> None:
        """Return to the scene's own fleet and actors at time 0, with no command or fault."""
        for name in self.actors.spawned:
            self.delete(name)
        own = self._own_fleet
        for name in [name for name, car in self.cars.items() if car.spec != own.get(name)]:
            self.delete(name)
        for spec in (spec for name, spec in own.items() if name not in self.cars):
            self.apply(Spawn(spec.name, entry_of(spec)))
        self.replace_fleet([self.cars[name] for name in own])
        self.hits.clear()
        self.set_mu_scale(1.0)
        self.apply(Reset(time=True, state=True))
        self.faults.restore(None)
        self._leftover, self._past_halts = 0.0, []

    def command(
        self,
        name: str,
        *,
        steer: float | None = None,
        throttle: float | None = None,
        brake: float | None = None,
        gear: int | None = None,
        wheel_torques: Sequence[float] | None = None,
        speed: float | None = None,
        yaw_rate: float | None = None,
        wheel_brakes: Sequence[float] | None = None,
        acceleration: float | None = None,
    ) -> None:
        """Command a vehicle. Each value holds until it is given again.

        A NaN is dropped, and a value beyond its bounds is clamped, each with a warning.
        """
        self.car(name)
        given = {"steer": steer, "throttle": throttle, "brake": brake, "gear": gear, "speed": speed}
        given |= {"yaw_rate": yaw_rate, "acceleration": acceleration}
        commands = {kind: [float(value)] for kind, value in given.items() if value is not None}
        for kind, torques in {"wheel_torques": wheel_torques, "wheel_brakes": wheel_brakes}.items():
            if torques is not None:
                commands[kind] = [float(each) for each in torques]
        for kind, values in commands.items():
            problem = self.apply(GiveCommand(name, kind, values))
            if problem and self._warnings.allows((name, kind)):
                _log.warning("%s: %s", name, problem)

    def teleport(
        self,
        name: str,
        x: float,
        y: float,
        yaw: float = 0.0,
        speed: float = 0.0,
        vy: float | None = None,
        yaw_rate: float | None = None,
        steer: float | None = None,
    ) -> None:
        """Put a vehicle on the ground there, with no command in force but `steer`, or an actor."""
        turning = {"vy": vy, "yaw_rate": yaw_rate, "steer": steer}
        start = {"x": x, "y": y, "yaw": yaw, "speed": speed}
        start |= {key: value for key, value in turning.items() if value is not None}
        if name in self.actors:
            self.do(name, teleport=start)
        else:
            self.apply(Teleport(name, start))

    def change(self, name: str, values: Mapping[str, Any]) -> None:
        """Give a vehicle's parts new values by `slot.key`, and put it back at its start.

        The scene is not loaded again. The values also hold after a `reset`.
        """
        spec, notes = changed_vehicle(self.scene, self.car(name).spec, values)
        for note in notes:
            _log.warning("%s", note)
        self.install(Car(spec, self.environment))
        if name in self._own_fleet:
            self._own_fleet[name] = spec

    def do(self, who: str | None = None, **keys: Any) -> None:
        """Take an action now, given by the keys of an event's `do`."""
        self.apply(action_of(validate(Do, from_python({"who": who, **keys}, Source(None, "do")))))

    def spawn_actor(self, entry: Mapping[str, Any]) -> None:
        """Add an actor, given as an entry of `actors`."""
        spec = load_actor(from_python(entry, Source(None, "actor")))
        self.apply(SpawnActor(spec.name, spec.plain()))

    def set_mu_scale(self, scale: float) -> None:
        """Scale all friction from now on."""
        self.apply(ScaleFriction(checked_friction(scale, "mu_scale")))

    def spawn(self, entry: Mapping[str, Any]) -> None:
        """Add a vehicle, given as an entry of `fleet`."""
        if entry.get("name") in self.cars:
            raise InputError(f"there is a vehicle named {entry['name']} already")
        self.apply(Spawn(str(entry.get("name")), entry))

    def delete(self, name: str) -> None:
        """Remove a vehicle or an actor."""
        if name in self.actors:
            self.do(name, delete=True)
        else:
            self.apply(Delete(name))
            self._sensor_models.clear()

    def advance(self, seconds: float) -> None:
        """Move on by whole ticks; what is left of `seconds` counts toward the next call."""
        for _ in self._move(seconds, 0):
            pass

    def record(self, seconds: float) -> Iterator[dict[str, Doubles]]:
        """Advance in pieces, and yield each vehicle's rows of signals: now, and at each tick."""
        yield {car.name: np.array([car.row()]) for car in self.active}
        width = max((len(car.signals) for car in self.active), default=Signals.SIZE)
        for logs in self._move(seconds, width):
            yield {
                car.name: rows[:, : len(car.signals)]
                for car, rows in zip(self.active, logs, strict=True)
            }

    def state(self, name: str) -> dict[str, float]:
        """Return the present value of every signal of a vehicle or an actor."""
        if name in self.actors:
            row = self.actors.signals[self.actors.row(name)].tolist()
            return {"t": self.time, **dict(zip(ALWAYS_REPORTED, row, strict=False))}
        car = self.car(name)
        return dict(zip(car.signals, car.row().tolist(), strict=True))

    def sense(self, name: str, topic: str) -> Doubles | None:
        """Return what the sensor with this topic measures now, without its latency.

        Its faults act on that. The result is None if one has lost the reading or holds it back.
        """
        car = self.car(name)
        model = self._sensor_models.get((name, topic))
        if model is None or model.car is not car:
            model = self._sensor_models[name, topic] = SensorModel(car, car.sensor(topic))
        return arriving_reading(model, self.ticks, self.objects)

    def linearize(
        self, name: str, inputs: Sequence[str] | None = None, outputs: Sequence[str] | None = None
    ) -> LinearModel:
        """Return a vehicle's linear model about its present motion. This changes nothing.

        `inputs` are some of steer, throttle and brake. `outputs` are signals or states.
        """
        return linearize(self.car(name), inputs, outputs)

    def snapshot(self) -> Snapshot:
        """Return a copy of the whole state."""
        for car in self.cars.values():
            car.check_copyable()
        memories = {name: car.memory.copy() for name, car in self.cars.items()}
        rest = self._fingerprint(), self.mu_scale, tuple(self.hits), self.ended
        scenario = self.scenario.saved(), self.scenario_mu, self.faults.saved()
        return Snapshot(
            self.ticks, self._leftover, memories, *rest, tuple(self._past_halts), *scenario
        )

    def restore(self, snapshot: Snapshot) -> None:
        """Return to a snapshot, which must be of the same scene and fleet."""
        if not isinstance(snapshot, Snapshot) or snapshot.fingerprint != self._fingerprint():
            raise InputError("expected a snapshot of this very scene, not of another fleet")
        self.ticks, self._leftover = snapshot.ticks, snapshot.leftover
        self.mu_scale, self.hits[:], self.ended = snapshot.mu_scale, snapshot.hits, snapshot.ended
        self._past_halts = list(snapshot.past_halts)
        for name, car in self.cars.items():
            car.memory[:] = snapshot.memories[name]
        self.scenario_mu = snapshot.scenario_mu
        self.faults.restore(snapshot.faults)
        if snapshot.scenario:
            had_traffic = self.scenario.in_use
            self.scenario.restore(snapshot.scenario)
            if self.scenario.player:
                self.scenario.player.recall_tracks(self.cars)
            if self.scenario.in_use != had_traffic or self.scenario.player:
                self.fleet_changed()
        self.collisions.recall()
        self.observe_traffic()

    def _fingerprint(self) -> str:
        """Return a hash of all constants, since a state holds indices into their tables."""
        digests = [self.environment.digest, *(car.digest for car in self.cars.values())]
        return hashlib.sha256(b"".join(digests)).hexdigest()

    def _move(self, seconds: float, width: int) -> Iterator[Doubles]:
        """Advance in pieces, and yield the logs that `World.move` returns for each."""
        if not 0 <= seconds < math.inf:
            raise InputError(f"expected a time of at least 0 s to advance by, got {seconds}")
        wanted = self._leftover + seconds * self.scene.clock.rate
        left = whole_ticks(wanted)
        self._leftover = wanted - left
        steps = _STEPS_PER_CHUNK if width or self.collisions.possible else _UNLOGGED_STEPS_PER_CHUNK
        while left > 0 and not self.over:
            before = self.ticks
            # An FMU is slow, and cannot be undone to the tick of a collision.
            most = 1 if self.stepper.on_fmu else max(steps // self.steps_per_tick, 1)
            logs = self.move(min(left, most), width)
            left -= self.ticks - before
            yield logs


def whole_ticks(ticks: float) -> int:
    """Round down, forgiving the rounding in a product such as 0.29 s · 200 Hz."""
    return math.floor(ticks + 1e-6)
