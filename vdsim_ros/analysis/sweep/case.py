"""Running one case, on whichever thread or worker."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from vdsim_ros.analysis.sweep.metrics import Meter, Metric, summary_figures
from vdsim_ros.errors import VdsimError, explained
from vdsim_ros.runs.run import Run
from vdsim_ros.sim.driving_logs import DRIVING_LOGGERS
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.sim.simulation import Simulation
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.terrain import FromFile, SurfaceKeys

PASSED, FAILED, ERROR = "passed", "failed", "error"
_warnings: ContextVar[list[str] | None] = ContextVar("warnings", default=None)
_reading = threading.Lock()


@dataclass(frozen=True)
class CaseResult:
    verdict: str
    message: str = ""
    figures: dict[str, float] = field(default_factory=dict)
    exit_status: int = 0


def error_result(error: BaseException) -> CaseResult:
    if failure := explained(error):
        return CaseResult(ERROR, "; ".join(str(failure).splitlines()), {}, failure.exit_status)
    return CaseResult(ERROR, f"{type(error).__name__}: {error}", {}, VdsimError.exit_status)


def _outside_a_case(record: logging.LogRecord) -> bool:
    """A case's warnings belong in its row, not a thousand times on the console."""
    if record.levelno < logging.WARNING or (kept := _warnings.get()) is None:
        return True
    kept.append(record.getMessage())
    return False


for _logger in DRIVING_LOGGERS:
    _logger.addFilter(_outside_a_case)


@dataclass(frozen=True)
class _Ground:
    identity: str
    spec: SurfaceKeys = field(compare=False)


@lru_cache(maxsize=2)
def _built(ground: _Ground) -> Terrain:
    return Terrain(ground.spec)


def shared_terrain(spec: SurfaceKeys) -> Terrain:
    """Cases that follow each other mostly have the same, and a large one is slow to read."""
    changed = Path(spec.file).stat().st_mtime_ns if isinstance(spec, FromFile) else 0
    with _reading:
        return _built(_Ground(f"{spec!r} {changed}", spec))


def run_case(scene: Scene, metrics: Sequence[Metric], given_up: Callable[[], bool]) -> CaseResult:
    """Whatever goes wrong is this case's result."""
    warnings: list[str] = []
    token = _warnings.set(warnings)
    try:
        return _simulate(scene, metrics, given_up, warnings)
    except Exception as error:
        return error_result(error)
    finally:
        _warnings.reset(token)


def _simulate(
    scene: Scene, metrics: Sequence[Metric], given_up: Callable[[], bool], warnings: list[str]
) -> CaseResult:
    simulation = Simulation(replace(scene, notes=()), terrain=shared_terrain(scene.terrain))
    meters = {name: Meter(metrics, car.signals) for name, car in simulation.cars.items()}
    with Run(simulation) as run:
        for piece in simulation.record(scene.batch_duration or 0.0):
            if given_up():
                return CaseResult(ERROR, "interrupted")
            for name, rows in piece.items():
                run.add(name, rows)
                meters[name].add(rows)
    figures = {
        f"{name}.{metric}" if len(meters) > 1 else metric: value
        for name, summary in run.figures().items()
        for metric, value in (meters[name].figures() | summary_figures(summary)).items()
    }
    failures = [f"{at.vehicle}: {at.name}: {at.message}" for at in run.outcomes if not at.passed]
    verdict = PASSED if run.passed else FAILED
    return CaseResult(verdict, "; ".join([*failures, *warnings]), figures, int(not run.passed))
