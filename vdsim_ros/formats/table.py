"""Tables of numbers in CSV, whatever the delimiter, decimal mark and rows around them."""

import csv
import re
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.text import read_text, split_lines
from vdsim_ros.formats.units import written_unit

MAX_LINES = 1_000_000
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_COMMENT = re.compile(r"#(?!(N/A|NV|[A-Z/0]+[!?]|#{3,})$)")  # not a spreadsheet's failed cell

_LENGTHS, _ANGLES = {"m", "mm", "cm", "km", "in", "ft"}, {"deg", "rad"}
_UNITS = {*_LENGTHS, *_ANGLES, "s", "ms", "mps", "km/h", "n", "kn", "nm", "pa", "kpa", "bar", "%"}
_IN_NAMES = {"m/s": "mps", "°": "deg", "n·m": "nm"}
"""Units that a column's name spells otherwise."""


@dataclass(frozen=True)
class CsvTable:
    path: Path
    names: list[str]
    """The header in lower case; empty if there is none."""
    rows: list[tuple[int, list[str]]]
    """Each row's line number and cells."""

    def column(self, index: int) -> NDArray[np.float64]:
        name = self.names[index] if self.names else f"column {index + 1}"
        if self.names.count(name) > 1:
            raise InputError(f"{self.path}: two columns are named {name}; keep one")
        values = []
        for line, cells in self.rows:
            cell = cells[index] if index < len(cells) else ""
            if not _NUMBER.fullmatch(cell) or not abs(float(cell.replace(",", "."))) < 1e300:
                raise InputError(f"{self.path}:{line}: {name}: expected a number, got {cell!r:.60}")
            values.append(float(cell.replace(",", ".")))
        return np.array(values)


def refuse_grouped_digits(table: CsvTable, delimiter: str) -> None:
    """1,200 could be either of two numbers, unless the table shows its decimal mark."""
    marked = [(line, cell) for line, row in table.rows for cell in row if _NUMBER.fullmatch(cell)]
    commas, points = ([each for each in marked if mark in each[1]] for mark in ",.")
    for suspects, doubted in ((commas, points or delimiter == ","), (points, commas)):
        if suspects and doubted and all(_GROUPED.fullmatch(cell) for _, cell in suspects):
            line, cell = suspects[0]
            raise InputError(
                f"{table.path}:{line}: {cell!r} is ambiguous; write it with no thousands separator"
            )


def split_cells(line: str, delimiter: str) -> list[str]:
    line = line.replace("\u2212", "-")
    try:
        cells = line.split() if delimiter == " " else next(csv.reader([line], delimiter=delimiter))
    except csv.Error:
        cells = [line]
    cells = [cell.strip().strip('"').strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _is_data(cells: list[str]) -> bool:
    return _numbers(cells) >= 2


def read_table(path: Path) -> CsvTable:
    """Rows with two or more numbers. The header is the last full row above them, `#` or not."""
    lines = split_lines(path, read_text(path), MAX_LINES)
    sample = [line for _, line in lines if not line.lstrip().startswith("#")][:200]
    delimiter = max(
        ";\t, ", key=lambda mark: sum(_is_data(split_cells(line, mark)) for line in sample)
    )
    headings: list[tuple[int, list[str]]] = []
    rows: list[tuple[int, list[str]]] = []
    for number, line in lines:
        cells = split_cells(line, delimiter)
        comment = cells and cells[0][:1] == "#" and (len(cells) < 2 or _COMMENT.match(cells[0]))
        if cells and not comment and (rows or _is_data(cells)):
            rows.append((number, cells))
        elif not rows and (len(cells) > 1 or (headings and cells and _are_units(cells))):
            headings.append((number, [cell.lstrip("# ").lower() for cell in cells if cell != "#"]))
    if not rows:
        raise InputError(f"{path}: holds no rows of numbers")
    if (
        len(headings) > 1
        and len(headings[-1][1]) == len(headings[-2][1])
        and _numbers(headings[-1][1])
    ):
        rows.insert(0, headings.pop())  # a damaged first row, not a header
    names = _header(path, [cells for _, cells in headings], len(rows[0][1]))
    repeated = [names, *(cells for _, cells in headings[-2:])]
    rows = [row for row in rows if [cell.lower() for cell in row[1]] not in repeated]
    for number, cells in rows:
        if len(cells) > len(names or rows[0][1]):
            raise InputError(
                f"{path}:{number}: {len(cells)} cells in a table of {len(names or rows[0][1])} "
                "columns; with decimal commas, separate the cells by semicolons"
            )
    table = CsvTable(path, names, rows)
    refuse_grouped_digits(table, delimiter)
    return table


def _unit(cell: str) -> str:
    unit = written_unit(cell).lower()
    return _IN_NAMES.get(unit, unit)


def _are_units(cells: list[str]) -> bool:
    """Whether most of the cells are blank or a unit that we know."""
    return sum(_unit(cell) in ("", *_UNITS) for cell in cells) > len(cells) / 2


def _with_unit(path: Path, name: str, cell: str) -> str:
    """A column's name with its cell in the row of units, unless that adds nothing."""
    unit, words = _unit(cell), re.findall(r"[^\W_]+", name)
    own = words[-1] if len(words) > 1 else ""
    if unit in ("", own):
        return name
    if {unit, own} <= _LENGTHS or {unit, own} <= _ANGLES:
        raise InputError(f"{path}: {name} has two units, {own} and {unit}; delete the wrong one")
    return f"{name} {unit}"


def _header(path: Path, headings: list[list[str]], width: int) -> list[str]:
    """A row of units may stand between the names and the numbers; they join the names.

    It is known by its words, or by repeating one, which names do not. It may have blanks.
    """
    if len(headings) > 1:
        names, units = headings[-2:]
        repeats = len(set(units)) < len(units) == len(names) == width
        if repeats or (_are_units(units) and len(units) <= len(names) >= width):
            return [_with_unit(path, *pair) for pair in zip_longest(names, units, fillvalue="")]
    return headings[-1] if headings else []
