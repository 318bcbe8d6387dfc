"""Cones as CSV, in the style of the EUFS simulator: a tag, x and y per row, in any order."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.formats.table import CsvTable, read_table

CLASSES = ("unknown", "blue", "yellow", "orange", "big_orange")
_TAGS = {name: index for index, name in enumerate(CLASSES)} | {"small_orange": 3, "large_orange": 4}
_START = "car_start"
_SKIPPED = ("midpoint", "lap_start", "inactive_noise", "active_noise")
_TAG_COLUMNS = ("tag", "cone_type", "type", "class", "color", "colour")
_YAW_COLUMN = re.compile(r"(direction|yaw|heading)(_rad)?(?P<degrees>_deg(rees)?)?")


@dataclass(frozen=True)
class Cones:
    """The cones of a file, and the car's starting pose if it gives one."""

    points: NDArray[np.float64]
    """Rows of x and y in metres."""
    classes: NDArray[np.int64]
    """Each cone's class, as an index into `CLASSES`."""
    start: tuple[float, float, float] | None
    """The x and y in metres and the yaw in radians of a `car_start` row."""
    has_yaw: bool = False
    """Whether the file has a column for that yaw, which is otherwise 0."""

    def of_class(self, *names: str) -> NDArray[np.bool_]:
        """Return a mask of the cones that are of these classes."""
        return np.isin(self.classes, [CLASSES.index(name) for name in names])


def _snake_case(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))


def tag_column(table: CsvTable) -> int | None:
    """Return the index of the column with the cones' tags, or None if the table holds no cones."""
    for index, cell in enumerate(table.rows[0][1]):
        if _snake_case(cell) in (*_TAGS, _START, *_SKIPPED):
            return index
    return next((index for index, name in enumerate(table.names) if name in _TAG_COLUMNS[:2]), None)


def _start_yaw(table: CsvTable, names: list[str], row: int) -> float:
    """Return the yaw of a row in radians, or 0 if the table has no column for it."""
    for index, name in enumerate(names):
        if found := _YAW_COLUMN.fullmatch(name):
            yaw = float(CsvTable(table.path, table.names, [table.rows[row]]).column(index)[0])
            return math.radians(yaw) if found["degrees"] else yaw
    return 0.0


def cones_of(table: CsvTable) -> Cones:
    """Return a table's cones, sorted so that the order of the rows changes nothing."""
    names = [_snake_case(name.replace("°", " deg")).removesuffix("_m") for name in table.names]
    names = names or ["tag", "x", "y"]
    if not table.names and len(table.rows[0][1]) > 3:
        names.append("direction")
    tag_index = next((names.index(name) for name in _TAG_COLUMNS if name in names), None)
    if tag_index is None or not {"x", "y"} <= set(names):
        raise InputError(f"{table.path}: expected the columns tag, x, y; found {', '.join(names)}")
    points = np.column_stack([table.column(names.index(axis)) for axis in "xy"])
    if np.abs(points).max() > 1e8:
        raise InputError(f"{table.path}: a coordinate is beyond 1e8 m")
    classes = np.full(len(points), -1)  # -1 remains in the rows that are no cone
    start = None
    for row, (line, cells) in enumerate(table.rows):
        tag = _snake_case(written := "".join(cells[tag_index : tag_index + 1]))
        if tag == _START:
            if start:
                raise InputError(f"{table.path}:{line}: a second {_START} row; keep one")
            start = (float(points[row, 0]), float(points[row, 1]), _start_yaw(table, names, row))
        elif tag in _TAGS:
            classes[row] = _TAGS[tag]
        elif tag not in _SKIPPED:
            raise InputError(f"{table.path}:{line}: {unknown('tag', written, [*CLASSES, _START])}")
    rows = np.unique(np.column_stack([points, classes])[classes >= 0], axis=0)
    if not len(rows):
        raise InputError(f"{table.path}: holds no cones")
    has_yaw = any(map(_YAW_COLUMN.fullmatch, names))
    return Cones(rows[:, :2], rows[:, 2].astype(np.int64), start, has_yaw)


def read_cones(path: Path) -> Cones:
    """Read a CSV file of cones."""
    return cones_of(read_table(path))


def middle_line(path: Path, cones: Cones) -> NDArray[np.float64]:
    """Return rows of x, y and half the width, between blue on the left and yellow on the right."""
    from vdsim_ros.formats.tracks.cone_track import road_of

    return road_of(path, cones).rows
