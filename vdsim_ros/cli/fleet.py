"""The hidden `vdsim fleet` command: each process that `vdsim up` and the launch file start."""

import json
import signal
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from vdsim_ros.cli.outputs import running_into
from vdsim_ros.errors import INTERRUPTED_STATUS
from vdsim_ros.gc_control import importing
from vdsim_ros.ros.stop import PARENT_GONE, Stop

if TYPE_CHECKING:
    from vdsim_ros.ros.startup.plan import Request


def fleet(
    context: typer.Context, flags: str, process: Annotated[str, typer.Argument()] = ""
) -> None:
    """Run a scene's world, or the vehicles of one `process`. The flags of `up` come as JSON."""
    stop = Stop()
    given = json.loads(flags)
    with running_into(None if process else given.get("output"), given.get("overwrite", False)):
        with importing():
            from vdsim_ros.ros.startup.plan import Request
            from vdsim_ros.topics.processes import end_with_parent

        # A worker has nothing to write, and SIGKILL ends it even if it hangs.
        end_with_parent(signal.SIGKILL if process else PARENT_GONE)
        _run_process(Request(**given), process, context.obj, stop)


def _run_process(request: "Request", process: str, ros_arguments: list[str], stop: Stop) -> None:
    """Start ROS, and run the world's process or, if `process` names one, a worker."""
    from vdsim_ros.spec.scene.resolve import load_scene

    scene = load_scene(request.scene, request.options)
    with ExitStack() as stack:
        with stop.at_once(), importing():
            stop.catch_up()
            from vdsim_ros.cli.status import StatusLines, conclude, progress_bar
            from vdsim_ros.ros.startup.requested import begin_run, note_interrupt, open_replay
            from vdsim_ros.ros.startup.ros_setup import prepare_ros, preparing_ros, report_missing
            from vdsim_ros.sim.simulation import Simulation
            from vdsim_ros.spec.scene.terrain import Service
            from vdsim_ros.topics.wiring import packages_for

            replay = open_replay(request, stack) if request.replay else None
            scene = replay.recording.scene if replay else scene
            # A terrain or track that cannot be read is refused before ROS starts.
            build_before_ros = not (process or isinstance(scene.terrain, Service))
            packages = ["simulation_interfaces", *packages_for(scene.fleet)]
            with preparing_ros(packages):
                simulation = Simulation(scene) if build_before_ros else None
            report_missing([] if process else packages)
            from vdsim_ros.ros.middleware import ros_context
            from vdsim_ros.ros.namespace import enter
            from vdsim_ros.ros.nodes.terrain_client import fetch_terrain
            from vdsim_ros.ros.startup.discovery import dds_profile
            from vdsim_ros.ros.workers.worker import run_worker
            from vdsim_ros.ros.world_process import run_fleet
            from vdsim_ros.topics.wiring import burst_bytes

            stack.enter_context(ros_context(enter(request.namespace, ros_arguments)))
            if isinstance(scene.terrain, Service) and not process:
                with dds_profile(burst=burst_bytes(scene.fleet)):
                    simulation = Simulation(scene, terrain=fetch_terrain(scene.terrain, stop))
        if stop.asked:
            normal = process or request.ends_normally(scene, stop)
            raise typer.Exit(0 if normal else INTERRUPTED_STATUS)
        if simulation is None:
            run_worker(process, scene, request, stop)
            return
        tell_page = None
        if request.web_port is not None:
            from vdsim_ros.web.server import watching

            tell_page = stack.enter_context(watching(simulation, request.web_port))
        with begin_run(simulation, request) as run, StatusLines(simulation) as status:

            def show_tick() -> None:
                status.update()
                if tell_page:
                    tell_page(run)

            if replay:
                with progress_bar(scene.name, replay.last_tick) as show:
                    replay.play(run, lambda: stop.asked, show, hand_over=True)
                print(*replay.findings(), sep="\n", flush=True)
                prepare_ros(packages_for([*scene.fleet, *(car.spec for car in simulation.active)]))
            if stop.asked:
                note_interrupt(run, request, stop)
            else:
                run_fleet(run, request, show_tick, stop)
    conclude(run, f"results: {run.folder.path}" if run.folder and not request.output else "")
