"""The process that runs a sweep's cases with a command, each as `vdsim up --unattended` would.

It imports everything and loads the kernel and the road, but never starts DDS. Each case runs in a
fork, so it finds all of that ready and leaves nothing behind for the next.
"""

import gc
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path

import typer

from vdsim_ros.analysis.sweep.case import INTERRUPTED, CaseResult, error_result, shared_terrain
from vdsim_ros.analysis.sweep.case_folders import stored_result
from vdsim_ros.analysis.sweep.metrics import Metric
from vdsim_ros.analysis.sweep.runners.case_process import serve
from vdsim_ros.analysis.sweep.runners.user_command import UserCommand
from vdsim_ros.cli.console import console_reporting
from vdsim_ros.cli.outputs import running_into
from vdsim_ros.cli.status import StatusLines, conclude
from vdsim_ros.gc_control import no_collection
from vdsim_ros.ros.startup.forked_case import run_forked
from vdsim_ros.ros.startup.plan import PACKAGE, Request, worker_names
from vdsim_ros.ros.startup.requested import begin_run
from vdsim_ros.ros.startup.ros_setup import is_available, prepare_ros, report_missing
from vdsim_ros.ros.startup.user_process import UserProcess
from vdsim_ros.ros.stop import Stop
from vdsim_ros.sim.driving_logs import without_driving_warnings
from vdsim_ros.sim.environment.environment import Environment
from vdsim_ros.sim.simulation import Simulation
from vdsim_ros.spec.scene.keys import Scene
from vdsim_ros.topics import graph
from vdsim_ros.topics.encoding import encode, typestore
from vdsim_ros.topics.vehicle import VehicleMessages
from vdsim_ros.topics.wiring import RosNames, packages_for

_WORKER_GRACE = 3.0  # s for one of a fleet's further processes to end by itself
_IMPORTED_LATE = (
    f"{PACKAGE}.ros.world_process",
    f"{PACKAGE}.topics.rviz.ground",
    "jinja2",
    "PIL.PngImagePlugin",
)
"""A run imports these only when it needs them, which would be once in every case."""


def main(descriptor: int) -> None:
    """Run the cases that a `CaseProcess` sends over the connection with this file descriptor."""
    serve(descriptor, _run_case)


def _run_case(
    scene: Scene,
    metrics: Sequence[Metric],
    command: UserCommand,
    folder: Path,
    given_up: Callable[[], bool],
) -> CaseResult:
    """Run a case in its run `folder`, and return its result or its error."""
    scene = replace(scene, notes=())  # the sweep has shown them
    # A vehicle that is configured again, and a fleet's further process, read this scene file.
    written = str(folder / "scene.yaml")
    request = Request(
        written,
        str(folder),
        command=command.words,
        bag=command.storage,
        unattended=True,
        **asdict(command.options),
    )
    try:
        os.chdir(command.folder)
        os.environ["PWD"] = str(command.folder)
        _warm_up(scene)
        if (status := run_forked(partial(_simulate, scene, request), folder, given_up)) is not None:
            return stored_result(folder, status, scene, metrics)
    except Exception as error:
        return error_result(error)
    shutil.rmtree(folder, ignore_errors=True)
    return INTERRUPTED


def _warm_up(scene: Scene) -> None:
    """Fill the caches that this case and later ones read.

    What is warned of only once, such as a road's flaw, is thereby never in a case's own message.
    """
    terrain = shared_terrain(scene.terrain)
    if any(vehicle.on_fmu for vehicle in scene.fleet):  # its code may not survive a fork
        Environment(scene, terrain)
    else:
        with without_driving_warnings():
            cars = Simulation(scene, terrain=terrain).cars.values()
        for car in cars:
            car.compile()
            VehicleMessages(car)  # its reference path is encoded once
    topics = [graph.CLOCK, graph.TF, graph.MARKERS, graph.REFERENCE_PATH, *graph.STATES]
    for names in map(RosNames, scene.fleet):
        topics += [*names.commands(), *names.sensor_topics()]
    _load_ros(frozenset(packages_for(scene.fleet)), frozenset(topic.type for topic in topics))


@cache
def _load_ros(needed: frozenset[str], types: frozenset[str]) -> None:
    """Import the nodes and a fleet's message packages, and prepare these message types."""
    packages = ["simulation_interfaces", *sorted(needed)]
    prepare_ros(packages)
    report_missing(packages)
    with no_collection():
        from vdsim_ros.ros.middleware import load_type

        for module in _IMPORTED_LATE:
            import_module(module)
        for name in types:
            if is_available(name.partition("/")[0]):
                load_type(name)
            if name in typestore().types:
                encode(name, {})  # this generates its encoder
        if is_available("simulation_interfaces"):
            import_module(f"{PACKAGE}.ros.services.simulation_services")
    gc.freeze()  # so that no child's collection visits, and thereby copies, all of this


def _simulate(scene: Scene, request: Request) -> None:
    """Be the world's process of one case, and exit with the status of its verdict."""
    from vdsim_ros.ros.middleware import ros_context
    from vdsim_ros.ros.world_process import run_fleet

    stop = Stop()
    try:
        with console_reporting(), running_into(request.output, overwrite=False):
            # The command starts beside the nodes, unless they must wait for further processes.
            command = None if worker_names(scene) else UserProcess(request.command)
            simulation = Simulation(scene, terrain=shared_terrain(scene.terrain))
            with (
                ros_context(),
                begin_run(simulation, request) as run,
                _further_processes(scene, request),
                StatusLines(simulation) as status,
            ):
                run.reports_a_pass = False
                run_fleet(run, request, status.update, stop, command)
            conclude(run)
    except typer.Exit as ending:
        sys.exit(ending.exit_code)


@contextmanager
def _further_processes(scene: Scene, request: Request) -> Iterator[None]:
    """Start the workers of the vehicles that have a `process`, and then give them time to end."""
    command = sys.executable, "-m", PACKAGE, *request.arguments
    workers = [subprocess.Popen([*command, name]) for name in worker_names(scene)]
    try:
        yield
    finally:
        for worker in workers:
            with suppress(subprocess.TimeoutExpired):
                worker.wait(_WORKER_GRACE)
