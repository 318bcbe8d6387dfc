"""Runs with `--log-format parquet`, against the same runs as CSV and pyarrow's own reader."""

import csv
import json
import re
import resource
import signal
import sys
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest

from support.bags import scene_file
from support.commands import read_log
from support.driving import ROOT
from support.endings import result, said, started, while_it_runs
from vdsim_ros import Experiment, Simulation
from vdsim_ros.analysis.fit.inputs.opening import open_log
from vdsim_ros.errors import InputError
from vdsim_ros.formats.parquet import ParquetLog
from vdsim_ros.runs.actor_log import ACTOR_COLUMNS
from vdsim_ros.runs.logs.csv_writer import CsvWriter
from vdsim_ros.runs.logs.parquet_writer import ParquetWriter
from vdsim_ros.runs.report.plan.timed_log import TimedLog
from vdsim_ros.runs.report.plan.timed_parquet import TimedParquetLog
from vdsim_ros.sim.vehicle.signal_units import ascii_unit
from vdsim_ros.sim.vehicle.signals import EVERY_SIGNAL

PARQUET = "--log-format", "parquet"
TURNING = {"start": {"speed": 10}, "driver": {"speed": 10, "steer": 0.05}}


def test_logs_reports_and_readers_are_as_with_csv(vdsim):
    for folder, flags in (("text/out", ()), ("out", PARQUET)):
        assert vdsim("run", "lead_brakes", "--duration", 2, "-o", folder, *flags).status < 2
    assert not list(Path("out").glob("*.csv"))
    table, log = pq.read_table("out/ego.parquet"), read_log("text/out/ego.csv")
    assert table.column_names == list(log)
    assert all(table[name].to_numpy().tobytes() == log[name].tobytes() for name in log)
    assert table.schema.field("fz_rl").metadata == {b"unit": b"N"}
    actors = csv.DictReader(Path("text/out/actors.csv").read_text().splitlines())
    assert pq.read_table("out/actors.parquet").to_pylist() == [
        {name: cell if name == "entity" else float(cell) for name, cell in row.items()}
        for row in actors
    ]
    assert Path("out/report.html").read_text() == Path("text/out/report.html").read_text()
    for folder in ("out", "text/out"):
        assert vdsim("report", folder, "--overwrite").status == 0
    assert Path("out/report.html").read_text() == Path("text/out/report.html").read_text()
    assert vdsim("report", "out", "text/out", "-o", "both.html").status == 0
    with open_log(Path("out/ego.parquet")) as opened:
        assert opened.sheet.dialect == "vdsim run"
        assert list(opened.numbers(opened.column("fz_fl"))) == list(log["fz_fl"])

    for recorded in ("out/actors.parquet", "text/out/actors.csv"):
        scene = scene_file(TURNING, actors=[{"name": "lead", "recorded": recorded}], duration=1)
        assert vdsim("run", scene, "-o", Path(recorded).suffix[1:]).status == 0
    assert Path("parquet/actors.csv").read_bytes() == Path("csv/actors.csv").read_bytes()

    assert vdsim("run", scene, "-o", "out", "--overwrite").status == 0
    assert not list(Path("out").glob("*.parquet"))


def test_every_signal_has_the_unit_that_the_docs_give():
    spelt = str.maketrans({"²": "^2", "³": "^3", "·": "*", "°": "deg"})
    page = (ROOT / "docs/reference/signals.md").read_text()
    documented = {}
    for cell, units in re.findall(r"(?m)^\|(`.*?)\|(.*?)\|", page):
        names, units = re.findall(r"`(\w+)`", cell), units.translate(spelt).split(", ")
        documented |= dict(zip(names, units * len(names), strict=False))
    for name in EVERY_SIGNAL:
        unit = documented[re.sub("_[fr][lr]$", "", name)]
        assert ascii_unit(name) == ("1" if unit in ("", "0..1", "0 or 1") else unit), name


def test_an_experiments_result_is_one_file():
    signals = Experiment().maneuver(TURNING["driver"]).duration(0.5).run()
    signals.to_parquet("result.parquet")
    table = pq.read_table("result.parquet")
    assert table.to_pydict() == {name: list(values) for name, values in signals.items()}
    assert table.schema.field("cg_ay").metadata == {b"unit": b"m/s^2"}


