"""Fitting a vehicle to a session's laps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from vdsim_ros.analysis.laps.objective import Minimum, Objective, Weights, spare_acceleration
from vdsim_ros.analysis.laps.parameters import choose_parameters
from vdsim_ros.analysis.laps.session import LapSession, TimedLap
from vdsim_ros.analysis.laps.survey import Survey
from vdsim_ros.analysis.laps.traces import LapTrace, Tracer, rms
from vdsim_ros.analysis.laps.uncertainty import Estimate, estimates
from vdsim_ros.errors import InputError
from vdsim_ros.formats.logs.telemetry import missing
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.sim.vehicle.lap_solver import Road, solve_lap
from vdsim_ros.spec.vehicle.parts import Parts

TRAIN, HOLDOUT = "train", "holdout"
_POINTS, _LONGEST_STEP = 1000, 2.0
_FIRST_SMOOTHING = 0.3, 1.0  # s at the mean speed: of the path, and of its heights
_RUNG = 1.5, 2.0  # from one smoothing to the next
_OVERFITTED = 1.5
_GEARING_MARGIN = 0.97  # keeps the log's top speed under the rev limit


@dataclass(frozen=True)
class Settings:
    train: Sequence[int] = ()
    holdout: Sequence[int] = ()
    parameters: Sequence[str] = ()
    weights: Weights = field(default_factory=Weights)
    smoothing: float | None = None
    tolerance: float = 1e-4
    iterations: int = 50


@dataclass(frozen=True)
class FitTrial:
    """The best fit at one smoothing of path and heights, in metres."""

    smoothing: tuple[float, float]
    objective: Objective
    minimum: Minimum


@dataclass(frozen=True)
class Compared:
    lap: TimedLap
    role: str
    trace: LapTrace


def choose_laps(session: LapSession, settings: Settings) -> dict[int, str]:
    """Left to itself it takes the clean laps, and holds out every third or else the last."""
    path, count = session.log.path, len(session.laps)
    train, holdout = list(settings.train), list(settings.holdout)
    if session.fixes is None:
        raise InputError(f"{missing(path, 'latitude')}\nA fit needs it and longitude, or x and y")
    if not count:
        raise InputError(f"{path}: too few laps: the car does not cross the start line twice")
    for number in (*train, *holdout):
        if not 1 <= number <= count:
            raise InputError(f"{path}: has no lap {number}; its complete laps are 1 to {count}")
        if number in train and number in holdout:
            raise InputError(f"lap {number} is in both --train and --holdout")
    free = [lap.number for lap in session.laps if not lap.faults]
    free = [number for number in free if number not in (*train, *holdout)]
    if not train and len(free) < (1 if holdout else 2):
        raise InputError(
            f"{path}: too few laps: {len(free)} of {count} are clean and free, and a fit needs one "
            "to train on and one to hold out; see `vdsim lap read`, and choose with --train"
        )
    holdout = holdout or (free if train else free[2::3] or free[-1:])
    train = train or [number for number in free if number not in holdout]
    return {number: TRAIN if number in train else HOLDOUT for number in sorted({*train, *holdout})}


def _descend(cost: Callable[[int], float]) -> int:
    """From rung 0, up or down for as long as the cost falls."""
    best = 0
    for way in (1, -1):
        while abs(best + way) <= 5 and cost(best + way) < cost(best) * (1 - 1e-3):
            best += way
    return best


class LapFit:
    """Nothing of the held-out laps reaches the line, its smoothing, the events or the cost."""

    def __init__(self, session: LapSession, baseline: Parts, settings: Settings) -> None:
        self.session, self.settings, self._baseline = session, settings, baseline
        roles = choose_laps(session, settings)
        self._parameters = choose_parameters(baseline, settings.parameters)
        self._train = [lap for lap in session.laps if roles.get(lap.number) == TRAIN]
        length = float(np.mean([lap.length for lap in self._train]))
        self._speed = length / float(np.mean([lap.time for lap in self._train]))
        count = max(_POINTS, round(length / _LONGEST_STEP))
        paths = [session.places(session.moments(lap, count)) for lap in self._train]
        self._survey = Survey.of(paths, length / count)
        if not 0 < (settings.smoothing or 1e-9) < length / 20:
            raise InputError(f"--smoothing: expected less than {length / 20:.3g} m for this lap")

        self.trials: dict[tuple[int, int], FitTrial] = {}
        self._trial(0, 0)
        heights = (
            _descend(lambda rung: self._trial(0, rung).minimum.cost) if session.altitude else 0
        )
        path = 0 if settings.smoothing else _descend(lambda r: self._trial(r, heights).minimum.cost)
        self.best = self._trial(path, heights)
        objective, x = self.best.objective, self.best.minimum.x
        near = [self.trials.get((path + way, heights)) for way in (-1, 1)]
        self.estimates: list[Estimate] = estimates(objective, x, [t.minimum.x for t in near if t])
        self.parts, self.line, self.events = (
            objective.parts(x),
            objective.tracer.line,
            objective.events,
        )
        self._vehicle = objective.vehicle(x)
        self.model, self.before = (
            objective.model(self._vehicle),
            objective.model(objective.vehicle(0 * x)),
        )
        self.laps = [
            Compared(lap, roles[lap.number], objective.tracer.measured(session, lap))
            for lap in session.laps
            if lap.number in roles
        ]

    def _trial(self, *rungs: int) -> FitTrial:
        key, settings = (rungs[0], rungs[1]), self.settings
        if key not in self.trials:
            path, heights = (
                self._speed * first * ratio**rung
                for first, ratio, rung in zip(_FIRST_SMOOTHING, _RUNG, key, strict=True)
            )
            path = settings.smoothing or path
            tracer = Tracer(self._survey.line(path, heights), self._speed)
            laps = [tracer.measured(self.session, lap) for lap in self._train]
            objective = Objective(self._baseline, self._parameters, settings.weights, tracer, laps)
            so_far = sorted((each.minimum for each in self.trials.values()), key=lambda m: m.cost)
            start: Doubles = so_far[0].x if so_far else objective.rough_start()
            minimum = objective.minimum(start, settings.tolerance, settings.iterations)
            self.trials[key] = FitTrial((path, heights), objective, minimum)
        return self.trials[key]

    def speed_rmse(self, role: str, event: str | None = None) -> float | None:
        """Over all laps of a role; None if there are none, or no such event."""
        windows = [at for kind, at in self.events if kind == event] if event else [slice(None)]
        errors = [
            (self.model.speed - each.trace.speed)[window]
            for each in self.laps
            if each.role == role
            for window in windows
        ]
        return rms(np.concatenate(errors)) if errors else None

    def warnings(self) -> list[str]:
        found = [f"{e.parameter.name} {text}" for e in self.estimates for text in e.warnings]
        for each in self.laps:
            if each.lap.faults:
                found.append(f"lap {each.lap.number} is not clean: {'; '.join(each.lap.faults)}")
        trained, held = self.speed_rmse(TRAIN) or 0.0, self.speed_rmse(HOLDOUT)
        if held is None:
            found.append("no lap is held out, so overfitting would not show")
        elif held > _OVERFITTED * trained + 0.005 * self._speed:
            found.append(
                f"the held-out laps are off by {held:.2f} m/s and the training laps by only "
                f"{trained:.2f}: the fit may not carry over to other laps"
            )
        if not self.best.minimum.converged:
            found.append(f"stopped at the limit of {self.settings.iterations} iterations")
        top, straight = self.best.objective.top_speed, Road(np.arange(2.0), np.zeros(2), False)
        if (geared := solve_lap(self._vehicle, straight, top).speed[0]) < 0.999 * top:
            ratio = self.parts.drivetrain.final_drive_ratio * geared / top * _GEARING_MARGIN
            found.append(
                f"the gears reach {geared:.1f} m/s and the log {top:.1f}; choose another "
                f"--vehicle, or add --set drivetrain.final_drive_ratio={ratio:.3g}"
            )
        elif spare_acceleration(self._vehicle, top) < 0:
            found.append(f"within these bounds the engine cannot overcome drag at {top:.1f} m/s")
        return found
