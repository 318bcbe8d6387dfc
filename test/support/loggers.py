"""These helpers write a drive that is known exactly, in the ways that data loggers do."""

import re
import shlex
from pathlib import Path

import numpy as np
from pytest import approx

from vdsim_ros.analysis.laps.session import LapSession
from vdsim_ros.errors import InputError
from vdsim_ros.sim.environment.geodesy import to_geodetic

LAP, RADIUS, RATE = 25.0, 60.0, 5
CENTRE = 50.0, 8.0

# Three and a half anticlockwise laps of a circle, at a speed that varies by 20 % within each.
T = np.arange(round(3.5 * LAP * RATE)) / RATE
_PHASE = 2 * np.pi * T / LAP
_ANGLE = _PHASE + 0.2 * np.sin(_PHASE)
SPEED = RADIUS * 2 * np.pi / LAP * (1 + 0.2 * np.cos(_PHASE))
X, Y = RADIUS * np.cos(_ANGLE), RADIUS * np.sin(_ANGLE)
LAT, LON, _ = np.transpose([to_geodetic(*CENTRE, 0, [x, y, 0]) for x, y in zip(X, Y, strict=True)])
GPS = {"Latitude": LAT, "Longitude": LON, "Speed (km/h)": 3.6 * SPEED}


def clock(start, layout):
    """Return the drive's times from `start` seconds after midnight, in a `str.format` layout."""
    cells = []
    for moment in np.round(start + T, 3):
        minutes, s = divmod(moment, 60)
        (day, h), m = divmod(int(minutes) // 60, 24), int(minutes) % 60
        half = {"h12": (h - 1) % 12 + 1, "half": "PM" if h >= 12 else "AM"}
        whole = {"whole": int(s), "ms": round(1000 * (s % 1))}
        cells.append(layout.format(day=day + 1, h=h, m=m, s=s, **half, **whole))
    return cells


def rows_of(columns, delimiter=","):
    cells = [[each if isinstance(each, str) else f"{each:.15g}" for each in c] for c in columns]
    return [delimiter.join(row) for row in zip(*cells, strict=True)]


def write_csv(columns, *under_header, name="log.csv", delimiter=","):
    lines = [delimiter.join(columns), *under_header, *rows_of(columns.values(), delimiter)]
    Path(name).write_text("\n".join(lines), encoding="utf-8")
    return Path(name)


def assert_is_the_drive(session, within=0.005, centre=CENTRE):
    """Check that the session has the drive's laps, speeds, place and sense of turning."""
    assert [lap.time for lap in session.laps] == approx([LAP] * 3, abs=within)
    assert [lap.length for lap in session.laps] == approx([2 * np.pi * RADIUS] * 3, rel=0.01)
    assert not any(lap.faults for lap in session.laps)
    x, y = (session.fixes.values - session.fixes.values.mean(axis=0)).T
    assert np.sum(x[:-1] * y[1:] - x[1:] * y[:-1]) > 0
    if session.origin:
        assert session.origin == approx(centre, abs=0.002)


def flags_in(message):
    """Return the values of the `--channel` flags in a message, as a shell would pass them on."""
    return [shlex.split(each)[0] for each in re.findall(r"--channel (\S+)", str(message))]


def refusal(path, channels=()):
    """Return the message with which a log is refused."""
    try:
        LapSession(path, channels)
    except InputError as error:
        return str(error)
    raise AssertionError(f"{path} was read")
