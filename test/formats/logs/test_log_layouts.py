"""VBO files as their several writers make them, and rows of units with blanks."""

import numpy as np
import pytest
from pytest import approx

from support.commands import write
from support.driving import DATA
from support.loggers import (
    GPS,
    LAT,
    LON,
    SPEED,
    T,
    assert_is_the_drive,
    clock,
    flags_in,
    refusal,
    rows_of,
    write_csv,
)
from vdsim_ros import InputError
from vdsim_ros.analysis.laps.session import LapSession
from vdsim_ros.formats.logs.telemetry import read_telemetry
from vdsim_ros.formats.table import read_table

PER_MPS = {"kmh": 3.6, "knots": 3600 / 1852, "mph": 1 / 0.44704}
HEADER = "[header]\nsatellites\ntime\nlatitude\nlongitude\nvelocity {}\n"
NAMES = "[column names]\nsats time lat long velocity\n"
VBO_CLOCK = clock(86370, "{h:02}{m:02}{s:05.2f}")


def write_vbo(heading, unit="kmh", more=(), time=VBO_CLOCK, per_degree=(60, -60), delimiter=" "):
    places = per_degree[0] * LAT, per_degree[1] * LON
    rows = rows_of([["008"] * len(T), time, *places, SPEED * PER_MPS[unit], *more], delimiter)
    return write("log.vbo", heading + "[data]\n" + "\n".join(rows))


@pytest.mark.parametrize("channels", [[], ["latitude=:arcmin", "longitude=lng:arcmin"]])
def test_a_vbo_with_lng_has_three_anticlockwise_laps_at_50_north_8_east(channels):
    session = LapSession(DATA / "vbo_lng.vbo", channels)
    assert [lap.time for lap in session.laps] == approx([22] * 3, abs=0.005)
    assert session.origin == approx((50, 8), abs=0.001)
    x, y = session.fixes.values.T
    assert np.sum(x[:-1] * y[1:] - x[1:] * y[:-1]) > 0


@pytest.mark.parametrize(
    ("heading", "unit"),
    [
        *((HEADER.format(unit) + NAMES, unit) for unit in PER_MPS),
        (HEADER.format("Km/h") + NAMES.replace("lat long", "Latitude Longitude"), "kmh"),
        (HEADER.format("knots") + NAMES.replace("long velocity", "lon speed"), "knots"),
        (HEADER.format("knots") + "[column names]\nsv utc la lo vel\n", "knots"),
        (HEADER.format("(mph)").upper() + NAMES.upper(), "mph"),
        (HEADER.format("mph").replace("y m", "y_m") + NAMES, "mph"),
        (HEADER.format("knots") + NAMES.replace("velocity", "velocity knots"), "knots"),
        (HEADER.format("knots"), "knots"),
        (HEADER.format("knots") + "velocity quality\n" + NAMES, "knots"),
        (HEADER.format("") + "[channel units]\n(null)\ns\ndeg\ndeg\nmph\n" + NAMES, "mph"),
        (NAMES + "[channel units]\n- UTC min min kts\n", "knots"),
        (HEADER.format("") + "[channel units]\nmph\n" + NAMES, "kmh"),
        (NAMES, "kmh"),
    ],
)
def test_a_vbo_keeps_its_conventions_however_its_columns_are_named(heading, unit):
    assert_is_the_drive(LapSession(write_vbo(heading, unit)))


@pytest.mark.parametrize("options", [{"time": 32400 + T}, {"delimiter": ","}], ids=["s", "commas"])
def test_a_vbo_may_have_plain_seconds_or_commas(options):
    assert_is_the_drive(LapSession(write_vbo(HEADER.format("kmh") + NAMES, **options)))


def test_channel_units_belong_to_the_added_channels():
    heading = HEADER.format("kmh") + "rpm\nwheels\n[channel units]\nrpm\nmph\n"
    path = write_vbo(heading + NAMES[:-1] + " rpm wheels\n", more=[0 * T, SPEED * PER_MPS["mph"]])
    assert_is_the_drive(LapSession(path, ["speed=wheels"]))


