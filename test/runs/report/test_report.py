"""`report.html` and `vdsim report`."""

import base64
import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from support.commands import read_log, write
from support.driving import WHEELS, G, lone
from support.pages import Parsed, drawn, elements, table
from vdsim_ros import Simulation
from vdsim_ros.runs.charts.chart import Chart
from vdsim_ros.runs.report.page import Page, color
from vdsim_ros.runs.report.trace import CURVES, NEEDED, ChartTrace
from vdsim_ros.runs.run import Run

AWKWARD = "<script>'a' & \"b\"</script>"


@pytest.fixture
def turn(vdsim):
    entry = "{name: ego, blueprint: sedan, start: {speed: 20}, driver: {speed: 20, steer: %s}}"
    scene = write("turn.yaml", "duration: 6\nfleet: [%s]" % (entry % "[[1, 0], [1.2, 0.03]]"))
    assert vdsim("run", scene, "-o", "dry").status == 0
    return scene


def test_the_charts_show_what_the_log_holds(turn):
    page, log = Parsed("dry/report.html"), read_log("dry/ego.csv")
    for title, wanted in {
        "Speed (m/s)": log["speed"],
        "Steering (°)": np.degrees(log["steer"]),
        "Yaw rate (°/s)": np.degrees(log["yaw_rate"]),
        "Front right: load (N)": log["fz_fr"],
        "Front left: slip ratio": log["kappa_fl"],
        "Rear left: slip angle (°)": np.degrees(log["alpha_rl"]),
    }.items():
        times, values = drawn(page, title)
        assert (times[0], times[-1]) == approx((0, 6), abs=0.01)
        assert values == approx(np.interp(times, log["t"], wanted), abs=0.02 * abs(wanted).max())
    x, y = drawn(page, "Paths: y (m)")
    assert (x[-1], y[-1]) == approx((log["x"][-1], log["y"][-1]), abs=0.1)
    left, _ = drawn(page, "g-g: forward (g)")
    assert left.max() == approx(log["cg_ay"].max() / G, abs=0.002)
    assert not page.tags & {"script", "link", "a", "iframe"}


def test_a_jump_has_its_time_in_the_air_and_its_ramp_under_the_path(vdsim):
    assert vdsim("run", "jump_ramp_demo", "-o", "out").status == 0
    ((name, figures),) = json.loads(Path("out/summary.json").read_text())["vehicles"].items()
    log, page = read_log(f"out/{name}.csv"), Parsed("out/report.html")
    flying = "".join(str(int(n == 0)) for n in sum(log[f"contact_{wheel}"] for wheel in WHEELS))
    assert figures["time_in_air"] == approx(flying.count("1") / 200)
    assert figures["longest_flight"] == approx(max(map(len, flying.split("0"))) / 200)
    assert table(page, "Vehicle")[0]["In the air (s)"] == f"{figures['time_in_air']:.2f}" != "0.00"
    assert drawn(page, "Wheels on the ground")[1].min() == approx(0, abs=0.02)
    (image,) = elements(page.charts[0], "image")
    ground = np.array(Image.open(io.BytesIO(base64.b64decode(image.get("href").split(",")[1]))))
    assert (ground == ground[0]).all() and len(np.unique(ground[0], axis=0)) > 3


def test_lying_on_its_side_is_not_flying(vdsim):
    assert vdsim("run", "rollover", "-o", "out").status == 0
    log = read_log("out/ego.csv")
    assert (sum(log[f"contact_{wheel}"] for wheel in WHEELS) == 0).sum() / 200 > 3
    longest = json.loads(Path("out/summary.json").read_text())["vehicles"]["ego"]["longest_flight"]
    assert longest < 2 * np.sqrt(2 * np.ptp(log["cg_z"]) / G)


def test_the_verdict_leads_and_users_text_stays_text(vdsim):
    scene = {
        "description": AWKWARD,
        "duration": 1,
        "fleet": [{"name": "ego", "blueprint": "sedan", "driver": {"throttle": 1}}],
        "expect": [{"vehicle": "ego", "always": {"speed": {"max": most}}} for most in (50, 1)],
    }
    assert vdsim("run", write("<b>&.yaml", json.dumps(scene)), "-o", "<i>").status == 1
    page = Parsed("<i>/report.html")
    assert "Failed: 1 of 2 checks passed in 1 s." in page.texts
    assert [row[0] for row in page.rows[1:3]] == ["FAILED", "passed"]
    assert {AWKWARD, "<b>&"} <= set(page.texts) and not page.tags & {"script", "b"}
    charts = Page("charts")
    charts.charts("", [Chart(AWKWARD, "bell\a")], 1)
    charts.write(Path("charts.html"))
    assert AWKWARD in Parsed("charts.html").chart_texts


def test_the_report_from_the_folder_is_the_one_from_the_run(vdsim):
    assert vdsim("run", "hills", "-o", "hills", "--duration", 45).status == 0
    first = Path("hills/report.html").read_bytes()
    refused = vdsim("report", "hills")
    assert (refused.status, "--overwrite" in refused.err) == (2, True)
    assert vdsim("report", "hills", "-o", "again.html").status == 0
    assert Path("again.html").read_bytes() == first


def test_two_runs_are_laid_over_each_other(vdsim, turn):
    assert vdsim("run", turn, "-o", "ice", "--set", "terrain.mu=0.2").status == 0
    assert vdsim("report", "dry", "ice/").out == "comparison.html\n"
    page = Parsed("comparison.html")
    assert [row["Vehicle"] for row in table(page, "Vehicle")] == ["dry: ego", "ice: ego"]
    for at, run in enumerate(["dry", "ice"]):
        shown = drawn(page, "Lateral acceleration (g)", color(at))[1].max()
        assert shown == approx(read_log(f"{run}/ego.csv")["cg_ay"].max() / G, abs=0.002)


