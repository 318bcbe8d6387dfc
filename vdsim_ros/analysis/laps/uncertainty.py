"""How well the laps determine each parameter."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vdsim_ros.analysis.laps.objective import Objective
from vdsim_ros.analysis.laps.parameters import Parameter
from vdsim_ros.physics.jit.records import Doubles

_STEP, _AT_BOUND, _LOOSE = 0.01, 0.005, 0.25  # shares of a parameter
_RELATED, _TANGLED = 0.8, 0.95  # correlations of two


@dataclass(frozen=True)
class Estimate:
    parameter: Parameter
    value: float
    uncertainty: float | None
    """One standard deviation; None if the laps say nothing about it."""
    warnings: list[str]


def _alike_points(errors: Doubles) -> float:
    """How many neighbouring errors count as one: the integral of their autocorrelation."""
    correlation = np.fft.irfft(np.abs(np.fft.rfft(errors)) ** 2)
    until = int(np.argmax(correlation <= 0)) or len(correlation) // 2
    return max(2 * float(correlation[:until].sum() / max(correlation[0], 1e-300)) - 1, 1.0)


def _covariance(objective: Objective, x: Doubles) -> tuple[Doubles, Doubles]:
    """Of `x`, linearised in the speeds, and each one's effect on them.

    The model errs alike in every lap, so the laps count once, as their mean.
    """

    def speeds(at: Doubles) -> Doubles:
        return objective.model(objective.vehicle(at)).speed

    slopes = []
    for step in _STEP * np.eye(len(x)):
        up, down = (np.clip(each, objective.low, objective.high) for each in (x + step, x - step))
        slopes.append((speeds(up) - speeds(down)) / (up - down).sum())
    errors, jacobian = speeds(x) - objective.mean_speed, np.array(slopes)
    variance = max(float(np.mean(errors**2)) * _alike_points(errors), 1e-6)
    information = jacobian @ jacobian.T / variance
    return np.linalg.inv(information + 1e-4 * np.eye(len(x))), np.diag(information)


def estimates(objective: Objective, x: Doubles, others: list[Doubles]) -> list[Estimate]:
    """`others` are the fits at the neighbouring smoothings; their scatter is part of the doubt."""
    covariance, effect = _covariance(objective, x)
    linear = np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(linear, linear)
    spread = np.hypot(linear, np.std([x, *others], axis=0))
    parameters, values = objective.parameters, objective.values(x)

    def warnings(at: int) -> Iterator[str]:
        for side, bound in (("lower", objective.low), ("upper", objective.high)):
            if abs(x[at] - bound[at]) < _AT_BOUND * min(objective.high[at] - objective.low[at], 1):
                yield f"is at its {side} bound"
        loose = spread[at] * parameters[at].size > _LOOSE * abs(values[at])
        partners = [
            each.name
            for other, each in enumerate(parameters)
            if other != at and abs(correlation[at, other]) > (_RELATED if loose else _TANGLED)
        ]
        if effect[at] < 1e-2:
            yield "has no effect on these laps"
        elif partners:
            yield f"cannot be told apart from {' and '.join(partners)}"
        elif loose:
            yield "is poorly determined by these laps"

    return [
        Estimate(
            each,
            float(values[at]),
            float(spread[at] * each.size) if spread[at] < 10 else None,
            list(warnings(at)),
        )
        for at, each in enumerate(parameters)
    ]
