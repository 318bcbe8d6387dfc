"""The `vdsim up` command, which starts a scene as ROS 2 nodes."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vdsim_ros.cli import flags
from vdsim_ros.cli.outputs import running_into
from vdsim_ros.cli.web import require_web_extra
from vdsim_ros.gc_control import importing

if TYPE_CHECKING:
    from vdsim_ros.ros.startup.plan import Request


def up(
    context: typer.Context,
    scene: flags.Scene,
    command: flags.Command = None,
    output: flags.Output = None,
    overwrite: flags.Overwrite = False,
    realtime_factor: flags.RealtimeFactor = None,
    lockstep: flags.Lockstep = None,
    duration: flags.Duration = None,
    level: flags.Level = None,
    lugre: flags.Lugre = None,
    settings: flags.Settings = None,
    rviz: flags.Rviz = False,
    bag: flags.Bag = False,
    bag_format: flags.BagFormat = None,
    record_topics: flags.RecordTopics = None,
    web: flags.Web = False,
    port: flags.Port = flags.PORT,
    namespace: flags.Namespace = None,
    ego: flags.Ego = None,
    parameters: flags.Parameters = None,
    case: flags.Case = None,
    wrapper: flags.With = None,
    unattended: Annotated[
        bool,
        typer.Option(
            "--unattended", help="Fail if the COMMAND ends early or keeps the run paused."
        ),
    ] = False,
    bag_compression: flags.BagCompression = None,
    exclude_topics: flags.ExcludeTopics = None,
    log_format: flags.LogFormat = None,
) -> None:
    """Start a scene as ROS 2 nodes, as the launch file does."""
    with running_into(output, overwrite):
        with importing():
            from vdsim_ros.ros.startup.plan import plan
            from vdsim_ros.ros.startup.supervisor import supervise

        if web:
            require_web_extra()
        scene, settings = flags.with_scenario_flags(scene, settings, ego, parameters, case, wrapper)
        request = request_from_flags(
            context,
            scene=scene,
            settings=settings or (),
            web_port=port if web else None,
            unattended=unattended,
        )
        raise typer.Exit(supervise(plan(request), context.obj))


def request_from_flags(context: typer.Context, **fields: Any) -> "Request":
    """Build a `Request` from the flags that `up` and `replay` share, and the other `fields`."""
    from vdsim_ros.ros.namespace import checked, namespace_in
    from vdsim_ros.ros.startup.plan import Request
    from vdsim_ros.runs.options import RunOptions
    from vdsim_ros.spec.scene.options import bag_storage

    given = context.params
    options = RunOptions(
        given["log_format"], given["bag_compression"], given["exclude_topics"] or ()
    )
    wants_bag = given["bag"] or bool(given["record_topics"]) or options.implies_bag
    as_given = "overwrite", "realtime_factor", "duration", "level", "lugre", "rviz", "lockstep"
    return Request(
        **{name: given[name] for name in as_given},
        output=None if given["output"] is None else str(Path(given["output"])),
        command=given["command"] or (),
        bag=bag_storage(wants_bag, given["bag_format"]),
        record_topics=given["record_topics"] or (),
        namespace=checked(given["namespace"] or namespace_in(context.obj)),
        **asdict(options),
        **fields,
    )