def test_a_stretch_of_time_can_be_looked_at_closely(vdsim, turn):
    assert vdsim("report", "dry", "--from", 1, "--until", 1.5, "-o", "close.html").status == 0
    times, _ = drawn(Parsed("close.html"), "Steering (°)")
    assert np.unique(times) == approx(np.linspace(1, 1.5, 101), abs=0.001)
    assert "no rows from 7 s" in vdsim("report", "dry", "--from", 7, "-o", "late.html").err


def test_a_killed_run_gets_its_report_from_the_rows_that_it_left(vdsim, turn):
    Path("dry/report.html").unlink()
    running = {"version": 1, "scene": "turn", "status": "running", "vehicles": {"ego": {}}}
    write("dry/summary.json", json.dumps(running))
    lines = Path("dry/ego.csv").read_text().split("\n")
    write("dry/ego.csv", "\n".join(lines[:602]) + "\n" + lines[602][:70])
    assert vdsim("report", "dry").status == 0
    page = Parsed("dry/report.html")
    assert "was killed" in page.text
    assert float(table(page, "Vehicle")[0]["Distance (m)"]) == approx(60, abs=0.2)


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("summary.json", '"version": 1', '"version": 2', "run folder version 1, got 2"),
        ("summary.json", '"status"', "status", "is not the summary of a run"),
        ("summary.json", '"distance": ', '"distance": "far", "was": ', "vehicles.ego.distance"),
        ("ego.csv", "\n0.01,", "\nnan,", "ego.csv:4: t: expected a number"),
        ("ego.csv", ",yaw_rate,", ",other,", "no column 'yaw_rate'"),
        ("ego.csv", "\n0.01,", "\nsoon,", "ego.csv:4: t: expected a number"),
    ],
)
def test_a_damaged_folder_is_named_and_keeps_its_report(vdsim, turn, file, old, new, words):
    path, before = Path("dry", file), Path("dry/report.html").read_bytes()
    path.write_text(path.read_text().replace(old, new))
    outcome = vdsim("report", "dry", "--overwrite")
    assert (outcome.status, words in outcome.err) == (2, True)
    assert Path("dry/report.html").read_bytes() == before


def test_what_is_missing_or_saved_again_does_not_stop_a_report(vdsim, turn):
    assert "expected a run's folder" in vdsim("report", "dry", "nowhere").err
    assert ".html" in vdsim("report", "dry", "-o", "dry/ego.csv", "--overwrite").err
    assert "named 'other'" in vdsim("report", "dry", "--vehicle", "other", "--overwrite").err
    before, log = drawn(Parsed("dry/report.html"), "Speed (m/s)"), Path("dry/ego.csv")
    log.write_text(log.read_text().replace(",", ";").replace(".", ","), encoding="utf-16")
    Path("dry/scene.yaml").unlink()
    outcome = vdsim("report", "dry", "--overwrite")
    assert (outcome.status, "scene.yaml" in outcome.err) == (0, True)
    assert np.array_equal(drawn(Parsed("dry/report.html"), "Speed (m/s)"), before)


def test_time_goes_on_over_a_reset_and_the_path_does_not():
    sim = lone(start={"speed": 10}, driver={"speed": 10})
    with Run(sim, Path("out")) as run:
        for _ in range(2):
            sim.reset()
            for piece in sim.record(2):
                run.add("ego", piece["ego"])
    page = Parsed("out/report.html")
    times, _ = drawn(page, "Speed (m/s)")
    assert times[-1] == approx(4, abs=0.01) and (np.diff(times) >= 0).all()
    paths = [each for each in elements(page.charts[0], "path") if each.get("stroke") == color(0)]
    assert "Time was reset" in page.text and paths[0].get("d").count("m") == 2


def test_a_large_fleet_is_listed_and_those_under_test_are_charted():
    fleet = [{"name": f"car{at}", "blueprint": "robot", "driver": {}} for at in range(14)]
    expect = [{"vehicle": "car13", "always": {"speed": {"max": 1}}}]
    with Run(Simulation({"fleet": fleet, "expect": expect}), Path("out")):
        pass
    page = Parsed("out/report.html")
    assert len(table(page, "Vehicle")) >= 14 and "show 12 of 14" in page.text
    assert page.texts.count("car13") > 3 and page.texts.count("car12") == 1


def test_thinning_keeps_every_peak_however_the_rows_come():
    rows = np.random.default_rng(0).normal(size=(40_000, len(NEEDED)))
    rows[:, 0] = np.arange(len(rows)) / 200
    rows[12_345, NEEDED.index("fz_rl")] = 99
    whole, pieces = ChartTrace(NEEDED), ChartTrace(NEEDED)
    whole.add(rows)
    for piece in np.array_split(rows, 333):
        pieces.add(piece)
    pieces.finish()
    times, values = pieces.curve("fz_rl")
    assert len(times) < 1300 and (times[values.argmax()], values.max()) == (12_345 / 200, 99)
    assert values.min() == rows[:, NEEDED.index("fz_rl")].min()
    grip = rows[:, [NEEDED.index("cg_ay"), NEEDED.index("cg_ax")]]
    assert np.hypot(*pieces.accelerations().T).max() == np.hypot(*grip.T).max()
    assert all(np.array_equal(whole.curve(name), pieces.curve(name)) for name in CURVES)
    assert np.array_equal(whole.path(), pieces.path(), equal_nan=True)
