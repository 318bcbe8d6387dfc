"""Expectations, exit statuses and JUnit XML under `vdsim run`."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.commands import write

SCENE = """
duration: 10
obstacles: [{box: {x: 200, y: 0, length: 1, width: 9}}]
fleet:
  - {name: ego, blueprint: sedan, level: K, driver: {speed: [[0, 0], [10, 20]]}}
  - {name: lapper, blueprint: sports, level: K, track: skidpad, driver: {steer: auto, speed: 60}}
traffic: false
expect:
  - %s
"""


@pytest.mark.parametrize(
    ("expectation", "status", "words"),
    [
        ("{vehicle: ego, always: {speed: {max: 20}}}", 0, "held up to t = 10 s"),
        (
            "{vehicle: ego, always: {speed: {max: 9}}}",
            1,
            "speed was 9.01 at t = 4.505 s, at (20.30,",
        ),
        ("{vehicle: ego, always: {speed: {min: 4, max: 9}}, from: 2, until: 4.5}", 0, "4.5 s"),
        ("{vehicle: ego, always: {collision: 0}, until: 11}", 1, "before it was decided"),
        ("{vehicle: ego, always: {collision: 0}, from: 11}", 1, "no tick was in its window"),
        ("{always: {roll_deg: {min: -1, max: 1}}}", 0, "lapper: always -1 ≤ roll_deg ≤ 1"),
        ("{vehicle: ego, eventually: {speed: {min: 6}, x: {min: 16}}}", 0, "at t = 4"),
        ("{vehicle: ego, eventually: {speed: {min: 21}}}", 1, "nearest, speed was 20 at t = 10 s"),
        ("{vehicle: ego, finally: {speed: {min: 19}}}", 0, "speed was 20"),
        ("{vehicle: ego, finally: {speed: {min: 19}}, until: 3}", 1, "speed was 6 at t = 3 s"),
        ("{vehicle: ego, rms: {speed: {min: 11.5, max: 11.6}}}", 0, "was 11.548"),  # 20/√3
        ("{vehicle: ego, rms: {speed: {max: 11}}}", 1, "the rms of speed"),
        ("{vehicle: ego, reach: {x: 50, y: 0, radius: 1, by: 7.1}}", 0, "at t = 7"),
        (
            "{vehicle: ego, reach: {x: 50, y: 0, radius: 1, by: 6}}",
            1,
            "distance was 14 m at t = 6 s",
        ),
        ("{vehicle: lapper, laps: {count: 2, max_time: 4.3}}", 0, "in 4.19"),  # 2π·40/60
        ("{vehicle: lapper, laps: {count: 2, max_time: 4}}", 1, "lap 1 took 4.19"),
        ("{vehicle: lapper, laps: {count: 3}}", 1, "lap was 2"),
    ],
)
def test_an_expectation_decides_the_exit_status(vdsim, expectation, status, words):
    outcome = vdsim("run", write("scene.yaml", SCENE % expectation), "-o", "out")
    assert (outcome.status, "FAILED" in outcome.out) == (status, bool(status))
    assert words in outcome.out
    assert json.loads(Path("out/summary.json").read_text())["verdict"]["passed"] == (not status)
    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    assert int(suite.get("failures")) == len(suite.findall("*/failure")) == status
    assert (
        vdsim("run", "out/scene.yaml", "-o", "again").out.split("\n")[:-2]
        == outcome.out.split("\n")[:-2]
    )


def test_a_collision_that_ends_the_run_fails_it_and_says_where(vdsim):
    scene = write("<a&b>.yaml", SCENE % "{vehicle: ego, always: {speed: {max: 99}}}")
    flags = ("--set", "obstacles.0.box.x=50", "--set", "ego.on_collision=end", "-o", "out")
    outcome = vdsim("run", scene, *flags)
    assert outcome.status == 1
    assert "ego: no collision: hit a box at t = 6.775 s, at (45.90, 0.00)" in outcome.out
    assert "before it was decided" in outcome.out
    assert ElementTree.parse("out/junit.xml").find("testsuite").get("name") == "<a&b>"


def test_a_vehicle_that_never_got_a_command_fails_a_run_with_expectations(vdsim):
    flags = ("run", "single_vehicle", "--duration", 1)
    assert vdsim(*flags).status == 0
    outcome = vdsim(*flags, "--set", "expect=[{always: {collision: 0}}]")
    assert outcome.status == 1
    assert "ego: gets a command: it never got one" in outcome.out


@pytest.mark.parametrize(
    ("expectation", "cause"),
    [
        (
            "{always: {sped: {max: 1}}}",
            "scene.yaml:8: expect[0].always.sped: unknown signal 'sped'; did",
        ),
        ("{vehicle: ego, laps: {count: 1}}", "needs a `track` on ego"),
        ("{vehicle: eg, always: {x: 0}}", "unknown vehicle 'eg'"),
        ("{vehicle: ego}", "expected one of always"),
        ("{always: {x: {min: 2, max: 1}}}", "min: expected at most"),
        ("{always: {x: {}}}", "expected `min`, `max` or both"),
        ("{allways: {x: 0}}", "did you mean 'always'"),
    ],
)
@pytest.mark.parametrize("command", ["run", "check"])
def test_a_bad_expectation_is_refused(vdsim, command, expectation, cause):
    outcome = vdsim(command, write("scene.yaml", SCENE % expectation))
    assert outcome.status == 2
    assert cause in outcome.err
