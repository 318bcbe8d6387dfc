"""Reading loggers' files, and finding the laps in them."""

import csv
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support.commands import write
from support.driving import G, reference
from support.laps import EXAMPLE, example_lines, example_table, summary_of, write_log
from vdsim_ros.analysis.laps.session import LapSession
from vdsim_ros.errors import InputError
from vdsim_ros.formats.logs.telemetry import read_telemetry
from vdsim_ros.sim.environment.geodesy import to_geodetic, to_local

HEADER = example_lines(0)[0]
TIME, LAT, LON, ALTITUDE, SPEED, RIGHT, FORWARD, LAP = range(8)


def times(session):
    return [lap.time for lap in session.laps]


@pytest.fixture(scope="module")
def example():
    return LapSession(EXAMPLE)


def test_sonomas_laps_and_axes_are_found():
    session = LapSession(reference("telemetry/sonoma_racecapture.log"))
    assert times(session) == approx(
        [128.04, 126.37, 127.9, 126.39, 127.91, 130.54, 126.72], abs=0.15
    )
    assert session.laps[0].start + 1166.042 == approx(1229.10, abs=0.15)
    assert [lap.number for lap in session.laps if lap.faults] == [3, 5, 6]
    lateral, forward = session.axes["lateral"], session.axes["longitudinal"]
    assert (lateral.column, forward.column) == ("AccelX", "AccelY")
    assert (lateral.gain * G, forward.gain * G) == approx((-1.03, 0.89), abs=0.03)
    assert (lateral.offset, forward.offset) == approx((-0.09, 0.16), abs=0.01)


@pytest.mark.parametrize(
    ("name", "dialect", "duration", "fix", "speeds", "path"),
    [
        ("aim_racestudio3.csv", "AiM", 9.95, (45.516755, 10.005229), (13.627, 17.945), 130.7),
        ("racechrono_v3.csv", "RaceChrono", 2.571, (31.078201, 121.116411), (33.615, 37.329), 92.6),
        ("trackaddict.csv", "TrackAddict", 9.261, (50.858427, -0.752868), (7.019, 18.597), 129.2),
        ("racechrono_export.vbo", "VBO", 19.9, (44.831661, 11.224309), (2.586, 11.457), 186.7),
    ],
)
def test_real_dialects_give_their_known_figures(name, dialect, duration, fix, speeds, path):
    session = LapSession(reference(f"telemetry/dialects/{name}"))
    log = session.log
    assert (log.dialect, log.rows, log.duration) == (dialect, 200, approx(duration, abs=1e-3))
    assert log.fixes.values[0] == approx(fix, abs=1e-6)
    assert (log.speed.values[0], log.speed.values.max()) == approx(speeds, abs=1e-3)
    assert np.hypot(*np.diff(session.fixes.values, axis=0).T).sum() == approx(path, rel=0.003)


def test_a_motec_export_without_positions_has_laps_but_cannot_be_fitted(vdsim, example):
    beacons = " ".join(f"{lap.start:.3f}" for lap in example.laps)
    keys = [["Venue", "Nowhere", "", "", "Worksheet", ""], ["Log Time", "10:02:11"]]
    rows = [["Format", "MoTeC CSV File"], *keys, ["Beacon Markers", beacons], [], []]
    rows += [["Time", "Vehicle Speed", "G Force Lat"], ["s", "km/h", "G"], [], []]
    with open("motec.csv", "w", newline="") as file:
        table = example_table()[:, [TIME, SPEED, RIGHT]].tolist()
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows + table)
    session = LapSession(Path("motec.csv"))
    assert session.log.dialect == "MoTeC"
    assert times(session) == approx(times(example)[:4], abs=0.002)
    assert [lap.number for lap in session.laps if lap.faults] == [3]
    assert "no latitude channel" in vdsim("lap", "fit", "motec.csv").err


def test_our_own_run_has_the_laps_of_its_summary(vdsim):
    scene = "{duration: 50, rate: 20, fleet: [{name: ego, blueprint: sports, track: oval, driver: "
    vdsim("run", write("s.yaml", scene + "{steer: auto, speed: auto}}]}"), "-o", "run")
    session, expected = LapSession(Path("run/ego.csv")), summary_of("run")["vehicles"]["ego"]
    assert len(session.laps) >= 2
    assert times(session) == approx(expected["lap_times"], abs=0.06)
    assert "the car stands still" in session.laps[0].faults
    assert session.axes["lateral"].column == "cg_ay"


def in_mph(text):
    header, *rows = (line.split(",") for line in text.splitlines())
    rows = [[*row[:SPEED], repr(float(row[SPEED]) / 1.609344), *row[SPEED + 1 :]] for row in rows]
    return "\n".join(",".join(row) for row in [header, *rows]).replace("km/h", "MPH")


