"""These are the cars and logs for the tests of the lap commands."""

import json
from pathlib import Path

import numpy as np

from support.driving import ROOT

EXAMPLE = ROOT / "examples" / "synthetic_laps.csv"
POINT_MASS = {
    "chassis.mass": 1200,
    "chassis.drag_area": 0.8,
    "chassis.cg_height": 0,
    "tire.lateral.D": 1.2,
    "tire.longitudinal.D": 1.2,
    "tire.load_sensitivity": 0,
    "tire.rolling_resistance": 0,
    "tire.spin_inertia": 1e-6,
    "drivetrain.torque_curve": [[0, 1e5], [1e5, 1e5]],
    "drivetrain.max_power": 200e3,
    "drivetrain.gear_ratios": [1],
    "drivetrain.efficiency": 1,
    "drivetrain.engine_rotational_inertia": 0,
}
"""These overrides make the sedan into the car of the reference lap."""


def summary_of(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def example_lines(seconds=400):
    """Return the example log's header and its rows for some seconds, without the comments."""
    return EXAMPLE.read_text().splitlines()[3 : 4 + round(10 * seconds)]


def example_table():
    return np.loadtxt(example_lines()[1:], delimiter=",")


def write_log(header, table, name="log.csv", **options):
    np.savetxt(name, table, "%.8f", header=header, comments="", **{"delimiter": ","} | options)
    return Path(name)
