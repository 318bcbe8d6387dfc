"""Tables of numbers in CSV, whatever the delimiter, decimal mark and rows around them."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.parquet import ParquetLog, is_parquet
from vdsim_ros.formats.text import read_text, split_lines
from vdsim_ros.formats.units import is_unit, unit_name, written_unit

MAX_LINES = 1_000_000
RADIANS_PER = {"rad": 1.0, "deg": math.pi / 180}
_MOST_PARQUET_TEXT = 2**26  # bytes
_SAMPLE_LINES = 200  # from which the delimiter is chosen
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_COMMENT = re.compile(r"#(?!(N/A|NV|[A-Z/0]+[!?]|#{3,})$)")  # not a spreadsheet's failed cell

_LENGTHS = {"m", "mm", "cm", "km", "in", "ft"}
_ANGLES = {"deg", "rad"}
_UNITS = {*_LENGTHS, *_ANGLES, "s", "ms", "mps", "km/h", "n", "kn", "nm", "pa", "kpa", "bar", "%"}
_SPELLING_IN_NAMES = {"m/s": "mps", "°": "deg", "n·m": "nm"}
"""The spelling that a unit has as part of a column's name, where that differs."""


@dataclass(frozen=True)
class CsvTable:
    """The header and the rows of data of a CSV file, with the cells still as text."""

    path: Path
    names: list[str]
    """The columns' names in lower case. The list is empty if the table has no header."""
    rows: list[tuple[int, list[str]]]
    """Each row's line number and cells."""

    def column(self, index: int) -> NDArray[np.float64]:
        """Return a column's numbers. A cell that is no number, or a repeated name, is refused."""
        name = self.names[index] if self.names else f"column {index + 1}"
        if self.names.count(name) > 1:
            raise self._repeated(name)
        values = []
        for line, cells in self.rows:
            cell = cells[index] if index < len(cells) else ""
            if not _NUMBER.fullmatch(cell) or not abs(float(cell.replace(",", "."))) < 1e300:
                raise InputError(f"{self.path}:{line}: {name}: expected a number, got {cell!r:.60}")
            values.append(float(cell.replace(",", ".")))
        return np.array(values)

    def _repeated(self, name: str) -> InputError:
        return InputError(f"{self.path}: two columns are named {name}; keep one")

    def _named(self, name: str) -> list[tuple[int, str]]:
        """Return the index and the unit of each column that has this name, with any known unit.

        Whatever follows the name in brackets counts as a unit too.
        """
        found = []
        for index, heading in enumerate(self.names):
            if parts := re.fullmatch(rf"{name}(?:[\s_/]*([(\[].*)|[\s_/]+(.*))?", heading):
                unit = written_unit(parts[1] or parts[2] or "")
                if not (unit and parts[2]) or is_unit(unit) or unit in _UNITS:
                    found.append((index, unit))
        return found

    def has(self, name: str) -> bool:
        """Tell whether a column has this name, with or without a unit."""
        return bool(self._named(name))

    def texts(self, name: str) -> list[str]:
        """Return the cells of a column that is one of `names`. A repeated name is refused."""
        if self.names.count(name) > 1:
            raise self._repeated(name)
        index = self.names.index(name)
        return [cells[index] if index < len(cells) else "" for _, cells in self.rows]

    def quantity(self, names: Sequence[str], units: dict[str, float]) -> NDArray[np.float64] | None:
        """Return the column with the first of these names that the table has, or else None.

        If its heading gives a unit, as `x_mm` or `x (mm)` does, `units` has the factor for that.
        """
        if (name := next(filter(self.has, names), None)) is None:
            return None
        if name in self.names:
            return self.column(self.names.index(name))
        (index, written), *others = self._named(name)
        if others:
            raise self._repeated(name)
        if (unit := unit_name(written, units)) is None and written:
            known = ", ".join(units)
            raise InputError(f"{self.path}: {self.names[index]}: expected one of the units {known}")
        return self.column(index) * (units[unit] if unit else 1.0)


def refuse_grouped_digits(table: CsvTable, delimiter: str) -> None:
    """Refuse a number such as 1,200, unless the table shows which decimal mark it uses."""
    numbers = [(line, cell) for line, row in table.rows for cell in row if _NUMBER.fullmatch(cell)]
    commas, points = ([(line, cell) for line, cell in numbers if mark in cell] for mark in ",.")
    for suspects, other_mark_possible in ((commas, points or delimiter == ","), (points, commas)):
        may_be_thousands = all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in suspects)
        if suspects and other_mark_possible and may_be_thousands:
            line, cell = suspects[0]
            raise InputError(
                f"{table.path}:{line}: {cell!r} is ambiguous; write it with no thousands separator"
            )


