"""The `vdsim sweep` command, which runs a scene for many values of its keys."""

import hashlib
import shlex
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from vdsim_ros.analysis.sweep.files import stored_results
from vdsim_ros.cli import flags
from vdsim_ros.cli.console import say
from vdsim_ros.cli.outputs import replacing_files
from vdsim_ros.errors import INTERRUPTED_STATUS, InputError
from vdsim_ros.ros.stop import Stop

if TYPE_CHECKING:
    from vdsim_ros.analysis.sweep.boundary import Boundary
    from vdsim_ros.analysis.sweep.case_commands import CaseCommand
    from vdsim_ros.analysis.sweep.running import CaseRunner, Sweep
    from vdsim_ros.spec.scene.options import Options

_MOST_PRINTED, _MOST_ERRORS = 30, 5
Texts = list[str] | None


def sweep(
    scene: Annotated[
        str, Argument(help="A scene file, or a built-in scene's name.", show_default=False)
    ] = "",
    grid: Annotated[
        Texts,
        Option(
            metavar="KEY=VALUES",
            help="Try each of a key's values: A,B,C or LOW:HIGH:COUNT or FIRST..LAST.",
        ),
    ] = None,
    random: Annotated[
        Texts,
        Option(
            metavar="KEY=RANGE",
            help="Draw a key at random: LOW:HIGH, MEAN+-DEVIATION, A,B,C or FIRST..LAST.",
        ),
    ] = None,
    samples: Annotated[
        int | None, Option(metavar="N", help="The number of random draws at each grid point.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The seed of the random draws.")] = 0,
    metric: Annotated[
        Texts,
        Option(
            metavar="STAT:SIGNAL",
            help="Tabulate a signal's min, max, peak, mean, rms or final, as in rms:yaw_rate.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="DIR",
            help="The folder for the table, the page and the finished cases.",
        ),
    ] = None,
    threads: Annotated[
        int | None,
        Option(metavar="N", help="The cases to run at a time; one per core if left out."),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    duration: flags.Duration = None,
    level: flags.Level = None,
    lugre: flags.Lugre = None,
    settings: flags.Settings = None,
    boundary: Annotated[
        str | None,
        Option(metavar="KEY=LOW:HIGH", help="At each point, find where the verdict changes."),
    ] = None,
    command: Annotated[
        Texts,
        Argument(
            metavar="[-- COMMAND...]", help="A controller to start for each case, in lockstep."
        ),
    ] = None,
    resume: Annotated[
        bool,
        Option("--resume", help="Reuse a COMMAND's finished cases. It must not have been edited."),
    ] = False,
    open_case: Annotated[
        tuple[Path, int] | None,
        Option("--open", metavar="DIR CASE", help="Print the command that runs that case alone."),
    ] = None,
) -> None:
    """Run a scene for many values of its keys, and with a COMMAND test that controller in each."""
    if open_case:
        from vdsim_ros.analysis.sweep.case_commands import stored_command

        if scene:
            raise InputError("--open takes a sweep's folder and a case's number, and no scene")
        print(stored_command(*open_case))
        return
    if not scene:
        raise InputError("expected a scene, or --open DIR CASE")
    given = [scene, grid, random, samples, seed, metric, duration, level, lugre, settings]
    words = repr([*given, *filter(None, (boundary, command))])
    label = hashlib.sha256(words.encode()).hexdigest()[:8]
    folders = [output] if output else Path("runs").glob(f"*_sweep_{label}")
    with replacing_files(file for each in folders for file in stored_results(each)):
        from vdsim_ros.analysis.sweep.plan import Plan, parse_plan
        from vdsim_ros.spec.scene.options import Options, parse_settings

        if threads is not None and scheduler is not None:
            raise InputError("--threads is for this machine; a scheduler's workers have their own")
        plan = Plan({}, {})
        if grid or random or samples is not None or not (boundary or command):
            plan = parse_plan(grid or [], random or [], samples, seed)
        options = Options(duration, level, lugre, parse_settings(settings or []))
        stop = Stop()
        with stop.at_once():
            from vdsim_ros.analysis.sweep.boundary import parse_boundary
            from vdsim_ros.analysis.sweep.metrics import parse_metric
            from vdsim_ros.analysis.sweep.runners.choice import open_runner
            from vdsim_ros.analysis.sweep.running import Sweep

            search = parse_boundary(boundary) if boundary else None
            plan = search.added_to(plan) if search else plan
            metrics = [parse_metric(each) for each in metric or []]
            cases = Sweep(scene, options, plan, metrics, command or ())
            folder = output or Path("runs", f"{cases.name}_sweep_{label}")
            alone = _case_command(cases, scene, options, settings or [])
            workers = open_runner(folder, command or (), threads, scheduler)
        if stop.asked:
            raise typer.Exit(INTERRUPTED_STATUS)

        _run_cases(cases, workers, folder, stop, search, alone, resume or not command)


def _case_command(
    cases: "Sweep", scene: str, options: "Options", settings: list[str]
) -> "CaseCommand":
    """Return the `vdsim run`, or with the user's command the `vdsim up`, that runs a case."""
    from vdsim_ros.analysis.sweep.case_commands import CaseCommand

    words = (
        ["up", scene, "--lockstep", "--bag", "--unattended"] if cases.command else ["run", scene]
    )
    for flag, value in (("--duration", options.duration), ("--level", options.level)):
        words += [] if value is None else [flag, str(value)]
    if options.lugre is not None:
        words.append("--lugre" if options.lugre else "--no-lugre")
    if cases.needs_safety_signals:
        settings = [*settings, "safety_signals=true"]
    words += [word for each in settings for word in ("--set", each)]
    return CaseCommand(str(Path.cwd()), words, ["--", *cases.command] if cases.command else [])


def _run_cases(
    cases: "Sweep",
    workers: "CaseRunner",
    folder: Path,
    stop: Stop,
    boundary: "Boundary | None",
    alone: "CaseCommand",
    resume: bool,
) -> None:
    """Run the cases, write whatever results there are, and exit with the worst status."""
    from vdsim_ros.analysis.sweep.case_folders import remove_case_folders
    from vdsim_ros.analysis.sweep.journal import open_journal
    from vdsim_ros.analysis.sweep.report import write_results
    from vdsim_ros.cli.status import progress_bar

    target = folder.absolute()  # a case that loads an FMU briefly changes the working directory
    with closing(workers), open_journal(folder) as journal:
        if not resume:
            journal.clear()
        remove_case_folders(target, but_of=journal.results.values())
        try:
            total = len(cases.cases) * (2 if boundary else 1)  # a search about doubles the cases
            title = cases.name if boundary else f"{cases.name}, {total} cases"
            with progress_bar(title, total) as show:

                def go_on(done: int) -> bool:
                    show(done)
                    return not stop.asked

                cases.run(workers, journal, go_on)
                while (
                    boundary and len(cases.results) == len(cases.cases) and boundary.extend(cases)
                ):
                    cases.run(workers, journal, go_on)
        finally:
            if cases.results:
                write_results(cases, target, boundary, alone)
            _conclude(cases, folder, boundary)
    statuses = [result.exit_status for result in cases.results.values()]
    raise typer.Exit(INTERRUPTED_STATUS if len(statuses) < len(cases.cases) else max(statuses))


def _conclude(cases: "Sweep", folder: Path, boundary: "Boundary | None") -> None:
    """Print the table if it is short, the first errors, and the tally."""
    from vdsim_ros.analysis.sweep.boundary import boundary_table
    from vdsim_ros.analysis.sweep.case import ERROR
    from vdsim_ros.analysis.sweep.case_folders import KEPT_CASES
    from vdsim_ros.analysis.sweep.report import short
    from vdsim_ros.analysis.sweep.table import table_of, tally

    header, rows = table_of(cases)  # the last two columns are a case's verdict and message
    table = [row[:-1] for row in [header, *rows]]
    if boundary:  # of its columns, the two values around a change and their verdicts are left out
        names, changes = boundary_table(boundary, cases)
        table = [[*row[:-5], row[-1]] for row in [names, *changes]]
    if 1 < len(table) <= _MOST_PRINTED + 1:
        cells = [[str(short(cell)) for cell in row] for row in table]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for row in cells:
            print("  ".join(map(str.rjust, row, widths)))
    for row in [row for row in rows if row[-2] == ERROR][:_MOST_ERRORS]:
        say("error", f"case {row[0]}: {row[-1]}")
    reused = f" ({cases.reused} known already)" if cases.reused else ""
    print(f"{tally(cases)}{reused}: {folder}")
    if kept := [index + 1 for index, result in sorted(cases.results.items()) if result.files]:
        opening = shlex.join(["vdsim", "sweep", "--open", str(folder), str(kept[0])])
        print(f"The runs that did not pass are in {folder / KEPT_CASES}, with what they printed.")
        print(f"`{opening}` prints the command that runs the first of them alone.")
    if len(rows) < len(cases.cases):
        print(f"The same command{' with --resume' * bool(cases.command)} goes on from here.")
