"""Each hint in a log's messages, followed as a user would, gives the drive that was logged."""

import re

import numpy as np
import pytest
from pytest import approx

from support.commands import write
from support.laps import EXAMPLE
from support.loggers import (
    GPS,
    LAT,
    LON,
    SPEED,
    T,
    X,
    Y,
    assert_is_the_drive,
    flags_in,
    refusal,
    write_csv,
)
from vdsim_ros.analysis.laps.session import LapSession

TIME, PLACES, KMH = {"Time": T}, {"Lat": LAT, "Lon": LON}, {"Speed (km/h)": 3.6 * SPEED}
SPEEDS = {"m/s": 1, "km/h": 3.6, "mph": 1 / 0.44704, "kn": 3600 / 1852, "ft/s": 1 / 0.3048}


def in_units(per_degree):
    return {"Lat": per_degree * LAT, "Lon": per_degree * LON}


def ddmm(degrees):
    return 100 * np.floor(degrees) + 60 * (degrees % 1)


UNCLEAR = {
    **{f"speed in {unit}": TIME | PLACES | {"Speed": SPEED * by} for unit, by in SPEEDS.items()},
    **{
        f"{unit} called mph": TIME | PLACES | {"V (mph)": SPEED * SPEEDS[unit]}
        for unit in ("kn", "m/s")
    },
    "an unknown speed unit": TIME | PLACES | {"Speed (km/u)": 3.6 * SPEED},
    "time in ms": {"Time": 1000 * T} | GPS,
    "time in us": {"Time": 1e6 * T} | GPS,
    "time in minutes": {"Time": T / 60} | GPS,
    "time in a spreadsheet's days": {"Time": 45000.4 + T / 86400} | GPS,
    "seconds called ms": {"Time (ms)": T} | GPS,
    "ms called seconds": {"Time (s)": 1000 * T} | GPS,
    "an unknown time unit": {"Time (ticks)": 1000 * T} | GPS,
    "no unit for time or speed": {"Time": 1000 * T} | PLACES | {"Speed": SPEED / 0.44704},
    "radians": TIME | in_units(np.pi / 180) | KMH,
    "minutes of arc": TIME | in_units(60) | KMH,
    "an unknown angle unit": TIME | {"Lat (WGS84)": LAT, "Lon (WGS84)": LON} | KMH,
    "NMEA": TIME | {"Lat": ddmm(LAT), "Lon": ddmm(LON)} | KMH,
    "u-blox": {"Time": 1000 * T} | in_units(1e7) | {"Speed": SPEED},
    "Garmin": TIME | in_units(2**31 / 180) | KMH,
    "a VBO as CSV": TIME | {"sats": 0 * T, "lat": 60 * LAT, "long": -60 * LON, "velocity": SPEED},
    "x and y in mm": TIME | {"x": 1000 * X, "y": 1000 * Y} | KMH,
    "x and y in feet": TIME | {"x": X / 0.3048, "y": Y / 0.3048} | KMH,
    "two speeds of one name": TIME | PLACES | KMH | {" Speed (km/h)": 3.6 * SPEED},
    "an unknown height unit": TIME | GPS | {"Height (hands)": 0 * T},
}


@pytest.mark.parametrize("columns", UNCLEAR.values(), ids=UNCLEAR)
def test_the_flags_of_one_refusal_give_the_right_result(columns):
    path = write_csv(columns)
    assert_is_the_drive(LapSession(path, flags_in(refusal(path))))


def test_a_heading_and_a_row_of_units_that_disagree_are_settled_by_the_positions():
    path = write_csv(TIME | GPS, "s,deg,deg,mph")
    message = refusal(path)
    assert "Speed has two units, mph and km/h" in message
    assert_is_the_drive(LapSession(path, flags_in(message)))


@pytest.mark.parametrize("keeps_own_flag", [True, False])
def test_a_hint_keeps_to_the_column_that_the_user_named(keeps_own_flag):
    path = write_csv(TIME | GPS | {"Speed (km/h)": 0 * T, "Wheel speed": SPEED / 0.44704})
    own = ["speed=Wheel speed:km/h"]
    assert_is_the_drive(LapSession(path, own * keeps_own_flag + flags_in(refusal(path, own))))


