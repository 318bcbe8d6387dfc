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
"""The two dialects that have their own default units."""
NOT_SAMPLED = {"", "-", "nan", "na", "n/a", "#n/a", "null", "none"}
"""What loggers write, in lower case, in a cell for which they have no sample."""


@dataclass(frozen=True)
class Column:
    """The heading of one of a log's columns, whose `index` counts from 0."""

    index: int
    name: str
    unit: str = ""
    source: str = ""
    """The device that measured the values, such as GPS or OBD, if the file names it."""
    heading_unit: str = ""
    """The unit in brackets after the name, if a row of units gave `unit`."""

    @property
    def label(self) -> str:
        """Return the name and the source, by which messages refer to the column."""
        return f"{self.name} {self.source}".strip()


@dataclass(frozen=True)
class Cells:
    """The cells of some of a log's columns as text, and the line number of each row."""

    path: Path
    delimiter: str
    lines: NDArray[np.float64]
    texts: dict[int, list[str]]
    """The cells of each column, by the column's index."""

    def numbers(self, column: Column) -> NDArray[np.float64]:
        """Return the column's values, with NaN where it was not sampled."""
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
        """Refuse a number such as 1,200, unless these columns show their decimal mark."""
        texts = [self.texts[column.index] for column in columns]
        if any("," in cell for cells in texts for cell in cells):
            rows = [(int(line), row) for line, *row in zip(self.lines, *texts, strict=True)]
            refuse_grouped_digits(CsvTable(self.path, [], rows), self.delimiter)


@dataclass
class LogSheet:
    """The columns of a logger's file, and its rows of data, not yet split into cells."""

    path: Path
    dialect: str
    columns: list[Column]
    lines: list[tuple[int, str]]
    """The rows of data, with their line numbers."""
    delimiter: str
    beacons: list[float] = field(default_factory=list)
    """The times in seconds at which laps ended, as the file's title rows give them."""
    start_line: tuple[float, float] | None = None
    """The start line's latitude and longitude in degrees, assuming Racelogic's order and units."""

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the line number and the cells of each row, padded to the number of columns."""
        width = len(self.columns)
        previous_width = 0
        for number, line in self.lines:
            plain = self.delimiter != " " and '"' not in line
            cells = line.split(self.delimiter) if plain else split_cells(line, self.delimiter)
            if any(cell.strip() for cell in cells[width:]):
                commas = "; with decimal commas, separate the cells by semicolons"
                raise InputError(
                    f"{self.path}:{number}: {len(cells)} cells in a table of {width} columns; "
                    f"every column needs a name{commas * (self.delimiter == ',')}"
                )
            is_last = number == self.lines[-1][0]
            if is_last and '"' not in line and len(cells) < min(previous_width, width):
                return  # the logger lost power in the middle of a row
            previous_width = len(cells)
            yield number, cells + [""] * (width - len(cells))

    def cells(self, columns: Sequence[Column]) -> Cells:
        """Return the cells of these columns, in one pass over the rows."""
        lines = []
        texts = {column.index: list[str]() for column in columns}
        for number, row in self._rows():
            lines.append(number)
            for index, cells in texts.items():
                cells.append(row[index].strip())
        return Cells(self.path, self.delimiter, np.array(lines, float), texts)

    def values(self, columns: list[Column]) -> NDArray[np.float64]:
        """Return rows of the line number and these columns, with NaN where there is no sample."""
        cells = self.cells(columns)
        cells.refuse_grouped_digits(columns)
        return np.column_stack([cells.lines, *map(cells.numbers, columns)])


def number_in(cell: str) -> float | None:
    """Return the cell's number, or None. A time of day counts too, in seconds."""
    cell = cell.replace(",", ".").replace("\u2212", "-")
    try:
        value = float(cell)
    except ValueError:
        return clock_seconds(cell)
    return value if abs(value) < 1e30 else None


def numbers_in(cells: list[str]) -> list[float]:
    """Return the numbers among the words of some cells."""
    words = " ".join(cells).split()
    return [value for word in words if (value := number_in(word)) is not None]
