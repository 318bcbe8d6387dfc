"""`vdsim up`."""

import typer

from vdsim_ros.cli import flags
from vdsim_ros.cli.outputs import running_into
from vdsim_ros.cli.web import need_extra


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
) -> None:
    """Start a scene as ROS 2 nodes, as the launch file does."""
    with running_into(output, overwrite):
        from vdsim_ros.ros.namespace import checked, namespace_in
        from vdsim_ros.ros.startup.plan import Request, plan
        from vdsim_ros.ros.startup.supervisor import supervise
        from vdsim_ros.spec.scene.options import bag_storage

        if web:
            need_extra()
        request = Request(
            scene=scene,
            output=str(output) if output else None,
            overwrite=overwrite,
            realtime_factor=realtime_factor,
            duration=duration,
            level=level,
            lugre=lugre,
            settings=settings or (),
            rviz=rviz,
            web_port=port if web else None,
            lockstep=lockstep,
            command=command or (),
            bag=bag_storage(bag or bool(record_topics), bag_format),
            record_topics=record_topics or (),
            namespace=checked(namespace or namespace_in(context.obj)),
        )
        raise typer.Exit(supervise(plan(request), context.obj))
