"""These helpers run small sweeps whose command is a shell script, and look at what is left."""

import csv
import shlex
import sys
import time
from pathlib import Path

import psutil

from support.commands import write
from support.driving import ROOT
from support.endings import started
from support.processes import PATIENCE
from support.ros import LOCKSTEP_TIMEOUT

CIRCLE = shlex.join(
    [sys.executable, str(ROOT / "test/support/controller.py"), "odometry", "0", "ego"]
)
PATIENT = f"{{timeout: {LOCKSTEP_TIMEOUT}, start_timeout: {LOCKSTEP_TIMEOUT}}}"
# This child leaves the command's session and environment, and ignores SIGINT and SIGTERM.
ESCAPE = """env -i setsid sh -c 'trap "" INT TERM; echo $$ >> children; exec sleep 600' &"""


def small_sweep(script, *flags):
    """Return the arguments of a sweep of a short scene, whose command is this shell script."""
    fleet = "[{name: ego, blueprint: sedan, level: K, commands: twist}]"
    write("scene.yaml", f"{{duration: 0.4, lockstep: {PATIENT}, fleet: {fleet}}}")
    write("stack.sh", f"#!/bin/sh\necho $ROS_DOMAIN_ID >> domains\n{script}\n").chmod(0o755)
    return "scene.yaml", *flags, "-o", "out", "--", "./stack.sh"


def sweep(*arguments):
    with started("sweep", *arguments) as process:
        return process.wait(PATIENCE)


def rows(folder="out"):
    return list(csv.DictReader(Path(folder, "results.csv").read_text().splitlines()))


def words_of(name):
    return Path(name).read_text().split() if Path(name).exists() else []


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
