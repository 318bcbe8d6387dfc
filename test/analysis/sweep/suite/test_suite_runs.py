"""Running a suite: its tables, its boundary, and the commands that run its cases alone."""

import json
import shlex
import sys
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pytest import approx

from support.command_sweeps import PATIENT, sweep
from support.commands import write
from support.driving import ROOT
from support.pages import Parsed
from support.suites import (
    SECONDS,
    after,
    each_of,
    speed_action,
    table,
    trigger,
    write_approach,
    write_variation,
)
from support.xosc_templates import declare
from vdsim_ros.analysis.sweep.journal import open_journal
from vdsim_ros.analysis.sweep.plan import Plan
from vdsim_ros.analysis.sweep.runners.threads import Threads
from vdsim_ros.analysis.sweep.running import Sweep
from vdsim_ros.spec.scene.options import Options

KINEMATIC = "--level", "K", "-o", "out"


def test_a_mixed_suite_has_one_table_and_a_class_of_tests_for_each_scene(vdsim):
    write_approach("s/t/base.xosc", declare("distance", 0), declare("duration", 0))
    axes = each_of("Speed", 5, 10), each_of("distance", -1, 1), each_of("duration", 7)
    write_variation("s/grid.xosc", "t/base.xosc", *axes)
    write_variation("s/odd.xosc", "t/base.xosc", each_of("Gap", "${1 / 0}", 30))
    write("s/z.yaml", "{duration: 1, fleet: [{name: ego, blueprint: sedan, driver: {speed: 5}}]}")
    outcome = vdsim("sweep", "s", *KINEMATIC)
    rows = table()
    first = "case scenario distribution_case Speed scenario.parameters.distance Gap distance"
    assert list(rows[0])[:7] == first.split()
    assert [row["scenario.parameters.distance"] for row in rows[:2]] == ["-1", "1"]
    verdicts = ["passed", "passed", "failed", "failed", "error", "passed", "passed"]
    assert ([row["verdict"] for row in rows], outcome.status) == (verdicts, 2)
    assert float(rows[0]["min_gap"]) == approx(15 - 5 * SECONDS, abs=0.05)
    assert float(rows[2]["impact_speed"]) == approx(10, abs=0.01)
    tests = ElementTree.parse("out/junit.xml").findall("*/testcase")
    assert [test.get("classname") for test in tests] == ["grid"] * 4 + ["odd"] * 2 + ["z"]
    assert tests[2].get("name") == "case 3: Speed=10, distance=-1"
    assert [len(test) for test in tests] == [each != "passed" for each in verdicts]
    assert outcome.err.count("the built-in driver drives") == 1 and "case 5 of odd" in outcome.err
    assert "(6 known already)" in vdsim("sweep", "s", *KINEMATIC).out
    assert table() == rows
    vdsim("sweep", "s", *KINEMATIC, "--list")
    assert table() == rows


def test_the_printed_command_has_the_scenarios_flags_and_gives_the_same_figures(vdsim):
    write_approach("base.xosc", declare("Label", "a", "string"))
    write_variation("grid.xosc", "base.xosc", each_of("Speed", 5, 10), each_of("Gap", 1, 2))
    write("car.yaml", "fleet: [{name: mine, blueprint: suv}]")
    flags = "--with", "car.yaml", "--ego", "Ego", "--param", "Label=it's 007; <b>"
    varied = "--random", "Gap=12:14", "--samples", 1, "--grid", "terrain.mu=0.5"
    outcome = vdsim("sweep", "base.xosc", "grid.xosc", *flags, *varied, *KINEMATIC)
    row, line = table()[2], vdsim("sweep", "--open", "out", 3).out
    _, *words = shlex.split(line)
    assert {*flags, "--case", "2", f"Gap={row['Gap']}", "terrain.mu=0.5"} <= set(words)
    page = Parsed("out/report.html")
    assert line in outcome.out and line.strip() in page.texts
    assert vdsim(*words, "-o", "alone").status == 1
    figures = json.loads(Path("alone/summary.json").read_text())["vehicles"]["mine"]
    for name in ("distance", "impact_speed", "first_collision"):
        assert figures[name] == float(row[name])


