"""The report of a run in traffic, as it is without a browser."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support.commands import read_log, write
from support.driving import reference
from support.pages import Parsed, drawn, table
from support.plans import MARKUP, STOPPED_AHEAD, Plan, run, scene
from vdsim_ros import Simulation
from vdsim_ros.runs.report.trace import NEEDED, ChartTrace
from vdsim_ros.runs.run import Run
from vdsim_ros.sim.actions import Reset

PARKED = {"name": "parked", "kind": "van", "start": {"x": 40, "y": -5}}
EVENTS = [
    {"name": "too late", "when": {"t": {"min": 99}}, "do": {"mu": 0.5}},
    {"name": MARKUP, "when": {"t": {"min": 1.005}}, "do": {"mu": 0.9}},
]


def record(sim, recording, seconds):
    for piece in sim.record(seconds):
        for name, rows in piece.items():
            recording.add(name, rows)


def test_the_plan_opens_where_the_outlines_first_touch(vdsim):
    plan = run(vdsim, scene(STOPPED_AHEAD, PARKED, expect=[{"always": {"speed": {"max": 1}}}]))
    assert "the first collision of ego" in plan.caption
    assert plan.outline("lead") == approx([-0.9, 4.5, 1.8])
    rear, length, _ = plan.outline("ego")
    assert 59.1 - 0.01 <= plan.shown("ego").real + rear + length <= 59.1 + 10 / 200 + 0.01
    assert [plan.shown("lead"), plan.shown("parked")] == approx([60 - 1.75j, 40 - 5j], abs=0.01)
    assert plan.of_class("hit") == [plan.bodies["ego"]]
    assert 40 < plan.metres_across < 120
    own = next(each for each in plan.of_class("lane") if "lane -1:" in each.findtext("title"))
    assert sorted(plan.points(own).imag) == approx([-3.5, -3.5, 0, 0], abs=0.01)
    assert any(each.get("stroke-dasharray") for each in plan.of_class("mark"))
    figures = table(Parsed("out/report.html"), "Vehicle")[0]
    assert (figures["Impact speed (m/s)"], figures["Least gap (m)"]) == ("10.00", "0.00")


@pytest.mark.parametrize("rate", [200, 60])
def test_without_a_collision_it_opens_at_the_tick_of_the_first_failed_check(vdsim, rate):
    expect = [{"always": {"x": {"max": most}}} for most in (55, 41.6, 500)]
    plan = run(vdsim, scene(PARKED, expect=expect, rate=rate))
    x = read_log("out/ego.csv")["x"]
    assert "the first failed check" in plan.caption
    assert "actors nearest" not in Parsed("out/report.html").text
    assert plan.shown("ego").real == approx(x[x > 41.6][0], abs=0.005)


def test_otherwise_it_opens_at_the_least_clearance(vdsim):
    passing = {
        "name": "walker",
        "kind": "pedestrian",
        "start": {"x": 50, "y": 3, "yaw_deg": 90, "speed": 1},
    }
    plan, log = run(vdsim, scene(passing)), read_log("out/ego.csv")
    time = log["t"][log["clearance"].argmin()]
    assert "the least clearance" in plan.caption and 2 < time < 3
    assert plan.shown("walker") == approx(50 + (3 + time) * 1j, abs=0.01)


def test_the_charts_leave_out_the_caps_and_name_the_events(vdsim):
    appears = {"name": "appears", "when": {"t": {"min": 2}}, "do": {"who": "lead", "spawn": True}}
    plan = run(
        vdsim, scene({**STOPPED_AHEAD, "present": False}, events=[*EVENTS, appears], duration=3)
    )
    page = Parsed("out/report.html")
    front = sum(plan.outline("ego")[:2])
    times, gaps = drawn(page, "Gap (m)")
    assert (times[0], times[-1]) == approx((2, 3), abs=0.02)
    assert gaps == approx(59.1 - front - 20 - 10 * times, abs=0.1)
    assert drawn(page, "Time to collision (s)")[1] == approx(gaps / 10, abs=0.02)
    assert min(plan.track("lead")) == approx(2.05) and plan.track("ego")[1.005]
    assert [list(row.values()) for row in table(page, "Event")] == [
        [MARKUP, "1.005"],
        ["appears", "2"],
        ["too late", "never"],
    ]
    assert {"appears", MARKUP[:31] + "…"} <= set(page.chart_texts)
    assert "too late" not in page.chart_texts
    assert "Impact speed (m/s)" not in page.texts


def test_an_empty_road_has_no_figure_that_is_a_cap_and_no_laps(vdsim):
    content = scene(duration=3)
    content["fleet"][0] |= {"start": {"road": 0, "lane": -1, "s": 190, "speed": 10}, "route": [0]}
    plan, page = run(vdsim, content | {"road": "crossing"}), Parsed("out/report.html")
    assert "lap_times" not in json.loads(Path("out/summary.json").read_text())["vehicles"]["ego"]
    assert not {"Least gap (m)", "Best lap (s)", "Off track (s)"} & set(page.texts)
    assert "Gap (m): nothing was ahead" in page.chart_texts and "the start" in plan.caption


def test_lanes_that_form_a_circuit_have_laps(vdsim):
    content = scene(duration=32, rate=20, road=str(reference("roads/circle_300m.xodr")))
    content["fleet"][0]["start"]["road"] = 1
    run(vdsim, content)
    lap = float(table(Parsed("out/report.html"), "Vehicle")[0]["Best lap (s)"])
    assert lap == approx((300 + 2 * np.pi * 1.535) / 10, rel=0.02)


def test_a_scene_without_a_road_has_its_obstacles(vdsim):
    content = scene(PARKED, obstacles=[{"box": {"x": 30, "y": 6, "length": 4, "width": 2}}])
    content["terrain"] = {"patches": [{"polygon": [[0, 0], [9, 0], [9, 4]], "mu": 0.2}]}
    content["fleet"][0] |= {"start": {"x": 20, "speed": 10}, "driver": {"speed": 10}}
    del content["road"]
    plan = run(vdsim, content)
    assert plan.points(*plan.of_class("patch")) == approx([0, 9, 9 + 4j], abs=0.01)
    assert set(plan.points(*plan.of_class("box")).round(1)) == {28 + 5j, 28 + 7j, 32 + 5j, 32 + 7j}


def test_thinning_keeps_a_least_gap_of_one_tick_among_caps():
    names = (*NEEDED, "gap")
    rows = np.zeros((100_000, len(names)))
    rows[:, 0], rows[:, -1] = np.arange(len(rows)) / 200, 250
    rows[54_321, -1] = 0.7
    trace = ChartTrace(names)
    trace.add(rows)
    times, gaps = trace.curve("gap")
    assert [*times[np.isfinite(gaps)], *gaps[np.isfinite(gaps)]] == [54_321 / 200, 0.7]


def test_a_long_run_stays_small_and_is_detailed_about_its_collision(vdsim):
    far = {"name": "lead", "start": {"road": 0, "lane": -1, "s": 1800}}
    plan = run(vdsim, scene(far, duration=190, rate=40))
    hit = json.loads(Path("out/summary.json").read_text())["vehicles"]["ego"]["first_collision"]
    times = np.array(list(plan.track("ego")))
    assert len(times) < 800 and (times[0], times[-1]) == (0, 190) and hit in times
    assert np.diff(times[(times > hit - 5) & (times < hit + 2)]).max() < 0.051
    assert np.abs(np.diff(plan.points(*plan.of_class("trail")))).max() <= 0.5 * 10 + 0.1
    assert plan.metres_across < 120 and Path("out/report.html").stat().st_size < 500_000


def test_among_a_thousand_actors_the_nearest_are_kept(vdsim):
    places = [complex(-500 + 5 * (at // 4), 10 + 3 * (at % 4)) for at in range(1000)]
    crowd = [
        {"name": f"a{at}", "kind": "object", "start": {"x": place.real, "y": place.imag}}
        for at, place in enumerate(places)
    ]
    plan = run(vdsim, scene(*crowd, duration=5, rate=20))
    assert "actors nearest" in Parsed("out/report.html").text and len(plan.bodies) < 400
    for time in (0, 5):
        nearest = np.argsort(np.abs(np.array(places) - plan.track("ego")[time]))[:100]
        assert all(
            plan.track(f"a{at}")[time] == approx(places[at], abs=0.01) for at in nearest[::9]
        )
    assert Path("out/report.html").stat().st_size < 1_500_000


def test_a_vehicle_that_is_hit_shows_though_it_is_not_charted(vdsim):
    content = scene(rate=20, expect=[{"vehicle": "ego", "always": {"collision": 0}}])
    places = [*((10 * at, 30) for at in range(33)), (40, -1.75)]
    content["fleet"] += [
        {
            "name": f"car{at}",
            "blueprint": "sedan",
            "level": "K",
            "start": {"x": x, "y": y},
            "driver": {},
        }
        for at, (x, y) in enumerate(places)
    ]
    plan = run(vdsim, content | {"duration": 2})
    assert plan.shown("car33") == approx(40 - 1.75j, abs=0.01)
    assert (
        "Of the 23 vehicles that are not charted, the plan has the 20"
        in Parsed("out/report.html").text
    )
    assert vdsim("report", "out", "--vehicle", "ego", "-o", "ego.html").status == 0
    assert Plan("ego.html").outline("car33") == plan.outline("ego")


def test_the_plan_goes_on_over_a_reset_and_finds_the_failure_after_it(vdsim):
    mover = {"name": "mover", "start": {"road": 0, "lane": -2, "s": 30, "speed": 5}}
    sim = Simulation(scene(mover, events=EVENTS, expect=[{"always": {"y": {"max": 0}}}]))
    with Run(sim, Path("out")) as recording:
        record(sim, recording, 2)
        sim.reset()
        record(sim, recording, 1.5)
        sim.teleport("ego", 100, 1.75, speed=10)
        record(sim, recording, 0.5)
    assert vdsim("report", "out", "-o", "again.html").status == 0
    for plan in map(Plan, ("out/report.html", "again.html")):
        assert "first failed check of ego, at t = 1.500 s after reset 1" in plan.caption
        assert [plan.shown("ego").real, plan.shown("mover").real] == approx([100, 37.5], abs=0.01)
        assert [plan.track("mover")[time].real for time in (2, 3, 3.005)] == approx(
            [40, 35, 35.025], abs=0.01
        )


def test_an_event_before_a_reset_of_the_time_is_not_marked_after_it():
    sim = Simulation(scene(PARKED, events=EVENTS))
    with Run(sim, Path("out")) as recording:
        record(sim, recording, 1.5)
        sim.apply(Reset(time=True, state=False))
        record(sim, recording, 1.5)
    page = Parsed("out/report.html")
    assert "1.005 (1 before the time was last reset)" in page.texts
    assert not any(text.startswith(MARKUP[:9]) for text in page.chart_texts)


def test_what_is_spawned_after_a_reset_has_its_outline_and_its_time(vdsim):
    sim = Simulation(scene())
    with Run(sim, Path("out")) as recording:
        record(sim, recording, 3)
        sim.reset()
        record(sim, recording, 1)
        sim.spawn_actor({"name": "bus", "kind": "bus", "start": {"x": 50, "y": 5}})
        sim.spawn({"name": "guest", "blueprint": "robot", "start": {"x": 30, "y": 5}, "driver": {}})
        record(sim, recording, 0.5)
        sim.delete("guest")
        record(sim, recording, 0.5)
    assert vdsim("report", "out", "--overwrite").status == 0
    plan = Plan("out/report.html")
    assert plan.outline("bus") == approx([-2.4, 12, 2.55])
    assert (min(plan.track("bus")), max(plan.track("bus"))) == approx((4.05, 5))
    assert "guest" not in plan.bodies and "may lack guest" in Parsed("out/report.html").text


def test_the_folder_gives_the_same_report_and_a_stretch_of_it(vdsim):
    run(vdsim, scene(STOPPED_AHEAD, events=EVENTS))
    assert vdsim("report", "out", "-o", "again.html").status == 0
    assert Path("again.html").read_bytes() == Path("out/report.html").read_bytes()
    assert vdsim("report", "out", "--from", 1, "--until", 2, "-o", "part.html").status == 0
    part = Plan("part.html")
    assert (min(part.track("ego")), max(part.track("ego"))) == (1, 2)
    assert "the least clearance of ego, at t = 2.000 s" in part.caption
    assert vdsim("run", "out.yaml", "-o", "out", "--overwrite").status == 0


def test_a_comparison_opens_at_the_collision_with_every_run_at_that_time(vdsim):
    run(vdsim, scene({**PARKED, "start": {"x": 40, "y": -5, "speed": 2}}), "safe")
    run(vdsim, scene(STOPPED_AHEAD), "crash")
    assert vdsim("report", "safe", "crash").status == 0
    plan = Plan("comparison.html")
    time = (plan.shown("crash: ego").real - 20) / 10
    assert "the first collision of crash: ego" in plan.caption
    assert plan.shown("safe: ego") == approx(plan.shown("crash: ego"), abs=0.01)
    assert plan.shown("parked").real == approx(40 + 2 * time, abs=0.01)


def test_a_killed_run_plays_the_rows_that_it_left(vdsim):
    run(vdsim, scene(STOPPED_AHEAD))
    running = {"version": 1, "scene": "out", "status": "running", "vehicles": {"ego": {}}}
    write("out/summary.json", json.dumps(running))
    for log in map(Path, ("out/ego.csv", "out/actors.csv")):
        lines = log.read_text().split("\n")
        log.write_text("\n".join(lines[:402]) + "\n" + lines[402][:12])
    assert vdsim("report", "out", "--overwrite").status == 0
    assert max(Plan("out/report.html").track("lead")) == 2
    assert "Least gap (m)" in Parsed("out/report.html").texts


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("actors.csv", None, None),
        ("actors.csv", ",", ";"),
        ("actors.csv", "\n1.0,lead,60.0", "\n1.0,lead,nan"),
        ("actors.csv", "\n1.0,lead,60.0", "\n1.0,lead"),
        ("actors.csv", "x,y", "y,x"),
        ("ego.csv", ",", ";"),
    ],
)
def test_a_log_that_cannot_be_played_is_named_and_the_charts_stay(vdsim, file, old, new):
    run(vdsim, scene(STOPPED_AHEAD, duration=1.5))
    log = Path("out", file)
    log.unlink() if old is None else log.write_text(log.read_text().replace(old, new))
    outcome, page = vdsim("report", "out", "--overwrite"), Parsed("out/report.html")
    assert (outcome.status, f"out/{file}: cannot be played" in outcome.err) == (0, True)
    assert f"no plan, since {file}" in page.text and "script" not in page.tags
    assert len(drawn(page, "Gap (m)")[0]) > 10


def test_without_its_scene_a_run_says_that_the_outlines_are_unknown(vdsim):
    run(vdsim, scene(STOPPED_AHEAD, duration=1))
    Path("out/scene.yaml").unlink()
    assert vdsim("report", "out", "--overwrite").status == 0
    assert len(Plan("out/report.html").of_class("unknown")) == 2
    assert "no known size" in Parsed("out/report.html").text
