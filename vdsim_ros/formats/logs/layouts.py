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
from vdsim_ros.formats.parquet import ParquetLog, is_parquet
from vdsim_ros.formats.table import split_cells
from vdsim_ros.formats.text import MEGABYTE, read_text, split_lines
from vdsim_ros.formats.units import is_unit, written_unit

__all__ = ["MAX_BYTES", "MAX_LINES", "OWN_RUN", "VBO", "Column", "LogSheet", "read_sheet"]

MAX_BYTES = 512 * MEGABYTE
MAX_LINES = 10_000_000
_MOST_TITLE_ROWS = 300
_LONGEST_HEADING = 200  # characters
_MOST_COLUMNS = 9999  # that are searched for known names
# For each dialect, a pattern that its lines down to the header match in lower case.
_SIGNATURES = {
    "RaceCapture": r'^\W*interval"*\|',
    "AiM": r"aim csv file",
    "MoTeC": r"motec csv file",
    "RaceChrono": r"created using racechrono",
    "TrackAddict": r"racerender data|trackaddict",
    OWN_RUN: r"^\W*t\W+x\W+y\W+z\W+roll\W",
}
_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")


def column_of(index: int, heading: str, unit: str = "", source: str = "") -> Column:
    """Return the column of a heading. `unit` and `source` are its cells in the rows below that.

    In a heading such as `Speed (OBD)(km/h)`, the bracket that is not the unit gives the source.
    """
    heading = heading[:_LONGEST_HEADING]
    unit = written_unit(unit)
    heading_unit = ""
    if "|" in heading:  # RaceCapture writes "name"|"unit"|...
        heading, heading_unit = (piece.strip('" ') for piece in heading.split("|")[:2])
    elif _BRACKETS.search(heading, 1):
        heading, *pieces = (piece.strip() for piece in _BRACKETS.split(heading))
        inside = pieces[::2]
        heading_unit = next(filter(is_unit, reversed(inside)), "" if unit else inside[-1])
        remaining = [piece for piece in pieces if piece not in (heading_unit, unit)]
        source = source or " ".join(remaining).strip()
    heading_unit = written_unit(heading_unit)
    source = re.sub(r"^[\d: *-]+", "", source)
    return Column(
        index, heading.lstrip("# "), unit or heading_unit, source, heading_unit if unit else ""
    )


def _headings(line: str, delimiter: str) -> list[str]:
    """Split a header into cells. With spaces as delimiters, a bracket stays with its name."""
    return split_cells(re.sub(r"\s(?=[(\[])", "", line) if delimiter == " " else line, delimiter)


def _is_data(cells: list[str]) -> bool:
    """Tell whether the cells are a row of data.

    A row of units may have a 1 for a pure number, and a row of data may be nearly empty.
    """
    sampled = [cell for cell in cells if cell.lower() not in NOT_SAMPLED]
    numbers = [cell for cell in sampled if number_in(cell) is not None]
    return 0 < len(numbers) == len(sampled) or (len(numbers) >= 2 and set(numbers) != {"1"})


def _is_comment(line: str) -> bool:
    return line.lstrip('" ').startswith("#")


def _find_header(
    path: Path, lines: list[tuple[int, str]], known: Callable[[Column], bool]
) -> tuple[int, str]:
    """Return the index of the line with the most known names, and the delimiter that gives them."""

    def score(place: tuple[int, str]) -> tuple[int, int]:
        row, delimiter = place
        cells = split_cells(lines[row][1], delimiter)
        if numbers_in(cells[-1:]) and len(numbers_in(cells)) > len(cells) / 2:
            return 0, 0
        columns = map(column_of, range(_MOST_COLUMNS), cells)
        names = {column.name.lower() for column in columns if known(column)}
        return len(names) * (len(cells) > 1), len(cells) * (delimiter != " ")

    candidates = range(min(len(lines), _MOST_TITLE_ROWS))
    best = max(((row, mark) for row in candidates for mark in ";\t,"), key=score)
    if score(best)[0] < 2:
        best = max([best, *((row, " ") for row in candidates)], key=score)
    if score(best) == (0, 0):
        raise InputError(f"{path}: no row names the columns, such as time and speed")
    return best


def _read_csv(
    path: Path, lines: list[tuple[int, str]], known: Callable[[Column], bool]
) -> LogSheet:
    """Return the sheet of a delimited file, which may have title rows above its header."""
    header_row, delimiter = _find_header(path, lines, known)
    names = _headings(lines[header_row][1], delimiter)
    first_data_row = header_row + 1
    notes = []  # the rows between the names and the data: first units, then sources
    for _, line in lines[first_data_row:]:
        cells = split_cells(line, delimiter)
        if not _is_comment(line) and _is_data(cells):
            break
        has_units = 1 < len(cells) <= len(names) and any(map(is_unit, cells[1:]))
        if cells and (has_units or not _is_comment(line)):
            notes.append([cells[0].lstrip("# "), *cells[1:]] + [""] * len(names))
        first_data_row += 1
    first_row = [split_cells(line, delimiter) for _, line in lines[first_data_row:][:1]]
    if delimiter == " " and names[0] in ("#", "%") and all(len(c) < len(names) for c in first_row):
        # The mark of a comment, as NumPy writes it before the names, heads no column.
        names, notes = names[1:], [note[note[0] in ("", "%") :] for note in notes]
    columns = [
        column_of(index, name, *(note[index] for note in notes[:2]))
        for index, name in enumerate(names)
    ]
    header_lines = {line for _, line in lines[header_row:first_data_row]}
    data = [
        (number, line)
        for number, line in lines[first_data_row:]
        if line not in header_lines and not _is_comment(line)
    ]
    heading = "\n".join(line for _, line in lines[: header_row + 1]).lower()
    dialects = [
        name for name, signature in _SIGNATURES.items() if re.search(signature, heading, re.M)
    ]
    sheet = LogSheet(path, dialects[0] if dialects else "plain CSV", columns, data, delimiter)
    for _, line in lines[:header_row]:
        key, *cells = split_cells(line, delimiter) or [""]
        if key.lower() == "beacon markers":  # AiM's last marker is the end of the log
            sheet.beacons = numbers_in(cells)[: -1 if sheet.dialect == "AiM" else None]
    return sheet


def read_sheet(path: Path, known: Callable[[Column], bool]) -> LogSheet:
    """Read a logger's CSV, VBO or Parquet. `known` tells whether a heading names a channel."""
    text = ParquetLog(path).as_csv(MAX_BYTES) if is_parquet(path) else read_text(path, MAX_BYTES)
    text = unicodedata.normalize("NFKC", text)
    lines = split_lines(path, text, MAX_LINES)
    if not lines:
        raise InputError(f"{path}: is empty")
    sheet = (read_vbo if is_vbo(lines) else _read_csv)(path, lines, known)
    if len(sheet.lines) < 3:
        raise InputError(f"{path}: holds fewer than three rows of numbers")
    return sheet
