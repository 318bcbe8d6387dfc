"""The `vdsim sweep` command, which runs a scene for many values of its keys."""

import hashlib
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from vdsim_ros.analysis.sweep.files import stored_results
from vdsim_ros.cli import flags
from vdsim_ros.cli.console import say
from vdsim_ros.cli.outputs import replacing_files
from vdsim_ros.errors import INTERRUPTED_STATUS, InputError
from vdsim_ros.ros.stop import Stop

if TYPE_CHECKING:
    from vdsim_ros.analysis.sweep.running import CaseRunner, Sweep

_MOST_PRINTED, _MOST_ERRORS = 30, 5
Texts = list[str] | None


def sweep(
    scene: flags.Scene,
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
        int | None, Option(metavar="N", help="The number of threads; one per core if left out.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    duration: flags.Duration = None,
    level: flags.Level = None,
    lugre: flags.Lugre = None,
    settings: flags.Settings = None,
) -> None:
    """Run a scene for many values of its keys. Repeat the command to resume where it stopped."""
    words = repr([scene, grid, random, samples, seed, metric, duration, level, lugre, settings])
    label = hashlib.sha256(words.encode()).hexdigest()[:8]
    folders = [output] if output else Path("runs").glob(f"*_sweep_{label}")
    with replacing_files(file for each in folders for file in stored_results(each)):
        from vdsim_ros.analysis.sweep.plan import parse_plan
        from vdsim_ros.spec.scene.options import Options, parse_settings

        if threads is not None and scheduler is not None:
            raise InputError("--threads is for this machine; a scheduler's workers have their own")
        plan = parse_plan(grid or [], random or [], samples, seed)
        options = Options(duration, level, lugre, parse_settings(settings or []))
        stop = Stop()
        with stop.at_once():
            from vdsim_ros.analysis.sweep.cluster import Cluster
            from vdsim_ros.analysis.sweep.metrics import parse_metric
            from vdsim_ros.analysis.sweep.running import Sweep
            from vdsim_ros.analysis.sweep.threads import Threads

            cases = Sweep(scene, options, plan, [parse_metric(each) for each in metric or []])
            workers: CaseRunner = Threads(threads) if scheduler is None else Cluster(scheduler)
        if stop.asked:
            raise typer.Exit(INTERRUPTED_STATUS)

        folder = output or Path("runs", f"{cases.name}_sweep_{label}")
        _run_cases(cases, workers, folder, stop)


def _run_cases(cases: "Sweep", workers: "CaseRunner", folder: Path, stop: Stop) -> None:
    """Run the cases, write whatever results there are, and exit with the worst status."""
    from vdsim_ros.analysis.sweep.journal import open_journal
    from vdsim_ros.analysis.sweep.report import write_results
    from vdsim_ros.cli.status import progress_bar

    target = folder.absolute()  # a case that loads an FMU briefly changes the working directory
    with closing(workers), open_journal(folder) as journal:
        try:
            with progress_bar(f"{cases.name}, {len(cases.cases)} cases", len(cases.cases)) as show:

                def go_on(done: int) -> bool:
                    show(done)
                    return not stop.asked

                cases.run(workers, journal, go_on)
        finally:
            if cases.results:
                write_results(cases, target)
            _conclude(cases, folder)
    statuses = [result.exit_status for result in cases.results.values()]
    raise typer.Exit(INTERRUPTED_STATUS if len(statuses) < len(cases.cases) else max(statuses))


def _conclude(cases: "Sweep", folder: Path) -> None:
    """Print the table if it is short, the first errors, and the tally."""
    from vdsim_ros.analysis.sweep.case import ERROR
    from vdsim_ros.analysis.sweep.report import short
    from vdsim_ros.analysis.sweep.table import table_of, tally

    header, rows = table_of(cases)  # the last two columns are a case's verdict and message
    if 0 < len(rows) <= _MOST_PRINTED:
        cells = [[str(short(cell)) for cell in row[:-1]] for row in [header, *rows]]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for row in cells:
            print("  ".join(map(str.rjust, row, widths)))
    for row in [row for row in rows if row[-2] == ERROR][:_MOST_ERRORS]:
        say("error", f"case {row[0]}: {row[-1]}")
    reused = f" ({cases.reused} known already)" if cases.reused else ""
    print(f"{tally(cases)}{reused}: {folder}")
    if len(rows) < len(cases.cases):
        print("The same command goes on from here.")
