"""What `vdsim sweep` prints before its cases run, and after."""

import shlex
from pathlib import Path
from typing import Any

from vdsim_ros.analysis.sweep.boundary import Boundary, boundary_table
from vdsim_ros.analysis.sweep.case import ERROR, PASSED
from vdsim_ros.analysis.sweep.case_commands import SweepCommands
from vdsim_ros.analysis.sweep.case_folders import KEPT_CASES
from vdsim_ros.analysis.sweep.pages.suite_page import driver_notice, scenario_table
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.analysis.sweep.table import case_lines, table_of, tally
from vdsim_ros.analysis.sweep.texts import short
from vdsim_ros.cli.console import say

_MOST_PRINTED, _MOST_ERRORS = 30, 5


def announce(sweep: Sweep) -> None:
    """Say how many cases each distribution has, and how many each constraint has removed."""
    for scene in sweep.scenes:
        for line in scene.account():
            say("vdsim", f"{scene.name}: {line}")


def say_who_drives(sweep: Sweep) -> None:
    """Warn if a scenario's verdicts will not be those of a controller."""
    say("warning", driver_notice(sweep))


def print_cases(sweep: Sweep) -> None:
    """Print a line for each case."""
    for line in case_lines(sweep):
        print(line)


def _print_table(table: list[list[Any]]) -> None:
    cells = [[str(short(cell)) for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.rjust, row, widths)))


def _print_results(sweep: Sweep, boundary: Boundary | None) -> None:
    """Print the changes of the verdict if they are few, and a row for each scenario or case."""
    if boundary:  # of its columns, the two values around a change and their verdicts are left out
        header, rows = boundary_table(boundary, sweep)
        if len(rows) <= _MOST_PRINTED:
            _print_table([[*row[:-5], row[-1]] for row in [header, *rows]])
    if sweep.is_suite:
        header, rows = scenario_table(sweep)
        _print_table([header, *rows])
    elif not boundary and 0 < len(sweep.results) <= _MOST_PRINTED:
        header, rows = table_of(sweep)
        _print_table([row[:-1] for row in [header, *rows]])  # without the messages


def conclude(sweep: Sweep, folder: Path, boundary: Boundary | None, alone: SweepCommands) -> None:
    """Print the table if it is short, the first errors, the tally, and how to look into a case."""
    _print_results(sweep, boundary)
    results = sweep.results
    others = [index for index in sorted(results) if results[index].verdict != PASSED]
    for index in [index for index in others if results[index].verdict == ERROR][:_MOST_ERRORS]:
        scene = f" of {sweep.origin(index).scene.name}" if sweep.is_suite else ""
        say("error", f"case {index + 1}{scene}: {results[index].message}")
    reused = f" ({sweep.reused} known already)" if sweep.reused else ""
    print(f"{tally(sweep)}{reused}: {folder}")
    if noted := [i for i in sorted(results) if results[i].verdict == PASSED and results[i].message]:
        count = f"{len(noted)} of the passed cases {'have' if noted[1:] else 'has'} a warning"
        say("warning", f"{count} in results.csv, of which the first is case {noted[0] + 1}")
    if any(results[index].files for index in others):
        print(f"The runs that did not pass are in {folder / KEPT_CASES}, with what they printed.")
    if others:
        number = str(others[0] + 1)
        opening = shlex.join(["vdsim", "sweep", "--open", str(folder), number])
        print(f"Case {number} is the first that did not pass: {results[others[0]].message}")
        print(f"`{opening}` prints its command:")
        print(f"  {alone.line(others[0])}")
    if len(results) < len(sweep.cases):
        print(f"The same command{' with --resume' * bool(sweep.command)} goes on from here.")
