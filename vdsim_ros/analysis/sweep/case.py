"""Run one case of a sweep, on a thread, in a worker process or on a Dask worker."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from vdsim_ros.analysis.sweep.metrics import Metric, MetricAccumulator, summary_figures
from vdsim_ros.analysis.sweep.texts import some_of
from vdsim_ros.errors import VdsimError, explained
from vdsim_ros.runs.run import Run
from vdsim_ros.runs.verdict.checks import Outcome
from vdsim_ros.sim.driving_logs import DRIVING_LOGGERS
from vdsim_ros.sim.environment.terrain import Terrain
from vdsim_ros.sim.simulation import Simulation
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.spec.scene.road import RoadKeys
from vdsim_ros.spec.scene.terrain import FromFile, RoadSurface, SurfaceKeys

PASSED, FAILED, ERROR = "passed", "failed", "error"
_warnings: ContextVar[list[str] | None] = ContextVar("warnings", default=None)
"""The list that collects the warnings of the case that this thread is running, if any."""
_terrain_lock = threading.Lock()


@dataclass(frozen=True)
class CaseResult:
    """A case's verdict (`PASSED`, `FAILED` or `ERROR`), its messages and its figures."""

    verdict: str
    message: str = ""
    figures: dict[str, float] = field(default_factory=dict)
    exit_status: int = 0
    files: dict[str, str] = field(default_factory=dict)
    """The paths of the files that the case has kept, from the sweep's folder, by their labels."""


INTERRUPTED = CaseResult(ERROR, "interrupted", {}, VdsimError.exit_status)
"""The result of a case that the sweep has given up."""


def error_result(error: BaseException) -> CaseResult:
    """Return the result of a case that ended with this exception."""
    if failure := explained(error):
        return CaseResult(ERROR, "; ".join(str(failure).splitlines()), {}, failure.exit_status)
    return CaseResult(ERROR, f"{type(error).__name__}: {error}", {}, VdsimError.exit_status)


def _outside_a_case(record: logging.LogRecord) -> bool:
    """Filter log records: a case's warnings go into its row, and not to the console."""
    if record.levelno < logging.WARNING or (kept := _warnings.get()) is None:
        return True
    kept.append(record.getMessage())
    return False


for _logger in DRIVING_LOGGERS:
    _logger.addFilter(_outside_a_case)


@dataclass(frozen=True)
class _TerrainKey:
    """A terrain's keys, which are hashed and compared by `identity` alone."""

    identity: str
    spec: SurfaceKeys = field(compare=False)


@lru_cache(maxsize=2)
def _cached_terrain(key: _TerrainKey) -> Terrain:
    return Terrain(key.spec)


def shared_terrain(spec: SurfaceKeys) -> Terrain:
    """Return the terrain from a small cache, or build it if it is new or its file has changed.

    Cases that follow each other mostly have the same terrain, and a large one is slow to read.
    """
    source = spec.road if isinstance(spec, RoadSurface) else spec
    changed = Path(source.file).stat().st_mtime_ns if isinstance(source, FromFile | RoadKeys) else 0
    with _terrain_lock:
        return _cached_terrain(_TerrainKey(f"{spec!r} {changed}", spec))


def run_case(scene: Scene, metrics: Sequence[Metric], given_up: Callable[[], bool]) -> CaseResult:
    """Simulate a scene and return its result, which any exception becomes part of.

    `given_up` is called now and then, and interrupts the case by returning true.
    """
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
    meters = {
        name: MetricAccumulator(metrics, car.signals) for name, car in simulation.cars.items()
    }
    with Run(simulation) as run:
        run.judge.needs_commands = True
        for piece in simulation.record(scene.batch_duration or 0.0):
            if given_up():
                return INTERRUPTED
            for name, rows in piece.items():
                run.add(name, rows)
                meters[name].add(rows)
    figures = {
        name: meters[name].figures() | summary_figures(summary)
        for name, summary in run.figures().items()
    }
    return judged_result(run.outcomes, figures, warnings, simulation.fired)


def judged_result(
    outcomes: Sequence[Outcome],
    figures: Mapping[str, Mapping[str, float]],
    warnings: Sequence[str],
    fired: Mapping[str, Sequence[float]],
) -> CaseResult:
    """Return the result of a run that had no error.

    `figures` has those of each vehicle, and `fired` the times at which each event has fired.
    """
    columns = {
        f"{name}.{figure}" if len(figures) > 1 else figure: value
        for name, values in figures.items()
        for figure, value in values.items()
    }
    failures = [
        ": ".join(filter(None, (check.vehicle, check.name, check.message)))
        for check in outcomes
        if not check.passed
    ]
    idle = [name for name, times in fired.items() if not times]
    # A failure names the vehicle's first collision, which is a warning too.
    news = [each for each in warnings if not any(each.partition(" ")[2] in f for f in failures)]
    message = "; ".join([*failures, *news, *([f"{some_of(idle)} never fired"] if idle else [])])
    return CaseResult(FAILED if failures else PASSED, message, columns, int(bool(failures)))
