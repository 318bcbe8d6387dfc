"""A sweep's verdicts: its JUnit file, its grid, and the search for where they change."""

import csv
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pytest import approx

from support.commands import write
from support.pages import Parsed
from support.traffic import CAR_REAR, actor, ego, on, outline_of, scene, simulate
from vdsim_ros import Simulation
from vdsim_ros.physics.constants import GRAVITY
from vdsim_ros.spec.core.yaml_text import dump_yaml

NO_COLLISION = [{"always": {"collision": 0}}]


def sweep(vdsim, keys, *flags):
    return vdsim("sweep", write("scene.yaml", dump_yaml(keys)), "-o", "out", *flags)


def table(name):
    with Path("out", name).open() as file:
        return list(csv.DictReader(file))


def approaching(**keys):
    """Return a scene in which the ego keeps its speed for 4 s, from 40 m behind a standing car."""
    standing = actor("a", on(-1, 60 + CAR_REAR + outline_of(simulate())[0]))
    return scene(standing, vehicle=ego(on(-1, 20, 10)), duration=4, expect=NO_COLLISION) | keys


def test_a_vehicle_that_nobody_drives_does_not_pass(vdsim):
    outcome = vdsim(
        "sweep", "single_vehicle", "--duration", "1", "--grid", "terrain.mu=1", "-o", "out"
    )
    [row] = table("results.csv")
    assert (outcome.status, row["verdict"]) == (1, "failed")
    assert row["message"] == "ego: gets a command: it never got one"


def test_junit_and_the_grid_have_each_cases_verdict_and_figure(vdsim):
    flags = "--grid", "description=<b>", "--grid", "driver.speed=5,9,12,20,900"
    assert sweep(vdsim, approaching(), *flags).status == 2
    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["5", "2", "1"]
    assert [[child.tag for child in test] for test in suite] == [
        [],
        [],
        ["failure"],
        ["failure"],
        ["error"],
    ]
    assert suite[2].get("name") == "case 3: description=<b>, driver.speed=12"
    assert "impact speed of 12.00 m/s" in suite[2][0].get("message")
    texts = Parsed("out/report.html").texts
    first = texts.index("passed, gap 20.0 m")
    cells = ["passed, gap 4.0 m", "failed, hit at 12.0 m/s", "failed, hit at 20.0 m/s", "error"]
    assert texts[first - 1 : first + 5] == ["<b>", "passed, gap 20.0 m", *cells]


def test_a_point_with_samples_is_green_only_if_all_of_them_pass(vdsim):
    flags = "--grid", "duration=1,4", "--random", "driver.speed=5:15", "--samples", "6"
    sweep(vdsim, approaching(), *flags)
    speeds = [float(row["driver.speed"]) for row in table("results.csv")[:6]]
    texts = Parsed("out/report.html").texts
    assert f"6 of 6 passed, gap {40 - max(speeds):.1f} m" in texts
    assert f"{sum(each < 10 for each in speeds)} of 6 passed, hit at {max(speeds):.1f} m/s" in texts


def test_the_boundary_is_found_at_each_point_and_resumed(vdsim):
    flags = "--grid", "duration=1,3,4", "--boundary", "driver.speed=2:18.5"
    outcome = sweep(vdsim, approaching(), *flags)
    none, *found = first = table("boundary.csv")
    assert (outcome.status, none["driver.speed"], none["finding"]) == (
        1,
        "",
        "no change: all passed",
    )
    for row, speed in zip(found, (40 / 3, 10), strict=True):
        assert float(row["low"]) <= speed <= float(row["high"]) <= float(row["low"]) + 16.6 / 1024
        assert row["finding"] == "passed below and failed above"
    assert "41 cases" in outcome.out and "no change: all passed" in outcome.out
    assert "(41 known already)" in sweep(vdsim, approaching(), *flags).out
    assert table("boundary.csv") == first
    sweep(vdsim, approaching(), "--grid", "duration=1")
    assert not Path("out/boundary.csv").exists()


def test_two_changes_and_errors_are_both_told(vdsim):
    band = [{"finally": {"speed": {"min": 3, "max": 7}}}]
    sweep(vdsim, approaching(expect=band), "--boundary", "driver.speed=0:9")
    rows = table("boundary.csv")
    assert [float(row["driver.speed"]) for row in rows] == approx([3, 7], abs=0.01)
    assert [(row["above"], row["finding"]) for row in rows] == [
        ("passed", "2 changes"),
        ("failed", "2 changes"),
    ]
    assert sweep(vdsim, approaching(), "--boundary", "duration=-1:1").status == 2
    assert table("boundary.csv")[0]["finding"] == "no change was found; 5 ended in an error"


def test_the_least_friction_for_a_stop_is_that_of_the_braking_distance(vdsim):
    """The wheels lock, so the deceleration is the road's friction times the tire's in sliding."""
    overrides = {"chassis.drag_area": 0}
    car = ego(on(-1, 20, 15), "L3", driver={"steer": 0, "brake": 1}, overrides=overrides)
    sliding = Simulation({"terrain": {"mu": 0.3}, "fleet": [car | {"start": {"speed": 15}}]})
    sliding.advance(2)
    tire_friction = -sliding.state("ego")["cg_ax"] / (0.3 * GRAVITY)
    sweep(vdsim, approaching(fleet=[car], duration=20), "--boundary", "terrain.mu=0.1:1")
    [row] = table("boundary.csv")
    assert float(row["terrain.mu"]) == approx(15**2 / (2 * 40 * GRAVITY * tire_friction), rel=0.05)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--boundary", "terrain.mu"], "expected KEY=LOW:HIGH"),
        (["--boundary", "terrain.mu=1:0.2"], "expected LOW:HIGH with the lower first"),
        (["--boundary", "terrain.mu=0:1", "--grid", "terrain.mu=1"], "this key is varied twice"),
        (["--boundary", "terrain.moo=0:1"], "--boundary: terrain.moo: unknown key"),
        (["--boundary", "seed=0:8"], "expected a whole number"),
    ],
)
def test_a_bad_boundary_is_refused(vdsim, flags, words):
    outcome = sweep(vdsim, approaching(), *flags)
    assert outcome.status == 2 and words in outcome.err
