"""The section of a report that lists cases which did not pass, each with its files and command."""

from collections.abc import Iterable

from vdsim_ros.analysis.sweep.case import PASSED
from vdsim_ros.analysis.sweep.case_commands import SweepCommands
from vdsim_ros.analysis.sweep.files import TABLE
from vdsim_ros.analysis.sweep.pages.verdict_cells import TONES, anchor_of
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.analysis.sweep.texts import assignments
from vdsim_ros.runs.report.page import Cell, Page

_FIRST_LISTED = 60  # of each scene


def add_failures(
    page: Page, sweep: Sweep, linked: Iterable[int], alone: SweepCommands | None
) -> None:
    """Add an entry for the first such cases of each scene, and for those that cells link to."""
    results, listed, count = sweep.results, set(linked), 0
    for indices in sweep.indices_by_scene().values():
        own = [index for index in indices if index in results and results[index].verdict != PASSED]
        listed.update(own[:_FIRST_LISTED])
        count += len(own)
    if not listed:
        return
    page.heading("Cases that did not pass")
    if len(listed) < count:
        others = " `vdsim sweep --open DIR CASE` prints the command of any." if alone else ""
        page.paragraph(f"These are {len(listed)} of {count}, and {TABLE} has them all.{others}")
    if alone:
        folder = sweep.scenes[0].start_folder
        page.paragraph(f"In {folder}, each command runs its case alone and writes its own report.")
    keys = {scene: scene.telling_keys() for scene in sweep.scenes}
    for index in sorted(listed):
        scene, result = sweep.origin(index).scene, results[index]
        facts = scene.name * sweep.is_suite, assignments(sweep.cases[index], keys[scene])
        title = ": ".join(filter(None, (f"Case {index + 1}, {result.verdict}", *facts)))
        command = alone.line(index) if alone else ""
        heading = Cell(title, TONES[result.verdict])
        page.entry(anchor_of(index), heading, result.message, result.files, command)
