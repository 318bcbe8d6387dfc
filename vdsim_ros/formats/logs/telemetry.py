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
    ColumnChoice,
    choose_column,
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
_LAT_LON, _X_Y = ("latitude", "longitude"), ("x", "y")


@dataclass(frozen=True)
class Telemetry:
    """The channels of a logger's file. Times are in seconds from the first row."""

    path: Path
    dialect: str
    rows: int
    duration: float
    columns: dict[str, Column]
    """Where each channel was found. A column with no unit keeps the file's numbers."""
    speed: Series
    fixes: Series | None
    """Rows of latitude and longitude in degrees, or else of x and y in metres."""
    dropped_fixes: int
    """How many rows only repeated the position before them."""
    altitude: Series | None
    accelerometers: dict[str, Series]
    """The file's own numbers by column label, since their axes, signs and units are not known."""
    lap_marks: list[float]
    """The times at which the car crossed the start line, according to the logger."""
    start_line: tuple[float, float] | None
    """The latitude and longitude of the start line in degrees, if the file gives them."""
    motion: LoggedMotion | None = None
    """The file's own numbers, by which the units can be checked against each other."""
    time_note: str = ""
    """What was done to the time column, if it could not be taken as it is."""


def missing_channel_message(path: Path, channel: str) -> str:
    """Return the message for a log that lacks a channel."""
    return f"{path}: no {channel} channel; name its column with --channel {channel}=COLUMN"


def is_log(path: Path) -> bool:
    """Tell whether a file has columns with the usual names of time and speed."""
    try:
        sheet = read_sheet(path, lambda column: is_known(column, {}))
        return bool(time_choices(sheet, {}) and choose_column(sheet, "speed", {}))
    except InputError:
        return False


def _choices(
    sheet: LogSheet, mapping: _Mapping
) -> tuple[list[ColumnChoice], dict[str, ColumnChoice]]:
    """Return the columns that may hold the time, and the column of each other channel."""

    def found(*channels: str) -> dict[str, ColumnChoice]:
        return {
            name: choice for name in channels if (choice := choose_column(sheet, name, mapping))
        }

    def left_out(pair: tuple[str, str]) -> bool:
        return any(mapping.get(name, ("", ""))[0].lower() == NONE for name in pair)

    in_metres = left_out(_LAT_LON) or (mapping.keys() & _X_Y and not left_out(_X_Y))
    pair = _X_Y if in_metres or not found(*_LAT_LON) else _LAT_LON
    chosen = found("speed", *(() if left_out(pair) else pair), "altitude", "lap")
    times = time_choices(sheet, mapping)
    present = {*chosen, *(["time"] if times else [])}
    for channel in ("time", "speed", *(pair if chosen.keys() & pair else ())):
        if channel not in present:
            names = ", ".join(column.label for column in sheet.columns[:40])
            raise InputError(
                f"{missing_channel_message(sheet.path, channel)}\nThe columns are: {names}"
            )
    if (altitude := chosen.get("altitude")) and altitude.doubt:
        raise InputError(
            f"{sheet.path}: {altitude.doubt}. Leave it out with --channel altitude={NONE}\n"
            f"To use it, write :UNIT for {NONE}, where UNIT is one of: {unit_choices('altitude')}"
        )
    return times, chosen


def _accelerometers(sheet: LogSheet, mapping: _Mapping) -> list[Column]:
    if "accelerometer" not in mapping:
        return [column for column in sheet.columns if is_accelerometer(column)]
    names = [name.strip() for name in mapping["accelerometer"][0].split(",")]
    return [named_column(sheet, name) for name in names if name.lower() != NONE]


def _series(time: _Values, values: _Values, keep: _Mask | bool = True) -> Series | None:
    """Return the samples that exist, less those whose time does not advance, or None for none."""
    kept = keep & ~np.isnan(time) & ~np.isnan(values).reshape(len(time), -1).any(axis=1)
    time, values = time[kept], values[kept]
    later = time > np.maximum.accumulate(np.r_[-math.inf, time])[:-1]
    return Series(time[later], values[later]) if later.any() else None


def _if_long_enough(series: Series | None) -> Series | None:
    """Return the series if it has at least three samples, or else None."""
    return series if series and len(series.time) >= 3 else None


def _repeats(values: _Values) -> _Mask:
    """Return a mask of the rows that equal the sampled row before them."""
    values = values.reshape(len(values), -1)
    sampled = np.flatnonzero(~np.isnan(values).any(axis=1))
    same = np.zeros(len(values), bool)
    same[sampled[1:]] = (np.diff(values[sampled], axis=0) == 0).all(axis=1)
    return same


def _forward_filled(values: _Values) -> _Values:
    """Return the values with each gap filled by the last sampled one."""
    sampled = np.where(np.isnan(values), 0, np.arange(len(values)))
    return values[np.maximum.accumulate(sampled)]


def _under_way(values: dict[str, _Values]) -> _Mask:
    """Return a mask of the rows where a lap may begin: the lap count rises, or the car moves."""
    speed = np.nan_to_num(np.abs(_forward_filled(values["speed"])))
    moving = speed > 0.1 * np.quantile(speed, 0.9)
    lap_counted = np.diff(_forward_filled(values["lap"])) > 0 if "lap" in values else False
    return np.append(False, (moving[1:] & moving[:-1]) | lap_counted)


