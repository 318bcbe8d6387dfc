"""A logger's file as channels in SI units, each with its own times."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.logs.channels import (
    NONE,
    Choice,
    choose,
    hemisphere_column,
    is_accelerometer,
    is_known,
    named_column,
    parse_mapping,
    time_choices,
    unit_choices,
)
from vdsim_ros.formats.logs.layouts import read_sheet
from vdsim_ros.formats.logs.motion_check import LoggedMotion
from vdsim_ros.formats.logs.motion_check import Series as Series
from vdsim_ros.formats.logs.sheet import VBO, Cells, Column, LogSheet
from vdsim_ros.formats.logs.timeline import Timeline, read_time
from vdsim_ros.formats.units import converted_places, off_the_globe

_Values = NDArray[np.float64]
_Mask = NDArray[np.bool_]
_Mapping = dict[str, tuple[str, str]]
_DEGREES, _METRES = ("latitude", "longitude"), ("x", "y")


@dataclass(frozen=True)
class Telemetry:
    """Times count from the first row."""

    path: Path
    dialect: str
    rows: int
    duration: float
    columns: dict[str, Column]
    """Where each channel was found. A column with no unit keeps the file's numbers."""
    speed: Series
    fixes: Series | None
    """Rows of latitude and longitude, or else of x and y."""
    dropped_fixes: int
    altitude: Series | None
    accelerometers: dict[str, Series]
    """As they are in the file: neither axis nor sign nor unit is taken on trust."""
    lap_marks: list[float]
    """When the logger says that the car crossed the line."""
    start_line: tuple[float, float] | None
    motion: LoggedMotion | None = None
    """The file's own numbers, by which the units can be checked against each other."""
    time_note: str = ""
    """What was done to the time column, if it could not be taken as it is."""


def missing(path: Path, channel: str) -> str:
    return f"{path}: no {channel} channel; name its column with --channel {channel}=COLUMN"


def is_log(path: Path) -> bool:
    """Whether a file has columns that are named as time and speed are."""
    try:
        sheet = read_sheet(path, lambda column: is_known(column, {}))
        return bool(time_choices(sheet, {}) and choose(sheet, "speed", {}))
    except InputError:
        return False


def _choices(sheet: LogSheet, mapping: _Mapping) -> tuple[list[Choice], dict[str, Choice]]:
    """The columns that may hold the time, and those of the other channels."""

    def found(*channels: str) -> dict[str, Choice]:
        return {name: each for name in channels if (each := choose(sheet, name, mapping))}

    def left_out(pair: tuple[str, str]) -> bool:
        return any(mapping.get(each, ("", ""))[0].lower() == NONE for each in pair)

    in_metres = left_out(_DEGREES) or (mapping.keys() & _METRES and not left_out(_METRES))
    pair = _METRES if in_metres or not found(*_DEGREES) else _DEGREES
    chosen = found("speed", *(() if left_out(pair) else pair), "altitude", "lap")
    times = time_choices(sheet, mapping)
    present = {*chosen, *(["time"] if times else [])}
    for channel in ("time", "speed", *(pair if chosen.keys() & pair else ())):
        if channel not in present:
            names = ", ".join(each.label for each in sheet.columns[:40])
            raise InputError(f"{missing(sheet.path, channel)}\nThe columns are: {names}")
    if (altitude := chosen.get("altitude")) and altitude.doubt:
        raise InputError(
            f"{sheet.path}: {altitude.doubt}. Leave it out with --channel altitude={NONE}\n"
            f"To use it, write :UNIT for {NONE}, where UNIT is one of: {unit_choices('altitude')}"
        )
    return times, chosen


def _accelerometers(sheet: LogSheet, mapping: _Mapping) -> list[Column]:
    if "accelerometer" not in mapping:
        return [each for each in sheet.columns if is_accelerometer(each)]
    names = [each.strip() for each in mapping["accelerometer"][0].split(",")]
    return [named_column(sheet, name) for name in names if name.lower() != NONE]


def _series(time: _Values, values: _Values, keep: _Mask | bool = True) -> Series | None:
    """The samples that exist, less those whose time does not move on. None if there is none."""
    kept = keep & ~np.isnan(time) & ~np.isnan(values).reshape(len(time), -1).any(axis=1)
    time, values = time[kept], values[kept]
    later = time > np.maximum.accumulate(np.r_[-math.inf, time])[:-1]
    return Series(time[later], values[later]) if later.any() else None


def _enough(series: Series | None) -> Series | None:
    return series if series and len(series.time) >= 3 else None


def _repeats(values: _Values) -> _Mask:
    """The rows that equal the last sampled one."""
    values = values.reshape(len(values), -1)
    sampled, same = np.flatnonzero(~np.isnan(values).any(axis=1)), np.zeros(len(values), bool)
    same[sampled[1:]] = (np.diff(values[sampled], axis=0) == 0).all(axis=1)
    return same


def _held(values: _Values) -> _Values:
    """The values with each gap filled by the last sampled one."""
    sampled = np.where(np.isnan(values), 0, np.arange(len(values)))
    return values[np.maximum.accumulate(sampled)]


def _under_way(values: dict[str, _Values]) -> _Mask:
    """The rows that a new lap may begin with: the lap's number changes, or the car is moving."""
    speed = np.nan_to_num(np.abs(_held(values["speed"])))
    moving = speed > 0.1 * np.quantile(speed, 0.9)
    counted = np.diff(_held(values["lap"])) > 0 if "lap" in values else False
    return np.append(False, (moving[1:] & moving[:-1]) | counted)


