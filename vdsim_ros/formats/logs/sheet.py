"""A logger's file as named columns of cells, whatever its layout was."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.logs.clock import clock_seconds
from vdsim_ros.formats.table import CsvTable, refuse_grouped_digits, split_cells

OWN_RUN, VBO = "vdsim run", "VBO"
NOT_SAMPLED = {"", "-", "nan", "na", "n/a", "#n/a", "null", "none"}


@dataclass(frozen=True)
class Column:
    index: int
    name: str
    unit: str = ""
    source: str = ""
    heading_unit: str = ""
    """The unit in brackets after the name, if a row of units gave `unit`."""

    @property
    def label(self) -> str:
        return f"{self.name} {self.source}".strip()


@dataclass(frozen=True)
class Cells:
    """The texts of some columns, and the line of each row."""

    path: Path
    delimiter: str
    lines: NDArray[np.float64]
    texts: dict[int, list[str]]
    """By the column's index."""

    def numbers(self, column: Column) -> NDArray[np.float64]:
        """The column's values, with NaN where it was not sampled."""
        values = np.full(len(self.lines), np.nan)
        for row, cell in enumerate(self.texts[column.index]):
            if cell.lower() in NOT_SAMPLED:
                continue
            if (value := number_in(cell)) is None:
                place = f"{self.path}:{self.lines[row]:.0f}: {column.label}"
                raise InputError(f"{place}: expected a number, got {cell!r:.60}")
            values[row] = value
        return values

    def refuse_grouped_digits(self, columns: Sequence[Column]) -> None:
        texts = [self.texts[each.index] for each in columns]
        if any("," in cell for cells in texts for cell in cells):
            rows = [(int(line), row) for line, *row in zip(self.lines, *texts, strict=True)]
            refuse_grouped_digits(CsvTable(self.path, [], rows), self.delimiter)


@dataclass
class LogSheet:
    path: Path
    dialect: str
    columns: list[Column]
    lines: list[tuple[int, str]]
    """The rows of data, with their line numbers."""
    delimiter: str
    beacons: list[float] = field(default_factory=list)
    """When laps ended, by the file's heading."""
    start_line: tuple[float, float] | None = None
    """Its latitude and longitude, if the file keeps to Racelogic's order and units."""

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        width, before = len(self.columns), 0
        for number, line in self.lines:
            plain = self.delimiter != " " and '"' not in line
            cells = line.split(self.delimiter) if plain else split_cells(line, self.delimiter)
            if any(cell.strip() for cell in cells[width:]):
                commas = "; with decimal commas, separate the cells by semicolons"
                raise InputError(
                    f"{self.path}:{number}: {len(cells)} cells in a table of {width} columns; "
                    f"every column needs a name{commas * (self.delimiter == ',')}"
                )
            if number == self.lines[-1][0] and '"' not in line and len(cells) < min(before, width):
                return  # the logger lost power in the middle of a row
            before = len(cells)
            yield number, cells + [""] * (width - len(cells))

    def cells(self, columns: Sequence[Column]) -> Cells:
        """Read those columns, in one pass over the rows."""
        lines, texts = [], {each.index: list[str]() for each in columns}
        for number, row in self._rows():
            lines.append(number)
            for index, cells in texts.items():
                cells.append(row[index].strip())
        return Cells(self.path, self.delimiter, np.array(lines, float), texts)

    def values(self, columns: list[Column]) -> NDArray[np.float64]:
        """Rows of the line number and then those columns, with NaN where one was not sampled."""
        cells = self.cells(columns)
        cells.refuse_grouped_digits(columns)
        return np.column_stack([cells.lines, *map(cells.numbers, columns)])


def number_in(cell: str) -> float | None:
    """The cell's number, or None. A time of day counts too, in seconds."""
    cell = cell.replace(",", ".").replace("\u2212", "-")
    try:
        value = float(cell)
    except ValueError:
        return clock_seconds(cell)
    return value if abs(value) < 1e30 else None


def numbers_in(cells: list[str]) -> list[float]:
    """The numbers among the words of some cells."""
    words = " ".join(cells).split()
    return [value for word in words if (value := number_in(word)) is not None]