def test_a_column_with_another_name_is_named_from_the_list():
    path, flags = write_csv({"Zeit (s)": T, "Lat": LAT, "Ost": LON, "Tempo": 3.6 * SPEED}), []
    for column in ("Zeit", "Tempo", "Ost"):
        message = refusal(path, flags)
        assert column in message.partition("The columns are: ")[2]
        flags += [flags_in(message)[0].replace("COLUMN", column)]
    assert_is_the_drive(LapSession(path, flags + flags_in(refusal(path, flags))))


@pytest.mark.parametrize(
    "decoy", [{"Date": ["14-AUG-16"] * len(T)}, {"Date": 0 * T + 160814}, {"ms": T % 1 * 1000}]
)
def test_a_column_that_only_seems_to_tell_the_time_leads_to_the_one_that_does(decoy):
    path = write_csv(decoy | {"Zeit": T} | GPS)
    (flag,) = flags_in(refusal(path))
    assert_is_the_drive(LapSession(path, [flag.replace("COLUMN", "Zeit")]))


def test_without_positions_no_unit_is_guessed():
    path, flags = write_csv({"Time": 1000 * T, "Speed": SPEED / 0.44704, "Lap": (T + 20) // 25}), []
    for unit in ("ms", "mph"):
        (flag,) = flags_in(message := refusal(path, flags))
        assert flag.endswith(":UNIT") and unit in message.partition("one of: ")[2].split(", ")
        flags.append(flag.replace("UNIT", unit))
    laps = LapSession(path, flags).laps
    assert [(lap.time, lap.length) for lap in laps] == [approx((25, 377), rel=1e-3)] * 3


def test_a_speed_that_no_unit_explains_gets_no_unit_as_its_hint():
    path = write_csv(TIME | GPS | {"Speed (km/h)": 10 * SPEED, "Ground (m/s)": SPEED})
    (flag,) = flags_in(refusal(path))
    assert_is_the_drive(LapSession(path, [flag.replace("COLUMN", "Ground")]))


def test_minutes_of_arc_in_a_csv_name_the_other_sense_too():
    path = write_csv(TIME | {"Lat": 60 * LAT, "Lon": -60 * LON} | KMH)
    latitude, longitude = flags_in(message := refusal(path))
    other = re.search(r"if west is, write (\w+) instead", message)[1]
    assert_is_the_drive(LapSession(path, [latitude, longitude.replace("arcmin", other)]))


def test_one_fix_off_the_globe_is_dropped_and_blames_no_unit():
    assert_is_the_drive(
        LapSession(write_csv(TIME | GPS | {"Latitude": np.where(T == 9, 999, LAT)})), within=0.01
    )


@pytest.mark.parametrize("wrong", [0, 3, 9999])
def test_the_row_that_is_named_is_the_one_to_delete(wrong):
    path = write_csv({"Time": np.where(T == 9, wrong, T)} | GPS)
    lines, named = (
        path.read_text().splitlines(),
        re.search(r":(\d+): .*delete the row", refusal(path)),
    )
    del lines[int(named[1]) - 1]
    assert_is_the_drive(LapSession(write("mended.csv", "\n".join(lines))))


def test_decimal_commas_read_once_the_cells_are_separated_by_semicolons():
    text = write_csv(TIME | GPS, delimiter=";").read_text().replace(".", ",")
    assert "separate the cells by semicolons" in refusal(write("a.csv", text.replace(";", ",")))
    assert_is_the_drive(LapSession(write("b.csv", text)))


def test_a_height_without_a_unit_is_used_once_it_has_one(vdsim):
    path = write_csv(TIME | GPS | {"Altitude": 0 * T + 100})
    (flag,) = flags_in(vdsim("lap", "read", path).out)
    assert LapSession(path, [flag.replace("UNIT", "ft")]).altitude.values == approx(30.48)


def test_the_gearing_and_the_bounds_that_a_fit_suggests_mend_it(vdsim):
    fit = "lap", "fit", EXAMPLE, "--train", 1, "--smoothing", 10, "--iterations", 1, "--overwrite"
    fit += "-o", "fit", "--channel", "altitude=none", "--set", "drivetrain.final_drive_ratio=9"
    bounds = re.search(r"as in (\S+)", vdsim(*fit, "--fit", "chassis.mass=heavy").err)[1]
    low, high = map(float, bounds.partition("=")[2].split(":"))
    assert low < 1000 < 2000 < high
    gearing = re.search(r"add --set (\S+)", vdsim(*fit, "--fit", bounds).err)[1]
    mended = vdsim(*fit, "--fit", bounds, "--set", gearing)
    assert mended.status == 0 and "the gears reach" not in mended.err
