"""`vdsim tire`: a tire's forces at the points of a table, and a page of its curves."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np

from vdsim_ros.analysis.tire_curves import envelope, steady_forces, usual_load
from vdsim_ros.errors import InputError
from vdsim_ros.formats.table import read_table
from vdsim_ros.physics.jit.records import Doubles
from vdsim_ros.runs.charts.chart import MUTED, Chart
from vdsim_ros.runs.charts.marks import DASH_PATTERNS, Dash
from vdsim_ros.runs.report.page import Page, color
from vdsim_ros.spec.catalog.blueprint import load_part
from vdsim_ros.spec.catalog.index import Catalog
from vdsim_ros.spec.catalog.tir_import import part_of_tir
from vdsim_ros.spec.core.source import Source
from vdsim_ros.spec.vehicle.tire import TireKeys

_log = logging.getLogger(__name__)
# The columns of a table of points, with their defaults. A pressure of 0 means the tire's own.
_INPUTS = {
    "fz_n": None,
    "kappa": 0.0,
    "alpha_rad": 0.0,
    "gamma_rad": 0.0,
    "vx_mps": 1.0,
    "pressure_pa": 0.0,
}
_OUTPUTS = ("fx_n", "fy_n", "mz_nm")
_LOAD_SHARES: dict[float, Dash] = {0.5: "dotted", 1.0: "solid", 1.5: "dashed"}


def open_tire(name: str, settings: Mapping[str, Source]) -> TireKeys:
    """Load a tire from an id, a part's file or a .tir file.

    `settings` change its keys, such as `tir_overrides.LMUY`.
    """
    of_tir = name.lower().endswith(".tir")
    part = part_of_tir(name) if of_tir else load_part(Catalog(), Source(name, "tire"), "tire")
    for key, value in settings.items():
        part = replace(part, body=part.body.with_value(key.removeprefix("tire.").split("."), value))
    tire = part.checked()
    assert isinstance(tire, TireKeys)
    for note in tir.notes if (tir := tire.tir()) else ():
        _log.warning("%s", note)
    return tire


def evaluate(tire: TireKeys, points: Path) -> dict[str, Doubles]:
    """Return the input columns of the table at `points`, followed by fx_n, fy_n and mz_nm.

    Only the sign of a speed matters.
    """
    table = read_table(points)
    names = ["_".join(re.findall(r"[a-z0-9]+", name)) for name in table.names]
    expected = f"expected the column fz_n, and any of {', '.join(list(_INPUTS)[1:])}"
    quantities = {column.partition("_")[0] for column in _INPUTS}
    for name in names:
        if name not in _INPUTS and name.partition("_")[0] in quantities:  # in another unit
            raise InputError(f"{points}: {expected}; found {name}")
    if "fz_n" not in names:
        raise InputError(f"{points}: {expected}")
    if others := [name for name in names if name and name not in (*_INPUTS, *_OUTPUTS)]:
        _log.warning("%s: %s; not read: %s", points, expected, ", ".join(others))
    given = {name: table.column(names.index(name)) for name in _INPUTS if name in names}
    fz, kappa, alpha, gamma, speed, pressure = (
        given.get(name, np.full(len(table.rows), default)) for name, default in _INPUTS.items()
    )
    for name, bad in {
        "fz_n": (fz < 0) | (fz > 1e9),
        "kappa": abs(kappa) > 1e6,
        "alpha_rad": abs(alpha) > np.pi / 2,
        "gamma_rad": abs(gamma) > np.pi / 2,
        "pressure_pa": (pressure != 0) & ((pressure < 1e3) | (pressure > 1e7)),
    }.items():
        if bad.any():
            row = int(np.argmax(bad))
            raise InputError(
                f"{points}:{table.rows[row][0]}: {name}: {given[name][row]:g} is out of range"
            )
    forces = np.zeros((3, len(fz)))
    for pascals in np.unique(pressure):
        rows = pressure == pascals
        inflation = tire.inflation.model_copy(update={"pressure": float(pascals)})
        inflated = tire.model_copy(update={"inflation": inflation}) if pascals else tire
        direction = np.where(speed[rows] < 0, -1.0, 1.0)
        forces[:, rows] = steady_forces(
            inflated, fz[rows], kappa[rows], alpha[rows], gamma[rows], 1.0, direction
        )
    return given | dict(zip(_OUTPUTS, forces, strict=True))


def tire_page(tires: Mapping[str, TireKeys], loads: Sequence[float], camber: float) -> Page:
    """Return a page of the tires' curves and peak values, at `loads` (N) and `camber` (rad).

    Without `loads`, all are drawn at 0.5, 1 and 1.5 times the first tire's usual load.
    """
    usual = usual_load(next(iter(tires.values())))
    dashes = dict(zip(loads, cycle(DASH_PATTERNS)))
    dashes = dashes or {usual * share: dash for share, dash in _LOAD_SHARES.items()}
    page = Page("Tire curves", f"Steady forces as written, at a camber of {np.degrees(camber):g}°")
    page.legend({name: color(index) for index, name in enumerate(tires)})
    load_labels = {f"{load:.4g} N": dash for load, dash in dashes.items()}
    page.legend(dict.fromkeys(load_labels, MUTED), load_labels)
    charts = [
        Chart("Longitudinal force", "kappa", up="fx (N)"),
        Chart("Lateral force", "alpha (°)", up="fy (N)"),
        Chart("Aligning moment", "alpha (°)", up="mz (N·m)"),
        Chart("Combined envelope", "fy (N)", equal=True, up="fx (N)"),
    ]
    kappa = np.linspace(-1, 1, 401) ** 3  # closest together near 0, where the force is steepest
    alpha = np.radians(np.linspace(-20, 20, 201))
    rows = []
    for index, (name, tire) in enumerate(tires.items()):
        for load, dash in dashes.items():
            fx = steady_forces(tire, load, kappa, 0, camber).fx
            _, fy, mz = steady_forces(tire, load, 0, alpha, camber)
            lines = (
                (kappa, fx),
                (np.degrees(alpha), fy),
                (np.degrees(alpha), mz),
                envelope(tire, load, camber)[::-1],
            )
            for chart, (x, y) in zip(charts, lines, strict=True):
                chart.line(x, y, color(index), 1.8, dash=dash)
            slip_stiffness = np.gradient(fx, kappa)[len(kappa) // 2]
            cornering_stiffness = -np.gradient(fy, alpha)[len(alpha) // 2]
            peaks = [f"{abs(force).max() / load:.3f}" for force in (fx, fy)]
            stiffnesses = f"{slip_stiffness:.0f}", f"{cornering_stiffness:.0f}"
            rows.append([name, f"{load:.4g}", *peaks, *stiffnesses])
    page.charts("Pure slip, and the most that combined slip gives.", charts, 2, 410)
    heading = [
        "Tire",
        "Load (N)",
        "Peak fx / load",
        "Peak fy / load",
        "Slip stiffness (N)",
        "Cornering stiffness (N/rad)",
    ]
    page.table(heading, rows)
    return page
