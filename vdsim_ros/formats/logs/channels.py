"""Which of a log's columns is which channel, and in what unit."""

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
_Mapping = Mapping[str, tuple[str, str]]


@dataclass(frozen=True)
class _Kind:
    names: str
    """In order of preference."""
    units: dict[str, float]
    usual: str = ""
    """The unit of a column that gives none. It is empty if that would be a guess."""
    in_vbo: str = ""
    """The same in a VBO file."""


_KINDS = {
    "time": _Kind(
        "time t interval timestamp elapsedtime sessiontime utctime utc absolutetime gpstime "
        "devicetime datetime",
        TIME_UNITS,
        "s",
        "hhmmss",
    ),
    "speed": _Kind(
        "gpsspeed speed velocity groundspeed vehiclespeed corrspeed speedgps v",
        SPEED_UNITS,
        in_vbo="km/h",
    ),
    "latitude": _Kind("latitude gpslatitude lat gpslat", ANGLE_UNITS, "deg", "arcmin"),
    "longitude": _Kind(
        "longitude gpslongitude lon long lng gpslon gpslong gpslng",
        LONGITUDE_UNITS,
        "deg",
        "arcmin west",
    ),
    "x": _Kind("x posx east", LENGTH_UNITS, "m", "m"),
    "y": _Kind("y posy north", LENGTH_UNITS, "m", "m"),
    "altitude": _Kind(
        "altitude gpsaltitude height elevation alt gpsalt z", LENGTH_UNITS, in_vbo="m"
    ),
    "lap": _Kind("currentlap lap lapnumber lapcount lapindex", {}),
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
class Choice:
    column: Column
    scale: float
    """To SI, or to degrees."""
    stated: bool = False
    """Whether the file or the user gave the unit, which is otherwise only the usual one."""
    named: bool = False
    """Whether a flag must name the column, since it is not the one that its heading selects."""
    doubt: str = ""
    """What is wrong with the file's unit. The column then has the usual one, if any."""

    def flag(self, channel: str, unit: str) -> str:
        """The `--channel` flag that gives this column a unit. It needs no quotes in a shell."""
        return f"--channel {channel}={reference(self.column) * self.named}:{unit.replace(' ', '_')}"


def reference(column: Column) -> str:
    """How a flag can name a column: by its heading if that is one word, or else by its number."""
    return column.label if re.fullmatch(r"[^\W\d]\w*", column.label) else str(column.index + 1)


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _name_and_suffix(column: Column) -> tuple[str, str]:
    """`speed_kmh` is `speed` in km/h."""
    words = re.split(r"[\s_]+", column.name)
    for count in (2, 1):
        if len(words) > count and is_unit(unit := " ".join(words[-count:])):
            return " ".join(words[:-count]), unit
    return column.name, ""


def _key(column: Column) -> str:
    return "" if is_accelerometer(column) else _squeezed(_name_and_suffix(column)[0])


def is_accelerometer(column: Column) -> bool:
    heading = _squeezed(column.name)
    return heading != "long" and bool(_ACCELEROMETER.fullmatch(heading))


def parse_mapping(assignments: Iterable[str]) -> dict[str, tuple[str, str]]:
    """A column and a unit, either of which may be empty, from each `CHANNEL=COLUMN:UNIT`.

    A later text that gives only a unit keeps the column of an earlier one.
    """
    mapping: dict[str, tuple[str, str]] = {}
    for text in assignments:
        channel, _, target = (each.strip() for each in text.partition("="))
        if not target:
            raise InputError(f"--channel {text}: expected CHANNEL=COLUMN:UNIT, as in speed=V1:mph")
        if channel.lower() not in (names := [*_KINDS, "accelerometer"]):
            raise InputError(f"--channel {text}: {unknown('channel', channel, names)}")
        target = re.sub(r"(?i):(hh?:)?mm:ss(\.s+)?$", ":hhmmss", target)
        name, _, unit = target.rpartition(":") if ":" in target else (target, "", "")
        earlier = mapping.get(channel.lower(), ("", ""))[0]
        mapping[channel.lower()] = name.strip() or earlier, unit.strip()
    return mapping


def is_known(column: Column, mapping: _Mapping) -> bool:
    key = _key(column)
    usual = any(key in kind.names.split() for kind in _KINDS.values())
    named = [_key(Column(0, re.split(r"[(\[]", name)[0].strip())) for name, _ in mapping.values()]
    return usual or (bool(key) and key in named)


def named_column(sheet: LogSheet, name: str) -> Column:
    """By its heading, or by its number from 1."""
    namings = ("{0.label}", "{0.name} ({0.unit})", "{0.name} [{0.unit}]", "{0.name}")
    for naming in (*namings, "{0.name} ({0.source})", "{1}"):
        for column in sheet.columns:
            if naming.format(column, column.index + 1).lower() == name.lower():
                return column
    labels = [each.label for each in sheet.columns]
    raise InputError(f"{sheet.path}: {unknown('column', name, labels)}")


def refuse_namesakes(sheet: LogSheet, channel: str, alike: list[Column]) -> None:
    """Refuse columns that their headings do not tell apart."""
    if len({(each.label.lower(), each.unit.lower()) for each in alike}) < len(alike):
        numbers = " and ".join(str(each.index + 1) for each in alike)
        raise InputError(
            f"{sheet.path}: columns {numbers} are all called {alike[0].name!r}; "
            f"choose one by its number, as in --channel {channel}={alike[0].index + 1}"
        )


def _usual_column(sheet: LogSheet, channel: str) -> Column | None:
    keys = [_key(each) for each in sheet.columns]
    for name in _KINDS[channel].names.split():
        alike = [each for each, key in zip(sheet.columns, keys, strict=True) if key == name]
        alike = [each for each in alike if "gps" in each.source.lower()] or alike
        refuse_namesakes(sheet, channel, alike)
        if alike:
            return alike[0]
    return None


def _written_units(sheet: LogSheet, channel: str, column: Column) -> list[str]:
    """What the row of units, the brackets and the name itself say of a column's unit."""
    units, suffix = _KINDS[channel].units, _name_and_suffix(column)[1]
    written = [column.unit] if column.unit else []
    written += [each for each in (column.heading_unit, suffix) if unit_name(each, units)]
    written = written or ([suffix] if suffix else [])
    if channel == "time":
        written = [each for each in written if not _NO_TIME_UNIT.fullmatch(each.lower())]
        written = written or [each for each in [column.name] if unit_name(each, units)]
    if sheet.dialect == VBO and channel in ("time", "latitude", "longitude"):
        return []  # exporters write `s` or `deg` there, and keep to the format all the same
    return written


def _choice(sheet: LogSheet, channel: str, column: Column, mapping: _Mapping) -> Choice:
    kind, (name, given) = _KINDS[channel], mapping.get(channel, ("", ""))
    if not kind.units:
        return Choice(replace(column, unit=""), 1.0)
    if given and not unit_name(given, kind.units):
        raise InputError(
            f"--channel {channel}={name}:{given}: unknown unit {given!r}; "
            f"expected one of: {unit_choices(channel)}"
        )
    written = [given] if given else _written_units(sheet, channel, column)
    units = [unit_name(each, kind.units) for each in written]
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
    return Choice(replace(column, unit=unit), scale, bool(stated), bool(name), doubt)


def unit_choices(channel: str) -> str:
    return ", ".join(unit.replace(" ", "_") for unit in _KINDS[channel].units)


def choose(sheet: LogSheet, channel: str, mapping: _Mapping) -> Choice | None:
    """The column of a channel, if it has one. The scale is NaN if nothing gives the unit."""
    name = mapping.get(channel, ("", ""))[0]
    if name.lower() == NONE:
        return None
    column = named_column(sheet, name) if name else _usual_column(sheet, channel)
    return None if column is None else _choice(sheet, channel, column, mapping)


def time_choices(sheet: LogSheet, mapping: _Mapping) -> list[Choice]:
    """Every column that may hold the time, in order of preference, or the one that is named.

    A unit that is given without a column is that of the first.
    """
    if mapping.get("time", ("", ""))[0]:
        return [named] if (named := choose(sheet, "time", mapping)) else []
    names = f"{_KINDS['time'].names} {_OTHER_TIMES}".split()
    columns = [each for each in sheet.columns if _key(each) in names]
    columns.sort(key=lambda each: names.index(_key(each)))
    others = [replace(_choice(sheet, "time", each, {}), named=True) for each in columns[1:]]
    return [*(_choice(sheet, "time", each, mapping) for each in columns[:1]), *others]


def hemisphere_column(sheet: LogSheet, channel: str) -> Column | None:
    """The column of letters, N and S or E and W, that gives a coordinate its sign."""
    names = {"latitude": ("ns", "latdir", "latref"), "longitude": ("ew", "londir", "lonref")}
    return next((each for each in sheet.columns if _key(each) in names.get(channel, ())), None)
