"""The `vdsim rviz` command, which writes a scene's rviz configuration."""

from pathlib import Path
from typing import Annotated

from typer import Option

from vdsim_ros.cli import flags
from vdsim_ros.errors import InputError
from vdsim_ros.folders import file_errors, write_atomically


def rviz(
    scene: flags.Scene,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE.rviz",
            help="Write the configuration to this file instead of printing it.",
        ),
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output file.")] = False,
    namespace: Annotated[
        str, Option(metavar="NAME", help="The ROS namespace in which the scene runs.")
    ] = "",
    duration: flags.Duration = None,
    level: flags.Level = None,
    lugre: flags.Lugre = None,
    settings: flags.Settings = None,
    ego: flags.Ego = None,
    parameters: flags.Parameters = None,
    case: flags.Case = None,
    wrapper: flags.With = None,
) -> None:
    """Write the rviz configuration for a scene, to open with `rviz2 -d FILE`."""
    from vdsim_ros.spec.scene.options import Options, parse_settings
    from vdsim_ros.spec.scene.resolve import load_scene
    from vdsim_ros.topics.rviz.config import rviz_config
    from vdsim_ros.topics.wiring import check_wiring

    scene, settings = flags.with_scenario_flags(scene, settings, ego, parameters, case, wrapper)
    resolved = load_scene(scene, Options(duration, level, lugre, parse_settings(settings or [])))
    check_wiring(resolved.fleet)
    text = rviz_config(resolved, namespace)
    if output is None:
        print(text, end="")
        return
    with file_errors(output):
        if output.exists() and not overwrite:
            raise InputError(f"{output}: exists; choose another name with -o, or pass --overwrite")
        write_atomically(output, text.encode())
    print(output)
