"""A vehicle's linear model about its present motion, by finite differences on the kernel."""

from collections.abc import Sequence

import numpy as np

from vdsim_ros.errors import InputError
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.linear.coordinates import (
    CHANNELS,
    SMALL_ANGLE,
    SMALL_PEDAL,
    SPLIT,
    StateCoordinates,
)
from vdsim_ros.sim.linear.limits import notes_on, why_not_linear
from vdsim_ros.sim.linear.model import LinearModel, checked_names
from vdsim_ros.sim.linear.probe import RateProbe
from vdsim_ros.sim.vehicle.car import Car
from vdsim_ros.sim.vehicle.commands import bounds
from vdsim_ros.sim.vehicle.signals import SIGNALS

_PROBE_SHARE = 0.01  # the probe's step, as a share of the vehicle's own
_LONGEST_PROBE = 1e-5  # s
_ROUNDING = 50  # a difference within so many units in the last place counts as zero
_IN_MAP = ("t", "x", "y", "z", "yaw", "cg_x", "cg_y", "cg_z")
_STEPWISE = ("gear", "collision", "cones_hit", "contact_", "mu_")
_SMOOTH_SIGNALS = tuple(
    name for name in SIGNALS if name not in _IN_MAP and not name.startswith(_STEPWISE)
)
_USUAL_INPUTS = ("steer", "throttle")
_USUAL_OUTPUTS = ("lateral_offset", "heading", "vx", "vy", "yaw_rate", "cg_ay")


def linearize(
    car: Car, inputs: Sequence[str] | None = None, outputs: Sequence[str] | None = None
) -> LinearModel:
    """Return the linear model of a vehicle about its present motion, without changing it."""
    inputs = checked_names("input", _USUAL_INPUTS if inputs is None else inputs, tuple(CHANNELS))
    if problem := why_not_linear(car):
        raise InputError(f"{car.name} cannot be linearized: {problem}")
    coordinates = StateCoordinates(car, inputs)
    names, size = coordinates.names, len(coordinates.names)
    states = [name for name in names if not name.endswith(SPLIT)]
    known = list(dict.fromkeys([*states, *_SMOOTH_SIGNALS]))
    outputs = checked_names("output", _USUAL_OUTPUTS if outputs is None else outputs, known)
    signals = [name for name in outputs if name not in names]
    lanes = [CHANNELS[name] for name in inputs]
    x0, u0 = coordinates.read(car.state), car.state.controls.delayed[lanes]

    values, slopes = _differentiate(car, coordinates, inputs, signals, np.append(x0, u0))
    # An output is either a state or one of the signals, which follow the rates.
    chosen = [[*names, *signals].index(name) for name in outputs]
    y0 = np.append(x0, values[size:])[chosen]
    observed = np.vstack([np.eye(size, size + len(inputs)), slopes[size:]])[chosen]
    model = LinearModel(
        vehicle=car.name,
        states=names,
        inputs=inputs,
        outputs=outputs,
        A=slopes[:size, :size],
        B=slopes[:size, size:],
        C=observed[:, :size],
        D=observed[:, size:],
        x0=x0,
        u0=u0,
        y0=y0,
        drift=values[:size],
        delays=car.params.controls.delay[lanes] * car.params.timing.step / 2,
        notes=notes_on(car, inputs),
        coordinates=coordinates,
    )
    return model.reduced(states) if len(states) < size else model


def _differentiate(
    car: Car,
    coordinates: StateCoordinates,
    inputs: Sequence[str],
    signals: Sequence[str],
    point: Doubles,
) -> tuple[Doubles, Doubles]:
    """Return the rates and the signals at a point of states and inputs, and their Jacobian.

    The differences are central, except at the limit of a pedal or of the steering.
    """
    size, span = len(coordinates.names), min(_PROBE_SHARE * car.params.timing.step, _LONGEST_PROBE)
    short, long = (RateProbe(car, coordinates, inputs, signals, each) for each in (span, 2 * span))

    def evaluate(at: Doubles) -> Doubles:
        """Return the values for a step of no length, by Richardson's extrapolation."""
        return 2 * short.evaluate(at[:size], at[size:]) - long.evaluate(at[:size], at[size:])

    values = evaluate(point)
    rounding = _ROUNDING * np.spacing(np.maximum(abs(np.append(point[:size], values[size:])), 1.0))
    rounding[:size] /= span
    steps = [*coordinates.steps, *(SMALL_ANGLE if n == "steer" else SMALL_PEDAL for n in inputs)]
    slopes = np.zeros((len(values), len(point)))
    for index, name in enumerate([*coordinates.names, *inputs]):
        control = name.removesuffix("_actuator")
        least, most = bounds(car, control) if control in CHANNELS else (-np.inf, np.inf)
        below, above = point.copy(), point.copy()
        below[index] = max(point[index] - steps[index], least)
        above[index] = min(point[index] + steps[index], most)
        difference = evaluate(above) - evaluate(below)
        slopes[:, index] = difference * (abs(difference) > rounding) / (above - below)[index]
    return values, slopes
