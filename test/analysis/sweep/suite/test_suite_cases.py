"""Which scenes and cases a suite has, as `--list` shows them."""

import csv
import re
from collections import Counter
from pathlib import Path

import pytest

from support.commands import write
from support.driving import reference
from support.suites import (
    WEATHER,
    each_of,
    listed,
    uniform,
    value_sets,
    write_approach,
    write_variation,
)
from support.xosc_templates import declare, write_xosc

SCENE = "{duration: 1, fleet: [{name: ego, blueprint: sedan, driver: {speed: 5}}]}"


@pytest.fixture
def cases(vdsim):
    return lambda *words: listed(vdsim("sweep", *words, "--list"))


def write_grid(**keys):
    write_approach("base.xosc", **keys)
    write_variation("grid.xosc", "base.xosc", each_of("Speed", 5, 10, 20), each_of("Gap", 15, 30))


def test_a_folder_gives_its_own_scenes_by_name_and_says_what_it_leaves_out(vdsim):
    write_approach("s/templates/base.xosc")
    write_variation("s/b.xosc", "templates/base.xosc", each_of("Speed", 5, 10))
    write_approach("s/c.XOSC")
    write("s/a.yaml", SCENE)
    write_xosc(Path("s/catalog.xosc"), '<Catalog name="cars"/>')
    write("s/car.yaml", "{id: taxi, extends: sedan}")
    write("s/wrapper.yaml", "fleet: [{name: ego}]")
    write("s/.hidden.yaml", "[")
    before = sorted(Path().rglob("*"))
    outcome = vdsim("sweep", "s", "s/a.yaml", "--with", "s/wrapper.yaml", "--list", "-o", "out")
    assert listed(outcome) == [
        ["1", "a", "-", ""],
        ["2", "b", "0", "Speed=5"],
        ["3", "b", "1", "Speed=10"],
        ["4", "c", "-", ""],
    ]
    assert "passed over: car.yaml\n" in outcome.err and "left out: templates\n" in outcome.err
    assert sorted(Path().rglob("*")) == before


def test_a_folder_without_scenes_gives_those_of_its_subfolders_under_distinct_names(cases):
    for name in ("s/y/stop.xosc", "s/x/stop.xosc", "s/z/go.xosc", "s/old_run/stop.xosc"):
        write_approach(name)
    write("s/old_run/summary.json", "{}")
    write("s/z/go.yaml", SCENE)
    Path("s/loop").symlink_to(".")
    assert [line[1] for line in cases("s")] == ["x/stop", "y/stop", "go.xosc", "go.yaml"]


def test_one_refusal_names_every_broken_file(vdsim):
    write_approach("s/good.xosc")
    write_approach("s/no_road.xosc", road="nowhere.xodr")
    write_approach("s/swarm.xosc", initial="<GlobalAction><TrafficAction/></GlobalAction>")
    write_variation("s/orphan.xosc", "gone.xosc", each_of("Speed", 5))
    write("s/cut.xosc", "<OpenSCENARIO>")
    write("s/cut.yaml", "fleet: [")
    write("s/misspelt.yaml", "{flet: [], road: straight}")
    Path("s/link.xosc").symlink_to("gone")
    outcome = vdsim("sweep", "s", "-o", "out")
    assert outcome.status == 2 and not Path("out").exists()
    named = set(re.findall(r"(?m)^error: s/([\w.]+)", outcome.err))
    assert named == {file.name for file in Path("s").iterdir()} - {"good.xosc"}
    assert "7 of 8 scenes cannot be run" in outcome.err and "<TrafficAction>" in outcome.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("empty", "empty: has no scene"),
        ("grid.xosc sh -- true", "sh: is no scene; put `--` before a command"),
        ("grid.xosc --", "expected a command after `--`"),
        ("grid.xosc --case 6", "has the cases 0 to 5, and no case 6"),
        ("grid.xosc --case 4", "no case meets the constraints"),
        ("base.xosc --case 1", "is a single scenario"),
        ("grid.xosc a.yaml --param Sped=1", "unknown parameter 'Sped'; did you mean 'Speed'?"),
        ("grid.xosc base.xosc --grid Sped=1", "grid.xosc, base.xosc: --grid: Sped: unknown key"),
        ("grid.xosc --param Gap=1 --grid Gap=2", "Gap: is both varied and given"),
        ("grid.xosc --grid Gap=2 --grid scenario.parameters.Gap=3", "varied twice"),
        ("grid.xosc --grid scenario.case=0,1", "scenario.case: cannot be varied"),
        ("grid.xosc --grid seed=1..200000", "the most is 1,000,000"),
        ("grid.xosc --ego none -- true", "there is no vehicle"),
        ("whole.xosc --boundary Lane=0:8", "takes any number, but Lane is int"),
        ("a.yaml --grid seed=1 --ego none", "no scene plays an .xosc file"),
        ("a.yaml --grid seed=1 --with a.yaml", "--with is for .xosc files"),
    ],
)
def test_bad_input_is_refused(vdsim, words, message):
    write_grid(speed_limits=[{"lessThan": 15}])
    write_approach("whole.xosc", declare("Lane", 1, "int"))
    write("a.yaml", SCENE)
    write("empty/notes.yaml", "[1]")
    outcome = vdsim("sweep", "-o", "out", *words.split())
    assert outcome.status == 2 and message in outcome.err, outcome.err
    assert not Path("out").exists()