def test_the_boundary_of_a_parameter_is_found_up_to_its_constraint(vdsim):
    """The change at 9.8 m/s lies between the last first value that is allowed, and the limit."""
    write_approach("base.xosc", speed_limits=[{"lessThan": 10}])
    write_variation("grid.xosc", "base.xosc", each_of("Speed", 1, 2), each_of("Gap", 9, 19.6, 30))
    outcome = vdsim("sweep", "grid.xosc", "--boundary", "Speed=1:17", *KINEMATIC)
    near, far, never = table("boundary.csv")
    assert [float(row["Speed"]) for row in (near, far)] == approx([4.5, 9.8], abs=0.04)
    assert never["finding"] == "no change: all passed; constraints rule out part of the range"
    assert (never["scenario"], never["distribution_case"], never["Gap"]) == ("grid", "2", "30")
    assert 9.95 < max(float(row["Speed"]) for row in table()) < 10
    assert outcome.status == 1 and "constraints remove 12, and 15 remain" in outcome.err
    page = Parsed("out/report.html")
    assert page.texts.count("ruled out") == 12 + 1 and {"Speed", "Gap"} <= set(page.chart_texts)


def test_a_change_within_a_ruled_out_interval_is_given_as_that_interval(vdsim):
    write_approach("base.xosc", speed_limits=[{"lessThan": 7.2}, {"greaterThan": 8.4}])
    write("a.yaml", "{duration: 1, fleet: [{name: ego, blueprint: sedan, driver: {speed: 5}}]}")
    vdsim("sweep", "base.xosc", "a.yaml", "--boundary", "Speed=1:17", *KINEMATIC)
    [row] = table("boundary.csv")
    assert [float(row["low"]), float(row["high"])] == approx([7.2, 8.4], abs=0.05)
    assert [row["scenario"] for row in table()].count("a") == 1


def test_a_suite_without_an_ego_has_no_figures(vdsim):
    write_approach("base.xosc")
    write_variation("grid.xosc", "base.xosc", each_of("Speed", 5, 10))
    outcome = vdsim("sweep", "grid.xosc", "--ego", "none", "-o", "out")
    assert outcome.status == 0 and "there is no ego" in outcome.err
    assert ",".join(table()[0]) == "case,scenario,distribution_case,Speed,verdict,message"
    assert Parsed("out/report.html").rows[-1][:2] == ["passed", "passed"]


def test_only_events_that_are_switched_on_are_said_never_to_have_fired(vdsim):
    def act(name, start, event_start):
        action = f'<Action name="a">{speed_action(1)}</Action>'
        action += trigger("StartTrigger", event_start)
        event = f'<Event name="{name}" priority="parallel">{action}</Event>'
        actors = '<Actors selectTriggeringEntities="false"><EntityRef entityRef="Ego"/></Actors>'
        group = f'{actors}<Maneuver name="m">{event}</Maneuver>'
        inner = f'<ManeuverGroup name="g" maximumExecutionCount="1">{group}</ManeuverGroup>'
        return f'<Act name="{name} act">{inner}{trigger("StartTrigger", start)}</Act>'

    switch = '<ParameterCondition parameterRef="On" rule="equalTo" value="true"/>'
    story = f'<Story name="s">{act("a", switch, after(9))}{act("b", after(0), after(9))}</Story>'
    write_approach("base.xosc", declare("On", "false", "boolean"), story=story)
    vdsim("sweep", "base.xosc", "--grid", "On=false,true", *KINEMATIC)
    assert [row["message"] for row in table()] == ["b never fired", "a, b never fired"]
    assert "Case 1 passed, but: b never fired" in Parsed("out/report.html").texts


