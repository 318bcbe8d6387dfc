"""The cost of a set of parameters on one line, and its minimum."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vdsim_ros.analysis.laps.parameters import Parameter
from vdsim_ros.analysis.laps.simulate import LEVEL
from vdsim_ros.analysis.laps.traces import LapTrace, Tracer, find_events, rms
from vdsim_ros.errors import InputError, unknown
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.physics.params import VehicleParams
from vdsim_ros.sim.vehicle.lap_solver import Road, solve_lap
from vdsim_ros.sim.vehicle.packing.parts import packed_parts
from vdsim_ros.spec.vehicle.parts import Parts

_CORNER = 1e-3  # the tip of each |error| is rounded over this, so that it has a slope
_SPARE, _WALL = 0.002, 30.0  # g: a margin at top speed, and the weight of falling short of it


class Weights(NamedTuple):
    speed: float = 1.0
    acceleration: float = 0.1
    time: float = 0.5
    events: float = 0.02
    baseline: float = 0.001


def parse_weights(texts: Iterable[str]) -> Weights:
    weights = {}
    for text in texts:
        name, _, value = (each.strip() for each in text.partition("="))
        if name not in Weights._fields:
            raise InputError(f"--weight {text}: {unknown('weight', name, Weights._fields)}")
        try:
            weights[name] = float(value)
        except ValueError:
            weights[name] = math.nan
        if not 0 <= weights[name] <= 1e6:
            raise InputError(f"--weight {text}: expected a number from 0 to 1e6, as in {name}=0.5")
    if not any((chosen := Weights(**weights))[:-1]):
        raise InputError("--weight: with all of them 0, there is nothing to fit")
    return chosen


@dataclass(frozen=True)
class Minimum:
    x: Doubles
    cost: float
    iterations: int
    converged: bool


def spare_acceleration(vehicle: VehicleParams, speed: float) -> float:
    """What the engine has left over drag and rolling resistance, on a level straight."""
    straight = Road(np.array([0.0, 0.1]), np.zeros(2), closed=False)
    first, last = solve_lap(vehicle, straight, start_speed=speed).speed
    return float(last**2 - first**2) / 0.2


def _rooted(errors: Doubles, weight: float) -> Doubles:
    """Residuals whose squares sum to `weight` times the RMS error, for a least-squares solver."""
    return errors * math.sqrt(weight / errors.size / math.hypot(rms(errors), _CORNER))


class Objective:
    """`x` holds each parameter's change from its baseline, over its `size`."""

    def __init__(
        self,
        parts: Parts,
        parameters: list[Parameter],
        weights: Weights,
        tracer: Tracer,
        laps: list[LapTrace],
    ) -> None:
        self._parts, self.parameters, self._weights = parts, parameters, weights
        self.tracer, self.laps, self.events = tracer, laps, find_events(laps, tracer.step)
        self.mean_speed = np.mean([lap.speed for lap in laps], axis=0)
        self.top_speed = float(self.mean_speed.max())
        self._usual_speed = float(self.mean_speed.mean())
        self._usual_acceleration = rms(np.array([[lap.forward, lap.left] for lap in laps]))
        self._baseline, self._size, low, high = np.array(
            [[each.baseline, each.size, each.low, each.high] for each in parameters]
        ).T
        self.low, self.high = ((each - self._baseline) / self._size for each in (low, high))

    def values(self, x: Doubles) -> Doubles:
        values: Doubles = self._baseline + x * self._size
        return values

    def parts(self, x: Doubles) -> Parts:
        parts = self._parts
        for parameter, value in zip(self.parameters, self.values(x).tolist(), strict=True):
            parts = parameter.applied(parts, value)
        return parts

    def vehicle(self, x: Doubles) -> VehicleParams:
        return packed_parts(self.parts(x), LEVEL)

    def model(self, vehicle: VehicleParams) -> LapTrace:
        return self.tracer.modelled(solve_lap(vehicle, self.tracer.line.road))

    def errors(self, model: LapTrace, lap: LapTrace) -> list[Doubles]:
        """One lap's part of the cost."""
        weights, speed = self._weights, (model.speed - lap.speed) / self._usual_speed
        acceleration = np.concatenate([model.forward - lap.forward, model.left - lap.left])
        return [
            _rooted(speed, weights.speed),
            _rooted(acceleration / self._usual_acceleration, weights.acceleration),
            _rooted(np.array([model.time / lap.time - 1]), weights.time),
            *(_rooted(speed[window], weights.events) for _, window in self.events),
        ]

    def residuals(self, x: Doubles) -> Doubles:
        vehicle = self.vehicle(x)
        model, spare = self.model(vehicle), spare_acceleration(vehicle, self.top_speed) / GRAVITY
        short = _WALL * max(_SPARE - spare, 0.0) if spare else 0.0  # 0 at the rev limit
        errors = [each for lap in self.laps for each in self.errors(model, lap)]
        return np.concatenate([*errors, math.sqrt(self._weights.baseline) * x, [short]])

    def cost(self, x: Doubles) -> float:
        return float(np.square(self.residuals(x)).sum())

    def rough_start(self) -> Doubles:
        """A scan of each parameter in turn, since one that limits nowhere yet has no slope."""
        x: Doubles = np.clip(0.0, self.low, self.high)
        for at in [*range(len(x))] * 2:
            steps = np.array([0, -0.1, 0.1, -0.25, 0.3, -0.45, -0.6, 0.8]) * max(1 + x[at], 0.25)
            trials = np.clip(x + np.outer(steps, np.arange(len(x)) == at), self.low, self.high)
            x = min(trials, key=self.cost)
        return x

    def minimum(self, start: Doubles, tolerance: float, iterations: int) -> Minimum:
        """Ends when a step lowers the cost by less than the share `tolerance`."""
        from scipy.optimize import least_squares

        # The solver's steps are shares of the unknowns, so those must not be near 0.
        shift = 1 - np.minimum(self.low, 0)
        found = least_squares(
            lambda shifted: self.residuals(shifted - shift),
            start + shift,
            bounds=(self.low + shift, self.high + shift),
            diff_step=1e-3,
            ftol=tolerance,
            xtol=1e-5,
            max_nfev=iterations + 1,
        )
        x = np.clip(found.x - shift, self.low, self.high)
        return Minimum(x, 2 * float(found.cost), found.nfev - 1, found.status > 0)
