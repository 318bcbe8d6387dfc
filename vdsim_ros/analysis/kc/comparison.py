"""Compare another program's K&C results with ours, solved at the same travel and rack movement."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vdsim_ros.analysis.kc.geometry import Mounting
from vdsim_ros.analysis.kc.sweeps import LABELS, MM, Sweep, curves
from vdsim_ros.errors import InputError
from vdsim_ros.formats.hardpoints import METRES
from vdsim_ros.formats.table import read_table
from vdsim_ros.sim.linkage.corner import Linkage

INPUTS = ("travel_mm", "rack_mm")
"""The columns that say where the linkage stands. All others are results."""
# Our name of each column, and a pattern of the headings that other programs give it.
_SPELLINGS = {
    "travel_mm": r"(wheel_)?(travel|bump|jounce|heave)",
    "rack_mm": r"rack(_(travel|displacement|movement))?",
    "camber_deg": r"camber",
    "toe_in_deg": r"toe(_in)?",
    "caster_deg": r"cast[eo]r",
    "kpi_deg": r"kpi|kingpin(_incl(ination)?)?",
    **{f"wc_{axis}_mm": rf"(wc|wheel_cent(re|er))_{axis}" for axis in "xyz"},
    "scrub_radius_mm": r"scrub(_radius)?",
    "trail_mm": r"((mechanical|caster)_)?trail",
    "track_change_mm": r"track_change",
    "wheelbase_change_mm": r"wheelbase_change",
    "roll_centre_height_mm": r"roll_cent(re|er)_height",
}
_UNITS = {
    "mm": {name: metres * MM for name, metres in METRES.items()},
    "deg": {"deg": 1.0, "degrees": 1.0, "rad": math.degrees(1)},
}


@dataclass(frozen=True)
class ColumnDifference:
    """The largest difference in one column (ours minus theirs), and where it occurs."""

    column: str
    value: float
    travel_mm: float
    rack_mm: float
    tolerance: float

    @property
    def passed(self) -> bool:
        return abs(self.value) <= self.tolerance

    def cells(self) -> list[str]:
        """Return the texts of a table row under `HEADER`."""
        name, unit = LABELS[self.column]
        figures = f"{self.value:+.3g} {unit}", f"{self.tolerance:g} {unit}"
        return [name, *figures, f"{self.travel_mm:g}", f"{self.rack_mm:g}"]


HEADER = ("Quantity", "Largest difference", "Tolerance", "At travel (mm)", "At rack (mm)")


@dataclass(frozen=True)
class TableComparison:
    """Another program's table, our values for the same rows, and how they differ."""

    path: Path
    theirs: Sweep
    ours: Sweep
    differences: list[ColumnDifference]
    ignored: list[str]
    """The columns that were not compared."""

    @property
    def passed(self) -> bool:
        return all(each.passed for each in self.differences)


def _column_of(heading: str) -> tuple[str, float] | None:
    """Return our name for a heading and the factor to our unit, or None if it is unknown."""
    words = "_".join(re.findall(r"[a-z0-9]+", heading.replace("°", " deg")))
    for column, spelling in _SPELLINGS.items():
        units = _UNITS[column.rpartition("_")[2]]
        pattern = rf"(?:{spelling})(_angle)?(_left|_right)?(_(?P<unit>{'|'.join(units)}))*"
        if match := re.fullmatch(pattern, words):
            return column, units.get(match["unit"], 1.0)
    return None


def read_results(path: Path) -> tuple[Sweep, list[str]]:
    """Return the known columns of a table, in mm and degrees, and the headings of the others."""
    table = read_table(path)
    columns: Sweep = {}
    ignored = []
    for index, heading in enumerate(table.names):
        if not (known := _column_of(heading)):
            ignored.append(heading)
        elif known[0] in columns:
            raise InputError(f"{path}: {heading!r} is a second column of {known[0]}; keep one")
        else:
            columns[known[0]] = table.column(index) * known[1]
    if "travel_mm" not in columns and not np.any(columns.get("rack_mm", 0)):
        raise InputError(f"{path}: expected a header with travel_mm, or a rack_mm that moves")
    return {name: np.zeros(len(table.rows)) for name in INPUTS} | columns, ignored


def compare(
    linkage: Linkage,
    path: Path,
    mounting: Mounting | None = None,
    tolerance_deg: float = 0.01,
    tolerance_mm: float = 0.05,
) -> TableComparison:
    """Solve the linkage at each row of the table at `path`, and compare the results.

    Without a `mounting`, the columns that need a vehicle, such as the scrub radius, are ignored.
    """
    theirs, ignored = read_results(path)
    travel, rack = (theirs[name] / MM for name in INPUTS)
    try:
        linkage.require(travel, rack * linkage.part.signs[1])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    ours = curves(linkage, travel, rack, mounting)
    differences = []
    for column in [name for name in theirs if name not in INPUTS]:
        if column not in ours:
            ignored.append(column)
            continue
        gaps = ours[column] - theirs[column]
        row = int(abs(gaps).argmax())
        tolerance = tolerance_deg if column.endswith("_deg") else tolerance_mm
        place = theirs["travel_mm"][row], theirs["rack_mm"][row]
        differences.append(ColumnDifference(column, float(gaps[row]), *place, tolerance))
    if not differences:
        raise InputError(f"{path}: has no column to compare, such as camber_deg or toe_in_deg")
    return TableComparison(path, theirs, ours, differences, [each for each in ignored if each])
