"""The `vdsim` program. Commands import what they need when they run, so `--help` is quick."""

import atexit
import gc
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Annotated

import typer

from vdsim_ros import __version__
from vdsim_ros.cli import (
    catalog,
    check,
    export,
    fit,
    fleet,
    kc,
    lap,
    plan,
    prepare,
    replay,
    report,
    road,
    run,
    rviz,
    schema,
    sweep,
    tire,
    up,
    validate,
    web,
)
from vdsim_ros.cli.console import console_reporting
from vdsim_ros.cli.interrupts import interruptible
from vdsim_ros.cli.map import write_maps
from vdsim_ros.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(run.run)
app.command()(up.up)
app.command()(replay.replay)
app.command()(web.web)
app.command()(rviz.rviz)
app.command("map")(write_maps)
app.command()(check.check)
app.command()(schema.schema)
app.command(cls=sweep.SweepArguments)(sweep.sweep)
app.command()(report.report)
app.command()(validate.validate)
app.command()(fit.fit)
app.command()(fit.compare)
app.command()(kc.kc)
app.command()(prepare.prepare)
app.add_typer(catalog.app, name="catalog")
app.add_typer(export.app, name="export")
app.add_typer(lap.app, name="lap")
app.add_typer(road.app, name="road")
app.add_typer(tire.app, name="tire")
app.command(hidden=True)(fleet.fleet)
app.command(hidden=True)(plan.plan)
app.command(hidden=True)(replay.play)


@app.callback(invoke_without_command=True)
def _vdsim(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """A vehicle dynamics simulator for ROS 2."""
    if version:
        print(__version__)
        raise typer.Exit
    if context.obj and context.invoked_subcommand == "sweep":
        raise InputError("--ros-args: a sweep takes none; put those of your command after `--`")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line. The words from `--ros-args` up to any `--` go to the ROS nodes.

    Without `arguments` this is the whole program, and takes over the process's signals.
    """
    atexit.register(gc.freeze)  # or the final garbage collection visits all of numba's objects
    words = list(sys.argv[1:] if arguments is None else arguments)
    ros_end = [*words, "--"].index("--")
    ros_start = [*words[:ros_end], "--ros-args"].index("--ros-args")
    if arguments is None and words[:1] == ["fleet"]:
        from vdsim_ros.ros.heap import share_one_heap

        share_one_heap()
    with interruptible() if arguments is None else nullcontext(), console_reporting():
        ours, ros_words = [*words[:ros_start], *words[ros_end:]], words[ros_start:ros_end]
        try:
            app(ours, prog_name="vdsim", obj=ros_words)
        finally:
            gc.unfreeze()  # a program that goes on may then collect what the command has left
