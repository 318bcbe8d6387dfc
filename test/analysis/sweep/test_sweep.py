"""`vdsim sweep` on threads."""

import csv
import json
import math
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from support.commands import read_log, write
from support.pages import Parsed
from vdsim_ros import InputError
from vdsim_ros.analysis.sweep.journal import open_journal
from vdsim_ros.analysis.sweep.plan import parse_plan

CIRCLE = """
    duration: 2
    fleet:
      - {name: ego, blueprint: sedan, level: K, driver: {speed: 10, start_speed: 10, steer: 0.1}}
    expect: [{finally: {yaw_rate: {max: 0.5}}}]
"""
MASSES = ("--grid", "chassis.mass=1400,1600")


@pytest.fixture
def sweep(vdsim):
    write("circle.yaml", CIRCLE)
    return lambda *flags: vdsim("sweep", "circle.yaml", "-o", "out", *flags)


def table(folder="out"):
    with open(f"{folder}/results.csv", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def journal_lines(folder="out"):
    path = Path(folder, "cases.jsonl")
    return path.read_text().splitlines() if path.exists() else []


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1, 2.5,3e2", [1, 2.5, 300.0]),
        ("[L1, L2]", ["L1", "L2"]),
        ("0.1:0.4:4", [0.1, 0.2, 0.3, 0.4]),
        ("1:-1:3", [1, 0, -1]),
        ("3..5", [3, 4, 5]),
        ("true,false", [True, False]),
        ("{B: 9},{B: 10}", [{"B": 9}, {"B": 10}]),
        ("[0, 0],[1, 2]", [[0, 0], [1, 2]]),
    ],
)
def test_the_ways_to_write_a_grid(text, values):
    assert [case["key"] for case in parse_plan([f"key={text}"], [], None, 0).cases()] == values


def test_samples_follow_their_distributions():
    drawn = parse_plan([], ["u=2:8", "n=10+-3", "c=a,b", "w=1..3"], 20_000, 5).samples
    assert min(drawn["u"]) >= 2 and max(drawn["u"]) <= 8
    assert (np.mean(drawn["u"]), np.std(drawn["u"])) == pytest.approx((5, 6 / 12**0.5), rel=0.02)
    assert (np.mean(drawn["n"]), np.std(drawn["n"])) == pytest.approx((10, 3), rel=0.02)
    assert drawn["c"].count("a") == pytest.approx(10_000, rel=0.03)
    assert set(drawn["w"]) == {1, 2, 3}
    assert abs(np.corrcoef(drawn["u"], drawn["n"])[0, 1]) < 0.03


def test_only_the_seed_changes_earlier_draws():
    few = parse_plan([], ["a=0:1"], 3, 1).samples["a"]
    assert parse_plan(["g=1,2"], ["b=0:1", "a=0:1"], 9, 1).samples["a"][:3] == few
    assert parse_plan([], ["a=0:1"], 3, 2).samples["a"] != few


def test_a_grid_gives_the_kinematic_yaw_rates_with_verdicts_and_a_chart(sweep):
    grid = "--grid", "driver.steer=0.05:0.2:4", "--grid", "ego.chassis.wheelbase=2.5,3"
    outcome = sweep(*grid, "--metric", "final:yaw_rate")
    rows, passed = table(), 0
    assert len(rows) == 8
    for row in rows:
        yaw_rate = 10 * math.tan(float(row["driver.steer"])) / float(row["ego.chassis.wheelbase"])
        assert float(row["final:yaw_rate"]) == pytest.approx(yaw_rate, rel=1e-6)
        assert float(row["distance"]) == pytest.approx(20)
        assert row["verdict"] == ("passed" if yaw_rate <= 0.5 else "failed")
        assert ("yaw_rate was" in row["message"]) == (yaw_rate > 0.5)
        passed += yaw_rate <= 0.5
    assert outcome.status == 1
    assert f"8 cases: {passed} passed, {8 - passed} failed" in outcome.out
    assert "100%" in outcome.err
    page = Parsed("out/report.html")
    assert {"final:yaw_rate", "driver.steer"} <= set(page.chart_texts)
    assert "ego.chassis.wheelbase = 2.5" in page.texts


def test_every_statistic_is_that_of_the_same_run_s_log(vdsim):
    statistics = {
        "min": np.min,
        "max": np.max,
        "peak": lambda values: np.abs(values).max(),
        "mean": np.mean,
        "rms": lambda values: np.sqrt(np.mean(values**2)),
        "final": lambda values: values[-1],
    }
    scene = "two_vehicle_race", "--duration", 11, "--level", "K"  # in more than one piece
    metrics = [word for name in statistics for word in ("--metric", f"{name}:path_error")]
    assert vdsim("sweep", *scene, "--grid", "terrain.mu=0.8", *metrics, "-o", "out").status == 0
    assert vdsim("run", *scene, "--set", "terrain.mu=0.8", "-o", "run").status == 0
    (row,) = table()
    for name, summary in json.loads(Path("run/summary.json").read_text())["vehicles"].items():
        assert float(row[f"{name}.distance"]) == summary["distance"]
        for statistic, formula in statistics.items():
            expected = formula(read_log(f"run/{name}.csv")["path_error"])
            assert float(row[f"{name}.{statistic}:path_error"]) == pytest.approx(expected, 1e-12)


