"""Finding the column and the unit of each channel of a log, such as time, speed or latitude."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.formats.logs.sheet import OWN_RUN, VBO, Column, LogSheet
from vdsim_ros.formats.units import (
    ANGLE_UNITS,
    LENGTH_UNITS,
    LONGITUDE_UNITS,
    TIME_UNITS,
    is_unit,
    unit_name,
)
from vdsim_ros.formats.units import SPEED_UNITS as SPEED_UNITS

NONE = "none"
"""The column name with which a `--channel` flag leaves a channel out."""
_Mapping = Mapping[str, tuple[str, str]]
"""The column and the unit that `--channel` flags give, by channel."""


@dataclass(frozen=True)
class _Channel:
    """The names and units by which a channel's column is recognised."""

    names: str
    """The lookup names of its column, separated by spaces, in order of preference."""
    units: dict[str, float]
    usual: str = ""
    """The unit of a column that gives none. It is empty if that would be a guess."""
    in_vbo: str = ""
    """The unit of a column that gives none in a VBO file."""


_CHANNELS = {
    "time": _Channel(
        "time t interval timestamp elapsedtime sessiontime utctime utc absolutetime gpstime "
        "devicetime datetime",
        TIME_UNITS,
        "s",
        "hhmmss",
    ),
    "speed": _Channel(
        "gpsspeed speed velocity groundspeed vehiclespeed corrspeed speedgps v",
        SPEED_UNITS,
        in_vbo="km/h",
    ),
    "latitude": _Channel("latitude gpslatitude lat gpslat", ANGLE_UNITS, "deg", "arcmin"),
    "longitude": _Channel(
        "longitude gpslongitude lon long lng gpslon gpslong gpslng",
        LONGITUDE_UNITS,
        "deg",
        "arcmin west",
    ),
    "x": _Channel("x posx east", LENGTH_UNITS, "m", "m"),
    "y": _Channel("y posy north", LENGTH_UNITS, "m", "m"),
    "altitude": _Channel(
        "altitude gpsaltitude height elevation alt gpsalt z", LENGTH_UNITS, in_vbo="m"
    ),
    "lap": _Channel("currentlap lap lapnumber lapcount lapindex", {}),
}
# These name a time too, but they also stand in titles and rows of units, so they mark no header.
_OTHER_TIMES = (
    "elapsed totaltime logtime runtime systemtime localtime timeutc timeofday unixtime epoch clock "
    "date seconds secs sec millis milliseconds msec ms micros nanosec nsecs nsec laptime timelap"
)
_NO_TIME_UNIT = re.compile(r"time|utc|gmt|gps|local|iso.*|unix.*|epoch|clock|.*[hm]:[ms].*")
_ACCELEROMETER = re.compile(
    r"((cg)?a[xy]|g[xy]|(accel|acc|acceleration|gforce|g)(x|y|z|lat|lon|long|lateral|longitudinal)"
    r"|(x|y|z|lat|lon|long|lateral|longitudinal|inline)(accel|acc|accacc|acceleration|g))"
    r"(g|mps2|ms2)?"
)


@dataclass(frozen=True)
class ColumnChoice:
    """The column that was chosen for a channel, and what is known of its unit."""

    column: Column
    scale: float
    """The factor from the column's unit to SI, or to degrees for an angle."""
    stated: bool = False
    """Whether the file or the user gave the unit, which is otherwise only the usual one."""
    named: bool = False
    """Whether a flag must name the column, since it is not the one that its heading selects."""
    doubt: str = ""
    """What is wrong with the file's unit. The column then has the usual one, if any."""

    def flag(self, channel: str, unit: str) -> str:
        """Return the `--channel` flag that gives this column a unit. It needs no shell quotes."""
        column = column_reference(self.column) if self.named else ""
        return f"--channel {channel}={column}:{unit.replace(' ', '_')}"


def column_reference(column: Column) -> str:
    """Return how a flag names a column: by its heading if that is one word, or by its number."""
    return column.label if re.fullmatch(r"[^\W\d]\w*", column.label) else str(column.index + 1)