def _places(sheet: LogSheet, cells: Cells, values: dict[str, _Values]) -> _Values:
    """Rows of the file's two coordinates, with NaN where there is no fix."""
    if "latitude" not in values:
        nowhere = np.full(len(cells.lines), np.nan)
        return np.column_stack([values.get(each, nowhere) for each in _METRES])
    places = np.column_stack([values[each] for each in _DEGREES])
    for channel, coordinates in zip(_DEGREES, places.T, strict=True):
        if column := hemisphere_column(sheet, channel):
            negative = [cell.upper() in ("S", "W") for cell in cells.texts[column.index]]
            coordinates[negative] = -np.abs(coordinates[negative])
    places[(places == 0).all(axis=1)] = np.nan  # a receiver with no fix yet
    return places


def _fixes(motion: LoggedMotion) -> Series | None:
    """The positions in degrees or metres. A few that are off the globe are damaged rows."""
    if motion.places is None:
        return None
    time, places = motion.places.time, converted_places(motion.places.values, motion.place_units)
    wild = off_the_globe(places) & ("latitude" in motion.choices)
    if wild.mean() > 0.5:
        unit = motion.place_units[0].replace("deg", "degrees")
        motion.refuse(f"latitude and longitude are not in {unit}", *_DEGREES)
    return _enough(Series(time[~wild], places[~wild]))


def _start_line(
    sheet: LogSheet, motion: LoggedMotion, fixes: Series | None
) -> tuple[float, float] | None:
    """Racelogic writes its longitude first and RaceBox its latitude, so the nearer is taken."""
    if sheet.start_line is None or fixes is None or "latitude" not in motion.choices:
        return sheet.start_line
    written = np.array(sheet.start_line) * [60, -60]
    points = converted_places(np.array([written, written[::-1]]), motion.place_units)
    nearer = min(points, key=lambda point: np.abs(fixes.values - point).sum(axis=1).min())
    return float(nearer[0]), float(nearer[1])


def _lap_marks(sheet: LogSheet, timeline: Timeline, laps: _Values | None) -> list[float]:
    """When laps began by the logger's clock: its markers, else its lap timer, else its count."""
    if marks := sheet.beacons or list(timeline.lap_starts):
        return marks
    count = None if laps is None else _enough(_series(timeline.seconds, laps))
    if count is None:
        return []
    return list(((count.time[1:] + count.time[:-1]) / 2)[np.diff(count.values) > 0])


def _from_racelogic(sheet: LogSheet) -> bool:
    """Whether the file is a VBO, or has the columns of one."""
    names = {each.name.lower() for each in sheet.columns}
    return sheet.dialect == VBO or ("velocity" in names and bool(names & {"sats", "satellites"}))


def read_telemetry(path: Path, channels: Iterable[str] = ()) -> Telemetry:
    """`channels` are texts such as `speed=V1:mph`, for what the file does not make plain."""
    mapping = parse_mapping(channels)
    sheet = read_sheet(path, lambda column: is_known(column, mapping))
    times, chosen = _choices(sheet, mapping)
    axes = _accelerometers(sheet, mapping)
    measured = [*(each.column for each in chosen.values()), *axes]
    letters = [column for each in _DEGREES if (column := hemisphere_column(sheet, each))]
    cells = sheet.cells([*(each.column for each in times), *measured, *letters])
    cells.refuse_grouped_digits([times[0].column, *measured])
    values = {name: cells.numbers(each.column) for name, each in chosen.items()}
    if np.count_nonzero(~np.isnan(values["speed"])) < 3:
        raise InputError(f"{path}: {chosen['speed'].column.label} has fewer than three values")
    places = _places(sheet, cells, values)

    timeline = read_time(sheet, cells, times, _under_way(values), _repeats(places))
    first = float(timeline.seconds[timeline.rows[0]])
    time, chosen = timeline.seconds - first, {"time": timeline.choice} | chosen
    duration = float(np.nanmax(time))
    places[np.isnan(time)] = np.nan
    stale = _repeats(places)

    held = stale & _repeats(values["speed"]) & (values["speed"] != 0)
    speed = _series(time, np.abs(values["speed"]), ~held)
    if speed is None:
        raise InputError(f"{path}: no row has both a time and a speed")
    located = _enough(_series(time, places, ~stale))
    motion = LoggedMotion(path, chosen, speed, located, _from_racelogic(sheet))
    if doubtful := [channel for channel, each in chosen.items() if each.doubt]:
        motion.refuse("; ".join(chosen[each].doubt for each in doubtful), *doubtful)
    fixes = _fixes(motion)

    def factor(channel: str) -> float:
        return chosen[channel].scale if chosen[channel].column.unit else 1.0

    heights = values["altitude"] * factor("altitude") if "altitude" in values else None
    marks = [float(each - first) for each in _lap_marks(sheet, timeline, values.get("lap"))]
    return Telemetry(
        path=path,
        dialect=sheet.dialect,
        rows=len(timeline.rows),
        duration=duration,
        columns={name: each.column for name, each in chosen.items()},
        speed=Series(speed.time, speed.values * factor("speed")),
        fixes=fixes,
        dropped_fixes=int(stale.sum()),
        altitude=None if heights is None else _enough(_series(time, heights, ~stale)),
        accelerometers={
            axis.label: series
            for axis in axes
            if (series := _enough(_series(time, cells.numbers(axis))))
        },
        lap_marks=[each for each in marks if 0 <= each <= duration],
        start_line=_start_line(sheet, motion, fixes),
        motion=motion,
        time_note=timeline.note,
    )
