"""The `vdsim check` command, which checks files without running them."""

from typing import Annotated

import typer

from vdsim_ros.cli import flags
from vdsim_ros.cli.console import say
from vdsim_ros.errors import VdsimError


def check(
    files: Annotated[
        list[str],
        typer.Argument(help="Files, ids, or built-in or saved names.", show_default=False),
    ],
    ego: flags.Ego = None,
    parameters: flags.Parameters = None,
    case: flags.Case = None,
    wrapper: flags.With = None,
) -> None:
    """Check files as the commands that use them would, and warn of implausible values."""
    from vdsim_ros.analysis.checking import check_file

    status = 0
    for name in files:
        try:
            what, warnings = check_file(
                *flags.with_scenario_flags(name, [], ego, parameters, case, wrapper)
            )
        except VdsimError as error:
            say("error", error)
            status = max(status, error.exit_status)
            continue
        for warning in warnings:
            say("warning", warning)
        count = f", {len(warnings)} warning{'s' * (len(warnings) > 1)}" if warnings else ""
        print(f"{name}: ok ({what}{count})", flush=True)
    if status:
        raise typer.Exit(status)