def _letters_and_digits(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _name_and_suffix(column: Column) -> tuple[str, str]:
    """Split a unit off the end of a column's name, as `speed_kmh` into `speed` and `kmh`."""
    words = re.split(r"[\s_]+", column.name)
    for count in (2, 1):
        if len(words) > count and is_unit(unit := " ".join(words[-count:])):
            return " ".join(words[:-count]), unit
    return column.name, ""


def _lookup_name(column: Column) -> str:
    """Return a name without its unit, case and punctuation, or "" for an accelerometer."""
    return "" if is_accelerometer(column) else _letters_and_digits(_name_and_suffix(column)[0])


def is_accelerometer(column: Column) -> bool:
    """Tell whether a column is named like an accelerometer's axis. `long` is a longitude."""
    heading = _letters_and_digits(column.name)
    return heading != "long" and bool(_ACCELEROMETER.fullmatch(heading))


def parse_mapping(assignments: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Return a column and a unit by channel, from texts of the form `CHANNEL=COLUMN:UNIT`.

    Either may be empty. A later text that gives only a unit keeps the column of an earlier one.
    """
    mapping: dict[str, tuple[str, str]] = {}
    for text in assignments:
        channel, _, target = (part.strip() for part in text.partition("="))
        if not target:
            raise InputError(f"--channel {text}: expected CHANNEL=COLUMN:UNIT, as in speed=V1:mph")
        if channel.lower() not in (names := [*_CHANNELS, "accelerometer"]):
            raise InputError(f"--channel {text}: {unknown('channel', channel, names)}")
        target = re.sub(r"(?i):(hh?:)?mm:ss(\.s+)?$", ":hhmmss", target)
        name, _, unit = target.rpartition(":") if ":" in target else (target, "", "")
        earlier = mapping.get(channel.lower(), ("", ""))[0]
        mapping[channel.lower()] = name.strip() or earlier, unit.strip()
    return mapping


def is_known(column: Column, mapping: _Mapping) -> bool:
    """Tell whether a column has the usual name of a channel, or a name that `mapping` gives."""
    key = _lookup_name(column)
    usual = any(key in kind.names.split() for kind in _CHANNELS.values())
    named = [
        _lookup_name(Column(0, re.split(r"[(\[]", name)[0].strip())) for name, _ in mapping.values()
    ]
    return usual or (bool(key) and key in named)


def named_column(sheet: LogSheet, name: str) -> Column:
    """Return the column that a user names by its heading, or by its number from 1."""
    patterns = ("{0.label}", "{0.name} ({0.unit})", "{0.name} [{0.unit}]", "{0.name}")
    for pattern in (*patterns, "{0.name} ({0.source})", "{1}"):
        for column in sheet.columns:
            if pattern.format(column, column.index + 1).lower() == name.lower():
                return column
    labels = [column.label for column in sheet.columns]
    raise InputError(f"{sheet.path}: {unknown('column', name, labels)}")


def refuse_duplicate_headings(sheet: LogSheet, channel: str, alike: list[Column]) -> None:
    """Refuse columns that their headings do not tell apart."""
    if len({(column.label.lower(), column.unit.lower()) for column in alike}) < len(alike):
        numbers = " and ".join(str(column.index + 1) for column in alike)
        raise InputError(
            f"{sheet.path}: columns {numbers} are all called {alike[0].name!r}; "
            f"choose one by its number, as in --channel {channel}={alike[0].index + 1}"
        )


def _usual_column(sheet: LogSheet, channel: str) -> Column | None:
    """Return the column with the channel's most preferred name, favouring one from the GPS."""
    keys = [_lookup_name(column) for column in sheet.columns]
    for name in _CHANNELS[channel].names.split():
        alike = [column for column, key in zip(sheet.columns, keys, strict=True) if key == name]
        alike = [column for column in alike if "gps" in column.source.lower()] or alike
        refuse_duplicate_headings(sheet, channel, alike)
        if alike:
            return alike[0]
    return None


def _written_units(sheet: LogSheet, channel: str, column: Column) -> list[str]:
    """Return the units that the row of units, the brackets and the name itself give a column."""
    units = _CHANNELS[channel].units
    _, suffix = _name_and_suffix(column)
    written = [column.unit] if column.unit else []
    written += [unit for unit in (column.heading_unit, suffix) if unit_name(unit, units)]
    written = written or ([suffix] if suffix else [])
    if channel == "time":
        written = [unit for unit in written if not _NO_TIME_UNIT.fullmatch(unit.lower())]
        if not written and unit_name(column.name, units):  # a column that is called `ms`
            written = [column.name]
    if sheet.dialect == VBO and channel in ("time", "latitude", "longitude"):
        return []  # exporters write `s` or `deg` there, and keep to the format all the same
    return written


def _choice(sheet: LogSheet, channel: str, column: Column, mapping: _Mapping) -> ColumnChoice:
    """Settle a column's unit: the user's, or else the file's, or else the usual one."""
    kind = _CHANNELS[channel]
    name, given = mapping.get(channel, ("", ""))
    if not kind.units:
        return ColumnChoice(replace(column, unit=""), 1.0)
    if given and not unit_name(given, kind.units):
        raise InputError(
            f"--channel {channel}={name}:{given}: unknown unit {given!r}; "
            f"expected one of: {unit_choices(channel)}"
        )
    written = [given] if given else _written_units(sheet, channel, column)
    units = [unit_name(spelling, kind.units) for spelling in written]
    doubt = ""
    if None in units:
        doubt = f"{column.label}: unknown unit {written[units.index(None)].lower()!r}"
    elif len(set(units)) > 1:
        doubt = f"{column.label} has two units, {' and '.join(dict.fromkeys(written))}"
    usual = {OWN_RUN: next(iter(kind.units)), VBO: kind.in_vbo}.get(sheet.dialect, kind.usual)
    stated = units[0] if units and not doubt else None
    unit = stated or usual
    if (sheet.dialect, channel, unit) == (VBO, "longitude", "arcmin"):
        unit = kind.in_vbo
    scale = kind.units.get(unit, math.nan)
    return ColumnChoice(replace(column, unit=unit), scale, bool(stated), bool(name), doubt)


def unit_choices(channel: str) -> str:
    """Return a channel's units as a list for a message, spelt as a flag takes them."""
    return ", ".join(unit.replace(" ", "_") for unit in _CHANNELS[channel].units)


def choose_column(sheet: LogSheet, channel: str, mapping: _Mapping) -> ColumnChoice | None:
    """Return a channel's column, or None. The scale is NaN if nothing gives the unit."""
    name = mapping.get(channel, ("", ""))[0]
    if name.lower() == NONE:
        return None
    column = named_column(sheet, name) if name else _usual_column(sheet, channel)
    return None if column is None else _choice(sheet, channel, column, mapping)


def time_choices(sheet: LogSheet, mapping: _Mapping) -> list[ColumnChoice]:
    """Return every column that may hold the time, the preferred first, or the one that is named.

    A unit that is given without a column applies to the first.
    """
    if mapping.get("time", ("", ""))[0]:
        return [named] if (named := choose_column(sheet, "time", mapping)) else []
    names = f"{_CHANNELS['time'].names} {_OTHER_TIMES}".split()
    columns = [column for column in sheet.columns if _lookup_name(column) in names]
    columns.sort(key=lambda column: names.index(_lookup_name(column)))
    others = [replace(_choice(sheet, "time", column, {}), named=True) for column in columns[1:]]
    preferred = [_choice(sheet, "time", column, mapping) for column in columns[:1]]
    return preferred + others


def hemisphere_column(sheet: LogSheet, channel: str) -> Column | None:
    """Return any column of letters, N and S or E and W, that gives a coordinate its sign."""
    names = {"latitude": ("ns", "latdir", "latref"), "longitude": ("ew", "londir", "lonref")}
    found = (column for column in sheet.columns if _lookup_name(column) in names.get(channel, ()))
    return next(found, None)
