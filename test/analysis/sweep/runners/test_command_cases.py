"""Sweeps that start a real controller for each case."""

import csv
import re
import shlex
import signal
import sys
from pathlib import Path
from xml.etree import ElementTree

import psutil

from support.commands import write
from support.driving import ROOT
from support.endings import said, started, while_it_runs
from support.processes import PATIENCE
from support.ros import LOCKSTEP_TIMEOUT
from vdsim_ros.ros.startup.domains import DOMAINS

CIRCLE = shlex.join(
    [sys.executable, str(ROOT / "test/support/controller.py"), "odometry", "0", "ego"]
)
PATIENT = f"{{timeout: {LOCKSTEP_TIMEOUT}, start_timeout: {LOCKSTEP_TIMEOUT}}}"
# This child leaves the command's session, and ignores the signals that ask it to end.
ESCAPE = """setsid sh -c 'trap "" INT TERM; echo $$ >> children; exec sleep 600' &"""


def small_sweep(script, *flags):
    """Return the arguments of a sweep of a short scene, whose command is this shell script."""
    fleet = "[{name: ego, blueprint: sedan, level: K, commands: twist}]"
    write("scene.yaml", f"{{duration: 0.4, lockstep: {PATIENT}, fleet: {fleet}}}")
    write("stack.sh", f"#!/bin/sh\necho $ROS_DOMAIN_ID >> domains\n{script}\n").chmod(0o755)
    return "scene.yaml", *flags, "-o", "out", "--", "./stack.sh"


def sweep(*arguments):
    with started("sweep", *arguments) as process:
        return process.wait(PATIENCE)


def rows():
    return list(csv.DictReader(Path("out/results.csv").read_text().splitlines()))


def words_of(name):
    return Path(name).read_text().split() if Path(name).exists() else []


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_emergency_brake_fails_on_snow_alone_and_that_run_is_kept(vdsim):
    example = sys.executable, ROOT / "examples" / "emergency_brake.py"
    flags = "--grid", "terrain.mu=0.3,1", "--metric", "min:gap", "--set", f"lockstep={PATIENT}"
    assert sweep("lead_brakes", *flags, "--duration", 7.5, "-o", "out", "--", *example) == 1, said()
    snow, dry = rows()
    assert (snow["verdict"], dry["verdict"]) == ("failed", "passed")
    assert float(snow["impact_speed"]) > 5 and float(dry["min:gap"]) == float(dry["min_gap"]) > 1
    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    assert [[child.tag for child in test] for test in suite] == [["failure"], []]
    assert [each.name for each in Path("out/failed").iterdir()] == ["case_1"]
    links = re.findall(r'href="\./failed/case_1/([^"]*)"', Path("out/report.html").read_text())
    assert links == ["report.html", "report.html", "output.log", "bag"]
    assert all(Path("out/failed/case_1", link).exists() for link in links)
    assert vdsim("replay", "out/failed/case_1", "--tolerance", 0).status == 0
    words = shlex.split(vdsim("sweep", "--open", "out", 1).out)
    assert words[:4] == ["vdsim", "up", "lead_brakes", "--lockstep"]
    assert words[-5:] == ["--set", "terrain.mu=0.3", "--", *map(str, example)]


def test_cases_at_once_have_their_own_domains_and_the_same_table(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(DOMAINS[0]))
    flags = "--grid", "start.speed=1,2", "--metric", "rms:yaw_rate", "--threads"
    assert sweep(*small_sweep(f"{ESCAPE}\n{CIRCLE}", *flags, 2)) == 0, said()
    together = rows()
    assert len({str(DOMAINS[0]), *words_of("domains")}) == 3
    assert sweep(*small_sweep(f"{ESCAPE}\n{CIRCLE}", *flags, 1)) == 0, said()
    assert rows() == together and together[0]["distance"] != together[1]["distance"]
    assert [has_ended(pid) for pid in words_of("children")] == [True] * 4
    assert not Path("out/failed").exists()
    assert sweep(*small_sweep("exit 1", *flags, 1, "--resume")) == 0
    assert "(2 known already)" in said() and rows() == together


def test_a_controller_that_crashes_hangs_or_never_appears_fails_its_own_case():
    script = f"""case $(wc -l < domains) in
        1) echo my last words; exit 7;;
        2) exec {CIRCLE.replace(" 0 ", " 1e6 ")};;
        3) exec sleep 600;;
        4) exec {CIRCLE};;
    esac"""
    limits = f"lockstep={PATIENT},{{timeout: 0.2}},{{start_timeout: 0.2}},{{timeout: {PATIENCE}}}"
    assert sweep(*small_sweep(script, "--grid", limits, "--threads", 1)) == 3, said()
    assert [row["verdict"] for row in rows()] == ["failed", "error", "error", "passed"]
    crashed, hung, absent, _ = (row["message"] for row in rows())
    assert "`./stack.sh` exited with status 7" in crashed
    assert "ego waits for an answer on /ego/cmd_vel" in hung
    assert "ego waits for a controller that publishes /ego/cmd_vel" in absent
    assert "my last words" in Path("out/failed/case_1/output.log").read_text()
    assert len(list(Path("out/failed").iterdir())) == 3


def test_ctrl_c_ends_every_child_and_leaves_no_earlier_verdict_to_resume():
    assert sweep(*small_sweep("exit 7")) == 1, said()
    with started("sweep", *small_sweep(f"{ESCAPE}\necho $$ >> children; sleep 600")) as process:
        while_it_runs(process, lambda: len(words_of("children")) == 2)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
    assert all(map(has_ended, words_of("children"))) and not Path("out/failed").exists()
    assert sweep(*small_sweep("exit 8", "--resume")) == 1
    assert "exited with status 8" in rows()[0]["message"]
