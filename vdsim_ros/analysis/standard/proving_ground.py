"""One vehicle at one level, driven again and again."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.driving_logs import DRIVING_LOGGERS
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.sim.simulation import Simulation
from vdsim_ros.spec.scene.driver import Driver
from vdsim_ros.spec.scene.keys import Scene, Start
from vdsim_ros.spec.scene.obstacles import ObstaclesSpec

KMH = 1 / 3.6
Log = dict[str, Doubles]

_CAR, _SMALLEST_CAR = 2.7, 1.2  # wheelbases
_OF_TOP_SPEED = 0.8


class Figure(NamedTuple):
    label: str
    unit: str
    """As it is shown. The value itself is in SI units and radians."""
    factor: float = 1.0
    decimals: int = 2


@dataclass
class ProcedureResult:
    """Of one test at one level. A figure that could not be measured is left out."""

    figures: dict[str, float] = field(default_factory=dict)
    curves: dict[str, tuple[Doubles, Doubles]] = field(default_factory=dict)
    """By the title of their chart, in the units that it names."""
    cones: Doubles | None = None
    note: str = ""


class Unmeasurable(Exception):
    """The vehicle cannot do what a test needs."""


@dataclass(frozen=True)
class Test:
    title: str
    run: Callable[["ProvingGround"], ProcedureResult]
    method: Callable[["Conditions"], str]
    figures: Mapping[str, Figure]
    across: str
    """What its charts' x axes show."""
    needs_slip: bool = False


@dataclass(frozen=True)
class Conditions:
    """The same at every level. Small vehicles get the tests to scale, at equal accelerations."""

    scale: float
    top_speed: float
    speed: float
    """Stands for the standards' 100 km/h."""

    @property
    def pace(self) -> float:
        """What times and speeds are scaled by."""
        return math.sqrt(self.scale)

    @property
    def usable_speed(self) -> float:
        return _OF_TOP_SPEED * self.top_speed


@contextmanager
def _mishaps_unspoken() -> Iterator[None]:
    """Hitting cones and tipping over are how the limits are found."""

    def never(record: logging.LogRecord) -> bool:
        return False

    for logger in DRIVING_LOGGERS:
        logger.addFilter(never)
    try:
        yield
    finally:
        for logger in DRIVING_LOGGERS:
            logger.removeFilter(never)


class ProvingGround:
    """`folder` takes the files of tracks and cones."""

    def __init__(self, scene: Scene, level: str, conditions: Conditions, folder: Path) -> None:
        self.level, self.conditions, self.parts = level, conditions, scene.fleet[0].parts
        self._scene, self._folder, self._files = scene, folder, 0
        self._terrain = Terrain(scene.terrain)

    def file(self, header: str, rows: Doubles, row: str = "%.17g,%.17g") -> Path:
        self._files += 1
        path = self._folder / f"{self._files}.csv"
        np.savetxt(path, rows, row, header=header, comments="")
        return path

    def drive(
        self,
        seconds: float,
        start: float,
        *,
        rate: float = 200.0,
        track: Path | None = None,
        cones: Path | None = None,
        until: Callable[[Mapping[str, float]], bool] | None = None,
        command: Mapping[str, float] | None = None,
        **driver: Any,
    ) -> Log:
        """From a `start` speed, with the keys of a driver or else with one `command`."""
        spec = replace(
            self._scene.fleet[0],
            level=self.level,
            start=Start.model_construct(speed=start),
            track=track,
            driver=None if command else Driver.model_construct(**driver),
        )
        clock = self._scene.clock.model_copy(update={"rate": rate})
        scene = replace(
            self._scene, fleet=(spec,), clock=clock, obstacles=ObstaclesSpec(cones=cones), notes=()
        )
        with _mishaps_unspoken():
            simulation, pieces = Simulation(scene, terrain=self._terrain), []
            simulation.command(spec.name, **(command or {}))  # type: ignore[arg-type]
            pieces.append(simulation.cars[spec.name].row()[None].copy())
            stride = self.conditions.pace if until else seconds
            for _ in range(math.ceil(seconds / stride)):
                pieces += [each[spec.name] for each in simulation.record(stride)][1:]
                if until and until(simulation.state(spec.name)):
                    break
        return dict(zip(simulation.cars[spec.name].signals, np.vstack(pieces).T, strict=True))

    def step_steer(self, speed: float, steer: float, rate: float = 200.0) -> Log:
        pace = self.conditions.pace
        table = [[0.5 * pace, 0.0], [0.6 * pace, steer]]
        return self.drive(6 * pace, speed, rate=rate, speed=speed, steer=table)

    def steer_for(self, speed: float, lateral: float) -> float:
        """The angle at which it settles to a lateral acceleration."""
        lock = self.parts.steering.max_angle
        steer = min(math.atan(self.parts.chassis.wheelbase * lateral / speed**2) / 3, lock)
        before = (0.0, 0.0)
        for _ in range(8):
            log = self.step_steer(speed, steer)
            last = log["cg_ay"][-len(log["t"]) // 6 :]
            found = float(last.mean())
            if abs(found / lateral - 1) < 0.002 and np.ptp(last) < 0.02 * lateral:
                return steer
            if not (found - before[1]) * (steer - before[0]) > 0:
                break
            slope, before = (found - before[1]) / (steer - before[0]), (steer, found)
            steer = min(max(steer + (lateral - found) / slope, steer / 4), lock)
        raise Unmeasurable(f"it does not settle at {lateral:.2g} m/s² and {speed / KMH:.3g} km/h")


def conditions_for(scene: Scene, speed: float | None, folder: Path) -> Conditions:
    wheelbase = scene.fleet[0].parts.chassis.wheelbase
    scale = wheelbase / _CAR if wheelbase < _SMALLEST_CAR else 1.0
    ground = ProvingGround(scene, "K", Conditions(scale, math.inf, math.inf), folder)
    top = float(ground.drive(90, 0.0, rate=10, throttle=1.0)["vx"].max())
    if top < 0.1:
        raise InputError(f"{scene.fleet[0].where}: the vehicle does not move at full throttle")
    if speed is not None and not 0.1 <= speed <= top:
        raise InputError(f"--speed: expected 0.1 m/s to its top speed of {top:.3g}, got {speed:g}")
    usual = min(100 * math.sqrt(scale), _OF_TOP_SPEED * top / KMH)
    return Conditions(scale, top, speed or float(f"{usual:.2g}") * KMH)


def crossing(x: Doubles, values: Doubles, level: float) -> float:
    """The `x` at which the values first reach a level from below; NaN if they never do."""
    if not (reached := values >= level).any():
        return math.nan
    at = int(reached.argmax())
    return float(np.interp(level, values[at - 1 : at + 1], x[at - 1 : at + 1]) if at else x[0])
