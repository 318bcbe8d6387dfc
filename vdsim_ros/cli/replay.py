"""The `vdsim replay` command, which simulates a bag again or plays its messages."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vdsim_ros.cli import flags
from vdsim_ros.cli.outputs import running_into
from vdsim_ros.cli.up import request_from_flags
from vdsim_ros.errors import INTERRUPTED_STATUS, InputError
from vdsim_ros.ros.stop import Stop

if TYPE_CHECKING:
    from vdsim_ros.ros.startup.plan import Request

_ON_ROS = {"realtime_factor", "rviz", "namespace"}
_FOR_PUBLISH = {"recorded", "publish", "loop", "until", *_ON_ROS}
_ONLY_LIVE = {"command", "lockstep", "duration", "record_topics", *_ON_ROS}


def replay(
    context: typer.Context,
    recorded: Annotated[
        Path, Argument(metavar="BAG", help="A bag, or a run folder with one.", show_default=False)
    ],
    command: flags.Command = None,
    scene: Annotated[
        str | None,
        Option(
            help="The scene to use instead of the bag's own. A bag from `ros2 bag record` needs "
            "one."
        ),
    ] = None,
    level: flags.Level = None,
    lugre: flags.Lugre = None,
    settings: flags.Settings = None,
    tolerance: Annotated[
        float,
        Option(
            metavar="X",
            help="The difference to allow: absolute for values up to 1, relative above; 0 asks "
            "for equal bits.",
        ),
    ] = 0.0,
    until: Annotated[
        float | None, Option(metavar="T", help="End at this time of the bag, in seconds.")
    ] = None,
    live: Annotated[
        bool, Option("--live", help="After the replay, go on as `vdsim up` does.")
    ] = False,
    publish: Annotated[
        bool, Option("--publish", help="Play the bag's messages to ROS; simulate nothing.")
    ] = False,
    loop: Annotated[
        bool, Option("--loop", help="With --publish, play the bag again and again.")
    ] = False,
    output: flags.Output = None,
    overwrite: flags.Overwrite = False,
    bag: flags.Bag = False,
    bag_format: flags.BagFormat = None,
    record_topics: flags.RecordTopics = None,
    duration: flags.Duration = None,
    lockstep: flags.Lockstep = None,
    realtime_factor: flags.RealtimeFactor = None,
    rviz: flags.Rviz = False,
    namespace: flags.Namespace = None,
    bag_compression: flags.BagCompression = None,
    exclude_topics: flags.ExcludeTopics = None,
    log_format: flags.LogFormat = None,
) -> None:
    """Simulate a bag's commands again, and report the first difference from its states."""
    _refuse_idle_flags(context)
    with running_into(output, overwrite):
        from vdsim_ros.ros.namespace import checked, namespace_in
        from vdsim_ros.ros.startup.plan import Playback, plan, plan_playback
        from vdsim_ros.ros.startup.supervisor import supervise

        if publish:
            namespace = checked(namespace or namespace_in(context.obj))
            factor = 1.0 if realtime_factor is None else realtime_factor
            playback = Playback(str(recorded), factor, until, loop, rviz, namespace)
            raise typer.Exit(supervise(plan_playback(playback), context.obj))
        request = request_from_flags(
            context,
            scene=scene or (_own_scene(recorded) if live else ""),
            # The replayed state is in the world's process, so no vehicle may go to a worker.
            settings=[*(settings or ()), *["process=null"] * live],
            replay=str(recorded),
            until=until,
            tolerance=tolerance,
        )
        if live:
            raise typer.Exit(supervise(plan(request), context.obj))
        with ExitStack() as stack:
            _compare(request, stack)


def _refuse_idle_flags(context: typer.Context) -> None:
    """Refuse each given flag that would have no effect in the chosen mode."""
    given = context.params
    for parameter in context.command.params:
        name, flag = parameter.name or "", parameter.opts[0].replace("command", "a command")
        if given[name] in (parameter.default, None, (), []):
            continue
        if given["publish"] and name not in _FOR_PUBLISH:
            raise InputError(f"{flag} has no effect with --publish, which simulates nothing")
        if name == "loop" and not given["publish"]:
            raise InputError("--loop needs --publish")
        if name in _ONLY_LIVE and not (given["live"] or given["publish"]):
            raise InputError(f"{flag} needs --live" + " or --publish" * (name in _FOR_PUBLISH))


def _own_scene(recorded: Path) -> str:
    """Return the path of the scene that was saved with a bag."""
    from vdsim_ros.runs.journal import SCENE_FILE
    from vdsim_ros.topics.bag.reader import BagReader

    with BagReader(recorded) as bag:
        if not (file := bag.folder / SCENE_FILE).exists():
            raise InputError(f"{bag.folder}: has no {SCENE_FILE}, which --live needs; pass --scene")
    return str(file)


def _compare(request: "Request", stack: ExitStack) -> None:
    """Replay a bag without ROS nodes, print the findings, and exit with 1 unless it passed."""
    stop = Stop()
    with stop.at_once():
        from vdsim_ros.cli.run import simulation_of
        from vdsim_ros.cli.status import conclude, progress_bar
        from vdsim_ros.ros.startup.requested import begin_run, open_replay

        replayer = open_replay(request, stack)
        scene = replayer.recording.scene
        simulation = simulation_of(scene, stop)
        replayer.check_end(simulation)
    if stop.asked:
        raise typer.Exit(INTERRUPTED_STATUS)
    run = begin_run(simulation, request)
    with run, progress_bar(scene.name, replayer.last_tick) as show:
        replayer.play(run, lambda: stop.asked, show)
        if run.interrupted:
            run.interrupt(stop.name)
    lines = [*replayer.findings(), *([f"results: {run.folder.path}"] if run.folder else [])]
    conclude(run, "\n".join(lines), int(not replayer.comparison.passed))


def play(context: typer.Context, flags: str) -> None:
    """Publish a bag for `replay --publish` and replay.launch.py. The flags come as JSON."""
    from vdsim_ros.topics.processes import end_with_parent

    stop = Stop()
    end_with_parent()
    with ExitStack() as stack:
        with stop.at_once():
            stop.catch_up()
            from vdsim_ros.ros.startup.plan import Playback
            from vdsim_ros.ros.startup.ros_setup import prepare_ros
            from vdsim_ros.topics.bag.reader import BagReader
            from vdsim_ros.topics.graph import INTERFACES

            playback = Playback(**json.loads(flags))
            bag = stack.enter_context(BagReader(Path(playback.bag)))
            packages = {each.msgtype.partition("/")[0] for each in bag.connections}
            prepare_ros({"tf2_msgs"} | packages & {each.name for each in INTERFACES.iterdir()})
            from vdsim_ros.ros.bags.player import play_bag
            from vdsim_ros.ros.middleware import ros_context
            from vdsim_ros.ros.namespace import enter

            stack.enter_context(ros_context(enter(playback.namespace, context.obj)))
        if not stop.asked:
            play_bag(bag, playback, stop)
