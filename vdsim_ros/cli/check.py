"""`vdsim check`."""

from typing import Annotated

import typer

from vdsim_ros.cli.console import say
from vdsim_ros.errors import InputError


def check(
    files: Annotated[
        list[str],
        typer.Argument(help="Files, ids, or built-in or saved names.", show_default=False),
    ],
) -> None:
    """Check scenes, blueprints, parts, maneuvers and tracks, and warn of implausible values."""
    from vdsim_ros.analysis.checking import check_file

    failed = False
    for name in files:
        try:
            what, warnings = check_file(name)
        except InputError as error:
            say("error", error)
            failed = True
            continue
        for warning in warnings:
            say("warning", warning)
        count = f", {len(warnings)} warning{'s' * (len(warnings) > 1)}" if warnings else ""
        print(f"{name}: ok ({what}{count})", flush=True)
    if failed:
        raise typer.Exit(InputError.exit_status)