def test_each_constraint_counts_the_cases_that_it_removes(vdsim):
    write_grid(speed_limits=[{"lessThan": "${$Gap / 2}", "greaterThan": 5}])
    outcome = vdsim("sweep", "grid.xosc", "--list")
    assert listed(outcome) == [["1", "grid", "3", "Speed=10, Gap=30"]]
    assert "has 6 cases; constraints remove 5, and 1 remains" in outcome.err
    assert "3 removed by base.xosc:3: Speed must be less than ${$Gap / 2}" in outcome.err
    assert "2 removed by base.xosc:3: Speed must be greater than 5" in outcome.err


def test_a_replaced_parameter_makes_no_case_twice(cases):
    write_grid(speed_limits=[{"lessThan": 15}])
    write("wraps.yaml", "scenario: {file: grid.xosc, parameters: {Speed: 7}}")
    for words in ("grid.xosc --param Speed=7", "grid.xosc --set Speed=7", "wraps.yaml"):
        assert [line[2:] for line in cases(*words.split())] == [["0", "Gap=15"], ["1", "Gap=30"]]
    assert [line[3] for line in cases("grid.xosc", "--grid", "Speed=1,16")] == [
        "Gap=15, Speed=1",
        "Gap=30, Speed=1",
    ]
    assert [line[2:] for line in cases("grid.xosc", "--case", 3)] == [["3", "Speed=10, Gap=30"]]
    sets = {"Speed": 5, "Gap": 15}, {"Speed": 6}, {"Speed": 7, "Gap": 20}, {"Gap": "20.0"}
    write_variation("sets.xosc", "base.xosc", value_sets(*sets))
    assert [line[2] for line in cases("sets.xosc", "--param", "Speed=1")] == ["0", "2"]
    write_variation("drawn.xosc", "base.xosc", uniform("Speed", 1, 9), uniform("Gap", 5, 9), runs=7)
    assert len({line[3] for line in cases("drawn.xosc", "--param", "Speed=1")}) == 7
    assert (
        len(cases("drawn.xosc", "--param", "Speed=1", "--random", "Gap=5:9", "--samples", 3)) == 3
    )


def test_a_parameter_is_varied_only_where_it_is_declared(vdsim):
    write_approach("with.xosc", declare("Extra", 1))
    write_approach("without.xosc")
    write("a.yaml", SCENE)
    scenes = "with.xosc", "without.xosc", "a.yaml"
    outcome = vdsim("sweep", *scenes, "--grid", "Extra=1,2", "--ego", "Ego", "--list")
    assert [line[1::2] for line in listed(outcome)] == [
        ["with", "Extra=1"],
        ["with", "Extra=2"],
        ["without", ""],
        ["a", ""],
    ]
    assert "Extra: is left out of the 2 of 3 scenes that lack it: without, a" in outcome.err


def test_a_warning_comes_once_and_a_value_stays_on_its_line(vdsim):
    for name in ("a.xosc", "b.xosc"):
        write_approach(name, initial=WEATHER)
    outcome = vdsim("sweep", ".", "--grid", r'description="x\ny\tz"', "--list")
    assert [line[3] for line in listed(outcome)] == ["description=x y z"] * 2
    assert outcome.err.count("the weather") == 1


def test_the_public_suites_have_the_cases_that_esmini_counts(vdsim):
    folder = reference("scenarios")
    with (folder / "expected/variations.csv").open() as file:
        expected = {Path(row["file"]).stem: int(row["cases"]) for row in csv.DictReader(file)}
    outcome = vdsim("sweep", folder / "alks", *folder.rglob("StandardRange"), "--list")
    counts = re.findall(r"(\w+): the distribution has (\d+) \w+(?:\D+(\d+))??(?:,|\n)", outcome.err)
    assert {name: int(total) for name, total, _ in counts} == expected
    remaining = {name: int(total) - int(removed or 0) for name, total, removed in counts}
    assert Counter(line[1] for line in listed(outcome)) == remaining
    # The cut-in's lateral speed must be below the other car's speed. Five more axes do not matter.
    speeds = [(ego - slower) / 3.6 for ego in range(20, 61, 10) for slower in range(10, 51, 10)]
    allowed = sum(lateral / 2 < speed for speed in speeds for lateral in range(1, 7))
    assert remaining["alks_scenario_4_4_1_cut_in_no_collision_variation"] == allowed * 5 * 2 * 7 * 5
