"""A track as CSV: points of its line in driving order, and optionally its widths; or its cones."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vdsim_ros.errors import InputError
from vdsim_ros.formats.table import CsvTable, read_table
from vdsim_ros.formats.tracks.cone_track import road_of
from vdsim_ros.formats.tracks.cones import cones_of, tag_column
from vdsim_ros.formats.tracks.line_noise import rounding_of, without_noise
from vdsim_ros.formats.tracks.line_order import TrackRows, ordered_line
from vdsim_ros.formats.tracks.polyline import distances_along

_UNITS = {"m": 1.0, "mm": 0.001, "cm": 0.01, "km": 1000.0, "ft": 0.3048}
_NAMES = {
    "x": {"x"},
    "y": {"y"},
    "right": {"wtrright", "widthright", "rightwidth", "wright", "right"},
    "left": {"wtrleft", "widthleft", "leftwidth", "wleft", "left"},
    "width": {"width"},
    "z": {"z", "elevation", "altitude"},
}


@dataclass(frozen=True)
class TrackLine:
    """A track's line as read from a file, in metres."""

    points: NDArray[np.float64]
    """Rows of x and y. A closed line does not repeat its first point."""
    widths: NDArray[np.float64] | None
    """Rows of the width to the left and to the right."""
    closed: bool
    of_cones: bool = False
    """Whether the line was found between cones, and not given as points."""
    heights: NDArray[np.float64] | None = None
    """The z of each point, if the file has a column for it."""


def _columns(table: CsvTable) -> dict[str, NDArray[np.float64]]:
    """Return the columns in metres, by their roles: x, y, and any of left, right and z."""
    if not table.names:
        count = len(table.rows[0][1])
        if count not in (2, 4):
            raise InputError(f"{table.path}: {count} columns need a header that names x and y")
        return {role: table.column(index) for index, role in enumerate(list(_NAMES)[:count])}
    found = {}
    for index, name in enumerate(table.names):
        words = re.findall(r"[a-z0-9]+", name)
        scale = 1.0
        while len(words) > 1 and words[-1] in _UNITS:  # a row of units may repeat the name's
            scale = _UNITS[words.pop()]
        for role, spellings in _NAMES.items():
            if "".join(words) in spellings:
                if role in found:
                    raise InputError(f"{table.path}: two columns give {role}")
                found[role] = scale * table.column(index)
    if "width" in found:
        half = found.pop("width") / 2
        found = {"left": half, "right": half} | found
    if not {"x", "y"} <= found.keys() or ("left" in found) != ("right" in found):
        raise InputError(
            f"{table.path}: expected the columns x_m and y_m, and both or neither of "
            f"w_tr_right_m and w_tr_left_m; found {', '.join(table.names)}"
        )
    return found


def _heights(rows: TrackRows, rounding: float) -> NDArray[np.float64]:
    """Return the heights without their noise, which would make false crests and dips."""
    along = distances_along(rows.points)
    profile = along + 1j * rows.values[:, -1]
    if rows.closed:  # a profile never closes, so half a lap is repeated at each end
        lap = along[-1] + abs(rows.points[-1] - rows.points[0])
        half = len(along) // 2
        profile = np.r_[profile[-half:] - lap, profile, profile[:half] + lap]
    profile = without_noise(profile, False, rounding)
    return np.interp(along, profile.real, profile.imag)


def _line_of_points(table: CsvTable) -> TrackLine:
    """Return the line that a table of points in driving order measures."""
    columns = _columns(table)
    x, y = columns["x"], columns["y"]
    if np.abs([x, y]).max() > 1e8:
        raise InputError(f"{table.path}: a coordinate is beyond 1e8 m")
    lines = np.array([line for line, _ in table.rows])
    values = np.column_stack([columns.get(role, 0 * x) for role in ("left", "right", "z")])
    if (negative := (values[:, :2] < 0).any(axis=1)).any():
        raise InputError(f"{table.path}:{lines[negative][0]}: expected a width of at least 0")
    rows = ordered_line(TrackRows(table.path, x + 1j * y, values, lines))
    points = without_noise(rows.points, rows.closed, rounding_of(x, y))
    return TrackLine(
        np.column_stack([points.real, points.imag]),
        rows.values[:, :2] if "left" in columns else None,
        rows.closed,
        heights=_heights(rows, rounding_of(columns["z"])) if "z" in columns else None,
    )


def read_track(path: Path) -> TrackLine:
    """Read a file of points or of cones as a line that is free of rounding and noise."""
    table = read_table(path)
    if tag_column(table) is None:
        return _line_of_points(table)
    road = road_of(path, cones_of(table))
    return TrackLine(road.rows[:, :2], road.widths, road.closed, of_cones=True)
