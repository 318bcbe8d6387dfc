"""Lines of cross-sections, packed as `physics/roads/lines.py` reads them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.physics.jit.records import Doubles, Record, Table
from vdsim_ros.physics.roads.lines import NO_LINE, Line, Lines, Section

Rows = NDArray[np.void]
"""These are rows of one of the kernel's records, whose fields are the array's by name."""


def rows_of(record: type[Record], count: int) -> Rows:
    """Return zeroed rows of a record that has only numbers as its fields."""
    fields = [(name, "i8" if kind is int else "f8") for name, (kind, _) in record.FIELDS.items()]
    return np.zeros(count, fields)


def as_table(rows: Rows) -> Doubles:
    """Return such rows as the doubles that the kernel reads."""
    return rows.view(np.float64).reshape(len(rows), rows.dtype.itemsize // 8)


def sections_along(centre: Doubles, tangent: Doubles) -> Rows:
    """Return the sections of a line without width, from rows of its points and unit tangents."""
    sections = rows_of(Section, len(centre))
    chords = np.linalg.norm(np.diff(centre, axis=0), axis=1)
    turns_squared = np.sum(np.diff(tangent, axis=0) ** 2, axis=1)
    sections["distance"][1:] = np.cumsum(chords * (1 + turns_squared / 24))  # as on a circle
    for index, axis in enumerate("xyz"):
        sections[axis], sections[f"tangent_{axis}"] = centre[:, index], tangent[:, index]
    return sections


def joined(parts: Sequence[Rows]) -> tuple[Rows, Rows]:
    """Return a `Line` for each of some lines' sections, linked to none, and all the sections."""
    lines, counts = rows_of(Line, len(parts)), np.array([len(part) for part in parts], int)
    sections = np.concatenate([rows_of(Section, 0), *parts])
    sections["line"] = np.repeat(np.arange(len(parts)), counts)
    lines["last"] = np.cumsum(counts) - 1
    lines["first"], lines["length"] = (
        lines["last"] - counts + 1,
        sections["distance"][lines["last"]],
    )
    for link in ("next", "previous", "left", "right"):
        lines[link] = NO_LINE
    return lines, sections


def line_tables(record: Lines, lines: Rows, sections: Rows) -> list[tuple[Table, Doubles]]:
    """Return the two tables that every `Lines` has."""
    return [(record.lines, as_table(lines)), (record.sections, as_table(sections))]
