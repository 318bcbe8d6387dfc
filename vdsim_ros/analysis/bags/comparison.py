"""Compare the states in a bag with those of its replay."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.analysis.bags.recording import State
from vdsim_ros.errors import InputError
from vdsim_ros.runs.journal import ACTOR_ROW
from vdsim_ros.sim.vehicle.signals import OF_ELECTRIC
from vdsim_ros.sim.world import World
from vdsim_ros.topics.slots import VehicleValues


@dataclass(frozen=True)
class SignalDifference:
    """The signal that differs most, at the first time `t` (s) at which any does."""

    t: float
    vehicle: str
    signal: str
    recorded: float
    replayed: float


@cache
def _shared(recorded: tuple[str, ...], replayed: tuple[str, ...]) -> NDArray[np.intp]:
    """Return two rows of indices: where the signals that both have stand in each."""
    pairs = [
        (index, replayed.index(name)) for index, name in enumerate(recorded) if name in replayed
    ]
    return np.array(pairs, np.intp).reshape(-1, 2).T


@cache
def _row_lengths(signals: tuple[str, ...]) -> tuple[int, int]:
    """Return the length of a whole row, and that of one from before the chassis had signals."""
    return len(signals), sum(name not in OF_ELECTRIC for name in signals)


class ReplayComparison:
    """The differences between recorded and replayed states, gathered tick by tick.

    `tolerance` is absolute for values up to 1, and relative above. At 0, the bits must be equal.
    """

    def __init__(self, tolerance: float = 0.0) -> None:
        if not 0 <= tolerance < math.inf:
            raise InputError(f"--tolerance: expected 0 or more, got {tolerance}")
        self.tolerance = tolerance
        self.count = 0
        """The number of states that were compared."""
        self.names: set[str] = set()
        """The vehicles and actors whose states those were."""
        self.first: SignalDifference | None = None
        self.largest = 0.0
        """The largest difference so far, measured as `tolerance` is."""
        self.apart: dict[str, tuple[float, float]] = {}
        """Each vehicle's distance (m) from its recorded position: the largest and the latest."""

    @property
    def passed(self) -> bool:
        """Whether any state was compared, and none differed."""
        return self.count > 0 and self.first is None

    def add(self, world: World, state: State) -> None:
        """Compare a recorded state with that vehicle's or actor's present state in the world."""
        name, seconds = state.vehicle, world.total_ticks / world.scene.clock.rate
        self.count += 1
        self.names.add(name)
        if name in world.actors and state.signals == ACTOR_ROW:
            signals, values = ACTOR_ROW, world.actors.signals[world.actors.row(name)]
        elif name in world.actors.known and state.signals == ACTOR_ROW:
            self.first = self.first or SignalDifference(seconds, name, "presence", 1.0, 0.0)
            return
        else:
            car = world.car(name)
            signals, values = car.signals, VehicleValues(car)() if state.at_base else car.outputs
        if not state.at_base and len(state.values) in _row_lengths(signals):
            # A bag names only the first signals, so a whole row takes the car's names.
            state = state._replace(signals=signals[: len(state.values)])
        theirs, ours = _shared(state.signals, signals)
        recorded, replayed = state.values[theirs], values[ours]
        if recorded.tobytes() == replayed.tobytes():
            if name in self.apart:
                self.apart[name] = self.apart[name][0], 0.0
            return
        errors = np.abs(replayed - recorded) / np.maximum(np.abs(recorded), 1)
        unequal = recorded.view(np.int64) != replayed.view(np.int64)
        errors = np.where(unequal, np.nan_to_num(errors, nan=math.inf), -1)
        worst = int(np.argmax(errors))
        self.largest = max(self.largest, float(errors[worst]))
        if self.first is None and (errors[worst] > self.tolerance or not self.tolerance):
            pair = float(recorded[worst]), float(replayed[worst])
            self.first = SignalDifference(seconds, name, state.signals[theirs[worst]], *pair)
        x = int(np.searchsorted(theirs, state.signals.index("x")))  # y and any z follow x
        position = slice(x, x + 2 + ("z" in state.signals))
        metres = math.dist(recorded[position], replayed[position])
        self.apart[name] = max(self.apart.get(name, (0.0,))[0], metres), metres
