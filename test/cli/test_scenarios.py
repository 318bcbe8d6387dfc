"""`vdsim run` and `vdsim check` with an OpenSCENARIO file: flags, verdicts and run folders."""

from pathlib import Path

import pytest

from support import commands, xosc
from support.commands import read_log
from support.stories import NOSE, TAIL, car, declared, does, line_of, write
from support.xosc import lane, tag
from support.xosc_templates import write_xosc
from vdsim_ros import Simulation
from vdsim_ros.runs.verdict.judge import Judge

EGO = car("Ego", lane(-1, 20), 10)


def approach():
    """Write a scenario of 2 s, in which the ego hits a car after `gap` / 10 s."""
    ahead = car("other", lane(-1, f"${{{20 + NOSE + TAIL} + $gap}}"))
    return write(declared("Parameter", gap=30.0), EGO, ahead, stop=2)


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("", 0),
        ("--param gap=10", 1),
        ("--set gap=10 --level K", 1),
        ("--param gap=10 --set scenario.allow_collisions=true", 0),
        ("--param gap=10 --ego none", 0),
        ("--param gap=10 --ego other", 1),
    ],
)
def test_a_collision_of_the_ego_fails_the_run_unless_it_is_allowed(vdsim, flags, status):
    outcome = vdsim("run", approach(), "-o", "out", *flags.split())
    assert outcome.status == status, outcome.err
    assert ("collision" in outcome.out + outcome.err) or not status


def test_a_collision_of_two_actors_does_not_fail_the_ego(vdsim):
    path = write(EGO, car("a", lane(-2, 20), 10), car("b", lane(-2, 30)), stop=1)
    assert vdsim("run", path, "-o", "out").status == 0


@pytest.mark.parametrize(("gap", "status"), [(10, 0), (30, 1)])
def test_a_wrapping_scene_names_the_ego_and_has_the_last_word_on_collisions(vdsim, gap, status):
    commands.write(
        "mine.yaml",
        """
        fleet: [{name: mine, level: K}]
        expect: [{vehicle: mine, eventually: {collision: 1}}]
        """,
    )
    outcome = vdsim("run", approach(), "--with", "mine.yaml", "--param", f"gap={gap}", "-o", "out")
    assert outcome.status == status, outcome.err
    assert read_log("out/mine.csv")["t"][-1] == pytest.approx(2)


def test_a_scenario_that_never_stops_ends_at_its_limit_with_a_warning(vdsim):
    path = write(car("a", lane(-1, 0)), stop=xosc.of("a", "TraveledDistance", value=1))
    outcome = vdsim("run", path, "--ego", "none", "--set", "rate=5", "-o", "out")
    assert outcome.status == 0
    assert "time limit of 600 s" in outcome.err


def test_a_run_folders_scene_gives_the_same_log_without_the_original_files(vdsim):
    change = does("Ego", xosc.lane_change(-2, "cubic", time="$span"), xosc.friction(0.5), when=0.2)
    path = write(declared("Parameter", span=9.0), EGO, change, stop=4)
    assert vdsim("run", path, "--param", "span=3", "--level", "L3", "-o", "first").status == 0
    path.unlink()
    assert vdsim("run", "first/scene.yaml", "-o", "second").status == 0
    assert Path("second/Ego.csv").read_bytes() == Path("first/Ego.csv").read_bytes()
    assert read_log("second/Ego.csv")["y"][-1] == pytest.approx(-5.25, abs=0.2)


def distribution():
    values = (tag("Element", value=gap) for gap in (30, 10))
    cases = tag(
        "DeterministicSingleParameterDistribution",
        tag("DistributionSet", *values),
        parameterName="gap",
    )
    inner = tag("ScenarioFile", filepath=approach()), tag("Deterministic", cases)
    return write_xosc(Path("cases.xosc"), tag("ParameterValueDistribution", *inner))


@pytest.mark.parametrize(
    ("flags", "status"), [("", 0), ("--case 1", 1), ("--case 1 --param gap=40", 0), ("--case 2", 2)]
)
def test_a_case_of_a_distribution_is_chosen_by_its_number(vdsim, flags, status):
    assert (
        vdsim("run", distribution(), "--level", "K", "-o", "out", *flags.split()).status == status
    )


@pytest.mark.parametrize("command", ["run", "check"])
def test_lights_and_weather_are_warned_of_once(vdsim, command):
    fog = xosc.environment(tag("Weather", tag("Fog", visualRange=50)))
    path = write(fog, EGO, does("Ego", xosc.light(), fog, xosc.light(), count=3), stop=0.1)
    outcome = vdsim(command, path)
    text = outcome.out + outcome.err
    assert (outcome.status, text.count("lights are ignored"), text.count("weather")) == (0, 1, 1)


@pytest.mark.parametrize("command", ["run", "check"])
def test_a_wrong_scenario_is_refused_with_its_line_and_leaves_no_run_folder(vdsim, command):
    path = write(EGO, does("Ego", xosc.teleport(lane(-9, 0)), when=50))
    outcome = vdsim(command, path)
    assert outcome.status == 2
    assert f"{line_of(path, '<LanePosition')}<LanePosition>" in outcome.err
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [("--param gap", "NAME=VALUE"), ("--param gip=1", "gip"), ("--param gap=far", "far")],
)
def test_a_wrong_parameter_is_named(vdsim, flags, cause):
    outcome = vdsim("check", approach(), *flags.split())
    assert (outcome.status, cause in outcome.err) == (2, True)


def test_an_error_during_the_run_does_not_pass(vdsim):
    outcome = vdsim("run", write(EGO, does("Ego", xosc.lane_change(-9), when=0.5)), "-o", "out")
    assert outcome.status != 0
    assert "t = 0.5 s" in outcome.err


@pytest.mark.parametrize(
    ("activation", "commands_come", "has_controller", "failures"),
    [
        (None, False, False, []),
        (None, False, True, ["gets a command"]),
        (None, True, True, []),
        (0.2, True, True, []),
        (9, True, True, ["commands take over"]),
    ],
)
def test_a_controller_that_never_drives_fails(activation, commands_come, has_controller, failures):
    events = [does("Ego", xosc.activate(longitudinal=True), when=activation)] * bool(activation)
    sim = Simulation(write(EGO, *events, stop=1), level="K")
    judge = Judge(sim)
    judge.has_controller = has_controller
    while not sim.over:
        if commands_come:
            sim.command("Ego", speed=10)
        for piece in sim.record(0.25):
            judge.add("Ego", piece["Ego"])
    assert [each.name for each in judge.outcomes(False) if not each.passed] == failures


@pytest.mark.parametrize(("when", "status"), [(1, 0), (9999, 1)])
def test_a_scenario_that_never_stops_passes_only_if_its_events_have_fired(vdsim, when, status):
    ego, never = car("Ego", lane(-1, 20)), xosc.of("Ego", "TraveledDistance", value=1)
    path = write(ego, does("Ego", xosc.speed(0), when=when), stop=never)
    outcome = vdsim("run", path, "--level", "K", "--set", "rate=5", "-o", "out")
    assert outcome.status == status
    assert ("FAILED  the scenario takes place" in outcome.out) == bool(status)