VARIANTS = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "title rows": lambda text: "Test day 2, car 7\nTime,10:30\nSpeed,12,13\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n,,,\n"),
    "a BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "capitals": str.upper,
    "mph": in_mph,
    "a row of units": lambda text: text.replace(
        HEADER, "t,lat,lon,alt,v,ax,ay,lap\ns,-,-,m,kph,g,g,-"
    ),
    "units after the names": lambda text: text.replace(
        HEADER, "time_s,lat_deg,lon_deg,alt_m,speed_km_h,ax_g,ay_g,lap"
    ),
    "a last row cut short": lambda text: text + "\n20.0,45.00",
}


@pytest.mark.parametrize("change", VARIANTS.values(), ids=VARIANTS)
def test_an_ordinary_variation_reads_the_same(change):
    text = "\n".join(example_lines(20))
    clean, other = (
        read_telemetry(write("a.csv", text)),
        read_telemetry(write("b.csv", change(text))),
    )
    for name in ("speed", "fixes", "altitude"):
        for expected, got in zip(getattr(clean, name), getattr(other, name), strict=True):
            assert got == approx(expected, rel=1e-12)
    assert (other.lap_marks, len(other.accelerometers)) == (clean.lap_marks, 2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Speed (km/h)", "Pace (km/h)", "no speed channel; name its column with --channel speed="),
        ("Longitude", "Other", "no longitude channel"),
        ("Speed (km/h)", "Speed", "Speed has no unit; the positions suggest km/h"),
        ("km/h", "mph", r"the positions move 0\.62\d times as fast as this speed in mph"),
        ("km/h", "furlongs", "unknown unit 'furlongs'"),
        ("Accel X (g)", "Speed (km/h)", "columns 5 and 6 are all called 'Speed'"),
        ("\n5.0,", "\nfive,", "log.csv:52: Time: expected a number, got 'five'"),
        ("\n5.0,", "\n0.0,", "log.csv:52: Time goes backward"),
        (".", ",", "with decimal commas, separate the cells by semicolons"),
    ],
)
def test_what_is_missing_or_unclear_is_named(old, new, cause):
    with pytest.raises(InputError, match=cause):
        LapSession(write("log.csv", "\n".join(example_lines(20)).replace(old, new)))


def test_a_mapping_names_columns_and_units(example):
    table = example_table() * [1000, 1, 1, 1 / 0.3048, 1, 1, 1, 1]
    mapping = "time=c1:ms latitude=c2 longitude=3 altitude=c4:ft speed=c5:km/h accelerometer=c6,c7"
    session = LapSession(write_log("c1,c2,c3,c4,c5,c6,c7,c8", table), [*mapping.split(), "lap=c8"])
    assert times(session) == approx(times(example))
    assert session.altitude.values == approx(example.altitude.values)
    assert session.axes["lateral"].column == "c6"
    bare = LapSession(EXAMPLE, ["altitude=none", "accelerometer=none"])
    assert (bare.altitude, bare.axes) == (None, {})


def test_axes_are_told_by_their_readings_not_their_names():
    table = example_table()
    table[:, RIGHT], table[:, FORWARD] = -G * table[:, FORWARD], np.sin(table[:, TIME])
    axes = LapSession(write_log(HEADER.replace("Accel X", "Lateral G"), table)).axes
    assert list(axes) == ["longitudinal"]
    assert (axes["longitudinal"].column, axes["longitudinal"].gain) == (
        "Lateral G",
        approx(-1, 0.02),
    )


def test_held_lost_and_wild_fixes_are_dropped(example):
    table = example_table()
    table[:, LAT : SPEED + 1] = table[np.arange(len(table)) // 5 * 5, LAT : SPEED + 1]
    table[:10, [LAT, LON]] = 0
    table[500:505, LAT] += 0.01
    table[2500:2550, [LAT, LON]] = np.nan
    session = LapSession(write_log(HEADER, table))
    assert times(session) == approx(times(example), abs=0.03)
    assert [lap.faults for lap in session.laps if lap.number != 3] == [
        *([], [], ["no position for 5.5 s"], [])
    ]


def test_without_markers_a_line_is_chosen_or_given(example):
    table = example_table()
    log = write_log(HEADER.removesuffix(",Lap"), table[:, :LAP])
    assert times(LapSession(log))[:2] == approx(times(example)[:2], abs=0.1)
    assert times(LapSession(log, gate=(45.0, -30.0))) == approx(times(example), abs=0.02)
    with pytest.raises(InputError, match="never passes --gate"):
        LapSession(log, gate=(45.1, -30.0))


def test_a_vbo_log_counts_on_through_midnight():
    rows = [
        f"008 {time} +2700.0{n} +1800.00 066.67"
        for n, time in enumerate(["235959.00", "000000.00", "000001.00"])
    ]
    heading = "[header]\nvelocity kmh\n[column names]\nsats time lat long velocity\n[data]\n"
    log = read_telemetry(write("log.vbo", heading + "\n".join(rows)))
    assert (log.duration, *log.fixes.values[0]) == approx((2, 45, -30))


def test_local_metres_are_the_inverse_of_geodetic_places():
    place = to_geodetic(38.16, -122.45, 0.0, [800.0, -1500.0, 0.0])
    assert to_local(38.16, -122.45, place[None, :2])[0] == approx([800, -1500], abs=1e-3)
