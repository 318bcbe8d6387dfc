#!/usr/bin/env python3
"""Write examples/synthetic_laps.csv again: the lap solver's laps of a known car, with noise."""

from pathlib import Path

import numpy as np
from make_ground import through

from vdsim_ros import Vehicle
from vdsim_ros.analysis.laps.line import smoothed
from vdsim_ros.analysis.laps.survey import Survey
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.sim.environment.geodesy import to_geodetic
from vdsim_ros.sim.vehicle.lap_solver import Lap, solve_lap
from vdsim_ros.sim.vehicle.packing.parts import packed_parts

LOG = Path(__file__).resolve().parents[1] / "examples" / "synthetic_laps.csv"
CORNERS = [
    *((0, 0), (200, 0), (400, 0), (500, 15), (510, 90), (400, 130), (330, 210), (380, 320)),
    *((300, 390), (170, 330), (80, 200), (-60, 190), (-200, 290), (-330, 250), (-400, 110)),
    *((-360, 10), (-200, 0)),
]
LAPS, LAP_WITH_A_LIFT, RATE = 5, 3, 10
SPORTS = Vehicle.preset("sports")
CAR = SPORTS.set(
    {
        "tire_front.lateral.D": 1.18 * 0.9,
        "tire_rear.lateral.D": 1.25 * 0.9,
        "tire.longitudinal.D": 1.05,
        "drivetrain.torque_curve": [
            [rpm, 0.7 * torque] for rpm, torque in SPORTS.checked().drivetrain.torque_curve
        ],
        "chassis.drag_area": 0.9,
    }
)
HEADING = """\
# SYNTHETIC: made by scripts/make_example_log.py. No such car or track exists.
# The car is `sports` with lateral D 1.062 / longitudinal D 1.05 / peak torque 301 / drag area 0.9.
# The accelerometer is mounted askew: Accel X points right and Accel Y forward.
Time (s),Latitude,Longitude,Altitude (m),Speed (km/h),Accel X (g),Accel Y (g),Lap
"""


def text(seed: int = 0) -> str:
    """Return the log as CSV text, with the noise of this seed."""
    flat = smoothed(through(CORNERS, 3000), 25)
    heights = 6 * np.sin(flat[:, 0] / 170) + flat[:, 1] / 40
    line = Survey(np.column_stack([flat, heights]), 1.0).line(1.0, 1.0)
    lap = solve_lap(packed_parts(CAR.checked(), "L2"), line.road)
    count, length = len(line.x) - 1, lap.stations[-1]

    at = np.arange(-count // 20, LAPS * count + count // 20)
    stations = lap.stations[at % count] + length * (at // count)
    lift = np.exp(-(((stations - (LAP_WITH_A_LIFT - 1) * length - 280) / 110) ** 2))
    speed = lap.speed[at % count] * (1 - 0.2 * lift)
    times = Lap(stations, speed, at, at).times
    clock, random = np.arange(0, times[-1], 1 / RATE), np.random.default_rng(seed)

    def logged(values: np.ndarray, noise: float, drift: float = 0.0) -> np.ndarray:
        wander = smoothed(random.normal(size=len(clock)), 20 * RATE)
        exact = np.interp(clock, times, values)
        return exact + random.normal(0, noise, len(clock)) + drift * wander / wander.std()

    east, north = (logged(each[at % count], 0.15, 0.7) for each in (line.x, line.y))
    places = [
        to_geodetic(45.0, -30.0, 0.0, [x, y, 0])[:2] for x, y in zip(east, north, strict=True)
    ]
    columns = [
        clock,
        *np.transpose(places),
        logged(50 + line.z[at % count], 0.3, 1.0),
        3.6 * logged(speed, 0.2),
        logged(-(speed**2) * line.curvature[at % count] / GRAVITY, 0.04) + 0.03,
        logged(np.gradient(speed, times) / GRAVITY, 0.04) - 0.02,
        logged(stations, 0) // length + 1,
    ]
    row = "{:.1f},{:.7f},{:.7f},{:.1f},{:.1f},{:.2f},{:.2f},{:.0f}\n"
    return HEADING + "".join(row.format(*each) for each in zip(*columns, strict=True))


if __name__ == "__main__":
    LOG.write_text(text())