@pytest.mark.parametrize("order", [1, -1], ids=["RaceBox", "Racelogic"])
def test_the_start_line_is_found_in_either_order(order):
    point = " ".join(f"{each:+.6f}" for each in (60 * LAT[40], -60 * LON[40])[::order])
    session = LapSession(write_vbo(f"[laptiming]\nStart {point} {point} ¬ Start / Finish\n{NAMES}"))
    assert (session.timed_by, session.laps[0].start) == ("the start line", approx(T[40], abs=0.01))


def test_a_vbo_that_breaks_off_within_a_row_has_no_wild_last_fix():
    path = write_vbo(NAMES)
    path.write_text(path.read_text() + "\n008 000058.00 3000.01 -48")
    assert read_telemetry(path).fixes.values[-1] == approx([LAT[-1], LON[-1]])


@pytest.mark.parametrize(("sign", "word"), [(1, "deg"), (-1, "deg_west")])
def test_a_vbo_in_degrees_is_refused_with_both_senses_named(sign, word):
    path = write_vbo(NAMES, per_degree=(1, sign))
    latitude, longitude = flags_in(message := refusal(path))
    assert "if west is, write deg_west" in message
    assert_is_the_drive(LapSession(path, [latitude, longitude.replace("deg", word)]))


def test_letters_beside_the_coordinates_give_their_signs():
    south = {"Latitude": 100 - LAT, "N/S": ["S"] * len(T), "Longitude": 16 - LON}
    path = write_csv({"Time": T} | GPS | south | {"E/W": ["W"] * len(T)})
    assert_is_the_drive(LapSession(path), centre=(-50, -8))


def test_a_dash_in_the_row_of_units_leaves_the_unit_of_the_heading():
    session = LapSession(DATA / "units_row_dash.csv")
    assert session.log.speed.values[0] == approx(156.5 / 3.6)
    assert list(session.log.accelerometers) == ["Accel X", "Accel Y"]


@pytest.mark.parametrize("blank", ["-", "", " ", "--", "[-]", "()", '""', "\u2013", "n/a", "1"])
def test_any_blank_in_the_row_of_units_says_nothing(blank):
    assert_is_the_drive(LapSession(write_csv({"Time": T} | GPS, f"s,{blank},{blank},{blank}")))


@pytest.mark.parametrize(
    ("speed", "rows", "delimiter"),
    [
        ("Speed", [",,,[km/h]"], ","),
        ("Speed", ["(s)\t\t\t(KPH)"], "\t"),
        ("Speed", ["# s,deg,deg,km/h"], ","),
        ("Speed (GPS)", ["s,°,°,km/h"], ","),
        ("Speed (GPS)(km/h)", [], ","),
        ("speed_kmh", ["s;-;-;km/h"], ";"),
        ("Speed (km/h)", ["-0.4,,,", "-0.2,-,-,-"], ","),
        ("Speed (km/h)", [], " "),
    ],
)
def test_a_unit_is_found_wherever_it_stands(speed, rows, delimiter):
    columns = {"Time": T, "Lat": LAT, "Lon": LON, speed: 3.6 * SPEED}
    assert_is_the_drive(LapSession(write_csv(columns, *rows, delimiter=delimiter)))


def test_the_header_and_its_units_may_come_again():
    lines = write_csv({"Time": T} | GPS, "s,-,-,-").read_text().splitlines()
    again = write("again.csv", "\n".join([*lines[:99], *lines[:2], *lines[99:]]))
    assert_is_the_drive(LapSession(again))


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("fz,kappa,alpha\nN,-,rad", ["fz n", "kappa", "alpha rad"]),
        ("fz_n,kappa,vx_mps\n[N],[],[m/s]", ["fz_n", "kappa", "vx_mps"]),
        ("x,y,weight\nmm,mm,", ["x mm", "y mm", "weight"]),
        ("travel,ratio,toe\nmm,,", ["travel mm", "ratio", "toe"]),
        ("x,y,grip\nm,-,per cent", ["x m", "y", "grip per cent"]),
        ("Title,of the,table\nx,y,z", ["x", "y", "z"]),
    ],
)
def test_other_tables_may_have_blanks_among_their_units_too(heading, names):
    assert read_table(write("table.csv", heading + "\n1,2,3\n4,5,6")).names == names


def test_a_table_whose_name_and_row_give_two_units_is_refused():
    with pytest.raises(InputError, match="x_m has two units, m and mm"):
        read_table(write("table.csv", "x_m,y_m\nmm,mm\n1,2\n4,5"))
