"""The files of `vdsim lap sim`."""

from typing import Any

import numpy as np

from vdsim_ros.analysis.laps.charts import draw_gg, draw_map
from vdsim_ros.analysis.laps.output import csv_text
from vdsim_ros.analysis.laps.session import runs_of
from vdsim_ros.analysis.laps.simulate import SimulatedLap
from vdsim_ros.runs.page import INK, Page, color
from vdsim_ros.sim.vehicle.lap_solver import LIMITS

Rows = list[tuple[str, ...]]


def headline(summary: dict[str, Any]) -> str:
    return (
        f"{summary['lap_time']:.3f} s for a {summary['start']} lap of {summary['length']:.0f} m, "
        f"at {summary['min_speed']:.1f} to {summary['max_speed']:.1f} m/s"
    )


def sector_rows(summary: dict[str, Any]) -> Rows:
    rows: Rows = [("Sector", "Ends at (m)", "Time (s)")]
    for number, sector in enumerate(summary["sectors"], 1):
        rows.append((str(number), f"{sector['end']:.0f}", f"{sector['time']:.3f}"))
    return rows


def limit_rows(summary: dict[str, Any]) -> Rows:
    rows: Rows = [("Limited by", "Time (s)", "Share")]
    for limit, time in summary["time_limited_by"].items():
        rows += [(limit, f"{time:.2f}", f"{time / summary['lap_time']:.0%}")] if time else []
    return rows


def _page(lap: SimulatedLap, subtitle: str) -> Page:
    summary, trace, limits = lap.summary(), lap.trace(), lap.lap.limit
    page, distance = Page("Lap time", subtitle), lap.stations
    page.notice(headline(summary), "good")
    for header, *rows in (sector_rows(summary), limit_rows(summary)):
        page.table(header, rows)
    page.heading("What limits the car")
    page.legend({LIMITS[each]: color(each) for each in np.unique(limits).tolist()})
    caption = "The track, with distances in metres, and the accelerations."
    with page.figure(caption, columns=2, height=4.2) as (plan, gg):
        draw_map(plan, trace["x"], trace["y"], distance, colors=[color(at) for at in limits[1:]])
        plan.set_title("Track")
        for at in np.unique(limits).tolist():
            draw_gg(gg, trace["ax"][limits == at], trace["ay"][limits == at], color=color(at))
    hilly = bool(np.ptp(trace["z"]))
    caption = "Along the lap. Dashed lines divide the sectors."
    with page.figure(caption, rows=3 + hilly, height=1.6, sharex=True) as charts:
        for at in range(len(LIMITS)):
            for run in runs_of(limits == at):
                span = slice(max(run.start - 1, 0), run.stop)
                charts[0].plot(distance[span], trace["speed"][span], color=color(at), linewidth=2)
        charts[0].set(title="Speed", ylabel="m/s")
        charts[1].plot(distance, trace["ax"], color=INK, label="forward")
        charts[1].plot(distance, trace["ay"], color=color(6), label="to the left")
        charts[1].legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 0.97))
        charts[1].set(title="Acceleration", ylabel="m/s²")
        charts[2].step(distance, trace["gear"], color=INK)
        charts[2].set(title="Gear", yticks=np.unique(trace["gear"]))
        if hilly:
            charts[3].plot(distance, trace["z"], color=INK)
            charts[3].set(title="Elevation", ylabel="m")
        charts[-1].set_xlabel("distance (m)")
        for chart in charts:
            for end in lap.sector_ends[:-1]:
                chart.axvline(end, color=INK, linestyle="--", linewidth=0.6)
    return page


def sim_files(lap: SimulatedLap, subtitle: str) -> dict[str, str]:
    return {"trace.csv": csv_text(lap.trace(), 6), "report.html": _page(lap, subtitle).html()}
