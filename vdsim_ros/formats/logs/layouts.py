"""The layouts of loggers' exports: where the names, units, rows and lap markers stand."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from vdsim_ros.errors import InputError
from vdsim_ros.formats.logs.sheet import (
    NOT_SAMPLED,
    OWN_RUN,
    VBO,
    Column,
    LogSheet,
    number_in,
    numbers_in,
)
from vdsim_ros.formats.logs.vbo import is_vbo, read_vbo
from vdsim_ros.formats.table import split_cells
from vdsim_ros.formats.text import MEGABYTE, read_text, split_lines
from vdsim_ros.formats.units import is_unit, written_unit

__all__ = ["MAX_BYTES", "MAX_LINES", "OWN_RUN", "VBO", "Column", "LogSheet", "read_sheet"]

MAX_BYTES, MAX_LINES = 512 * MEGABYTE, 10_000_000
_MOST_TITLE_ROWS, _LONGEST_HEADING = 300, 200
_SIGNATURES = {
    "RaceCapture": r'^\W*interval"*\|',
    "AiM": r"aim csv file",
    "MoTeC": r"motec csv file",
    "RaceChrono": r"created using racechrono",
    "TrackAddict": r"racerender data|trackaddict",
    OWN_RUN: r"^\W*t\W+x\W+y\W+z\W+roll\W",
}
_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")


def _column(index: int, heading: str, unit: str = "", source: str = "") -> Column:
    """`unit` and `source` are the column's cells in the rows under the names.

    In a heading such as `Speed (OBD)(km/h)`, what is not the unit tells the source.
    """
    heading, unit, own_unit = heading[:_LONGEST_HEADING], written_unit(unit), ""
    if "|" in heading:
        heading, own_unit = (each.strip('" ') for each in heading.split("|")[:2])
    elif _BRACKETS.search(heading, 1):
        heading, *pieces = (each.strip() for each in _BRACKETS.split(heading))
        inside = pieces[::2]
        own_unit = next(filter(is_unit, reversed(inside)), "" if unit else inside[-1])
        source = source or " ".join(each for each in pieces if each not in (own_unit, unit)).strip()
    own_unit, source = written_unit(own_unit), re.sub(r"^[\d: *-]+", "", source)
    return Column(index, heading.lstrip("# "), unit or own_unit, source, own_unit if unit else "")


def _headings(line: str, delimiter: str) -> list[str]:
    """Between blanks, a unit in brackets belongs to the name before it."""
    return split_cells(re.sub(r"\s(?=[(\[])", "", line) if delimiter == " " else line, delimiter)


def _is_data(cells: list[str]) -> bool:
    """A row of units may have a 1 for a pure number, and a row of data may be nearly empty."""
    sampled = [cell for cell in cells if cell.lower() not in NOT_SAMPLED]
    numbers = [cell for cell in sampled if number_in(cell) is not None]
    return 0 < len(numbers) == len(sampled) or (len(numbers) >= 2 and set(numbers) != {"1"})


def _is_comment(line: str) -> bool:
    return line.lstrip('" ').startswith("#")


def _find_header(
    path: Path, lines: list[tuple[int, str]], known: Callable[[Column], bool]
) -> tuple[int, str]:
    """The row with the most known names, and the delimiter that gives it the most."""

    def score(place: tuple[int, str]) -> tuple[int, int]:
        cells = split_cells(lines[place[0]][1], place[1])
        if numbers_in(cells[-1:]) and len(numbers_in(cells)) > len(cells) / 2:
            return 0, 0
        names = {each.name.lower() for each in map(_column, range(9999), cells) if known(each)}
        return len(names) * (len(cells) > 1), len(cells) * (place[1] != " ")

    above = range(min(len(lines), _MOST_TITLE_ROWS))
    best = max(((row, mark) for row in above for mark in ";\t,"), key=score)
    if score(best)[0] < 2:
        best = max([best, *((row, " ") for row in above)], key=score)
    if score(best) == (0, 0):
        raise InputError(f"{path}: no row names the columns, such as time and speed")
    return best


def _read_csv(
    path: Path, lines: list[tuple[int, str]], known: Callable[[Column], bool]
) -> LogSheet:
    row, delimiter = _find_header(path, lines, known)
    names, first, notes = _headings(lines[row][1], delimiter), row + 1, []
    for _, line in lines[first:]:
        cells = split_cells(line, delimiter)
        if not _is_comment(line) and _is_data(cells):
            break
        of_units = 1 < len(cells) <= len(names) and any(map(is_unit, cells[1:]))
        if cells and (of_units or not _is_comment(line)):
            notes.append([cells[0].lstrip("# "), *cells[1:]] + [""] * len(names))
        first += 1
    columns = [_column(at, name, *(n[at] for n in notes[:2])) for at, name in enumerate(names)]
    repeated = {line for _, line in lines[row:first]}
    data = [each for each in lines[first:] if each[1] not in repeated and not _is_comment(each[1])]
    heading = "\n".join(line for _, line in lines[: row + 1]).lower()
    dialects = [name for name, sign in _SIGNATURES.items() if re.search(sign, heading, re.M)]
    sheet = LogSheet(path, [*dialects, "plain CSV"][0], columns, data, delimiter)
    for _, line in lines[:row]:
        key, *cells = split_cells(line, delimiter) or [""]
        if key.lower() == "beacon markers":  # AiM's last is the end of the log
            sheet.beacons = numbers_in(cells)[: -1 if sheet.dialect == "AiM" else None]
    return sheet


def read_sheet(path: Path, known: Callable[[Column], bool]) -> LogSheet:
    """`known` tells whether a heading names a channel."""
    text = unicodedata.normalize("NFKC", read_text(path, MAX_BYTES))
    lines = split_lines(path, text, MAX_LINES)
    if not lines:
        raise InputError(f"{path}: is empty")
    sheet = (read_vbo if is_vbo(lines) else _read_csv)(path, lines, known)
    if len(sheet.lines) < 3:
        raise InputError(f"{path}: holds fewer than three rows of numbers")
    return sheet
