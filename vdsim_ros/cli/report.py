"""The `vdsim report` command, which writes an HTML report of stored runs."""

import math
import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vdsim_ros.errors import InputError


def report(
    folders: Annotated[
        list[Path], Argument(metavar="DIR...", help="The folders of the runs.", show_default=False)
    ],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The file to write; by default DIR/report.html, or comparison.html for several "
            "runs.",
        ),
    ] = None,
    vehicles: Annotated[
        list[str] | None,
        Option("--vehicle", metavar="NAME", help="Show only this vehicle; may be repeated."),
    ] = None,
    begin: Annotated[float, Option("--from", metavar="S", help="Chart from this time on.")] = 0.0,
    until: Annotated[float | None, Option(metavar="S", help="Chart up to this time.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output file.")] = False,
) -> None:
    """Lay runs over each other in one HTML file, or write a run's report again."""
    from vdsim_ros.runs.report.run_report import report as page_of
    from vdsim_ros.runs.stored import read_runs

    target = output or (Path("comparison.html") if folders[1:] else folders[0] / "report.html")
    if target.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{target}: expected the name of an .html file to write")
    if os.path.exists(target) and not overwrite:
        raise InputError(f"{target}: exists; choose another file with -o, or pass --overwrite")
    window = begin, math.inf if until is None else until
    page_of(read_runs(folders, vehicles or [], window)).write(target)
    print(target)