def test_a_bad_case_does_not_stop_the_rest(sweep):
    outcome = sweep("--grid", "chassis.mass=-5,1500", "--grid", "tire.spin_inertia=1e-12,1",
                    "--level", "L2")  # fmt: skip
    assert [row["verdict"] for row in table()] == ["error", "error", "error", "passed"]
    assert outcome.status == 2
    assert "case 1: --grid: chassis.mass: expected more than 0" in outcome.err
    assert "would need steps of" in table()[2]["message"]


def test_warnings_go_into_their_rows(sweep):
    outcome = sweep("--grid", "obstacles.0.box.x=8,50", "--set", "driver.steer=0", "--set",
                    "obstacles=[{box: {x: 0, y: 0, length: 1, width: 1}}]")  # fmt: skip
    assert ["ego hit" in row["message"] for row in table()] == [True, False]
    assert [bool(row["first_collision"]) for row in table()] == [True, False]
    assert "hit" not in outcome.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--grid", "chassis.mas=1,2"], "--grid: chassis.mas: unknown key 'mas'; did you mean"),
        (["--grid", "terain.mu=1,2"], "did you mean 'terrain'"),
        (["--grid", "level"], "expected KEY=A,B,C"),
        (["--grid", "terrain.mu=0.5:1"], "LOW:HIGH:COUNT"),
        (["--grid", "terrain.mu=0:1:2.5"], "a count of 2 to"),
        (["--grid", "seed=5..1"], "FIRST..LAST"),
        (["--grid", "seed=1..9999", "--grid", "rate=1..9999"], "the most is 1,000,000"),
        ([*MASSES, *MASSES], "varied twice"),
        ([*MASSES, "--set", "chassis.mass=1"], "both varied and given by --set"),
        ([], "nothing to vary"),
        (["--random", "terrain.mu=0:1"], "--random and --samples go together"),
        (["--random", "terrain.mu=1+-0", "--samples", 2], "standard deviation above 0"),
        ([*MASSES, "--metric", "rms:yawrate"], "did you mean 'yaw_rate'"),
        ([*MASSES, "--metric", "yaw_rate"], "expected STATISTIC:SIGNAL"),
        ([*MASSES, "--metric", "max:lap"], "no vehicle has that signal"),
        ([*MASSES, "--set", "duration=null"], "pass --duration"),
        ([*MASSES, "--threads", 0], "at least 1"),
    ],
)
def test_what_is_wrong_with_every_case_is_refused_before_any_runs(sweep, flags, message):
    outcome = sweep(*flags)
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err
    assert not Path("out").exists()


def test_only_new_and_changed_cases_are_run_again(sweep):
    write("line.csv", "x,y\n0,0\n50,0\n100,0\n")
    on_line = "--set", "track=line.csv"
    sweep(*MASSES, *on_line)
    assert "(2 known already)" in sweep("--grid", "chassis.mass=1400:1600:3", *on_line).out
    before = table()
    write("line.csv", "x,y\n0,0\n50,0\n100,40\n")
    assert "known" not in sweep("--grid", "chassis.mass=1400:1600:3", *on_line).out
    assert table()[0]["max_path_error"] != before[0]["max_path_error"]


def test_after_ctrl_c_and_a_torn_line_the_same_command_completes_the_table(vdsim):
    write("circle.yaml", CIRCLE)
    flags = "sweep", "circle.yaml", "--random", "driver.steer=0:0.1", "--samples", "60"
    with subprocess.Popen(
        [sys.executable, "-m", "vdsim_ros", *flags], stdout=subprocess.PIPE, text=True
    ) as process:
        while not any(len(journal_lines(each)) > 3 for each in Path().glob("runs/*")):
            assert process.poll() is None
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        assert "The same command goes on" in process.communicate(timeout=100)[0]
    (folder,) = Path().glob("runs/*")
    assert process.returncode == 130
    assert 3 <= (kept := len(table(folder))) < 60
    journal = folder / "cases.jsonl"
    journal.write_bytes(journal.read_bytes()[:-20])

    assert f"60 passed, 0 failed ({kept - 1} known already)" in vdsim(*flags).out
    assert "(60 known already)" in vdsim(*flags).out
    vdsim(*flags, "--threads", 1, "-o", "whole")
    assert table(folder) == table("whole")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("results.csv", "mine", "is not from a sweep"),
        ("cases.jsonl", "mine", "is not from a sweep"),
        ("cases.jsonl", '{"format": "vdsim sweep", "version": 2}', "sweep version 1, got 2"),
    ],
)
def test_other_files_are_left_alone(sweep, name, text, message):
    path = write(f"out/{name}", text)
    outcome = sweep(*MASSES)
    assert (outcome.status, message in outcome.err, path.read_text()) == (2, True, text)


def test_two_sweeps_do_not_share_a_folder():
    refused = pytest.raises(InputError, match="another sweep is running")
    with open_journal(Path("out")), refused, open_journal(Path("out")):
        pass


def test_text_stays_text_in_the_table_and_the_page(sweep):
    sweep("--grid", "description='=1+1','<script>$x^$</script>'")
    assert [row["description"] for row in table()] == ["'=1+1", "<script>$x^$</script>"]
    page = Parsed("out/report.html")
    assert "script" not in page.tags
    assert "<script>$x^$</script>" in page.texts
