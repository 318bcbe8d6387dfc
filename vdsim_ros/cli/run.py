"""The `vdsim run` command, which simulates a scene without ROS."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from vdsim_ros.cli import flags
from vdsim_ros.cli.outputs import running_into
from vdsim_ros.errors import INTERRUPTED_STATUS, InputError
from vdsim_ros.gc_control import importing
from vdsim_ros.ros.stop import Stop
from vdsim_ros.runs.options import RunOptions

if TYPE_CHECKING:
    from vdsim_ros.sim.simulation import Simulation
    from vdsim_ros.spec.scene.keys import Scene


def run(
    scene: flags.Scene,
    output: flags.Output = None,
    overwrite: flags.Overwrite = False,
    duration: flags.Duration = None,
    level: flags.Level = None,
    lugre: flags.Lugre = None,
    settings: flags.Settings = None,
    bag: flags.Bag = False,
    bag_format: flags.BagFormat = None,
    ego: flags.Ego = None,
    parameters: flags.Parameters = None,
    case: flags.Case = None,
    wrapper: flags.With = None,
    bag_compression: flags.BagCompression = None,
    exclude_topics: flags.ExcludeTopics = None,
    log_format: flags.LogFormat = None,
) -> None:
    """Simulate a scene at full speed, without ROS. Results go to runs/ unless -o is given."""
    with running_into(output, overwrite):
        with importing():
            from vdsim_ros.spec.scene.options import Options, bag_storage, parse_settings
            from vdsim_ros.spec.scene.resolve import load_scene

        scene, settings = flags.with_scenario_flags(scene, settings, ego, parameters, case, wrapper)
        options = RunOptions(log_format, bag_compression, exclude_topics or ())
        options.check()
        storage = bag_storage(bag or options.implies_bag, bag_format)
        resolved = load_scene(
            scene, Options(duration, level, lugre, parse_settings(settings or []))
        )
        if (seconds := resolved.batch_duration) is None:
            raise InputError(
                f"{scene}: has no `duration`, so it would fill the disk; pass --duration"
            )
        _simulate(resolved, seconds, output, overwrite, storage, options)


def _simulate(
    scene: "Scene",
    seconds: float,
    output: Path | None,
    overwrite: bool,
    storage: str | None,
    options: RunOptions,
) -> None:
    stop = Stop()
    with stop.at_once(), importing():
        from vdsim_ros.cli.status import conclude, progress_bar
        from vdsim_ros.runs.folder import new_folder
        from vdsim_ros.runs.run import Run

        simulation = simulation_of(scene, stop)
    if stop.asked:
        raise typer.Exit(INTERRUPTED_STATUS)

    began = time.monotonic()
    path = output or new_folder(scene)
    with (
        Run(simulation, path, overwrite, storage, options) as recording,
        progress_bar(scene.name, seconds) as show,
    ):
        for piece in (recording.recorder or simulation).record(seconds):
            for name, rows in piece.items():
                recording.add(name, rows)
            show(seconds if simulation.over else simulation.time)
            if stop.asked:
                recording.interrupt(stop.name)
                break
    conclude(
        recording, f"{simulation.time:g} s simulated in {time.monotonic() - began:.2f} s: {path}"
    )


def simulation_of(scene: "Scene", stop: Stop) -> "Simulation":
    """Build a scene's simulation. ROS is started only if the terrain comes from a service."""
    from vdsim_ros.ros.startup.ros_setup import prepare_ros
    from vdsim_ros.sim.simulation import Simulation
    from vdsim_ros.spec.scene.terrain import Service

    if not isinstance(scene.terrain, Service):
        return Simulation(scene)
    prepare_ros(["grid_map_msgs"])
    from vdsim_ros.ros.middleware import ros_context
    from vdsim_ros.ros.nodes.terrain_client import fetch_terrain

    with ros_context():
        terrain = fetch_terrain(scene.terrain, stop)
    return Simulation(scene, terrain=terrain)