def _places(sheet: LogSheet, cells: Cells, values: dict[str, _Values]) -> _Values:
    """Return rows of the file's two coordinates, with NaN where there is no fix."""
    if "latitude" not in values:
        nowhere = np.full(len(cells.lines), np.nan)
        return np.column_stack([values.get(name, nowhere) for name in _X_Y])
    places = np.column_stack([values[name] for name in _LAT_LON])
    for channel, coordinates in zip(_LAT_LON, places.T, strict=True):
        if column := hemisphere_column(sheet, channel):
            negative = [cell.upper() in ("S", "W") for cell in cells.texts[column.index]]
            coordinates[negative] = -np.abs(coordinates[negative])
    places[(places == 0).all(axis=1)] = np.nan  # a receiver with no fix yet
    return places


def _fixes(motion: LoggedMotion) -> Series | None:
    """Return the positions in degrees or metres. A few impossible ones are dropped as damaged."""
    if motion.places is None:
        return None
    time = motion.places.time
    places = converted_places(motion.places.values, motion.place_units)
    impossible = off_the_globe(places) & ("latitude" in motion.choices)
    if impossible.mean() > 0.5:
        unit = motion.place_units[0].replace("deg", "degrees")
        motion.refuse(f"latitude and longitude are not in {unit}", *_LAT_LON)
    return _if_long_enough(Series(time[~impossible], places[~impossible]))


def _start_line(
    sheet: LogSheet, motion: LoggedMotion, fixes: Series | None
) -> tuple[float, float] | None:
    """Return the start line's latitude and longitude in degrees, if the file gives them.

    Racelogic writes the longitude first and RaceBox the latitude, so the order that lies nearer to
    the driven path is taken.
    """
    if sheet.start_line is None or fixes is None or "latitude" not in motion.choices:
        return sheet.start_line
    written = np.array(sheet.start_line) * [60, -60]  # back to the file's own numbers
    points = converted_places(np.array([written, written[::-1]]), motion.place_units)
    nearer = min(points, key=lambda point: np.abs(fixes.values - point).sum(axis=1).min())
    return float(nearer[0]), float(nearer[1])


def _lap_marks(sheet: LogSheet, timeline: Timeline, laps: _Values | None) -> list[float]:
    """Return when laps began, from the logger's markers, or else its lap timer or lap count."""
    if marks := sheet.beacons or list(timeline.lap_starts):
        return marks
    count = None if laps is None else _if_long_enough(_series(timeline.seconds, laps))
    if count is None:
        return []
    between_samples = (count.time[1:] + count.time[:-1]) / 2
    return list(between_samples[np.diff(count.values) > 0])


def _from_racelogic(sheet: LogSheet) -> bool:
    """Tell whether the file is a VBO, or has the columns of one."""
    names = {column.name.lower() for column in sheet.columns}
    return sheet.dialect == VBO or ("velocity" in names and bool(names & {"sats", "satellites"}))


def read_telemetry(path: Path, channels: Iterable[str] = ()) -> Telemetry:
    """Read a logger's file.

    `channels` are texts such as `speed=V1:mph`, which name the columns and units that the file does
    not make plain.
    """
    mapping = parse_mapping(channels)
    sheet = read_sheet(path, lambda column: is_known(column, mapping))
    times, chosen = _choices(sheet, mapping)
    axes = _accelerometers(sheet, mapping)
    measured = [*(choice.column for choice in chosen.values()), *axes]
    hemispheres = [column for name in _LAT_LON if (column := hemisphere_column(sheet, name))]
    cells = sheet.cells([*(choice.column for choice in times), *measured, *hemispheres])
    cells.refuse_grouped_digits([times[0].column, *measured])
    values = {name: cells.numbers(choice.column) for name, choice in chosen.items()}
    if np.count_nonzero(~np.isnan(values["speed"])) < 3:
        raise InputError(f"{path}: {chosen['speed'].column.label} has fewer than three values")
    places = _places(sheet, cells, values)

    timeline = read_time(sheet, cells, times, _under_way(values), _repeats(places))
    start_time = float(timeline.seconds[timeline.rows[0]])
    time = timeline.seconds - start_time
    chosen = {"time": timeline.choice} | chosen
    duration = float(np.nanmax(time))
    places[np.isnan(time)] = np.nan
    stale = _repeats(places)

    # A moving car whose position and speed both repeat has no new sample from its receiver.
    held = stale & _repeats(values["speed"]) & (values["speed"] != 0)
    speed = _series(time, np.abs(values["speed"]), ~held)
    if speed is None:
        raise InputError(f"{path}: no row has both a time and a speed")
    located = _if_long_enough(_series(time, places, ~stale))
    motion = LoggedMotion(path, chosen, speed, located, _from_racelogic(sheet))
    if doubtful := [channel for channel, choice in chosen.items() if choice.doubt]:
        motion.refuse("; ".join(chosen[name].doubt for name in doubtful), *doubtful)
    fixes = _fixes(motion)

    def factor(channel: str) -> float:
        return chosen[channel].scale if chosen[channel].column.unit else 1.0

    heights = values["altitude"] * factor("altitude") if "altitude" in values else None
    marks = [float(mark - start_time) for mark in _lap_marks(sheet, timeline, values.get("lap"))]
    return Telemetry(
        path=path,
        dialect=sheet.dialect,
        rows=len(timeline.rows),
        duration=duration,
        columns={name: choice.column for name, choice in chosen.items()},
        speed=Series(speed.time, speed.values * factor("speed")),
        fixes=fixes,
        dropped_fixes=int(stale.sum()),
        altitude=None if heights is None else _if_long_enough(_series(time, heights, ~stale)),
        accelerometers={
            axis.label: series
            for axis in axes
            if (series := _if_long_enough(_series(time, cells.numbers(axis))))
        },
        lap_marks=[mark for mark in marks if 0 <= mark <= duration],
        start_line=_start_line(sheet, motion, fixes),
        motion=motion,
        time_note=timeline.note,
    )
