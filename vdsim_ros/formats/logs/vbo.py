"""Racelogic's VBO files, which many other loggers and apps write too.

The conventions are those of Racelogic's page "VBO File Format": time is `hhmmss.ss`, latitude and
longitude are in minutes of arc with north and west positive, and speed is in km/h unless the
`[header]` names another unit.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from vdsim_ros.errors import InputError
from vdsim_ros.formats.logs.sheet import VBO, Column, LogSheet, numbers_in
from vdsim_ros.formats.table import split_cells
from vdsim_ros.formats.units import is_unit, written_unit

_Lines = list[tuple[int, str]]
_LINES_SEARCHED = 2000  # for the heading of the data
_SECTION = re.compile(r"\s*\[([^\]]{3,40})\][\s,;]*")
_GPS_CHANNEL = re.compile(r"sat\w*|time|lat(itude)?|lon(g|gitude)?|lng|velocity|heading|height")


def is_vbo(lines: _Lines) -> bool:
    """Tell whether a file has the `[data]` section of a VBO file."""
    return any(_section_name(line) == "data" for _, line in lines[:_LINES_SEARCHED])


def _section_name(line: str) -> str:
    """Return the name in lower case of the section that a line begins, or else ""."""
    found = _SECTION.fullmatch(line)
    return " ".join(found[1].lower().split()) if found else ""


def _sections(lines: _Lines) -> dict[str, _Lines]:
    """Return each section's lines by its name. A unit in brackets does not begin a section."""
    sections: dict[str, _Lines] = {}
    name = ""
    for number, line in lines:
        heading = _section_name(line)
        if heading and not (name == "channel units" and is_unit(heading)):
            name = heading
        else:
            sections.setdefault(name, []).append((number, line.strip()))
    return sections


def _header_column(line: str) -> Column:
    """Return a line of the `[header]`, such as `velocity kmh`, as a name and a unit."""
    *name, last = re.split(r"[\s_]+", line)
    unit = written_unit(last)
    return Column(0, " ".join(name), unit) if name and is_unit(unit) else Column(0, line)


def _channel_units(lines: _Lines, names: list[str]) -> dict[int, str]:
    """Return the units in `[channel units]`, by the column's index.

    Racelogic lists them only for the added channels, which come last. Others list all of them.
    """
    units = [line for _, line in lines]
    if len(units) == 1 and len(units[0].split()) == len(names):
        units = units[0].split()
    by_column = dict(zip(reversed(range(len(names))), reversed(units), strict=False))
    return {
        index: written_unit(unit)
        for index, unit in by_column.items()
        if len(units) == len(names) or not _GPS_CHANNEL.fullmatch(names[index].lower())
    }


def _columns(
    sections: dict[str, _Lines], names: list[str], known: Callable[[Column], bool]
) -> list[Column]:
    """Return the columns of these names, with the units that other sections give them.

    The `[header]` has a line for each column, though often under another name.
    """
    header = [_header_column(line) for _, line in sections.get("header", [])]
    by_name = {entry.name.lower(): entry for entry in reversed(header)}
    listed = _channel_units(sections.get("channel units", []), names)
    columns = []
    for index, name in enumerate(names):
        column = Column(index, name)
        by_position = header[index] if len(header) == len(names) else column
        described = by_name.get(name.lower(), by_position)
        if known(described) and not known(column):
            column = replace(column, name=described.name)
        columns.append(replace(column, unit=described.unit or listed.get(index, "")))
    return columns


def read_vbo(path: Path, lines: _Lines, known: Callable[[Column], bool]) -> LogSheet:
    """Return the sheet of a VBO file. `known` tells whether a heading names a channel.

    Columns get only the units that the file states; `channels.py` supplies the usual ones.
    """
    sections = _sections(lines)
    data = sections.get("data", [])
    first_row = data[0][1] if data else ""
    delimiter = " " if len(first_row.split()) > 1 else ";" if ";" in first_row else ","
    written = " ".join(line for _, line in sections.get("column names", [])[:1])
    names = re.findall(r"[^\s,;]+", written)
    width = len(split_cells(first_row, delimiter))
    header = sections.get("header", [])
    if len(names) != width == len(header):  # names with blanks in them, or none at all
        names = [_header_column(line).name for _, line in header]
    if not names:
        raise InputError(f"{path}: a VBO file needs a [column names] section")
    sheet = LogSheet(path, VBO, _columns(sections, names, known), data, delimiter)
    for _, line in sections.get("laptiming", []):
        if line.lower().startswith("start") and len(ends := numbers_in([line])) >= 2:
            sheet.start_line = ends[1] / 60, -ends[0] / 60  # from minutes, with west positive
    return sheet
