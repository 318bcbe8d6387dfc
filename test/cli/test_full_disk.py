"""A full disk is status 3 and one line, in every command that writes."""

import errno
import os
import resource
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.bags import record, scene_file
from support.commands import write
from support.endings import result, said, started
from vdsim_ros.errors import DiskFull
from vdsim_ros.folders import file_errors

BRIEF = ("run", "single_vehicle", "--duration", 0.01, "-o", "out")


@contextmanager
def files_of_at_most(size):
    """The system then refuses to write more, as it does on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    no_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # it would be cut short
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        sys.dont_write_bytecode = no_bytecode


@pytest.mark.parametrize(
    "command",
    [
        "run single_vehicle --duration 0.1",
        "replay out -o again",
        "report out -o page.html",
        "sweep hills --duration 0.1 --grid terrain.mu=0.5,1",
        "validate sedan --level L1 --test step",
        "kc formula_student",
        "lap sim oval",
        "tire plot tire.slick",
        "catalog clone sedan mine",
        "catalog import taxi.yaml",
        "catalog pack team --install",
        "catalog export user mine.zip",
    ],
)
def test_a_command_that_cannot_write_says_so(vdsim, command):
    record(scene_file({"driver": {"speed": 5}}), 5, {})
    write("taxi.yaml", "{id: taxi, extends: sedan}")
    write("team/tire.yaml", "{id: tire.team, extends: tire.slick}")
    assert vdsim("catalog", "clone", "van", "my_van").status == 0
    with files_of_at_most(0):
        outcome = vdsim(*command.split())
    (line,) = [each for each in outcome.err.splitlines() if each.startswith("error: ")]
    assert outcome.status == 3 and line.endswith(": File too large")


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EDQUOT, errno.EFBIG])
def test_each_lack_of_room_is_a_full_disk(number):
    with pytest.raises(DiskFull, match=f"out: {os.strerror(number)}"), file_errors(Path("out")):
        raise OSError(number, os.strerror(number))


def test_a_run_that_has_no_room_for_its_report_has_not_passed(vdsim):
    assert vdsim(*BRIEF).status == 0
    with files_of_at_most(Path("out/report.html").stat().st_size - 100):
        outcome = vdsim(*BRIEF, "--overwrite")
    assert (outcome.status, result()) == (3, ("failed", False))
    assert "error: out/report.html: File too large" in outcome.err


def test_a_run_that_has_no_room_at_all_leaves_no_earlier_pass(vdsim):
    assert vdsim(*BRIEF).status == 0
    with files_of_at_most(0):
        assert vdsim(*BRIEF, "--overwrite").status == 3
    assert {path.name for path in Path("out").iterdir()} == {"ego.csv", "scene.yaml"}


@pytest.mark.parametrize(
    ("words", "unbuffered"), [(["--version"], ""), (["--help"], "1"), (BRIEF, "")], ids=str
)
def test_a_full_standard_output_is_named(words, unbuffered):
    env = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    with open("/dev/full", "w") as full, started(*words, stdout=full, env=env) as process:
        assert process.wait() == 3
    assert said().endswith("error: standard output: No space left on device\n")
    assert "Traceback" not in said() and (words != BRIEF or result() == ("failed", False))


def test_a_reader_that_has_gone_is_no_full_disk():
    with started("schema", stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.wait(), said()) == (141, "")
