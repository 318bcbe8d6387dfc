"""A linear state-space model of a vehicle, and the smaller and the sampled models made from it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.physics.jit.records import Doubles, rows
from vdsim_ros.sim.linear.coordinates import CHANNELS, StateCoordinates
from vdsim_ros.sim.vehicle.car import Car

if TYPE_CHECKING:
    from vdsim_ros.sim.world import World

_MOST_PAST_INPUTS = 1000  # of one input, in a sampled model
_SLOWEST_DECAY = 0.5  # 1/s; a slower mode cannot be residualised


def checked_names(kind: str, names: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    """Return the names as a tuple, if there are some and each is known and given once."""
    chosen = (names,) if isinstance(names, str) else tuple(names)
    for name in chosen:
        if name not in known:
            raise InputError(unknown(kind, str(name), known))
    if not chosen or len(set(chosen)) < len(chosen):
        raise InputError(f"expected one {kind} or more, and each only once; got {list(chosen)}")
    return chosen


@dataclass(frozen=True, eq=False)
class LinearModel:
    """A vehicle's motion near an operating point.

        dx/dt = drift + A (x - x0) + B (u - u0)
            y = y0    + C (x - x0) + D (u - u0)

    In a model with a `period`, the first line gives the next sample's x - x0 instead of dx/dt.
    """

    vehicle: str
    states: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    A: Doubles = field(repr=False)
    B: Doubles = field(repr=False)
    C: Doubles = field(repr=False)
    D: Doubles = field(repr=False)
    x0: Doubles = field(repr=False)
    u0: Doubles = field(repr=False)
    y0: Doubles = field(repr=False)
    drift: Doubles = field(repr=False)
    delays: Doubles
    """Each input acts after this dead time in s, which the matrices do not hold."""
    notes: tuple[str, ...]
    """These sentences say what the model leaves out of this vehicle and this motion."""
    coordinates: StateCoordinates = field(repr=False)
    period: float | None = None
    """This is the time between samples in s, or None in continuous time."""
    past_inputs: tuple[tuple[str, int], ...] = field(default=(), repr=False)
    """The last states of a sampled model are past commands: each is an input and its age."""

    def state(self, simulation: World) -> Doubles:
        """Return the present value of each of `states` in a simulation."""
        car, coordinates = simulation.car(self.vehicle), self.coordinates
        if car.spec.level != coordinates.level:
            raise InputError(
                f"the model is of {coordinates.level}, but {car.name} is {car.spec.level}"
            )
        values = dict(zip(coordinates.names, coordinates.read(car.state), strict=True))
        present = self.states[: len(self.states) - len(self.past_inputs)]
        past = [self._past_command(car, name, age) for name, age in self.past_inputs]
        return np.array([*(values[name] for name in present), *past])

    def _past_command(self, car: Car, name: str, age: int) -> float:
        """Return the command of `age` periods ago, from the actuator's delay line."""
        history = car.state.controls.history
        if not history.count:
            raise InputError(f"the model has a dead time, but {car.name} has none")
        half_steps_ago = round((age - 1) * (self.period or 0.0) * 2 / car.params.timing.step)
        row = (car.state.half_steps - half_steps_ago) % history.count
        return float(rows(history)[4 * row + CHANNELS[name]])

    def reduced(self, states: Sequence[str] | None = None, hold: Sequence[str] = ()) -> LinearModel:
        """Return a model of only these states; by default, those of the body and the actuators.

        The other states are residualised, which is the textbook singular perturbation: they take
        their steady values at once, so the steady gains stay. A wheel's spin follows the speed, so
        its inertia is kept as a part of the mass. A state that acts on nothing else is left out.
        Those in `hold` stay at their present values instead, as `vx` does under cruise control.
        """
        self._check_continuous("reduce")
        held = checked_names("state", hold, self.states) if len(hold) else ()
        free = [name for name in self.states if name not in held]
        if states is None:
            states = [name for name in free if name in self.coordinates.body_names]
        names = checked_names("state", states, free)
        kept, size = [self.states.index(name) for name in names], len(names)
        gone = self._needed_besides(kept, np.isin(self.states, free))
        inner = self.A[np.ix_(gone, gone)]
        if gone and np.linalg.eigvals(inner).real.max() > -_SLOWEST_DECAY:
            left_out = ", ".join(self.states[index] for index in gone)
            raise InputError(
                "a state or an output depends on states that do not settle quickly; "
                f"keep or hold the slow ones among {left_out}"
            )
        # Each matrix below has a column for each kept state, each input, and the constant 1.
        rates = np.column_stack([self.A[:, kept], self.B, self.drift])
        steady = -np.linalg.solve(inner, rates[gone])
        spins = np.array([self.states[index].startswith("omega_") for index in gone], bool)
        per_rate = np.linalg.solve(inner, spins[:, None] * steady[:, :size])
        coupling = self.A[np.ix_(kept, gone)]
        top = np.linalg.solve(np.eye(size) - coupling @ per_rate, rates[kept] + coupling @ steady)
        bottom = np.column_stack([self.C[:, kept], self.D, self.y0])
        bottom += self.C[:, gone] @ (steady + per_rate @ top)
        return replace(self._with(top, bottom), states=names, x0=self.x0[kept])

    def _needed_besides(self, kept: list[int], free: NDArray[np.bool_]) -> list[int]:
        """Return the other free states that act on a kept one or an output, however indirectly."""
        needed = self.C.any(axis=0) & free
        needed[kept] = True
        for _ in self.states:
            needed |= self.A[needed].any(axis=0) & free
        return [int(index) for index in np.flatnonzero(needed) if index not in kept]

    def discrete(self, period: float) -> LinearModel:
        """Return the exact model for inputs that are held for `period` seconds at a time.

        An input with a dead time gets states for its past commands, such as `steer[-1]`.
        """
        self._check_continuous("sample")
        if not 0 < period < math.inf:
            raise InputError(f"expected a period of more than 0 s, got {period}")
        if self.delays.max() > _MOST_PAST_INPUTS * period:
            raise InputError(f"a dead time may be at most {_MOST_PAST_INPUTS} periods long")
        oldest = [math.ceil(delay / period - 1e-9) for delay in self.delays]
        counts = dict(zip(self.inputs, oldest, strict=True))
        past = [(name, age + 1) for name in self.inputs for age in range(counts[name])]
        size, commands = len(self.states), past + [(name, 0) for name in self.inputs]
        column = {command: size + index for index, command in enumerate(commands)}
        top = np.zeros((size + len(past), size + len(commands) + 1))
        bottom = np.zeros((len(self.outputs), top.shape[1]))
        whole = self._held_for(period)
        top[:size, :size], top[:size, -1] = whole[:, :size], whole[:, -1]
        bottom[:, :size], bottom[:, -1] = self.C, self.y0
        for index, (name, age) in enumerate(counts.items()):
            # The oldest command acts as the period begins, and the next one for the rest of it.
            rest = age * period - self.delays[index]
            of_newer = self._held_for(rest)[:, size + index]
            top[:size, column[name, age]] = whole[:, size + index] - of_newer
            top[:size, column[name, max(age - 1, 0)]] += of_newer
            bottom[:, column[name, age]] = self.D[:, index]
        for name, age in past:
            top[column[name, age], column[name, age - 1]] = 1.0
        return replace(
            self._with(top, bottom),
            states=(*self.states, *(f"{name}[-{age}]" for name, age in past)),
            x0=np.append(self.x0, np.repeat(self.u0, oldest)),
            delays=np.zeros(len(self.inputs)),
            period=period,
            past_inputs=tuple(past),
        )

    def _held_for(self, seconds: float) -> Doubles:
        """Return what the state, the inputs and the drift add to the state after this time."""
        from scipy.linalg import expm  # it is slow to import, and most runs never need it

        rates = np.column_stack([self.A, self.B, self.drift])
        square = np.pad(rates, ((0, len(self.inputs) + 1), (0, 0)))
        response: Doubles = expm(square * seconds)[: len(self.states)]
        return response

    def _with(self, top: Doubles, bottom: Doubles) -> LinearModel:
        """Return a copy with the matrices [A B drift] and [C D y0]."""
        size = len(top)
        model = replace(self, A=top[:, :size], B=top[:, size:-1], drift=top[:, -1])
        return replace(model, C=bottom[:, :size], D=bottom[:, size:-1], y0=bottom[:, -1])

    def _check_continuous(self, verb: str) -> None:
        if self.period is not None:
            raise InputError(f"this model is discrete already; {verb} the continuous one")
