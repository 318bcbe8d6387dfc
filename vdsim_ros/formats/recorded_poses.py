"""A CSV file of an actor's poses over time."""

import re
import unicodedata
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError, unknown
from vdsim_ros.formats.table import RADIANS_PER, CsvTable, read_table
from vdsim_ros.formats.units import COUNTER_UNITS, LENGTH_UNITS

_FASTEST = 200.0  # m/s
_LEAST_MOVE = 0.5  # m; a shorter one gives no direction
_SHARPEST_TURN = np.radians(135)


def _spelling(name: str) -> str:
    """Return a name without the differences that are slips of typing, such as letter case."""
    return re.sub(r"\W", "", unicodedata.normalize("NFKC", name)).casefold()


def _rows_of(table: CsvTable, entity: str) -> CsvTable:
    """Return the rows of one entity, if the table has several."""
    if "entity" not in table.names:
        return table
    names = table.texts("entity")
    if len(set(names)) == 1:
        return table
    if entity not in names:
        raise InputError(f"{table.path}: {unknown('entity', entity, dict.fromkeys(names))}")
    alike = {each for each in set(names) - {entity} if _spelling(each) in ("", _spelling(entity))}
    for (line, _), name in zip(table.rows, names, strict=True):
        if name in alike:  # leaving its row out could change the motion unnoticed
            raise InputError(
                f"{table.path}:{line}: entity: expected {entity!r} or a clearly different name, "
                f"got {name!r}"
            )
    rows = [row for row, name in zip(table.rows, names, strict=True) if name == entity]
    return CsvTable(table.path, table.names, rows)


def _with_rows_near_corners(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return rows of t, x, y and z with one more near each end of every long move."""
    moves = np.diff(rows, axis=0)
    lengths = np.hypot(moves[:, 1], moves[:, 2])
    is_long = lengths > 6 * _LEAST_MOVE
    steps = moves[is_long] * (2 * _LEAST_MOVE / lengths[is_long, None])
    joined = np.vstack([rows, rows[:-1][is_long] + steps, rows[1:][is_long] - steps])
    ordered: NDArray[np.float64] = joined[np.unique(joined[:, 0], return_index=True)[1]]
    return ordered


def _facing_its_motion(rows: NDArray[np.float64], where: str) -> NDArray[np.float64]:
    """Return rows of t, x, y and z with the direction of travel added as the yaw.

    The direction is taken between marks that lie at least `_LEAST_MOVE` apart, so that noise does
    not turn what stands still. Where the motion doubles back, it is taken to reverse.
    """
    rows = _with_rows_near_corners(rows)
    points = rows[:, 1] + 1j * rows[:, 2]
    marks, last = [0], points[0]
    for index, point in enumerate(points.tolist()):
        if abs(point - last) >= _LEAST_MOVE:
            marks.append(index)
            last = point
    if len(marks) < 2:
        raise InputError(f"{where}: expected a yaw, since it never moves {_LEAST_MOVE:g} m")
    chords = np.diff(points[marks])
    doubles_back = np.abs(np.angle(chords[1:] / chords[:-1])) > _SHARPEST_TURN
    courses = np.unwrap(np.angle(chords * (-1.0) ** np.r_[0, np.cumsum(doubles_back)]))
    lengths, ends = np.abs(chords), np.cumsum(np.abs(chords))
    own = np.minimum(np.searchsorted(marks, np.arange(len(rows)), side="right"), len(chords)) - 1
    shares = ((points - points[marks][own]) / chords[own]).real
    traveled = ends[own] - (1 - np.clip(shares, 0.0, 1.0)) * lengths[own]
    return np.column_stack([rows, np.interp(traveled, ends - lengths / 2, courses)])


def checked_poses(
    columns: dict[str, NDArray[np.float64] | None], places: list[str]
) -> NDArray[np.float64]:
    """Return rows of t, x, y, z and an unwrapped yaw, from columns of which z and yaw may be None.

    A missing z becomes NaN. `places` names each row for messages.
    """
    t, x, y = (np.asarray(columns[name]) for name in "txy")
    if len(t) < 2:
        raise InputError(f"{places[0]}: expected at least two poses")
    if len(late := np.flatnonzero(np.diff(t) <= 0)):
        raise InputError(f"{places[late[0] + 1]}: t: expected more than {t[late[0]]:g}")
    if t[0] > 1e6:
        raise InputError(f"{places[0]}: t: expected seconds since the start, got {t[0]:g}")
    if len(far := np.flatnonzero(np.maximum(np.abs(x), np.abs(y)) > 1e8)):
        raise InputError(f"{places[far[0]]}: expected an x and a y within 100,000 km")
    if len(fast := np.flatnonzero(np.hypot(np.diff(x), np.diff(y)) > _FASTEST * np.diff(t))):
        raise InputError(f"{places[fast[0] + 1]}: it would move faster than {_FASTEST:g} m/s")
    z = np.full(len(t), np.nan) if columns["z"] is None else columns["z"]
    if (yaw := columns["yaw"]) is None:
        return _facing_its_motion(np.column_stack([t, x, y, z]), places[0])
    jumps = np.abs(np.diff(yaw))
    if np.abs(yaw).max() > 2 * np.pi + 0.1 and (jumps.max() > 7 or abs(yaw[0]) > 7):
        row = int(np.argmax(np.abs(yaw) > 2 * np.pi))
        raise InputError(f"{places[row]}: yaw: expected radians; name the column yaw_deg")
    return np.column_stack([t, x, y, z, np.unwrap(yaw)])


def read_poses(path: Path, entity: str) -> NDArray[np.float64]:
    """Return a file's `checked_poses`. If it has several entities, they are those of this one."""
    table = _rows_of(read_table(path), entity)
    columns = {name: table.quantity([name], LENGTH_UNITS) for name in "xyz"}
    columns["t"] = table.quantity(["t", "time"], COUNTER_UNITS)
    columns["yaw"] = table.quantity(["yaw", "heading"], RADIANS_PER)
    if any(columns[name] is None for name in "txy"):
        found = ", ".join(table.names) or "no header"
        raise InputError(f"{path}: expected the columns t, x and y; found {found}")
    return checked_poses(columns, [f"{path}:{line}" for line, _ in table.rows])
