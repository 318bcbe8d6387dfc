"""Tables that tell the user what was found in a data logger's file."""

from vdsim_ros.analysis.laps.session import LapSession
from vdsim_ros.formats.logs.channels import unit_choices

_SENSES = {"lateral": ("right", "left"), "longitudinal": ("backward", "forward")}


def findings(session: LapSession) -> list[tuple[str, str]]:
    """Return a label and a description for the format, each channel, the fixes and the laps."""
    log = session.log
    rows = [("format", f"{log.dialect}, {log.rows} rows over {log.duration:.1f} s")]
    for channel, column in log.columns.items():
        rows.append((channel, column.label + (f", in {column.unit}" if column.unit else "")))
        if channel == "time" and log.time_note:
            rows.append(("", f"It {log.time_note}."))
        if channel == "altitude" and not column.unit:
            flag = log.motion.choices[channel].flag(channel, "UNIT") if log.motion else ""
            hint = f"add {flag} with one of: {unit_choices(channel)}"
            rows[-1] = channel, f"{column.label} has no unit and is not used; {hint}"
    if session.fixes and log.fixes:
        jumps = len(log.fixes.time) - len(session.fixes.time)
        dropped = f"dropped {log.dropped_fixes} that repeat and {jumps} that jump"
        rows.append(("fixes", f"{len(session.fixes.time)}; {dropped}"))
    else:
        rows.append(("fixes", "none: no latitude and longitude, or x and y"))
    for direction, axis in session.axes.items():
        sense = _SENSES[direction][axis.gain > 0]
        size = f"{abs(axis.gain):.3g} per m/s², offset {axis.offset:.2g}"
        agreement = f"correlation with GPS {axis.correlation:.2f}"
        rows.append((direction, f"{axis.column}, positive {sense}, {size}, {agreement}"))
    used = {axis.column for axis in session.axes.values()}
    if unused := [name for name in log.accelerometers if name not in used]:
        rows.append(("not matched to GPS", ", ".join(unused)))
    return [*rows, ("laps", f"{len(session.laps)} complete, timed at {session.timed_by}")]


def lap_rows(session: LapSession) -> list[tuple[str, ...]]:
    """Return a table of the session's laps, with a header first."""
    header: list[tuple[str, ...]] = [("Lap", "Start (s)", "Time (s)", "Length (m)", "State")]
    return header + [
        (
            str(lap.number),
            f"{lap.start:.2f}",
            f"{lap.time:.2f}",
            f"{lap.length:.0f}",
            "; ".join(lap.faults) or "clean",
        )
        for lap in session.laps
    ]
