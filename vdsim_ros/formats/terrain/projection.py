"""A heightmap's coordinate reference system, from an EPSG code, a .prj file or a GeoTIFF."""

import math
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from vdsim_ros.errors import InputError
from vdsim_ros.formats.optional import import_optional
from vdsim_ros.formats.text import MEGABYTE, read_text

FOOT, US_FOOT = 0.3048, 1200 / 3937
LOCAL = "local"
"""The value of `crs` for a grid in metres that has no projection."""

# Patterns for the names of units, with their metres. The first that matches counts.
_LENGTHS = {
    r"(foot|feet|ft) ?us|us ?(survey )?(foot|feet|ft)|survey (foot|feet)": US_FOOT,
    r"foot|feet|ft": FOOT,
    r"mm|millimet(er|re)s?": 0.001,
    r"cm|centimet(er|re)s?": 0.01,
    r"dm|decimet(er|re)s?": 0.1,
    r"km|kilomet(er|re)s?": 1000.0,
    r"m|met(er|re)s?": 1.0,
    r"^in$|inch(es)?": FOOT / 12,
}
_UNIT_GRID = "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\n0 0\n0 0\n"


@dataclass(frozen=True)
class Projection:
    """The coordinate reference system (CRS) and the units of a file's coordinates and heights."""

    crs: Any = None
    """The rasterio CRS of x and y, or None if they are not tied to the globe."""
    unit: float = 1.0
    """The metres in one unit of x and y, or the radians if they are geographic."""
    height_unit: float | None = None
    """The metres in one unit of height, if the file says. For depths it is negative."""
    crs_units_per_unit: float = 1.0
    """The CRS's units per unit of the file: 1, unless seconds of arc stand for degrees."""

    @property
    def is_geographic(self) -> bool:
        """Tell whether x and y are a longitude and a latitude."""
        return self.crs is not None and bool(self.crs.is_geographic)


def metres_per(unit: str) -> float | None:
    """Return the metres in the unit that a text such as `ftUS` or `metres above sea` names."""
    words = " ".join(re.findall("[a-z]+", unit.lower()))
    named = (metres for name, metres in _LENGTHS.items() if re.search(rf"\b({name})\b", words))
    return next(named, None)


def _parts(system: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the horizontal and then any vertical system of a CRS that is given as PROJJSON."""
    if "source_crs" in system:  # it is bound to a datum shift
        return _parts(system["source_crs"])
    parts = [part for component in system.get("components", []) for part in _parts(component)]
    return parts or [system]


def projection_of(crs: Any) -> Projection:
    """Return the projection and the units of one of rasterio's CRS objects, which may be None."""
    if not crs:
        return Projection()
    parts = _parts(crs.to_dict(projjson=True))
    height_unit = None
    for axis in (axis for part in parts for axis in part["coordinate_system"]["axis"]):
        if sign := {"up": 1, "down": -1}.get(axis["direction"]):
            unit = axis["unit"]
            height_unit = sign * (1.0 if unit == "metre" else unit["conversion_factor"])
    on_globe = crs.is_projected or crs.is_geographic
    return Projection(crs if on_globe else None, crs.units_factor[1], height_unit)


def _arcinfo_projection(rasterio: Any, text: str) -> Projection:
    """Read the keyword form of a .prj, which GDAL parses only beside a grid, and without Zunits."""
    lines = [line.strip() for line in text.splitlines()]
    keys = {words[0].lower(): words[1] for words in map(str.split, lines) if len(words) > 1}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "grid.asc").write_text(_UNIT_GRID, encoding="utf-8")
        Path(folder, "grid.prj").write_text("\n".join(lines), encoding="utf-8")
        with rasterio.open(Path(folder, "grid.asc"), driver="AAIGrid") as grid:
            projection = replace(projection_of(grid.crs), crs_units_per_unit=grid.transform.a)
    if projection.crs is None and keys.get("projection", "").upper() != "UNKNOWN":
        raise ValueError("it is no known projection")

    heights = keys.get("zunits", "NO").upper()
    if heights in ("NO", "NONE"):
        return projection
    # As in its Units, FEET are US survey feet, and a number counts units per metre.
    height_unit = US_FOOT if heights == "FEET" else metres_per(heights) or 1 / float(heights)
    if not 0 < height_unit < math.inf:
        raise ValueError(f"its Zunits are {heights}")
    return replace(projection, height_unit=height_unit)


def parse_projection(path: Path, text: str) -> Projection:
    """Read an EPSG code or the text of a .prj file, which describes the heightmap at `path`."""
    text = text.strip()
    if text.lower() == LOCAL:
        return Projection()
    rasterio = import_optional("rasterio", "terrain", path, "reading its projection")
    try:
        # `from_user_input` would open a file or an address, so it gets nothing but codes.
        with rasterio.Env():
            if re.fullmatch(r"(?i)(EPSG|ESRI):\d+(\+\d+)?", text):
                return projection_of(rasterio.CRS.from_user_input(text.upper()))
            if re.match(r"\w+\s*\[", text):
                return projection_of(rasterio.CRS.from_wkt(text))
            return _arcinfo_projection(rasterio, text)
    except (ValueError, KeyError, ZeroDivisionError, rasterio.errors.RasterioError) as error:
        raise InputError(
            f"{path}: its projection {text[:40]!r}, from `crs` or its .prj, cannot be read "
            f"({error}); give a code such as `crs: EPSG:32632`, or `crs: {LOCAL}` for plain metres"
        ) from None


def read_prj(path: Path) -> str | None:
    """Return the text of the .prj file beside a heightmap, if there is one that is not empty."""
    for beside in map(path.with_suffix, (".prj", ".PRJ", f"{path.suffix}.prj")):
        if beside.is_file():
            return read_text(beside, MEGABYTE).strip() or None
    return None
