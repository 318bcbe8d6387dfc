"""The `vdsim sweep` command, which runs scenes for many values of their keys."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperCommand

from vdsim_ros.analysis.sweep.files import stored_results
from vdsim_ros.cli import flags
from vdsim_ros.cli.outputs import replacing_files
from vdsim_ros.errors import INTERRUPTED_STATUS, InputError
from vdsim_ros.ros.stop import Stop

if TYPE_CHECKING:
    from vdsim_ros.analysis.sweep.boundary import Boundary
    from vdsim_ros.analysis.sweep.running import CaseRunner, Sweep

_COMMAND_WORD = "--command-word"
Texts = list[str] | None


class SweepArguments(TyperCommand):
    """The parser of `vdsim sweep`, which tells the words after `--` from the scenes before it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Hand on each word after `--` as a value of a hidden option."""
        end = [*args, "--"].index("--")
        if args[end:] == ["--"]:
            raise InputError("expected a command after `--`")
        command = [word for each in args[end + 1 :] for word in (_COMMAND_WORD, each)]
        return super().parse_args(ctx, [*command, *args[:end]])


def sweep(
    scene: Annotated[
        Texts,
        Argument(
            metavar="SCENE",
            help="Scene files, .xosc files, folders of those, or built-in scenes' names.",
            show_default=False,
        ),
    ] = None,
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
    command: Annotated[Texts, Option(_COMMAND_WORD, hidden=True)] = None,
    resume: Annotated[
        bool,
        Option("--resume", help="Reuse a COMMAND's finished cases. It must not have been edited."),
    ] = False,
    open_case: Annotated[
        tuple[Path, int] | None,
        Option("--open", metavar="DIR CASE", help="Print the command that runs that case alone."),
    ] = None,
    ego: flags.Ego = None,
    parameters: flags.Parameters = None,
    case: Annotated[
        int | None,
        Option(metavar="N", min=0, help="Run only this case of each distribution, from 0."),
    ] = None,
    wrapper: flags.With = None,
    list_cases: Annotated[
        bool, Option("--list", help="Print a line for each case, and run nothing.")
    ] = False,
    bag_format: flags.BagFormat = None,
    bag_compression: flags.BagCompression = None,
    exclude_topics: flags.ExcludeTopics = None,
    log_format: flags.LogFormat = None,
) -> None:
    """Run scenes for many values of their keys, and test a COMMAND as the controller in each case.

    End with `-- COMMAND...` to have that program started afresh for each case, in lockstep.
    """
    scenes = [scene] if isinstance(scene, str) else scene or []
    if open_case:
        from vdsim_ros.analysis.sweep.case_commands import stored_command

        if scenes:
            raise InputError("--open takes a sweep's folder and a case's number, and no scene")
        print(stored_command(*open_case))
        return
    if not scenes:
        raise InputError("expected a scene, or --open DIR CASE")
    _, settings_given = flags.with_scenario_flags("", settings, ego, parameters, case, None)
    given = [*scenes, grid, random, samples, seed, metric, duration, level, lugre]
    words = repr([*given, settings_given or None, *filter(None, (boundary, command, wrapper))])
    label = hashlib.sha256(words.encode()).hexdigest()[:8]
    folders = [] if list_cases else [output] if output else Path("runs").glob(f"*_sweep_{label}")
    with replacing_files(f for each in folders for f in stored_results(each)), _each_message_once():
        from vdsim_ros.analysis.sweep.plan import Plan, parse_plan
        from vdsim_ros.analysis.sweep.suite.scene_cases import plays_scenario
        from vdsim_ros.analysis.sweep.suite.scene_files import find_suite
        from vdsim_ros.runs.options import RunOptions
        from vdsim_ros.spec.scene.options import Options, bag_storage, parse_settings

        kept = RunOptions(log_format, bag_compression, exclude_topics or ())
        if not command and (idle := [*kept.flags, *["--bag-format"] * bool(bag_format)]):
            raise InputError(f"{idle[0]} needs a COMMAND, since only then do cases keep their runs")
        kept.check()
        storage = bag_storage(True, bag_format)
        assert storage
        if threads is not None and scheduler is not None:
            raise InputError("--threads is for this machine; a scheduler's workers have their own")
        options = Options(duration, level, lugre, parse_settings(settings_given))
        suite, plan = find_suite(scenes, wrapper), Plan({}, {})
        is_plain = suite.is_one_scene and not plays_scenario(scenes[0], options)
        if grid or random or samples is not None or (is_plain and not (boundary or command)):
            plan = parse_plan(grid or [], random or [], samples, seed)
        stop = Stop()
        with stop.at_once():
            from vdsim_ros.analysis.sweep.boundary import parse_boundary
            from vdsim_ros.analysis.sweep.metrics import parse_metric
            from vdsim_ros.analysis.sweep.runners.choice import open_runner
            from vdsim_ros.analysis.sweep.running import Sweep
            from vdsim_ros.cli import sweep_output

            search = parse_boundary(boundary) if boundary else None
            plan = search.added_to(plan) if search else plan
            metrics = [parse_metric(each) for each in metric or []]
            cases = Sweep(suite, options, plan, metrics, command or (), build=not list_cases)
            sweep_output.announce(cases)
            if list_cases:
                sweep_output.print_cases(cases)
                return
            folder = output or Path("runs", f"{cases.name}_sweep_{label}")
            workers = open_runner(folder, command or (), threads, scheduler, storage, kept)
        if stop.asked:
            raise typer.Exit(INTERRUPTED_STATUS)

        _run_cases(cases, workers, folder, stop, search, resume or not command)


@contextmanager
def _each_message_once() -> Iterator[None]:
    """Within the block, drop a message that has been logged before, as a road's flaw may be."""
    seen: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        count = len(seen)
        seen.add(record.getMessage())
        return len(seen) > count

    handlers = logging.getLogger("vdsim_ros").handlers[-1:]  # the console's was added last
    for handler in handlers:
        handler.addFilter(is_new)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(is_new)


def _run_cases(
    cases: "Sweep",
    workers: "CaseRunner",
    folder: Path,
    stop: Stop,
    boundary: "Boundary | None",
    resume: bool,
) -> None:
    """Run the cases, write whatever results there are, and exit with the worst status."""
    from vdsim_ros.analysis.sweep.case_commands import SweepCommands
    from vdsim_ros.analysis.sweep.case_folders import remove_case_folders
    from vdsim_ros.analysis.sweep.journal import open_journal
    from vdsim_ros.analysis.sweep.report import write_results
    from vdsim_ros.cli.status import progress_bar
    from vdsim_ros.cli.sweep_output import conclude, say_who_drives

    alone = SweepCommands(cases)
    target = folder.absolute()  # a case that loads an FMU briefly changes the working directory
    with closing(workers), open_journal(folder) as journal:
        if not resume:
            journal.clear()
        remove_case_folders(target, but_of=journal.results.values())
        say_who_drives(cases)
        try:
            total = len(cases.cases) * (2 if boundary else 1)  # a search about doubles the cases
            title = cases.name if boundary else f"{cases.name}, {total} case{'s' * (total > 1)}"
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
            conclude(cases, folder, boundary, alone)
    statuses = [result.exit_status for result in cases.results.values()]
    raise typer.Exit(INTERRUPTED_STATUS if len(statuses) < len(cases.cases) else max(statuses))
