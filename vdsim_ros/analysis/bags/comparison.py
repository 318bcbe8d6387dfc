"""Recorded states against those of a replay."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.analysis.bags.recording import State
from vdsim_ros.errors import InputError
from vdsim_ros.sim.world import World
from vdsim_ros.topics.slots import VehicleValues


@dataclass(frozen=True)
class SignalDifference:
    """The signal that differs most, at the first tick where any does."""

    t: float
    vehicle: str
    signal: str
    recorded: float
    replayed: float


@cache
def _shared(recorded: tuple[str, ...], replayed: tuple[str, ...]) -> NDArray[np.intp]:
    """Where the signals that both have stand in each."""
    pairs = [(at, replayed.index(name)) for at, name in enumerate(recorded) if name in replayed]
    return np.array(pairs, np.intp).reshape(-1, 2).T


class ReplayComparison:
    """A `tolerance` is absolute for values up to 1, and relative above. 0 asks for equal bits."""

    def __init__(self, tolerance: float = 0.0) -> None:
        if not 0 <= tolerance < math.inf:
            raise InputError(f"--tolerance: expected 0 or more, got {tolerance}")
        self.tolerance, self.count = tolerance, 0
        self.first: SignalDifference | None = None
        self.largest = 0.0
        """In the terms of `tolerance`."""
        self.apart: dict[str, tuple[float, float]] = {}
        """How far each vehicle was from its recorded position: at most, and at the last."""

    def add(self, world: World, state: State) -> None:
        car, seconds = world.car(state.vehicle), world.total_ticks / world.scene.clock.rate
        if len(state.values) == len(car.signals):  # a bag does not name the tire effects' signals
            state = state._replace(signals=car.signals)
        theirs, ours = _shared(state.signals, car.signals)
        recorded = state.values[theirs]
        replayed = (VehicleValues(car)() if state.at_base else car.outputs)[ours]
        self.count += 1
        if recorded.tobytes() == replayed.tobytes():
            if car.name in self.apart:
                self.apart[car.name] = self.apart[car.name][0], 0.0
            return
        errors = np.abs(replayed - recorded) / np.maximum(np.abs(recorded), 1)
        unequal = recorded.view(np.int64) != replayed.view(np.int64)
        errors = np.where(unequal, np.nan_to_num(errors, nan=math.inf), -1)
        worst = int(np.argmax(errors))
        self.largest = max(self.largest, float(errors[worst]))
        if self.first is None and (errors[worst] > self.tolerance or not self.tolerance):
            values = float(recorded[worst]), float(replayed[worst])
            self.first = SignalDifference(seconds, car.name, state.signals[theirs[worst]], *values)
        x = int(np.searchsorted(theirs, state.signals.index("x")))
        metres = math.dist(recorded[x : x + 3], replayed[x : x + 3])
        self.apart[car.name] = max(self.apart.get(car.name, (0.0,))[0], metres), metres
