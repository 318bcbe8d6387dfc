"""Suspension hardpoints as a table with a name and x, y and z in each row."""

import re
from pathlib import Path

from vdsim_ros.errors import InputError
from vdsim_ros.formats.table import CsvTable, read_table

METRES = {"mm": 1e-3, "cm": 1e-2, "m": 1.0, "in": 0.0254}
_AXIS = re.compile(r"(?:loc_?)?([xyz])(?:[\W_]+([a-z]+))*\W*")
"""Matches a heading such as `x_mm` or `loc_y (m)`. The groups are the axis and the unit."""


def _axis_columns(table: CsvTable) -> list[tuple[int, float]]:
    """Return the column's index and the metres per unit for x, y and z. The default is mm."""
    if not table.names:
        return [(index, METRES["mm"]) for index in (1, 2, 3)]
    columns = []
    for axis in "xyz":
        found = [
            (index, match[2] or "mm")
            for index, name in enumerate(table.names)
            if (match := _AXIS.fullmatch(name)) and match[1] == axis
        ]
        if len(found) != 1 or found[0][1] not in METRES:
            raise InputError(
                f"{table.path}: expected the columns point, x_mm, y_mm and z_mm, once each; "
                f"got {', '.join(table.names)}"
            )
        columns.append((found[0][0], METRES[found[0][1]]))
    return columns


def read_hardpoints(path: Path) -> dict[str, tuple[int, list[float]]]:
    """Return each point's line number and its x, y and z in metres, by the point's name.

    The axes are those of the file. Names are put in lower case with underscores, and with the
    spellings `centre` and `tierod`.
    """
    table = read_table(path)
    columns = _axis_columns(table)
    axes = [(table.column(index) * unit).round(12).tolist() for index, unit in columns]
    first_row = table.rows[0][1]
    other_columns = [
        index for index, cell in enumerate(first_row) if cell and index not in dict(columns)
    ]
    headed_as_names = [
        index for index, name in enumerate(table.names) if re.search("point|name", name)
    ]
    if not other_columns:
        raise InputError(f"{path}: expected a column with each point's name")
    name_column = (headed_as_names or other_columns)[0]
    points: dict[str, tuple[int, list[float]]] = {}
    for (line, cells), *point in zip(table.rows, *axes, strict=True):
        name = re.sub(r"[\s-]+", "_", "".join(cells[name_column : name_column + 1]).lower())
        name = name.replace("center", "centre").replace("tie_rod", "tierod")
        if name in points:
            raise InputError(f"{path}:{line}: {name} already stands on line {points[name][0]}")
        points[name] = line, point
    return points
