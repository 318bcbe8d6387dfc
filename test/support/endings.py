"""These helpers start `vdsim` so that it can be sent signals, and read how its run has ended."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from xml.etree import ElementTree

import psutil

VDSIM = (sys.executable, "-m", "vdsim_ros")


def hear_ctrl_c():
    """Restore SIGINT, as a `preexec_fn`; the children of a pytest in the background ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def started(*words, **options):
    """Run `vdsim` in a process group of its own; both of its streams go to `said.log`."""
    with Path("said.log").open("w") as log:
        options = {"stdout": log, "stderr": log, "preexec_fn": hear_ctrl_c} | options
        process = subprocess.Popen([*VDSIM, *map(str, words)], start_new_session=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def said():
    return Path("said.log").read_text()


def while_it_runs(process, condition):
    """Wait for the condition, and return its value. The process must not end first."""
    while not (met := condition()):
        assert process.poll() is None, said()
        time.sleep(0.005)
    return met


def has_rows(log):
    return Path(log).exists() and Path(log).read_bytes().count(b"\n") > 10


def descendant(process, last_word):
    """Return the descendant whose last argument ends with `last_word`, or None."""
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            if "".join(child.cmdline()[-1:]).endswith(last_word):
                return child


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def result(folder="out"):
    """Return a run's status and whether it has passed, on which all of its files must agree."""
    summary = json.loads(Path(folder, "summary.json").read_text())
    passed, cases = summary["verdict"]["passed"], ElementTree.parse(Path(folder, "junit.xml"))
    suite, faults = cases.find("testsuite"), cases.findall(".//testcase/*")
    assert int(suite.get("failures")) + int(suite.get("errors")) == len(faults)
    assert passed == (not faults)
    if (page := Path(folder, "report.html")).exists():
        assert passed == (' bad">' not in page.read_text().partition("<table")[0])
    else:
        assert not passed
    return summary["status"], passed
