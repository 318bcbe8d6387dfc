"""A log's time, however its logger writes it, and whichever of its columns tells it best."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

from support.driving import DATA
from support.loggers import GPS, LAP, RATE, SPEED, T, assert_is_the_drive, clock, refusal, write_csv
from vdsim_ros.analysis.laps.session import LapSession
from vdsim_ros.formats.logs.clock import clock_seconds
from vdsim_ros.formats.logs.telemetry import read_telemetry

HHMMSS, COLONS, WHOLE = "{h:02}{m:02}{s:05.2f}", "{h:02}:{m:02}:{s:06.3f}", "{h}:{m:02}:{whole:02}"
BEFORE = {"10:00": 35970.4, "13:00": 46770.4, "midnight": 86370.4}
CLOCKS = [
    HHMMSS,
    COLONS,
    "{h}{m:02}{s:04.1f}",
    "{h:02}{m:02}{whole:02}{ms:03}",
    "2403{day:02}{h:02}{m:02}{s:05.2f}",
    "{h:02}:{m:02}:{whole:02}:{ms:03}",
    "{m:02}:{s:04.1f}",
    "{h12}:{m:02}:{s:05.2f}",
    "{h12}:{m:02}:{s:05.2f} {half}",
    "2024-03-{day:02}T{h:02}:{m:02}:{s:04.1f}Z",
    "2024-03-{day:02} {h:02}:{m:02}:{s:012.9f}+02:00",
    "202403{day:02}T{h:02}{m:02}{s:05.2f}",
    "2024/03/{day:02} {h:02}:{m:02}:{s:05.2f}",
    "{day:02}/03/2024 {h:02}:{m:02}:{s:05.2f}",
    "{day:02}-Mar-2024 {h:02}:{m:02}:{s:06.3f}",
]
LAP_TIMER = np.round(T % LAP, 3)


@pytest.mark.parametrize("channels", [[], ["time=Time"], ["time=:s"], ["time=Time:hh:mm:ss"]])
def test_a_racecapture_log_with_a_clock_column_has_three_laps_of_25_s(channels):
    session = LapSession(DATA / "clock_column.log", channels)
    assert [lap.time for lap in session.laps] == approx([25] * 3, abs=0.005)
    assert channels or session.log.columns["time"].name == "Interval"


@pytest.mark.parametrize("start", BEFORE.values(), ids=BEFORE)
@pytest.mark.parametrize("layout", CLOCKS)
def test_a_clock_counts_on_through_the_hour_noon_and_midnight(layout, start):
    log = read_telemetry(write_csv({"Time": clock(start, layout)} | GPS))
    assert log.speed.time == approx(T, abs=1e-3)


@pytest.mark.parametrize(
    "heading", ["UTC", "Time (s)", "Time (UTC)", "Time [hh:mm:ss.sss]", "Time (min)", "GPS Time"]
)
@pytest.mark.parametrize("layout", [HHMMSS, COLONS])
def test_a_clock_is_known_by_its_cells_whatever_its_heading(heading, layout):
    assert_is_the_drive(LapSession(write_csv({heading: clock(36320, layout)} | GPS)))


@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(st.integers(0, 240_000), st.sampled_from([1, 2, 5]), st.sampled_from(["s", "ms"]))
def test_a_counter_is_never_taken_for_a_clock_nor_a_clock_for_a_counter(start, every, unit):
    speed = {"Speed (m/s)": SPEED[::every]}
    counts = (start + T[::every]) * (1000 if unit == "ms" else 1)
    for times in ({f"Time ({unit})": counts}, {"Time": clock(start % 86400, HHMMSS)[::every]}):
        assert read_telemetry(write_csv(times | speed)).speed.time == approx(T[::every], abs=1e-6)


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        ("1:32.5", 92.5),
        ("-0:01.5", -1.5),
        ("12:00:01 AM", 1),
        ("1:05 PM", 47100),
        ("1970-01-02T01:00:00.25+01:30", 86400 - 1800 + 0.25),
        ("1970-01-01 00:00:00-0030", 1800),
        ("Tue Aug 21 18:21:18 MESZ 2012", 66078),
        ("Tue Aug 21 18:21:18 GMT+02:00 2012", 66078 - 7200),
        ("2024-13-01 10:00:00", None),
        ("Driver 1:2:3:4", None),
        ("100: gps", None),
    ],
)
def test_a_cell_is_read_as_a_time_or_not_at_all(cell, seconds):
    assert clock_seconds(cell) == seconds


@pytest.mark.parametrize(
    "columns",
    [
        {"timestamp": (1.7e9 + T) * 1e3},
        {"timestamp": (1.7e9 + T) * 1e6},
        {"timestamp": (1.7e9 + T) * 1e9},
        {"Time (s)": (86370 + T) % 86400},
        {"GPS Time (s)": (604770 + T) % 604800},
        {"timestamp": 2e7 + T},
        {"millis": 1000 * T + 4321},
        {"Time": [cell.replace(".", "") for cell in clock(36320, HHMMSS)]},
        {"Local Time": clock(36320, WHOLE), "MS": np.round(T % 1 * 1000)},
        {"sec": 1.7e9 + np.floor(T), "nanosec": np.round(T % 1 * 1e9)},
        {"Time": LAP_TIMER},
        {"Lap Time": [f"0:{each:06.3f}" for each in LAP_TIMER], "Lap": T // LAP},
    ],
    ids=" and ".join,
)
def test_other_ways_of_telling_the_time(columns):
    log = read_telemetry(write_csv(columns | GPS))
    assert log.speed.time == approx(T, abs=1e-3)


@pytest.mark.parametrize(
    "worse",
    [
        clock(36320.6, WHOLE),
        clock(36320.6, "{h:02}{m:02}{whole:02}"),
        [cell if at % RATE == 3 else "" for at, cell in enumerate(clock(36320, HHMMSS))],
        np.floor(T + 0.6),
        LAP_TIMER,
        0 * T,
        ["Tuesday"] * len(T),
    ],
    ids=["seconds", "digits", "sparse", "floor", "lap timer", "stopped", "words"],
)
@pytest.mark.parametrize(
    "better", [{"Elapsed Time (s)": T}, {"Timestamp": 1000 * T + 77}], ids="".join
)
def test_a_better_time_column_is_preferred(worse, better):
    path = write_csv({"Time": worse} | GPS | better)
    if "Timestamp" in better and len(set(worse)) == 1:  # nothing tells its unit
        assert refusal(path).endswith("--channel time=Timestamp:ms")
        return
    session = LapSession(path)
    assert session.log.columns["time"].index == 4
    assert_is_the_drive(session)


def test_a_finer_column_that_counts_something_else_is_passed_over():
    log = read_telemetry(write_csv({"Time": clock(36320, WHOLE), "Run Time (s)": T / 2} | GPS))
    assert log.speed.time == approx(T)


def test_rows_are_spread_over_whole_seconds_and_that_is_said(vdsim):
    path = write_csv({"Time": clock(36320.6, WHOLE)} | GPS)
    assert read_telemetry(path).speed.time == approx(T)
    assert "has only whole seconds" in vdsim("lap", "read", path).out


def test_a_lap_timer_marks_the_laps_and_may_write_their_ends_twice():
    ends = np.flatnonzero(LAP_TIMER == 0)[1:]
    columns = {name: np.insert(each, ends, each[ends]) for name, each in GPS.items()}
    log = read_telemetry(write_csv({"Time": np.insert(LAP_TIMER, ends, LAP)} | columns))
    assert (log.speed.time, log.lap_marks) == (approx(T), approx([25, 50, 75]))


def test_rows_from_before_the_first_fix_are_left_out():
    path = write_csv({"Time": clock(36320, HHMMSS)} | GPS, *["000000.00,0,0,0"] * 3)
    assert read_telemetry(path).duration == approx(T[-1])


def test_a_second_session_is_not_joined_on_and_each_part_reads_after_a_split():
    standing = GPS | {"Speed (km/h)": np.r_[0, 3.6 * SPEED[1:]]}
    header, *rows = write_csv({"Time": T} | standing).read_text().splitlines()
    Path("log.csv").write_text("\n".join([header, *rows, *rows]))
    assert f"log.csv:{len(rows) + 2}: Time goes backward" in refusal(Path("log.csv"))
    Path("part.csv").write_text("\n".join([header, *rows]))
    assert read_telemetry(Path("part.csv")).duration == approx(T[-1])


def test_a_clock_without_seconds_is_refused():
    path = write_csv({"Time": clock(36320, "01/03/2024 {h}:{m:02}")} | GPS)
    assert "moves on only every 60 s" in refusal(path)
