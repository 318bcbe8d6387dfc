"""Many vehicles that ignore each other, commanded and observed through arrays."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.state import VehicleState
from vdsim_ros.sim.batching import state_rows
from vdsim_ros.sim.batching.arguments import (
    COMMAND_FIELDS,
    checked_commands,
    checked_seeds,
    checked_signals,
    chosen_rows,
    command_columns,
    one_for_each,
    ticks_in,
    values_by_row,
)
from vdsim_ros.sim.batching.rows import BatchRows
from vdsim_ros.sim.batching.sensing import UNSEEDED, BatchSensors
from vdsim_ros.sim.batching.variant import RowVariant
from vdsim_ros.sim.environment.track import Track
from vdsim_ros.sim.simulation import Simulation
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.signals import offset_of
from vdsim_ros.sim.world import World
from vdsim_ros.spec.scene.changing import changed_vehicle
from vdsim_ros.spec.scene.keys import Scene, VehicleSpec
from vdsim_ros.spec.scene.options import Options
from vdsim_ros.spec.scene.resolve import SceneLike, load_scene

_log = logging.getLogger(__name__)
MOST_VEHICLES = 1_000_000
_STATE = VehicleState()
_STEPS_PER_SEARCH = 500_000  # bounds the memory that the legs take
_FASTEST = 200  # m/s and rad/s
_COLLISION = _STATE.outputs.base + offset_of("body.collision")


class Batch:
    """`count` vehicles, which repeat the scene's fleet. Each is a row of every array.

    A step lasts `period` seconds, by default one tick. The first few collisions are logged as
    warnings, unless `log_collisions` is false. The other keywords are `Simulation`'s.
    """

    def __init__(
        self,
        scene: SceneLike | Scene,
        count: int | None = None,
        *,
        commands: Sequence[str] = ("steer", "throttle", "brake"),
        signals: Sequence[str] | None = None,
        period: float | None = None,
        threads: int = 1,
        level: str | None = None,
        lugre: bool | None = None,
        settings: Mapping[str, Any] | None = None,
        log_collisions: bool = True,
    ) -> None:
        options = Options(None, level, lugre, settings or {})
        if isinstance(scene, Scene) and options != Options():
            raise InputError("a scene that is loaded already takes no level, lugre or settings")
        resolved = scene if isinstance(scene, Scene) else load_scene(scene, options)
        if resolved.scenario:
            raise InputError(f"{resolved.name}: a Batch cannot play a scenario; use a Simulation")
        if resolved.actors or resolved.events:
            raise InputError(
                f"{resolved.name}: a Batch has no actors or events, since its vehicles ignore each "
                "other; take them out with settings={'actors': [], 'events': []}"
            )
        self._world: World = Simulation(replace(resolved, traffic=False), threads=threads)
        self._world.can_end, self._world.hits.wanted = False, log_collisions
        models = list(self._world.cars.values())
        count = len(models) if count is None else count
        if not isinstance(count, int | np.integer) or not 1 <= count <= MOST_VEHICLES:
            raise InputError(f"count: expected 1 to {MOST_VEHICLES:,} vehicles, got {count!r}")
        self.commands = checked_commands(commands)
        self.signals = checked_signals(signals, models)
        self._ticks = ticks_in(period, resolved.clock.rate)
        self.period = self._ticks / resolved.clock.rate

        kinds = [kind for kind in self.commands for _ in range(COMMAND_FIELDS[kind][1])]
        self._gears = [index for index, kind in enumerate(kinds) if kind == "gear"]
        self._inputs = np.array(
            [index for kind in self.commands for index in command_columns(kind)], int
        )
        self._outputs = _STATE.outputs.base + np.array(
            [*map(models[0].signals.index, self.signals)], int
        )
        self._warned: set[str] = set()
        fleet = [RowVariant(car, self.commands) for car in models]
        self._rows = BatchRows(self._world, fleet, int(count), "collision" in self.signals)
        self._sensors = BatchSensors(self._rows)
        self.write_scan_shares = self._sensors.write_shares
        self.low, self.high = self._rows.low, self._rows.high
        """The bounds to which commands are clamped."""

    def __len__(self) -> int:
        return len(self._rows.cars)

    @property
    def _states(self) -> Doubles:
        return self._rows.states

    @property
    def halted(self) -> NDArray[np.bool_]:
        """Which vehicles have stopped for good: tipped over, fallen, or by `on_collision`."""
        return state_rows.halted(self._states)

    @property
    def stations(self) -> Doubles:
        """Each vehicle's distance in m from the first point of its track, along it, not wrapped."""
        return self._states[:, state_rows.STATION].copy()

    @property
    def tracks(self) -> list[Track | None]:
        """Each row's track."""
        return [car.track for car in self._rows.cars]

    @property
    def vehicles(self) -> list[VehicleSpec]:
        """Each row's resolved vehicle, whose `parts` hold its values."""
        return [car.spec for car in self._rows.cars]

    def observe(self) -> Doubles:
        """Return the present `signals` of each vehicle."""
        signals: Doubles = self._states.take(self._outputs, axis=1)
        return signals

    def step(self, commands: ArrayLike) -> Doubles:
        """Drive for one period with a row of `commands` for each vehicle, or one row for all."""
        self._advance(self._clamped(commands, steps=False))
        return self.observe()

    def rollout(self, commands: ArrayLike) -> Doubles:
        """Call `step` for each entry of the first axis, and return steps x vehicles x signals."""
        plan = self._clamped(commands, steps=True)
        seen = np.empty((len(plan), len(self), len(self.signals)))
        for values, rows in zip(plan, seen, strict=True):
            self._advance(values)
            rows[:] = self.observe()
        return seen

    def reset(self, which: ArrayLike | None = None, **start: Any) -> Doubles:
        """Put the vehicles of a mask or of a list of indices at their start, at their own time 0.

        `mu`, the keys of a fleet entry's `start`, and the parts' `values` by `slot.key` each take a
        value, or one for each of those vehicles. `seed` takes one for each, or the first of
        consecutive seeds. All of these hold until a vehicle's next reset.
        """
        chosen = chosen_rows(which, len(self))
        values, seed = start.pop("values", None), start.pop("seed", None)
        columns = {key: one_for_each(key, each, len(chosen)) for key, each in start.items()}
        seeds = UNSEEDED if seed is None else checked_seeds(seed, len(chosen))
        if values is None and not start:
            self._rows.restart(chosen)
        else:
            variants = self._rows.bases(chosen)
            if values is not None:
                variants = self._changed(variants, values_by_row(values, len(chosen)))
            self._rows.restart_as(chosen, variants, columns)
        self._sensors.seed(chosen, seeds)
        if start or values:
            self._world.observe_traffic()
        return self.observe()

    def change(
        self,
        values: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        which: ArrayLike | None = None,
    ) -> Doubles:
        """Give vehicles' parts new values by `slot.key`, and put those vehicles at their start.

        `values` holds for all of them, or is a list with one mapping for each.
        """
        chosen = chosen_rows(which, len(self))
        each = list(values) if isinstance(values, Sequence) else [values] * len(chosen)
        if len(each) != len(chosen) or not all(isinstance(one, Mapping) for one in each):
            raise InputError(f"change: expected values by key, or a list of {len(chosen)} such")
        self._rows.rebase(chosen, self._changed(self._rows.bases(chosen), each))
        self._sensors.seed(chosen, UNSEEDED)
        self._world.observe_traffic()
        return self.observe()

    def _changed(
        self, bases: list[RowVariant], changes: Sequence[Mapping[str, Any]]
    ) -> list[RowVariant]:
        """Return each base with its own new values. Those that are alike are built only once."""
        kinds = [(base, _identity(values)) for base, values in zip(bases, changes, strict=True)]
        made = {
            kind: self._changed_variant(kind[0], values) if values else kind[0]
            for kind, values in dict(zip(kinds, changes, strict=True)).items()
        }
        return [made[kind] for kind in kinds]

    def _changed_variant(self, base: RowVariant, values: Mapping[str, Any]) -> RowVariant:
        spec, notes = changed_vehicle(self._world.scene, base.car.spec, values)
        for note in (note for note in notes if note not in self._warned):
            self._warned.add(note)
            _log.warning("%s", note)
        car = Car(spec, self._world.environment)
        if car.signals != base.car.signals:
            raise InputError("change: these values would give the vehicle other signals")
        car.reset()
        return RowVariant(car, self.commands)

    def set_motion(
        self,
        speed: ArrayLike,
        vy: ArrayLike = 0.0,
        yaw_rate: ArrayLike = 0.0,
        commands: ArrayLike | None = None,
        gear: ArrayLike = 0,
    ) -> Doubles:
        """Give every vehicle this motion where it stands, with its wheels and tires to match.

        Its actuators and its gear go on as they are. With `commands`, they are instead as if those
        had long been in force. A `gear` above 0 is then engaged, and the gearbox shifts on from it.
        """
        *motion, gears = self._finite_columns(
            "set_motion", speed=speed, vy=vy, yaw_rate=yaw_rate, gear=gear
        )
        counts = self._rows.gear_counts
        if np.any((gears % 1 != 0) | (gears < 0) | (gears > counts)):
            raise InputError("set_motion: gear: expected one of the vehicle's forward gears, or 0")
        if commands is not None:
            self._states[:, self._inputs] = self._clamped(commands, steps=False)
        state_rows.respawn_moving(self._states, motion, commands is None)
        nothing = np.empty((len(self), 0, 0))
        self._world.stepper.drive(1, 1, nothing, nothing)  # spawning takes the place of this tick
        state_rows.engage(self._states, gears)
        return self.observe()

    def impose_speed(self, speed: ArrayLike) -> Doubles:
        """Set every vehicle's `vx` and leave its tires' slide as it is. Return by how much it rose.

        The signals show it after the next step.
        """
        (speeds,) = self._finite_columns("impose_speed", speed=speed)
        return state_rows.impose_speed(self._states, speeds, self._rows.radii)

    def _finite_columns(self, call: str, **values: ArrayLike) -> list[Doubles]:
        """Return each value as an array with an entry for every vehicle."""
        if self._rows.as_gym.any():
            raise InputError(f"{call}: the F1TENTH gym's equations keep their own motion; use L2")
        try:
            columns = [
                np.broadcast_to(np.asarray(each, float), len(self)) for each in values.values()
            ]
        except (TypeError, ValueError):
            raise InputError(f"{call}: expected a number, or one for each of {len(self)}") from None
        for name, column in zip(values, columns, strict=True):
            if not np.abs(column).max() <= _FASTEST:
                raise InputError(f"{call}: {name}: expected numbers from {-_FASTEST} to {_FASTEST}")
        return columns

    def copy_from(self, sim: Simulation, name: str, which: ArrayLike | None = None) -> Doubles:
        """Give vehicles the whole state of one in a simulation, to try commands from there."""
        source, chosen = sim.car(name), chosen_rows(which, len(self))
        for variant in {self._rows.variants[row] for row in chosen.tolist()}:
            if not variant.car.is_like(source):
                raise InputError(
                    f"{name} differs from the batch's {variant.car.name} "
                    "in its parts, level, timing, driver, track or cones"
                )
        if len(chosen):
            first = self._rows.cars[chosen[0]]
            first.memory[:] = source.memory
            self._rows.variants[chosen[0]].prepare_commands(first)
            self._states[chosen] = self._states[chosen[0]]
            self._world.observe_traffic()
        return self.observe()

    def sense(self, topic: str, which: ArrayLike | None = None) -> Doubles:
        """Return what each vehicle's sensor with this topic measures now, without latency."""
        return self._sensors.read(topic, chosen_rows(which, len(self)))

    def _clamped(self, commands: ArrayLike, steps: bool) -> Doubles:
        """Return checked commands within their bounds. With `steps` they have an axis of time."""
        try:
            values = np.asarray(commands, dtype=float)
        except (TypeError, ValueError):
            raise InputError("commands: expected an array of numbers") from None
        if values.shape[steps:] not in (self.low.shape, self.low.shape[1:]):
            shape = f"({'steps, ' * steps}{len(self)}, {self.low.shape[1]})"
            raise InputError(
                f"commands: expected the shape {shape} for {', '.join(self.commands)}, "
                f"got {values.shape}"
            )
        if np.isnan(values).any():
            raise InputError(f"commands: NaN at {np.argwhere(np.isnan(values))[0].tolist()}")
        shared = steps and values.ndim == 2
        clamped: Doubles = np.clip(values[:, None] if shared else values, self.low, self.high)
        for column in self._gears:
            clamped[..., column] = np.rint(clamped[..., column]) + 0.0
        return clamped

    def _advance(self, values: Doubles) -> None:
        self._states[:, self._inputs] = values
        world, collisions = self._world, self._world.collisions
        if not collisions.possible:
            world.move(self._ticks, 0)
            return
        stride = 1 if collisions.may_react else max(_STEPS_PER_SEARCH // world.steps_per_tick, 1)
        collisions.collided[:] = False
        for done in range(0, self._ticks, stride):
            world.move(min(stride, self._ticks - done), 0)
        self._states[collisions.collided, _COLLISION] = 1.0


def _identity(values: Mapping[str, Any]) -> object:
    """Return what two mappings have in common only if they give a vehicle the same values."""
    is_simple = all(type(each) in (bool, int, float, str) for each in values.values())
    return repr(dict(values)) if is_simple else id(values)
