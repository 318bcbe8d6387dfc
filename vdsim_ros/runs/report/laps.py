"""What a report shows of laps: every lap's time, and which vehicles completed none."""

from collections.abc import Mapping
from typing import Any

from vdsim_ros.runs.report.page import Cell, Page

_MOST_ROWS, _MOST_NAMES = 10_000, 12


def add_laps_table(page: Page, vehicles: Mapping[str, Mapping[str, Any]]) -> None:
    """Add a row for each lap of each vehicle whose laps are timed."""
    laps = {name: each["lap_times"] for name, each in vehicles.items() if "lap_times" in each}
    if not laps:
        return
    page.heading("Laps")
    rows: list[list[object]] = []
    for name, times in laps.items():
        best = min(times, default=0.0)
        for number, time in enumerate(times, 1):
            behind = Cell("best", "good") if time == best else f"+{time - best:.3f}"
            rows.append([name, number, f"{time:.3f}", behind])
    if not rows:
        page.paragraph("No lap was completed.")
        return
    page.table(["Vehicle", "Lap", "Time (s)", "Behind its best (s)"], rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        page.paragraph(f"The other {len(rows) - _MOST_ROWS} laps are in summary.json.")
    if without := [name for name, times in laps.items() if not times]:
        others = len(without) - _MOST_NAMES
        names = ", ".join(without[:_MOST_NAMES]) + (f" and {others} more" if others > 0 else "")
        page.paragraph(f"No lap was completed by {names}.")