def split_cells(line: str, delimiter: str) -> list[str]:
    """Return a line's cells without their quotes and padding, less the empty ones at its end.

    A space as the delimiter stands for any run of white space.
    """
    line = line.replace("\u2212", "-")
    try:
        cells = line.split() if delimiter == " " else next(csv.reader([line], delimiter=delimiter))
    except csv.Error:
        cells = [line]
    cells = [cell.strip().strip('"').strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _is_data(cells: list[str]) -> bool:
    return _count_numbers(cells) >= 2


def read_table(path: Path) -> CsvTable:
    """Read a table whose data begins at the first row with two or more numbers.

    The header is the last row of several cells above the data, even if it begins with `#`.
    """
    text = ParquetLog(path).as_csv(_MOST_PARQUET_TEXT) if is_parquet(path) else read_text(path)
    lines = split_lines(path, text, MAX_LINES)
    sample = [line for _, line in lines if not line.lstrip().startswith("#")][:_SAMPLE_LINES]
    delimiter = max(
        ";\t, ", key=lambda mark: sum(_is_data(split_cells(line, mark)) for line in sample)
    )
    headings: list[tuple[int, list[str]]] = []
    rows: list[tuple[int, list[str]]] = []
    for number, line in lines:
        cells = split_cells(line, delimiter)
        is_comment = cells and cells[0][:1] == "#" and (len(cells) < 2 or _COMMENT.match(cells[0]))
        if cells and not is_comment and (rows or _is_data(cells)):
            rows.append((number, cells))
        elif not rows and (len(cells) > 1 or (headings and cells and _are_units(cells))):
            headings.append((number, [cell.lstrip("# ").lower() for cell in cells if cell != "#"]))
    if not rows:
        raise InputError(f"{path}: holds no rows of numbers")
    if len(headings) > 1:
        (_, above), (_, last) = headings[-2:]
        if len(last) == len(above) and _count_numbers(last):
            rows.insert(0, headings.pop())  # a damaged first row, not a header
    names = _header(path, [cells for _, cells in headings], len(rows[0][1]))
    header_rows = [names, *(cells for _, cells in headings[-2:])]
    rows = [row for row in rows if [cell.lower() for cell in row[1]] not in header_rows]
    for number, cells in rows:
        if len(cells) > (width := len(names or rows[0][1])):
            raise InputError(
                f"{path}:{number}: {len(cells)} cells in a table of {width} "
                "columns; with decimal commas, separate the cells by semicolons"
            )
    table = CsvTable(path, names, rows)
    refuse_grouped_digits(table, delimiter)
    return table


def _unit(cell: str) -> str:
    """Return a cell's unit as it is spelt in a column's name."""
    unit = written_unit(cell).lower()
    return _SPELLING_IN_NAMES.get(unit, unit)


def _are_units(cells: list[str]) -> bool:
    """Tell whether most of the cells are blank or a known unit."""
    return sum(_unit(cell) in ("", *_UNITS) for cell in cells) > len(cells) / 2


def _with_unit(path: Path, name: str, cell: str) -> str:
    """Return a column's name followed by its cell in the row of units, unless that adds nothing."""
    unit = _unit(cell)
    words = re.findall(r"[^\W_]+", name)
    suffix = words[-1] if len(words) > 1 else ""
    if unit in ("", suffix):
        return name
    if {unit, suffix} <= _LENGTHS or {unit, suffix} <= _ANGLES:
        raise InputError(f"{path}: {name} has two units, {suffix} and {unit}; delete the wrong one")
    return f"{name} {unit}"


def _header(path: Path, headings: list[list[str]], width: int) -> list[str]:
    """Return the columns' names, from the rows above the data.

    A row of units may stand between the names and the numbers, and is then joined to the names.
    Such a row is recognised by its words, or by repeating one, which names do not. It may have
    blank cells.
    """
    if len(headings) > 1:
        names, units = headings[-2:]
        repeats = len(set(units)) < len(units) == len(names) == width
        if repeats or (_are_units(units) and len(units) <= len(names) >= width):
            return [_with_unit(path, *pair) for pair in zip_longest(names, units, fillvalue="")]
    return headings[-1] if headings else []