def actors_with_resets():
    """Write the same rows as CSV and as unclosed Parquet of many parts, and return them."""
    times = np.r_[0:40, 0:7, 3:28] / 10
    rows = np.random.default_rng(1).normal(size=(len(times), 2, 6))
    rows[..., 0] = times[:, None]
    logs = (
        CsvWriter(Path("a.csv"), ACTOR_COLUMNS),
        ParquetWriter(Path("a.parquet"), ACTOR_COLUMNS, 5000),
    )
    for log in logs:
        for tick in rows:
            log.write(tick, ["one", "two"])
    return rows.reshape(-1, 6)


def test_ticks_are_found_across_parts_and_resets_as_in_csv():
    actors_with_resets()
    parquet = TimedParquetLog(Path("a.parquet"), ACTOR_COLUMNS)
    with Path("a.csv").open("rb") as file:
        text = TimedLog(file, may_be_reset=True)
        assert [each[2:] for each in parquet.stretches] == [(0, 3.9), (0, 0.6), (0.3, 2.7)]
        for ours, theirs in zip(parquet.stretches, text.stretches, strict=True):
            for time in np.arange(-0.1, 4.2, 0.05):
                found, rows = text.tick_from(theirs, time)
                assert parquet.tick_from(ours, time) == (found, [row.strip() for row in rows])


def test_only_half_a_batch_at_the_very_end_is_forgiven(caplog):
    rows, path = actors_with_resets(), Path("a.parquet")
    *parts, stream = ParquetLog(path).parts
    assert len(parts) > 3 and stream.suffix == ".arrows"

    def read():
        return np.vstack(list(ParquetLog(path).blocks(["t", "x"])))

    parts[0].with_suffix(".arrows").write_bytes(stream.read_bytes())  # not yet removed
    assert np.array_equal(read(), rows[:, :2]) and "was never closed" in caplog.text
    whole = stream.read_bytes()
    for lost in (1, 50, 300):
        stream.write_bytes(whole[:-lost])
        assert np.array_equal(read(), rows[:-2, :2])
    parts[2].write_bytes(parts[2].read_bytes()[:-9])
    with pytest.raises(InputError, match=r"part-000002\.parquet: cannot be read"):
        read()
    parts[1].unlink()
    with pytest.raises(InputError, match=r"lacks part-000001\.parquet"):
        read()


@pytest.mark.parametrize("ending", ["ctrl-c", "kill", "full disk"])
def test_a_run_that_is_cut_short_keeps_its_rows(vdsim, ending):
    scene, log = scene_file(TURNING, duration=1e6), Path("out/ego.parquet")
    with started("run", scene, "-o", "out", *PARQUET) as process:
        while_it_runs(process, (log / "part-000000.parquet").exists)
        if ending == "full disk":
            psutil.Process(process.pid).rlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))
        else:
            process.send_signal(signal.SIGKILL if ending == "kill" else signal.SIGINT)
        process.wait()
    status = {"ctrl-c": "interrupted", "kill": "running", "full disk": "failed"}[ending]
    assert result() == (status, False) and "Traceback" not in said()
    stored = ParquetLog(log)
    rows = np.vstack(list(stored.blocks(stored.names)))
    expected = [piece["ego"].copy() for piece in Simulation(scene).record(rows[-1, 0])]
    assert len(rows) > 5000 and np.array_equal(rows, np.vstack(expected))
    if ending == "ctrl-c":
        summary = json.loads(Path("out/summary.json").read_text())
        assert pq.read_table(log)["t"][-1].as_py() == summary["duration"]
    outcome = vdsim("report", "out", "--overwrite")
    assert outcome.status == 0
    assert ("never closed" in outcome.err) == (stored.parts[-1].suffix == ".arrows")


def test_a_wrong_format_or_a_missing_pyarrow_is_reported_before_the_run(vdsim, monkeypatch):
    outcome = vdsim("run", "hills", "-o", "out", "--log-format", "parqet")
    assert outcome.status == 2 and "parquet" in outcome.err
    outcome = vdsim("sweep", "hills", "--grid", "terrain.mu=1", *PARQUET)
    assert outcome.status == 2 and "needs a COMMAND" in outcome.err
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    for command in ("run", "up"):
        outcome = vdsim(command, "hills", "-o", "out", *PARQUET)
        assert outcome.status == 3 and 'pip install ".[parquet]"' in outcome.err
    assert not Path("out").exists()
