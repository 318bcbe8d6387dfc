"""What a report says about a run that plays an OpenSCENARIO file."""

from collections.abc import Sequence

from vdsim_ros.runs.report.page import Page
from vdsim_ros.runs.report.record import RunRecord
from vdsim_ros.spec.scene.scenario import ScenarioSpec


def _scenario_of(run: RunRecord) -> ScenarioSpec | None:
    return run.environment.scene.scenario if run.environment else None


def add_uncontrolled_notice(page: Page, run: RunRecord, prefix: str) -> None:
    """Name the scenario's vehicles that no controller drove, since their verdict tests none."""
    scenario = _scenario_of(run)
    if scenario is None or run.summary["status"] == "running":
        return
    fired = {event["name"] for event in run.summary.get("events", [])}
    names = [name for name in scenario.vehicles if f"commands take over {name}" not in fired]
    if names and not any(trace.resets for trace in run.traces.values()):
        page.notice(
            f"{prefix}No controller took over {', '.join(names)}. The built-in driver carried out "
            "the scenario's actions, and it brakes for nothing else.",
            "muted",
        )


def add_parameters_table(page: Page, runs: Sequence[RunRecord]) -> None:
    """Add the values that the scenario's parameters had, with a column for each run."""
    values = {
        run.name: {
            each.text("name"): each.text("value", "")
            for each in scenario.tree.all("ParameterDeclarations", "ParameterDeclaration")
        }
        for run in runs
        if (scenario := _scenario_of(run))
    }
    if names := dict.fromkeys(name for own in values.values() for name in own):
        page.heading("The scenario's parameters")
        rows = [[name, *(own.get(name, "") for own in values.values())] for name in names]
        header = ["Parameter", *(values if len(runs) > 1 else ["Value"])]
        page.table(header, rows, left=len(header))
