"""The values that a .tir file gives to the keys that a tire part leaves out."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from vdsim_ros.folders import share_folder
from vdsim_ros.formats.tir import CoefficientError, Tir, coefficient_name, read_unchecked_tir
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.spec.catalog.index import existing_file
from vdsim_ros.spec.core.source import Source

_SHIPPED_TIR = "catalog/parts/tire/synthetic.tir"


def is_shipped_tir(path: Path) -> bool:
    """Tell whether this is the package's own file. One that a user has put beside it is not."""
    return path.resolve() == (share_folder() / _SHIPPED_TIR).resolve()


def relaxation_lengths(tir: Tir) -> dict[str, float]:
    """Return the belt's relaxation lengths at the nominal load, in metres.

    A length that the file lacks, or that is implausible, is left out.
    """
    p, load = tir.coefficients(), tir.nominal_load
    along = p["PTX1"] * p["UNLOADED_RADIUS"] * p["LSGKP"]
    across = (
        p["PTY1"]
        * math.sin(2 * math.atan2(1, p["PTY2"]))
        * p["UNLOADED_RADIUS"]
        * p["LFZO"]
        * p["LSGAL"]
    )
    if tir.modern and p["LONGITUDINAL_STIFFNESS"] > 0 and p["LATERAL_STIFFNESS"] > 0:
        along = load * p["PKX1"] * p["LKX"] / p["LONGITUDINAL_STIFFNESS"]
        slope = load * p["PKY1"] * math.sin(p["PKY4"] * math.atan(1 / p["PKY2"])) * p["LKY"]
        across = -slope / p["LATERAL_STIFFNESS"]
    lengths = {"sigma_long": along, "sigma_lat": across}
    return {name: float(f"{length:.4g}") for name, length in lengths.items() if 1e-3 < length < 20}


def values_of(tir: Tir) -> dict[str, Any]:
    """Return the tire's keys as the file gives them.

    No file has the rim and the brake, so the spin inertia is at least that of a ring with 3 % of
    the mass that the wheel carries. A missing width is 65 % of the radius, and without a vertical
    stiffness the nominal load deflects the tire by 5 % of the radius.
    """
    p, radius = tir.coefficients(), tir.values["UNLOADED_RADIUS"]
    speed = p["LONGVL"] if p["LONGVL"] > 0 else math.inf
    values: dict[str, Any] = {
        "radius": radius,
        "width": p["WIDTH"] or 0.65 * radius,
        "spin_inertia": max(p["IYY"], 0.03 * tir.nominal_load / GRAVITY * radius**2),
        "vertical_damping": p["VERTICAL_DAMPING"],
        "rolling_resistance": abs(p["QSY1"]) * p["LMY"],
        "rolling_resistance_speed": abs(p["QSY3"]) * p["LMY"] / speed,
        "belt": relaxation_lengths(tir),
        "inflation": {"nominal_pressure": p["NOMPRES"] or None},
    }
    values["vertical_stiffness"] = p["VERTICAL_STIFFNESS"] or tir.nominal_load / (0.05 * radius)
    if p["NOMPRES"] and p["INFLPRES"] not in (0, p["NOMPRES"]):
        values["inflation"]["pressure"] = p["INFLPRES"]
    if tir.modern:
        values["inflation"] |= {"vertical": min(max(p["PFZ1"], 0), 1), "rolling": p["QSY8"]}
    if p["BREFF"]:
        shape = {name: p[f"{name}REFF"] for name in "BDF"}
        values["rolling_radius"] = shape | {"growth": max(p["Q_V1"], 0) / speed**2}
    return values


def _find(written: Source, recorded: bool) -> Path:
    """Return the .tir file's full path.

    A file that was `recorded` by its hash may also lie beside the file that names it.
    """
    beside = replace(written, content=Path(str(written.content)).name)
    return existing_file(
        beside if recorded and not written.path().is_file() else written
    ).absolute()


def _overridden(tir: Tir, overrides: dict[str, Source]) -> Tir:
    """Apply overrides and check the tire. A wrong override is reported where it is written."""
    for value in overrides.values():
        if type(value.content) not in (int, float) or not abs(value.content) < 1e12:
            value.fail("expected a number")
    try:
        return tir.changed({name: value.content for name, value in overrides.items()})
    except CoefficientError as error:
        for name, value in reversed(overrides.items()):
            if coefficient_name(name) == error.key:
                value.fail(str(error))
        raise


def with_tir_values(body: Source) -> Source:
    """Return a tire's keys with its .tir file's values, full path and hash filled in.

    A tire of another backend is returned as it is.
    """
    written, digest = body["tir_path"], body["tir_sha256"]
    if (body["backend"].content or (written.content and "magic_formula")) != "magic_formula":
        return body
    if not isinstance(written.content, str):
        written.fail("the magic_formula backend needs the path of a .tir file here")
    tir = read_unchecked_tir(_find(written, digest.content is not None))
    if digest.content not in (None, tir.sha256):
        digest.fail(f"{tir.path} is not the file that was recorded; its hash is {tir.sha256}")
    tir = _overridden(tir, body["tir_overrides"].entries())
    fixed = {"backend": "magic_formula", "tir_path": str(tir.path), "tir_sha256": tir.sha256}
    given = {name: each for name, each in body.entries().items() if each.content is not None}
    from_file = Source(None, str(tir.path), tir.path.parent).holding(values_of(tir))
    return from_file.merged(replace(body, content=given)).merged(written.holding(fixed))