def test_a_failed_case_with_a_command_is_linked_to_its_folder():
    write_approach("s/base.xosc")
    write("car.yaml", f"{{lockstep: {PATIENT}, fleet: [{{name: ego, commands: twist}}]}}")
    controller = sys.executable, str(ROOT / "test/support/controller.py"), "odometry", "0", "ego"
    flags = "--with", "car.yaml", "--grid", "Gap=0.5,50", "--duration", "0.4"
    assert sweep("s", *flags, *KINEMATIC, "--", *controller) == 1
    assert [row["verdict"] for row in table()] == ["failed", "passed"]
    page = Path("out/report.html").read_text()
    for name in ("report.html", "output.log", "bag"):
        assert f'href="./failed/case_1/{name}"' in page and Path("out/failed/case_1", name).exists()
    assert "built-in driver" not in page


def test_a_case_that_passes_before_its_stop_trigger_is_counted_as_such(vdsim):
    write_approach("base.xosc")
    outcome = vdsim("sweep", "base.xosc", "--grid", f"duration=0.5,{SECONDS + 1}", *KINEMATIC)
    assert "2 passed (1 of those ran out of time" in outcome.out
    early, whole = ElementTree.parse("out/junit.xml").findall("*/testcase")
    assert "stop trigger has not fired" in early.findtext("system-out") and len(whole) == 0


@pytest.mark.parametrize("edited", ["grid.xosc", "base.xosc"])
def test_a_file_that_is_edited_during_a_sweep_gives_errors(edited):
    write_approach("base.xosc")
    write_variation("grid.xosc", "base.xosc", each_of("Speed", 5, 10))
    cases = Sweep("grid.xosc", Options(level="K"), Plan({}, {}))
    Path(edited).write_text(Path(edited).read_text().replace('"5"', '"6"') + "\n")
    with closing(Threads(1)) as runner, open_journal(Path("out")) as journal:
        cases.run(runner, journal, lambda _: True)
    for result in cases.results.values():
        assert result.verdict == "error" and f"{edited}: has changed" in result.message


def test_a_runner_of_the_users_gets_three_arguments():
    class Own(Threads):
        def submit(self, scene, parcel, metrics):
            return super().submit(scene, parcel, metrics)

    write_approach("base.xosc")
    cases = Sweep("base.xosc", Options(level="K"), Plan({}, {}))
    with closing(Own(1)) as runner, open_journal(Path("out")) as journal:
        cases.run(runner, journal, lambda _: True)
    assert cases.results[0].verdict == "passed"


def test_a_value_that_would_be_lost_is_refused(vdsim):
    write_approach("base.xosc")
    twice = vdsim("run", "base.xosc", "--param", "Speed=4", "--set", "Speed=5")
    assert twice.status == 2 and "both --param and --set" in twice.err
    assert vdsim("run", "base.xosc", *KINEMATIC).status == 0
    again = vdsim("run", "out/scene.yaml", "--param", "Speed=4")
    assert again.status == 2 and "would change nothing" in again.err


UNHEEDING = """
import sys, rclpy
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
def answer(odometry):
    is_lost = odometry.pose.pose.position.x > 0.5 and odometry.twist.twist.linear.x < 2
    speed = float("nan") if is_lost else odometry.twist.twist.linear.x
    commands.publish(Twist(linear=Vector3(x=speed)))
rclpy.init()
node = rclpy.create_node("unheeding")
node.create_subscription(Odometry, "/ego/odom", answer, 1)
commands = node.create_publisher(Twist, "/ego/cmd_vel", 1)
rclpy.spin(node)
"""


def test_a_controller_that_never_brakes_passes_neither_by_nan_nor_by_a_short_duration():
    write_approach("base.xosc")
    write("car.yaml", f"{{lockstep: {PATIENT}, fleet: [{{name: ego, commands: twist}}]}}")
    flags = "--with", "car.yaml", "--grid", "Speed=1,5", "--duration", "1.5"
    assert sweep("base.xosc", *flags, *KINEMATIC, "--", sys.executable, "-c", UNHEEDING) == 1
    lost, early = table()
    assert lost["verdict"] == early["verdict"] == "failed"
    assert "its commands are valid: none was valid" in lost["message"]
    assert "it ends at 1.5 s, 1.5 s before ego would hit" in early["message"]
